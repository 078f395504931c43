#include "status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of a fixed size, so that running out of memory can be reported; it has room for the longest path. */
static _Thread_local char last_error[5120];

const char *bf_last_error(void) {
    return last_error;
}

bf_status bf_fail(bf_status status, const char *format, ...) {
    char words[sizeof last_error]; /* the arguments may quote the last error */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    strcpy(last_error, words);
    return status;
}

bf_status bf_out_of_host_memory(void) {
    return bf_fail(BF_OUT_OF_MEMORY, "cannot allocate host memory");
}

void *bf_host_table(int64_t count, size_t element_bytes) {
    return calloc(count > 0 ? count : 1, element_bytes);
}

bf_status bf_cuda(cudaError_t error, const char *action) {
    if (error == cudaSuccess)
        return BF_OK;
    cudaGetLastError(); /* the status reports it, so it must not come up again in the caller's next check */
    return bf_fail(error == cudaErrorMemoryAllocation ? BF_OUT_OF_MEMORY : BF_CUDA_ERROR, "cannot %s: %s",
                   action, cudaGetErrorString(error));
}

bf_status bf_blame(bf_status status, const char *name, const char *suffix) {
    return status == BF_OK ? BF_OK : bf_fail(status, "%s%s: %s", name, suffix, last_error);
}

bf_status bf_is_capturing(cudaStream_t stream, bool *capturing) {
    enum cudaStreamCaptureStatus capture;
    BF_TRY(bf_cuda(cudaStreamIsCapturing(stream, &capture), "use the stream"));
    *capturing = capture != cudaStreamCaptureStatusNone;
    return BF_OK;
}

bf_status bf_refuse_capture(cudaStream_t stream) {
    bool capturing;
    BF_TRY(bf_is_capturing(stream, &capturing));
    return capturing ? BF_REFUSE("the stream is capturing, and only _enqueue can be captured") : BF_OK;
}
