/* Whether the turns of a forall are independent: each may only read and update its own part of what it
 * carries. */
#include "optimize/optimize.h"

#include "graph/ranges.h"

/* The values that one carried array takes. */
typedef struct Chain {
    GHashTable *members;
    GPtrArray *accesses; /* the views and updates of them */
    bool is_used_whole;
} Chain;

static bool is_member(const Chain *chain, const Node *value) {
    return g_hash_table_contains(chain->members, value);
}

/* Those of the loop, and of all control inside it. */
static GPtrArray *phis_of(Arena *arena, const Node *loop, const GPtrArray *inside) {
    GPtrArray *phis = arena_list(arena);
    FOR_EACH (Node, node, inside)
        node_add_phis(node, phis);
    node_add_phis(loop, phis);
    return phis;
}

static int members_among(const Chain *chain, const GPtrArray *values) {
    int count = 0;
    FOR_EACH (Node, value, values)
        count += is_member(chain, value);
    return count;
}

static bool grow(Arena *arena, Chain *chain, const GPtrArray *nodes, const GPtrArray *phis) {
    const guint before = g_hash_table_size(chain->members);
    FOR_EACH (Node, node, nodes)
        if (node->kind == NODE_UPDATE && is_member(chain, node->operands[0]))
            g_hash_table_add(chain->members, node);
    FOR_EACH (Node, phi, phis)
        if (node_is_array(phi) && members_among(chain, phi_sources(arena, phi)))
            g_hash_table_add(chain->members, phi);
    return g_hash_table_size(chain->members) > before;
}

static Chain chain_of(Arena *arena, Node *carried, const GPtrArray *nodes, const GPtrArray *phis) {
    Chain chain = {arena_table(arena, NULL, NULL), arena_list(arena), false};
    g_hash_table_add(chain.members, carried);
    while (grow(arena, &chain, nodes, phis)) {
    }
    FOR_EACH (Node, phi, phis) {
        const GPtrArray *sources = phi_sources(arena, phi);
        const int expected = (int)sources->len - (phi == carried); /* all but its first value */
        chain.is_used_whole |= is_member(&chain, phi) && members_among(&chain, sources) < expected;
    }
    FOR_EACH (Node, node, nodes)
        for (int i = 0; i < 3 && node->operands[i]; i++) {
            const bool is_access = i == 0 && (node->kind == NODE_VIEW || node->kind == NODE_UPDATE);
            if (is_member(&chain, node->operands[i]) && is_access)
                g_ptr_array_add(chain.accesses, node);
            chain.is_used_whole |= is_member(&chain, node->operands[i]) && !is_access;
        }
    return chain;
}

static const char *why_control_keeps_order(const Node *loop, const GPtrArray *nodes) {
    int exits = 0;
    bool leaves = loop->regions[0]->target && !loop->regions[0]->repeats;
    FOR_EACH (Region, edge, loop->edges)
        exits += !edge->repeats;
    FOR_EACH (Node, node, nodes) {
        if (node->kind == NODE_EXTERN_PRODUCT)
            return "an extern operator is called between launches";
        FOR_EACH_REGION (region, node)
            leaves |= region->target && region->target->position < loop->position;
    }
    return leaves || exits != 1 || loop->edges->len < 2 ? "one can end the loop" : NULL;
}

const char *forall_why_in_order(Arena *arena, const Node *loop) {
    g_autoptr(Arena) scratch = arena_create();
    const GPtrArray *nodes = region_all_nodes(scratch, loop->regions[0]);
    const GPtrArray *phis = phis_of(scratch, loop, nodes);
    const char *why = why_control_keeps_order(loop, nodes);
    for (guint i = 1; !why && i < loop->carried->len; i++) {
        Node *carried = loop->carried->pdata[i];
        const Chain chain = chain_of(scratch, carried, nodes, phis);
        if (!node_is_array(carried) || chain.is_used_whole)
            why = arena_printf(arena, "each hands all of '%s' to the next", carried->name);
        else if (!ranges_are_apart(loop, loop->carried->pdata[0], chain.accesses))
            why = arena_printf(arena, "two might touch the same element of '%s'", carried->name);
    }
    return why;
}

void forall_mark_spanning(Arena *scratch, const Node *loop) {
    const GPtrArray *nodes = region_all_nodes(scratch, loop->regions[0]);
    const GPtrArray *phis = phis_of(scratch, loop, nodes);
    for (guint i = 1; i < loop->carried->len; i++)
        FOR_EACH_KEY (Node, member, chain_of(scratch, loop->carried->pdata[i], nodes, phis).members)
            member->spans_turns = true;
}
