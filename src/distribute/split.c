/* Which sizes are split, and the interface that follows from that. */
#include "distribute/distribute.h"

#include "graph/build.h"
#include "optimize/optimize.h"

typedef struct Splitter {
    Graph *graph;
    Arena *arena;
    GPtrArray *nodes;   /* with the phis */
    GHashTable *shares; /* Port, by each size that is split */
    GPtrArray *added;   /* Port: the shares */
} Splitter;

static Port *new_port(Graph *graph, const char *name, bf_parameter_kind kind, Node *total) {
    Port *port = ARENA_NEW(graph->arena, Port, .name = name, .location = graph->location, .kind = kind,
                           .type = BF_INT, .at_create = true, .read = true, .total = total);
    port->node = build_node(&(Builder){.graph = graph}, (Node){.kind = NODE_PARAMETER,
                                                               .type = BF_INT,
                                                               .port = port,
                                                               .name = name,
                                                               .is_size = true,
                                                               .nonnegative = true});
    return port;
}

/* Sizes that create requires to be equal are split alike. */
static void join_share(const Splitter *splitter, Node *size, Port *share) {
    if (g_hash_table_contains(splitter->shares, size))
        return;
    g_hash_table_insert(splitter->shares, size, share);
    FOR_EACH (Requirement, requirement, splitter->graph->requirements)
        if (requirement->relation == BF_EQUAL && (requirement->left == size || requirement->right == size))
            join_share(splitter, requirement->left == size ? requirement->right : requirement->left, share);
}

static void split_size(const Splitter *splitter, Node *size) {
    if (!size->is_size || g_hash_table_contains(splitter->shares, size))
        return;
    Arena *arena = splitter->graph->arena;
    const char *name = size->kind == NODE_PARAMETER ? arena_printf(arena, "own_%s", size->name)
                       : splitter->added->len ? arena_printf(arena, "own_rows_%u", splitter->added->len + 1)
                                              : "own_rows";
    Port *share = new_port(splitter->graph, name, BF_PARAMETER_SHARE, size);
    g_ptr_array_add(splitter->added, share);
    join_share(splitter, size, share);
}

static void choose_sizes(const Splitter *splitter) {
    const GPtrArray *ports = splitter->graph->ports;
    FOR_EACH (Port, port, ports)
        for (int axis = 0; axis < 2 && port_is_operator(port); axis++)
            split_size(splitter, port->shape.extent[axis]);
    FOR_EACH (Node, node, splitter->nodes)
        if (node->kind == NODE_SHIFT)
            split_size(splitter, node->shape.extent[0]);
    FOR_EACH (Port, port, ports)
        if (port->shape.rank > 0 && splitter->added->len == 0)
            split_size(splitter, port->shape.extent[port->is_rowmajor]);
}

static Node *own_part(const Splitter *splitter, Node *size) {
    const Port *share = g_hash_table_lookup(splitter->shares, size);
    return share ? share->node : size;
}

static void take_own_part(const Splitter *splitter, Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) {
        shape->extent[axis] = own_part(splitter, shape->extent[axis]);
        if (size_is_share(shape->extent[axis]))
            shape->capacity[axis] = shape->extent[axis];
    }
}

static void take_own_parts(const Splitter *splitter) {
    Graph *graph = splitter->graph;
    FOR_EACH (Port, port, graph->ports) {
        take_own_part(splitter, &port->shape);
        take_own_part(splitter, &port->node->shape);
    }
    FOR_EACH (Node, node, splitter->nodes)
        take_own_part(splitter, &node->shape);
    FOR_EACH (Node, node, splitter->nodes) {
        if (node->kind == NODE_SHIFT && own_part(splitter, node->operands[2]) == node->shape.extent[0])
            node->operands[2] = node->shape.extent[0];
        if (node->kind == NODE_VIEW &&
            window_covers_exactly(&(Builder){.graph = graph}, node->operands[0], &node->window, &node->shape))
            node->replacement = node->operands[0];
    }
    graph_index(graph);
}

/* Only a rank's own rows must be counted in 31 bits. */
static void lift_limits(const Splitter *splitter) {
    GPtrArray *requirements = splitter->graph->requirements;
    FOR_EACH_REVERSED (Requirement, requirement, requirements)
        if (requirement->relation == BF_AT_MOST && node_is_constant(requirement->right, INT32_MAX) &&
            g_hash_table_contains(splitter->shares, requirement->left))
            g_ptr_array_remove_index(requirements, requirement_at);
    FOR_EACH (Port, port, splitter->graph->ports)
        if (port->kind == BF_PARAMETER_SIZE && g_hash_table_contains(splitter->shares, port->node))
            port->kind = BF_PARAMETER_SCALAR;
}

static bool only_hands_on(const Node *node) {
    return node_is_array(node) && (node->kind == NODE_PHI || node->kind == NODE_UPDATE ||
                                   node_is_view(node) || node_is_map(node, OP_COPY));
}

/* An array that is only written and handed on, such as a history, may start with anything on any rank. */
static void find_common_ports(const Splitter *splitter) {
    GPtrArray *pending = arena_list(splitter->arena);
    GHashTable *consulted = arena_table(splitter->arena, NULL, NULL);
    FOR_EACH (Node, node, splitter->nodes)
        if (!only_hands_on(node) || shape_share(&node->shape))
            g_ptr_array_add(pending, node);
    FOR_EACH (Node, node, pending) {
        if (!g_hash_table_add(consulted, node))
            continue;
        for (int i = 0; i < 3 && node->operands[i]; i++)
            g_ptr_array_add(pending, node->operands[i]);
        if (node->kind == NODE_PHI)
            g_ptr_array_extend(pending, phi_sources(splitter->arena, node), NULL, NULL);
    }
    FOR_EACH (Port, port, splitter->graph->ports)
        port->is_common = port->read && !port_is_operator(port) && !shape_share(&port->shape) &&
                          (port->shape.rank == 0 || g_hash_table_contains(consulted, port->node));
}

/* The ranks come first, and the shares after the sizes. */
static void add_ports(const Splitter *splitter) {
    Graph *graph = splitter->graph;
    int at = 0;
    FOR_EACH (Port, port, graph->ports)
        at += port->kind == BF_PARAMETER_SIZE;
    FOR_EACH (Port, share, splitter->added)
        g_ptr_array_insert(graph->ports, at++, share);
    graph->ranks = new_port(graph, "ranks", BF_PARAMETER_RANKS, NULL);
    g_ptr_array_insert(graph->ports, 0, graph->ranks);
}

static bool counts_nonzeros(const Graph *graph, const Port *port) {
    FOR_EACH_KEY (Node, node, graph->interned)
        if (node->kind == NODE_PARAMETER && node->port == port && node != port->node)
            return true;
    return false;
}

static const char *port_why_not(const Graph *graph, const Port *port) {
    if (port->kind == BF_PARAMETER_EXTERN)
        return "an extern operator would have to make its own exchanges; bind it to a sparse matrix";
    if (port->kind == BF_PARAMETER_SPARSE)
        return counts_nonzeros(graph, port) ? "with_values needs the whole of a sparse matrix's pattern"
                                            : NULL;
    if (port->is_common && shape_is_banded(&port->shape))
        return "ranks compare the arrays that are not split, so pass all of this matrix, without a qualifier";
    return shape_why_not_distributed(graph, &port->shape);
}

static bool is_allowed(Arena *arena, Location location, const char *why_not, GError **error) {
    if (why_not)
        source_error(error, location, arena_printf(arena, "this cannot be distributed: %s", why_not));
    return !why_not;
}

static bool can_be_distributed(const Splitter *splitter, GError **error) {
    const Graph *graph = splitter->graph;
    bool can = true;
    FOR_EACH (Port, port, graph->ports)
        can = can && is_allowed(splitter->arena, port->location, port_why_not(graph, port), error);
    /* An entry first, since the indices that come before it are not the cause. */
    for (int only_entries = 1; only_entries >= 0; only_entries--)
        FOR_EACH (Node, node, splitter->nodes)
            if (!only_entries || node_is_map(node, OP_ENTRY))
                can = can && is_allowed(splitter->arena, node->location,
                                        node_why_not_distributed(graph, node), error);
    return can &&
           is_allowed(splitter->arena, graph->location,
                      splitter->added->len ? NULL : "it has no array whose rows could be split", error);
}

bool distribute_graph(Graph *graph, GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    prune_graph(graph);
    const Splitter splitter = {graph, scratch, region_all_nodes(scratch, graph->top),
                               arena_table(scratch, NULL, NULL), arena_list(scratch)};
    FOR_EACH (Node, node, splitter.nodes)
        node_add_phis(node, splitter.nodes);
    choose_sizes(&splitter);
    take_own_parts(&splitter);
    find_common_ports(&splitter);
    add_ports(&splitter);
    lift_limits(&splitter);
    return can_be_distributed(&splitter, error);
}
