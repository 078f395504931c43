// Products with a matrix of few columns, within a sweep over its rows. entry(i, j) gives its elements.
#ifndef BLASFUSE_DEVICE_THIN_CUH
#define BLASFUSE_DEVICE_THIN_CUH

#include <blasfuse/device/tiles.cuh>

// Columns that a thread loads at once.
template <class T> constexpr int BF_COLUMN_BATCH = sizeof(T) > 8 ? 8 : 16;

template <class T, int COUNT, class Entry>
BF_FUNCTION void bf_load_columns(T (&values)[COUNT], Entry entry, unsigned row, int first, int columns) {
    BF_UNROLL
    for (int k = 0; k < COUNT; k++)
        values[k] = entry(row, bf_min(first + k, columns - 1));
}

template <class T, class Entry, class Factor>
BF_FUNCTION T bf_dot_row(T sum, Entry entry, Factor factor, unsigned i, long long rows, int columns) {
    constexpr int BATCH = BF_COLUMN_BATCH<T>;
    const unsigned row = bf_clamped(i, rows);
    BF_UNROLL_BY(1)
    for (int first = 0; first < columns; first += BATCH) {
        decltype(entry(0, 0)) entries[BATCH];
        decltype(factor(0, 0)) factors[BATCH];
        bf_load_columns(factors, factor, row, first, columns);
        bf_load_columns(entries, entry, row, first, columns);
        bf_loads_first();
        BF_UNROLL
        for (int k = 0; k < BATCH; k++)
            if (first + k < columns)
                sum += entries[k] * factors[k];
    }
    return sum;
}

// ---- Sums down the columns. Each warp adds to a line of its own, in shared memory if that has room. Each
// block then leaves one line of partial sums.

template <class T> struct bf_column_sums {
    T *of_block, *of_warps;
    unsigned stride;
    int columns;
};

template <class T>
BF_FUNCTION bf_column_sums<T> bf_begin_column_sums(const bf_team &team, unsigned area, T *partials,
                                                   long long leading, int columns) {
    const bool is_near = leading <= BF_NEAR_COLUMNS;
    const unsigned warps = blockDim.x / BF_WARP;
    const bf_column_sums<T> sums = {partials + blockIdx.x * leading,
                                    is_near ? bf_area<T>(area)
                                            : partials + (gridDim.x + blockIdx.x * warps) * leading,
                                    static_cast<unsigned>(leading), columns};
    BF_UNROLL_BY(1)
    for (int j = bf_lane(); j < columns; j += BF_WARP)
        sums.of_warps[team.warp * sums.stride + j] = T();
    __syncwarp();
    return sums;
}

// For a whole warp.
template <class T, class Entry, class Weight>
BF_FUNCTION void bf_add_to_columns(const bf_team &team, const bf_column_sums<T> &sums, Entry entry,
                                   Weight weight, unsigned i, long long rows) {
    constexpr int BATCH = BF_COLUMN_BATCH<T>;
    const unsigned row = bf_clamped(i, rows);
    BF_UNROLL_BY(1)
    for (int first = 0; first < sums.columns; first += BATCH) {
        decltype(entry(0, 0)) entries[BATCH];
        bf_load_columns(entries, entry, row, first, sums.columns);
        bf_loads_first();
        bf_sum<T> terms[BATCH];
        BF_UNROLL
        for (int k = 0; k < BATCH; k++)
            terms[k].value = row == i ? T(entries[k] * weight) : T();
        const int j = first + bf_reduce_scattered(terms);
        if (bf_lane() < BATCH && j < sums.columns)
            sums.of_warps[team.warp * sums.stride + j] += terms[0].value;
    }
}

template <class T> BF_FUNCTION void bf_put_column_sums(const bf_column_sums<T> &sums) {
    __syncthreads();
    BF_UNROLL_BY(1)
    for (int j = threadIdx.x; j < sums.columns; j += blockDim.x)
        sums.of_block[j] = bf_add_every(sums.of_warps + j, blockDim.x / BF_WARP, sums.stride);
    __syncthreads();
}

// Every block adds up all the lines and stores the same bits, so each may read the totals with no barrier.
template <class T>
BF_FUNCTION void bf_total_columns(const bf_team &team, T *totals, const T *partials, long long leading,
                                  int columns) {
    constexpr int BATCH = 9; // so that a large card's lines take one round
    const unsigned warps = blockDim.x / BF_WARP;
    BF_UNROLL_BY(1)
    for (int first = 0; first < columns; first += BF_WARP) {
        const int j = first + bf_lane();
        T sum = T();
        BF_UNROLL_BY(1)
        for (unsigned line = team.warp; line < gridDim.x; line += BATCH * warps) {
            T parts[BATCH];
            BF_UNROLL
            for (int k = 0; k < BATCH; k++)
                parts[k] =
                    partials[bf_min(line + k * warps, gridDim.x - 1) * leading + bf_min(j, columns - 1)];
            bf_loads_first();
            BF_UNROLL
            for (int k = 0; k < BATCH; k++)
                sum += line + k * warps < gridDim.x ? parts[k] : T();
        }
        bf_area<T>(0)[threadIdx.x] = sum;
        __syncthreads();
        if (team.warp == 0 && j < columns)
            totals[j] = bf_add_every(bf_area<T>(0) + threadIdx.x, warps, BF_WARP);
        __syncthreads();
    }
}

#endif
