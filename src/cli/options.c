#include "cli/options.h"

#include "data/number.h"
#include "support/limits.h"

#include <string.h>

G_DEFINE_QUARK(blasfuse_usage_error, usage_error)

const char OPTIONS_VALUES_HELP[] =
    "NAME=VALUE gives a parameter or a size; sizes follow from the arrays where they can. A VALUE is:\n"
    "  2.5, true, converged      a number, a bool or a member of an enum; it fills an array\n"
    "  [1,2,3]  [[4,1],[1,3]]    a vector, or a matrix by rows\n"
    "  FILE.mtx                  a Matrix Market file\n"
    "  ones, zeros, random, rhs  rhs is the right-hand side that the benchmarks solve for\n"
    "  FAMILY:SIZE               lap2d, lap3d, diff3d, fem27, elast, mesh, graph or convdiff3d";

const char *options_tuning_help(Arena *arena) {
    GString *text = g_string_assign(
        arena_text(arena),
        "For `tune`, repeat a NAME to give several inputs: each takes the next of its values.\n"
        "A NAME with one value gives it to all. `tune` searches these knobs, and --knob sets them:");
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        g_string_append_printf(text, "\n  %s = %s\n      %s", knob_info(knob)->name,
                               knob_values_text(arena, knob), knob_info(knob)->meaning);
    return text->str;
}

/* The options as they were typed. */
typedef struct Typed {
    char *type, *entry, *name, *most_turns, *output_folder, *dump_stage, *place, *per, *schedule, *layout,
        *emit;
    char *transport, *ranks, *profile, *output_file, *budget, **knobs;
    char **defines, **bindings, **include_folders, **prints, **saves, **plots, **expectations, **operands;
    gboolean distributed, no_fuse, line_info, no_cache, depfile, dot, json, exhaustive, help;
} Typed;

/* GOption calls plain bytes a file name; as a string, they would have to fit the locale. */
#define FLAG(name, letter, field, help)                                                                      \
    { name, letter, 0, G_OPTION_ARG_NONE, &typed->field, help, NULL }
#define ONCE(name, letter, field, value, help)                                                               \
    { name, letter, 0, G_OPTION_ARG_FILENAME, &typed->field, help, value }
#define MANY(name, letter, field, value, help)                                                               \
    { name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, &typed->field, help, value }

static GPtrArray *list_entries(Arena *arena, OptionSet takes, Typed *typed) {
    const struct {
        OptionSet needs;
        GOptionEntry entry;
    } table[] = {
        {OPTIONS_FILES, ONCE("output", 'o', output_folder, "DIR", "Where to write; by default, here")},
        {OPTIONS_FILES,
         FLAG("depfile", 0, depfile, "Also write SCRIPT.cu.d or SCRIPT.c.d, for Make or Ninja")},
        {OPTIONS_FILES,
         ONCE("dump", 0, dump_stage, "STAGE", "Print the result of a stage, and write nothing")},
        {OPTIONS_SEARCH, ONCE("output", 'o', output_file, "FILE",
                              "The profile to write or add to; by default SCRIPT.tune.json, here")},
        {OPTIONS_SEARCH,
         ONCE("budget", 0, budget, "SECONDS", "Stop searching in time for this; by default 50")},
        {OPTIONS_SEARCH,
         FLAG("exhaustive", 0, exhaustive, "Try every variant, with no budget unless one is given")},
        {OPTIONS_VARIANT,
         ONCE("profile", 0, profile, "FILE", "Let plans choose by what `blasfuse tune` wrote")},
        {OPTIONS_VARIANT,
         MANY("knob", 0, knobs, "KNOB=VALUE", "Take one variant; `blasfuse tune --help` lists the knobs")},
        {OPTIONS_RESULTS, MANY("print", 0, prints, "NAME", "Print an array")},
        {OPTIONS_RESULTS, MANY("save", 0, saves, "NAME=FILE", "Write an output as a Matrix Market file")},
        {OPTIONS_RESULTS,
         MANY("plot", 0, plots, "NAME=FILE", "Draw an output vector, such as a history, as SVG")},
        {OPTIONS_RESULTS,
         MANY("expect", 0, expectations, "NAME=VALUE", "Fail if an output has another value")},
        {OPTIONS_PER, ONCE("per", 0, per, "NAME", "Divide the times by a scalar output, such as iters")},
        {OPTIONS_FORMATS, FLAG("dot", 0, dot, "Print the dataflow graph for Graphviz")},
        {OPTIONS_FORMATS, FLAG("json", 0, json, "Print the explanation as JSON")},
        {OPTIONS_DEVICE,
         ONCE("on", 0, place, takes & OPTIONS_RESULTS ? "gpu|emulator|reference" : "gpu|emulator",
              "By default the GPU if there is one, else the emulator")},
        {OPTIONS_DEVICE | OPTIONS_VARIANT,
         ONCE("layout", 0, layout, "LAYOUT",
              "For tests: slices, diagonals or long-rows, wherever it applies")},
        {OPTIONS_DEVICE, FLAG("no-cache", 0, no_cache, "Build the code afresh, and do not keep it")},
        {0, ONCE("type", 0, type, "f32|f64|c32|c64", "The type of `scalar`; by default f64")},
        {0, MANY("define", 'D', defines, "NAME=VALUE", "Override a const")},
        {0,
         MANY("bind", 0, bindings, "NAME=WHAT", "Bind an operator: sparse, matrix, extern or an expression")},
        {0, MANY("include", 'I', include_folders, "DIR", "Look for imports there too")},
        {0, ONCE("entry", 0, entry, "NAME", "Take only this export")},
        {0, ONCE("name", 0, name, "NAME", "Rename the C symbols")},
        {OPTIONS_VARIANT, FLAG("no-fuse", 0, no_fuse, "Give each call a kernel of its own")},
        {0, ONCE("emit", 0, emit, "cuda|ptx", "Print the kernels as CUDA, the default, or as PTX")},
        {OPTIONS_VARIANT, FLAG("distributed", 0, distributed, "Split the rows across ranks")},
        {OPTIONS_WORLD, ONCE("transport", 0, transport, "mpi|nccl",
                             "What carries a distributed run's messages; by default mpi")},
        {OPTIONS_FORMATS, ONCE("ranks", 0, ranks, "COUNT",
                               "Add the messages among so many ranks, and a model of the scaling")},
        {0, FLAG("line-info", 0, line_info, "Give kernels the script's line numbers, for a profiler")},
        {OPTIONS_VARIANT, ONCE("schedule", 0, schedule, "TEAM",
                               "For tests: streaming, resident, block, cluster or grid, wherever it fits")},
        {0, ONCE("max-turns", 0, most_turns, "COUNT", "Fail a loop after this many turns; by default 1e8")},
        {0, FLAG("help", 'h', help, "Show this help")},
        {0, MANY(G_OPTION_REMAINING, 0, operands,
                 takes & OPTIONS_ARGUMENTS ? "SCRIPT [NAME=VALUE...]" : "SCRIPT", NULL)},
    };
    GPtrArray *entries = arena_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if ((table[i].needs & takes) == table[i].needs)
            g_ptr_array_add(entries, arena_copy(arena, &table[i].entry, sizeof table[i].entry));
    return entries;
}

GPtrArray *options_list(Arena *arena, OptionSet takes) {
    return list_entries(arena, takes, ARENA_ARRAY(arena, Typed, 1));
}

static void free_words(void *words) {
    g_strfreev(words);
}

static void adopt_typed(Arena *arena, const Typed *typed) {
    char *const texts[] = {typed->transport,  typed->ranks,   typed->emit,        typed->type,
                           typed->entry,      typed->name,    typed->most_turns,  typed->output_folder,
                           typed->dump_stage, typed->place,   typed->per,         typed->schedule,
                           typed->layout,     typed->profile, typed->output_file, typed->budget};
    char **const lists[] = {typed->defines,      typed->bindings, typed->include_folders,
                            typed->prints,       typed->saves,    typed->plots,
                            typed->expectations, typed->operands, typed->knobs};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        arena_adopt(arena, texts[i], g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        arena_adopt(arena, lists[i], free_words);
}

/* Compilers take -Dm=50 and -Ifolder, but GOption wants two words. */
static GStrv separate_words(char **words) {
    g_autoptr(GStrvBuilder) separate = g_strv_builder_new();
    g_strv_builder_add(separate, "blasfuse");
    for (char *word; (word = *words); words++) {
        const bool joined = word[0] == '-' && word[1] && strchr("DIo", word[1]) && word[2];
        if (joined)
            g_strv_builder_add(separate, (char[]){'-', word[1], 0});
        g_strv_builder_add(separate, joined ? word + 2 : word);
    }
    return g_strv_builder_end(separate);
}

#define REFUSE(error, ...) (g_set_error(error, USAGE_ERROR, 0, __VA_ARGS__), false)

/* Leaves `position` alone if `text` is NULL. */
static bool read_choice(const char *option, const char *text, const char *const *choices, int *position,
                        GError **error) {
    for (int i = 0; text && choices[i]; i++)
        if (g_str_equal(text, choices[i])) {
            *position = i;
            return true;
        }
    g_autofree char *listed = g_strjoinv(", ", (char **)choices);
    return !text || REFUSE(error, "%s takes one of %s, not '%s'", option, listed, text);
}

static Setting *read_setting(Arena *arena, const char *option, const char *value_name, const char *word,
                             GError **error) {
    const char *sign = strchr(word, '=');
    if (sign && sign != word && sign[1])
        return ARENA_NEW(arena, Setting, .name = arena_printf(arena, "%.*s", (int)(sign - word), word),
                         .text = sign + 1);
    (void)REFUSE(error, "expected %sNAME=%s, not '%s'", option, value_name, word);
    return NULL;
}

static bool read_settings(Arena *arena, const char *option, const char *value_name, char **words,
                          GPtrArray **settings, GError **error) {
    *settings = arena_list(arena);
    for (; words && *words; words++) {
        Setting *setting = read_setting(arena, option, value_name, *words, error);
        if (!setting)
            return false;
        if (setting_find(*settings, setting->name))
            return REFUSE(error, "%s%s is given twice", option, setting->name);
        g_ptr_array_add(*settings, setting);
    }
    return true;
}

/* The k-th value of each name is for the k-th input, and a name with one value gives it to all. */
static bool read_inputs(Arena *arena, char **words, GPtrArray **inputs, GError **error) {
    GPtrArray *list = *inputs = arena_list(arena);
    g_ptr_array_add(list, arena_list(arena));
    for (; *words; words++) {
        Setting *setting = read_setting(arena, "", "VALUE", *words, error);
        if (!setting)
            return false;
        guint at = 0;
        while (at < list->len && setting_find(list->pdata[at], setting->name))
            at++;
        if (at == list->len)
            g_ptr_array_add(list, arena_list(arena));
        g_ptr_array_add(list->pdata[at], setting);
    }
    const GPtrArray *first = list->pdata[0];
    FOR_EACH (Setting, setting, first) {
        guint count = 1;
        while (count < list->len && setting_find(list->pdata[count], setting->name))
            count++;
        if (count > 1 && count < list->len)
            return REFUSE(
                error, "%s has %u values, but %s has %u; give a name one value, or one for each input",
                setting->name, count, ((Setting *)((GPtrArray *)list_last(list))->pdata[0])->name, list->len);
        for (; count < list->len; count++)
            g_ptr_array_add(list->pdata[count], setting);
    }
    return true;
}

static bool read_search_options(Arena *arena, const Typed *typed, Options *options, GError **error) {
    enum { DEFAULT_BUDGET = 50 };
    long double budget = typed->exhaustive ? INFINITY : DEFAULT_BUDGET;
    if (typed->budget && (!number_parse(typed->budget, BF_F64, &budget, NULL) || !(budget > 0)))
        return REFUSE(error, "--budget takes a number of seconds above 0, not '%s'", typed->budget);
    options->budget = (double)budget;
    options->output_file = typed->output_file;
    options->is_exhaustive = typed->exhaustive;
    return read_inputs(arena, typed->operands + 1, &options->inputs, error);
}

static bool read_knobs(Arena *arena, const Typed *typed, Knobs *knobs, GError **error) {
    const char *forcing = typed->no_fuse    ? "--no-fuse"
                          : typed->schedule ? "--schedule"
                          : typed->layout   ? "--layout"
                                            : NULL;
    if (typed->profile && (typed->knobs || forcing))
        return REFUSE(error, "give --profile or %s, not both", forcing ? forcing : "--knob");
    if (typed->knobs && forcing)
        return REFUSE(error, "give --knob or %s, not both", forcing);
    GPtrArray *settings = NULL;
    if (!read_settings(arena, "--knob ", "VALUE", typed->knobs, &settings, error))
        return false;
    FOR_EACH (Setting, setting, settings) {
        const char *problem = knobs_set(arena, knobs, setting->name, setting->text);
        if (problem)
            return REFUSE(error, "--knob: %s", problem);
    }
    return true;
}

static bool read_compile_options(Arena *arena, const Typed *typed, CompileOptions *options, GError **error) {
    static const char *const type_names[] = {"f64", "f32", "c64", "c32", NULL};
    static const bf_type types[] = {BF_F64, BF_F32, BF_C64, BF_C32};
    static const char *const stages[] = {COMPILER_STAGES, "ptx", NULL};
    static const char *const schedules[] = {COMPILER_SCHEDULES, NULL};
    static const char *const printers[] = {"cuda", "ptx", NULL};
    int printer = 0;
    int type = 0;
    int stage = 0;
    int schedule = 0;
    long double most_turns = DEFAULT_MOST_TURNS;
    if (typed->most_turns && (!number_parse(typed->most_turns, BF_INT, &most_turns, NULL) || most_turns < 1))
        return REFUSE(error, "--max-turns takes a positive whole number, not '%s'", typed->most_turns);
    if (!read_choice("--type", typed->type, type_names, &type, error) ||
        !read_choice("--schedule", typed->schedule, schedules, &schedule, error) ||
        !read_choice("--emit", typed->emit, printers, &printer, error) ||
        !read_choice("--dump", typed->dump_stage, stages, &stage, error))
        return false;
    *options = (CompileOptions){
        .check = {.scalar_type = types[type], .most_turns = (int64_t)most_turns},
        .search.include_folders = (const char *const *)typed->include_folders,
        .entry = typed->entry,
        .name = typed->name,
        .no_fuse = typed->no_fuse,
        .has_line_info = typed->line_info,
        .emits_ptx = printer,
        .schedule = typed->schedule,
        .dump_stage = typed->dump_stage,
    };
    return read_knobs(arena, typed, &options->knobs, error) &&
           read_settings(arena, "-D ", "VALUE", typed->defines, &options->check.defines, error) &&
           read_settings(arena, "--bind ", "WHAT", typed->bindings, &options->check.bindings, error);
}

static bool read_rank_options(OptionSet takes, const Typed *typed, Options *options, GError **error) {
    enum { MOST_RANKS = 1 << 20 };
    static const char *const transports[] = {"mpi", "nccl", NULL};
    int transport = 0;
    long double ranks = 0;
    if (typed->ranks &&
        (!number_parse(typed->ranks, BF_INT, &ranks, NULL) || ranks < 1 || ranks > MOST_RANKS))
        return REFUSE(error, "--ranks takes a whole number from 1 to %d, not '%s'", MOST_RANKS, typed->ranks);
    if (!read_choice("--transport", typed->transport, transports, &transport, error))
        return false;
    options->is_distributed = typed->distributed;
    options->transport = transports[transport];
    options->ranks = (int)ranks;
    if (!typed->distributed && !typed->ranks)
        return !typed->transport || REFUSE(error, "--transport needs --distributed");
    if ((takes & OPTIONS_FORMATS) && !typed->ranks)
        return REFUSE(error, "say how many ranks to explain, as in --ranks 8");
    const char *rival = typed->no_fuse                                  ? "--no-fuse"
                        : typed->profile                                ? "--profile"
                        : typed->knobs                                  ? "--knob"
                        : typed->schedule                               ? "--schedule"
                        : typed->dot                                    ? "--dot"
                        : options->place == PLACE_REFERENCE             ? "--on reference"
                        : transport && options->place == PLACE_EMULATOR ? "--transport nccl on the emulator"
                                                                        : NULL;
    options->place = transport ? PLACE_GPU : options->place;
    return !rival ||
           REFUSE(error, "%s does not go with %s", typed->ranks ? "--ranks" : "--distributed", rival);
}

static bool read_options(Arena *arena, OptionSet takes, const Typed *typed, Options *options,
                         GError **error) {
    if (!typed->operands)
        return REFUSE(error, "no script is given");
    if (typed->operands[1] && !(takes & OPTIONS_ARGUMENTS))
        return REFUSE(error, "unexpected '%s' after the script", typed->operands[1]);
    if (typed->output_folder && !*typed->output_folder)
        return REFUSE(error, "-o needs the name of a folder");
    if ((typed->profile && !*typed->profile) || (typed->output_file && !*typed->output_file))
        return REFUSE(error, "%s needs the name of a file", typed->profile ? "--profile" : "-o");
    if (typed->dot && typed->json)
        return REFUSE(error, "give --dot or --json, not both");
    const char *const places[] = {[PLACE_GPU] = "gpu",
                                  [PLACE_EMULATOR] = "emulator",
                                  [PLACE_REFERENCE] = takes & OPTIONS_RESULTS ? "reference" : NULL,
                                  NULL};
    static const char *const layouts[] = {"slices", "diagonals", "long-rows", NULL};
    static const unsigned layout_flags[] = {BF_FORCE_SLICES, BF_FORCE_DIAGONALS, BF_FORCE_LONG_ROWS};
    int place = PLACE_BEST;
    int layout = 0;
    if (!read_choice("--on", typed->place, places, &place, error) ||
        !read_choice("--layout", typed->layout, layouts, &layout, error))
        return false;
    *options = (Options){.script = typed->operands[0],
                         .output_folder = typed->output_folder ? typed->output_folder : ".",
                         .depfile = typed->depfile,
                         .place = place,
                         .no_cache = typed->no_cache,
                         .layout = typed->layout ? layout_flags[layout] : 0,
                         .prints = arena_list(arena),
                         .per = typed->per,
                         .dot = typed->dot,
                         .json = typed->json,
                         .profile_path = typed->profile};
    for (char **name = typed->prints; name && *name; name++)
        g_ptr_array_add(options->prints, *name);
    return read_compile_options(arena, typed, &options->compile, error) &&
           read_rank_options(takes, typed, options, error) &&
           (takes & OPTIONS_SEARCH
                ? read_search_options(arena, typed, options, error)
                : !(takes & OPTIONS_ARGUMENTS) || read_settings(arena, "", "VALUE", typed->operands + 1,
                                                                &options->compile.check.arguments, error)) &&
           read_settings(arena, "--save ", "FILE", typed->saves, &options->saves, error) &&
           read_settings(arena, "--plot ", "FILE", typed->plots, &options->plots, error) &&
           read_settings(arena, "--expect ", "VALUE", typed->expectations, &options->expectations, error);
}

Options *options_parse(Arena *arena, const Usage *usage, char **words, GError **error) {
    Typed typed = {0};
    g_set_prgname(arena_printf(arena, "blasfuse %s", usage->name));
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE); /* its own --help would exit */
    g_option_context_set_summary(context, usage->summary);
    const char *values =
        usage->takes & OPTIONS_ARGUMENTS ? arena_printf(arena, "%s\n\n", OPTIONS_VALUES_HELP) : "";
    const char *knobs =
        usage->takes & OPTIONS_SEARCH ? arena_printf(arena, "%s\n\n", options_tuning_help(arena)) : "";
    g_option_context_set_description(
        context, arena_printf(arena, "%s%sExamples:\n%s", values, knobs, usage->examples));
    const GPtrArray *entries = list_entries(arena, usage->takes, &typed);
    FOR_EACH (GOptionEntry, entry, entries)
        g_option_context_add_main_entries(context, (GOptionEntry[2]){*entry}, NULL);

    g_auto(GStrv) separate = separate_words(words);
    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse_strv(context, &separate, &failure)) {
        g_set_error_literal(error, USAGE_ERROR, 0, failure->message);
        return NULL;
    }
    adopt_typed(arena, &typed);
    Options *options = ARENA_ARRAY(arena, Options, 1);
    if (typed.help)
        options->help = arena_adopt(arena, g_option_context_get_help(context, TRUE, NULL), g_free);
    return typed.help || read_options(arena, usage->takes, &typed, options, error) ? options : NULL;
}
