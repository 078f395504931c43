/* Ranges, elements and slices, and the places that assignments write. */
#include "check/checker.h"

#include "graph/ranges.h"

Range check_range(Checker *checker, const Expr *range, Node *default_high) {
    Builder *builder = &checker->builder;
    Node *zero = build_int(builder, 0);
    Node *one = build_int(builder, 1);
    if (!range->right && !default_high)
        check_fail(checker, range->location, "this range needs an end");
    Node *low = range->left ? check_scalar(checker, range->left, BF_INT, "the start of a range") : zero;
    Node *high =
        range->right ? check_scalar(checker, range->right, BF_INT, "the end of a range") : default_high;
    Node *step = range->step ? check_scalar(checker, range->step, BF_INT, "the step of a range") : one;
    if (node_is_constant(step, 0))
        check_fail(checker, range->step->location, "the step of a range cannot be 0");
    Node *stride = build_binary(builder, OP_MAX, step, build_binary(builder, OP_SUBTRACT, zero, step));
    check_at_run(checker, build_binary(builder, OP_GREATER, stride, zero),
                 (bf_check){.status = BF_OUT_OF_RANGE, .text = "the step of a range is 0"}, NULL, NULL);
    Node *span = build_binary(builder, OP_SUBTRACT, build_binary(builder, OP_SUBTRACT, high, low), one);
    Node *strides = build_binary(builder, OP_DIV, span, stride);
    Node *backwards = build_binary(builder, OP_LESS, step, zero);
    Node *last = build_binary(builder, OP_ADD, low, build_binary(builder, OP_MULTIPLY, strides, stride));
    return (Range){.first = build_map(builder, OP_WHERE, BF_INT, backwards, last, low),
                   .step = step,
                   .count = build_binary(builder, OP_ADD, strides, one),
                   .low = low,
                   .high = high};
}

static void check_in_range(Checker *checker, const Expr *whole, Node *holds, const char *label, Node *value,
                           Node *extent) {
    const char *text = arena_printf(checker->arena, "%s is out of range", check_quote(checker, whole));
    if (node_is_constant(holds, false) && checker->builder.region->owner == checker->builder.graph->run)
        check_fail(checker, whole->location,
                   "%s: the %s is %s, and the size is %s; indices start at 0, and none counts from the end",
                   text, label, scalar_text(checker->arena, value), scalar_text(checker->arena, extent));
    check_at_run(checker, holds, (bf_check){BF_OUT_OF_RANGE, text, {label, "size"}}, value, extent);
}

/* Proofs take it that ints do not wrap. That is sure only of a value that is proved to be small too. */
static Node *is_within(Builder *builder, Node *value, Op below, Node *extent) {
    Node *zero = build_int(builder, 0);
    Node *is_small = build_binary(builder, below, value, extent);
    Node *has_no_sign =
        value->is_size || is_small->kind == NODE_CONSTANT
            ? build_binary(builder, OP_LESS_EQUAL, zero, value)
            : build_node(
                  builder,
                  (Node){.kind = NODE_MAP, .op = OP_LESS_EQUAL, .type = BF_BOOL, .operands = {zero, value}});
    return build_binary(builder, OP_AND, has_no_sign, is_small);
}

/* The count alone does not show that a range is empty, since it wraps if the ends are far apart. */
static void check_range_fits(Checker *checker, const Expr *whole, const Range *range, Node *count,
                             Node *extent) {
    Builder *builder = &checker->builder;
    Node *is_empty =
        build_binary(builder, OP_AND, build_binary(builder, OP_EQUAL, count, build_int(builder, 0)),
                     build_binary(builder, OP_LESS_EQUAL, range->high, range->low));
    Node *starts_inside = build_binary(builder, OP_AND, is_within(builder, range->low, OP_LESS_EQUAL, extent),
                                       build_binary(builder, OP_LESS_EQUAL, range->low, range->high));
    Node *ends_inside = is_within(builder, range->high, OP_LESS_EQUAL, extent);
    check_in_range(checker, whole, build_binary(builder, OP_OR, is_empty, starts_inside), "start", range->low,
                   extent);
    check_in_range(checker, whole, build_binary(builder, OP_OR, is_empty, ends_inside), "end", range->high,
                   extent);
}

static void select_part(Checker *checker, const Expr *whole, const Shape *source, Window *window,
                        Shape *shape) {
    Builder *builder = &checker->builder;
    Node *zero = build_int(builder, 0);
    if ((int)whole->items->len != source->rank)
        check_fail(checker, whole->location, "'%s' is %s, so it takes %s", check_quote(checker, whole->left),
                   source->rank == 2 ? "a matrix"
                   : source->rank    ? "a vector"
                                     : "a scalar",
                   source->rank == 2 ? "two indices"
                   : source->rank    ? "one index"
                                     : "no index");
    *window = (Window){0};
    *shape = (Shape){0};
    FOR_EACH (Expr, item, whole->items) {
        Node *extent = source->extent[item_at];
        if (item->kind != EXPR_RANGE) {
            Node *index = check_scalar(checker, item, BF_INT, "an index");
            check_in_range(checker, whole, is_within(builder, index, OP_LESS, extent), "index", index,
                           extent);
            window->start[item_at] = index;
            window->axis[item_at] = AXIS_FIXED;
            continue;
        }
        /* Python counts such an end from the back; here the slice would silently be empty. */
        const Expr *end = item->right;
        if (end && end->kind == EXPR_UNARY && end->sign == SIGN_MINUS && end->left->kind == EXPR_INTEGER)
            check_fail(checker, end->location, "a slice does not count from the end; write %s - %s",
                       scalar_text(checker->arena, extent), check_quote(checker, end->left));
        const Range range = check_range(checker, item, extent);
        const bool is_all = !item->left && !item->right && !item->step;
        Node *count = is_all ? extent : build_binary(builder, OP_MAX, range.count, zero);
        if (!is_all)
            check_range_fits(checker, whole, &range, count, extent);
        window->start[item_at] = range.first;
        window->step[item_at] = range.step;
        window->axis[item_at] = shape->rank;
        shape->extent[shape->rank] = count;
        Node *capacity = count->is_size ? count : range_capacity(builder, count, source->capacity[item_at]);
        if (capacity != source->capacity[item_at])
            check_capacity(checker, count, capacity);
        shape->capacity[shape->rank++] = capacity;
    }
}

static Value subscript_operator(Checker *checker, const Expr *expr, Value source) {
    const Type type = type_of(checker, source);
    Window window;
    Shape shape;
    select_part(checker, expr, &type.shape, &window, &shape);
    const Value part = linear_part(checker, expr->location, source, window, shape);
    if (part.kind == VALUE_NONE)
        check_fail(checker, expr->location,
                   "'%s' can only be applied; indexing needs a stored matrix, or a sum or multiple of such",
                   check_quote(checker, expr->left));
    return part;
}

Value check_subscript(Checker *checker, const Expr *expr, Value source) {
    if (source.kind == VALUE_OPERATOR)
        return subscript_operator(checker, expr, source);
    if (source.kind != VALUE_DATA)
        check_fail(checker, expr->location, "'%s' is %s, which cannot be indexed",
                   check_quote(checker, expr->left), value_text(checker, source));
    Window window;
    Shape shape;
    select_part(checker, expr, &source.node->shape, &window, &shape);
    return (Value){.kind = VALUE_DATA,
                   .node = build_view(&checker->builder, source.node, window, shape, true),
                   .enumeration = source.enumeration,
                   .is_row = source.is_row && shape.rank == 1};
}

void variable_start_at_zero(Checker *checker, Location location, Variable *variable) {
    if (variable->value.kind != VALUE_NONE || !variable->is_out || variable->type.shape.rank == 0)
        return;
    Value zero = value_of(build_constant(&checker->builder, variable->type.element, 0));
    zero.enumeration = variable->type.enumeration;
    variable->value = value_coerce(checker, location, zero, variable->type, variable->name, true);
}

Place place_find(Checker *checker, const Expr *target, const char *why_written) {
    const bool is_part = target->kind == EXPR_INDEX;
    const Expr *name = is_part ? target->left : target;
    if (name->kind != EXPR_NAME)
        check_fail(checker, target->location, "%s, so it must be a variable, or an element or slice of one%s",
                   why_written, target->kind == EXPR_CALL ? "; indices go in square brackets" : "");
    Variable *variable = variable_find(checker, name->text);
    if (variable && variable->why_read_only)
        check_fail(checker, name->location, "%s, but '%s' is %s", why_written, name->text,
                   variable->why_read_only);
    Place place = {.location = target->location,
                   .is_part = is_part,
                   .variable = variable,
                   .name = name->text,
                   .text = arena_printf(checker->arena, "'%s'", check_quote(checker, target))};
    if (!is_part)
        return place;
    if (variable)
        variable_start_at_zero(checker, target->location, variable);
    const Value base = check_data(checker, name);
    if (!variable)
        check_fail(checker, name->location, "%s, but '%s' is not a variable of this def", why_written,
                   name->text);
    if (variable->type.form.below || variable->type.form.above)
        check_fail(checker, target->location,
                   "%s, but '%s' stores only some of its elements, so it can only be assigned as a whole",
                   why_written, name->text);
    select_part(checker, target, &base.node->shape, &place.window, &place.shape);
    return place;
}

Type place_type(const Place *place) {
    Type type = place->variable ? place->variable->type : (Type){0};
    if (!place->is_part)
        return shape_is_visible(&type.shape) ? type : (Type){0};
    type.shape = place->shape;
    type.form = (Form){.is_transposed = type.form.is_transposed && type.shape.rank == 2};
    type.is_row &= type.shape.rank == 1;
    return type;
}

Value place_read(Checker *checker, const Place *place) {
    Value value = scope_read(checker, place->location, place->name);
    if (!place->is_part)
        return value;
    return (Value){.kind = VALUE_DATA,
                   .node = build_view(&checker->builder, value.node, place->window, place->shape, true),
                   .enumeration = value.enumeration,
                   .is_row = place_type(place).is_row};
}

/* A row-major matrix is updated where it lies. */
static Node *update(Checker *checker, const Variable *variable, Window window, Node *part) {
    const Form form = variable->type.form;
    if (!form.is_transposed)
        return build_update(&checker->builder, variable->value.node, window, part);
    Window turned = window;
    for (int axis = 0; axis < 2; axis++) {
        turned.start[axis] = window.start[!axis];
        turned.step[axis] = window.step[!axis];
        turned.axis[axis] = window.axis[part->shape.rank == 2 ? axis : !axis];
    }
    Node *stored = form_store(checker, form, variable->value.node);
    return form_expand(checker, form,
                       build_update(&checker->builder, stored, turned, form_store(checker, form, part)));
}

void place_write(Checker *checker, const Place *place, Value value) {
    Variable *variable = place->variable ? place->variable : variable_add(checker, place->name);
    Type type = place_type(place);
    if (type.kind == TYPE_NONE) {
        type = type_of(checker, value);
        type.kind = type.kind == TYPE_SPARSE ? TYPE_OPERATOR : type.kind;
        variable->type = type;
    }
    value = value_coerce(checker, place->location, value, type, place->text, true);
    if (place->is_part) {
        Node *updated = update(checker, variable, place->window, value.node);
        value = (Value){.kind = VALUE_DATA,
                        .node = updated,
                        .enumeration = type.enumeration,
                        .is_row = variable->type.is_row};
    }
    variable->value = value;
    Node *node = value.node ? form_store(checker, form_of(checker, value.node), value.node) : NULL;
    if (node && node->region && (!node->name || node->id >= checker->frame->statement_first_id)) {
        node->name = variable->name;
        node->in_routine = checker->frame->is_routine;
    }
}
