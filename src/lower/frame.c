/* What one kernel hands to the next goes through the frame, in device memory: the stage, and each variable
   that more than one kernel uses. */
#include "lower/lowering.h"

IrExpr *frame_value(const Lowering *lowering, const IrField *field) {
    return ir_expr(lowering->arena, (IrExpr){.kind = IR_FRAME, .type = field->type, .field = field}, NULL);
}

static void store_in_frame(Lowering *lowering, GPtrArray *block, const IrField *field, IrExpr *value) {
    ir_assign(lowering->arena, ir_if(lowering->arena, block, leader_test(lowering)),
              frame_value(lowering, field), value);
}

void stage_set(Lowering *lowering, GPtrArray *block, int stage) {
    if (lowering->stage)
        store_in_frame(lowering, block, lowering->stage, ir_int32(lowering->arena, stage));
}

static void report_and_end(Lowering *lowering, GPtrArray *block, IrExpr *const report[3]) {
    Arena *arena = lowering->arena;
    ir_evaluate(arena, block,
                IR_HELPER(arena, "bf_report_failure", (IrType){0}, team_value(lowering), report[0], report[1],
                          report[2]));
    stage_set(lowering, block, NO_STAGE);
    ir_add(arena, block, (IrStmt){.kind = IR_RETURN});
}

/* One-time work leaves its failure for each run to report, as if that run had done the work. */
void fail_with(Lowering *lowering, GPtrArray *block, IrExpr *const report[3]) {
    static const char *const names[] = {"failed_check", "failed_left", "failed_right"};
    Arena *arena = lowering->arena;
    if (!is_in_prepare_kernel(lowering)) {
        report_and_end(lowering, block, report);
        return;
    }
    for (int i = 0; i < 3; i++) {
        if (!lowering->failed_setup[i])
            lowering->failed_setup[i] = structure_add(
                arena, &lowering->code->frame, names_take(lowering->names, names[i]), ir_value_type(BF_INT));
        store_in_frame(lowering, block, lowering->failed_setup[i],
                       report[i] ? report[i] : zero_of(lowering, BF_INT));
    }
    ir_add(arena, block, (IrStmt){.kind = IR_RETURN});
}

static void report_failed_setup(Lowering *lowering, GPtrArray *block) {
    IrExpr *report[3];
    for (int i = 0; i < 3; i++)
        report[i] = frame_value(lowering, lowering->failed_setup[i]);
    IrExpr *failed = IR_OPERATION(lowering->arena, OP_NOT_EQUAL, ir_value_type(BF_BOOL), report[0],
                                  ir_int32(lowering->arena, 0));
    report_and_end(lowering, ir_if(lowering->arena, block, failed), report);
}

static void add_stores(Lowering *lowering, GPtrArray *block, GHashTable *fields) {
    g_autoptr(GPtrArray) before = g_ptr_array_copy(block, NULL, NULL);
    g_ptr_array_set_size(block, 0);
    FOR_EACH (IrStmt, statement, before) {
        g_ptr_array_add(block, statement);
        IrVariable *written = statement->kind == IR_ASSIGN ? statement->target->variable
                              : statement->kind == IR_DECLARE && statement->value ? statement->variable
                                                                                  : NULL;
        const IrField *field = g_hash_table_lookup(fields, written);
        if (field)
            store_in_frame(lowering, block, field, ir_use(lowering->arena, written));
        if (statement->body)
            add_stores(lowering, statement->body, fields);
        if (statement->otherwise)
            add_stores(lowering, statement->otherwise, fields);
    }
}

/* Only the first kernel of a run sees the arguments of the call. */
static GHashTable *fill_frame(Lowering *lowering, KernelLowering *first) {
    GHashTable *fields = arena_table(lowering->arena, NULL, NULL);
    FOR_EACH (Shared, shared, lowering->shared) {
        const int home = shared->source ? first->index : shared->declared_in;
        const bool stays_home =
            shared->users->len == 1 && ((KernelLowering *)shared->users->pdata[0])->index == home;
        if (shared->is_constant_of_plan || stays_home)
            continue;
        IrVariable *variable = shared->variable;
        g_hash_table_insert(
            fields, variable,
            structure_add(lowering->arena, &lowering->code->frame, variable->name, variable->type));
        if (shared->source && !list_contains(shared->users, first))
            g_ptr_array_add(first->uses, shared);
    }
    return fields;
}

static void return_if_prepared(Lowering *lowering, GPtrArray *block) {
    Arena *arena = lowering->arena;
    IrExpr *all = NULL;
    FOR_EACH (LayoutUse, use, lowering->code->layouts) {
        IrExpr *holds = IR_HELPER(arena, "bf_is_prepared_for", ir_value_type(BF_BOOL), team_value(lowering),
                                  argument_value(lowering, use->field));
        all = all ? IR_OPERATION(arena, OP_AND, holds->type, all, holds) : holds;
    }
    if (all)
        ir_add(arena, ir_if(arena, block, all), (IrStmt){.kind = IR_RETURN});
}

static void take_matrices(Lowering *lowering, GPtrArray *block) {
    Arena *arena = lowering->arena;
    FOR_EACH (LayoutUse, use, lowering->code->layouts) {
        IrExpr *matrix = argument_value(lowering, use->field);
        ir_evaluate(arena, block,
                    IR_HELPER(arena, "bf_take_matrix", (IrType){0}, team_value(lowering), matrix));
    }
}

static const char *joining_helper(const Kernel *kernel) {
    return kernel->is_resident               ? "bf_join_resident_team"
           : kernel_has_passing_team(kernel) ? "bf_join_passing_team"
           : kernel->can_share_slices        ? "bf_join_sharing_team"
                                             : "bf_join_team";
}

/* Straight from the arguments, since the kernel has no variables yet. What those do not give is 0. */
static IrExpr *size_at_start(Lowering *lowering, const Node *size) {
    if (size && size->kind == NODE_CONSTANT)
        return scalar_value(lowering, size);
    if (size && size->kind == NODE_PARAMETER && size->port && size->port->kind != BF_PARAMETER_SPARSE)
        return argument_value(lowering, g_hash_table_lookup(lowering->code->fields, size->port));
    if (!size || size->kind != NODE_MAP)
        return zero_of(lowering, BF_INT);
    IrExpr *operands[4] = {NULL};
    for (int i = 0; i < op_info(size->op)->arity; i++)
        operands[i] = size_at_start(lowering, size->operands[i]);
    return map_operation(lowering, size, operands);
}

static IrExpr *joined_team(Lowering *lowering, const Kernel *kernel) {
    Arena *arena = lowering->arena;
    IrExpr *launch = argument_value(lowering, lowering->code->arguments.fields->pdata[0]);
    if (!kernel->stencil_tile[0])
        return IR_HELPER(arena, joining_helper(kernel), lowering->team->type, launch);
    Node *const *strides = lowering->schedule->graph->grid_strides;
    return IR_HELPER(arena, "bf_join_tiled_team", lowering->team->type, launch,
                     size_at_start(lowering, strides[0]), size_at_start(lowering, strides[1]),
                     ir_int32(arena, kernel->stencil_tile[0]), ir_int32(arena, kernel->stencil_tile[1]));
}

static GPtrArray *prologue(Lowering *lowering, const KernelLowering *kernel, const KernelLowering *first,
                           GHashTable *fields) {
    Arena *arena = lowering->arena;
    GPtrArray *block = arena_list(arena);
    if (kernel->kernel->stage != NO_STAGE) {
        IrExpr *is_skipped =
            IR_OPERATION(arena, OP_NOT_EQUAL, ir_value_type(BF_BOOL), frame_value(lowering, lowering->stage),
                         ir_int32(arena, kernel->kernel->stage));
        ir_add(arena, ir_if(arena, block, is_skipped), (IrStmt){.kind = IR_RETURN});
    }
    ir_declare(arena, block, lowering->team, joined_team(lowering, kernel->kernel));
    if (kernel->index < first->index)
        return_if_prepared(lowering, block);
    else if (kernel == first)
        take_matrices(lowering, block);
    if (lowering->failed_setup[0] && kernel->index < first->index)
        store_in_frame(lowering, block, lowering->failed_setup[0], zero_of(lowering, BF_INT));
    else if (lowering->failed_setup[0] && kernel == first)
        report_failed_setup(lowering, block);
    FOR_EACH (Shared, shared, kernel->uses) {
        const IrField *field = g_hash_table_lookup(fields, shared->variable);
        const bool from_source = shared->source && (!field || kernel->index <= first->index);
        if (shared->declared_in == kernel->index)
            continue;
        ir_declare(arena, block, shared->variable,
                   from_source ? shared->source : frame_value(lowering, field));
        if (from_source && field)
            store_in_frame(lowering, block, field, ir_use(arena, shared->variable));
    }
    /* No thread may still be reading what the leader is about to change. */
    if (kernel->kernel->steers)
        ir_evaluate(arena, block, IR_HELPER(arena, "bf_barrier", (IrType){0}, team_value(lowering)));
    if (kernel == first)
        stage_set(lowering, block, 0);
    return block;
}

void connect_kernels(Lowering *lowering) {
    KernelLowering *first = lowering->kernels->pdata[schedule_prepare_kernels(lowering->schedule)];
    GHashTable *fields = fill_frame(lowering, first);
    FOR_EACH (KernelLowering, kernel, lowering->kernels) {
        add_stores(lowering, kernel->body, fields);
        GPtrArray *block = prologue(lowering, kernel, first, fields);
        if (kernel->kernel->resumes)
            block = make_resumable(lowering, block, kernel->body);
        else
            g_ptr_array_extend(block, kernel->body, NULL, NULL);
        kernel->body = block;
    }
}
