#include "reference/tensor.h"

#include "graph/complex_map.h"
#include "reference/rounding.h"

#include <inttypes.h>

Tensor *tensor_from_rule(const Tensor *rule) {
    Tensor *tensor = g_memdup2(rule, sizeof *rule);
    tensor->references = 1;
    tensor->cost = rule->kind != TENSOR_STORED && rule->kind != TENSOR_ARGUMENT;
    for (int i = 0; i < 3; i++)
        tensor->cost += rule->operands[i] ? rule->operands[i]->cost : 0;
    return tensor;
}

Tensor *tensor_allocate(const int64_t extent[2], GError **error) {
    gsize count = 0;
    const bool countable = g_size_checked_mul(&count, extent[0], extent[1]);
    Number *elements = countable ? g_try_new(Number, MAX(count, 1)) : NULL;
    if (elements)
        return tensor_from_rule(&(Tensor){.extent = {extent[0], extent[1]}, .elements = elements});
    g_set_error(error, RUN_ERROR, BF_OUT_OF_MEMORY,
                "the reference interpreter has no memory for an array of %" PRId64 " x %" PRId64, extent[0],
                extent[1]);
    return NULL;
}

Tensor *tensor_make_writable(Tensor *tensor, GError **error) {
    if (tensor->kind == TENSOR_STORED && tensor->references == 1)
        return tensor;
    Tensor *copy = tensor_allocate(tensor->extent, error);
    for (int64_t column = 0; copy && column < tensor->extent[1]; column++)
        for (int64_t row = 0; row < tensor->extent[0]; row++)
            copy->elements[row + column * tensor->extent[0]] = tensor_get(tensor, row, column);
    tensor_release(tensor);
    return copy;
}

Tensor *tensor_retain(Tensor *tensor) {
    tensor->references++;
    return tensor;
}

void tensor_release(Tensor *tensor) {
    if (!tensor || --tensor->references > 0)
        return;
    for (int i = 0; i < 3; i++)
        tensor_release(tensor->operands[i]);
    g_free(tensor->elements);
    g_free(tensor);
}

static bool mixes_parts(const Node *map) {
    switch (map->op) {
    case OP_MULTIPLY:
    case OP_FMA: return type_is_complex(map->operands[0]->type) && type_is_complex(map->operands[1]->type);
    case OP_DIVIDE: return type_is_complex(map->operands[1]->type);
    case OP_SQRT:
    case OP_EXP:
    case OP_LOG:
    case OP_SIN:
    case OP_COS: return type_is_complex(map->type);
    default: return false;
    }
}

Number map_evaluate(const Node *map, int trial, const Number operands[3]) {
    const Number value =
        map_is_complex(map)
            ? complex_map_evaluate(map, operands)
            : op_evaluate(map->op, map->type,
                          (long double[]){creall(operands[0]), creall(operands[1]), creall(operands[2])});
    /* A conversion is there for its rounding, so even the precise trial does it. */
    if (map->op == OP_CONVERT)
        return number_round(map->type, value);
    if (map->op == OP_MULTIPLY && is_fused_in_trial(trial, map->type, map->id, value))
        return value;
    return (mixes_parts(map) ? round_together_in_trial : round_in_trial)(trial, map->type, value);
}

static int compare_columns(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

Number sorted_entry(const SparseArray *matrix, Number row, Number column) {
    const int64_t *start = matrix->row_start + (int64_t)creall(row);
    const int32_t wanted = (int32_t)creall(column);
    const int32_t *found = start[1] > start[0] ? bsearch(&wanted, matrix->column + start[0],
                                                         start[1] - start[0], sizeof wanted, compare_columns)
                                               : NULL;
    return found ? sparse_get(matrix, found - matrix->column) : 0;
}

static Number map_element(const Tensor *map, int64_t row, int64_t column) {
    Number operands[3];
    for (int i = 0; i < 3; i++)
        operands[i] = map->operands[i] ? tensor_get(map->operands[i], row, column) : map->scalars[i];
    if (map->matrix)
        return sorted_entry(map->matrix, operands[1], operands[2]);
    return map_evaluate(map->node, map->trial, operands);
}

static int64_t index_element(const Tensor *rule, int64_t index) {
    const int64_t stride = (int64_t)creall(rule->scalars[0]);
    const int64_t extent = (int64_t)creall(rule->scalars[1]);
    index /= MAX(stride, 1);
    return extent ? index % extent : index;
}

/* No result may depend on an element from outside, so NaN would show one that does. */
static Number shifted_element(const Tensor *rule, int64_t row) {
    const int64_t period = (int64_t)creall(rule->scalars[2]);
    int64_t at = row + (int64_t)creall(rule->scalars[1]);
    if (period)
        at = row - row % period + at % period;
    if (at < 0 || at >= rule->extent[0])
        return type_is_floating(rule->node->type) ? NAN : 0;
    return tensor_get(rule->operands[0], at, 0);
}

Number tensor_get(const Tensor *tensor, int64_t row, int64_t column) {
    const Tensor *source = tensor->operands[0];
    const int64_t at = row + column * tensor->extent[0];
    switch (tensor->kind) {
    case TENSOR_STORED: return tensor->elements[at];
    case TENSOR_ARGUMENT:
        return dense_number(tensor->argument,
                            port_element_at(tensor->node->port, tensor->argument, row, column));
    case TENSOR_MAP: return map_element(tensor, row, column);
    case TENSOR_INDEX: return index_element(tensor, tensor->node->axis == 1 ? column : row);
    case TENSOR_SHIFT: return shifted_element(tensor, row);
    case TENSOR_RESHAPE: return tensor_get(source, at % source->extent[0], at / source->extent[0]);
    case TENSOR_VIEW:
        return tensor_get(source, placement_index(&tensor->placement, 0, row, column),
                          placement_index(&tensor->placement, 1, row, column));
    }
    g_assert_not_reached();
}

bool placement_fits(const Placement *placement, const int64_t extent[2], const Tensor *source) {
    if (extent[0] == 0 || extent[1] == 0)
        return true;
    for (int axis = 0; axis < 2; axis++) {
        const long double first = placement->start[axis];
        const long double last =
            first + (long double)placement->step[axis] * (extent[placement->axis[axis] == 1] - 1);
        if (MIN(first, last) < 0 || MAX(first, last) >= source->extent[axis])
            return false;
    }
    return true;
}
