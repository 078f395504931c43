// A thread's tile of a dense matrix: see tiling.h.
#ifndef BLASFUSE_DEVICE_TILES_CUH
#define BLASFUSE_DEVICE_TILES_CUH

#include <blasfuse/device/reduce.cuh>
#include <blasfuse/device/rows.cuh>
#include <blasfuse/tiling.h>

BF_FUNCTION bf_sweep_kind bf_sweep(int along, int rows, int columns, int again_rows, int again_columns,
                                   bool is_banded) {
    return {along, {rows, columns}, {again_rows, again_columns}, is_banded};
}

BF_FUNCTION bf_sweep_plan bf_plan_sweep(const bf_team &team, bf_sweep_kind kind, bf_sweep_shape shape) {
    return bf_plan_sweep(kind, shape, {gridDim.x, blockDim.x, team.launch.can_meet != 0});
}

BF_FUNCTION long long bf_partial_count(const bf_sweep_plan &plan, int axis) {
    return plan.partial_count[axis];
}

// The host has counted these columns too. Without a use, nvcc would warn of the kernel's count.
BF_FUNCTION void bf_was_planned_for(long long) {}

// Where a thread's tile lies in its warp's batch. Its rows are neighbours, `run` at a time, if memory allows
// one instruction to move them; otherwise neighbouring lanes have neighbouring rows.
struct bf_lanes {
    int tile[2], run;
    bool in_runs;
    unsigned count[2], number[2]; // along each axis: the lanes, and which of them this is

    BF_MEMBER unsigned batch(int axis) const {
        return count[axis] * tile[axis];
    }
    BF_MEMBER unsigned start(int axis) const {
        return axis == 0 && in_runs ? number[0] * run : number[axis];
    }
    BF_MEMBER unsigned offset(int axis, int k) const {
        return axis ? k * count[1] : k / run * run * count[0] + k % run * (in_runs ? 1 : count[0]);
    }
};

BF_FUNCTION bf_lanes bf_place_lanes(const int (&tile)[2], unsigned down_log, int run, bool in_runs) {
    return {{tile[0], tile[1]},
            run,
            in_runs,
            {1U << down_log, unsigned{BF_WARP} >> down_log},
            {bf_lane() & ((1U << down_log) - 1), bf_lane() >> down_log}};
}

// Its elements at or past `end` do not exist.
struct bf_tile {
    const bf_lanes &lanes;
    unsigned first[2], end[2];
};

BF_FUNCTION bf_tile bf_tile_in_batch(const bf_lanes &lanes, unsigned row, unsigned column, unsigned end_row,
                                     unsigned end_column) {
    return {lanes, {row + lanes.start(0), column + lanes.start(1)}, {end_row, end_column}};
}

BF_FUNCTION unsigned bf_row_of(const bf_tile &tile, int k) {
    return tile.first[0] + tile.lanes.offset(0, k);
}

BF_FUNCTION unsigned bf_column_of(const bf_tile &tile, int k) {
    return tile.first[1] + tile.lanes.offset(1, k);
}

BF_FUNCTION unsigned bf_row_to_load(const bf_tile &tile, int k) {
    return bf_clamped(bf_row_of(tile, k), tile.end[0]);
}

BF_FUNCTION unsigned bf_column_to_load(const bf_tile &tile, int k) {
    return bf_clamped(bf_column_of(tile, k), tile.end[1]);
}

BF_FUNCTION bool bf_has_row(const bf_tile &tile, unsigned i) {
    return i < tile.end[0];
}

BF_FUNCTION bool bf_has_column(const bf_tile &tile, unsigned j) {
    return j < tile.end[1];
}

// ---- Runs

template <class T, int RUN> struct alignas(RUN * sizeof(T)) bf_run { T element[RUN]; };

template <int RUN, class T> BF_FUNCTION bf_run<T, RUN> bf_run_from(const T *values) {
    bf_run<T, RUN> run;
    BF_UNROLL
    for (int k = 0; k < RUN; k++)
        run.element[k] = values[k];
    return run;
}

template <class T, int RUN> BF_FUNCTION void bf_unpack(bf_run<T, RUN> run, T *values) {
    BF_UNROLL
    for (int k = 0; k < RUN; k++)
        values[k] = run.element[k];
}

template <class T> BF_FUNCTION bool bf_has_runs(const T *matrix, long long leading, int run) {
    return reinterpret_cast<unsigned long long>(matrix) % (run * sizeof(T)) == 0 &&
           (leading & (run - 1)) == 0;
}

BF_FUNCTION bool bf_is_in_runs(const bf_tile &tile) {
    return tile.lanes.in_runs && bf_row_of(tile, tile.lanes.tile[0] - 1) < tile.end[0];
}

// Each moves column `k` of the tile, which `values` holds column by column.
template <int ROWS, int RUN, class T>
BF_FUNCTION void bf_load_runs(const bf_tile &tile, T *values, int k, const T *column) {
    BF_UNROLL
    for (int row = 0; row < ROWS; row += RUN)
        bf_unpack(*reinterpret_cast<const bf_run<T, RUN> *>(column + bf_row_of(tile, row)),
                  values + k * ROWS + row);
}

template <int ROWS, int RUN, class T>
BF_FUNCTION void bf_store_runs(const bf_tile &tile, const T *values, int k, T *column) {
    BF_UNROLL
    for (int row = 0; row < ROWS; row += RUN)
        *reinterpret_cast<bf_run<T, RUN> *>(column + bf_row_of(tile, row)) =
            bf_run_from<RUN>(values + k * ROWS + row);
}

// ---- Sums over one axis of a batch

// Calls take(offset, sum) in one lane for each line of the batch.
template <class T, int COUNT, class Take>
BF_FUNCTION void bf_sum_over_lanes(const bf_lanes &lanes, int axis, bf_sum<T> (&sums)[COUNT], Take take) {
    constexpr int MOST_SCATTERED = 4;

    if (axis == 0 && COUNT <= MOST_SCATTERED && lanes.count[0] >= COUNT) {
        const unsigned own = bf_reduce_scattered(sums, lanes.count[0]);
        if (lanes.number[0] < COUNT)
            take(lanes.start(1) + lanes.offset(1, own), sums[0].value);
        return;
    }
    BF_UNROLL
    for (unsigned distance = 1; distance < BF_WARP; distance *= 2) {
        if ((distance < lanes.count[0]) != (axis == 0))
            continue;
        BF_UNROLL
        for (bf_sum<T> &sum : sums)
            sum.merge(bf_from_lane(sum, distance));
    }
    if (lanes.number[axis] == 0) {
        BF_UNROLL
        for (int k = 0; k < COUNT; k++)
            take(lanes.start(!axis) + lanes.offset(!axis, k), sums[k].value);
    }
}

// The compiler gives the place of each area of shared memory in bytes for each thread.
template <class T> BF_FUNCTION T *bf_area(unsigned bytes_a_thread) {
    return bf_shared_at<T>(BF_SHARED_BYTES + bytes_a_thread * blockDim.x);
}

#endif
