#include "harness.h"

#include "support/limits.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool open_place(Harness *harness, Arena *arena, const char *place, GError **error) {
    if (!harness->prefix || !g_strv_contains((const char *[]){"reference", "emulator", "gpu", NULL}, place)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "needs --prefix, and a known place for --on");
        return false;
    }
    if (g_str_equal(place, "reference"))
        return true;
    const DeviceKind kind = g_str_equal(place, "gpu") ? DEVICE_GPU : DEVICE_EMULATOR;
    harness->device = device_open(arena, harness->prefix, kind, error);
    return harness->device != NULL;
}

static bool read_knobs(Harness *harness, Arena *arena, const char *text, GError **error) {
    const GPtrArray *settings = harness_settings(arena, text);
    FOR_EACH (Setting, setting, settings) {
        const char *problem = knobs_set(arena, &harness->knobs, setting->name, setting->text);
        if (problem) {
            g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, problem);
            return false;
        }
    }
    return true;
}

bool harness_start(Harness *harness, Arena *arena, char ***words, const char *operands,
                   const GOptionEntry *options) {
    g_autofree char *prefix = NULL;
    g_autofree char *place = NULL;
    g_autofree char *knobs = NULL;
    gboolean ptx = false;
    const GOptionEntry shared[] = {
        {"prefix", 0, 0, G_OPTION_ARG_FILENAME, &prefix, "The install or build tree of blasfuse", "FOLDER"},
        {"on", 0, 0, G_OPTION_ARG_STRING, &place, "reference, emulator (the default) or gpu", "PLACE"},
        {"knobs", 0, 0, G_OPTION_ARG_STRING, &knobs, "The variant to compile, as 'fusion=second unroll=8'",
         "KNOBS"},
        {"ptx", 0, 0, G_OPTION_ARG_NONE, &ptx, "Print the kernels as PTX", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(operands);
    g_option_context_add_main_entries(context, shared, NULL);
    g_option_context_add_main_entries(context, options, NULL);

    /* A sanitizer's report should come right after the last thing that was said. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    g_autoptr(GError) error = NULL;
    int count = (int)g_strv_length(*words);
    if (g_option_context_parse(context, &count, words, &error)) {
        *harness = (Harness){.prefix = prefix ? arena_printf(arena, "%s", prefix) : NULL, .emits_ptx = ptx};
        if (read_knobs(harness, arena, knobs ? knobs : "", &error) &&
            open_place(harness, arena, place ? place : "emulator", &error))
            return true;
    }
    fprintf(stderr, "%s: %s\n", g_get_prgname(), error->message);
    return false;
}

int harness_finish(const Harness *harness) {
    printf("%d passed, %d failed, %d skipped\n", harness->passed, harness->failed, harness->skipped);
    return harness->failed || harness->passed + harness->skipped == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

bool harness_record(Harness *harness, const char *subject, const char *problem) {
    if (problem)
        printf("FAILED %s: %s\n", subject, problem);
    harness->failed += problem != NULL;
    harness->passed += problem == NULL;
    return !problem;
}

void harness_skip(Harness *harness, const char *subject, const char *why) {
    printf("SKIPPED %s: %s\n", subject, why);
    harness->skipped++;
}

CompileOptions harness_compile_options(const Harness *harness, Arena *arena) {
    return (CompileOptions){
        .check = {.scalar_type = BF_F64, .most_turns = DEFAULT_MOST_TURNS},
        .search.library_folder = arena_printf(arena, "%s/share/blasfuse/blas_lib", harness->prefix),
        .knobs = harness->knobs,
        .emits_ptx = harness->emits_ptx,
    };
}

GPtrArray *harness_settings(Arena *arena, const char *text) {
    GPtrArray *settings = arena_list(arena);
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    for (char **word = words; *word; word++) {
        const int length = (int)strcspn(*word, "=");
        if (length > 0)
            g_ptr_array_add(settings,
                            ARENA_NEW(arena, Setting, .name = arena_printf(arena, "%.*s", length, *word),
                                      .text = arena_printf(arena, "%s", *word + length + !!(*word)[length])));
    }
    return settings;
}

const char *harness_take_message(Arena *arena, GError **error) {
    const char *message = *error ? arena_printf(arena, "%s", (*error)->message) : NULL;
    g_clear_error(error);
    return message;
}
