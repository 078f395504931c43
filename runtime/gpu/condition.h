#ifndef BLASFUSE_RUNTIME_CONDITION_H
#define BLASFUSE_RUNTIME_CONDITION_H

#ifdef __cplusplus
extern "C" {
#endif

/* A kernel for one thread. It takes (cudaGraphConditionalHandle, const int *stage, int first, int last), and
   sets the condition to whether the stage is in that range. */
const void *bf_condition_kernel(void);

#ifdef __cplusplus
}
#endif

#endif
