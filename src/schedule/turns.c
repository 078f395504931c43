/* What the warps of a spread loop would like in shared memory: their own buffers, and each turn's slices of
   other arrays that a loop within the turn reads again and again. The runtime decides what fits. */
#include "graph/build.h"
#include "schedule/steps.h"

enum { MOST_ARRAYS = 32, TYPICAL_TURNS = 8, HEAVIEST = 1 << 12 };

typedef struct Survey {
    Schedule *schedule;
    Task *spread;
    GPtrArray *loops; /* Task, around the current one and within the turn, outermost first */
    GArray *accesses;
} Survey;

Node *turn_column_step(Graph *graph, const Shape *shape) {
    Builder *sizes = &(Builder){.graph = graph};
    Node *two = build_int(sizes, 2);
    Node *even = build_binary(sizes, OP_MULTIPLY, build_binary(sizes, OP_DIV, shape->capacity[0], two), two);
    return build_binary(sizes, OP_ADD, even, build_int(sizes, 1));
}

static TurnArray *turn_array(const Survey *survey, const Buffer *buffer, const Node *slice) {
    Graph *graph = survey->schedule->graph;
    FOR_EACH (TurnArray, known, survey->spread->turn_arrays)
        if (known->buffer == buffer && known->slice == slice)
            return known;
    const Shape *shape = slice ? &slice->shape : &buffer->shape;
    Node *count = !slice             ? buffer->group_count
                  : shape->rank == 1 ? shape->capacity[0]
                                     : build_binary(&(Builder){.graph = graph}, OP_MULTIPLY,
                                                    turn_column_step(graph, shape), shape->capacity[1]);
    g_ptr_array_add(survey->spread->turn_arrays,
                    ARENA_NEW(graph->arena, TurnArray, .buffer = buffer, .slice = slice, .rank = shape->rank,
                              .count = count));
    return list_last(survey->spread->turn_arrays);
}

static bool is_made_in(const Node *value, const Task *loop) {
    return value && region_is_inside(value->region, loop->node);
}

/* One that all turns share is better left to the L1 cache, which holds it once. */
static bool is_slice_of_turn(const Survey *survey, const Load *load) {
    const Node *view = load->view;
    const Buffer *home = schedule_home(survey->schedule, load->value);
    return view && view->operands[0] == load->value && node_is_array(view) &&
           view->shape.rank <= load->value->shape.rank && !shape_is_banded(&view->shape) &&
           !home->private_to && home->storage == STORAGE_PLAIN && !shape_is_banded(&home->shape) &&
           (is_made_in(view->window.start[0], survey->spread) ||
            is_made_in(view->window.start[1], survey->spread));
}

static bool follows_range_check(const Node *view, const Region *region) {
    FOR_EACH (Node, node, region->nodes) {
        if (node->kind == NODE_CHECK && node->check->status == BF_OUT_OF_RANGE &&
            node->position < view->position)
            return true;
        FOR_EACH_REGION (inner, node)
            if (follows_range_check(view, inner))
                return true;
    }
    return false;
}

static bool can_be_had_before(Node *view, const Task *loop) {
    bool can = !is_made_in(view, loop) || !follows_range_check(view, loop->node->regions[0]);
    Node **inputs[MOST_INPUTS];
    for (int i = node_inputs(view, inputs); i-- > 0;)
        can &= !is_made_in(*inputs[i], loop);
    return can;
}

static void note_slice(const Survey *survey, const Load *load, int weight) {
    FOR_EACH (Task, loop, survey->loops) {
        if (!can_be_had_before((Node *)load->view, loop))
            continue;
        TurnArray *array = turn_array(survey, schedule_home(survey->schedule, load->value), load->view);
        array->weight += weight;
        loop->turn_arrays =
            loop->turn_arrays ? loop->turn_arrays : arena_list(survey->schedule->graph->arena);
        list_add_once(loop->turn_arrays, array);
        return;
    }
}

static void survey_tasks(const Survey *survey, const GPtrArray *tasks, int weight) {
    FOR_EACH (Task, task, tasks) {
        g_array_set_size(survey->accesses, 0);
        task_accesses(survey->schedule, task, survey->accesses);
        for (guint i = 0; i < survey->accesses->len; i++) {
            const Access *access = &g_array_index(survey->accesses, Access, i);
            if (access->buffer->private_to)
                turn_array(survey, access->buffer, NULL)->weight += (access->own_rows ? 1 : 4) * weight;
        }
        if (task->kind == TASK_SWEEP)
            FOR_EACH (Load, load, task->sweep->loads)
                if (is_slice_of_turn(survey, load))
                    note_slice(survey, load, weight);
        const bool is_loop = task->kind == TASK_CONTROL && task->node->kind == NODE_LOOP;
        if (is_loop)
            g_ptr_array_add(survey->loops, task);
        for (int i = 0; i < 2 && task->bodies[i]; i++)
            survey_tasks(survey, task->bodies[i], is_loop ? MIN(weight * TYPICAL_TURNS, HEAVIEST) : weight);
        if (is_loop)
            g_ptr_array_remove_index(survey->loops, survey->loops->len - 1);
    }
}

/* Vectors save the most for their bytes. */
static int compare_savings(const void *a, const void *b) {
    const TurnArray *left = *(TurnArray *const *)a;
    const TurnArray *right = *(TurnArray *const *)b;
    return left->rank != right->rank ? left->rank - right->rank : right->weight - left->weight;
}

void turns_choose_arrays(Schedule *schedule, Task *spread) {
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    spread->turn_arrays = arena_list(schedule->graph->arena);
    survey_tasks(&(Survey){schedule, spread, loops, accesses}, spread->bodies[0], 1);
    g_ptr_array_sort(spread->turn_arrays, compare_savings);
    g_ptr_array_set_size(spread->turn_arrays, MIN((int)spread->turn_arrays->len, MOST_ARRAYS));
    if (spread->turn_arrays->len)
        g_ptr_array_add(schedule->spreads_on_chip, spread);
    else
        spread->turn_arrays = NULL;
}

bool task_keeps_matrices_on_chip(const Task *spread) {
    return spread->turn_arrays && ((TurnArray *)list_last(spread->turn_arrays))->rank == 2;
}
