/* Stencils: operators that combine the neighbours of each point of a grid. A product is a sum of shifted
   views of its operand, so it fuses like any map. */
#include "check/checker.h"

#include <stdlib.h>

enum { MOST_AXES = 3 };

typedef struct Axis {
    Node *extent, *stride;
    bool is_periodic;
} Axis;

typedef struct Point {
    int64_t offset[MOST_AXES];
    Value coefficient;
} Point;

struct Stencil {
    Shape shape; /* of the vectors that it takes and gives */
    int axis_count;
    Axis axes[MOST_AXES];
    GPtrArray *points;
    bool pinned; /* its extents are checked in the run */
};

/* On a line, the brackets around a single item may be left out. */
static const GPtrArray *items_of(Checker *checker, const Expr *expr) {
    if (expr->kind == EXPR_LIST)
        return expr->items;
    GPtrArray *items = arena_list(checker->arena);
    g_ptr_array_add(items, (Expr *)expr);
    return items;
}

static const GPtrArray *item_for_each_axis(Checker *checker, const Stencil *stencil, const Expr *expr) {
    const GPtrArray *items = items_of(checker, expr);
    if ((int)items->len != stencil->axis_count)
        check_fail(checker, expr->location, "'%s' needs one entry for each axis of the grid, which has %d",
                   check_quote(checker, expr), stencil->axis_count);
    return items;
}

static void read_grid(Checker *checker, Stencil *stencil, const Expr *grid) {
    const GPtrArray *extents = items_of(checker, grid);
    if (extents->len < 1 || extents->len > MOST_AXES)
        check_fail(checker, grid->location, "a grid has 1, 2 or 3 axes, but this has %u", extents->len);
    stencil->axis_count = (int)extents->len;
    Builder *builder = &checker->builder;
    Node *points = build_int(builder, 1);
    Node *most_points = points;
    FOR_EACH (Expr, item, extents) {
        Node *extent = check_scalar(checker, item, BF_INT, "an extent of a grid");
        const Shape line = check_new_shape(checker, item->location, 1, (Node *[2]){extent});
        stencil->axes[item_at] = (Axis){.extent = extent, .stride = points};
        stencil->pinned |= !extent->is_size;
        points = build_binary(builder, OP_MULTIPLY, points, extent);
        Node *room =
            extent->is_size ? extent : build_binary(builder, OP_MAX, line.capacity[0], build_int(builder, 0));
        most_points = build_binary(builder, OP_MULTIPLY, most_points, room);
        stencil->shape = check_new_shape(checker, grid->location, 1, (Node *[2]){most_points});
    }
    stencil->shape.extent[0] = points;
}

static bool names_periodic(Checker *checker, const Expr *boundary) {
    const char *word = boundary->kind == EXPR_NAME ? boundary->text : "";
    if (!g_str_equal(word, "zero") && !g_str_equal(word, "periodic"))
        check_fail(checker, boundary->location, "a boundary is 'zero' or 'periodic', but this is '%s'",
                   check_quote(checker, boundary));
    return g_str_equal(word, "periodic");
}

static void read_boundary(Checker *checker, Stencil *stencil, const Expr *boundary) {
    const GPtrArray *each =
        boundary->kind == EXPR_LIST ? item_for_each_axis(checker, stencil, boundary) : NULL;
    for (int axis = 0; axis < stencil->axis_count; axis++)
        stencil->axes[axis].is_periodic = names_periodic(checker, each ? each->pdata[axis] : boundary);
}

static void read_offsets(Checker *checker, Stencil *stencil, const Expr *offsets) {
    if (offsets->kind != EXPR_LIST || offsets->items->len == 0)
        check_fail(checker, offsets->location,
                   "the offsets of a stencil are written out as a list, such as [[0, 0], [1, 0]]");
    FOR_EACH (Expr, offset, offsets->items) {
        Point *point = ARENA_ARRAY(checker->arena, Point, 1);
        const GPtrArray *steps = item_for_each_axis(checker, stencil, offset);
        FOR_EACH (Expr, step, steps) {
            const Node *known = check_scalar(checker, step, BF_INT, "an offset");
            if (known->kind != NODE_CONSTANT || fabsl(known->value) > INT32_MAX)
                check_fail(checker, step->location,
                           "an offset must be known at compile time, and less than 2^31 either way");
            point->offset[step_at] = (int64_t)known->value;
        }
        g_ptr_array_add(stencil->points, point);
    }
}

static Value check_coefficient(Checker *checker, const Expr *expr, const Shape *if_vector) {
    Value value = check_data(checker, expr);
    if (value_rank(value) > 1 || value.is_row ||
        !(value.node->type == BF_INT || type_is_floating(value.node->type)))
        check_fail(checker, expr->location,
                   "a coefficient is a number or a vector of numbers, but this is %s",
                   value_text(checker, value));
    if (value_rank(value) == 1)
        value.node =
            value_conform(checker, expr->location, value.node, if_vector, "in a stencil's coefficients");
    return value;
}

/* A list has a scalar or a vector for each point. A vector has a scalar for each. */
static void read_coefficients(Checker *checker, Stencil *stencil, const Expr *coefficients) {
    Builder *builder = &checker->builder;
    const guint count = stencil->points->len;
    if (coefficients->kind == EXPR_LIST) {
        if (coefficients->items->len != count)
            check_fail(checker, coefficients->location, "the stencil has %u offsets, but %u coefficients",
                       count, coefficients->items->len);
        FOR_EACH (Point, point, stencil->points)
            point->coefficient =
                check_coefficient(checker, coefficients->items->pdata[point_at], &stencil->shape);
        return;
    }
    const Value all =
        check_coefficient(checker, coefficients, &(Shape){.rank = 1, .extent = {build_int(builder, count)}});
    if (value_rank(all) == 0)
        check_fail(checker, coefficients->location, "the coefficients of a stencil are a list or a vector");
    FOR_EACH (Point, point, stencil->points) {
        const Window element = {.start = {build_int(builder, point_at)}, .axis = {AXIS_FIXED}};
        point->coefficient = value_of(build_view(builder, all.node, element, (Shape){0}, true));
    }
}

Value stencil_make(Checker *checker, Location location, const Expr *grid, const Expr *offsets,
                   const Expr *coefficients, const Expr *boundary) {
    Stencil *stencil = ARENA_NEW(checker->arena, Stencil, .points = arena_list(checker->arena));
    read_grid(checker, stencil, grid);
    read_offsets(checker, stencil, offsets);
    read_coefficients(checker, stencil, coefficients);
    if (boundary)
        read_boundary(checker, stencil, boundary);
    return linear_from_stencil(checker, location, stencil, &stencil->shape);
}

static Node shift(const Stencil *stencil, Node *vector, Node *distance) {
    return (Node){.kind = NODE_SHIFT,
                  .type = vector->type,
                  .shape = vector->shape,
                  .operands = {vector, distance},
                  .pinned = stencil->pinned};
}

/* From 0 to the extent. The choice keeps a division out of the sweep, where sizes are written out. */
static Node *steps_forward(Builder *builder, const Axis *axis, int64_t offset) {
    Node *steps = build_int(builder, offset);
    Node *within_a_lap = offset > 0 ? steps : build_binary(builder, OP_ADD, axis->extent, steps);
    if (llabs(offset) == 1)
        return within_a_lap;
    return build_map(builder, OP_WHERE, BF_INT,
                     build_binary(builder, OP_LESS, build_int(builder, llabs(offset)), axis->extent),
                     within_a_lap, build_binary(builder, OP_MOD, steps, axis->extent));
}

static Node *shift_round(Builder *builder, const Stencil *stencil, const Axis *axis, int64_t offset,
                         Node *vector) {
    Node *period = build_binary(builder, OP_MULTIPLY, axis->extent, axis->stride);
    Node ring = shift(stencil, vector,
                      build_binary(builder, OP_MULTIPLY, steps_forward(builder, axis, offset), axis->stride));
    ring.operands[2] = period;
    ring.steps = offset;
    ring.stride = axis->stride;
    return build_node(builder, ring);
}

/* Where a neighbour lies outside the grid, this has some other element. */
static Value at_neighbour(Builder *builder, const Stencil *stencil, const Point *point, int sign,
                          Value value) {
    if (value_rank(value) == 0)
        return value;
    Node *distance = build_int(builder, 0);
    for (int at = 0; at < stencil->axis_count; at++) {
        const Axis *axis = &stencil->axes[at];
        const int64_t offset = sign * point->offset[at];
        if (!axis->is_periodic)
            distance =
                build_binary(builder, OP_ADD, distance,
                             build_binary(builder, OP_MULTIPLY, build_int(builder, offset), axis->stride));
        else if (offset != 0)
            value.node = shift_round(builder, stencil, axis, offset, value.node);
    }
    return node_is_constant(distance, 0)
               ? value
               : value_of(build_node(builder, shift(stencil, value.node, distance)));
}

static Node *has_neighbour(Builder *builder, const Stencil *stencil, const Point *point, int sign) {
    Node *holds = build_constant(builder, BF_BOOL, true);
    for (int at = 0; at < stencil->axis_count; at++) {
        const Axis *axis = &stencil->axes[at];
        const int64_t offset = sign * point->offset[at];
        if (axis->is_periodic || offset == 0)
            continue;
        Node *coordinate = build_node(
            builder, (Node){.kind = NODE_INDEX,
                            .type = BF_INT,
                            .shape = stencil->shape,
                            .operands = {axis->stride, at + 1 < stencil->axis_count ? axis->extent : NULL},
                            .pinned = stencil->pinned});
        Node *back = build_int(builder, -offset);
        holds = build_binary(builder, OP_AND, holds,
                             offset < 0 ? build_binary(builder, OP_GREATER_EQUAL, coordinate, back)
                                        : build_binary(builder, OP_LESS, coordinate,
                                                       build_binary(builder, OP_ADD, axis->extent, back)));
    }
    return holds;
}

/* A term that does not count is dropped, not multiplied by 0, so that an infinity cannot spread. */
static Value add_where(Checker *checker, Location location, Value sum, Node *counts, Value term) {
    if (!node_is_constant(counts, true))
        term = elementwise(checker, location, "*", OP_WHERE,
                           (Value[]){value_of(counts), term, value_of(build_int(&checker->builder, 0))});
    return sum.node ? elementwise(checker, location, "*", OP_ADD, (Value[]){sum, term}) : term;
}

static void note_grid(Graph *graph, const Stencil *stencil) {
    if (stencil->pinned || graph->grid_strides[0])
        return;
    for (int axis = 1; axis < stencil->axis_count; axis++)
        graph->grid_strides[axis - 1] =
            stencil->axes[axis].stride->is_size ? stencil->axes[axis].stride : NULL;
}

Value stencil_apply(Checker *checker, Location location, const Stencil *stencil, bool transposed,
                    Value vector) {
    Builder *builder = &checker->builder;
    const int sign = transposed ? -1 : 1;
    note_grid(builder->graph, stencil);
    Value sum = {0};
    FOR_EACH (Point, point, stencil->points) {
        check_count_step(checker, location);
        const Value coefficient =
            transposed ? at_neighbour(builder, stencil, point, sign, point->coefficient) : point->coefficient;
        const Value term =
            elementwise(checker, location, "*", OP_MULTIPLY,
                        (Value[]){coefficient, at_neighbour(builder, stencil, point, sign, vector)});
        sum = add_where(checker, location, sum, has_neighbour(builder, stencil, point, sign), term);
    }
    return sum;
}

/* On a short periodic axis, a neighbour can be the point itself. */
static Node *is_own_neighbour(Builder *builder, const Stencil *stencil, const Point *point) {
    Node *holds = build_constant(builder, BF_BOOL, true);
    for (int at = 0; at < stencil->axis_count; at++) {
        Node *offset = build_int(builder, point->offset[at]);
        if (stencil->axes[at].is_periodic && point->offset[at] != 0)
            offset = build_binary(builder, OP_MOD, offset, stencil->axes[at].extent);
        holds = build_binary(builder, OP_AND, holds,
                             build_binary(builder, OP_EQUAL, offset, build_int(builder, 0)));
    }
    return holds;
}

Value stencil_diagonal(Checker *checker, Location location, const Stencil *stencil) {
    Builder *builder = &checker->builder;
    Value sum = {0};
    FOR_EACH (Point, point, stencil->points) {
        Node *counts = is_own_neighbour(builder, stencil, point);
        if (!node_is_constant(counts, false))
            sum = add_where(checker, location, sum, counts, point->coefficient);
    }
    sum = sum.node ? sum : value_of(build_int(builder, 0));
    const bf_type type = type_of(checker, sum).element;
    Node *entries =
        value_convert(checker, location, sum, type == BF_INT ? type_part(checker->frame->precision) : type);
    return value_of(build_fill(builder, entries, stencil->shape));
}
