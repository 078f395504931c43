/* What crosses ranks in a turn of an export's main loop, or else in a run, and how long that might take. The
   counts follow from an even split of the rows. The times are a model, on a network that is assumed. */
#ifndef BLASFUSE_COST_SCALING_H
#define BLASFUSE_COST_SCALING_H

#include "compiler.h"
#include "cost/cost.h"

typedef struct Network {
    double latency; /* of a message, or of a round of an all-reduce */
    double rate;    /* of one rank, a second */
    double stop;    /* to end a kernel, tell the host, and launch it again */
} Network;

extern const Network ASSUMED_NETWORK;

enum { MOST_MODELLED_RANKS = 1024 };

/* One exchange. Its halos are those of the busiest rank; NaN is not known. */
typedef struct Crossing {
    const Task *task;
    double messages, halo_bytes;
    double record_bytes; /* that each rank gives to an all-reduce */
} Crossing;

typedef struct Scale {
    int ranks;
    GPtrArray *crossings;
    double work_seconds, wait_seconds;
} Scale;

typedef struct Scaling {
    const Location *loop; /* or NULL */
    const Scale *asked;
    GPtrArray *scales; /* Scale, for each power of two */
} Scaling;

/* `export` is distributed. `problem` and `matrices`, which has NULL for what is not known, follow the
   script's ports. */
Scaling *scaling_forecast(Arena *arena, const Export *export, const Problem *problem,
                          const SparseArray *const *matrices, int ranks);

#endif
