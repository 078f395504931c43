/* The invariants that every pass over a graph may assume, and must keep. */
#include "graph/complex_map.h"

typedef struct Verifier {
    const Graph *graph;
    bool *visible; /* by id */
    const char *problem;
} Verifier;

static void expect(Verifier *verifier, bool holds, const Node *node, const char *what) {
    if (!holds && !verifier->problem)
        verifier->problem =
            arena_printf(verifier->graph->arena, "%s %s", node_label(verifier->graph->arena, node), what);
}

static void verify_use(Verifier *verifier, const Node *value) {
    expect(verifier, !value->region || verifier->visible[value->id], value,
           "is used where it is not defined");
}

static void verify_flow(Verifier *verifier, const GPtrArray *values, const GPtrArray *phis,
                        const Node *control) {
    expect(verifier, values->len == phis->len, control, "is given the wrong number of values");
    for (guint i = 0; i < MIN(values->len, phis->len); i++) {
        const Node *value = values->pdata[i];
        const Node *phi = phis->pdata[i];
        verify_use(verifier, value);
        expect(verifier, value->type == phi->type && shapes_equal(&value->shape, &phi->shape), phi,
               "is given a value of another type or shape");
    }
}

static void verify_map(Verifier *verifier, const Node *map) {
    const bool mixes_types = map->op == OP_CONVERT || map->op == OP_ISFINITE || map->op == OP_EXPONENT ||
                             map->op == OP_LDEXP || map->op == OP_RANDOM || map->op == OP_ENTRY;
    for (int i = 0; i < 3; i++) {
        const Node *operand = map->operands[i];
        expect(verifier, (operand != NULL) == (i < op_info(map->op)->arity), map,
               "has the wrong operand count");
        if (!operand)
            continue;
        expect(verifier, !node_is_array(operand) || shapes_equal(&operand->shape, &map->shape), map,
               "has an operand of another shape");
        const bf_type wanted = op_compares(map->op)            ? map->operands[0]->type
                               : map->op == OP_WHERE && i == 0 ? BF_BOOL
                                                               : map->type;
        expect(verifier, mixes_types || operand->type == wanted || complex_map_takes(map, i), map,
               "has an operand of another type");
    }
}

static void verify_node(Verifier *verifier, Node *node) {
    Node **inputs[MOST_INPUTS];
    for (int i = node_inputs(node, inputs); i-- > 0;)
        verify_use(verifier, *inputs[i]);
    for (int axis = 0; axis < node->shape.rank; axis++)
        expect(verifier, node->shape.capacity[axis] && node->shape.capacity[axis]->is_size, node,
               "has no capacity");
    const Node *first = node->operands[0];
    if (node->kind == NODE_MAP)
        verify_map(verifier, node);
    if (node->kind == NODE_IF || node->kind == NODE_CHECK)
        expect(verifier, first->type == BF_BOOL && !node_is_array(first), node, "needs a bool");
    if (node->kind == NODE_UPDATE)
        expect(verifier, shapes_equal(&first->shape, &node->shape) && node->operands[1]->type == first->type,
               node, "does not match its base");
    if (node->kind == NODE_SPARSE_PRODUCT || node->kind == NODE_EXTERN_PRODUCT)
        expect(verifier, first->shape.extent[0] == node->port->shape.extent[!node->transposed], node,
               "does not match its matrix");
}

static void set_visible(Verifier *verifier, const GPtrArray *nodes, bool visible) {
    FOR_EACH (Node, node, nodes) {
        verifier->visible[node->id] = visible;
        if (node_is_control(node))
            set_visible(verifier, node->results, visible);
    }
}

static void verify_region(Verifier *verifier, const Region *region) {
    FOR_EACH (Node, node, region->nodes) {
        verify_node(verifier, node);
        if (node_is_control(node)) {
            verify_flow(verifier, node->initial, node->carried, node);
            set_visible(verifier, node->carried, true);
            FOR_EACH_REGION (inner, node)
                verify_region(verifier, inner);
            set_visible(verifier, node->carried, false);
            set_visible(verifier, node->results, true);
        }
        verifier->visible[node->id] = true;
    }
    if (region->target) {
        expect(verifier, region_is_inside(region, region->target), region->target, "is left from outside it");
        verify_flow(verifier, region->values, region_destinations(region), region->target);
    }
    set_visible(verifier, region->nodes, false);
}

const char *graph_verify(const Graph *graph) {
    Verifier verifier = {graph, ARENA_ARRAY(graph->arena, bool, graph->node_count), NULL};
    verify_region(&verifier, graph->top);
    return verifier.problem;
}
