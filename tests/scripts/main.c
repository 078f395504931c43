/* Runs the case files that it is given. */
#include "cases.h"

#include <stdlib.h>
#include <string.h>

static const char *option_value(const char *line, const char *name) {
    g_autofree char *start = g_strdup_printf("#: %s ", name);
    return g_str_has_prefix(line, start) ? line + strlen(start) : NULL;
}

static bf_type type_named(const char *name) {
    for (bf_type type = BF_F64; type <= BF_C32; type++)
        if (g_str_equal(name, type_spelling(type)))
            return type;
    g_error("there is no type '%s'", name);
}

CaseOptions case_options(const CaseFile *file, int first, int end) {
    CaseOptions options = {harness_compile_options(file->harness, file->arena), .repeats = 2,
                           .emulates_fused = true, .emulates_unfused = true};
    CheckOptions *check = &options.compile.check;
    for (int at = first; at < end; at++) {
        const char *line = file->lines[at];
        if (option_value(line, "type"))
            check->scalar_type = type_named(option_value(line, "type"));
        else if (option_value(line, "bind") && !check->bindings)
            check->bindings = harness_settings(file->arena, option_value(line, "bind"));
        else if (option_value(line, "define") && !check->defines)
            check->defines = harness_settings(file->arena, option_value(line, "define"));
        else if (option_value(line, "turns"))
            check->most_turns = g_ascii_strtoll(option_value(line, "turns"), NULL, 10);
        else if (option_value(line, "repeats"))
            options.repeats = (int)g_ascii_strtoll(option_value(line, "repeats"), NULL, 10);
        else if (g_str_equal(line, "#: distributed"))
            options.compile.is_distributed = true;
        else if (g_str_equal(line, "#: emulate fused"))
            options.emulates_unfused = false;
        else if (g_str_equal(line, "#: emulate nothing"))
            options.emulates_fused = options.emulates_unfused = false;
        else if (g_str_has_prefix(line, "#:"))
            harness_record(file->harness, line, "there is no such option, or it was given before");
    }
    return options;
}

static void check_file(Harness *harness, const char *path, const char *data_folder, bool small_only,
                       Share *share) {
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    Source *source = source_read(arena, path, &error);
    if (!source) {
        harness_record(harness, path, error->message);
        return;
    }
    const GPtrArray *versions = case_versions(arena, source);
    FOR_EACH (CaseVersion, version, versions) {
        g_auto(GStrv) lines = g_strsplit(version->source->text, "\n", 0);
        const CaseFile file = {harness, arena,       version->source, version->label,
                               lines,   data_folder, small_only,      share};
        if (g_str_has_suffix(path, ".errors"))
            errors_check(&file);
        else
            results_check(&file);
    }
}

int main(int count G_GNUC_UNUSED, char **words) {
    g_autofree char *data_folder = NULL;
    gboolean small_only = false;
    Share share = {.count = 1};
    const GOptionEntry options[] = {
        {"data", 0, 0, G_OPTION_ARG_FILENAME, &data_folder, "The folder that holds matrices/", "FOLDER"},
        {"small", 0, 0, G_OPTION_ARG_NONE, &small_only, "Make each call once, but for #device> and #gpu>",
         NULL},
        {"shares", 0, 0, G_OPTION_ARG_INT, &share.count, "Deal the builds out to so many runs", "COUNT"},
        {"share", 0, 0, G_OPTION_ARG_INT, &share.own, "Which of those this is, from 0", "NUMBER"},
        {0},
    };
    g_autoptr(Arena) arena = arena_create();
    Harness harness;
    if (!harness_start(&harness, arena, &words, "FILE...", options))
        return EXIT_FAILURE;
    for (char **path = words + 1; *path; path++)
        check_file(&harness, *path, data_folder ? data_folder : ".", small_only, &share);
    return harness_finish(&harness);
}
