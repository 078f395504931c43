/* The steps of scheduling, in order. */
#ifndef BLASFUSE_SCHEDULE_STEPS_H
#define BLASFUSE_SCHEDULE_STEPS_H

#include "schedule/schedule.h"

/* An array in memory, before it has a buffer. Those that have been merged share one. */
typedef struct Stored {
    Node *value;
    struct Stored *merged_into;
    GHashTable *conflicts; /* Stored that is needed at the same time */
    Port *port;
    const Node *private_to; /* as in Buffer */
    bool is_kept, is_read_only, takes_turns;
    bool is_contiguous; /* a device function writes it through a plain pointer */
    bool is_handed_out; /* to an extern operator, whose recorded work knows it by its address */
    Buffer *buffer;
} Stored;

/* Two arrays that need a copy between them unless they share a buffer. */
typedef struct Tie {
    Stored *a, *b;
    int weight;
    bool is_back_edge;
} Tie;

typedef struct Liveness {
    Arena *arena;
    GPtrArray *stored;
    GHashTable *by_value;
    GPtrArray *ties;
    GHashTable *after, *at_head; /* for each control node, the set of Stored that is needed there */
} Liveness;

Liveness *liveness_find(Arena *arena, const Fusion *fusion);
Stored *liveness_stored(Liveness *liveness, Node *value);

void buffers_assign(Schedule *schedule, Liveness *liveness);
Buffer *buffer_new(Schedule *schedule, Buffer prototype);

void tasks_build(Schedule *schedule, const Liveness *liveness);
bool task_sweeps_matrix(const Task *task); /* a dense one, in any way */

/* Row i of every array belongs to one thread throughout, so its own rows need no barrier. */
typedef struct Access {
    const Buffer *buffer;
    bool writes;
    bool own_rows;
    bool by_every_block; /* they all write the same bits */
} Access;

/* Appends those of the task itself, not of its bodies. */
void task_accesses(const Schedule *schedule, const Task *task, GArray *accesses);

void dense_arrange(Schedule *schedule, const GPtrArray *tasks);
void spread_arrange(Schedule *schedule, const GPtrArray *tasks);
void turns_choose_arrays(Schedule *schedule, Task *spread);
void near_choose(Schedule *schedule);
void barriers_place(Schedule *schedule);
void externs_find(Schedule *schedule);
void exchanges_find(Schedule *schedule);
void kernels_cut(Schedule *schedule);

/* Adds the step that makes this call, for a kernel that has stopped at `stage`. */
void externs_add_step(Schedule *schedule, const Task *task, int stage);

/* Adds the steps that follow the first launch of a fused kernel, and gives each of its stops a stage. */
void externs_add_resumptions(Schedule *schedule, Kernel *kernel, GArray *steps);

#endif
