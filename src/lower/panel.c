/* The loops of a sweep that goes by panels: see device/panels.cuh. */
#include "lower/tile.h"

static const IrType uint32 = {.kind = IR_UINT32};

typedef struct Panels {
    MatrixSweep *sweep;
    const Sweep *whole;
    Arena *arena;
    bool keeps;
    Body names;
    IrExpr *walk, *step;
    GPtrArray *before, *turn, *after; /* the steps; each of them */
    GPtrArray *line_loads;            /* IrStmt: those of the middle part */
    Pass first;
} Panels;

static IrExpr *area_of(const MatrixSweep *sweep, const Node *value, bool as_handed) {
    return ir_int32(sweep->arena, dense_area(sweep->task, value, as_handed));
}

static IrExpr *kept_area(const Panels *panels, const Node *value) {
    return ir_int32(panels->arena, dense_kept_area(panels->sweep->dense, value));
}

static IrExpr *declare_panel(Panels *panels, GPtrArray *block, const char *name, const char *helper,
                             IrExpr *step) {
    return body_declare(&panels->names, block, name,
                        IR_HELPER(panels->arena, helper, ir_record_type("bf_panel"), panels->walk, step));
}

/* The condition under which any of the sums is used, or NULL for always. */
static IrExpr *guard_of(Lowering *lowering, const GPtrArray *sums) {
    IrExpr *guard = NULL;
    FOR_EACH (Node, sum, sums)
        if (!sum->guard)
            return NULL;
    FOR_EACH (Node, sum, sums) {
        IrExpr *own = scalar_value(lowering, sum->guard);
        guard = !guard || ir_equal(guard, own) ? own
                                               : IR_OPERATION(lowering->arena, OP_OR, own->type, guard, own);
    }
    return guard;
}

static IrExpr *exchange(const Panels *panels, const char *helper, guint which) {
    Lowering *lowering = panels->sweep->lowering;
    const Node *sum = panels->whole->along->roots->pdata[which];
    return IR_HELPER(panels->arena, helper, (IrType){.kind = IR_VOID}, panels->walk,
                     area_of(panels->sweep, sum, false),
                     buffer_pointer(lowering, panels->sweep->task->items->pdata[which]), panels->step,
                     zero_of(lowering, sum->type));
}

static void receive_sums(const Panels *panels) {
    for (guint i = 0; i < panels->whole->along->roots->len; i++)
        ir_evaluate(panels->arena, panels->turn, exchange(panels, "bf_receive_line_sums", i));
}

/* Returns the statements that hand the sums to the block. */
static GPtrArray *add_sums_along(Panels *panels) {
    const Sweep *along = panels->whole->along;
    GPtrArray *puts = arena_list(panels->arena);
    pass_add_part(&panels->first, along);
    FOR_EACH (Node, sum, along->roots) {
        IrExpr *sums = pass_declare_sums(&panels->first, panels->turn, sum, sum->axis);
        pass_accumulate(&panels->first, sums, sum, sum->axis);
        CALL(panels->sweep, puts, "bf_put_line_sums", panels->walk, area_of(panels->sweep, sum, false), sums);
    }
    return puts;
}

/* Work that needs no sums is done on the way. */
static void stream_panel(Panels *panels, IrExpr *panel) {
    const Sweep *rider = dense_uses_again(panels->sweep->dense) ? NULL : panels->whole->again;
    GPtrArray *puts = add_sums_along(panels);
    if (rider)
        pass_add_part(&panels->first, rider);
    pass_complete(&panels->first);
    IrExpr *guard = rider ? NULL : guard_of(panels->sweep->lowering, panels->whole->along->roots);
    GPtrArray *block = guard ? ir_if(panels->arena, panels->turn, guard) : panels->turn;
    pass_work(&panels->first, add_each_tile(&panels->first, block, panels->walk, panel, ALL_LOADS));
    g_ptr_array_extend(panels->turn, puts, NULL, NULL);
    receive_sums(panels);
}

/* A thread has the same positions in every panel, so it loads what goes by them once, if its registers have
   room. Returns the kinds that it loads so. */
static int load_once(Panels *panels, const Pass *pass) {
    enum { MOST_BYTES = 128 };
    const int fixed = loads_fixed_by(panels->whole->axis);
    if (!pass_has_loads(pass, fixed) || pass_bytes_loaded(pass, fixed) > MOST_BYTES)
        return 0;
    pass_declare_loads(pass, panels->before, fixed);
    pass_load_ahead(pass, panels->before, panels->walk,
                    declare_panel(panels, panels->before, "any_panel", "bf_any_panel", NULL), fixed);
    return fixed;
}

static IrExpr *array_to_keep(Pass *pass, const Node *node) {
    Arena *arena = pass->sweep->arena;
    IrExpr *value = body_value(&pass->body, node);
    FOR_EACH (Preload, preload, pass->body.preloads)
        if (preload->in_register == value && ir_mentions(preload->element, pass->body.index[0]->variable) &&
            ir_mentions(preload->element, pass->body.index[1]->variable))
            return value->operands[0];
    IrExpr *array = pass_declare_tile(pass, pass->body.products, node->name, "_to_keep", node->type);
    ir_assign(arena, pass->body.work, ir_element(arena, array, pass->body.slot), value);
    return array;
}

/* A tile is loaded a step early, as soon as its registers are free, so that memory is busy meanwhile. */
static void keep_panel(Panels *panels, IrExpr *panel) {
    MatrixSweep *sweep = panels->sweep;
    Arena *arena = panels->arena;
    Pass *pass = &panels->first;
    const int early = ALL_LOADS & ~loads_fixed_by(panels->whole->axis);
    GPtrArray *puts = add_sums_along(panels);
    FOR_EACH (Node, root, sweep->dense->early)
        body_add_result(&pass->body, pass->results, root);
    GPtrArray *keeps = arena_list(arena);
    FOR_EACH (Node, node, sweep->dense->kept)
        CALL(sweep, keeps, "bf_keep", kept_area(panels, node), panels->step, array_to_keep(pass, node));
    pass_complete(pass);
    pass_declare_loads(pass, panels->before, early);
    if (pass_has_loads(pass, early))
        pass_load_ahead(
            pass, panels->before, panels->walk,
            declare_panel(panels, panels->before, "first_panel", "bf_panel_at", ir_int32(arena, 0)), early);
    const int each_time = ALL_LOADS & ~early & ~load_once(panels, pass);
    pass_declare_loads(pass, panels->turn, each_time);
    pass_load_ahead(pass, panels->turn, panels->walk, panel, each_time);
    receive_sums(panels);

    GPtrArray *block = add_first_tile(sweep, panels->turn, panels->walk, panel);
    pass_work(pass, block);
    g_ptr_array_extend(block, keeps, NULL, NULL);
    FOR_EACH (IrStmt, load, panels->line_loads)
        ir_assign(arena, panels->turn, load->target,
                  IR_HELPER(arena, "bf_arrived", load->target->type, load->target));
    if (pass_has_loads(pass, early))
        pass_load_ahead(pass, panels->turn, panels->walk,
                        declare_panel(panels, panels->turn, "next_panel", "bf_panel_at",
                                      IR_OPERATION(arena, OP_ADD, uint32, panels->step, ir_int32(arena, 1))),
                        early);
    g_ptr_array_extend(panels->turn, puts, NULL, NULL);
}

static GPtrArray *work_on_lines(const Panels *panels, const Body *body) {
    const MatrixSweep *sweep = panels->sweep;
    Arena *arena = panels->arena;
    GPtrArray *block = arena_list(arena);
    CALL(sweep, block, "__syncthreads", NULL);
    for (guint i = 0; i < panels->whole->along->roots->len; i++)
        ir_evaluate(arena, block, exchange(panels, "bf_send_line_sums", i));
    IrExpr *first = IR_HELPER(arena, "bf_line_of_thread", uint32, sweep->panel);
    GPtrArray *each = ir_add(arena, block,
                             (IrStmt){.kind = IR_FOR,
                                      .variable = body->index[0]->variable,
                                      .value = first,
                                      .limit = ir_member(arena, sweep->panel, "end_line", IR_UINT32),
                                      .step = IR_HELPER(arena, "bf_block_size", uint32, NULL)})
                          ->body;
    if (body->loads->len && panels->whole->axis == 1)
        g_ptr_array_extend(
            ir_if(arena, each,
                  IR_OPERATION(arena, OP_NOT_EQUAL, ir_value_type(BF_BOOL), body->index[0], first)),
            body->loads, NULL, NULL);
    g_ptr_array_extend(each, body->products, NULL, NULL);
    g_ptr_array_extend(each, body->work, NULL, NULL);
    CALL(sweep, block, "__syncthreads", NULL);
    return block;
}

/* Adds the loads at once, so that they are on their way while the panel is summed. Returns the rest. */
static GPtrArray *lower_middle(Panels *panels) {
    const MatrixSweep *sweep = panels->sweep;
    Arena *arena = panels->arena;
    const Sweep *whole = panels->whole;
    Body body = body_new(sweep->lowering, whole->middle, 0, 1);
    body.locals = panels->names.locals;
    body.index[0] = ir_use(arena, body_variable(&body, "line", "", uint32));
    FOR_EACH (Node, sum, whole->along->roots)
        g_hash_table_insert(body.values, sum,
                            body_declare(&body, body.products, sum->name ? sum->name : "product",
                                         IR_HELPER(arena, "bf_line_sum", ir_value_type(sum->type),
                                                   panels->walk, area_of(sweep, sum, false), sweep->panel,
                                                   body.index[0], zero_of(sweep->lowering, sum->type))));
    body_compute(&body);
    GPtrArray *results = arena_list(arena);
    FOR_EACH (Node, value, whole->handed) {
        IrExpr *handed =
            IR_OPERATION(arena, OP_CONVERT, ir_value_type(value->type), body_value(&body, value));
        if (panels->keeps)
            CALL(sweep, body.work, "bf_hand_on", area_of(sweep, value, true), sweep->panel, body.index[0],
                 handed);
        else
            ir_assign(arena, results, handed_in_memory(sweep, value, body.index[0]), handed);
    }
    FOR_EACH (Node, root, whole->middle->roots)
        body_add_result(&body, results, root);
    if (results->len)
        g_ptr_array_extend(
            ir_if(arena, body.work,
                  IR_HELPER(arena, "bf_speaks_for_group", ir_value_type(BF_BOOL), panels->walk)),
            results, NULL, NULL);

    g_ptr_array_extend(panels->turn, body.declarations, NULL, NULL);
    if (body.loads->len) {
        GPtrArray *scope = ir_add(arena, panels->turn, (IrStmt){.kind = IR_SCOPE})->body;
        ir_declare(arena, scope, body.index[0]->variable,
                   IR_HELPER(arena, "bf_line_to_load", uint32, sweep->panel));
        g_ptr_array_extend(scope, body.loads, NULL, NULL);
    }
    panels->line_loads = body.loads;
    return work_on_lines(panels, &body);
}

static IrExpr *handed_on_chip(const MatrixSweep *sweep, const Node *value, IrExpr *line) {
    return IR_HELPER(sweep->arena, "bf_handed", ir_value_type(value->type), area_of(sweep, value, true),
                     sweep->panel, line, zero_of(sweep->lowering, value->type));
}

static void use_again(Panels *panels) {
    MatrixSweep *sweep = panels->sweep;
    const DenseSweep *dense = sweep->dense;
    Pass pass = pass_new(sweep, dense->recalled, dense->kind.tile);
    GPtrArray *block = add_first_tile(sweep, panels->turn, panels->walk, sweep->panel);
    FOR_EACH (Node, node, dense->kept) {
        IrExpr *array = pass_declare_tile(&pass, block, node->name, "_kept", node->type);
        CALL(sweep, block, "bf_recall", panels->walk, kept_area(panels, node), panels->step, array);
        g_hash_table_insert(pass.body.values, node, ir_element(panels->arena, array, pass.body.slot));
    }
    take_handed(&pass, dense->recalled, handed_on_chip);
    pass_add_part(&pass, dense->recalled);
    const GPtrArray *all = partial_sums_of(sweep);
    FOR_EACH (Node, partials, all) {
        IrExpr *sums = pass_declare_sums(&pass, panels->before, partials, partials->axis);
        pass_accumulate(&pass, sums, partials, partials->axis);
        CALL(sweep, panels->after, "bf_put_partials", panels->walk, partials_pointer(sweep, partials),
             partials_leading(sweep, partials), sums);
    }
    pass_complete(&pass);
    const int per_panel = ALL_LOADS & ~load_once(panels, &pass);
    pass_declare_loads(&pass, block, per_panel);
    pass_load(&pass, block, per_panel);
    pass_work(&pass, block);
    CALL(sweep, panels->after, "__syncthreads", NULL); /* the next sweep has other uses for shared memory */
    body_finish(&pass.body);
}

void lower_panels(MatrixSweep *sweep, GPtrArray *block, bool keeps) {
    Arena *arena = sweep->arena;
    const Sweep *whole = sweep->task->sweep;
    Panels panels = {sweep,
                     whole,
                     arena,
                     keeps,
                     body_new(sweep->lowering, whole, 0, 1),
                     .before = block,
                     .after = arena_list(arena),
                     .first = pass_new(sweep, whole->along, sweep->dense->kind.tile)};
    panels.walk = begin_walk(sweep, &panels.first, block, whole->axis);
    IrStmt *steps = ir_add(arena, panels.after,
                           (IrStmt){.kind = IR_FOR,
                                    .variable = body_variable(&panels.names, "step", "", uint32),
                                    .value = ir_int32(arena, 0),
                                    .limit = ir_member(arena, panels.walk, "turns", IR_UINT32),
                                    .step = ir_int32(arena, 1)});
    panels.turn = steps->body;
    panels.step = ir_use(arena, steps->variable);
    IrExpr *panel = declare_panel(&panels, panels.turn, "panel", "bf_panel_at", panels.step);
    sweep->panel = declare_panel(&panels, panels.turn, "summed", "bf_summed_panel", panels.step);
    GPtrArray *middle = lower_middle(&panels);
    (keeps ? keep_panel : stream_panel)(&panels, panel);
    g_ptr_array_extend(panels.turn, middle, NULL, NULL);
    if (keeps)
        use_again(&panels);
    g_ptr_array_extend(block, panels.after, NULL, NULL);
    CALL(sweep, block, "bf_finish_panels", team_value(sweep->lowering), panels.walk);
    body_finish(&panels.first.body);
    body_finish(&panels.names);
}
