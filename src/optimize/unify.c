/* Two sizes that create requires to be equal become one. The views that only renamed them then go, and no
   longer come between the work on one element. */
#include "optimize/optimize.h"

#include "graph/build.h"

static Node *representative(GHashTable *merged, Node *size) {
    for (Node *next; (next = g_hash_table_lookup(merged, size));)
        size = next;
    return size;
}

/* A sparse or extern product has the extents of its port. */
static bool belongs_to_operator(const Graph *graph, const Node *size) {
    FOR_EACH (Port, port, graph->ports)
        if (port_is_operator(port) && (port->shape.extent[0] == size || port->shape.extent[1] == size))
            return true;
    return false;
}

static void merge(const Graph *graph, GHashTable *merged, const Requirement *requirement) {
    Node *kept = representative(merged, requirement->left);
    Node *dropped = representative(merged, requirement->right);
    if (belongs_to_operator(graph, dropped) ||
        (!belongs_to_operator(graph, kept) && dropped->formula_length < kept->formula_length)) {
        Node *other = kept;
        kept = dropped;
        dropped = other;
    }
    if (kept != dropped && !belongs_to_operator(graph, dropped))
        g_hash_table_insert(merged, dropped, kept);
}

static void rename_sizes(GHashTable *merged, Node *node) {
    for (int axis = 0; axis < node->shape.rank; axis++) {
        node->shape.extent[axis] = representative(merged, node->shape.extent[axis]);
        node->shape.capacity[axis] = representative(merged, node->shape.capacity[axis]);
    }
    g_autoptr(GPtrArray) phis = g_ptr_array_new();
    node_add_phis(node, phis);
    FOR_EACH (Node, phi, phis)
        rename_sizes(merged, phi);
}

void unify_sizes(Graph *graph) {
    g_autoptr(Arena) scratch = arena_create();
    GHashTable *merged = arena_table(scratch, NULL, NULL);
    FOR_EACH (Requirement, requirement, graph->requirements)
        if (requirement->relation == BF_EQUAL)
            merge(graph, merged, requirement);
    if (g_hash_table_size(merged) == 0)
        return;
    FOR_EACH (Port, port, graph->ports)
        rename_sizes(merged, port->node);
    const GPtrArray *nodes = region_all_nodes(scratch, graph->top);
    FOR_EACH (Node, node, nodes) {
        rename_sizes(merged, node);
        if (node->kind == NODE_VIEW &&
            window_covers_exactly(&(Builder){.graph = graph}, node->operands[0], &node->window, &node->shape))
            node->replacement = node->operands[0];
    }
    graph_index(graph);
}
