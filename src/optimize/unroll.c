/* Nothing fuses across the ends of a loop. So an inner loop of a few turns, such as a smoother's or the two
   of Gram-Schmidt, is written out. An outermost one stays, since a resident team keeps on chip what loops
   use. */
#include "optimize/optimize.h"

#include "support/limits.h"

/* Turns that only map vectors all become one pass, so more of those pay. */
enum { MOST_TURNS = 4, MOST_MAPPING_TURNS = 16, MOST_NODES_WRITTEN = 400 };

/* A loop that starts each turn with `if not (counter < count) { break }`, and has no other `break`. */
typedef struct Counted {
    const Node *test;
    const Region *exit;
    int count;
} Counted;

static bool counts_from_zero(const Node *loop, Node *counter) {
    guint slot = 0;
    if (!g_ptr_array_find(loop->carried, counter, &slot))
        return false;
    const Node *next = loop->regions[0]->values->pdata[slot];
    return counter->type == BF_INT && node_is_constant(loop->initial->pdata[slot], 0) &&
           node_is_map(next, OP_ADD) && next->operands[0] == counter &&
           node_is_constant(next->operands[1], 1);
}

static bool is_only_a_test(const Node *loop, const Node *test) {
    const Region *body = loop->regions[0];
    if (test->kind != NODE_IF || test->region != body || test->regions[0]->nodes->len ||
        test->regions[0]->target != test || test->regions[1]->nodes->len || test->results->len)
        return false;
    FOR_EACH (Node, node, body->nodes)
        if (node->ordered && node->position < test->position)
            return false;
    FOR_EACH (Node, value, test->regions[1]->values)
        if (value->region == body && value->owner != loop)
            return false;
    return true;
}

/* The count is 0 for any other loop. */
static Counted as_counted(const Node *loop) {
    if (loop->lanes || loop->edges->len != 2 || !loop_repeats_only_at_its_end(loop))
        return (Counted){0};
    const Region *exit = loop->edges->pdata[0];
    const Node *holds = exit->owner->operands[0];
    if (exit != exit->owner->regions[1] || !is_only_a_test(loop, exit->owner) ||
        !node_is_map(holds, OP_LESS) || !counts_from_zero(loop, holds->operands[0]) ||
        holds->operands[1]->kind != NODE_CONSTANT)
        return (Counted){0};
    return (Counted){exit->owner, exit, (int)CLAMP(holds->operands[1]->value, 0, MOST_MAPPING_TURNS + 1)};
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

static GHashTable *carrying(Arena *scratch, const Node *loop, const GPtrArray *values,
                            GHashTable *turn_before) {
    GHashTable *copies = arena_table(scratch, NULL, NULL);
    FOR_EACH (Node, value, values)
        g_hash_table_insert(copies, loop->carried->pdata[value_at],
                            turn_before ? node_counterpart(turn_before, value) : value);
    return copies;
}

static void unroll(Graph *graph, Arena *scratch, Node *loop, Counted counted, GPtrArray *nodes) {
    const Region *body = loop->regions[0];
    GHashTable *copies = carrying(scratch, loop, loop->initial, NULL);
    for (int turn = 0; turn < counted.count; turn++) {
        FOR_EACH (Node, node, body->nodes)
            if (node != counted.test)
                g_ptr_array_add(nodes, graph_clone(graph, node, copies));
        copies = carrying(scratch, loop, body->values, copies);
    }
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
        const Counted counted = node->kind == NODE_LOOP && !changed_inside ? as_counted(node) : (Counted){0};
        const bool unrolls = is_worth_unrolling(scratch, node, counted.count);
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
