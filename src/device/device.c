/* Opens a back end, and measures with it. */
#include "device/state.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { MOST_SAMPLES = 101, GPU_PROBE_BYTES = 1 << 30, EMULATOR_PROBE_BYTES = 1 << 20 };
enum { CACHE_BYTES = 256 << 20 };

static const struct {
    int fewest, most;
    double enough_seconds;
    bool warms_up;
} SAMPLING[] = {[CARE_FULL] = {5, MOST_SAMPLES, 0.5, true},
                [CARE_CLOSE] = {1, 31, 0.03, false},
                [CARE_BRIEF] = {1, 7, 0.01, false}};

bool device_succeeded(const Device *device, bf_status status, GError **error) {
    if (status != BF_OK)
        g_set_error_literal(error, RUN_ERROR, status, device->backend->last_error());
    return status == BF_OK;
}

const char *backend_path(Arena *arena, const char *prefix, DeviceKind kind) {
    return arena_printf(arena, "%s/lib/blasfuse/%s.so", prefix, kind == DEVICE_GPU ? "gpu" : "emulator");
}

const Backend *backend_open(const char *path, GError **error) {
    /* It is never closed: CUDA's runtime leaves threads and exit handlers behind. */
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const Backend *backend = module ? dlsym(module, "blasfuse_backend") : NULL;
    if (!backend)
        g_set_error(error, RUN_ERROR, BF_CUDA_ERROR, "cannot load the back end: %s", dlerror());
    return backend;
}

Device *device_open(Arena *arena, const char *prefix, DeviceKind kind, GError **error) {
    return device_open_in_world(arena, prefix, kind, NULL, error);
}

Device *device_open_in_world(Arena *arena, const char *prefix, DeviceKind kind, const World *world,
                             GError **error) {
    const char *path = backend_path(arena, prefix, kind);
    const Backend *backend = backend_open(path, error);
    if (!backend)
        return NULL;
    Device *device =
        ARENA_NEW(arena, Device, .kind = kind, .prefix = arena_printf(arena, "%s", prefix),
                  .backend_path = path, .backend = backend, .world = world,
                  .arena_of_helpers = arena_adopt(arena, arena_create(), (GDestroyNotify)arena_destroy));
    return device_succeeded(
               device, backend->start(world ? world->seat : 0, device->name, &device->multiprocessors), error)
               ? device
               : NULL;
}

bool device_join_world(Arena *arena, Device *device, GError **error) {
    if (!device->world)
        return true;
    if (!world_meet(device->world, error) ||
        !device_succeeded(
            device, device->backend->ranks_create(&device->ranks, device->world->launcher->open_for_device()),
            error))
        return false;
    arena_adopt(arena, device->ranks, (GDestroyNotify)device->backend->ranks_destroy);
    return true;
}

void device_use_cache(Device *device, const char *folder) {
    device->cache = (Cache){folder, CACHE_BYTES};
}

DeviceKind device_kind(const Device *device) {
    return device->kind;
}

const char *device_name(const Device *device) {
    return device->kind == DEVICE_GPU ? device->name : "the emulator";
}

Tuning device_card(const Device *device) {
    return (Tuning){.card = device->name, .multiprocessors = device->multiprocessors};
}

void *device_allocate(Arena *arena, const Device *device, size_t bytes, GError **error) {
    void *memory = NULL;
    if (!device_succeeded(device, device->backend->allocate(&memory, MAX(bytes, 1)), error))
        return NULL;
    return arena_adopt(arena, memory, device->backend->release);
}

static int compare_times(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

bf_status device_median_time(Sampler *sample, const void *subject, Care care, double *seconds) {
    double samples[MOST_SAMPLES] = {0};
    double total = 0;
    int count = 0;
    bf_status status = SAMPLING[care].warms_up ? sample(subject, seconds) : BF_OK;
    while (status == BF_OK &&
           count < (total < SAMPLING[care].enough_seconds ? SAMPLING[care].most : SAMPLING[care].fewest)) {
        status = sample(subject, &samples[count]);
        total += samples[count++];
    }
    qsort(samples, count, sizeof *samples, compare_times);
    *seconds = samples[count / 2];
    return status;
}

typedef struct Probe {
    const Backend *backend;
    const void *memory;
    size_t bytes;
} Probe;

static bf_status sample_read(const void *subject, double *seconds) {
    const Probe *probe = subject;
    return probe->backend->time_read(probe->memory, probe->bytes, seconds);
}

bool device_measure_read_rate(Device *device, double *rate, GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    const size_t bytes = device->kind == DEVICE_GPU ? GPU_PROBE_BYTES : EMULATOR_PROBE_BYTES;
    const Probe probe = {device->backend, device_allocate(scratch, device, bytes, error), bytes};
    double seconds = 0;
    if (!probe.memory ||
        !device_succeeded(device, device_median_time(sample_read, &probe, CARE_FULL, &seconds), error))
        return false;
    *rate = (double)bytes / seconds;
    return true;
}
