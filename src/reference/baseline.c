#include "reference/baseline.h"

#include <float.h>
#include <string.h>

/* Each trial can only widen what is accepted, so one is made only when a result is in doubt. */
enum { MOST_TRIALS = 4, REAL_SPREADS = 8, INT_SPREADS = 2 };
static const double SENSITIVE_SHARE = 1e-3, COUNT_SHARE = 0.2;

struct Baseline {
    const Graph *graph;
    const Argument *arguments;
    DenseArray *const *expected;
    double nudge; /* a share of each input; many roundings' worth, as a long sum or a solver gathers them */
    BaselineRun *run;
    void *context;
    int trials;
    double *spreads, *magnitudes; /* by port */
};

static double part_at(const DenseArray *parts, int64_t at) {
    return parts->type == BF_F64   ? ((const double *)parts->elements)[at]
           : parts->type == BF_F32 ? ((const float *)parts->elements)[at]
                                   : (double)dense_get(parts, at);
}

static double magnitude_of(const DenseArray *array) {
    const DenseArray parts = dense_parts(array);
    double most = 0;
    for (int64_t at = 0; at < parts.rows * parts.cols; at++) {
        const double size = fabs(part_at(&parts, at));
        most = isfinite(size) && size > most ? size : most;
    }
    return most;
}

/* The largest between two elements. What is not finite is infinitely far from all but itself. */
static double distance(const DenseArray *first, const DenseArray *second) {
    const size_t bytes = first->rows * first->cols * element_bytes(first->type);
    if (bytes == 0 || memcmp(first->elements, second->elements, bytes) == 0)
        return 0;
    const DenseArray parts[2] = {dense_parts(first), dense_parts(second)};
    double most = 0;
    for (int64_t at = 0; at < parts[0].rows * parts[0].cols; at++) {
        const double a = part_at(&parts[0], at);
        const double b = part_at(&parts[1], at);
        if (!(fabs(a - b) <= most) && !parts_equal(a, b))
            most = isfinite(a - b) ? fabs(a - b) : INFINITY;
    }
    return most;
}

Baseline *baseline_new(Arena *arena, const Graph *graph, const Argument *arguments,
                       DenseArray *const *expected, bool computes_in_single, BaselineRun *run,
                       void *context) {
    const guint count = graph->ports->len;
    Baseline *baseline = ARENA_NEW(arena, Baseline, graph, arguments, expected,
                                   pow(computes_in_single ? FLT_EPSILON : DBL_EPSILON, 0.75), run, context, 0,
                                   ARENA_ARRAY(arena, double, count), ARENA_ARRAY(arena, double, count));
    FOR_EACH (Port, port, graph->ports)
        if (port->written && type_is_floating(port->type))
            baseline->magnitudes[port_at] = magnitude_of(expected[port_at]);
    return baseline;
}

static DenseArray *nudged_dense(Arena *arena, const DenseArray *array, double nudge, GRand *random) {
    DenseArray *copy = arena_adopt_dense(arena, dense_copy(array, NULL));
    const DenseArray parts = copy ? dense_parts(copy) : (DenseArray){0};
    for (int64_t at = 0; at < parts.rows * parts.cols; at++) {
        const double factor = g_rand_int(random) & 1 ? 1 + nudge : 1 - nudge;
        if (parts.type == BF_F64)
            ((double *)parts.elements)[at] *= factor;
        else
            ((float *)parts.elements)[at] *= (float)factor;
    }
    return copy;
}

/* By one factor, so that it stays as symmetric as it was, and gets the same layout. */
static SparseArray *nudged_sparse(Arena *arena, const SparseArray *matrix, double factor) {
    const int64_t count = matrix->row_start[matrix->rows];
    SparseArray *copy = arena_copy(arena, matrix, sizeof *matrix);
    double **values[] = {&copy->value, &copy->imaginary};
    for (size_t part = 0; part < G_N_ELEMENTS(values) && count > 0 && *values[part]; part++) {
        double *scaled = *values[part] = arena_copy(arena, *values[part], count * sizeof(double));
        for (int64_t at = 0; at < count; at++)
            scaled[at] *= factor;
    }
    return copy;
}

static void add_trial(Baseline *baseline) {
    const GPtrArray *ports = baseline->graph->ports;
    g_autoptr(Arena) scratch = arena_create();
    g_autoptr(GRand) random = g_rand_new_with_seed(baseline->trials++);
    Argument *arguments = arena_copy(scratch, baseline->arguments, ports->len * sizeof *arguments);
    FOR_EACH (Port, port, ports) {
        Argument *argument = &arguments[port_at];
        if (argument->sparse)
            argument->sparse =
                nudged_sparse(scratch, argument->sparse, 1 + baseline->nudge * g_rand_double(random));
        else if (port->read && port->shape.rank > 0 && type_is_floating(port->type))
            argument->dense = nudged_dense(scratch, argument->dense, baseline->nudge, random);
        if (!argument->sparse && !argument->dense)
            return;
    }
    DenseArray **results = baseline->run(baseline->context, scratch, arguments);
    FOR_EACH (Port, port, ports) {
        const double spread =
            results && port->written ? distance(results[port_at], baseline->expected[port_at]) : 0;
        if (isfinite(spread))
            baseline->spreads[port_at] = MAX(baseline->spreads[port_at], spread);
    }
}

/* As a solver's last residual does. */
static bool hangs_on_rounding(const Baseline *baseline) {
    FOR_EACH (Port, port, baseline->graph->ports)
        if (type_is_floating(port->type) &&
            baseline->spreads[port_at] > SENSITIVE_SHARE * baseline->magnitudes[port_at])
            return true;
    return false;
}

/* A count of iterations moves in rare steps, which a few trials may all miss. */
static double allowance(const Baseline *baseline, const Port *port, guint at) {
    if (type_is_floating(port->type))
        return REAL_SPREADS * (baseline->spreads[at] + baseline->nudge * baseline->magnitudes[at]);
    const bool may_be_count =
        port->written && port->type == BF_INT && port->shape.rank == 0 && hangs_on_rounding(baseline);
    return INT_SPREADS * baseline->spreads[at] +
           (may_be_count ? COUNT_SHARE * (double)fabsl(dense_get(baseline->expected[at], 0)) : 0);
}

const Port *baseline_judge(Baseline *baseline, DenseArray *const *results) {
    FOR_EACH (Port, port, baseline->graph->ports) {
        const double off = port->written ? distance(results[port_at], baseline->expected[port_at]) : 0;
        while (off > allowance(baseline, port, port_at) && baseline->trials < MOST_TRIALS)
            add_trial(baseline);
        if (off > allowance(baseline, port, port_at))
            return port;
    }
    return NULL;
}
