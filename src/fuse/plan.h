/* The placement of one region's nodes while it is being searched for.

   Time is counted in levels. A level runs its scalars, control and extern products in program order, and then
   one phase. A value can be used within its level only at the same element; any other use waits for the next
   level. So the longest path gives the fewest phases, and what is left to choose is how late each node runs,
   and whether a map is stored or worked out again. */
#ifndef BLASFUSE_FUSE_PLAN_H
#define BLASFUSE_FUSE_PLAN_H

#include "fuse/fuse.h"

typedef struct Plan Plan;

/* The products that a value needs in the very sweep that has it first. A sweep has either sparse ones, of
   which one stands for all, or dense ones with the same panels. */
enum { MOST_LINE_SUMS = 6 };
typedef struct Products {
    int count;
    const Node *member[MOST_LINE_SUMS];
} Products;

typedef struct Placement {
    const Plan *plan; /* that places it now; to any other, it is ready from the start */
    int index;
    bool in_memory; /* at the point of the program that fusion has reached */

    bool cheap; /* a map that may be worked out at any index, since it is short and reads few arrays */
    bool fixed; /* it runs as early as it can, and once */
    GPtrArray *arrays_read;
    int length;
    int uses_by_maps;   /* of its own region */
    GPtrArray *readers; /* of an overwritten array: Load, whose value is the reader */
    const Plan *readers_plan;

    int floor;      /* chosen: the earliest level allowed */
    bool recompute; /* chosen */

    int level;
    int ready_same, ready_any;   /* the first level whose sweeps can have its own element, and any element */
    int ready_on_exit;           /* the first level whose exits could finish it by themselves */
    Products products;           /* at ready_same */
    bool goes_across, is_reused; /* of a NODE_AXIS_SUM, while directions are chosen */
    int exit_length;             /* of the maps that they would have to work out */
    bool stops_exits;            /* they load it instead */
    int stops_in_level;          /* such maps in its level that it builds on, one after another */
    bool stored;
    int visit;
    unsigned visited_reaches;
} Placement;

typedef struct Fuser {
    Graph *graph;
    Aim aim;
    GPtrArray *placements; /* by id */
    int visit;
} Fuser;

struct Plan {
    Fuser *fuser;
    Region *region;
    GPtrArray *nodes; /* those that the enclosing region left unfinished, then the region's own */
    int level_count;
    bool chooses_directions;
};

Placement *placement_of(const Fuser *fuser, const Node *node);

/* Whether the node is worked out by a sweep of rank 1 or 2. */
static inline bool node_is_swept(const Node *node) {
    return !node_is_control(node) && node->kind != NODE_EXTERN_PRODUCT && node_domain(node)->rank > 0;
}

/* A vector that only the sweep which works it out can have without a load. */
static inline bool node_is_product(const Node *node) {
    return node->kind == NODE_SPARSE_PRODUCT || node->kind == NODE_SPARSE_DIAGONAL ||
           node->kind == NODE_AXIS_SUM || node->kind == NODE_ROW_DOTS;
}

/* An arm that leaves never comes back, so it can finish maps that the main path has put off. */
static inline bool region_is_exit(const Region *region) {
    return region->owner->kind == NODE_IF && region->target != region->owner;
}

/* False, with nothing changed, if one sweep cannot have them all. */
bool products_join(Products *products, const Products *more);

/* One of the dense ones, or NULL. */
const Node *products_panel(const Products *products);

/* Whether it follows from a size of the problem, rather than from a setting or a small constant. */
bool size_grows_with_problem(const Node *size);

bool view_keeps_rows(const Node *view);
void rewrite_thin_products(Graph *graph);

bool view_spreads_over_panel(const Node *view, const Node *sum);

/* The first stored matrix that the work of `node` reads, or NULL. */
const Node *matrix_behind(const Node *node);

/* Returns whether it changed the region, which then needs a new plan. */
bool plan_split_sums_across(Plan *plan);

Plan *plan_new(Fuser *fuser, Region *region);
void plan_assign_levels(Plan *plan);

/* For each level, the steps that it runs, without the bodies of control nodes. */
GPtrArray **plan_steps(Plan *plan, Arena *arena);

void plan_improve(Plan *plan);

#endif
