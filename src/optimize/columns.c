/* A forall over columns that are too long to spread. Its turns are written out a few at a time, so that their
   sparse products come into one sweep and share a walk of the matrix. Narrower loops take those left over. */
#include "optimize/optimize.h"

#include "graph/build.h"
#include "optimize/counted.h"

enum { MOST_NODES_A_TURN = 150 };

/* The update that each turn ends with, if that is all that it does with the array; else NULL. */
static Node *only_access(const Node *loop, Counted counted, guint slot) {
    const Node *carried = loop->carried->pdata[slot];
    Node *next = loop->regions[0]->values->pdata[slot];
    const bool is_only = next->kind == NODE_UPDATE && next->operands[0] == carried && next->use_count == 1 &&
                         carried->use_count == 1 + list_contains(counted.exit->values, carried);
    return is_only ? next : NULL;
}

static bool covers_a_place_a_turn(const Node *update, Counted counted) {
    const Window *window = &update->window;
    const Shape *part = node_domain(update);
    const int last = update->shape.rank - 1;
    return window->axis[last] == AXIS_FIXED && window->start[last] == counted.counter &&
           update->shape.extent[last] == counted.limit &&
           (last == 0 || (part->rank == 1 && part->extent[0] == update->shape.extent[0] &&
                          node_is_constant(window->start[0], 0) && node_is_constant(window->step[0], 1)));
}

void mark_overwritten_whole(Graph *graph) {
    g_autoptr(Arena) scratch = arena_create();
    const GPtrArray *nodes = region_all_nodes(scratch, graph->top);
    FOR_EACH (Node, loop, nodes) {
        const Counted counted = node_is_forall(loop) ? loop_as_counted(loop) : (Counted){0};
        bool can_stop_early = !counted.test;
        if (counted.test)
            FOR_EACH (Node, node, loop->regions[0]->nodes)
                can_stop_early |= node->ordered && node != counted.test;
        for (guint slot = 0; !can_stop_early && slot < loop->carried->len; slot++) {
            const Node *update = only_access(loop, counted, slot);
            ((Node *)loop->carried->pdata[slot])->starts_unset =
                update && covers_a_place_a_turn(update, counted);
        }
    }
}

/* How many turns could share a walk. */
static int widest(Arena *scratch, const Node *loop) {
    if (!loop->has_large_turns || !loop_as_counted(loop).test)
        return 1;
    const GPtrArray *inside = region_all_nodes(scratch, loop->regions[0]);
    int width = 1;
    FOR_EACH (Node, node, inside) {
        if (node->kind == NODE_LOOP || inside->len > MOST_NODES_A_TURN)
            return 1;
        if (node->kind == NODE_SPARSE_PRODUCT && node->region == loop->regions[0])
            width = MAX(width, product_most_together(node));
    }
    return width;
}

/* A loop that runs `width` turns in each of its own while that many are left. `loop` goes on from there. */
static Node *widened(Graph *graph, Arena *scratch, Node *loop, int width) {
    const Counted counted = loop_as_counted(loop);
    GHashTable *copies = arena_table(scratch, NULL, NULL);
    Node *wide = graph_clone(graph, loop, copies);
    Region *body = wide->regions[0];
    wide->why_in_order =
        arena_printf(graph->arena, "%d at a time, which share each pass over a sparse matrix", width);

    Node *test = node_counterpart(copies, counted.test);
    Node *counter = node_counterpart(copies, counted.counter);
    Node *last = graph_add_map(graph, counter, OP_ADD, counter,
                               build_int(&(Builder){.graph = graph}, width - 1), NULL);
    test->operands[0] =
        graph_add_map(graph, test->operands[0], OP_LESS, last, node_counterpart(copies, counted.limit), NULL);
    guint at = 0;
    g_ptr_array_find(body->nodes, test, &at);
    g_ptr_array_insert(body->nodes, (int)at, test->operands[0]);
    g_ptr_array_insert(body->nodes, (int)at, last);

    for (int turn = 1; turn < width; turn++) {
        copies = loop_write_turn(graph, scratch, loop, counted, copies, body->nodes);
        for (guint slot = 0; slot < loop->carried->len; slot++) {
            Node *update = only_access(loop, counted, slot);
            if (update && node_domain(update)->rank == 1)
                node_counterpart(copies, update)->joins_base = true;
        }
    }
    wide->results = arena_list(graph->arena);
    test->regions[1]->values = arena_list(graph->arena);
    FOR_EACH (Node, carried, wide->carried) {
        body->values->pdata[carried_at] =
            node_counterpart(copies, loop->regions[0]->values->pdata[carried_at]);
        g_ptr_array_add(test->regions[1]->values, carried);
        Node *result = build_phi(&(Builder){.graph = graph}, wide, carried, false);
        result->name = carried->name;
        loop->initial->pdata[carried_at] = result;
        ((Node *)loop->carried->pdata[carried_at])->starts_unset = false;
    }
    return wide;
}

static void widen_in_region(Graph *graph, Arena *scratch, Region *region) {
    GPtrArray *nodes = arena_list(graph->arena);
    FOR_EACH (Node, node, region->nodes) {
        FOR_EACH_REGION (inner, node)
            widen_in_region(graph, scratch, inner);
        for (int width = widest(scratch, node); width > 1; width /= 2)
            g_ptr_array_add(nodes, widened(graph, scratch, node, width));
        g_ptr_array_add(nodes, node);
    }
    region->nodes = nodes;
}

void widen_column_loops(Graph *graph) {
    g_autoptr(Arena) scratch = arena_create();
    widen_in_region(graph, scratch, graph->top);
    graph_index(graph);
}
