// Canonical CSR, which every layout is built from.
#ifndef BLASFUSE_RUNTIME_CSR_CUH
#define BLASFUSE_RUNTIME_CSR_CUH

#include "sparse.h"
#include "values.cuh"

#include <climits>

namespace blasfuse {

// An array of indices on the device, in the caller's form.
struct Indices {
    const void *data;
    bool wide = true;
    int base = 0;

    BF_DEVICE Offset as_given(Offset i) const {
        return wide ? static_cast<const Offset *>(data)[i] : static_cast<const int *>(data)[i];
    }

    BF_DEVICE Offset operator[](Offset i) const {
        return as_given(i) - base;
    }
};

// Where an update finds an entry's value. Below the caller's nnz it is a place among the caller's values.
// From there on it is a place among the terms, at which a list of duplicates starts. Both fit, since
// BF_VALUES_CHANGE limits nnz to 31 bits.
using Origin = unsigned;
constexpr Origin no_origin = UINT_MAX;

// Places among the caller's values, marked with more_terms unless they end a list.
struct Terms {
    Offset count;
    const unsigned *place;
};
constexpr unsigned more_terms = 1u << 31;

// Entries in any order.
struct Entries {
    Offset count;
    const void *value;
    const Origin *origin; // or null, where each entry is its own

    template <class T> BF_DEVICE T value_at(Offset entry) const {
        return static_cast<const T *>(value)[entry];
    }

    BF_DEVICE Origin origin_at(Offset entry) const {
        return origin ? origin[entry] : Origin(entry);
    }
};

constexpr Offset no_entry = -1;

// On the device, with indices from 0; each row's columns are sorted and distinct.
struct Csr {
    bf_sparse_shape shape;
    Indices row_start;
    const int *column;
    Entries entries;
    Terms terms;

    // Rows beyond the last are empty.
    BF_DEVICE int length(Offset row) const {
        return row < shape.rows ? row_start[row + 1] - row_start[row] : 0;
    }

    BF_DEVICE int row_of(Offset entry) const {
        return range_of(row_start, shape.rows, entry);
    }

    // The entry at any two coordinates, or no_entry. It is found at once if `guess` others precede it.
    BF_DEVICE Offset find(Offset row, Offset wanted, int guess = 0) const {
        if (row < 0 || row >= shape.rows || wanted < 0 || wanted >= shape.cols)
            return no_entry;
        Offset start = row_start[row];
        const int *columns = column + start;
        int count = length(row);
        if (guess < count && columns[guess] == wanted)
            return start + guess;
        int index = range_of(columns, count, wanted);
        return index >= 0 && columns[index] == wanted ? start + index : no_entry;
    }

    // The entry across the main diagonal, if there is one with the same bits.
    template <class T> BF_DEVICE Offset find_mirror(Offset row, Offset entry, int guess = 0) const {
        Offset mirror = find(column[entry], row, guess);
        bool same = mirror != no_entry && same_bits(entries.value_at<T>(mirror), entries.value_at<T>(entry));
        return same ? mirror : no_entry;
    }
};

// Where a builder puts values, and their origins if they may change.
struct Slots {
    void *value;
    Origin *origin;

    template <class T> BF_DEVICE void put(Offset slot, T new_value, Origin new_origin) const {
        static_cast<T *>(value)[slot] = new_value;
        if (origin)
            origin[slot] = new_origin;
    }

    template <class T> BF_DEVICE void copy(Offset slot, const Entries &from, Offset entry) const {
        put(slot, from.value_at<T>(entry), from.origin_at(entry));
    }

    BF_ANYWHERE Entries as_entries(Offset count) const {
        return {count, value, origin};
    }
};

// One call that builds a layout.
struct Job {
    Job(unsigned flags, Offset rows, cudaStream_t stream);

    bool has(unsigned flag) const {
        return flags & flag;
    }

    Slots take_slots(Offset count, bf_type type, Scratch &from) const;

    unsigned flags;
    cudaStream_t stream;
    Offset multiprocessors, resident_threads;
    Scratch scratch;
};

// Keys sort as entries do in CSR.
inline BF_ANYWHERE Offset entry_key(Offset row, int column) {
    return row << 32 | column;
}

// The results of these three live in the job's scratch, or in the caller's arrays where those will do.

// Refuses arrays that do not describe a matrix. `as_given` gets the entries in the caller's order.
Csr csr_from_caller(const bf_csr &given, Job &job, Csr &as_given);

// Sums duplicates in the order given, and drops entries in rows beyond the shape. Sorts `keys` in place.
Csr csr_from_entries(bf_sparse_shape shape, Offset *keys, Entries entries, Job &job);

Csr csr_from_selection(const Csr &whole, Selection kept, Job &job);

} // namespace blasfuse

#endif
