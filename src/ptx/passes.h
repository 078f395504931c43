/* What makes a kernel of spliced helpers fit for ptxas, which does the rest. */
#ifndef BLASFUSE_PTX_PASSES_H
#define BLASFUSE_PTX_PASSES_H

#include "ptx/code.h"

/* Moves objects into registers, gives other accesses their address space, and folds what is constant. */
void ptx_resolve(PtxCode *code);

/* Lets later instructions use the results of earlier ones that computed the same. */
void ptx_reuse(PtxCode *code);

/* Removes copies, idle jumps, and whatever gives a result that is not used. */
void ptx_prune(PtxCode *code);

#endif
