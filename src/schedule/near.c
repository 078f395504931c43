/* Chooses what a team keeps in shared memory: the vectors whose own rows its loops keep touching, and, if it
   is resident, the matrices that they multiply by. */
#include "schedule/steps.h"

enum { MOST_NEAR_STREAMING = 6, MOST_NEAR_RESIDENT = 12 };

typedef struct Usage {
    int loads, stores; /* of own rows, weighted by the depth of their loop */
    bool refused, is_read_by_others;
} Usage;

typedef struct Survey {
    const Schedule *schedule;
    Usage *usage; /* by buffer */
    GPtrArray *swaps, *repeated_products;
    bool loops_over_vectors, has_matrix_sweeps;
} Survey;

static void survey_sweep(Survey *survey, const Sweep *sweep, int weight) {
    const Schedule *schedule = survey->schedule;
    FOR_EACH (Load, load, sweep->loads) {
        Buffer *buffer = schedule_home(schedule, load->value);
        const bool is_own = load->reach == REACH_SAME && sweep->shape.rank == 1;
        survey->usage[buffer->index].loads += is_own ? weight : 0;
        survey->usage[buffer->index].is_read_by_others |= !is_own;
    }
    FOR_EACH (Node, root, sweep->roots) {
        if (!node_is_array(root))
            continue;
        Usage *usage = &survey->usage[schedule_home(schedule, root)->index];
        usage->stores += weight;
        usage->refused |= root->kind == NODE_UPDATE || node_is_made_whole(root) || sweep->shape.rank == 2;
    }
    FOR_EACH (Node, node, sweep->computed)
        if (node->kind == NODE_SPARSE_PRODUCT && !node_own_values(node) && weight > 0)
            g_ptr_array_add(survey->repeated_products, node);
    survey->loops_over_vectors |= weight > 0 && sweep->shape.rank == 1;
}

/* The groups of a spread loop do not own rows, so they go to memory. */
static void survey_spread(Survey *survey, const GPtrArray *tasks) {
    g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    FOR_EACH (Task, task, tasks) {
        task_accesses(survey->schedule, task, accesses);
        for (int i = 0; i < 2 && task->bodies[i]; i++)
            survey_spread(survey, task->bodies[i]);
    }
    for (guint i = 0; i < accesses->len; i++) {
        const Access *access = &g_array_index(accesses, Access, i);
        survey->usage[access->buffer->index].is_read_by_others = true;
        survey->usage[access->buffer->index].refused |= access->writes;
    }
}

/* An arm that leaves a loop runs only as often as the loop starts. */
static int weight_inside(const Region *region, int weight) {
    enum { TURNS = 8, HEAVIEST = 1 << 12 };
    if (region->owner->kind == NODE_LOOP)
        return CLAMP(weight * TURNS, 1, HEAVIEST);
    const bool leaves_loop = region->target && !region->repeats &&
                             region_loop_depth(region->target->region) < region_loop_depth(region);
    return leaves_loop ? weight / TURNS : weight;
}

/* Its turns are independent and have no barriers to save, so a resident team would only start later. */
static bool is_one_pass_a_turn(const Task *task) {
    if (task->kind != TASK_CONTROL || !task->node->has_large_turns)
        return false;
    int passes = 0;
    FOR_EACH (Task, inner, task->bodies[0])
        passes += inner->kind == TASK_ALL_REDUCE || task_shape(inner)->rank > 0;
    g_autoptr(Arena) scratch = arena_create();
    const GPtrArray *inside = region_all_nodes(scratch, task->node->regions[0]);
    FOR_EACH (Node, node, inside)
        if (node->kind == NODE_LOOP)
            return false;
    return passes == 1 && region_loop_depth(task->node->region) == 0;
}

static void survey_tasks(Survey *survey, const GPtrArray *tasks, int weight) {
    FOR_EACH (Task, task, tasks) {
        if (task_is_spread(task)) {
            survey_spread(survey, task->bodies[0]);
            continue;
        }
        survey->has_matrix_sweeps |= task_sweeps_matrix(task);
        if (task->kind == TASK_SWEEP)
            survey_sweep(survey, task->sweep, weight);
        if (task->kind == TASK_SWAP)
            g_ptr_array_extend(survey->swaps, task->items, NULL, NULL);
        if (task->kind == TASK_COPY)
            FOR_EACH (Move, move, task->items) {
                survey->usage[move->from->index].loads += weight;
                survey->usage[move->to->index].stores += weight;
            }
        const bool looped_before = survey->loops_over_vectors;
        for (int i = 0; i < 2 && task->bodies[i] && task->node != survey->schedule->graph->prepare; i++)
            survey_tasks(survey, task->bodies[i], weight_inside(task->node->regions[i], weight));
        if (is_one_pass_a_turn(task))
            survey->loops_over_vectors = looped_before;
    }
}

static Survey survey_schedule(Arena *arena, const Schedule *schedule) {
    Survey survey = {.schedule = schedule,
                     .usage = ARENA_ARRAY(arena, Usage, schedule->buffers->len),
                     .swaps = arena_list(arena),
                     .repeated_products = arena_list(arena)};
    survey_tasks(&survey, schedule->tasks, 0);
    return survey;
}

bool schedule_could_reside(const Schedule *schedule) {
    g_autoptr(Arena) arena = arena_create();
    const Survey survey = survey_schedule(arena, schedule);
    return schedule->fusion->aim == AIM_STREAMING && survey.loops_over_vectors && !survey.has_matrix_sweeps &&
           !schedule->spreads_dense_turns && schedule->externs->len == 0;
}

static int saving(const Buffer *buffer, const Survey *survey) {
    const Usage *usage = &survey->usage[buffer->index];
    return usage->loads + (buffer->is_published ? 0 : usage->stores);
}

static int compare_savings(const void *a, const void *b, void *survey) {
    return saving(*(Buffer *const *)b, survey) - saving(*(Buffer *const *)a, survey);
}

/* Buffers that trade places must be treated alike. */
static void agree_across_swaps(const Survey *survey) {
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (Move, move, survey->swaps) {
            changed |= move->to->is_near != move->from->is_near ||
                       move->to->is_published != move->from->is_published;
            move->to->is_near = move->from->is_near = move->to->is_near && move->from->is_near;
            move->to->is_published = move->from->is_published =
                move->to->is_published || move->from->is_published;
        }
    }
}

static void add_fetch(Schedule *schedule) {
    Arena *arena = schedule->graph->arena;
    Task *fetch = ARENA_NEW(arena, Task, .kind = TASK_FETCH, .items = arena_list(arena), .stage = NO_STAGE);
    FOR_EACH (Buffer, buffer, schedule->near)
        if (buffer->is_filled && !buffer->is_constant)
            g_ptr_array_add(fetch->items, buffer);
    FOR_EACH (Task, task, schedule->tasks)
        if (task->node == schedule->graph->run && fetch->items->len)
            g_ptr_array_insert(task->bodies[0], 0, fetch);
}

void near_choose(Schedule *schedule) {
    const Aim aim = schedule->fusion->aim;
    if (aim == AIM_UNFUSED || schedule->externs->len) /* nothing on chip outlives a launch */
        return;
    g_autoptr(Arena) arena = arena_create();
    Survey survey = survey_schedule(arena, schedule);
    GPtrArray *candidates = arena_list(arena);
    FOR_EACH (Buffer, buffer, schedule->buffers) {
        const Usage *usage = &survey.usage[buffer_at];
        buffer->is_published = usage->is_read_by_others || buffer->port;
        if (buffer->shape.rank == 1 && buffer->storage == STORAGE_PLAIN && !usage->refused &&
            !buffer->private_to && (saving(buffer, &survey) > 0 || buffer->swapped))
            g_ptr_array_add(candidates, buffer);
    }
    g_ptr_array_sort_with_data(candidates, compare_savings, &survey);
    FOR_EACH (Buffer, buffer, candidates)
        buffer->is_near = buffer_at < (aim == AIM_RESIDENT ? MOST_NEAR_RESIDENT : MOST_NEAR_STREAMING);
    agree_across_swaps(&survey);
    FOR_EACH (Buffer, buffer, candidates) {
        buffer->is_constant = buffer->is_near && aim == AIM_STREAMING && !buffer->port && buffer->is_filled;
        if (buffer->is_near)
            g_ptr_array_add(schedule->near, buffer);
    }
    if (aim == AIM_RESIDENT)
        FOR_EACH (Node, product, survey.repeated_products)
            g_hash_table_add(schedule->cached, product);
    add_fetch(schedule);
}
