/* Loops as WHILE nodes of a CUDA graph, so that the host takes no part in them. */
#include "../loops.h"
#include "condition.h"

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

static bf_status append_test(chain *chain, const bf_plan *plan, cudaGraphConditionalHandle condition,
                             int wanted) {
    void *arguments[] = {&condition, &bf_plan_launch_header(plan)->frame, &wanted};
    return append_kernel(chain, bf_condition_kernel(), (bf_team){.blocks = 1, .threads = 1}, arguments);
}

static bf_status append_steps(chain *chain, const bf_plan *plan, const bf_step *step, const bf_step *end);

static bf_status append_loop(chain *outer, const bf_plan *plan, const bf_step *loop) {
    cudaGraphConditionalHandle condition;
    BF_TRY(building(cudaGraphConditionalHandleCreate(&condition, outer->graph, 0, 0)));
    BF_TRY(append_test(outer, plan, condition, loop->operand));

    /* CUDA wants every unused byte zero, which an initializer does not promise for a union. */
    struct cudaGraphNodeParams node;
    memset(&node, 0, sizeof node);
    node.type = cudaGraphNodeTypeConditional;
    node.conditional.handle = condition;
    node.conditional.type = cudaGraphCondTypeWhile;
    node.conditional.size = 1;
    cudaGraphNode_t test = outer->last;
    BF_TRY(building(add_node(&outer->last, outer->graph, &test, NULL, 1, &node)));

    chain body = {.graph = node.conditional.phGraph_out[0]};
    BF_TRY(append_steps(&body, plan, loop + 1, bf_step_after(loop)));
    return append_test(&body, plan, condition, loop->operand);
}

static bf_status append_steps(chain *chain, const bf_plan *plan, const bf_step *step, const bf_step *end) {
    void *arguments = plan->creation_arguments;
    for (; step < end; step = bf_step_after(step)) {
        if (step->kind == BF_STEP_LOOP)
            BF_TRY(append_loop(chain, plan, step));
        else
            BF_TRY(append_kernel(chain, plan->program->kernels.at[step->operand].function,
                                 plan->teams[step->operand], &arguments));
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

bf_status bf_loops_create(bf_plan *plan) {
    if (!can_have_conditional_nodes())
        return BF_OK;
    chain whole = {0};
    BF_TRY(building(cudaGraphCreate(&whole.graph, 0)));
    cudaGraphExec_t executable;
    bf_status status = append_later_steps(&whole, plan);
    if (status == BF_OK)
        status = building(cudaGraphInstantiate(&executable, whole.graph, 0));
    if (status == BF_OK)
        plan->loops = executable;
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

bf_status bf_loops_launch(const bf_plan *plan, bool capturing, cudaStream_t stream) {
    if (capturing)
        return extend_capture(plan, stream);
    return bf_cuda(cudaGraphLaunch(plan->loops, stream), "launch the graph of the loops");
}

void bf_loops_destroy(bf_plan *plan) {
    if (plan->loops)
        cudaGraphExecDestroy(plan->loops);
}
