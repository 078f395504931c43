/* Steps as nodes of a CUDA graph, so that the host takes no part in loops and branches. */
#include "../loops.h"
#include "condition.h"
#include "recording.h"

#include <stdlib.h>
#include <string.h>

/* CUDA 13 gave the plain names to the forms that take edge data. */
#if CUDART_VERSION >= 13000
#define add_node cudaGraphAddNode
#define get_capture_info cudaStreamGetCaptureInfo
#define update_capture_dependencies cudaStreamUpdateCaptureDependencies
#else
#define add_node cudaGraphAddNode_v2
#define get_capture_info cudaStreamGetCaptureInfo_v3
#define update_capture_dependencies cudaStreamUpdateCaptureDependencies_v2
#endif

struct bf_loops {
    cudaGraphExec_t executable;
    cudaStream_t recorder;    /* it lives on, since an operator's library may still hold it */
    cudaGraph_t recordings[]; /* for each extern call */
};

/* Nodes that run one after another. */
typedef struct chain {
    cudaGraph_t graph;
    cudaGraphNode_t last; /* NULL at first */
} chain;

static bf_status building(cudaError_t error) {
    return bf_cuda(error, "build the graph of the loops");
}

static bf_status append_kernel(chain *chain, const void *function, bf_team team, void **arguments) {
    struct cudaKernelNodeParams parameters = {
        .func = (void *)function,
        .gridDim = {team.blocks, 1, 1},
        .blockDim = {team.threads, 1, 1},
        .sharedMemBytes = team.shared_bytes,
        .kernelParams = arguments,
    };
    cudaGraphNode_t previous = chain->last;
    BF_TRY(building(cudaGraphAddKernelNode(&chain->last, chain->graph, previous ? &previous : NULL,
                                           previous ? 1 : 0, &parameters)));
    if (!team.cooperative)
        return BF_OK;
    cudaLaunchAttributeValue value = {.cooperative = 1};
    return building(cudaGraphKernelNodeSetAttribute(chain->last, cudaLaunchAttributeCooperative, &value));
}

/* A recording is copied, so it can go into any number of graphs. */
static bf_status append_recording(chain *chain, cudaGraph_t recording) {
    cudaGraphNode_t previous = chain->last;
    const cudaGraphNode_t *after = previous ? &previous : NULL;
    const size_t count = previous ? 1 : 0;
    return building(recording
                        ? cudaGraphAddChildGraphNode(&chain->last, chain->graph, after, count, recording)
                        : cudaGraphAddEmptyNode(&chain->last, chain->graph, after, count));
}

static bf_status append_test(chain *chain, const bf_plan *plan, cudaGraphConditionalHandle condition,
                             const bf_step *test) {
    int first = test->operand, last = test->operand + test->span;
    void *arguments[] = {&condition, &bf_plan_launch_header(plan)->frame, &first, &last};
    return append_kernel(chain, bf_condition_kernel(), (bf_team){.blocks = 1, .threads = 1}, arguments);
}

static bf_status append_steps(chain *chain, const bf_plan *plan, const bf_step *step, const bf_step *end);

static bf_status append_conditional(chain *outer, const bf_plan *plan, const bf_step *step) {
    const bool repeats = step->kind == BF_STEP_LOOP;
    cudaGraphConditionalHandle condition;
    BF_TRY(building(cudaGraphConditionalHandleCreate(&condition, outer->graph, 0, 0)));
    BF_TRY(append_test(outer, plan, condition, step));

    /* CUDA wants every unused byte zero, which an initializer does not promise for a union. */
    struct cudaGraphNodeParams node;
    memset(&node, 0, sizeof node);
    node.type = cudaGraphNodeTypeConditional;
    node.conditional.handle = condition;
    node.conditional.type = repeats ? cudaGraphCondTypeWhile : cudaGraphCondTypeIf;
    node.conditional.size = 1;
    cudaGraphNode_t test = outer->last;
    BF_TRY(building(add_node(&outer->last, outer->graph, &test, NULL, 1, &node)));

    chain body = {.graph = node.conditional.phGraph_out[0]};
    BF_TRY(append_steps(&body, plan, step + 1, bf_step_after(step)));
    return repeats ? append_test(&body, plan, condition, step) : BF_OK;
}

static bf_status append_steps(chain *chain, const bf_plan *plan, const bf_step *step, const bf_step *end) {
    void *arguments = plan->creation_arguments;
    for (; step < end; step = bf_step_after(step)) {
        switch (step->kind) {
        case BF_STEP_LAUNCH:
            BF_TRY(append_kernel(chain, plan->program->kernels.at[step->operand].function,
                                 plan->teams[step->operand], &arguments));
            break;
        case BF_STEP_LOOP:
        case BF_STEP_IF: BF_TRY(append_conditional(chain, plan, step)); break;
        case BF_STEP_EXTERN: BF_TRY(append_recording(chain, plan->loops->recordings[step->operand])); break;
        case BF_STEP_START:
        case BF_STEP_FINISH: break; /* the host drives a plan that has these */
        }
    }
    return BF_OK;
}

static bf_status append_later_steps(chain *chain, const bf_plan *plan) {
    const bf_step *steps = plan->program->steps.at;
    return append_steps(chain, plan, steps + 1, steps + plan->program->steps.count);
}

/* Some drivers have no conditional nodes. Debugging tools accept them and then fail, so users must say. */
static bool can_have_conditional_nodes(void) {
    const char *refusal = getenv("BLASFUSE_HOST_LOOPS");
    cudaGraph_t graph;
    if ((refusal && strcmp(refusal, "1") == 0) || building(cudaGraphCreate(&graph, 0)) != BF_OK)
        return false;
    cudaGraphConditionalHandle condition;
    bf_status status = building(cudaGraphConditionalHandleCreate(&condition, graph, 0, 0));
    cudaGraphDestroy(graph);
    return status == BF_OK;
}

static bf_status record_externs(const bf_plan *plan) {
    struct bf_loops *loops = plan->loops;
    if (plan->program->externs.count > 0)
        BF_TRY(
            bf_cuda(cudaStreamCreateWithFlags(&loops->recorder, cudaStreamNonBlocking), "create a stream"));
    for (int i = 0; i < plan->program->externs.count; i++)
        BF_TRY(bf_record_extern(plan, &plan->program->externs.at[i], loops->recorder, &loops->recordings[i]));
    return BF_OK;
}

bf_status bf_loops_create(bf_plan *plan) {
    plan->loops = calloc(1, sizeof *plan->loops + plan->program->externs.count * sizeof(cudaGraph_t));
    if (!plan->loops)
        return bf_fail(BF_OUT_OF_MEMORY, "cannot allocate host memory");
    BF_TRY(record_externs(plan));
    if (!can_have_conditional_nodes())
        return BF_OK;
    chain whole = {0};
    BF_TRY(building(cudaGraphCreate(&whole.graph, 0)));
    cudaGraphExec_t executable;
    bf_status status = append_later_steps(&whole, plan);
    if (status == BF_OK)
        status = building(cudaGraphInstantiate(&executable, whole.graph, 0));
    if (status == BF_OK)
        plan->loops->executable = executable;
    cudaGraphDestroy(whole.graph);
    return status;
}

/* A graph with conditional nodes cannot be another's child, so the caller's graph gets nodes of its own. */
static bf_status extend_capture(const bf_plan *plan, cudaStream_t stream) {
    chain captured;
    enum cudaStreamCaptureStatus capture;
    const cudaGraphNode_t *leaves;
    size_t leaf_count;
    BF_TRY(building(get_capture_info(stream, &capture, NULL, &captured.graph, &leaves, NULL, &leaf_count)));
    if (capture != cudaStreamCaptureStatusActive || leaf_count != 1)
        return bf_fail(BF_CUDA_ERROR, "the capture does not end with the plan's first kernel");
    captured.last = leaves[0];
    BF_TRY(append_later_steps(&captured, plan));
    return building(
        update_capture_dependencies(stream, &captured.last, NULL, 1, cudaStreamSetCaptureDependencies));
}

bf_status bf_loops_allow_capture(const bf_plan *plan) {
    return plan->loops->executable
               ? BF_OK
               : BF_REFUSE("the host drives this plan's loops, so it cannot be captured: "
                           "BLASFUSE_HOST_LOOPS is 1, or the driver lacks conditional nodes");
}

bf_status bf_loops_launch(const bf_plan *plan, bool capturing, cudaStream_t stream) {
    if (capturing)
        return extend_capture(plan, stream);
    if (!plan->loops->executable)
        return bf_drive_later_steps(plan, stream);
    return bf_cuda(cudaGraphLaunch(plan->loops->executable, stream), "launch the graph of the loops");
}

void bf_loops_destroy(bf_plan *plan) {
    struct bf_loops *loops = plan->loops;
    if (!loops)
        return;
    if (loops->executable)
        cudaGraphExecDestroy(loops->executable);
    for (int i = 0; i < plan->program->externs.count; i++)
        if (loops->recordings[i])
            cudaGraphDestroy(loops->recordings[i]);
    if (loops->recorder)
        cudaStreamDestroy(loops->recorder);
    free(loops);
}
