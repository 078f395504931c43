#include "device/helpers.h"

#include "device/state.h"

#include <stdlib.h>
#include <string.h>

typedef struct Install {
    const char *prefix;
    Cache cache;
} Install;

const char *helpers_path(Arena *arena, const char *prefix, int target) {
    return arena_printf(arena, "%s/lib/blasfuse/helpers_sm_%d.ptx", prefix, target);
}

char *helpers_compile(const void *prefix, const char *cuda, int target, GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    const Device toolkit = {.backend = backend_open(backend_path(scratch, prefix, DEVICE_GPU), error)};
    if (!toolkit.backend)
        return NULL;
    char *ptx = NULL;
    const bf_status status = toolkit.backend->helpers_build(
        &ptx, cuda, target, arena_printf(scratch, "-I%s/include", (char *)prefix));
    arena_adopt(scratch, ptx, free);
    return device_succeeded(&toolkit, status, error) ? g_strdup(ptx) : NULL;
}

static char *find_or_compile(const void *context, const char *cuda, int target, GError **error) {
    const Install *install = context;
    g_autoptr(Arena) scratch = arena_create();
    g_autoptr(GChecksum) key = cache_key_new();
    cache_key_add_text(key, cuda);
    cache_key_add_text(key, arena_printf(scratch, "sm_%d", target));
    cache_key_add_files(key, backend_path(scratch, install->prefix, DEVICE_GPU));
    cache_key_add_files(key, arena_printf(scratch, "%s/include/blasfuse", install->prefix));
    g_autoptr(GBytes) kept = cache_find(&install->cache, key);
    if (kept)
        return g_strndup(g_bytes_get_data(kept, NULL), g_bytes_get_size(kept));
    char *ptx = helpers_compile(install->prefix, cuda, target, error);
    if (ptx)
        cache_store(&install->cache, key, kept = g_bytes_new_static(ptx, strlen(ptx)));
    return ptx;
}

PtxHelpers *helpers_open(Arena *arena, const char *prefix, int target, Cache cache) {
    char *prebuilt = NULL;
    g_file_get_contents(helpers_path(arena, prefix, target), &prebuilt, NULL, NULL);
    return ptx_helpers_new(arena, target, prebuilt ? arena_adopt(arena, prebuilt, g_free) : "",
                           find_or_compile, ARENA_NEW(arena, Install, prefix, cache));
}
