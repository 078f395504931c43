/* A sweep over a matrix: its plan, and which loops it takes. See tiling.h. */
#include "graph/build.h"
#include "lower/tile.h"

enum { MOST_PLANNED = 16 }; /* at create, since a kernel's argument must stay under 4 KiB */

IrExpr *zero_of(Lowering *lowering, bf_type type) {
    return IR_OPERATION(lowering->arena, OP_CONVERT, ir_value_type(type), ir_int32(lowering->arena, 0));
}

IrExpr *band_bound(Lowering *lowering, const Node *bound) {
    return bound ? scalar_value(lowering, bound)
                 : ir_constant(lowering->arena, ir_value_type(BF_INT), BF_NO_BOUND);
}

IrExpr *band_test(Lowering *lowering, const Shape *shape, IrExpr *const index[2]) {
    return IR_HELPER(lowering->arena, "bf_is_in_band", ir_value_type(BF_BOOL), index[0], index[1],
                     band_bound(lowering, shape->below), band_bound(lowering, shape->above));
}

GPtrArray *partial_sums_of(const MatrixSweep *sweep) {
    GPtrArray *all = arena_list(sweep->arena);
    if (sweep->task->sweep)
        FOR_EACH (Node, root, sweep->task->sweep->roots)
            if (root->kind == NODE_PARTIAL_SUMS)
                g_ptr_array_add(all, root);
    return all;
}

IrExpr *partials_pointer(const MatrixSweep *sweep, const Node *partials) {
    return buffer_pointer(sweep->lowering, schedule_home(sweep->lowering->schedule, partials));
}

IrExpr *partials_leading(const MatrixSweep *sweep, const Node *partials) {
    return scalar_value(sweep->lowering, partials->shape.capacity[0]);
}

IrExpr *handed_in_memory(const MatrixSweep *sweep, const Node *value, IrExpr *line) {
    guint which = 0;
    g_ptr_array_find(sweep->task->sweep->handed, value, &which);
    return ir_element(sweep->arena, buffer_pointer(sweep->lowering, sweep->dense->handed->pdata[which]),
                      line);
}

void take_handed(Pass *pass, const Sweep *part, HandedElement *element) {
    const Sweep *whole = pass->sweep->task->sweep;
    FOR_EACH (Node, view, part->computed)
        if (list_contains(whole->spreading, view)) {
            const Node *value = view->operands[0];
            IrExpr *handed = element(pass->sweep, value, pass->body.index[!whole->axis]);
            g_hash_table_insert(pass->body.values, view, body_preload(&pass->body, value->name, handed));
        }
}

IrExpr *begin_walk(const MatrixSweep *sweep, Pass *pass, GPtrArray *block, int along) {
    Arena *arena = sweep->arena;
    const IrType truth = ir_value_type(BF_BOOL);
    const char *name = along == BF_NO_AXIS ? "strips" : "panels";
    const char *helper = arena_printf(arena, "bf_begin_%s<%s%d, %d, %d>", name,
                                      along == BF_NO_AXIS ? ""
                                      : along             ? "1, "
                                                          : "0, ",
                                      pass->size[0], pass->size[1], sweep->dense->run);
    return body_declare(&pass->body, block, name,
                        IR_HELPER(arena, helper, ir_record_type("auto"), team_value(sweep->lowering),
                                  sweep->plan, ir_constant(arena, truth, sweep->dense->kind.is_banded),
                                  sweep->in_runs, ir_constant(arena, truth, sweep->dense->from_last_block)));
}

/* ---- The plan */

static SweepUse sweep_use(const MatrixSweep *sweep) {
    Builder *sizes = &(Builder){.graph = sweep->lowering->schedule->graph};
    const Shape *shape = task_shape(sweep->task);
    Node *none = build_int(sizes, 0), *unbounded = build_int(sizes, BF_NO_BOUND);
    SweepUse use = {.kind = sweep->dense->kind,
                    .kernel = sweep->lowering->current->index,
                    .sizes = {shape->extent[0], shape->extent[1], shape->below ? shape->below : unbounded,
                              shape->above ? shape->above : unbounded, none, none},
                    .partials = partial_sums_of(sweep),
                    .counted_by = -1};
    FOR_EACH (Node, partials, use.partials) {
        Node **room = &use.sizes[BF_SWEEP_PARTIALS + partials->axis];
        *room = *room == none ? partials->shape.capacity[1]
                              : build_binary(sizes, OP_MIN, *room, partials->shape.capacity[1]);
    }
    return use;
}

/* The partial sums of a sweep that is planned at create have a count that is known then. */
static bool is_known_at_create(const GPtrArray *planned, SweepUse *use) {
    FOR_EACH (SweepUse, earlier, planned)
        FOR_EACH (Node, partials, earlier->partials)
            if (partials->shape.extent[1] == use->sizes[BF_SWEEP_COLUMNS]) {
                use->counted_by = (int)earlier_at;
                use->counted_axis = partials->axis;
            }
    for (int i = 0; i < BF_SWEEP_SIZES; i++)
        if (!use->sizes[i]->is_size && !(i == BF_SWEEP_COLUMNS && use->counted_by >= 0))
            return false;
    return planned->len < MOST_PLANNED;
}

static IrExpr *kind_value(Arena *arena, const bf_sweep_kind *kind) {
    return IR_HELPER(arena, "bf_sweep", ir_record_type("bf_sweep_kind"), ir_int32(arena, kind->along),
                     ir_int32(arena, kind->tile[0]), ir_int32(arena, kind->tile[1]),
                     ir_int32(arena, kind->again_tile[0]), ir_int32(arena, kind->again_tile[1]),
                     ir_constant(arena, ir_value_type(BF_BOOL), kind->is_banded));
}

static IrExpr *plan_sweep(MatrixSweep *sweep, GPtrArray *block) {
    Lowering *lowering = sweep->lowering;
    Arena *arena = sweep->arena;
    const IrType type = ir_record_type("bf_sweep_plan");
    SweepUse use = sweep_use(sweep);
    if (is_known_at_create(lowering->code->sweeps, &use)) {
        if (use.counted_by >= 0)
            CALL(sweep, block, "bf_was_planned_for", scalar_value(lowering, use.sizes[BF_SWEEP_COLUMNS]));
        use.field = argument_add(lowering, "sweep_plan", "", type);
        g_ptr_array_add(lowering->code->sweeps, arena_copy(arena, &use, sizeof use));
        return argument_value(lowering, use.field);
    }
    GPtrArray *sizes = arena_list(arena);
    for (int i = 0; i < BF_SWEEP_SIZES; i++)
        g_ptr_array_add(sizes, scalar_value(lowering, use.sizes[i]));
    return body_declare(
        &sweep->names, block, "plan",
        IR_HELPER(arena, "bf_plan_sweep", type, team_value(lowering), kind_value(arena, &use.kind),
                  ir_call_with(arena, "bf_shape_of_sweep", ir_record_type("bf_sweep_shape"), sizes)));
}

static IrExpr *all_run_tests(const MatrixSweep *sweep) {
    const IrType truth = ir_value_type(BF_BOOL);
    if (sweep->refuses_runs || !sweep->run_tests->len)
        return ir_constant(sweep->arena, truth, false);
    IrExpr *all = NULL;
    FOR_EACH (IrExpr, test, sweep->run_tests)
        all = all ? IR_OPERATION(sweep->arena, OP_AND, truth, all, test) : test;
    return all;
}

static void lower_loops(MatrixSweep *sweep, GPtrArray *block) {
    Arena *arena = sweep->arena;
    if (sweep->dense->kind.along == BF_NO_AXIS) {
        lower_strips(sweep, block);
    } else if (!dense_uses_again(sweep->dense)) {
        lower_panels(sweep, block, false);
    } else {
        IrStmt *choice = ir_add(
            arena, block,
            (IrStmt){.kind = IR_IF, .value = ir_member(arena, sweep->plan, "keeps_panels", IR_UINT32)});
        lower_panels(sweep, choice->body, true);
        lower_panels(sweep, ir_add(arena, choice->otherwise, (IrStmt){.kind = IR_SCOPE})->body, false);
        CALL(sweep, choice->otherwise, "bf_barrier", team_value(sweep->lowering));
        lower_strips(sweep, choice->otherwise);
    }
}

void lower_matrix_sweep(Lowering *lowering, GPtrArray *block, const Task *task) {
    static const char *const indices[] = {"i", "j"}, *const counters[] = {"row", "column"};
    Arena *arena = lowering->arena;
    MatrixSweep sweep = {lowering,
                         arena,
                         task,
                         task->dense,
                         body_new(lowering, task->sweep, 0, 1),
                         .run_tests = arena_list(arena),
                         .refuses_runs = task->dense->kind.is_banded};
    for (int axis = 0; axis < 2; axis++) {
        sweep.index[axis] =
            ir_use(arena, body_variable(&sweep.names, indices[axis], "", (IrType){.kind = IR_UINT32}));
        sweep.counter[axis] =
            ir_use(arena, body_variable(&sweep.names, counters[axis], "", (IrType){.kind = IR_INT32}));
    }
    sweep.tile = ir_use(arena, body_variable(&sweep.names, "tile", "", ir_record_type("auto")));
    sweep.plan = plan_sweep(&sweep, block);
    const GPtrArray *all = partial_sums_of(&sweep);
    FOR_EACH (Node, partials, all)
        ir_assign(arena, block, scalar_value(lowering, partials->shape.extent[1]),
                  IR_HELPER(arena, "bf_partial_count", ir_value_type(BF_INT), sweep.plan,
                            ir_int32(arena, partials->axis)));
    sweep.in_runs = body_declare(&sweep.names, block, "in_runs", all_run_tests(&sweep));
    IrStmt *in_runs = list_last(block);
    lower_loops(&sweep, block);
    in_runs->value = all_run_tests(&sweep);
    body_finish(&sweep.names);
}
