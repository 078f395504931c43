/* The work of extern operators, recorded as graphs. */
#ifndef BLASFUSE_RUNTIME_RECORDING_H
#define BLASFUSE_RUNTIME_RECORDING_H

#include "../plan_state.h"

/* Calls the operator's function under capture. The caller destroys `*graph` unless it is NULL, as it is for a
   product with no elements. */
bf_status bf_record_extern(const bf_plan *plan, const bf_extern_call *call, cudaStream_t stream,
                           cudaGraph_t *graph);

#endif
