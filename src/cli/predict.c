#include "cli/predict.h"

#include "explain/words.h"

#include <stdio.h>

const PlanChoices *job_plan_choices(const Job *job, const DevicePlan *plan) {
    PlanChoices *choices = ARENA_NEW(job->arena, PlanChoices, .device = device_name(job->device),
                                     .is_emulated = device_kind(job->device) == DEVICE_EMULATOR,
                                     .taken = device_describe_plan(plan), .matrices = arena_list(job->arena));
    const PlanFacts facts = device_plan_facts(plan);
    if (job->options->profile_path || knobs_count(&job->options->compile.knobs))
        choices->tuning = arena_printf(job->arena, "%s", facts.tuning);
    choices->build = facts.build;
    FOR_EACH (Port, port, job->graph->ports)
        if (port->kind == BF_PARAMETER_SPARSE)
            g_ptr_array_add(choices->matrices, ARENA_NEW(job->arena, MatrixChoice, port->name,
                                                         device_describe_sparse(plan, port_at)));
    return choices;
}

const Problem *job_problem(const Job *job, const PlanChoices *choices) {
    SparseFigures *matrices = ARENA_ARRAY(job->arena, SparseFigures, job->graph->ports->len);
    guint count = 0;
    FOR_EACH (Port, port, job->graph->ports) {
        if (port->kind != BF_PARAMETER_SPARSE)
            continue;
        const MatrixChoice *choice = choices ? choices->matrices->pdata[count++] : NULL;
        matrices[port_at] =
            sparse_figures(job->arguments[port_at].sparse, port->type, choice ? &choice->description : NULL);
    }
    return ARENA_NEW(job->arena, Problem, argument_port_values(job->arena, job->graph, job->arguments),
                     matrices);
}

void job_print_prediction(const Job *job, const PlanChoices *choices, const char *name) {
    const Export *export = build_taken(job->compilation->exports->pdata[0], choices);
    const Forecast forecast = forecast_export(job->arena, export, NULL, job_problem(job, choices));
    const Alternative *taken =
        forecast_of_team(&forecast, export->resident ? choices->taken.team : BF_TEAM_STREAMING);
    if (job->options->per && !forecast.loop)
        return;
    printf("%s%s_us = %.2f  # %s%s on an %s\n", name, forecast.loop && !job->options->per ? "_turn" : "",
           taken->cost.seconds * 1e6, taken->cost.is_bound ? "at most, for " : "for ",
           forecast.loop
               ? arena_printf(job->arena, "a turn of the loop at %s", place_text(job->arena, *forecast.loop))
               : "a call",
           taken->model.card->name);
}
