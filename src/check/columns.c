/* A product with a dense matrix that must be stored. It is `forall j { Y[:, j] = A*X[:, j] }`, and so has
   all that such a loop gets. */
#include "check/checker.h"

static Window column_window(Builder *builder, Node *column) {
    Window window = window_identity(builder, 1);
    window.start[1] = column;
    window.axis[1] = AXIS_FIXED;
    return window;
}

/* Returns the arm that leaves, which has no values yet. */
static Region *leave_unless(Builder *builder, Node *loop, Node *condition) {
    Node *test = build_open(builder, NODE_IF, condition);
    build_enter(builder, test)->target = test;
    build_leave(builder);
    Region *exit = build_enter(builder, test);
    exit->target = loop;
    build_leave(builder);
    build_close(builder, test);
    return exit;
}

Value columns_apply(Checker *checker, Location location, Value map, Node *matrix) {
    Builder *builder = &checker->builder;
    const Shape rows = shape_of_axis(&matrix->shape, 0);
    const Shape columns = shape_of_axis(&matrix->shape, 1);
    Node *zero = build_int(builder, 0);
    Node *loop = build_open(builder, NODE_LOOP, columns.extent[0]);
    loop->operands[1] = columns.capacity[0];

    Region *body = build_enter(builder, loop);
    Node *turn = build_phi(builder, loop, zero, true);
    turn->name = "column";
    turn->nonnegative = true;
    Region *exit = leave_unless(builder, loop, build_binary(builder, OP_LESS, turn, columns.extent[0]));
    turn->at_most = build_binary(builder, OP_SUBTRACT, columns.extent[0], build_int(builder, 1));
    const Window window = column_window(builder, turn);
    Node *product =
        linear_apply(checker, location, map, value_of(build_view(builder, matrix, window, rows, true))).node;
    const Node like = {.type = product->type, .shape = shape_join(&product->shape, &columns)};
    Node *so_far = build_phi(builder, loop, &like, true);
    g_ptr_array_add(exit->values, so_far);
    g_ptr_array_add(body->values, build_binary(builder, OP_ADD, turn, build_int(builder, 1)));
    g_ptr_array_add(body->values, build_update(builder, so_far, window, product));
    ((Node *)list_last(body->values))->name = "product";
    body->target = loop;
    body->repeats = true;
    build_leave(builder);

    g_ptr_array_add(loop->initial, zero);
    g_ptr_array_add(loop->initial, build_fill(builder, build_constant(builder, like.type, 0), like.shape));
    build_close(builder, loop);
    Node *result = build_phi(builder, loop, &like, false);
    so_far->name = result->name = "product";
    return value_of(result);
}
