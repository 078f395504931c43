/* Gives buffers to stored arrays, as a register allocator would: tied arrays are merged unless they conflict,
   and the rest share by first fit. */
#include "graph/build.h"
#include "schedule/steps.h"

static Stored *group_of(Stored *stored) {
    for (; stored->merged_into; stored = stored->merged_into)
        if (stored->merged_into->merged_into)
            stored->merged_into = stored->merged_into->merged_into;
    return stored;
}

static bool same_layout(const Shape *a, const Shape *b) {
    return shapes_equal(a, b) && a->capacity[0] == b->capacity[0] && a->capacity[1] == b->capacity[1];
}

static bool has_fixed_address(const Stored *group) {
    return group->port || group->is_kept;
}

static bool can_swap(const Stored *group) {
    return !has_fixed_address(group) && !group->is_handed_out;
}

static bool in_conflict(Stored *a, Stored *b) {
    if (g_hash_table_size(a->conflicts) > g_hash_table_size(b->conflicts))
        return in_conflict(b, a);
    FOR_EACH_KEY (Stored, other, a->conflicts)
        if (group_of(other) == b)
            return true;
    return false;
}

static void merge(Stored *a, Stored *b) {
    if (g_hash_table_size(a->conflicts) < g_hash_table_size(b->conflicts)) {
        merge(b, a);
        return;
    }
    b->merged_into = a;
    a->port = a->port ? a->port : b->port;
    a->is_kept |= b->is_kept;
    a->is_contiguous |= b->is_contiguous;
    a->is_handed_out |= b->is_handed_out;
    a->takes_turns |= b->takes_turns;
    FOR_EACH_KEY (Stored, other, b->conflicts)
        g_hash_table_add(a->conflicts, other);
}

static bool can_live_in(const Stored *group, const Stored *host) {
    return !host->is_read_only && group->private_to == host->private_to &&
           !(group->is_handed_out && host->port) &&
           !(group->is_contiguous && host->port && host->port->storage != STORAGE_PLAIN);
}

static void try_to_merge(const Tie *tie) {
    Stored *a = group_of(tie->a);
    Stored *b = group_of(tie->b);
    if (a == b || !can_live_in(a, b) || !can_live_in(b, a) ||
        !same_layout(&a->value->shape, &b->value->shape))
        return;
    /* In a loop, two buffers that swap beat a copy on every turn; but the caller's cannot be swapped. */
    if (in_conflict(a, b)) {
        a->takes_turns |= tie->is_back_edge;
        b->takes_turns |= tie->is_back_edge;
    } else if (!(has_fixed_address(a) && (has_fixed_address(b) || b->takes_turns)) &&
               !(has_fixed_address(b) && a->takes_turns)) {
        merge(a, b);
    }
}

static int compare_weights(const void *a, const void *b) {
    return (*(Tie *const *)b)->weight - (*(Tie *const *)a)->weight;
}

static void fix_addresses(const Graph *graph, Liveness *liveness) {
    guint output = 0;
    FOR_EACH (Port, port, graph->ports) {
        Node *result = port->written ? graph->run->results->pdata[output++] : NULL;
        if (result && node_is_array(result))
            merge(liveness_stored(liveness, port->node), liveness_stored(liveness, result));
    }
    FOR_EACH (Node, kept, graph->prepare->results)
        if (node_is_array(kept))
            liveness_stored(liveness, kept)->is_kept = true;
}

Buffer *buffer_new(Schedule *schedule, Buffer prototype) {
    Buffer *buffer = arena_copy(schedule->graph->arena, &prototype, sizeof prototype);
    buffer->index = (int)schedule->buffers->len;
    g_ptr_array_add(schedule->buffers, buffer);
    return buffer;
}

static Buffer *find_free_buffer(const GPtrArray *shareable, const Stored *group) {
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    FOR_EACH_KEY (Stored, other, group->conflicts)
        g_hash_table_add(taken, group_of(other)->buffer);
    FOR_EACH (Buffer, buffer, shareable)
        if (buffer->type == group->value->type && buffer->private_to == group->private_to &&
            buffer->can_swap == can_swap(group) && same_layout(&buffer->shape, &group->value->shape) &&
            !g_hash_table_contains(taken, buffer))
            return buffer;
    return NULL;
}

Node *buffer_stored_rows(Graph *graph, const Buffer *buffer) {
    return buffer->private_to && buffer->private_to->lanes > 1 && buffer->storage == STORAGE_PLAIN
               ? turn_column_step(graph, &buffer->shape)
               : shape_stored_rows(graph, &buffer->shape);
}

static void make_private(Graph *graph, Buffer *buffer, const Node *loop) {
    buffer->group_count = buffer->count;
    buffer->count =
        loop->lanes == 1 && buffer->count->kind == NODE_CONSTANT
            ? NULL
            : build_binary(&(Builder){.graph = graph}, OP_MULTIPLY, buffer->count, loop->operands[1]);
}

/* Writing one kind of partial sums over another would take a barrier, and they are small. */
static bool may_share(const Stored *group) {
    return !has_fixed_address(group) && group->value->kind != NODE_COLUMN_DOTS;
}

static Buffer *buffer_for(Schedule *schedule, const Stored *group, GPtrArray *shareable) {
    Buffer *buffer = may_share(group) ? find_free_buffer(shareable, group) : NULL;
    if (buffer)
        return buffer;
    const Shape *shape = &group->value->shape;
    const Storage storage = group->port                    ? group->port->storage
                            : shape->below && shape->above ? STORAGE_BANDED
                                                           : STORAGE_PLAIN;
    buffer = buffer_new(schedule, (Buffer){.name = group->port ? group->port->name : NULL,
                                           .type = group->value->type,
                                           .shape = *shape,
                                           .storage = storage,
                                           .port = group->port,
                                           .private_to = group->private_to});
    if (!group->port)
        buffer->count = shape->rank < 2
                            ? shape->capacity[0]
                            : build_binary(&(Builder){.graph = schedule->graph}, OP_MULTIPLY,
                                           buffer_stored_rows(schedule->graph, buffer), shape->capacity[1]);
    if (group->private_to)
        make_private(schedule->graph, buffer, group->private_to);
    if (may_share(group))
        g_ptr_array_add(shareable, buffer);
    return buffer;
}

/* Inner loops come first, so that buffers are named for what they hold there. */
static int compare_importance(const void *a, const void *b) {
    const Node *left = (*(Stored *const *)a)->value;
    const Node *right = (*(Stored *const *)b)->value;
    const int depth = (right->region ? region_loop_depth(right->region) : 0) -
                      (left->region ? region_loop_depth(left->region) : 0);
    return depth ? depth : left->position - right->position;
}

void buffers_assign(Schedule *schedule, Liveness *liveness) {
    fix_addresses(schedule->graph, liveness);
    g_ptr_array_sort(liveness->ties, compare_weights);
    FOR_EACH (Tie, tie, liveness->ties)
        try_to_merge(tie);
    g_ptr_array_sort(liveness->stored, compare_importance);
    GPtrArray *shareable = arena_list(liveness->arena);
    FOR_EACH (Stored, stored, liveness->stored) {
        Stored *group = group_of(stored);
        if (!group->buffer)
            group->buffer = buffer_for(schedule, group, shareable);
        stored->buffer = group->buffer;
        stored->buffer->name = stored->buffer->name ? stored->buffer->name : stored->value->name;
        stored->buffer->is_filled = group->is_kept || (group->port && group->port->read);
        stored->buffer->can_swap = can_swap(group);
    }
    FOR_EACH_KEY (Node, value, liveness->by_value)
        g_hash_table_insert(schedule->homes, value, liveness_stored(liveness, value)->buffer);
}
