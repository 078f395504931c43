/* Looks into a plan, for the command. It is part of each back end. */
#include "backend.h"
#include "plan_state.h"

/* FNV-1a, by words. */
static void mix(uint64_t *hash, int64_t word) {
    *hash = (*hash ^ (uint64_t)word) * 0x100000001B3;
}

static uint64_t shape_of(const bf_plan *plan) {
    const bf_program *program = plan->program;
    uint64_t hash = 0xCBF29CE484222325;
    mix(&hash, bf_plan_launch_header(plan)->shares_slices);
    for (const bf_team *team = plan->teams; team < plan->teams + program->kernels.count; team++) {
        mix(&hash, team->blocks);
        mix(&hash, team->threads);
        mix(&hash, team->shared_bytes);
        mix(&hash, team->is_cluster);
    }
    for (int i = 0; i < program->layouts.count; i++) {
        const bf_layout *layout = &bf_plan_matrix(plan, &program->layouts.at[i])->layout;
        mix(&hash, layout->diagonals.count);
        mix(&hash, layout->long_rows.chunk_count);
    }
    return hash;
}

PlanFacts backend_plan_facts(const bf_plan *plan) {
    return (PlanFacts){bf_plan_tuning(plan), plan->decision ? plan->decision->build : 0,
                       plan->decision != NULL, shape_of(plan)};
}

bf_status backend_plan_describe_matrix(const bf_plan *plan, int parameter,
                                       bf_sparse_description *description) {
    const bf_layout_kind kind = plan->program->layouts.count ? plan->settings[BF_SET_LAYOUT] : BF_LAYOUT_OWN;
    const bf_layout *layout;
    BF_TRY(bf_sparse_layout_of_kind(plan->matrices[parameter], false, kind, NULL, &layout));
    bf_sparse_describe_layout(plan->matrices[parameter], layout, description);
    return BF_OK;
}
