/* Instructions that only compute. The bits of a register beyond its width mean nothing. */
#include "interpreter/thread.h"

/* mov with a vector on one side. */
static void regroup(const Thread *thread, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    const int parts = instruction->count - 1;
    const int bits = instruction->opcode->type.bits / parts;
    const bool splits = operands[0].marks & MARK_OPENS_VECTOR;
    uint64_t whole = splits ? thread_read(thread, operands[parts]) : 0;
    for (int i = 0; i < parts; i++)
        if (splits)
            thread_write(thread, operands[i], whole >> i * bits);
        else
            whole |= ptx_low_bits(thread_read(thread, operands[1 + i]), bits) << i * bits;
    if (!splits)
        thread_write(thread, operands[0], whole);
}

static uint64_t with_carry(Thread *thread, const Opcode *opcode, const uint64_t sources[4]) {
    const Verb verb = opcode->verb;
    const int bits = opcode->type.bits;
    uint64_t first = sources[0];
    uint64_t second = sources[1];
    if (verb == VERB_mad || verb == VERB_madc) {
        Opcode product = *opcode;
        product.verb = VERB_mul;
        opcode_compute_integer(&product, sources, &first);
        second = sources[2];
    }
    __extension__ __int128 change = ptx_low_bits(second, bits);
    change += thread->carry && (verb == VERB_addc || verb == VERB_subc || verb == VERB_madc);
    change = ptx_low_bits(first, bits) + (verb == VERB_sub || verb == VERB_subc ? -change : change);
    thread->carry = OPCODE_HAS(opcode, cc) ? change >> bits != 0 : thread->carry;
    return (uint64_t)change;
}

bool execute_arithmetic(Thread *thread, const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    const bool carries = OPCODE_HAS(opcode, cc) || (opcode->verb >= VERB_addc && opcode->verb <= VERB_madc);
    if ((opcode->verb >= VERB_ld && !carries) || opcode->verb == VERB_cvta)
        return false;
    if (opcode->verb == VERB_mov && instruction->count > 2) {
        regroup(thread, instruction);
        return true;
    }
    uint64_t sources[MOST_OPERANDS] = {0};
    uint64_t result = 0;
    for (int i = 1; i < instruction->count; i++)
        sources[i - 1] = thread_read(thread, instruction->operands[i]);
    if (carries)
        result = with_carry(thread, opcode, sources);
    else if (!opcode_compute_integer(opcode, sources, &result) && !compute_real(opcode, sources, &result))
        return false;
    thread_write(thread, instruction->operands[0], result);
    return true;
}
