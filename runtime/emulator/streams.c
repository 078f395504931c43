/* Streams and events. All work is finished by the time they are asked about it. */
#include "emulator.h"

#include <time.h>

struct CUstream_st {
    bool capturing;
};

struct CUevent_st {
    bool timed, recorded;
    struct timespec time;
};

static bool is_capturing(cudaStream_t stream) {
    return stream && stream != cudaStreamLegacy && stream != cudaStreamPerThread && stream->capturing;
}

void bf_emulator_pretend_capture(cudaStream_t stream, bool capturing) {
    stream->capturing = capturing;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    void *memory;
    cudaError_t error = bf_emulator_allocate(&memory, sizeof **stream, cudaMemoryTypeUnregistered);
    if (!error) {
        *stream = memory;
        **stream = (struct CUstream_st){.capturing = false};
    }
    return error;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    (void)flags;
    return cudaStreamCreate(stream);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return bf_emulator_release(stream, cudaMemoryTypeUnregistered);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return bf_emulator_report(is_capturing(stream) ? cudaErrorNotPermitted : cudaSuccess);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    (void)stream, (void)flags;
    return cudaEventSynchronize(event);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
    *status = is_capturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    void *memory;
    cudaError_t error = bf_emulator_allocate(&memory, sizeof **event, cudaMemoryTypeUnregistered);
    if (!error) {
        *event = memory;
        **event = (struct CUevent_st){.timed = !(flags & cudaEventDisableTiming)};
    }
    return error;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return bf_emulator_release(event, cudaMemoryTypeUnregistered);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    (void)stream;
    if (!event)
        return bf_emulator_report(cudaErrorInvalidResourceHandle);
    event->recorded = true;
    clock_gettime(CLOCK_MONOTONIC, &event->time);
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return bf_emulator_report(event ? cudaSuccess : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return cudaEventSynchronize(event);
}

static bool has_time(cudaEvent_t event) {
    return event && event->timed && event->recorded;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    if (!has_time(start) || !has_time(end))
        return bf_emulator_report(cudaErrorInvalidResourceHandle);
    *milliseconds =
        (end->time.tv_sec - start->time.tv_sec) * 1e3 + (end->time.tv_nsec - start->time.tv_nsec) * 1e-6;
    return cudaSuccess;
}
