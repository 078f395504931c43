/* Which stored arrays are needed at the same time, and which would like to share a buffer. */
#include "schedule/steps.h"

typedef struct Walk {
    Liveness *liveness;
    const Graph *graph;
    bool first_pass, changed;
} Walk;

Stored *liveness_stored(Liveness *liveness, Node *value) {
    Stored *stored = g_hash_table_lookup(liveness->by_value, value);
    if (!stored && value->joins_base) {
        stored = liveness_stored(liveness, value->operands[0]);
        g_hash_table_insert(liveness->by_value, value, stored);
    }
    if (stored)
        return stored;
    Port *port = value->kind == NODE_PARAMETER ? value->port : NULL;
    stored = ARENA_NEW(liveness->arena, Stored, .value = value,
                       .conflicts = arena_table(liveness->arena, NULL, NULL), .port = port,
                       .private_to = value->spans_turns ? NULL : region_spread_loop(value->region),
                       .is_read_only = port && !port->written, .is_contiguous = node_is_made_whole(value));
    g_hash_table_insert(liveness->by_value, value, stored);
    g_ptr_array_add(liveness->stored, stored);
    return stored;
}

static void conflict(Stored *a, Stored *b) {
    if (a != b) {
        g_hash_table_add(a->conflicts, b);
        g_hash_table_add(b->conflicts, a);
    }
}

static void conflict_with_all(Stored *stored, GHashTable *live) {
    FOR_EACH_KEY (Stored, other, live)
        conflict(stored, other);
}

static void add_all(GHashTable *set, GHashTable *more) {
    FOR_EACH_KEY (Stored, stored, more)
        g_hash_table_add(set, stored);
}

static void set_arrays(const Walk *walk, GHashTable *live, const GPtrArray *values, bool is_live) {
    FOR_EACH (Node, value, values)
        if (node_is_array(value) && is_live)
            g_hash_table_add(live, liveness_stored(walk->liveness, value));
        else if (node_is_array(value))
            g_hash_table_remove(live, liveness_stored(walk->liveness, value));
}

/* The arrays among `values` are written at one moment, when `live` is needed. */
static void define(const Walk *walk, GHashTable *live, const GPtrArray *values) {
    set_arrays(walk, live, values, true);
    FOR_EACH (Node, value, values)
        if (node_is_array(value))
            conflict_with_all(liveness_stored(walk->liveness, value), live);
}

typedef enum TieKind { TIE_FORWARD_JUMP, TIE_BACK_EDGE, TIE_UPDATE, TIE_KINDS } TieKind;

/* Deeper loops matter more, and an update more than a jump, since only a jump can swap buffers instead. */
static void tie(const Walk *walk, Node *value, Node *successor, TieKind kind) {
    Liveness *liveness = walk->liveness;
    if (!walk->first_pass || !node_is_array(value))
        return;
    const bool enters_loop = kind == TIE_FORWARD_JUMP && successor->region->owner == successor->owner;
    /* Every group leaves a spread loop, so no copy may stand there. */
    const bool leaves_spread = !enters_loop && kind == TIE_FORWARD_JUMP && successor->owner->lanes;
    const int depth = region_loop_depth(successor->region) - enters_loop + leaves_spread;
    g_ptr_array_add(liveness->ties, ARENA_NEW(liveness->arena, Tie, liveness_stored(liveness, value),
                                              liveness_stored(liveness, successor),
                                              TIE_KINDS * depth + (int)kind, kind == TIE_BACK_EDGE));
}

static void pass_values(const Walk *walk, GHashTable *live, const GPtrArray *values, const GPtrArray *phis,
                        TieKind kind) {
    set_arrays(walk, live, phis, false);
    set_arrays(walk, live, values, true);
    FOR_EACH (Node, value, values)
        tie(walk, value, phis->pdata[value_at], kind);
}

/* A sweep reads an element before it writes it, so a result may replace an array that it reads in step. */
static bool may_overwrite(const Node *root, const Load *load) {
    if (root->kind == NODE_UPDATE)
        return load->value == root->operands[0] && load_matches_update(load, root);
    return load->reach == REACH_SAME && root->kind != NODE_PARTIAL_SUMS && root->kind != NODE_COLUMN_DOTS;
}

static void walk_sweep(const Walk *walk, const Sweep *sweep, GHashTable *live) {
    Liveness *liveness = walk->liveness;
    define(walk, live, sweep->roots);
    set_arrays(walk, live, sweep->roots, false);
    FOR_EACH (Node, root, sweep->roots) {
        if (!node_is_array(root))
            continue;
        Stored *result = liveness_stored(liveness, root);
        if (root->kind == NODE_EXTERN_PRODUCT)
            result->is_handed_out = liveness_stored(liveness, root->operands[0])->is_handed_out = true;
        FOR_EACH (Load, load, sweep->loads)
            if (!may_overwrite(root, load))
                conflict(result, liveness_stored(liveness, load->value));
        FOR_EACH (Node, other, sweep->roots)
            if (other->kind == NODE_UPDATE && liveness_stored(liveness, other) != result)
                conflict(result, liveness_stored(liveness, other->operands[0]));
    }
    FOR_EACH (Node, root, sweep->roots)
        if (root->kind == NODE_UPDATE && !list_contains(sweep->roots, root->operands[0])) {
            g_hash_table_add(live, liveness_stored(liveness, root->operands[0]));
            tie(walk, root->operands[0], root, TIE_UPDATE);
        }
    FOR_EACH (Load, load, sweep->loads)
        g_hash_table_add(live, liveness_stored(liveness, load->value));
}

static void walk_phase(const Walk *walk, const Step *phase, GHashTable *live) {
    /* Reusing the buffer of a gathered array within its phase would cost a barrier. */
    FOR_EACH (Sweep, sweep, phase->sweeps)
        FOR_EACH (Load, load, sweep->loads)
            if (load->reach != REACH_SAME && !load->value->overwritten && sweep->shape.rank > 0)
                g_hash_table_add(live, liveness_stored(walk->liveness, load->value));
    FOR_EACH_REVERSED (Sweep, sweep, phase->sweeps)
        walk_sweep(walk, sweep, live);
}

static GHashTable *set_for(const Walk *walk, GHashTable *sets, Node *control) {
    if (!g_hash_table_contains(sets, control))
        g_hash_table_insert(sets, control, arena_table(walk->liveness->arena, NULL, NULL));
    return g_hash_table_lookup(sets, control);
}

static GHashTable *walk_sequence(Walk *walk, const Sequence *sequence);

static void walk_control(Walk *walk, const Step *step, GHashTable *live) {
    Node *control = step->node;
    define(walk, live, control->results);
    add_all(set_for(walk, walk->liveness->after, control), live);
    g_hash_table_remove_all(live);
    for (int i = 0; i < 2 && step->bodies[i]; i++) {
        g_autoptr(GHashTable) at_start = walk_sequence(walk, step->bodies[i]);
        add_all(live, at_start);
    }
    if (control->kind != NODE_LOOP)
        return;
    define(walk, live, control->carried);
    GHashTable *at_head = set_for(walk, walk->liveness->at_head, control);
    walk->changed |= g_hash_table_size(at_head) != g_hash_table_size(live);
    add_all(at_head, live);
    pass_values(walk, live, control->initial, control->carried, TIE_FORWARD_JUMP);
}

/* Returns what is needed at the start of the sequence. */
static GHashTable *walk_sequence(Walk *walk, const Sequence *sequence) {
    const Region *region = sequence->region;
    GHashTable *live = g_hash_table_new(NULL, NULL);
    if (region->target) {
        add_all(live, set_for(walk, region->repeats ? walk->liveness->at_head : walk->liveness->after,
                              region->target));
        pass_values(walk, live, region->values, region_destinations(region),
                    region->repeats ? TIE_BACK_EDGE : TIE_FORWARD_JUMP);
    } else if (!region->owner) {
        set_arrays(walk, live, walk->graph->prepare->results, true);
    }
    FOR_EACH_REVERSED (Step, step, sequence->steps) {
        if (step->kind == STEP_PHASE)
            walk_phase(walk, step, live);
        else if (step->kind == STEP_CONTROL)
            walk_control(walk, step, live);
    }
    return live;
}

Liveness *liveness_find(Arena *arena, const Fusion *fusion) {
    Liveness *liveness =
        ARENA_NEW(arena, Liveness, arena, arena_list(arena), arena_table(arena, NULL, NULL),
                  arena_list(arena), arena_table(arena, NULL, NULL), arena_table(arena, NULL, NULL));
    Walk walk = {liveness, fusion->graph, .first_pass = true, .changed = true};
    for (; walk.changed; walk.first_pass = false) {
        walk.changed = false;
        g_hash_table_unref(walk_sequence(&walk, fusion->top));
    }
    return liveness;
}
