/* The interpreter's arrays. One is either stored, or is a rule that works out each element on demand from
   other tensors: so an outer product or a transpose takes no memory. Only a sole owner may change one. */
#ifndef BLASFUSE_REFERENCE_TENSOR_H
#define BLASFUSE_REFERENCE_TENSOR_H

#include "reference/argument.h"

/* A Window whose nodes have been evaluated. A fixed axis has a step of 0. */
typedef struct Placement {
    int64_t start[2], step[2];
    int axis[2];
} Placement;

typedef enum TensorKind {
    TENSOR_STORED,   /* elements */
    TENSOR_ARGUMENT, /* argument, of node's port */
    TENSOR_MAP,      /* node's op, on operands or, where they are NULL, scalars */
    TENSOR_INDEX,    /* along node's axis; div scalars[0] and mod scalars[1], unless they are 0 */
    TENSOR_VIEW,     /* operands[0] through placement */
    TENSOR_RESHAPE,  /* operands[0] */
    TENSOR_SHIFT,    /* operands[0], by scalars[1], round rings of scalars[2] unless that is 0 */
} TensorKind;

typedef struct Tensor {
    TensorKind kind;
    int64_t extent[2]; /* a vector has one column */
    Number *elements;
    const DenseArray *argument;
    const SparseArray *matrix; /* for OP_ENTRY; its columns ascend */
    const Node *node;
    int trial;
    struct Tensor *operands[3];
    Number scalars[3];
    Placement placement;

    int references;
    int cost; /* how many rules one element goes through */
} Tensor;

/* Takes over the references to the operands. */
Tensor *tensor_from_rule(const Tensor *rule);

/* The elements are not set. NULL, with `error` set, if memory does not suffice. */
Tensor *tensor_allocate(const int64_t extent[2], GError **error);

/* Takes over the reference, and returns the same elements in a stored tensor that no one else holds. */
Tensor *tensor_make_writable(Tensor *tensor, GError **error);

Tensor *tensor_retain(Tensor *tensor);
void tensor_release(Tensor *tensor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tensor, tensor_release)

Number tensor_get(const Tensor *tensor, int64_t row, int64_t column);

/* 0 if it is missing. The columns of each row must ascend. */
Number sorted_entry(const SparseArray *matrix, Number row, Number column);

/* One element of a NODE_MAP. */
Number map_evaluate(const Node *map, int trial, const Number operands[3]);

static inline int64_t placement_index(const Placement *placement, int axis, int64_t row, int64_t column) {
    return placement->start[axis] + placement->step[axis] * (placement->axis[axis] == 1 ? column : row);
}

/* Whether every element of a view with these extents lies inside `source`. */
bool placement_fits(const Placement *placement, const int64_t extent[2], const Tensor *source);

#endif
