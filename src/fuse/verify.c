/* Replays a fusion, to see that each value is there when it is needed. */
#include "fuse/fuse.h"

typedef struct Verifier {
    Arena *arena;
    bool *ready;     /* by id: a scalar is known, or an array is in memory */
    GPtrArray *made; /* in the regions that are open */
    const char *problem;
} Verifier;

static void expect(Verifier *verifier, bool holds, const Node *node, const char *what) {
    if (!holds && !verifier->problem)
        verifier->problem = arena_printf(verifier->arena, "%s %s", node_label(verifier->arena, node), what);
}

static void expect_ready(Verifier *verifier, const Node *value) {
    expect(verifier, !value->region || verifier->ready[value->id], value, "is needed before it is made");
}

static void expect_all_ready(Verifier *verifier, const GPtrArray *values) {
    FOR_EACH (Node, value, values)
        expect_ready(verifier, value);
}

static void make_ready(Verifier *verifier, const GPtrArray *values) {
    FOR_EACH (Node, value, values) {
        expect(verifier, !verifier->ready[value->id], value, "is made twice");
        verifier->ready[value->id] = true;
        g_ptr_array_add(verifier->made, value);
    }
}

static void verify_scalar_inputs(Verifier *verifier, Node *node) {
    Node **inputs[MOST_INPUTS];
    for (int i = node_inputs(node, inputs); i-- > 0;)
        if (!node_is_array(*inputs[i]))
            expect_ready(verifier, *inputs[i]);
}

/* The loads of work that several blocks repeat count as reaching anywhere. */
static void verify_sweep(Verifier *verifier, const Sweep *sweep, bool is_shared) {
    const Sweep *parts[] = {sweep->along, sweep->middle, sweep->again};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i])
            verify_sweep(verifier, parts[i], parts[i] == sweep->middle && sweep->handed->len);
    if (sweep->along || sweep->again)
        return;
    g_autoptr(GHashTable) at_hand = g_hash_table_new(NULL, NULL);
    FOR_EACH (Load, load, sweep->loads) {
        expect_ready(verifier, load->value);
        if (load->reach == REACH_SAME || is_shared)
            g_hash_table_add(at_hand, load->value);
    }
    const GPtrArray *groups[] = {sweep->computed, sweep->roots};
    for (int group = 0; group < 2; group++)
        FOR_EACH (Node, node, groups[group]) {
            verify_scalar_inputs(verifier, node);
            if (node->kind == NODE_AXIS_SUM && sweep->shape.rank == 1) {
                g_hash_table_add(at_hand, node);
                continue;
            }
            expect(verifier, shapes_equal(node_domain(node), &sweep->shape), node,
                   "is in a sweep of another shape");
            if (node->kind == NODE_UPDATE && !node->joins_base)
                expect_ready(verifier, node->operands[0]);
            const bool gathers = node_gathers(node) || node->kind == NODE_VIEW ||
                                 node->kind == NODE_RESHAPE || node_is_made_whole(node) ||
                                 node->kind == NODE_EXTERN_PRODUCT;
            for (int i = node->kind == NODE_UPDATE; !gathers && i < 3 && node->operands[i]; i++)
                expect(verifier,
                       !node_is_array(node->operands[i]) || node->operands[i] == node_thin_matrix(node) ||
                           g_hash_table_contains(at_hand, node->operands[i]),
                       node, "has an operand that its sweep lacks");
            g_hash_table_add(at_hand, node);
        }
}

static void verify_sequence(Verifier *verifier, const Sequence *sequence) {
    const guint made_outside = verifier->made->len;
    const Node *owner = sequence->region->owner;
    if (owner)
        make_ready(verifier, owner->carried);
    FOR_EACH (Step, step, sequence->steps) {
        if (step->kind == STEP_PHASE) {
            FOR_EACH (Sweep, sweep, step->sweeps)
                verify_sweep(verifier, sweep, false);
            FOR_EACH (Sweep, sweep, step->sweeps)
                make_ready(verifier, sweep->roots);
            continue;
        }
        verify_scalar_inputs(verifier, step->node);
        verifier->ready[step->node->id] = true;
        g_ptr_array_add(verifier->made, step->node);
        if (step->kind != STEP_CONTROL)
            continue;
        expect_all_ready(verifier, step->node->initial);
        for (int i = 0; i < 2 && step->bodies[i]; i++)
            verify_sequence(verifier, step->bodies[i]);
        make_ready(verifier, step->node->results);
    }
    expect_all_ready(verifier, sequence->region->values);
    while (verifier->made->len > made_outside)
        verifier->ready[((Node *)g_ptr_array_steal_index(verifier->made, verifier->made->len - 1))->id] =
            false;
}

const char *fusion_verify(const Fusion *fusion) {
    Arena *arena = fusion->graph->arena;
    Verifier verifier = {arena, ARENA_ARRAY(arena, bool, fusion->graph->node_count), arena_list(arena), NULL};
    verify_sequence(&verifier, fusion->top);
    return verifier.problem;
}
