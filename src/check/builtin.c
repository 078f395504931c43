/* The functions and constants that cannot be written in the language itself. */
#include "check/checker.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct Builtin Builtin;

typedef struct Call {
    Checker *checker;
    Builder *builder;
    Location location;
    const Builtin *builtin;
    const Expr **arguments; /* NULL where an optional one is left out */
} Call;

struct Builtin {
    const char *name;
    const char *parameters; /* separated by spaces */
    int required;
    int detail; /* which of several related functions, for `evaluate` */
    Value (*evaluate)(const Call *call);
};

static Value data_argument(const Call *call, int at) {
    return check_data(call->checker, call->arguments[at]);
}

static Value optional_argument(const Call *call, int at) {
    return call->arguments[at] ? check_expression(call->checker, call->arguments[at]) : (Value){0};
}

static _Noreturn void refuse(const Call *call, Value argument, const char *wanted) {
    check_fail(call->checker, call->location, "'%s' needs %s, but this is %s", call->builtin->name, wanted,
               value_text(call->checker, argument));
}

static bool is_numeric(Value value) {
    return value.kind == VALUE_DATA && (value.node->type == BF_INT || type_is_floating(value.node->type));
}

static Value number_argument(const Call *call) {
    const Value value = data_argument(call, 0);
    if (!is_numeric(value))
        refuse(call, value, "numbers");
    return value;
}

static Value evaluate_map(const Call *call) {
    const Op op = call->builtin->detail;
    Value operands[3];
    for (int i = 0; i < op_info(op)->arity; i++)
        operands[i] = check_expression(call->checker, call->arguments[i]);
    return elementwise(call->checker, call->location, call->builtin->name, op, operands);
}

static Value evaluate_reduction(const Call *call) {
    const Reduction reduction = call->builtin->detail;
    const Value value = number_argument(call);
    if (reduction != REDUCTION_SUM && type_is_complex(value.node->type))
        refuse(call, value, "numbers that have an order");
    if (reduction == REDUCTION_ARGMAX && value_rank(value) != 1)
        refuse(call, value, "a vector");
    if (value_rank(value) == 0)
        return value;
    return value_of(
        build_node(call->builder, (Node){.kind = NODE_REDUCE,
                                         .reduction = reduction,
                                         .operands = {value.node},
                                         .type = reduction == REDUCTION_ARGMAX ? BF_INT : value.node->type}));
}

static Value evaluate_conversion(const Call *call) {
    const Value value = check_expression(call->checker, call->arguments[0]);
    const bool is_operator = value.kind == VALUE_OPERATOR && call->builtin->detail != BF_INT;
    if (value.kind != VALUE_DATA && !is_operator)
        refuse(call, value, "numbers");
    if (type_is_complex(type_of(call->checker, value).element) && !type_is_complex(call->builtin->detail))
        refuse(call, value, "real numbers, such as real(...) gives");
    if (is_operator)
        return linear_convert(call->checker, call->location, value, call->builtin->detail);
    return (Value){.kind = VALUE_DATA,
                   .is_row = value.is_row,
                   .node = value_convert(call->checker, call->location, value, call->builtin->detail)};
}

static Value evaluate_part(const Call *call) {
    return complex_part(call->checker, call->builtin->detail, number_argument(call));
}

static Value evaluate_conj(const Call *call) {
    const Value value = optional_argument(call, 0);
    if (value.kind != VALUE_OPERATOR && !is_numeric(value))
        refuse(call, value, "numbers");
    return complex_conjugate(call->checker, call->location, value);
}

/* A constant, so the branch that it rules out is not even checked. */
static Value evaluate_iscomplex(const Call *call) {
    return value_of(
        build_constant(call->builder, BF_BOOL, type_is_complex(number_argument(call).node->type)));
}

static Shape shape_arguments(const Call *call, int first) {
    Node *extent[2] = {NULL};
    const int rank = call->arguments[first + 1] ? 2 : 1;
    for (int axis = 0; axis < rank; axis++)
        extent[axis] = check_scalar(call->checker, call->arguments[first + axis], BF_INT, "a size");
    return check_new_shape(call->checker, call->location, rank, extent);
}

static Value evaluate_fill(const Call *call) {
    Node *element = build_constant(call->builder, call->checker->frame->precision, call->builtin->detail);
    return value_of(build_fill(call->builder, element, shape_arguments(call, 0)));
}

static Value evaluate_random(const Call *call) {
    Builder *builder = call->builder;
    const Shape shape = shape_arguments(call, 0);
    Node *seed = call->arguments[2] ? check_scalar(call->checker, call->arguments[2], BF_INT, "a seed")
                                    : build_int(builder, 0);
    Node *index = build_index(builder, 0, shape);
    if (shape.rank == 2) {
        Node *col = build_index(builder, 1, shape);
        index =
            build_binary(builder, OP_ADD, index, build_binary(builder, OP_MULTIPLY, col, shape.extent[0]));
    }
    Node *random = build_map(builder, OP_RANDOM, BF_F32, index, seed, NULL);
    if (type_is_complex(call->checker->frame->precision)) {
        Node *unused_index = build_binary(builder, OP_SUBTRACT, build_int(builder, -1), index);
        Node *imaginary = build_map(builder, OP_RANDOM, BF_F32, unused_index, seed, NULL);
        random = build_map(builder, OP_COMPLEX, BF_C32, random, imaginary, NULL);
    }
    return value_of(build_convert(builder, random, call->checker->frame->precision));
}

static Node *element_count(Builder *builder, const Shape *shape) {
    return shape->rank == 2 ? build_binary(builder, OP_MULTIPLY, shape->extent[0], shape->extent[1])
                            : shape->extent[0];
}

/* Views of views become one, but a reshape comes between them. A copy ends a chain that grows too long. */
static Node *with_short_chain(Builder *builder, Node *array) {
    enum { LONGEST_CHAIN = 8 };
    int length = 0;
    for (const Node *link = array; node_is_view(link); link = link->operands[0])
        length++;
    return length < LONGEST_CHAIN ? array : build_map(builder, OP_COPY, array->type, array, NULL, NULL);
}

static Value evaluate_reshape(const Call *call) {
    Value value = data_argument(call, 0);
    if (value_rank(value) == 0)
        refuse(call, value, "a vector or a matrix");
    const Shape shape = shape_arguments(call, 1);
    Node *have = element_count(call->builder, &value.node->shape);
    Node *want = element_count(call->builder, &shape);
    if (node_is_constant(build_binary(call->builder, OP_EQUAL, have, want), false))
        check_fail(call->checker, call->location, "cannot reshape %s to %s", value_text(call->checker, value),
                   shape_text(call->checker->arena, &shape));
    check_relation(call->checker, BF_EQUAL, have, want, "reshape changes the number of elements");
    Node *source = value.node->kind == NODE_RESHAPE ? value.node->operands[0] : value.node;
    Node *reshaped =
        shapes_equal(&source->shape, &shape)
            ? source
            : build_node(call->builder, (Node){.kind = NODE_RESHAPE,
                                               .type = source->type,
                                               .shape = shape,
                                               .operands = {with_short_chain(call->builder, source)},
                                               .pinned = true});
    return (Value){.kind = VALUE_DATA, .node = reshaped, .enumeration = value.enumeration};
}

static Value evaluate_diag(const Call *call) {
    return linear_diagonal(call->checker, call->location, optional_argument(call, 0));
}

static Value evaluate_transpose(const Call *call) {
    return linear_transpose(call->checker, call->location, optional_argument(call, 0));
}

static Node *matrix_argument(const Call *call) {
    const Value matrix = number_argument(call);
    if (value_rank(matrix) != 2)
        refuse(call, matrix, "a matrix");
    return matrix.node;
}

enum { TRIANGLE_LOWER, TRIANGLE_UPPER };

static Value evaluate_triangle(const Call *call) {
    return value_of(
        dense_triangle(call->checker, matrix_argument(call), call->builtin->detail == TRIANGLE_UPPER));
}

static Value evaluate_unit(const Call *call) {
    return value_of(dense_unit(call->checker, matrix_argument(call)));
}

enum { LIMIT_EPS, LIMIT_TINY, LIMIT_HUGE };

static Value limit_of(Builder *builder, bf_type type, int limit) {
    static const double single[] = {FLT_EPSILON, FLT_MIN, FLT_MAX};
    static const double twice[] = {DBL_EPSILON, DBL_MIN, DBL_MAX};
    return value_of(
        build_constant(builder, type_part(type), type_part(type) == BF_F32 ? single[limit] : twice[limit]));
}

static Value evaluate_limit(const Call *call) {
    const bf_type type = call->arguments[0] ? type_of(call->checker, number_argument(call)).element : BF_INT;
    return limit_of(call->builder, type_is_floating(type) ? type : call->checker->frame->precision,
                    call->builtin->detail);
}

static Value evaluate_assert(const Call *call) {
    Node *holds = check_scalar(call->checker, call->arguments[0], BF_BOOL, "the condition of an assert");
    const Expr *message = call->arguments[1];
    if (message && message->kind != EXPR_STRING)
        check_fail(call->checker, message->location, "the message of an assert is a string in double quotes");
    const char *text = arena_printf(call->checker->arena, "assertion failed: %s",
                                    message ? message->text : check_quote(call->checker, call->arguments[0]));
    check_at_run(call->checker, holds, (bf_check){.status = BF_ASSERTION_FAILED, .text = text}, NULL, NULL);
    return (Value){0};
}

static Value evaluate_operator(const Call *call) {
    const Value apply = optional_argument(call, 0);
    const Value adjoint = optional_argument(call, 1);
    return linear_from_functions(call->checker, call->location, apply, adjoint, optional_argument(call, 2));
}

static Value evaluate_with_values(const Call *call) {
    const Value matrix = optional_argument(call, 0);
    return linear_with_values(call->checker, call->location, matrix, optional_argument(call, 1));
}

static Value evaluate_stencil(const Call *call) {
    const Expr **arguments = call->arguments;
    return stencil_make(call->checker, call->location, arguments[0], arguments[1], arguments[2],
                        arguments[3]);
}

static const Builtin builtins[] = {
    {"abs", "x", 1, OP_ABS, evaluate_map},
    {"sqrt", "x", 1, OP_SQRT, evaluate_map},
    {"exp", "x", 1, OP_EXP, evaluate_map},
    {"log", "x", 1, OP_LOG, evaluate_map},
    {"sin", "x", 1, OP_SIN, evaluate_map},
    {"cos", "x", 1, OP_COS, evaluate_map},
    {"floor", "x", 1, OP_FLOOR, evaluate_map},
    {"ceil", "x", 1, OP_CEIL, evaluate_map},
    {"isfinite", "x", 1, OP_ISFINITE, evaluate_map},
    {"exponent", "x", 1, OP_EXPONENT, evaluate_map},
    {"min", "x y", 2, OP_MIN, evaluate_map},
    {"max", "x y", 2, OP_MAX, evaluate_map},
    {"hypot", "x y", 2, OP_HYPOT, evaluate_map},
    {"div", "x y", 2, OP_DIV, evaluate_map},
    {"mod", "x y", 2, OP_MOD, evaluate_map},
    {"ldexp", "x exponent", 2, OP_LDEXP, evaluate_map},
    {"where", "condition x y", 3, OP_WHERE, evaluate_map},
    {"sum", "x", 1, REDUCTION_SUM, evaluate_reduction},
    {"maximum", "x", 1, REDUCTION_MAXIMUM, evaluate_reduction},
    {"minimum", "x", 1, REDUCTION_MINIMUM, evaluate_reduction},
    {"argmax", "x", 1, REDUCTION_ARGMAX, evaluate_reduction},
    {"int", "x", 1, BF_INT, evaluate_conversion},
    {"f32", "x", 1, BF_F32, evaluate_conversion},
    {"f64", "x", 1, BF_F64, evaluate_conversion},
    {"c32", "x", 1, BF_C32, evaluate_conversion},
    {"c64", "x", 1, BF_C64, evaluate_conversion},
    {"complex", "re im", 2, OP_COMPLEX, evaluate_map},
    {"iscomplex", "x", 1, 0, evaluate_iscomplex},
    {"real", "x", 1, OP_REAL, evaluate_part},
    {"imag", "x", 1, OP_IMAG, evaluate_part},
    {"conj", "x", 1, 0, evaluate_conj},
    {"zeros", "m n", 1, 0, evaluate_fill},
    {"ones", "m n", 1, 1, evaluate_fill},
    {"random", "m n seed", 1, 0, evaluate_random},
    {"reshape", "x m n", 2, 0, evaluate_reshape},
    {"diag", "x", 1, 0, evaluate_diag},
    {"transpose", "x", 1, 0, evaluate_transpose},
    {"upper", "A", 1, TRIANGLE_UPPER, evaluate_triangle},
    {"lower", "A", 1, TRIANGLE_LOWER, evaluate_triangle},
    {"unit", "A", 1, 0, evaluate_unit},
    {"eps", "x", 0, LIMIT_EPS, evaluate_limit},
    {"tiny", "x", 0, LIMIT_TINY, evaluate_limit},
    {"huge", "x", 0, LIMIT_HUGE, evaluate_limit},
    {"assert", "condition message", 1, 0, evaluate_assert},
    {"operator", "apply adjoint diag", 1, 0, evaluate_operator},
    {"with_values", "A values", 2, 0, evaluate_with_values},
    {"stencil", "grid offsets coefficients boundary", 3, 0, evaluate_stencil},
};

static const Builtin *find_builtin(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        if (g_str_equal(builtins[i].name, name))
            return &builtins[i];
    return NULL;
}

bool builtin_exists(const char *name) {
    return find_builtin(name) != NULL;
}

void builtin_list(GPtrArray *names, NameKind kind) {
    static const char *const constants[] = {"true", "false", "inf", "eps", "tiny", "huge"};
    for (size_t i = 0; kind == NAME_OF_VALUE && i < G_N_ELEMENTS(constants); i++)
        g_ptr_array_add(names, (char *)constants[i]);
    for (size_t i = 0; kind == NAME_OF_FUNCTION && i < G_N_ELEMENTS(builtins); i++)
        g_ptr_array_add(names, (char *)builtins[i].name);
}

Value builtin_call(Checker *checker, const Expr *expr) {
    const Builtin *builtin = find_builtin(expr->text);
    char **words =
        arena_adopt(checker->arena, g_strsplit(builtin->parameters, " ", -1), (GDestroyNotify)g_strfreev);
    GPtrArray *names = arena_list(checker->arena);
    for (char **word = words; *word; word++)
        g_ptr_array_add(names, *word);
    const Call call = {checker, &checker->builder, expr->location, builtin, call_match(checker, expr, names)};
    for (int i = 0; i < builtin->required; i++)
        if (!call.arguments[i])
            check_fail(checker, expr->location, "'%s' needs its argument '%s'%s", builtin->name, words[i],
                       g_str_equal(builtin->name, "max")   ? "; maximum(x) is the largest element"
                       : g_str_equal(builtin->name, "min") ? "; minimum(x) is the smallest element"
                                                           : "");
    return builtin->evaluate(&call);
}

Value builtin_constant(Checker *checker, const char *name) {
    Builder *builder = &checker->builder;
    if (g_str_equal(name, "true") || g_str_equal(name, "false"))
        return value_of(build_constant(builder, BF_BOOL, g_str_equal(name, "true")));
    if (g_str_equal(name, "inf"))
        return (Value){
            .kind = VALUE_DATA, .node = build_constant(builder, BF_F64, INFINITY), .is_literal = true};
    const Builtin *builtin = find_builtin(name);
    const bool is_limit = builtin && builtin->evaluate == evaluate_limit;
    return is_limit ? limit_of(builder, checker->frame->precision, builtin->detail) : (Value){0};
}
