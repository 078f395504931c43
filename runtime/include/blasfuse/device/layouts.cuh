// Reads the three parts of a bf_layout. Loads come in batches, so that many are in flight for each thread.
// None is conditional, since the compiler makes those wait for each other: a thread with no entry loads a
// neighbour's and drops the product, so an infinity in x cannot spread.
#ifndef BLASFUSE_DEVICE_LAYOUTS_CUH
#define BLASFUSE_DEVICE_LAYOUTS_CUH

#include <blasfuse/device/columns.h>
#include <blasfuse/device/reduce.cuh>

template <class Stored> struct bf_batch {
    int column[BF_BATCH];
    Stored value[BF_BATCH];
    int count; // the entries from here on are not the thread's own; it may be out of range
};

template <class T, class Stored, class Gather>
BF_FUNCTION T bf_add_batch(T sum, const bf_batch<Stored> &batch, Gather gather) {
    T x[BF_BATCH];
    BF_UNROLL
    for (int k = 0; k < BF_BATCH; k++)
        x[k] = gather(batch.column[k]);
    bf_loads_first();
    BF_UNROLL
    for (int k = 0; k < BF_BATCH; k++)
        sum = bf_fma_if(k < batch.count, bf_factor_for<T>(batch.value[k]), x[k], sum);
    return sum;
}

// ---- Diagonals

BF_FUNCTION bool bf_is_absent(double value) {
    return bf_bits_as<long long>(value) >> 32 == BF_ABSENT_F64;
}

BF_FUNCTION bool bf_is_absent(float value) {
    return bf_bits_as<int>(value) == BF_ABSENT_F32;
}

template <class T> BF_FUNCTION bool bf_is_absent(bf_complex<T> value) {
    return bf_is_absent(value.re);
}

template <class Stored> BF_FUNCTION Stored bf_diagonal_constant(const bf_diagonals &diagonals, int d) {
    if constexpr (BF_IS_COMPLEX<Stored>)
        return Stored(diagonals.constant[d], diagonals.imaginary[d]);
    else
        return static_cast<Stored>(diagonals.constant[d]);
}

BF_FUNCTION unsigned bf_diagonal_mask(const bf_diagonals &diagonals, unsigned row) {
    return diagonals.mask_bytes == 1 ? __ldg(static_cast<const unsigned char *>(diagonals.data) + row)
                                     : __ldg(static_cast<const unsigned *>(diagonals.data) + row);
}

// The runtime repeats the last diagonal's offset and start up to a whole batch.
template <class T, class Stored, bool CONSTANT, class Gather>
BF_FUNCTION T bf_diagonals_product(const bf_layout &layout, unsigned row, Gather gather) {
    const bf_diagonals &diagonals = layout.diagonals;
    const Stored *values = bf_opaque(static_cast<const Stored *>(diagonals.data) + (CONSTANT ? 0 : row));
    const unsigned mask = CONSTANT ? bf_diagonal_mask(diagonals, row) : 0;
    T sum = 0;
    BF_UNROLL_BY(1)
    for (int first = 0; first < diagonals.count; first += BF_BATCH) {
        Stored value[BF_BATCH];
        T x[BF_BATCH];
        BF_UNROLL
        for (int k = 0; k < BF_BATCH; k++) {
            value[k] = CONSTANT ? bf_diagonal_constant<Stored>(diagonals, first + k)
                                : __ldg(values + diagonals.start[first + k]);
            x[k] = gather(bf_min(row + diagonals.offset[first + k], layout.columns - 1U));
        }
        bf_loads_first();
        BF_UNROLL
        for (int k = 0; k < BF_BATCH; k++) {
            const bool is_stored = CONSTANT ? (mask >> first & 1U << k) != 0
                                            : (first + k < diagonals.count) & !bf_is_absent(value[k]);
            sum = bf_fma_if(is_stored, bf_factor_for<T>(value[k]), x[k], sum);
        }
    }
    return sum;
}

// ---- Slices

// For a whole warp, with the rows of one slice. Calls use(position of the batch in the row, batch). It may
// start at a later run of each row, after `skipped` of the slice's entries.
template <class Stored, class Index, bool HAS_RUNS, bool IN_WINDOWS = false, class Use>
BF_FUNCTION void bf_walk_entries(const bf_slices &slices, const bf_slice &slice, int length, Use use,
                                 int skipped) {
    const Stored *values = bf_opaque(static_cast<const Stored *>(slices.value) + slice.first_value);
    const unsigned *words = slices.index_words + slice.first_index_word;
    const int windows = IN_WINDOWS ? bf_count_windows(&slice) : 0;
    const Index *indices = bf_opaque(reinterpret_cast<const Index *>(words + windows));
    // Each lane holds one window's first column. Plain distances are windows that adjoin.
    const int first_column = windows              ? __ldg(words + bf_min(bf_lane(), windows - 1U))
                             : IN_WINDOWS         ? slice.first_column + (bf_lane() << BF_WINDOW_BITS)
                             : sizeof(Index) == 2 ? slice.first_column
                                                  : 0;
    const unsigned lanes_up_to_own = BF_ALL_LANES >> (BF_WARP - 1 - bf_lane());
    // Scattered gathers need the caches more than the entries do, whose neighbouring steps share sectors.
    const auto load = [](const auto *entry) { return sizeof(Index) == 2 ? __ldg(entry) : __ldcs(entry); };
    int last_value = skipped - 1, within_run = 0; // of the steps so far
    int last_index = (HAS_RUNS && skipped ? skipped / slices.run : 0) - 1;
    BF_UNROLL_BY(1)
    for (int first = 0; __ballot_sync(BF_ALL_LANES, first < length); first += BF_BATCH) {
        bf_batch<Stored> batch;
        batch.count = length - first;
        int in_run[BF_BATCH];
        BF_UNROLL
        for (int k = 0; k < BF_BATCH; k++) {
            const unsigned rows = __ballot_sync(BF_ALL_LANES, k < batch.count);
            const int rank = __popc(rows & lanes_up_to_own), count = __popc(rows);
            const unsigned value_at = k == 0 ? bf_max(last_value + rank, 0) : last_value + rank;
            const unsigned index_at = HAS_RUNS ? bf_max(last_index + rank, 0) : value_at;
            batch.column[k] = load(indices + index_at) + (IN_WINDOWS ? 0 : first_column + within_run);
            in_run[k] = within_run;
            batch.value[k] = load(values + value_at);
            last_value += count;
            within_run = HAS_RUNS && within_run + 1 < slices.run ? within_run + 1 : 0;
            last_index += within_run == 0 ? count : 0;
        }
        if (IN_WINDOWS) {
            BF_UNROLL
            for (int k = 0; k < BF_BATCH; k++)
                batch.column[k] = bf_shuffle(first_column, batch.column[k] >> BF_WINDOW_BITS) +
                                  (batch.column[k] & ((1 << BF_WINDOW_BITS) - 1)) + in_run[k];
        }
        use(first, batch);
    }
}

BF_FUNCTION bf_slice bf_slice_of(const bf_slices &slices, unsigned row) {
    const bf_slice *slice = slices.slice + row / BF_WARP;
    return {__ldg(&slice->first_value), __ldg(&slice->first_index_word), __ldg(&slice->first_column)};
}

template <class Stored, class Use>
BF_FUNCTION void bf_walk_slice(const bf_slices &slices, const bf_slice &slice, int length, Use use,
                               int skipped = 0) {
    const bool is_wide = slice.first_column == BF_WIDE_COLUMNS;
    if (slices.run > 1)
        is_wide ? bf_walk_entries<Stored, int, true>(slices, slice, length, use, skipped)
                : bf_walk_entries<Stored, unsigned short, true, true>(slices, slice, length, use, skipped);
    else if (slice.first_column >= 0)
        bf_walk_entries<Stored, unsigned short, false>(slices, slice, length, use, skipped);
    else
        is_wide ? bf_walk_entries<Stored, int, false>(slices, slice, length, use, skipped)
                : bf_walk_entries<Stored, unsigned short, false, true>(slices, slice, length, use, skipped);
}

// Asks for all of a long slice at once, so that its later batches wait only for the L2 cache.
template <class Stored>
BF_FUNCTION void bf_prefetch_slice(const bf_slices &slices, unsigned row, const bf_slice &slice) {
    constexpr long long LEAST_ENTRIES = 10 * BF_WARP, MOST_ENTRIES = 24 * BF_WARP;
    const bf_slice following = bf_slice_of(slices, row + BF_WARP);
    const long long entries = following.first_value - slice.first_value;
    if (bf_lane() != 0 || entries < LEAST_ENTRIES)
        return;
    bf_prefetch_range(static_cast<const Stored *>(slices.value) + slice.first_value,
                      bf_min(entries, MOST_ENTRIES) * sizeof(Stored));
    bf_prefetch_range(slices.index_words + slice.first_index_word,
                      bf_min(following.first_index_word - slice.first_index_word, MOST_ENTRIES) * 4);
}

BF_FUNCTION int bf_length_in_slice(int length) {
    return length == BF_LONG_ROW ? 0 : length;
}

// ---- Long rows

// For a whole warp, whose lanes all get the sum over a run of one row's chunks.
template <class T, class Stored, class Gather>
BF_FUNCTION T bf_multiply_run(const bf_long_rows &rows, int first_chunk, int end_chunk, Gather gather) {
    const long long start = __ldg(rows.chunk_start + first_chunk);
    const int length = static_cast<int>(__ldg(rows.chunk_start + end_chunk) - start);
    const int *columns = rows.column + start;
    const Stored *values = static_cast<const Stored *>(rows.value) + start;
    bf_sum<T> sum;
    for (int first = 0; first < length; first += BF_BATCH * BF_WARP) {
        bf_batch<Stored> batch;
        batch.count = (length - first + BF_WARP - 1 - bf_lane()) / BF_WARP;
        BF_UNROLL
        for (int k = 0; k < BF_BATCH; k++) {
            const unsigned at = bf_min(first + k * BF_WARP + bf_lane(), length - 1U);
            batch.column[k] = __ldcs(columns + at);
            batch.value[k] = __ldcs(values + at);
        }
        sum.value = bf_add_batch(sum.value, batch, gather);
    }
    bf_reduce_in_warp(sum);
    return sum.value;
}

// The team's warps share out the chunks.
template <class T, class Stored, class Gather>
BF_FUNCTION void bf_multiply_chunks(const bf_long_rows &rows, T *sums, Gather gather) {
    for (int chunk = bf_team_rank() / BF_WARP; chunk < rows.chunk_count; chunk += bf_team_size() / BF_WARP) {
        const T sum = bf_multiply_run<T, Stored>(rows, chunk, chunk + 1, gather);
        if (bf_lane() == 0)
            sums[chunk] = sum;
    }
}

template <class T> BF_FUNCTION T bf_add_chunks(const bf_long_rows &rows, const T *sums, unsigned row) {
    T sum = 0;
    for (int first = __ldg(rows.first_chunk + row), end = __ldg(rows.first_chunk + row + 1); first < end;
         first += BF_BATCH) {
        T terms[BF_BATCH];
        BF_UNROLL
        for (int k = 0; k < BF_BATCH; k++)
            terms[k] = sums[bf_min(first + k, end - 1)];
        BF_UNROLL
        for (int k = 0; k < BF_BATCH; k++)
            sum += first + k < end ? terms[k] : 0;
    }
    return sum;
}

// ---- One entry: each of these leaves `entry` alone unless its part has it.

template <class Stored>
BF_FUNCTION void bf_find_in_diagonals(const bf_diagonals &diagonals, unsigned row, unsigned column,
                                      Stored &entry) {
    for (int d = 0; d < diagonals.count; d++) {
        if (diagonals.offset[d] != static_cast<int>(column - row))
            continue;
        const Stored value = diagonals.mask_bytes
                                 ? bf_diagonal_constant<Stored>(diagonals, d)
                                 : static_cast<const Stored *>(diagonals.data)[diagonals.start[d] + row];
        if (diagonals.mask_bytes ? (bf_diagonal_mask(diagonals, row) >> d & 1) != 0 : !bf_is_absent(value))
            entry = value;
    }
}

template <class Stored>
BF_FUNCTION void bf_find_in_long_row(const bf_long_rows &rows, unsigned row, unsigned column, Stored &entry) {
    for (long long low = rows.chunk_start[rows.first_chunk[row]],
                   high = rows.chunk_start[rows.first_chunk[row + 1]];
         low < high;) {
        const long long middle = (low + high) / 2;
        const unsigned found = rows.column[middle];
        if (found == column)
            entry = static_cast<const Stored *>(rows.value)[middle];
        (found < column ? low : high) = middle + (found < column);
    }
}

// On the main diagonal, for a whole warp.
template <class Stored>
BF_FUNCTION void bf_find_in_slices(const bf_layout &layout, unsigned row, Stored &entry) {
    const int length = layout.slices.length[row];
    bf_walk_slice<Stored>(layout.slices, bf_slice_of(layout.slices, row), bf_length_in_slice(length),
                          [&](int, const bf_batch<Stored> &batch) {
                              BF_UNROLL
                              for (int k = 0; k < BF_BATCH; k++)
                                  entry = k < batch.count && batch.column[k] == static_cast<int>(row)
                                              ? batch.value[k]
                                              : entry;
                          });
    if (length == BF_LONG_ROW)
        bf_find_in_long_row(layout.long_rows, row, row, entry);
}

#endif
