/* Scripts that must give the results that their comments say. */
#include "cases.h"
#include "demands.h"

#include "reference/compare.h"
#include "reference/reference.h"

#include <string.h>

typedef struct Call {
    const char *subject;
    int export; /* its position in the file */
    const char *marker, *arguments, *expected;
    const char *failure_place; /* how a message must start */
    Demands demands;
} Call;

/* One way to run a file. */
typedef struct Variant {
    const CaseFile *file;
    const char *name;
    int repeats;
    const Compilation *compilation;
    DeviceLibrary *library; /* NULL for the reference */
    bool no_fuse;
    Arena *plan_arena;
    DevicePlan *plan;
} Variant;

static GPtrArray *read_calls(const CaseFile *file) {
    Arena *arena = file->arena;
    g_autoptr(GRegex) form = g_regex_new("^#(>|>>|device>|gpu>) (.*?) ?=> (.*)$", 0, 0, NULL);
    GPtrArray *calls = arena_list(arena);
    Call call = {.export = -1};
    for (int at = 0; file->lines[at]; at++) {
        const char *line = file->lines[at];
        const char *place = location_brief(
            arena, (Location){.source = file->source, .offset = file->source->line_starts[at]});
        if (g_str_has_prefix(line, "export def "))
            call = (Call){.export = call.export + 1, .failure_place = ""};
        demands_read(arena, line, &call.demands);
        if (strstr(line, "# fails here"))
            call.failure_place = arena_printf(arena, "%s: ", place);
        char **parts = arena_adopt(arena, g_regex_split(form, line, 0), (GDestroyNotify)g_strfreev);
        if (g_strv_length(parts) > 3 && call.export >= 0)
            g_ptr_array_add(calls, ARENA_NEW(arena, Call, place, call.export, parts[1], parts[2], parts[3],
                                             call.failure_place, call.demands));
        else if (g_str_has_prefix(line, "#>") || strstr(line, " => "))
            harness_record(file->harness, place, "this is not a call of an export");
    }
    return calls;
}

static const char *judge(Arena *arena, const Call *call, const Graph *graph, const Argument *arguments,
                         DenseArray *const *results, const GError *failure) {
    if (g_str_has_prefix(call->expected, "fails: ")) {
        if (!failure)
            return "it ran to the end";
        const bool agrees = g_str_has_prefix(failure->message, call->failure_place) &&
                            strstr(failure->message, call->expected + strlen("fails: "));
        return agrees ? NULL : failure->message;
    }
    if (failure)
        return failure->message;
    return g_str_equal(call->expected, "as the reference")
               ? compare_with_reference(arena, graph, arguments, results, NULL)->mismatch
               : values_judge(arena, graph, results, call->expected);
}

static bool same_bits(const Graph *graph, DenseArray *const *results, DenseArray *const *others) {
    bool same = others != NULL;
    FOR_EACH (Port, port, graph->ports) {
        const DenseArray *result = results[port_at];
        const size_t bytes = port->written ? result->rows * result->cols * element_bytes(port->type) : 0;
        same = same && (!bytes || memcmp(result->elements, others[port_at]->elements, bytes) == 0);
    }
    return same;
}

static DenseArray **run_on_device(Variant *variant, Arena *arena, const Call *call, const Export *export,
                                  const Argument *arguments, const Demand *demand, GError **error) {
    if (!g_str_equal(call->marker, ">>") || !variant->plan) {
        arena_destroy(variant->plan_arena);
        variant->plan_arena = arena_create();
        variant->plan =
            device_plan(variant->plan_arena, variant->library, export, arguments, demand->forcing, error);
    }
    const bool is_ready = variant->plan && demand_is_met(demand, variant->plan, export->script, error);
    DenseArray **results = is_ready ? device_run(arena, variant->plan, arguments, error) : NULL;
    for (int run = 1; results && run < variant->repeats && !*error; run++)
        if (!same_bits(export->script, results, device_run(arena, variant->plan, arguments, NULL)))
            g_set_error(error, RUN_ERROR, 0, "run %d differs from the first", run + 1);
    return results;
}

static bool is_small(const Call *call) {
    return call->marker[0] == '>';
}

static bool has_small_calls(const GPtrArray *calls) {
    FOR_EACH (Call, call, calls)
        if (is_small(call))
            return true;
    return false;
}

static bool applies(const Variant *variant, const Call *call) {
    if (!variant->library)
        return is_small(call) && !g_str_equal(call->expected, "as the reference");
    if (variant->file->small_only)
        return is_small(call);
    return !g_str_equal(call->marker, "gpu>") || device_kind(variant->file->harness->device) == DEVICE_GPU;
}

static void check_call(Variant *variant, const Call *call) {
    const CaseFile *file = variant->file;
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    const char *subject = arena_printf(arena, "%s, %s", call->subject, variant->name);
    if (strstr(call->arguments, "$DATA") &&
        !g_file_test(arena_printf(arena, "%s/matrices", file->data_folder), G_FILE_TEST_IS_DIR)) {
        harness_skip(file->harness, subject, "the folder of test matrices is missing");
        return;
    }
    const Export *export = variant->compilation->exports->pdata[call->export];
    const Argument *arguments = values_give(arena, file, export->script, call->arguments, &error);
    if (!arguments) {
        harness_record(file->harness, subject, error->message);
        return;
    }
    const GPtrArray *demands =
        demands_combine(arena, variant->library ? call->demands : (Demands){0}, variant->no_fuse);
    FOR_EACH (Demand, demand, demands) {
        g_autoptr(Arena) scratch = arena_create();
        DenseArray **results = variant->library
                                   ? run_on_device(variant, scratch, call, export, arguments, demand, &error)
                                   : reference_run(scratch, export->script, arguments, &error);
        harness_record(
            file->harness,
            arena_printf(scratch, "%s (team: %s, layout: %s)", subject, demand->team, demand->layout),
            judge(scratch, call, export->script, arguments, results, error));
        g_clear_error(&error);
    }
}

static void check_variant(const CaseFile *file, const GPtrArray *calls, const char *name, Device *device,
                          bool no_fuse) {
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    CaseOptions options = case_options(file, 0, (int)g_strv_length(file->lines));
    if (device && device_kind(device) == DEVICE_EMULATOR &&
        !(no_fuse ? options.emulates_unfused : options.emulates_fused))
        return;
    options.compile.no_fuse = no_fuse;
    name = arena_printf(arena, "%s%s", file->label, name);
    Variant variant = {
        .file = file, .name = name, .no_fuse = no_fuse, .repeats = file->small_only ? 1 : options.repeats};
    variant.compilation = compile_script(arena, file->source, &options.compile, &error);
    if (variant.compilation && device)
        variant.library = device_load(arena, device, variant.compilation, &error);
    if (error) {
        harness_record(file->harness, arena_printf(arena, "%s, %s", file->source->path, name),
                       error->message);
        return;
    }
    variant.plan_arena = arena_create();
    FOR_EACH (Call, call, calls)
        if (applies(&variant, call))
            check_call(&variant, call);
    arena_destroy(variant.plan_arena);
}

void results_check(const CaseFile *file) {
    const GPtrArray *calls = read_calls(file);
    Device *device = file->harness->device;
    for (int no_fuse = 0; no_fuse < 2; no_fuse++) {
        if (file->share->dealt++ % MAX(file->share->count, 1) != file->share->own)
            continue;
        if (file->small_only && !has_small_calls(calls)) {
            harness_skip(file->harness, file->source->path, "it has no small calls");
            continue;
        }
        if (!no_fuse)
            check_variant(file, calls, "on the reference", NULL, false);
        if (device)
            check_variant(file, calls, no_fuse ? "with --no-fuse" : "fused", device, no_fuse);
    }
}
