/* The plans of dense sweeps, on cards and matrices far larger than the emulator's. */
#include "support.h"

#include <blasfuse/tiling.h>
#include <glib.h>

enum { TRIALS = 20000, MOST_STRIPS_WALKED = 4096 };

/* Every order of magnitude is as likely. */
static unsigned any_count(GRand *random, int most_bits) {
    return g_rand_int(random) >> (32 - g_rand_int_range(random, 1, most_bits + 1));
}

static bf_sweep_team any_team(GRand *random) {
    const unsigned blocks = (unsigned)g_rand_int_range(random, 1, 200);
    return (bf_sweep_team){blocks, BF_WARP << g_rand_int_range(random, 0, 5), g_rand_boolean(random)};
}

/* With up to 2^36 elements. */
static bf_sweep_shape any_shape(GRand *random, bool is_banded) {
    const int axis = g_rand_boolean(random), bits = g_rand_int_range(random, 5, 32);
    bf_sweep_shape shape = {.bound = {BF_NO_BOUND, BF_NO_BOUND}};
    shape.extent[axis] = any_count(random, bits);
    shape.extent[!axis] = any_count(random, 36 - bits);
    if (is_banded)
        shape.bound[g_rand_boolean(random)] = any_count(random, 12);
    return shape;
}

static void assert_strips_hold(const bf_sweep_plan *plan, const int tile[2], bool is_banded) {
    const bf_strip_plan *strips = &plan->strips;
    const bf_sweep_shape *shape = &plan->shape;
    assert_true(1ULL * strips->count * strips->width >= shape->extent[1]);
    assert_true(!shape->most_partials[0] || plan->partial_count[0] <= shape->most_partials[0]);
    assert_true(!shape->most_partials[1] || plan->partial_count[1] <= shape->most_partials[1]);
    assert_true(1ULL * strips->count / 2 * strips->pieces_a_pair <= strips->pieces);
    const unsigned step = strips->count / MOST_STRIPS_WALKED + 1;
    for (unsigned front = 0; is_banded && 2 * front < strips->count; front += step) {
        const unsigned strip[2] = {front, strips->count - 1 - front};
        unsigned pieces = 0;
        for (int i = 0; i <= (strip[1] > front); i++)
            pieces +=
                bf_pieces_of(shape, tile[0], strips->lanes_down_log, strip[i] * strips->width, strips->width)
                    .count;
        assert_true(pieces <= strips->pieces_a_pair);
    }
}

TEST(strips_have_room_for_every_piece_and_sum) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        const bf_sweep_kind kind = {
            BF_NO_AXIS, {2 << trial % 3, 1 << trial / 3 % 3}, .is_banded = g_rand_boolean(random)};
        bf_sweep_shape shape = any_shape(random, kind.is_banded);
        shape.most_partials[0] = g_rand_boolean(random) ? shape.extent[0] / BF_LOWEST_BATCH + 1 : 0;
        shape.most_partials[1] = any_count(random, 16);
        if (kind.is_banded && !shape.most_partials[0] && !shape.most_partials[1])
            shape.bound[g_rand_boolean(random)] = any_count(random, 12);
        const bf_sweep_plan plan = bf_plan_sweep(kind, shape, any_team(random));
        assert_strips_hold(&plan, kind.tile, kind.is_banded);
    }
}

static void assert_panels_hold(const bf_sweep_plan *plan, const bf_sweep_kind *kind, bf_sweep_team team) {
    const bf_panel_plan *panels = &plan->panels;
    const int along = kind->along;
    const unsigned lanes_across =
        1U << (along ? panels->lanes_down_log : BF_WARP_LOG - panels->lanes_down_log);
    const unsigned widest =
        kind->tile[!along] * lanes_across * (team.threads / BF_WARP >> panels->warps_along_log);
    assert_in_range(panels->width, 1, widest);
    assert_true(!along || panels->width % kind->tile[0] == 0);
    assert_true(widest <= (panels->lag ? MIN(team.threads, BF_MOST_EXCHANGED)
                                       : team.threads * (along ? kind->tile[0] : 1)));
    assert_in_range(panels->groups * panels->members, 1, team.blocks);
    assert_true(team.can_meet || panels->members == 1);
    assert_true(1ULL * panels->rounds * panels->groups * panels->width >= plan->shape.extent[!along]);
    for (unsigned block = 0; block < team.blocks; block++)
        assert_int_equal(block * panels->members_reciprocal >> BF_RECIPROCAL_BITS, block / panels->members);
}

TEST(panels_fit_their_blocks) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int trial = 0; trial < TRIALS; trial++) {
        const int along = trial % 2, uses_again = g_rand_boolean(random);
        const bf_sweep_kind kind = {along,
                                    {(2 - along) << trial / 2 % 3, (1 + along) << trial / 6 % 3},
                                    {uses_again * 2, uses_again * 4},
                                    g_rand_boolean(random)};
        bf_sweep_shape shape = any_shape(random, kind.is_banded);
        if (uses_again)
            shape.most_partials[!along] =
                any_count(random, 12) + 1 + along * shape.extent[0] / BF_LOWEST_BATCH;
        const bf_sweep_team team = any_team(random);
        const bf_sweep_plan plan = bf_plan_sweep(kind, shape, team);
        assert_panels_hold(&plan, &kind, team);
        assert_true(!uses_again || plan.partial_count[!along] <= shape.most_partials[!along]);
        assert_true(!uses_again || plan.keeps_panels || shape.extent[along] > BF_ALWAYS_KEPT);
        if (uses_again && !plan.keeps_panels)
            assert_strips_hold(&plan, kind.again_tile, kind.is_banded);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strips_have_room_for_every_piece_and_sum),
        cmocka_unit_test(panels_fit_their_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
