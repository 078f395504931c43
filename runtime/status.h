/* How failures get their words. */
#ifndef BLASFUSE_RUNTIME_STATUS_H
#define BLASFUSE_RUNTIME_STATUS_H

#include <blasfuse/blasfuse.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BF_TRY(call)                                                                                         \
    do {                                                                                                     \
        bf_status tried = (call);                                                                            \
        if (tried != BF_OK)                                                                                  \
            return tried;                                                                                    \
    } while (0)

/* Sets the words of bf_last_error, and returns `status`. */
__attribute__((format(printf, 2, 3))) bf_status bf_fail(bf_status status, const char *format, ...);

#define BF_REFUSE(...) bf_fail(BF_INVALID_ARGUMENT, __VA_ARGS__)

bf_status bf_out_of_host_memory(void);

/* Zeros. Never NULL for an empty table, so that NULL means failure. */
void *bf_host_table(int64_t count, size_t element_bytes);

/* The status for CUDA's result. `action` completes "cannot". */
bf_status bf_cuda(cudaError_t error, const char *action);

/* Puts the name of the entry point, which is `name` and then `suffix`, before the words of a failure. */
bf_status bf_blame(bf_status status, const char *name, const char *suffix);

bf_status bf_is_capturing(cudaStream_t stream, bool *capturing);

/* For calls that wait or allocate, which would spoil the caller's capture. */
bf_status bf_refuse_capture(cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
