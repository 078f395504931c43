/* Scalars and places, and how C++ converts them. */
#include "emit/emit.h"
#include "ptx/printer.h"

#include <string.h>

static const struct {
    const char *name;
    PtxType type;
} scalars[] = {
    [SCALAR_BOOL] = {"bool", {'p', 1}},        [SCALAR_INT32] = {"int", {'s', 32}},
    [SCALAR_UINT32] = {"unsigned", {'u', 32}}, [SCALAR_INT64] = {"long long", {'s', 64}},
    [SCALAR_F32] = {"float", {'f', 32}},       [SCALAR_F64] = {"double", {'f', 64}},
    [SCALAR_POINTER] = {"void *", {'u', 64}},
};

PtxType scalar_type(Scalar scalar) {
    return scalars[scalar].type;
}

int scalar_bytes(Scalar scalar) {
    return (scalars[scalar].type.bits + 7) / 8;
}

Value value_of_scalar(Scalar scalar, Operand operand) {
    return (Value){.scalar = scalar, .type = scalars[scalar].name, .operand = operand};
}

Value value_of_number(Scalar scalar, long double number) {
    Operand operand = {.kind = scalar == SCALAR_F32 ? OPERAND_F32 : OPERAND_F64};
    uint32_t single = 0;
    if (scalar == SCALAR_F64) {
        memcpy(&operand.number, &(double){(double)number}, sizeof(double));
    } else if (scalar == SCALAR_F32) {
        memcpy(&single, &(float){(float)number}, sizeof single);
        operand.number = single;
    } else {
        operand =
            ptx_integer(scalar == SCALAR_BOOL ? number != 0
                                              : (int64_t)ptx_extended((int64_t)number, scalar_type(scalar)));
    }
    return value_of_scalar(scalar, operand);
}

Value value_of_type(const Printer *printer, IrType type) {
    if (type.kind == IR_VOID || g_strcmp0(type.record, "auto") == 0)
        return (Value){.type = type.kind == IR_VOID ? "void" : NULL};
    GString *name = arena_text(printer->arena);
    cuda_print_declarator(name, type, false, "");
    Value value = {.type = g_strchomp(name->str)};
    for (Scalar scalar = SCALAR_BOOL; scalar < SCALAR_POINTER; scalar++)
        value.scalar = g_str_equal(value.type, scalars[scalar].name) ? scalar : value.scalar;
    value.scalar = type.kind == IR_POINTER || type.kind == IR_CONST_POINTER ? SCALAR_POINTER : value.scalar;
    return value;
}

Value value_new(Printer *printer, Value like) {
    if (!like.scalar)
        return apply(printer, arena_printf(printer->arena, "%s()", like.type), like, NULL, 0);
    like.operand = ptx_new_register(printer->code, scalar_type(like.scalar).bits);
    like.is_in_memory = false;
    return like;
}

Value value_at(Printer *printer, Value like, Operand address, int offset) {
    PtxCode *code = printer->code;
    if (address.kind == OPERAND_OBJECT)
        address =
            PTX_COMPUTE(code, 64, opcode_of("cvta.%s.u64", address.id == ARGUMENT_OBJECT ? "param" : "local"),
                        PTX_COMPUTE(code, 64, opcode_of("mov.u64"), address));
    like.operand =
        offset ? PTX_COMPUTE(code, 64, opcode_of("add.s64"), address, ptx_integer(offset)) : address;
    like.is_in_memory = true;
    return like;
}

static const Opcode *access_of(const char *verb, Scalar scalar) {
    const PtxType type = scalar == SCALAR_BOOL ? (PtxType){'u', 8} : scalar_type(scalar);
    return opcode_of("%s.%c%d", verb, type.kind, type.bits);
}

static Value loaded(Printer *printer, Value place) {
    if (!place.is_in_memory)
        return place;
    const Operand read = PTX_COMPUTE(printer->code, 8 * scalar_bytes(place.scalar),
                                     access_of("ld", place.scalar), ptx_address(place.operand, 0));
    place.operand = place.scalar == SCALAR_BOOL
                        ? PTX_COMPUTE(printer->code, 1, opcode_of("setp.ne.u16"), read, ptx_integer(0))
                        : read;
    place.is_in_memory = false;
    return place;
}

static Operand converted(PtxCode *code, Value value, Scalar scalar) {
    const PtxType from = scalar_type(value.scalar);
    const PtxType to = scalar_type(scalar);
    if (value.operand.kind == OPERAND_INTEGER)
        return value_of_number(scalar, value.operand.number).operand;
    if (value.scalar == SCALAR_BOOL)
        return PTX_COMPUTE(code, to.bits, opcode_of("selp.%c%d", to.kind, to.bits),
                           value_of_number(scalar, 1).operand, value_of_number(scalar, 0).operand,
                           value.operand);
    if (scalar == SCALAR_BOOL)
        return PTX_COMPUTE(code, 1,
                           opcode_of("setp.ne%s.%c%d", from.kind == 'f' ? "u" : "", from.kind, from.bits),
                           value.operand, value_of_number(value.scalar, 0).operand);
    if (from.bits == to.bits && from.kind != 'f' && to.kind != 'f')
        return value.operand;
    const char *rounding = to.kind != 'f'                            ? (from.kind == 'f' ? ".rzi" : "")
                           : from.kind != 'f' || to.bits < from.bits ? ".rn"
                                                                     : "";
    return PTX_COMPUTE(code, to.bits,
                       opcode_of("cvt%s.%c%d.%c%d", rounding, to.kind, to.bits, from.kind, from.bits),
                       value.operand);
}

Value value_as(Printer *printer, Value value, Value like) {
    if (value.scalar && like.scalar) {
        value = loaded(printer, value);
        like.operand =
            value.scalar == like.scalar ? value.operand : converted(printer->code, value, like.scalar);
        like.is_in_memory = false;
        return like;
    }
    if (!like.type || g_strcmp0(value.type, like.type) == 0)
        return value;
    return apply(printer, arena_printf(printer->arena, "static_cast<%s>($0)", like.type), like, &value, 1);
}

void value_assign(Printer *printer, Value target, Value value) {
    PtxCode *code = printer->code;
    if (!target.scalar) {
        apply(printer, "$0 = $1", (Value){.type = "void"}, (Value[]){target, value}, 2);
        return;
    }
    Operand operand = value_as(printer, value, target).operand;
    if (!target.is_in_memory) {
        ptx_move(code, target.operand, operand);
        return;
    }
    if (target.scalar == SCALAR_BOOL && operand.kind == OPERAND_REGISTER)
        operand = PTX_COMPUTE(code, 16, opcode_of("selp.u16"), ptx_integer(1), ptx_integer(0), operand);
    PTX_ADD(code, access_of("st", target.scalar), ptx_address(target.operand, 0), operand);
}
