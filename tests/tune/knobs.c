/* Every value of every knob must give the reference's results, and every knob must change something.

   To save builds, the emulator takes the first values of all the build's knobs together, then the second, and
   so on. A GPU also takes each value alone, and every setting of the plan with every build. */
#include "harness.h"

#include "cli/arguments.h"
#include "emit/emit.h"
#include "reference/baseline.h"
#include "reference/reference.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef struct Call {
    const char *text;
    guint export;
    const Argument *arguments;
    Baseline *baseline;
} Call;

typedef struct Suite {
    Harness harness;
    Arena *arena;
    Source *source;
    GPtrArray *calls;
    bool is_on_gpu;
    bool has_effect[KNOB_COUNT];
} Suite;

static const Compilation *compile_with(Suite *suite, Arena *arena, Knobs knobs) {
    g_autoptr(GError) error = NULL;
    CompileOptions options = harness_compile_options(&suite->harness, arena);
    options.knobs = knobs;
    const Compilation *compilation = compile_script(arena, suite->source, &options, &error);
    harness_record(&suite->harness, knobs_text(arena, &knobs), harness_take_message(arena, &error));
    return compilation;
}

static DenseArray **run_reference(void *graph, Arena *arena, const Argument *arguments) {
    return reference_run(arena, graph, arguments, NULL);
}

static void read_calls(Suite *suite, const Compilation *compilation) {
    Arena *arena = suite->arena;
    g_auto(GStrv) lines = g_strsplit(suite->source->text, "\n", 0);
    guint exports = 0;
    for (char **line = lines; *line; line++) {
        exports += g_str_has_prefix(*line, "export def ");
        if (!g_str_has_prefix(*line, "#> ") && !(suite->is_on_gpu && g_str_has_prefix(*line, "#gpu> ")))
            continue;
        g_autoptr(GError) error = NULL;
        const Export *export = compilation->exports->pdata[exports - 1];
        const Graph *graph = export->script;
        const Argument *arguments = arguments_build(arena, graph, harness_settings(arena, strchr(*line, ' ')),
                                                    MISSING_RANDOM, &error);
        DenseArray **expected = arguments ? reference_run(arena, graph, arguments, &error) : NULL;
        if (harness_record(&suite->harness, *line, harness_take_message(arena, &error)))
            g_ptr_array_add(suite->calls,
                            ARENA_NEW(arena, Call,
                                      arena_printf(arena, "%s%s", graph->name, strchr(*line, ' ')),
                                      exports - 1, arguments,
                                      baseline_new(arena, graph, arguments, expected, export->code->uses_f32,
                                                   run_reference, (Graph *)graph)));
    }
}

/* One build on one call. */
typedef struct Bench {
    Suite *suite;
    const Call *call;
    DeviceLibrary *library;
    const Export *export;
    const DevicePlan *first;
    GArray *shapes; /* of the plans that have run */
} Bench;

/* Returns the plan's shape, or 0 if the settings do not fit. */
static uint64_t check_variant(const Bench *bench, Knobs knobs) {
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    DevicePlan *plan = device_plan_again(arena, bench->first, bench->library, bench->export, &knobs, &error);
    const PlanFacts facts = plan ? device_plan_facts(plan) : (PlanFacts){0};
    const uint64_t shape = facts.shape + (plan && device_describe_plan(plan).team != BF_TEAM_STREAMING);
    bool is_new = true;
    for (guint i = 0; i < bench->shapes->len; i++)
        is_new &= g_array_index(bench->shapes, uint64_t, i) != shape;
    if (is_new || !plan) {
        g_array_append_val(bench->shapes, shape);
        DenseArray **results = plan ? device_run(arena, plan, bench->call->arguments, &error) : NULL;
        const Port *wrong = results ? baseline_judge(bench->call->baseline, results) : NULL;
        harness_record(&bench->suite->harness,
                       arena_printf(arena, "%s with %s", bench->call->text, knobs_text(arena, &knobs)),
                       wrong ? arena_printf(arena, "%s is wrong", wrong->name)
                             : harness_take_message(arena, &error));
    }
    return facts.is_as_decided ? shape : 0;
}

/* Several blocks share a multiprocessor only if they are small, so the settings have a few backgrounds. */
static void check_settings(const Bench *bench, Knobs build, int turn) {
    const Knobs backgrounds[] = {
        {{0}},
        {{[BF_SET_TEAM] = 1 + BF_TEAM_STREAMING}},
        {{[BF_SET_TEAM] = 1 + BF_TEAM_STREAMING, [BF_SET_BLOCK] = 64}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(backgrounds); i++) {
        const Knobs plain = knobs_join(&build, &backgrounds[i]);
        const uint64_t plain_shape = check_variant(bench, plain);
        for (int knob = 0; knob < BF_SETTING_COUNT; knob++)
            for (int at = 0; knob_info(knob)->values[at].name; at++) {
                if (!bench->suite->is_on_gpu && at % 4 != turn)
                    continue;
                Knobs knobs = plain;
                knobs.of[knob] = knob_info(knob)->values[at].value;
                const uint64_t shape = check_variant(bench, knobs);
                bench->suite->has_effect[knob] |= shape && shape != plain_shape;
            }
    }
}

static void check_build(Suite *suite, Knobs build, int turn) {
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    const Compilation *compilation = compile_with(suite, arena, build);
    DeviceLibrary *library =
        compilation ? device_load(arena, suite->harness.device, compilation, &error) : NULL;
    for (guint i = 0; library && i < suite->calls->len && !error; i++) {
        g_autoptr(Arena) scratch = arena_create();
        g_autoptr(GArray) shapes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        const Call *call = suite->calls->pdata[i];
        const Export *export = compilation->exports->pdata[call->export];
        const DevicePlan *first =
            device_plan(scratch, library, export, call->arguments, (Forcing){0, BF_TEAM_RESIDENT}, &error);
        if (first)
            check_settings(&(Bench){suite, call, library, export, first, shapes}, build, turn);
    }
    harness_record(&suite->harness, knobs_text(arena, &build), harness_take_message(arena, &error));
}

static const char *kernels_text(Arena *arena, const Compilation *compilation) {
    GString *text = arena_text(arena);
    for (guint i = 0; compilation && i < compilation->exports->len; i++) {
        const GPtrArray *builds = export_builds(arena, compilation->exports->pdata[i]);
        FOR_EACH (Export, build, builds)
            cuda_print(text, build->code, false);
    }
    return text->str;
}

static void check_knobs(Suite *suite, const char *default_text) {
    for (int turn = 0; turn < MOST_KNOB_VALUES; turn++) {
        Knobs together = {0};
        for (int knob = BF_SETTING_COUNT; knob < KNOB_COUNT; knob++) {
            g_autoptr(Arena) scratch = arena_create();
            Knobs alone = {0};
            together.of[knob] = alone.of[knob] = knob_info(knob)->values[turn].value;
            if (!alone.of[knob])
                continue;
            suite->has_effect[knob] |=
                !g_str_equal(kernels_text(scratch, compile_with(suite, scratch, alone)), default_text);
            if (suite->is_on_gpu)
                check_build(suite, alone, turn);
        }
        if (knobs_count(&together))
            check_build(suite, together, turn);
    }
    if (suite->is_on_gpu)
        check_build(suite, (Knobs){0}, 0);
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        harness_record(&suite->harness, knob_info(knob)->name,
                       suite->has_effect[knob] ? NULL : "it changes nothing");
}

static void let_emulated_blocks_share(Arena *arena, const char *prefix) {
    void *emulator =
        dlopen(arena_printf(arena, "%s/lib/blasfuse/emulator.so", prefix), RTLD_NOW | RTLD_NOLOAD);
    void (*share)(bool) = dlsym(emulator, "bf_emulator_share_multiprocessors");
    share(true);
}

int main(int count G_GNUC_UNUSED, char **words) {
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    Suite suite = {.arena = arena, .calls = arena_list(arena)};
    if (!harness_start(&suite.harness, arena, &words, "FILE", (GOptionEntry[]){{0}}) || !words[1] ||
        !suite.harness.device)
        return EXIT_FAILURE;
    suite.is_on_gpu = device_kind(suite.harness.device) == DEVICE_GPU;
    if (!suite.is_on_gpu)
        let_emulated_blocks_share(arena, suite.harness.prefix);
    suite.source = source_read(arena, words[1], &error);
    const Compilation *untuned = harness_record(&suite.harness, words[1], harness_take_message(arena, &error))
                                     ? compile_with(&suite, arena, (Knobs){0})
                                     : NULL;
    if (untuned) {
        read_calls(&suite, untuned);
        check_knobs(&suite, kernels_text(arena, untuned));
    }
    return harness_finish(&suite.harness);
}
