#include "fuse/fuse.h"

static int compare_lines(const void *a, const void *b) {
    return locations_compare(*(Location *const *)a, *(Location *const *)b);
}

GPtrArray *nodes_lines(Arena *arena, const GPtrArray *nodes) {
    GPtrArray *all = arena_list(arena);
    FOR_EACH (Node, node, nodes)
        g_ptr_array_add(all, &node->location);
    g_ptr_array_sort(all, compare_lines);
    GPtrArray *lines = arena_list(arena);
    for (guint i = 0; i < all->len; i++)
        if (i == 0 || compare_lines(&all->pdata[i - 1], &all->pdata[i]) != 0)
            g_ptr_array_add(lines, all->pdata[i]);
    return lines;
}

GPtrArray *sweep_lines(Arena *arena, const Sweep *sweep) {
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_ptr_array_extend(nodes, sweep->computed, NULL, NULL);
    g_ptr_array_extend(nodes, sweep->roots, NULL, NULL);
    return nodes_lines(arena, nodes);
}

static void dump_line(GString *out, Arena *arena, const char *prefix, const Node *node, int indent) {
    g_string_append_printf(out, "%*s%s", indent, "", prefix);
    node_dump(out, arena, node);
    g_string_append_c(out, '\n');
}

void sweep_dump(GString *out, Arena *arena, const Sweep *sweep, int indent) {
    static const char *const reaches[] = {[REACH_SAME] = "",
                                          [REACH_VIEW] = " (a slice)",
                                          [REACH_ROW] = " (its rows)",
                                          [REACH_ANY] = " (anywhere)"};
    g_string_append_printf(out, "%*ssweep%s", indent, "", shape_text(arena, &sweep->shape));
    FOR_EACH (Load, load, sweep->loads)
        g_string_append_printf(out, "%s%s%s", load_at ? ", " : " loads ", node_label(arena, load->value),
                               reaches[load->reach]);
    g_string_append_c(out, '\n');
    FOR_EACH (Node, node, sweep->computed)
        dump_line(out, arena, list_contains(sweep->roots, node) ? "store " : "", node, indent + 4);
    FOR_EACH (Node, root, sweep->roots)
        if (!list_contains(sweep->computed, root))
            dump_line(out, arena, "", root, indent + 4);
}

static void dump_sequence(GString *out, Arena *arena, const Sequence *sequence, int indent) {
    FOR_EACH (Step, step, sequence->steps) {
        if (step->kind == STEP_PHASE) {
            g_string_append_printf(out, "%*sphase\n", indent, "");
            FOR_EACH (Sweep, sweep, step->sweeps)
                sweep_dump(out, arena, sweep, indent + 4);
            continue;
        }
        dump_line(out, arena, "", step->node, indent);
        for (int i = 0; i < 2 && step->bodies[i]; i++) {
            if (i == 1)
                g_string_append_printf(out, "%*selse\n", indent, "");
            dump_sequence(out, arena, step->bodies[i], indent + 4);
        }
    }
    jump_dump(out, arena, sequence->region, indent);
}

void fusion_dump(GString *out, const Fusion *fusion) {
    dump_sequence(out, fusion->graph->arena, fusion->top, 0);
}
