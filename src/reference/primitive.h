/* The graph's primitives that are not elementwise. Results are written to tensors of the right extents. */
#ifndef BLASFUSE_REFERENCE_PRIMITIVE_H
#define BLASFUSE_REFERENCE_PRIMITIVE_H

#include "graph/band.h"
#include "reference/tensor.h"

/* These three read only the band of their first operand. */
Number primitive_reduce(const Node *node, int trial, const Tensor *source, Band band);
void primitive_axis_sum(const Node *node, int trial, const Tensor *matrix, Band band, Tensor *result);
/* `x` starts as the right side. */
void primitive_solve(const Node *node, int trial, const Tensor *triangle, Band band, const Tensor *diagonal,
                     Tensor *x);

/* The matrix or its transpose as kernels see it: values rounded to `type`, and duplicates summed. */
SparseArray *primitive_sparse_prepare(const SparseArray *matrix, bf_type type, bool transposed,
                                      GError **error);

/* Its pattern: each entry has, as its value, its place among those given. */
SparseArray *primitive_sparse_places(const SparseArray *matrix, bool transposed, GError **error);

/* These two take a prepared matrix and no `values`, or places and the values there. */
void primitive_sparse_product(const Node *node, int trial, const SparseArray *matrix, const Tensor *values,
                              const Tensor *source, Tensor *result);
void primitive_sparse_diagonal(const Node *node, int trial, const SparseArray *matrix, const Tensor *values,
                               Tensor *result);

#endif
