/* The second printer of kernel IR. It writes PTX for control and plain arithmetic, and splices in the device
   helpers' own PTX for the rest. */
#ifndef BLASFUSE_PTX_PTX_H
#define BLASFUSE_PTX_PTX_H

#include "lower/lower.h"

/* Code for the first runs on every supported card; that for the second can use clusters too. */
enum { PTX_TARGET_COUNT = 2 };
extern const int PTX_TARGETS[PTX_TARGET_COUNT]; /* as 75 for sm_75 */

/* The compiled helpers for one target. Threads may share them. */
typedef struct PtxHelpers PtxHelpers;

/* Compiles CUDA text as relocatable code. The result is freed with g_free. */
typedef char *PtxBuilder(const void *context, const char *cuda, int target, GError **error);

/* `prebuilt` is what `build` gave on some earlier day, or is empty; it must outlive the arena. */
PtxHelpers *ptx_helpers_new(Arena *arena, int target, const char *prebuilt, PtxBuilder *build,
                            const void *context);

/* One module with the kernels of each DeviceCode. Builds the helpers that it lacks. */
const char *ptx_print(Arena *arena, PtxHelpers *helpers, const GPtrArray *codes, bool has_line_info,
                      GError **error);

/* Builds them, and does no more. */
bool ptx_prepare_helpers(PtxHelpers *helpers, const GPtrArray *codes, GError **error);

#endif
