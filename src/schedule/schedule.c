#include "schedule/steps.h"

static GArray *new_steps(Arena *arena) {
    return arena_adopt(arena, g_array_new(FALSE, FALSE, sizeof(bf_step)), (GDestroyNotify)g_array_unref);
}

Schedule *schedule_fusion(const Fusion *fusion) {
    Arena *arena = fusion->graph->arena;
    Schedule *schedule =
        ARENA_NEW(arena, Schedule, .fusion = fusion, .graph = fusion->graph, .buffers = arena_list(arena),
                  .near = arena_list(arena), .spreads_on_chip = arena_list(arena),
                  .cached = arena_table(arena, NULL, NULL), .counting = arena_table(arena, NULL, NULL),
                  .homes = arena_table(arena, NULL, NULL), .kernels = arena_list(arena),
                  .externs = arena_list(arena), .exchanges = arena_list(arena), .halos = arena_list(arena),
                  .prepare_steps = new_steps(arena), .run_steps = new_steps(arena));
    g_autoptr(Arena) scratch = arena_create();
    Liveness *liveness = liveness_find(scratch, fusion);
    buffers_assign(schedule, liveness);
    tasks_build(schedule, liveness);
    externs_find(schedule);
    exchanges_find(schedule);
    dense_arrange(schedule, schedule->tasks);
    spread_arrange(schedule, schedule->tasks);
    near_choose(schedule);
    barriers_place(schedule);
    kernels_cut(schedule);
    return schedule;
}
