/* What the files of the interpreter share. */
#ifndef BLASFUSE_INTERPRETER_THREAD_H
#define BLASFUSE_INTERPRETER_THREAD_H

#include "ptx/code.h"

#include <blasfuse/emulator/cuda_runtime_api.h>
#include <blasfuse/emulator/device.h>

#define EMULATOR_FUNCTIONS(X)                                                                                \
    X(where)                                                                                                 \
    X(shared) X(shared_of) X(cluster_sync) X(warp_sync) X(block_sync) X(yield) X(shuffle) X(ballot) X(trap)

typedef struct Emulator {
#define X(name)                                                                                              \
    __typeof__(bf_emulator_##name) *name; /* NOLINT(bugprone-macro-parentheses): it is declared              \
                                           */
    EMULATOR_FUNCTIONS(X)
#undef X
} Emulator;

typedef struct Thread {
    const Emulator *emulator;
    uint64_t *registers;
    char *local;
    const char *arguments;
    unsigned lane;
    bool carry;
    bool has_polled; /* since it last jumped back */
} Thread;

/* When a kernel is loaded, each operand becomes a register or a number. */
static inline uint64_t thread_read(const Thread *thread, Operand operand) {
    if (operand.kind != OPERAND_REGISTER)
        return (uint64_t)operand.number;
    return (thread->registers[operand.id] + (uint64_t)operand.number) ^ (operand.marks == MARK_NEGATED);
}

static inline void thread_write(const Thread *thread, Operand operand, uint64_t bits) {
    if (operand.kind == OPERAND_REGISTER)
        thread->registers[operand.id] = bits;
}

/* Each returns false for an instruction that is not of its kind. */
bool execute_arithmetic(Thread *thread, const Instruction *instruction);
bool execute_access(Thread *thread, const Instruction *instruction);
bool compute_real(const Opcode *opcode, const uint64_t sources[4], uint64_t *result);

/* Fails the launch, and does not return. */
void thread_trap(const Thread *thread, const Instruction *instruction, const char *why);

#endif
