/* The emulated card, and what the emulator's files share. */
#ifndef BLASFUSE_RUNTIME_EMULATOR_H
#define BLASFUSE_RUNTIME_EMULATOR_H

#include <blasfuse/emulator/control.h>

enum {
    CARDS = 2,
    MULTIPROCESSORS = 4, /* each holds one block, unless a test asks for more */
    BLOCK_THREADS = 128,
    BLOCK_SHARED_BYTES = 64 * 1024,
    /* Fills fresh memory: NaN as a float or double, and -2 or a huge index as an integer. */
    JUNK_WORD = -2,
};

#define CARD_BYTES ((size_t)4 << 30)

/* Keeps a failure for cudaGetLastError, and returns its argument. */
cudaError_t bf_emulator_report(cudaError_t error);

/* Streams and events are allocations too, of type cudaMemoryTypeUnregistered. */
cudaError_t bf_emulator_allocate(void **pointer, size_t bytes, enum cudaMemoryType type);
cudaError_t bf_emulator_release(void *pointer, enum cudaMemoryType type);

void bf_emulator_fill_with_junk(void *start, size_t bytes);

typedef struct bf_emulator_grid {
    void (*kernel)(const void *);
    const void *arguments;
    unsigned blocks, threads;
    size_t shared_bytes;
    bool cooperative, is_cluster;
} bf_emulator_grid;

/* Runs a valid launch to its end. Launches from several host threads take turns. */
cudaError_t bf_emulator_run(const bf_emulator_grid *grid);

#endif
