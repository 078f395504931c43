#include "optimize/optimize.h"

#include "graph/build.h"

typedef struct Facts {
    bool invariant; /* the same in every run of a plan */
    bool in_order;  /* it can fail, or is safe only after the checks before it */
    bool costly;    /* reads a matrix, a grid or a setup array, so that keeping it beats redoing it */
    bool moves;
    Node *kept;
} Facts;

typedef struct Hoister {
    Graph *graph;
    Facts *facts;
    GPtrArray *candidates; /* the invariant nodes, in program order */
    GHashTable *refused;
    /* A check may move only if every run would get to it, with none that stays before it. A run then starts
       by reporting a failure there. */
    bool may_keep_order;
} Hoister;

/* The plan cannot know when an extern operator changes, so each run asks it anew. */
static bool is_invariant(const Hoister *hoister, const Node *value) {
    if (value->kind == NODE_PARAMETER)
        return value->port->at_create && value->port->kind != BF_PARAMETER_EXTERN;
    return !value->region || hoister->facts[value->id].invariant;
}

static Node *maker_of(Node *value) {
    return value->kind == NODE_PHI ? value->owner : value;
}

/* All that `node` reads from outside itself. */
static GPtrArray *outer_inputs(Arena *arena, Node *node) {
    GPtrArray *values = arena_list(arena);
    GPtrArray *nodes = arena_list(arena);
    g_ptr_array_add(nodes, node);
    FOR_EACH (Node, user, nodes) {
        Node **inputs[MOST_INPUTS];
        for (int i = node_inputs(user, inputs); i-- > 0;)
            g_ptr_array_add(values, *inputs[i]);
        FOR_EACH_REGION (region, user) {
            g_ptr_array_extend(nodes, region->nodes, NULL, NULL);
            g_ptr_array_extend(values, region->values, NULL, NULL);
            g_ptr_array_extend(values, user->initial, NULL, NULL);
        }
    }
    FOR_EACH_REVERSED (Node, value, values)
        if (value->region && value->position > node->position)
            g_ptr_array_remove_index_fast(values, value_at);
    return values;
}

static bool has_fixed_shape(const Node *node) {
    bool fixed = true;
    for (int axis = 0; axis < node->shape.rank; axis++)
        fixed &= node->shape.extent[axis]->is_size;
    return fixed;
}

static bool is_self_contained(const Node *node, const Node *outermost, Facts *facts) {
    facts->costly |= node->port || node->kind == NODE_SHIFT || node_is_map(node, OP_ENTRY);
    facts->in_order |= node->kind == NODE_CHECK || node->pinned || !has_fixed_shape(node);
    bool contained = node->kind != NODE_EXTERN_PRODUCT;
    FOR_EACH_REGION (region, node) {
        contained &= region->target && region->target->position >= outermost->position;
        FOR_EACH (Node, inner, region->nodes)
            contained = contained && is_self_contained(inner, outermost, facts);
    }
    return contained;
}

static void find_invariants(Hoister *hoister, Arena *scratch, const Region *region) {
    const bool is_always_run = region->owner == hoister->graph->run;
    FOR_EACH (Node, node, region->nodes) {
        Facts facts = {0};
        facts.invariant = is_self_contained(node, node, &facts) &&
                          !g_hash_table_contains(hoister->refused, node) &&
                          (!facts.in_order || (is_always_run && hoister->may_keep_order));
        if (facts.invariant) {
            const GPtrArray *inputs = outer_inputs(scratch, node);
            FOR_EACH (Node, input, inputs) {
                facts.invariant &= is_invariant(hoister, input);
                facts.costly |= hoister->facts[input->id].costly ||
                                (input->kind == NODE_PARAMETER && node_is_array(input));
            }
        }
        if (!facts.invariant) {
            hoister->may_keep_order &= !is_always_run || !node->ordered;
            FOR_EACH_REGION (inner, node)
                find_invariants(hoister, scratch, inner);
            continue;
        }
        hoister->facts[node->id] = facts;
        if (node_is_control(node))
            FOR_EACH (Node, phi, node->results)
                hoister->facts[phi->id] = facts;
        g_ptr_array_add(hoister->candidates, node);
    }
}

/* A matrix that is only broadcast from vectors is not worth keeping, so it moves only if something needs it.
 */
static void choose_what_moves(Hoister *hoister, Arena *scratch) {
    bool checks_move = false;
    FOR_EACH_REVERSED (Node, node, hoister->candidates) {
        Facts *facts = &hoister->facts[node->id];
        facts->moves |= facts->costly && !node_is_view(node) && node->shape.rank < 2 &&
                        has_fixed_shape(node) && node->kind != NODE_CHECK;
        facts->moves |= checks_move && facts->in_order && node->ordered;
        if (!facts->moves)
            continue;
        checks_move |= facts->in_order;
        const GPtrArray *inputs = outer_inputs(scratch, node);
        FOR_EACH (Node, input, inputs)
            hoister->facts[maker_of(input)->id].moves = input->region != NULL;
    }
}

/* The plan keeps only arrays whose extents are known at create. Returns whether any other would be needed. */
static bool refuse_varying(Hoister *hoister, Arena *scratch) {
    const guint before = g_hash_table_size(hoister->refused);
    const Region *run = hoister->graph->run->regions[0];
    GPtrArray *used = arena_list(scratch);
    g_ptr_array_extend(used, run->values, NULL, NULL);
    FOR_EACH (Node, node, run->nodes)
        if (!hoister->facts[node->id].moves)
            g_ptr_array_extend(used, outer_inputs(scratch, node), NULL, NULL);
    FOR_EACH (Node, value, used)
        if (value->region && hoister->facts[maker_of(value)->id].moves && !has_fixed_shape(value))
            g_hash_table_add(hoister->refused, maker_of(value));
    return g_hash_table_size(hoister->refused) > before;
}

static void use_kept(Hoister *hoister, Node **place) {
    Node *value = *place;
    if (!value->region || !hoister->facts[maker_of(value)->id].moves)
        return;
    Facts *facts = &hoister->facts[value->id];
    Node *prepare = hoister->graph->prepare;
    if (!facts->kept) {
        facts->kept = build_phi(&(Builder){.graph = hoister->graph}, prepare, value, false);
        facts->kept->name = value->name;
        g_ptr_array_add(prepare->regions[0]->values, value);
    }
    *place = facts->kept;
}

static void use_kept_in_list(Hoister *hoister, GPtrArray *values) {
    for (guint i = 0; i < values->len; i++)
        use_kept(hoister, (Node **)&values->pdata[i]);
}

static void move_out(Hoister *hoister, Region *region) {
    int staying = 0;
    FOR_EACH (Node, node, region->nodes) {
        if (hoister->facts[node->id].moves) {
            g_ptr_array_add(hoister->graph->prepare->regions[0]->nodes, node);
            continue;
        }
        region->nodes->pdata[staying++] = node;
        Node **inputs[MOST_INPUTS];
        for (int i = node_inputs(node, inputs); i-- > 0;)
            use_kept(hoister, inputs[i]);
        if (node_is_control(node))
            use_kept_in_list(hoister, node->initial);
        FOR_EACH_REGION (inner, node)
            move_out(hoister, inner);
    }
    g_ptr_array_set_size(region->nodes, staying);
    use_kept_in_list(hoister, region->values);
}

void hoist_setup(Graph *graph) {
    g_autoptr(Arena) scratch = arena_create();
    Hoister hoister = {graph, .refused = arena_table(scratch, NULL, NULL)};
    for (int attempt = 0; attempt == 0 || refuse_varying(&hoister, scratch); attempt++) {
        enum { MOST_ATTEMPTS = 4 };
        hoister.facts = ARENA_ARRAY(scratch, Facts, graph->node_count);
        hoister.candidates = arena_list(scratch);
        hoister.may_keep_order = attempt < MOST_ATTEMPTS;
        find_invariants(&hoister, scratch, graph->run->regions[0]);
        choose_what_moves(&hoister, scratch);
    }
    move_out(&hoister, graph->run->regions[0]);
    graph_index(graph);
}
