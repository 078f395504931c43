/* Expressions. Arithmetic on scalars is written here, with the types that C++ gives the CUDA printer's text.
   All else is an instance of that text. */
#include "ptx/printer.h"

#include <math.h>

enum { CHEAP = 2 }; /* as OpInfo.cost */

/* CUDA spells a small int without a suffix unless it stands alone. */
static Value print_operand(Printer *printer, const IrExpr *expr, bool stands_alone) {
    if (expr->kind != IR_CONSTANT)
        return print_value(printer, expr);
    const Scalar scalar = value_of_type(printer, expr->type).scalar;
    const bool is_int = scalar == SCALAR_UINT32 || (scalar == SCALAR_INT64 && !stands_alone);
    return value_of_number(is_int && fabsl(expr->value) <= INT32_MAX ? SCALAR_INT32 : scalar, expr->value);
}

static bool is_complex(Value value) {
    return !value.scalar && g_str_has_prefix(value.type, "bf_complex");
}

/* A record that is used as a number is a row. */
static Value as_number(Printer *printer, Value value) {
    if (is_complex(value))
        return value;
    return value_as(printer, value, value.scalar ? value : value_of_number(SCALAR_UINT32, 0));
}

Value print_beside(Printer *printer, const IrExpr *expr) {
    return as_number(printer, print_operand(printer, expr, false));
}

static Value print_call(Printer *printer, const char *name, const IrExpr *call) {
    GString *pattern = g_string_append(arena_text(printer->arena), name);
    Value *operands = ARENA_ARRAY(printer->arena, Value, call->count);
    g_string_append_c(pattern, '(');
    for (int i = 0; i < call->count; i++) {
        g_string_append_printf(pattern, "%s$%d", i ? ", " : "", i);
        operands[i] = print_operand(printer, call->operands[i], i == 0);
    }
    g_string_append_c(pattern, ')');
    return apply(printer, pattern->str, value_of_type(printer, call->type), operands, call->count);
}

Value print_arithmetic(Printer *printer, Op op, Value left, Value right) {
    static const char *const verbs[] = {[OP_ADD] = "add",
                                        [OP_SUBTRACT] = "sub",
                                        [OP_MULTIPLY] = "mul",
                                        [OP_DIVIDE] = "div",
                                        [OP_REMAINDER] = "rem",
                                        [OP_LESS] = "setp.lt",
                                        [OP_LESS_EQUAL] = "setp.le",
                                        [OP_GREATER] = "setp.gt",
                                        [OP_GREATER_EQUAL] = "setp.ge",
                                        [OP_EQUAL] = "setp.eq",
                                        [OP_NOT_EQUAL] = "setp.ne"};
    const Value common = value_of_number(MAX(MAX(left.scalar, right.scalar), SCALAR_INT32), 0);
    const PtxType type = scalar_type(common.scalar);
    const char *mode = type.kind != 'f'     ? (op == OP_MULTIPLY ? ".lo" : "")
                       : op == OP_DIVIDE    ? ".rn"
                       : op == OP_NOT_EQUAL ? "u"
                                            : "";
    const Operand first = value_as(printer, left, common).operand;
    const Operand second = value_as(printer, right, common).operand;
    const Value result = value_new(printer, op_compares(op) ? value_of_number(SCALAR_BOOL, 0) : common);
    PTX_ADD(printer->code, opcode_of("%s%s.%c%d", verbs[op], mode, type.kind, type.bits), result.operand,
            first, second);
    return result;
}

static Operand predicate(Printer *printer, Value condition) {
    const Value truth = value_as(printer, condition, value_of_number(SCALAR_BOOL, 0));
    if (truth.operand.kind == OPERAND_REGISTER)
        return truth.operand;
    return ptx_move(printer->code, ptx_new_register(printer->code, 1), truth.operand)->operands[0];
}

void print_jump_unless(Printer *printer, Value condition, Operand label) {
    const Operand holds = predicate(printer, condition);
    ptx_jump(printer->code, label)->guard = ptx_marked(holds, MARK_NEGATED);
}

/* Whether it may as well be evaluated when its value is not wanted. */
static bool is_cheap(const IrExpr *expr) {
    bool cheap = expr->kind == IR_OP ? op_info(expr->op)->cost <= CHEAP
                                     : expr->kind == IR_CONSTANT || expr->kind == IR_VARIABLE ||
                                           expr->kind == IR_ARGUMENT || expr->kind == IR_MEMBER;
    for (int i = 0; cheap && i < expr->count; i++)
        cheap = is_cheap(expr->operands[i]);
    return cheap;
}

static Value print_logic(Printer *printer, const IrExpr *expr) {
    PtxCode *code = printer->code;
    const Operand first = predicate(printer, print_value(printer, expr->operands[0]));
    const Value result = value_new(printer, value_of_number(SCALAR_BOOL, 0));
    if (expr->op == OP_NOT) {
        PTX_ADD(code, opcode_of("not.pred"), result.operand, first);
    } else if (is_cheap(expr->operands[1])) {
        const Operand second = predicate(printer, print_value(printer, expr->operands[1]));
        PTX_ADD(code, opcode_of(expr->op == OP_AND ? "and.pred" : "or.pred"), result.operand, first, second);
    } else {
        const Operand end = ptx_new_label(code);
        ptx_move(code, result.operand, first);
        ptx_jump(code, end)->guard = ptx_marked(first, expr->op == OP_AND ? MARK_NEGATED : 0);
        value_assign(printer, result, print_value(printer, expr->operands[1]));
        ptx_place_label(code, end);
    }
    return result;
}

static Value print_choice(Printer *printer, const IrExpr *expr) {
    PtxCode *code = printer->code;
    const Value condition = print_value(printer, expr->operands[0]);
    const Value type = value_of_type(printer, expr->type);
    if (type.scalar > SCALAR_BOOL && is_cheap(expr->operands[1]) && is_cheap(expr->operands[2])) {
        const Operand chosen = value_as(printer, print_value(printer, expr->operands[1]), type).operand;
        const Operand other = value_as(printer, print_value(printer, expr->operands[2]), type).operand;
        const Value result = value_new(printer, type);
        const PtxType of = scalar_type(type.scalar);
        PTX_ADD(code, opcode_of("selp.%c%d", of.kind, of.bits), result.operand, chosen, other,
                predicate(printer, condition));
        return result;
    }
    const Value result = value_new(printer, type);
    const Operand otherwise = ptx_new_label(code);
    const Operand end = ptx_new_label(code);
    print_jump_unless(printer, condition, otherwise);
    value_assign(printer, result, print_value(printer, expr->operands[1]));
    ptx_jump(code, end);
    ptx_place_label(code, otherwise);
    value_assign(printer, result, print_value(printer, expr->operands[2]));
    ptx_place_label(code, end);
    return result;
}

static Value print_operator(Printer *printer, const IrExpr *expr) {
    const char *symbol = op_info(expr->op)->symbol;
    Value operands[2] = {0};
    bool is_plain = true;
    for (int i = 0; i < expr->count; i++) {
        const bool stands_alone = i == 0 && expr->operands[expr->count - 1]->kind == IR_CONSTANT;
        operands[i] = as_number(printer, print_operand(printer, expr->operands[i], stands_alone));
        is_plain &= operands[i].scalar && operands[i].scalar != SCALAR_POINTER;
    }
    if (is_plain && expr->count == 2)
        return print_arithmetic(printer, expr->op, operands[0], operands[1]);
    return apply(printer, arena_printf(printer->arena, expr->count == 2 ? "$0 %s $1" : "%s$0", symbol),
                 value_of_type(printer, expr->type), operands, expr->count);
}

static Value print_operation(Printer *printer, const IrExpr *expr) {
    const OpInfo *info = op_info(expr->op);
    if (expr->op == OP_CONVERT && ir_truncates(expr))
        return print_call(printer, "bf_truncate", expr);
    switch (expr->op) {
    case OP_CONVERT:
        return value_as(printer, print_value(printer, expr->operands[0]), value_of_type(printer, expr->type));
    case OP_AND:
    case OP_OR:
    case OP_NOT: return print_logic(printer, expr);
    case OP_WHERE: return print_choice(printer, expr);
    default:
        return info->symbol
                   ? print_operator(printer, expr)
                   : print_call(printer, arena_printf(printer->arena, "bf_%s", info->spelling), expr);
    }
}

static Value print_element(Printer *printer, const IrExpr *expr) {
    Value array = print_value(printer, expr->operands[0]);
    const Value element = value_of_type(printer, expr->type);
    const int bytes = array.scalar ? type_bytes(expr->type.element) : array.bytes;
    array = array.scalar ? value_as(printer, array, array) : array;
    const Value index = as_number(printer, print_value(printer, expr->operands[1]));
    if (index.operand.kind == OPERAND_INTEGER && index.operand.number == (int16_t)index.operand.number)
        return value_at(printer, element, array.operand, (int)index.operand.number * bytes);
    const PtxType type = scalar_type(index.scalar);
    const Operand offset = PTX_COMPUTE(
        printer->code, 64, opcode_of("mul.%s.%c%d", type.bits == 32 ? "wide" : "lo", type.kind, type.bits),
        index.operand, ptx_integer(bytes));
    return value_at(printer, element,
                    PTX_COMPUTE(printer->code, 64, opcode_of("add.s64"), array.operand, offset), 0);
}

static Value print_field_of_frame(Printer *printer, const IrField *field) {
    const Value pointer = value_of_number(SCALAR_POINTER, 0);
    const Value frame = value_at(printer, pointer, printer->arguments.operand, offsetof(bf_launch, frame));
    return value_at(printer, value_of_type(printer, field->type), value_as(printer, frame, pointer).operand,
                    field->offset);
}

Value print_value(Printer *printer, const IrExpr *expr) {
    switch (expr->kind) {
    case IR_CONSTANT: return print_operand(printer, expr, true);
    case IR_VARIABLE: return *(Value *)g_hash_table_lookup(printer->variables, expr->variable);
    case IR_ARGUMENT:
        return value_at(printer, value_of_type(printer, expr->type), printer->arguments.operand,
                        expr->field->offset);
    case IR_FRAME: return print_field_of_frame(printer, expr->field);
    case IR_ELEMENT: return print_element(printer, expr);
    case IR_OP: return print_operation(printer, expr);
    case IR_CALL: return print_call(printer, expr->name, expr);
    case IR_MEMBER:
        return apply(printer, arena_printf(printer->arena, "$0.%s", expr->name),
                     value_of_type(printer, expr->type), (Value[]){print_value(printer, expr->operands[0])},
                     1);
    default: {
        const Value function = {.functions = arena_list(printer->arena)};
        g_ptr_array_add(function.functions, (IrExpr *)expr);
        return function;
    }
    }
}

Value print_function(Printer *printer, const IrExpr *function, const Value *indices) {
    IrVariable *const parameters[] = {function->variable, function->second};
    for (int i = 0; i < 2 && parameters[i]; i++) {
        const Value index = value_as(printer, indices[i], indices[i]);
        g_hash_table_insert(printer->variables, parameters[i],
                            arena_copy(printer->arena, &index, sizeof index));
    }
    return print_value(printer, function->operands[0]);
}
