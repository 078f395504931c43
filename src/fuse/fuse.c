#include "fuse/plan.h"

#include "distribute/distribute.h"

static void set_in_memory(const Fuser *fuser, const Step *step, bool in_memory) {
    if (step->kind == STEP_PHASE)
        FOR_EACH (Sweep, sweep, step->sweeps)
            FOR_EACH (Node, root, sweep->roots)
                placement_of(fuser, root)->in_memory = in_memory;
}

/* Outer regions go first, since an inner one must know what is in memory when it starts. */
static Sequence *fuse_region(Fuser *fuser, Region *region) {
    Arena *arena = fuser->graph->arena;
    Plan *plan = plan_new(fuser, region);
    if (!region_spread_loop(region) && plan_split_sums_across(plan))
        plan = plan_new(fuser, region);
    if (fuser->aim != AIM_UNFUSED)
        plan_improve(plan);
    GPtrArray **levels = plan_steps(plan, arena);
    Sequence *sequence = ARENA_NEW(arena, Sequence, region, arena_list(arena));
    for (int level = 0; level < plan->level_count; level++)
        g_ptr_array_extend(sequence->steps, levels[level], NULL, NULL);
    FOR_EACH (Step, step, sequence->steps) {
        set_in_memory(fuser, step, true);
        for (int i = 0; step->kind == STEP_CONTROL && i < 2 && step->node->regions[i]; i++)
            step->bodies[i] = fuse_region(fuser, step->node->regions[i]);
    }
    FOR_EACH (Step, step, sequence->steps)
        set_in_memory(fuser, step, false);
    return sequence;
}

Fusion *fuse_graph(Graph *graph, Aim aim) {
    if (aim == AIM_STREAMING)
        rewrite_thin_products(graph);
    if (graph->ranks)
        distribute_results(graph);
    Fuser fuser = {.graph = graph, .aim = aim, .placements = arena_list(graph->arena)};
    Fusion *fusion = ARENA_NEW(graph->arena, Fusion, graph, aim, fuse_region(&fuser, graph->top));
    graph_index(graph);
    return fusion;
}
