#include "csr.cuh"

extern "C" {
#include "../team.h"
}

namespace blasfuse {
namespace {

constexpr Offset nowhere = LLONG_MAX;

// What the checks found on the device.
struct Findings {
    Offset bad_row = nowhere, bad_entry = nowhere; // the first of each
    Offset descents = 0, descents_between_rows = 0;
};

// Copies an array of the caller's to the device, unless it is there.
const void *bring(const char *name, const void *array, Offset count, size_t element_bytes, size_t alignment,
                  Job &job) {
    if (count == 0)
        return nullptr;
    int device;
    bool on_device;
    check(cudaGetDevice(&device));
    check(bf_locate(name, array, alignment, device, &on_device));
    if (on_device)
        return array;
    void *brought = job.scratch.take_elements(count, element_bytes);
    check(cudaMemcpyAsync(brought, array, count * element_bytes, cudaMemcpyHostToDevice, job.stream));
    return brought;
}

Indices bring_indices(const char *name, const void *array, Offset count, bf_index_type type, int base,
                      Job &job) {
    bool wide = type == BF_INDEX_64;
    size_t bytes = wide ? sizeof(int64_t) : sizeof(int32_t);
    return {bring(name, array, count, bytes, bytes, job), wide, base};
}

Offset fetch(cudaStream_t stream, Indices indices, Offset i) {
    return indices.wide ? read(stream, static_cast<const Offset *>(indices.data) + i)
                        : read(stream, static_cast<const int *>(indices.data) + i);
}

[[noreturn]] void refuse_row_ptr(const bf_csr &given, Indices row_ptr, Offset row, cudaStream_t stream) {
    Offset start = fetch(stream, row_ptr, row);
    if (row == 0 && start != given.index_base)
        throw Failure{BF_REFUSE("row_ptr starts at %lld, but index_base is %d", start, given.index_base)};
    if (row == given.rows)
        throw Failure{BF_REFUSE("row_ptr ends at %lld, but nnz is %lld and index_base is %d", start,
                                Offset(given.nnz), given.index_base)};
    throw Failure{BF_REFUSE("row_ptr decreases from %lld to %lld in row %lld", start,
                            fetch(stream, row_ptr, row + 1), row + given.index_base)};
}

Indices read_row_starts(const bf_csr &given, Findings *findings, Job &job) {
    Offset rows = given.rows, entries = given.nnz, base = given.index_base;
    if (rows == 0 && !given.row_ptr) {
        Offset *zero = job.scratch.take<Offset>(1);
        set_bytes(job.stream, zero, 1, 0);
        return {zero};
    }
    Indices row_ptr = bring_indices("row_ptr", given.row_ptr, rows + 1, given.row_ptr_type, base, job);
    for_each(job.stream, rows + 1, [=] BF_DEVICE(Offset row) {
        Offset start = row_ptr.as_given(row);
        if ((row == 0 && start != base) ||
            (row < rows ? row_ptr.as_given(row + 1) < start : start < base || start - base != entries))
            keep_least(&findings->bad_row, row);
    });
    Offset bad_row = read(job.stream, &findings->bad_row);
    if (bad_row != nowhere)
        refuse_row_ptr(given, row_ptr, bad_row, job.stream);
    return row_ptr;
}

[[noreturn]] void refuse_column(const bf_csr &given, Offset column, Offset row) {
    throw Failure{BF_REFUSE("row %lld has column %lld, but columns go from %d to %lld",
                            row + given.index_base, column, given.index_base,
                            Offset(given.cols) - 1 + given.index_base)};
}

inline BF_DEVICE bool descends(const Indices &col_idx, Offset entry) {
    return entry > 0 && col_idx.as_given(entry) <= col_idx.as_given(entry - 1);
}

// Fills in csr.column, and returns whether each row is sorted and distinct: that is, whether columns descend
// only where a row starts. Counting both spares each entry the search for its row.
bool read_columns(const bf_csr &given, Csr &csr, Findings *findings, Job &job) {
    Offset rows = given.rows, cols = given.cols, base = given.index_base;
    Indices row_start = csr.row_start;
    Indices col_idx = bring_indices("col_idx", given.col_idx, given.nnz, given.col_idx_type, base, job);
    int *converted = col_idx.wide || base != 0 ? job.scratch.take<int>(given.nnz) : nullptr;
    csr.column = converted ? converted : static_cast<const int *>(col_idx.data);

    add_up(job.stream, given.nnz, &findings->descents, [=] BF_DEVICE(Offset entry) -> int {
        Offset column = col_idx.as_given(entry);
        bool descent = descends(col_idx, entry);
        if (column < base || column - base >= cols)
            keep_least(&findings->bad_entry, entry);
        else if (converted)
            converted[entry] = column - base;
        return descent;
    });
    add_up(job.stream, rows, &findings->descents_between_rows, [=] BF_DEVICE(Offset row) -> int {
        return row_start[row] < row_start[row + 1] && descends(col_idx, row_start[row]);
    });
    Findings found = read(job.stream, findings);
    if (found.bad_entry != nowhere) {
        for_each(job.stream, 1, [=] BF_DEVICE(Offset) {
            findings->bad_row = range_of(row_start, rows, findings->bad_entry);
        });
        refuse_column(given, fetch(job.stream, col_idx, found.bad_entry),
                      read(job.stream, &findings->bad_row));
    }
    return found.descents == found.descents_between_rows;
}

Csr sort_rows(Csr csr, Job &job) {
    Scratch scratch;
    Offset *keys = scratch.take<Offset>(csr.entries.count);
    for_each(job.stream, csr.entries.count,
             [=] BF_DEVICE(Offset entry) { keys[entry] = entry_key(csr.row_of(entry), csr.column[entry]); });
    return csr_from_entries(csr.shape, keys, csr.entries, job);
}

// The arrays of a Csr while they are written.
struct NewCsr {
    NewCsr(bf_sparse_shape shape, Offset count, Job &job)
        : shape(shape), count(count), row_start(job.scratch.take<Offset>(shape.rows + 1)),
          column(job.scratch.take<int>(count)), slots(job.take_slots(count, shape.type, job.scratch)) {}

    Csr finished(Terms terms = {}) const {
        return {shape, {row_start}, column, slots.as_entries(count), terms};
    }

    bf_sparse_shape shape;
    Offset count, *row_start;
    int *column;
    Slots slots;
};

// Entries in the order of their keys.
struct SortedEntries {
    Entries unsorted;
    const Offset *keys;
    const Offset *place; // where each stood before
    Offset dropped_key;  // and all above it

    BF_DEVICE bool repeats(Offset i) const {
        return i > 0 && i < unsorted.count && keys[i] == keys[i - 1] && keys[i] < dropped_key;
    }
};

// One thread adds up each run of equal keys, so the order is fixed. It starts from the first value, because
// starting from zero would turn -0.0 into 0.0.
template <class T>
void merge_duplicates(SortedEntries sorted, Selection firsts, NewCsr csr, cudaStream_t stream) {
    for_each(stream, sorted.unsorted.count, [=] BF_DEVICE(Offset first) {
        if (!firsts.has(first))
            return;
        T sum = sorted.unsorted.value_at<T>(sorted.place[first]);
        for (Offset i = first + 1; sorted.repeats(i); i++)
            sum += sorted.unsorted.value_at<T>(sorted.place[i]);
        csr.column[firsts.rank(first)] = sorted.keys[first] & INT_MAX;
        csr.slots.put(firsts.rank(first), sum, sorted.unsorted.origin_at(sorted.place[first]));
    });
}

// Lists the duplicates, and points the origins of their sums at the lists.
Terms list_terms(SortedEntries sorted, Selection firsts, Origin *origin, Job &job) {
    Offset count = sorted.unsorted.count;
    Selection duplicates = select(job.stream, count, job.scratch, [=] BF_DEVICE(Offset i) -> bool {
        return sorted.repeats(i) || sorted.repeats(i + 1);
    });
    unsigned *place = job.scratch.take<unsigned>(duplicates.count);
    for_each(job.stream, count, [=] BF_DEVICE(Offset i) {
        if (!duplicates.has(i))
            return;
        place[duplicates.rank(i)] = sorted.place[i] | (sorted.repeats(i + 1) ? more_terms : 0);
        if (firsts.has(i))
            origin[firsts.rank(i)] = count + duplicates.rank(i);
    });
    return {duplicates.count, place};
}

template <class T> void copy_selection(Csr whole, Selection kept, NewCsr csr, cudaStream_t stream) {
    for_each(stream, whole.entries.count, [=] BF_DEVICE(Offset entry) {
        if (!kept.has(entry))
            return;
        csr.column[kept.rank(entry)] = whole.column[entry];
        csr.slots.copy<T>(kept.rank(entry), whole.entries, entry);
    });
}

// Room for the sample and for a few words a slice, which is all that canonical CSR on the device needs.
size_t scratch_block_bytes(Offset rows) {
    return (size_t(2) << 20) + 3 * rows;
}

} // namespace

Job::Job(unsigned flags, Offset rows, cudaStream_t stream)
    : flags(flags), stream(stream), scratch(scratch_block_bytes(rows)) {
    bf_card card;
    check(bf_card_query(&card));
    multiprocessors = card.multiprocessors;
    resident_threads = multiprocessors * card.threads_a_multiprocessor;
}

Slots Job::take_slots(Offset count, bf_type type, Scratch &from) const {
    return {from.take_elements(count, bf_type_bytes(type)),
            has(BF_VALUES_CHANGE) ? from.take<Origin>(count) : nullptr};
}

Csr csr_from_entries(bf_sparse_shape shape, Offset *keys, Entries entries, Job &job) {
    Scratch scratch;
    Offset *place = scratch.take<Offset>(entries.count);
    for_each(job.stream, entries.count, [=] BF_DEVICE(Offset i) { place[i] = i; });
    stable_sort_by_key(job.stream, keys, place, entries.count);
    SortedEntries sorted{entries, keys, place, entry_key(shape.rows, 0)};
    Selection firsts = select(job.stream, entries.count, job.scratch, [=] BF_DEVICE(Offset i) -> bool {
        return keys[i] < sorted.dropped_key && !sorted.repeats(i);
    });

    NewCsr csr(shape, firsts.count, job);
    for_each(job.stream, shape.rows + 1, [=] BF_DEVICE(Offset row) {
        csr.row_start[row] = firsts.rank(count_at_most(keys, entries.count, entry_key(row, 0) - 1));
    });
    with_value_type(shape.type,
                    [&](auto zero) { merge_duplicates<decltype(zero)>(sorted, firsts, csr, job.stream); });
    return csr.finished(csr.slots.origin ? list_terms(sorted, firsts, csr.slots.origin, job) : Terms{});
}

Csr csr_from_selection(const Csr &whole, Selection kept, Job &job) {
    NewCsr csr(whole.shape, kept.count, job);
    for_each(job.stream, whole.shape.rows + 1,
             [=] BF_DEVICE(Offset row) { csr.row_start[row] = kept.rank(whole.row_start[row]); });
    with_value_type(whole.shape.type,
                    [&](auto zero) { copy_selection<decltype(zero)>(whole, kept, csr, job.stream); });
    return csr.finished(whole.terms);
}

Csr csr_from_caller(const bf_csr &given, Job &job, Csr &as_given) {
    Findings *findings = job.scratch.take<Findings>(1);
    for_each(job.stream, 1, [=] BF_DEVICE(Offset) { *findings = Findings(); });

    // The other arrays are not touched until row_ptr has borne out their length.
    Csr csr{{given.rows, given.cols, given.type}, read_row_starts(given, findings, job), nullptr, {}, {}};
    bool sorted = read_columns(given, csr, findings, job);
    const void *values = bring("values", given.values, given.nnz, bf_type_bytes(given.type),
                               bf_type_alignment(given.type), job);
    csr.entries = {given.nnz, values, nullptr};
    as_given = csr;
    return sorted ? csr : sort_rows(csr, job);
}

} // namespace blasfuse
