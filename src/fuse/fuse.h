/* Fusion: which work shares a pass over memory, and which arrays are stored between passes. */
#ifndef BLASFUSE_FUSE_FUSE_H
#define BLASFUSE_FUSE_FUSE_H

#include "graph/graph.h"

typedef enum Reach {
    REACH_SAME, /* the element at the sweep's own index */
    REACH_VIEW, /* that element of `view` */
    REACH_ROW,  /* all of that row, of a matrix or of `view` */
    REACH_ANY,
} Reach;

typedef struct Load {
    Node *value;
    Reach reach;
    const Node *view;
} Load;

/* More results than this in one pass would spill registers. */
enum { MOST_ROOTS = 16 };

/* One pass over an index space. Of rank 0, it reads or updates one element. */
typedef struct Sweep {
    Shape shape;
    GPtrArray *roots;    /* its results: reductions, updates, and arrays that are stored */
    GPtrArray *computed; /* the arrays that it works out at its own index, operands first */
    GPtrArray *loads;    /* Load. Any other array that it needs is worked out where it is needed */

    /* A sweep of rank 2 has up to three parts, whose lists those above join: see device/panels.cuh. */
    int axis;
    struct Sweep *along;  /* its roots are the sums along that axis */
    struct Sweep *middle; /* of rank 1, with those sums at hand */
    struct Sweep *again;
    GPtrArray *handed;    /* values of the middle part that the last one uses... */
    GPtrArray *spreading; /* ...through these views */
} Sweep;

typedef enum StepKind {
    STEP_SCALAR,  /* node: a map or a check */
    STEP_PHASE,   /* sweeps that do not depend on each other; its reductions are ready after it */
    STEP_CONTROL, /* node, with a body for each of its regions */
} StepKind;

typedef struct Sequence {
    const Region *region;
    GPtrArray *steps;
} Sequence;

typedef struct Step {
    StepKind kind;
    Node *node;
    GPtrArray *sweeps;
    Sequence *bodies[2];
} Step;

typedef struct Fusion {
    Graph *graph;
    Aim aim;
    Sequence *top;
} Fusion;

/* Adds copies to the graph where an array must be in memory. */
Fusion *fuse_graph(Graph *graph, Aim aim);

/* Why the panels of this sum cannot serve a product that waits for it, or NULL. */
const char *panel_why_not_reused(const Node *sum);

/* Its NODE_SOLVE, which is then its only root, or NULL. */
const Node *sweep_solve(const Sweep *sweep);

/* Its NODE_EXTERN_PRODUCT, or NULL. Such a sweep is the caller's work, and has a phase to itself. */
const Node *sweep_extern(const Sweep *sweep);

/* Likewise its NODE_TOTALS. */
const Node *sweep_totals(const Sweep *sweep);

bool sweep_loads(const Sweep *sweep, const Node *value);

/* Lists the sparse products that a streaming team works out in one walk of the matrix, starting with this
   one. Returns their count, or 0 if this one is in an earlier one's list. */
int sweep_products_led_by(const Sweep *sweep, const Node *product, Node *together[MOST_TOGETHER]);

/* Whether an earlier part of the sweep has brought the array on chip. */
bool sweep_reads_again(const Sweep *sweep, const Load *load);

/* Whether `load` reads just the elements that `update` replaces. */
bool load_matches_update(const Load *load, const Node *update);

/* The Location of each line of the script that the nodes, or the sweep, do work for, in order. */
GPtrArray *nodes_lines(Arena *arena, const GPtrArray *nodes);
GPtrArray *sweep_lines(Arena *arena, const Sweep *sweep);

void sweep_dump(GString *out, Arena *arena, const Sweep *sweep, int indent);
void fusion_dump(GString *out, const Fusion *fusion);
const char *fusion_verify(const Fusion *fusion);

#endif
