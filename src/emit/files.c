/* Puts the pieces of all exports together. Nothing here depends on the time or the folder. */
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

static void print_version_check(GString *out, const char *header, const char *keyword) {
    g_string_append_printf(out,
                           "#include <blasfuse/%s>\n\n%s(BF_ABI_VERSION == %d, \"the "
                           "runtime's headers are from another version of blasfuse\");\n",
                           header, keyword, BF_ABI_VERSION);
}

/* It repeats the header's declarations, since not every file name can be written in an #include. */
static void print_host_code(Arena *arena, GString *out, const GPtrArray *exports, bool is_c) {
    print_declarations(out, exports);
    FOR_EACH (Export, export, exports) {
        const GPtrArray *builds = export_builds(arena, export);
        FOR_EACH (Export, build, builds)
            tables_print(out, build, is_c);
        interface_print_definitions(out, export->schedule->graph, export->symbol, is_c);
    }
}

const char *cuda_file_text(Arena *arena, const char *script_name, const GPtrArray *exports,
                           const char *own_name) {
    GString *out = start_file(arena, script_name);
    print_version_check(out, "device.cuh", "static_assert");
    FOR_EACH (Export, export, exports) {
        const GPtrArray *codes = export_codes(arena, export);
        FOR_EACH (DeviceCode, code, codes)
            cuda_print(out, code, own_name);
    }
    if (own_name)
        print_line_directive(out, count_lines(out) + 2, own_name);
    g_string_append(out, "\n#ifndef __CUDACC_RTC__\n#include <blasfuse/plan.h>\n");
    print_host_code(arena, out, exports, false);
    g_string_append(out, "#endif\n");
    return out->str;
}

static void print_lines(GString *out, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; line[1]; line++) {
        g_autofree char *ended = g_strconcat(*line, "\n", NULL);
        g_string_append_c(out, '\n');
        print_string(out, ended);
    }
}

/* Each export has a module of its own, so that the driver compiles only those that a program uses. */
const char *c_file_text(Arena *arena, const Compilation *compilation, PtxHelpers *helpers[PTX_TARGET_COUNT],
                        GError **error) {
    for (int target = 0; target < PTX_TARGET_COUNT; target++)
        if (compilation->exports->len > 1 &&
            !ptx_prepare_helpers(helpers[target], compilation_codes(arena, compilation), error))
            return NULL;
    GString *out = start_file(arena, compilation->script_name);
    print_version_check(out, "plan.h", "_Static_assert");
    g_string_append(out, "\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n");
    FOR_EACH (Export, export, compilation->exports) {
        g_string_append_printf(out, "\nstatic bf_ptx bf_ptx_%s = {", export->symbol);
        for (int target = 0; target < PTX_TARGET_COUNT; target++) {
            const char *ptx = ptx_print(arena, helpers[target], export_codes(arena, export),
                                        compilation->has_line_info, error);
            if (!ptx)
                return NULL;
            print_lines(out, ptx);
            g_string_append(out, ",\n");
        }
        g_string_append_printf(out, "\n%s, false};\n", compilation->has_line_info ? "true" : "false");
    }
    print_host_code(arena, out, compilation->exports, true);
    return out->str;
}
