/* The explain command. Only the runtime knows what it would choose, so it is asked for a plan where the
   arguments allow that. */
#include "cli/predict.h"
#include "explain/report.h"

#include <stdio.h>

static bool leaves_a_choice(const Export *export) {
    return export->resident || export->program->layouts.count > 0 || export->program->trees.count > 0;
}

/* The first export that needs `library` loads it. */
static const PlanChoices *ask_runtime(Job *job, DeviceLibrary **library, const Export *export,
                                      GError **error) {
    if (!job->device && !job_open_device(job, error))
        return NULL;
    if (!*library)
        *library = job_load(job, job->arena, error);
    g_autoptr(Arena) scratch = arena_create();
    const DevicePlan *plan = job_plan_export(job, scratch, *library, export, error);
    return plan ? job_plan_choices(job, plan) : NULL;
}

static Report *explain_export(Job *job, DeviceLibrary **library, const Export *export, const Export *unfused,
                              const Export *distributed, Argument *arguments) {
    job->graph = export->script;
    job->arguments = arguments;
    g_autoptr(GError) failure = NULL;
    const bool can_ask =
        leaves_a_choice(export) &&
        arguments_fill_for_plan(job->arena, job->graph, job->options->compile.check.arguments, arguments);
    const PlanChoices *choices = can_ask ? ask_runtime(job, library, export, &failure) : NULL;
    if (failure)
        fprintf(stderr, "blasfuse: cannot tell what a plan for %s would choose: %s\n", export->symbol,
                failure->message);
    const Problem *problem = job_problem(job, choices);
    Report *report = report_build(job->arena, build_taken(export, choices), unfused, problem, choices);
    const SparseArray **matrices = ARENA_ARRAY(job->arena, const SparseArray *, job->graph->ports->len);
    FOR_EACH (Port, port, job->graph->ports)
        matrices[port_at] = arguments[port_at].sparse;
    if (distributed)
        report->scaling = scaling_forecast(job->arena, distributed, problem, matrices, job->options->ranks);
    return report;
}

/* Without fusion a script may need more arrays than a kernel can be given; then there is no comparison. */
static const GPtrArray *unfused_exports(const Job *job) {
    Job unfused = *job;
    return !job->options->compile.no_fuse && job_compile(&unfused, true, NULL) ? unfused.compilation->exports
                                                                               : NULL;
}

bool command_explain(Job *job, GError **error) {
    const GPtrArray *settings = job->options->compile.check.arguments;
    if (!job_compile(job, job->options->compile.no_fuse, error))
        return false;
    Job of_rank = *job;
    of_rank.is_distributed = job->options->ranks > 0;
    if (of_rank.is_distributed && !job_compile(&of_rank, false, error))
        return false;
    /* A setting need only suit one of the exports. */
    const GPtrArray *exports = job->compilation->exports;
    Argument **arguments = ARENA_ARRAY(job->arena, Argument *, exports->len);
    FOR_EACH (Export, export, exports) {
        job->graph = export->script;
        arguments[export_at] = arguments_read(job->arena, job->graph, settings, error);
        if (!arguments[export_at])
            return false;
    }
    if (!arguments_check_used(job->graph, settings, error))
        return false;

    const GPtrArray *unfused = unfused_exports(job);
    DeviceLibrary *library = NULL;
    GPtrArray *reports = arena_list(job->arena);
    FOR_EACH (Export, export, exports)
        g_ptr_array_add(
            reports,
            explain_export(job, &library, export, unfused ? unfused->pdata[export_at] : NULL,
                           of_rank.is_distributed ? of_rank.compilation->exports->pdata[export_at] : NULL,
                           arguments[export_at]));
    fputs(job->options->json  ? reports_as_json(job->arena, reports)
          : job->options->dot ? reports_as_dot(job->arena, reports)
                              : reports_as_text(job->arena, reports),
          stdout);
    return true;
}
