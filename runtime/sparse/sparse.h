/* What plans ask of a sparse matrix. */
#ifndef BLASFUSE_RUNTIME_SPARSE_H
#define BLASFUSE_RUNTIME_SPARSE_H

#include "../storage.h"
#include <blasfuse/layout.h>
#include <blasfuse/tuning.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bf_sparse_shape {
    int64_t rows, cols;
    bf_type type;
} bf_sparse_shape;

bf_sparse_shape bf_sparse_shape_of(const bf_sparse *matrix);
int bf_sparse_device(const bf_sparse *matrix);

/* Duplicates count once. */
int64_t bf_sparse_nonzeros(const bf_sparse *matrix);

/* The nnz that it was created with. */
int64_t bf_sparse_given_nonzeros(const bf_sparse *matrix);

bool bf_sparse_values_change(const bf_sparse *matrix);

/* On the device; NULL unless values may change. */
const bf_matrix_state *bf_sparse_state(const bf_sparse *matrix);

/* Takes another reference, which bf_sparse_destroy gives back. */
bf_sparse *bf_sparse_retain(bf_sparse *matrix);

/* The result is on the host, points to the device, lasts as long as the matrix, and is ready for use on any
   stream. The first request for the transpose builds it, on `stream`. */
bf_status bf_sparse_layout(bf_sparse *matrix, bool transposed, cudaStream_t stream, const bf_layout **layout);

/* Not if its creator forced a layout, or if its values may change: updates reach only its own. */
bool bf_sparse_has_other_layouts(const bf_sparse *matrix);

/* As bf_sparse_layout. Where the matrix's own is not of that kind, the first request builds a copy that is,
   as far as one can be. Other plans keep the layouts that they have. */
bf_status bf_sparse_layout_of_kind(bf_sparse *matrix, bool transposed, bf_layout_kind kind,
                                   cudaStream_t stream, const bf_layout **layout);

/* All but device_bytes, for a layout that the matrix has given out. */
void bf_sparse_describe_layout(const bf_sparse *matrix, const bf_layout *layout,
                               bf_sparse_description *description);

/* One of a matrix. The first request for some surveys it, on `stream`. */
bf_status bf_sparse_feature(bf_sparse *matrix, bf_feature feature, cudaStream_t stream, double *value);

/* As bf_sparse_layout; NULL unless it was created with BF_KEEP_PATTERN. */
const bf_pattern *bf_sparse_pattern(const bf_sparse *matrix, bool transposed);

/* ---- A rank's rows of a distributed matrix: see ranks/border.h */

typedef struct bf_border bf_border;

/* bf_sparse_create_csr and bf_sparse_update_values for the rank's own columns. They blame no entry point. */
bf_status bf_sparse_build(bf_sparse **matrix, const bf_csr *csr, cudaStream_t stream);
bf_status bf_sparse_update_own(bf_sparse *matrix, const void *values, cudaStream_t stream);

/* The matrix takes it over. */
void bf_sparse_attach(bf_sparse *matrix, bf_border *border);

/* NULL unless it is split over several ranks. */
bf_border *bf_sparse_border(const bf_sparse *matrix);

bf_status bf_border_update(bf_border *border, bf_sparse *matrix, const void *values, cudaStream_t stream);
size_t bf_border_device_bytes(const bf_border *border);
void bf_border_destroy(bf_border *border);

/* ---- Rounded copies */

/* The two arrays that hold a layout's values, with room for them in single precision. */
enum { BF_DIAGONAL_VALUES, BF_ROW_VALUES, BF_VALUE_ARRAYS };

typedef struct bf_rounding {
    bf_type type; /* of the matrix */
    const void *from[BF_VALUE_ARRAYS];
    void *to[BF_VALUE_ARRAYS];
    int64_t count[BF_VALUE_ARRAYS];
} bf_rounding;

/* All but `to`, for a layout that the matrix has given out. */
bf_rounding bf_sparse_rounding(const bf_sparse *matrix, const bf_layout *layout);

/* Does nothing if the two versions, which are on the device, are equal. They may both be NULL. */
bf_status bf_round_values(const bf_rounding *rounding, const unsigned *version,
                          const unsigned *rounded_version, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
