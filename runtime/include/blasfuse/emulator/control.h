/* What tests can ask of the emulator that a card would not do. */
#ifndef BLASFUSE_EMULATOR_CONTROL_H
#define BLASFUSE_EMULATOR_CONTROL_H

#include "cuda_runtime_api.h"
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Restarts the sequence that decides in which order threads run. It starts from a fixed seed. */
void bf_emulator_seed(unsigned long long seed);

/* Lets a multiprocessor hold as many blocks of a cooperative launch as its threads and shared memory allow.
 */
void bf_emulator_share_multiprocessors(bool shares);

/* Counts device and pinned memory, streams and events. */
long bf_emulator_live_allocations(void);

/* Makes one allocation fail: the next for 1, the one after it for 2, none for 0. */
void bf_emulator_fail_allocation(long countdown);

/* Under AddressSanitizer, makes any access to this part of an allocation an error. */
void bf_emulator_poison(const void *start, size_t bytes);

/* Makes a created stream say that it is capturing. Its work still runs at once. */
void bf_emulator_pretend_capture(cudaStream_t stream, bool capturing);

/* A kernel that is data for an interpreter. Each thread calls `run`. */
typedef struct bf_emulator_closure {
    void (*run)(const struct bf_emulator_closure *closure, const void *arguments);
} bf_emulator_closure;

/* Gives what stands for its address in a launch, and the other way round. No function lies at a negative
   address. */
static inline const void *bf_emulator_handle(const void *closure) {
    return (const void *)~(intptr_t)closure;
}

#ifdef __cplusplus
}
#endif

#endif
