/* A step of the build: make_helpers PREFIX SCRIPT... compiles the instances of helpers that these scripts
   need in f64 and f32, so that most others find theirs ready. */
#include "compiler.h"
#include "device/helpers.h"
#include "support/limits.h"

#include <stdio.h>
#include <stdlib.h>

static char *compile_and_save(const void *prefix, const char *cuda, int target, GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    g_autofree char *ptx = helpers_compile(prefix, cuda, target, error);
    return ptx && g_file_set_contents(helpers_path(scratch, prefix, target), ptx, -1, error)
               ? g_steal_pointer(&ptx)
               : NULL;
}

static bool add_codes(Arena *arena, GPtrArray *codes, const char *prefix, const char *path, GError **error) {
    static const bf_type types[] = {BF_F64, BF_F32};
    Source *source = source_read(arena, path, error);
    for (size_t i = 0; source && i < G_N_ELEMENTS(types); i++) {
        const CompileOptions options = {.check = {.scalar_type = types[i], .most_turns = DEFAULT_MOST_TURNS},
                                        .search.library_folder =
                                            arena_printf(arena, "%s/share/blasfuse/blas_lib", prefix)};
        const Compilation *compilation = compile_script(arena, source, &options, error);
        if (!compilation)
            return false;
        g_ptr_array_extend(codes, compilation_codes(arena, compilation), NULL, NULL);
    }
    return source != NULL;
}

int main(int count, char **words) {
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    GPtrArray *codes = arena_list(arena);
    for (int i = 2; i < count && !error; i++)
        add_codes(arena, codes, words[1], words[i], &error);
    for (int i = 0; i < PTX_TARGET_COUNT && !error; i++)
        ptx_prepare_helpers(ptx_helpers_new(arena, PTX_TARGETS[i], "", compile_and_save, words[1]), codes,
                            &error);
    if (error)
        fprintf(stderr, "make_helpers: %s\n", error->message);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
