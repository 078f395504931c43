#include "optimize/optimize.h"

void optimize_graph(Graph *graph, Aim aim) {
    unify_sizes(graph);
    prune_graph(graph);
    hoist_setup(graph);
    flatten_branches(graph);
    prune_graph(graph);
    if (aim != AIM_UNFUSED) {
        mark_overwritten_whole(graph);
        if (!graph->ranks) /* only a whole team can stop for an exchange */
            spread_foralls(graph, aim);
        if (aim == AIM_STREAMING)
            widen_column_loops(graph);
        unroll_loops(graph);
        view_paddings(graph);
        rotate_loops(graph);
        prune_graph(graph);
    }
    if (aim == AIM_RESIDENT) {
        defer_to_gathers(graph);
        prune_graph(graph);
    }
    contract_products(graph);
    prune_graph(graph);
    isolate_updates(graph);
}
