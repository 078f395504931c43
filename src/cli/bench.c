/* The bench command. */
#include "cli/floor.h"
#include "cli/predict.h"
#include "cli/value.h"
#include "data/progress.h"
#include "explain/report.h"

#include <stdio.h>

static const double MICROSECONDS = 1e6;

/* Times the last compilation, and returns its results. Each is divided by its own count of iterations.
 * `choices` may be NULL. */
static DenseArray **measure(const Job *job, int divisor, double *seconds, const PlanChoices **choices,
                            GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    DeviceLibrary *library = job_load(job, scratch, error);
    SHOW_PROGRESS("timing %s", job->graph->name);
    DevicePlan *plan = job_plan(job, scratch, library, error);
    DenseArray **results = plan ? device_run(job->arena, plan, job->arguments, error) : NULL;
    if (!results)
        return NULL;
    if (choices)
        *choices = job_plan_choices(job, plan);
    const double count = divisor < 0 ? 1 : (double)dense_get(results[divisor], 0);
    if (!(count > 0)) {
        (void)BAD_INPUT(error, "--per: cannot divide by %s, which is %g", job->options->per, count);
        return NULL;
    }
    const DeviceCall *call = device_stage_call(scratch, plan, job->arguments, error);
    const bool timed = call && device_time(plan, call, CARE_FULL, seconds, error);
    *seconds /= count;
    return timed ? results : NULL;
}

static void print_floor(const char *name, double bytes, const char *unit, double rate) {
    printf("%s = %.2f  # %.4g MB a %s at %.0f GB/s\n", name, bytes / rate * MICROSECONDS, bytes / 1e6, unit,
           rate / 1e9);
}

static void print_floors(const Job *job, double seconds, double rate) {
    const double call = floor_bytes_a_call(job->graph, job->arguments);
    const double turn = floor_bytes_a_turn(job->graph, job->arguments);
    const bool by_turn = job->options->per && turn > 0;
    if (job->options->per && !by_turn)
        return;
    const double bytes = by_turn ? turn : call;
    print_floor("floor_us", bytes, by_turn ? "turn" : "call", rate);
    if (bytes > 0)
        printf("times_floor = %.2f\n", seconds * rate / bytes);
    if (turn > 0 && !by_turn)
        print_floor("turn_floor_us", turn, "turn", rate);
}

/* The distributed form of the export, on a rank that is alone. */
static bool compare_one_rank(Job of_rank, int divisor, double plain_seconds, GError **error) {
    double seconds = 0;
    of_rank.is_distributed = true;
    if (!job_compile(&of_rank, false, error) || !measure(&of_rank, divisor, &seconds, NULL, error))
        return false;
    printf("one_rank_us = %.2f\ntimes_plain = %.3f\n", seconds * MICROSECONDS, seconds / plain_seconds);
    return true;
}

bool command_bench(Job *job, GError **error) {
    int divisor = -1;
    if (!job_prepare(job, MISSING_RANDOM, error) || !job_can_be_timed(job, error) ||
        !job_find_divisor(job, &divisor, error) || !job_open_device(job, error))
        return false;
    if (device_kind(job->device) == DEVICE_EMULATOR)
        fputs("blasfuse: times on the emulator mean nothing\n", stderr);
    double rate = 0;
    double seconds = 0;
    const PlanChoices *choices = NULL;
    DenseArray **results = device_measure_read_rate(job->device, &rate, error)
                               ? measure(job, divisor, &seconds, &choices, error)
                               : NULL;
    if (!results)
        return false;
    FOR_EACH (Port, port, job->graph->ports)
        if (port->written && port->shape.rank == 0)
            job_print_output(job, results, port_at);
    fputs(plan_choices_text(job->arena, choices), stdout);
    printf("time_us = %.2f\n", seconds * MICROSECONDS);
    job_print_prediction(job, choices, "predicted");
    print_floors(job, seconds, rate);
    if (job->options->is_distributed)
        return compare_one_rank(*job, divisor, seconds, error);
    if (job->options->compile.no_fuse)
        return true;

    double unfused_seconds = 0;
    if (!job_compile(job, true, error) || !measure(job, divisor, &unfused_seconds, NULL, error))
        return false;
    printf("no_fuse_us = %.2f\nspeedup = %.2f\n", unfused_seconds * MICROSECONDS, unfused_seconds / seconds);
    job_print_prediction(job, choices, "predicted_no_fuse");
    return true;
}
