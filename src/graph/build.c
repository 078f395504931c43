#include "graph/build.h"

#include "graph/complex_map.h"
#include "graph/integer.h"

/* Sizes are written out wherever they are used, so their length is bounded. */
enum { LONGEST_FORMULA = 256 };

static bool has_formula_op(const Node *node) {
    return node->op == OP_ADD || node->op == OP_SUBTRACT || node->op == OP_MULTIPLY || node->op == OP_DIV ||
           node->op == OP_MOD || node->op == OP_MIN || node->op == OP_MAX;
}

static void note_whether_size(Node *node) {
    if (node->kind == NODE_CONSTANT) {
        node->is_size = node->type == BF_INT;
    } else if (node->kind == NODE_MAP && node->type == BF_INT && has_formula_op(node)) {
        node->formula_length = 2 + node->operands[0]->formula_length + node->operands[1]->formula_length;
        node->formula_length = MIN(node->formula_length, LONGEST_FORMULA);
        node->is_size = node->operands[0]->is_size && node->operands[1]->is_size &&
                        node->formula_length < LONGEST_FORMULA;
    }
}

/* Int scalars go as far out as their operands allow, so that an extent is visible wherever its array is. */
static Region *home_region(const Builder *builder, const Node *node) {
    if (node->kind == NODE_CONSTANT || node->kind == NODE_PARAMETER || node->is_size)
        return NULL;
    if (node->kind != NODE_MAP || node->type != BF_INT || node_is_array(node))
        return builder->region;
    Region *deepest = builder->graph->run->regions[0];
    for (int i = 0; i < op_info(node->op)->arity; i++) {
        Region *region = node->operands[i]->region;
        if (region && region->depth > deepest->depth)
            deepest = region;
    }
    return deepest;
}

Node *build_node(Builder *builder, Node prototype) {
    const bool shareable = prototype.kind != NODE_CHECK;
    Node *known = shareable ? g_hash_table_lookup(builder->graph->interned, &prototype) : NULL;
    if (known && node_is_visible(known))
        return known;
    /* A run-time extent stays within its capacity only after the checks before it. */
    const bool has_array_operand = prototype.kind != NODE_INDEX && !node_is_map(&prototype, OP_COPY);
    for (int axis = 0; !has_array_operand && axis < prototype.shape.rank; axis++)
        prototype.pinned |= !prototype.shape.extent[axis]->is_size;
    prototype.location = builder->location;
    prototype.call = builder->call;
    Node *node = graph_add(builder->graph, &prototype);
    note_whether_size(node);
    node->region = home_region(builder, node);
    if (node->region)
        g_ptr_array_add(node->region->nodes, node);
    if (shareable)
        g_hash_table_add(builder->graph->interned, node);
    return node;
}

Node *build_constant(Builder *builder, bf_type type, Number value) {
    return build_node(
        builder,
        (Node){.kind = NODE_CONSTANT, .type = type, .value = creall(value), .imaginary = cimagl(value)});
}

Node *build_int(Builder *builder, int64_t value) {
    return build_constant(builder, BF_INT, value);
}

Node *size_of_card(Graph *graph) {
    return build_node(&(Builder){.graph = graph}, (Node){.kind = NODE_PARAMETER,
                                                         .type = BF_INT,
                                                         .name = "multiprocessors",
                                                         .is_size = true,
                                                         .nonnegative = true});
}

Node *size_of_nonzeros(Graph *graph, Port *port) {
    return build_node(&(Builder){.graph = graph},
                      (Node){.kind = NODE_PARAMETER,
                             .type = BF_INT,
                             .port = port,
                             .name = arena_printf(graph->arena, "nnz(%s)", port->name),
                             .is_size = true,
                             .nonnegative = true});
}

Node *build_fill(Builder *builder, Node *value, Shape shape) {
    if (node_is_array(value) || shape.rank == 0)
        return value;
    return build_node(
        builder,
        (Node){.kind = NODE_MAP, .op = OP_COPY, .type = value->type, .shape = shape, .operands = {value}});
}

static Node *without_fill(Node *node) {
    return node && node_is_fill(node) ? node->operands[0] : node;
}

/* Only what gives the same bits for every input: so not 0*x, nor x + 0. */
static Node *simplify(Op op, bf_type type, Node *a, Node *b, Node *c) {
    switch (op) {
    case OP_CONVERT: return a->type == type ? a : NULL;
    case OP_MULTIPLY: return node_is_constant(a, 1) ? b : node_is_constant(b, 1) ? a : NULL;
    case OP_DIVIDE: return node_is_constant(b, 1) ? a : NULL;
    case OP_NOT: return node_is_map(a, OP_NOT) ? a->operands[0] : NULL;
    case OP_WHERE: return node_is_constant(a, 1) || b == c ? b : node_is_constant(a, 0) ? c : NULL;
    case OP_AND:
    case OP_OR: {
        const int neutral = op == OP_AND;
        if (node_is_constant(a, neutral) || node_is_constant(b, !neutral))
            return b;
        return node_is_constant(b, neutral) || node_is_constant(a, !neutral) || a == b ? a : NULL;
    }
    default: return NULL;
    }
}

static Number fold(const Node *map, const Number operands[3]) {
    if (map_is_complex(map))
        return number_round(map->type, complex_map_evaluate(map, operands));
    return op_evaluate_rounded(
        map->op, map->type, (long double[]){creall(operands[0]), creall(operands[1]), creall(operands[2])});
}

Node *build_map(Builder *builder, Op op, bf_type type, Node *a, Node *b, Node *c) {
    Node map = {.kind = NODE_MAP, .op = op, .type = type, .operands = {a, b, c}};
    Shape shape = {0};
    Number values[3] = {0};
    bool constant = true;
    for (int i = op_info(op)->arity; i-- > 0;) {
        if (node_is_array(map.operands[i]))
            shape = map.operands[i]->shape;
        Node *operand = map.operands[i] = without_fill(map.operands[i]);
        if (node_is_array(operand))
            map.shape = operand->shape;
        constant &= operand->kind == NODE_CONSTANT;
        values[i] = node_number(operand);
    }
    Node *simpler = map_is_complex(&map) ? complex_map_simplify(builder, &map) : NULL;
    if (simpler)
        return build_fill(builder, simpler, shape);
    Node *result = constant ? build_constant(builder, type, fold(&map, values))
                            : simplify(op, type, map.operands[0], map.operands[1], map.operands[2]);
    if (!result && !node_is_array(&map) && map.operands[0]->type == BF_INT)
        result = integer_simplify(builder, op, map.operands[0], map.operands[1]);
    return build_fill(builder, result ? result : build_node(builder, map), shape);
}

Node *build_binary(Builder *builder, Op op, Node *a, Node *b) {
    return build_map(builder, op, op_compares(op) ? BF_BOOL : a->type, a, b, NULL);
}

Node *build_convert(Builder *builder, Node *value, bf_type type) {
    return build_map(builder, OP_CONVERT, type, value, NULL, NULL);
}

Window window_identity(Builder *builder, int rank) {
    Window window = {0};
    for (int axis = 0; axis < rank; axis++) {
        window.start[axis] = build_int(builder, 0);
        window.step[axis] = build_int(builder, 1);
        window.axis[axis] = axis;
    }
    return window;
}

bool window_covers_exactly(Builder *builder, const Node *source, const Window *window, const Shape *shape) {
    const Window identity = window_identity(builder, source->shape.rank);
    return shapes_equal(&source->shape, shape) && windows_equal(window, &identity);
}

/* The window on the source of `inner` that shows what `outer` shows of `inner`. */
static Window compose(Builder *builder, const Node *inner, const Window *outer) {
    Window window = inner->window;
    for (int axis = 0; axis < inner->operands[0]->shape.rank; axis++) {
        const int through = inner->window.axis[axis];
        if (through == AXIS_FIXED)
            continue;
        Node *step = window.step[axis];
        Node *skipped = build_binary(builder, OP_MULTIPLY, step, outer->start[through]);
        window.start[axis] = build_binary(builder, OP_ADD, window.start[axis], skipped);
        window.axis[axis] = outer->axis[through];
        window.step[axis] = window.axis[axis] == AXIS_FIXED
                                ? NULL
                                : build_binary(builder, OP_MULTIPLY, step, outer->step[through]);
    }
    return window;
}

static Node *build_entries(Builder *builder, Node *matrix, Node *rows, Node *columns) {
    return build_node(builder, (Node){.kind = NODE_MAP,
                                      .op = OP_ENTRY,
                                      .type = matrix->type,
                                      .shape = rows->shape,
                                      .operands = {matrix, rows, columns}});
}

/* The indices are made outside all loops, whose passes they would seem to enlarge. */
Node *build_all_entries(Builder *builder, const Port *sparse) {
    Builder outermost = *builder;
    outermost.region = builder->graph->run->regions[0];
    Node *indices[2];
    for (int axis = 0; axis < 2; axis++)
        indices[axis] = build_broadcast(
            builder, build_index(&outermost, 0, shape_of_axis(&sparse->shape, axis)), axis, sparse->shape);
    return build_entries(builder, sparse->node, indices[0], indices[1]);
}

Node *build_view(Builder *builder, Node *source, Window window, Shape shape, bool pinned) {
    if (source->kind == NODE_VIEW)
        return build_view(builder, source->operands[0], compose(builder, source, &window), shape,
                          pinned || source->pinned);
    if (window_covers_exactly(builder, source, &window, &shape))
        return source;
    /* So that only the entries that are wanted are looked up, however large the slice that they are from. */
    if (node_is_map(source, OP_ENTRY) && source->shape.rank == 2)
        return build_entries(builder, source->operands[0],
                             build_view(builder, source->operands[1], window, shape, pinned),
                             build_view(builder, source->operands[2], window, shape, pinned));
    if (without_fill(source) != source)
        return build_fill(builder, without_fill(source), shape);
    return build_node(builder, (Node){.kind = NODE_VIEW,
                                      .type = source->type,
                                      .shape = shape,
                                      .operands = {source},
                                      .window = window,
                                      .pinned = pinned});
}

Node *build_update(Builder *builder, Node *base, Window window, Node *value) {
    if (window_covers_exactly(builder, base, &window, &value->shape))
        return value;
    if (value->kind == NODE_VIEW && value->operands[0] == base && windows_equal(&value->window, &window))
        return base;
    return build_node(builder, (Node){.kind = NODE_UPDATE,
                                      .type = base->type,
                                      .shape = base->shape,
                                      .operands = {base, value},
                                      .window = window,
                                      .pinned = true});
}

Node *shape_stored_rows(Graph *graph, const Shape *shape) {
    Builder *sizes = &(Builder){.graph = graph};
    if (!shape->below || !shape->above)
        return shape->capacity[0];
    Node *zero = build_int(sizes, 0);
    Node *width = build_binary(sizes, OP_ADD, build_binary(sizes, OP_MAX, shape->below, zero),
                               build_binary(sizes, OP_MAX, shape->above, zero));
    return build_binary(sizes, OP_ADD, width, build_int(sizes, 1));
}

Node *port_stored_extent(Graph *graph, const Port *port, int axis) {
    Builder *sizes = &(Builder){.graph = graph};
    Node *one = build_int(sizes, 1);
    Node *rows = port->shape.extent[0];
    if (axis >= port->shape.rank || (axis == 1 && port->storage == STORAGE_PACKED))
        return one;
    if (port->storage == STORAGE_PACKED)
        return build_binary(sizes, OP_DIV,
                            build_binary(sizes, OP_MULTIPLY, rows, build_binary(sizes, OP_ADD, rows, one)),
                            build_int(sizes, 2));
    return axis == 0 ? shape_stored_rows(graph, &port->shape) : port->shape.extent[1];
}

Shape shape_of_axis(const Shape *shape, int axis) {
    return (Shape){.rank = 1, .extent = {shape->extent[axis]}, .capacity = {shape->capacity[axis]}};
}

Shape shape_join(const Shape *rows, const Shape *cols) {
    return (Shape){.rank = 2,
                   .extent = {rows->extent[0], cols->extent[0]},
                   .capacity = {rows->capacity[0], cols->capacity[0]}};
}

Shape shape_transposed(const Shape *shape) {
    return (Shape){.rank = 2,
                   .extent = {shape->extent[1], shape->extent[0]},
                   .capacity = {shape->capacity[1], shape->capacity[0]},
                   .below = shape->above,
                   .above = shape->below};
}

Node *build_transpose(Builder *builder, Node *matrix) {
    Window window = window_identity(builder, 2);
    window.axis[0] = 1;
    window.axis[1] = 0;
    return build_view(builder, matrix, window, shape_transposed(&matrix->shape), false);
}

Shape shape_of_diagonal(Builder *builder, const Shape *shape) {
    return (Shape){.rank = 1,
                   .extent = {build_binary(builder, OP_MIN, shape->extent[0], shape->extent[1])},
                   .capacity = {build_binary(builder, OP_MIN, shape->capacity[0], shape->capacity[1])}};
}

Node *build_diagonal(Builder *builder, Node *matrix) {
    Window window = window_identity(builder, 2);
    window.axis[1] = 0;
    return build_view(builder, matrix, window, shape_of_diagonal(builder, &matrix->shape), false);
}

Node *build_broadcast(Builder *builder, Node *vector, int axis, Shape shape) {
    Window window = window_identity(builder, 1);
    window.axis[0] = axis;
    return build_view(builder, vector, window, shape, false);
}

Node *build_index(Builder *builder, int axis, Shape shape) {
    return build_node(builder, (Node){.kind = NODE_INDEX, .type = BF_INT, .shape = shape, .axis = axis});
}

Node *build_compare_indices(Builder *builder, Op op, Shape shape) {
    Node *row = build_index(builder, 0, shape);
    Node *col = build_index(builder, 1, shape);
    return build_binary(builder, op, row, col);
}

Node *build_open(Builder *builder, NodeKind kind, Node *condition) {
    Arena *arena = builder->graph->arena;
    return graph_add(builder->graph, &(Node){.kind = kind,
                                             .operands = {condition},
                                             .results = arena_list(arena),
                                             .carried = arena_list(arena),
                                             .initial = arena_list(arena),
                                             .location = builder->location,
                                             .call = builder->call,
                                             .region = builder->region});
}

Region *build_enter(Builder *builder, Node *control) {
    Arena *arena = builder->graph->arena;
    Region *region =
        ARENA_NEW(arena, Region, .owner = control, .parent = builder->region, .nodes = arena_list(arena),
                  .values = arena_list(arena), .depth = builder->region->depth + 1, .open = true);
    control->regions[control->regions[0] != NULL] = region;
    return builder->region = region;
}

void build_leave(Builder *builder) {
    builder->region->open = false;
    builder->region = builder->region->parent;
}

void build_close(Builder *builder, Node *control) {
    g_ptr_array_add(builder->region->nodes, control);
}

Node *build_phi(Builder *builder, Node *control, const Node *like, bool carried) {
    Node *phi = graph_add(builder->graph, &(Node){.kind = NODE_PHI,
                                                  .type = like->type,
                                                  .shape = like->shape,
                                                  .owner = control,
                                                  .location = control->location,
                                                  .region = carried ? control->regions[0] : control->region});
    g_ptr_array_add(carried ? control->carried : control->results, phi);
    return phi;
}

void build_splice(Builder *builder, Region *from, guint count) {
    for (guint i = 0; i < count; i++) {
        Node *node = from->nodes->pdata[i];
        node->region = builder->region;
        if (node_is_control(node))
            FOR_EACH (Node, phi, node->results)
                phi->region = builder->region;
        g_ptr_array_add(builder->region->nodes, node);
    }
    g_ptr_array_remove_range(from->nodes, 0, count);
}
