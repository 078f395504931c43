/* Runs a kernel with a fiber for each CUDA thread. A thread runs until it has to wait for another. The next
   is a random one of its warp, and after a random while, one of any warp: so warps and blocks drift far
   apart, and a missing barrier shows. */
#include "emulator.h"
#include "fiber.h"

#include <blasfuse/emulator/device.h>
#include <blasfuse/launch.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    BLOCK_WARPS = BLOCK_THREADS / BF_WARP,
    WARPS = MULTIPROCESSORS * BLOCK_WARPS,
    MAILBOX_DEPTH = 32, /* shuffles by which one lane may lead another */
    LONGEST_BURST_LOG2 = 12,
    LONGEST_SPIN = 10000, /* by then any thread that could run would have been drawn */
    SHARED_ALIGNMENT = 128,
};

typedef struct barrier {
    unsigned arrived;
    int line;
} barrier;

typedef struct block {
    unsigned running;
    barrier barrier;
    void *shared;
} block;

typedef struct thread {
    bf_fiber fiber;
    bf_emulator_place place;
    struct warp *warp;
    unsigned lane;
    uint32_t watchers; /* lanes that wait for its next post */
    uint64_t posts;
    unsigned long long mailbox[MAILBOX_DEPTH];
} thread;

typedef struct warp {
    block *block;
    unsigned lanes;
    uint32_t ready; /* lanes that could run and do not */
    barrier barrier;
    thread threads[BF_WARP];
} warp;

/* Fibers outlive launches: between them, each waits at the end of thread_main's loop. */
static struct {
    pthread_mutex_t lock;
    uint64_t random;
    bf_emulator_grid grid;
    unsigned first_block, started_blocks, finished_blocks;
    unsigned burst; /* switches until another warp is drawn */
    unsigned yields_in_a_row;
    barrier cluster_barrier;
    cudaError_t error;
    bf_fiber host;
    thread *current;
    unsigned block_warps; /* the room of each block */
    block blocks[WARPS];
    warp warps[WARPS];
} gpu = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A linear congruential generator with Knuth's constants; its high bits are the good ones. */
static unsigned draw(unsigned bound) {
    gpu.random = gpu.random * 6364136223846793005u + 1442695040888963407u;
    return (gpu.random >> 32) * bound >> 32;
}

static warp *warps_of(const block *block) {
    return &gpu.warps[(block - gpu.blocks) * gpu.block_warps];
}

static warp *draw_warp(void) {
    warp *candidates[WARPS];
    unsigned count = 0;
    for (warp *each = gpu.warps; each < gpu.warps + WARPS; each++)
        if (each->ready)
            candidates[count++] = each;
    gpu.burst = 1u << draw(LONGEST_BURST_LOG2 + 1);
    return count ? candidates[draw(count)] : NULL;
}

/* Takes a thread off the ready ones; NULL if there is none. */
static thread *draw_thread(warp *warp) {
    if (!warp || !warp->ready || --gpu.burst == 0)
        warp = draw_warp();
    if (!warp)
        return NULL;
    unsigned start = draw(BF_WARP);
    uint64_t twice = (uint64_t)warp->ready << BF_WARP | warp->ready;
    unsigned lane = (start + __builtin_ctzll(twice >> start)) % BF_WARP;
    warp->ready &= ~(1u << lane);
    return &warp->threads[lane];
}

static void switch_from(thread *self, warp *preferred) {
    thread *next = draw_thread(preferred);
    gpu.current = next;
    if (next != self)
        bf_fiber_switch(&self->fiber, next ? &next->fiber : &gpu.host);
}

/* Returns once another thread has made this one ready. */
static void suspend(thread *self) {
    gpu.yields_in_a_row = 0;
    switch_from(self, self->warp);
}

/* Does not return: the host drops all fibers. */
static void abandon(cudaError_t error) {
    gpu.error = error;
    bf_fiber_switch(&gpu.current->fiber, &gpu.host);
}

/* Lanes that meet must have been through the same shuffles. */
static void check_converged(const warp *warps, int count) {
    for (const warp *each = warps; each < warps + count; each++)
        for (unsigned lane = 1; lane < each->lanes; lane++)
            if (each->threads[lane].posts != each->threads[0].posts)
                abandon(cudaErrorLaunchFailure);
}

static void make_ready(warp *warps, int count) {
    for (warp *each = warps; each < warps + count; each++)
        each->ready = ((uint64_t)1 << each->lanes) - 1;
}

static void wait_at(barrier *barrier, int line, unsigned threads, warp *warps, int count) {
    if (barrier->arrived > 0 && barrier->line != line)
        abandon(cudaErrorLaunchFailure);
    barrier->line = line;
    if (++barrier->arrived == threads) {
        barrier->arrived = 0;
        check_converged(warps, count);
        make_ready(warps, count);
    }
    suspend(gpu.current);
}

/* Gives a multiprocessor the next block of the grid. */
static void start_block(block *block) {
    unsigned index = ((uint64_t)gpu.first_block + gpu.started_blocks++) % gpu.grid.blocks;
    warp *warps = warps_of(block);
    block->running = gpu.grid.threads;
    block->barrier.arrived = 0;
    bf_emulator_fill_with_junk(block->shared, gpu.grid.shared_bytes);
    for (unsigned i = 0; i < gpu.grid.threads; i++) {
        warp *warp = &warps[i / BF_WARP];
        thread *thread = &warp->threads[i % BF_WARP];
        warp->block = block;
        warp->lanes = i % BF_WARP + 1;
        warp->barrier.arrived = 0;
        thread->place = (bf_emulator_place){{i}, {index}, {gpu.grid.threads}, {gpu.grid.blocks}};
        thread->warp = warp;
        thread->lane = i % BF_WARP;
        thread->watchers = 0;
        thread->posts = 0;
    }
    make_ready(warps, gpu.block_warps);
}

static void finish_block(block *block) {
    check_converged(warps_of(block), gpu.block_warps);
    gpu.finished_blocks++;
    if (gpu.started_blocks < gpu.grid.blocks)
        start_block(block);
}

#ifdef __clang__
__attribute__((no_sanitize("function"))) /* kernels declare their own type of argument */
#endif
static void
thread_main(void) {
    thread *self = gpu.current;
    bf_fiber_arrive(&self->fiber);
    for (;;) {
        const bf_emulator_closure *closure = bf_emulator_handle((const void *)gpu.grid.kernel);
        if ((intptr_t)closure >= 0)
            closure->run(closure, gpu.grid.arguments);
        else
            gpu.grid.kernel(gpu.grid.arguments);
        if (--self->warp->block->running == 0)
            finish_block(self->warp->block);
        suspend(self);
    }
}

static bool equip_block(block *block) {
    warp *warps = warps_of(block);
    for (unsigned i = 0; i < gpu.grid.threads; i++) {
        bf_fiber *fiber = &warps[i / BF_WARP].threads[i % BF_WARP].fiber;
        if (!fiber->mapping && !bf_fiber_create(fiber, thread_main, i))
            return false;
    }
    return posix_memalign(&block->shared, SHARED_ALIGNMENT, gpu.grid.shared_bytes) == 0;
}

static void drop_fibers(void) {
    for (warp *each = gpu.warps; each < gpu.warps + WARPS; each++)
        for (int lane = 0; lane < BF_WARP; lane++)
            bf_fiber_destroy(&each->threads[lane].fiber);
}

static cudaError_t run_grid(void) {
    gpu.first_block = draw(gpu.grid.blocks);
    gpu.started_blocks = gpu.finished_blocks = gpu.yields_in_a_row = gpu.cluster_barrier.arrived = 0;
    gpu.error = cudaSuccess;
    for (warp *each = gpu.warps; each < gpu.warps + WARPS; each++)
        each->lanes = each->ready = 0;
    const unsigned held = gpu.grid.cooperative ? (gpu.grid.blocks - 1) / MULTIPROCESSORS + 1 : 1;
    gpu.block_warps = BLOCK_WARPS / held;
    for (unsigned i = 0; i < held * MULTIPROCESSORS && i < gpu.grid.blocks; i++) {
        if (!equip_block(&gpu.blocks[i]))
            return cudaErrorMemoryAllocation;
        start_block(&gpu.blocks[i]);
    }
    gpu.current = draw_thread(NULL);
    bf_fiber_switch(&gpu.host, &gpu.current->fiber);
    bool deadlocked = !gpu.error && gpu.finished_blocks < gpu.grid.blocks;
    return deadlocked ? cudaErrorLaunchFailure : gpu.error;
}

cudaError_t bf_emulator_run(const bf_emulator_grid *grid) {
    pthread_mutex_lock(&gpu.lock);
    gpu.grid = *grid;
    cudaError_t error = run_grid();
    if (error)
        drop_fibers();
    for (block *each = gpu.blocks; each < gpu.blocks + WARPS; each++) {
        free(each->shared);
        each->shared = NULL;
    }
    pthread_mutex_unlock(&gpu.lock);
    return error;
}

/* The emulator may be part of a module that is unloaded long before the process ends. */
__attribute__((destructor)) static void unload(void) {
    if (pthread_mutex_trylock(&gpu.lock) == 0) {
        drop_fibers();
        pthread_mutex_unlock(&gpu.lock);
    }
}

void bf_emulator_seed(unsigned long long seed) {
    pthread_mutex_lock(&gpu.lock);
    gpu.random = seed;
    pthread_mutex_unlock(&gpu.lock);
}

/* What kernels call */

const bf_emulator_place *bf_emulator_where(void) {
    return &gpu.current->place;
}

void *bf_emulator_shared(void) {
    return gpu.current->warp->block->shared;
}

static void sync_warp(warp *warp) {
    wait_at(&warp->barrier, 0, warp->lanes, warp, 1);
}

void bf_emulator_warp_sync(void) {
    sync_warp(gpu.current->warp);
}

void bf_emulator_block_sync(int line) {
    block *block = gpu.current->warp->block;
    wait_at(&block->barrier, line, gpu.grid.threads, warps_of(block), gpu.block_warps);
}

void *bf_emulator_shared_of(unsigned block) {
    if (!gpu.grid.is_cluster || block >= gpu.grid.blocks)
        abandon(cudaErrorNotPermitted);
    return gpu.blocks[(block + gpu.grid.blocks - gpu.first_block) % gpu.grid.blocks].shared;
}

void bf_emulator_cluster_sync(void) {
    if (!gpu.grid.is_cluster)
        abandon(cudaErrorNotPermitted);
    wait_at(&gpu.cluster_barrier, 0, gpu.grid.blocks * gpu.grid.threads, gpu.warps, WARPS);
}

void bf_emulator_trap(void) {
    abandon(cudaErrorInvalidValue);
}

void bf_emulator_yield(void) {
    thread *self = gpu.current;
    if (gpu.grid.blocks > 1 && !gpu.grid.cooperative && !gpu.grid.is_cluster)
        abandon(cudaErrorNotPermitted);
    if (++gpu.yields_in_a_row > LONGEST_SPIN)
        abandon(cudaErrorLaunchFailure);
    self->warp->ready |= 1u << self->lane;
    switch_from(self, NULL);
}

/* Offers a value to the other lanes, and returns its place in the mailbox. */
static unsigned post(thread *self, unsigned long long bits) {
    unsigned slot = self->posts % MAILBOX_DEPTH;
    if (slot == 0 && self->posts > 0)
        sync_warp(self->warp); /* then every lane has read what is about to be overwritten */
    self->mailbox[slot] = bits;
    self->posts++;
    self->warp->ready |= self->watchers;
    self->watchers = 0;
    return slot;
}

/* A lane waits for its source alone, which halves the switches of a butterfly and all but ends those of a
   run of broadcasts. */
unsigned long long bf_emulator_shuffle(unsigned long long bits, unsigned source_lane) {
    thread *self = gpu.current;
    if (source_lane % BF_WARP >= self->warp->lanes)
        abandon(cudaErrorLaunchFailure);
    thread *source = &self->warp->threads[source_lane % BF_WARP];
    unsigned slot = post(self, bits);
    while (source->posts < self->posts) {
        source->watchers |= 1u << self->lane;
        suspend(self);
    }
    return source->mailbox[slot];
}

unsigned bf_emulator_ballot(int predicate) {
    thread *self = gpu.current;
    unsigned slot = post(self, predicate != 0), votes = 0;
    sync_warp(self->warp);
    for (unsigned lane = 0; lane < self->warp->lanes; lane++)
        votes |= self->warp->threads[lane].mailbox[slot] << lane;
    return votes;
}
