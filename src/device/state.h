/* What the files of src/device share. */
#ifndef BLASFUSE_DEVICE_STATE_H
#define BLASFUSE_DEVICE_STATE_H

#include "data/cache.h"
#include "device/backend.h"
#include "device/device.h"
#include "ptx/ptx.h"

struct Device {
    DeviceKind kind;
    const char *prefix;
    const char *backend_path;
    const Backend *backend;
    char name[BACKEND_NAME_BYTES];
    Cache cache;
    int multiprocessors;
    const World *world;
    bf_ranks *ranks; /* once it has joined that */
    GMutex lock;     /* for what follows */
    Arena *arena_of_helpers;
    PtxHelpers *helpers; /* once they are wanted */
};

struct DeviceLibrary {
    Device *device;
    void *handle; /* of the back end for the GPU; for the emulator, of dlopen or an Interpreter */
    bool is_interpreted;
};

const char *backend_path(Arena *arena, const char *prefix, DeviceKind kind);
const Backend *backend_open(const char *path, GError **error);

/* Whether `status` is BF_OK; if not, sets `error` to the back end's last words. */
bool device_succeeded(const Device *device, bf_status status, GError **error);

/* Device memory that the arena owns. */
void *device_allocate(Arena *arena, const Device *device, size_t bytes, GError **error);

/* The export's program with its kernels' functions. */
const bf_program *device_find_program(Arena *arena, const DeviceLibrary *library, const Export *export,
                                      GError **error);

/* Takes samples until there are enough or they have taken long enough. */
typedef bf_status Sampler(const void *subject, double *seconds);
bf_status device_median_time(Sampler *sample, const void *subject, Care care, double *seconds);

#endif
