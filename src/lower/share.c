/* Indices along an axis that is split. Kernels count rows from the rank's first, so 32 bits always do. */
#include "lower/lowering.h"

static const IrType narrow = {.kind = IR_UINT32};
static const IrType wide = {.kind = IR_VALUE, .element = BF_INT};

IrExpr *first_row_of(Lowering *lowering, const Port *share) {
    return port_field(lowering, share, 1);
}

static IrExpr *remainder_of_first_row(Lowering *lowering, const Port *share, IrExpr *period) {
    IrExpr *remainder = IR_OPERATION(lowering->arena, OP_MOD, wide, first_row_of(lowering, share), period);
    return prologue_value(lowering, "row_offset", index_narrowed(lowering->arena, remainder));
}

IrExpr *share_index_element(Lowering *lowering, const Node *node, IrExpr *index) {
    Arena *arena = lowering->arena;
    const Port *share = node->shape.extent[node->axis]->port;
    IrExpr *first = first_row_of(lowering, share);
    IrExpr *stride =
        node->operands[0] ? scalar_value(lowering, node->operands[0]) : ir_constant(arena, wide, 1);
    if (!node->operands[1] && stride->kind == IR_CONSTANT && stride->value == 1)
        return IR_OPERATION(arena, OP_ADD, wide, first, index_element(lowering, node, index));
    IrExpr *period = node->operands[1] ? IR_OPERATION(arena, OP_MULTIPLY, wide, stride,
                                                      scalar_value(lowering, node->operands[1]))
                                       : stride;
    IrExpr *in_period = index_element(lowering, node,
                                      IR_OPERATION(arena, OP_ADD, narrow, index_narrowed(arena, index),
                                                   remainder_of_first_row(lowering, share, period)));
    return node->operands[1] ? in_period
                             : IR_OPERATION(arena, OP_ADD, wide,
                                            prologue_value(lowering, "first_layer",
                                                           IR_OPERATION(arena, OP_DIV, wide, first, stride)),
                                            in_period);
}

static IrExpr *shifted_row(Lowering *lowering, const Node *shift, IrExpr *row) {
    Arena *arena = lowering->arena;
    const Node *period = shift->operands[2];
    IrExpr *distance = index_narrowed(arena, scalar_value(lowering, shift->operands[1]));
    if (!period)
        return IR_OPERATION(arena, OP_ADD, narrow, row, distance);
    IrExpr *length = scalar_value(lowering, period);
    if (size_is_share(period))
        return IR_HELPER(arena, "bf_round_the_ranks", narrow, peers_value(lowering), row,
                         IR_OPERATION(arena, OP_MULTIPLY, wide, ir_constant(arena, wide, shift->steps),
                                      scalar_value(lowering, shift->stride)),
                         distance, length);
    IrExpr *origin = prologue_value(lowering, "ring_origin",
                                    IR_HELPER(arena, "bf_ring_origin", narrow,
                                              first_row_of(lowering, shape_share(&shift->shape)), length));
    return IR_HELPER(arena, "bf_round_the_ring", narrow, row, origin, distance, length);
}

IrExpr *share_shifted_element(Body *body, const Node *shift, IrExpr *index) {
    Lowering *lowering = body->lowering;
    Arena *arena = lowering->arena;
    const Halo *halo = exchange_halo(lowering->exchange, shift);
    IrExpr *rows = scalar_value(lowering, shift->shape.extent[0]);
    IrExpr *row = index_narrowed(arena, index);
    for (; shift != halo->source; shift = shift->operands[0])
        row = shifted_row(lowering, shift, row);
    IrExpr *own = body_element(body, shift, (IrExpr *[2]){IR_HELPER(arena, "bf_clamped", narrow, row, rows)});
    return lowering->has_no_ghosts
               ? own
               : IR_HELPER(arena, "bf_own_or_ghost", own->type, halo_value(lowering, halo), row, rows, own);
}
