/* Where each named array lives. A name may stand for several values: that of the innermost loop counts. */
#include "explain/reporter.h"

typedef struct Claim {
    Home home;
    int weight;
} Claim;

typedef struct Claims {
    Arena *arena;
    GPtrArray *homes;
    GHashTable *by_name;
    int depth;
} Claims;

static void claim(const Claims *claims, Home home) {
    if (!home.name)
        return;
    const int weight = 1 + 2 * claims->depth + (home.level != LEVEL_UNSTORED);
    Claim *known = g_hash_table_lookup(claims->by_name, home.name);
    if (!known) {
        known = ARENA_NEW(claims->arena, Claim, .weight = 0);
        g_hash_table_insert(claims->by_name, (char *)home.name, known);
        g_ptr_array_add(claims->homes, &known->home);
    }
    if (weight > known->weight)
        *known = (Claim){home, weight};
}

static Home home_on_chip(const char *name, Level level, double share, bool is_published) {
    return share == 0 ? (Home){name, LEVEL_GLOBAL, 1, false} : (Home){name, level, share, is_published};
}

static bool is_turn_array(const Schedule *schedule, const Buffer *buffer) {
    FOR_EACH (Task, loop, schedule->spreads_on_chip)
        FOR_EACH (TurnArray, array, loop->turn_arrays)
            if (array->buffer == buffer && !array->slice)
                return true;
    return false;
}

static Home home_of_stored(const Model *model, const Node *array) {
    const Buffer *buffer = schedule_home(model->schedule, array);
    if (is_turn_array(model->schedule, buffer))
        return (Home){array->name, LEVEL_SHARED, NAN, false};
    const bool is_written = buffer->port ? buffer->port->written : !buffer->is_filled;
    return home_on_chip(array->name, model->team == BF_TEAM_STREAMING ? LEVEL_SHARED : LEVEL_REGISTERS,
                        model->near_shares[buffer->index], buffer->is_published && is_written);
}

GPtrArray *homes_find(const Reporter *reporter) {
    Arena *arena = reporter->arena;
    const Model *model = reporter->model;
    Claims claims = {arena, arena_list(arena), arena_table(arena, g_str_hash, g_str_equal), 0};
    FOR_EACH (Trail, pass, reporter->passes) {
        const Sweep *sweep = pass->task->sweep;
        if (!sweep)
            continue;
        claims.depth = 0;
        for (const Trail *trail = pass; trail; trail = trail->before)
            claims.depth += trail->encloses && trail->task->node->kind == NODE_LOOP;
        FOR_EACH (Node, node, sweep->computed)
            if (node->port)
                claim(&claims,
                      home_on_chip(node->port->name, LEVEL_SHARED, model_cached_share(model, node), false));
        FOR_EACH (Load, load, sweep->loads)
            claim(&claims, home_of_stored(model, load->value));
        FOR_EACH (Node, root, sweep->roots)
            if (node_is_array(root))
                claim(&claims, home_of_stored(model, root));
        FOR_EACH (char, name, pass->item->unstored)
            claim(&claims, (Home){name, LEVEL_UNSTORED, 1, false});
    }
    return claims.homes;
}
