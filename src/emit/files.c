/* Puts the pieces of all exports together. Nothing here depends on the time or the folder. */
#include "compiler.h"
#include "emit/emit.h"

static GString *start_file(Arena *arena, const char *script_name) {
    GString *out = arena_text(arena);
    print_comment(
        out, 0,
        arena_printf(arena, GENERATED_MARKER " from %s. Edit the script, not this file.", script_name));
    return out;
}

static void print_declarations(GString *out, const GPtrArray *exports) {
    g_string_append(out, "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    FOR_EACH (Export, export, exports)
        interface_print_declarations(out, export->schedule->graph, export->symbol);
    g_string_append(out, "\n#ifdef __cplusplus\n}\n#endif\n");
}

const char *header_file_text(Arena *arena, const char *script_name, const GPtrArray *exports) {
    GString *out = start_file(arena, script_name);
    const char *symbol = ((Export *)exports->pdata[0])->symbol;
    g_string_append_printf(
        out, "#ifndef BLASFUSE_EXPORT_%s_H\n#define BLASFUSE_EXPORT_%s_H\n\n#include <blasfuse/blasfuse.h>\n",
        symbol, symbol);
    print_declarations(out, exports);
    g_string_append(out, "\n#endif\n");
    return out->str;
}

static int count_lines(const GString *text) {
    int count = 0;
    for (size_t i = 0; i < text->len; i++)
        count += text->str[i] == '\n';
    return count;
}

/* It repeats the header's declarations, since not every file name can be written in an #include. */
const char *cuda_file_text(Arena *arena, const char *script_name, const GPtrArray *exports,
                           const char *own_name) {
    GString *out = start_file(arena, script_name);
    g_string_append_printf(out,
                           "#include <blasfuse/device.cuh>\n\nstatic_assert(BF_ABI_VERSION == %d, \"the "
                           "runtime's headers are from another version of blasfuse\");\n",
                           BF_ABI_VERSION);
    FOR_EACH (Export, export, exports) {
        const GPtrArray *builds = export_builds(arena, export);
        FOR_EACH_REVERSED (Export, build, builds)
            cuda_print(out, build->code, own_name);
    }
    if (own_name)
        print_line_directive(out, count_lines(out) + 2, own_name);
    g_string_append(out, "\n#ifndef __CUDACC_RTC__\n#include <blasfuse/plan.h>\n");
    print_declarations(out, exports);
    FOR_EACH (Export, export, exports) {
        const GPtrArray *builds = export_builds(arena, export);
        FOR_EACH (Export, build, builds)
            tables_print(out, build->program, build->symbol, build->resident ? build->resident->symbol : NULL,
                         build->tuned ? build->tuned->symbol : NULL);
        interface_print_definitions(out, export->schedule->graph, export->symbol);
    }
    g_string_append(out, "#endif\n");
    return out->str;
}
