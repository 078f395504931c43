/* Says how ranks come to the same bits, and keeps each stencil to one exchange. */
#include "distribute/distribute.h"

#include "graph/build.h"

/* Every rank repeats the work on whole arrays, but its rounding depends on the shape of the rank's team. */
static Merge merge_of(const Node *node) {
    switch (node->kind) {
    case NODE_REDUCE:
        return shape_share(node_domain(node)) ? MERGE_ALL
               : type_is_floating(node->type) ? MERGE_FIRST
                                              : MERGE_NONE;
    case NODE_TOTALS: return shape_share(node_domain(node->operands[0])) ? MERGE_ALL : MERGE_FIRST;
    case NODE_AXIS_SUM:
    case NODE_SOLVE:
        return shape_share(&node->shape)        ? MERGE_NONE
               : shape_share(node_domain(node)) ? MERGE_ALL
                                                : MERGE_FIRST;
    default: return MERGE_NONE;
    }
}

/* The node itself becomes the totals, so that its users need not change. */
static void mark_merge(Graph *graph, Node *node, GPtrArray *nodes) {
    const Merge merge = merge_of(node);
    if (merge != MERGE_NONE && node->kind != NODE_REDUCE && node->kind != NODE_TOTALS) {
        Node *own = graph_add(graph, node);
        own->overwritten = false;
        g_ptr_array_add(nodes, own);
        node->kind = NODE_TOTALS;
        node->operands[0] = own;
        node->operands[1] = node->operands[2] = node->guard = NULL;
    }
    node->merge = merge;
}

static Node *own_reach(Graph *graph, const Node *shift) {
    Builder *sizes = &(Builder){.graph = graph};
    Node *distance = shift->operands[1], *period = shift->operands[2];
    if (!period)
        return build_binary(sizes, OP_MAX, distance,
                            build_binary(sizes, OP_SUBTRACT, build_int(sizes, 0), distance));
    return size_is_share(period)
               ? build_binary(sizes, OP_MULTIPLY, build_int(sizes, ABS(shift->steps)), shift->stride)
               : period;
}

/* Only a sweep over the shift's own rows has its ghosts. Shifts of shifts share them, while the sum of their
   reaches is short enough to be a size. */
static void store_shifts(Graph *graph, Node *user, GPtrArray *nodes) {
    enum { LONGEST_REACH = 250 };
    if (user->kind == NODE_SHIFT && shape_share(&user->shape))
        user->reach = own_reach(graph, user);
    for (int i = 0; i < 3 && user->operands[i] && user->kind != NODE_MAP; i++) {
        Node *operand = user->operands[i];
        if (!operand->reach)
            continue;
        if (user->reach && user->reach->formula_length + operand->reach->formula_length < LONGEST_REACH) {
            user->reach = build_binary(&(Builder){.graph = graph}, OP_ADD, user->reach, operand->reach);
            continue;
        }
        user->operands[i] = graph_add_map(graph, operand, OP_COPY, operand, NULL, NULL);
        g_ptr_array_add(nodes, user->operands[i]);
    }
}

static void rewrite_region(Graph *graph, Region *region) {
    GPtrArray *nodes = arena_list(graph->arena);
    FOR_EACH (Node, node, region->nodes) {
        store_shifts(graph, node, nodes);
        mark_merge(graph, node, nodes);
        g_ptr_array_add(nodes, node);
        FOR_EACH_REGION (inner, node)
            rewrite_region(graph, inner);
    }
    region->nodes = nodes;
}

void distribute_results(Graph *graph) {
    rewrite_region(graph, graph->top);
    graph_index(graph);
}
