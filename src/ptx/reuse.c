/* Each instance works out for itself what its neighbours need too, such as a thread's lane. This keeps the
   first of each. It sees only settled registers: those written at one place, which dominates all their uses.
 */
#include "ptx/dominance.h"
#include "ptx/passes.h"

typedef struct Register {
    int writes;
    guint written_at;
    bool is_settled;
    Operand same;  /* an earlier register with its value */
    Operand truth; /* a predicate, if it is 1 where that holds and 0 elsewhere */
} Register;

static Operand *read_operand(Instruction *instruction, int at) {
    Operand *operand = at < instruction->count ? &instruction->operands[at] : &instruction->guard;
    return operand->kind == OPERAND_REGISTER ? operand : NULL;
}

static Register *survey(Arena *arena, const PtxCode *code, const Dominance *dominance) {
    Register *registers = ARENA_ARRAY(arena, Register, code->register_bits->len);
    for (guint at = 0; at < code->instructions->len; at++) {
        Instruction *instruction = ptx_instruction(code, at);
        for (int i = 0; i < ptx_result_count(instruction); i++) {
            if (!read_operand(instruction, i))
                continue;
            Register *result = &registers[instruction->operands[i].id];
            result->is_settled = ++result->writes == 1 && !instruction->guard.kind;
            result->written_at = at;
        }
    }
    for (guint at = 0; at < code->instructions->len; at++) {
        Instruction *instruction = ptx_instruction(code, at);
        for (int i = ptx_result_count(instruction); i <= instruction->count; i++) {
            const Operand *read = read_operand(instruction, i);
            if (read && !dominates(dominance, registers[read->id].written_at, at))
                registers[read->id].is_settled = false;
        }
    }
    return registers;
}

static bool never_changes(const Register *registers, Operand operand) {
    static const char *const fixed[] = {"%tid.x", "%ntid.x", "%ctaid.x", "%nctaid.x", "%laneid", NULL};
    if (operand.kind != OPERAND_NAME)
        return operand.kind != OPERAND_REGISTER || registers[operand.id].is_settled;
    const char *name = g_quark_to_string(operand.id);
    return name[0] != '%' || g_strv_contains(fixed, name);
}

static bool is_repeatable(const Register *registers, const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    bool is = opcode->is_pure && (opcode->verb != VERB_ld || opcode->space == SPACE_PARAM);
    for (int i = 0; is && i < instruction->count; i++)
        is = never_changes(registers, instruction->operands[i]);
    return is;
}

static guint hash_computation(const void *key) {
    const Instruction *instruction = key;
    guint hash = g_direct_hash(instruction->opcode);
    for (int i = ptx_result_count(instruction); i < instruction->count; i++)
        hash = (hash * 31 + (guint)instruction->operands[i].id) * 31 + (guint)instruction->operands[i].number;
    return hash;
}

static gboolean computes_the_same(const void *left, const void *right) {
    const Instruction *a = left;
    const Instruction *b = right;
    bool same = a->opcode == b->opcode && a->count == b->count && ptx_result_count(a) == ptx_result_count(b);
    for (int i = ptx_result_count(a); same && i < a->count; i++) {
        const Operand x = a->operands[i];
        const Operand y = b->operands[i];
        same = x.kind == y.kind && x.marks == y.marks && x.id == y.id && x.number == y.number;
    }
    return same;
}

static bool is_integer(Operand operand, int64_t number) {
    return operand.kind == OPERAND_INTEGER && operand.number == number;
}

/* A bool goes from one instance to the next as a number. This makes it the predicate that it was. */
static void follow_truth(Register *registers, Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    Operand *operands = instruction->operands;
    const Operand source = operands[ptx_result_count(instruction)];
    const Operand truth =
        source.kind == OPERAND_REGISTER && !source.marks ? registers[source.id].truth : (Operand){0};
    if (operands[0].kind != OPERAND_REGISTER || opcode->type.kind == 'f')
        return;
    if (opcode->verb == VERB_selp && is_integer(operands[1], 1) && is_integer(operands[2], 0))
        registers[operands[0].id].truth = operands[3];
    else if (opcode->verb == VERB_cvt || opcode->verb == VERB_mov ||
             (opcode->verb == VERB_and && (is_integer(operands[2], 1) || is_integer(operands[2], 0xFF))))
        registers[operands[0].id].truth = truth;
    else if (opcode->verb == VERB_setp && truth.kind && instruction->count == 3 &&
             is_integer(operands[2], 0) && (OPCODE_HAS(opcode, eq) || OPCODE_HAS(opcode, ne)))
        *instruction = (Instruction){.opcode = opcode_of(OPCODE_HAS(opcode, eq) ? "not.pred" : "mov.pred"),
                                     .count = 2,
                                     .operands = {operands[0], truth}};
}

static void reuse_at(PtxCode *code, const Dominance *dominance, Register *registers, GHashTable *computed,
                     guint at) {
    Instruction *instruction = ptx_instruction(code, at);
    const Operand *operands = instruction->operands;
    const int results = ptx_result_count(instruction);
    for (int i = results; i <= instruction->count; i++) {
        Operand *read = read_operand(instruction, i);
        if (read && registers[read->id].same.kind)
            read->id = registers[read->id].same.id;
    }
    if (!is_repeatable(registers, instruction))
        return;
    follow_truth(registers, instruction);
    if (instruction->opcode->verb == VERB_mov && instruction->count == 2 &&
        operands[1].kind == OPERAND_REGISTER) {
        registers[operands[0].id].same = operands[1];
        return;
    }
    const Instruction *earlier = g_hash_table_lookup(computed, instruction);
    if (!earlier || !dominates(dominance, earlier - ptx_instruction(code, 0), at)) {
        g_hash_table_add(computed, instruction);
        return;
    }
    for (int i = 0; i < results; i++)
        if (operands[i].kind == OPERAND_REGISTER && earlier->operands[i].kind == OPERAND_REGISTER &&
            ptx_register_bits(code, operands[i]) == ptx_register_bits(code, earlier->operands[i]))
            registers[operands[i].id].same = earlier->operands[i];
}

void ptx_reuse(PtxCode *code) {
    g_autoptr(Arena) scratch = arena_create();
    const Dominance dominance = dominance_find(scratch, code);
    Register *registers = survey(scratch, code, &dominance);
    GHashTable *computed = arena_table(scratch, hash_computation, computes_the_same);
    FOR_EACH (Block, block, dominance.order)
        for (guint at = block->first; at < block->end; at++)
            reuse_at(code, &dominance, registers, computed, at);
}
