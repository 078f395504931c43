// Products with a matrix of few columns, within a sweep over its rows. entry(i, j) gives its elements.
#ifndef BLASFUSE_DEVICE_THIN_CUH
#define BLASFUSE_DEVICE_THIN_CUH

#include <blasfuse/device/tiles.cuh>

// Some columns, from `first` on. Those after the CERTAIN ones may not exist, and then stand for the last.
template <int COLUMN_COUNT, int CERTAIN> struct bf_columns {
    static constexpr int COUNT = COLUMN_COUNT;
    int first, end;

    BF_MEMBER bool has(int k) const {
        return k < CERTAIN || first + k < end;
    }
    template <class T, class Entry> BF_MEMBER void load(T (&values)[COUNT], Entry entry, unsigned row) const {
        BF_UNROLL
        for (int k = 0; k < COUNT; k++)
            values[k] = entry(row, k < CERTAIN ? first + k : bf_min(first + k, end - 1));
    }
};

// A thread needs many loads in flight, but should not work through many columns that are not there.
template <class T, class Work> BF_FUNCTION void bf_each_batch_of_columns(int columns, Work work) {
    constexpr int HALF = sizeof(T) > 8 ? 4 : 8;
    int first = 0;
    BF_UNROLL_BY(1)
    for (; columns - first > HALF; first += 2 * HALF)
        work(bf_columns<2 * HALF, HALF>{first, columns});
    if (first < columns)
        work(bf_columns<HALF, 1>{first, columns});
}

template <class T, class Entry, class Factor>
BF_FUNCTION T bf_dot_row(T sum, Entry entry, Factor factor, unsigned i, long long rows, int columns) {
    const unsigned row = bf_clamped(i, rows);
    bf_each_batch_of_columns<T>(columns, [&](auto batch) {
        constexpr int COUNT = decltype(batch)::COUNT;
        decltype(entry(0, 0)) entries[COUNT];
        decltype(factor(0, 0)) factors[COUNT];
        batch.load(entries, entry, row);
        batch.load(factors, factor, row);
        bf_loads_first();
        BF_UNROLL
        for (int k = 0; k < COUNT; k++)
            if (batch.has(k))
                sum += entries[k] * factors[k];
    });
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
    const unsigned row = bf_clamped(i, rows);
    bf_each_batch_of_columns<T>(sums.columns, [&](auto batch) {
        constexpr int COUNT = decltype(batch)::COUNT;
        decltype(entry(0, 0)) entries[COUNT];
        batch.load(entries, entry, row);
        bf_loads_first();
        bf_sum<T> terms[COUNT];
        BF_UNROLL
        for (int k = 0; k < COUNT; k++)
            terms[k].value = entries[k] * weight;
        if (__builtin_expect(row != i, false)) {
            BF_UNROLL
            for (bf_sum<T> &term : terms)
                term = {};
        }
        const int j = batch.first + bf_reduce_scattered(terms);
        if (bf_lane() < COUNT && j < sums.columns)
            sums.of_warps[team.warp * sums.stride + j] += terms[0].value;
    });
}

template <class T> BF_FUNCTION void bf_put_column_sums(const bf_column_sums<T> &sums) {
    __syncthreads();
    BF_UNROLL_BY(1)
    for (int j = threadIdx.x; j < sums.columns; j += blockDim.x)
        sums.of_block[j] = bf_add_every(sums.of_warps + j, blockDim.x / BF_WARP, sums.stride);
    __syncthreads();
}

// Every block adds up the lines of those that have rows, and stores the same bits; so each may read the
// totals with no barrier.
template <class T>
BF_FUNCTION void bf_total_columns(const bf_team &team, T *totals, const T *partials, long long leading,
                                  long long rows, int columns) {
    const unsigned warps = blockDim.x / BF_WARP;
    const unsigned blocks =
        bf_fewer(gridDim.x, (static_cast<unsigned>(rows) + blockDim.x - 1) >> bf_log2(blockDim.x));
    const int own_lines = static_cast<int>((blocks + warps - 1 - team.warp) >> bf_log2(warps));
    BF_UNROLL_BY(1)
    for (int first = 0; first < columns; first += BF_WARP) {
        const int j = first + bf_lane();
        const T *own = partials + team.warp * leading + bf_min(j, columns - 1);
        T sum = T();
        bf_each_batch_of_columns<T>(own_lines, [&](auto batch) {
            T parts[decltype(batch)::COUNT];
            batch.load(
                parts, [&](unsigned, int line) { return own[line * (warps * leading)]; }, 0);
            bf_loads_first();
            BF_UNROLL
            for (int k = 0; k < batch.COUNT; k++)
                if (batch.has(k))
                    sum += parts[k];
        });
        bf_area<T>(0)[threadIdx.x] = sum;
        __syncthreads();
        if (team.warp == 0 && j < columns)
            totals[j] = bf_add_every(bf_area<T>(0) + threadIdx.x, warps, BF_WARP);
        __syncthreads();
    }
}

#endif
