#include "lower/ir.h"

IrExpr *ir_expr(Arena *arena, IrExpr prototype, IrExpr *const *operands) {
    for (; operands && operands[prototype.count]; prototype.count++)
        prototype.depth = MAX(prototype.depth, operands[prototype.count]->depth + 1);
    if (prototype.count)
        prototype.operands = arena_copy(arena, operands, (size_t)prototype.count * sizeof(IrExpr *));
    return arena_copy(arena, &prototype, sizeof prototype);
}

IrExpr *ir_constant(Arena *arena, IrType type, Number value) {
    const IrType part = ir_value_type(type_part(type.element));
    if (type_is_complex(type.element))
        return IR_OPERATION(arena, OP_COMPLEX, type, ir_constant(arena, part, creall(value)),
                            ir_constant(arena, part, cimagl(value)));
    return ir_expr(arena, (IrExpr){.kind = IR_CONSTANT, .type = type, .value = creall(value)}, NULL);
}

IrExpr *ir_int32(Arena *arena, int value) {
    return ir_constant(arena, (IrType){.kind = IR_INT32}, value);
}

IrExpr *ir_use(Arena *arena, IrVariable *variable) {
    return ir_expr(arena, (IrExpr){.kind = IR_VARIABLE, .type = variable->type, .variable = variable}, NULL);
}

IrExpr *ir_member(Arena *arena, IrExpr *record, const char *name, IrTypeKind type) {
    const bf_type element = record->type.kind == IR_RECORD_OF_TYPE ? record->type.element : BF_INT;
    return ir_expr(arena,
                   (IrExpr){.kind = IR_MEMBER, .type = {.kind = type, .element = element}, .name = name},
                   (IrExpr *[]){record, NULL});
}

IrExpr *ir_element(Arena *arena, IrExpr *array, IrExpr *index) {
    const bool in_registers = array->kind == IR_VARIABLE && array->variable->length;
    return ir_expr(
        arena,
        (IrExpr){.kind = IR_ELEMENT, .type = in_registers ? array->type : ir_value_type(array->type.element)},
        (IrExpr *[]){array, index, NULL});
}

IrExpr *ir_call_with(Arena *arena, const char *helper, IrType result, GPtrArray *operands) {
    g_ptr_array_add(operands, NULL);
    return ir_expr(arena, (IrExpr){.kind = IR_CALL, .name = helper, .type = result},
                   (IrExpr **)operands->pdata);
}

static bool is_constant(const IrExpr *expr, int value) {
    return expr->kind == IR_CONSTANT && expr->value == value;
}

static bool is_wide(const IrExpr *expr) {
    return expr->type.kind == IR_VALUE && expr->kind != IR_CONSTANT;
}

IrExpr *ir_affine(Arena *arena, IrExpr *start, IrExpr *step, IrExpr *index) {
    const IrType wide = ir_value_type(BF_INT);
    if (is_constant(index, 0))
        return start;
    if (is_constant(start, 0) && is_constant(step, 1))
        return index;
    if (!is_wide(index) && !is_wide(is_constant(step, 1) ? start : step))
        index = IR_OPERATION(arena, OP_CONVERT, wide, index);
    IrExpr *offset = is_constant(step, 1) ? index : IR_OPERATION(arena, OP_MULTIPLY, wide, step, index);
    return is_constant(start, 0) ? offset : IR_OPERATION(arena, OP_ADD, wide, start, offset);
}

bool ir_truncates(const IrExpr *conversion) {
    const IrType from = conversion->operands[0]->type;
    return conversion->type.element == BF_INT && from.kind == IR_VALUE && type_is_real(from.element);
}

bool ir_equal(const IrExpr *a, const IrExpr *b) {
    bool equal = a->kind == b->kind && a->op == b->op && a->value == b->value &&
                 g_strcmp0(a->name, b->name) == 0 && a->variable == b->variable && a->field == b->field &&
                 a->count == b->count;
    for (int i = 0; equal && i < a->count; i++)
        equal = ir_equal(a->operands[i], b->operands[i]);
    return equal;
}

bool ir_mentions(const IrExpr *expr, const IrVariable *variable) {
    bool mentions = expr->variable == variable;
    for (int i = 0; !mentions && i < expr->count; i++)
        mentions = ir_mentions(expr->operands[i], variable);
    return mentions;
}

IrStmt *ir_add(Arena *arena, GPtrArray *block, IrStmt prototype) {
    if (prototype.kind >= IR_IF && prototype.kind <= IR_SCOPE)
        prototype.body = arena_list(arena);
    if (prototype.kind == IR_IF)
        prototype.otherwise = arena_list(arena);
    IrStmt *statement = arena_copy(arena, &prototype, sizeof prototype);
    g_ptr_array_add(block, statement);
    return statement;
}

void ir_locate(const GPtrArray *block, guint first, const Location *location) {
    for (guint i = first; location && location->source && i < block->len; i++) {
        IrStmt *statement = block->pdata[i];
        statement->location = statement->location ? statement->location : location;
    }
}

IrExpr *ir_declare(Arena *arena, GPtrArray *block, IrVariable *variable, IrExpr *value) {
    ir_add(arena, block, (IrStmt){.kind = IR_DECLARE, .variable = variable, .value = value});
    return ir_use(arena, variable);
}

void ir_assign(Arena *arena, GPtrArray *block, IrExpr *target, IrExpr *value) {
    if (target->kind == IR_VARIABLE)
        target->variable->is_assigned = true;
    ir_add(arena, block, (IrStmt){.kind = IR_ASSIGN, .target = target, .value = value});
}

void ir_evaluate(Arena *arena, GPtrArray *block, IrExpr *call) {
    ir_add(arena, block, (IrStmt){.kind = IR_EVALUATE, .value = call});
}

GPtrArray *ir_if(Arena *arena, GPtrArray *block, IrExpr *condition) {
    return ir_add(arena, block, (IrStmt){.kind = IR_IF, .value = condition})->body;
}
