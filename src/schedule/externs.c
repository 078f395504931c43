/* The steps around extern products and exchanges. A fused kernel stops before each, with a stage that says
   which; the steps do that work, and launch the kernel again. Stages count up in program order, so those of
   a loop are a range. */
#include "schedule/steps.h"

enum { NO_TEST = -1 };

typedef struct Planner {
    Schedule *schedule;
    GArray *steps;
    int stage;       /* the last that was given out */
    bool is_certain; /* that the launch before stops at the next product, so that no test is needed */
    int test;        /* the step whose body that launch ends */
} Planner;

static void list_externs(const GPtrArray *tasks, GPtrArray *externs) {
    FOR_EACH (Task, task, tasks) {
        if (task_extern(task))
            g_ptr_array_add(externs, task);
        for (int i = 0; i < 2 && task->bodies[i]; i++)
            list_externs(task->bodies[i], externs);
    }
}

void externs_find(Schedule *schedule) {
    list_externs(schedule->tasks, schedule->externs);
}

static bf_step *step_at(GArray *steps, int at) {
    return &g_array_index(steps, bf_step, at);
}

static int add_step(GArray *steps, bf_step step) {
    g_array_append_val(steps, step);
    return (int)steps->len - 1;
}

static void end_body(GArray *steps, int at) {
    step_at(steps, at)->length = (int)steps->len - at - 1;
}

static void add_call(Schedule *schedule, const Task *task) {
    guint index = 0;
    g_ptr_array_find(schedule->externs, task, &index);
    add_step(schedule->run_steps, (bf_step){BF_STEP_EXTERN, .operand = (int)index});
}

void externs_add_step(Schedule *schedule, const Task *task, int stage) {
    const int test = add_step(schedule->run_steps, (bf_step){BF_STEP_IF, .operand = stage});
    add_call(schedule, task);
    end_body(schedule->run_steps, test);
}

static void begin_stop(Planner *planner, int stage) {
    if (!planner->is_certain)
        planner->test = add_step(planner->steps, (bf_step){BF_STEP_IF, .operand = stage});
}

static void end_stop(Planner *planner) {
    add_step(planner->steps, *step_at(planner->steps, 0));
    if (planner->test != NO_TEST)
        end_body(planner->steps, planner->test);
    planner->is_certain = true;
}

static void plan_exchange(Planner *planner, Task *task) {
    const Exchange *exchange = task->exchange;
    const bool may_pass = task_may_pass_exchange(task);
    planner->is_certain &= !may_pass;
    task->stage = planner->stage + 1;
    planner->stage += 1 + exchange->overlaps;
    begin_stop(planner, task->stage);
    add_step(planner->steps, (bf_step){BF_STEP_START, .operand = exchange->index});
    if (exchange->overlaps)
        end_stop(planner);
    add_step(planner->steps, (bf_step){BF_STEP_FINISH, .operand = exchange->index});
    end_stop(planner);
    planner->is_certain = !may_pass;
}

/* Products with nothing between them share a stop, which is the first one's. */
static void plan_product(Planner *planner, Task *task, bool follows_product) {
    GArray *steps = planner->steps;
    if (follows_product)
        g_array_set_size(steps, steps->len - 1);
    else
        task->stage = ++planner->stage;
    begin_stop(planner, task->stage);
    add_call(planner->schedule, task);
    end_stop(planner);
}

static void plan_tasks(Planner *planner, const GPtrArray *tasks);

static void plan_loop(Planner *planner, const Task *task) {
    GArray *steps = planner->steps;
    const int first = planner->stage + 1;
    const int loop = add_step(steps, (bf_step){BF_STEP_LOOP, .operand = first});
    planner->is_certain = false;
    plan_tasks(planner, task->bodies[0]);
    if (planner->stage < first) {
        g_array_set_size(steps, loop);
        return;
    }
    /* A body that is all under one test has just had it. */
    if (loop + 2 + step_at(steps, loop + 1)->length == (int)steps->len)
        g_array_remove_index(steps, loop + 1);
    step_at(steps, loop)->span = planner->stage - first;
    end_body(steps, loop);
}

static void plan_control(Planner *planner, const Task *task) {
    const int before = planner->stage;
    const bool was_certain = planner->is_certain;
    if (task->node->kind == NODE_LOOP)
        plan_loop(planner, task);
    for (int i = 0; i < 2 && task->bodies[i] && task->node->kind != NODE_LOOP; i++) {
        planner->is_certain &= task->node->kind == NODE_BLOCK;
        plan_tasks(planner, task->bodies[i]);
        planner->is_certain = false;
    }
    planner->is_certain = was_certain && planner->stage == before;
}

static void plan_tasks(Planner *planner, const GPtrArray *tasks) {
    FOR_EACH (Task, task, tasks) {
        if (task_extern(task))
            plan_product(planner, task, task_at > 0 && task_extern(tasks->pdata[task_at - 1]));
        else if (task->exchange)
            plan_exchange(planner, task);
        else if (task->kind == TASK_CONTROL)
            plan_control(planner, task);
        planner->is_certain &= !(task->node && task->node->ordered);
    }
}

void externs_add_resumptions(Schedule *schedule, Kernel *kernel, GArray *steps) {
    /* A run starts by reporting any failure of the one-time work. */
    Planner planner = {schedule, steps, .is_certain = !schedule->graph->prepare->ordered, .test = NO_TEST};
    plan_tasks(&planner, kernel->tasks);
    kernel->resumes = kernel->has_barriers = planner.stage > 0;
}
