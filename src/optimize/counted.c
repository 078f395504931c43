#include "optimize/counted.h"

#include "optimize/optimize.h"

static bool counts_up(const Node *loop, Node *counter) {
    guint slot = 0;
    if (!g_ptr_array_find(loop->carried, counter, &slot))
        return false;
    const Node *next = loop->regions[0]->values->pdata[slot];
    return counter->type == BF_INT && node_is_map(next, OP_ADD) && next->operands[0] == counter &&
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

Counted loop_as_counted(const Node *loop) {
    if (loop->lanes || loop->edges->len != 2 || !loop_repeats_only_at_its_end(loop))
        return (Counted){0};
    const Region *exit = loop->edges->pdata[0];
    const Node *holds = exit->owner->operands[0];
    if (exit != exit->owner->regions[1] || !is_only_a_test(loop, exit->owner) ||
        !node_is_map(holds, OP_LESS) || !counts_up(loop, holds->operands[0]))
        return (Counted){0};
    return (Counted){exit->owner, exit, holds->operands[0], holds->operands[1]};
}

GHashTable *loop_carry_into_turn(Arena *scratch, const Node *loop, GHashTable *turn_before) {
    GHashTable *copies = arena_table(scratch, NULL, NULL);
    FOR_EACH (Node, phi, loop->carried)
        g_hash_table_insert(copies, phi,
                            turn_before
                                ? node_counterpart(turn_before, loop->regions[0]->values->pdata[phi_at])
                                : loop->initial->pdata[phi_at]);
    return copies;
}

GHashTable *loop_write_turn(Graph *graph, Arena *scratch, const Node *loop, Counted counted,
                            GHashTable *turn_before, GPtrArray *nodes) {
    GHashTable *copies = loop_carry_into_turn(scratch, loop, turn_before);
    FOR_EACH (Node, node, loop->regions[0]->nodes)
        if (node != counted.test)
            g_ptr_array_add(nodes, graph_clone(graph, node, copies));
    return copies;
}
