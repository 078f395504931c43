/* The loops of a sweep that goes by strips: see device/strips.cuh. */
#include "lower/tile.h"

static void put_partials(const MatrixSweep *sweep, GPtrArray *block, IrExpr *piece, const GPtrArray *sums,
                         int axis) {
    const GPtrArray *all = partial_sums_of(sweep);
    FOR_EACH (Node, partials, all)
        if (partials->axis == axis)
            CALL(sweep, block, axis ? "bf_put_partials<1>" : "bf_put_partials<0>", piece, sweep->tile,
                 partials_pointer(sweep, partials), partials_leading(sweep, partials),
                 sums->pdata[partials_at]);
}

void lower_strips(MatrixSweep *sweep, GPtrArray *block) {
    Arena *arena = sweep->arena;
    const bf_sweep_kind *kind = &sweep->dense->kind;
    const Sweep *part = sweep->task->sweep ? sweep->task->sweep->again : NULL;
    Pass pass = pass_new(sweep, part, kind->along == BF_NO_AXIS ? kind->tile : kind->again_tile);
    IrExpr *strips = begin_walk(sweep, &pass, block, BF_NO_AXIS);
    if (part)
        take_handed(&pass, part, handed_in_memory);
    pass_add_part(&pass, part);

    const GPtrArray *all = partial_sums_of(sweep);
    GPtrArray *sums = arena_list(arena);
    GPtrArray *declared[] = {arena_list(arena), arena_list(arena)}; /* by the axis that is summed */
    FOR_EACH (Node, partials, all) {
        g_ptr_array_add(sums, pass_declare_sums(&pass, declared[partials->axis], partials, partials->axis));
        pass_accumulate(&pass, list_last(sums), partials, partials->axis);
        if (kind->is_banded)
            CALL(sweep, block, "bf_clear_partials", strips, ir_int32(arena, partials->axis),
                 partials_pointer(sweep, partials), partials_leading(sweep, partials));
    }
    pass_complete(&pass);

    IrStmt *turns =
        ir_add(arena, block,
               (IrStmt){.kind = IR_FOR,
                        .variable = body_variable(&pass.body, "turn", "", (IrType){.kind = IR_UINT32}),
                        .value = ir_member(arena, strips, "first", IR_UINT32),
                        .limit = ir_member(arena, strips, "end", IR_UINT32),
                        .step = ir_member(arena, strips, "step", IR_UINT32)});
    IrExpr *piece = body_declare(&pass.body, turns->body, "piece",
                                 IR_HELPER(arena, "bf_piece_at", ir_record_type("bf_strip_piece"), strips,
                                           ir_use(arena, turns->variable)));
    /* Only sums over its columns make a piece wider than one batch. */
    const int ahead = declared[1]->len ? loads_fixed_by(0) : 0;
    g_ptr_array_extend(turns->body, declared[1], NULL, NULL);
    pass_declare_loads(&pass, turns->body, ahead);
    pass_load_ahead(&pass, turns->body, strips, piece, ahead);
    GPtrArray *batch = add_each_tile(&pass, turns->body, strips, piece, ALL_LOADS & ~ahead);
    g_ptr_array_extend(batch, declared[0], NULL, NULL);
    pass_work(&pass, batch);
    put_partials(sweep, batch, piece, sums, 0);
    if (declared[1]->len)
        put_partials(sweep, add_first_tile(sweep, turns->body, strips, piece), piece, sums, 1);
    body_finish(&pass.body);
}
