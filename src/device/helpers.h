/* The compiled device helpers that the PTX printer splices in. */
#ifndef BLASFUSE_DEVICE_HELPERS_H
#define BLASFUSE_DEVICE_HELPERS_H

#include "data/cache.h"
#include "ptx/ptx.h"

/* Those that were built with blasfuse. NVRTC, which needs no GPU, builds any others when they are wanted, and
   `cache` keeps them. */
PtxHelpers *helpers_open(Arena *arena, const char *prefix, int target, Cache cache);

/* Where the first are, under `prefix`. */
const char *helpers_path(Arena *arena, const char *prefix, int target);

/* A PtxBuilder whose context is the prefix. */
char *helpers_compile(const void *prefix, const char *cuda, int target, GError **error);

#endif
