/* Products with a matrix of few columns: see device/thin.cuh. */
#include "lower/lowering.h"
#include "schedule/dense.h"

static const IrType no_value = {.kind = IR_VOID};

IrExpr *thin_row_dot(Body *body, const Node *dots) {
    Lowering *lowering = body->lowering;
    const Shape *shape = &dots->operands[1]->shape;
    IrExpr *entry = body_gather(body, dots->operands[1], false);
    IrExpr *factor = body_gather(body, dots->operands[0], false);
    IrExpr *rows = scalar_value(lowering, shape->extent[0]);
    return IR_HELPER(lowering->arena, "bf_dot_row", ir_value_type(dots->type), zero_of(lowering, dots->type),
                     entry, factor, body->index[0], rows, scalar_value(lowering, shape->extent[1]));
}

void thin_add_column_dots(Body *body, const Node *dots) {
    Lowering *lowering = body->lowering;
    Arena *arena = lowering->arena;
    const Node *weights = dots->operands[0];
    IrExpr *entry = body_gather(body, dots->operands[1], false);
    IrExpr *partials = buffer_pointer(lowering, schedule_home(lowering->schedule, dots));
    IrExpr *leading = scalar_value(lowering, dots->shape.capacity[0]);
    IrExpr *sums = body_declare(body, body->before, "column_sums",
                                IR_HELPER(arena, "bf_begin_column_sums", ir_record_type("auto"),
                                          team_value(lowering), ir_int32(arena, thin_area(body->sweep, dots)),
                                          partials, leading, scalar_value(lowering, dots->shape.extent[0])));
    if (lowering->part)
        ir_evaluate(
            arena, body->before,
            IR_HELPER(arena, "bf_resume_column_sums", no_value, team_value(lowering), lowering->part, sums));
    IrExpr *weight = body_declare(body, body->products, "weight", zero_of(lowering, weights->type));
    ir_assign(arena, body->work, weight, body_value(body, weights));
    ir_evaluate(arena, body->after_work,
                IR_HELPER(arena, "bf_add_to_columns", no_value, team_value(lowering), sums, entry, weight,
                          body->index[0], scalar_value(lowering, weights->shape.extent[0])));
    ir_locate(body->after_work, body->after_work->len - 1, &dots->location);
    ir_evaluate(arena, body->after, IR_HELPER(arena, "bf_put_column_sums", no_value, sums));
}

void thin_lower_totals(Lowering *lowering, GPtrArray *block, const Node *totals) {
    const Node *dots = totals->operands[0];
    IrExpr *result = buffer_pointer(lowering, schedule_home(lowering->schedule, totals));
    IrExpr *partials = buffer_pointer(lowering, schedule_home(lowering->schedule, dots));
    IrExpr *leading = scalar_value(lowering, dots->shape.capacity[0]);
    IrExpr *rows = scalar_value(lowering, node_domain(dots)->extent[0]);
    ir_evaluate(lowering->arena, block,
                IR_HELPER(lowering->arena, "bf_total_columns", no_value, team_value(lowering), result,
                          partials, leading, rows, scalar_value(lowering, totals->shape.extent[0])));
}
