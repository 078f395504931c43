/* Loads kernels, and follows their control flow. */
#include "interpreter/interpreter.h"

#include "interpreter/thread.h"
#include "ptx/read.h"
#include "support/source.h"

#include <blasfuse/emulator/control.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { ALIGNMENT = 16, CYCLES_A_JUMP = 1000 };

static const char *const special_names[] = {"%tid.x",    "%ctaid.x", "%ntid.x",
                                            "%nctaid.x", "%laneid",  "%clock64"};
enum { SPECIAL_COUNT = G_N_ELEMENTS(special_names), CLOCK = SPECIAL_COUNT - 1 };

struct Interpreter {
    Arena *arena;
    Emulator emulator;
    PtxIndex *index;
};

/* Launches take turns, so its memory needs no lock. */
typedef struct Kernel {
    bf_emulator_closure closure;
    Interpreter *interpreter;
    const PtxCode *code;
    int first_special, local_bytes;
    GPtrArray *idle_memory; /* for a thread's local memory and then its registers */
} Kernel;

void thread_trap(const Thread *thread, const Instruction *instruction, const char *why) {
    fprintf(stderr, "blasfuse: the emulator stops at %s: %s\n", instruction->opcode->text, why);
    thread->emulator->trap();
}

static bool execute_meeting(Thread *thread, const Instruction *instruction) {
    const Emulator *emulator = thread->emulator;
    const Opcode *opcode = instruction->opcode;
    const Operand *operands = instruction->operands;
    const Operand *sources = operands + ptx_result_count(instruction);
    if (opcode->verb == VERB_shfl && (OPCODE_HAS(opcode, bfly) || OPCODE_HAS(opcode, idx))) {
        const unsigned lane =
            (unsigned)thread_read(thread, sources[1]) ^ (OPCODE_HAS(opcode, bfly) ? thread->lane : 0);
        thread_write(thread, operands[0], emulator->shuffle(thread_read(thread, sources[0]), lane));
    } else if (opcode->verb == VERB_vote && OPCODE_HAS(opcode, ballot)) {
        thread_write(thread, operands[0], emulator->ballot((int)(thread_read(thread, sources[0]) & 1)));
    } else if (opcode->verb == VERB_bar && OPCODE_HAS(opcode, warp)) {
        emulator->warp_sync();
    } else if (opcode->verb == VERB_bar) {
        emulator->block_sync(0);
    } else if (opcode->verb == VERB_barrier && OPCODE_HAS(opcode, wait)) {
        emulator->cluster_sync();
    } else {
        return opcode->verb == VERB_barrier;
    }
    return true;
}

static bool does_nothing_here(Verb verb) {
    return verb == VERB_label || verb == VERB_pragma || verb == VERB_fence || verb == VERB_prefetch ||
           verb == VERB_cp || verb == VERB_pmevent;
}

static void run_thread(const Kernel *kernel, Thread *thread) {
    for (guint at = 0;; at++) {
        const Instruction *instruction = ptx_instruction(kernel->code, at);
        const Verb verb = instruction->opcode->verb;
        if (does_nothing_here(verb) ||
            (instruction->guard.kind && !(thread_read(thread, instruction->guard) & 1)))
            continue;
        if (verb == VERB_ret)
            return;
        if (verb == VERB_bra) {
            const guint from = at;
            at = (guint)instruction->operands[0].number;
            thread->registers[kernel->first_special + CLOCK] += CYCLES_A_JUMP;
            if (at < from && thread->has_polled)
                thread->emulator->yield();
            thread->has_polled &= at > from;
        } else if (!execute_arithmetic(thread, instruction) && !execute_access(thread, instruction) &&
                   !execute_meeting(thread, instruction)) {
            thread_trap(thread, instruction, "it cannot go on from there");
        }
    }
}

static void run(const bf_emulator_closure *closure, const void *arguments) {
    const Kernel *kernel = (const Kernel *)closure;
    const Emulator *emulator = &kernel->interpreter->emulator;
    const size_t bytes = kernel->local_bytes + (kernel->first_special + SPECIAL_COUNT) * sizeof(uint64_t);
    char *memory = kernel->idle_memory->len
                       ? g_ptr_array_steal_index_fast(kernel->idle_memory, kernel->idle_memory->len - 1)
                       : arena_zeroed(kernel->interpreter->arena, bytes, 1);
    const bf_emulator_place *place = emulator->where();
    Thread thread = {.emulator = emulator,
                     .registers = (uint64_t *)(memory + kernel->local_bytes),
                     .local = memory,
                     .arguments = arguments,
                     .lane = place->thread.x % 32};
    const uint64_t specials[SPECIAL_COUNT] = {place->thread.x, place->block.x, place->threads.x,
                                              place->blocks.x, thread.lane};
    memcpy(thread.registers + kernel->first_special, specials, sizeof specials);
    run_thread(kernel, &thread);
    g_ptr_array_add(kernel->idle_memory, memory);
}

/* Shared memory starts at 0. Other data are lists of bytes. */
static int64_t address_of_data(Interpreter *interpreter, const char *declaration) {
    const char *size = strchr(declaration, '[');
    char *at = strchr(declaration, '{');
    if (!size || !at)
        return 0;
    uint8_t *bytes = arena_zeroed(interpreter->arena, g_ascii_strtoull(size + 1, NULL, 10), 1);
    for (uint8_t *byte = bytes; *at != '}'; byte++)
        *byte = (uint8_t)g_ascii_strtoull(at + 1, &at, 10);
    return (int64_t)bytes;
}

/* False for a special register that the emulator lacks. */
static bool link_operand(const Kernel *kernel, Operand *operand, const int *label_places,
                         const int *object_places) {
    const char *name = operand->kind == OPERAND_NAME ? g_quark_to_string(operand->id) : "";
    const char *data = g_hash_table_lookup(kernel->interpreter->index->data, name);
    operand->number += operand->kind == OPERAND_LABEL    ? label_places[operand->id]
                       : operand->kind == OPERAND_OBJECT ? object_places[operand->id]
                       : data                            ? address_of_data(kernel->interpreter, data)
                                                         : 0;
    for (int i = 0; i < SPECIAL_COUNT; i++)
        if (g_str_equal(name, special_names[i]))
            *operand = (Operand){.kind = OPERAND_REGISTER, .id = kernel->first_special + i};
    return operand->kind != OPERAND_NAME || name[0] != '%';
}

static void link_kernel(Kernel *kernel) {
    const PtxCode *code = kernel->code;
    g_autofree int *label_places = g_new0(int, code->label_count);
    g_autofree int *object_places = g_new0(int, code->objects->len);
    for (int id = ARGUMENT_OBJECT + 1; id < (int)code->objects->len; id++) {
        object_places[id] = kernel->local_bytes;
        kernel->local_bytes += (ptx_object(code, id).bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    for (guint at = 0; at < code->instructions->len; at++)
        if (ptx_instruction(code, at)->opcode->verb == VERB_label)
            label_places[ptx_instruction(code, at)->operands[0].id] = (int)at;
    for (guint at = 0; at < code->instructions->len; at++)
        for (int i = 0; i < ptx_instruction(code, at)->count; i++)
            if (!link_operand(kernel, &ptx_instruction(code, at)->operands[i], label_places, object_places))
                ptx_instruction(code, at)->opcode = opcode_of("trap");
}

Interpreter *interpreter_new(Arena *arena, void *emulator, const char *ptx) {
    Arena *own = arena_adopt(arena, arena_create(), (GDestroyNotify)arena_destroy);
    Interpreter *interpreter = ARENA_NEW(own, Interpreter, .arena = own, .index = ptx_index_new(own));
#define X(name) interpreter->emulator.name = dlsym(emulator, "bf_emulator_" #name);
    EMULATOR_FUNCTIONS(X)
#undef X
    ptx_index_add(interpreter->index, ptx);
    return interpreter;
}

const void *interpreter_find_kernel(Interpreter *interpreter, const char *name, GError **error) {
    Arena *arena = interpreter->arena;
    const char *text = g_hash_table_lookup(interpreter->index->functions, name);
    if (!text)
        g_set_error(error, SCRIPT_ERROR, SCRIPT_ERROR_PLAIN, "the PTX has no kernel %s", name);
    const PtxCode *code = text ? ptx_read_function(arena, text, error) : NULL;
    if (!code)
        return NULL;
    Kernel *kernel = ARENA_NEW(arena, Kernel, {run}, interpreter, code, (int)code->register_bits->len, 0,
                               arena_list(arena));
    link_kernel(kernel);
    return bf_emulator_handle(&kernel->closure);
}
