/* The earliest level for each node, given the choices made so far. */
#include "fuse/plan.h"

typedef struct Clock {
    int after_ordered; /* the level of the last check, exit or loop */
    int after_loop;    /* nothing is done before a loop that the script does after it */
    int call, call_start, latest_sweep;
} Clock;

static const Placement *readiness(const Plan *plan, const Node *value) {
    static const Placement from_the_start;
    const Placement *placement = placement_of(plan->fuser, value);
    return placement->plan == plan ? placement : &from_the_start;
}

static void set_ready(Placement *placement, int level) {
    placement->ready_same = placement->ready_any = placement->ready_on_exit = level;
}

static int level_in_memory(const Plan *plan, const Node *value) {
    const Placement *placement = readiness(plan, value);
    return placement->plan && value->kind == NODE_MAP && node_is_array(value) ? placement->level + 1
                                                                              : placement->ready_any;
}

/* Overwriting an array any sooner would force a copy of it. */
static int level_after_readers(const Plan *plan, const Node *array, const Node *writer) {
    const Placement *placement = placement_of(plan->fuser, array);
    int level = 0;
    if (placement->readers_plan != plan)
        return level;
    FOR_EACH (Load, read, placement->readers) {
        const Placement *reader = placement_of(plan->fuser, read->value);
        if (reader->index >= placement_of(plan->fuser, writer)->index)
            break;
        const bool shares_sweep = writer->kind == NODE_UPDATE && load_matches_update(read, writer);
        level = MAX(level, reader->level + (node_is_swept(read->value) && !shares_sweep));
    }
    return level;
}

static int level_of_control(const Plan *plan, const Node *control) {
    int level = 0;
    FOR_EACH (Node, value, control->initial) {
        level = MAX(level, level_in_memory(plan, value));
        level = MAX(level, level_after_readers(plan, value, control));
    }
    FOR_EACH_REGION (region, control)
        FOR_EACH (Node, value, region->free_values) {
            const Placement *ready = readiness(plan, value);
            level = MAX(level, region_is_exit(region) ? ready->ready_on_exit : ready->ready_any);
            if (!region_is_exit(region))
                level = MAX(level, level_after_readers(plan, value, control));
        }
    return level;
}

/* Makes `placement` wait for the same element of `operand`. */
static void wait_for_element(Placement *placement, const Placement *operand) {
    if (operand->ready_same > placement->ready_same) {
        placement->ready_same = operand->ready_same;
        placement->products = operand->products;
    } else if (operand->ready_same == placement->ready_same &&
               !products_join(&placement->products, &operand->products)) {
        placement->ready_same++;
        placement->products.count = 0;
    }
}

/* What a sum along a panel's lines gives can be spread over that panel without waiting for other threads. */
static void place_view(const Plan *plan, const Node *view, Placement *placement, int scalars_ready) {
    const Placement *source = readiness(plan, view->operands[0]);
    const Node *sum = products_panel(&source->products);
    if (!sum || !view_spreads_over_panel(view, sum) || scalars_ready > source->ready_same ||
        source->ready_any > source->ready_same + 1)
        return;
    placement->level = placement->ready_same = source->ready_same;
    placement->products = source->products;
    placement_of(plan->fuser, sum)->is_reused = true;
}

static void place_product(const Plan *plan, const Node *product, Placement *placement) {
    const Placement *terms = product->kind == NODE_AXIS_SUM ? readiness(plan, product->operands[0]) : NULL;
    const Node *waited_for =
        terms && terms->ready_same == placement->level ? products_panel(&terms->products) : NULL;
    if (waited_for) {
        placement->goes_across = plan->chooses_directions && waited_for->axis != product->axis;
        placement->level++;
        set_ready(placement, placement->level + 1);
    }
    placement->ready_same = placement->level;
    placement->products = (Products){1, {product}};
}

static int stops_behind(const Plan *plan, const Node *map, int level) {
    int stops = 0;
    for (int i = 0; i < 3 && map->operands[i]; i++) {
        const Placement *operand = readiness(plan, map->operands[i]);
        stops = MAX(stops, operand->ready_same >= level ? operand->stops_in_level : 0);
    }
    return stops;
}

static void place_map(const Plan *plan, const Node *map, Placement *placement, int scalars_ready) {
    enum { LONGEST_ON_EXIT = 24 }; /* or each of many exits would repeat the work of all before it */
    placement->ready_same = placement->ready_any = placement->ready_on_exit = scalars_ready;
    placement->exit_length = 1;
    for (int i = 0; i < 3 && map->operands[i]; i++) {
        const Placement *operand = readiness(plan, map->operands[i]);
        wait_for_element(placement, operand);
        placement->ready_any = MAX(placement->ready_any, operand->ready_any);
        placement->ready_on_exit = MAX(placement->ready_on_exit, operand->ready_on_exit);
        placement->exit_length += operand->exit_length;
    }
    placement->level = MAX(placement->ready_same, placement->floor);
    placement->ready_any = MAX(placement->ready_any, placement->ready_same);
    placement->ready_on_exit = MAX(placement->ready_on_exit, placement->ready_same);
    if (!placement->cheap)
        placement->ready_any = placement->level + 1;
    placement->stops_exits = placement->fixed || placement->exit_length > LONGEST_ON_EXIT;
    placement->stops_in_level = stops_behind(plan, map, placement->ready_same) + placement->stops_exits;
    if (placement->stops_exits) {
        placement->ready_on_exit = placement->level + 1;
        placement->exit_length = 0;
    }
}

/* For all but array maps: the level that its operands allow. */
static int level_of_operands(const Plan *plan, const Node *node) {
    if (node_is_control(node))
        return level_of_control(plan, node);
    if (!node->operands[0])
        return 0;
    switch (node->kind) {
    case NODE_UPDATE: {
        const int base = node->joins_base ? readiness(plan, node->operands[0])->level
                                          : MAX(level_in_memory(plan, node->operands[0]),
                                                level_after_readers(plan, node->operands[0], node));
        return MAX(base, readiness(plan, node->operands[1])->ready_same);
    }
    case NODE_EXTERN_PRODUCT: return level_in_memory(plan, node->operands[0]);
    case NODE_SOLVE:
        return MAX(readiness(plan, node->operands[0])->ready_any,
                   MAX(readiness(plan, node->operands[1])->ready_any,
                       readiness(plan, node->operands[2])->ready_any));
    case NODE_COLUMN_DOTS: {
        const Placement *weights = readiness(plan, node->operands[0]);
        return MAX(weights->ready_same + (products_panel(&weights->products) != NULL),
                   readiness(plan, node->operands[1])->ready_any);
    }
    case NODE_ROW_DOTS:
    case NODE_SPARSE_PRODUCT:
        return MAX(readiness(plan, node->operands[0])->ready_any,
                   node->operands[1] ? readiness(plan, node->operands[1])->ready_any : 0);
    case NODE_REDUCE:
    case NODE_PARTIAL_SUMS:
    case NODE_AXIS_SUM: return readiness(plan, node->operands[0])->ready_same;
    default: return readiness(plan, node->operands[0])->ready_any;
    }
}

static int level_of_scalars(const Plan *plan, Node *node, const Clock *clock) {
    int level = node->pinned || node->ordered ? clock->after_ordered : 0;
    Node **inputs[MOST_INPUTS];
    for (int i = node_inputs(node, inputs); i-- > 0;)
        if (!node_is_array(*inputs[i]))
            level = MAX(level, readiness(plan, *inputs[i])->ready_any);
    return level;
}

/* Without fusion, each call starts after the sweeps of the one before. */
static int level_of_call(const Node *node, Clock *clock) {
    const bool takes_a_turn = node_is_control(node) || (node_is_swept(node) && !node_is_view(node));
    if (takes_a_turn && (node->call != clock->call || node_is_control(node))) {
        clock->call = node->call;
        clock->call_start = MAX(clock->latest_sweep + 1, clock->after_ordered);
    }
    return takes_a_turn ? clock->call_start : 0;
}

static void place(Plan *plan, Node *node, Clock *clock) {
    Placement *placement = placement_of(plan->fuser, node);
    const bool is_swept = node_is_swept(node);
    int level = MAX(level_of_scalars(plan, node, clock), is_swept ? clock->after_loop : 0);
    if (plan->fuser->aim == AIM_UNFUSED)
        level = MAX(level, level_of_call(node, clock));
    const int scalars_ready = level;
    placement->products.count = 0;
    if (node->kind == NODE_MAP && is_swept) {
        enum { MOST_STOPS = 8 }; /* a chain that ran further ahead of its exits would keep too many arrays */
        place_map(plan, node, placement, level);
        if (placement->stops_in_level > MOST_STOPS && clock->after_ordered > placement->ready_same) {
            placement->products.count = 0;
            place_map(plan, node, placement, clock->after_ordered);
        }
    } else {
        level = MAX(level, level_of_operands(plan, node));
        placement->level = MAX(level, placement->floor);
        set_ready(placement,
                  placement->level + (is_swept && !node_is_view(node) && node->kind != NODE_INDEX));
        if (node_is_product(node))
            place_product(plan, node, placement);
        else if (node_is_view(node))
            place_view(plan, node, placement, scalars_ready);
    }
    if (node_is_control(node))
        FOR_EACH (Node, phi, node->results)
            set_ready(placement_of(plan->fuser, phi), placement->level);
    if (node->ordered)
        clock->after_ordered = placement->level;
    if (node->kind == NODE_LOOP)
        clock->after_loop = placement->level;
    if (is_swept && !node_is_view(node))
        clock->latest_sweep = MAX(clock->latest_sweep, placement->level);
    plan->level_count = MAX(plan->level_count, placement->level + 1);
}

void plan_assign_levels(Plan *plan) {
    Clock clock = {.call = -1, .latest_sweep = -1};
    plan->level_count = 1;
    FOR_EACH (Node, node, plan->nodes)
        place(plan, node, &clock);
}
