/* Puts a program's steps on a stream. */
#include "loops.h"

bf_status bf_launch_kernel(const bf_plan *plan, int kernel, void *arguments, cudaStream_t stream) {
    const bf_team *team = &plan->teams[kernel];
    cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
    cudaLaunchAttribute cluster = {.id = cudaLaunchAttributeClusterDimension,
                                   .val.clusterDim = {team->blocks, 1, 1}};
    cudaLaunchConfig_t config = {
        .gridDim = {team->blocks, 1, 1},
        .blockDim = {team->threads, 1, 1},
        .dynamicSmemBytes = team->shared_bytes,
        .stream = stream,
        .attrs = team->is_cluster ? &cluster : &cooperative,
        .numAttrs = team->cooperative || team->is_cluster ? 1 : 0,
    };
    const bf_kernel *launched = &plan->program->kernels.at[kernel];
    bf_status status = bf_cuda(cudaLaunchKernelExC(&config, launched->function, &arguments), "run a kernel");
    return status == BF_OK ? BF_OK : bf_fail(status, "%s (%s)", bf_last_error(), launched->name);
}

static bf_status fetch_stage(const bf_plan *plan, cudaStream_t stream) {
    cudaError_t error = cudaMemcpyAsync(&plan->report->stage, bf_plan_launch_header(plan)->frame,
                                        sizeof plan->report->stage, cudaMemcpyDeviceToHost, stream);
    if (!error)
        error = cudaEventRecord(plan->enqueued, stream);
    if (!error && plan->links)
        return bf_links_await(plan, plan->enqueued);
    if (!error)
        error = cudaEventSynchronize(plan->enqueued);
    return bf_cuda(error, "finish a step");
}

/* The host takes the steps one by one, and waits for the device at each test of the stage. */
typedef struct driver {
    const bf_plan *plan;
    void *arguments;
    cudaStream_t stream;
    bool knows_stage; /* no kernel has run since it was fetched */
} driver;

static bf_status drive(driver *driver, const bf_step *step, const bf_step *end);

static bf_status drive_body(driver *driver, const bf_step *test) {
    do {
        if (!driver->knows_stage)
            BF_TRY(fetch_stage(driver->plan, driver->stream));
        driver->knows_stage = true;
        const int stage = driver->plan->report->stage;
        if (stage < test->operand || stage > test->operand + test->span)
            return BF_OK;
        BF_TRY(drive(driver, test + 1, bf_step_after(test)));
    } while (test->kind == BF_STEP_LOOP);
    return BF_OK;
}

static bf_status drive(driver *driver, const bf_step *step, const bf_step *end) {
    const bf_plan *plan = driver->plan;
    for (; step < end; step = bf_step_after(step)) {
        switch (step->kind) {
        case BF_STEP_LAUNCH:
            driver->knows_stage = false;
            BF_TRY(bf_launch_kernel(plan, step->operand, driver->arguments, driver->stream));
            break;
        case BF_STEP_LOOP:
        case BF_STEP_IF: BF_TRY(drive_body(driver, step)); break;
        case BF_STEP_EXTERN:
            BF_TRY(bf_call_extern(plan, &plan->program->externs.at[step->operand], driver->stream));
            break;
        case BF_STEP_START:
            BF_TRY(bf_exchange_start(plan, &plan->program->exchanges.at[step->operand], driver->stream));
            break;
        case BF_STEP_FINISH:
            BF_TRY(bf_exchange_finish(plan, &plan->program->exchanges.at[step->operand], driver->stream));
            break;
        }
    }
    return BF_OK;
}

bf_status bf_launch_preparation(const bf_plan *plan, cudaStream_t stream) {
    const bf_program *program = plan->program;
    BF_TRY(bf_round_matrices(plan, stream));
    if (program->prepare.count == 0)
        return BF_OK;
    return bf_launch_kernel(plan, program->prepare.at[0].operand, plan->creation_arguments, stream);
}

bf_status bf_drive_later_steps(const bf_plan *plan, cudaStream_t stream) {
    const bf_step *steps = plan->program->steps.at;
    return drive(&(driver){plan, plan->creation_arguments, stream, false}, steps + 1,
                 steps + plan->program->steps.count);
}

bf_status bf_drive_with_peers(const bf_plan *plan, const bf_step *steps, int count, cudaStream_t stream) {
    bf_launch *launch = (bf_launch *)plan->call_arguments;
    if (count == 0)
        return BF_OK;
    launch->resumes = false;
    BF_TRY(bf_launch_kernel(plan, steps->operand, launch, stream));
    launch->resumes = true;
    return drive(&(driver){plan, launch, stream, false}, steps + 1, steps + count);
}

bf_status bf_launch_call(const bf_plan *plan, bool capturing, cudaStream_t stream) {
    const bf_program *program = plan->program;
    if (program->steps.count == 0)
        return BF_OK;
    if (plan->matrices_change)
        BF_TRY(bf_launch_preparation(plan, stream));
    BF_TRY(bf_launch_kernel(plan, program->steps.at[0].operand, plan->call_arguments, stream));
    if (plan->has_graph)
        return bf_loops_launch(plan, capturing, stream);
    return program->exchanges.count > 0 ? BF_OK : bf_drive_later_steps(plan, stream);
}
