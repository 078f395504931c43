/* The cost of one pass over memory, and of one barrier. */
#include "cost/cost.h"

enum { OPERATIONS_A_NONZERO = 2 }; /* its address and its FMA */

typedef struct Work {
    double read_bytes, written_bytes; /* in global memory */
    double cache_bytes, shared_bytes;
    double operations;
    double waiting; /* seconds in which the card is idle */
} Work;

Cost cost_of_barrier(const Model *model, bool reduces) {
    const bf_team_kind team = model->blocks == 1               ? BF_TEAM_BLOCK
                              : model->team == BF_TEAM_CLUSTER ? BF_TEAM_CLUSTER
                                                               : BF_TEAM_GRID;
    return (Cost){.barriers = 1, .seconds = model->card->barrier[team] + reduces * model->card->reduction};
}

static bool extent_varies(const Shape *shape) {
    bool varies = false;
    for (int axis = 0; axis < shape->rank && axis < 2; axis++)
        varies |= !shape->extent[axis]->is_size && shape->extent[axis]->kind != NODE_PARTIAL_COUNT;
    return varies;
}

/* Groups wait at the same time as each other, and all the more often the more elements a lane has. */
static Cost cost_of_spread_work(const Model *model, const Shape *shape, Work work) {
    const Card *card = model->card;
    const Node *loop = model->spread;
    const double groups = MAX(1, model_size(model, loop->operands[1]));
    const double turns =
        model_size(model, loop->operands[0]->is_size ? loop->operands[0] : loop->operands[1]);
    const double waits = ceil(model_elements(model, shape) / loop->lanes / BF_BATCH);
    return (Cost){.passes = shape->rank > 0,
                  .bytes = turns * (work.read_bytes + work.written_bytes),
                  .seconds =
                      turns * (work.read_bytes / card->read_rate + work.written_bytes / card->write_rate +
                               work.cache_bytes / card->cache_rate) +
                      ceil(turns / groups) * waits * card->round_trip,
                  .is_bound = extent_varies(shape) || !loop->operands[0]->is_size};
}

/* Each multiprocessor has its part of every rate but memory's, which it reaches through the L2 cache. */
static Cost cost_of_work(const Model *model, const Shape *shape, Work work) {
    if (model->spread)
        return cost_of_spread_work(model, shape, work);
    const Card *card = model->card;
    const double warps = ceil(model_elements(model, shape) / BF_WARP);
    const double busy = CLAMP(warps, 1, model->blocks) / card->multiprocessors;
    const double in_memory = work.read_bytes / MIN(card->read_rate, busy * card->cache_rate) +
                             work.written_bytes / MIN(card->write_rate, busy * card->cache_rate);
    const double on_chip = work.cache_bytes / card->cache_rate + work.shared_bytes / card->shared_rate +
                           work.operations / card->operation_rate;
    const double waiting = work.waiting + card->round_trip + (shape->rank == 2 ? card->panel_setup : 0);
    return (Cost){.passes = shape->rank > 0,
                  .bytes = work.read_bytes + work.written_bytes,
                  .seconds = in_memory + on_chip / busy + waiting,
                  .is_bound = extent_varies(shape)};
}

/* A resident team has its near rows in registers, which cost nothing. */
static void add_own_rows(const Model *model, Work *work, const Buffer *buffer, double bytes, bool writes) {
    const double near = buffer ? model->near_shares[buffer->index] : 0;
    work->shared_bytes += model->team == BF_TEAM_STREAMING ? near * bytes : 0;
    if (buffer && buffer->private_to)
        work->cache_bytes += bytes;
    else if (writes)
        work->written_bytes += buffer && buffer->is_published ? bytes : (1 - near) * bytes;
    else
        work->read_bytes += (1 - near) * bytes;
}

static const Buffer *home_of(const Model *model, const Node *array) {
    return model->schedule ? schedule_home(model->schedule, array) : NULL;
}

static double elements_loaded(const Model *model, const Sweep *sweep, const Load *load) {
    if (sweep->middle && list_contains(sweep->middle->loads, load))
        return elements_loaded(model, sweep->middle, load);
    const Shape *stored = &load->value->shape;
    const Node *solve = sweep_solve(sweep);
    if (solve && stored->rank == 2)
        return model_elements(model, &solve->operands[0]->shape);
    if (load->reach == REACH_ROW || sweep_totals(sweep))
        return model_elements(model, load->reach == REACH_ROW && load->view ? &load->view->shape : stored);
    const double swept = model_elements(model, &sweep->shape);
    if (stored->rank > sweep->shape.rank || (load->reach != REACH_ANY && stored->rank == sweep->shape.rank))
        return swept;
    const double all = model_elements(model, stored);
    return swept < all && stored->rank == sweep->shape.rank && sweep->shape.rank == 2 ? swept : all;
}

/* What a sweep has loaded once, it finds in the cache. */
static double elements_left_to_load(const Model *model, const Sweep *sweep, guint at) {
    const Load *load = sweep->loads->pdata[at];
    double left = model_elements(model, &load->value->shape);
    for (guint i = 0; i < at; i++) {
        const Load *earlier = sweep->loads->pdata[i];
        if (earlier->value == load->value && earlier->reach == REACH_VIEW && earlier->view == load->view)
            return 0;
        if (earlier->value == load->value &&
            !(model->schedule && earlier->reach == REACH_SAME && sweep->shape.rank == 1 &&
              home_of(model, load->value)->is_near))
            left -= elements_loaded(model, sweep, earlier);
    }
    return left < 0 ? 0 : left;
}

static void add_loads(const Model *model, Work *work, const Sweep *sweep, bool keeps_panels) {
    FOR_EACH (Load, load, sweep->loads) {
        const int element_bytes = type_bytes(load->value->type);
        const double wanted = elements_loaded(model, sweep, load);
        if (sweep_reads_again(sweep, load) && load->value->shape.rank == 2) {
            work->shared_bytes += keeps_panels ? 2 * wanted * element_bytes : 0;
            work->read_bytes += keeps_panels ? 0 : wanted * element_bytes;
            continue;
        }
        const double left = elements_left_to_load(model, sweep, load_at);
        const double fresh = (left < wanted ? left : wanted) * element_bytes;
        const bool is_own = load->reach == REACH_SAME && sweep->shape.rank == 1;
        const Buffer *home = home_of(model, load->value);
        add_own_rows(model, work, is_own || (home && home->private_to) ? home : NULL, fresh, false);
        work->cache_bytes += wanted * element_bytes - fresh;
    }
}

/* A layout with far fewer bytes than its values would take is constant diagonals, which store none. */
static SparseFigures matrix_as_read(const Model *model, const Node *product) {
    SparseFigures matrix = model_matrix(model, product->port);
    const double values = matrix.nonzeros * type_bytes(product->port->type);
    if (node_rounds_matrix(product) && matrix.bytes >= values / 2)
        matrix.bytes -= MIN(matrix.bytes, values) / 2;
    return matrix;
}

/* Outside shared memory a thread walks its row a batch at a time. Long rows take two barriers of their own.
 */
static void add_product(const Model *model, Work *work, const Sweep *sweep, const Node *product) {
    const SparseFigures matrix = matrix_as_read(model, product);
    const double cached = model_cached_share(model, product);
    if (model->spread) { /* all turns read the one matrix */
        work->cache_bytes += matrix.bytes;
        return;
    }
    Node *together[MOST_TOGETHER];
    const bool follows = product->kind == NODE_SPARSE_PRODUCT && model->team == BF_TEAM_STREAMING &&
                         sweep_products_led_by(sweep, product, together) == 0;
    work->read_bytes += follows ? 0 : (1 - cached) * matrix.bytes;
    work->shared_bytes += cached * matrix.bytes;
    if (product->kind != NODE_SPARSE_PRODUCT)
        return;
    work->operations += matrix.nonzeros * OPERATIONS_A_NONZERO;
    if (follows)
        return;
    FOR_EACH (Load, load, sweep->loads)
        if (load->reach == REACH_ANY) {
            work->cache_bytes += matrix.regathered * type_bytes(load->value->type);
            work->shared_bytes += matrix.nonzeros * type_bytes(load->value->type);
        }
    const double row_length = matrix.nonzeros / MAX(model_elements(model, &sweep->shape), 1);
    work->waiting += (1 - cached) * ceil(row_length / BF_BATCH) * model->card->round_trip;
    work->waiting += matrix.has_long_rows ? 2 * cost_of_barrier(model, false).seconds : 0;
}

static Cost cost_with_panels(const Model *model, const Sweep *sweep, bool keeps_panels) {
    if (sweep_extern(sweep)) /* the caller's work is not known */
        return (Cost){0};
    Work work = {0};
    add_loads(model, &work, sweep, keeps_panels);
    FOR_EACH (Node, node, sweep->computed) {
        if (node->port)
            add_product(model, &work, sweep, node);
        else if (node->kind == NODE_SHIFT)
            work.shared_bytes += model_elements(model, &node->shape) * type_bytes(node->type);
        else if (node->kind == NODE_MAP)
            work.operations += model_elements(model, &node->shape) * op_info(node->op)->cost;
    }
    FOR_EACH (Node, root, sweep->roots)
        if (node_is_array(root)) {
            const Shape *written = root->kind == NODE_UPDATE ? node_domain(root) : &root->shape;
            add_own_rows(model, &work, home_of(model, root),
                         model_elements(model, written) * type_bytes(root->type), true);
        }
    const Node *solve = sweep_solve(sweep);
    if (solve) /* each warp's unknowns wait for those before them */
        work.waiting += ceil(model_elements(model, &sweep->shape) / BF_WARP) *
                        (model->card->round_trip + cost_of_barrier(model, false).seconds);
    Cost cost = cost_of_work(model, &sweep->shape, work);
    FOR_EACH (Load, load, sweep->loads)
        cost.is_bound |= load->reach == REACH_ROW && load->view && extent_varies(&load->view->shape);
    return cost;
}

Cost cost_of_sweep(const Model *model, const Sweep *sweep) {
    return cost_with_panels(model, sweep, true);
}

Cost cost_of_pass(const Model *model, const Task *task) {
    Model in_place = *model;
    in_place.spread = task->spread_in;
    model = &in_place;
    if (task->kind == TASK_SWEEP)
        return cost_with_panels(model, task->sweep, !task->spread_in && model_keeps_panels(model, task));
    Work work = {0};
    FOR_EACH (Move, move, task->items) {
        const double bytes = model_elements(model, &move->to->shape) * type_bytes(move->to->type);
        add_own_rows(model, &work, move->from, bytes, false);
        add_own_rows(model, &work, move->to, bytes, true);
    }
    return cost_of_work(model, task_shape(task), work);
}
