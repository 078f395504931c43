// A resident team keeps each block's slices in shared memory, as far as they fit, for the whole run.
//
// A slice is cut into items, each one warp's work with several lanes to a row, so that a block's few rows
// keep all its warps busy. Before a product the block copies the pieces of x that it needs into a window, so
// each is loaded, or worked out, once; the cached indices point there.
#ifndef BLASFUSE_DEVICE_CACHE_CUH
#define BLASFUSE_DEVICE_CACHE_CUH

#include <blasfuse/device/layouts.cuh>

constexpr int BF_PIECE = 4;               // columns: one sector of doubles
constexpr unsigned BF_CACHE_SPAN = 65532; // of the columns that a block can cache
constexpr unsigned BF_PADDING = 0xFFFF;
constexpr int BF_PIECE_WORDS = 512; // a bit for each piece of the span
constexpr int BF_MOST_CACHED_SLICES = 32 * BF_RESIDENT_ROUNDS;
constexpr int BF_ENTRIES_A_LANE = 12;

struct bf_cached_slice {
    unsigned first_entry, first_item;
    unsigned width, lanes;
};

struct bf_item {
    unsigned first_entry;
    unsigned short width, first_row_and_lanes; // first row * 8 + log2 lanes
};

// Starts the cache. Offsets are in bytes, from the start of shared memory.
struct bf_cache {
    unsigned slice_count, item_count, entry_count, window_count;
    unsigned first_column, columns_stray;
    unsigned items, values, indices, pieces, window;
    unsigned unused; // keeps what follows aligned
};

// Needed only while the cache is filled, so it lies where all-reduces later keep their parts.
struct bf_cache_builder {
    bf_cached_slice slice[BF_MOST_CACHED_SLICES];
    unsigned needed[BF_PIECE_WORDS];
    unsigned short needed_before[BF_PIECE_WORDS];
};
static_assert(sizeof(bf_cache_builder) <= BF_RESULTS_AT, "the builder must fit where the records do");

BF_FUNCTION void bf_measure_slices(const bf_slices &slices, unsigned first_row, unsigned count,
                                   int entries_a_lane, bf_cache_builder &builder) {
    for (unsigned word = threadIdx.x; word < BF_PIECE_WORDS; word += blockDim.x)
        builder.needed[word] = 0;
    for (unsigned at = threadIdx.x; at < count * BF_WARP; at += blockDim.x) {
        bf_maximum<long long> longest = {bf_length_in_slice(slices.length[first_row + at])};
        bf_reduce_in_warp(longest);
        unsigned lanes = 1;
        while (lanes < BF_WARP && lanes * entries_a_lane < longest.value)
            lanes *= 2;
        if (bf_lane() == 0)
            builder.slice[at / BF_WARP] = {0, 0, static_cast<unsigned>(longest.value + lanes - 1) / lanes,
                                           lanes};
    }
}

// For one thread. The values come last, since the window will take their end if it must.
template <class Stored>
BF_FUNCTION bf_cache bf_lay_out_cache(bf_place place, unsigned count, bf_cache_builder &builder) {
    constexpr unsigned ALIGNMENT = 16;
    bf_cache cache = {};
    for (; cache.slice_count < count; cache.slice_count++) {
        bf_cached_slice &slice = builder.slice[cache.slice_count];
        const unsigned entries = cache.entry_count + slice.width * slice.lanes * BF_WARP;
        const unsigned items = cache.item_count + slice.lanes;
        if (sizeof cache + items * sizeof(bf_item) + entries * (sizeof(Stored) + 2) + ALIGNMENT > place.count)
            break;
        slice.first_entry = cache.entry_count;
        slice.first_item = cache.item_count;
        cache.entry_count = entries;
        cache.item_count = items;
    }
    cache.items = place.offset + sizeof cache;
    cache.indices = cache.items + cache.item_count * sizeof(bf_item);
    cache.values = (cache.indices + cache.entry_count * 2 + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return cache;
}

// For one warp. Indices are distances from the cache's first column for now.
template <class Stored>
BF_FUNCTION void bf_copy_slice(const bf_slices &slices, unsigned row, unsigned number, bf_cache &cache,
                               bf_cache_builder &builder) {
    const bf_cached_slice slice = builder.slice[number];
    const unsigned shift = __ffs(slice.lanes) - 1, rows_an_item = BF_WARP >> shift,
                   item_entries = slice.width * BF_WARP;
    if (bf_lane() < slice.lanes)
        bf_shared_at<bf_item>(cache.items)[slice.first_item + bf_lane()] = {
            slice.first_entry + bf_lane() * item_entries, static_cast<unsigned short>(slice.width),
            static_cast<unsigned short>((number * BF_WARP + bf_lane() * rows_an_item) * 8 + shift)};
    const unsigned own =
        slice.first_entry + bf_lane() / rows_an_item * item_entries + bf_lane() % rows_an_item * slice.lanes;
    Stored *values = bf_shared_at<Stored>(cache.values) + own;
    unsigned short *indices = bf_shared_at<unsigned short>(cache.indices) + own;
    const auto put = [&](unsigned k, Stored value, unsigned index) {
        const unsigned at = (k >> shift) * BF_WARP + (k & (slice.lanes - 1));
        values[at] = value;
        indices[at] = index;
    };
    // Columns ascend, so the pieces of one word come together and need one atomic.
    unsigned word = 0, pieces = 0;
    const auto mark = [&](unsigned piece) {
        if (piece / 32 != word && pieces)
            atomicOr(&builder.needed[word], pieces);
        pieces = (piece / 32 == word ? pieces : 0) | 1U << piece % 32;
        word = piece / 32;
    };
    const unsigned first_column = cache.first_column;
    const int length = bf_length_in_slice(slices.length[row]);
    bf_walk_slice<Stored>(slices, bf_slice_of(slices, row), length,
                          [&](int first, const bf_batch<Stored> &batch) {
                              BF_UNROLL
                              for (int k = 0; k < BF_BATCH; k++) {
                                  const unsigned distance = batch.column[k] - first_column;
                                  if (k < batch.count && distance >= BF_CACHE_SPAN) {
                                      atomicOr(&cache.columns_stray, 1);
                                  } else if (k < batch.count) {
                                      put(first + k, batch.value[k], distance);
                                      mark(distance / BF_PIECE);
                                  }
                              }
                          });
    atomicOr(&builder.needed[word], pieces);
    for (unsigned k = length; k < slice.width * slice.lanes; k++)
        put(k, 0, BF_PADDING);
}

// For one warp. Gives up the last slices if the window needs their room.
template <class Stored>
BF_FUNCTION void bf_count_pieces(bf_place place, unsigned sum_bytes, bf_cache &cache,
                                 bf_cache_builder &builder) {
    constexpr int WORDS_A_LANE = BF_PIECE_WORDS / BF_WARP;
    const unsigned *needed = builder.needed + bf_lane() * WORDS_A_LANE;
    unsigned own = 0;
    for (int word = 0; word < WORDS_A_LANE; word++)
        own += __popc(needed[word]);
    unsigned through_own = own;
    for (unsigned distance = 1; distance < BF_WARP; distance *= 2) {
        const unsigned earlier = __shfl_sync(BF_ALL_LANES, through_own, (bf_lane() - distance) % BF_WARP);
        through_own += bf_lane() >= distance ? earlier : 0;
    }
    for (unsigned word = 0, before = through_own - own; word < WORDS_A_LANE; before += __popc(needed[word++]))
        builder.needed_before[bf_lane() * WORDS_A_LANE + word] = before;
    if (bf_lane() != BF_WARP - 1)
        return;
    cache.window_count = through_own * BF_PIECE;
    const unsigned end = place.offset + place.count;
    const unsigned needed_bytes = ((cache.window_count + 1) * sum_bytes + through_own * 2 + 15) / 16 * 16;
    while (cache.slice_count > 0 &&
           (cache.columns_stray || cache.values + cache.entry_count * sizeof(Stored) + needed_bytes > end)) {
        const bf_cached_slice &last = builder.slice[--cache.slice_count];
        cache.entry_count = last.first_entry;
        cache.item_count = last.first_item;
    }
    cache.window_count = cache.slice_count ? cache.window_count : 0;
    cache.window = end - (cache.slice_count ? needed_bytes : 16);
    cache.pieces = cache.window + (cache.window_count + 1) * sum_bytes;
}

// Padding points past the window, at a zero.
BF_FUNCTION void bf_point_into_window(const bf_cache &cache, const bf_cache_builder &builder) {
    unsigned short *indices = bf_shared_at<unsigned short>(cache.indices);
    BF_UNROLL_BY(4)
    for (unsigned at = threadIdx.x; at < cache.entry_count; at += blockDim.x) {
        const unsigned piece = indices[at] / BF_PIECE;
        const unsigned earlier =
            builder.needed_before[piece / 32] + __popc(builder.needed[piece / 32] & ((1U << piece % 32) - 1));
        indices[at] =
            indices[at] == BF_PADDING ? cache.window_count : earlier * BF_PIECE + indices[at] % BF_PIECE;
    }
    for (unsigned word = threadIdx.x; word < BF_PIECE_WORDS && cache.slice_count; word += blockDim.x)
        for (unsigned bits = builder.needed[word], at = builder.needed_before[word]; bits; bits &= bits - 1)
            bf_shared_at<unsigned short>(cache.pieces)[at++] = word * 32 + __ffs(bits) - 1;
}

template <class Stored>
BF_FUNCTION bf_cache bf_fill_cache(const bf_resident_team &team, const bf_layout &layout, bf_place place,
                                   int entries_a_lane, unsigned sum_bytes) {
    bf_cache &cache = *bf_shared_at<bf_cache>(place.offset);
    bf_cache_builder &builder = *bf_shared_at<bf_cache_builder>(0);
    const unsigned end_row = bf_min(team.end_row, static_cast<unsigned>(layout.rows));
    const bool has_slices = layout.slices.slice && end_row > team.first_row;
    const unsigned count = has_slices ? (end_row - team.first_row + BF_WARP - 1) / BF_WARP : 0;
    bf_measure_slices(layout.slices, team.first_row, count, entries_a_lane, builder);
    __syncthreads();
    if (threadIdx.x == 0) {
        cache = bf_lay_out_cache<Stored>(place, count, builder);
        const long long centred =
            (team.first_row + end_row) / 2LL * layout.columns / bf_max(layout.rows, 1) - BF_CACHE_SPAN / 2;
        cache.first_column =
            bf_max(bf_min(centred, layout.columns - static_cast<long long>(BF_CACHE_SPAN) + BF_PIECE - 1),
                   0) /
            BF_PIECE * BF_PIECE;
    }
    __syncthreads();
    for (unsigned at = threadIdx.x; at < cache.slice_count * BF_WARP; at += blockDim.x)
        bf_copy_slice<Stored>(layout.slices, team.first_row + at, at / BF_WARP, cache, builder);
    __syncthreads();
    if (threadIdx.x < BF_WARP)
        bf_count_pieces<Stored>(place, sum_bytes, cache, builder);
    __syncthreads();
    bf_point_into_window(cache, builder);
    __syncthreads();
    return cache;
}

template <class T, class Gather>
BF_FUNCTION void bf_fill_window(const bf_cache &cache, unsigned columns, Gather gather) {
    constexpr int BATCH = 4;
    T *window = bf_shared_at<T>(cache.window);
    BF_UNROLL_BY(1)
    for (unsigned first = threadIdx.x; first < cache.window_count; first += BATCH * blockDim.x) {
        T x[BATCH];
        BF_UNROLL
        for (int k = 0; k < BATCH; k++) {
            const unsigned at = bf_min(first + k * blockDim.x, cache.window_count - 1);
            const unsigned piece = bf_shared_at<unsigned short>(cache.pieces)[at / BF_PIECE];
            x[k] = gather(bf_min(cache.first_column + piece * BF_PIECE + at % BF_PIECE, columns - 1));
        }
        bf_loads_first();
        BF_UNROLL
        for (int k = 0; k < BATCH; k++)
            if (first + k * blockDim.x < cache.window_count)
                window[first + k * blockDim.x] = x[k];
    }
    if (threadIdx.x == 0)
        window[cache.window_count] = 0;
}

// For a whole block: leaves the products of its cached rows in `sums`.
template <class T, class Stored, class Gather>
BF_FUNCTION void bf_multiply_cached(const bf_cache &cache, unsigned columns, T *sums, Gather gather) {
    bf_fill_window<T>(cache, columns, gather);
    __syncthreads();
    const T *window = bf_shared_at<T>(cache.window);
    BF_UNROLL_BY(1)
    for (unsigned at = threadIdx.x / BF_WARP; at < cache.item_count; at += blockDim.x / BF_WARP) {
        const bf_item item = bf_shared_at<bf_item>(cache.items)[at];
        const Stored *values = bf_shared_at<Stored>(cache.values) + item.first_entry + bf_lane();
        const unsigned short *indices =
            bf_shared_at<unsigned short>(cache.indices) + item.first_entry + bf_lane();
        const unsigned shift = item.first_row_and_lanes % 8;
        T sum = 0;
        BF_UNROLL_BY(4)
        for (int k = 0; k < item.width; k++)
            sum = bf_fma(bf_factor_for<T>(values[k * BF_WARP]), window[indices[k * BF_WARP]], sum);
        bf_sum<T> of_row = {sum};
        bf_reduce_in_warp(of_row, 1 << shift);
        if ((bf_lane() & ((1U << shift) - 1)) == 0)
            sums[item.first_row_and_lanes / 8 + (bf_lane() >> shift)] = of_row.value;
    }
}

#endif
