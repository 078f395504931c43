/* Walks a schedule, and lists what a user would want to know of it. */
#include "explain/reporter.h"

GPtrArray *sweep_work(Arena *arena, const Sweep *sweep) {
    GPtrArray *nodes = arena_list(arena);
    FOR_EACH (Node, node, sweep->computed)
        if (!node_is_view(node) && node->kind != NODE_INDEX)
            g_ptr_array_add(nodes, node);
    FOR_EACH (Node, root, sweep->roots)
        list_add_once(nodes, root);
    return nodes;
}

static Item *add_item(const Reporter *reporter, GPtrArray *items, ItemKind kind, Cost cost) {
    Arena *arena = reporter->arena;
    Item *item = ARENA_NEW(arena, Item, .kind = kind, .lines = arena_list(arena), .cost = cost,
                           .reads = arena_list(arena), .writes = arena_list(arena),
                           .unstored = arena_list(arena), .items = arena_list(arena));
    g_ptr_array_add(items, item);
    return item;
}

static void describe_sweep(const Reporter *reporter, const Sweep *sweep, Item *pass) {
    const GPtrArray *work = sweep_work(reporter->arena, sweep);
    pass->lines = nodes_lines(reporter->arena, work);
    FOR_EACH (Node, node, work)
        if (node->port)
            name_add_once(pass->reads, node->port->name);
    FOR_EACH (Load, load, sweep->loads)
        name_add_once(pass->reads, load->value->name);
    FOR_EACH (Node, root, sweep->roots)
        if (node_is_array(root))
            name_add_once(pass->writes, root->name);
    FOR_EACH (Node, node, work)
        if (node_is_array(node) && node->name && !node->in_routine &&
            !name_is_among(pass->writes, node->name))
            name_add_once(pass->unstored, node->name);
}

static void add_pass(Reporter *reporter, GPtrArray *items, Trail *trail) {
    const Task *task = trail->task;
    Item *pass = trail->item = add_item(reporter, items, ITEM_PASS, cost_of_pass(reporter->model, task));
    pass->order = (int)reporter->passes->len;
    const Node *product = task_extern(task);
    if (product)
        pass->callee = arena_printf(reporter->arena, "%s.%s", product->port->name,
                                    product->transposed ? "adjoint" : "apply");
    pass->phase = reporter->phase += reporter->phase_has_ended || product;
    pass->shape = shape_text(reporter->arena, task_shape(task));
    reporter->phase_has_ended = reporter->schedule->is_staged || task_solve(task) || product;
    g_ptr_array_add(reporter->passes, trail);
    if (task->kind == TASK_SWEEP) {
        describe_sweep(reporter, task->sweep, pass);
        return;
    }
    FOR_EACH (Move, move, task->items) {
        name_add_once(pass->reads, move->from->name);
        name_add_once(pass->writes, move->to->name);
    }
}

static Item *add_barrier(Reporter *reporter, GPtrArray *items, bool reduces) {
    reporter->phase_has_ended = true;
    return add_item(reporter, items, ITEM_BARRIER, cost_of_barrier(reporter->model, reduces));
}

static void add_tasks(Reporter *reporter, GPtrArray *items, const GPtrArray *tasks, const Trail *before);

static const char *what_turns_keep(Arena *arena, const Task *loop) {
    if (!loop->turn_arrays)
        return "";
    GPtrArray *names = arena_list(arena);
    FOR_EACH (TurnArray, array, loop->turn_arrays)
        name_add_once(names, array->slice ? arena_printf(arena, "its part of %s",
                                                         name_or_temporary(array->buffer->name))
                                          : array->buffer->name);
    return arena_printf(arena, ", which keeps in shared memory what fits of %s",
                        name_list_text(arena, names));
}

static const char *how_turns_run(Arena *arena, const Task *loop) {
    if (loop->has_one_group)
        return "its turns run in order on one warp or thread: an array is read as it was before an update";
    if (task_is_spread(loop))
        return arena_printf(arena, "its turns run side by side, each on a %s%s",
                            loop->node->lanes == 1 ? "thread" : "warp", what_turns_keep(arena, loop));
    return loop->node->why_in_order
               ? arena_printf(arena, "its turns run in order: %s", loop->node->why_in_order)
               : NULL;
}

static void describe_loop(Reporter *reporter, const Task *task, Item *loop) {
    const Model *unfused = reporter->unfused;
    loop->reason = how_turns_run(reporter->arena, task);
    loop->is_spread = task_is_spread(task);
    const Task *same = unfused ? forecast_same_loop(unfused, reporter->model, task) : NULL;
    loop->cost = cost_of_turn(reporter->model, task);
    if (same)
        loop->unfused = arena_copy(reporter->arena, (Cost[]){cost_of_turn(unfused, same)}, sizeof(Cost));
}

/* Control without passes or barriers is left out, and a block shows only what it holds. */
static void add_control(Reporter *reporter, GPtrArray *items, Trail *trail) {
    Node *control = trail->task->node;
    const Trail *inside =
        ARENA_NEW(reporter->arena, Trail, .task = trail->task, .before = trail->before, .encloses = true);
    for (int i = 0; i < 2 && trail->task->bodies[i]; i++) {
        if (model_rules_out(reporter->model, control, i))
            continue;
        const ItemKind kind = control->kind == NODE_LOOP ? ITEM_LOOP
                              : control->kind == NODE_IF && control->regions[i]->target != control
                                  ? ITEM_EXIT
                                  : ITEM_BRANCH;
        const bool had_ended = reporter->phase_has_ended;
        reporter->phase_has_ended |= control->kind != NODE_BLOCK;
        Item *item = add_item(reporter, items, kind, (Cost){0});
        g_ptr_array_add(item->lines, &control->location);
        add_tasks(reporter, item->items, trail->task->bodies[i], inside);
        const bool is_shown = item->items->len > 0 || node_is_forall(control);
        if (!is_shown || control->kind == NODE_BLOCK || model_rules_out(reporter->model, control, !i)) {
            g_ptr_array_remove_index(items, items->len - 1);
            g_ptr_array_extend(items, item->items, NULL, NULL);
        }
        if (!is_shown) {
            reporter->phase_has_ended = had_ended;
            continue;
        }
        reporter->phase_has_ended |= control->kind != NODE_BLOCK;
        trail->item = kind == ITEM_EXIT ? trail->item : item;
        if (kind == ITEM_LOOP)
            describe_loop(reporter, trail->task, item);
    }
}

static void add_tasks(Reporter *reporter, GPtrArray *items, const GPtrArray *tasks, const Trail *before) {
    FOR_EACH (Task, task, tasks) {
        Trail *trail = ARENA_NEW(reporter->arena, Trail, .task = task, .before = before);
        before = trail;
        if (task_has_barrier_before(reporter->schedule, task))
            barrier_explain(reporter, trail, add_barrier(reporter, items, false));
        if (task->kind == TASK_ALL_REDUCE && !task->spread_in) {
            Item *barrier = add_barrier(reporter, items, true);
            barrier->reason = "every thread needs the reductions of";
            barrier->lines = nodes_lines(reporter->arena, task->items);
        } else if (task->kind == TASK_CONTROL) {
            add_control(reporter, items, trail);
            if (task->can_fail)
                add_barrier(reporter, items, true)->reason =
                    "every thread must learn whether a turn has failed";
        } else if (task_shape(task)->rank > 0) {
            add_pass(reporter, items, trail);
        }
    }
}

static Part describe_part(Reporter *reporter, const Node *part) {
    Part described = {arena_list(reporter->arena), (int)reporter->passes->len,
                      cost_of_part(reporter->model, part), NULL};
    reporter->phase_has_ended = true;
    FOR_EACH (Task, task, reporter->schedule->tasks)
        if (task->node == part)
            add_tasks(reporter, described.items, task->bodies[0], NULL);
    return described;
}

static void label_passes(const Reporter *reporter) {
    int *counts = ARENA_ARRAY(reporter->arena, int, reporter->phase + 1);
    int *labelled = ARENA_ARRAY(reporter->arena, int, reporter->phase + 1);
    FOR_EACH (Trail, trail, reporter->passes)
        counts[trail->item->phase]++;
    FOR_EACH (Trail, trail, reporter->passes) {
        const int phase = trail->item->phase;
        trail->item->label = counts[phase] == 1
                                 ? arena_printf(reporter->arena, "%d", phase)
                                 : arena_printf(reporter->arena, "%d.%d", phase, ++labelled[phase]);
    }
}

static Variant *describe_variant(Arena *arena, const Alternative *alternative, const Alternative *unfused) {
    const Schedule *schedule = alternative->export->schedule;
    Reporter reporter = {.arena = arena,
                         .model = &alternative->model,
                         .unfused = unfused ? &unfused->model : NULL,
                         .schedule = schedule,
                         .passes = arena_list(arena)};
    Variant *variant =
        ARENA_NEW(arena, Variant, .symbol = alternative->export->symbol, .team = alternative->model.team,
                  .kernels = (int)(schedule->kernels->len - schedule_prepare_kernels(schedule)));
    variant->has_externs = schedule->externs->len > 0;
    variant->create = describe_part(&reporter, schedule->graph->prepare);
    variant->run = describe_part(&reporter, schedule->graph->run);
    if (unfused)
        variant->run.unfused = arena_copy(
            arena, (Cost[]){cost_of_part(&unfused->model, unfused->model.graph->run)}, sizeof(Cost));
    label_passes(&reporter);
    variant->homes = homes_find(&reporter);
    variant->flows = flows_find(&reporter);
    if (!schedule->is_staged)
        refusals_explain(&reporter, variant->flows);
    return variant;
}

/* A GPU's plan settles which variant runs. The emulator's does not, so the model's favourite is shown too. */
static GPtrArray *alternatives_to_show(Arena *arena, const Forecast *forecast, const PlanChoices *plan) {
    GPtrArray *shown = arena_list(arena);
    const Alternative *first = forecast_of_team(forecast, plan ? plan->taken.team : BF_TEAM_STREAMING);
    const Alternative *second = forecast_fastest(forecast, !plan);
    g_ptr_array_add(shown, (void *)first);
    if (second && second->export != first->export && (!plan || plan->is_emulated))
        g_ptr_array_add(shown, (void *)second);
    return shown;
}

Report *report_build(Arena *arena, const Export *export, const Export *unfused, const Problem *problem,
                     const PlanChoices *plan) {
    Report *report = ARENA_NEW(arena, Report, .symbol = export->program->name, .plan = plan,
                               .forecast = forecast_export(arena, export, unfused, problem),
                               .variants = arena_list(arena));
    const GPtrArray *shown = alternatives_to_show(arena, &report->forecast, plan);
    FOR_EACH (Alternative, alternative, shown) {
        report->card = alternative->model.card;
        g_ptr_array_add(report->variants,
                        describe_variant(arena, alternative, forecast_unfused(&report->forecast)));
    }
    return report;
}
