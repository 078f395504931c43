/* A rank's rows of a sparse matrix are an ordinary matrix of the columns that it owns, and a border: the
   entries in the columns of other ranks. */
#ifndef BLASFUSE_RUNTIME_BORDER_H
#define BLASFUSE_RUNTIME_BORDER_H

#include "../sparse/sparse.h"
#include "routes.h"

#include <blasfuse/peers.h>

/* What products need of it. */
typedef struct bf_side {
    bf_routes routes;
    bf_halo entries; /* only the fields that describe the matrix */
    bf_storage storage;
} bf_side;

struct bf_border {
    bf_ranks *ranks;
    bf_side plain;
    bf_side transposed;             /* once a plan has needed it; its lists of routes are those of `plain` */
    int64_t nonzeros, own_nonzeros; /* as they were given */
    size_t value_bytes;

    /* If values may change: */
    bool *is_in_border; /* for each of the caller's entries */
    char *given_values, *sorted_values;
    uint64_t updates;
};

/* Takes that run out of the `starts` of a CSR, and notes it in `entries`. Returns how many are left. */
int64_t bf_skip_longest_empty_run(bf_halo *entries, int *starts, int64_t rows);

/* `shape` is that of the rank's own rows and columns. It needs no message. */
bf_status bf_border_transpose(bf_border *border, bf_sparse_shape shape, cudaStream_t stream);

#endif
