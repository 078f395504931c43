/* Errors, questions about the card, and the checks on a launch. */
#include "emulator.h"

#include <blasfuse/launch.h>

static _Thread_local struct {
    cudaError_t last_error;
    int device;
} host_thread;

static bool shares_multiprocessors;

static const struct cudaDeviceProp card = {
    .name = "blasfuse emulator",
    .totalGlobalMem = CARD_BYTES,
    .sharedMemPerBlock = BLOCK_SHARED_BYTES,
    .major = 9,
    .minor = 0,
    .warpSize = BF_WARP,
    .cooperativeLaunch = 1,
    .multiProcessorCount = MULTIPROCESSORS,
    .maxThreadsPerBlock = BLOCK_THREADS,
    .maxThreadsPerMultiProcessor = BLOCK_THREADS,
};

typedef struct error_words {
    const char *name, *text;
} error_words;

static error_words describe(cudaError_t error) {
#define DESCRIBE(code, text)                                                                                 \
    case code: return (error_words) { #code, text                                                            \
        }
    switch (error) {
        DESCRIBE(cudaSuccess, "no error");
        DESCRIBE(cudaErrorInvalidValue, "invalid argument");
        DESCRIBE(cudaErrorMemoryAllocation, "out of memory");
        DESCRIBE(cudaErrorInvalidConfiguration, "the card cannot run a launch of this shape");
        DESCRIBE(cudaErrorInvalidDevice, "no such device");
        DESCRIBE(cudaErrorInvalidResourceHandle, "invalid event");
        DESCRIBE(cudaErrorNotReady, "the work has not finished");
        DESCRIBE(cudaErrorLaunchFailure, "deadlock: threads did not all reach the same barrier or shuffle");
        DESCRIBE(cudaErrorCooperativeLaunchTooLarge, "too many blocks for a cooperative launch");
        DESCRIBE(cudaErrorNotPermitted,
                 "a grid barrier without a cooperative launch, or a wait in a capture");
    }
#undef DESCRIBE
    return (error_words){"cudaErrorUnknown", "unknown error"};
}

const char *cudaGetErrorName(cudaError_t error) {
    return describe(error).name;
}

const char *cudaGetErrorString(cudaError_t error) {
    return describe(error).text;
}

cudaError_t bf_emulator_report(cudaError_t error) {
    if (error)
        host_thread.last_error = error;
    return error;
}

cudaError_t cudaPeekAtLastError(void) {
    return host_thread.last_error;
}

cudaError_t cudaGetLastError(void) {
    cudaError_t error = host_thread.last_error;
    host_thread.last_error = cudaSuccess;
    return error;
}

static cudaError_t check_device(int device) {
    return bf_emulator_report(device >= 0 && device < CARDS ? cudaSuccess : cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = CARDS;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = host_thread.device;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    cudaError_t error = check_device(device);
    if (!error)
        host_thread.device = device;
    return error;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    *properties = card;
    return check_device(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: *value = card.maxThreadsPerBlock; break;
    case cudaDevAttrWarpSize: *value = card.warpSize; break;
    case cudaDevAttrMultiProcessorCount: *value = card.multiProcessorCount; break;
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = card.maxThreadsPerMultiProcessor; break;
    case cudaDevAttrComputeCapabilityMajor: *value = card.major; break;
    case cudaDevAttrComputeCapabilityMinor: *value = card.minor; break;
    case cudaDevAttrCooperativeLaunch: *value = card.cooperativeLaunch; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
    case cudaDevAttrL2CacheSize: *value = BLOCK_SHARED_BYTES; break;
    case cudaDevAttrClusterLaunch: *value = 1; break;
    default: return bf_emulator_report(cudaErrorInvalidValue);
    }
    return check_device(device);
}

cudaError_t cudaDeviceSynchronize(void) {
    return cudaSuccess;
}

static cudaError_t check_kernel(const void *kernel) {
    return bf_emulator_report(kernel ? cudaSuccess : cudaErrorInvalidValue);
}

static bool block_fits(unsigned threads, size_t shared_bytes) {
    return threads > 0 && threads <= BLOCK_THREADS && shared_bytes <= BLOCK_SHARED_BYTES;
}

void bf_emulator_share_multiprocessors(bool shares) {
    shares_multiprocessors = shares;
}

static unsigned blocks_a_multiprocessor(unsigned threads, size_t shared_bytes) {
    if (!block_fits(threads, shared_bytes) || !shares_multiprocessors)
        return block_fits(threads, shared_bytes);
    unsigned blocks = BLOCK_THREADS / BF_WARP / ((threads + BF_WARP - 1) / BF_WARP);
    while (blocks * shared_bytes > BLOCK_SHARED_BYTES)
        blocks--;
    return blocks;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel) {
    *attributes = (struct cudaFuncAttributes){.maxThreadsPerBlock = BLOCK_THREADS,
                                              .ptxVersion = 10 * card.major + card.minor};
    return check_kernel(kernel);
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value) {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value > BLOCK_SHARED_BYTES)
        return bf_emulator_report(cudaErrorInvalidValue);
    return check_kernel(kernel);
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *blocks, const void *kernel,
                                                 const cudaLaunchConfig_t *config) {
    *blocks = block_fits(config->blockDim.x, config->dynamicSmemBytes) ? MULTIPROCESSORS : 0;
    return check_kernel(kernel);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads,
                                                          size_t shared_bytes) {
    *blocks = (int)blocks_a_multiprocessor(threads, shared_bytes);
    return check_kernel(kernel);
}

static bool is_line(dim3 shape) {
    return shape.x > 0 && shape.y == 1 && shape.z == 1;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **arguments) {
    bf_emulator_grid grid = {
        .kernel = (void (*)(const void *))kernel,
        .arguments = arguments ? arguments[0] : NULL,
        .blocks = config->gridDim.x,
        .threads = config->blockDim.x,
        .shared_bytes = config->dynamicSmemBytes,
    };
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (config->attrs[i].id == cudaLaunchAttributeCooperative)
            grid.cooperative = config->attrs[i].val.cooperative;
        else if (config->attrs[i].val.clusterDim.x == grid.blocks)
            grid.is_cluster = true;

    if (!is_line(config->gridDim) || !is_line(config->blockDim) ||
        !block_fits(grid.threads, grid.shared_bytes))
        return bf_emulator_report(cudaErrorInvalidConfiguration);
    const unsigned held = grid.is_cluster ? 1 : blocks_a_multiprocessor(grid.threads, grid.shared_bytes);
    if ((grid.cooperative || grid.is_cluster) && grid.blocks > held * MULTIPROCESSORS)
        return bf_emulator_report(cudaErrorCooperativeLaunchTooLarge);
    cudaError_t error = check_kernel(kernel);
    return error ? error : bf_emulator_report(bf_emulator_run(&grid));
}
