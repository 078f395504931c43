/* The steps after the first as a graph, whose loops need no host. The emulator has no graphs. */
#ifndef BLASFUSE_RUNTIME_LOOPS_H
#define BLASFUSE_RUNTIME_LOOPS_H

#include "plan_state.h"

/* Needs plan->creation_arguments complete. Every extern operator must be capturable. */
bf_status bf_loops_create(bf_plan *plan);

/* Refuses a plan whose loops a graph cannot hold. */
bf_status bf_loops_allow_capture(const bf_plan *plan);

/* The first step must be the last work on `stream`. Where graphs cannot hold loops, the host drives them. */
bf_status bf_loops_launch(const bf_plan *plan, bool capturing, cudaStream_t stream);

/* Accepts a plan for which bf_loops_create failed or was never called. */
void bf_loops_destroy(bf_plan *plan);

#endif
