/* One pass over a thread's tile of a matrix: all its loads, and then the work on each element. */
#include "lower/tile.h"

static const IrType int32 = {.kind = IR_INT32};
static const IrType uint32 = {.kind = IR_UINT32};
static const char *const INDEX_OF[] = {"bf_row_of", "bf_column_of"};
static const char *const INDEX_TO_LOAD[] = {"bf_row_to_load", "bf_column_to_load"};
static const char *const HAS_INDEX[] = {"bf_has_row", "bf_has_column"};

Pass pass_new(MatrixSweep *sweep, const Sweep *part, const int size[2]) {
    Arena *arena = sweep->arena;
    Pass pass = {sweep,
                 size,
                 body_new(sweep->lowering, part, 2, 1),
                 arena_list(arena),
                 {arena_list(arena), arena_list(arena)},
                 arena_list(arena),
                 false};
    pass.body.unroll = size[0] * size[1];
    pass.body.slot =
        IR_OPERATION(arena, OP_ADD, int32,
                     IR_OPERATION(arena, OP_MULTIPLY, int32, sweep->counter[1], ir_int32(arena, size[0])),
                     sweep->counter[0]);
    pass.body.index[0] = sweep->index[0];
    pass.body.index[1] = sweep->index[1];
    return pass;
}

static IrExpr *declare_array(Pass *pass, GPtrArray *block, const char *name, const char *suffix, IrType type,
                             int length) {
    IrVariable *array = body_variable(&pass->body, name, suffix, type);
    array->length = length;
    return ir_declare(pass->sweep->arena, block, array, NULL);
}

IrExpr *pass_declare_tile(Pass *pass, GPtrArray *block, const char *name, const char *suffix, bf_type type) {
    return declare_array(pass, block, name, suffix, ir_value_type(type), pass->body.unroll);
}

IrExpr *pass_declare_sums(Pass *pass, GPtrArray *block, const Node *sum, int summed_axis) {
    return declare_array(pass, block, sum->name, "_part", accumulator_type(sum), pass->size[!summed_axis]);
}

void pass_add_part(Pass *pass, const Sweep *part) {
    Body *body = &pass->body;
    if (!part) {
        FOR_EACH (Move, move, pass->sweep->task->items)
            body_store(body, pass->results, move->to, body->index,
                       body_load(body, move->from, NULL, body->index));
        return;
    }
    body->sweep = part;
    body_compute(body);
    FOR_EACH (Node, root, part->roots)
        if (root->kind != NODE_PARTIAL_SUMS && part != pass->sweep->task->sweep->along)
            body_add_result(body, pass->results, root);
}

void pass_accumulate(Pass *pass, IrExpr *sums, const Node *sum, int summed_axis) {
    body_accumulate(&pass->body, pass->sums[summed_axis],
                    ir_element(pass->sweep->arena, sums, pass->sweep->counter[!summed_axis]), sum);
}

static LoadKinds kind_of(const MatrixSweep *sweep, const IrExpr *element) {
    return 1 << (ir_mentions(element, sweep->index[0]->variable) +
                 2 * ir_mentions(element, sweep->index[1]->variable));
}

/* bf_column(matrix, leading*column)[i], for a column that does not depend on i. */
static bool lies_in_runs(const MatrixSweep *sweep, const IrExpr *element) {
    return element->kind == IR_ELEMENT && element->operands[1] == sweep->index[0] &&
           element->operands[0]->kind == IR_CALL &&
           !ir_mentions(element->operands[0], sweep->index[0]->variable);
}

static void add_run_test(MatrixSweep *sweep, const IrExpr *element) {
    IrExpr *const *column = element->operands[0]->operands;
    IrExpr *test = IR_HELPER(sweep->arena, "bf_has_runs", ir_value_type(BF_BOOL), column[0],
                             column[1]->operands[0], ir_int32(sweep->arena, sweep->dense->run));
    FOR_EACH (IrExpr, known, sweep->run_tests)
        if (ir_equal(known, test))
            return;
    g_ptr_array_add(sweep->run_tests, test);
}

static void choose_runs(Pass *pass) {
    MatrixSweep *sweep = pass->sweep;
    GPtrArray *elements = arena_list(sweep->arena);
    FOR_EACH (IrStmt, load, pass->body.loads)
        if (kind_of(sweep, load->value) == LOADS_OF_MATRICES)
            g_ptr_array_add(elements, load->value);
    FOR_EACH (IrStmt, result, pass->results)
        if (result->kind == IR_ASSIGN)
            g_ptr_array_add(elements, result->target);
    FOR_EACH (IrExpr, element, elements)
        sweep->refuses_runs |= !lies_in_runs(sweep, element);
    pass->moves_runs = !sweep->refuses_runs && elements->len;
    if (pass->moves_runs)
        FOR_EACH (IrExpr, element, elements)
            add_run_test(sweep, element);
}

/* Stores wait in registers until a whole run of them is ready. */
static void hold_back_stores(Pass *pass) {
    Arena *arena = pass->sweep->arena;
    for (guint i = 0; i < pass->results->len;) {
        IrStmt *store = pass->results->pdata[i];
        if (store->kind != IR_ASSIGN) {
            i++;
            continue;
        }
        const IrExpr *matrix = store->target->operands[0]->operands[0];
        IrExpr *held = ir_element(arena,
                                  pass_declare_tile(pass, pass->body.products, matrix->variable->name, "_out",
                                                    store->target->type.element),
                                  pass->body.slot);
        ir_assign(arena, pass->body.work, held, store->value);
        ir_locate(pass->body.work, pass->body.work->len - 1, store->location);
        store->value = held;
        g_ptr_array_add(pass->run_stores, g_ptr_array_steal_index(pass->results, i));
    }
}

void pass_complete(Pass *pass) {
    const MatrixSweep *sweep = pass->sweep;
    FOR_EACH (IrStmt, load, pass->body.loads) {
        const LoadKinds kind = kind_of(sweep, load->value);
        const int axis = kind == LOADS_BY_COLUMN;
        if (kind == LOADS_OF_MATRICES)
            continue;
        load->target->operands[0]->variable->length = kind == LOADS_OF_NEITHER ? 1 : pass->size[axis];
        load->target->operands[1] =
            kind == LOADS_OF_NEITHER ? ir_int32(sweep->arena, 0) : sweep->counter[axis];
    }
    choose_runs(pass);
    if (pass->moves_runs)
        hold_back_stores(pass);
}

static GPtrArray *loads_among(const Pass *pass, int kinds) {
    GPtrArray *loads = arena_list(pass->sweep->arena);
    FOR_EACH (IrStmt, load, pass->body.loads)
        if (kind_of(pass->sweep, load->value) & kinds)
            g_ptr_array_add(loads, load);
    return loads;
}

bool pass_has_loads(const Pass *pass, int kinds) {
    return loads_among(pass, kinds)->len > 0;
}

int pass_bytes_loaded(const Pass *pass, int kinds) {
    const GPtrArray *loads = loads_among(pass, kinds);
    int bytes = 0;
    FOR_EACH (IrStmt, load, loads)
        bytes += load->target->operands[0]->variable->length * type_bytes(load->value->type.element);
    return bytes;
}

void pass_declare_loads(const Pass *pass, GPtrArray *block, int kinds) {
    const GPtrArray *loads = loads_among(pass, kinds);
    FOR_EACH (IrStmt, load, loads)
        ir_declare(pass->sweep->arena, block, load->target->operands[0]->variable, NULL);
}

static bool block_mentions(const GPtrArray *block, const IrVariable *variable) {
    FOR_EACH (IrStmt, statement, block)
        if ((statement->target && ir_mentions(statement->target, variable)) ||
            (statement->value && ir_mentions(statement->value, variable)) ||
            (statement->body && block_mentions(statement->body, variable)))
            return true;
    return false;
}

/* Adds `body` for each of the tile's rows or columns. `helper` gives its index in the matrix. */
static void repeat(const Pass *pass, GPtrArray *block, int axis, const char *helper, GPtrArray *body) {
    const MatrixSweep *sweep = pass->sweep;
    Arena *arena = sweep->arena;
    if (!body->len)
        return;
    IrStmt *loop = ir_add(arena, block,
                          (IrStmt){.kind = IR_FOR,
                                   .variable = sweep->counter[axis]->variable,
                                   .value = ir_int32(arena, 0),
                                   .limit = ir_int32(arena, pass->size[axis]),
                                   .step = ir_int32(arena, 1),
                                   .unrolled = true});
    if (block_mentions(body, sweep->index[axis]->variable))
        ir_declare(arena, loop->body, sweep->index[axis]->variable,
                   IR_HELPER(arena, helper, uint32, sweep->tile, sweep->counter[axis]));
    g_ptr_array_extend(loop->body, body, NULL, NULL);
}

static void repeat_for_elements(const Pass *pass, GPtrArray *block, const char *const helpers[2],
                                GPtrArray *body) {
    GPtrArray *column = arena_list(pass->sweep->arena);
    repeat(pass, column, 0, helpers[0], body);
    repeat(pass, block, 1, helpers[1], column);
}

/* Moves the elements of `moves` in runs if the tile allows, and returns the block for when it does not. */
static GPtrArray *add_runs(const Pass *pass, GPtrArray *block, const GPtrArray *moves, bool stores) {
    const MatrixSweep *sweep = pass->sweep;
    Arena *arena = sweep->arena;
    const IrType truth = ir_value_type(BF_BOOL);
    if (!pass->moves_runs || !moves->len)
        return block;
    const char *helper = stores ? "bf_store_runs" : "bf_load_runs";
    GPtrArray *column = arena_list(arena);
    GPtrArray *calls =
        stores ? ir_if(arena, column, IR_HELPER(arena, HAS_INDEX[1], truth, sweep->tile, sweep->index[1]))
               : column;
    FOR_EACH (IrStmt, move, moves) {
        const IrExpr *in_memory = stores ? move->target : move->value;
        const IrExpr *in_registers = stores ? move->value : move->target;
        IrExpr *const *column_start = in_memory->operands[0]->operands;
        CALL(sweep, calls, helper, sweep->tile, in_registers->operands[0], sweep->counter[1], column_start[0],
             column_start[1]->operands[0], column_start[1]->operands[1]);
        ir_locate(calls, calls->len - 1, move->location);
    }
    IrStmt *choice =
        ir_add(arena, block,
               (IrStmt){.kind = IR_IF, .value = IR_HELPER(arena, "bf_is_in_runs", truth, sweep->tile)});
    repeat(pass, choice->body, 1, (stores ? INDEX_OF : INDEX_TO_LOAD)[1], column);
    return choice->otherwise;
}

void pass_load(const Pass *pass, GPtrArray *block, int kinds) {
    g_ptr_array_extend(block, loads_among(pass, kinds & LOADS_OF_NEITHER), NULL, NULL);
    for (int axis = 0; axis < 2; axis++)
        repeat(pass, block, axis, INDEX_TO_LOAD[axis], loads_among(pass, kinds & LOADS_BY_ROW << axis));
    GPtrArray *matrices = loads_among(pass, kinds & LOADS_OF_MATRICES);
    repeat_for_elements(pass, add_runs(pass, block, matrices, false), INDEX_TO_LOAD, matrices);
}

/* Tests the element's index on one axis, or on both for BF_NO_AXIS. */
static void add_if_it_exists(const MatrixSweep *sweep, GPtrArray *block, GPtrArray *results, int tested) {
    Arena *arena = sweep->arena;
    const IrType truth = ir_value_type(BF_BOOL);
    if (!results->len)
        return;
    IrExpr *exists = sweep->dense->kind.is_banded
                         ? band_test(sweep->lowering, task_shape(sweep->task), sweep->index)
                         : NULL;
    for (int axis = 1; axis >= 0; axis--) {
        IrExpr *has = IR_HELPER(arena, HAS_INDEX[axis], truth, sweep->tile, sweep->index[axis]);
        if (tested != !axis)
            exists = exists ? IR_OPERATION(arena, OP_AND, truth, has, exists) : has;
    }
    g_ptr_array_extend(ir_if(arena, block, exists), results, NULL, NULL);
}

/* Likewise for the stores of a low panel that cannot be in runs. */
static GPtrArray *add_traded_stores(const Pass *pass, GPtrArray *block) {
    const MatrixSweep *sweep = pass->sweep;
    Arena *arena = sweep->arena;
    GPtrArray *calls = arena_list(arena);
    FOR_EACH (IrStmt, store, pass->run_stores) {
        IrExpr *const *column = store->target->operands[0]->operands;
        if (column[1]->operands[1] != sweep->index[1])
            return block;
        CALL(sweep, calls, "bf_store_traded", sweep->tile, store->value->operands[0], sweep->counter[1],
             column[0], column[1]->operands[0]);
        ir_locate(calls, calls->len - 1, store->location);
    }
    if (!calls->len || sweep->dense->kind.along != 1 || pass->size != sweep->dense->kind.tile ||
        pass->size[0] == 1)
        return block;
    IrStmt *choice =
        ir_add(arena, block,
               (IrStmt){.kind = IR_IF,
                        .value = IR_HELPER(arena, "bf_can_trade_rows", ir_value_type(BF_BOOL), sweep->tile)});
    repeat(pass, choice->body, 1, INDEX_OF[1], calls);
    return choice->otherwise;
}

void pass_work(const Pass *pass, GPtrArray *block) {
    Arena *arena = pass->sweep->arena;
    GPtrArray *element = arena_list(arena), *store = arena_list(arena);
    g_ptr_array_extend(block, pass->body.products, NULL, NULL);
    g_ptr_array_extend(element, pass->body.work, NULL, NULL);
    add_if_it_exists(pass->sweep, element, pass->results, BF_NO_AXIS);
    for (int axis = 0; axis < 2; axis++)
        add_if_it_exists(pass->sweep, element, pass->sums[axis], axis);
    repeat_for_elements(pass, block, INDEX_OF, element);
    add_if_it_exists(pass->sweep, store, pass->run_stores, BF_NO_AXIS);
    repeat_for_elements(pass, add_runs(pass, add_traded_stores(pass, block), pass->run_stores, true),
                        INDEX_OF, store);
}

static void declare_tile(const MatrixSweep *sweep, GPtrArray *block, IrExpr *walk, IrExpr *place,
                         IrExpr *batch) {
    ir_declare(sweep->arena, block, sweep->tile->variable,
               IR_HELPER(sweep->arena, "bf_tile_at", sweep->tile->type, walk, place, batch));
}

GPtrArray *add_first_tile(const MatrixSweep *sweep, GPtrArray *block, IrExpr *walk, IrExpr *place) {
    Arena *arena = sweep->arena;
    IrExpr *first = ir_member(arena, place, "first", IR_UINT32);
    block = ir_if(arena, block,
                  IR_OPERATION(arena, OP_LESS, ir_value_type(BF_BOOL), first,
                               ir_member(arena, place, "end", IR_UINT32)));
    declare_tile(sweep, block, walk, place, first);
    return block;
}

GPtrArray *add_each_tile(Pass *pass, GPtrArray *block, IrExpr *walk, IrExpr *place, int kinds) {
    const MatrixSweep *sweep = pass->sweep;
    Arena *arena = sweep->arena;
    IrStmt *loop = ir_add(arena, block,
                          (IrStmt){.kind = IR_FOR,
                                   .variable = body_variable(&pass->body, "batch", "", uint32),
                                   .value = ir_member(arena, place, "first", IR_UINT32),
                                   .limit = ir_member(arena, place, "end", IR_UINT32),
                                   .step = ir_member(arena, walk, "span", IR_UINT32)});
    declare_tile(sweep, loop->body, walk, place, ir_use(arena, loop->variable));
    pass_declare_loads(pass, loop->body, kinds);
    pass_load(pass, loop->body, kinds);
    if (pass_has_loads(pass, kinds))
        CALL(sweep, loop->body, "bf_loads_first", NULL);
    return loop->body;
}

void pass_load_ahead(const Pass *pass, GPtrArray *block, IrExpr *walk, IrExpr *place, int kinds) {
    const GPtrArray *loads = loads_among(pass, kinds);
    if (!loads->len)
        return;
    pass_load(pass, add_first_tile(pass->sweep, block, walk, place), kinds);
    const IrStmt *choice = list_last(block);
    FOR_EACH (IrStmt, load, loads)
        CALL(pass->sweep, choice->otherwise, "bf_forget", load->target->operands[0]);
}
