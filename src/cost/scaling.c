#include "cost/scaling.h"

#include "distribute/distribute.h"

const Network ASSUMED_NETWORK = {.latency = 5e-6, .rate = 25e9, .stop = 8e-6};

/* What the busiest rank receives of one vector; or sends, for a transpose. */
typedef struct Inflow {
    double messages, elements;
    double inner_share; /* of its rows, that can be worked on meanwhile */
} Inflow;

typedef struct Forecaster {
    Arena *arena;
    Model model;
    const Inflow *of_matrices; /* by port */
    int ranks;
} Forecaster;

static int owner_of(int64_t total, int ranks, int64_t row) {
    const int64_t least = total / ranks, in_longer = total % ranks * (least + 1);
    return (int)(row < in_longer ? row / (least + 1) : total % ranks + (row - in_longer) / least);
}

/* `wanted_by` and `asked_by` hold the last rank, plus 1, to count each column and each owner. */
static Inflow inflow_of_rank(const SparseArray *matrix, int rank, int ranks, int *wanted_by, int *asked_by) {
    const int64_t first = even_share_start(matrix->rows, rank, ranks);
    const int64_t end = even_share_start(matrix->rows, rank + 1, ranks);
    const int64_t first_column = even_share_start(matrix->cols, rank, ranks);
    const int64_t end_column = even_share_start(matrix->cols, rank + 1, ranks);
    Inflow inflow = {0};
    for (int64_t row = first, run = 0; row < end; row++) {
        run++;
        for (int64_t k = matrix->row_start[row]; k < matrix->row_start[row + 1]; k++) {
            const int32_t column = matrix->column[k];
            if (column >= first_column && column < end_column)
                continue;
            const int owner = owner_of(matrix->cols, ranks, column);
            run = 0;
            inflow.elements += wanted_by[column] != rank + 1;
            inflow.messages += asked_by[owner] != rank + 1;
            wanted_by[column] = asked_by[owner] = rank + 1;
        }
        inflow.inner_share = MAX(inflow.inner_share, (double)run / (double)(end - first));
    }
    return inflow;
}

static Inflow inflow_of_matrix(const SparseArray *matrix, int ranks) {
    if (!matrix)
        return (Inflow){NAN, NAN, NAN};
    g_autofree int *wanted_by = g_new0(int, matrix->cols + 1);
    g_autofree int *asked_by = g_new0(int, ranks);
    Inflow most = {0};
    for (int rank = 0; rank < ranks; rank++) {
        const Inflow inflow = inflow_of_rank(matrix, rank, ranks, wanted_by, asked_by);
        most = inflow.elements > most.elements ? inflow : most;
    }
    return most;
}

static Inflow inflow_of_stencil(const Forecaster *forecaster, const Halo *halo) {
    const double rows = model_size(&forecaster->model, halo->port->node);
    double reach = 0;
    FOR_EACH (Node, size, halo->reaches) {
        const double own = model_size(&forecaster->model, size);
        reach = isnan(own) || own > reach ? own : reach;
    }
    if (isnan(reach + rows))
        return (Inflow){NAN, NAN, NAN};
    if (rows == 0 || forecaster->ranks == 1)
        return (Inflow){0};
    const double beside = halo->is_cyclic ? INFINITY : forecaster->ranks - 1;
    return (Inflow){fmin(2 * ceil(reach / rows), beside), fmin(fmin(2, beside) * reach, beside * rows),
                    fdim(rows, 2 * reach) / rows};
}

static double seconds_of(const Forecaster *forecaster, const Crossing *crossing, double inner_share) {
    const Network *network = &ASSUMED_NETWORK;
    const Exchange *exchange = crossing->task->exchange;
    const double of_halos =
        (crossing->messages > 0) * network->latency + crossing->halo_bytes / network->rate;
    const double of_records =
        (crossing->record_bytes > 0) * ceil(log2(forecaster->ranks)) * network->latency +
        crossing->record_bytes * forecaster->ranks / network->rate;
    const double meanwhile = exchange->ahead ? cost_of_pass(&forecaster->model, exchange->ahead).seconds
                             : exchange->overlaps
                                 ? inner_share * cost_of_pass(&forecaster->model, crossing->task).seconds
                                 : 0;
    return (1 + exchange->overlaps) * network->stop + fdim(of_halos + of_records, meanwhile);
}

static void add_crossing(const Forecaster *forecaster, Scale *scale, const Task *task) {
    const Model *model = &forecaster->model;
    Crossing *crossing = ARENA_NEW(forecaster->arena, Crossing, task,
                                   .record_bytes = model_size(model, task->exchange->record_bytes));
    double inner_share = 1;
    FOR_EACH (Halo, halo, task->exchange->halos) {
        const Inflow inflow = halo->reaches->len
                                  ? inflow_of_stencil(forecaster, halo)
                                  : forecaster->of_matrices[graph_port_position(model->graph, halo->port)];
        crossing->messages += inflow.messages;
        crossing->halo_bytes += inflow.elements * type_bytes(halo->source->type);
        inner_share = fmin(inner_share, inflow.inner_share);
    }
    g_ptr_array_add(scale->crossings, crossing);
    scale->wait_seconds += forecaster->ranks > 1 ? seconds_of(forecaster, crossing, inner_share) : 0;
}

/* As for its cost, inner loops and exits are left out. */
static void add_crossings(const Forecaster *forecaster, Scale *scale, const GPtrArray *tasks) {
    FOR_EACH (Task, task, tasks) {
        if (task->exchange && !task_may_pass_exchange(task))
            add_crossing(forecaster, scale, task);
        for (int i = 0; i < 2 && task->bodies[i] && task->node->kind != NODE_LOOP; i++)
            if (task->node->kind != NODE_IF || task->node->regions[i]->target == task->node)
                add_crossings(forecaster, scale, task->bodies[i]);
    }
}

static Forecaster forecaster_for(Arena *arena, const Schedule *schedule, const Problem *whole,
                                 const SparseArray *const *matrices, int ranks) {
    const Graph *graph = schedule->graph;
    SparseFigures *figures = ARENA_ARRAY(arena, SparseFigures, graph->ports->len);
    Inflow *inflows = ARENA_ARRAY(arena, Inflow, graph->ports->len);
    guint at = 0;
    FOR_EACH (Port, port, graph->ports) {
        if (port->kind == BF_PARAMETER_SPARSE) {
            figures[port_at] = whole->matrices[at];
            figures[port_at].nonzeros /= ranks;
            figures[port_at].bytes /= ranks;
            figures[port_at].regathered /= ranks;
            inflows[port_at] = inflow_of_matrix(matrices[at], ranks);
        }
        at += port_is_of_script(port);
    }
    const Problem *own =
        ARENA_NEW(arena, Problem, rank_port_values(arena, graph, whole->port_values, 0, ranks), figures);
    Model model = model_of_team(arena, schedule, own, BF_TEAM_STREAMING);
    if (ranks > 1)
        model.near_shares = ARENA_ARRAY(arena, double, schedule->buffers->len);
    return (Forecaster){arena, model, inflows, ranks};
}

static Scale *scale_of(const Forecaster *forecaster, const Task *loop) {
    const Model *model = &forecaster->model;
    const Task *run = NULL;
    FOR_EACH (Task, task, model->schedule->tasks)
        run = task->node == model->graph->run ? task : run;
    Scale *scale =
        ARENA_NEW(forecaster->arena, Scale, forecaster->ranks, arena_list(forecaster->arena),
                  (loop ? cost_of_turn(model, loop) : cost_of_part(model, model->graph->run)).seconds, 0);
    if (loop || run)
        add_crossings(forecaster, scale, (loop ? loop : run)->bodies[0]);
    return scale;
}

/* Without sizes there are no costs to choose by. */
static const Task *deepest_loop_that_exchanges(const Forecaster *forecaster) {
    const GPtrArray *loops = model_loops(forecaster->arena, &forecaster->model);
    const Task *chosen = NULL;
    FOR_EACH (Task, loop, loops)
        if (scale_of(forecaster, loop)->crossings->len &&
            (!chosen || region_loop_depth(loop->node->region) > region_loop_depth(chosen->node->region)))
            chosen = loop;
    return chosen;
}

Scaling *scaling_forecast(Arena *arena, const Export *export, const Problem *problem,
                          const SparseArray *const *matrices, int ranks) {
    const Forecaster asked = forecaster_for(arena, export->schedule, problem, matrices, ranks);
    const Task *loop = cost_main_loop(&asked.model);
    if (loop && isnan(cost_of_turn(&asked.model, loop).seconds))
        loop = deepest_loop_that_exchanges(&asked);
    Scaling *scaling = ARENA_NEW(arena, Scaling, loop ? &loop->node->location : NULL, scale_of(&asked, loop),
                                 arena_list(arena));
    for (int count = 1; count <= MOST_MODELLED_RANKS && !isnan(scaling->asked->work_seconds); count *= 2) {
        const Forecaster forecaster = forecaster_for(arena, export->schedule, problem, matrices, count);
        g_ptr_array_add(scaling->scales, scale_of(&forecaster, loop));
    }
    return scaling;
}
