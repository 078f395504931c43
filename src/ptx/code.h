/* PTX as a list of instructions: a helper that was read, or a kernel that is being put together. */
#ifndef BLASFUSE_PTX_CODE_H
#define BLASFUSE_PTX_CODE_H

#include "ptx/opcode.h"
#include "support/arena.h"

typedef enum OperandKind {
    OPERAND_NONE,
    OPERAND_REGISTER,
    OPERAND_INTEGER,
    OPERAND_F32, /* `number` has the bits */
    OPERAND_F64,
    OPERAND_LABEL,
    OPERAND_OBJECT,
    OPERAND_NAME, /* of a special register, a function or a module's data; `id` is its GQuark */
} OperandKind;

enum {
    MARK_ADDRESS = 1, /* in brackets, with `number` as the offset */
    MARK_OPENS_VECTOR = 2,
    MARK_CLOSES_VECTOR = 4,
    MARK_AFTER_BAR = 8,
    MARK_NEGATED = 16,
};

typedef struct Operand {
    uint8_t kind, marks;
    int id;
    int64_t number;
} Operand;

enum { MOST_OPERANDS = 6 };

/* A call has the object of its result, the name, and the objects of its arguments. */
typedef struct Instruction {
    const Opcode *opcode;
    Operand guard;
    int count;
    Operand operands[MOST_OPERANDS];
} Instruction;

/* A thread's own memory: a parameter, a result or a local variable. */
typedef struct Object {
    int bytes, alignment;
} Object;

/* A function's first objects are its result and then its parameters. A kernel's is its argument. */
enum { RESULT_OBJECT = 0, ARGUMENT_OBJECT = 0 };

typedef struct PtxCode {
    GArray *instructions;
    GArray *register_bits; /* uint8_t; 1 for a predicate */
    GArray *objects;
    int label_count, parameter_count;
} PtxCode;

PtxCode *ptx_code_new(Arena *arena);
Operand ptx_new_register(PtxCode *code, int bits);
Operand ptx_new_label(PtxCode *code);
Operand ptx_new_object(PtxCode *code, int bytes, int alignment);

static inline Instruction *ptx_instruction(const PtxCode *code, guint at) {
    return &g_array_index(code->instructions, Instruction, at);
}

static inline Object ptx_object(const PtxCode *code, int id) {
    return g_array_index(code->objects, Object, id);
}

static inline int ptx_register_bits(const PtxCode *code, Operand operand) {
    return g_array_index(code->register_bits, uint8_t, operand.id);
}

static inline Operand ptx_integer(int64_t number) {
    return (Operand){.kind = OPERAND_INTEGER, .number = number};
}

static inline Operand ptx_name(const char *name) {
    return (Operand){.kind = OPERAND_NAME, .id = (int)g_quark_from_string(name)};
}

static inline Operand ptx_marked(Operand operand, int marks) {
    operand.marks = (uint8_t)marks;
    return operand;
}

static inline Operand ptx_address(Operand base, int64_t offset) {
    return (Operand){base.kind, MARK_ADDRESS, base.id, offset};
}

static inline bool operand_is_number(Operand operand) {
    return operand.kind >= OPERAND_INTEGER && operand.kind <= OPERAND_F64;
}

/* The operands end before the first of kind OPERAND_NONE. The result is good until the next is added. */
Instruction *ptx_add(PtxCode *code, const Opcode *opcode, const Operand operands[MOST_OPERANDS]);
#define PTX_ADD(code, opcode, ...) ptx_add(code, opcode, (Operand[MOST_OPERANDS]){__VA_ARGS__})

/* Adds an instruction whose result is a new register. */
#define PTX_COMPUTE(code, bits, opcode, ...)                                                                 \
    (PTX_ADD(code, opcode, ptx_new_register(code, bits), __VA_ARGS__)->operands[0])

Instruction *ptx_move(PtxCode *code, Operand to, Operand from);
Instruction *ptx_jump(PtxCode *code, Operand label);
void ptx_place_label(PtxCode *code, Operand label);

/* How many of the first operands it writes. Of an unknown instruction, those that it might. */
int ptx_result_count(const Instruction *instruction);

/* Of a load or a store. */
static inline int ptx_address_at(const Instruction *access) {
    return access->opcode->verb == VERB_ld ? access->count - 1 : 0;
}

static inline int ptx_first_lane_at(const Instruction *access) {
    return access->opcode->verb == VERB_st;
}

#endif
