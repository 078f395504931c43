#include "ptx/code.h"

static GArray *new_array(Arena *arena, guint element_bytes) {
    return arena_adopt(arena, g_array_new(false, false, element_bytes), (GDestroyNotify)g_array_unref);
}

PtxCode *ptx_code_new(Arena *arena) {
    return ARENA_NEW(arena, PtxCode, .instructions = new_array(arena, sizeof(Instruction)),
                     .register_bits = new_array(arena, 1), .objects = new_array(arena, sizeof(Object)));
}

Operand ptx_new_register(PtxCode *code, int bits) {
    g_array_append_vals(code->register_bits, &(uint8_t){bits == 8 ? 16 : bits}, 1);
    return (Operand){.kind = OPERAND_REGISTER, .id = (int)code->register_bits->len - 1};
}

Operand ptx_new_label(PtxCode *code) {
    return (Operand){.kind = OPERAND_LABEL, .id = code->label_count++};
}

Operand ptx_new_object(PtxCode *code, int bytes, int alignment) {
    g_array_append_vals(code->objects, (&(Object){bytes, alignment}), 1);
    return (Operand){.kind = OPERAND_OBJECT, .id = (int)code->objects->len - 1};
}

Instruction *ptx_add(PtxCode *code, const Opcode *opcode, const Operand operands[MOST_OPERANDS]) {
    Instruction instruction = {.opcode = opcode};
    for (; instruction.count < MOST_OPERANDS && operands[instruction.count].kind; instruction.count++)
        instruction.operands[instruction.count] = operands[instruction.count];
    g_array_append_val(code->instructions, instruction);
    return ptx_instruction(code, code->instructions->len - 1);
}

Instruction *ptx_move(PtxCode *code, Operand to, Operand from) {
    const int bits = ptx_register_bits(code, to);
    return PTX_ADD(code, bits == 1 ? opcode_of("mov.pred") : opcode_of("mov.b%d", bits), ptx_marked(to, 0),
                   operand_is_number(from) ? ptx_integer(from.number) : ptx_marked(from, 0));
}

Instruction *ptx_jump(PtxCode *code, Operand label) {
    return PTX_ADD(code, opcode_of("bra"), label);
}

void ptx_place_label(PtxCode *code, Operand label) {
    PTX_ADD(code, opcode_of("label"), label);
}

int ptx_result_count(const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    if (instruction->count == 0 || (operands[0].marks & MARK_ADDRESS) ||
        (operands[0].kind != OPERAND_REGISTER && !(operands[0].marks & MARK_OPENS_VECTOR)))
        return 0;
    int count = 1;
    if (operands[0].marks & MARK_OPENS_VECTOR)
        while (!(operands[count - 1].marks & MARK_CLOSES_VECTOR))
            count++;
    return count + (count < instruction->count && (operands[count].marks & MARK_AFTER_BAR));
}
