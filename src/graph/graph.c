#include "graph/graph.h"

#include <math.h>
#include <string.h>

static guint hash_node(const void *key) {
    const Node *node = key;
    const Node *parts[] = {node->operands[0],     node->operands[1],     node->operands[2],
                           node->shape.extent[0], node->window.start[0], node->window.start[1]};
    const double value = (double)(node->value + node->imaginary);
    guint64 bits = 0;
    memcpy(&bits, &value, sizeof bits);
    guint hash = (guint)(bits ^ bits >> 32) * 31 + node->kind * 64 + node->op;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = hash * 1000003 + (parts[i] ? (guint)parts[i]->id : 0);
    return hash;
}

static bool same_part(long double a, long double b) {
    return (a == b && !signbit(a) == !signbit(b)) || (isnan(a) && isnan(b));
}

static gboolean same_computation(const void *left, const void *right) {
    const Node *a = left;
    const Node *b = right;
    const bool same_value = same_part(a->value, b->value) && same_part(a->imaginary, b->imaginary);
    return a->kind == b->kind && a->type == b->type && a->op == b->op && a->reduction == b->reduction &&
           a->axis == b->axis && a->transposed == b->transposed && a->port == b->port && same_value &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0 && shapes_equal(&a->shape, &b->shape) &&
           windows_equal(&a->window, &b->window) &&
           (a->type != BF_ENUM || a->kind != NODE_CONSTANT || a->name == b->name);
}

Graph *graph_new(Arena *arena, const char *name, Location location) {
    return ARENA_NEW(arena, Graph, .arena = arena, .name = name, .location = location,
                     .ports = arena_list(arena), .requirements = arena_list(arena),
                     .unspread = arena_list(arena),
                     .top = ARENA_NEW(arena, Region, .nodes = arena_list(arena), .values = arena_list(arena)),
                     .interned = arena_table(arena, hash_node, same_computation));
}

Node *graph_add(Graph *graph, const Node *prototype) {
    Node *node = arena_copy(graph->arena, prototype, sizeof *prototype);
    node->id = graph->node_count++;
    return node;
}

Node *graph_add_map(Graph *graph, const Node *like, Op op, Node *a, Node *b, Node *c) {
    return graph_add(graph, &(Node){.kind = NODE_MAP,
                                    .op = op,
                                    .type = like->type,
                                    .shape = like->shape,
                                    .operands = {a, b, c},
                                    .location = like->location,
                                    .call = like->call,
                                    .region = like->region,
                                    .position = like->position});
}

Node *node_behind_views(Node *node) {
    while (node_is_view(node))
        node = node->operands[0];
    return node;
}

int node_inputs(Node *node, Node **inputs[MOST_INPUTS]) {
    Node **places[MOST_INPUTS] = {
        &node->operands[0],     &node->operands[1],     &node->operands[2],     &node->guard,
        &node->shape.extent[0], &node->shape.extent[1], &node->window.start[0], &node->window.start[1],
        &node->window.step[0],  &node->window.step[1],  &node->shape.below,     &node->shape.above,
    };
    int count = 0;
    for (int i = 0; i < MOST_INPUTS; i++)
        if (*places[i])
            inputs[count++] = places[i];
    return count;
}

const Shape *node_domain(const Node *node) {
    switch (node->kind) {
    case NODE_UPDATE: return &node->operands[1]->shape;
    case NODE_REDUCE:
    case NODE_PARTIAL_SUMS:
    case NODE_COLUMN_DOTS:
    case NODE_AXIS_SUM: return &node->operands[0]->shape;
    default: return &node->shape;
    }
}

void node_add_phis(const Node *node, GPtrArray *phis) {
    if (!node_is_control(node))
        return;
    g_ptr_array_extend(phis, node->carried, NULL, NULL);
    g_ptr_array_extend(phis, node->results, NULL, NULL);
}

GPtrArray *phi_sources(Arena *arena, const Node *phi) {
    const Node *owner = phi->owner;
    GPtrArray *sources = arena_list(arena);
    guint at = 0;
    const bool carried = g_ptr_array_find(owner->carried, phi, &at);
    if (carried)
        g_ptr_array_add(sources, owner->initial->pdata[at]);
    else
        g_ptr_array_find(owner->results, phi, &at);
    FOR_EACH (Region, edge, owner->edges)
        if (edge->repeats == carried)
            g_ptr_array_add(sources, edge->values->pdata[at]);
    return sources;
}

bool windows_equal(const Window *a, const Window *b) {
    for (int axis = 0; axis < 2; axis++)
        if (a->start[axis] != b->start[axis] || a->step[axis] != b->step[axis] ||
            a->axis[axis] != b->axis[axis])
            return false;
    return true;
}

bool region_is_inside(const Region *region, const Node *control) {
    while (region && region->owner != control)
        region = region->parent;
    return region != NULL;
}

int region_loop_depth(const Region *region) {
    int depth = 0;
    for (; region->owner; region = region->parent)
        depth += region->owner->kind == NODE_LOOP;
    return depth;
}

const Node *region_spread_loop(const Region *region) {
    for (; region && region->owner; region = region->parent)
        if (region->owner->lanes)
            return region->owner;
    return NULL;
}

static void collect_nodes(const Region *region, GPtrArray *nodes) {
    FOR_EACH (Node, node, region->nodes) {
        g_ptr_array_add(nodes, node);
        FOR_EACH_REGION (inner, node)
            collect_nodes(inner, nodes);
    }
}

GPtrArray *region_all_nodes(Arena *arena, const Region *region) {
    GPtrArray *nodes = arena_list(arena);
    collect_nodes(region, nodes);
    return nodes;
}

guint graph_port_position(const Graph *graph, const Port *port) {
    guint position = 0;
    g_ptr_array_find(graph->ports, port, &position);
    return position;
}

int64_t size_evaluate(const Graph *graph, const Node *size, const int64_t *port_values) {
    guint port = 0;
    if (size->kind == NODE_CONSTANT)
        return (int64_t)size->value;
    if (size->kind == NODE_PARAMETER)
        return g_ptr_array_find(graph->ports, size->port, &port) ? port_values[port] : 0;
    long double operands[3] = {0};
    for (int i = 0; i < op_info(size->op)->arity; i++)
        operands[i] = size_evaluate(graph, size->operands[i], port_values);
    return (int64_t)op_evaluate(size->op, BF_INT, operands);
}

static void index_use(Node **place, Region *user) {
    while ((*place)->replacement)
        *place = (*place)->replacement;
    Node *value = *place;
    value->use_count++;
    if (!value->region && !node_is_array(value))
        return;
    for (Region *region = user; region && region != value->region; region = region->parent) {
        if (!g_hash_table_add(region->free_set, value))
            break;
        g_ptr_array_add(region->free_values, value);
    }
}

static void index_uses(GPtrArray *values, Region *user) {
    for (guint i = 0; i < values->len; i++)
        index_use((Node **)&values->pdata[i], user);
}

static void index_node(Node *node, Region *region, int *position) {
    node->region = region;
    node->position = (*position)++;
    node->use_count = 0;
    node->ordered = node->kind == NODE_CHECK || node->kind == NODE_LOOP;
    Node **inputs[MOST_INPUTS];
    for (int i = node_inputs(node, inputs); i-- > 0;)
        index_use(inputs[i], region);
}

static void index_region(Graph *graph, Region *region, Region *parent, int *position);

static void index_control(Graph *graph, Node *control, int *position) {
    index_uses(control->initial, control->region);
    control->edges = arena_list(graph->arena);
    control->pinned = false;
    FOR_EACH_REGION (inner, control) {
        index_region(graph, inner, control->region, position);
        FOR_EACH (Node, node, inner->nodes)
            control->pinned |= node->pinned;
    }
    FOR_EACH (Node, phi, control->results)
        index_node(phi, control->region, position);
}

static void index_region(Graph *graph, Region *region, Region *parent, int *position) {
    region->parent = parent;
    region->depth = parent ? parent->depth + 1 : 0;
    if (!region->free_set) {
        region->free_set = arena_table(graph->arena, NULL, NULL);
        region->free_values = arena_list(graph->arena);
    }
    g_hash_table_remove_all(region->free_set);
    g_ptr_array_set_size(region->free_values, 0);
    if (region->owner)
        FOR_EACH (Node, phi, region->owner->carried)
            index_node(phi, region, position);
    FOR_EACH (Node, node, region->nodes) {
        index_node(node, region, position);
        if (node_is_control(node))
            index_control(graph, node, position);
        if (node->kind == NODE_CHECK || node->kind == NODE_LOOP)
            for (Region *outer = region; outer->owner; outer = outer->parent)
                outer->owner->ordered = true;
    }
    index_uses(region->values, region);
    if (!region->target)
        return;
    g_ptr_array_add(region->target->edges, region);
    for (Region *left = region; left->owner != region->target; left = left->parent)
        left->owner->ordered = true;
}

void graph_index(Graph *graph) {
    int position = 0;
    index_region(graph, graph->top, NULL, &position);
}
