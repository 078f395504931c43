/* Which dense products share a pass over their matrix.

   A sweep sums along the lines of a panel, can finish those sums and work on them, and can then use the
   results on the same panel. A sum across the lines cannot finish in that sweep: it leaves partial sums
   there, which are a small matrix for the next level to sum along. */
#include "fuse/plan.h"

#include "graph/build.h"

enum {
    LONGEST_SHORT_AXIS = 512,
    PARTIALS_A_MULTIPROCESSOR = 8192, /* bf_plan_sweep makes do with whatever room there is */
};

static bool same_panels(const Node *a, const Node *b) {
    if (a->kind != NODE_AXIS_SUM || b->kind != NODE_AXIS_SUM)
        return a->kind != NODE_AXIS_SUM && b->kind != NODE_AXIS_SUM;
    return a->axis == b->axis && shapes_equal(node_domain(a), node_domain(b));
}

bool products_join(Products *products, const Products *more) {
    Products joined = *products;
    if (joined.count && more->count && !same_panels(joined.member[0], more->member[0]))
        return false;
    for (int i = 0; i < more->count; i++) {
        bool is_known = joined.count && more->member[i]->kind != NODE_AXIS_SUM;
        for (int k = 0; k < joined.count; k++)
            is_known |= joined.member[k] == more->member[i];
        if (!is_known && joined.count == MOST_LINE_SUMS)
            return false;
        if (!is_known)
            joined.member[joined.count++] = more->member[i];
    }
    *products = joined;
    return true;
}

const Node *products_panel(const Products *products) {
    return products->count && products->member[0]->kind == NODE_AXIS_SUM ? products->member[0] : NULL;
}

bool size_grows_with_problem(const Node *size) {
    if (size->kind == NODE_MAP)
        return size_grows_with_problem(size->operands[0]) || size_grows_with_problem(size->operands[1]);
    return size->kind == NODE_CONSTANT
               ? size->value > LONGEST_SHORT_AXIS
               : size->port && (size->port->kind == BF_PARAMETER_SIZE || size_is_share(size));
}

static bool is_narrow_band(const Shape *shape) {
    return shape->below && shape->above;
}

/* A few lines of a Krylov basis are as long as the problem, and would never fit on chip. */
const char *panel_why_not_reused(const Node *sum) {
    const Shape *shape = node_domain(sum);
    if (is_narrow_band(shape))
        return "a band has too few elements in a line to sum across lines";
    if (size_grows_with_problem(shape->capacity[sum->axis]) &&
        !size_grows_with_problem(shape->capacity[!sum->axis]))
        return "the matrix has a few long lines, which do not fit on chip";
    return NULL;
}

bool view_spreads_over_panel(const Node *view, const Node *sum) {
    const Window *window = &view->window;
    return view->kind == NODE_VIEW && view->operands[0]->shape.rank == 1 &&
           shapes_equal(&view->shape, node_domain(sum)) &&
           shapes_equal(&view->operands[0]->shape, &sum->shape) && window->axis[0] == !sum->axis &&
           node_is_constant(window->start[0], 0) && node_is_constant(window->step[0], 1) &&
           !panel_why_not_reused(sum);
}

const Node *matrix_behind(const Node *node) {
    enum { MOST_STEPS = 64 };
    const Node *pending[MOST_STEPS + 3] = {node->kind == NODE_UPDATE ? node->operands[1]
                                           : node->kind == NODE_MAP  ? node
                                                                     : node->operands[0]};
    for (int count = 1, steps = 0; count > 0 && count <= MOST_STEPS && steps < MOST_STEPS; steps++) {
        const Node *value = pending[--count];
        if (value->shape.rank < 2 || value->kind == NODE_INDEX)
            continue;
        if (value->kind != NODE_MAP && value->kind != NODE_VIEW)
            return value;
        for (int i = 3; i-- > 0;)
            if (value->operands[i])
                pending[count++] = value->operands[i];
    }
    return NULL;
}

static bool share_a_pass(const Plan *plan, const Node *a, const Node *b) {
    const Placement *of_a = placement_of(plan->fuser, a), *of_b = placement_of(plan->fuser, b);
    return !of_a->goes_across && !of_b->goes_across && of_a->level == of_b->level &&
           shapes_equal(node_domain(a), node_domain(b)) && !is_narrow_band(node_domain(a)) &&
           matrix_behind(a) == matrix_behind(b);
}

/* Sums of one matrix along both axes, none waiting for another, all leave partial sums, so that no thread
   waits. But if one of them is used on its panel, those along its axis are finished there. */
static void pair_independent_sums(Plan *plan, const GPtrArray *sums) {
    g_autoptr(GPtrArray) across = g_ptr_array_new();
    FOR_EACH (Node, sum, sums) {
        const Node *reused = NULL;
        bool has_other_axis = false;
        FOR_EACH (Node, other, sums)
            if (share_a_pass(plan, sum, other)) {
                has_other_axis |= other->axis != sum->axis;
                reused = placement_of(plan->fuser, other)->is_reused ? other : reused;
            }
        if (has_other_axis && (!reused || reused->axis != sum->axis))
            g_ptr_array_add(across, sum);
    }
    FOR_EACH (Node, sum, across)
        placement_of(plan->fuser, sum)->goes_across = true;
}

static Node *partial_capacity(Graph *graph, const Node *sum) {
    Builder *sizes = &(Builder){.graph = graph};
    Node *one = build_int(sizes, 1);
    Node *room =
        build_binary(sizes, OP_MULTIPLY, size_of_card(graph), build_int(sizes, PARTIALS_A_MULTIPROCESSOR));
    Node *affordable =
        build_binary(sizes, OP_DIV, room, build_binary(sizes, OP_MAX, sum->shape.capacity[0], one));
    Node *summed = node_domain(sum)->capacity[sum->axis];
    if (sum->axis == 0) /* each piece of a strip leaves a line */
        affordable = build_binary(sizes, OP_MAX, affordable,
                                  build_binary(sizes, OP_DIV, summed, build_int(sizes, BF_LOWEST_BATCH)));
    return build_binary(sizes, OP_ADD, build_binary(sizes, OP_MIN, affordable, summed), one);
}

static void split(Graph *graph, Node *sum, GPtrArray *nodes) {
    Node *count = graph_add(graph, &(Node){.kind = NODE_PARTIAL_COUNT,
                                           .type = BF_INT,
                                           .name = "partial_count",
                                           .location = sum->location,
                                           .call = sum->call,
                                           .region = sum->region,
                                           .position = sum->position});
    Node *partials = graph_add(graph, sum);
    partials->kind = NODE_PARTIAL_SUMS;
    partials->name = "partial_sums";
    partials->overwritten = false;
    partials->shape = (Shape){.rank = 2,
                              .extent = {sum->shape.extent[0], count},
                              .capacity = {sum->shape.capacity[0], partial_capacity(graph, sum)}};
    sum->operands[0] = partials;
    sum->axis = 1;
    g_ptr_array_add(nodes, count);
    g_ptr_array_add(nodes, partials);
}

bool plan_split_sums_across(Plan *plan) {
    enum { MOST_PAIRED = 64 };
    Graph *graph = plan->fuser->graph;
    plan->chooses_directions = true;
    plan_assign_levels(plan);
    plan->chooses_directions = false;
    g_autoptr(GPtrArray) sums = g_ptr_array_new();
    FOR_EACH (Node, node, plan->region->nodes)
        if (node->kind == NODE_AXIS_SUM && sums->len < MOST_PAIRED)
            g_ptr_array_add(sums, node);
    pair_independent_sums(plan, sums);

    GPtrArray *nodes = arena_list(graph->arena);
    FOR_EACH (Node, node, plan->region->nodes) {
        if (placement_of(plan->fuser, node)->goes_across)
            split(graph, node, nodes);
        g_ptr_array_add(nodes, node);
    }
    const bool changed = nodes->len > plan->region->nodes->len;
    plan->region->nodes = nodes;
    return changed;
}
