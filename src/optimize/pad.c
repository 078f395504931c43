/* `longer = zeros(m); longer[0:n] = x` fills one array and copies another. If it is only looked at through
   views, it can be a view of x itself. */
#include "optimize/optimize.h"

#include "graph/build.h"

static bool pads_with_zeros(const Node *node) {
    if (node->kind != NODE_UPDATE || node->shape.rank != 1 || !node_is_array(node->operands[1]) ||
        !node_is_fill(node->operands[0]))
        return false;
    const Node *filler = node->operands[0]->operands[0];
    return node_is_constant(filler, 0) && !signbit(filler->value) &&
           node_is_constant(node->window.start[0], 0) && node_is_constant(node->window.step[0], 1);
}

void view_paddings(Graph *graph) {
    g_autoptr(Arena) scratch = arena_create();
    const GPtrArray *nodes = region_all_nodes(scratch, graph->top);
    int *uses_by_views = ARENA_ARRAY(scratch, int, graph->node_count);
    FOR_EACH (Node, node, nodes)
        if (node_is_view(node))
            uses_by_views[node->operands[0]->id]++;
    FOR_EACH (Node, node, nodes) {
        if (!pads_with_zeros(node) || uses_by_views[node->id] < node->use_count)
            continue;
        node->kind = NODE_SHIFT;
        node->operands[0] = node->operands[1];
        node->operands[1] = node->window.start[0];
        node->window = (Window){0};
    }
    graph_index(graph);
}
