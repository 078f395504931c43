/* Sweeps over vectors, in which a thread visits its own rows, and the reductions that follow any sweep. */
#include "lower/lowering.h"

enum { MOST_COMMENT_LINES = 12 };

static const IrType no_value = {.kind = IR_VOID};

static Body row_body(Lowering *lowering, GPtrArray *block, const Task *task) {
    int unroll = task->unroll;
    while (kernel_has_passing_team(lowering->current->kernel) && BF_PASSING_ROUNDS % unroll)
        unroll--; /* the rows after its last round are another block's */
    Body body = body_new(lowering, task->sweep, 1, unroll);
    body.before = block;
    body.index[0] = ir_use(lowering->arena, body_variable(&body, "i", "", ir_record_type("auto")));
    return body;
}

/* The block for one of the unrolled rows, with the row's index declared. */
static GPtrArray *add_each_row(const Body *body, GPtrArray *block, IrExpr *row) {
    block = body_each_slot(body, block);
    ir_declare(body->lowering->arena, block, body->index[0]->variable, row);
    return block;
}

static GPtrArray *add_scope(Arena *arena, GPtrArray *block) {
    return ir_add(arena, block, (IrStmt){.kind = IR_SCOPE})->body;
}

void rows_end(Body *body, const Shape *shape) {
    Lowering *lowering = body->lowering;
    Arena *arena = lowering->arena;
    IrExpr *extent = scalar_value(lowering, shape->extent[0]);
    IrExpr *rows =
        body_declare(body, body->before, "rows",
                     IR_HELPER(arena, "bf_own_rows", ir_record_type("auto"), team_value(lowering), extent));
    IrVariable *counter = body_variable(body, "round", "", (IrType){.kind = IR_INT32});
    GPtrArray *turn = ir_add(arena, body->before,
                             (IrStmt){.kind = IR_FOR,
                                      .variable = counter,
                                      .value = ir_int32(arena, 0),
                                      .limit = ir_member(arena, rows, "count", IR_INT32),
                                      .step = ir_int32(arena, body->unroll),
                                      .unrolled = lowering->current->kernel->is_resident,
                                      .most = BF_RESIDENT_ROUNDS})
                          ->body;
    IrExpr *round = ir_use(arena, counter);
    turn = exchange_rounds_of_part(body, turn, rows, round);
    IrExpr *row = IR_HELPER(arena, "bf_row", body->index[0]->type, rows,
                            body->slot ? IR_OPERATION(arena, OP_ADD, round->type, round, body->slot) : round);
    g_ptr_array_extend(turn, body->declarations, NULL, NULL);
    if (body->loads->len) {
        IrExpr *clamped = IR_HELPER(arena, "bf_clamped", row->type, row, extent);
        g_ptr_array_extend(add_each_row(body, body->slot ? turn : add_scope(arena, turn), clamped),
                           body->loads, NULL, NULL);
        if (body->slot)
            ir_evaluate(arena, turn, IR_HELPER(arena, "bf_loads_first", (IrType){0}, NULL));
    }
    GPtrArray *block = add_each_row(body, turn, row);
    /* A warp walks its slice together, so lanes past the last row take part too. */
    g_ptr_array_extend(block, body->products, NULL, NULL);
    g_ptr_array_extend(
        ir_if(arena, block, IR_HELPER(arena, "bf_is_inside", ir_value_type(BF_BOOL), body->index[0], extent)),
        body->work, NULL, NULL);
    g_ptr_array_extend(block, body->after_work, NULL, NULL);
    g_ptr_array_extend(body->before, body->after, NULL, NULL);
    body_finish(body);
}

IrType accumulator_type(const Node *reduction) {
    static const char *const records[] = {"bf_sum", "bf_maximum", "bf_minimum", "bf_argmax"};
    return (IrType){IR_RECORD_OF_TYPE, reduction->operands[0]->type, records[reduction->reduction]};
}

void lower_one_element(Lowering *lowering, GPtrArray *block, const Sweep *sweep, IrExpr *writer) {
    Arena *arena = lowering->arena;
    const Node *root = sweep->roots->pdata[0];
    Body body = {.lowering = lowering, .sweep = sweep, .values = arena_table(arena, NULL, NULL)};
    IrExpr *index[2];
    window_apply(lowering, &root->window, body.index, index);
    if (root->kind == NODE_VIEW)
        scalar_declare(lowering, block, root, body_element(&body, root->operands[0], index));
    else
        body_add_result(&body, writer ? ir_if(arena, block, writer) : block, root);
}

static IrExpr *owns_updated_row(Lowering *lowering, const Node *root) {
    return root->kind == NODE_UPDATE
               ? IR_HELPER(lowering->arena, "bf_owns_row", ir_value_type(BF_BOOL), team_value(lowering),
                           scalar_value(lowering, root->window.start[0]))
               : NULL;
}

/* Where a vector starts that is a run of a stored matrix's column, or NULL for any other. */
static IrExpr *start_of_column(const Body *body, const Node *vector) {
    Lowering *lowering = body->lowering;
    const Window *window = &vector->window;
    if (vector->kind != NODE_VIEW || !window->start[1] || window->axis[0] != 0 ||
        window->axis[1] != AXIS_FIXED || !node_is_constant(window->step[0], 1) ||
        !sweep_loads(body->sweep, vector->operands[0]))
        return NULL;
    const Buffer *matrix = schedule_home(lowering->schedule, vector->operands[0]);
    if (matrix->storage != STORAGE_PLAIN || shape_is_banded(&matrix->shape))
        return NULL;
    IrExpr *first = buffer_pointer(lowering, matrix);
    return IR_OPERATION(lowering->arena, OP_ADD, first->type, first,
                        ir_affine(lowering->arena, scalar_value(lowering, window->start[0]),
                                  buffer_column_step(lowering, matrix),
                                  scalar_value(lowering, window->start[1])));
}

static void prefetch_next_round(Body *body) {
    Lowering *lowering = body->lowering;
    IrExpr *matrix = product_matrix(lowering, body->layouts->pdata[0]);
    GPtrArray *buffers = arena_list(lowering->arena);
    FOR_EACH (Load, load, body->sweep->loads)
        if (shapes_equal(&load->value->shape, &body->sweep->shape))
            list_add_once(buffers, schedule_home(lowering->schedule, load->value));
    FOR_EACH (Buffer, buffer, buffers)
        ir_evaluate(lowering->arena, body->loads,
                    IR_HELPER(lowering->arena, "bf_prefetch_next", no_value, matrix,
                              buffer_pointer(lowering, buffer), body->index[0]));
    FOR_EACH (Node, node, body->sweep->computed) {
        IrExpr *column = node->kind == NODE_SPARSE_PRODUCT ? start_of_column(body, node->operands[0]) : NULL;
        if (column)
            ir_evaluate(
                lowering->arena, body->loads,
                IR_HELPER(lowering->arena, "bf_prefetch_next", no_value, matrix, column, body->index[0]));
    }
}

Body rows_begin(Lowering *lowering, GPtrArray *block, const Task *task) {
    Body body = row_body(lowering, block, task);
    body_compute(&body);
    if (body.layouts->len && !lowering->current->kernel->is_resident)
        prefetch_next_round(&body);
    return body;
}

static void lower_rows(Lowering *lowering, GPtrArray *block, const Task *task) {
    Body body = rows_begin(lowering, block, task);
    FOR_EACH (Node, root, task->sweep->roots)
        body_add_result(&body, body.work, root);
    rows_end(&body, &task->sweep->shape);
}

static void lower_solve(Lowering *lowering, GPtrArray *block, const Task *task, const Node *solve) {
    Arena *arena = lowering->arena;
    const Shape *band = &solve->operands[0]->shape;
    const bool is_stored_upper = solve_is_stored_upper(solve);
    Body body = body_new(lowering, task->sweep, 0, 1);
    body.before = block;
    IrExpr *entry = body_gather(&body, solve->operands[0], solve->transposed);
    IrExpr *diagonal = body_gather(&body, solve->operands[2], false);
    IrExpr *right_side = body_gather(&body, solve->operands[1], false);
    ir_evaluate(arena, block,
                IR_HELPER(arena, "bf_solve", no_value, team_value(lowering),
                          buffer_pointer(lowering, schedule_home(lowering->schedule, solve)),
                          buffer_pointer(lowering, task->items->pdata[0]),
                          scalar_value(lowering, solve->shape.extent[0]),
                          band_bound(lowering, is_stored_upper ? band->above : band->below),
                          ir_constant(arena, ir_value_type(BF_BOOL), is_stored_upper != solve->transposed),
                          entry, diagonal, right_side));
    body_finish(&body);
}

void sweep_begin(Lowering *lowering, GPtrArray *block, const Sweep *sweep) {
    Arena *arena = lowering->arena;
    const GPtrArray *lines = sweep_lines(arena, sweep);
    for (guint i = 0; i < MIN(lines->len, MOST_COMMENT_LINES); i++)
        comment_on(lowering, block, *(Location *)lines->pdata[i]);
    FOR_EACH (Node, root, sweep->roots)
        if (root->kind == NODE_REDUCE) {
            const char *wish =
                arena_printf(arena, "%s_part", root->name ? root->name : reduction_spelling(root->reduction));
            IrVariable *accumulator = variable_new(lowering, wish, accumulator_type(root));
            g_hash_table_insert(lowering->accumulators, root, accumulator);
            ir_declare(arena, block, accumulator, NULL);
        }
}

void lower_sweep(Lowering *lowering, GPtrArray *block, const Task *task) {
    const Sweep *sweep = task->sweep;
    if (sweep->shape.rank == 0) {
        lower_one_element(lowering, block, sweep, owns_updated_row(lowering, sweep->roots->pdata[0]));
        return;
    }
    sweep_begin(lowering, block, sweep);
    lower_pass(lowering, block, task);
}

void lower_pass(Lowering *lowering, GPtrArray *block, const Task *task) {
    Arena *arena = lowering->arena;
    const Sweep *sweep = task->sweep;
    if (task_solve(task))
        lower_solve(lowering, add_scope(arena, block), task, task_solve(task));
    else if (sweep_totals(sweep))
        thin_lower_totals(lowering, block, sweep_totals(sweep));
    else if (sweep->shape.rank == 2)
        lower_matrix_sweep(lowering, add_scope(arena, block), task);
    else
        lower_rows(lowering, add_scope(arena, block), task);
}

void lower_copy(Lowering *lowering, GPtrArray *block, const Task *task) {
    block = add_scope(lowering->arena, block);
    if (task_shape(task)->rank == 2) {
        lower_matrix_sweep(lowering, block, task);
        return;
    }
    Body body = row_body(lowering, block, task);
    body_copy(&body, task->items);
    rows_end(&body, task_shape(task));
}

IrExpr *accumulator_of(Lowering *lowering, const Node *reduction) {
    return ir_use(lowering->arena, g_hash_table_lookup(lowering->accumulators, reduction));
}

void lower_all_reduce(Lowering *lowering, GPtrArray *block, const Task *task) {
    Arena *arena = lowering->arena;
    GPtrArray *operands = arena_list(arena);
    g_ptr_array_add(operands, team_value(lowering));
    g_ptr_array_add(operands, ir_constant(arena, ir_value_type(BF_BOOL), task->orders_memory));
    GPtrArray *grouped = arena_list(arena);
    FOR_EACH (Node, first, task->items) {
        GPtrArray *alike = arena_list(arena);
        FOR_EACH (Node, other, task->items)
            if (other->reduction == first->reduction &&
                other->operands[0]->type == first->operands[0]->type && !list_contains(grouped, other)) {
                g_ptr_array_add(grouped, other);
                g_ptr_array_add(alike, accumulator_of(lowering, other));
            }
        if (alike->len)
            g_ptr_array_add(operands, ir_call_with(arena, "bf_alike", ir_record_type("auto"), alike));
    }
    ir_evaluate(arena, block, ir_call_with(arena, "bf_all_reduce", no_value, operands));
    FOR_EACH (Node, reduction, task->items)
        scalar_declare(lowering, block, reduction,
                       IR_HELPER(arena, "bf_result", ir_value_type(reduction->type),
                                 accumulator_of(lowering, reduction)));
}
