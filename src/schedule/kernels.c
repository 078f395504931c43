/* Cuts the tasks into kernels. A fused run is one kernel. Otherwise each call gets its own, and control flow
   that spans kernels becomes a stage number in device memory, which small kernels between them set. */
#include "graph/build.h"
#include "schedule/dense.h"
#include "schedule/steps.h"

/* Streaming needs loads in flight; a resident team, a sweep over a matrix, and products that share a
   walk need registers. */
enum { STREAMING_THREADS = 768, RESIDENT_THREADS = 512, ELEMENTS_A_THREAD = 8 };

typedef struct Cutter {
    Schedule *schedule;
    Arena *arena;
    Kernel *kernel; /* the one that tasks are added to, or NULL */
    bool has_work;
    int call;
    int stage, stage_count;
    GHashTable *stage_after, *stage_at_head; /* of the control nodes that span kernels, plus 1 */
} Cutter;

static bool is_team_work(const Task *task) {
    if (task->kind == TASK_ALL_REDUCE || task_shape(task)->rank > 0)
        return true;
    for (int i = 0; i < 2 && task->bodies[i]; i++)
        FOR_EACH (Task, inner, task->bodies[i])
            if (is_team_work(inner))
                return true;
    return false;
}

static Node *threads_for(Builder *sizes, const Task *task) {
    enum { THREADS_FOR_AN_UNKNOWN = 16 };
    const Shape *shape = task_shape(task);
    if (task_is_spread(task))
        return build_binary(sizes, OP_MULTIPLY, task->node->operands[1], build_int(sizes, task->node->lanes));
    if (task_solve(task))
        return build_binary(sizes, OP_MULTIPLY, shape->capacity[0], build_int(sizes, THREADS_FOR_AN_UNKNOWN));
    if (shape->rank < 2 || shape->extent[1]->kind == NODE_PARTIAL_COUNT)
        return shape->rank ? shape->capacity[0] : build_int(sizes, 0);
    Node *elements =
        build_binary(sizes, OP_MULTIPLY, shape_stored_rows(sizes->graph, shape), shape->capacity[1]);
    Node *threads = build_binary(sizes, OP_DIV, elements, build_int(sizes, ELEMENTS_A_THREAD));
    return build_binary(sizes, OP_MAX, threads,
                        build_binary(sizes, OP_MAX, shape->capacity[0], shape->capacity[1]));
}

/* Turns that need much shared memory want more multiprocessors than their threads would fill. */
static Node *threads_for_a_block_each(Builder *sizes, const Task *spread) {
    Node *blocks = build_binary(sizes, OP_MIN, spread->node->operands[1], size_of_card(sizes->graph));
    return build_binary(sizes, OP_MULTIPLY, blocks, build_int(sizes, BF_DENSE_THREADS));
}

static bool gathers_much_at_once(const Sweep *sweep) {
    enum { MOST_BYTES = 16 };
    Node *together[MOST_TOGETHER];
    FOR_EACH (Node, node, sweep->computed)
        if (node->kind == NODE_SPARSE_PRODUCT &&
            sweep_products_led_by(sweep, node, together) * type_bytes(node->type) > MOST_BYTES)
            return true;
    return false;
}

static void make_room_for(Kernel *kernel, const Task *task) {
    if (task->kind == TASK_SWEEP && gathers_much_at_once(task->sweep))
        kernel->most_threads = BF_DENSE_THREADS;
    const Node *solve = task_solve(task);
    if (!task_sweeps_matrix(task))
        return;
    kernel->sweeps_matrices = true;
    kernel->most_threads = BF_DENSE_THREADS;
    kernel->has_barriers |= solve || (task->dense && dense_uses_again(task->dense));
    kernel->shared_bytes = MAX(kernel->shared_bytes, solve ? BF_WARP * BF_WARP * type_bytes(solve->type) : 0);
    kernel->shared_bytes_a_thread =
        MAX(kernel->shared_bytes_a_thread, solve         ? type_bytes(solve->type)
                                           : task->dense ? dense_area(task, NULL, false)
                                                         : thin_area(task->sweep, NULL));
}

static void measure(Graph *graph, Kernel *kernel, const GPtrArray *tasks) {
    Builder *sizes = &(Builder){.graph = graph};
    FOR_EACH (Task, task, tasks) {
        kernel->has_barriers |= task->waits_for || task->kind == TASK_ALL_REDUCE || task->can_fail;
        Node *threads = threads_for(sizes, task);
        make_room_for(kernel, task);
        if (!node_is_constant(threads, 0))
            list_add_once(kernel->work, threads);
        if (task_is_spread(task) && task_keeps_matrices_on_chip(task))
            list_add_once(kernel->work, threads_for_a_block_each(sizes, task));
        for (int i = 0; i < 2 && task->bodies[i] && !task_is_spread(task); i++)
            measure(graph, kernel, task->bodies[i]);
    }
}

static Kernel *add_kernel(Schedule *schedule, GArray *steps, int stage) {
    Arena *arena = schedule->graph->arena;
    const bf_step launch = {BF_STEP_LAUNCH, .operand = (int)schedule->kernels->len};
    g_array_append_val(steps, launch);
    Kernel *kernel = ARENA_NEW(arena, Kernel, .tasks = arena_list(arena), .stage = stage,
                               .most_threads = STREAMING_THREADS, .work = arena_list(arena));
    g_ptr_array_add(schedule->kernels, kernel);
    return kernel;
}

static void open_kernel(Cutter *cutter) {
    GArray *steps = cutter->schedule->run_steps;
    cutter->kernel = add_kernel(cutter->schedule, steps, steps->len ? cutter->stage : NO_STAGE);
    cutter->has_work = false;
}

static void add_steering(Cutter *cutter, Task *task) {
    if (!cutter->kernel || cutter->has_work)
        open_kernel(cutter);
    cutter->kernel->steers = true;
    g_ptr_array_add(cutter->kernel->tasks, task);
}

static void add_team_work(Cutter *cutter, Task *task) {
    const bool starts_call =
        task->kind == TASK_SWEEP && ((Node *)task->sweep->roots->pdata[0])->call != cutter->call;
    if (!cutter->kernel || cutter->kernel->steers || (cutter->has_work && starts_call))
        open_kernel(cutter);
    if (task->kind == TASK_SWEEP)
        cutter->call = ((Node *)task->sweep->roots->pdata[0])->call;
    if (!cutter->has_work)
        task->waits_for = NULL;
    cutter->has_work = true;
    g_ptr_array_add(cutter->kernel->tasks, task);
}

static void go(Cutter *cutter, int stage, Node *unless) {
    add_steering(cutter, ARENA_NEW(cutter->arena, Task, .kind = TASK_GO, .node = unless, .stage = stage));
}

static void begin_stage(Cutter *cutter, int stage) {
    cutter->stage = stage;
    cutter->kernel = NULL;
}

static int new_stage(Cutter *cutter, GHashTable *table, Node *control) {
    if (table)
        g_hash_table_insert(table, control, GINT_TO_POINTER(cutter->stage_count + 1));
    return cutter->stage_count++;
}

static void aim_jumps(const Cutter *cutter, Task *task) {
    if (task->kind == TASK_JUMP)
        task->stage =
            GPOINTER_TO_INT(g_hash_table_lookup(
                task->region->repeats ? cutter->stage_at_head : cutter->stage_after, task->region->target)) -
            1;
    for (int i = 0; i < 2 && task->bodies[i]; i++)
        FOR_EACH (Task, inner, task->bodies[i])
            aim_jumps(cutter, inner);
}

static void cut_tasks(Cutter *cutter, const GPtrArray *tasks);

static void cut_loop(Cutter *cutter, const Task *task) {
    GArray *steps = cutter->schedule->run_steps;
    const int head = new_stage(cutter, cutter->stage_at_head, task->node);
    add_steering(cutter, ARENA_NEW(cutter->arena, Task, .kind = TASK_START_LOOP, .node = task->node));
    go(cutter, head, NULL);
    const guint at = steps->len;
    const bf_step loop = {BF_STEP_LOOP, .operand = head};
    g_array_append_val(steps, loop);
    /* The head is left at once, so that a jump back to it skips the rest of the body. */
    begin_stage(cutter, head);
    const int body = new_stage(cutter, NULL, NULL);
    add_steering(cutter, ARENA_NEW(cutter->arena, Task, .kind = TASK_ENTER, .stage = body));
    cutter->stage = body;
    cut_tasks(cutter, task->bodies[0]);
    g_array_index(steps, bf_step, at).length = (int)(steps->len - at - 1);
}

static bool is_straight(const Node *control) {
    return control->kind == NODE_BLOCK && control->edges->len == 1 &&
           control->edges->pdata[0] == control->regions[0];
}

static bool passes_scalars(const Region *region) {
    FOR_EACH (Node, value, region->values)
        if (!node_is_array(value))
            return true;
    return false;
}

static void cut_control(Cutter *cutter, const Task *task) {
    Node *control = task->node;
    if (is_straight(control) && !passes_scalars(control->regions[0])) {
        GPtrArray *body = arena_adopt(cutter->arena, g_ptr_array_copy(task->bodies[0], NULL, NULL),
                                      (GDestroyNotify)g_ptr_array_unref);
        g_ptr_array_remove_index(body, body->len - 1);
        cut_tasks(cutter, body);
        return;
    }
    const int after = new_stage(cutter, cutter->stage_after, control);
    if (control->kind == NODE_LOOP) {
        cut_loop(cutter, task);
    } else if (control->kind == NODE_IF) {
        const int otherwise = new_stage(cutter, NULL, NULL);
        go(cutter, otherwise, control->operands[0]);
        cut_tasks(cutter, task->bodies[0]);
        begin_stage(cutter, otherwise);
        cut_tasks(cutter, task->bodies[1]);
    } else {
        cut_tasks(cutter, task->bodies[0]);
    }
    begin_stage(cutter, after);
}

static void cut_tasks(Cutter *cutter, const GPtrArray *tasks) {
    FOR_EACH (Task, task, tasks) {
        if (task->kind == TASK_CONTROL && is_team_work(task)) {
            cut_control(cutter, task);
        } else if (task_extern(task)) {
            externs_add_step(cutter->schedule, task, cutter->stage);
            cutter->kernel = NULL;
        } else if (is_team_work(task)) {
            add_team_work(cutter, task);
        } else if (task->kind == TASK_SCALAR && task->node->kind != NODE_CHECK) {
            if (!cutter->kernel)
                open_kernel(cutter);
            g_ptr_array_add(cutter->kernel->tasks, task);
        } else {
            aim_jumps(cutter, task);
            add_steering(cutter, task);
        }
    }
}

/* Each thread of a kernel without barriers needs only one turn at each sweep, unless it sums or gathers.
   Returns how many of the useful threads that turn stands for, at most `rounds`, or 0. */
static int passing_rounds(const GPtrArray *tasks, int rounds) {
    FOR_EACH (Task, task, tasks) {
        const DenseSweep *dense = task->dense;
        if (task_is_spread(task) || (dense && dense_sums(task)))
            return 0;
        if (task->kind == TASK_SWEEP)
            FOR_EACH (Node, node, task->sweep->computed)
                if (node->port)
                    return 0;
        if (dense)
            rounds = MIN(rounds, MAX(dense->kind.tile[0] * dense->kind.tile[1] / ELEMENTS_A_THREAD, 1));
        for (int i = 0; i < 2 && task->bodies[i]; i++)
            rounds = passing_rounds(task->bodies[i], rounds);
    }
    return rounds;
}

static bool multiplies_by_slices(const GPtrArray *tasks) {
    FOR_EACH (Task, task, tasks) {
        if (task->kind == TASK_SWEEP)
            FOR_EACH (Node, node, task->sweep->computed)
                if (node->kind == NODE_SPARSE_PRODUCT)
                    return true;
        for (int i = 0; i < 2 && task->bodies[i]; i++)
            if (multiplies_by_slices(task->bodies[i]))
                return true;
    }
    return false;
}

/* Only sweeps over vectors know of tiles. */
static void apply_knobs(const Schedule *schedule, Kernel *kernel) {
    const Graph *graph = schedule->graph;
    const int threads = knob_or(&graph->knobs, KNOB_THREADS, kernel->most_threads);
    kernel->most_threads = kernel->sweeps_matrices ? MIN(threads, BF_DENSE_THREADS) : threads;
    const int lines = graph->grid_strides[0] ? knob_or(&graph->knobs, KNOB_STENCIL_LINES, 1) : 1;
    const int planes = graph->grid_strides[1] ? knob_or(&graph->knobs, KNOB_STENCIL_PLANES, 1) : 1;
    if (lines * planes == 1 || kernel->is_resident || kernel->sweeps_matrices || schedule->has_spread_loops ||
        kernel->resumes)
        return;
    kernel->stencil_tile[0] = lines;
    kernel->stencil_tile[1] = planes;
    kernel->rounds = 0;
    kernel->can_share_slices = false;
}

void kernels_cut(Schedule *schedule) {
    Graph *graph = schedule->graph;
    Arena *arena = graph->arena;
    GPtrArray *run = arena_list(arena);
    FOR_EACH (Task, task, schedule->tasks) {
        if (task->node != graph->prepare)
            g_ptr_array_add(run, task);
        else if (graph->prepare->results->len || graph->prepare->ordered)
            g_ptr_array_add(add_kernel(schedule, schedule->prepare_steps, NO_STAGE)->tasks, task);
    }
    if (schedule->fusion->aim != AIM_UNFUSED) {
        Kernel *kernel = add_kernel(schedule, schedule->run_steps, NO_STAGE);
        kernel->tasks = run;
        kernel->is_resident = schedule->fusion->aim == AIM_RESIDENT;
        kernel->most_threads = kernel->is_resident ? RESIDENT_THREADS : STREAMING_THREADS;
        externs_add_resumptions(schedule, kernel, schedule->run_steps);
        if (schedule_prepare_kernels(schedule))
            externs_add_resumptions(schedule, schedule->kernels->pdata[0], schedule->prepare_steps);
    } else {
        Cutter cutter = {schedule, arena, .stage_count = 1, .stage_after = arena_table(arena, NULL, NULL),
                         .stage_at_head = arena_table(arena, NULL, NULL)};
        open_kernel(&cutter);
        cut_tasks(&cutter, run);
        schedule->is_staged = true;
    }
    FOR_EACH (Kernel, kernel, schedule->kernels) {
        measure(graph, kernel, kernel->tasks);
        if (kernel->work->len && !kernel->has_barriers && !kernel->is_resident && !schedule->near->len)
            kernel->rounds = passing_rounds(kernel->tasks, BF_PASSING_ROUNDS);
    }
    /* Loops over small problems have a resident variant instead. */
    Kernel *last = list_last(schedule->kernels);
    last->can_share_slices = schedule->fusion->aim == AIM_STREAMING && !schedule->near->len &&
                             !last->sweeps_matrices && !schedule->has_spread_loops && !last->resumes &&
                             multiplies_by_slices(last->tasks);
    if (!schedule->is_staged)
        apply_knobs(schedule, last);
}
