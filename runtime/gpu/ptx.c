/* Has the driver compile the PTX of code that was generated as C. */
#include "../plan_state.h"

#include <pthread.h>

/* One library serves every device, so it can use clusters only if they all have them. */
static bf_status choose_text(const bf_ptx *ptx, const char **text) {
    enum { FIRST_WITH_CLUSTERS = 9 };
    int count = 0;
    BF_TRY(bf_cuda(cudaGetDeviceCount(&count), "use a GPU"));
    *text = ptx->with_clusters;
    for (int device = 0; device < count; device++) {
        int major = 0;
        BF_TRY(bf_cuda(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device),
                       "query a device"));
        *text = major < FIRST_WITH_CLUSTERS ? ptx->for_any_card : *text;
    }
    return BF_OK;
}

/* Since CUDA 12.8, a cudaKernel_t may stand wherever the address of a kernel does. */
static bf_status find_kernels(cudaLibrary_t library, const bf_program *program) {
    if (!program)
        return BF_OK;
    bf_kernel *kernels = (bf_kernel *)program->kernels.at;
    for (int i = 0; i < program->kernels.count; i++) {
        cudaKernel_t found = NULL;
        BF_TRY(bf_cuda(cudaLibraryGetKernel(&found, library, kernels[i].name), "compile the kernels' PTX"));
        kernels[i].function = found;
    }
    BF_TRY(find_kernels(library, program->alternative));
    return find_kernels(library, program->tuned);
}

static bf_status load(bf_ptx *ptx, const bf_program *program) {
    const char *text = NULL;
    BF_TRY(choose_text(ptx, &text));
    cudaLibrary_t library = NULL;
    enum cudaJitOption option = cudaJitGenerateLineInfo;
    void *value = (void *)(intptr_t)ptx->has_line_info;
    BF_TRY(bf_cuda(cudaLibraryLoadData(&library, text, &option, &value, ptx->has_line_info, NULL, NULL, 0),
                   "compile the kernels' PTX"));
    const bf_status status = find_kernels(library, program);
    ptx->is_loaded = status == BF_OK;
    if (!ptx->is_loaded)
        cudaLibraryUnload(library);
    return status;
}

bf_status bf_plan_create_from_ptx(bf_plan **plan, const bf_program *program, bf_ptx *ptx,
                                  const bf_argument *arguments, cudaStream_t stream) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    bf_status status = BF_OK;
    pthread_mutex_lock(&lock);
    if (program->abi_version == BF_ABI_VERSION && !ptx->is_loaded &&
        (status = bf_refuse_capture(stream)) == BF_OK)
        status = load(ptx, program);
    pthread_mutex_unlock(&lock);
    if (status == BF_OK)
        return bf_plan_create(plan, program, arguments, stream);
    if (plan)
        *plan = NULL;
    status = bf_links_connect(plan, bf_ranks_of(program, arguments), status, arguments, stream);
    return bf_blame(status, program->name, "_create");
}
