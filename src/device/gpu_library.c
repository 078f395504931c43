/* Generated text to kernels, with NVRTC. */
#include "gpu.h"
#include "status.h"

#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARCHITECTURES = 64 };

typedef struct Target {
    int architecture; /* 90 for sm_90 */
    bool native;      /* else the card is newer than NVRTC, and the driver compiles PTX for it */
} Target;

static bf_status compiling(nvrtcResult result) {
    if (result == NVRTC_SUCCESS)
        return BF_OK;
    return bf_fail(BF_CUDA_ERROR, "cannot compile the kernels: %s", nvrtcGetErrorString(result));
}

bf_status gpu_architecture(int *architecture) {
    int major = 0;
    int minor = 0;
    int device = 0;
    BF_TRY(bf_cuda(cudaGetDevice(&device), "query the GPU"));
    BF_TRY(
        bf_cuda(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device), "query the GPU"));
    BF_TRY(
        bf_cuda(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device), "query the GPU"));
    *architecture = 10 * major + minor;
    return BF_OK;
}

static bf_status choose_target(Target *target) {
    int card = 0;
    BF_TRY(gpu_architecture(&card));
    int count = 0;
    int ascending[MOST_ARCHITECTURES];
    BF_TRY(compiling(nvrtcGetNumSupportedArchs(&count)));
    BF_TRY(compiling(count <= MOST_ARCHITECTURES ? nvrtcGetSupportedArchs(ascending)
                                                 : NVRTC_ERROR_INTERNAL_ERROR));
    while (count > 0 && ascending[count - 1] > card)
        count--;
    if (count == 0)
        return bf_fail(BF_CUDA_ERROR, "this version of NVRTC no longer compiles for sm_%d", card);
    *target = (Target){ascending[count - 1], ascending[count - 1] == card};
    return BF_OK;
}

static bf_status fail_with_log(nvrtcProgram program, nvrtcResult result) {
    size_t bytes = 0;
    BF_TRY(compiling(nvrtcGetProgramLogSize(program, &bytes)));
    char *log = calloc(bytes + 1, 1);
    if (log)
        nvrtcGetProgramLog(program, log);
    bf_fail(BF_CUDA_ERROR, "cannot compile the kernels: %s\n%s", nvrtcGetErrorString(result), log ? log : "");
    free(log);
    return BF_CUDA_ERROR;
}

static bf_status take_output(nvrtcProgram program, bool is_native, char **image, size_t *bytes) {
    BF_TRY(compiling(is_native ? nvrtcGetCUBINSize(program, bytes) : nvrtcGetPTXSize(program, bytes)));
    *image = malloc(*bytes);
    if (!*image)
        return compiling(NVRTC_ERROR_OUT_OF_MEMORY);
    return compiling(is_native ? nvrtcGetCUBIN(program, *image) : nvrtcGetPTX(program, *image));
}

/* `option` may be NULL. */
static bf_status compile(char **image, size_t *bytes, const char *file_name, const char *cuda, Target target,
                         const char *include_option, const char *option) {
    char architecture[32];
    snprintf(architecture, sizeof architecture, "-arch=%s_%d", target.native ? "sm" : "compute",
             target.architecture);
    const char *const options[] = {architecture, "-std=c++17", "-default-device", include_option, option};
    nvrtcProgram program = NULL;
    BF_TRY(compiling(nvrtcCreateProgram(&program, cuda, file_name, 0, NULL, NULL)));
    const nvrtcResult result =
        nvrtcCompileProgram(program, (int)(sizeof options / sizeof *options) - !option, options);
    const bf_status status = result == NVRTC_SUCCESS ? take_output(program, target.native, image, bytes)
                                                     : fail_with_log(program, result);
    nvrtcDestroyProgram(&program);
    return status;
}

bf_status gpu_describe_compiler(char words[BACKEND_NAME_BYTES]) {
    Target target = {0};
    int major = 0;
    int minor = 0;
    BF_TRY(choose_target(&target));
    BF_TRY(compiling(nvrtcVersion(&major, &minor)));
    snprintf(words, BACKEND_NAME_BYTES, "NVRTC %d.%d, %s for %d", major, minor,
             target.native ? "CUBIN" : "PTX", target.architecture);
    return BF_OK;
}

bf_status gpu_image_build(char **image, size_t *bytes, const char *file_name, const char *cuda,
                          const char *include_option) {
    Target target = {0};
    BF_TRY(choose_target(&target));
    return compile(image, bytes, file_name, cuda, target, include_option,
                   strstr(cuda, "\n#line ") ? "-lineinfo" : NULL);
}

bf_status gpu_image_assemble(char **image, size_t *bytes, const char *ptx) {
    Target target = {0};
    BF_TRY(choose_target(&target));
    if (target.native)
        return gpu_assemble(image, bytes, ptx, target.architecture);
    *bytes = strlen(ptx) + 1;
    *image = strdup(ptx);
    return compiling(*image ? NVRTC_SUCCESS : NVRTC_ERROR_OUT_OF_MEMORY);
}

bf_status gpu_helpers_build(char **ptx, const char *cuda, int target, const char *include_option) {
    size_t bytes = 0;
    return compile(ptx, &bytes, "helpers.cu", cuda, (Target){target, false}, include_option,
                   "--extensible-whole-program");
}

/* Without cudaLibraryBinaryIsPreserved, CUDA keeps a copy of the image. */
bf_status gpu_library_load(void **library, const void *image) {
    cudaLibrary_t loaded = NULL;
    BF_TRY(bf_cuda(cudaLibraryLoadData(&loaded, image, NULL, NULL, 0, NULL, NULL, 0), "load the kernels"));
    *library = loaded;
    return BF_OK;
}

/* Since CUDA 12.8, a cudaKernel_t may stand wherever the address of a kernel does. */
bf_status gpu_library_find_kernel(void *library, const char *name, const void **kernel) {
    cudaKernel_t found = NULL;
    BF_TRY(bf_cuda(cudaLibraryGetKernel(&found, library, name), "find a kernel"));
    *kernel = found;
    return BF_OK;
}

void gpu_library_destroy(void *library) {
    cudaLibraryUnload(library);
}
