/* The run command. What its options ask for is checked first, so that a slip does not waste a long run. */
#include "cli/job.h"
#include "cli/value.h"
#include "data/file.h"
#include "data/mtx.h"
#include "data/plot.h"
#include "data/progress.h"
#include "reference/reference.h"

#include <stdio.h>

/* What to do with one output. */
typedef struct Request {
    bool print;
    const char *save_path, *plot_path;
    const DenseArray *expected;
} Request;

/* The position of the output that is to go to a file, or -1. `claims` maps files to the settings that name
 * them. */
static int request_file(const Job *job, const char *option, const Setting *setting, const char *marker,
                        GHashTable *claims, GError **error) {
    const int port = job_find_output(job, option, setting->name, error);
    if (port < 0 || !job_check_writable(job, setting->text, marker, error))
        return -1;
    char *file = arena_adopt(job->arena, file_identity(setting->text), g_free);
    const Setting *other = g_hash_table_lookup(claims, file);
    if (other)
        (void)BAD_INPUT(error, "%s: %s and %s would both go to %s", option, other->name, setting->name,
                        other->text);
    g_hash_table_insert(claims, file, (Setting *)setting);
    return other ? -1 : port;
}

static bool check_plottable(const Job *job, int at, const char *path, GError **error) {
    const Port *port = job->graph->ports->pdata[at];
    if (g_regex_match_simple("\\.(png|jpe?g|pdf|eps)$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return BAD_INPUT(error, "--plot: a plot is SVG, so %s should end in .svg", path);
    if (port->shape.rank != 1)
        return BAD_INPUT(error, "--plot: %s is not a vector", port->name);
    return job->arguments[at].dense->rows > 0 ||
           BAD_INPUT(error, "--plot: %s has no elements; give its size, as in %s=1000", port->name,
                     scalar_text(job->arena, port_logical_extent(port, 0)));
}

static bool request_files(const Job *job, Request *requests, GError **error) {
    GHashTable *claims = arena_table(job->arena, g_str_hash, g_str_equal);
    FOR_EACH (Setting, save, job->options->saves) {
        const int port = request_file(job, "--save", save, MTX_MARKER, claims, error);
        if (port < 0)
            return false;
        requests[port].save_path = save->text;
    }
    FOR_EACH (Setting, plot, job->options->plots) {
        const int port = request_file(job, "--plot", plot, PLOT_MARKER, claims, error);
        if (port < 0 || !check_plottable(job, port, plot->text, error))
            return false;
        requests[port].plot_path = plot->text;
    }
    return true;
}

static bool request_expectation(const Job *job, const Setting *expectation, Request *requests,
                                GError **error) {
    const int at = job_find_output(job, "--expect", expectation->name, error);
    if (at < 0)
        return false;
    const Port *port = job->graph->ports->pdata[at];
    const int64_t extent[2] = {job->arguments[at].dense->rows, job->arguments[at].dense->cols};
    Argument value = {0};
    if (!value_read(job->arena, port, expectation->text, &value, error) ||
        (!value.dense && !value_fill(job->arena, port, expectation->text, extent, &value, error))) {
        g_prefix_error(error, "--expect %s: ", port->name);
        return false;
    }
    requests[at].expected = value.dense;
    return true;
}

static Request *read_requests(const Job *job, GError **error) {
    Request *requests = ARENA_ARRAY(job->arena, Request, job->graph->ports->len);
    FOR_EACH (char, name, job->options->prints) {
        const int port = job_find_output(job, "--print", name, error);
        if (port < 0)
            return NULL;
        requests[port].print = true;
    }
    if (!request_files(job, requests, error))
        return NULL;
    FOR_EACH (Setting, expectation, job->options->expectations)
        if (!request_expectation(job, expectation, requests, error))
            return NULL;
    return requests;
}

static DenseArray **execute(Job *job, GError **error) {
    if (job->options->place == PLACE_REFERENCE) {
        fputs("blasfuse: running on the reference interpreter\n", stderr);
        SHOW_PROGRESS("running %s", job->graph->name);
        return reference_run(job->arena, job->graph, job->arguments, error);
    }
    if (!job_open_device(job, error))
        return NULL;
    DeviceLibrary *library = job_load(job, job->arena, error);
    SHOW_PROGRESS("running %s", job->graph->name);
    DevicePlan *plan = job_plan(job, job->arena, library, error);
    return plan ? device_run(job->arena, plan, job->arguments, error) : NULL;
}

static bool save(const char *path, const DenseArray *array, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    mtx_append_dense(text, array);
    return file_save(path, text->str, text->len, MTX_MARKER, error);
}

static bool plot(const Job *job, const Port *port, const char *path, const DenseArray *vector,
                 GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    plot_append_svg(text, arena_printf(job->arena, "%s of %s", port->name, job->graph->name), vector);
    return file_save(path, text->str, text->len, PLOT_MARKER, error);
}

static bool arrays_equal(const DenseArray *a, const DenseArray *b) {
    bool equal = a->rows == b->rows && a->cols == b->cols;
    for (int64_t at = 0; equal && at < a->rows * a->cols; at++)
        equal = numbers_equal(dense_number(a, at), dense_number(b, at));
    return equal;
}

static bool meets(const Job *job, const Port *port, const DenseArray *result, const DenseArray *expected,
                  GError **error) {
    if (arrays_equal(result, expected))
        return true;
    const char *wanted = setting_find(job->options->expectations, port->name)->text;
    if (port->shape.rank > 0)
        return BAD_INPUT(error, "expected %s = %s, but it differs", port->name, wanted);
    GString *found = arena_text(job->arena);
    value_append(found, port, result);
    return BAD_INPUT(error, "expected %s = %s, but it is %s", port->name, wanted, found->str);
}

bool command_run(Job *job, GError **error) {
    if (!job_prepare(job, MISSING_REFUSED, error))
        return false;
    const Request *requests = world_rank(job->world) == 0 ? read_requests(job, error) : &(Request){0};
    DenseArray **results = requests ? execute(job, error) : NULL;
    if (!results || world_rank(job->world) > 0)
        return results != NULL;
    FOR_EACH (Port, port, job->graph->ports)
        if (port->written && (port->shape.rank == 0 || requests[port_at].print))
            job_print_output(job, results, port_at);
    FOR_EACH (Port, port, job->graph->ports) {
        const Request *request = &requests[port_at];
        if ((request->save_path && !save(request->save_path, results[port_at], error)) ||
            (request->plot_path && !plot(job, port, request->plot_path, results[port_at], error)))
            return false;
    }
    FOR_EACH (Port, port, job->graph->ports)
        if (requests[port_at].expected &&
            !meets(job, port, results[port_at], requests[port_at].expected, error))
            return false;
    return true;
}
