/* PTX to machine code, with nvJitLink. Unlike the driver, it gives an image to keep, and works in several
   threads at once. */
#include "gpu.h"
#include "status.h"

#include <nvJitLink.h>
#include <stdio.h>
#include <string.h>

static bf_status fail_with_log(nvJitLinkHandle linker, nvJitLinkResult result) {
    size_t bytes = 0;
    if (linker)
        nvJitLinkGetErrorLogSize(linker, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log && bytes)
        nvJitLinkGetErrorLog(linker, log);
    bf_fail(BF_CUDA_ERROR, "cannot assemble the kernels: nvJitLink gave error %d\n%s", result,
            log ? log : "");
    free(log);
    return BF_CUDA_ERROR;
}

bf_status gpu_assemble(char **image, size_t *bytes, const char *ptx, int architecture) {
    char target[32];
    snprintf(target, sizeof target, "-arch=sm_%d", architecture);
    const char *options[] = {target, "-no-cache", "-split-compile=0", "-lineinfo"};
    const uint32_t count = sizeof options / sizeof *options - !strstr(ptx, "\n.file ");
    nvJitLinkHandle linker = NULL;
    nvJitLinkResult result = nvJitLinkCreate(&linker, count, options);
    if (!result)
        result = nvJitLinkAddData(linker, NVJITLINK_INPUT_PTX, ptx, strlen(ptx) + 1, "kernels");
    if (!result)
        result = nvJitLinkComplete(linker);
    if (!result)
        result = nvJitLinkGetLinkedCubinSize(linker, bytes);
    if (!result)
        result =
            (*image = malloc(*bytes)) ? nvJitLinkGetLinkedCubin(linker, *image) : NVJITLINK_ERROR_INTERNAL;
    const bf_status status = result ? fail_with_log(linker, result) : BF_OK;
    if (linker)
        nvJitLinkDestroy(&linker);
    return status;
}
