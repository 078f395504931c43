/* ptxas would do all this too, but most of its time goes by the length of what it is given. */
#include "ptx/passes.h"

/* Holds from where it was made until the next label, unless either register is written. */
typedef struct Copy {
    int source;
    guint made_at;
} Copy;

static void read_sources_of_copies(PtxCode *code) {
    g_autofree Copy *copies = g_new0(Copy, code->register_bits->len);
    g_autofree guint *written_at = g_new0(guint, code->register_bits->len);
    guint label_at = 0;
    for (guint at = 1; at <= code->instructions->len; at++) {
        Instruction *instruction = ptx_instruction(code, at - 1);
        Operand *operands = instruction->operands;
        const int results = ptx_result_count(instruction);
        label_at = instruction->opcode->verb == VERB_label ? at : label_at;
        for (int i = results; i <= instruction->count; i++) {
            Operand *read = i < instruction->count ? &operands[i] : &instruction->guard;
            const Copy copy = read->kind == OPERAND_REGISTER ? copies[read->id] : (Copy){0};
            if (copy.made_at > label_at && written_at[read->id] == copy.made_at &&
                written_at[copy.source] < copy.made_at)
                read->id = copy.source;
        }
        for (int i = 0; i < results; i++)
            if (operands[i].kind == OPERAND_REGISTER)
                written_at[operands[i].id] = at;
        if (instruction->opcode->verb == VERB_mov && instruction->count == 2 && !instruction->guard.kind &&
            operands[1].kind == OPERAND_REGISTER && !operands[1].marks)
            copies[operands[0].id] = (Copy){operands[1].id, at};
    }
}

typedef struct Uses {
    bool *of_instruction, *of_register, *of_label;
} Uses;

static bool jumps_to_next(const PtxCode *code, const Uses *uses, guint at) {
    const int label = ptx_instruction(code, at)->operands[0].id;
    while (++at < code->instructions->len) {
        const Instruction *next = ptx_instruction(code, at);
        if (next->opcode->verb == VERB_label && next->operands[0].id == label)
            return true;
        if (next->opcode->verb != VERB_label && uses->of_instruction[at])
            return false;
    }
    return false;
}

static bool is_needed(const PtxCode *code, const Uses *uses, guint at) {
    const Instruction *instruction = ptx_instruction(code, at);
    if (instruction->opcode->verb == VERB_label)
        return uses->of_label[instruction->operands[0].id];
    if (instruction->opcode->verb == VERB_bra)
        return !jumps_to_next(code, uses, at);
    for (int i = 0; instruction->opcode->is_pure && i < ptx_result_count(instruction); i++)
        if (instruction->operands[i].kind == OPERAND_REGISTER &&
            uses->of_register[instruction->operands[i].id])
            return true;
    return !instruction->opcode->is_pure;
}

static void note_uses(const Instruction *instruction, const Uses *uses) {
    for (int i = instruction->opcode->is_pure ? ptx_result_count(instruction) : 0; i <= instruction->count;
         i++) {
        const Operand read = i < instruction->count ? instruction->operands[i] : instruction->guard;
        if (read.kind == OPERAND_REGISTER)
            uses->of_register[read.id] = true;
        else if (read.kind == OPERAND_LABEL)
            uses->of_label[read.id] = true;
    }
}

static void remove_unused(PtxCode *code) {
    g_autoptr(Arena) scratch = arena_create();
    const guint count = code->instructions->len;
    const Uses uses = {ARENA_ARRAY(scratch, bool, count),
                       ARENA_ARRAY(scratch, bool, code->register_bits->len),
                       ARENA_ARRAY(scratch, bool, code->label_count)};
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (guint at = count; at-- > 0;)
            if (!uses.of_instruction[at] && is_needed(code, &uses, at)) {
                uses.of_instruction[at] = has_grown = true;
                note_uses(ptx_instruction(code, at), &uses);
            }
    }
    guint kept = 0;
    for (guint at = 0; at < count; at++)
        if (uses.of_instruction[at])
            *ptx_instruction(code, kept++) = *ptx_instruction(code, at);
    g_array_set_size(code->instructions, kept);
}

void ptx_prune(PtxCode *code) {
    read_sources_of_copies(code);
    remove_unused(code);
}
