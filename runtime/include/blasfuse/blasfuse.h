/* The blasfuse runtime, as programs see it. No call aborts or prints. */
#ifndef BLASFUSE_BLASFUSE_H
#define BLASFUSE_BLASFUSE_H

#include <blasfuse/types.h>
#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The words for the last failure on this thread; valid until the next one. */
const char *bf_last_error(void);

/* Copies `csr` to the current device, in the layout that kernels read. The arrays may be freed on return. */
bf_status bf_sparse_create_csr(bf_sparse **matrix, const bf_csr *csr, cudaStream_t stream);

/* Collective. Each rank gives a run of the rows, with the columns counted over the whole matrix, and says how
   many of the columns it owns: as many as it has rows, if the matrix is square. Runs are in order of rank. */
bf_status bf_sparse_create_distributed(bf_sparse **matrix, bf_ranks *ranks, const bf_csr *own_rows,
                                       int64_t own_cols, cudaStream_t stream);

/* Replaces the values of a matrix created with BF_VALUES_CHANGE, in stream order. They come in the order of
   the CSR that it was created from. Allocates nothing; plans and captured graphs stay right.

   With values on the device it can be captured, and it waits only to verify BF_SYMMETRIC; values on the host
   are much slower. Values that break BF_SYMMETRIC leave the matrix as it was, and are refused: by this call,
   or if it was captured, by the plans that run before the next good update. */
bf_status bf_sparse_update_values(bf_sparse *matrix, const void *values, cudaStream_t stream);

bf_status bf_sparse_describe(const bf_sparse *matrix, bf_sparse_description *description);

/* Plans keep their matrices alive, so the order of destruction is free. Accepts NULL. */
void bf_sparse_destroy(bf_sparse *matrix);

/* Matrices and plans keep their ranks alive. Destroy them all before MPI_Finalize. Accepts NULL. */
void bf_ranks_destroy(bf_ranks *ranks);

/* `plan` is what any generated _create gave. */
bf_status bf_plan_describe(const void *plan, bf_plan_description *description);

/* The variant that a profile chose for the plan, such as "team=grid block=256"; or "default", and why if the
   profile meant another. The words are for people, and last as long as the plan. */
const char *bf_plan_tuning(const void *plan);

#ifdef __cplusplus
}
#endif

#endif
