/* An export: its parameters become the ports of the C interface, and its body the graph. */
#include "check/checker.h"

GPtrArray *script_exports(Arena *arena, const Script *script) {
    GPtrArray *exports = arena_list(arena);
    FOR_EACH (Stmt, item, script->main->items)
        if (item->kind == STMT_DEF && item->function->exported)
            g_ptr_array_add(exports, item->function);
    return exports;
}

/* The ports that are made so far, by parameter, and the sizes. */
typedef struct Interface {
    Checker *checker;
    const Function *function;
    GPtrArray *sizes;
    Port **ports;
} Interface;

static Port *new_port(Checker *checker, Port prototype) {
    Port *port = arena_copy(checker->arena, &prototype, sizeof prototype);
    const Shape shape = port->kind == BF_PARAMETER_SPARSE ? (Shape){0}
                        : port->kind == BF_PARAMETER_EXTERN
                            ? shape_of_diagonal(&checker->builder, &port->shape)
                            : port->shape;
    port->node = build_node(
        &checker->builder, (Node){.kind = NODE_PARAMETER,
                                  .type = port->type,
                                  .port = port,
                                  .name = port->name,
                                  .shape = shape,
                                  .is_size = port->at_create && port->type == BF_INT && port->shape.rank == 0,
                                  .nonnegative = port->kind == BF_PARAMETER_SIZE});
    return port;
}

static Port *port_of_type(Checker *checker, const char *name, Location location, Mode mode, Type type) {
    static const bf_parameter_kind kinds[] = {BF_PARAMETER_SCALAR, BF_PARAMETER_VECTOR, BF_PARAMETER_MATRIX};
    for (int axis = 0; axis < type.shape.rank; axis++) {
        if (!type.shape.extent[axis]->is_size)
            check_fail(checker, location,
                       "the size '%s' of '%s' must be known at create; declare what it uses 'setup'",
                       scalar_text(checker->arena, type.shape.extent[axis]), name);
        type.shape.capacity[axis] = type.shape.extent[axis];
        /* Create refuses a negative size. */
        type.shape.extent[axis]->nonnegative = true;
    }
    Shape stored = type.form.is_transposed ? shape_transposed(&type.shape) : type.shape;
    stored.below = type.form.below;
    stored.above = type.form.above;
    return new_port(checker, (Port){.name = name,
                                    .location = location,
                                    .type = type.element,
                                    .enumeration = type.enumeration,
                                    .kind = type.kind == TYPE_SPARSE          ? BF_PARAMETER_SPARSE
                                            : type.kind == TYPE_OPERATOR      ? BF_PARAMETER_EXTERN
                                            : type.storage == STORAGE_STRIDED ? BF_PARAMETER_STRIDED
                                            : type.storage == STORAGE_PACKED  ? BF_PARAMETER_PACKED
                                                                              : kinds[type.shape.rank],
                                    .storage = type.storage,
                                    .is_rowmajor = type.form.is_transposed,
                                    .at_create = type.kind != TYPE_DATA || mode == MODE_SETUP,
                                    .read = mode != MODE_OUT,
                                    .written = mode_writes(mode),
                                    .shape = stored});
}

static Port *bind_to_port(Interface *interface, guint at, Type type) {
    Checker *checker = interface->checker;
    const Parameter *parameter = interface->function->parameters->pdata[at];
    Port *port = interface->ports[at] =
        port_of_type(checker, parameter->name, parameter->location, parameter->mode, type);
    Value value = {.kind = VALUE_DATA,
                   .node = form_expand(checker, type.form, port->node),
                   .enumeration = port->enumeration};
    if (port_is_operator(port))
        value = linear_from_port(checker, port);
    parameter_bind(checker, parameter, value, type.form, parameter->location);
    return port;
}

static void bind_to_expression(Checker *checker, const Parameter *parameter, const Expr *expr) {
    const Value value = check_expression(checker, expr);
    const Type type = type_of(checker, value);
    parameter_infer_sizes(checker, parameter, &type.shape, true);
    parameter_bind(checker, parameter, value, (Form){0}, expr->location);
}

static bool mentions(const Expr *expr, const char *name) {
    if (!expr)
        return false;
    if (expr->items)
        FOR_EACH (Expr, item, expr->items)
            if (mentions(item, name))
                return true;
    return (expr->kind == EXPR_NAME && g_str_equal(expr->text, name)) || mentions(expr->left, name) ||
           mentions(expr->right, name);
}

/* To give a size that only this parameter has is to ask for the parameter. */
static bool is_given_a_size(const Checker *checker, const Parameter *parameter) {
    if (!parameter->type->sizes)
        return false;
    FOR_EACH (Expr, size, parameter->type->sizes) {
        bool is_its_own = size->kind == EXPR_NAME && setting_find(checker->options->arguments, size->text);
        FOR_EACH (Parameter, other, checker->frame->closure->function->parameters)
            is_its_own = is_its_own && !g_str_equal(other->name, size->text) &&
                         (other == parameter ||
                          !mentions(&(Expr){.kind = EXPR_LIST, .items = other->type->sizes}, size->text));
        if (is_its_own)
            return true;
    }
    return false;
}

static bool is_left_out(const Checker *checker, const Parameter *parameter) {
    return checker->options->arguments && parameter->default_value && parameter->mode != MODE_OUT &&
           !setting_find(checker->options->arguments, parameter->name) &&
           !(parameter->mode == MODE_INOUT && is_given_a_size(checker, parameter));
}

/* Whether a default can be had without looking at any other parameter. */
static bool stands_alone(const Checker *checker, const Expr *expr) {
    if (!expr)
        return true;
    if (expr->kind == EXPR_NAME && variable_find(checker, expr->text))
        return false;
    if (expr->items)
        FOR_EACH (Expr, item, expr->items)
            if (!stands_alone(checker, item))
                return false;
    return stands_alone(checker, expr->left) && stands_alone(checker, expr->right);
}

static void bind_data(Interface *interface, guint at) {
    Checker *checker = interface->checker;
    const Parameter *parameter = interface->function->parameters->pdata[at];
    Node *default_value = NULL;
    if (parameter->default_value && !parameter->type->sizes &&
        stands_alone(checker, parameter->default_value)) {
        const Value value = check_expression(checker, parameter->default_value);
        default_value = value_coerce(checker, parameter->default_value->location, value,
                                     type_resolve(checker, parameter->type),
                                     arena_printf(checker->arena, "parameter '%s'", parameter->name), false)
                            .node;
        default_value = default_value->kind == NODE_CONSTANT ? default_value : NULL;
    }
    if (!default_value && is_left_out(checker, parameter))
        bind_to_expression(checker, parameter, parameter->default_value);
    else
        bind_to_port(interface, at, type_resolve(checker, parameter->type))->default_value = default_value;
}

/* What an operator is bound to, or NULL if it is an argument: then `type` says of which kind. An extern
   one stays an operator. */
static const Expr *operator_binding(Checker *checker, const Parameter *parameter, Type *type) {
    Setting *binding = setting_find(checker->options->bindings, parameter->name);
    const Expr *expr = binding ? check_parse_setting(checker, "--bind", binding) : parameter->default_value;
    if (!binding && setting_find(checker->options->arguments, parameter->name))
        expr = NULL;
    const char *word = expr && expr->kind == EXPR_NAME ? expr->text : "";
    if (g_str_equal(word, "extern"))
        return NULL;
    type->kind = g_str_equal(word, "matrix") ? TYPE_DATA : TYPE_SPARSE;
    return g_str_equal(word, "matrix") || g_str_equal(word, "sparse") ? NULL : expr;
}

static void bind_const(Checker *checker, const Parameter *parameter) {
    Setting *define = setting_find(checker->options->defines, parameter->name);
    if (!define && !parameter->default_value)
        check_fail(checker, parameter->location, "'const %s' needs a default, or -D %s=VALUE",
                   parameter->name, parameter->name);
    bind_to_expression(checker, parameter,
                       define ? check_parse_setting(checker, "-D", define) : parameter->default_value);
}

static void declare_sizes_in(Interface *interface, const GPtrArray *sizes) {
    Checker *checker = interface->checker;
    if (!sizes)
        return;
    FOR_EACH (Expr, size, sizes) {
        const GPtrArray *names = parameter_unknown_sizes(checker, size);
        FOR_EACH (char, name, names) {
            Port *port = new_port(checker, (Port){.name = name,
                                                  .location = size->location,
                                                  .kind = BF_PARAMETER_SIZE,
                                                  .type = BF_INT,
                                                  .at_create = true,
                                                  .read = true});
            g_ptr_array_add(interface->sizes, port);
            size_define(checker, name, port->node);
        }
    }
}

static void declare_sizes(Interface *interface, const TypeSyntax *type) {
    if (!type)
        return;
    declare_sizes_in(interface, qualifier_band(interface->checker, type));
    declare_sizes_in(interface, type->sizes);
}

/* Each round may use the ones before: so an operator may be bound to an expression of later parameters. */
typedef enum Round { ROUND_SCALARS, ROUND_ARRAYS, ROUND_DEFAULTS, ROUND_OPERATORS } Round;

static void bind_in_round(Interface *interface, guint at, Round round) {
    Checker *checker = interface->checker;
    const Parameter *parameter = interface->function->parameters->pdata[at];
    Type type = type_resolve_kind(checker, parameter->type);
    checker->builder.location = parameter->location;
    checker->builder.call++;
    if (parameter->mode == MODE_CONST) {
        if (round == ROUND_SCALARS)
            bind_const(checker, parameter);
    } else if (type.kind == TYPE_OPERATOR) {
        const Expr *expr = operator_binding(checker, parameter, &type);
        if (expr && round == ROUND_OPERATORS) {
            bind_to_expression(checker, parameter, expr);
        } else if (!expr && round == ROUND_ARRAYS) {
            type.shape = type_resolve(checker, parameter->type).shape;
            bind_to_port(interface, at, type);
        }
    } else {
        const bool waits = is_left_out(checker, parameter) &&
                           (type.shape.rank || !stands_alone(checker, parameter->default_value));
        if (round == (waits && parameter->mode != MODE_SETUP ? ROUND_DEFAULTS
                      : type.shape.rank                      ? ROUND_ARRAYS
                                                             : ROUND_SCALARS))
            bind_data(interface, at);
    }
}

static void bind_parameters(Interface *interface) {
    Checker *checker = interface->checker;
    const GPtrArray *parameters = interface->function->parameters;
    FOR_EACH (Parameter, parameter, parameters)
        parameter_declare(checker, parameter);
    FOR_EACH (Parameter, parameter, parameters)
        if (!is_left_out(checker, parameter))
            declare_sizes(interface, parameter->type);
    declare_sizes(interface, interface->function->result);
    for (Round round = ROUND_SCALARS; round <= ROUND_OPERATORS; round++)
        for (guint at = 0; at < parameters->len; at++)
            bind_in_round(interface, at, round);
}

static void list_ports(const Interface *interface, Graph *graph) {
    g_ptr_array_extend(graph->ports, interface->sizes, NULL, NULL);
    for (int group = 0; group < 3; group++)
        for (guint at = 0; at <= interface->function->parameters->len; at++) {
            Port *port = interface->ports[at];
            if (port && group == (port_is_operator(port) ? 0 : port->at_create ? 1 : 2))
                g_ptr_array_add(graph->ports, port);
        }
}

/* The last port, if the export has a result. */
static Port *result_port(Checker *checker, const Function *function) {
    if (!function->result)
        return NULL;
    if (checker->frame->result_type.kind != TYPE_DATA)
        check_fail(checker, function->result->location,
                   "an export cannot return a sparse matrix or an operator");
    const char *name = "result";
    FOR_EACH (Parameter, parameter, function->parameters)
        if (g_str_equal(parameter->name, "result"))
            name = "return_value";
    return port_of_type(checker, name, function->result->location, MODE_OUT, checker->frame->result_type);
}

static void connect_outputs(const Interface *interface, const Junction *exit) {
    Checker *checker = interface->checker;
    const guint count = interface->function->parameters->len;
    for (guint at = 0; at <= count; at++) {
        const Port *port = interface->ports[at];
        if (!port || !port->written)
            continue;
        build_phi(&checker->builder, exit->control, port->node, false)->name = port->name;
        FOR_EACH (Edge, edge, exit->edges)
            g_ptr_array_add(edge->region->values,
                            at < count ? g_array_index(edge->state, Value, at).node : edge->result.node);
    }
}

static void build_graph(Checker *checker, const Function *function) {
    Builder *builder = &checker->builder;
    Graph *graph = builder->graph;
    graph->prepare = build_open(builder, NODE_BLOCK, NULL);
    build_enter(builder, graph->prepare)->target = graph->prepare;
    build_leave(builder);
    build_close(builder, graph->prepare);

    const Closure closure = {.function = function, .module = scope_of_module(checker, checker->script->main)};
    frame_push(checker, &closure, function->location);
    Junction exit = flow_open(checker, NODE_BLOCK, NULL);
    graph->run = exit.control;
    flow_enter(checker, &exit);
    Interface interface = {checker, function, arena_list(checker->arena),
                           ARENA_ARRAY(checker->arena, Port *, function->parameters->len + 1)};
    bind_parameters(&interface);
    check_body(checker, &exit);
    interface.ports[function->parameters->len] = result_port(checker, function);
    connect_outputs(&interface, &exit);
    build_close(builder, graph->run);
    list_ports(&interface, graph);
    graph_index(graph);
}

Graph *check_export(Arena *arena, const Script *script, const Function *function, const CheckOptions *options,
                    GError **error) {
    Graph *graph = graph_new(arena, function->name, function->location);
    Checker *checker =
        ARENA_NEW(arena, Checker, .arena = arena, .script = script, .options = options, .error = error,
                  .builder = {.graph = graph, .region = graph->top, .location = function->location},
                  .module_scopes = arena_table(arena, NULL, NULL), .origins = arena_table(arena, NULL, NULL));
    /* The arena owns all that the checker makes, so an error can leave at once. */
    if (setjmp(checker->failure))
        return NULL;
    build_graph(checker, function);
    return graph;
}
