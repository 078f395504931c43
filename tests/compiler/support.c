#include "support.h"

#include "../random/rules.h"
#include "../random/script.h"
#include "support/limits.h"

Compilation *try_to_compile(Arena *arena, const char *text, bool no_fuse, GError **error) {
    const CompileOptions options = {
        .check = {.scalar_type = BF_F64, .most_turns = DEFAULT_MOST_TURNS},
        .search.library_folder = PROJECT_FOLDER "/blas_lib",
        .no_fuse = no_fuse,
    };
    return compile_script(arena, source_new(arena, "test.blas", text, strlen(text)), &options, error);
}

const Export *compiled_export(Arena *arena, const char *text) {
    g_autoptr(GError) error = NULL;
    const Compilation *compilation = try_to_compile(arena, text, false, &error);
    assert_succeeded(error);
    assert_int_equal(compilation->exports->len, 1);
    return compilation->exports->pdata[0];
}

const Problem *problem_of(Arena *arena, const Export *export, const int64_t *sizes,
                          const SparseFigures *matrix) {
    const GPtrArray *ports = export->script->ports;
    int64_t *values = ARENA_ARRAY(arena, int64_t, ports->len);
    SparseFigures *matrices = ARENA_ARRAY(arena, SparseFigures, ports->len);
    FOR_EACH (Port, port, ports) {
        values[port_at] = sizes && port->kind == BF_PARAMETER_SIZE ? *sizes++ : -1;
        if (matrix && port->kind == BF_PARAMETER_SPARSE && !isnan(matrix->nonzeros))
            values[port_at] = (int64_t)matrix->nonzeros;
        matrices[port_at] = matrix ? *matrix : sparse_figures(NULL, port->type, NULL);
    }
    return ARENA_NEW(arena, Problem, values, matrices);
}

const char *project_file_text(Arena *arena, const char *path) {
    g_autoptr(GError) error = NULL;
    const Source *source = source_read(arena, arena_printf(arena, "%s/%s", PROJECT_FOLDER, path), &error);
    assert_succeeded(error);
    return source->text;
}

const char *random_script(Arena *arena, int seed) {
    return arena_printf(arena, "%s%s", PREAMBLE, script_random_export(arena, seed, false));
}

void assert_contains(const char *text, const char *words) {
    if (!text || !strstr(text, words))
        fail_msg("expected \"%s\" in \"%s\"", words, text ? text : "nothing");
}
