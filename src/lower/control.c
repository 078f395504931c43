/* Scalars and control flow. Every thread works out every scalar, so all take the same branches. */
#include "lower/lowering.h"

enum { DEEPEST_INLINED = 4 };

static int inlined_depth(const Lowering *lowering, const Node *scalar) {
    return GPOINTER_TO_INT(g_hash_table_lookup(lowering->inlined, scalar));
}

static void inline_if_private(Lowering *lowering, Node *scalar, const Region *user) {
    if (scalar->kind != NODE_MAP || node_is_array(scalar) || scalar->name || scalar->use_count != 1 ||
        scalar->region != user)
        return;
    int depth = 1;
    for (int i = 0; i < op_info(scalar->op)->arity; i++)
        depth = MAX(depth, 1 + inlined_depth(lowering, scalar->operands[i]));
    if (depth <= DEEPEST_INLINED)
        g_hash_table_insert(lowering->inlined, scalar, GINT_TO_POINTER(depth));
}

/* Not those that sweeps use: they would be worked out for every element. */
void choose_inlined_scalars(Lowering *lowering) {
    const GPtrArray *nodes = region_all_nodes(lowering->arena, lowering->schedule->graph->top);
    FOR_EACH (Node, node, nodes) {
        for (int i = 0; i < 3 && node->operands[i] && !node_is_array(node); i++)
            inline_if_private(lowering, node->operands[i], node->region);
    }
    FOR_EACH (Node, node, nodes)
        FOR_EACH_REGION (region, node)
            FOR_EACH (Node, value, region->values)
                inline_if_private(lowering, value, region);
}

static IrExpr *negation(Lowering *lowering, IrExpr *condition) {
    if (condition->kind == IR_OP && condition->op == OP_NOT)
        return condition->operands[0];
    return IR_OPERATION(lowering->arena, OP_NOT, condition->type, condition);
}

static void lower_check(Lowering *lowering, GPtrArray *block, const Node *check) {
    Arena *arena = lowering->arena;
    GPtrArray *failure = ir_if(arena, block, negation(lowering, scalar_value(lowering, check->operands[0])));
    IrExpr *report[3] = {ir_constant(arena, ir_value_type(BF_INT), lowering->code->checks->len + 1)};
    for (int i = 1; i < 3; i++)
        report[i] = check->operands[i] ? scalar_value(lowering, check->operands[i]) : NULL;
    g_ptr_array_add(lowering->code->checks, (bf_check *)check->check);
    ir_add(arena, failure, (IrStmt){.kind = IR_COMMENT, .text = check->check->text});
    (lowering->group ? group_fail : fail_with)(lowering, failure, report);
}

static void lower_scalar(Lowering *lowering, GPtrArray *block, const Node *node) {
    if (node->kind == NODE_CHECK)
        lower_check(lowering, block, node);
    else if (node->kind == NODE_PARTIAL_COUNT)
        scalar_declare(lowering, block, node, NULL);
    else if (!inlined_depth(lowering, node))
        scalar_declare(lowering, block, node, scalar_operation(lowering, node));
}

/* All at once: a value that an earlier assignment would spoil is saved first. */
static void assign_scalars(Lowering *lowering, GPtrArray *block, const GPtrArray *values,
                           const GPtrArray *phis) {
    Arena *arena = lowering->arena;
    GPtrArray *assignments = arena_list(arena);
    FOR_EACH (Node, phi, phis) {
        if (node_is_array(phi) || values->pdata[phi_at] == phi)
            continue;
        IrExpr *value = scalar_value(lowering, values->pdata[phi_at]);
        bool is_spoilt = false;
        FOR_EACH (IrStmt, earlier, assignments)
            is_spoilt |= ir_mentions(value, earlier->target->variable);
        if (is_spoilt) {
            IrVariable *saved = variable_new(lowering, "next", value->type);
            value = ir_declare(arena, block, saved, value);
        }
        ir_assign(arena, assignments, scalar_value(lowering, phi), value);
    }
    g_ptr_array_extend(block, assignments, NULL, NULL);
}

static void go_to_stage(Lowering *lowering, GPtrArray *block, int stage) {
    stage_set(lowering, block, stage);
    ir_add(lowering->arena, block, (IrStmt){.kind = IR_RETURN});
}

static void lower_jump(Lowering *lowering, GPtrArray *block, const Task *task) {
    const Region *region = task->region;
    const Node *target = region->target;
    if (target->lanes && region->repeats)
        group_go_to_next_turn(lowering, block, region);
    else
        assign_scalars(lowering, block, region->values, region_destinations(region));
    const bool is_at_end = region->owner == target && (target->kind != NODE_LOOP || region->repeats);
    if (task->stage != NO_STAGE) {
        go_to_stage(lowering, block, task->stage);
    } else if (!is_at_end && target->kind == NODE_LOOP) {
        ir_add(lowering->arena, block, (IrStmt){.kind = region->repeats ? IR_CONTINUE : IR_BREAK});
    } else if (!is_at_end) {
        IrStmt *scope = g_hash_table_lookup(lowering->labels, target);
        scope->text = scope->text ? scope->text : names_take(lowering->names, "done");
        ir_add(lowering->arena, block, (IrStmt){.kind = IR_GOTO, .text = scope->text});
    }
}

static void lower_if(Lowering *lowering, GPtrArray *block, const Task *task) {
    IrStmt *branch =
        ir_add(lowering->arena, block,
               (IrStmt){.kind = IR_IF, .value = scalar_value(lowering, task->node->operands[0])});
    lower_tasks(lowering, branch->body, task->bodies[0]);
    lower_tasks(lowering, branch->otherwise, task->bodies[1]);
    if (branch->body->len == 0)
        *branch = (IrStmt){.kind = IR_IF,
                           .value = negation(lowering, branch->value),
                           .body = branch->otherwise,
                           .otherwise = branch->body};
}

/* Each turn of a loop over elements would otherwise wait for memory. */
static void prefetch_elements(Lowering *lowering, GPtrArray *block, const GPtrArray *turn) {
    GPtrArray *vectors = arena_list(lowering->arena);
    FOR_EACH (Task, task, turn) {
        if (task_shape(task)->rank > 0 || (task->kind == TASK_CONTROL && task->node->kind == NODE_LOOP))
            return;
        if (task->kind == TASK_SWEEP)
            FOR_EACH (Load, load, task->sweep->loads)
                if (load->value->shape.rank == 1)
                    list_add_once(vectors, schedule_home(lowering->schedule, load->value));
    }
    FOR_EACH (Buffer, vector, vectors)
        ir_evaluate(
            lowering->arena, block,
            IR_HELPER(lowering->arena, "bf_prefetch_start", (IrType){0}, buffer_pointer(lowering, vector)));
}

static void lower_control(Lowering *lowering, GPtrArray *block, const Task *task) {
    Arena *arena = lowering->arena;
    Node *control = task->node;
    FOR_EACH (Node, phi, control->results)
        if (!node_is_array(phi))
            scalar_declare(lowering, block, phi, NULL);
    if (control->kind == NODE_IF) {
        lower_if(lowering, block, task);
    } else if (control->kind == NODE_LOOP) {
        FOR_EACH (Node, phi, control->carried)
            if (!node_is_array(phi))
                scalar_declare(lowering, block, phi, scalar_value(lowering, control->initial->pdata[phi_at]));
        if (task->turn_arrays)
            turns_bring_slices(lowering, block, task);
        if (!lowering->group)
            prefetch_elements(lowering, block, task->bodies[0]);
        exchange_begin_loop(lowering, block, task);
        comment_on(lowering, block, control->location);
        lower_tasks(lowering, ir_add(arena, block, (IrStmt){.kind = IR_LOOP})->body, task->bodies[0]);
        if (task->turn_arrays)
            turns_drop_slices(lowering, task);
    } else {
        IrStmt *scope = ir_add(arena, block, (IrStmt){.kind = IR_SCOPE});
        g_hash_table_insert(lowering->labels, control, scope);
        lower_tasks(lowering, scope->body, task->bodies[0]);
        if (!scope->text) {
            g_ptr_array_remove_index(block, block->len - 1);
            g_ptr_array_extend(block, scope->body, NULL, NULL);
        }
    }
}

static void swap(Lowering *lowering, GPtrArray *block, IrExpr *a, IrExpr *b) {
    Arena *arena = lowering->arena;
    IrExpr *spare = ir_declare(arena, block, variable_new(lowering, "spare", a->type), a);
    ir_assign(arena, block, a, b);
    ir_assign(arena, block, b, spare);
}

static void lower_swaps(Lowering *lowering, GPtrArray *block, const Task *task) {
    FOR_EACH (Move, move, task->items) {
        IrExpr *array = buffer_pointer(lowering, move->to);
        swap(lowering, block, array, buffer_pointer(lowering, move->from));
        if (buffer_is_near(lowering, move->to)) {
            IrExpr *near = near_place(lowering, move->to);
            swap(lowering, block, near, near_place(lowering, move->from));
        }
    }
}

static void lower_fetch(Lowering *lowering, GPtrArray *block, const Task *task) {
    FOR_EACH (Buffer, buffer, task->items) {
        IrExpr *array = buffer_pointer(lowering, buffer);
        IrExpr *near = near_place(lowering, buffer);
        IrExpr *rows = scalar_value(lowering, buffer->shape.extent[0]);
        ir_evaluate(
            lowering->arena, block,
            IR_HELPER(lowering->arena, "bf_fetch", (IrType){0}, team_value(lowering), array, near, rows));
    }
}

static void lower_finish(Lowering *lowering, GPtrArray *block) {
    const Graph *graph = lowering->schedule->graph;
    guint output = 0;
    FOR_EACH (Port, port, graph->ports) {
        const Node *result = port->written ? graph->run->results->pdata[output++] : NULL;
        if (result && !node_is_array(result))
            ir_evaluate(lowering->arena, block,
                        IR_HELPER(lowering->arena, "bf_write_output", (IrType){0}, team_value(lowering),
                                  port_field(lowering, port, 0), scalar_value(lowering, result)));
    }
}

void comment_on(Lowering *lowering, GPtrArray *block, Location location) {
    Arena *arena = lowering->arena;
    ir_add(arena, block,
           (IrStmt){.kind = IR_COMMENT,
                    .text = arena_printf(arena, "%s: %s", location_brief(arena, location),
                                         location_line_text(arena, location))});
}

static void lower_task(Lowering *lowering, GPtrArray *block, const Task *task) {
    const Group *group = lowering->group;
    switch (task->kind) {
    case TASK_SCALAR: lower_scalar(lowering, block, task->node); break;
    case TASK_SWEEP:
        if (task->exchange)
            (task->exchange->halos->len ? lower_sweep_with_halos : exchange_totals)(lowering, block, task);
        else
            (task_extern(task) ? lower_extern
             : group           ? group_lower_pass
                               : lower_sweep)(lowering, block, task);
        break;
    case TASK_ALL_REDUCE:
        (group ? group_lower_all_reduce : lower_all_reduce)(lowering, block, task);
        if (task->exchange)
            exchange_reductions(lowering, block, task);
        break;
    case TASK_COPY: (group ? group_lower_pass : lower_copy)(lowering, block, task); break;
    case TASK_FETCH: lower_fetch(lowering, block, task); break;
    case TASK_SWAP: lower_swaps(lowering, block, task); break;
    case TASK_CONTROL:
        (task_is_spread(task) ? lower_spread_loop : lower_control)(lowering, block, task);
        break;
    case TASK_JUMP: lower_jump(lowering, block, task); break;
    case TASK_FINISH: lower_finish(lowering, block); break;
    case TASK_START_LOOP: assign_scalars(lowering, block, task->node->initial, task->node->carried); break;
    case TASK_ENTER: stage_set(lowering, block, task->stage); break;
    case TASK_GO:
        go_to_stage(
            lowering,
            task->node ? ir_if(lowering->arena, block, negation(lowering, scalar_value(lowering, task->node)))
                       : block,
            task->stage);
        break;
    }
}

static const Location *task_location(const Task *task) {
    const Node *node = task->kind == TASK_SWEEP        ? task->sweep->roots->pdata[0]
                       : task->kind == TASK_ALL_REDUCE ? task->items->pdata[0]
                                                       : task->node;
    return node ? &node->location : NULL;
}

void lower_tasks(Lowering *lowering, GPtrArray *block, const GPtrArray *tasks) {
    FOR_EACH (Task, task, tasks) {
        const guint first = block->len;
        if (task->waits_for)
            ir_evaluate(lowering->arena, block,
                        IR_HELPER(lowering->arena, "bf_barrier", (IrType){0}, team_value(lowering)));
        lower_task(lowering, block, task);
        ir_locate(block, first, task_location(task));
    }
}
