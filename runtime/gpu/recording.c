#include "recording.h"

#include <stdlib.h>

static bf_status refuse(const bf_plan *plan, const bf_extern_call *call, const char *reason) {
    bf_fail(BF_OPERATOR_FAILED, "cannot be captured: %s; mend that, or leave out BF_CAPTURABLE", reason);
    return bf_fail_extern(plan, call, bf_last_error());
}

/* NULL if the node may be in a child graph in the body of a loop. */
static const char *complaint_about(cudaGraphNode_t node) {
    enum cudaGraphNodeType type;
    if (bf_cuda(cudaGraphNodeGetType(node, &type), "inspect its graph") != BF_OK)
        return bf_last_error();
    switch (type) {
    case cudaGraphNodeTypeKernel:
    case cudaGraphNodeTypeMemcpy:
    case cudaGraphNodeTypeMemset:
    case cudaGraphNodeTypeGraph:
    case cudaGraphNodeTypeEmpty: return NULL;
    case cudaGraphNodeTypeMemAlloc:
    case cudaGraphNodeTypeMemFree: return "it allocates or frees memory";
    case cudaGraphNodeTypeHost: return "it enqueues a host function";
    case cudaGraphNodeTypeConditional: return "it has conditional nodes of its own";
    default: return "it enqueues more than kernels, copies and memsets";
    }
}

static bf_status check_nodes(const bf_plan *plan, const bf_extern_call *call, cudaGraph_t graph) {
    size_t count;
    BF_TRY(bf_cuda(cudaGraphGetNodes(graph, NULL, &count), "inspect a graph"));
    /* Its work went elsewhere, and ran once; each product would be left as it was. */
    if (count == 0)
        return refuse(plan, call, "it puts no work on the stream that it is given");
    cudaGraphNode_t *nodes = calloc(count, sizeof(cudaGraphNode_t));
    if (!nodes)
        return bf_fail(BF_OUT_OF_MEMORY, "cannot allocate host memory");
    bf_status status = bf_cuda(cudaGraphGetNodes(graph, nodes, &count), "inspect a graph");
    for (size_t i = 0; status == BF_OK && i < count; i++) {
        const char *complaint = complaint_about(nodes[i]);
        status = complaint ? refuse(plan, call, complaint) : BF_OK;
    }
    free(nodes);
    return status;
}

bf_status bf_record_extern(const bf_plan *plan, const bf_extern_call *call, cudaStream_t stream,
                           cudaGraph_t *graph) {
    *graph = NULL;
    if (bf_extern_is_empty(plan, call))
        return BF_OK;
    BF_TRY(bf_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "begin a capture"));
    const bf_status status = bf_call_extern(plan, call, stream);
    const cudaError_t error = cudaStreamEndCapture(stream, graph);
    if (error != cudaSuccess) {
        cudaGetLastError();
        *graph = NULL;
        return refuse(plan, call,
                      error == cudaErrorStreamCaptureInvalidated
                          ? "it waits, allocates or does something else that a capture forbids"
                          : cudaGetErrorString(error));
    }
    return status == BF_OK ? check_nodes(plan, call, *graph) : status;
}
