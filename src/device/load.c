/* Builds generated text into code that can run, or finds that code in the cache. */
#include "device/helpers.h"
#include "device/host_compiler.h"
#include "device/state.h"
#include "interpreter/interpreter.h"

#include <dlfcn.h>
#include <stdlib.h>

/* The emulator has all that the last target needs. */
static const char *print_ptx(Arena *arena, Device *device, const Compilation *compilation, GError **error) {
    int architecture = PTX_TARGETS[PTX_TARGET_COUNT - 1];
    if (device->kind == DEVICE_GPU &&
        !device_succeeded(device, device->backend->architecture(&architecture), error))
        return NULL;
    int target = PTX_TARGET_COUNT - 1;
    while (target > 0 && PTX_TARGETS[target] > architecture)
        target--;
    g_mutex_lock(&device->lock);
    if (!device->helpers)
        device->helpers =
            helpers_open(device->arena_of_helpers, device->prefix, PTX_TARGETS[target], device->cache);
    g_mutex_unlock(&device->lock);
    return ptx_print(arena, device->helpers, compilation_codes(arena, compilation),
                     compilation->has_line_info, error);
}

/* From `ptx`, unless that is NULL. */
static GBytes *build_for_gpu(Arena *arena, const Device *device, const Compilation *compilation,
                             const char *ptx, GError **error) {
    char *image = NULL;
    size_t bytes = 0;
    const bf_status status =
        ptx ? device->backend->image_assemble(&image, &bytes, ptx)
            : device->backend->image_build(
                  &image, &bytes, arena_printf(arena, "%s.cu", compilation->file_stem), compilation->cuda,
                  arena_printf(arena, "-I%s/include", device->prefix));
    arena_adopt(arena, image, free);
    return device_succeeded(device, status, error) ? g_bytes_new(image, bytes) : NULL;
}

static void *load_on_gpu(Arena *arena, const Device *device, GBytes *image, GError **error) {
    void *handle = NULL;
    const bf_status status = device->backend->library_load(&handle, g_bytes_get_data(image, NULL));
    return device_succeeded(device, status, error)
               ? arena_adopt(arena, handle, device->backend->library_destroy)
               : NULL;
}

/* All but the compiler. The back end stands for the options that it gives NVRTC. */
static GChecksum *key_for(Arena *arena, const Device *device, const Compilation *compilation) {
    GChecksum *key = cache_key_new();
    cache_key_add_text(key, compilation->file_stem);
    cache_key_add_text(key, compilation->cuda);
    cache_key_add_files(key, device->backend_path);
    cache_key_add_files(key, arena_printf(arena, "%s/include/blasfuse", device->prefix));
    return key;
}

static void *load_for_gpu(Arena *arena, const Device *device, const Compilation *compilation, const char *ptx,
                          GError **error) {
    g_autoptr(GChecksum) key = key_for(arena, device, compilation);
    cache_key_add_text(key, ptx);
    char compiler[BACKEND_NAME_BYTES];
    if (!device_succeeded(device, device->backend->describe_compiler(compiler), error))
        return NULL;
    cache_key_add_text(key, compiler);
    g_autoptr(GBytes) image = cache_find(&device->cache, key);
    if (!image && (image = build_for_gpu(arena, device, compilation, ptx, error)))
        cache_store(&device->cache, key, image);
    return image ? load_on_gpu(arena, device, image, error) : NULL;
}

static void *load_for_emulator(Arena *arena, const Device *device, const Compilation *compilation,
                               GError **error) {
    g_autoptr(GChecksum) key = key_for(arena, device, compilation);
    const HostCompiler *compiler = host_compiler_new(arena, device, error);
    if (!compiler)
        return NULL;
    if (device->cache.folder)
        host_compiler_identify(compiler, key);
    g_autoptr(GBytes) image = cache_find(&device->cache, key);
    if (!image && (image = host_compiler_build(compiler, compilation, error)))
        cache_store(&device->cache, key, image);
    return image ? host_compiler_load(compiler, image, error) : NULL;
}

DeviceLibrary *device_load(Arena *arena, Device *device, const Compilation *compilation, GError **error) {
    const char *ptx = compilation->emits_ptx ? print_ptx(arena, device, compilation, error) : NULL;
    if (compilation->emits_ptx && !ptx)
        return NULL;
    const bool is_interpreted = ptx && device->kind == DEVICE_EMULATOR;
    void *handle = is_interpreted
                       ? interpreter_new(arena, dlopen(device->backend_path, RTLD_NOW | RTLD_NOLOAD), ptx)
                   : device->kind == DEVICE_GPU ? load_for_gpu(arena, device, compilation, ptx, error)
                                                : load_for_emulator(arena, device, compilation, error);
    return handle ? ARENA_NEW(arena, DeviceLibrary, device, handle, is_interpreted) : NULL;
}

static bool find_function(const DeviceLibrary *library, bf_kernel *kernel, GError **error) {
    if (library->is_interpreted)
        return (kernel->function = interpreter_find_kernel(library->handle, kernel->name, error)) != NULL;
    const Device *device = library->device;
    return device_succeeded(
        device, device->backend->library_find_kernel(library->handle, kernel->name, &kernel->function),
        error);
}

const bf_program *device_find_program(Arena *arena, const DeviceLibrary *library, const Export *export,
                                      GError **error) {
    if (library->device->kind == DEVICE_EMULATOR && !library->is_interpreted) {
        const bf_program *generated =
            dlsym(library->handle, arena_printf(arena, "%s_program", export->symbol));
        if (!generated)
            g_set_error(error, RUN_ERROR, BF_CUDA_ERROR, "cannot find the program: %s", dlerror());
        return generated;
    }
    bf_program *program = arena_copy(arena, export->program, sizeof *program);
    bf_kernel *kernels = arena_copy(arena, program->kernels.at, program->kernels.count * sizeof *kernels);
    program->kernels.at = kernels;
    if (export->resident &&
        !(program->alternative = device_find_program(arena, library, export->resident, error)))
        return NULL;
    if (export->tuned && !(program->tuned = device_find_program(arena, library, export->tuned, error)))
        return NULL;
    for (int i = 0; i < program->kernels.count; i++)
        if (!find_function(library, &kernels[i], error))
            return NULL;
    return program;
}
