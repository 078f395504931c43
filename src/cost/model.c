/* A problem's sizes, the team that runs it, and what stays on chip. */
#include "cost/cost.h"

#include "graph/band.h"
#include "schedule/dense.h"

enum {
    /* Here a barrier takes as long as moving thirty vectors, so fusion gives up bytes to save one. */
    TYPICAL_EXTENT = 16384,
    TYPICAL_ROW_LENGTH = 8,
    TYPICAL_GATHERS_A_ROW = 3,
    NEAR_PERCENT = 85, /* of shared memory, as in runtime/team.c */
    SLICE_INDEX_BYTES = 2,
};

double model_size(const Model *model, const Node *size) {
    if (size->kind == NODE_CONSTANT)
        return (double)size->value;
    if (size->kind == NODE_PARAMETER && !size->port)
        return model->card->multiprocessors;
    if (size->kind == NODE_PARAMETER) {
        const int64_t value = model->problem->port_values[graph_port_position(model->graph, size->port)];
        return value < 0 ? NAN : (double)value;
    }
    long double operands[3] = {0};
    for (int i = 0; i < op_info(size->op)->arity; i++) {
        operands[i] = model_size(model, size->operands[i]);
        if (isnan(operands[i]))
            return NAN;
    }
    return (double)op_evaluate(size->op, BF_INT, operands);
}

static bool follows_from_sizes(const Node *scalar, int depth) {
    bool follows = scalar->kind == NODE_MAP && !type_is_floating(scalar->type) && depth > 0;
    for (int i = 0; follows && i < op_info(scalar->op)->arity; i++)
        follows = follows_from_sizes(scalar->operands[i], depth - 1);
    return follows || scalar->is_size;
}

bool model_rules_out(const Model *model, const Node *control, int region) {
    enum { DEEPEST_CONDITION = 4 };
    return control->kind == NODE_IF && model->problem &&
           follows_from_sizes(control->operands[0], DEEPEST_CONDITION) &&
           model_size(model, control->operands[0]) == region;
}

static long long whole_size(const Model *model, const Node *size) {
    const double value = !size ? BF_NO_BOUND : model->problem ? model_size(model, size) : NAN;
    return isnan(value) ? TYPICAL_EXTENT : (long long)CLAMP(value, 0, BF_NO_BOUND);
}

/* What the runtime would plan for the whole card. */
static bf_sweep_plan plan_of(const Model *model, const Task *task) {
    const Shape *shape = task_shape(task);
    const Kernel *kernel = list_last(model->schedule->kernels);
    long long room[2] = {0};
    FOR_EACH (Node, root, task->sweep->roots)
        if (root->kind == NODE_PARTIAL_SUMS)
            room[root->axis] = whole_size(model, root->shape.capacity[1]);
    return bf_plan_sweep(
        task->dense->kind,
        bf_shape_of_sweep(whole_size(model, shape->capacity[0]), whole_size(model, shape->capacity[1]),
                          whole_size(model, shape->below), whole_size(model, shape->above), room[0], room[1]),
        (bf_sweep_team){(unsigned)model->card->multiprocessors, kernel->most_threads, true});
}

bool model_keeps_panels(const Model *model, const Task *task) {
    return !task->dense || !dense_uses_again(task->dense) || plan_of(model, task).keeps_panels;
}

static double partial_count(const Model *model, const Node *count, double bound) {
    const Task *task = model->schedule ? g_hash_table_lookup(model->schedule->counting, count) : NULL;
    if (task && !isnan(bound))
        FOR_EACH (Node, root, task->sweep->roots)
            if (root->shape.extent[1] == count)
                return plan_of(model, task).partial_count[root->axis];
    return bound > model->card->multiprocessors ? model->card->multiprocessors : bound;
}

double model_extent(const Model *model, const Shape *shape, int axis) {
    if (axis >= shape->rank)
        return 1;
    const double bound = model->problem ? model_size(model, shape->capacity[axis]) : TYPICAL_EXTENT;
    if (shape->extent[axis]->kind == NODE_PARTIAL_COUNT)
        return partial_count(model, shape->extent[axis], bound);
    return bound < 0 ? 0 : bound;
}

double model_elements(const Model *model, const Shape *shape) {
    const double rows = model_extent(model, shape, 0);
    const double columns = model_extent(model, shape, 1);
    if (!model->problem || !shape_is_banded(shape))
        return rows * columns;
    const double below = shape->below ? model_size(model, shape->below) : rows;
    const double above = shape->above ? model_size(model, shape->above) : columns;
    if (isnan(rows + columns + below + above))
        return NAN;
    const int64_t extent[2] = {(int64_t)MIN(rows, INT32_MAX), (int64_t)MIN(columns, INT32_MAX)};
    const Band band = {(int64_t)MIN(below, INT32_MAX), (int64_t)MIN(above, INT32_MAX)};
    return (double)band_element_count(band, extent);
}

SparseFigures model_matrix(const Model *model, const Port *port) {
    if (model->problem)
        return model->problem->matrices[graph_port_position(model->graph, port)];
    const double nonzeros = TYPICAL_EXTENT * TYPICAL_ROW_LENGTH;
    return (SparseFigures){.nonzeros = nonzeros,
                           .bytes = nonzeros * (type_bytes(port->type) + SLICE_INDEX_BYTES),
                           .regathered = TYPICAL_EXTENT * TYPICAL_GATHERS_A_ROW};
}

static bool is_cached(const Model *model, const Node *product) {
    return model->schedule && g_hash_table_contains(model->schedule->cached, product) &&
           !model_matrix(model, product->port).has_diagonals;
}

double model_cached_share(const Model *model, const Node *product) {
    return is_cached(model, product) ? model->cached_share : 0;
}

Model model_typical(const Graph *graph) {
    return (Model){.card = &CARD_H100,
                   .graph = graph,
                   .team = BF_TEAM_STREAMING,
                   .blocks = CARD_H100.multiprocessors,
                   .fits = true};
}

/* How many times the kernels' work would fill one block; NaN if that is not known. */
static double blocks_of_work(const Model *model) {
    double most = 0;
    FOR_EACH (Kernel, kernel, model->schedule->kernels)
        FOR_EACH (Node, threads, kernel->work) {
            const double blocks = model_size(model, threads) / kernel->most_threads;
            most = isnan(most) || most > blocks ? most : blocks;
        }
    return most;
}

static double share_that_fits(double bytes, double room) {
    return bytes <= room ? 1 : room / bytes;
}

static void share_out_near_rows(const Model *model, double *shares) {
    double room = model->blocks * model->card->shared_bytes * NEAR_PERCENT / 100;
    FOR_EACH (Buffer, buffer, model->schedule->near) {
        const double bytes = model_elements(model, &buffer->shape) * type_bytes(buffer->type);
        shares[buffer->index] = model->team == BF_TEAM_STREAMING ? share_that_fits(bytes, room) : 1;
        room = room < bytes ? 0 : room - bytes;
    }
}

static double share_of_slices(const Model *model) {
    double bytes = 0;
    FOR_EACH (Port, port, model->graph->ports)
        for (int transposed = 0; transposed < 2; transposed++) {
            bool is_used = false;
            FOR_EACH_KEY (Node, product, model->schedule->cached)
                is_used |=
                    product->port == port && product->transposed == transposed && is_cached(model, product);
            if (is_used)
                bytes += model_matrix(model, port).nonzeros * (type_bytes(port->type) + SLICE_INDEX_BYTES);
        }
    return share_that_fits(bytes, model->blocks * model->card->shared_bytes);
}

Model model_of_team(Arena *arena, const Schedule *schedule, const Problem *problem, bf_team_kind team) {
    Model model = model_typical(schedule->graph);
    model.problem = problem;
    model.schedule = schedule;
    model.team = team;
    const double work = blocks_of_work(&model);
    if (team == BF_TEAM_BLOCK || (team == BF_TEAM_STREAMING && work <= 1))
        model.blocks = 1;
    else if (team == BF_TEAM_CLUSTER)
        model.blocks = BF_LARGEST_CLUSTER;
    model.fits = team == BF_TEAM_STREAMING || !(work > BF_RESIDENT_ROUNDS * model.blocks);
    double *near_shares = ARENA_ARRAY(arena, double, schedule->buffers->len);
    share_out_near_rows(&model, near_shares);
    model.near_shares = near_shares;
    model.cached_share = share_of_slices(&model);
    return model;
}
