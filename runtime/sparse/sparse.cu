// The handle of a sparse matrix: its references, its layouts and the public calls.
#include "fields.h"
#include "pattern.cuh"
#include "update.cuh"

#include <atomic>
#include <map>
#include <mutex>

using namespace blasfuse;

struct bf_sparse {
    std::atomic_long references{1};
    int device = 0;
    unsigned flags = 0;
    int64_t given_nonzeros = 0;
    Layout layout;
    Pattern pattern;                 // if it was asked for
    mutable std::mutex lock;         // guards the next three, and what the updater holds
    std::optional<Layout> transpose; // once a plan has asked for it, unless the matrix is its own
    // For tuned plans: of those two, in another kind; or none, where trying gave no diagonals.
    std::map<std::pair<const Layout *, bf_layout_kind>, std::optional<Layout>> copies;
    std::optional<Structure> structure;
    std::unique_ptr<Updater> updater; // if values may change
    std::unique_ptr<bf_border, decltype(&bf_border_destroy)> border{nullptr, bf_border_destroy};
};

namespace {

std::unique_ptr<bf_sparse> build(const bf_csr &given, cudaStream_t stream) {
    auto matrix = std::make_unique<bf_sparse>();
    check(bf_cuda(cudaGetDevice(&matrix->device), "query the device"));
    check(bf_refuse_capture(stream));
    matrix->flags = given.flags;
    matrix->given_nonzeros = given.nnz;

    Job job(given.flags, given.rows, stream);
    Csr as_given;
    Csr csr = csr_from_caller(given, job, as_given);
    if (job.has(BF_KEEP_PATTERN))
        matrix->pattern = keep_pattern(as_given, job);
    Pairs pairs = job.has(BF_SYMMETRIC) ? verify_symmetry(csr, given, job) : Pairs{};
    matrix->layout = build_layout(csr, job);
    if (job.has(BF_VALUES_CHANGE)) {
        matrix->updater = create_updater(given, csr.terms, pairs, stream);
        add_layout(*matrix->updater, matrix->layout, false, stream);
    }
    return matrix;
}

bf_status create(bf_sparse **result, const bf_csr *csr, cudaStream_t stream) {
    if (!result)
        return BF_REFUSE("the place for the matrix is NULL");
    *result = nullptr;
    if (!csr)
        return BF_REFUSE("csr is NULL");
    BF_TRY(bf_csr_check_fields(csr));
    return guarded([&] { *result = build(*csr, stream).release(); });
}

const Layout &transpose_of(bf_sparse &matrix, cudaStream_t stream) {
    if ((matrix.flags & BF_SYMMETRIC) || is_mirrored(matrix.layout))
        return matrix.layout;
    std::lock_guard guard(matrix.lock);
    if (!matrix.transpose) {
        if (matrix.updater) // an update may be under way on another stream
            check(cudaDeviceSynchronize());
        Job job(matrix.flags, matrix.layout.shape.cols, stream);
        Layout transpose = build_transpose(matrix.layout, job);
        if (matrix.updater)
            add_layout(*matrix.updater, transpose, true, stream);
        matrix.transpose = std::move(transpose);
    }
    return *matrix.transpose;
}

const Layout &layout_of_kind(bf_sparse &matrix, const Layout &own, bf_layout_kind kind, cudaStream_t stream) {
    if (is_of_kind(own, kind))
        return own;
    std::lock_guard guard(matrix.lock);
    auto found = matrix.copies.find({&own, kind});
    if (found == matrix.copies.end()) {
        Job job(matrix.flags | BF_FORCE_SLICES << (kind - BF_LAYOUT_SLICES), own.shape.rows, stream);
        std::optional<Layout> copy = build_copy(own, job);
        if (kind == BF_LAYOUT_DIAGONALS && !is_of_kind(*copy, kind))
            copy.reset();
        found = matrix.copies.emplace(std::pair(&own, kind), std::move(copy)).first;
    }
    return found->second ? *found->second : own;
}

const Layout &owner_of(const bf_sparse &matrix, const bf_layout *arrays) {
    std::lock_guard guard(matrix.lock);
    for (const auto &[key, copy] : matrix.copies)
        if (copy && arrays == &copy->arrays)
            return *copy;
    return arrays == &matrix.layout.arrays ? matrix.layout : *matrix.transpose;
}

const Structure &structure_of(bf_sparse &matrix, cudaStream_t stream) {
    std::lock_guard guard(matrix.lock);
    if (!matrix.structure)
        matrix.structure = survey_structure(matrix.layout, stream);
    return *matrix.structure;
}

double feature_of(bf_sparse &matrix, bf_feature feature, cudaStream_t stream) {
    const Layout &layout = matrix.layout;
    const double entries = larger(layout.entries, 1);
    switch (feature) {
    case BF_FEATURE_ROW_LENGTH: return double(layout.entries) / larger(layout.shape.rows, 1);
    case BF_FEATURE_LONGEST_ROW: return structure_of(matrix, stream).longest_row;
    case BF_FEATURE_ROW_SPREAD: return structure_of(matrix, stream).distance_from_mean / entries;
    case BF_FEATURE_BANDWIDTH: return structure_of(matrix, stream).bandwidth;
    case BF_FEATURE_ON_DIAGONALS: return layout.diagonal_entries / entries;
    case BF_FEATURE_RUN: return layout.arrays.slices.run;
    default: return layout.entries;
    }
}

bf_status update(bf_sparse *matrix, const void *values, cudaStream_t stream) {
    if (!matrix)
        return BF_REFUSE("the matrix is NULL");
    if (!matrix->updater)
        return BF_REFUSE("the matrix was created without BF_VALUES_CHANGE");
    Updater &updater = *matrix->updater;
    int device;
    BF_TRY(bf_cuda(cudaGetDevice(&device), "query the device"));
    if (device != matrix->device)
        return BF_REFUSE("the matrix is on device %d, not on device %d", matrix->device, device);
    bool capturing, on_device = true;
    BF_TRY(bf_is_capturing(stream, &capturing));
    if (updater.value_count > 0)
        BF_TRY(bf_locate("values", values, bf_type_alignment(updater.type), device, &on_device));
    if (capturing && !on_device)
        return BF_REFUSE("the stream is capturing, so values must be on the device");
    return guarded([&] {
        std::lock_guard guard(matrix->lock);
        if (on_device)
            update_from_device(updater, values, capturing, stream);
        else
            update_from_host(updater, values, stream);
    });
}

bf_status describe(const bf_sparse *matrix, bf_sparse_description *description) {
    if (!matrix)
        return BF_REFUSE("the matrix is NULL");
    if (!description)
        return BF_REFUSE("the place for the description is NULL");
    describe_layout(matrix->layout, *description);
    std::lock_guard guard(matrix->lock);
    description->device_bytes = matrix->layout.bytes() + matrix->pattern.storage.bytes() +
                                (matrix->transpose ? matrix->transpose->bytes() : 0) +
                                (matrix->updater ? matrix->updater->storage.bytes() : 0);
    description->device_bytes += matrix->border ? bf_border_device_bytes(matrix->border.get()) : 0;
    for (const auto &[key, copy] : matrix->copies)
        description->device_bytes += copy ? copy->bytes() : 0;
    return BF_OK;
}

} // namespace

bf_status bf_sparse_create_csr(bf_sparse **matrix, const bf_csr *csr, cudaStream_t stream) {
    return bf_blame(create(matrix, csr, stream), "bf_sparse", "_create_csr");
}

bf_status bf_sparse_update_values(bf_sparse *matrix, const void *values, cudaStream_t stream) {
    const bool has_border = matrix && matrix->updater && matrix->border;
    return bf_blame(has_border ? bf_border_update(matrix->border.get(), matrix, values, stream)
                               : update(matrix, values, stream),
                    "bf_sparse", "_update_values");
}

bf_status bf_sparse_build(bf_sparse **matrix, const bf_csr *csr, cudaStream_t stream) {
    return create(matrix, csr, stream);
}

bf_status bf_sparse_update_own(bf_sparse *matrix, const void *values, cudaStream_t stream) {
    return update(matrix, values, stream);
}

void bf_sparse_attach(bf_sparse *matrix, bf_border *border) {
    matrix->border.reset(border);
}

bf_border *bf_sparse_border(const bf_sparse *matrix) {
    return matrix->border.get();
}

bf_status bf_sparse_describe(const bf_sparse *matrix, bf_sparse_description *description) {
    return bf_blame(describe(matrix, description), "bf_sparse", "_describe");
}

bf_sparse_shape bf_sparse_shape_of(const bf_sparse *matrix) {
    return matrix->layout.shape;
}

int bf_sparse_device(const bf_sparse *matrix) {
    return matrix->device;
}

int64_t bf_sparse_nonzeros(const bf_sparse *matrix) {
    return matrix->layout.entries;
}

int64_t bf_sparse_given_nonzeros(const bf_sparse *matrix) {
    return matrix->given_nonzeros;
}

bool bf_sparse_values_change(const bf_sparse *matrix) {
    return matrix->updater != nullptr;
}

const bf_matrix_state *bf_sparse_state(const bf_sparse *matrix) {
    return matrix->updater ? &matrix->updater->record->state : nullptr;
}

bf_status bf_sparse_layout(bf_sparse *matrix, bool transposed, cudaStream_t stream,
                           const bf_layout **layout) {
    return bf_sparse_layout_of_kind(matrix, transposed, BF_LAYOUT_OWN, stream, layout);
}

bool bf_sparse_has_other_layouts(const bf_sparse *matrix) {
    return !(matrix->flags & (BF_VALUES_CHANGE | BF_FORCE_SLICES | BF_FORCE_DIAGONALS | BF_FORCE_LONG_ROWS));
}

bf_status bf_sparse_layout_of_kind(bf_sparse *matrix, bool transposed, bf_layout_kind kind,
                                   cudaStream_t stream, const bf_layout **layout) {
    return guarded([&] {
        const Layout &own = transposed ? transpose_of(*matrix, stream) : matrix->layout;
        *layout = &layout_of_kind(*matrix, own, kind, stream).arrays;
    });
}

void bf_sparse_describe_layout(const bf_sparse *matrix, const bf_layout *layout,
                               bf_sparse_description *description) {
    describe_layout(owner_of(*matrix, layout), *description);
}

bf_status bf_sparse_feature(bf_sparse *matrix, bf_feature feature, cudaStream_t stream, double *value) {
    return guarded([&] { *value = feature_of(*matrix, feature, stream); });
}

const bf_pattern *bf_sparse_pattern(const bf_sparse *matrix, bool transposed) {
    if (!(matrix->flags & BF_KEEP_PATTERN))
        return nullptr;
    return transposed ? &matrix->pattern.transposed : &matrix->pattern.plain;
}

bf_rounding bf_sparse_rounding(const bf_sparse *matrix, const bf_layout *layout) {
    return rounding_of(owner_of(*matrix, layout));
}

bf_sparse *bf_sparse_retain(bf_sparse *matrix) {
    matrix->references++;
    return matrix;
}

void bf_sparse_destroy(bf_sparse *matrix) {
    if (matrix && --matrix->references == 0)
        delete matrix;
}
