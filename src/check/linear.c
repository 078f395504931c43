/* Operators: whatever can be applied to a vector. One leaves no trace in the graph until it is applied. */
#include "check/checker.h"

#include "support/limits.h"

typedef enum OperatorKind {
    OPERATOR_SPARSE,    /* port, transposed */
    OPERATOR_PATTERN,   /* port with `values`, transposed */
    OPERATOR_EXTERN,    /* port; its adjoint if transposed */
    OPERATOR_DIAGONAL,  /* diagonal */
    OPERATOR_DEFINED,   /* apply, and perhaps adjoint and diagonal */
    OPERATOR_COMBINED,  /* left sign right: a sum or difference, or an operator and a scalar */
    OPERATOR_COMPOSED,  /* left*right */
    OPERATOR_CONJUGATE, /* of left */
    OPERATOR_STENCIL,   /* stencil, transposed */
    OPERATOR_CONVERTED, /* left, whose products and diagonal become `element` */
} OperatorKind;

struct Operator {
    OperatorKind kind;
    Shape shape;
    Port *port;
    Node *values;
    const Stencil *stencil;
    bf_type element; /* a sparse matrix's entries are converted to it */
    bool transposed;
    Value apply, adjoint, diagonal;
    Sign sign;
    Value left, right; /* operators, dense matrices or scalars */
    int depth;
};

static Value make(Checker *checker, Location location, Operator linear) {
    check_count_step(checker, location);
    linear.depth = 1 + MAX(linear.left.linear ? linear.left.linear->depth : 0,
                           linear.right.linear ? linear.right.linear->depth : 0);
    if (linear.depth > MOST_NESTING)
        check_fail(checker, location, "operators nest more than %d deep", MOST_NESTING);
    return (Value){.kind = VALUE_OPERATOR, .linear = arena_copy(checker->arena, &linear, sizeof linear)};
}

static const Shape *shape_of(Value value) {
    return value.kind == VALUE_OPERATOR ? &value.linear->shape : &value.node->shape;
}

/* Its values have the type of its port. */
static bool is_callers(const Operator *linear) {
    return linear->kind == OPERATOR_SPARSE || linear->kind == OPERATOR_EXTERN;
}

static bool is_rounded(const Operator *sparse) {
    return !sparse->values && type_part(sparse->element) == BF_F32 && type_part(sparse->port->type) == BF_F64;
}

Type linear_type(const Operator *linear) {
    if (linear->kind == OPERATOR_CONJUGATE)
        return linear_type(linear->left.linear);
    if (linear->kind == OPERATOR_SPARSE)
        return (Type){.kind = TYPE_SPARSE, .element = linear->element, .shape = linear->shape};
    return (Type){.kind = TYPE_OPERATOR, .shape = linear->shape};
}

Value linear_from_port(Checker *checker, Port *port) {
    const OperatorKind kind = port->kind == BF_PARAMETER_EXTERN ? OPERATOR_EXTERN : OPERATOR_SPARSE;
    return make(checker, port->location,
                (Operator){.kind = kind, .shape = port->shape, .port = port, .element = port->type});
}

Value linear_with_values(Checker *checker, Location location, Value matrix, Value values) {
    const Operator *sparse = matrix.kind == VALUE_OPERATOR ? matrix.linear : NULL;
    if (!sparse || sparse->kind != OPERATOR_SPARSE || sparse->transposed)
        check_fail(checker, location,
                   "'with_values' needs a sparse matrix as the caller passes it, but this is %s",
                   sparse && sparse->kind == OPERATOR_SPARSE ? "a transpose" : value_text(checker, matrix));
    if (!value_is_column(values) || !type_is_floating(values.node->type))
        check_fail(checker, location,
                   "'with_values' needs a vector of real or complex values, but this is %s",
                   value_text(checker, values));
    check_relation(checker, BF_EQUAL, values.node->shape.extent[0],
                   size_of_nonzeros(checker->builder.graph, sparse->port),
                   "'with_values' needs one value for each entry of the matrix");
    return make(checker, location,
                (Operator){.kind = OPERATOR_PATTERN,
                           .shape = sparse->shape,
                           .port = sparse->port,
                           .values = values.node,
                           .element = values.node->type});
}

Value linear_from_stencil(Checker *checker, Location location, const Stencil *stencil, const Shape *vectors) {
    return make(
        checker, location,
        (Operator){.kind = OPERATOR_STENCIL, .shape = shape_join(vectors, vectors), .stencil = stencil});
}

Value linear_convert(Checker *checker, Location location, Value value, bf_type type) {
    Operator linear = *value.linear;
    if (linear.kind == OPERATOR_CONJUGATE)
        return complex_conjugate(checker, location, linear_convert(checker, location, linear.left, type));
    if (linear.kind != OPERATOR_SPARSE || is_rounded(&linear))
        linear = (Operator){.kind = OPERATOR_CONVERTED, .shape = linear.shape, .left = value};
    linear.element = type;
    return make(checker, location, linear);
}

static Shape shape_of_function(Checker *checker, Location location, Value function) {
    const Function *definition = function.kind == VALUE_FUNCTION ? function.closure->function : NULL;
    if (definition && definition->parameters->len == 1 && definition->result) {
        frame_push(checker, function.closure, location);
        const Type from = type_resolve(checker, ((Parameter *)definition->parameters->pdata[0])->type);
        const Type to = type_resolve(checker, definition->result);
        frame_pop(checker);
        if (from.shape.rank == 1 && to.shape.rank == 1)
            return shape_join(&to.shape, &from.shape);
    }
    check_fail(checker, location, "an operator is made of defs like 'def apply(x: vector[n]) -> vector[m]'");
}

Value linear_from_functions(Checker *checker, Location location, Value apply, Value adjoint, Value diagonal) {
    const Shape shape = shape_of_function(checker, location, apply);
    if (adjoint.kind != VALUE_NONE)
        shape_of_function(checker, location, adjoint);
    if (diagonal.kind != VALUE_NONE) {
        if (!value_is_column(diagonal))
            check_fail(checker, location, "an operator's diag is a vector, but this is %s",
                       value_text(checker, diagonal));
        const Shape length = {
            .rank = 1, .extent = {build_binary(&checker->builder, OP_MIN, shape.extent[0], shape.extent[1])}};
        diagonal.node = value_conform(checker, location, diagonal.node, &length, "in 'diag='");
    }
    return make(checker, location,
                (Operator){.kind = OPERATOR_DEFINED,
                           .shape = shape,
                           .apply = apply,
                           .adjoint = adjoint,
                           .diagonal = diagonal});
}

Value linear_combine(Checker *checker, Location location, Sign sign, Value left, Value right) {
    const bool adds = sign == SIGN_PLUS || sign == SIGN_MINUS;
    if (adds && (!value_is_linear(left) || !value_is_linear(right)))
        check_fail(checker, location,
                   "cannot apply '%s' to %s and %s; a multiple of identity(n) shifts an operator",
                   sign_spelling(sign), value_text(checker, left), value_text(checker, right));
    const Type type = {.kind = TYPE_OPERATOR, .shape = *shape_of(value_is_linear(left) ? left : right)};
    if (adds)
        value_coerce(checker, location, right, type,
                     arena_printf(checker->arena, "in '%s'", sign_spelling(sign)), false);
    return make(
        checker, location,
        (Operator){
            .kind = OPERATOR_COMBINED, .shape = type.shape, .sign = sign, .left = left, .right = right});
}

/* Whether the count of its own values may not be known to be right until the run has checked it. */
static bool is_checked_in_run(const Checker *checker, const Operator *linear) {
    return linear->values && (!linear->values->shape.extent[0]->is_size || checker->after_size_test);
}

static Node *right_side(Checker *checker, Location location, Value vector, bf_type type) {
    const Type wanted = {.kind = TYPE_DATA, .element = type, .shape = vector.node->shape};
    return value_coerce(checker, location, vector, wanted, "the right side of this product", false).node;
}

static Value apply_sparse(Checker *checker, Location location, const Operator *linear, Value vector) {
    const bf_type type = type_join(vector.node->type, linear->element);
    if (is_rounded(linear) && type_part(type) == BF_F64)
        check_fail(checker, location,
                   "%s multiplies only single precision, but this is %s; round the vector too, or pass a "
                   "matrix that is stored as sparse<%s>",
                   type_text(checker, linear_type(linear)), value_text(checker, vector),
                   type_spelling(linear->element));
    Node *operand = right_side(checker, location, vector, type);
    return value_of(build_node(&checker->builder, (Node){.kind = NODE_SPARSE_PRODUCT,
                                                         .type = type,
                                                         .shape = shape_of_axis(&linear->shape, 0),
                                                         .operands = {operand, linear->values},
                                                         .pinned = is_checked_in_run(checker, linear),
                                                         .port = linear->port,
                                                         .transposed = linear->transposed}));
}

/* The caller's function takes one type. It is pinned, so that it is called only where the script gets to. */
static Value apply_extern(Checker *checker, Location location, const Operator *linear, Value vector) {
    Builder *builder = &checker->builder;
    const Port *port = linear->port;
    const bf_type type = type_join(vector.node->type, port->type);
    if (type_part(type) != type_part(port->type))
        check_fail(checker, location,
                   "the extern operator '%s' multiplies only single precision, but this is %s; round the "
                   "vector, or declare it operator<%s>",
                   port->name, value_text(checker, vector), type_spelling(type));
    if (type != port->type) {
        Node *real = apply_extern(checker, location, linear, complex_part(checker, OP_REAL, vector)).node;
        Node *imaginary =
            apply_extern(checker, location, linear, complex_part(checker, OP_IMAG, vector)).node;
        return value_of(build_map(builder, OP_COMPLEX, type, real, imaginary, NULL));
    }
    return value_of(build_node(builder, (Node){.kind = NODE_EXTERN_PRODUCT,
                                               .type = type,
                                               .shape = shape_of_axis(&linear->shape, 0),
                                               .operands = {right_side(checker, location, vector, type)},
                                               .port = linear->port,
                                               .transposed = linear->transposed,
                                               .pinned = true}));
}

/* A real operator gives complex numbers for complex ones. */
static Value converted(Checker *checker, Location location, const Operator *linear, Value result) {
    const bool is_complex = type_is_complex(linear->element) || type_is_complex(result.node->type);
    return value_of(value_convert(checker, location, result, type_in_precision(linear->element, is_complex)));
}

/* Widening comes before the product, so that it is worked out in the wider precision. */
static Value apply_converted(Checker *checker, Location location, const Operator *linear, Value vector) {
    const bool has_own_precision = is_callers(linear->left.linear);
    if (type_part(linear->element) == BF_F64 && !has_own_precision)
        vector = converted(checker, location, linear, vector);
    return converted(checker, location, linear, linear_apply(checker, location, linear->left, vector));
}

static Value apply_by_kind(Checker *checker, Location location, Value map, Value vector) {
    const Shape columns = shape_of_axis(shape_of(map), 1);
    if (!shapes_equal(&vector.node->shape, &columns))
        vector.node = value_conform(checker, location, vector.node, &columns,
                                    arena_printf(checker->arena, "in %s times %s", value_text(checker, map),
                                                 value_text(checker, vector)));
    if (map.kind == VALUE_DATA)
        return value_of(dense_product(checker, location, map.node, vector.node));
    const Operator *linear = map.linear;
    switch (linear->kind) {
    case OPERATOR_SPARSE:
    case OPERATOR_PATTERN: return apply_sparse(checker, location, linear, vector);
    case OPERATOR_EXTERN: return apply_extern(checker, location, linear, vector);
    case OPERATOR_STENCIL:
        return stencil_apply(checker, location, linear->stencil, linear->transposed, vector);
    case OPERATOR_CONVERTED: return apply_converted(checker, location, linear, vector);
    case OPERATOR_DIAGONAL: return check_binary(checker, location, SIGN_DOT_TIMES, linear->diagonal, vector);
    case OPERATOR_DEFINED: return call_with_values(checker, location, linear->apply.closure, &vector, 1);
    case OPERATOR_CONJUGATE:
        vector = complex_conjugate(checker, location, vector);
        return complex_conjugate(checker, location, linear_apply(checker, location, linear->left, vector));
    case OPERATOR_COMPOSED:
        return linear_apply(checker, location, linear->left,
                            linear_apply(checker, location, linear->right, vector));
    default: {
        const Value left = value_is_linear(linear->left)
                               ? linear_apply(checker, location, linear->left, vector)
                               : linear->left;
        const Value right = value_is_linear(linear->right)
                                ? linear_apply(checker, location, linear->right, vector)
                                : linear->right;
        return check_binary(checker, location, linear->sign, left, right);
    }
    }
}

Value linear_apply(Checker *checker, Location location, Value map, Value vector) {
    check_descend(checker, location);
    const Value result = apply_by_kind(checker, location, map, vector);
    checker->depth--;
    return result;
}

Value linear_compose(Checker *checker, Location location, Value left, Value right) {
    const Shape rows = shape_of_axis(shape_of(left), 0);
    const Shape inner = shape_of_axis(shape_of(left), 1);
    const Shape cols = shape_of_axis(shape_of(right), 1);
    const Type fitting = {.kind = TYPE_OPERATOR, .shape = shape_join(&inner, &cols)};
    value_coerce(checker, location, right, fitting, "in '*'", false);
    return make(
        checker, location,
        (Operator){
            .kind = OPERATOR_COMPOSED, .shape = shape_join(&rows, &cols), .left = left, .right = right});
}

Value linear_conjugate(Checker *checker, Location location, const Operator *linear) {
    const Value value = {.kind = VALUE_OPERATOR, .linear = linear};
    if (linear->kind == OPERATOR_CONJUGATE)
        return linear->left;
    if (is_callers(linear) && !type_is_complex(linear->port->type))
        return value;
    return make(checker, location,
                (Operator){.kind = OPERATOR_CONJUGATE, .shape = linear->shape, .left = value});
}

static Value transpose_operator(Checker *checker, Location location, Operator linear) {
    if (linear.kind == OPERATOR_CONJUGATE)
        return complex_conjugate(checker, location, linear_transpose(checker, location, linear.left));
    const Operator before = linear;
    linear.shape = shape_transposed(&before.shape);
    linear.transposed = !before.transposed;
    linear.apply = before.adjoint;
    linear.adjoint = before.apply;
    if (linear.kind == OPERATOR_DEFINED && linear.apply.kind == VALUE_NONE)
        check_fail(checker, location, "this operator has no adjoint; make it with operator(%s, adjoint=...)",
                   before.apply.closure->function->name);
    if (linear.kind == OPERATOR_CONVERTED)
        linear.left = linear_transpose(checker, location, before.left);
    if (linear.kind == OPERATOR_COMBINED || linear.kind == OPERATOR_COMPOSED) {
        const bool reverses = linear.kind == OPERATOR_COMPOSED;
        linear.left = linear_transpose(checker, location, reverses ? before.right : before.left);
        linear.right = linear_transpose(checker, location, reverses ? before.left : before.right);
    }
    if (linear.kind != OPERATOR_DEFINED && linear.kind != OPERATOR_EXTERN)
        return make(checker, location, linear);
    /* Swapping the functions gave the adjoint, whose conjugate is the transpose. */
    linear.diagonal = complex_conjugate(checker, location, linear.diagonal);
    return complex_conjugate(checker, location, make(checker, location, linear));
}

Value linear_transpose(Checker *checker, Location location, Value value) {
    if (value.kind == VALUE_OPERATOR)
        return transpose_operator(checker, location, *value.linear);
    if (value.kind != VALUE_DATA)
        check_fail(checker, location, "cannot transpose %s", value_text(checker, value));
    if (value_rank(value) == 2)
        value.node = build_transpose(&checker->builder, value.node);
    value.is_row = value_rank(value) == 1 && !value.is_row;
    return value;
}

typedef Value Projection(Checker *checker, Location location, Value value);

static Value project_parts(Checker *checker, Location location, const Operator *linear, Projection *project) {
    check_count_step(checker, location);
    const Value left =
        value_is_linear(linear->left) ? project(checker, location, linear->left) : linear->left;
    const Value right =
        value_is_linear(linear->right) ? project(checker, location, linear->right) : linear->right;
    return check_binary(checker, location, linear->sign, left, right);
}

Value linear_diagonal(Checker *checker, Location location, Value value) {
    Builder *builder = &checker->builder;
    if (value_rank(value) == 1)
        return make(checker, location,
                    (Operator){.kind = OPERATOR_DIAGONAL,
                               .shape = shape_join(shape_of(value), shape_of(value)),
                               .diagonal = value_of(value.node)});
    if (value_rank(value) == 2)
        return (Value){.kind = VALUE_DATA,
                       .node = build_diagonal(builder, value.node),
                       .enumeration = value.enumeration};
    if (value.kind != VALUE_OPERATOR)
        check_fail(checker, location, "%s has no diagonal", value_text(checker, value));
    const Operator *linear = value.linear;
    if (linear->kind == OPERATOR_SPARSE || linear->kind == OPERATOR_PATTERN) {
        Node *stored =
            build_node(builder, (Node){.kind = NODE_SPARSE_DIAGONAL,
                                       .type = linear->values ? linear->element : linear->port->type,
                                       .operands = {linear->values},
                                       .pinned = is_checked_in_run(checker, linear),
                                       .port = linear->port,
                                       .shape = shape_of_diagonal(builder, &linear->port->shape)});
        return converted(checker, location, linear, value_of(stored));
    }
    if (linear->kind == OPERATOR_EXTERN) {
        const Value given = value_of(linear->port->node);
        return linear->transposed ? complex_conjugate(checker, location, given) : given;
    }
    if (linear->kind == OPERATOR_STENCIL)
        return stencil_diagonal(checker, location, linear->stencil);
    if (linear->kind == OPERATOR_CONVERTED)
        return converted(checker, location, linear, linear_diagonal(checker, location, linear->left));
    if (linear->kind == OPERATOR_CONJUGATE)
        return complex_conjugate(checker, location, linear_diagonal(checker, location, linear->left));
    if (linear->kind == OPERATOR_COMBINED)
        return project_parts(checker, location, linear, linear_diagonal);
    if (linear->diagonal.kind == VALUE_NONE)
        check_fail(checker, location,
                   "the diagonal of this operator is not known; give it as operator(..., diag=...)");
    return linear->diagonal;
}

Value linear_part(Checker *checker, Location location, Value value, Window window, Shape shape) {
    Builder *builder = &checker->builder;
    const Operator *linear = value.linear;
    check_count_step(checker, location);
    if (value.kind == VALUE_DATA)
        return value_rank(value) ? value_of(build_view(builder, value.node, window, shape, true)) : value;
    if (linear->kind == OPERATOR_DIAGONAL)
        return linear_part(checker, location, linear_to_matrix(checker, location, value), window, shape);
    if (linear->kind == OPERATOR_SPARSE) {
        Node *all = build_all_entries(builder, linear->port);
        all = linear->transposed ? build_transpose(builder, all) : all;
        return converted(checker, location, linear,
                         linear_part(checker, location, value_of(all), window, shape));
    }
    if (linear->kind != OPERATOR_CONJUGATE && linear->kind != OPERATOR_CONVERTED &&
        linear->kind != OPERATOR_COMBINED)
        return (Value){0};
    const Value left = linear_part(checker, location, linear->left, window, shape);
    if (left.kind == VALUE_NONE)
        return left;
    if (linear->kind != OPERATOR_COMBINED)
        return linear->kind == OPERATOR_CONJUGATE ? complex_conjugate(checker, location, left)
                                                  : converted(checker, location, linear, left);
    const Value right = linear_part(checker, location, linear->right, window, shape);
    return right.kind == VALUE_NONE ? right : check_binary(checker, location, linear->sign, left, right);
}

Value linear_to_matrix(Checker *checker, Location location, Value value) {
    if (value.kind != VALUE_OPERATOR)
        return value;
    const Operator *linear = value.linear;
    if (linear->kind == OPERATOR_CONJUGATE)
        return complex_conjugate(checker, location, linear_to_matrix(checker, location, linear->left));
    if (linear->kind == OPERATOR_COMBINED)
        return project_parts(checker, location, linear, linear_to_matrix);
    if (linear->kind == OPERATOR_COMPOSED)
        return columns_apply(checker, location, linear->left,
                             linear_to_matrix(checker, location, linear->right).node);
    if (linear->kind != OPERATOR_DIAGONAL)
        check_fail(checker, location, "a dense matrix is needed here, and %s can only be applied to vectors",
                   value_text(checker, value));
    Builder *builder = &checker->builder;
    Node *entries = build_broadcast(builder, linear->diagonal.node, 0, linear->shape);
    Node *on_diagonal = build_compare_indices(builder, OP_EQUAL, linear->shape);
    return value_of(build_map(builder, OP_WHERE, entries->type, on_diagonal, entries,
                              build_constant(builder, entries->type, 0)));
}
