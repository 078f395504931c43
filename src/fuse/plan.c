/* What is known about a region's nodes before any choice is made. */
#include "fuse/plan.h"

Placement *placement_of(const Fuser *fuser, const Node *node) {
    while (fuser->placements->len <= (guint)node->id)
        g_ptr_array_add(fuser->placements, ARENA_NEW(fuser->graph->arena, Placement, 0));
    return fuser->placements->pdata[node->id];
}

static bool is_in_memory(const Fuser *fuser, const Node *array) {
    return array->kind == NODE_PARAMETER || array->kind == NODE_PHI || placement_of(fuser, array)->in_memory;
}

static int compare_positions(const void *a, const void *b) {
    const Node *left = *(Node *const *)a;
    const Node *right = *(Node *const *)b;
    return left->position != right->position ? left->position - right->position : right->id - left->id;
}

static GPtrArray *unfinished_outer_arrays(const Fuser *fuser, const Region *region) {
    Arena *arena = fuser->graph->arena;
    GPtrArray *pending = arena_list(arena);
    GPtrArray *found = arena_list(arena);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_ptr_array_extend(pending, region->free_values, NULL, NULL);
    FOR_EACH (Node, value, pending) {
        if (!node_is_array(value) || is_in_memory(fuser, value) || !g_hash_table_add(seen, value))
            continue;
        g_ptr_array_add(found, value);
        for (int i = 0; i < 3 && value->operands[i]; i++)
            g_ptr_array_add(pending, value->operands[i]);
    }
    g_ptr_array_sort(found, compare_positions);
    return found;
}

/* Jumps and updates need an array in memory. One that has no memory of its own, or that other paths may
   leave unstored, gets a copy. So does each user of one `zeros(n)`, which is quicker to write than to read.
   An extern product needs its operand at one address in every run, so it cannot have the caller's. */
static void require_memory(Plan *plan, Node **place, const Node *user) {
    Node *value = *place;
    const bool may_move = user && user->kind == NODE_EXTERN_PRODUCT && value->kind == NODE_PARAMETER;
    if (!node_is_array(value) || (is_in_memory(plan->fuser, value) && !may_move))
        return;
    const bool is_shared_fill = node_is_fill(value) && value->use_count > 1;
    if (value->region != plan->region || node_is_view(value) || value->kind == NODE_INDEX || is_shared_fill) {
        *place = graph_add_map(plan->fuser->graph, value, OP_COPY, value, NULL, NULL);
        (*place)->region = plan->region;
        (*place)->name = value->name;
        (*place)->overwritten = value->overwritten;
        (*place)->call = user ? user->call : value->call;
        g_ptr_array_add(plan->region->nodes, *place);
    }
    placement_of(plan->fuser, *place)->recompute = false;
}

static void require_memory_of_all(Plan *plan, GPtrArray *values, const Node *user) {
    for (guint i = 0; i < values->len; i++)
        require_memory(plan, (Node **)&values->pdata[i], user);
}

static void add_copies(Plan *plan) {
    const GPtrArray *nodes = plan->region->nodes;
    plan->region->nodes = arena_list(plan->fuser->graph->arena);
    FOR_EACH (Node, node, nodes) {
        if (node->kind == NODE_UPDATE || node->kind == NODE_EXTERN_PRODUCT)
            require_memory(plan, &node->operands[0], node);
        if (node->kind == NODE_LOOP)
            require_memory_of_all(plan, node->initial, node);
        g_ptr_array_add(plan->region->nodes, node);
    }
    require_memory_of_all(plan, plan->region->values, NULL);
}

/* A product with a conjugated or widened matrix reads the matrix itself, however late. */
static bool is_lens(const Plan *plan, const Node *node) {
    return node->shape.rank == 2 && (node_is_map(node, OP_CONJ) || node_is_map(node, OP_CONVERT)) &&
           placement_of(plan->fuser, node)->uses_by_maps == node->use_count;
}

static void note_reader(Plan *plan, Node *reader, Node *operand) {
    Arena *arena = plan->fuser->graph->arena;
    while (is_lens(plan, operand))
        operand = operand->operands[0];
    const Node *source = node_behind_views(operand);
    if (!source->overwritten)
        return;
    Placement *placement = placement_of(plan->fuser, source);
    if (placement->readers_plan != plan)
        placement->readers = arena_list(arena);
    placement->readers_plan = plan;
    const bool is_aligned =
        reader->kind == NODE_MAP && operand->kind == NODE_VIEW && operand->operands[0] == source;
    g_ptr_array_add(placement->readers,
                    ARENA_NEW(arena, Load, reader, is_aligned ? REACH_VIEW : REACH_ANY, operand));
    placement_of(plan->fuser, reader)->fixed = true;
}

static void note_reads(Plan *plan, Node *node) {
    if (node_is_view(node) || is_lens(plan, node))
        return;
    for (int i = node->kind == NODE_UPDATE; i < 3 && node->operands[i]; i++)
        note_reader(plan, node, node->operands[i]);
    FOR_EACH_REGION (region, node)
        FOR_EACH (Node, value, region->free_values)
            note_reader(plan, node, value);
}

/* Every block has those, so it need not wait for one that stores the map. */
static bool is_of_totals(const Node *map) {
    for (int i = 0; i < 3 && map->operands[i]; i++)
        if (node_is_array(map->operands[i]) && map->operands[i]->kind != NODE_TOTALS)
            return false;
    return true;
}

static void judge_map(const Plan *plan, const Node *map, Placement *placement) {
    placement->length = op_info(map->op)->cost;
    placement->arrays_read = arena_list(plan->fuser->graph->arena);
    bool builds_on_stored_map = false;
    bool reads_ghosts = false;
    for (int i = 0; i < 3 && map->operands[i]; i++) {
        Node *operand = map->operands[i];
        const Node *source = node_behind_views(operand);
        const Placement *inner = placement_of(plan->fuser, source);
        reads_ghosts |= operand->reach != NULL; /* which only the sweep over its own rows has */
        if (!node_is_array(operand) || source->kind == NODE_INDEX || source->shape.rank < map->shape.rank)
            continue;
        const bool is_worked_out = source->kind == NODE_MAP && !is_in_memory(plan->fuser, source);
        builds_on_stored_map |= is_worked_out && !inner->cheap;
        placement->length += is_worked_out && inner->cheap ? inner->length + 1 : 0;
        if (is_worked_out && inner->cheap && source == operand)
            FOR_EACH (Node, array, inner->arrays_read)
                list_add_once(placement->arrays_read, array);
        else if (!is_worked_out || inner->arrays_read->len > 0)
            list_add_once(placement->arrays_read, operand);
    }
    /* A resident team works a gathered element out once for each block; any other, once for each nonzero. */
    const bool is_resident = plan->fuser->aim == AIM_RESIDENT;
    const guint most_arrays = is_resident || is_of_totals(map) ? 3 : 1;
    const int longest = is_resident ? 40 : 15;
    placement->cheap = !placement->fixed && !builds_on_stored_map && !reads_ghosts &&
                       placement->arrays_read->len <= most_arrays && placement->length <= longest;
}

/* Without fusion, what one call hands to another goes through memory. */
static void separate_calls(const Plan *plan, const Node *user) {
    GPtrArray *values = arena_list(plan->fuser->graph->arena);
    for (int i = 0; i < 3 && user->operands[i] && !node_is_view(user); i++)
        g_ptr_array_add(values, user->operands[i]);
    FOR_EACH_REGION (region, user)
        g_ptr_array_extend(values, region->free_values, NULL, NULL);
    FOR_EACH (Node, value, values) {
        const Node *source = node_behind_views(value);
        if (source->region == plan->region && (source->call != user->call || node_is_control(user)))
            placement_of(plan->fuser, source)->fixed = true;
    }
}

static void take_on(Plan *plan, const Node *node, int index) {
    Placement *placement = placement_of(plan->fuser, node);
    placement->plan = plan;
    placement->index = index;
    placement->floor = 0;
}

Plan *plan_new(Fuser *fuser, Region *region) {
    Plan *plan =
        ARENA_NEW(fuser->graph->arena, Plan, fuser, region, unfinished_outer_arrays(fuser, region), 0, false);
    FOR_EACH (Node, node, plan->nodes)
        placement_of(fuser, node)->recompute = true;
    FOR_EACH (Node, node, region->nodes) {
        placement_of(fuser, node)->recompute = true;
        placement_of(fuser, node)->uses_by_maps = 0;
        for (int i = 0; i < 3 && node->kind == NODE_MAP && node->operands[i]; i++)
            placement_of(fuser, node->operands[i])->uses_by_maps += node->operands[i]->region == region;
        if (node_thin_matrix(node))
            placement_of(fuser, node->operands[1])->uses_by_maps += node->operands[1]->region == region;
    }
    add_copies(plan);
    g_ptr_array_extend(plan->nodes, region->nodes, NULL, NULL);
    FOR_EACH (Node, node, plan->nodes) {
        take_on(plan, node, (int)node_at);
        if (node_is_control(node))
            FOR_EACH (Node, phi, node->results)
                take_on(plan, phi, (int)node_at);
        note_reads(plan, node);
        if (fuser->aim == AIM_UNFUSED)
            separate_calls(plan, node);
    }
    FOR_EACH (Node, node, plan->nodes) {
        Placement *placement = placement_of(fuser, node);
        if (node->kind == NODE_MAP && node_is_array(node))
            judge_map(plan, node, placement);
        placement->recompute &=
            node->kind == NODE_MAP && !placement->fixed &&
            ((placement->cheap && (placement->arrays_read->len <= 1 || is_of_totals(node))) ||
             node->use_count == 1);
    }
    return plan;
}
