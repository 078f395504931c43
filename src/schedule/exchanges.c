/* Finds what must cross ranks, and when. Fusion has put a barrier at each such place already. */
#include "graph/build.h"
#include "optimize/optimize.h"
#include "schedule/steps.h"

static Exchange *exchange_of(Schedule *schedule, Task *task) {
    Arena *arena = schedule->graph->arena;
    if (!task->exchange) {
        task->exchange =
            ARENA_NEW(arena, Exchange, .index = (int)schedule->exchanges->len, .halos = arena_list(arena),
                      .record_bytes = build_int(&(Builder){.graph = schedule->graph}, 0));
        g_ptr_array_add(schedule->exchanges, task->exchange);
    }
    return task->exchange;
}

static Node *source_of(const Node *gatherer) {
    Node *source = gatherer->operands[0];
    while (gatherer->reach && source->reach)
        source = source->operands[0];
    return source;
}

static const Port *port_of(const Node *gatherer) {
    return gatherer->reach ? shape_share(&gatherer->shape) : gatherer->port;
}

Halo *exchange_halo(const Exchange *exchange, const Node *gatherer) {
    FOR_EACH (Halo, halo, exchange->halos)
        if (halo->port == port_of(gatherer) && halo->source == source_of(gatherer) &&
            halo->gatherer->transposed == gatherer->transposed)
            return halo;
    return NULL;
}

static void add_halo(Schedule *schedule, Task *task, Node *gatherer) {
    Arena *arena = schedule->graph->arena;
    Exchange *exchange = exchange_of(schedule, task);
    Halo *halo = exchange_halo(exchange, gatherer);
    if (!halo) {
        halo = ARENA_NEW(arena, Halo, .index = (int)schedule->halos->len, .port = port_of(gatherer),
                         .source = source_of(gatherer), .gatherer = gatherer, .reaches = arena_list(arena));
        g_ptr_array_add(exchange->halos, halo);
        g_ptr_array_add(schedule->halos, halo);
    }
    if (gatherer->reach)
        list_add_once(halo->reaches, gatherer->reach);
    for (const Node *shift = gatherer; shift->reach; shift = shift->operands[0])
        halo->is_cyclic |= shift->operands[2] && size_is_share(shift->operands[2]);
    exchange->overlaps = task->sweep->shape.rank == 1;
}

int reduction_record_bytes(const Node *reduction) {
    return reduction->reduction == REDUCTION_ARGMAX ? 16 : MAX(type_bytes(reduction->type), 8);
}

static void add_to_record(Schedule *schedule, Task *task, int bytes, Node *count) {
    Builder *sizes = &(Builder){.graph = schedule->graph};
    Exchange *exchange = exchange_of(schedule, task);
    Node *more = build_int(sizes, bytes);
    exchange->record_bytes = build_binary(sizes, OP_ADD, exchange->record_bytes,
                                          count ? build_binary(sizes, OP_MULTIPLY, more, count) : more);
}

static void find_in_task(Schedule *schedule, Task *task) {
    if (task->kind == TASK_ALL_REDUCE)
        FOR_EACH (Node, reduction, task->items)
            if (reduction->merge != MERGE_NONE)
                add_to_record(schedule, task, reduction_record_bytes(reduction), NULL);
    if (task->kind != TASK_SWEEP)
        return;
    const Node *totals = sweep_totals(task->sweep);
    if (totals)
        add_to_record(schedule, task, type_bytes(totals->type), totals->shape.capacity[0]);
    FOR_EACH (Node, node, task->sweep->computed)
        if (node->kind == NODE_SPARSE_PRODUCT || node->reach)
            add_halo(schedule, task, node);
}

/* What the loop will carry in its next turn in place of `value`, or NULL. */
static Node *next_value(const Node *loop, const Node *value) {
    guint slot = 0;
    return g_ptr_array_find(loop->carried, value, &slot) ? loop->regions[0]->values->pdata[slot] : NULL;
}

/* The sweep that multiplies the rank's own columns by the next turn's operand. */
static Task *product_task(Arena *arena, const Node *product, Node *operand) {
    Node *early = arena_copy(arena, product, sizeof *product);
    early->operands[0] = operand;
    Sweep *sweep = ARENA_NEW(arena, Sweep, .shape = product->shape, .roots = arena_list(arena),
                             .computed = arena_list(arena), .loads = arena_list(arena));
    g_ptr_array_add(sweep->computed, early);
    g_ptr_array_add(sweep->loads, ARENA_NEW(arena, Load, operand, REACH_ANY, NULL));
    return ARENA_NEW(arena, Task, .kind = TASK_SWEEP, .sweep = sweep, .unroll = 1, .stage = NO_STAGE);
}

/* If a turn has stored the operand of the next one's first product by the time of its last all-reduce, the
   product need not wait for that. */
static void run_product_ahead(Arena *arena, const Task *loop) {
    Task *first = NULL, *last = NULL;
    FOR_EACH (Task, task, loop->bodies[0]) {
        first = first || !task->exchange ? first : task;
        last = task->exchange ? task : last;
    }
    if (!first || first->exchange->halos->len != 1 || last->kind != TASK_ALL_REDUCE)
        return;
    Halo *halo = first->exchange->halos->pdata[0];
    Node *operand = next_value(loop->node, halo->source);
    bool is_stored = false;
    for (guint i = 0; operand && loop->bodies[0]->pdata[i] != last; i++) {
        const Task *task = loop->bodies[0]->pdata[i];
        is_stored |= task->kind == TASK_SWEEP && list_contains(task->sweep->roots, operand);
    }
    Node *together[MOST_TOGETHER];
    if (!is_stored || halo->gatherer->reach || halo->gatherer->guard ||
        sweep_products_led_by(first->sweep, halo->gatherer, together) != 1)
        return;
    halo->runs_ahead = true;
    last->exchange->halos = first->exchange->halos;
    last->exchange->overlaps = true;
    last->exchange->ahead = product_task(arena, halo->gatherer, operand);
}

static void find_in_tasks(Schedule *schedule, const GPtrArray *tasks) {
    FOR_EACH (Task, task, tasks) {
        find_in_task(schedule, task);
        for (int i = 0; i < 2 && task->bodies[i]; i++)
            find_in_tasks(schedule, task->bodies[i]);
        if (task->kind == TASK_CONTROL && task->node->kind == NODE_LOOP &&
            loop_repeats_only_at_its_end(task->node))
            run_product_ahead(schedule->graph->arena, task);
    }
}

void exchanges_find(Schedule *schedule) {
    if (schedule->graph->ranks)
        find_in_tasks(schedule, schedule->tasks);
}
