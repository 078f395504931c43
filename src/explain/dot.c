/* Prints reports for Graphviz: a box of lines for each pass, a frame around each loop, and an arrow for all
   that one pass hands to another. */
#include "explain/report.h"
#include "explain/words.h"

enum { INDENT = 4, LONGEST_LINE = 72 };

typedef struct Drawing {
    Arena *arena;
    GString *out;
    GString *arrows; /* they follow all frames, or they would pull their ends into one */
    int export, frames;
    const Variant *variant;
    const Item *previous;
} Drawing;

/* Graphviz reads escapes and entities in a label. */
static const char *escaped(const Drawing *drawing, const char *text) {
    GString *label = g_string_append(arena_text(drawing->arena), text);
    g_string_replace(label, "\\", "\\\\", 0);
    g_string_replace(label, "\"", "\\\"", 0);
    g_string_replace(label, "&", "&amp;", 0);
    return label->str;
}

static const char *line_label(const Drawing *drawing, Location line) {
    const char *text = line_text(drawing->arena, line);
    if (g_utf8_strlen(text, -1) > LONGEST_LINE)
        text = arena_printf(drawing->arena, "%.*s...",
                            (int)(g_utf8_offset_to_pointer(text, LONGEST_LINE) - text), text);
    return escaped(drawing, text);
}

static const char *node_name(const Drawing *drawing, const char *kind, const Item *pass) {
    return arena_printf(drawing->arena, "%s_%d_%d", kind, drawing->export, pass->order);
}

/* What is made at create is drawn like an argument, since arrows from there would cross the whole picture. */
static bool is_made_at_create(const Drawing *drawing, const Item *pass) {
    return pass && pass->order < drawing->variant->run.first_pass;
}

static bool hides(const Flow *other, const Flow *flow) {
    const bool same_name = g_strcmp0(other->name, flow->name) == 0;
    if (flow->is_scalar)
        return other->is_scalar && other->to == flow->to &&
               (flow->to ? other->turn == TURN_SAME : same_name) && other->from->order > flow->from->order;
    return flow->turn != TURN_SAME && other->turn == flow->turn && other->from == flow->from && same_name &&
           other->to && flow->to && other->to->order < flow->to->order;
}

/* Of scalars only the last that a pass waits for is drawn, and of a carried array only its first use. */
static bool is_folded(const Drawing *drawing, const Flow *flow) {
    bool is_hidden = flow->from == flow->to || (flow->is_scalar && flow->to && flow->turn != TURN_SAME);
    FOR_EACH (Flow, other, drawing->variant->flows)
        is_hidden = is_hidden || hides(other, flow);
    return is_hidden;
}

static void draw_arguments(const Drawing *drawing, const Item *pass, bool are_inputs, int depth) {
    GPtrArray *names = arena_list(drawing->arena);
    FOR_EACH (Flow, flow, drawing->variant->flows) {
        const bool leaves_create =
            is_made_at_create(drawing, flow->from) && !is_made_at_create(drawing, flow->to);
        if ((are_inputs ? flow->to == pass && (!flow->from || leaves_create)
                        : flow->from == pass && (!flow->to || leaves_create)) &&
            flow->name && (!flow->from || !is_folded(drawing, flow)) &&
            (flow->to || flow->turn != TURN_FIRST))
            name_add_once(names, flow->name);
    }
    if (names->len == 0)
        return;
    const char *name = node_name(drawing, are_inputs ? "in" : "out", pass);
    const char *box = node_name(drawing, "pass", pass);
    g_string_append_printf(drawing->out, "%*s%s [label=\"%s\", shape=ellipse, fillcolor=\"%s\"]\n",
                           depth * INDENT, "", name, escaped(drawing, name_list_text(drawing->arena, names)),
                           are_inputs ? "#eeeeee" : "#d5efd0");
    g_string_append_printf(drawing->out, "%*s{rank=same; %s -> %s [color=gray40]}\n", depth * INDENT, "",
                           are_inputs ? name : box, are_inputs ? box : name);
}

static void draw_arrow(const Drawing *drawing, const Item *from, const Item *to) {
    GPtrArray *names = arena_list(drawing->arena);
    bool is_drawn = false;
    bool has_array = false;
    FOR_EACH (Flow, flow, drawing->variant->flows)
        if (flow->from == from && flow->to == to && !is_folded(drawing, flow)) {
            is_drawn = true;
            has_array |= !flow->is_scalar;
            if (flow->name)
                name_add_once(names, flow->name);
        }
    if (!is_drawn)
        return;
    /* An arrow that goes back is laid out as one that goes on, so that the passes keep their order. */
    const bool goes_back = from->order > to->order;
    g_string_append_printf(
        drawing->arrows, "    %s -> %s [label=\" %s \"%s%s]\n",
        node_name(drawing, "pass", goes_back ? to : from), node_name(drawing, "pass", goes_back ? from : to),
        escaped(drawing, name_list_text(drawing->arena, names)), has_array ? "" : ", style=dashed",
        goes_back ? ", dir=back, color=\"#b26a00\", fontcolor=\"#b26a00\"" : "");
}

static void draw_pass(Drawing *drawing, const Item *pass, int depth) {
    Arena *arena = drawing->arena;
    g_string_append_printf(drawing->out, "%*s%s [group=passes, label=\"pass %s over %s%s\\n", depth * INDENT,
                           "", node_name(drawing, "pass", pass), pass->label, escaped(drawing, pass->shape),
                           pass->callee ? arena_printf(arena, ", by your %s", pass->callee)
                                        : bytes_and_time_text(arena, pass->cost));
    FOR_EACH (Location, line, pass->lines)
        g_string_append_printf(drawing->out, "%s\\l", line_label(drawing, *line));
    if (pass->unstored->len)
        g_string_append_printf(drawing->out, "in registers: %s\\n",
                               escaped(drawing, name_list_text(arena, pass->unstored)));
    g_string_append(drawing->out, "\"]\n");
    draw_arguments(drawing, pass, true, depth);
    draw_arguments(drawing, pass, false, depth);
    GPtrArray *sources = arena_list(arena);
    FOR_EACH (Flow, flow, drawing->variant->flows)
        if (flow->to == pass && flow->from &&
            is_made_at_create(drawing, flow->from) == is_made_at_create(drawing, pass))
            list_add_once(sources, (Item *)flow->from);
    FOR_EACH (Item, source, sources)
        draw_arrow(drawing, source, pass);
    if (drawing->previous)
        g_string_append_printf(drawing->arrows, "    %s -> %s [style=invis]\n",
                               node_name(drawing, "pass", drawing->previous),
                               node_name(drawing, "pass", pass));
    drawing->previous = pass;
}

static void draw_items(Drawing *drawing, const GPtrArray *items, int depth);

static void draw_frame(Drawing *drawing, const char *label, const char *style, const GPtrArray *items,
                       int depth) {
    g_string_append_printf(drawing->out, "%*ssubgraph cluster_%d {\n%*slabel=\"%s\\l\"; %s\n", depth * INDENT,
                           "", drawing->frames++, (depth + 1) * INDENT, "", label, style);
    draw_items(drawing, items, depth + 1);
    g_string_append_printf(drawing->out, "%*s}\n", depth * INDENT, "");
}

/* Copies have no lines, and are left out. */
static void draw_items(Drawing *drawing, const GPtrArray *items, int depth) {
    FOR_EACH (Item, item, items) {
        if (item->kind == ITEM_BARRIER || item->lines->len == 0)
            continue;
        const char *head = line_label(drawing, *(Location *)item->lines->pdata[0]);
        if (item->kind == ITEM_PASS)
            draw_pass(drawing, item, depth);
        else if (item->kind == ITEM_LOOP)
            draw_frame(
                drawing,
                arena_printf(drawing->arena, "%s\\la turn: %s", head, cost_text(drawing->arena, item->cost)),
                "style=bold; color=\"#b26a00\"", item->items, depth);
        else
            draw_frame(drawing, item->kind == ITEM_EXIT ? "on leaving" : "in a branch",
                       "style=dashed; color=gray50", item->items, depth);
    }
}

const char *reports_as_dot(Arena *arena, const GPtrArray *reports) {
    Drawing drawing = {.arena = arena, .out = arena_text(arena), .arrows = arena_text(arena)};
    g_string_append(drawing.out, "digraph blasfuse {\n"
                                 "    graph [fontname=Helvetica, fontsize=11, labeljust=l, ranksep=0.25]\n"
                                 "    node [fontname=Helvetica, fontsize=11, height=0.3, shape=box, "
                                 "style=\"rounded,filled\", fillcolor=\"#dce9f7\"]\n"
                                 "    edge [fontname=Helvetica, fontsize=11, arrowsize=0.7]\n");
    FOR_EACH (Report, report, reports) {
        const Variant *variant = drawing.variant = report->variants->pdata[0];
        const char *symbol = escaped(&drawing, variant->symbol);
        drawing.export = (int)report_at;
        drawing.previous = NULL;
        if (variant->create.items->len)
            draw_frame(&drawing, arena_printf(arena, "%s, at create", symbol), "color=gray70",
                       variant->create.items, 1);
        draw_frame(&drawing, symbol, "color=gray70", variant->run.items, 1);
    }
    g_string_append_printf(drawing.out, "%s}\n", drawing.arrows->str);
    return drawing.out->str;
}
