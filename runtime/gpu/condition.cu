#include "condition.h"

static __global__ void bf_set_condition(cudaGraphConditionalHandle condition, const int *stage, int first,
                                        int last) {
    cudaGraphSetConditional(condition, *stage >= first && *stage <= last);
}

const void *bf_condition_kernel(void) {
    return reinterpret_cast<const void *>(bf_set_condition);
}
