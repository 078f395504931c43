/* Nothing fuses across the ends of a loop. So an inner loop of a few turns, such as a smoother's or the two
   of Gram-Schmidt, is written out. An outermost one stays, since a resident team keeps on chip what loops
   use. */
#include "optimize/optimize.h"

#include "optimize/counted.h"
#include "support/limits.h"

/* Turns that only map vectors all become one pass, so more of those pay. */
enum { MOST_TURNS = 4, MOST_MAPPING_TURNS = 16, MOST_NODES_WRITTEN = 400 };

/* 0 unless it is known. */
static int count_of_turns(const Node *loop, Counted counted) {
    guint slot = 0;
    if (!counted.test || counted.limit->kind != NODE_CONSTANT)
        return 0;
    g_ptr_array_find(loop->carried, counted.counter, &slot);
    return node_is_constant(loop->initial->pdata[slot], 0)
               ? (int)CLAMP(counted.limit->value, 0, MOST_MAPPING_TURNS + 1)
               : 0;
}

static bool is_worth_unrolling(Arena *scratch, const Node *loop, int count) {
    if (count < 1 || count > MOST_MAPPING_TURNS || region_loop_depth(loop->region) == 0 ||
        region_spread_loop(loop->region))
        return false;
    const GPtrArray *inside = region_all_nodes(scratch, loop->regions[0]);
    bool has_passes = false;
    bool only_maps = true;
    FOR_EACH (Node, node, inside) {
        const int rank = node_domain(node)->rank;
        has_passes |= rank > 0;
        only_maps &= rank == 0 ||
                     (node_is_view(node) && !region_is_inside(node_behind_views(node)->region, loop)) ||
                     (rank == 1 && node->kind == NODE_MAP);
    }
    return has_passes && (only_maps || count <= MOST_TURNS) && count * inside->len <= MOST_NODES_WRITTEN;
}

static void unroll(Graph *graph, Arena *scratch, Node *loop, Counted counted, GPtrArray *nodes) {
    GHashTable *copies = NULL;
    for (int left = count_of_turns(loop, counted); left > 0; left--)
        copies = loop_write_turn(graph, scratch, loop, counted, copies, nodes);
    copies = loop_carry_into_turn(scratch, loop, copies);
    FOR_EACH (Node, value, counted.exit->values)
        ((Node *)loop->results->pdata[value_at])->replacement = node_counterpart(copies, value);
}

/* Leaves a loop for later if it has changed one inside it. Returns whether it changed any. */
static bool unroll_innermost(Graph *graph, Arena *scratch, Region *region) {
    GPtrArray *nodes = arena_list(graph->arena);
    bool changed = false;
    FOR_EACH (Node, node, region->nodes) {
        bool changed_inside = false;
        FOR_EACH_REGION (inner, node)
            changed_inside |= unroll_innermost(graph, scratch, inner);
        const Counted counted =
            node->kind == NODE_LOOP && !changed_inside ? loop_as_counted(node) : (Counted){0};
        const bool unrolls = is_worth_unrolling(scratch, node, count_of_turns(node, counted));
        if (unrolls)
            unroll(graph, scratch, node, counted, nodes);
        else
            g_ptr_array_add(nodes, node);
        changed |= changed_inside || unrolls;
    }
    region->nodes = nodes;
    return changed;
}

void unroll_loops(Graph *graph) {
    g_autoptr(Arena) scratch = arena_create();
    while (graph->node_count < MOST_NODES && unroll_innermost(graph, scratch, graph->top)) {
        graph_index(graph);
        prune_graph(graph);
    }
}
