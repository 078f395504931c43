// A warp that runs turns of a forall by itself: its arrays in shared memory, and its sparse products.
#ifndef BLASFUSE_DEVICE_TURNS_CUH
#define BLASFUSE_DEVICE_TURNS_CUH

#include <blasfuse/device/product.cuh>

// Each block gets a turn before any gets two, so that a few turns have all the shared memory to share.
BF_FUNCTION long long bf_rank_across_blocks(const bf_team &team) {
    __syncthreads(); // the loop before may have divided shared memory in another way
    return team.warp * gridDim.x + blockIdx.x;
}

BF_FUNCTION long long bf_in_all_blocks(long long warps) {
    return warps * gridDim.x;
}

// `room` is as bf_turn_array describes it.
template <class T> BF_FUNCTION T *bf_own_array(const bf_team &team, bf_place room, T *in_memory) {
    return room.count ? bf_shared_at<T>(room.offset) + team.warp * room.count : in_memory;
}

template <class T> struct bf_window {
    const T *first;
    long long down, across;
};

template <class T>
BF_FUNCTION bf_window<T> bf_make_window(const T *array, long long first, long long down,
                                        long long across = 0) {
    return {array + first, down, across};
}

template <class T> BF_FUNCTION T bf_element(const bf_window<T> &window, long long i, long long j = 0) {
    return window.first[i * window.down + j * window.across];
}

// A copy in shared memory, or the source itself if there is no room. Columns are an odd distance apart, so
// that lanes which each take one meet in no bank.
template <class T>
BF_FUNCTION bf_window<T> bf_bring_on_chip(const bf_team &team, bf_place room, bf_window<T> source, int rows,
                                          int columns = 1) {
    constexpr int BATCH = sizeof(T) > 8 ? 8 : 16;
    if (room.count == 0 || rows <= 0 || columns <= 0)
        return source;
    T *copy = bf_own_array<T>(team, room, nullptr);
    const int leading = rows | 1, down = BF_WARP % rows, across = BF_WARP / rows;
    __syncwarp();
    for (int i = bf_lane() % rows, j = bf_lane() / rows; j < columns;) {
        T value[BATCH];
        int place[BATCH];
        BF_UNROLL
        for (int k = 0; k < BATCH; k++) {
            value[k] = bf_element(source, i, bf_min(j, columns - 1));
            place[k] = j < columns ? i + j * leading : -1;
            const bool wraps = i + down >= rows;
            i += wraps ? down - rows : down;
            j += across + wraps;
        }
        BF_UNROLL
        for (int k = 0; k < BATCH; k++)
            if (place[k] >= 0)
                copy[place[k]] = value[k];
    }
    __syncwarp();
    return {copy, 1, leading};
}

BF_FUNCTION long long bf_whole_warps(long long rows) {
    return (rows + BF_WARP - 1) / BF_WARP * BF_WARP;
}

// For a whole warp, with the rows of one slice. All its lanes work on each long row.
template <class Stored, class Gather>
BF_FUNCTION auto bf_row_product_in_turn(const bf_sparse_matrix<Stored> &matrix, unsigned row, Gather gather) {
    using T = decltype(gather(0));
    const bf_long_rows &rows = matrix.layout.long_rows;
    bool is_long = false;
    T sum = bf_product_of_parts(matrix, row, false, gather, [&](T &) { is_long = true; });
    if (rows.chunk_count == 0)
        return sum;
    for (unsigned left = __ballot_sync(BF_ALL_LANES, is_long); left; left &= left - 1) {
        const unsigned owner = __ffs(left) - 1;
        const int *chunks = rows.first_chunk + (row - bf_lane() + owner);
        const T rest = bf_multiply_run<T, Stored>(rows, __ldg(chunks), __ldg(chunks + 1), gather);
        if (bf_lane() == owner)
            sum += rest;
    }
    return sum;
}

#endif
