/* Ranks take the same branches only if they are given the same scalars and small arrays. Otherwise one would
   wait for a message that never comes, so each call compares them first. */
#include "links.h"

#include <stdlib.h>

static const bf_parameter *parameter_at(const bf_program *program, int position) {
    return position < program->creation.count ? &program->creation.at[position]
                                              : &program->call.at[position - program->creation.count];
}

static size_t bytes_of(const bf_plan *plan, const bf_parameter *parameter) {
    return plan->values[parameter->rows] * plan->values[parameter->cols] * bf_type_bytes(parameter->type);
}

size_t bf_common_bytes(const bf_plan *plan) {
    size_t most = 0;
    for (int i = 0; i < plan->program->common.count; i++)
        most = bf_larger(most,
                         bytes_of(plan, parameter_at(plan->program, plan->program->common.at[i].parameter)));
    return most;
}

static bf_status fingerprint_array(const bf_plan *plan, const bf_parameter *parameter,
                                   const bf_argument *argument, cudaStream_t stream, uint64_t *hash) {
    const size_t element_bytes = bf_type_bytes(parameter->type);
    int64_t rows = plan->values[parameter->rows], cols = plan->values[parameter->cols];
    int64_t leading = parameter->kind == BF_PARAMETER_MATRIX ? argument->integer : rows;
    if (rows == 0 || cols == 0)
        return BF_OK;
    if (parameter->kind == BF_PARAMETER_STRIDED) {
        *hash = bf_fingerprint(*hash, &(bool){argument->integer < 0}, sizeof(bool));
        cols = argument->integer ? rows : 1;
        rows = 1;
        leading = bf_larger(llabs(argument->integer), 1);
    }
    char *copy = plan->links->staging;
    const size_t width = rows * element_bytes;
    BF_TRY(bf_cuda(cudaMemcpy2DAsync(copy, width, argument->pointer, leading * element_bytes, width, cols,
                                     cudaMemcpyDefault, stream),
                   "read an argument"));
    BF_TRY(bf_cuda(cudaStreamSynchronize(stream), "read an argument"));
    *hash = bf_fingerprint(*hash, copy, width * cols);
    return BF_OK;
}

/* Of the common parameters from `first` to before `end`, as far as they are this call's. */
static bf_status fingerprint(const bf_plan *plan, const bf_argument *arguments, bool at_create, int first,
                             int end, cudaStream_t stream, uint64_t *hash) {
    const bf_program *program = plan->program;
    for (int i = first; i < end; i++) {
        const int position = program->common.at[i].parameter;
        if ((position < program->creation.count) != at_create)
            continue;
        const bf_parameter *parameter = parameter_at(program, position);
        const bf_argument *argument = &arguments[position - (at_create ? 0 : program->creation.count)];
        if (parameter->kind != BF_PARAMETER_SCALAR && parameter->kind != BF_PARAMETER_SIZE)
            BF_TRY(fingerprint_array(plan, parameter, argument, stream, hash));
        else if (argument->pointer)
            *hash = bf_fingerprint(*hash, argument->pointer, bf_type_bytes(parameter->type));
        else
            *hash = bf_fingerprint(*hash ^ argument->integer, &argument->real, sizeof argument->real);
    }
    return BF_OK;
}

static bf_status compare(const bf_plan *plan, const bf_argument *arguments, bool at_create, int first,
                         int end, bf_status own, cudaStream_t stream, int *dissenter) {
    bf_vote vote = {.call = plan->links->identity, .status = own};
    if (own == BF_OK)
        vote.status = fingerprint(plan, arguments, at_create, first, end, stream, &vote.value);
    return bf_ranks_vote(plan->links->ranks, vote, dissenter);
}

bf_status bf_agree_on_arguments(const bf_plan *plan, const bf_argument *arguments, bool at_create,
                                bf_status own, cudaStream_t stream) {
    const bf_program *program = plan->program;
    int dissenter = 0;
    BF_TRY(compare(plan, arguments, at_create, 0, program->common.count, own, stream, &dissenter));
    const bool differ = dissenter != 0;
    for (int i = 0; differ && i < program->common.count; i++) {
        BF_TRY(compare(plan, arguments, at_create, i, i + 1, BF_OK, stream, &dissenter));
        if (dissenter)
            return BF_REFUSE("%s must be the same on all ranks, but rank %d's differs from rank 0's",
                             parameter_at(program, program->common.at[i].parameter)->name, dissenter);
    }
    return BF_OK;
}
