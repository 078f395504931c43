/* Graphs and their sizes as text. */
#include "graph/graph.h"

enum { DEEPEST_SCALAR_TEXT = 12 };

static void print_scalar(GString *out, const Node *node, int least_precedence, int depth) {
    if (node->kind == NODE_CONSTANT) {
        g_string_append_printf(out, "%.19Lg", node->value);
        if (type_is_complex(node->type))
            g_string_append_printf(out, "%+.19Lgi", node->imaginary);
    } else if (node->kind == NODE_PARAMETER || (node->name && !node->is_size)) {
        g_string_append(out, node->name);
    } else if (node->kind != NODE_MAP || op_info(node->op)->arity != 2 || depth > DEEPEST_SCALAR_TEXT) {
        g_string_append(out, "?");
    } else {
        const OpInfo *info = op_info(node->op);
        const int own = !info->symbol ? 0 : node->op == OP_MULTIPLY ? 2 : 1;
        const bool bracket = !info->symbol || own < least_precedence;
        g_string_append_printf(out, "%s%s", info->symbol ? "" : info->spelling, bracket ? "(" : "");
        print_scalar(out, node->operands[0], own, depth + 1);
        g_string_append_printf(out, own == 1 ? " %s " : "%s", info->symbol ? info->symbol : ", ");
        print_scalar(out, node->operands[1], own ? own + 1 : 0, depth + 1);
        g_string_append(out, bracket ? ")" : "");
    }
}

const char *scalar_text(Arena *arena, const Node *node) {
    GString *text = arena_text(arena);
    print_scalar(text, node, 0, 0);
    return text->str;
}

const char *shape_text(Arena *arena, const Shape *shape) {
    if (shape->rank < 2)
        return shape->rank ? arena_printf(arena, "[%s]", scalar_text(arena, shape->extent[0])) : "";
    return arena_printf(arena, "[%s, %s]", scalar_text(arena, shape->extent[0]),
                        scalar_text(arena, shape->extent[1]));
}

const char *node_label(Arena *arena, const Node *node) {
    if (!node->region)
        return scalar_text(arena, node);
    return arena_printf(arena, "%s%%%d", node->name ? node->name : "", node->id);
}

static void print_labels(GString *out, Arena *arena, const char *before, const GPtrArray *nodes,
                         const char *after) {
    FOR_EACH (Node, node, nodes)
        g_string_append_printf(out, "%s%s", node_at ? ", " : before, node_label(arena, node));
    g_string_append(out, nodes->len ? after : "");
}

static const char *operation_name(const Node *node) {
    static const char *const names[] = {
        [NODE_INDEX] = "index",
        [NODE_VIEW] = "view",
        [NODE_RESHAPE] = "reshape",
        [NODE_SHIFT] = "shift",
        [NODE_UPDATE] = "update",
        [NODE_AXIS_SUM] = "axis_sum",
        [NODE_SPARSE_PRODUCT] = "product",
        [NODE_EXTERN_PRODUCT] = "extern",
        [NODE_CHECK] = "check",
        [NODE_BLOCK] = "block",
        [NODE_SPARSE_DIAGONAL] = "diagonal",
        [NODE_PARTIAL_SUMS] = "partial_sums",
        [NODE_PARTIAL_COUNT] = "partial_count",
        [NODE_ROW_DOTS] = "row_dots",
        [NODE_COLUMN_DOTS] = "column_dots",
        [NODE_TOTALS] = "totals",
        [NODE_SOLVE] = "solve",
        [NODE_IF] = "if",
        [NODE_LOOP] = "loop",
    };
    if (node->kind == NODE_MAP)
        return op_info(node->op)->spelling;
    return node->kind == NODE_REDUCE ? reduction_spelling(node->reduction) : names[node->kind];
}

static void print_window(GString *out, Arena *arena, const Window *window) {
    for (int axis = 0; axis < 2 && window->start[axis]; axis++) {
        g_string_append_printf(out, "%s%s", axis ? ", " : " at ", node_label(arena, window->start[axis]));
        if (window->axis[axis] != AXIS_FIXED)
            g_string_append_printf(out, " + %s*%c", node_label(arena, window->step[axis]),
                                   "ij"[window->axis[axis]]);
    }
}

void node_dump(GString *out, Arena *arena, const Node *node) {
    if (node_is_control(node))
        print_labels(out, arena, "", node->results, " = ");
    else if (node->kind != NODE_CHECK)
        g_string_append_printf(out, "%s: %s%s = ", node_label(arena, node), type_spelling(node->type),
                               shape_text(arena, &node->shape));
    g_string_append(out, operation_name(node));
    if (node_is_control(node))
        g_string_append_printf(out, "%%%d", node->id);
    if (node->port)
        g_string_append_printf(out, " %s%s", node->port->name, node->transposed ? "'" : "");
    for (int i = 0; i < 3 && node->operands[i]; i++)
        g_string_append_printf(out, "%s %s", i ? "," : "", node_label(arena, node->operands[i]));
    if (shape_is_banded(&node->shape))
        g_string_append_printf(out, " within (%s, %s)",
                               node->shape.below ? scalar_text(arena, node->shape.below) : "all",
                               node->shape.above ? scalar_text(arena, node->shape.above) : "all");
    print_window(out, arena, &node->window);
    if (node->kind == NODE_INDEX || node->kind == NODE_AXIS_SUM || node->kind == NODE_PARTIAL_SUMS)
        g_string_append_printf(out, " along %c", "ij"[node->axis]);
    if (node->guard)
        g_string_append_printf(out, " if %s", node_label(arena, node->guard));
    if (node->lanes)
        g_string_append_printf(out, " on groups of %d", node->lanes);
    if (node->kind == NODE_LOOP) {
        print_labels(out, arena, " carries ", node->carried, "");
        print_labels(out, arena, " from ", node->initial, "");
    }
}

void jump_dump(GString *out, Arena *arena, const Region *region, int indent) {
    if (!region->target)
        return;
    g_string_append_printf(out, "%*s%s %%%d", indent, "", region->repeats ? "repeat" : "leave",
                           region->target->id);
    print_labels(out, arena, " with ", region->values, "");
    g_string_append_c(out, '\n');
}

static void dump_region(GString *out, Arena *arena, const Region *region, int indent) {
    FOR_EACH (Node, node, region->nodes) {
        g_string_append_printf(out, "%*s", indent, "");
        node_dump(out, arena, node);
        g_string_append_c(out, '\n');
        FOR_EACH_REGION (inner, node) {
            if (inner == node->regions[1])
                g_string_append_printf(out, "%*selse\n", indent, "");
            dump_region(out, arena, inner, indent + 4);
        }
    }
    jump_dump(out, arena, region, indent);
}

void graph_dump(GString *out, const Graph *graph) {
    FOR_EACH (Requirement, requirement, graph->requirements)
        g_string_append_printf(
            out, "require %s %s %s\n", scalar_text(graph->arena, requirement->left),
            requirement->relation == BF_EQUAL ? "==" : "<=", scalar_text(graph->arena, requirement->right));
    dump_region(out, graph->arena, graph->top, 0);
}
