#include "device/stand_in.h"

#include "device/state.h"
#include "reference/primitive.h"
#include "reference/rounding.h"

typedef struct StandIn {
    const Backend *backend;
    const SparseArray *matrix[2]; /* as it is, and transposed */
    DenseArray *vector[2];        /* as long as a column of each */
} StandIn;

static size_t bytes_of(const DenseArray *vector) {
    return (size_t)vector->rows * element_bytes(vector->type);
}

/* Copies on the default stream wait for the work before them. */
static int multiply(const StandIn *stand_in, bool is_adjoint, const void *x, void *y) {
    const SparseArray *matrix = stand_in->matrix[is_adjoint];
    DenseArray *operand = stand_in->vector[!is_adjoint];
    DenseArray *product = stand_in->vector[is_adjoint];
    const bf_status status = stand_in->backend->copy(operand->elements, x, bytes_of(operand));
    if (status != BF_OK)
        return (int)status;
    for (int64_t row = 0; row < matrix->rows; row++) {
        Number sum = 0;
        for (int64_t k = matrix->row_start[row]; k < matrix->row_start[row + 1]; k++) {
            const Number entry = sparse_get(matrix, k);
            const Number element = dense_number(operand, matrix->column[k]);
            sum += type_is_complex(operand->type) ? (is_adjoint ? conjl(entry) : entry) * element
                                                  : creall(entry) * creall(element);
        }
        dense_set(product, row, sum);
    }
    return (int)stand_in->backend->copy(y, product->elements, bytes_of(product));
}

static int apply(void *stand_in, const void *x, void *y, struct CUstream_st *stream) {
    (void)stream;
    return multiply(stand_in, false, x, y);
}

static int adjoint(void *stand_in, const void *x, void *y, struct CUstream_st *stream) {
    (void)stream;
    return multiply(stand_in, true, x, y);
}

static void *diagonal_on_device(Arena *arena, const Device *device, const SparseArray *matrix,
                                const Port *port, GError **error) {
    const int64_t length = MIN(matrix->rows, matrix->cols);
    g_autoptr(DenseArray) rounded = dense_new(port->type, MAX(length, 1), 1, error);
    g_autoptr(Tensor) diagonal = rounded ? tensor_allocate((int64_t[]){length, 1}, error) : NULL;
    void *memory = NULL;
    if (!diagonal || !device_succeeded(device, device->backend->allocate(&memory, bytes_of(rounded)), error))
        return NULL;
    arena_adopt(arena, memory, device->backend->release);
    primitive_sparse_diagonal(port->node, TRIAL_PRECISE, matrix, NULL, diagonal);
    for (int64_t i = 0; i < length; i++)
        dense_set(rounded, i, diagonal->elements[i]);
    return device_succeeded(device, device->backend->copy(memory, rounded->elements, bytes_of(rounded)),
                            error)
               ? memory
               : NULL;
}

const bf_operator *stand_in_operator(Arena *arena, const Device *device, const SparseArray *matrix,
                                     const Port *port, GError **error) {
    const bf_type type = port->type;
    StandIn *stand_in = ARENA_NEW(arena, StandIn, .backend = device->backend);
    for (int transposed = 0; transposed < 2; transposed++) {
        const SparseArray *prepared = stand_in->matrix[transposed] =
            arena_adopt_sparse(arena, primitive_sparse_prepare(matrix, type, transposed, error));
        stand_in->vector[transposed] =
            prepared ? arena_adopt_dense(arena, dense_new(type, prepared->rows, 1, error)) : NULL;
        if (!stand_in->vector[transposed])
            return NULL;
    }
    const void *diagonal = diagonal_on_device(arena, device, stand_in->matrix[0], port, error);
    return diagonal ? ARENA_NEW(arena, bf_operator, stand_in, apply, adjoint, diagonal, 0) : NULL;
}
