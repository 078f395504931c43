#include "reference/reference.h"

#include "reference/last_use.h"
#include "reference/primitive.h"
#include "reference/rounding.h"

#include <inttypes.h>

/* A matrix is stored once its rule is longer than this, or `X = X + X` would double the work each time. */
enum { COSTLIEST_RULE = 64 };

/* What a node evaluated to. */
typedef struct Slot {
    Number scalar;
    Tensor *tensor;
    bool known; /* for sizes, which are in no region and are evaluated when first read */
} Slot;

typedef struct Interpreter {
    Arena *arena;
    const Graph *graph;
    const Argument *arguments;
    const int64_t *port_values;
    int trial;
    Slot *slots; /* by node id */
    GHashTable *last_uses;
    SparseArray *(*prepared)[2][2]; /* by port, whether it has other values, and whether it is transposed */
    GArray *moving;                 /* Slot: the values of a jump, on their way */
    GError **error;
} Interpreter;

/* Values */

static Number scalar_of(Interpreter *interpreter, const Node *node) {
    Slot *slot = &interpreter->slots[node->id];
    if (node->kind == NODE_CONSTANT)
        return node_number(node);
    if (node->is_size && !slot->known)
        *slot = (Slot){size_evaluate(interpreter->graph, node, interpreter->port_values), .known = true};
    return slot->scalar;
}

static int64_t int_of(Interpreter *interpreter, const Node *node) {
    return node ? (int64_t)creall(scalar_of(interpreter, node)) : 0;
}

/* The caller gets a reference: at a last use, the one that the slot held. */
static Slot take(Interpreter *interpreter, Node *const *place) {
    if (!node_is_array(*place))
        return (Slot){.scalar = scalar_of(interpreter, *place)};
    Tensor **held = &interpreter->slots[(*place)->id].tensor;
    const bool last = g_hash_table_contains(interpreter->last_uses, place);
    return (Slot){.tensor = last ? g_steal_pointer(held) : tensor_retain(*held)};
}

static bool set(Interpreter *interpreter, const Node *node, Slot value) {
    tensor_release(interpreter->slots[node->id].tensor);
    interpreter->slots[node->id] = value;
    return value.tensor || !node_is_array(node);
}

static bool set_tensor(Interpreter *interpreter, const Node *node, Tensor *tensor) {
    return set(interpreter, node, (Slot){.tensor = tensor});
}

static void evaluate_extents(Interpreter *interpreter, const Shape *shape, int64_t extent[2]) {
    for (int axis = 0; axis < 2; axis++)
        extent[axis] = axis < shape->rank ? MAX(int_of(interpreter, shape->extent[axis]), 0) : 1;
}

static Band band_of(const Interpreter *interpreter, const Node *array) {
    return band_evaluate(interpreter->graph, &array->shape, interpreter->port_values);
}

static Tensor *allocate_result(Interpreter *interpreter, const Node *node) {
    int64_t extent[2];
    evaluate_extents(interpreter, &node->shape, extent);
    return tensor_allocate(extent, interpreter->error);
}

/* Only matrices are worth leaving as rules. */
static bool set_rule(Interpreter *interpreter, const Node *node, Tensor *rule) {
    rule->node = node;
    rule->trial = interpreter->trial;
    evaluate_extents(interpreter, &node->shape, rule->extent);
    g_autoptr(Tensor) tensor = tensor_from_rule(rule);
    if (!node_is_array(node))
        return set(interpreter, node, (Slot){.scalar = tensor_get(tensor, 0, 0)});
    if (node->shape.rank == 2 && tensor->cost <= COSTLIEST_RULE)
        return set_tensor(interpreter, node, g_steal_pointer(&tensor));
    return set_tensor(interpreter, node, tensor_make_writable(g_steal_pointer(&tensor), interpreter->error));
}

/* Failures */

static bool fail_check(Interpreter *interpreter, const bf_check *check, bf_status status, const Node *first,
                       const Node *second) {
    const Node *values[2] = {first, second};
    g_autoptr(GString) shown = g_string_new(NULL);
    for (int i = 0; i < 2; i++)
        if (check->labels[i])
            g_string_append_printf(shown, "%s%s = %" PRId64, shown->len ? ", " : " (", check->labels[i],
                                   int_of(interpreter, values[i]));
    g_set_error(interpreter->error, RUN_ERROR, status, "%s%s%s", check->text, shown->str,
                shown->len ? ")" : "");
    return false;
}

static bool check_requirements(Interpreter *interpreter) {
    FOR_EACH (Requirement, requirement, interpreter->graph->requirements) {
        const int64_t left = int_of(interpreter, requirement->left);
        const int64_t right = int_of(interpreter, requirement->right);
        if (requirement->relation == BF_EQUAL ? left != right : left > right)
            return fail_check(interpreter, requirement->check, BF_INVALID_ARGUMENT, requirement->left,
                              requirement->right);
    }
    return true;
}

/* Nodes */

static bool run_rule(Interpreter *interpreter, const Node *node, TensorKind kind) {
    Tensor *tensors[3] = {0};
    Number scalars[3] = {0};
    for (int i = 0; i < 3 && node->operands[i]; i++) {
        const Slot operand = take(interpreter, &node->operands[i]);
        tensors[i] = operand.tensor;
        scalars[i] = operand.scalar;
    }
    if (!node_is_array(node))
        return set(interpreter, node, (Slot){.scalar = map_evaluate(node, interpreter->trial, scalars)});
    return set_rule(interpreter, node,
                    &(Tensor){kind, .operands = {tensors[0], tensors[1], tensors[2]},
                              .scalars = {scalars[0], scalars[1], scalars[2]}});
}

/* The checks before a view or an update keep it inside `source`. If not, the fault is the checker's. */
static Placement place_window(Interpreter *interpreter, const Node *node, const Tensor *source) {
    Placement placement = {0};
    for (int axis = 0; axis < node->operands[0]->shape.rank; axis++) {
        placement.axis[axis] = node->window.axis[axis];
        placement.start[axis] = int_of(interpreter, node->window.start[axis]);
        if (node->window.axis[axis] != AXIS_FIXED)
            placement.step[axis] = int_of(interpreter, node->window.step[axis]);
    }
    int64_t extent[2];
    evaluate_extents(interpreter, node_domain(node), extent);
    if (!placement_fits(&placement, extent, source))
        g_error("%s: no check keeps %s inside its array", location_brief(interpreter->arena, node->location),
                node_label(interpreter->arena, node));
    return placement;
}

static bool run_view(Interpreter *interpreter, const Node *node) {
    Tensor *source = take(interpreter, &node->operands[0]).tensor;
    return set_rule(
        interpreter, node,
        &(Tensor){TENSOR_VIEW, .operands = {source}, .placement = place_window(interpreter, node, source)});
}

static bool run_update(Interpreter *interpreter, const Node *node) {
    g_autoptr(Tensor) base = take(interpreter, &node->operands[0]).tensor;
    const Slot value = take(interpreter, &node->operands[1]);
    /* The value first: as a rule it may hold the base, which would then have to be copied. */
    g_autoptr(Tensor) block = value.tensor ? tensor_make_writable(value.tensor, interpreter->error) : NULL;
    if ((value.tensor && !block) || !(base = tensor_make_writable(base, interpreter->error)))
        return false;
    const Placement placement = place_window(interpreter, node, base);
    for (int64_t column = 0; column < (block ? block->extent[1] : 1); column++)
        for (int64_t row = 0; row < (block ? block->extent[0] : 1); row++) {
            const int64_t at = placement_index(&placement, 0, row, column) +
                               placement_index(&placement, 1, row, column) * base->extent[0];
            base->elements[at] = block ? tensor_get(block, row, column) : value.scalar;
        }
    return set_tensor(interpreter, node, g_steal_pointer(&base));
}

static bool run_reduce(Interpreter *interpreter, const Node *node) {
    g_autoptr(Tensor) source = take(interpreter, &node->operands[0]).tensor;
    return set(interpreter, node,
               (Slot){.scalar = primitive_reduce(node, interpreter->trial, source,
                                                 band_of(interpreter, node->operands[0]))});
}

static bool run_axis_sum(Interpreter *interpreter, const Node *node) {
    g_autoptr(Tensor) matrix = take(interpreter, &node->operands[0]).tensor;
    Tensor *result = allocate_result(interpreter, node);
    if (result)
        primitive_axis_sum(node, interpreter->trial, matrix, band_of(interpreter, node->operands[0]), result);
    return set_tensor(interpreter, node, result);
}

static bool run_solve(Interpreter *interpreter, const Node *node) {
    g_autoptr(Tensor) triangle = take(interpreter, &node->operands[0]).tensor;
    Tensor *right_side = take(interpreter, &node->operands[1]).tensor;
    g_autoptr(Tensor) diagonal = take(interpreter, &node->operands[2]).tensor;
    Tensor *x = tensor_make_writable(right_side, interpreter->error);
    if (x)
        primitive_solve(node, interpreter->trial, triangle, band_of(interpreter, node->operands[0]), diagonal,
                        x);
    return set_tensor(interpreter, node, x);
}

static const SparseArray *prepared_matrix(Interpreter *interpreter, const Node *node) {
    const guint port = graph_port_position(interpreter->graph, node->port);
    const SparseArray *given = interpreter->arguments[port].sparse;
    SparseArray **matrix = &interpreter->prepared[port][node_own_values(node) != NULL][node->transposed];
    if (!*matrix)
        *matrix = arena_adopt_sparse(
            interpreter->arena,
            node_own_values(node)
                ? primitive_sparse_places(given, node->transposed, interpreter->error)
                : primitive_sparse_prepare(given, node->port->type, node->transposed, interpreter->error));
    return *matrix;
}

/* A product, or else the diagonal. A sparse matrix stands in for an extern operator. */
static bool run_sparse(Interpreter *interpreter, const Node *node) {
    const SparseArray *matrix = prepared_matrix(interpreter, node);
    Tensor *result = matrix ? allocate_result(interpreter, node) : NULL;
    const bool is_product = node->kind == NODE_SPARSE_PRODUCT || node->kind == NODE_EXTERN_PRODUCT;
    g_autoptr(Tensor) source = is_product ? take(interpreter, &node->operands[0]).tensor : NULL;
    g_autoptr(Tensor) values =
        node_own_values(node) ? take(interpreter, &node->operands[is_product]).tensor : NULL;
    if (result && is_product)
        primitive_sparse_product(node, interpreter->trial, matrix, values, source, result);
    else if (result)
        primitive_sparse_diagonal(node, interpreter->trial, matrix, values, result);
    return set_tensor(interpreter, node, result);
}

static bool run_entries(Interpreter *interpreter, const Node *node) {
    Tensor rule = {TENSOR_MAP, .matrix = prepared_matrix(interpreter, node->operands[0])};
    if (!rule.matrix)
        return false;
    for (int i = 1; i < 3; i++) {
        const Slot indices = take(interpreter, &node->operands[i]);
        rule.operands[i] = indices.tensor;
        rule.scalars[i] = indices.scalar;
    }
    return set_rule(interpreter, node, &rule);
}

/* A guard only allows work to be skipped, so it is not looked at. */
static bool run_node(Interpreter *interpreter, const Node *node) {
    switch (node->kind) {
    case NODE_MAP:
        return node->op == OP_ENTRY ? run_entries(interpreter, node)
                                    : run_rule(interpreter, node, TENSOR_MAP);
    case NODE_INDEX: return run_rule(interpreter, node, TENSOR_INDEX);
    case NODE_RESHAPE: return run_rule(interpreter, node, TENSOR_RESHAPE);
    case NODE_SHIFT: return run_rule(interpreter, node, TENSOR_SHIFT);
    case NODE_VIEW: return run_view(interpreter, node);
    case NODE_UPDATE: return run_update(interpreter, node);
    case NODE_REDUCE: return run_reduce(interpreter, node);
    case NODE_AXIS_SUM: return run_axis_sum(interpreter, node);
    case NODE_SOLVE: return run_solve(interpreter, node);
    case NODE_EXTERN_PRODUCT:
    case NODE_SPARSE_PRODUCT:
    case NODE_SPARSE_DIAGONAL: return run_sparse(interpreter, node);
    case NODE_CHECK:
        return scalar_of(interpreter, node->operands[0]) != 0 ||
               fail_check(interpreter, node->check, node->check->status, node->operands[1],
                          node->operands[2]);
    default: g_assert_not_reached();
    }
}

/* Control */

/* All are read before any is written. What a loop carries is stored, or its rule would grow with each turn.
 */
static bool move_values(Interpreter *interpreter, const GPtrArray *values, const GPtrArray *phis,
                        bool carried) {
    Slot *moving = (Slot *)g_array_set_size(interpreter->moving, values->len)->data;
    for (guint i = 0; i < values->len; i++)
        moving[i] = take(interpreter, (Node *const *)&values->pdata[i]);
    bool moved = true;
    FOR_EACH (Node, phi, phis) {
        Slot value = moving[phi_at];
        if (moved && carried && value.tensor && value.tensor->cost > 0)
            value.tensor = tensor_make_writable(value.tensor, interpreter->error);
        moved &= set(interpreter, phi, value);
    }
    return moved;
}

static const Region *run_region(Interpreter *interpreter, const Region *region);

/* These two return the region whose jump ended them, or NULL after a failure. */
static const Region *run_control(Interpreter *interpreter, const Node *control) {
    const bool otherwise = control->kind == NODE_IF && scalar_of(interpreter, control->operands[0]) == 0;
    if (!move_values(interpreter, control->initial, control->carried, true))
        return NULL;
    const Region *jump = NULL;
    do
        jump = run_region(interpreter, control->regions[otherwise]);
    while (jump && jump->target == control && jump->repeats);
    return jump;
}

static const Region *run_region(Interpreter *interpreter, const Region *region) {
    FOR_EACH (Node, node, region->nodes) {
        if (node_is_control(node)) {
            const Region *jump = run_control(interpreter, node);
            if (!jump || jump->target != node)
                return jump;
        } else if (!run_node(interpreter, node)) {
            return NULL;
        }
    }
    const bool moved = !region->target ||
                       move_values(interpreter, region->values, region_destinations(region), region->repeats);
    return moved ? region : NULL;
}

/* Calls */

static void bind_arguments(Interpreter *interpreter) {
    FOR_EACH (Port, port, interpreter->graph->ports) {
        const DenseArray *array = interpreter->arguments[port_at].dense;
        if (!array || !port->node)
            continue;
        Slot *slot = &interpreter->slots[port->node->id];
        Tensor rule = {TENSOR_ARGUMENT, .argument = array, .node = port->node};
        port_shape_extents(port, array, rule.extent);
        if (port->shape.rank > 0)
            slot->tensor = tensor_from_rule(&rule);
        else
            slot->scalar = dense_number(array, 0);
    }
}

static bool bind_extern_diagonals(Interpreter *interpreter) {
    FOR_EACH (Port, port, interpreter->graph->ports)
        if (port->kind == BF_PARAMETER_EXTERN && !run_sparse(interpreter, port->node))
            return false;
    return true;
}

static DenseArray *round_result(Interpreter *interpreter, const Port *port, const DenseArray *given,
                                const Node *node) {
    const Slot *slot = &interpreter->slots[node->id];
    int64_t extent[2];
    port_shape_extents(port, given, extent);
    const Band band = band_evaluate(interpreter->graph, &port->shape, interpreter->port_values);
    DenseArray *array = dense_copy(given, interpreter->error);
    for (int64_t column = 0; array && column < extent[1]; column++) {
        const Span rows = band_column(band, column, extent[0]);
        for (int64_t row = rows.first; row < rows.end; row++)
            dense_set(array, port_element_at(port, array, row, column),
                      slot->tensor ? tensor_get(slot->tensor, row, column) : slot->scalar);
    }
    return array;
}

static DenseArray **collect_results(Interpreter *interpreter, Arena *arena) {
    const Graph *graph = interpreter->graph;
    DenseArray **results = ARENA_ARRAY(arena, DenseArray *, graph->ports->len);
    guint written = 0;
    FOR_EACH (Port, port, graph->ports) {
        if (!port->written)
            continue;
        results[port_at] =
            arena_adopt_dense(arena, round_result(interpreter, port, interpreter->arguments[port_at].dense,
                                                  graph->run->results->pdata[written++]));
        if (!results[port_at])
            return NULL;
    }
    return results;
}

DenseArray **reference_run_trial(Arena *arena, const Graph *graph, const Argument *arguments, int trial,
                                 GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    g_autoptr(GArray) moving = g_array_new(FALSE, FALSE, sizeof(Slot));
    Interpreter interpreter = {
        .arena = scratch,
        .graph = graph,
        .arguments = arguments,
        .port_values = argument_port_values(scratch, graph, arguments),
        .trial = trial,
        .slots = ARENA_ARRAY(scratch, Slot, graph->node_count),
        .last_uses = last_uses_find(scratch, graph),
        .prepared = arena_zeroed(scratch, graph->ports->len, sizeof *interpreter.prepared),
        .moving = moving,
        .error = error,
    };
    bind_arguments(&interpreter);
    const bool finished = check_requirements(&interpreter) && bind_extern_diagonals(&interpreter) &&
                          run_region(&interpreter, graph->top);
    DenseArray **results = finished ? collect_results(&interpreter, arena) : NULL;
    for (int id = 0; id < graph->node_count; id++)
        tensor_release(interpreter.slots[id].tensor);
    return results;
}

DenseArray **reference_run(Arena *arena, const Graph *graph, const Argument *arguments, GError **error) {
    return reference_run_trial(arena, graph, arguments, TRIAL_PRECISE, error);
}
