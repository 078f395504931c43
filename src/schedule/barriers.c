/* Puts a barrier wherever a thread would touch what another has touched since the last one. It looks only at
   buffers, so its answer is right whatever fusion chose. */
#include "schedule/steps.h"

#include <string.h>

/* For each buffer, what has happened to it since the last barrier. */
typedef enum Touch { OWN_READ = 1, OWN_WRITE = 2, ANY_READ = 4, ANY_WRITE = 8, COMMON_WRITE = 16 } Touch;
typedef guint8 Touches;

typedef struct Placer {
    const Schedule *schedule;
    Arena *arena;
    guint count;
    GHashTable *after, *at_head, *inside; /* Touches[], by control node */
    GArray *accesses;
    bool changed;
} Placer;

static bool keeps_rows(const Window *window, const Node *array, int sweep_rank) {
    if (sweep_rank == 0)
        return true;
    return sweep_rank == 1 && window->axis[0] == 0 && node_is_constant(window->start[0], 0) &&
           node_is_constant(window->step[0], 1) && (array->shape.rank == 1 || window->axis[1] == AXIS_FIXED);
}

static void add_access(GArray *accesses, const Buffer *buffer, bool writes, bool own_rows) {
    const Access access = {buffer, writes, own_rows, false};
    g_array_append_val(accesses, access);
}

static void sweep_accesses(const Schedule *schedule, const Sweep *sweep, GArray *accesses) {
    const int rank = sweep->shape.rank;
    FOR_EACH (Load, load, sweep->loads)
        add_access(accesses, schedule_home(schedule, load->value), false,
                   rank == 1 &&
                       (load->reach == REACH_SAME || load->reach == REACH_ROW ||
                        (load->reach == REACH_VIEW && keeps_rows(&load->view->window, load->value, rank))));
    FOR_EACH (Node, root, sweep->roots) {
        if (root->kind == NODE_TOTALS)
            g_array_append_vals(accesses, &(Access){schedule_home(schedule, root), true, false, true}, 1);
        else if (node_is_array(root))
            add_access(accesses, schedule_home(schedule, root), true,
                       root->kind == NODE_UPDATE
                           ? keeps_rows(&root->window, root, rank)
                           : rank == 1 && root->kind != NODE_SOLVE && root->kind != NODE_COLUMN_DOTS);
    }
}

void task_accesses(const Schedule *schedule, const Task *task, GArray *accesses) {
    if (task->kind == TASK_SWEEP) {
        sweep_accesses(schedule, task->sweep, accesses);
    } else if (task->kind == TASK_FETCH) {
        FOR_EACH (Buffer, buffer, task->items)
            add_access(accesses, buffer, false, true);
    } else if (task->kind == TASK_COPY) {
        FOR_EACH (Move, move, task->items) {
            add_access(accesses, move->from, false, move->from->shape.rank == 1);
            add_access(accesses, move->to, true, move->to->shape.rank == 1);
        }
    }
}

static Touches touch_of(const Access *access) {
    if (access->by_every_block)
        return COMMON_WRITE;
    return access->own_rows ? (access->writes ? OWN_WRITE : OWN_READ)
                            : (access->writes ? ANY_WRITE : ANY_READ);
}

/* What every block has written, each may read at once; but a slow one might undo a later write. */
static Touches clashing_with(Touches touches) {
    return (touches & (OWN_WRITE | ANY_WRITE | COMMON_WRITE) ? COMMON_WRITE : 0) |
           (touches & (ANY_WRITE | COMMON_WRITE) ? OWN_READ | OWN_WRITE | ANY_READ | ANY_WRITE : 0) |
           (touches & ANY_READ ? OWN_WRITE | ANY_WRITE : 0) |
           (touches & OWN_WRITE ? ANY_READ | ANY_WRITE : 0) | (touches & OWN_READ ? ANY_WRITE : 0);
}

static Touches *touches_for(Placer *placer, GHashTable *table, Node *control) {
    if (!g_hash_table_contains(table, control))
        g_hash_table_insert(table, control, ARENA_ARRAY(placer->arena, Touches, placer->count));
    return g_hash_table_lookup(table, control);
}

static bool join(const Placer *placer, Touches *into, const Touches *more) {
    bool grew = false;
    for (guint i = 0; i < placer->count; i++) {
        grew |= (more[i] & ~into[i]) != 0;
        into[i] |= more[i];
    }
    return grew;
}

static void wait_if_needed(const Placer *placer, Task *task, Touches *pending, const Buffer *buffer,
                           Touches coming) {
    const Touches clash = pending[buffer->index] & clashing_with(coming);
    if (!clash)
        return;
    task->waits_for = buffer;
    task->waits_for_write = clash & (OWN_WRITE | ANY_WRITE | COMMON_WRITE);
    memset(pending, 0, placer->count);
}

/* In a spread loop, a row belongs to whichever group has its turn. A group orders its own buffers itself. */
static void disown_rows(const Placer *placer, Touches *touches) {
    FOR_EACH (Buffer, buffer, placer->schedule->buffers) {
        const Touches own = buffer->private_to ? 0 : touches[buffer_at];
        touches[buffer_at] =
            (own & (OWN_READ | ANY_READ) ? ANY_READ : 0) | (own & (OWN_WRITE | ANY_WRITE) ? ANY_WRITE : 0);
    }
}

/* Works out all that happens inside each control node. */
static void summarise(Placer *placer, const GPtrArray *tasks, Touches *into) {
    FOR_EACH (Task, task, tasks) {
        g_array_set_size(placer->accesses, 0);
        if (!task_extern(task))
            task_accesses(placer->schedule, task, placer->accesses);
        for (guint i = 0; i < placer->accesses->len; i++) {
            const Access *access = &g_array_index(placer->accesses, Access, i);
            into[access->buffer->index] |= touch_of(access);
        }
        for (int i = 0; i < 2 && task->bodies[i]; i++) {
            Touches *inside = touches_for(placer, placer->inside, task->node);
            summarise(placer, task->bodies[i], inside);
            if (task_is_spread(task))
                disown_rows(placer, inside);
            join(placer, into, inside);
        }
    }
}

static void place_in_tasks(Placer *placer, const GPtrArray *tasks, Touches *pending);

static void place_in_control(Placer *placer, Task *task, Touches *pending) {
    Node *control = task->node;
    if (control->kind == NODE_LOOP) {
        /* One barrier before the loop, rather than one in every turn for the sake of the first. */
        const Touches *inside = touches_for(placer, placer->inside, control);
        Touches *at_head = touches_for(placer, placer->at_head, control);
        FOR_EACH (Buffer, buffer, placer->schedule->buffers)
            wait_if_needed(placer, task, pending, buffer, inside[buffer_at]);
        join(placer, pending, task_is_spread(task) ? inside : at_head);
        if (task->can_fail)
            memset(pending, 0, placer->count);
        if (task_is_spread(task))
            return;
    }
    Touches *after = touches_for(placer, placer->after, control);
    memset(after, 0, placer->count);
    for (int i = 0; i < 2 && task->bodies[i]; i++) {
        g_autofree Touches *in_body = g_malloc0(placer->count + 1);
        join(placer, in_body, pending);
        place_in_tasks(placer, task->bodies[i], in_body);
    }
    memcpy(pending, after, placer->count);
    if (control == placer->schedule->graph->prepare)
        memset(pending, 0, placer->count);
}

static void place_before_work(Placer *placer, Task *task, Touches *pending) {
    g_array_set_size(placer->accesses, 0);
    task_accesses(placer->schedule, task, placer->accesses);
    const Access *accesses = (const Access *)(void *)placer->accesses->data;
    for (guint i = 0; i < placer->accesses->len; i++)
        wait_if_needed(placer, task, pending, accesses[i].buffer, touch_of(&accesses[i]));
    for (guint i = 0; i < placer->accesses->len; i++)
        pending[accesses[i].buffer->index] |= touch_of(&accesses[i]);
}

static void place_in_tasks(Placer *placer, const GPtrArray *tasks, Touches *pending) {
    FOR_EACH (Task, task, tasks) {
        task->waits_for = NULL;
        if (task->kind == TASK_CONTROL) {
            place_in_control(placer, task, pending);
        } else if (task_extern(task)) { /* it runs between launches */
            memset(pending, 0, placer->count);
        } else if (task->kind == TASK_ALL_REDUCE) {
            for (guint i = 0; i < placer->count; i++)
                pending[i] &= task->orders_memory ? 0 : OWN_WRITE | ANY_WRITE | COMMON_WRITE;
        } else if (task->kind == TASK_SWAP) {
            FOR_EACH (Move, move, task->items) {
                const Touches of_target = pending[move->to->index];
                pending[move->to->index] = pending[move->from->index];
                pending[move->from->index] = of_target;
            }
        } else if (task->kind == TASK_JUMP) {
            const Region *region = task->region;
            const bool grew =
                join(placer,
                     touches_for(placer, region->repeats ? placer->at_head : placer->after, region->target),
                     pending);
            placer->changed |= grew && region->repeats;
        } else {
            place_before_work(placer, task, pending);
            if (task_solve(task)) /* it ends with a barrier */
                memset(pending, 0, placer->count);
        }
    }
}

static void place_all(const Schedule *schedule) {
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    const guint count = schedule->buffers->len;
    Placer placer = {schedule,
                     arena,
                     count,
                     arena_table(arena, NULL, NULL),
                     arena_table(arena, NULL, NULL),
                     arena_table(arena, NULL, NULL),
                     accesses,
                     .changed = true};
    summarise(&placer, schedule->tasks, ARENA_ARRAY(arena, Touches, count));
    while (placer.changed) {
        placer.changed = false;
        place_in_tasks(&placer, schedule->tasks, ARENA_ARRAY(arena, Touches, count));
    }
}

static void list_tasks(const GPtrArray *tasks, GPtrArray *all) {
    FOR_EACH (Task, task, tasks) {
        g_ptr_array_add(all, task);
        for (int i = 0; i < 2 && task->bodies[i]; i++)
            list_tasks(task->bodies[i], all);
    }
}

/* An all-reduce is quicker if it need not order memory. Each is relieved of that unless a barrier would have
   to make up for it. */
void barriers_place(Schedule *schedule) {
    enum { MOST_TASK_VISITS = 50000 };
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    list_tasks(schedule->tasks, all);
    FOR_EACH (Task, task, all)
        task->orders_memory = task->kind == TASK_ALL_REDUCE;
    place_all(schedule);
    g_autofree bool *waited = g_new(bool, all->len);
    FOR_EACH (Task, task, all)
        waited[task_at] = task->waits_for;
    guint trials = MOST_TASK_VISITS / (all->len * (1 + schedule->buffers->len / 16));
    FOR_EACH (Task, all_reduce, all) {
        if (all_reduce->kind != TASK_ALL_REDUCE || trials == 0)
            continue;
        trials--;
        all_reduce->orders_memory = false;
        place_all(schedule);
        FOR_EACH (Task, task, all)
            all_reduce->orders_memory |= task->waits_for && !waited[task_at];
    }
    place_all(schedule);
}
