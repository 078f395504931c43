// Sparse products as kernels ask for them. The whole team begins a product before a sweep; in the sweep,
// whole warps ask for their rows of it. `slot` tells apart the products of one sweep, and gather(j) gives
// x[j].
#ifndef BLASFUSE_DEVICE_PRODUCT_CUH
#define BLASFUSE_DEVICE_PRODUCT_CUH

#include <blasfuse/device/cache.cuh>
#include <blasfuse/device/rows.cuh>

template <class Stored> struct bf_sparse_matrix : bf_matrix_argument {};

// One whose products have sums of c64, which need more room than any other.
template <class Stored> struct bf_wide_sparse_matrix : bf_sparse_matrix<Stored> {};

template <class T>
constexpr int BF_ROOM_FOR_SUM = sizeof(T) > BF_SUM_BYTES ? int{sizeof(T)} : int{BF_SUM_BYTES};

// Whether what was worked out at create from this matrix still holds.
BF_FUNCTION bool bf_is_prepared_for(const bf_team &team, const bf_matrix_argument &matrix) {
    return team.launch.prepares_again && (!matrix.state || matrix.state->version == *matrix.prepared_version);
}

// A run starts with this, and so after any new preparation.
BF_FUNCTION void bf_take_matrix(const bf_team &team, const bf_matrix_argument &matrix) {
    if (!matrix.state || !bf_is_leader(team))
        return;
    *matrix.prepared_version = matrix.state->version;
    if (matrix.state->broken)
        bf_report_failure(team, BF_BROKEN_SYMMETRY);
}

template <class T> BF_FUNCTION T *bf_chunk_sums(const bf_matrix_argument &matrix, int slot) {
    return reinterpret_cast<T *>(static_cast<char *>(matrix.chunk_sums) +
                                 1LL * slot * matrix.layout.long_rows.chunk_count * BF_ROOM_FOR_SUM<T>);
}

template <class Stored, class Gather>
BF_FUNCTION void bf_begin_product(bf_team &team, const bf_sparse_matrix<Stored> &matrix, int slot,
                                  Gather gather) {
    using T = decltype(gather(0));
    if (matrix.layout.long_rows.chunk_count == 0)
        return;
    bf_barrier(team); // the sums of the last product may still be in use
    bf_multiply_chunks<T, Stored>(matrix.layout.long_rows, bf_chunk_sums<T>(matrix, slot), gather);
    bf_barrier(team);
}

// For a long row, it calls add_long_row(sum) as well.
template <class Stored, class Gather, class AddLongRow>
BF_FUNCTION auto bf_product_of_parts(const bf_sparse_matrix<Stored> &matrix, unsigned row, bool skips_slice,
                                     Gather gather, AddLongRow add_long_row) {
    using T = decltype(gather(0));
    const bf_layout &layout = matrix.layout;
    T sum = 0;
    if (layout.diagonals.count > 0)
        sum = layout.diagonals.mask_bytes ? bf_diagonals_product<T, Stored, true>(layout, row, gather)
                                          : bf_diagonals_product<T, Stored, false>(layout, row, gather);
    if (!layout.slices.slice)
        return sum;
    const int length = __ldg(layout.slices.length + row);
    if (!skips_slice) {
        const bf_slice slice = bf_slice_of(layout.slices, row);
        if (matrix.outgrows_cache && slice.first_column != BF_WIDE_COLUMNS)
            bf_prefetch_slice<Stored>(layout.slices, row, slice);
        bf_walk_slice<Stored>(
            layout.slices, slice, bf_length_in_slice(length),
            [&](int, const bf_batch<Stored> &batch) { sum = bf_add_batch(sum, batch, gather); });
    }
    if (length == BF_LONG_ROW)
        add_long_row(sum);
    return sum;
}

template <class Stored, class Gather>
BF_FUNCTION auto bf_product_from_memory(const bf_sparse_matrix<Stored> &matrix, int slot, unsigned row,
                                        bool skips_slice, Gather gather) {
    using T = decltype(gather(0));
    return bf_product_of_parts(matrix, row, skips_slice, gather, [&](T &sum) {
        sum += bf_add_chunks(matrix.layout.long_rows, bf_chunk_sums<T>(matrix, slot), row);
    });
}

template <class Stored, class Gather>
BF_FUNCTION auto bf_row_product(const bf_sparse_matrix<Stored> &matrix, int slot, bf_streamed_row i,
                                Gather gather, bool skips_slice = false) {
    const bf_layout &layout = matrix.layout;
    if (matrix.outgrows_cache && layout.diagonals.mask_bytes)
        bf_prefetch(static_cast<const char *>(layout.diagonals.data) +
                    1ULL * bf_clamped(i.next, layout.rows) * layout.diagonals.mask_bytes);
    return bf_product_from_memory(matrix, slot, i, skips_slice, gather);
}

// With a few diagonals a thread has too few loads in flight to keep memory busy, so it asks for its next row.
template <class T>
BF_FUNCTION void bf_prefetch_next(const bf_matrix_argument &matrix, const T *array, bf_streamed_row i) {
    if (matrix.outgrows_cache && matrix.layout.diagonals.count > 0)
        bf_prefetch(array + i.next);
}

template <class T> BF_FUNCTION T *bf_row_sums(const bf_matrix_argument &matrix, int slot) {
    return bf_shared_at<T>(matrix.row_sums.offset + slot * matrix.row_sums.count * BF_ROOM_FOR_SUM<T>);
}

// ---- Where a block has one slice, each of its warps takes a few entries of every row as the product begins.

template <class Stored, class Gather>
BF_FUNCTION void bf_begin_product(bf_sharing_team &team, const bf_sparse_matrix<Stored> &matrix, int slot,
                                  Gather gather) {
    using T = decltype(gather(0));
    const bf_slices &slices = matrix.layout.slices;
    bf_begin_product(static_cast<bf_team &>(team), matrix, slot, gather);
    if (!team.launch.shares_slices)
        return;
    T sum = 0;
    if (slices.slice && bf_is_inside(blockIdx.x * BF_WARP, matrix.layout.rows)) {
        const unsigned row = blockIdx.x * BF_WARP + bf_lane();
        const int length = bf_length_in_slice(__ldg(slices.length + row));
        const bf_slice slice = bf_slice_of(slices, row);
        const int first = static_cast<int>(team.warp) * matrix.entries_a_warp;
        bf_sum<int> skipped = {bf_min(length, first)};
        bf_reduce_in_warp(skipped);
        bf_walk_slice<Stored>(
            slices, slice, bf_min(length - first, matrix.entries_a_warp),
            [&](int, const bf_batch<Stored> &batch) { sum = bf_add_batch(sum, batch, gather); },
            skipped.value);
    }
    __syncthreads(); // the sums of the last product may still be in use
    bf_row_sums<T>(matrix, slot)[threadIdx.x] = sum;
    __syncthreads();
}

template <class Stored, class Gather>
BF_FUNCTION auto bf_row_product(const bf_sparse_matrix<Stored> &matrix, int slot, bf_shared_row i,
                                Gather gather) {
    auto sum = bf_row_product(matrix, slot, i, gather, i.is_shared);
    if (i.is_shared)
        sum +=
            bf_add_every(bf_row_sums<decltype(sum)>(matrix, slot) + bf_lane(), blockDim.x / BF_WARP, BF_WARP);
    return sum;
}

// ---- A resident team's blocks work out their rows of a product as it begins, so the sweep only picks them
// up.

template <class Stored> struct bf_cached_matrix {
    const bf_sparse_matrix<Stored> &matrix;
    bf_cache cache;
    bool is_whole; // the cache holds all that the block's rows have
};

template <class Stored>
BF_FUNCTION bf_cached_matrix<Stored>
bf_cache_matrix(const bf_resident_team &team, const bf_sparse_matrix<Stored> &matrix,
                int entries_a_lane = BF_ENTRIES_A_LANE, unsigned sum_bytes = BF_SUM_BYTES) {
    const bf_layout &layout = matrix.layout;
    const bf_cache cache = bf_fill_cache<Stored>(team, layout, matrix.cache, entries_a_lane, sum_bytes);
    const bool has_all_slices = team.first_row + cache.slice_count * BF_WARP >=
                                bf_min(team.end_row, static_cast<unsigned>(layout.rows));
    return {matrix, cache,
            has_all_slices && layout.diagonals.count == 0 && layout.long_rows.chunk_count == 0};
}

template <class Stored>
BF_FUNCTION bf_cached_matrix<Stored> bf_cache_matrix(const bf_resident_team &team,
                                                     const bf_wide_sparse_matrix<Stored> &matrix,
                                                     int entries_a_lane = BF_ENTRIES_A_LANE) {
    return bf_cache_matrix(team, matrix, entries_a_lane, sizeof(bf_complex<double>));
}

template <class Stored, class Gather>
BF_FUNCTION void bf_begin_product(bf_resident_team &team, const bf_cached_matrix<Stored> &cached, int slot,
                                  Gather gather) {
    using T = decltype(gather(0));
    const bf_sparse_matrix<Stored> &matrix = cached.matrix;
    T *sums = bf_row_sums<T>(matrix, slot);
    bf_multiply_cached<T, Stored>(cached.cache, matrix.layout.columns, sums, gather);
    __syncthreads();
    if (__builtin_expect(cached.is_whole, true))
        return;
    bf_begin_product(team, matrix, slot, gather);
    BF_UNROLL_BY(1)
    for (unsigned at = threadIdx.x;
         team.first_row + at - bf_lane() < bf_min(team.end_row, static_cast<unsigned>(matrix.layout.rows));
         at += blockDim.x) {
        const bool is_cached = at / BF_WARP < cached.cache.slice_count;
        const T rest = bf_product_from_memory(matrix, slot, team.first_row + at, is_cached, gather);
        sums[at] = is_cached ? sums[at] + rest : rest;
    }
}

template <class Stored, class Gather>
BF_FUNCTION auto bf_row_product(const bf_cached_matrix<Stored> &cached, int slot, bf_resident_row i,
                                Gather gather) {
    return bf_row_sums<decltype(gather(0))>(cached.matrix, slot)[i.round * blockDim.x + threadIdx.x];
}

// The stored bits, or 0 if the entry is missing. For a whole warp.
template <class Stored>
BF_FUNCTION Stored bf_diagonal_entry(const bf_sparse_matrix<Stored> &matrix, unsigned row) {
    Stored entry = 0;
    if (!bf_is_inside(row / BF_WARP * BF_WARP, matrix.layout.rows))
        return entry;
    bf_find_in_diagonals(matrix.layout.diagonals, row, row, entry);
    if (matrix.layout.slices.slice)
        bf_find_in_slices(matrix.layout, row, entry);
    return entry;
}

#endif
