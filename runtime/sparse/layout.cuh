// The builders of what <blasfuse/layout.h> describes.
#ifndef BLASFUSE_RUNTIME_LAYOUT_CUH
#define BLASFUSE_RUNTIME_LAYOUT_CUH

#include "csr.cuh"

#include <optional>

namespace blasfuse {

// One allocation of a layout: its diagonals, or its slices and long rows.
struct Part {
    Storage storage;
    Slots slots{};
    Offset slot_count = 0;
    Offset bytes_read = 0; // by one product
};

enum class DiagonalForm { constant, half, full };

struct Layout {
    bf_sparse_shape shape{};
    Offset entries = 0;
    bf_layout arrays{};
    Part diagonals;      // those stored lie whole_warps(rows) slots apart
    Part rows;           // the slots of the long rows follow those of the slices
    DiagonalForm form{}; // if there are diagonals
    Offset diagonal_entries = 0, slice_entries = 0;
    const char *reason = "";

    Offset bytes() const {
        return diagonals.storage.bytes() + rows.storage.bytes();
    }
};

// Room for a layout's entries in no order. Places that hold none get a key beyond the last row.
struct TransposedEntries {
    Offset *keys;
    Slots slots;

    template <class T> BF_DEVICE void put(Offset place, int row, int column, T value, Origin origin) const {
        keys[place] = entry_key(column, row);
        slots.put(place, value, origin);
    }
};

// layout.cu. These three wait for their work.

Layout build_layout(const Csr &csr, Job &job);
Layout build_transpose(const Layout &source, Job &job);
Layout build_copy(const Layout &source, Job &job);

// Whether forcing that kind would change nothing of note.
bool is_of_kind(const Layout &layout, bf_layout_kind kind);

// Whether the way it is stored proves it symmetric.
bool is_mirrored(const Layout &layout);

// Fills in all but device_bytes.
void describe_layout(const Layout &layout, bf_sparse_description &description);

// rounding.cu

bf_rounding rounding_of(const Layout &layout);

// survey.cu

struct Structure {
    Offset longest_row, bandwidth;
    Offset distance_from_mean; // of the rows' lengths, added up
};

Structure survey_structure(const Layout &layout, cudaStream_t stream);

// choice.cu

struct DiagonalChoice {
    DiagonalForm form;
    std::vector<int> offsets;        // ascending
    std::vector<AnyValue> constants; // for each offset, in that form
    int slice_index_bytes;           // what slices would probably need in their place

    int mask_bytes() const;
    int stored_diagonals() const;

    // The absent slots in front of the stored diagonals, where the lowest mirrored one starts.
    Offset leading_slots() const;
};

// The diagonals that a sample of the rows promises the fewest bytes for.
std::optional<DiagonalChoice> choose_diagonals(const Csr &csr, Job &job);

// Whether they beat slices, and keep within the memory allowed, when they leave so many entries over.
bool diagonals_pay(const DiagonalChoice &choice, const Csr &csr, double remainder, const Job &job);

// diagonals.cu

void build_diagonals(Layout &layout, const DiagonalChoice &choice, const Csr &csr, Job &job);
Csr remainder_of_diagonals(const Layout &layout, const Csr &csr, Job &job);

// Fills rows * diagonals.count places, after those that transpose_rows fills.
void transpose_diagonals(const Layout &layout, TransposedEntries entries, cudaStream_t stream);

// Adds its entries there to each row's length, and raises the bandwidth to theirs.
void measure_diagonals(const Layout &layout, int *lengths, Offset *bandwidth, cudaStream_t stream);

// rows.cu

bool is_small(const Csr &csr, const Job &job);
void build_rows(Layout &layout, const Csr &csr, Job &job);

// As measure_diagonals.
void measure_rows(const Layout &layout, int *lengths, Offset *bandwidth, cudaStream_t stream);

// Fills the first rows.slot_count places.
void transpose_rows(const Layout &layout, TransposedEntries entries, cudaStream_t stream);

} // namespace blasfuse

#endif
