/* A local search that lowers the cost of a region: it delays a node, or recomputes a map, one at a time. */
#include "fuse/plan.h"

#include "cost/cost.h"

enum { MOST_DELAY = 3, MOST_TRIALS = 400, MOST_NODE_TRIALS = 100000 };

/* So that rounding, which may differ between hosts, decides nothing. */
static const double LEAST_GAIN = 1e-12;

/* One step away from the best. */
typedef struct Rival {
    double seconds;
    Placement *placement;
    int floor;
    bool recompute;
} Rival;

typedef struct Search {
    Plan *plan;
    double best;
    int trials_left;
    GArray *rivals; /* if not NULL, trials are listed here, and none is taken */
} Search;

static double seconds_of_phase(const Model *model, const Step *phase) {
    double seconds = 0;
    bool reduces = false;
    bool sweeps_arrays = false;
    FOR_EACH (Sweep, sweep, phase->sweeps) {
        seconds += cost_of_sweep(model, sweep).seconds;
        sweeps_arrays |= sweep->shape.rank > 0;
        FOR_EACH (Node, root, sweep->roots)
            reduces |= root->kind == NODE_REDUCE;
    }
    const bool counts_barrier = sweeps_arrays && model->graph->knobs.of[KNOB_FUSION] != FUSION_LIGHTEST;
    return seconds + (counts_barrier ? cost_of_barrier(model, reduces).seconds : 0);
}

static double seconds_of_plan(Plan *plan) {
    g_autoptr(Arena) scratch = arena_create();
    const Model model = model_typical(plan->fuser->graph);
    GPtrArray **levels = plan_steps(plan, scratch);
    double seconds = 0;
    for (int level = 0; level < plan->level_count; level++)
        FOR_EACH (Step, step, levels[level])
            seconds += step->kind == STEP_PHASE ? seconds_of_phase(&model, step) : 0;
    return seconds;
}

static bool try_choice(Search *search, Placement *placement, int floor, bool recompute) {
    if (search->trials_left <= 0)
        return false;
    search->trials_left--;
    const Placement before = *placement;
    placement->floor = floor;
    placement->recompute = recompute;
    const double seconds = seconds_of_plan(search->plan);
    if (search->rivals) {
        g_array_append_vals(search->rivals, &(Rival){seconds, placement, floor, recompute}, 1);
    } else if (seconds < search->best * (1 - LEAST_GAIN)) {
        search->best = seconds;
        return true;
    }
    placement->floor = before.floor;
    placement->recompute = before.recompute;
    return false;
}

static bool improve_node(Search *search, const Node *node) {
    Plan *plan = search->plan;
    Placement *placement = placement_of(plan->fuser, node);
    if (!node_is_swept(node) || node_is_view(node) || node->kind == NODE_INDEX || placement->fixed)
        return false;
    /* A cheap map from outside may be needed after this region too, so it is not this region's to store. */
    const bool is_map = node->kind == NODE_MAP;
    if (is_map && node->region != plan->region && placement->cheap)
        return false;
    bool improved = is_map && try_choice(search, placement, placement->floor, !placement->recompute);
    if (is_map && placement->recompute && node->use_count == 1 && !list_contains(plan->region->values, node))
        return improved;
    plan_assign_levels(plan);
    const int last = MIN(plan->level_count - 1, placement->level + MOST_DELAY);
    for (int level = placement->level + 1; level <= last; level++)
        improved |= try_choice(search, placement, level, placement->recompute);
    return improved;
}

static Search search_new(Plan *plan) {
    return (Search){plan, seconds_of_plan(plan),
                    MIN(MOST_TRIALS, MOST_NODE_TRIALS / (int)(plan->nodes->len + 1)), NULL};
}

/* Takes the step that costs the least more, or with a higher rank the next. */
static void take_runner_up(Plan *plan, int rank) {
    g_autoptr(GArray) rivals = g_array_new(FALSE, FALSE, sizeof(Rival));
    Search search = search_new(plan);
    search.rivals = rivals;
    FOR_EACH_REVERSED (Node, node, plan->nodes) {
        Placement *placement = placement_of(plan->fuser, node);
        if (placement->floor > 0 && !placement->fixed)
            try_choice(&search, placement, 0, placement->recompute);
        if (search.trials_left > 0)
            improve_node(&search, node);
    }
    const Rival *taken = NULL;
    while (rank-- > 0) {
        const double passed = taken ? taken->seconds : search.best;
        taken = NULL;
        for (guint i = 0; i < rivals->len; i++) {
            const Rival *rival = &g_array_index(rivals, Rival, i);
            if (rival->seconds > passed * (1 + LEAST_GAIN) &&
                (!taken || rival->seconds < taken->seconds * (1 - LEAST_GAIN)))
                taken = rival;
        }
        if (!taken)
            return;
    }
    taken->placement->floor = taken->floor;
    taken->placement->recompute = taken->recompute;
}

/* Work at create, or around a loop, is too small a share of the time for its fusion to show. */
static bool is_busy(const Graph *graph, const Region *region) {
    g_autoptr(Arena) scratch = arena_create();
    const GPtrArray *inside = region_all_nodes(scratch, region);
    bool has_loop = false;
    FOR_EACH (Node, node, inside)
        has_loop |= node->kind == NODE_LOOP;
    return !region_is_inside(region, graph->prepare) && (region_loop_depth(region) > 0 || !has_loop);
}

void plan_improve(Plan *plan) {
    Search search = search_new(plan);
    /* With one level there is no choice: everything is stored or not by need. */
    for (bool improved = plan->level_count > 1; improved;) {
        improved = false;
        FOR_EACH_REVERSED (Node, node, plan->nodes)
            improved |= search.trials_left > 0 && improve_node(&search, node);
    }
    const Graph *graph = plan->fuser->graph;
    if (graph->knobs.of[KNOB_FUSION] > 0 && plan->level_count > 1 && is_busy(graph, plan->region))
        take_runner_up(plan, graph->knobs.of[KNOB_FUSION]);
}
