#include "compiler.h"

#include "distribute/distribute.h"
#include "emit/emit.h"
#include "optimize/optimize.h"
#include "support/limits.h"
#include "support/names.h"

#include <string.h>

typedef struct Compiler {
    Arena *arena;
    const CompileOptions *options;
    const Script *script;
    GString *dump;
    GPtrArray *warnings;
    GError **error;
} Compiler;

typedef struct Build {
    const Function *function;
    const char *symbol; /* of the export */
    const char *prefix; /* of this build's kernels and tables */
    const Knobs *knobs;
} Build;

#define FAIL(compiler, ...)                                                                                  \
    (g_set_error((compiler)->error, SCRIPT_ERROR, SCRIPT_ERROR_PLAIN, __VA_ARGS__), NULL)

static bool dumps(const Compiler *compiler, const char *stage) {
    return g_strcmp0(compiler->options->dump_stage, stage) == 0;
}

static bool is_sound(const Compiler *compiler, const char *stage, const char *problem) {
    if (problem)
        (void)FAIL(compiler, "internal error after '%s': %s. This is a fault in blasfuse, not in the script",
                   stage, problem);
    return !problem;
}

static Export *compile_variant(const Compiler *compiler, Build build, Aim aim) {
    const Function *function = build.function;
    Arena *arena = compiler->arena;
    const CompileOptions *options = compiler->options;

    Graph *graph = check_export(arena, compiler->script, function, &options->check, compiler->error);
    if (!graph || !is_sound(compiler, "check", graph_verify(graph)))
        return NULL;
    if (dumps(compiler, "check"))
        graph_dump(compiler->dump, graph);

    graph->knobs = *build.knobs;
    if (options->is_distributed && !distribute_graph(graph, compiler->error))
        return NULL;
    optimize_graph(graph, aim);
    if (!is_sound(compiler, "graph", graph_verify(graph)))
        return NULL;
    if (dumps(compiler, "graph"))
        graph_dump(compiler->dump, graph);

    const Fusion *fusion = fuse_graph(graph, aim);
    if (!is_sound(compiler, "fuse", fusion_verify(fusion)))
        return NULL;
    if (dumps(compiler, "fuse"))
        fusion_dump(compiler->dump, fusion);

    const Schedule *schedule = schedule_fusion(fusion);
    if (!is_sound(compiler, "schedule", schedule_verify(schedule)))
        return NULL;
    if (dumps(compiler, "schedule"))
        schedule_dump(compiler->dump, schedule);

    const char *prefix =
        aim == AIM_RESIDENT ? arena_printf(arena, "%s_resident", build.prefix) : build.prefix;
    const DeviceCode *code = lower_schedule(schedule, prefix);
    if (!is_sound(compiler, "lower", device_code_verify(code)))
        return NULL;
    if (dumps(compiler, "lower"))
        cuda_print(compiler->dump, code, options->has_line_info);

    if (code->arguments.bytes > MOST_ARGUMENT_BYTES) {
        source_error(compiler->error, function->location,
                     "this needs more arrays at once than a kernel can be given; split it");
        return NULL;
    }
    return ARENA_NEW(arena, Export, .symbol = prefix, .schedule = schedule, .code = code,
                     .program = program_describe(code, build.symbol));
}

static bf_team_kind team_asked_for(const CompileOptions *options) {
    static const char *const names[] = {COMPILER_SCHEDULES};
    for (size_t kind = 0; kind < G_N_ELEMENTS(names); kind++)
        if (g_strcmp0(options->schedule, names[kind]) == 0)
            return kind;
    return BF_TEAM_RESIDENT;
}

static Export *compile_build(const Compiler *compiler, Build build) {
    const CompileOptions *options = compiler->options;
    Export *export = compile_variant(compiler, build, options->no_fuse ? AIM_UNFUSED : AIM_STREAMING);
    if (!export)
        return NULL;
    const bf_team_kind team = team_asked_for(options);
    if (team == BF_TEAM_STREAMING || options->is_distributed || !schedule_could_reside(export->schedule))
        return export;
    Export *resident = compile_variant(compiler, build, AIM_RESIDENT);
    if (!resident)
        return NULL;
    resident->program->team = team;
    export->program->alternative = resident->program;
    export->resident = resident;
    return export;
}

/* Tuning: the profile's for the export, or one that always takes the knobs. */
static GPtrArray *find_tunings(const Compiler *compiler, const Subject *subject, const GPtrArray *features) {
    Arena *arena = compiler->arena;
    const CompileOptions *options = compiler->options;
    if (!options->profile) {
        GPtrArray *tunings = arena_list(arena);
        if (knobs_count(&options->knobs))
            g_ptr_array_add(
                tunings, ARENA_NEW(arena, Tuning, .tree = ARENA_NEW(arena, Tree, .knobs = options->knobs)));
        return tunings;
    }
    const char *path = profile_path(options->profile);
    const guint warned = compiler->warnings->len;
    GPtrArray *tunings = profile_find(options->profile, subject, compiler->warnings);
    if (tunings->len == 0 && compiler->warnings->len == warned && options->entry)
        g_ptr_array_add(compiler->warnings,
                        arena_printf(arena, "%s has no tuning for %s", path, subject->export));
    /* The command leaves out some parameters that a C caller has. */
    FOR_EACH (Tuning, tuning, tunings)
        if (!options->check.arguments && tree_unknown_feature(tuning->tree, features))
            return FAIL(compiler, "the tree in %s tests '%s', which is no feature of %s", path,
                        tree_unknown_feature(tuning->tree, features), subject->export);
    return tunings;
}

/* The first build is the one that a plan falls back to. */
static Export *compile_export(const Compiler *compiler, const Function *function, const Graph *script,
                              const char *symbol) {
    Arena *arena = compiler->arena;
    const Subject subject = subject_of(arena, compiler->script, function, &compiler->options->check);
    const GPtrArray *features = features_list(arena, script);
    const GPtrArray *tunings = find_tunings(compiler, &subject, features);
    if (!tunings)
        return NULL;
    Knobs first = knobs_of_build(&compiler->options->knobs);
    g_autoptr(GPtrArray) builds = g_ptr_array_new();
    g_ptr_array_add(builds, &first);
    FOR_EACH (Tuning, tuning, tunings)
        tree_add_builds(arena, tuning->tree, builds);
    Export *export = compile_build(compiler, (Build){function, symbol, symbol, &first});
    Export *last = export;
    for (guint i = 1; last && i < builds->len; i++) {
        Export *next =
            compile_build(compiler, (Build){function, symbol, arena_printf(arena, "%s_tuned%u", symbol, i),
                                            builds->pdata[i]});
        last->tuned = next;
        last->program->tuned = next ? next->program : NULL;
        last = next;
    }
    if (!last)
        return NULL;
    tree_describe(arena, export->program, tunings, features, builds);
    export->script = script;
    export->function = function;
    export->subject = subject;
    return export;
}

GPtrArray *export_builds(Arena *arena, const Export *export) {
    GPtrArray *builds = export->tuned ? export_builds(arena, export->tuned) : arena_list(arena);
    if (export->resident)
        g_ptr_array_add(builds, (Export *)export->resident);
    g_ptr_array_add(builds, (Export *)export);
    return builds;
}

/* Any export of the script will do, since --entry may leave out the ones that were tuned. */
static bool profile_is_for_script(const Compiler *compiler, const Profile *profile) {
    const GPtrArray *exports = script_exports(compiler->arena, compiler->script);
    const GPtrArray *tuned = profile_exports(profile);
    GString *names = arena_text(compiler->arena);
    FOR_EACH (char, name, tuned) {
        g_string_append_printf(names, "%s%s", name_at ? ", " : "", name);
        FOR_EACH (Function, function, exports)
            if (g_str_equal(function->name, name))
                return true;
    }
    if (tuned->len)
        (void)FAIL(compiler, "%s is for another script: it tunes %s, which %s does not export",
                   profile_path(profile), names->str, compiler->script->main->source->path);
    return tuned->len == 0;
}

static GPtrArray *choose_exports(const Compiler *compiler) {
    const char *entry = compiler->options->entry;
    GPtrArray *all = script_exports(compiler->arena, compiler->script);
    GPtrArray *chosen = arena_list(compiler->arena);
    GString *names = arena_text(compiler->arena);
    FOR_EACH (Function, function, all) {
        g_string_append_printf(names, "%s%s", function_at ? ", " : "", function->name);
        if (!entry || g_str_equal(entry, function->name))
            g_ptr_array_add(chosen, function);
    }
    const char *path = compiler->script->main->source->path;
    if (all->len == 0)
        return FAIL(compiler, "%s has no 'export def'", path);
    return chosen->len ? chosen
                       : FAIL(compiler, "%s does not export '%s'; it exports %s", path, entry, names->str);
}

/* The passes change a graph in place, so these are for the oracle alone. */
static GPtrArray *check_exports(const Compiler *compiler, const GPtrArray *functions) {
    GPtrArray *graphs = arena_list(compiler->arena);
    GError *errors = NULL;
    int failures = 0;
    for (guint i = 0; i < functions->len && failures < MOST_ERRORS; i++) {
        Graph *graph = check_export(compiler->arena, compiler->script, functions->pdata[i],
                                    &compiler->options->check, &errors);
        failures += !graph;
        g_ptr_array_add(graphs, graph);
    }
    if (errors)
        g_propagate_error(compiler->error, errors);
    return errors ? NULL : graphs;
}

static const char *symbol_for(const Compiler *compiler, const Function *function, bool is_alone) {
    const char *name = compiler->options->name;
    const char *symbol = !name      ? function->name
                         : is_alone ? name
                                    : arena_printf(compiler->arena, "%s_%s", name, function->name);
    if (!name_is_identifier(symbol))
        return FAIL(compiler, "'%s' cannot name C functions: use letters, digits and '_'", name);
    if (g_str_equal(symbol, "bf") || g_str_has_prefix(symbol, "bf_"))
        return FAIL(compiler, "C names that start with 'bf_' are the runtime's; rename '%s', or use --name",
                    symbol);
    return symbol;
}

static const Setting *first_unused(const GPtrArray *settings) {
    if (settings)
        FOR_EACH (Setting, setting, settings)
            if (!setting->used)
                return setting;
    return NULL;
}

GPtrArray *export_codes(Arena *arena, const Export *export) {
    GPtrArray *codes = arena_list(arena);
    const GPtrArray *builds = export_builds(arena, export);
    FOR_EACH_REVERSED (Export, build, builds)
        g_ptr_array_add(codes, (DeviceCode *)build->code);
    return codes;
}

GPtrArray *compilation_codes(Arena *arena, const Compilation *compilation) {
    GPtrArray *codes = arena_list(arena);
    FOR_EACH (Export, export, compilation->exports)
        g_ptr_array_extend(codes, export_codes(arena, export), NULL, NULL);
    return codes;
}

Compilation *compile_script(Arena *arena, Source *source, const CompileOptions *options, GError **error) {
    const Compiler compiler = {arena,
                               options,
                               script_load(arena, source, &options->search, error),
                               arena_text(arena),
                               arena_list(arena),
                               error};
    const GPtrArray *functions = compiler.script ? choose_exports(&compiler) : NULL;
    if (!functions || (options->profile && !profile_is_for_script(&compiler, options->profile)))
        return NULL;
    if (options->profile)
        g_ptr_array_add(compiler.script->paths, (char *)profile_path(options->profile));
    if (dumps(&compiler, "parse"))
        module_dump(compiler.dump, compiler.script->main);

    const GPtrArray *scripts = check_exports(&compiler, functions);
    if (!scripts)
        return NULL;
    GPtrArray *exports = arena_list(arena);
    FOR_EACH (Function, function, functions) {
        const char *symbol = symbol_for(&compiler, function, functions->len == 1);
        Export *export =
            symbol ? compile_export(&compiler, function, scripts->pdata[function_at], symbol) : NULL;
        if (!export)
            return NULL;
        g_ptr_array_add(exports, export);
    }
    if (first_unused(options->check.defines))
        return FAIL(&compiler,
                    "-D %s: the script has no 'const' of that name; a parameter is given without -D",
                    first_unused(options->check.defines)->name);
    if (first_unused(options->check.bindings))
        return FAIL(&compiler, "--bind %s: no export has an operator parameter of that name",
                    first_unused(options->check.bindings)->name);

    const char *script_name = arena_adopt(arena, g_path_get_basename(source->path), g_free);
    const size_t stem_length =
        strlen(script_name) - (g_str_has_suffix(script_name, ".blas") ? strlen(".blas") : 0);
    const char *own_name =
        options->has_line_info ? arena_printf(arena, "%.*s.cu", (int)stem_length, script_name) : NULL;
    return ARENA_NEW(arena, Compilation, .script_name = script_name, .has_line_info = options->has_line_info,
                     .emits_ptx = options->emits_ptx, .exports = exports,
                     .files_read = compiler.script->paths, .warnings = compiler.warnings,
                     .file_stem = arena_printf(arena, "%.*s", (int)stem_length, script_name),
                     .header = header_file_text(arena, script_name, exports),
                     .cuda = cuda_file_text(arena, script_name, exports, own_name),
                     .dump = compiler.dump->str);
}
