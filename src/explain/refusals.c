/* Why a pass is not fused with one before it. The rival is the nearest that it has to wait for, or else the
   nearest over the same elements. */
#include "explain/reporter.h"

#include "schedule/steps.h"

typedef struct Pair {
    const Reporter *reporter;
    const Trail *earlier, *later;
    const GPtrArray *flows; /* into the later */
} Pair;

static const Flow *flow_between(const Pair *pair, bool is_scalar) {
    FOR_EACH (Flow, flow, pair->flows)
        if (flow->from == pair->earlier->item && flow->is_scalar == is_scalar && flow->turn == TURN_SAME)
            return flow;
    return NULL;
}

typedef enum Touch { UNTOUCHED, OWN_ROWS, ANY_ROWS } Touch;

static Touch touch_of(const Pair *pair, const Trail *pass, const Node *array, bool writes) {
    const Schedule *schedule = pair->reporter->schedule;
    g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    task_accesses(schedule, pass->task, accesses);
    Touch touch = UNTOUCHED;
    for (guint i = 0; i < accesses->len; i++) {
        const Access *access = &g_array_index(accesses, Access, i);
        if (access->buffer == schedule_home(schedule, array) && access->writes == writes)
            touch = MAX(touch, access->own_rows ? OWN_ROWS : ANY_ROWS);
    }
    return touch;
}

static bool crosses_threads(Touch a, Touch b) {
    return a != UNTOUCHED && b != UNTOUCHED && (a == ANY_ROWS || b == ANY_ROWS);
}

static const Node *gather_in(const Sweep *sweep) {
    FOR_EACH (Node, node, sweep->computed)
        if (node_gathers(node) && !node_thin_matrix(node))
            return node;
    return NULL;
}

static const char *why_array_must_be_whole(const Pair *pair, const Node *array) {
    Arena *arena = pair->reporter->arena;
    const Sweep *earlier = pair->earlier->task->sweep;
    const Sweep *later = pair->later->task->sweep;
    const char *name = name_or_temporary(array->name);
    if (array->kind == NODE_PARTIAL_SUMS || array->kind == NODE_COLUMN_DOTS)
        return "it adds up the partial sums that each block leaves there";
    if (array->kind == NODE_TOTALS)
        return arena_printf(arena, "it needs all of %s, which each block first adds up for itself", name);
    const Node *gather = touch_of(pair, pair->later, array, false) == ANY_ROWS ? gather_in(later) : NULL;
    if (gather)
        return arena_printf(arena, "%s reads %s at other rows",
                            gather->port ? "a sparse product" : "a stencil", name);
    const char *panels = earlier->along && shapes_equal(&earlier->shape, &later->shape)
                             ? panel_why_not_reused(earlier->along->roots->pdata[0])
                             : NULL;
    return panels ? arena_printf(arena, "it needs all of %s, and %s", name, panels)
                  : arena_printf(arena, "it reads elements of %s that other threads write there", name);
}

/* NULL if the later pass could start before the earlier has ended. */
static const char *why_it_waits(const Pair *pair) {
    Arena *arena = pair->reporter->arena;
    if (pair->earlier->item->callee)
        return "a launch ends before each extern product";
    const Flow *scalar = flow_between(pair, true);
    if (scalar)
        return arena_printf(arena, "it needs %s, which is known only once that pass has ended",
                            scalar->name ? scalar->name : "a scalar");
    FOR_EACH (Node, root, pair->earlier->task->sweep->roots)
        if (flow_between(pair, false) && node_is_array(root) &&
            crosses_threads(touch_of(pair, pair->earlier, root, true),
                            touch_of(pair, pair->later, root, false)))
            return why_array_must_be_whole(pair, root);
    FOR_EACH (Node, root, pair->later->task->sweep->roots) {
        if (root->kind != NODE_UPDATE)
            continue;
        if (list_contains(pair->earlier->task->sweep->roots, root->operands[0]))
            return arena_printf(arena, "it updates %s, which that pass must first store",
                                name_or_temporary(root->name));
        if (crosses_threads(touch_of(pair, pair->earlier, root, false),
                            touch_of(pair, pair->later, root, true)))
            return arena_printf(arena, "it overwrites elements of %s that other threads read there",
                                name_or_temporary(root->name));
    }
    return NULL;
}

static const Node *test_between(const Pair *pair) {
    const Sweep *sweep = pair->later->task->sweep;
    bool is_pinned = false;
    FOR_EACH (Node, node, sweep->computed)
        is_pinned |= node->pinned;
    FOR_EACH (Node, root, sweep->roots)
        is_pinned |= root->pinned;
    for (const Trail *trail = pair->later; is_pinned && trail != pair->earlier; trail = trail->before)
        if (trail->task->node && trail->task->node->ordered)
            return trail->task->node;
    return NULL;
}

/* An update in place, even of one element, has a place of its own in the order of passes. */
static const char *why_update_is_apart(const Pair *pair) {
    const Sweep *later = pair->later->task->sweep;
    FOR_EACH (Load, load, later->loads)
        if (load->value->kind == NODE_UPDATE && touch_of(pair, pair->earlier, load->value, true))
            return arena_printf(pair->reporter->arena, "it reads %s after an update in place",
                                name_or_temporary(load->value->name));
    FOR_EACH (Node, root, later->roots)
        if (root->kind == NODE_UPDATE && touch_of(pair, pair->earlier, root, false))
            return arena_printf(pair->reporter->arena, "it overwrites %s, which that pass must first read",
                                name_or_temporary(root->name));
    return NULL;
}

/* NULL if nothing forbids it. */
static const char *why_alike_are_apart(const Pair *pair) {
    const Sweep *earlier = pair->earlier->task->sweep;
    const Sweep *later = pair->later->task->sweep;
    const Node *test = test_between(pair);
    const char *update = why_update_is_apart(pair);
    if (task_solve(pair->earlier->task) || task_solve(pair->later->task))
        return "a triangular solve takes a pass of its own";
    if (update)
        return update;
    if (test)
        return arena_printf(pair->reporter->arena, "it is safe only after the test at %s",
                            place_text(pair->reporter->arena, test->location));
    if (earlier->roots->len >= MOST_ROOTS)
        return "that pass has as many results as its registers hold";
    if (earlier->along && later->along && earlier->axis != later->axis) {
        const char *panels = panel_why_not_reused(earlier->along->roots->pdata[0]);
        return arena_printf(pair->reporter->arena, "the two sum along different axes%s%s",
                            panels ? ", and " : "", panels ? panels : "");
    }
    return earlier->along || later->along ? "it cannot share that pass's panels" : NULL;
}

static const char *why_unlike_are_apart(const Pair *pair) {
    const char *shape = pair->earlier->item->shape;
    return arena_printf(pair->reporter->arena, "that pass runs over %s%s",
                        g_str_equal(pair->later->item->shape, shape) ? "another part of " : "", shape);
}

/* Once a pass over the same elements is found, only the rest of its phase could give a better reason. */
static void find_rival(Pair *pair) {
    Item *pass = pair->later->item;
    const Item *alike = NULL;
    for (const Trail *trail = pair->later->before; trail && !trail->encloses; trail = trail->before) {
        if (trail->item && (trail->item->kind != ITEM_PASS || (alike && trail->item->phase != alike->phase)))
            return;
        if (!trail->item || !trail->task->sweep)
            continue;
        pair->earlier = trail;
        const bool is_alike = shapes_equal(task_shape(pair->later->task), task_shape(trail->task));
        const char *reason = why_it_waits(pair);
        reason = !reason && is_alike ? why_alike_are_apart(pair) : reason;
        if (reason || !pass->rival || (is_alike && !alike)) {
            pass->rival = trail->item;
            pass->reason = reason     ? reason
                           : is_alike ? "the search for the cheapest plan left them apart"
                                      : why_unlike_are_apart(pair);
        }
        if (reason)
            return;
        alike = is_alike && !alike ? trail->item : alike;
    }
}

void refusals_explain(const Reporter *reporter, const GPtrArray *flows) {
    GPtrArray **into = ARENA_ARRAY(reporter->arena, GPtrArray *, reporter->passes->len);
    for (guint i = 0; i < reporter->passes->len; i++)
        into[i] = arena_list(reporter->arena);
    FOR_EACH (Flow, flow, flows)
        if (flow->to)
            g_ptr_array_add(into[flow->to->order], flow);
    FOR_EACH (Trail, pass, reporter->passes)
        if (pass->task->sweep && !pass->item->callee)
            find_rival(&(Pair){.reporter = reporter, .later = pass, .flows = into[pass_at]});
}
