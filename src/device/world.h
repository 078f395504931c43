/* The processes that mpirun has started for one command. Each has all of the arguments, and gives the runtime
   an even share of them. */
#ifndef BLASFUSE_DEVICE_WORLD_H
#define BLASFUSE_DEVICE_WORLD_H

#include "device/launcher.h"
#include "reference/argument.h"

/* NULL is a process that is alone. */
typedef struct World {
    const Launcher *launcher;
    int seat;
    bf_transport *channel; /* the command's own, beside the runtime's */
    char *meeting;         /* a byte for this rank, and one for each */
} World;

/* `transport` is "mpi" or "nccl". */
World *world_open(const char *prefix, const char *transport, GError **error);

/* Tells any rank that waits for this one of its failure, if it has one. */
void world_close(World *world, const GError *failure);

static inline int world_rank(const World *world) {
    return world ? world->channel->rank : 0;
}

static inline int world_count(const World *world) {
    return world ? world->channel->count : 1;
}

/* Waits for all ranks, or fails with the words of one that has failed instead. It goes before each collective
   call of the runtime, which would wait for that rank for ever. */
bool world_meet(const World *world, GError **error);

/* `script` and `graph` are those of one export, as the checker built it and as a rank runs it. From the
   arguments of the first, this gives those of the second. */
Argument *world_share_out(Arena *arena, const World *world, const Graph *script, const Graph *graph,
                          const Argument *whole, GError **error);

/* The same way back, for the results. Only rank 0's have the parts of the others. */
DenseArray **world_gather(Arena *arena, const World *world, const Graph *script, const Graph *graph,
                          const Argument *whole, DenseArray *const *own, GError **error);

#endif
