#include "cost/forecast.h"

const char *team_name(bf_team_kind team) {
    static const char *const names[] = {COMPILER_SCHEDULES};
    return names[team];
}

/* Each compilation reads its imports anew. */
static bool same_place(Location a, Location b) {
    return a.offset == b.offset && g_str_equal(a.source->path, b.source->path);
}

/* A def that is called twice has its loops twice. */
const Task *forecast_same_loop(const Model *model, const Model *other, const Task *loop) {
    g_autoptr(Arena) arena = arena_create();
    const GPtrArray *others = model_loops(arena, other);
    const GPtrArray *own = model_loops(arena, model);
    int earlier = 0;
    for (guint i = 0; i < others->len && others->pdata[i] != loop; i++)
        earlier += same_place(((Task *)others->pdata[i])->node->location, loop->node->location);
    FOR_EACH (Task, candidate, own)
        if (same_place(candidate->node->location, loop->node->location) && earlier-- == 0)
            return candidate;
    return NULL;
}

static void add_alternative(Arena *arena, Forecast *forecast, const Export *export, const Problem *problem,
                            bf_team_kind team) {
    g_ptr_array_add(
        forecast->alternatives,
        ARENA_NEW(arena, Alternative, .name = export->schedule->is_staged ? "no-fuse" : team_name(team),
                  .export = export, .model = model_of_team(arena, export->schedule, problem, team)));
    Alternative *added = list_last(forecast->alternatives);
    FOR_EACH (Node, groups, export->schedule->graph->unspread)
        added->leaves_to_spread |=
            export->program->team == BF_TEAM_RESIDENT && model_size(&added->model, groups) > 0;
    added->model.fits &= !added->leaves_to_spread;
}

Forecast forecast_export(Arena *arena, const Export *export, const Export *unfused, const Problem *problem) {
    Forecast forecast = {.alternatives = arena_list(arena)};
    add_alternative(arena, &forecast, export, problem, BF_TEAM_STREAMING);
    for (bf_team_kind team = BF_TEAM_BLOCK; export->resident && team <= BF_TEAM_GRID; team++)
        add_alternative(arena, &forecast, export->resident, problem, team);
    /* Without fusion a forall is a loop like any other, so its costs would be for other work. */
    if (unfused && !export->schedule->has_spread_loops)
        add_alternative(arena, &forecast, unfused, problem, BF_TEAM_STREAMING);

    const Model *first = &((Alternative *)forecast.alternatives->pdata[0])->model;
    const Task *main_loop = cost_main_loop(first);
    forecast.loop = main_loop ? &main_loop->node->location : NULL;
    FOR_EACH (Alternative, alternative, forecast.alternatives) {
        const Model *model = &alternative->model;
        const Task *loop = main_loop ? forecast_same_loop(model, first, main_loop) : NULL;
        alternative->cost = !main_loop ? cost_of_part(model, model->graph->run)
                            : loop     ? cost_of_turn(model, loop)
                                       : (Cost){.bytes = NAN, .seconds = NAN};
    }
    return forecast;
}

const Alternative *forecast_of_team(const Forecast *forecast, bf_team_kind team) {
    FOR_EACH (Alternative, alternative, forecast->alternatives)
        if (alternative->model.team == team)
            return alternative;
    return NULL;
}

const Alternative *forecast_unfused(const Forecast *forecast) {
    const Alternative *last = list_last(forecast->alternatives);
    return forecast->alternatives->len > 1 && last->export->schedule->is_staged ? last : NULL;
}

/* Without times, the largest team is the one that is most likely to fit. */
const Alternative *forecast_fastest(const Forecast *forecast, bool only_resident) {
    const Alternative *fastest = only_resident ? NULL : forecast->alternatives->pdata[0];
    FOR_EACH (Alternative, alternative, forecast->alternatives)
        if (alternative->model.team != BF_TEAM_STREAMING && alternative->model.fits &&
            (!fastest || !(alternative->cost.seconds >= fastest->cost.seconds)))
            fastest = alternative;
    return fastest;
}
