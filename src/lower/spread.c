/* A spread loop: each group of threads takes every so many turns, with buffers of its own. */
#include "lower/lowering.h"

static const IrType wide = {.kind = IR_VALUE, .element = BF_INT};
static const IrType truth = {.kind = IR_VALUE, .element = BF_BOOL};

static IrExpr *declare(Lowering *lowering, GPtrArray *block, const char *name, IrType type, IrExpr *value) {
    return ir_declare(lowering->arena, block, variable_new(lowering, name, type), value);
}

/* What a helper says of threads, in groups. */
static IrExpr *in_groups(Arena *arena, const char *helper, int lanes) {
    IrExpr *threads =
        IR_OPERATION(arena, OP_CONVERT, wide, IR_HELPER(arena, helper, (IrType){.kind = IR_UINT32}, NULL));
    return lanes == 1 ? threads : IR_OPERATION(arena, OP_DIVIDE, wide, threads, ir_int32(arena, lanes));
}

static IrExpr *groups_of_team(Lowering *lowering, const Task *loop) {
    const IrField *warps = g_hash_table_lookup(lowering->code->fields, loop);
    return warps ? IR_HELPER(lowering->arena, "bf_in_all_blocks", wide, argument_value(lowering, warps))
                 : in_groups(lowering->arena, "bf_team_size", loop->node->lanes);
}

static void point_at_own_buffer(Lowering *lowering, GPtrArray *block, const Buffer *buffer, IrExpr *number) {
    Arena *arena = lowering->arena;
    const char *name = buffer->name ? buffer->name : "scratch";
    const IrType pointer = {.kind = IR_POINTER, .element = buffer->type};
    IrExpr *start = NULL;
    if (buffer->count) {
        start = IR_OPERATION(
            arena, OP_ADD, pointer, buffer_pointer(lowering, buffer),
            IR_OPERATION(arena, OP_MULTIPLY, wide, number, scalar_value(lowering, buffer->group_count)));
        start = turns_own_array(lowering, buffer, start);
    } else {
        start =
            declare(lowering, block, arena_printf(arena, "%s_room", name), ir_value_type(buffer->type), NULL);
        start->variable->length = MAX((int)buffer->group_count->value, 1);
        start->type = pointer;
    }
    g_hash_table_insert(lowering->group->pointers, (Buffer *)buffer,
                        declare(lowering, block, arena_printf(arena, "own_%s", name), pointer, start));
}

void group_go_to_next_turn(Lowering *lowering, GPtrArray *block, const Region *region) {
    Arena *arena = lowering->arena;
    IrExpr *others = IR_OPERATION(arena, OP_SUBTRACT, wide, lowering->group->count, ir_int32(arena, 1));
    ir_assign(arena, block, scalar_value(lowering, region->target->carried->pdata[0]),
              IR_OPERATION(arena, OP_ADD, wide, scalar_value(lowering, region->values->pdata[0]), others));
}

void group_fail(Lowering *lowering, GPtrArray *block, IrExpr *const report[3]) {
    Arena *arena = lowering->arena;
    const Group *group = lowering->group;
    ir_assign(arena, block, group->failed_turn, scalar_value(lowering, group->loop->node->carried->pdata[0]));
    for (int i = 0; i < 3; i++)
        if (report[i])
            ir_assign(arena, block, group->report[i], report[i]);
    ir_add(arena, block, (IrStmt){.kind = IR_GOTO, .text = group->turns->text});
}

/* The least of each of `count` values over the team. It is a barrier too. */
static void find_least(Lowering *lowering, GPtrArray *block, IrExpr **values, int count) {
    Arena *arena = lowering->arena;
    GPtrArray *accumulators = arena_list(arena);
    for (int i = 0; i < count; i++) {
        IrExpr *least =
            declare(lowering, block, "least", (IrType){IR_RECORD_OF_TYPE, BF_INT, "bf_minimum"}, NULL);
        ir_evaluate(arena, block, IR_HELPER(arena, "bf_accumulate", (IrType){0}, least, values[i]));
        g_ptr_array_add(accumulators, least);
        values[i] = IR_HELPER(arena, "bf_result", wide, least);
    }
    ir_evaluate(arena, block,
                IR_HELPER(arena, "bf_all_reduce", (IrType){0}, team_value(lowering),
                          ir_constant(arena, truth, true),
                          ir_call_with(arena, "bf_alike", ir_record_type("auto"), accumulators)));
}

/* The run ends as it would with the turns in order: with the failure of the earliest. */
static void end_if_any_failed(Lowering *lowering, GPtrArray *block, const Group *group) {
    Arena *arena = lowering->arena;
    IrExpr *none = ir_constant(arena, wide, INT64_MAX);
    IrExpr *earliest = group->failed_turn;
    find_least(lowering, block, &earliest, 1);
    block = ir_if(arena, block, IR_OPERATION(arena, OP_NOT_EQUAL, truth, earliest, none));
    IrExpr *is_own = IR_OPERATION(arena, OP_EQUAL, truth, earliest, group->failed_turn);
    IrExpr *report[3];
    for (int i = 0; i < 3; i++)
        report[i] = IR_OPERATION(arena, OP_WHERE, wide, is_own, group->report[i], none);
    find_least(lowering, block, report, 3);
    fail_with(lowering, block, report);
}

void lower_spread_loop(Lowering *lowering, GPtrArray *block, const Task *task) {
    static const char *const report_names[] = {"check", "shown_first", "shown_second"};
    Arena *arena = lowering->arena;
    const Node *loop = task->node;
    comment_on(lowering, block, loop->location);
    block = ir_add(arena, block, (IrStmt){.kind = IR_SCOPE})->body;
    IrExpr *number =
        declare(lowering, block, "group", wide,
                task->turn_arrays ? IR_HELPER(arena, "bf_rank_across_blocks", wide, team_value(lowering))
                                  : in_groups(arena, "bf_team_rank", loop->lanes));
    Group group = {
        .loop = task, .pointers = arena_table(arena, NULL, NULL), .slices = arena_table(arena, NULL, NULL)};
    group.count =
        declare(lowering, block, "groups", wide,
                task->has_one_group ? ir_constant(arena, wide, 1)
                                    : IR_OPERATION(arena, OP_MIN, wide, groups_of_team(lowering, task),
                                                   scalar_value(lowering, loop->operands[1])));
    if (task->can_fail) {
        group.failed_turn =
            declare(lowering, block, "failed_turn", wide, ir_constant(arena, wide, INT64_MAX));
        for (int i = 0; i < 3; i++)
            group.report[i] = declare(lowering, block, report_names[i], wide, ir_constant(arena, wide, 0));
    }
    group.turns = ir_add(
        arena, block,
        (IrStmt){.kind = IR_SCOPE, .text = task->can_fail ? names_take(lowering->names, "stopped") : NULL});
    GPtrArray *turns =
        ir_if(arena, group.turns->body, IR_OPERATION(arena, OP_LESS, truth, number, group.count));
    lowering->group = &group;
    FOR_EACH (Buffer, buffer, task->items)
        point_at_own_buffer(lowering, turns, buffer, number);
    scalar_declare(lowering, turns, loop->carried->pdata[0], number);
    lower_tasks(lowering, ir_add(arena, turns, (IrStmt){.kind = IR_LOOP})->body, task->bodies[0]);
    lowering->group = NULL;
    ir_evaluate(arena, block, IR_HELPER(arena, "__syncwarp", (IrType){0}, NULL));
    if (task->can_fail)
        end_if_any_failed(lowering, block, &group);
}
