/* How a sweep over a matrix uses registers and shared memory. */
#ifndef BLASFUSE_SCHEDULE_DENSE_H
#define BLASFUSE_SCHEDULE_DENSE_H

#include "schedule/schedule.h"

#include <blasfuse/tiling.h>

typedef struct DenseSweep {
    bf_sweep_kind kind;
    int run;              /* rows that one instruction can move */
    bool from_last_block; /* so that two small sweeps in a row run side by side */

    /* If its panels are used again: */
    GPtrArray *kept;   /* Node: values of the first use that wait for the second in shared memory */
    GPtrArray *early;  /* Node: results of the second use that the first stores instead */
    Sweep *recalled;   /* the second use, without the work that gave those */
    GPtrArray *handed; /* Buffer: for each handed value, where panels do not fit on chip */
    int kept_bytes;    /* a thread */
} DenseSweep;

static inline bool dense_uses_again(const DenseSweep *dense) {
    return dense->kind.again_tile[0] > 0;
}

bool dense_sums(const Task *task); /* along either axis */

/* Where a sweep keeps one of its sums or handed values in shared memory, in bytes for each thread of the
   block. For NULL, how much it needs in all. */
int dense_area(const Task *task, const Node *value, bool as_handed);

/* Likewise for the NODE_COLUMN_DOTS of a sweep over vectors, or its NODE_TOTALS. */
int thin_area(const Sweep *sweep, const Node *value);

/* The same for a kept value. */
int dense_kept_area(const DenseSweep *dense, const Node *value);

#endif
