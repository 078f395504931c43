/* Device memory: several arrays in one allocation, since cudaMalloc is slow; and whose a pointer is. */
#ifndef BLASFUSE_RUNTIME_STORAGE_H
#define BLASFUSE_RUNTIME_STORAGE_H

#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BF_LARGEST_SIZE INT32_MAX

size_t bf_type_bytes(bf_type type);
size_t bf_type_alignment(bf_type type);

typedef struct bf_piece {
    void *pointer; /* where its address goes: a pointer of any type */
    int64_t count;
    size_t element_bytes;
} bf_piece;

typedef struct bf_storage {
    void *base;
    size_t bytes;
} bf_storage;

bf_status bf_storage_allocate(bf_storage *storage, const bf_piece *pieces, int count);

/* Also fills each piece from the host, and waits. A failure leaves nothing allocated. */
bf_status bf_storage_upload(bf_storage *storage, const bf_piece *pieces, const void *const *contents,
                            int count, cudaStream_t stream);

/* Accepts a storage of zeros. */
void bf_storage_free(bf_storage *storage);

bf_status bf_copy_and_wait(void *to, const void *from, size_t bytes, cudaStream_t stream);

/* Refuses a pointer that is NULL, misaligned or of another device; then says whether kernels may use it. */
bf_status bf_locate(const char *name, const void *pointer, size_t alignment, int device, bool *on_device);

#ifdef __cplusplus
}
#endif

#endif
