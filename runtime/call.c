/* _run, _enqueue and _wait. Nothing here allocates. */
#include "loops.h"

#include <string.h>

static bool is_written_scalar(const bf_parameter *parameter) {
    return parameter->kind == BF_PARAMETER_SCALAR && parameter->written;
}

static bf_status check_current_device(const bf_plan *plan) {
    int device;
    BF_TRY(bf_cuda(cudaGetDevice(&device), "query the device"));
    if (device != plan->card.device)
        return BF_REFUSE("the plan is for device %d, but device %d is current", plan->card.device, device);
    return BF_OK;
}

/* Calls share the plan's buffers. Comparing streams would not do: a handle can name several in turn. */
static bf_status follow_earlier_work(const bf_plan *plan, cudaStream_t stream) {
    if (!plan->pending)
        return BF_OK;
    return bf_cuda(cudaStreamWaitEvent(stream, plan->enqueued, 0), "follow the plan's earlier work");
}

static bf_status stage_inout_scalars(bf_plan *plan, const bf_argument *arguments, bf_scalar_home home,
                                     cudaStream_t stream) {
    for (int i = 0; i < plan->program->call.count; i++) {
        const bf_parameter *parameter = &plan->program->call.at[i];
        if (!is_written_scalar(parameter) || !parameter->read)
            continue;
        size_t bytes = bf_type_bytes(parameter->type);
        const void *source = arguments[i].pointer;
        if (home == BF_SCALARS_ON_HOST) /* a copy from pinned memory does not wait */
            source = memcpy(&plan->report->scalars[i], source, bytes);
        BF_TRY(bf_cuda(cudaMemcpyAsync(&plan->staging[i], source, bytes, cudaMemcpyDefault, stream),
                       "copy a scalar"));
    }
    return BF_OK;
}

static bf_status take_arguments(bf_plan *plan, const bf_argument *arguments, bf_scalar_home home,
                                bool capturing, cudaStream_t stream) {
    BF_TRY(check_current_device(plan));
    BF_TRY(bf_bind_call(plan, arguments, home));
    if (capturing)
        plan->captured = true;
    else
        BF_TRY(follow_earlier_work(plan, stream));
    return stage_inout_scalars(plan, arguments, home, stream);
}

static bf_status start(bf_plan *plan, const bf_argument *arguments, bf_scalar_home home, bool capturing,
                       cudaStream_t stream) {
    BF_TRY(take_arguments(plan, arguments, home, capturing, stream));
    bf_status status = bf_launch_call(plan, capturing, stream);
    /* Nothing else would wait for the work that the failed call leaves on the caller's arrays. */
    if (status == BF_OPERATOR_FAILED && !capturing)
        cudaStreamSynchronize(stream);
    return status;
}

bf_status bf_plan_take_failure(bf_plan *plan) {
    bf_failure failure = plan->report->failure;
    if (failure.check == 0)
        return BF_OK;
    plan->report->failure = (bf_failure){0};
    if (failure.check == BF_BROKEN_SYMMETRY)
        return BF_REFUSE("a captured update gave a BF_SYMMETRIC matrix values that are not symmetric");
    const bf_check *check = &plan->program->checks.at[failure.check - 1];
    return bf_fail_check(check, check->status, failure.values[0], failure.values[1]);
}

static bf_status run_alone(bf_plan *plan, const bf_argument *arguments, cudaStream_t stream) {
    BF_TRY(bf_refuse_capture(stream));
    BF_TRY(start(plan, arguments, BF_SCALARS_ON_HOST, false, stream));
    BF_TRY(bf_cuda(cudaStreamSynchronize(stream), "finish the run"));
    plan->pending = false;
    return bf_plan_take_failure(plan);
}

static bf_status run_with_peers(bf_plan *plan, const bf_argument *arguments, cudaStream_t stream) {
    bf_status bound = bf_refuse_capture(stream);
    if (bound == BF_OK)
        bound = take_arguments(plan, arguments, BF_SCALARS_ON_HOST, false, stream);
    return bf_links_run(plan, bound, arguments, stream);
}

static bf_status run(bf_plan *plan, const bf_argument *arguments, cudaStream_t stream) {
    BF_TRY((plan->links ? run_with_peers : run_alone)(plan, arguments, stream));
    for (int i = 0; i < plan->program->call.count; i++) {
        const bf_parameter *parameter = &plan->program->call.at[i];
        if (is_written_scalar(parameter) && arguments[i].pointer)
            memcpy((void *)arguments[i].pointer, &plan->report->scalars[i], bf_type_bytes(parameter->type));
    }
    return BF_OK;
}

static bf_status enqueue(bf_plan *plan, const bf_argument *arguments, cudaStream_t stream) {
    if (plan->links)
        return BF_REFUSE("the host must wait for the other ranks; use %s_run", plan->program->name);
    if (plan->uncapturable)
        return BF_REFUSE("%s lacks BF_CAPTURABLE, so the host must wait to call it; use %s_run",
                         plan->uncapturable, plan->program->name);
    bool capturing;
    BF_TRY(bf_is_capturing(stream, &capturing));
    if (capturing && plan->has_graph)
        BF_TRY(bf_loops_allow_capture(plan));
    BF_TRY(start(plan, arguments, BF_SCALARS_ON_DEVICE, capturing, stream));
    if (capturing)
        return BF_OK;
    plan->pending = true;
    return bf_cuda(cudaEventRecord(plan->enqueued, stream), "record an event");
}

static cudaError_t synchronize_device(int device) {
    int current;
    cudaError_t error = cudaGetDevice(&current);
    if (error || (error = cudaSetDevice(device)))
        return error;
    error = cudaDeviceSynchronize();
    cudaSetDevice(current);
    return error;
}

bf_status bf_plan_drain(bf_plan *plan) {
    cudaError_t error = cudaSuccess;
    if (plan->captured)
        error = synchronize_device(plan->card.device);
    else if (plan->pending)
        error = cudaEventSynchronize(plan->enqueued);
    BF_TRY(bf_cuda(error, "finish the enqueued work"));
    plan->pending = false;
    return BF_OK;
}

static bf_status wait_for(bf_plan *plan) {
    BF_TRY(bf_plan_drain(plan));
    return bf_plan_take_failure(plan);
}

static bf_status enter(bf_plan *plan, const char *suffix) {
    if (!plan)
        return BF_REFUSE("the plan given to %s is NULL", suffix);
    if (atomic_flag_test_and_set_explicit(&plan->busy, memory_order_acquire))
        return bf_blame(bf_fail(BF_BUSY, "another thread is using the plan"), plan->program->name, suffix);
    return BF_OK;
}

static bf_status leave(bf_plan *plan, const char *suffix, bf_status status) {
    bf_blame(status, plan->program->name, suffix);
    atomic_flag_clear_explicit(&plan->busy, memory_order_release);
    return status;
}

bf_status bf_plan_run(bf_plan *plan, const bf_argument *arguments, cudaStream_t stream) {
    BF_TRY(enter(plan, "_run"));
    return leave(plan, "_run", run(plan, arguments, stream));
}

bf_status bf_plan_enqueue(bf_plan *plan, const bf_argument *arguments, cudaStream_t stream) {
    BF_TRY(enter(plan, "_enqueue"));
    return leave(plan, "_enqueue", enqueue(plan, arguments, stream));
}

bf_status bf_plan_wait(bf_plan *plan) {
    BF_TRY(enter(plan, "_wait"));
    return leave(plan, "_wait", wait_for(plan));
}
