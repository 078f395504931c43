/* What a spread loop needs around its turns: its groups' own buffers, and whether they can really all run. */
#include "schedule/steps.h"

static void survey(const Schedule *schedule, Task *loop, const GPtrArray *tasks) {
    FOR_EACH (Task, task, tasks) {
        task->spread_in = loop->node;
        loop->can_fail |= task->kind == TASK_SCALAR && task->node->kind == NODE_CHECK;
        if (task->kind == TASK_COPY)
            FOR_EACH (Move, move, task->items)
                loop->has_one_group |= !move->to->private_to;
        if (task->kind == TASK_SWEEP)
            FOR_EACH (Node, root, task->sweep->roots)
                loop->has_one_group |= node_is_array(root) && root->kind != NODE_UPDATE &&
                                       !schedule_home(schedule, root)->private_to;
        for (int i = 0; i < 2 && task->bodies[i]; i++)
            survey(schedule, loop, task->bodies[i]);
    }
}

static bool uses_sparse_matrix(const Node *loop) {
    g_autoptr(Arena) scratch = arena_create();
    const GPtrArray *inside = region_all_nodes(scratch, loop->regions[0]);
    FOR_EACH (Node, node, inside)
        if (node->port)
            return true;
    return false;
}

void spread_arrange(Schedule *schedule, const GPtrArray *tasks) {
    FOR_EACH (Task, task, tasks) {
        for (int i = 0; i < 2 && task->bodies[i]; i++)
            spread_arrange(schedule, task->bodies[i]);
        if (!task_is_spread(task))
            continue;
        survey(schedule, task, task->bodies[0]);
        task->items = arena_list(schedule->graph->arena);
        FOR_EACH (Buffer, buffer, schedule->buffers)
            if (buffer->private_to == task->node)
                g_ptr_array_add(task->items, buffer);
        if (!region_is_inside(task->node->region, schedule->graph->run))
            continue;
        schedule->has_spread_loops = true;
        schedule->spreads_dense_turns |= !uses_sparse_matrix(task->node);
        if (task->node->lanes == BF_WARP)
            turns_choose_arrays(schedule, task);
    }
}
