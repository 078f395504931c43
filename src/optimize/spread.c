/* A small turn would leave the team idle between its barriers, so each gets one thread or one warp. Where
   the sizes decide whether turns are small, the loop is kept both ways, and the run chooses. */
#include "optimize/optimize.h"

#include "graph/build.h"

enum {
    MOST_FOR_A_THREAD = 64, /* elements of a turn's largest pass */
    /* About what a warp gets through while the team passes one barrier. In order, each turn has its own. */
    ELEMENTS_A_BARRIER = 256,
    /* On a multiprocessor. The last two bound the memory that groups have for themselves. */
    MOST_THREADS = 2048,
    MOST_WARPS = 32,
    MOST_ELEMENTS = 1 << 17,
};

static Node *scaled(Builder *sizes, Node *size, int factor) {
    return build_binary(sizes, OP_MULTIPLY, size, build_int(sizes, factor));
}

static void add_elements(Builder *sizes, GPtrArray *counts, const Shape *shape) {
    if (shape->rank)
        list_add_once(counts, shape->rank == 2
                                  ? build_binary(sizes, OP_MULTIPLY, shape->capacity[0], shape->capacity[1])
                                  : shape->capacity[0]);
}

static Node *largest_pass(Builder *sizes, const GPtrArray *nodes) {
    g_autoptr(GPtrArray) counts = g_ptr_array_new();
    FOR_EACH (Node, node, nodes) {
        add_elements(sizes, counts, node_domain(node));
        if (node->port)
            list_add_once(counts, size_of_nonzeros(sizes->graph, node->port));
        g_autoptr(GPtrArray) values = g_ptr_array_new();
        g_ptr_array_add(values, node);
        node_add_phis(node, values);
        FOR_EACH (Node, value, values)
            if (!value->spans_turns)
                add_elements(sizes, counts, &value->shape);
    }
    Node *largest = build_int(sizes, 1);
    FOR_EACH (Node, count, counts)
        largest = build_binary(sizes, OP_MAX, largest, count);
    return largest;
}

static Node *most_groups(Builder *sizes, const Node *loop, Node *largest) {
    Node *card = size_of_card(sizes->graph);
    Node *groups = scaled(sizes, card, loop->lanes == 1 ? MOST_THREADS : MOST_WARPS);
    groups = loop->operands[1] ? build_binary(sizes, OP_MIN, groups, loop->operands[1]) : groups;
    if (loop->lanes == 1)
        return groups;
    groups = build_binary(sizes, OP_MIN, groups,
                          build_binary(sizes, OP_DIV, scaled(sizes, card, MOST_ELEMENTS), largest));
    /* None, and so no memory, if even that many would not pay. */
    Node *pays = build_binary(sizes, OP_DIV, scaled(sizes, groups, ELEMENTS_A_BARRIER), largest);
    pays = build_binary(sizes, OP_MAX, pays, build_int(sizes, 0));
    return build_binary(sizes, OP_MULTIPLY, groups, build_binary(sizes, OP_MIN, pays, build_int(sizes, 1)));
}

static void add_arm(Builder *builder, Node *choice, Node *loop) {
    Region *arm = build_enter(builder, choice);
    build_close(builder, loop);
    build_leave(builder);
    arm->target = choice;
    g_ptr_array_extend(arm->values, loop->results, NULL, NULL);
}

static Node *add_scalar(Graph *graph, GPtrArray *nodes, const Node *loop, Op op, Node *a, Node *b) {
    Node *scalar = graph_add_map(graph, loop, op, a, b, NULL);
    scalar->type = op_compares(op) ? BF_BOOL : BF_INT;
    g_ptr_array_add(nodes, scalar);
    return scalar;
}

/* Adds a branch to `nodes` that runs one loop or the other, and takes over the results. */
static void add_choice(Graph *graph, GPtrArray *nodes, Node *spread, Node *in_order, Node *largest) {
    Builder *builder = &(Builder){graph, spread->region, spread->location, spread->call};
    Node *groups = add_scalar(graph, nodes, spread, OP_MIN, spread->operands[0], spread->operands[1]);
    Node *affordable =
        add_scalar(graph, nodes, spread, OP_MULTIPLY, groups, build_int(builder, ELEMENTS_A_BARRIER));
    Node *choice =
        build_open(builder, NODE_IF, add_scalar(graph, nodes, spread, OP_LESS_EQUAL, largest, affordable));
    choice->results = spread->results;
    spread->results = arena_list(graph->arena);
    FOR_EACH (Node, result, choice->results) {
        g_ptr_array_add(spread->results, graph_add(graph, result));
        result->owner = choice;
        result->spans_turns = false;
    }
    add_arm(builder, choice, spread);
    add_arm(builder, choice, in_order);
    g_ptr_array_add(nodes, choice);
}

static bool is_undecided(const Node *node) {
    return node_is_forall(node) && !node->lanes && !node->why_in_order;
}

static void spread(Graph *graph, Aim aim, Arena *scratch, GPtrArray *nodes, Node *loop) {
    Builder *sizes = &(Builder){.graph = graph};
    Node *in_order = graph_clone(graph, loop, arena_table(scratch, NULL, NULL));
    in_order->why_in_order = "they are too large or too few to spread";
    in_order->has_large_turns = true;
    forall_mark_spanning(scratch, loop);
    const GPtrArray *inside = region_all_nodes(scratch, loop->regions[0]);
    Node *largest = largest_pass(sizes, inside);
    loop->lanes = largest->kind == NODE_CONSTANT && largest->value <= MOST_FOR_A_THREAD ? 1 : BF_WARP;
    loop->operands[1] = most_groups(sizes, loop, largest);
    /* With few turns of its own, it had better leave the threads to a forall inside it. */
    FOR_EACH (Node, node, inside)
        if (is_undecided(node)) {
            node->why_in_order = "the forall around it is spread";
            largest = node->operands[1] ? build_binary(sizes, OP_MAX, largest, node->operands[1]) : largest;
        }
    const bool is_intricate = !loop->operands[1]->is_size || !largest->is_size;
    if (is_intricate || aim == AIM_RESIDENT) {
        if (is_intricate)
            in_order->why_in_order = "their sizes are too intricate to work out at create";
        else
            g_ptr_array_add(graph->unspread, loop->operands[1]);
        FOR_EACH (Node, result, loop->results)
            result->replacement = in_order->results->pdata[result_at];
        g_ptr_array_add(nodes, in_order);
    } else if (largest->kind == NODE_CONSTANT && largest->value <= ELEMENTS_A_BARRIER) {
        g_ptr_array_add(nodes, loop);
    } else {
        add_choice(graph, nodes, loop, in_order, largest);
    }
}

/* Returns whether it found any. */
static bool spread_outermost(Graph *graph, Aim aim, Arena *scratch, Region *region) {
    GPtrArray *nodes = arena_list(graph->arena);
    bool found = false;
    FOR_EACH (Node, node, region->nodes) {
        if (is_undecided(node)) {
            spread(graph, aim, scratch, nodes, node);
            found = true;
            continue;
        }
        FOR_EACH_REGION (inner, node)
            found |= spread_outermost(graph, node == graph->prepare ? AIM_STREAMING : aim, scratch, inner);
        g_ptr_array_add(nodes, node);
    }
    region->nodes = nodes;
    return found;
}

void spread_foralls(Graph *graph, Aim aim) {
    g_autoptr(Arena) scratch = arena_create();
    /* All first, since what is known of ints does not carry over to the copy of a loop. */
    const GPtrArray *nodes = region_all_nodes(scratch, graph->top);
    FOR_EACH (Node, node, nodes)
        if (is_undecided(node))
            node->why_in_order = forall_why_in_order(graph->arena, node);
    while (spread_outermost(graph, aim, scratch, graph->top)) {
        graph_index(graph);
        prune_graph(graph);
    }
}
