#include "reference/primitive.h"

#include "graph/complex_map.h"
#include "reference/rounding.h"

#include <math.h>

static Number sum_all(const Node *node, int trial, const Tensor *source, Band band) {
    Summation sum;
    summation_start(&sum, trial, node->type, band_element_count(band, source->extent));
    for (int64_t column = 0; column < source->extent[1]; column++) {
        const Span rows = band_column(band, column, source->extent[0]);
        for (int64_t row = rows.first; row < rows.end; row++)
            summation_add(&sum, tensor_get(source, row, column));
    }
    return summation_finish(&sum);
}

/* The position of the first NaN, or else of the first of the largest or smallest elements; or -1. */
static int64_t find_extreme(const Tensor *source, Band band, bool largest, long double *extreme) {
    int64_t found = -1;
    for (int64_t column = 0; column < source->extent[1]; column++) {
        const Span rows = band_column(band, column, source->extent[0]);
        for (int64_t row = rows.first; row < rows.end; row++) {
            const long double value = creall(tensor_get(source, row, column));
            if (found < 0 || isnan(value) || (largest ? value > *extreme : value < *extreme)) {
                found = row + column * source->extent[0];
                *extreme = value;
            }
            if (isnan(value))
                return found;
        }
    }
    return found;
}

Number primitive_reduce(const Node *node, int trial, const Tensor *source, Band band) {
    if (node->reduction == REDUCTION_SUM)
        return sum_all(node, trial, source, band);
    const bool largest = node->reduction != REDUCTION_MINIMUM;
    long double extreme = largest ? -INFINITY : INFINITY;
    if (node->type == BF_INT)
        extreme = largest ? INT64_MIN : INT64_MAX;
    const int64_t position = find_extreme(source, band, largest, &extreme);
    return node->reduction == REDUCTION_ARGMAX ? position : extreme;
}

/* A line runs along `axis`, at the index `kept` of the other axis. */
static Span line_span(const Tensor *matrix, Band band, int axis, int64_t kept) {
    return band_column(axis == 0 ? band : band_transposed(band), kept, matrix->extent[axis]);
}

static Number line_element(const Tensor *matrix, int axis, int64_t kept, int64_t k) {
    return axis == 0 ? tensor_get(matrix, k, kept) : tensor_get(matrix, kept, k);
}

void primitive_axis_sum(const Node *node, int trial, const Tensor *matrix, Band band, Tensor *result) {
    for (int64_t kept = 0; kept < result->extent[0]; kept++) {
        const Span line = line_span(matrix, band, node->axis, kept);
        Summation sum;
        summation_start(&sum, trial, node->type, line.end - line.first);
        for (int64_t k = line.first; k < line.end; k++)
            summation_add(&sum, line_element(matrix, node->axis, kept, k));
        result->elements[kept] = summation_finish(&sum);
    }
}

static Number product_term(int trial, bf_type type, bf_type entry_type, Number entry, Number element) {
    if (!type_is_complex(type))
        return round_in_trial(trial, type, creall(entry) * creall(element));
    return round_together_in_trial(trial, type, complex_multiply(entry_type, entry, element));
}

void primitive_solve(const Node *node, int trial, const Tensor *triangle, Band band, const Tensor *diagonal,
                     Tensor *x) {
    const int axis = node->transposed ? 0 : 1;
    const bool backwards = (band.below == -1) != node->transposed;
    const Node division = {NODE_MAP, node->type, .operands = {(Node *)node, node->operands[2]},
                           .op = OP_DIVIDE};
    for (int64_t step = 0; step < x->extent[0]; step++) {
        const int64_t i = backwards ? x->extent[0] - 1 - step : step;
        const Span line = line_span(triangle, band, axis, i);
        Summation sum;
        summation_start(&sum, trial, node->type, line.end - line.first + 1);
        summation_add(&sum, x->elements[i]);
        for (int64_t k = line.first; k < line.end; k++)
            summation_add(&sum, -product_term(trial, node->type, node->operands[0]->type,
                                              line_element(triangle, axis, i, k), x->elements[k]));
        x->elements[i] =
            map_evaluate(&division, trial, (Number[3]){summation_finish(&sum), tensor_get(diagonal, i, 0)});
    }
}

/* The rows of the result are sorted, with repeats in their first order. */
static SparseArray *transpose(const SparseArray *matrix, bf_type type, GError **error) {
    const int64_t count = matrix->row_start[matrix->rows];
    g_autofree MatrixEntry *entries = g_new(MatrixEntry, count);
    for (int32_t row = 0; row < matrix->rows; row++)
        for (int64_t k = matrix->row_start[row]; k < matrix->row_start[row + 1]; k++)
            entries[k] = (MatrixEntry){.row = matrix->column[k],
                                       .column = row,
                                       .real = matrix->value[k],
                                       .imaginary = (double)cimagl(sparse_get(matrix, k))};
    return sparse_from_entries(type, matrix->cols, matrix->rows, entries, count, error);
}

static void merge_repeats(SparseArray *sorted, bf_type type) {
    int64_t kept = 0;
    for (int64_t row = 0, k = 0; row < sorted->rows; row++) {
        for (; k < sorted->row_start[row + 1]; k++) {
            Number value = number_round(type, sparse_get(sorted, k));
            if (kept > sorted->row_start[row] && sorted->column[kept - 1] == sorted->column[k])
                value =
                    number_round(type, (double complex)sparse_get(sorted, --kept) + (double complex)value);
            sorted->column[kept] = sorted->column[k];
            sparse_set(sorted, kept++, value);
        }
        sorted->row_start[row + 1] = kept;
    }
}

SparseArray *primitive_sparse_prepare(const SparseArray *matrix, bf_type type, bool transposed,
                                      GError **error) {
    g_autoptr(SparseArray) flipped = transpose(matrix, type, error);
    if (!flipped)
        return NULL;
    merge_repeats(flipped, type);
    return transposed ? g_steal_pointer(&flipped) : transpose(flipped, type, error);
}

SparseArray *primitive_sparse_places(const SparseArray *matrix, bool transposed, GError **error) {
    const int64_t count = matrix->row_start[matrix->rows];
    g_autofree double *places = g_new(double, count);
    for (int64_t k = 0; k < count; k++)
        places[k] = (double)k;
    SparseArray pattern = *matrix;
    pattern.value = places;
    pattern.imaginary = NULL;
    g_autoptr(SparseArray) flipped = transpose(&pattern, BF_F64, error);
    return transposed || !flipped ? g_steal_pointer(&flipped) : transpose(flipped, BF_F64, error);
}

void primitive_sparse_product(const Node *node, int trial, const SparseArray *matrix, const Tensor *values,
                              const Tensor *source, Tensor *result) {
    const bf_type stored_type = values ? node_own_values(node)->type : node->port->type;
    const bf_type entry_type = type_in_precision(node->type, type_is_complex(stored_type));
    const bool conjugates = node->kind == NODE_EXTERN_PRODUCT && node->transposed;
    for (int64_t row = 0; row < matrix->rows; row++) {
        Summation sum;
        summation_start(&sum, trial, node->type, matrix->row_start[row + 1] - matrix->row_start[row]);
        for (int64_t k = matrix->row_start[row]; k < matrix->row_start[row + 1]; k++) {
            const Number element = tensor_get(source, matrix->column[k], 0);
            const Number entry = values ? tensor_get(values, (int64_t)matrix->value[k], 0)
                                        : number_round(entry_type, sparse_get(matrix, k));
            summation_add(&sum, product_term(trial, node->type, entry_type, conjugates ? conjl(entry) : entry,
                                             element));
        }
        result->elements[row] = summation_finish(&sum);
    }
}

void primitive_sparse_diagonal(const Node *node, int trial, const SparseArray *matrix, const Tensor *values,
                               Tensor *result) {
    const Node addition = {
        .kind = NODE_MAP, .op = OP_ADD, .type = node->type, .operands = {(Node *)node, (Node *)node}};
    for (int64_t row = 0; row < result->extent[0]; row++) {
        Number *sum = &result->elements[row];
        *sum = 0;
        for (int64_t k = matrix->row_start[row], terms = 0; k < matrix->row_start[row + 1]; k++) {
            if (matrix->column[k] != row)
                continue;
            const Number entry =
                values ? tensor_get(values, (int64_t)matrix->value[k], 0) : sparse_get(matrix, k);
            *sum = terms++ ? map_evaluate(&addition, trial, (Number[3]){*sum, entry}) : entry;
        }
    }
}
