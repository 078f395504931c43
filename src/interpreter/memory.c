/* Instructions that touch memory. An address in global memory is the host's. One in another space counts from
   that space's start, and as a generic address it has the space's number in its top byte. */
#include "interpreter/thread.h"

#include <string.h>

/* In a cluster, the bits above an address in shared memory name a block, from 1. */
enum { SPACE_SHIFT = 56, BLOCK_SHIFT = 24 };

/* An mbarrier that one thread arrives at. */
typedef struct Inbox {
    int missing_bytes;
    bool is_expecting, parity;
} Inbox;

static void *place_of(const Thread *thread, const Instruction *instruction, int at, int bytes) {
    Space space = instruction->opcode->space;
    uint64_t address = thread_read(thread, instruction->operands[at]);
    if (space == SPACE_GENERIC) {
        space = (Space)(address >> SPACE_SHIFT);
        address = ptx_low_bits(address, SPACE_SHIFT);
    }
    if (address % bytes)
        thread_trap(thread, instruction, "its address is misaligned");
    if (space == SPACE_SHARED) {
        const unsigned block = (uint32_t)address >> BLOCK_SHIFT;
        char *start = block ? thread->emulator->shared_of(block - 1) : thread->emulator->shared();
        return start + ptx_low_bits(address, BLOCK_SHIFT);
    }
    if (address >> (space == SPACE_LOCAL || space == SPACE_PARAM ? BLOCK_SHIFT : SPACE_SHIFT))
        thread_trap(thread, instruction, "its address lies in another space");
    return space == SPACE_LOCAL   ? thread->local + address
           : space == SPACE_PARAM ? (char *)thread->arguments + address
                                  : (char *)address;
}

static void move_lanes(Thread *thread, const Instruction *access) {
    const Opcode *opcode = access->opcode;
    const int bytes = opcode->type.bits / 8;
    const int lanes = access->count - 1;
    char *place = place_of(thread, access, ptx_address_at(access), lanes * bytes);
    for (int lane = 0; lane < lanes; lane++, place += bytes) {
        const Operand value = access->operands[ptx_first_lane_at(access) + lane];
        uint64_t bits = opcode->verb == VERB_st ? thread_read(thread, value) : 0;
        if (opcode->verb == VERB_st) {
            memcpy(place, &bits, bytes);
        } else {
            memcpy(&bits, place, bytes);
            thread_write(thread, value, ptx_extended(bits, opcode->type));
        }
    }
    thread->has_polled |= opcode->verb == VERB_ld && !opcode->is_pure;
}

static void count_bytes(Inbox *inbox, int bytes) {
    inbox->missing_bytes += bytes;
    if (inbox->is_expecting && inbox->missing_bytes == 0)
        *inbox = (Inbox){.parity = !inbox->parity};
}

static bool use_inbox(Thread *thread, const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    Inbox *inbox = place_of(thread, instruction, instruction->count - 2, sizeof *inbox);
    const uint32_t last = (uint32_t)thread_read(thread, instruction->operands[instruction->count - 1]);
    if (OPCODE_HAS(opcode, init)) {
        *inbox = (Inbox){0};
    } else if (OPCODE_HAS(opcode, expect_tx)) {
        inbox->is_expecting = true;
        count_bytes(inbox, (int)last);
    } else {
        thread_write(thread, instruction->operands[0], inbox->parity != last);
        thread->has_polled = true;
        return OPCODE_HAS(opcode, try_wait);
    }
    return true;
}

static void deliver(const Thread *thread, const Instruction *instruction) {
    *(uint64_t *)place_of(thread, instruction, 0, sizeof(uint64_t)) =
        thread_read(thread, instruction->operands[1]);
    count_bytes(place_of(thread, instruction, 2, sizeof(Inbox)), -(int)sizeof(uint64_t));
}

static bool change_word(const Thread *thread, const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    uint32_t *word = place_of(thread, instruction, instruction->count - 2, sizeof *word);
    const uint32_t before = *word;
    const uint32_t amount = (uint32_t)thread_read(thread, instruction->operands[instruction->count - 1]);
    *word = OPCODE_HAS(opcode, or) ? before | amount : before + amount;
    if (opcode->verb == VERB_atom)
        thread_write(thread, instruction->operands[0], before);
    return opcode->type.bits == 32 && (OPCODE_HAS(opcode, or) || OPCODE_HAS(opcode, add));
}

bool execute_access(Thread *thread, const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    const Operand *operands = instruction->operands;
    const uint64_t tag = opcode->space == SPACE_GLOBAL ? 0 : (uint64_t)opcode->space << SPACE_SHIFT;
    switch (opcode->verb) {
    case VERB_cvta:
        thread_write(thread, operands[0],
                     thread_read(thread, operands[1]) + (OPCODE_HAS(opcode, to) ? 0 - tag : tag));
        return true;
    case VERB_mapa:
        thread_write(thread, operands[0],
                     thread_read(thread, operands[1]) +
                         ((thread_read(thread, operands[2]) + 1) << BLOCK_SHIFT));
        return true;
    case VERB_ld:
    case VERB_st:
        if (OPCODE_HAS(opcode, async))
            deliver(thread, instruction);
        else
            move_lanes(thread, instruction);
        return true;
    case VERB_mbarrier: return use_inbox(thread, instruction);
    case VERB_atom:
    case VERB_red: return change_word(thread, instruction);
    default: return false;
    }
}
