#include "cli/job.h"

#include "cli/value.h"
#include "data/file.h"
#include "data/progress.h"
#include "support/spelling.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* What a script's name may be meant as: a file here that has its suffix, or a script of the library. */
static const char *script_hint(Arena *arena, const char *name, const char *own_file,
                               const char *library_folder) {
    if (own_file)
        return arena_printf(arena, "; did you mean '%s'?", own_file);
    GPtrArray *names = arena_list(arena);
    g_autoptr(GDir) folder = g_dir_open(library_folder, 0, NULL);
    for (const char *file; folder && (file = g_dir_read_name(folder));)
        g_ptr_array_add(names, (char *)arena_printf(arena, "%.*s", (int)strcspn(file, "."), file));
    return hint_or(spelling_hint(arena, name, names), "");
}

static Source *read_script(const Job *job, const SearchPath *search, GError **error) {
    const char *name = job->options->script;
    const char *path = script_find(job->arena, name, search);
    const char *with_suffix = arena_printf(job->arena, "%s.blas", name);
    const char *own_file = g_file_test(with_suffix, G_FILE_TEST_IS_REGULAR) ? with_suffix : NULL;
    if (own_file && !g_str_equal(path, name) && world_rank(job->world) == 0)
        fprintf(stderr, "blasfuse: %s is the library's; write %s for the file here\n", name, own_file);
    g_autoptr(GError) failure = NULL;
    Source *source = source_read(job->arena, path, &failure);
    if (!source)
        g_set_error(error, failure->domain, failure->code, "%s%s", failure->message,
                    script_hint(job->arena, name, own_file, search->library_folder));
    return source;
}

CompileOptions job_compile_options(const Job *job, Arena *arena) {
    CompileOptions options = job->options->compile;
    options.is_distributed = job->is_distributed;
    options.search.library_folder = arena_printf(arena, "%s/share/blasfuse/blas_lib", job->prefix);
    return options;
}

bool job_compile(Job *job, bool no_fuse, GError **error) {
    CompileOptions options = job_compile_options(job, job->arena);
    options.no_fuse = no_fuse;
    options.knobs = no_fuse ? (Knobs){0} : options.knobs;
    if (!job->source)
        job->source = read_script(job, &options.search, error);
    const char *profile_path = no_fuse ? NULL : job->options->profile_path;
    if (!job->source || (profile_path && !(options.profile = profile_read(job->arena, profile_path, error))))
        return false;
    job->compilation = compile_script(job->arena, job->source, &options, error);
    if (!job->compilation)
        return false;
    FOR_EACH (char, warning, job->compilation->warnings)
        fprintf(stderr, "blasfuse: warning: %s\n", warning);
    return true;
}

bool job_compile_one(Job *job, GError **error) {
    if (!job_compile(job, job->options->compile.no_fuse, error))
        return false;
    const GPtrArray *exports = job->compilation->exports;
    GString *names = arena_text(job->arena);
    FOR_EACH (Export, export, exports) {
        g_string_append_printf(names, "%s%s", export_at ? ", " : "", export->script->name);
        job->graph = export->script;
    }
    return exports->len == 1 ||
           BAD_INPUT(error, "%s exports %s; pick one with --entry", job->source->path, names->str);
}

bool job_prepare(Job *job, Missing missing, GError **error) {
    if (!job_compile_one(job, error))
        return false;
    job->arguments =
        arguments_build(job->arena, job->graph, job->options->compile.check.arguments, missing, error);
    return job->arguments != NULL;
}

bool job_open_device(Job *job, GError **error) {
    const Place place = job->options->place;
    g_autoptr(GError) no_gpu = NULL;
    if (place != PLACE_EMULATOR)
        job->device = device_open_in_world(job->arena, job->prefix, DEVICE_GPU, job->world,
                                           place == PLACE_GPU ? error : &no_gpu);
    if (place == PLACE_EMULATOR || no_gpu)
        job->device = device_open_in_world(job->arena, job->prefix, DEVICE_EMULATOR, job->world, error);
    if (!job->device)
        return false;
    const int ranks = world_count(job->world);
    if (world_rank(job->world) == 0)
        fprintf(stderr, "blasfuse: running %son %s%s\n",
                ranks > 1 ? arena_printf(job->arena, "%d ranks ", ranks) : "", device_name(job->device),
                no_gpu ? ", as no GPU can be used (--on gpu says why)" : "");
    if (!job->options->no_cache)
        device_use_cache(job->device, arena_printf(job->arena, "%s/blasfuse", g_get_user_cache_dir()));
    return device_join_world(job->arena, job->device, error);
}

DeviceLibrary *job_load(const Job *job, Arena *arena, GError **error) {
    SHOW_PROGRESS("building for %s", device_name(job->device));
    /* The others then find rank 0's build in the cache. */
    const bool leads = world_rank(job->world) == 0;
    if (!leads && !world_meet(job->world, error))
        return NULL;
    DeviceLibrary *library = device_load(arena, job->device, job->compilation, error);
    return library && (!leads || world_meet(job->world, error)) ? library : NULL;
}

DevicePlan *job_plan(const Job *job, Arena *arena, DeviceLibrary *library, GError **error) {
    return job_plan_export(job, arena, library, job->compilation->exports->pdata[0], error);
}

DevicePlan *job_plan_export(const Job *job, Arena *arena, DeviceLibrary *library, const Export *export,
                            GError **error) {
    const Forcing forcing = {job->options->layout, BF_TEAM_RESIDENT};
    DevicePlan *plan = library ? device_plan(arena, library, export, job->arguments, forcing, error) : NULL;
    if (plan && export->program->trees.count > 0 && !device_plan_facts(plan).is_as_decided)
        progress_say("warning: %s takes the %s", export->symbol, device_plan_facts(plan).tuning);
    return plan;
}

/* An `inout` that takes its default is no port. Returns the name of its size, or NULL. */
static const char *size_of_left_out(const Job *job, const char *name) {
    const Export *export = job->compilation->exports->pdata[0];
    FOR_EACH (Parameter, parameter, export->function->parameters) {
        if (parameter->mode != MODE_INOUT || !g_str_equal(parameter->name, name))
            continue;
        const Expr *size = parameter->type->sizes ? list_last(parameter->type->sizes) : NULL;
        return size && size->kind == EXPR_NAME ? size->text : NULL;
    }
    return NULL;
}

int job_find_output(const Job *job, const char *option, const char *name, GError **error) {
    GString *names = arena_text(job->arena);
    FOR_EACH (Port, port, job->graph->ports) {
        if (port->written && g_str_equal(port->name, name))
            return (int)port_at;
        if (port->written)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "; it has ", port->name);
    }
    const char *size = size_of_left_out(job, name);
    if (size)
        (void)BAD_INPUT(error, "%s: %s is left out; give it a value, or a size such as %s=1000", option, name,
                        size);
    else
        (void)BAD_INPUT(error, "%s: %s has no output '%s'%s", option, job->graph->name, name, names->str);
    return -1;
}

bool job_find_divisor(const Job *job, int *divisor, GError **error) {
    const char *name = job->options->per;
    *divisor = name ? job_find_output(job, "--per", name, error) : -1;
    if (*divisor < 0)
        return !name;
    const Port *port = job->graph->ports->pdata[*divisor];
    return (port->shape.rank == 0 && (port->type == BF_INT || type_is_real(port->type))) ||
           BAD_INPUT(error, "--per: %s is not a number", name);
}

bool job_can_be_timed(const Job *job, GError **error) {
    FOR_EACH (Port, port, job->graph->ports)
        if (port->kind == BF_PARAMETER_EXTERN)
            return BAD_INPUT(error,
                             "%s is extern, so the time depends on your function; time your program, or "
                             "use --bind %s=sparse",
                             port->name, port->name);
    return true;
}

void job_print_output(const Job *job, DenseArray *const *results, guint port) {
    const Port *output = job->graph->ports->pdata[port];
    g_autoptr(GString) text = g_string_new(NULL);
    value_append(text, output, results[port]);
    printf("%s = %s\n", output->name, text->str);
}

static bool same_regular_file(const char *path, const char *other_path) {
    struct stat file;
    struct stat other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && S_ISREG(file.st_mode) &&
           file.st_dev == other.st_dev && file.st_ino == other.st_ino;
}

bool job_check_writable(const Job *job, const char *path, const char *marker, GError **error) {
    const GPtrArray *settings = job->options->compile.check.arguments;
    bool is_input = false;
    FOR_EACH (char, script, job->compilation->files_read)
        is_input |= same_regular_file(path, script);
    for (guint i = 0; settings && i < settings->len; i++)
        is_input |= same_regular_file(path, ((const Setting *)settings->pdata[i])->text);
    if (is_input)
        return BAD_INPUT(error, "cannot write %s: it is an input of this command", path);
    return file_check_replaceable(path, marker, error);
}
