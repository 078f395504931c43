// Builds diagonals. Each slot searches its row for its entry, so a long row holds up no thread.
#include "layout.cuh"

#include <algorithm>

namespace blasfuse {
namespace {

// A warp then reads whole sectors of 4 rows, and writes whole sectors of 8 diagonals.
constexpr int lanes_a_row = 8;

inline BF_DEVICE unsigned mask_of(const bf_diagonals &diagonals, Offset row) {
    return diagonals.mask_bytes == 1 ? static_cast<const uint8_t *>(diagonals.data)[row]
                                     : static_cast<const uint32_t *>(diagonals.data)[row];
}

template <class T> BF_DEVICE T constant_on(const bf_diagonals &diagonals, int diagonal) {
    return narrowed<T>({diagonals.constant[diagonal], diagonals.imaginary[diagonal]});
}

template <class T> BF_DEVICE T value_on(const bf_diagonals &diagonals, int diagonal, Offset row) {
    if (diagonals.mask_bytes == 0)
        return static_cast<const T *>(diagonals.data)[diagonals.start[diagonal] + row];
    T value = constant_on<T>(diagonals, diagonal);
    if (!(mask_of(diagonals, row) >> diagonal & 1))
        make_absent(value);
    return value;
}

template <class T>
void fill_masks(bf_diagonals diagonals, void *masks, Csr csr, Offset *placed, cudaStream_t stream) {
    add_up(stream, whole_warps(csr.shape.rows), placed, [=] BF_DEVICE(Offset row) -> int {
        unsigned mask = 0;
        for (int diagonal = 0, found = 0; diagonal < diagonals.count; diagonal++) {
            Offset entry = csr.find(row, row + diagonals.offset[diagonal], found);
            if (entry == no_entry)
                continue;
            found++;
            if (same_bits(csr.entries.value_at<T>(entry), constant_on<T>(diagonals, diagonal)))
                mask |= 1u << diagonal;
        }
        if (diagonals.mask_bytes == 1)
            static_cast<uint8_t *>(masks)[row] = mask;
        else
            static_cast<uint32_t *>(masks)[row] = mask;
        return count_bits(mask);
    });
}

template <class T>
void build_constant(Layout &layout, const DiagonalChoice &choice, const Csr &csr, Offset *placed, Job &job) {
    bf_diagonals &diagonals = layout.arrays.diagonals;
    char *masks;
    layout.diagonals.storage = {piece(masks, whole_warps(csr.shape.rows), diagonals.mask_bytes)};
    layout.diagonals.bytes_read = csr.shape.rows * diagonals.mask_bytes;
    diagonals.data = masks;
    for (int diagonal = 0; diagonal < diagonals.count; diagonal++) {
        diagonals.constant[diagonal] = choice.constants[diagonal].re;
        diagonals.imaginary[diagonal] = choice.constants[diagonal].im;
    }
    fill_masks<T>(diagonals, masks, csr, placed, job.stream);
}

// The diagonals are stored from the highest offset down. An upper one ends in as many absent slots as its
// offset, so the mirror of the next, which is nearer the main diagonal, can start among those.
inline BF_ANYWHERE int diagonal_stored_at(const bf_diagonals &diagonals, int position) {
    return diagonals.count - 1 - position;
}

// A half takes an entry only together with its mirror.
template <class T>
void fill_slots(bf_diagonals diagonals, int stored, bool half, Slots slots, Csr csr, Offset *placed,
                cudaStream_t stream) {
    Offset stride = whole_warps(csr.shape.rows);
    add_up(stream, stride * lanes_a_row, placed, [=] BF_DEVICE(Offset thread) -> int {
        Offset row = thread / lanes_a_row;
        int count = 0;
        for (int position = thread % lanes_a_row; position < stored; position += lanes_a_row) {
            int diagonal = diagonal_stored_at(diagonals, position), offset = diagonals.offset[diagonal];
            Offset entry = csr.find(row, row + offset, diagonal), slot = position * stride + row;
            bool paired = half && offset != 0;
            if (entry == no_entry || (paired && csr.find_mirror<T>(row, entry, position) == no_entry)) {
                T absent;
                make_absent(absent);
                slots.put(slot, absent, no_origin);
            } else {
                slots.put(slot, as_present(csr.entries.value_at<T>(entry)), csr.entries.origin_at(entry));
                count += 1 + paired;
            }
        }
        return count;
    });
}

template <class T>
void build_stored(Layout &layout, const DiagonalChoice &choice, const Csr &csr, Offset *placed, Job &job) {
    bf_diagonals &diagonals = layout.arrays.diagonals;
    Part &part = layout.diagonals;
    bool half = choice.form == DiagonalForm::half, changing = job.has(BF_VALUES_CHANGE);
    int stored = choice.stored_diagonals();
    Offset stride = whole_warps(csr.shape.rows), leading = choice.leading_slots();
    part.slot_count = stored * stride;
    part.bytes_read = stored * csr.shape.rows * sizeof(T);

    T *data;
    Origin *origin;
    part.storage = {piece(data, leading + part.slot_count), piece(origin, changing ? part.slot_count : 0)};
    part.slots = {data + leading, changing ? origin : nullptr};
    diagonals.data = data;
    for (int position = 0; position < stored; position++) {
        int diagonal = diagonal_stored_at(diagonals, position);
        diagonals.start[diagonal] = leading + position * stride;
        if (half)
            diagonals.start[position] = diagonals.start[diagonal] - diagonals.offset[diagonal];
    }
    for_each(job.stream, leading, [=] BF_DEVICE(Offset slot) { make_absent(data[slot]); });
    fill_slots<T>(diagonals, stored, half, part.slots, csr, placed, job.stream);
}

template <class T> Selection select_remainder(bf_diagonals diagonals, Csr csr, Job &job) {
    return select(job.stream, csr.entries.count, job.scratch, [=] BF_DEVICE(Offset entry) -> bool {
        int row = csr.row_of(entry), offset = csr.column[entry] - row;
        int diagonal = range_of(diagonals.offset, diagonals.count, offset);
        return diagonal < 0 || diagonals.offset[diagonal] != offset ||
               is_absent(value_on<T>(diagonals, diagonal, row));
    });
}

template <class T> void list_entries(const Layout &layout, TransposedEntries entries, cudaStream_t stream) {
    bf_diagonals diagonals = layout.arrays.diagonals;
    Offset rows = layout.shape.rows, cols = layout.shape.cols, first_place = layout.rows.slot_count;
    const Origin *origin = layout.diagonals.slots.origin; // a half with origins is its own transpose
    for_each(stream, rows * diagonals.count, [=] BF_DEVICE(Offset i) {
        int diagonal = i / rows, row = i % rows;
        T value = value_on<T>(diagonals, diagonal, row);
        if (is_absent(value))
            entries.keys[first_place + i] = entry_key(cols, 0);
        else
            entries.put(first_place + i, row, row + diagonals.offset[diagonal], value,
                        origin ? origin[diagonals.start[diagonal] + row] : no_origin);
    });
}

template <class T>
void measure_entries(bf_diagonals diagonals, Offset rows, int *lengths, Offset *bandwidth,
                     cudaStream_t stream) {
    for_each(stream, rows, [=] BF_DEVICE(Offset row) {
        for (int diagonal = 0; diagonal < diagonals.count; diagonal++)
            if (!is_absent(value_on<T>(diagonals, diagonal, row))) {
                lengths[row]++;
                keep_most(bandwidth, larger(diagonals.offset[diagonal], -diagonals.offset[diagonal]));
            }
    });
}

} // namespace

void build_diagonals(Layout &layout, const DiagonalChoice &choice, const Csr &csr, Job &job) {
    bf_diagonals &diagonals = layout.arrays.diagonals;
    layout.form = choice.form;
    diagonals.count = choice.offsets.size();
    diagonals.mask_bytes = choice.mask_bytes();
    std::copy(choice.offsets.begin(), choice.offsets.end(), diagonals.offset);

    Offset *placed = job.scratch.take<Offset>(1);
    set_bytes(job.stream, placed, 1, 0);
    with_value_type(csr.shape.type, [&](auto zero) {
        if (choice.form == DiagonalForm::constant)
            build_constant<decltype(zero)>(layout, choice, csr, placed, job);
        else
            build_stored<decltype(zero)>(layout, choice, csr, placed, job);
    });
    layout.diagonal_entries = read(job.stream, placed);
}

Csr remainder_of_diagonals(const Layout &layout, const Csr &csr, Job &job) {
    Selection remainder = with_value_type(csr.shape.type, [&](auto zero) {
        return select_remainder<decltype(zero)>(layout.arrays.diagonals, csr, job);
    });
    return csr_from_selection(csr, remainder, job);
}

void transpose_diagonals(const Layout &layout, TransposedEntries entries, cudaStream_t stream) {
    with_value_type(layout.shape.type,
                    [&](auto zero) { list_entries<decltype(zero)>(layout, entries, stream); });
}

void measure_diagonals(const Layout &layout, int *lengths, Offset *bandwidth, cudaStream_t stream) {
    with_value_type(layout.shape.type, [&](auto zero) {
        measure_entries<decltype(zero)>(layout.arrays.diagonals, layout.shape.rows, lengths, bandwidth,
                                        stream);
    });
}

} // namespace blasfuse
