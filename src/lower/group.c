/* Passes within one turn of a spread loop. The lanes of its group share out the rows of a vector, or the
   lines of a matrix, and meet before and after each pass that writes. */
#include "lower/lowering.h"

static const IrType int32 = {.kind = IR_INT32};
static const IrType truth = {.kind = IR_VALUE, .element = BF_BOOL};

static int lanes_of(const Lowering *lowering) {
    return lowering->group->loop->node->lanes;
}

static IrExpr *lane(Lowering *lowering) {
    return lanes_of(lowering) == 1 ? ir_int32(lowering->arena, 0)
                                   : IR_HELPER(lowering->arena, "bf_lane", (IrType){.kind = IR_UINT32}, NULL);
}

/* NULL for a lone thread. */
static IrExpr *is_first_lane(Lowering *lowering) {
    return lanes_of(lowering) == 1
               ? NULL
               : IR_OPERATION(lowering->arena, OP_EQUAL, truth, lane(lowering), ir_int32(lowering->arena, 0));
}

static void meet(Lowering *lowering, GPtrArray *block) {
    const IrStmt *last = list_last(block);
    const bool has_met = last && last->kind == IR_EVALUATE && g_strcmp0(last->value->name, "__syncwarp") == 0;
    if (lanes_of(lowering) > 1 && !has_met)
        ir_evaluate(lowering->arena, block, IR_HELPER(lowering->arena, "__syncwarp", (IrType){0}, NULL));
}

/* Each lane gets the same bits, since they all branch on them. */
static IrExpr *reduced(Lowering *lowering, GPtrArray *block, IrExpr *accumulator, bf_type type) {
    Arena *arena = lowering->arena;
    IrExpr *result = IR_HELPER(arena, "bf_result", ir_value_type(type), accumulator);
    if (lanes_of(lowering) == 1)
        return result;
    ir_evaluate(arena, block, IR_HELPER(arena, "bf_reduce_in_warp", (IrType){0}, accumulator));
    return IR_HELPER(arena, "bf_shuffle", result->type, result, ir_int32(arena, 0));
}

void group_lower_all_reduce(Lowering *lowering, GPtrArray *block, const Task *task) {
    FOR_EACH (Node, reduction, task->items) {
        IrExpr *accumulator = accumulator_of(lowering, reduction);
        scalar_declare(lowering, block, reduction, reduced(lowering, block, accumulator, reduction->type));
    }
}

static IrExpr *new_index(Body *body, const char *name) {
    return ir_use(body->lowering->arena, body_variable(body, name, "", int32));
}

static GPtrArray *add_loop(Lowering *lowering, GPtrArray *block, IrExpr *index, IrExpr *limit,
                           bool is_shared) {
    Arena *arena = lowering->arena;
    /* A few warps may have a multiprocessor to themselves, so each needs many loads in flight. */
    const bool is_batched = !is_shared && lanes_of(lowering) > 1 && limit->kind != IR_CONSTANT;
    return ir_add(arena, block,
                  (IrStmt){.kind = IR_FOR,
                           .variable = index->variable,
                           .value = is_shared ? lane(lowering) : ir_int32(arena, 0),
                           .limit = limit,
                           .step = ir_int32(arena, is_shared ? lanes_of(lowering) : 1),
                           .unrolled = !is_batched && (!is_shared || lanes_of(lowering) == 1),
                           .batch = is_batched ? BF_BATCH : 0})
        ->body;
}

static GPtrArray *within_band(Lowering *lowering, GPtrArray *block, const Shape *shape,
                              IrExpr *const index[2]) {
    return shape_is_banded(shape) ? ir_if(lowering->arena, block, band_test(lowering, shape, index)) : block;
}

static Body body_at(Lowering *lowering, const Sweep *part, int rank, IrExpr *const index[2]) {
    Body body = body_new(lowering, part, rank, 1);
    body.index[0] = index[0];
    body.index[1] = index[1];
    return body;
}

static void add_body(GPtrArray *block, const Body *body) {
    g_ptr_array_extend(block, body->declarations, NULL, NULL);
    g_ptr_array_extend(block, body->loads, NULL, NULL);
    g_ptr_array_extend(block, body->work, NULL, NULL);
}

/* Without a sweep, the task is a copy. */
static void add_results(Body *body, const Task *task) {
    if (!body->sweep) {
        body_copy(body, task->items);
        return;
    }
    body_compute(body);
    FOR_EACH (Node, root, body->sweep->roots)
        body_add_result(body, body->work, root);
}

static void lower_rows(Lowering *lowering, GPtrArray *block, const Task *task) {
    Arena *arena = lowering->arena;
    Body body = body_new(lowering, task->sweep, 1, 1);
    body.index[0] = new_index(&body, "i");
    body.before = arena_list(arena);
    add_results(&body, task);
    IrExpr *rows = scalar_value(lowering, task_shape(task)->extent[0]);
    if (body.before->len) {
        block = ir_add(arena, block, (IrStmt){.kind = IR_SCOPE})->body;
        g_ptr_array_extend(block, body.before, NULL, NULL);
    }
    if (body.products->len) {
        /* A warp walks its slice together, so lanes past the last row take part too. */
        block = add_loop(lowering, block, body.index[0], IR_HELPER(arena, "bf_whole_warps", rows->type, rows),
                         true);
        g_ptr_array_extend(block, body.products, NULL, NULL);
        add_body(ir_if(arena, block, IR_OPERATION(arena, OP_LESS, truth, body.index[0], rows)), &body);
    } else {
        add_body(add_loop(lowering, block, body.index[0], rows, true), &body);
    }
    body_finish(&body);
}

static IrExpr *declare_sum(Body *owner, GPtrArray *block, const char *name, IrType type) {
    return ir_declare(owner->lowering->arena, block, body_variable(owner, name, "_part", type), NULL);
}

static void walk_line(GPtrArray *line, Body *body, const Shape *shape, int axis) {
    Lowering *lowering = body->lowering;
    GPtrArray *each =
        add_loop(lowering, line, body->index[axis], scalar_value(lowering, shape->extent[axis]), false);
    add_body(within_band(lowering, each, shape, body->index), body);
    body_finish(body);
}

/* A lane takes a whole line, so it has the sums along it at hand for the rest of the sweep. */
static void lower_lines(Lowering *lowering, GPtrArray *block, const Task *task) {
    Arena *arena = lowering->arena;
    const Sweep *whole = task->sweep;
    const Shape *shape = task_shape(task);
    const bool has_sums = whole && whole->along;
    const int axis = has_sums ? whole->axis : 1;
    Body middle = body_new(lowering, has_sums ? whole->middle : NULL, 1, 1);
    IrExpr *index[2] = {new_index(&middle, "i"), new_index(&middle, "j")};
    middle.index[0] = index[!axis];
    GPtrArray *line =
        add_loop(lowering, block, index[!axis], scalar_value(lowering, shape->extent[!axis]), true);
    g_autoptr(GHashTable) spread = g_hash_table_new(NULL, NULL);
    if (has_sums) {
        Body along = body_at(lowering, whole->along, 2, index);
        body_compute(&along);
        FOR_EACH (Node, sum, whole->along->roots) {
            IrExpr *part = declare_sum(&middle, line, sum->name, accumulator_type(sum));
            body_accumulate(&along, along.work, part, sum);
            g_hash_table_insert(middle.values, sum,
                                IR_HELPER(arena, "bf_result", ir_value_type(sum->type), part));
        }
        walk_line(line, &along, shape, axis);
        add_results(&middle, task);
        FOR_EACH (Node, view, whole->spreading)
            g_hash_table_insert(spread, view, body_value(&middle, view->operands[0]));
        add_body(line, &middle);
    }
    if (!whole || whole->again) {
        Body again = body_at(lowering, whole ? whole->again : NULL, 2, index);
        again.values = spread;
        add_results(&again, task);
        walk_line(line, &again, shape, axis);
    }
    body_finish(&middle);
}

/* One unknown after another; the lanes share out those that it waits for. */
static void lower_solve(Lowering *lowering, GPtrArray *block, const Task *task, const Node *solve) {
    Arena *arena = lowering->arena;
    const Shape *band = &solve->operands[0]->shape;
    const Buffer *unknowns = schedule_home(lowering->schedule, solve);
    const IrType type = ir_value_type(solve->type);
    const bool goes_backwards = solve_is_stored_upper(solve) != solve->transposed;
    Body body = body_new(lowering, task->sweep, 0, 1);
    body.loads = NULL;
    IrExpr *order = scalar_value(lowering, solve->shape.extent[0]);
    IrExpr *counters[2] = {new_index(&body, "step"), new_index(&body, "earlier")};
    IrExpr *at[2];
    for (int i = 0; i < 2; i++)
        at[i] = goes_backwards
                    ? IR_OPERATION(arena, OP_SUBTRACT, order->type,
                                   IR_OPERATION(arena, OP_SUBTRACT, order->type, order, ir_int32(arena, 1)),
                                   counters[i])
                    : counters[i];
    IrExpr *const row[2] = {at[0]};
    IrExpr *const stored[2] = {at[solve->transposed], at[!solve->transposed]};
    GPtrArray *each = add_loop(lowering, block, counters[0], order, false);
    ((IrStmt *)list_last(block))->batch = 0;
    IrExpr *sum = declare_sum(&body, each, solve->name, (IrType){IR_RECORD_OF_TYPE, solve->type, "bf_sum"});
    IrExpr *term = IR_OPERATION(arena, OP_MULTIPLY, type, body_element(&body, solve->operands[0], stored),
                                buffer_element(lowering, unknowns, (IrExpr *[2]){at[1]}));
    ir_evaluate(arena,
                within_band(lowering, add_loop(lowering, each, counters[1], counters[0], true), band, stored),
                IR_HELPER(arena, "bf_accumulate", (IrType){0}, sum, term));
    IrExpr *known = body_declare(&body, each, "known", reduced(lowering, each, sum, solve->type));
    IrExpr *rest =
        IR_OPERATION(arena, OP_SUBTRACT, type, body_element(&body, solve->operands[1], row), known);
    ir_assign(arena, is_first_lane(lowering) ? ir_if(arena, each, is_first_lane(lowering)) : each,
              buffer_element(lowering, unknowns, row),
              IR_OPERATION(arena, OP_DIVIDE, type, rest, body_element(&body, solve->operands[2], row)));
    meet(lowering, each);
    body_finish(&body);
}

static bool writes_memory(const Task *task) {
    bool writes = !task->sweep;
    for (guint i = 0; !writes && i < task->sweep->roots->len; i++)
        writes = node_is_array(task->sweep->roots->pdata[i]);
    return writes;
}

void group_lower_pass(Lowering *lowering, GPtrArray *block, const Task *task) {
    const int rank = task_shape(task)->rank;
    if (writes_memory(task))
        meet(lowering, block);
    if (task->sweep && rank > 0)
        sweep_begin(lowering, block, task->sweep);
    if (rank == 0)
        lower_one_element(lowering, block, task->sweep, is_first_lane(lowering));
    else if (task_solve(task))
        lower_solve(lowering, block, task, task_solve(task));
    else
        (rank == 1 ? lower_rows : lower_lines)(lowering, block, task);
    if (writes_memory(task))
        meet(lowering, block);
}
