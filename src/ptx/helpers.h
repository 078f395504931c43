/* Where the printer gets the PTX of helpers. */
#ifndef BLASFUSE_PTX_HELPERS_H
#define BLASFUSE_PTX_HELPERS_H

#include "ptx/ptx.h"

/* The text of a function, or the declaration of data; NULL if there is none. */
const char *helpers_find_function(PtxHelpers *helpers, const char *name);
const char *helpers_find_data(PtxHelpers *helpers, const char *name);

/* Adds those of these functions that it still lacks. `sources` has the CUDA text of each, by name. */
bool helpers_build(PtxHelpers *helpers, GTree *sources, GError **error);

void helpers_print_module_start(PtxHelpers *helpers, GString *out);

#endif
