/* How the threads of a launch share a sweep over a dense matrix. The runtime works it out at create if it
   knows the sizes, and the kernel does if not, so this file is both C and CUDA.

   A thread takes a tile of a few rows and columns at a time, and a warp's tiles make up a batch. A sweep that
   finishes sums along one axis goes by panels (device/panels.cuh), and any other by strips
   (device/strips.cuh). Axis 0 runs down the columns, as memory does. */
#ifndef BLASFUSE_TILING_H
#define BLASFUSE_TILING_H

#include <blasfuse/device/integer.h>
#include <blasfuse/launch.h>

#ifndef __cplusplus
#include <stdbool.h>
#endif

enum {
    BF_NO_AXIS = -1,
    BF_NO_BOUND = 0x7FFFFFFF,
    BF_WARP_LOG = 5,
    BF_CACHE_LINE_LANES_LOG = 3,   /* so many lanes, with 16 bytes each, cover a line of the cache */
    BF_MOST_EXCHANGED = 128,       /* lines of a panel that several blocks share */
    BF_MAIL_DEPTH = 4,             /* steps whose sums can be on their way at once */
    BF_ALWAYS_KEPT = 32,           /* lines up to this long stay on chip on any card */
    BF_LOWEST_BATCH = 64,          /* rows, of the strips of a matrix that has more */
    BF_DENSE_THREADS = 512,        /* the most of a block, since tiles need registers */
    BF_NEAR_COLUMNS = 2 * BF_WARP, /* whose sums a warp has in shared memory: see device/thin.cuh */
    BF_RECIPROCAL_BITS = 20,
};

/* What the compiler knows. */
typedef struct bf_sweep_kind {
    int along;         /* the axis of the sums that it finishes */
    int tile[2];       /* of its panels, or else of its strips */
    int again_tile[2]; /* if it uses the panels again: of the strips that serve where they do not fit */
    bool is_banded;
} bf_sweep_kind;

/* The matrix has the elements (i, j) with i - j <= bound[0] and j - i <= bound[1]. */
typedef struct bf_sweep_shape {
    unsigned extent[2], bound[2];
    unsigned most_partials[2]; /* the room for partial sums over each axis, in lines; 0 if there are none */
} bf_sweep_shape;

typedef struct bf_panel_plan {
    unsigned lanes_down_log, warps_along_log;
    unsigned groups, members, members_reciprocal; /* blocks that share a panel are members of one group */
    unsigned width, count, rounds;                /* lines of a panel; panels; the most for one group */
    unsigned span;                                /* from one batch of a warp to its next */
    unsigned lag;                                 /* steps from a panel's first use to its second */
} bf_panel_plan;

typedef struct bf_strip_plan {
    unsigned lanes_down_log;
    unsigned width, count; /* columns of a strip; strips */
    unsigned pieces_a_pair, pieces;
} bf_strip_plan;

typedef struct __attribute__((aligned(8))) bf_sweep_plan {
    bf_sweep_shape shape;
    bf_panel_plan panels;
    bf_strip_plan strips;
    unsigned keeps_panels;
    unsigned partial_count[2];
} bf_sweep_plan;

typedef struct bf_sweep_team {
    unsigned blocks, threads; /* a power of two a block */
    bool can_meet;
} bf_sweep_team;

BF_FUNCTION unsigned bf_fewer(unsigned a, unsigned b) {
    return a < b ? a : b;
}

BF_FUNCTION unsigned bf_more(unsigned a, unsigned b) {
    return a > b ? a : b;
}

BF_FUNCTION unsigned bf_count_of(unsigned total, unsigned each) {
    return (total + each - 1) / each;
}

/* Of parts of `unit << log`. With a constant unit, this needs no division. */
BF_FUNCTION unsigned bf_count_of_shifted(unsigned total, unsigned unit, unsigned log) {
    return (bf_count_of(total, unit) + (1U << log) - 1) >> log;
}

BF_FUNCTION unsigned bf_within_31_bits(long long count) {
    return count < 0 ? 0 : count < BF_NO_BOUND ? (unsigned)count : (unsigned)BF_NO_BOUND;
}

BF_FUNCTION bf_sweep_shape bf_shape_of_sweep(long long rows, long long columns, long long below,
                                             long long above, long long column_partials,
                                             long long row_partials) {
    const bf_sweep_shape shape = {{bf_within_31_bits(rows), bf_within_31_bits(columns)},
                                  {bf_within_31_bits(below), bf_within_31_bits(above)},
                                  {bf_within_31_bits(column_partials), bf_within_31_bits(row_partials)}};
    return shape;
}

/* The most elements that a line along this axis has. */
BF_FUNCTION unsigned bf_reach(const bf_sweep_shape *shape, int axis) {
    return bf_fewer(shape->extent[axis], shape->bound[0] + shape->bound[1] + 1);
}

BF_FUNCTION unsigned bf_lanes_to_cover(unsigned rows, unsigned rows_a_lane) {
    unsigned log = BF_WARP_LOG;
    while (log > 2 && rows_a_lane << (log - 1) >= rows)
        log--;
    return log;
}

/* ---- Panels */

/* Where lines are rows, a panel that is kept is one line of the cache high. Any other is as high as can be,
   but lower if that gives each block a panel of its own that takes few steps. */
BF_FUNCTION unsigned bf_lanes_across_rows(const bf_sweep_kind *kind, const bf_sweep_shape *shape,
                                          bf_sweep_team team, bool keeps) {
    enum { FEW_STEPS = 4, SEVERAL_STEPS = 64 };
    const unsigned rows = shape->extent[0], length = shape->extent[1], reach = bf_reach(shape, 1);
    const unsigned high = kind->tile[0], wide = kind->tile[1], covered = team.threads * wide;
    unsigned log = BF_WARP_LOG;
    while (log > 1 && (high << log > team.threads || high << (log - 1) >= rows))
        log--;
    if (keeps || reach < length)
        while (log > BF_CACHE_LINE_LANES_LOG && wide << (BF_WARP_LOG - log) < reach)
            log--;
    while (keeps && length <= BF_ALWAYS_KEPT && covered >> log < length)
        log--;
    while (log > 1 && (high << log) * team.blocks / 2 > rows &&
           length <= (log > BF_CACHE_LINE_LANES_LOG ? SEVERAL_STEPS : FEW_STEPS) * (covered >> (log - 1)))
        log--;
    return log;
}

BF_FUNCTION bf_panel_plan bf_plan_panels(const bf_sweep_kind *kind, const bf_sweep_shape *shape,
                                         bf_sweep_team team, bool keeps) {
    enum { FEWEST_STEPS = 4 }; /* with fewer, the groups that have one more hold up the rest */
    const int along = kind->along;
    const unsigned lines = bf_more(shape->extent[!along], 1), reach = bf_reach(shape, along);
    const unsigned positions_a_lane = kind->tile[along], lines_a_lane = kind->tile[!along];
    bf_panel_plan plan;
    plan.lanes_down_log =
        along ? bf_lanes_across_rows(kind, shape, team, keeps) : bf_lanes_to_cover(reach, positions_a_lane);
    const unsigned across_log = along ? plan.lanes_down_log : BF_WARP_LOG - plan.lanes_down_log;
    const unsigned batch = positions_a_lane << (BF_WARP_LOG - across_log);
    unsigned warps_log = 0;
    while ((unsigned)BF_WARP << warps_log < team.threads)
        warps_log++;

    /* Blocks share a line if a panel would not fit in one, or if there are too few lines to go round. */
    const unsigned batches = bf_count_of_shifted(keeps ? shape->extent[along] : reach, positions_a_lane,
                                                 BF_WARP_LOG - across_log + warps_log);
    const unsigned to_fill =
        bf_fewer(team.blocks / bf_count_of_shifted(lines, lines_a_lane, across_log), batches / FEWEST_STEPS);
    plan.members = team.can_meet ? bf_fewer(bf_more(keeps ? batches : to_fill, 1), team.blocks) : 1;
    plan.members_reciprocal = (1U << BF_RECIPROCAL_BITS) / plan.members + 1;
    plan.groups = team.blocks * plan.members_reciprocal >> BF_RECIPROCAL_BITS;
    if (keeps && shape->most_partials[!along])
        plan.groups = bf_fewer(plan.groups, shape->most_partials[!along]);
    plan.lag = plan.members > 1;

    /* Warps go across rather than along while the panel fits, and enough panels are left to share evenly. */
    const unsigned most_lines =
        plan.lag ? bf_fewer(team.threads, BF_MOST_EXCHANGED) : team.threads * (along ? lines_a_lane : 1);
    const unsigned needed = keeps ? shape->extent[along] : reach;
    unsigned widest_log = across_log;
    for (plan.warps_along_log = warps_log; plan.warps_along_log > 0; plan.warps_along_log--, widest_log++) {
        const unsigned wider = lines_a_lane << (widest_log + 1);
        const bool half_are_idle = (batch << (plan.warps_along_log - 1)) * plan.members >= needed;
        const bool leaves_enough = !keeps && wider * plan.groups * FEWEST_STEPS <= lines;
        if (wider > most_lines || !(half_are_idle || leaves_enough))
            break;
    }
    plan.span = (batch << plan.warps_along_log) * plan.members;

    const unsigned unit_log = along; /* two lanes' rows fill a sector */
    const unsigned unit = along ? lines_a_lane : 1;
    const unsigned rounds = bf_count_of(bf_count_of_shifted(lines, lines_a_lane, widest_log), plan.groups);
    plan.width = bf_count_of_shifted(bf_count_of(lines, rounds * plan.groups), unit, unit_log) * unit
                 << unit_log;
    plan.count = bf_count_of(shape->extent[!along], plan.width);
    plan.rounds = bf_count_of(plan.count, plan.groups);
    return plan;
}

/* ---- Strips. A piece is the part of a strip that lies in one batch's rows. */

typedef struct bf_pieces {
    unsigned first, count;
} bf_pieces;

/* Those that have elements, of the strip with these columns. */
BF_FUNCTION bf_pieces bf_pieces_of(const bf_sweep_shape *shape, unsigned rows_a_lane, unsigned lanes_log,
                                   unsigned first_column, unsigned width) {
    const unsigned end_column = bf_fewer(first_column + width, BF_NO_BOUND);
    const unsigned first_row = first_column > shape->bound[1] ? first_column - shape->bound[1] : 0;
    const unsigned end_row = bf_fewer(shape->extent[0], end_column + shape->bound[0]);
    const unsigned first = first_row / rows_a_lane >> lanes_log;
    const bf_pieces pieces = {
        first, first_row < end_row ? bf_count_of_shifted(end_row, rows_a_lane, lanes_log) - first : 0};
    return pieces;
}

/* Strips are paired from both ends inwards, so that the pairs of a triangle have about as many pieces each.
   The height of a band is concave, so no pair is much higher than the middle one. */
BF_FUNCTION void bf_cut_strips(bf_strip_plan *plan, const bf_sweep_shape *shape, const int tile[2],
                               bool is_banded, unsigned wanted) {
    enum { ROUNDING = 3 };
    const unsigned log = plan->lanes_down_log, sideways_log = BF_WARP_LOG - log;
    const unsigned batches = bf_count_of_shifted(shape->extent[1], tile[1], sideways_log);
    plan->width = bf_more(bf_count_of(batches, wanted), 1) * tile[1] << sideways_log;
    plan->count = bf_count_of(shape->extent[1], plan->width);
    const unsigned all = bf_count_of_shifted(shape->extent[0], tile[0], log);
    plan->pieces_a_pair = 2 * all;
    plan->pieces = plan->count * all;
    if (!is_banded || plan->count == 0)
        return;
    const unsigned high = bf_fewer(plan->width + bf_reach(shape, 0), shape->extent[0]);
    const unsigned most = bf_fewer(all, bf_count_of_shifted(high, tile[0], log) + 1);
    const unsigned middle =
        bf_pieces_of(shape, tile[0], log, (plan->count - 1) / 2 * plan->width, plan->width).count +
        bf_pieces_of(shape, tile[0], log, plan->count / 2 * plan->width, plan->width).count;
    plan->pieces_a_pair = bf_fewer(2 * most, bf_more(most, middle + ROUNDING));
    plan->pieces = (plan->count + 1) / 2 * plan->pieces_a_pair;
}

/* Each strip leaves a line of sums over its columns. With such sums strips are few, so that each warp has one
   piece, or three; without, they are one batch wide. */
BF_FUNCTION bf_strip_plan bf_plan_strips(const bf_sweep_shape *shape, const int tile[2], bool is_banded,
                                         bf_sweep_team team) {
    enum { FEW_ROUNDS = 3, MOST_PIECES = 1 << 30 };
    bf_strip_plan plan;
    plan.lanes_down_log =
        bf_lanes_to_cover(shape->most_partials[0] ? shape->extent[0] : bf_reach(shape, 0), tile[0]);
    const unsigned all = bf_more(bf_count_of_shifted(shape->extent[0], tile[0], plan.lanes_down_log), 1);
    if (!shape->most_partials[1]) {
        const unsigned high =
            bf_count_of_shifted(bf_reach(shape, 0), tile[0], plan.lanes_down_log) + FEW_ROUNDS;
        bf_cut_strips(&plan, shape, tile, is_banded, bf_more(MOST_PIECES / high, 1));
        return plan;
    }
    const unsigned warps = team.blocks * team.threads / BF_WARP;
    const unsigned typical =
        is_banded ? bf_pieces_of(shape, tile[0], plan.lanes_down_log, shape->extent[1] / 2, 1).count + 1
                  : all;
    const unsigned pieces = typical * FEW_ROUNDS <= warps ? warps : FEW_ROUNDS * warps;
    unsigned wanted = bf_fewer(bf_more(pieces / typical, 1), shape->most_partials[1]);
    if (wanted > team.blocks) /* half the warps do nearly as well, and leave half as much to add up */
        wanted = bf_more(wanted / 2, team.blocks);
    for (;; wanted -= wanted / BF_WARP + 1) {
        bf_cut_strips(&plan, shape, tile, is_banded, wanted);
        if (plan.pieces <= pieces || wanted == 1)
            return plan;
    }
}

BF_FUNCTION bf_sweep_plan bf_plan_sweep(bf_sweep_kind kind, bf_sweep_shape shape, bf_sweep_team team) {
    bf_sweep_plan plan = {shape, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}, 0, {0, 0}};
    const bool has_panels = kind.along != BF_NO_AXIS, uses_again = kind.again_tile[0] > 0;
    if (uses_again) {
        plan.panels = bf_plan_panels(&kind, &shape, team, true);
        plan.keeps_panels = plan.panels.span >= shape.extent[kind.along];
        plan.partial_count[!kind.along] = bf_fewer(plan.panels.groups, plan.panels.count);
        if (plan.keeps_panels)
            return plan;
    }
    if (has_panels)
        plan.panels = bf_plan_panels(&kind, &shape, team, false);
    if (!has_panels || uses_again) {
        const int *tile = has_panels ? kind.again_tile : kind.tile;
        plan.strips = bf_plan_strips(&shape, tile, kind.is_banded, team);
        plan.partial_count[0] = bf_count_of_shifted(shape.extent[0], tile[0], plan.strips.lanes_down_log);
        plan.partial_count[1] = plan.strips.count;
    }
    return plan;
}

#endif
