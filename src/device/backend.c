#include "backend.h"

#include "gpu.h"
#include "plan_state.h"

#include <stdio.h>

static bf_status start(int seat, char name[BACKEND_NAME_BYTES], int *multiprocessors) {
    struct cudaDeviceProp properties;
    int count = 0;
    BF_TRY(bf_cuda(cudaGetDeviceCount(&count), "use a GPU"));
    const int device = count > 0 ? seat % count : 0;
    BF_TRY(bf_cuda(cudaSetDevice(device), "use a GPU"));
    BF_TRY(bf_cuda(cudaGetDeviceProperties(&properties, device), "query the GPU"));
    snprintf(name, BACKEND_NAME_BYTES, "%s", properties.name);
    *multiprocessors = properties.multiProcessorCount;
    return BF_OK;
}

static bf_status allocate(void **memory, size_t bytes) {
    return bf_cuda(cudaMalloc(memory, bytes), "allocate device memory");
}

static void release(void *memory) {
    cudaFree(memory);
}

static bf_status copy(void *to, const void *from, size_t bytes) {
    return bf_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copy an argument");
}

/* Timing. The card is held while the host enqueues, so the host's speed is not what is measured. Events take
   time themselves: that from BEFORE to START, with nothing between, is taken off. */

enum { BEFORE, START, STOP, MARK_COUNT };

typedef struct Stopwatch {
    cudaEvent_t marks[MARK_COUNT];
} Stopwatch;

static bf_status timing(cudaError_t error) {
    return bf_cuda(error, "time the device");
}

static bf_status stopwatch_start(Stopwatch *watch) {
    for (int i = 0; i < MARK_COUNT; i++)
        BF_TRY(timing(cudaEventCreate(&watch->marks[i])));
    BF_TRY(timing(cudaEventRecord(watch->marks[BEFORE], NULL)));
    return timing(cudaEventRecord(watch->marks[START], NULL));
}

static bf_status stopwatch_read(const Stopwatch *watch, double *seconds) {
    float idle_ms = 0;
    float busy_ms = 0;
    BF_TRY(timing(cudaEventRecord(watch->marks[STOP], NULL)));
    BF_TRY(timing(cudaEventSynchronize(watch->marks[STOP])));
    BF_TRY(timing(cudaEventElapsedTime(&idle_ms, watch->marks[BEFORE], watch->marks[START])));
    BF_TRY(timing(cudaEventElapsedTime(&busy_ms, watch->marks[START], watch->marks[STOP])));
    *seconds = (busy_ms > idle_ms ? busy_ms - idle_ms : busy_ms) * 1e-3;
    return BF_OK;
}

static void stopwatch_destroy(const Stopwatch *watch) {
    for (int i = 0; i < MARK_COUNT && watch->marks[i]; i++)
        cudaEventDestroy(watch->marks[i]);
}

static bf_status time_call(bf_plan *plan, const bf_argument *arguments, const Restore *restores,
                           int restore_count, double *seconds) {
    for (const Restore *restore = restores; restore < restores + restore_count; restore++)
        BF_TRY(copy(restore->memory, restore->original, restore->bytes));
    __attribute__((cleanup(stopwatch_destroy))) Stopwatch watch = {0};
    BF_TRY(timing(gpu_hold()));
    BF_TRY(stopwatch_start(&watch));
    BF_TRY(bf_plan_enqueue(plan, arguments, NULL));
    BF_TRY(stopwatch_read(&watch, seconds));
    return bf_plan_wait(plan);
}

static bf_status time_read(const void *memory, size_t bytes, double *seconds) {
    __attribute__((cleanup(stopwatch_destroy))) Stopwatch watch = {0};
    BF_TRY(timing(gpu_hold()));
    BF_TRY(stopwatch_start(&watch));
    BF_TRY(timing(gpu_read(memory, bytes)));
    return stopwatch_read(&watch, seconds);
}

const Backend blasfuse_backend = {
    .last_error = bf_last_error,
    .start = start,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .sparse_create = bf_sparse_create_csr,
    .sparse_create_distributed = bf_sparse_create_distributed,
    .ranks_create = bf_ranks_create,
    .ranks_destroy = bf_ranks_destroy,
    .sparse_destroy = bf_sparse_destroy,
    .plan_create = bf_plan_create,
    .plan_describe = bf_plan_describe,
    .plan_facts = backend_plan_facts,
    .plan_describe_matrix = backend_plan_describe_matrix,
    .plan_feature = bf_plan_feature,
    .plan_run = bf_plan_run,
    .plan_destroy = bf_plan_destroy,
    .time_call = time_call,
    .time_read = time_read,
#ifndef BF_EMULATOR
    .describe_compiler = gpu_describe_compiler,
    .image_build = gpu_image_build,
    .architecture = gpu_architecture,
    .image_assemble = gpu_image_assemble,
    .helpers_build = gpu_helpers_build,
    .library_load = gpu_library_load,
    .library_find_kernel = gpu_library_find_kernel,
    .library_destroy = gpu_library_destroy,
#endif
};
