/* Turns fused steps into tasks, with the copies and swaps that the choice of buffers calls for. */
#include "graph/build.h"
#include "schedule/steps.h"

/* Registers for loads in flight. More would spill, since a thread of a full block has 64. */
enum { PRELOAD_BYTES = 96, MOST_UNROLL = 4 };

typedef struct TaskBuilder {
    Schedule *schedule;
    const Liveness *liveness;
    Arena *arena;
    GHashTable *never_read;
} TaskBuilder;

static Task *add_task(const TaskBuilder *builder, GPtrArray *tasks, Task prototype) {
    Task *task = arena_copy(builder->arena, &prototype, sizeof prototype);
    task->stage = NO_STAGE;
    g_ptr_array_add(tasks, task);
    return task;
}

const Shape *task_shape(const Task *task) {
    static const Shape none;
    if (task->kind == TASK_COPY)
        return &((Move *)task->items->pdata[0])->to->shape;
    return task->kind == TASK_SWEEP ? &task->sweep->shape : &none;
}

const Node *task_solve(const Task *task) {
    return task->kind == TASK_SWEEP ? sweep_solve(task->sweep) : NULL;
}

static bool has_thin_products(const Sweep *sweep) {
    FOR_EACH (Load, load, sweep->loads)
        if (load->reach == REACH_ROW)
            return true;
    return false;
}

bool task_sweeps_matrix(const Task *task) {
    return task_shape(task)->rank == 2 ||
           (task->kind == TASK_SWEEP &&
            (sweep_solve(task->sweep) || sweep_totals(task->sweep) || has_thin_products(task->sweep)));
}

static int unroll_for(const TaskBuilder *builder, int bytes_loaded) {
    if (builder->schedule->fusion->aim == AIM_RESIDENT)
        return 1;
    return knob_or(&builder->schedule->graph->knobs, KNOB_UNROLL,
                   CLAMP(PRELOAD_BYTES / MAX(bytes_loaded, 1), 1, MOST_UNROLL));
}

static int unroll_of_sweep(const TaskBuilder *builder, const Sweep *sweep) {
    int bytes = 0;
    if (has_thin_products(sweep))
        return 1;
    FOR_EACH (Node, node, sweep->computed) {
        if (node->port)
            return 1;
        bytes += node->kind == NODE_SHIFT ? type_bytes(node->type) : 0;
    }
    FOR_EACH (Load, load, sweep->loads)
        bytes += MAX(type_bytes(load->value->type), 4);
    return unroll_for(builder, bytes);
}

static void add_copies(const TaskBuilder *builder, GPtrArray *tasks, const GPtrArray *moves) {
    const guint first = tasks->len;
    FOR_EACH (Move, move, moves) {
        Task *copy = NULL;
        for (guint i = first; i < tasks->len; i++)
            if (shapes_equal(task_shape(tasks->pdata[i]), &move->to->shape))
                copy = tasks->pdata[i];
        if (!copy)
            copy = add_task(builder, tasks, (Task){.kind = TASK_COPY, .items = arena_list(builder->arena)});
        g_ptr_array_add(copy->items, move);
        copy->unroll = unroll_for(builder, (int)copy->items->len * type_bytes(BF_F64));
    }
}

static bool moves_touch(const GPtrArray *moves, const Move *move) {
    FOR_EACH (Move, other, moves)
        if (other != move &&
            (other->from == move->from || other->from == move->to || other->to == move->from))
            return true;
    return false;
}

static bool could_swap(const Move *move, const GPtrArray *moves, GHashTable *needed_after) {
    const Shape *to = &move->to->shape;
    const Shape *from = &move->from->shape;
    bool source_is_free = true;
    FOR_EACH_KEY (Stored, stored, needed_after)
        source_is_free &= stored->buffer != move->from;
    FOR_EACH (Move, other, moves)
        source_is_free |= other->to == move->from;
    FOR_EACH (Move, other, moves)
        source_is_free &= other == move || other->from != move->from;
    return source_is_free && move->to->can_swap && move->from->can_swap &&
           to->capacity[0] == from->capacity[0] && to->capacity[1] == from->capacity[1];
}

static void add_swaps(const TaskBuilder *builder, GPtrArray *tasks, const GPtrArray *moves) {
    GPtrArray *swaps = arena_list(builder->arena);
    FOR_EACH (Move, move, moves) {
        if (move->to == move->from)
            continue;
        move->to->swapped = move->from->swapped = true;
        g_ptr_array_add(swaps, move);
        for (guint later = move_at + 1; later < moves->len; later++)
            if (((Move *)moves->pdata[later])->from == move->to)
                ((Move *)moves->pdata[later])->from = move->from;
    }
    if (swaps->len)
        add_task(builder, tasks, (Task){.kind = TASK_SWAP, .items = swaps});
}

/* Brings each array to the buffer of its phi: by trading buffers where that is allowed, else by a copy. */
static void add_moves(const TaskBuilder *builder, GPtrArray *tasks, const GPtrArray *values,
                      const GPtrArray *phis, GHashTable *needed_after) {
    GPtrArray *moves = arena_list(builder->arena);
    bool may_swap = true;
    FOR_EACH (Node, value, values) {
        Buffer *from = schedule_home(builder->schedule, value);
        Buffer *to = schedule_home(builder->schedule, phis->pdata[value_at]);
        /* Each group would swap only its own pointers. */
        may_swap &= from == to ||
                    (from->private_to == to->private_to && !((Node *)phis->pdata[value_at])->spans_turns);
        if (from != to)
            g_ptr_array_add(moves, ARENA_NEW(builder->arena, Move, to, from));
    }
    GPtrArray *copies = arena_list(builder->arena);
    GPtrArray *swaps = arena_list(builder->arena);
    FOR_EACH (Move, move, moves)
        g_ptr_array_add(may_swap && could_swap(move, moves, needed_after) ? swaps : copies, move);
    for (guint settled = 0; settled != copies->len;) {
        settled = copies->len;
        FOR_EACH_REVERSED (Move, move, swaps)
            if (moves_touch(copies, move))
                g_ptr_array_add(copies, g_ptr_array_steal_index(swaps, move_at));
    }
    add_copies(builder, tasks, copies);
    add_swaps(builder, tasks, swaps);
}

static void add_sweep(const TaskBuilder *builder, GPtrArray *tasks, const Sweep *sweep) {
    GPtrArray *copies = arena_list(builder->arena);
    FOR_EACH (Node, root, sweep->roots) {
        Buffer *base = root->kind == NODE_UPDATE ? schedule_home(builder->schedule, root->operands[0]) : NULL;
        if (base && base != schedule_home(builder->schedule, root))
            g_ptr_array_add(copies,
                            ARENA_NEW(builder->arena, Move, schedule_home(builder->schedule, root), base));
    }
    add_copies(builder, tasks, copies);
    add_task(builder, tasks,
             (Task){.kind = TASK_SWEEP, .sweep = sweep, .unroll = unroll_of_sweep(builder, sweep)});
}

static int record_bytes(const GPtrArray *reductions) {
    int bytes = 0;
    FOR_EACH (Node, reduction, reductions)
        bytes += reduction_record_bytes(reduction);
    return bytes;
}

/* The arrays that only give a loop's unset array its shape. */
static void note_never_read(const TaskBuilder *builder, const Node *loop) {
    FOR_EACH (Node, array, loop->initial)
        if (node_is_map(array, OP_COPY) && array->use_count == 1 && array->region == loop->region &&
            ((Node *)loop->carried->pdata[array_at])->starts_unset)
            g_hash_table_add(builder->never_read, array);
}

static bool is_needless(const TaskBuilder *builder, const Sweep *sweep) {
    FOR_EACH (Node, root, sweep->roots)
        if (!g_hash_table_contains(builder->never_read, root))
            return false;
    return true;
}

static void add_phase(TaskBuilder *builder, GPtrArray *tasks, const Step *phase) {
    GPtrArray *reductions = arena_list(builder->arena);
    FOR_EACH (Sweep, sweep, phase->sweeps) {
        if (is_needless(builder, sweep))
            continue;
        add_sweep(builder, tasks, sweep);
        FOR_EACH (Node, root, sweep->roots) {
            if (root->kind == NODE_REDUCE)
                g_ptr_array_add(reductions, root);
            if (record_bytes(reductions) <= BF_RECORD_BYTES)
                continue;
            g_ptr_array_remove(reductions, root);
            add_task(builder, tasks, (Task){.kind = TASK_ALL_REDUCE, .items = reductions});
            reductions = arena_list(builder->arena);
            g_ptr_array_add(reductions, root);
        }
    }
    if (reductions->len)
        add_task(builder, tasks, (Task){.kind = TASK_ALL_REDUCE, .items = reductions});
}

static GPtrArray *tasks_of_sequence(TaskBuilder *builder, const Sequence *sequence) {
    const Liveness *liveness = builder->liveness;
    GPtrArray *tasks = arena_list(builder->arena);
    FOR_EACH (Step, step, sequence->steps)
        if (step->kind != STEP_PHASE && step->node->kind == NODE_LOOP)
            note_never_read(builder, step->node);
    FOR_EACH (Step, step, sequence->steps) {
        if (step->kind == STEP_PHASE) {
            add_phase(builder, tasks, step);
            continue;
        }
        if (step->node->kind == NODE_LOOP)
            add_moves(builder, tasks, step->node->initial, step->node->carried,
                      g_hash_table_lookup(liveness->at_head, step->node));
        Task *task = add_task(
            builder, tasks,
            (Task){.kind = step->kind == STEP_CONTROL ? TASK_CONTROL : TASK_SCALAR, .node = step->node});
        for (int i = 0; i < 2 && step->bodies[i]; i++)
            task->bodies[i] = tasks_of_sequence(builder, step->bodies[i]);
    }
    const Region *region = sequence->region;
    if (region->target) {
        add_moves(builder, tasks, region->values, region_destinations(region),
                  g_hash_table_lookup(region->repeats ? liveness->at_head : liveness->after, region->target));
        add_task(builder, tasks, (Task){.kind = TASK_JUMP, .region = region});
    }
    return tasks;
}

void tasks_build(Schedule *schedule, const Liveness *liveness) {
    Arena *arena = schedule->graph->arena;
    TaskBuilder builder = {schedule, liveness, arena, arena_table(arena, NULL, NULL)};
    schedule->tasks = tasks_of_sequence(&builder, schedule->fusion->top);
    FOR_EACH (Node, output, schedule->graph->run->results)
        if (!node_is_array(output)) {
            add_task(&builder, schedule->tasks, (Task){.kind = TASK_FINISH});
            break;
        }
}
