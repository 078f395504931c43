/* Extern operators: the caller's functions, which run between kernels. */
#include "plan_state.h"

#include <stdio.h>
#include <string.h>

static const char *name_of(const bf_plan *plan, const bf_extern_call *call) {
    return plan->program->creation.at[call->parameter].name;
}

static const char *member_of(const bf_extern_call *call) {
    return call->adjoint ? "adjoint" : "apply";
}

static bf_product_function *function_of(const bf_plan *plan, const bf_extern_call *call) {
    const bf_operator *given = &plan->operators[call->parameter];
    return call->adjoint ? given->adjoint : given->apply;
}

static int64_t diagonal_length(const bf_plan *plan, const bf_parameter *parameter) {
    return parameter->kind == BF_PARAMETER_EXTERN && parameter->read
               ? bf_smaller(plan->values[parameter->rows], plan->values[parameter->cols])
               : 0;
}

static bf_status bind_diagonal(bf_plan *plan, const bf_parameter *parameter, const void *diagonal) {
    if (diagonal_length(plan, parameter) == 0)
        return BF_OK;
    if (!diagonal)
        return BF_REFUSE("%s.diag is NULL, but the script needs it, for diag(%s) or a preconditioner such as "
                         "jacobi(%s)",
                         parameter->name, parameter->name, parameter->name);
    bool on_device;
    bf_status status =
        bf_locate("diag", diagonal, bf_type_alignment(parameter->type), plan->card.device, &on_device);
    if (status != BF_OK)
        return bf_fail(status, "in %s, %s", parameter->name, bf_last_error());
    if (!on_device)
        return BF_REFUSE("%s.diag must point to device memory", parameter->name);
    memcpy(plan->creation_arguments + parameter->offset, &diagonal, sizeof diagonal);
    return BF_OK;
}

bf_status bf_bind_operator(bf_plan *plan, int parameter, const bf_operator *given) {
    const bf_program *program = plan->program;
    const char *name = program->creation.at[parameter].name;
    if (!given)
        return BF_REFUSE("%s is NULL", name);
    if (given->flags & ~(unsigned)BF_CAPTURABLE)
        return BF_REFUSE("%s.flags is %#x, but an operator takes only BF_CAPTURABLE", name, given->flags);
    plan->operators[parameter] = *given;
    for (int i = 0; i < program->externs.count; i++) {
        const bf_extern_call *call = &program->externs.at[i];
        if (call->parameter != parameter)
            continue;
        if (!function_of(plan, call))
            return BF_REFUSE("%s.%s is NULL, but %s needs it", name, member_of(call), call->place);
        if (!(given->flags & BF_CAPTURABLE) && !plan->uncapturable)
            plan->uncapturable = name;
    }
    return bind_diagonal(plan, &program->creation.at[parameter], given->diag);
}

bf_region bf_operator_diagonal(const bf_plan *plan, int parameter) {
    const bf_parameter *described = &plan->program->creation.at[parameter];
    const int64_t length = diagonal_length(plan, described);
    bf_region region = {0};
    if (length > 0)
        bf_region_make(&region, plan->operators[parameter].diag, length, 1, length,
                       bf_type_bytes(described->type));
    return region;
}

bool bf_extern_is_empty(const bf_plan *plan, const bf_extern_call *call) {
    const bf_parameter *parameter = &plan->program->creation.at[call->parameter];
    return plan->values[call->adjoint ? parameter->cols : parameter->rows] == 0;
}

bf_status bf_fail_extern(const bf_plan *plan, const bf_extern_call *call, const char *complaint) {
    return bf_fail(BF_OPERATOR_FAILED, "%s.%s, for %s, %s", name_of(plan, call), member_of(call), call->place,
                   complaint);
}

static void *buffer_at(const bf_plan *plan, int offset) {
    return *(void **)(plan->creation_arguments + offset);
}

bf_status bf_call_extern(const bf_plan *plan, const bf_extern_call *call, cudaStream_t stream) {
    if (bf_extern_is_empty(plan, call))
        return BF_OK;
    const int result =
        function_of(plan, call)(plan->operators[call->parameter].ctx, buffer_at(plan, call->x_offset),
                                buffer_at(plan, call->y_offset), stream);
    if (result == 0)
        return BF_OK;
    char complaint[sizeof "returned -2147483648"];
    snprintf(complaint, sizeof complaint, "returned %d", result);
    return bf_fail_extern(plan, call, complaint);
}
