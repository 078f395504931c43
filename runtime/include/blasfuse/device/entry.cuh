// Any one entry of a sparse matrix, for a thread by itself. Slices of the matrix are made of these.
#ifndef BLASFUSE_DEVICE_ENTRY_CUH
#define BLASFUSE_DEVICE_ENTRY_CUH

#include <blasfuse/device/product.cuh>

// How many entries of its slice lie before this one of the row. `step` is a multiple of `run`; counted in
// runs, the answer is the place of its index.
BF_FUNCTION int bf_entries_before(const bf_slices &slices, unsigned row, int step, int run) {
    int count = 0;
    BF_UNROLL_BY(8)
    for (unsigned lane = 0; lane < BF_WARP; lane++)
        count += bf_min(bf_length_in_slice(slices.length[row / BF_WARP * BF_WARP + lane]),
                        step + (lane < row % BF_WARP ? run : 0));
    return count;
}

template <class Stored>
BF_FUNCTION void bf_search_slice(const bf_slices &slices, unsigned row, int column, Stored &entry) {
    const bf_slice slice = bf_slice_of(slices, row);
    const int run = slices.run;
    for (int low = 0, high = slices.length[row] / run; low < high;) {
        const int middle = (low + high) / 2;
        const int at = bf_entries_before(slices, row, middle * run, run) / run;
        const int first = bf_column_at(&slices, &slice, at);
        if (column >= first && column - first < run) {
            const int place = bf_entries_before(slices, row, middle * run + column - first, 1);
            entry = static_cast<const Stored *>(slices.value)[slice.first_value + place];
            return;
        }
        (first < column ? low : high) = middle + (first < column);
    }
}

// The stored bits, or 0 if the entry is missing. Threads that have no element of a slice ask for any place.
template <class Stored>
BF_FUNCTION Stored bf_entry(const bf_sparse_matrix<Stored> &matrix, long long row, long long column) {
    const bf_layout &layout = matrix.layout;
    Stored entry = 0;
    if (row < 0 || row >= layout.rows || column < 0 || column >= layout.columns)
        return entry;
    bf_find_in_diagonals(layout.diagonals, row, column, entry);
    if (layout.slices.slice && layout.slices.length[row] == BF_LONG_ROW)
        bf_find_in_long_row(layout.long_rows, row, column, entry);
    else if (layout.slices.slice)
        bf_search_slice(layout.slices, row, static_cast<int>(column), entry);
    return entry;
}

#endif
