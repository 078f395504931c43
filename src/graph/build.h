/* Adds nodes to a graph. What can be folded is folded, and equal computations become one node. */
#ifndef BLASFUSE_GRAPH_BUILD_H
#define BLASFUSE_GRAPH_BUILD_H

#include "graph/graph.h"

/* Constants and sizes need only `graph`. */
typedef struct Builder {
    Graph *graph;
    Region *region;
    Location location;
    int call;
} Builder;

/* The node for `prototype`, exactly as given. */
Node *build_node(Builder *builder, Node prototype);

Node *build_constant(Builder *builder, bf_type type, Number value);
Node *build_int(Builder *builder, int64_t value);

/* The count of multiprocessors, as a size. */
Node *size_of_card(Graph *graph);

/* The count of entries that a sparse port is given with, as a size. */
Node *size_of_nonzeros(Graph *graph, Port *port);

/* Operands that the op does not take are NULL. The shape is that of the arrays among them. */
Node *build_map(Builder *builder, Op op, bf_type type, Node *a, Node *b, Node *c);

/* For results of the operands' type, and bool for comparisons. */
Node *build_binary(Builder *builder, Op op, Node *a, Node *b);
Node *build_convert(Builder *builder, Node *value, bf_type type);

/* An array with `value` in every element, or `value` if it is an array already. */
Node *build_fill(Builder *builder, Node *value, Shape shape);

Window window_identity(Builder *builder, int rank);
bool window_covers_exactly(Builder *builder, const Node *source, const Window *window, const Shape *shape);
Node *build_view(Builder *builder, Node *source, Window window, Shape shape, bool pinned);

/* The sparse matrix as a dense one, to take views of. */
Node *build_all_entries(Builder *builder, const Port *sparse);

Node *build_update(Builder *builder, Node *base, Window window, Node *value);
Node *build_transpose(Builder *builder, Node *matrix);
Node *build_diagonal(Builder *builder, Node *matrix);

/* A matrix whose element (i, j) is vector[i] if `axis` is 0, and vector[j] if it is 1. */
Node *build_broadcast(Builder *builder, Node *vector, int axis, Shape shape);

Node *build_index(Builder *builder, int axis, Shape shape);

/* A matrix of bools: i op j. */
Node *build_compare_indices(Builder *builder, Op op, Shape shape);

/* The least leading dimension: a band with two bounds is stored as BLAS stores it. */
Node *shape_stored_rows(Graph *graph, const Shape *shape);

/* Of the array that the caller passes: 1 for an axis that it lacks. */
Node *port_stored_extent(Graph *graph, const Port *port, int axis);

Shape shape_of_axis(const Shape *shape, int axis);
Shape shape_of_diagonal(Builder *builder, const Shape *shape);
Shape shape_transposed(const Shape *shape);
Shape shape_join(const Shape *rows, const Shape *cols);

/* A control node is opened, has its regions entered and left, and is closed, which puts it in its place. */
Node *build_open(Builder *builder, NodeKind kind, Node *condition);
Region *build_enter(Builder *builder, Node *control);
void build_leave(Builder *builder);
void build_close(Builder *builder, Node *control);
Node *build_phi(Builder *builder, Node *control, const Node *like, bool carried);

/* Moves the first `count` nodes of a region that was left to the end of the current one. */
void build_splice(Builder *builder, Region *from, guint count);

/* Whether code that is added now may use `node`. */
static inline bool node_is_visible(const Node *node) {
    return !node->region || node->region->open;
}

static inline bool shape_is_visible(const Shape *shape) {
    return (shape->rank < 1 || node_is_visible(shape->extent[0])) &&
           (shape->rank < 2 || node_is_visible(shape->extent[1]));
}

#endif
