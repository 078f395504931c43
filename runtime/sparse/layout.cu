// Puts a layout together from its parts, and says what was done.
#include "layout.cuh"

#include <cstdio>

namespace blasfuse {
namespace {

struct FormWords {
    const char *name, *reason;
};

FormWords words_for(DiagonalForm form) {
    switch (form) {
    case DiagonalForm::constant:
        return {"constant diagonals", "Its entries lie on a few diagonals that each repeat one value"};
    case DiagonalForm::half:
        return {"half diagonals", "Its entries lie on a few diagonals, and the lower ones mirror the upper"};
    case DiagonalForm::full: break;
    }
    return {"diagonals", "Its entries lie on a few diagonals, which need no indices"};
}

Layout without_parts(const Csr &csr) {
    Layout layout;
    layout.shape = csr.shape;
    layout.entries = csr.entries.count;
    layout.arrays.rows = csr.shape.rows;
    layout.arrays.columns = csr.shape.cols;
    layout.arrays.slices.run = 1;
    return layout;
}

// Null where diagonals are worth a try.
const char *reason_against_diagonals(const Csr &csr, const Job &job) {
    if (job.has(BF_FORCE_SLICES | BF_FORCE_LONG_ROWS))
        return "A flag asked for this layout";
    if (is_small(csr, job) && !job.has(BF_FORCE_DIAGONALS))
        return "It is small enough for kernels to keep its slices in shared memory";
    return nullptr;
}

std::optional<Layout> try_diagonals(const Csr &csr, Job &job) {
    std::optional<DiagonalChoice> choice = choose_diagonals(csr, job);
    if (!choice)
        return {};
    Layout layout = without_parts(csr);
    layout.reason = words_for(choice->form).reason;
    build_diagonals(layout, *choice, csr, job);
    Offset remainder = layout.entries - layout.diagonal_entries;
    if (!diagonals_pay(*choice, csr, remainder, job)) // the sample misled
        return {};
    if (remainder > 0)
        build_rows(layout, remainder_of_diagonals(layout, csr, job), job);
    return layout;
}

void swap_rows_and_columns(Offset *keys, Offset count, bf_sparse_shape shape, cudaStream_t stream) {
    for_each(stream, count, [=] BF_DEVICE(Offset i) {
        Offset column = keys[i] >> 32;
        keys[i] = column < shape.cols ? entry_key(keys[i] & INT_MAX, column) : entry_key(shape.rows, 0);
    });
}

Csr csr_of(const Layout &source, bool transposed, Job &job) {
    Scratch scratch;
    bf_sparse_shape shape = source.shape;
    Offset places = source.rows.slot_count + source.shape.rows * source.arrays.diagonals.count;
    TransposedEntries entries{scratch.take<Offset>(places),
                              job.take_slots(places, source.shape.type, scratch)};
    transpose_rows(source, entries, job.stream);
    transpose_diagonals(source, entries, job.stream);
    if (transposed)
        std::swap(shape.rows, shape.cols);
    else
        swap_rows_and_columns(entries.keys, places, shape, job.stream);
    return csr_from_entries(shape, entries.keys, entries.slots.as_entries(places), job);
}

template <size_t capacity, class... Arguments>
void append(char (&text)[capacity], const char *format, Arguments... arguments) {
    size_t length = strlen(text);
    snprintf(text + length, capacity - length, format, arguments...);
}

} // namespace

Layout build_layout(const Csr &csr, Job &job) {
    const char *objection = reason_against_diagonals(csr, job);
    std::optional<Layout> layout = objection ? std::nullopt : try_diagonals(csr, job);
    if (!layout) {
        layout = without_parts(csr);
        layout->reason = objection ? objection : "Too few of its entries lie on shared diagonals";
        build_rows(*layout, csr, job);
    }
    check(cudaStreamSynchronize(job.stream));
    return std::move(*layout);
}

Layout build_transpose(const Layout &source, Job &job) {
    return build_layout(csr_of(source, true, job), job);
}

Layout build_copy(const Layout &source, Job &job) {
    Layout copy = build_layout(csr_of(source, false, job), job);
    copy.reason = "The plan's tuning asked for this layout";
    return copy;
}

bool is_of_kind(const Layout &layout, bf_layout_kind kind) {
    switch (kind) {
    case BF_LAYOUT_SLICES: return layout.slice_entries == layout.entries;
    case BF_LAYOUT_DIAGONALS: return layout.diagonal_entries > 0;
    case BF_LAYOUT_LONG_ROWS: return layout.slice_entries + layout.diagonal_entries == 0;
    default: return true;
    }
}

bool is_mirrored(const Layout &layout) {
    return layout.form == DiagonalForm::half && layout.diagonal_entries == layout.entries;
}

void describe_layout(const Layout &layout, bf_sparse_description &description) {
    const bf_layout &arrays = layout.arrays;
    Offset long_entries = layout.rows.slot_count - layout.slice_entries;
    description = {};
    auto name = [&](const char *part) {
        append(description.layout, "%s%s", *description.layout ? " + " : "", part);
    };
    if (arrays.diagonals.count > 0)
        name(words_for(layout.form).name);
    if (layout.slice_entries > 0 || layout.entries == 0)
        name(arrays.slices.run > 1 ? "block slices" : "slices");
    if (long_entries > 0)
        name("long rows");

    append(description.reason, "%s", layout.reason);
    if (arrays.diagonals.count > 0)
        append(description.reason, " (%d of them hold %lld of %lld entries)", arrays.diagonals.count,
               layout.diagonal_entries, layout.entries);
    if (arrays.slices.run > 1)
        append(description.reason, "; runs of %d columns share an index", arrays.slices.run);
    if (long_entries > 0)
        append(description.reason, "; %lld entries are in rows that would hold up a warp", long_entries);
    append(description.reason, "%s", ".");

    if (layout.entries > 0)
        description.bytes_per_nonzero =
            double(layout.diagonals.bytes_read + layout.rows.bytes_read) / layout.entries;
}

} // namespace blasfuse
