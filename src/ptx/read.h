/* Reads the PTX that NVRTC and this printer write. A function is read only when it is asked for. */
#ifndef BLASFUSE_PTX_READ_H
#define BLASFUSE_PTX_READ_H

#include "ptx/code.h"

/* Where things start in the texts that were added, which must outlive it. */
typedef struct PtxIndex {
    Arena *arena;
    GHashTable *functions; /* by name; kernels too */
    GHashTable *data;      /* by name: the line that declares it */
    int version;           /* the highest, as 87 for 8.7 */
} PtxIndex;

PtxIndex *ptx_index_new(Arena *arena);
void ptx_index_add(PtxIndex *index, const char *text);

/* `definition` is from an index. Fails with a SCRIPT_ERROR that quotes what it cannot read. */
PtxCode *ptx_read_function(Arena *arena, const char *definition, GError **error);

#endif
