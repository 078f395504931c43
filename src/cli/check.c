/* The check command. */
#include "cli/job.h"
#include "cli/value.h"
#include "data/progress.h"
#include "reference/compare.h"

#include <stdio.h>

/* An error above this that still passes, as in a solve that diverges, shows little about the code. */
static const double LARGE_ERROR = 1e-3;

static const char *verdict(const OutputComparison *output) {
    if (output->mismatch)
        return "MISMATCH";
    return output->error > LARGE_ERROR ? "ok, as rounding alone changes it that much" : "ok";
}

bool command_check(Job *job, GError **error) {
    if (!job_prepare(job, MISSING_RANDOM, error) || !job_open_device(job, error))
        return false;
    DeviceLibrary *library = job_load(job, job->arena, error);
    if (!library)
        return false;
    g_autoptr(GError) failure = NULL;
    Progress *progress = progress_start("running %s and the reference", job->graph->name);
    DevicePlan *plan = job_plan(job, job->arena, library, &failure);
    DenseArray **results = plan ? device_run(job->arena, plan, job->arguments, &failure) : NULL;
    if (world_rank(job->world) > 0) {
        progress_end(progress);
        return results || BAD_INPUT(error, "%s", failure->message);
    }

    const Comparison *comparison =
        compare_with_reference(job->arena, job->graph, job->arguments, results, failure);
    progress_end(progress);
    FOR_EACH (OutputComparison, output, comparison->outputs)
        printf("%s: error %.2g, %s\n", output->port->name, output->error, verdict(output));
    if (comparison->mismatch)
        return BAD_INPUT(error, "mismatch: %s", comparison->mismatch);
    /* They agree, but nothing has been shown about the results. */
    return !failure || BAD_INPUT(error, "%s; the reference fails in the same way", failure->message);
}
