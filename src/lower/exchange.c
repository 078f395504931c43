/* The stops of a distributed kernel, with what it sends before each and merges after it. A rank that is
   alone passes them all. See device/peers.cuh. */
#include "lower/lowering.h"

#include <blasfuse/peers.h>

static const IrType no_value = {.kind = IR_VOID};

void exchange_add_arguments(Lowering *lowering) {
    FOR_EACH (Halo, halo, lowering->schedule->halos) {
        const bool is_sparse = halo->port->kind == BF_PARAMETER_SPARSE;
        const char *name = is_sparse ? halo->port->name : halo->source->name ? halo->source->name : "stencil";
        g_hash_table_insert(
            lowering->code->fields, halo,
            argument_add(lowering, name, "_halo",
                         is_sparse
                             ? (IrType){IR_RECORD_OF_TYPE, halo->port->type,
                                        halo->gatherer->transposed ? "bf_transposed_halo" : "bf_sparse_halo"}
                             : ir_record_type("bf_halo")));
    }
}

IrExpr *peers_value(Lowering *lowering) {
    return argument_value(lowering,
                          g_hash_table_lookup(lowering->code->fields, lowering->schedule->graph->ranks));
}

IrExpr *halo_value(Lowering *lowering, const Halo *halo) {
    return argument_value(lowering, g_hash_table_lookup(lowering->code->fields, halo));
}

static IrExpr *has_peers(Lowering *lowering) {
    return IR_HELPER(lowering->arena, "bf_has_peers", ir_value_type(BF_BOOL), peers_value(lowering));
}

static void stop(Lowering *lowering, GPtrArray *block, int stage, const char *words) {
    IrStmt *mark = ir_add(lowering->arena, block, (IrStmt){.kind = IR_COMMENT, .text = words});
    g_hash_table_insert(lowering->stops, mark, GINT_TO_POINTER(stage));
}

static void pack(Lowering *lowering, GPtrArray *block, const Sweep *sweep, const Halo *halo,
                 const Node *source) {
    Arena *arena = lowering->arena;
    Body body = body_new(lowering, sweep, 0, 1);
    body.before = ir_add(arena, block, (IrStmt){.kind = IR_SCOPE})->body;
    IrExpr *gather = body_gather(&body, source, false);
    ir_evaluate(arena, body.before,
                IR_HELPER(arena, "bf_pack", no_value, halo_value(lowering, halo), gather));
    body_finish(&body);
}

static IrExpr *part_is(Lowering *lowering, Op op, int part) {
    return IR_OPERATION(lowering->arena, op, ir_value_type(BF_BOOL), lowering->part,
                        ir_int32(lowering->arena, part));
}

static void lower_parts(Lowering *lowering, GPtrArray *block, const Task *task) {
    Arena *arena = lowering->arena;
    GPtrArray *turn = ir_add(arena, block, (IrStmt){.kind = IR_LOOP})->body;
    lower_pass(lowering, turn, task);
    ir_add(arena, ir_if(arena, turn, part_is(lowering, OP_NOT_EQUAL, BF_INNER_ROWS)),
           (IrStmt){.kind = IR_BREAK});
    stop(lowering, turn, task->stage + 1, "wait for the ghosts");
    ir_assign(arena, turn, lowering->part, ir_int32(arena, BF_OUTER_ROWS));
}

/* A stencil's pass is short, and far shorter where it need not look for ghosts. So it is written twice. */
static void lower_parts_apart(Lowering *lowering, GPtrArray *block, const Task *task) {
    Arena *arena = lowering->arena;
    lowering->has_no_ghosts = true;
    lower_pass(lowering, block, task);
    lowering->has_no_ghosts = false;
    block = ir_if(arena, block, part_is(lowering, OP_EQUAL, BF_INNER_ROWS));
    stop(lowering, block, task->stage + 1, "wait for the ghosts");
    lowering->part = ir_int32(arena, BF_OUTER_ROWS);
    lower_pass(lowering, block, task);
}

static bool is_for_stencils(const Exchange *exchange) {
    FOR_EACH (Halo, halo, exchange->halos)
        if (halo->reaches->len == 0)
            return false;
    return true;
}

void lower_sweep_with_halos(Lowering *lowering, GPtrArray *block, const Task *task) {
    Arena *arena = lowering->arena;
    const Exchange *exchange = task->exchange;
    IrExpr *sends = has_peers(lowering);
    IrExpr *is_ahead = g_hash_table_lookup(lowering->ahead, exchange->halos->pdata[0]);
    if (is_ahead)
        sends = IR_OPERATION(arena, OP_AND, sends->type, sends,
                             IR_OPERATION(arena, OP_NOT, sends->type, is_ahead));
    GPtrArray *sending = ir_if(arena, block, sends);
    FOR_EACH (Halo, halo, exchange->halos)
        pack(lowering, sending, task->sweep, halo, halo->source);
    stop(lowering, sending, task->stage, "send the ghosts");
    lowering->exchange = exchange;
    sweep_begin(lowering, block, task->sweep);
    if (exchange->overlaps) {
        IrExpr *first = IR_OPERATION(arena, OP_WHERE, (IrType){.kind = IR_INT32}, sends,
                                     ir_int32(arena, BF_INNER_ROWS), ir_int32(arena, BF_ALL_ROWS));
        lowering->part = ir_declare(arena, block, variable_new(lowering, "part", first->type), first);
        (is_for_stencils(exchange) ? lower_parts_apart : lower_parts)(lowering, block, task);
    } else {
        lower_pass(lowering, block, task);
    }
    lowering->exchange = NULL;
    lowering->part = NULL;
}

GPtrArray *exchange_rounds_of_part(const Body *body, GPtrArray *turn, IrExpr *rows, IrExpr *round) {
    Lowering *lowering = body->lowering;
    Arena *arena = lowering->arena;
    return !lowering->part ? turn
                           : ir_if(arena, turn,
                                   IR_HELPER(arena, "bf_is_in_part", ir_value_type(BF_BOOL),
                                             halo_value(lowering, lowering->exchange->halos->pdata[0]),
                                             lowering->part, rows, round, ir_int32(arena, body->unroll)));
}

IrExpr *exchange_begins_product(Lowering *lowering, const Node *product, IrExpr *guard) {
    if (!lowering->part)
        return guard;
    IrExpr *begins = part_is(lowering, OP_NOT_EQUAL, BF_OUTER_ROWS);
    IrExpr *is_ahead = g_hash_table_lookup(lowering->ahead, exchange_halo(lowering->exchange, product));
    if (is_ahead)
        guard = IR_OPERATION(lowering->arena, OP_NOT, begins->type, is_ahead);
    return guard ? IR_OPERATION(lowering->arena, OP_AND, begins->type, guard, begins) : begins;
}

IrExpr *exchange_complete_product(const Body *body, const Node *product, IrExpr *of_own_columns) {
    Lowering *lowering = body->lowering;
    Arena *arena = lowering->arena;
    if (!lowering->exchange)
        return of_own_columns;
    const Halo *halo = exchange_halo(lowering->exchange, product);
    const IrType type = of_own_columns->type;
    IrExpr *rows = scalar_value(lowering, product->shape.extent[0]);
    IrExpr *is_ahead = g_hash_table_lookup(lowering->ahead, halo);
    IrExpr *kept = IR_HELPER(arena, "bf_kept_ahead", type, halo_value(lowering, halo), body->index[0], rows,
                             zero_of(lowering, product->type));
    return IR_HELPER(arena, "bf_add_ghosts", type, halo_value(lowering, halo), body->index[0], rows,
                     is_ahead ? IR_OPERATION(arena, OP_WHERE, type, is_ahead, kept, of_own_columns)
                              : of_own_columns);
}

void exchange_begin_loop(Lowering *lowering, GPtrArray *block, const Task *loop) {
    const IrType type = ir_value_type(BF_BOOL);
    FOR_EACH (Task, task, loop->bodies[0])
        if (task->exchange && task->exchange->ahead)
            g_hash_table_insert(lowering->ahead, task->exchange->halos->pdata[0],
                                ir_declare(lowering->arena, block, variable_new(lowering, "is_ahead", type),
                                           ir_constant(lowering->arena, type, false)));
}

static void multiply_ahead(Lowering *lowering, GPtrArray *block, const Task *task) {
    Arena *arena = lowering->arena;
    const Task *ahead = task->exchange->ahead;
    const Node *product = ahead->sweep->computed->pdata[0];
    Halo *halo = task->exchange->halos->pdata[0];
    if (!task->orders_memory)
        ir_evaluate(arena, block, IR_HELPER(arena, "bf_barrier", no_value, team_value(lowering)));
    pack(lowering, block, ahead->sweep, halo, product->operands[0]);
    stop(lowering, block, task->stage, "send the sums and the next turn's ghosts, and multiply meanwhile");
    Body body = rows_begin(lowering, ir_add(arena, block, (IrStmt){.kind = IR_SCOPE})->body, ahead);
    ir_evaluate(arena, body.work,
                IR_HELPER(arena, "bf_keep_ahead", no_value, halo_value(lowering, halo), body.index[0],
                          body_value(&body, product)));
    rows_end(&body, &product->shape);
    IrExpr *is_ahead = g_hash_table_lookup(lowering->ahead, halo);
    ir_assign(arena, block, is_ahead, ir_constant(arena, is_ahead->type, true));
}

void exchange_reductions(Lowering *lowering, GPtrArray *block, const Task *task) {
    Arena *arena = lowering->arena;
    block = ir_if(arena, block, has_peers(lowering));
    GPtrArray *merging = arena_list(arena);
    int at = 0;
    FOR_EACH (Node, reduction, task->items) {
        if (reduction->merge == MERGE_NONE)
            continue;
        IrExpr *first_row = reduction->reduction == REDUCTION_ARGMAX
                                ? first_row_of(lowering, shape_share(node_domain(reduction)))
                                : NULL;
        ir_evaluate(arena, block,
                    IR_HELPER(arena, "bf_post", no_value, team_value(lowering), peers_value(lowering),
                              ir_int32(arena, at), accumulator_of(lowering, reduction), first_row));
        IrExpr *fresh =
            ir_declare(arena, merging, variable_new(lowering, "merged", accumulator_type(reduction)), NULL);
        ir_assign(arena, merging, scalar_value(lowering, reduction),
                  IR_HELPER(arena,
                            reduction->merge == MERGE_ALL ? "bf_result_of_ranks" : "bf_result_of_first_rank",
                            ir_value_type(reduction->type), peers_value(lowering), ir_int32(arena, at),
                            scalar_value(lowering, task->exchange->record_bytes), fresh));
        at += reduction_record_bytes(reduction);
    }
    if (task->exchange->ahead)
        multiply_ahead(lowering, block, task);
    stop(lowering, block, task->stage + task->exchange->overlaps, "all-reduce over the ranks");
    g_ptr_array_extend(block, merging, NULL, NULL);
}

void exchange_totals(Lowering *lowering, GPtrArray *block, const Task *task) {
    Arena *arena = lowering->arena;
    const Node *node = sweep_totals(task->sweep);
    IrExpr *totals = buffer_pointer(lowering, schedule_home(lowering->schedule, node));
    IrExpr *count = scalar_value(lowering, node->shape.extent[0]);
    sweep_begin(lowering, block, task->sweep);
    if (node->operands[0]->kind == NODE_COLUMN_DOTS) {
        thin_lower_totals(lowering, block, node);
    } else {
        Body body = body_new(lowering, task->sweep, 0, 1);
        body.before = ir_add(arena, block, (IrStmt){.kind = IR_SCOPE})->body;
        IrExpr *own = body_gather(&body, node->operands[0], false);
        ir_evaluate(arena, body.before, IR_HELPER(arena, "bf_store_totals", no_value, totals, count, own));
        body_finish(&body);
    }
    block = ir_if(arena, block, has_peers(lowering));
    ir_evaluate(arena, block,
                IR_HELPER(arena, "bf_post_totals", no_value, peers_value(lowering), totals, count));
    stop(lowering, block, task->stage, "all-reduce over the ranks");
    ir_evaluate(arena, block,
                IR_HELPER(arena, node->merge == MERGE_ALL ? "bf_totals_of_ranks" : "bf_totals_of_first_rank",
                          no_value, peers_value(lowering), totals, count,
                          node->merge == MERGE_ALL ? scalar_value(lowering, node->shape.capacity[0]) : NULL));
}
