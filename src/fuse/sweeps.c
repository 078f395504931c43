/* From levels to sweeps. It works from the last level back, so an array is stored only if something loads it.
 */
#include "fuse/plan.h"

#include "graph/build.h"

typedef struct Walk {
    Plan *plan;
    Arena *arena;
    Sweep *sweep, *whole; /* they differ for the parts of a sweep of rank 2 */
    int level;
    bool for_control;
    GArray *pending; /* Load */
} Walk;

const Node *sweep_solve(const Sweep *sweep) {
    const Node *root = list_last(sweep->roots);
    return root && root->kind == NODE_SOLVE ? root : NULL;
}

const Node *sweep_totals(const Sweep *sweep) {
    const Node *root = list_last(sweep->roots);
    return root && root->kind == NODE_TOTALS ? root : NULL;
}

const Node *sweep_extern(const Sweep *sweep) {
    const Node *root = list_last(sweep->roots);
    return root && root->kind == NODE_EXTERN_PRODUCT ? root : NULL;
}

bool sweep_loads(const Sweep *sweep, const Node *value) {
    FOR_EACH (Load, load, sweep->loads)
        if (load->value == value)
            return true;
    return false;
}

static bool could_share_walk(const Node *a, const Node *b) {
    return a->kind == NODE_SPARSE_PRODUCT && b->kind == a->kind && a->port == b->port &&
           a->transposed == b->transposed && a->type == b->type &&
           product_most_together(a) == product_most_together(b);
}

int sweep_products_led_by(const Sweep *sweep, const Node *product, Node *together[MOST_TOGETHER]) {
    const int most = product_most_together(product);
    int earlier = 0;
    int count = 0;
    FOR_EACH (Node, node, sweep->computed) {
        if (node == product && earlier % most != 0)
            return 0;
        if (!could_share_walk(node, product))
            continue;
        if (node == product || (count > 0 && count < most))
            together[count++] = node;
        earlier++;
    }
    return count;
}

bool sweep_reads_again(const Sweep *sweep, const Load *load) {
    return sweep->along && sweep->again && list_contains(sweep->again->loads, load) &&
           sweep_loads(sweep->along, load->value);
}

bool load_matches_update(const Load *load, const Node *update) {
    return load->reach == REACH_VIEW && windows_equal(&load->view->window, &update->window) &&
           shapes_equal(&load->view->shape, node_domain(update));
}

static void need(Walk *walk, Node *value, Reach reach, const Node *view) {
    if (!node_is_array(value))
        return;
    Placement *placement = placement_of(walk->plan->fuser, value);
    if (placement->visit != walk->plan->fuser->visit)
        placement->visited_reaches = 0;
    placement->visit = walk->plan->fuser->visit;
    /* Each view is visited once, and each brings its own window. */
    if (reach != REACH_VIEW && placement->visited_reaches & 1U << reach)
        return;
    placement->visited_reaches |= 1U << reach;
    const Load load = {value, reach, view};
    g_array_append_val(walk->pending, load);
}

static bool is_worked_out(const Walk *walk, const Load *use) {
    const Node *value = use->value;
    const Placement *placement = placement_of(walk->plan->fuser, value);
    if (placement->plan != walk->plan)
        return false;
    if (value->kind == NODE_MAP)
        return (use->reach == REACH_SAME || placement->cheap) &&
               ((placement->recompute && !(walk->for_control && placement->stops_exits)) ||
                placement->level >= walk->level);
    if (node_is_product(value))
        return placement->level == walk->level;
    return node_is_view(value) || value->kind == NODE_INDEX;
}

static Reach reach_behind_view(const Node *view, Reach reach) {
    if (reach == REACH_ROW)
        return view_keeps_rows(view) ? REACH_ROW : REACH_ANY;
    return reach == REACH_SAME && node_is_array(view) ? REACH_VIEW : REACH_ANY;
}

static void need_operands(Walk *walk, const Node *node, Reach reach) {
    if (node->kind == NODE_VIEW) {
        need(walk, node->operands[0], reach_behind_view(node, reach), node);
    } else if (node_thin_matrix(node)) {
        need(walk, node->operands[0], node->kind == NODE_ROW_DOTS ? REACH_ANY : REACH_SAME, NULL);
        need(walk, node->operands[1], REACH_ROW, NULL);
    } else if (node_gathers(node) || node->kind == NODE_RESHAPE || node_is_made_whole(node)) {
        for (int i = 0; i < 3 && node->operands[i]; i++)
            need(walk, node->operands[i], REACH_ANY, NULL);
    } else {
        for (int i = node->kind == NODE_UPDATE; i < 3 && node->operands[i]; i++)
            need(walk, node->operands[i], reach == REACH_VIEW ? REACH_ANY : reach, NULL);
    }
}

/* Whether another part of the sweep provides the value. */
static bool comes_from_earlier_part(const Walk *walk, const Load *use) {
    Node *value = use->value;
    const Placement *placement = placement_of(walk->plan->fuser, value);
    if (value->kind == NODE_AXIS_SUM) {
        g_ptr_array_add(walk->whole->along->roots, value);
        return true;
    }
    if (!node_is_view(value) || use->reach != REACH_SAME || placement->ready_same != walk->level ||
        !placement->products.count)
        return false;
    g_ptr_array_add(walk->whole->spreading, value);
    list_add_once(walk->whole->handed, value->operands[0]);
    return true;
}

static void follow_needs(Walk *walk) {
    for (guint i = 0; i < walk->pending->len; i++) {
        const Load use = g_array_index(walk->pending, Load, i);
        if (!is_worked_out(walk, &use)) {
            placement_of(walk->plan->fuser, use.value)->stored = true;
            g_ptr_array_add(walk->sweep->loads, arena_copy(walk->arena, &use, sizeof use));
            continue;
        }
        if (use.reach == REACH_SAME)
            g_ptr_array_add(walk->sweep->computed, use.value);
        if (!comes_from_earlier_part(walk, &use))
            need_operands(walk, use.value, use.reach);
    }
    g_array_set_size(walk->pending, 0);
}

static Sweep *new_sweep(Arena *arena, const Shape *shape) {
    return ARENA_NEW(arena, Sweep, .shape = *shape, .roots = arena_list(arena), .computed = arena_list(arena),
                     .loads = arena_list(arena));
}

static int compare_indices(const void *a, const void *b, void *fuser) {
    return placement_of(fuser, *(Node *const *)a)->index - placement_of(fuser, *(Node *const *)b)->index;
}

static const Shape *shape_of_work(const Node *root) {
    return root->kind == NODE_AXIS_SUM ? &root->shape : node_domain(root);
}

static bool is_elementwise_result(const Node *node) {
    return node_is_array(node) && node->kind != NODE_UPDATE && node->kind != NODE_PARTIAL_SUMS &&
           node->kind != NODE_COLUMN_DOTS && !node_is_made_whole(node);
}

static void complete_part(Walk *walk, Sweep *sweep) {
    walk->sweep = sweep;
    walk->for_control = false;
    walk->plan->fuser->visit++;
    FOR_EACH (Node, root, sweep->roots) {
        if (root->kind == NODE_UPDATE)
            placement_of(walk->plan->fuser, root->operands[0])->stored = true;
        if (is_elementwise_result(root) && sweep != walk->whole->along)
            need(walk, root, REACH_SAME, NULL);
        else
            need_operands(walk, root, REACH_SAME);
    }
    if (sweep == walk->whole->middle)
        FOR_EACH (Node, value, walk->whole->handed)
            need(walk, value, REACH_SAME, NULL);
    follow_needs(walk);
    g_ptr_array_sort_with_data(sweep->computed, compare_indices, walk->plan->fuser);
}

static Sweep *joined_if_used(Sweep *whole, Sweep *part, bool is_used) {
    g_ptr_array_extend(whole->computed, part->computed, NULL, NULL);
    g_ptr_array_extend(whole->loads, part->loads, NULL, NULL);
    return is_used ? part : NULL;
}

static void complete_sweep(Walk *walk, Sweep *sweep) {
    walk->whole = sweep;
    if (sweep->shape.rank < 2) {
        complete_part(walk, sweep);
        return;
    }
    const Shape lines = shape_of_axis(&sweep->shape, !sweep->axis);
    sweep->along = new_sweep(walk->arena, &sweep->shape);
    sweep->middle = new_sweep(walk->arena, &lines);
    sweep->again = new_sweep(walk->arena, &sweep->shape);
    sweep->handed = arena_list(walk->arena);
    sweep->spreading = arena_list(walk->arena);
    FOR_EACH (Node, root, sweep->roots)
        g_ptr_array_add((shape_of_work(root)->rank == 2 ? sweep->again : sweep->middle)->roots, root);
    complete_part(walk, sweep->again);
    complete_part(walk, sweep->middle);
    complete_part(walk, sweep->along);
    /* Every block that shares a panel then reads these, while one of them writes the results. */
    FOR_EACH (Load, load, sweep->middle->loads)
        load->reach = sweep->handed->len ? REACH_ANY : load->reach;
    const bool sums_along = sweep->along->roots->len > 0;
    sweep->along = joined_if_used(sweep, sweep->along, sums_along);
    sweep->middle = joined_if_used(sweep, sweep->middle, sums_along);
    sweep->again = joined_if_used(sweep, sweep->again, sweep->again->roots->len > 0);
}

static void mark_stored(const Plan *plan, const GPtrArray *values) {
    FOR_EACH (Node, value, values)
        placement_of(plan->fuser, value)->stored = true;
}

/* Stores what the regions of a control node would otherwise have to work out over and over. */
static void provide_for(Walk *walk, const Node *control) {
    mark_stored(walk->plan, control->initial);
    walk->for_control = true;
    walk->sweep = new_sweep(walk->arena, &control->shape);
    walk->plan->fuser->visit++;
    FOR_EACH_REGION (region, control)
        FOR_EACH (Node, value, region->free_values)
            need(walk, value, region_is_exit(region) ? REACH_SAME : REACH_ANY, NULL);
    follow_needs(walk);
}

/* A sweep while its roots are gathered. */
typedef struct Gathering {
    Sweep *sweep;
    Products products;
    const Node *matrix;
    unsigned partial_axes; /* a bit for each that it leaves partial sums over */
} Gathering;

static Products products_of(const Walk *walk, const Node *root) {
    const Node *value = is_elementwise_result(root) ? root : root->operands[root->kind == NODE_UPDATE];
    const Placement *placement = placement_of(walk->plan->fuser, value);
    const bool is_fresh =
        placement->plan == walk->plan && placement->ready_same == walk->level && node_is_swept(root);
    return is_fresh && !node_is_made_whole(root) && products_panel(&placement->products) ? placement->products
                                                                                         : (Products){0};
}

static Gathering gathering_for(const Walk *walk, const Node *root) {
    Gathering wanted = {.products = products_of(walk, root)};
    const Node *sum = products_panel(&wanted.products);
    wanted.sweep = new_sweep(walk->arena, node_domain(sum ? sum : root));
    wanted.partial_axes = root->kind == NODE_PARTIAL_SUMS ? 1U << root->axis : 0;
    wanted.sweep->axis = sum ? sum->axis : 0;
    wanted.matrix = wanted.sweep->shape.rank == 2 ? matrix_behind(sum ? sum : root) : NULL;
    return wanted;
}

/* Work on another matrix joins a sweep with sums only if it needs them: it would narrow the panels for
 * nothing. */
static bool try_to_join(Gathering *gathering, const Gathering *wanted, const Node *root) {
    const Sweep *sweep = gathering->sweep;
    const bool is_one_sided = (gathering->products.count > 0) != (wanted->products.count > 0);
    const Gathering *summing = wanted->products.count ? wanted : gathering;
    return shapes_equal(&sweep->shape, &wanted->sweep->shape) && sweep->roots->len < MOST_ROOTS &&
           !node_is_made_whole(root) && !sweep_solve(sweep) && !sweep_totals(sweep) &&
           !(summing->products.count &&
             (gathering->partial_axes | wanted->partial_axes) & 1U << summing->sweep->axis) &&
           (!is_one_sided || gathering->matrix == wanted->matrix) &&
           products_join(&gathering->products, &wanted->products);
}

static void join_sweep(const Walk *walk, GPtrArray *gatherings, Node *root) {
    enum { MOST_TRIED = 32 };
    const Gathering wanted = gathering_for(walk, root);
    Gathering *chosen = NULL;
    for (guint i = gatherings->len; !chosen && i-- > 0 && gatherings->len - i <= MOST_TRIED;) {
        Gathering *gathering = gatherings->pdata[i];
        chosen = try_to_join(gathering, &wanted, root) ? gathering : NULL;
        if (root->joins_base && list_contains(gathering->sweep->roots, root->operands[0]))
            break;
    }
    if (!chosen)
        g_ptr_array_add(gatherings, chosen = arena_copy(walk->arena, &wanted, sizeof wanted));
    chosen->sweep->axis = wanted.products.count ? wanted.sweep->axis : chosen->sweep->axis;
    chosen->partial_axes |= wanted.partial_axes;
    g_ptr_array_add(chosen->sweep->roots, root);
}

static Step *phase_step(Walk *walk, const GPtrArray *gatherings) {
    Step *phase = ARENA_NEW(walk->arena, Step, .kind = STEP_PHASE, .sweeps = arena_list(walk->arena));
    FOR_EACH (Gathering, gathering, gatherings) {
        complete_sweep(walk, gathering->sweep);
        g_ptr_array_add(phase->sweeps, gathering->sweep);
    }
    return phase;
}

static Step *extern_step(Walk *walk, Node *product) {
    Step *phase = phase_step(walk, arena_list(walk->arena));
    Sweep *sweep = new_sweep(walk->arena, &product->shape);
    g_ptr_array_add(sweep->roots, product);
    g_ptr_array_add(sweep->loads, ARENA_NEW(walk->arena, Load, product->operands[0], REACH_ANY, NULL));
    g_ptr_array_add(phase->sweeps, sweep);
    placement_of(walk->plan->fuser, product->operands[0])->stored = true;
    return phase;
}

static Step *single_step(Walk *walk, Node *node) {
    if (node->kind == NODE_EXTERN_PRODUCT)
        return extern_step(walk, node);
    if (node_is_control(node)) {
        provide_for(walk, node);
        return ARENA_NEW(walk->arena, Step, .kind = STEP_CONTROL, .node = node);
    }
    if (node->kind != NODE_VIEW && node->kind != NODE_UPDATE)
        return ARENA_NEW(walk->arena, Step, .kind = STEP_SCALAR, .node = node);
    GPtrArray *sweeps = arena_list(walk->arena);
    join_sweep(walk, sweeps, node);
    return phase_step(walk, sweeps);
}

static GPtrArray *steps_of_level(Walk *walk, const GPtrArray *nodes) {
    GPtrArray *steps = arena_list(walk->arena);
    GPtrArray *sweeps = arena_list(walk->arena);
    FOR_EACH (Node, node, nodes) {
        if (!node_is_swept(node))
            g_ptr_array_add(steps, single_step(walk, node));
        else if (!is_elementwise_result(node) || placement_of(walk->plan->fuser, node)->stored)
            join_sweep(walk, sweeps, node);
    }
    if (sweeps->len)
        g_ptr_array_add(steps, phase_step(walk, sweeps));
    return steps;
}

GPtrArray **plan_steps(Plan *plan, Arena *arena) {
    plan_assign_levels(plan);
    GPtrArray **levels = ARENA_ARRAY(arena, GPtrArray *, plan->level_count);
    for (int level = 0; level < plan->level_count; level++)
        levels[level] = arena_list(arena);
    FOR_EACH (Node, node, plan->nodes) {
        Placement *placement = placement_of(plan->fuser, node);
        placement->stored = false;
        g_ptr_array_add(levels[placement->level], node);
    }
    mark_stored(plan, plan->region->values);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Load));
    Walk walk = {.plan = plan, .arena = arena, .pending = pending};
    for (walk.level = plan->level_count - 1; walk.level >= 0; walk.level--)
        levels[walk.level] = steps_of_level(&walk, levels[walk.level]);
    return levels;
}
