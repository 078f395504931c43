/* Runs random scripts, fused and not, against the reference interpreter. With --on reference they are only
   compiled, which puts far more of them through the verifiers. */
#include "harness.h"
#include "rules.h"
#include "script.h"

#include "cli/arguments.h"
#include "data/generate.h"
#include "reference/compare.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each build has a fixed cost, so several exports share one. */
enum { EXPORTS_A_BUILD = 8, RUNS_A_PLAN = 2 };

/* Nothing, one element, a warp and a bit, several blocks, and several rounds of the emulator's threads. */
static const char *const SIZES[] = {"n=0 m=0",  "n=0 m=3",   "n=4 m=0",   "n=1 m=1",   "n=33 m=5",
                                    "n=6 m=67", "n=170 m=4", "n=301 m=2", "n=1100 m=3"};

/* A card has far more threads. */
static const char *const GPU_SIZES[] = {"n=70 m=130", "n=9001 m=2"};

/* The sizes take these in turn, from a place that depends on the seed. The counts have no common factor, so
   every pair comes up. A team that the problem does not fit gives way to the streaming one. */
static const char *const TEAMS[] = {COMPILER_SCHEDULES};
static const struct {
    const char *option;
    unsigned flag;
} LAYOUTS[] = {
    {"", 0}, {"--layout diagonals ", BF_FORCE_DIAGONALS}, {"--layout long-rows ", BF_FORCE_LONG_ROWS}};

typedef struct Suite {
    Harness harness;
    bf_type type;
    gboolean binds_extern;
} Suite;

typedef struct Case {
    const char *name, *text;
    const char *problem; /* the first */
    int turn;            /* among the teams and layouts */
} Case;

static void blame(Case *test, Arena *arena, bool no_fuse, const char *sizes, const char *problem) {
    if (problem && !test->problem)
        test->problem = arena_printf(arena, "%s%s%s", no_fuse ? "--no-fuse " : "", sizes, problem);
}

/* Makes each sparse parameter an operator, and returns the bindings. */
static GPtrArray *make_extern(Arena *arena, GString *text) {
    GPtrArray *bindings = arena_list(arena);
    g_autoptr(GRegex) parameter = g_regex_new("(\\w+): sparse<", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(parameter, text->str, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        const char *name = arena_adopt(arena, g_match_info_fetch(match, 1), g_free);
        if (!setting_find(bindings, name))
            g_ptr_array_add(bindings, ARENA_NEW(arena, Setting, .name = name, .text = "extern"));
    }
    g_string_replace(text, ": sparse<", ": operator<", 0);
    return bindings;
}

static Compilation *compile_cases(const Suite *suite, Arena *arena, const GPtrArray *cases, bool no_fuse,
                                  GError **error) {
    GString *text = g_string_append(arena_text(arena), PREAMBLE);
    FOR_EACH (Case, test, cases)
        g_string_append(text, test->text);
    CompileOptions options = harness_compile_options(&suite->harness, arena);
    options.check.scalar_type = suite->type;
    options.no_fuse = no_fuse;
    options.check.bindings = suite->binds_extern ? make_extern(arena, text) : NULL;
    return compile_script(arena, source_new(arena, "random.blas", text->str, text->len), &options, error);
}

static void randomise(const Graph *graph, Argument *arguments, int run) {
    FOR_EACH (Port, port, graph->ports) {
        DenseArray *array = arguments[port_at].dense;
        if (port->at_create)
            continue;
        generate_random(array, port_at * RUNS_A_PLAN + run);
        for (int64_t at = 0; port->enumeration && at < array->rows * array->cols; at++)
            dense_set(array, at, (at + run) % port->enumeration->members->len);
    }
}

static const char *check_plan(Arena *arena, DeviceLibrary *library, const Export *export, const char *sizes,
                              Forcing forcing) {
    g_autoptr(GError) error = NULL;
    const Graph *graph = export->script;
    Argument *arguments =
        arguments_build(arena, graph, harness_settings(arena, sizes), MISSING_RANDOM, &error);
    DevicePlan *plan = arguments ? device_plan(arena, library, export, arguments, forcing, &error) : NULL;
    const char *problem = harness_take_message(arena, &error);
    for (int run = 0; run < RUNS_A_PLAN && !problem; run++) {
        randomise(graph, arguments, run);
        DenseArray **results = device_run(arena, plan, arguments, &error);
        problem = compare_with_reference(arena, graph, arguments, results, error)->mismatch;
        g_clear_error(&error);
    }
    return problem;
}

static void check_sizes(Case *test, Arena *arena, DeviceLibrary *library, const Export *export, bool no_fuse,
                        const char *const *sizes, size_t count) {
    for (size_t i = 0; i < count && !test->problem; i++) {
        g_autoptr(Arena) scratch = arena_create();
        const bf_team_kind team = test->turn % G_N_ELEMENTS(TEAMS);
        const size_t layout = test->turn++ % G_N_ELEMENTS(LAYOUTS);
        blame(test, arena, no_fuse,
              arena_printf(scratch, "--schedule %s %s%s: ", TEAMS[team], LAYOUTS[layout].option, sizes[i]),
              check_plan(scratch, library, export, sizes[i], (Forcing){LAYOUTS[layout].flag, team}));
    }
}

static void run_cases(const Suite *suite, Arena *arena, const GPtrArray *cases, bool no_fuse) {
    g_autoptr(Arena) scratch = arena_create();
    g_autoptr(GError) error = NULL;
    Device *device = suite->harness.device;
    const Compilation *compilation = compile_cases(suite, scratch, cases, no_fuse, &error);
    DeviceLibrary *library = compilation && device ? device_load(scratch, device, compilation, &error) : NULL;
    FOR_EACH (Case, test, cases) {
        if (error && cases->len > 1) { /* alone, to see whose fault it is */
            GPtrArray *alone = arena_list(scratch);
            g_ptr_array_add(alone, test);
            run_cases(suite, arena, alone, no_fuse);
        } else if (error) {
            blame(test, arena, no_fuse, "", error->message);
        } else if (library) {
            const Export *export = compilation->exports->pdata[test_at];
            check_sizes(test, arena, library, export, no_fuse, SIZES, G_N_ELEMENTS(SIZES));
            if (device_kind(device) == DEVICE_GPU)
                check_sizes(test, arena, library, export, no_fuse, GPU_SIZES, G_N_ELEMENTS(GPU_SIZES));
        }
    }
}

static void run_seeds(Suite *suite, int first, int count) {
    g_autoptr(Arena) arena = arena_create();
    GPtrArray *cases = arena_list(arena);
    for (int seed = first; seed < first + count; seed++)
        g_ptr_array_add(cases,
                        ARENA_NEW(arena, Case,
                                  .text = script_random_export(arena, seed, type_is_complex(suite->type)),
                                  .name = arena_printf(arena, "--seed %d%s%s%s", seed,
                                                       suite->binds_extern ? " --extern" : "",
                                                       type_part(suite->type) == BF_F32 ? " --f32" : "",
                                                       type_is_complex(suite->type) ? " --complex" : "")));
    FOR_EACH (Case, test, cases)
        test->turn = first + (int)test_at;
    /* Said first, since a sanitizer would leave no chance later. */
    printf("seeds %d to %d\n", first, first + count - 1);
    run_cases(suite, arena, cases, false);
    run_cases(suite, arena, cases, true);
    FOR_EACH (Case, test, cases)
        if (!harness_record(&suite->harness, test->name, test->problem))
            printf("%s%s", PREAMBLE, test->text);
}

int main(int count G_GNUC_UNUSED, char **words) {
    Suite suite = {0};
    int seed = 0;
    int seed_count = 1;
    gboolean is_f32 = false;
    gboolean is_complex = false;
    gboolean prints = false;
    const GOptionEntry options[] = {
        {"seed", 0, 0, G_OPTION_ARG_INT, &seed, "The first seed", "N"},
        {"count", 0, 0, G_OPTION_ARG_INT, &seed_count, "How many seeds", "N"},
        {"f32", 0, 0, G_OPTION_ARG_NONE, &is_f32, "Compile with --type f32", NULL},
        {"complex", 0, 0, G_OPTION_ARG_NONE, &is_complex, "Use complex numbers: c64, or c32 with --f32",
         NULL},
        {"extern", 0, 0, G_OPTION_ARG_NONE, &suite.binds_extern, "Bind sparse matrices as extern operators",
         NULL},
        {"print", 0, 0, G_OPTION_ARG_NONE, &prints, "Only print the script of the first seed", NULL},
        {0},
    };
    g_autoptr(Arena) arena = arena_create();
    if (!harness_start(&suite.harness, arena, &words, NULL, options))
        return EXIT_FAILURE;
    if (prints) {
        printf("%s%s", PREAMBLE, script_random_export(arena, seed, is_complex));
        return EXIT_SUCCESS;
    }
    suite.type = type_in_precision(is_f32 ? BF_F32 : BF_F64, is_complex);
    for (int done = 0; done < seed_count; done += EXPORTS_A_BUILD)
        run_seeds(&suite, seed + done, MIN(EXPORTS_A_BUILD, seed_count - done));
    return harness_finish(&suite.harness);
}
