/* What the emulator lacks of CUDA's runtime, for code that loads PTX. */
#ifndef BLASFUSE_TESTS_PTX_LIBRARIES_H
#define BLASFUSE_TESTS_PTX_LIBRARIES_H

#include <cuda_runtime_api.h>

typedef struct Interpreter *cudaLibrary_t;
typedef const void *cudaKernel_t;
enum cudaJitOption { cudaJitGenerateLineInfo = 13 };

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *code, enum cudaJitOption *options,
                                void **values, unsigned count, void *library_options, void **library_values,
                                unsigned library_count);
cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name);
cudaError_t cudaLibraryUnload(cudaLibrary_t library);

#endif
