/* The parts of the back end that only a real card has. */
#ifndef BLASFUSE_DEVICE_GPU_H
#define BLASFUSE_DEVICE_GPU_H

#include "backend.h"

#include <blasfuse/blasfuse.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef BF_EMULATOR
#define gpu_hold() cudaSuccess
#define gpu_read(memory, bytes) cudaMemset((void *)(memory), 0, bytes)
#else
/* Keeps the default stream busy for longer than the host needs to enqueue a call. */
cudaError_t gpu_hold(void);

/* Reads the memory as fast as the card can. `bytes` is a multiple of 1 MiB. */
cudaError_t gpu_read(const void *memory, size_t bytes);

bf_status gpu_describe_compiler(char words[BACKEND_NAME_BYTES]);
bf_status gpu_image_build(char **image, size_t *bytes, const char *file_name, const char *cuda,
                          const char *include_option);
bf_status gpu_architecture(int *architecture);
bf_status gpu_image_assemble(char **image, size_t *bytes, const char *ptx);
/* It needs no GPU. */
bf_status gpu_assemble(char **image, size_t *bytes, const char *ptx, int architecture);
bf_status gpu_helpers_build(char **ptx, const char *cuda, int target, const char *include_option);
bf_status gpu_library_load(void **library, const void *image);
bf_status gpu_library_find_kernel(void *library, const char *name, const void **kernel);
void gpu_library_destroy(void *library);
#endif

#ifdef __cplusplus
}
#endif

#endif
