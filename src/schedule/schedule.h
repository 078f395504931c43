/* The schedule: one team of threads runs the fused program. It says where each array lives, where the team
   must wait for itself, and where the program is cut into kernels. */
#ifndef BLASFUSE_SCHEDULE_SCHEDULE_H
#define BLASFUSE_SCHEDULE_SCHEDULE_H

#include "fuse/fuse.h"

typedef struct Buffer {
    int index;
    const char *name;
    bf_type type;
    Shape shape; /* a matrix's columns are shape.capacity[0] apart, unless it is the caller's */
    Port *port;  /* if it is the caller's */
    Node *count; /* of elements, if it is the plan's; else NULL */
    Storage storage;
    bool is_mail; /* zero at create */
    bool can_swap, swapped;
    /* In a spread loop, each group of threads has `group_count` elements of its own. A lone thread declares
     * them. */
    const Node *private_to;
    Node *group_count;
    bool is_filled; /* before the run starts */

    /* Its owners keep their rows in shared memory, as far as there is room. Stores also go to memory if it is
       published: if other threads, or the caller, read it. */
    bool is_near, is_published, is_constant;
} Buffer;

/* An array that each warp of a spread loop keeps in shared memory, if there is room. */
typedef struct TurnArray {
    const Buffer *buffer; /* a private one, or the one that has the slice */
    const Node *slice;    /* a view that is copied before the loop that reads it, or NULL */
    int rank, weight;
    Node *count; /* of elements */
} TurnArray;

typedef struct Move {
    Buffer *to, *from;
} Move;

/* The elements of one vector that a sweep gathers from other ranks. */
typedef struct Halo {
    int index;
    const Port *port; /* the sparse matrix, or the share of the stencil's grid */
    Node *source;
    const Node *gatherer; /* its product, or the first of its shifts */
    GPtrArray *reaches;   /* of its shifts */
    bool is_cyclic, runs_ahead;
} Halo;

/* A kernel that has other ranks stops for it; and if it overlaps, goes on and stops again to wait for it. */
typedef struct Exchange {
    int index;
    GPtrArray *halos;
    Node *record_bytes; /* of an all-reduce */
    bool overlaps;
    const struct Task *ahead; /* the next turn's product, if an all-reduce overlaps that */
} Exchange;

typedef enum TaskKind {
    TASK_SCALAR,     /* node */
    TASK_SWEEP,      /* sweep; items: the Buffer of mail for each sum along its lines, or for its solve */
    TASK_ALL_REDUCE, /* items: the reductions of the sweeps before it. It is a barrier too */
    TASK_COPY,       /* items: Move of one shape, all read before any is written */
    TASK_SWAP,       /* items: Move, in order; the two buffers trade their memory */
    TASK_FETCH,      /* items: Buffer, whose near copies it fills */
    TASK_CONTROL,    /* node, bodies; items: the Buffers that are private to a spread loop */
    TASK_JUMP,       /* region: hands over its scalars and goes to its target */
    TASK_FINISH,     /* writes the scalar outputs */
    /* Control that spans kernels: */
    TASK_START_LOOP, /* node: gives a loop its first scalars */
    TASK_ENTER,      /* makes `stage` the current one, and goes on */
    TASK_GO,         /* goes to `stage`, unless `node` is a bool that holds */
} TaskKind;

enum { NO_STAGE = -1 }; /* as the current stage, the run is over */

typedef struct Task {
    TaskKind kind;
    Node *node;
    const Sweep *sweep;
    GPtrArray *items;
    GPtrArray *bodies[2]; /* Task */
    const Region *region;
    int stage;                /* of a jump to control that spans kernels, of a cut, or NO_STAGE */
    struct DenseSweep *dense; /* of a sweep over a matrix */
    Exchange *exchange;       /* before a sweep; or after it, if it has totals; or after an all-reduce */
    bool orders_memory;       /* an all-reduce makes earlier writes visible */
    const Node *spread_in;    /* the spread loop around it, or NULL */
    bool can_fail;            /* a spread loop has checks, and so ends with an all-reduce */
    bool has_one_group;       /* a spread loop copies a whole array that spans its turns */
    GPtrArray *turn_arrays;   /* NULL, or all those of a spread loop, or the slices for a loop within it */
    int unroll;               /* rows that a thread loads before it works on any */

    /* If a barrier comes first: the buffer that other threads have touched, and whether they wrote it. */
    const Buffer *waits_for;
    bool waits_for_write;
} Task;

/* A kernel of a cut program does nothing unless the current stage is its own, so the host needs no branch. */
typedef struct Kernel {
    GPtrArray *tasks;
    int stage;   /* NO_STAGE if it always runs */
    bool steers; /* it has control flow that spans kernels, and runs as one warp */
    bool has_barriers;
    bool resumes; /* it stops for extern products or exchanges, and is launched again to go on */
    bool is_resident, sweeps_matrices;
    int shared_bytes, shared_bytes_a_thread;
    int most_threads;
    int rounds; /* these two as in bf_kernel */
    bool can_share_slices;
    int stencil_tile[2]; /* the lines and planes of a grid that a block's rows span, or zeros for one run */
    GPtrArray *work;     /* sizes: how many threads each of its sweeps could use */
} Kernel;

static inline bool kernel_has_passing_team(const Kernel *kernel) {
    return kernel->rounds && !kernel->sweeps_matrices;
}

typedef struct Schedule {
    const Fusion *fusion;
    Graph *graph;
    GPtrArray *buffers;
    GPtrArray *near;      /* Buffer; those that save the most come first */
    GHashTable *cached;   /* the products that a loop repeats, if the team is resident */
    GHashTable *counting; /* for each NODE_PARTIAL_COUNT, the Task that gives it */
    GHashTable *homes;    /* of each array that is stored */
    GPtrArray *tasks;     /* before cutting */
    GPtrArray *kernels;
    GPtrArray *externs;                /* the Tasks that are extern products, in program order */
    GPtrArray *exchanges, *halos;      /* likewise */
    bool is_staged;                    /* without fusion */
    bool has_spread_loops;             /* in the run */
    bool spreads_dense_turns;          /* one of those has no sparse matrix */
    GPtrArray *spreads_on_chip;        /* Task: those with turn arrays */
    GArray *prepare_steps, *run_steps; /* bf_step */
} Schedule;

Schedule *schedule_fusion(const Fusion *fusion);

static inline Buffer *schedule_home(const Schedule *schedule, const Node *array) {
    return g_hash_table_lookup(schedule->homes, array);
}

/* Whether a resident schedule could beat this one on small problems. */
bool schedule_could_reside(const Schedule *schedule);

const Shape *task_shape(const Task *task);

static inline bool task_is_spread(const Task *task) {
    return task->kind == TASK_CONTROL && task->node->lanes;
}

bool task_keeps_matrices_on_chip(const Task *spread);

/* Of a matrix that one warp has to itself. It is odd, so that a row's elements lie in different banks. */
Node *turn_column_step(Graph *graph, const Shape *shape);

/* How far apart the columns of a matrix of the plan's are. */
Node *buffer_stored_rows(Graph *graph, const Buffer *buffer);

/* Its NODE_SOLVE, or NULL. */
const Node *task_solve(const Task *task);

/* Its NODE_EXTERN_PRODUCT, or NULL. */
static inline const Node *task_extern(const Task *task) {
    return task->kind == TASK_SWEEP ? sweep_extern(task->sweep) : NULL;
}

/* 1 if the first kernel is for the one-time work, else 0. */
static inline guint schedule_prepare_kernels(const Schedule *schedule) {
    return schedule->prepare_steps->len > 0;
}

/* The halo of a sparse product or a shift of its sweep, or NULL. */
Halo *exchange_halo(const Exchange *exchange, const Node *gatherer);

/* A sweep whose product is worked out ahead makes its own exchange only in a loop's first turn. */
static inline bool task_may_pass_exchange(const Task *task) {
    return task->kind == TASK_SWEEP && task->exchange->halos->len &&
           ((const Halo *)task->exchange->halos->pdata[0])->runs_ahead;
}

int reduction_record_bytes(const Node *reduction);

void schedule_dump(GString *out, const Schedule *schedule);
const char *schedule_verify(const Schedule *schedule);

#endif
