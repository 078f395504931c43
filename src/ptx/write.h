/* Spells a kernel as PTX. */
#ifndef BLASFUSE_PTX_WRITE_H
#define BLASFUSE_PTX_WRITE_H

#include "ptx/code.h"

void ptx_write_kernel(GString *out, const PtxCode *code, const char *name, int most_threads);

#endif
