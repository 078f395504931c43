#include "schedule/steps.h"

static void print_buffer(GString *out, const char *before, const Buffer *buffer) {
    g_string_append_printf(out, "%s%s@%d", before, buffer->name ? buffer->name : "", buffer->index);
}

static void print_work(GString *out, const Schedule *schedule, const Task *task) {
    Arena *arena = schedule->graph->arena;
    g_string_append_printf(out, "%s%s", task->kind == TASK_SWEEP ? "sweep" : "copy",
                           shape_text(arena, task_shape(task)));
    g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    task_accesses(schedule, task, accesses);
    for (guint i = 0; i < accesses->len; i++) {
        const Access *access = &g_array_index(accesses, Access, i);
        print_buffer(out, arena_printf(arena, "%s %s ", i ? "," : "", access->writes ? "writes" : "reads"),
                     access->buffer);
        g_string_append(out, access->own_rows ? "" : " anywhere");
    }
}

static void print_task(GString *out, const Schedule *schedule, const Task *task) {
    Arena *arena = schedule->graph->arena;
    switch (task->kind) {
    case TASK_SCALAR:
    case TASK_CONTROL:
    case TASK_START_LOOP: node_dump(out, arena, task->node); break;
    case TASK_ALL_REDUCE:
        FOR_EACH (Node, node, task->items)
            g_string_append_printf(out, "%s%s", node_at ? ", " : "all-reduce ", node_label(arena, node));
        g_string_append(out, task->orders_memory ? ", ordering memory" : "");
        break;
    case TASK_SWAP:
        FOR_EACH (Move, move, task->items) {
            print_buffer(out, move_at ? ", " : "swap ", move->to);
            print_buffer(out, " and ", move->from);
        }
        break;
    case TASK_FETCH:
        FOR_EACH (Buffer, buffer, task->items)
            print_buffer(out, buffer_at ? ", " : "fetch ", buffer);
        break;
    case TASK_JUMP:
        jump_dump(out, arena, task->region, 0);
        g_string_truncate(out, out->len - 1);
        if (task->stage != NO_STAGE)
            g_string_append_printf(out, ", at stage %d", task->stage);
        break;
    case TASK_FINISH: g_string_append(out, "write the scalar outputs"); break;
    case TASK_ENTER:
    case TASK_GO:
        g_string_append_printf(out, "%s stage %d%s%s", task->kind == TASK_GO ? "go to" : "enter", task->stage,
                               task->node ? " unless " : "", task->node ? node_label(arena, task->node) : "");
        break;
    default: print_work(out, schedule, task); break;
    }
}

static void dump_tasks(GString *out, const Schedule *schedule, const GPtrArray *tasks, int indent) {
    FOR_EACH (Task, task, tasks) {
        if (task->waits_for) {
            g_string_append_printf(out, "%*s", indent, "");
            print_buffer(out, "barrier for ", task->waits_for);
            g_string_append_c(out, '\n');
        }
        g_string_append_printf(out, "%*s", indent, "");
        print_task(out, schedule, task);
        if (task->exchange)
            g_string_append_printf(out, "; exchange %d%s", task->exchange->index,
                                   task->exchange->overlaps ? ", overlapped" : "");
        g_string_append_c(out, '\n');
        for (int i = 0; i < 2 && task->bodies[i]; i++) {
            if (i == 1)
                g_string_append_printf(out, "%*selse\n", indent, "");
            dump_tasks(out, schedule, task->bodies[i], indent + 4);
        }
    }
}

void schedule_dump(GString *out, const Schedule *schedule) {
    FOR_EACH (Buffer, buffer, schedule->buffers) {
        print_buffer(out, "buffer ", buffer);
        g_string_append_printf(out, ": %s%s%s, %s\n", type_spelling(buffer->type),
                               buffer->is_near ? ", near" : "",
                               buffer->is_near && buffer->is_published ? " and published" : "",
                               buffer->port    ? "the caller's"
                               : buffer->count ? scalar_text(schedule->graph->arena, buffer->count)
                                               : "a thread's own");
    }
    FOR_EACH (Kernel, kernel, schedule->kernels) {
        g_string_append_printf(out, "kernel %u", kernel_at);
        if (kernel->stage != NO_STAGE)
            g_string_append_printf(out, " of stage %d", kernel->stage);
        g_string_append_c(out, '\n');
        dump_tasks(out, schedule, kernel->tasks, 4);
    }
}
