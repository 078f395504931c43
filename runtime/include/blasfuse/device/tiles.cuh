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

BF_FUNCTION unsigned bf_block_number(bool from_last_block) {
    return from_last_block ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
}

// Where a thread's tile lies in its warp's batch. Its rows are neighbours, a run at a time, if memory allows
// one instruction to move them; otherwise neighbouring lanes have neighbouring rows.
template <int ROW_COUNT, int COLUMN_COUNT, int RUN_LENGTH> struct bf_lanes {
    static constexpr int ROWS = ROW_COUNT, RUN = RUN_LENGTH;
    unsigned down_log;
    bool in_runs;

    BF_MEMBER unsigned count(int axis) const {
        return axis ? unsigned{BF_WARP} >> down_log : 1U << down_log;
    }
    BF_MEMBER unsigned number(int axis) const {
        return axis ? bf_lane() >> down_log : bf_lane() & (count(0) - 1);
    }
    BF_MEMBER unsigned batch(int axis) const {
        return count(axis) * (axis ? COLUMN_COUNT : ROWS);
    }
    BF_MEMBER unsigned start(int axis) const {
        return number(axis) * (axis == 0 && in_runs ? RUN : 1);
    }
    BF_MEMBER unsigned offset(int axis, int k) const {
        return axis ? k * count(1) : k / RUN * RUN * count(0) + k % RUN * (in_runs ? 1 : count(0));
    }
};

// It has no elements from `end_row` or `end_column` on.
template <class Lanes> struct bf_tile {
    Lanes lanes;
    unsigned batch_row, batch_column, end_row, end_column;
};

template <class Lanes> BF_FUNCTION unsigned bf_row_of(const bf_tile<Lanes> &tile, int k) {
    return tile.batch_row + tile.lanes.start(0) + tile.lanes.offset(0, k);
}

template <class Lanes> BF_FUNCTION unsigned bf_column_of(const bf_tile<Lanes> &tile, int k) {
    return tile.batch_column + tile.lanes.start(1) + tile.lanes.offset(1, k);
}

template <class Lanes> BF_FUNCTION unsigned bf_row_to_load(const bf_tile<Lanes> &tile, int k) {
    return bf_clamped(bf_row_of(tile, k), tile.end_row);
}

template <class Lanes> BF_FUNCTION unsigned bf_column_to_load(const bf_tile<Lanes> &tile, int k) {
    return bf_clamped(bf_column_of(tile, k), tile.end_column);
}

template <class Lanes> BF_FUNCTION bool bf_has_row(const bf_tile<Lanes> &tile, unsigned i) {
    return i < tile.end_row;
}

template <class Lanes> BF_FUNCTION bool bf_has_column(const bf_tile<Lanes> &tile, unsigned j) {
    return j < tile.end_column;
}

// In place of loading them, so that their old values need no registers in the meantime.
template <class T, int COUNT> BF_FUNCTION void bf_forget(T (&values)[COUNT]) {
    BF_UNROLL
    for (T &value : values)
        value = T();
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

template <class Lanes> BF_FUNCTION bool bf_is_in_runs(const bf_tile<Lanes> &tile) {
    return tile.lanes.in_runs && bf_row_of(tile, Lanes::ROWS - 1) < tile.end_row;
}

// The run with row `k` of the tile, in column j. Hiding the parts of its address from the compiler leaves two
// instructions for each column.
template <class Lanes, class T>
BF_FUNCTION auto *bf_run_at(const bf_tile<Lanes> &tile, int k, const T *matrix, long long leading,
                            unsigned j) {
    const char *row = reinterpret_cast<const char *>(bf_opaque(matrix + bf_row_of(tile, k)));
    const char *start = bf_known_global(row + bf_opaque(leading * sizeof(T)) * j);
    return reinterpret_cast<bf_run<T, Lanes::RUN> *>(const_cast<char *>(start));
}

// Each moves column `k` of the tile, which `values` holds column by column. It is column j of the matrix.
template <class Lanes, class T>
BF_FUNCTION void bf_load_runs(const bf_tile<Lanes> &tile, T *values, int k, const T *matrix,
                              long long leading, unsigned j) {
    BF_UNROLL
    for (int row = 0; row < Lanes::ROWS; row += Lanes::RUN)
        bf_unpack(*bf_run_at(tile, row, matrix, leading, j), values + k * Lanes::ROWS + row);
}

template <class Lanes, class T>
BF_FUNCTION void bf_store_runs(const bf_tile<Lanes> &tile, const T *values, int k, T *matrix,
                               long long leading, unsigned j) {
    BF_UNROLL
    for (int row = 0; row < Lanes::ROWS; row += Lanes::RUN)
        *bf_run_at(tile, row, matrix, leading, j) = bf_run_from<Lanes::RUN>(values + k * Lanes::ROWS + row);
}

// Without runs, few lanes down would each store a part of a sector. So they first trade rows for columns with
// the lanes beside them.
template <class Lanes> BF_FUNCTION bool bf_can_trade_rows(const bf_tile<Lanes> &tile) {
    return !tile.lanes.in_runs && tile.lanes.count(1) >= Lanes::ROWS;
}

// For a whole warp: stores column `k` of each tile.
template <class Lanes, class T>
BF_FUNCTION void bf_store_traded(const bf_tile<Lanes> &tile, const T *values, int k, T *matrix,
                                 long long leading) {
    constexpr int ROWS = Lanes::ROWS;
    const unsigned side = tile.lanes.number(1) % ROWS;
    T own[ROWS];
    bf_unpack(bf_run_from<ROWS>(values + k * ROWS), own);
    BF_UNROLL
    for (int bit = 1; bit < ROWS; bit *= 2) {
        BF_UNROLL
        for (int pair = 0; pair < ROWS / 2; pair++) {
            T &low = own[pair + (pair & -bit)], &high = own[pair + (pair & -bit) + bit];
            const T taken = bf_shuffle_xor(side & bit ? low : high, bit << tile.lanes.down_log);
            low = side & bit ? taken : low;
            high = side & bit ? high : taken;
        }
    }
    const unsigned i = bf_row_of(tile, 0) + side * tile.lanes.count(0), first = bf_column_of(tile, k) - side;
    BF_UNROLL
    for (int other = 0; other < ROWS; other++)
        if (bf_has_row(tile, i) && bf_has_column(tile, first + other))
            matrix[i + leading * (first + other)] = own[other];
}

// ---- Sums over one axis of a batch

// Calls take(offset, sum) in one lane for each line of the batch.
template <int AXIS, class Lanes, class T, int COUNT, class Take>
BF_FUNCTION void bf_sum_over_lanes(const Lanes &lanes, bf_sum<T> (&sums)[COUNT], Take take) {
    constexpr int MOST_SCATTERED = 4;
    if constexpr (AXIS == 0 && COUNT <= MOST_SCATTERED) {
        if (lanes.count(0) >= COUNT) {
            const unsigned own = bf_reduce_scattered(sums, lanes.count(0));
            if (lanes.number(0) < COUNT)
                take(lanes.start(1) + lanes.offset(1, own), sums[0].value);
            return;
        }
    }
    BF_UNROLL_BY(1)
    for (unsigned distance = AXIS ? lanes.count(0) : 1;
         distance < (AXIS ? unsigned{BF_WARP} : lanes.count(0)); distance *= 2) {
        BF_UNROLL
        for (bf_sum<T> &sum : sums)
            sum.merge(bf_from_lane(sum, distance));
    }
    if (lanes.number(AXIS) == 0) {
        BF_UNROLL
        for (int k = 0; k < COUNT; k++)
            take(lanes.start(!AXIS) + lanes.offset(!AXIS, k), sums[k].value);
    }
}

// The compiler gives the place of each area of shared memory in bytes for each thread.
template <class T> BF_FUNCTION T *bf_area(unsigned bytes_a_thread) {
    return bf_shared_at<T>(BF_SHARED_BYTES + bytes_a_thread * blockDim.x);
}

#endif
