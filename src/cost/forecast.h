/* The predicted cost of each way to run an export. */
#ifndef BLASFUSE_COST_FORECAST_H
#define BLASFUSE_COST_FORECAST_H

#include "compiler.h"
#include "cost/cost.h"

typedef struct MatrixChoice {
    const char *name;
    bf_sparse_description description;
} MatrixChoice;

/* What a real plan has chosen. */
typedef struct PlanChoices {
    const char *device;
    bool is_emulated;
    bf_plan_description taken;
    GPtrArray *matrices; /* MatrixChoice */
    const char *tuning;  /* as bf_plan_tuning, or NULL if no variant was asked for */
    int build;           /* as in bf_decision */
} PlanChoices;

/* The build of the export that the plan runs; without a plan, the first. */
static inline const Export *build_taken(const Export *export, const PlanChoices *plan) {
    for (int i = 0; plan && i < plan->build && export->tuned; i++)
        export = export->tuned;
    return export;
}

typedef struct Alternative {
    const char *name; /* of its team, or "no-fuse" */
    const Export *export;
    Model model;
    bool leaves_to_spread; /* so it is not for this problem, and does not count as fitting */
    Cost cost;
} Alternative;

typedef struct Forecast {
    const Location *loop;    /* costs are for a turn of this one; without it, for a run */
    GPtrArray *alternatives; /* Alternative; the first streams */
} Forecast;

const char *team_name(bf_team_kind team);

/* `unfused` may be NULL. */
Forecast forecast_export(Arena *arena, const Export *export, const Export *unfused, const Problem *problem);

const Alternative *forecast_of_team(const Forecast *forecast, bf_team_kind team);

/* That of the export without fusion, or NULL. */
const Alternative *forecast_unfused(const Forecast *forecast);

/* Of the fused alternatives that fit, or only of the resident ones. NULL if there is none. */
const Alternative *forecast_fastest(const Forecast *forecast, bool only_resident);

/* The loop of `model`'s schedule that is the same loop of the script as `loop` of `other`, or NULL. */
const Task *forecast_same_loop(const Model *model, const Model *other, const Task *loop);

#endif
