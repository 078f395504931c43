#include "storage.h"

#include <string.h>

enum { ALIGNMENT = 256 };

#ifdef BF_EMULATOR
#include <blasfuse/emulator/control.h>
enum {
    GAP_BYTES = ALIGNMENT
}; /* poisoned, so that an overrun does not pass for an access to the next piece */
#else
enum { GAP_BYTES = 0 };
#define bf_emulator_poison(start, bytes) ((void)(start), (void)(bytes))
#endif

size_t bf_type_bytes(bf_type type) {
    switch (type) {
    case BF_F64: return sizeof(double);
    case BF_F32: return sizeof(float);
    case BF_INT: return sizeof(int64_t);
    case BF_BOOL: return sizeof(bool);
    case BF_ENUM: return sizeof(int32_t);
    case BF_C64: return sizeof(bf_c64);
    case BF_C32: return sizeof(bf_c32);
    }
    return 0;
}

size_t bf_type_alignment(bf_type type) {
    return type == BF_C64 || type == BF_C32 ? bf_type_bytes(type) / 2 : bf_type_bytes(type);
}

/* Moves `offset` to where the next piece starts; false on overflow. */
static bool skip_piece(size_t *offset, const bf_piece *piece) {
    size_t bytes;
    if (__builtin_mul_overflow(piece->count, piece->element_bytes, &bytes) ||
        __builtin_add_overflow(*offset, bytes, offset) ||
        __builtin_add_overflow(*offset, GAP_BYTES + ALIGNMENT - 1, offset))
        return false;
    *offset -= *offset % ALIGNMENT;
    return true;
}

bf_status bf_storage_allocate(bf_storage *storage, const bf_piece *pieces, int count) {
    size_t total = 0;
    for (int i = 0; i < count; i++)
        if (!skip_piece(&total, &pieces[i]))
            return bf_fail(BF_OUT_OF_MEMORY, "cannot allocate more than %zu bytes of device memory",
                           SIZE_MAX);

    void *base = NULL;
    bf_status status = bf_cuda(cudaMalloc(&base, total), "allocate device memory");
    if (status != BF_OK)
        return bf_fail(status, "%s (%zu bytes wanted)", bf_last_error(), total);
    *storage = (bf_storage){base, total};

    size_t offset = 0;
    for (int i = 0; i < count; i++) {
        char *start = (char *)base + offset;
        size_t end = offset + pieces[i].count * pieces[i].element_bytes;
        memcpy(pieces[i].pointer, &start, sizeof start);
        skip_piece(&offset, &pieces[i]);
        bf_emulator_poison((char *)base + end, offset - end);
    }
    return BF_OK;
}

bf_status bf_storage_upload(bf_storage *storage, const bf_piece *pieces, const void *const *contents,
                            int count, cudaStream_t stream) {
    bf_status status = bf_storage_allocate(storage, pieces, count);
    for (int i = 0; status == BF_OK && i < count; i++) {
        void *piece;
        memcpy(&piece, pieces[i].pointer, sizeof piece);
        status = bf_copy_and_wait(piece, contents[i], pieces[i].count * pieces[i].element_bytes, stream);
    }
    if (status != BF_OK)
        bf_storage_free(storage);
    return status;
}

void bf_storage_free(bf_storage *storage) {
    if (storage->base)
        cudaFree(storage->base);
    *storage = (bf_storage){0};
}

bf_status bf_copy_and_wait(void *to, const void *from, size_t bytes, cudaStream_t stream) {
    if (bytes > 0)
        BF_TRY(bf_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy an array"));
    return bf_cuda(cudaStreamSynchronize(stream), "copy an array");
}

bf_status bf_locate(const char *name, const void *pointer, size_t alignment, int device, bool *on_device) {
    if (!pointer)
        return BF_REFUSE("%s is NULL", name);
    if ((uintptr_t)pointer % alignment != 0)
        return BF_REFUSE("%s is not aligned to its elements of %zu bytes", name, alignment);
    struct cudaPointerAttributes attributes;
    BF_TRY(bf_cuda(cudaPointerGetAttributes(&attributes, pointer), "look up a pointer"));
    if (attributes.type == cudaMemoryTypeDevice && attributes.device != device)
        return BF_REFUSE("%s is on device %d, not on device %d", name, attributes.device, device);
    *on_device = attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
    return BF_OK;
}
