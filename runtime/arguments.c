/* Checks the caller's arguments, and places them in the kernels' argument structure. */
#include "plan_state.h"
#include "sparse/sparse.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SECOND_WORD = 8 }; /* from a pointer to its leading dimension, or to its twin for reading */

#define STORE(place, type, value) memcpy(place, &(type){value}, sizeof(type))

static void store_scalar(char *place, bf_type type, const bf_argument *argument) {
    switch (type) {
    case BF_F64: STORE(place, double, argument->real); break;
    case BF_F32: STORE(place, float, argument->real); break;
    case BF_INT: STORE(place, long long, argument->integer); break;
    case BF_BOOL: STORE(place, bool, argument->integer != 0); break;
    case BF_ENUM: STORE(place, int, argument->integer); break;
    case BF_C64:
    case BF_C32: memcpy(place, argument->pointer, bf_type_bytes(type)); break;
    }
}

static bf_status check_device_array(const bf_plan *plan, const bf_parameter *parameter, const void *pointer,
                                    int64_t rows, int64_t cols, int64_t leading, bf_region *region) {
    if (leading < rows)
        return BF_REFUSE("the leading dimension of %s is %" PRId64 ", less than its %" PRId64 " rows",
                         parameter->name, leading, rows);
    if (rows == 0 || cols == 0)
        return BF_OK;
    size_t element_bytes = bf_type_bytes(parameter->type);
    bool on_device;
    BF_TRY(bf_locate(parameter->name, pointer, bf_type_alignment(parameter->type), plan->card.device,
                     &on_device));
    if (!on_device)
        return BF_REFUSE("%s is a host pointer, but must point to device memory", parameter->name);
    if (!bf_region_make(region, pointer, rows, cols, leading, element_bytes))
        return BF_REFUSE("the leading dimension of %s is too large: %" PRId64, parameter->name, leading);
    return BF_OK;
}

static bf_status check_host_scalar(const bf_parameter *parameter, const void *pointer) {
    if (!pointer)
        return BF_REFUSE("%s is NULL", parameter->name);
    struct cudaPointerAttributes attributes;
    BF_TRY(bf_cuda(cudaPointerGetAttributes(&attributes, pointer), "look up a pointer"));
    if (attributes.type == cudaMemoryTypeDevice)
        return BF_REFUSE("%s is a device pointer, but _run returns scalars to the host", parameter->name);
    return BF_OK;
}

/* An inout scalar is read from a copy: otherwise one block could write it before another has read it. */
static bf_status bind_written_scalar(bf_plan *plan, int index, const void *pointer, bf_scalar_home home,
                                     bf_region *region) {
    const bf_parameter *parameter = &plan->program->call.at[index];
    char *place = plan->call_arguments + parameter->offset;
    bool left_out = !pointer && !parameter->read;
    STORE(place, const void *,
          left_out || home == BF_SCALARS_ON_DEVICE ? pointer : &plan->report->scalars[index]);
    if (parameter->read)
        STORE(place + SECOND_WORD, const void *, &plan->staging[index]);
    if (left_out)
        return BF_OK;
    return home == BF_SCALARS_ON_HOST ? check_host_scalar(parameter, pointer)
                                      : check_device_array(plan, parameter, pointer, 1, 1, 1, region);
}

/* As in BLAS, the pointer is to the lowest address, so with a negative increment it is to the last element.
 */
static bf_status bind_strided(const bf_plan *plan, char *place, const bf_parameter *parameter,
                              const bf_argument *argument, bf_region *region) {
    int64_t count = plan->values[parameter->rows], increment = argument->integer;
    if (increment < -BF_LARGEST_SIZE || increment > BF_LARGEST_SIZE)
        return BF_REFUSE("the increment of %s is too large: %" PRId64, parameter->name, increment);
    if (increment == 0 && parameter->written && count > 1)
        return BF_REFUSE("%s is written, so its increment cannot be 0", parameter->name);
    BF_TRY(check_device_array(plan, parameter, argument->pointer, 1, increment ? count : count > 0,
                              bf_larger(llabs(increment), 1), region));
    if (increment < 0 && count > 0)
        STORE(place, const char *,
              (const char *)argument->pointer -
                  (count - 1) * increment * (int64_t)bf_type_bytes(parameter->type));
    STORE(place + SECOND_WORD, long long, increment);
    return BF_OK;
}

/* For all but sparse matrices, extern operators and written scalars. */
static bf_status bind(const bf_plan *plan, char *structure, const bf_parameter *parameter,
                      const bf_argument *argument, bf_region *region) {
    char *place = structure + parameter->offset;
    if (parameter->kind == BF_PARAMETER_SIZE || parameter->kind == BF_PARAMETER_SCALAR) {
        store_scalar(place, parameter->kind == BF_PARAMETER_SIZE ? BF_INT : parameter->type, argument);
        return BF_OK;
    }
    int64_t rows = plan->values[parameter->rows];
    STORE(place, const void *, argument->pointer);
    if (parameter->kind == BF_PARAMETER_STRIDED)
        return bind_strided(plan, place, parameter, argument, region);
    if (parameter->kind != BF_PARAMETER_MATRIX)
        return check_device_array(plan, parameter, argument->pointer, rows, 1, rows, region);
    STORE(place + SECOND_WORD, long long, argument->integer);
    return check_device_array(plan, parameter, argument->pointer, rows, plan->values[parameter->cols],
                              argument->integer, region);
}

static const char *value_type_name(bf_type type) {
    static const char *const names[] = {
        [BF_F64] = "f64", [BF_F32] = "f32", [BF_C64] = "c64", [BF_C32] = "c32"};
    return names[type];
}

static bf_status bind_sparse(bf_plan *plan, int index, bf_sparse *matrix) {
    const bf_parameter *parameter = &plan->program->creation.at[index];
    bf_sparse_shape shape = bf_sparse_shape_of(matrix);
    int64_t rows = plan->values[parameter->rows], cols = plan->values[parameter->cols];
    BF_TRY(bf_links_accept(plan, parameter->name, matrix));
    if (shape.type != parameter->type)
        return BF_REFUSE("%s holds %s values, but the code was compiled for %s", parameter->name,
                         value_type_name(shape.type), value_type_name(parameter->type));
    if (shape.rows != rows || shape.cols != cols)
        return BF_REFUSE("%s is %" PRId64 " by %" PRId64 ", but must be %" PRId64 " by %" PRId64,
                         parameter->name, shape.rows, shape.cols, rows, cols);
    if (bf_sparse_device(matrix) != plan->card.device)
        return BF_REFUSE("%s is on device %d, not on device %d", parameter->name, bf_sparse_device(matrix),
                         plan->card.device);
    if (parameter->offset)
        STORE(plan->creation_arguments + parameter->offset, long long, bf_sparse_given_nonzeros(matrix));
    plan->matrices[index] = bf_sparse_retain(matrix);
    return BF_OK;
}

static bf_status bind_share(bf_plan *plan, const bf_parameter *parameter, int64_t own) {
    const int64_t total = plan->values[parameter->rows];
    if (!plan->links && own != total)
        return BF_REFUSE("%s is %" PRId64 ", but a rank that is alone owns all %" PRId64, parameter->name,
                         own, total);
    STORE(plan->creation_arguments + parameter->offset, long long, own);
    return BF_OK;
}

static bf_status check_overlaps(const bf_plan *plan) {
    const bf_parameter *parameters = plan->program->call.at;
    int count = plan->program->call.count;
    for (int i = 0; i < count; i++) {
        if (!parameters[i].written || !plan->regions[i].start)
            continue;
        for (int j = 0; j < count; j++)
            if (j != i && bf_regions_overlap(&plan->regions[i], &plan->regions[j]))
                return BF_REFUSE("%s is written, and overlaps %s", parameters[i].name, parameters[j].name);
        for (int j = 0; j < plan->program->creation.count; j++) {
            const bf_region diagonal = bf_operator_diagonal(plan, j);
            if (bf_regions_overlap(&plan->regions[i], &diagonal))
                return BF_REFUSE("%s is written, and overlaps %s.diag", parameters[i].name,
                                 plan->program->creation.at[j].name);
        }
    }
    return BF_OK;
}

bf_status bf_copy_setup_array(bf_plan *plan, const bf_parameter *parameter, const bf_argument *argument,
                              cudaStream_t stream) {
    char *place = plan->creation_arguments + parameter->offset;
    size_t element_bytes = bf_type_bytes(parameter->type);
    int64_t rows = plan->values[parameter->rows], cols = plan->values[parameter->cols];
    int64_t leading = parameter->kind == BF_PARAMETER_MATRIX ? argument->integer : rows;
    if (parameter->kind == BF_PARAMETER_MATRIX)
        STORE(place + SECOND_WORD, long long, rows);
    if (rows == 0 || cols == 0)
        return BF_OK;
    char *copy;
    memcpy(&copy, place, sizeof copy);
    if (parameter->kind == BF_PARAMETER_STRIDED) { /* the copy loses the gaps, and keeps the direction */
        int64_t direction = (argument->integer > 0) - (argument->integer < 0);
        STORE(place, const char *, direction < 0 ? copy + (rows - 1) * element_bytes : copy);
        STORE(place + SECOND_WORD, long long, direction);
        cols = direction ? rows : 1;
        rows = 1;
        leading = bf_larger(llabs(argument->integer), 1);
    }
    cudaError_t error =
        leading == rows
            ? cudaMemcpyAsync(copy, argument->pointer, rows * cols * element_bytes, cudaMemcpyDefault, stream)
            : cudaMemcpy2DAsync(copy, rows * element_bytes, argument->pointer, leading * element_bytes,
                                rows * element_bytes, cols, cudaMemcpyDefault, stream);
    return bf_cuda(error, "copy a setup array");
}

/* The plan copies its setup arrays, so no call can overlap them. */
bf_status bf_bind_creation(bf_plan *plan, const bf_argument *arguments) {
    const bf_program *program = plan->program;
    for (int i = 0; i < program->creation.count; i++) {
        const bf_parameter *parameter = &program->creation.at[i];
        if (parameter->kind == BF_PARAMETER_SPARSE)
            BF_TRY(bind_sparse(plan, i, (bf_sparse *)arguments[i].pointer));
        else if (parameter->kind == BF_PARAMETER_EXTERN)
            BF_TRY(bf_bind_operator(plan, i, arguments[i].pointer));
        else if (parameter->kind == BF_PARAMETER_SHARE)
            BF_TRY(bind_share(plan, parameter, arguments[i].integer));
        else if (parameter->kind != BF_PARAMETER_RANKS)
            BF_TRY(bind(plan, plan->creation_arguments, parameter, &arguments[i], &(bf_region){0}));
    }
    return BF_OK;
}

bf_status bf_bind_call(bf_plan *plan, const bf_argument *arguments, bf_scalar_home home) {
    const bf_program *program = plan->program;
    for (int i = 0; i < program->call.count; i++) {
        const bf_parameter *parameter = &program->call.at[i];
        bf_region *region = &plan->regions[i];
        *region = (bf_region){0};
        if (parameter->kind == BF_PARAMETER_SCALAR && parameter->written)
            BF_TRY(bind_written_scalar(plan, i, arguments[i].pointer, home, region));
        else
            BF_TRY(bind(plan, plan->call_arguments, parameter, &arguments[i], region));
    }
    return check_overlaps(plan);
}
