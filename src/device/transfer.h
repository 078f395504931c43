/* Dense arrays between the host and the device, where they lie as their ports say. */
#ifndef BLASFUSE_DEVICE_TRANSFER_H
#define BLASFUSE_DEVICE_TRANSFER_H

#include "device/state.h"
#include "graph/band.h"

typedef struct DeviceArray {
    const Device *device;
    const Port *port;
    const DenseArray *original;
    int64_t extent[2]; /* of the port's shape, as is the band */
    Band band;
    void *memory;
    int64_t stride; /* the leading dimension, or the increment */
    size_t bytes;
} DeviceArray;

DeviceArray *transfer_to_device(Arena *arena, const Device *device, const Port *port, Band band,
                                const DenseArray *original, GError **error);
/* Puts the original back. */
bool transfer_again(const DeviceArray *array, GError **error);

DenseArray *transfer_to_host(Arena *arena, const DeviceArray *array, GError **error);

/* On the emulator, fails if a gap or a read-only array has changed. */
bool transfer_check_untouched(const DeviceArray *array, GError **error);

#endif
