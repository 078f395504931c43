/* Builds generated text into code that can run, or finds that code in the cache. */
#include "device/host_compiler.h"
#include "device/state.h"

#include <dlfcn.h>
#include <stdlib.h>

static GBytes *build_for_gpu(Arena *arena, const Device *device, const Compilation *compilation,
                             GError **error) {
    char *image = NULL;
    size_t bytes = 0;
    const bf_status status =
        device->backend->image_build(&image, &bytes, arena_printf(arena, "%s.cu", compilation->file_stem),
                                     compilation->cuda, arena_printf(arena, "-I%s/include", device->prefix));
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

static void *load_for_gpu(Arena *arena, const Device *device, const Compilation *compilation, GChecksum *key,
                          GError **error) {
    char compiler[BACKEND_NAME_BYTES];
    if (!device_succeeded(device, device->backend->describe_compiler(compiler), error))
        return NULL;
    cache_key_add_text(key, compiler);
    g_autoptr(GBytes) image = cache_find(&device->cache, key);
    if (!image && (image = build_for_gpu(arena, device, compilation, error)))
        cache_store(&device->cache, key, image);
    return image ? load_on_gpu(arena, device, image, error) : NULL;
}

static void *load_for_emulator(Arena *arena, const Device *device, const Compilation *compilation,
                               GChecksum *key, GError **error) {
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
    g_autoptr(GChecksum) key = key_for(arena, device, compilation);
    void *handle = (device->kind == DEVICE_GPU ? load_for_gpu : load_for_emulator)(arena, device, compilation,
                                                                                   key, error);
    return handle ? ARENA_NEW(arena, DeviceLibrary, device, handle) : NULL;
}

const bf_program *device_find_program(Arena *arena, const DeviceLibrary *library, const Export *export,
                                      GError **error) {
    const Device *device = library->device;
    if (device->kind == DEVICE_EMULATOR) {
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
    for (int i = 0; i < program->kernels.count; i++) {
        const bf_status status =
            device->backend->library_find_kernel(library->handle, kernels[i].name, &kernels[i].function);
        if (!device_succeeded(device, status, error))
            return NULL;
    }
    return program;
}
