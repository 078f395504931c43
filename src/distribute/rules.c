/* What a rank cannot work out from its own rows, its ghosts and all-reduces. */
#include "distribute/distribute.h"

#include "graph/build.h"

/* The share of a size that is split and that this one grows with, or NULL. */
static const Port *share_behind(const Graph *graph, const Node *size) {
    FOR_EACH (Port, port, graph->ports)
        if (port->total == size)
            return port;
    if (size->kind != NODE_MAP)
        return NULL;
    const Port *left = share_behind(graph, size->operands[0]),
               *right = share_behind(graph, size->operands[1]);
    return size->op == OP_MIN && (!left || !right) ? NULL : left ? left : right;
}

static const char *total_of(const Graph *graph, const Port *share) {
    return scalar_text(graph->arena, share->total);
}

const char *shape_why_not_distributed(const Graph *graph, const Shape *shape) {
    const Port *share = shape_share(shape);
    if (shape->rank == 2 && size_is_share(shape->extent[0]) && size_is_share(shape->extent[1]))
        return "both the rows and the columns of a dense matrix would be split; use a sparse one, or a "
               "stencil";
    if (share && shape_is_banded(shape))
        return arena_printf(graph->arena, "%s is split, and a triangle or a band cannot be",
                            total_of(graph, share));
    for (int axis = 0; axis < shape->rank; axis++) {
        const Port *behind = share_behind(graph, shape->capacity[axis]);
        if (behind)
            return arena_printf(graph->arena,
                                "%s is split, but every rank would hold all of an array of size %s",
                                total_of(graph, behind), scalar_text(graph->arena, shape->extent[axis]));
    }
    return NULL;
}

/* The share whose rows the window would move or pick from, or NULL. */
static const Port *share_out_of_line(const Shape *whole, const Window *window, const Shape *part) {
    for (int axis = 0; axis < whole->rank; axis++) {
        Node *extent = whole->extent[axis];
        Node *shown = window->axis[axis] == AXIS_FIXED ? NULL : part->extent[window->axis[axis]];
        if (shown == extent && node_is_constant(window->start[axis], 0) &&
            node_is_constant(window->step[axis], 1))
            continue;
        if (size_is_share(extent) || (shown && size_is_share(shown)))
            return (size_is_share(extent) ? extent : shown)->port;
    }
    return NULL;
}

static const char *why_not_indexed(const Graph *graph, const Node *node) {
    const Port *share = share_out_of_line(&node->operands[0]->shape, &node->window, node_domain(node));
    return share
               ? arena_printf(graph->arena,
                              "%s is split, so an index or a slice along it would reach rows of other ranks",
                              total_of(graph, share))
               : NULL;
}

static bool has_short_formula(const Node *size) {
    enum { LONGEST = 100 }; /* so that its magnitude is a size too */
    return size->is_size && size->formula_length < LONGEST;
}

static const char *why_not_shifted(const Node *shift) {
    const bool is_known = shape_share(&shift->shape) &&
                          has_short_formula(shift->operands[2] ? shift->stride : shift->operands[1]) &&
                          (!shift->operands[2] || has_short_formula(shift->operands[2]));
    return is_known ? NULL : "the extents of a stencil's grid must be simple sizes that are known at create";
}

static const char *why_not_by_kind(const Graph *graph, const Node *node) {
    if (node_is_map(node, OP_ENTRY))
        return "an entry of a sparse matrix is known only to the rank that has its row";
    switch (node->kind) {
    case NODE_VIEW:
    case NODE_UPDATE: return why_not_indexed(graph, node);
    case NODE_SHIFT: return why_not_shifted(node);
    case NODE_RESHAPE:
        return shape_share(&node->shape) || shape_share(&node->operands[0]->shape)
                   ? "reshape would move elements between ranks"
                   : NULL;
    case NODE_SPARSE_DIAGONAL:
        return node->port->shape.extent[0] != node->port->shape.extent[1]
                   ? "a rank has its part of the diagonal only if the rows and the columns are one size"
                   : NULL;
    default: return NULL;
    }
}

const char *node_why_not_distributed(const Graph *graph, Node *node) {
    const char *why_not = why_not_by_kind(graph, node);
    return why_not ? why_not : shape_why_not_distributed(graph, &node->shape);
}
