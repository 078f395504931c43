/* Follows what each buffer holds, to see that every array is in its buffer whenever it is read. */
#include "schedule/schedule.h"

#include <string.h>

typedef struct Verifier {
    const Schedule *schedule;
    Arena *arena;
    size_t bytes;                /* of the contents of all buffers */
    GHashTable *after, *at_head; /* by control node: the contents that all jumps there agree on */
    bool changed;
    const char *problem;
} Verifier;

static void expect_in(Verifier *verifier, Node *const *contents, const Node *array, const Buffer *buffer) {
    if (!verifier->problem && (!buffer || contents[buffer->index] != array))
        verifier->problem =
            arena_printf(verifier->schedule->graph->arena, "%s is not in its buffer when it is read",
                         node_label(verifier->schedule->graph->arena, array));
}

static void follow_sweep(Verifier *verifier, const Sweep *sweep, Node **contents) {
    FOR_EACH (Load, load, sweep->loads)
        expect_in(verifier, contents, load->value, schedule_home(verifier->schedule, load->value));
    FOR_EACH (Node, root, sweep->roots) {
        if (root->kind == NODE_UPDATE)
            expect_in(verifier, contents, root->operands[0], schedule_home(verifier->schedule, root));
        if (node_is_array(root))
            contents[schedule_home(verifier->schedule, root)->index] = root;
    }
}

static void follow_moves(const Verifier *verifier, const Task *task, Node **contents) {
    g_autofree Node **before = g_memdup2(contents, verifier->bytes);
    FOR_EACH (Move, move, task->items) {
        Node *replaced = contents[move->to->index];
        contents[move->to->index] =
            task->kind == TASK_COPY ? before[move->from->index] : contents[move->from->index];
        if (task->kind == TASK_SWAP)
            contents[move->from->index] = replaced;
    }
}

static void hand_over(Verifier *verifier, const GPtrArray *values, const GPtrArray *phis, Node **contents) {
    FOR_EACH (Node, phi, phis)
        if (node_is_array(phi))
            expect_in(verifier, contents, values->pdata[phi_at], schedule_home(verifier->schedule, phi));
    FOR_EACH (Node, phi, phis)
        if (node_is_array(phi))
            contents[schedule_home(verifier->schedule, phi)->index] = phi;
}

/* Forgets what the two do not agree on. */
static bool meet(const Verifier *verifier, GHashTable *table, Node *control, Node *const *contents) {
    Node **agreed = g_hash_table_lookup(table, control);
    bool forgot = false;
    if (!agreed)
        g_hash_table_insert(table, control, arena_copy(verifier->arena, contents, verifier->bytes));
    for (guint i = 0; agreed && i < verifier->schedule->buffers->len; i++)
        if (agreed[i] && agreed[i] != contents[i]) {
            agreed[i] = NULL;
            forgot = true;
        }
    return forgot;
}

static void follow_tasks(Verifier *verifier, const GPtrArray *tasks, Node **contents);

static void follow_control(Verifier *verifier, const Task *task, Node **contents) {
    Node *control = task->node;
    if (control->kind == NODE_LOOP) {
        FOR_EACH (Node, phi, control->carried)
            if (phi->starts_unset)
                contents[schedule_home(verifier->schedule, phi)->index] = control->initial->pdata[phi_at];
        hand_over(verifier, control->initial, control->carried, contents);
        meet(verifier, verifier->at_head, control, contents);
        memcpy(contents, g_hash_table_lookup(verifier->at_head, control), verifier->bytes);
    }
    for (int i = 0; i < 2 && task->bodies[i]; i++) {
        g_autofree Node **in_body = g_memdup2(contents, verifier->bytes);
        follow_tasks(verifier, task->bodies[i], in_body);
    }
    if (g_hash_table_contains(verifier->after, control))
        memcpy(contents, g_hash_table_lookup(verifier->after, control), verifier->bytes);
}

static void follow_tasks(Verifier *verifier, const GPtrArray *tasks, Node **contents) {
    FOR_EACH (Task, task, tasks) {
        if (task->kind == TASK_SWEEP) {
            follow_sweep(verifier, task->sweep, contents);
        } else if (task->kind == TASK_COPY || task->kind == TASK_SWAP) {
            follow_moves(verifier, task, contents);
        } else if (task->kind == TASK_CONTROL) {
            follow_control(verifier, task, contents);
        } else if (task->kind == TASK_JUMP) {
            const Region *region = task->region;
            hand_over(verifier, region->values, region_destinations(region), contents);
            verifier->changed |= meet(verifier, region->repeats ? verifier->at_head : verifier->after,
                                      region->target, contents);
        }
    }
}

const char *schedule_verify(const Schedule *schedule) {
    g_autoptr(Arena) arena = arena_create();
    const guint count = schedule->buffers->len + 1;
    Verifier verifier = {schedule,
                         arena,
                         count * sizeof(Node *),
                         arena_table(arena, NULL, NULL),
                         arena_table(arena, NULL, NULL),
                         .changed = true};
    while (verifier.changed && !verifier.problem) {
        verifier.changed = false;
        Node **contents = ARENA_ARRAY(arena, Node *, count);
        FOR_EACH (Buffer, buffer, schedule->buffers)
            if (buffer->port && buffer->port->read)
                contents[buffer_at] = buffer->port->node;
        follow_tasks(&verifier, schedule->tasks, contents);
    }
    return verifier.problem;
}
