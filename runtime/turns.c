/* Shares out the shared memory that a team has left among the warps that run the turns of a forall. */
#include "plan_state.h"

enum {
    ALIGNMENT = 16,
    /* With its matrices on chip, a warp gets through them faster than a whole multiprocessor does from
       memory. A lone one would lose that again while it waits for the next turn's. */
    FEWEST_WARPS = 2,
    BYTES_LOST_TO_A_BLOCK = 1024 + 256, /* what the driver keeps, and its rounding */
};

static int64_t bytes_a_warp(const bf_plan *plan, const bf_turn_array *array) {
    const int64_t count = bf_smaller(bf_larger(plan->values[array->count], 0), plan->card.shared_bytes);
    return bf_round_up(count * (int64_t)bf_type_bytes(array->type), ALIGNMENT);
}

static int64_t warps_a_block(const bf_plan *plan, const bf_team *team, const bf_spread *loop, int64_t room) {
    const bf_turn_array *arrays = plan->program->turn_arrays.at + loop->first_array;
    const int64_t warps =
        bf_smaller(team->threads / BF_WARP, bf_divide_up(plan->values[loop->groups], team->blocks));
    int64_t wanted = 0;
    for (int i = 0; i < loop->array_count; i++)
        wanted += bytes_a_warp(plan, &arrays[i]);
    const int64_t fitting = room / bf_larger(wanted, 1);
    return loop->has_matrices && fitting >= FEWEST_WARPS ? bf_smaller(warps, fitting) : warps;
}

/* Each array in turn gets room in all the warps, or in none. Returns where they end. */
static int64_t place_arrays(bf_plan *plan, const bf_spread *loop, int64_t warps, int64_t start, int64_t end) {
    const bf_turn_array *arrays = plan->program->turn_arrays.at + loop->first_array;
    for (int i = 0; i < loop->array_count; i++) {
        const int64_t bytes = bytes_a_warp(plan, &arrays[i]);
        if (start + warps * bytes > end)
            continue;
        *(bf_place *)(plan->creation_arguments + arrays[i].offset) =
            (bf_place){start, bytes / bf_type_bytes(arrays[i].type)};
        start += warps * bytes;
    }
    return start;
}

void bf_make_room_for_turns(bf_plan *plan, bf_team *team) {
    const int64_t sharing = bf_divide_up(team->blocks, plan->card.multiprocessors);
    const int64_t start = bf_round_up(team->shared_bytes, ALIGNMENT);
    const int64_t end = plan->card.shared_bytes / sharing - (sharing > 1 ? BYTES_LOST_TO_A_BLOCK : 0);
    for (int i = 0; i < plan->program->spreads.count; i++) {
        const bf_spread *loop = &plan->program->spreads.at[i];
        if (plan->values[loop->groups] <= 0)
            continue;
        const int64_t warps = warps_a_block(plan, team, loop, end - start);
        *(long long *)(plan->creation_arguments + loop->offset) = warps;
        const int64_t used = place_arrays(plan, loop, warps, start, end);
        team->shared_bytes = used > start ? bf_larger(team->shared_bytes, used) : team->shared_bytes;
    }
}

bool bf_would_spread(const bf_plan *plan) {
    for (int i = 0; i < plan->program->spreads.count; i++)
        if (plan->values[plan->program->spreads.at[i].groups] > 0)
            return true;
    return false;
}
