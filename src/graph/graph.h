/* The dataflow graph of one export: SSA values in nested regions, with all calls and operators inlined. */
#ifndef BLASFUSE_GRAPH_GRAPH_H
#define BLASFUSE_GRAPH_GRAPH_H

#include "graph/op.h"
#include "support/knobs.h"
#include "support/source.h"

#include <blasfuse/program.h>
#include <math.h>

typedef struct Node Node;
typedef struct Region Region;
typedef struct Polynomial Polynomial;

/* Extents are int scalars. Equal extents are the same node: the checker proves it or inserts a view. */
typedef struct Shape {
    int rank; /* 0, 1 or 2 */
    Node *extent[2];
    Node *capacity[2]; /* a bound on each extent that is known at create */
    /* A banded matrix has only the elements (i, j) with -below <= j - i <= above: maps and sums leave out the
       rest. NULL is no bound, as for the open side of a triangle. A view may show them, with any value. */
    Node *below, *above;
} Shape;

/* Where the elements of a view lie in its source: along the source's axis a, at
   start[a] + step[a] * (the view's index along axis[a]), or at start[a] alone if axis[a] is FIXED.
   This one form is slices, elements, transposes, diagonals and broadcasts. */
enum { AXIS_FIXED = -1 };
typedef struct Window {
    Node *start[2];
    Node *step[2];
    int axis[2];
} Window;

typedef struct Enumeration {
    const char *name;
    GPtrArray *members; /* strings; a member's value is its position */
} Enumeration;

/* How the caller lays out an array. A banded matrix that is not STORAGE_BANDED is a triangle of a square. */
typedef enum Storage { STORAGE_PLAIN, STORAGE_STRIDED, STORAGE_PACKED, STORAGE_BANDED } Storage;

/* A size or a parameter of the generated C interface. */
typedef struct Port {
    const char *name;
    Location location;
    bf_parameter_kind kind;
    bf_type type;
    const Enumeration *enumeration; /* for BF_ENUM */
    bool at_create, read, written;
    Storage storage;
    bool is_rowmajor;    /* then `shape` and `node` are of its transpose */
    Shape shape;         /* of an array or a sparse matrix; its extents are known at create */
    Node *node;          /* its NODE_PARAMETER; of an extern operator, that is the diagonal */
    Node *default_value; /* a constant for the command to use, or NULL */
    Node *total;         /* of a share: the size that is split */
    bool is_common;      /* all ranks must give the same value */
} Port;

/* A relation between sizes that is checked at create. */
typedef struct Requirement {
    enum bf_relation relation;
    Node *left, *right;
    const bf_check *check;
} Requirement;

/* How ranks come to one result: from those of all, or by taking the first rank's. */
typedef enum Merge { MERGE_NONE, MERGE_ALL, MERGE_FIRST } Merge;

typedef enum NodeKind {
    NODE_CONSTANT,  /* value, and imaginary */
    NODE_PARAMETER, /* port, or as an int its nonzeros; without one, the count of multiprocessors */
    NODE_PHI,       /* a result of `owner`, or a value that it carries from turn to turn */
    NODE_MAP,       /* op on each element of operands, which are scalars or have this shape */
    NODE_INDEX,     /* each element's index along `axis`; div operands[0] and mod operands[1], if any */
    NODE_VIEW,      /* operands[0] through window; of rank 0, one element */
    NODE_RESHAPE,   /* operands[0], in column-major order */
    NODE_SHIFT, /* the vector operands[0], at each index plus operands[1]. Each run of operands[2] elements is
                   a ring, which that goes round at most once; without it, any element stands for those
                   outside, unless the node is the longer: then they are zeros */
    NODE_UPDATE,       /* operands[0], with operands[1] in the place of window */
    NODE_REDUCE,       /* reduction of all operands[0] */
    NODE_AXIS_SUM,     /* the matrix operands[0], summed along `axis` */
    NODE_PARTIAL_SUMS, /* columns that add up to that; fusion makes it, and its sweep gives their count */
    NODE_PARTIAL_COUNT,
    /* Fusion makes these three of the products with a thin matrix, operands[1]: */
    NODE_ROW_DOTS,    /* the sums along its rows, of its elements times those of operands[0] */
    NODE_COLUMN_DOTS, /* for each block, the sums down its columns times the vector operands[0] */
    NODE_TOTALS,      /* the sums of those, operands[0]; each block stores them all. To merge a vector over
                         ranks, the operand may also be that vector */
    NODE_SOLVE, /* x in (operands[0] + diag(operands[2])) x = operands[1], for a strict triangle, transposed
                   or not */
    NODE_SPARSE_PRODUCT, /* port, transposed or not, times operands[0]; with the values operands[1], if any */
    NODE_SPARSE_DIAGONAL, /* of port; with the values operands[0], if any */
    NODE_EXTERN_PRODUCT,  /* port, or its adjoint if transposed, times operands[0] */
    NODE_CHECK,           /* unless operands[0], end the run with `check` and the ints operands[1] and [2] */
    NODE_BLOCK,           /* runs regions[0] */
    NODE_IF,              /* runs regions[0] if operands[0], else regions[1] */
    NODE_LOOP, /* sets `carried` to `initial`, and runs regions[0]; a forall has its count in operands[0], and
                  perhaps a size that bounds it in operands[1] */
} NodeKind;

struct Node {
    NodeKind kind;
    bf_type type;
    Shape shape;
    Node *operands[3];
    Op op;
    Reduction reduction;
    int axis;
    bool transposed;
    bool pinned; /* safe only after the checks and exits before it */
    Window window;
    long double value, imaginary;
    Port *port;
    const bf_check *check;
    Node *guard; /* where this bool is false the value is not used, so the work may be skipped */
    Merge merge; /* of a NODE_REDUCE or a NODE_TOTALS */

    /* A shift round rings stands for so many steps, either way, of `stride` elements. */
    int64_t steps;
    Node *stride;
    Node *reach; /* of a shift along rows that are split: a size that bounds it, with those that it shifts */

    Node *owner;
    Region *regions[2];
    GPtrArray *results, *carried; /* NODE_PHI */
    GPtrArray *initial;

    /* A forall is spread if its turns run side by side, each on a group of `lanes` threads. There are at most
       operands[1] groups, and the one scalar that it carries is its turn. */
    int lanes;
    const char *why_in_order;
    bool spans_turns;     /* an array that all those turns update parts of */
    bool has_large_turns; /* they are independent, but run in order for their size */
    bool starts_unset;    /* an array that a forall carries and overwrites, so any first value will do */
    bool joins_base; /* an update that is its base's only use, and writes elsewhere: one sweep can do both */

    int id;
    const char *name;  /* from the script, or NULL */
    Location location; /* of the statement; for a library routine, of the one that calls it */
    bool in_routine;   /* the name is a library routine's own */
    int call;          /* what --no-fuse keeps together */
    Region *region;    /* NULL for constants, parameters and sizes, which can be had anywhere */

    /* What is known of an int. */
    bool is_size; /* a small formula of the integers given at create */
    bool nonnegative;
    int formula_length;
    Node *at_most;
    const Polynomial *polynomial;

    bool overwritten; /* an update will want its memory, so it is best read early; set by isolate_updates */

    /* Set by graph_index. */
    Node *replacement; /* read by it: every use becomes a use of this */
    int position;      /* in program order */
    int use_count;
    bool ordered;     /* it can fail, loop or jump out, so its order among such nodes matters */
    GPtrArray *edges; /* the regions that jump to it */
};

/* Runs `nodes` in order, then jumps to `target`, which is the owner or encloses it. The jump gives `values`
   to the target's results and goes on after it, or, if it repeats a loop, gives them to what the loop
   carries. There is no target if the end cannot be reached. */
struct Region {
    Node *owner;
    Region *parent;
    GPtrArray *nodes;
    Node *target;
    bool repeats;
    GPtrArray *values;

    int depth;
    bool open; /* while being built */
    GPtrArray
        *free_values; /* used inside and made outside, arrays among the parameters too; by graph_index */
    GHashTable *free_set;
};

typedef struct Graph {
    Arena *arena;
    const char *name;
    Location location;
    GPtrArray *ports; /* in the order of the C interface: those of _create, then those of _run */
    GPtrArray *requirements;
    Port *ranks;           /* NULL unless this is the graph of one rank: see distribute/ */
    Region *top;           /* holds the next two */
    Node *prepare;         /* a block that runs once, at create; its results are kept by the plan */
    Node *run;             /* a block whose results are the written ports, in order */
    GPtrArray *unspread;   /* for each forall that only a streaming team spreads: its groups, as a size */
    Node *grid_strides[2]; /* sizes, of the lines and planes of the first stencil that has them; or NULL */
    Knobs knobs;           /* of the variant that it is being compiled into */
    int node_count;
    GHashTable *interned;
} Graph;

/* What the code is for. */
typedef enum Aim {
    AIM_UNFUSED,   /* each call is a kernel */
    AIM_STREAMING, /* the problem is in memory, and bytes count the most */
    AIM_RESIDENT,  /* the problem is on chip, and barriers count the most */
} Aim;

enum { MOST_INPUTS = 12, MOST_TOGETHER = 4 };

/* One that the caller hands over as an object. The command reads a sparse matrix for either kind. */
static inline bool port_is_operator(const Port *port) {
    return port->kind == BF_PARAMETER_SPARSE || port->kind == BF_PARAMETER_EXTERN;
}

static inline bool size_is_share(const Node *size) {
    return size->port && size->port->kind == BF_PARAMETER_SHARE;
}

/* NULL unless the array is split over ranks. */
static inline const Port *shape_share(const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (size_is_share(shape->extent[axis]))
            return shape->extent[axis]->port;
    return NULL;
}

static inline bool node_is_control(const Node *node) {
    return node->kind >= NODE_BLOCK;
}

static inline bool node_is_array(const Node *node) {
    return node->shape.rank > 0;
}

static inline Number node_number(const Node *constant) {
    return number_of(constant->value, constant->imaginary);
}

/* Whatever its type. An imaginary part of -0 counts, since it picks the side of a branch cut. */
static inline bool node_is_real_constant(const Node *node) {
    return node->kind == NODE_CONSTANT && node->imaginary == 0 && !signbit(node->imaginary);
}

static inline bool node_is_constant(const Node *node, long double value) {
    return node_is_real_constant(node) && node->value == value;
}

static inline bool node_is_map(const Node *node, Op op) {
    return node->kind == NODE_MAP && node->op == op;
}

/* An array whose elements are all one scalar. */
static inline bool node_is_fill(const Node *node) {
    return node_is_map(node, OP_COPY) && !node_is_array(node->operands[0]);
}

static inline bool node_is_forall(const Node *node) {
    return node->kind == NODE_LOOP && node->operands[0];
}

/* An array that is only another way to index its operand. */
static inline bool node_is_view(const Node *node) {
    return node_is_array(node) &&
           (node->kind == NODE_VIEW || node->kind == NODE_RESHAPE || node->kind == NODE_SHIFT);
}

/* The vector that a sparse product or diagonal has in place of its matrix's values, or NULL. */
static inline Node *node_own_values(const Node *node) {
    return node->kind == NODE_SPARSE_PRODUCT    ? node->operands[1]
           : node->kind == NODE_SPARSE_DIAGONAL ? node->operands[0]
                                                : NULL;
}

/* How many products like this one can share a walk of their matrix. More would spill registers. */
static inline int product_most_together(const Node *product) {
    return node_own_values(product) || product->guard ? 1
           : type_bytes(product->type) > 8            ? MOST_TOGETHER / 2
                                                      : MOST_TOGETHER;
}

/* Whether a node that reads a sparse matrix has its values rounded to single precision. */
static inline bool node_rounds_matrix(const Node *node) {
    return !node_own_values(node) && type_part(node->type) == BF_F32 && type_part(node->port->type) == BF_F64;
}

/* A product or a part of one: each of its elements reads others of operands[0]. */
static inline bool node_gathers(const Node *node) {
    return node->kind == NODE_SPARSE_PRODUCT || node->kind == NODE_SHIFT || node_own_values(node) ||
           node->kind == NODE_ROW_DOTS;
}

/* Its thin matrix, or NULL. */
static inline Node *node_thin_matrix(const Node *node) {
    return node->kind == NODE_ROW_DOTS || node->kind == NODE_COLUMN_DOTS ? node->operands[1] : NULL;
}

/* A device function works out all of it, and writes it through a plain pointer. */
static inline bool node_is_made_whole(const Node *node) {
    return node->kind == NODE_SOLVE || node->kind == NODE_TOTALS;
}

static inline bool node_is_transposed(const Node *matrix) {
    return matrix->kind == NODE_VIEW && matrix->window.axis[0] == 1 && matrix->window.axis[1] == 0;
}

static inline bool shapes_equal(const Shape *a, const Shape *b) {
    return a->rank == b->rank && a->extent[0] == b->extent[0] && a->extent[1] == b->extent[1] &&
           a->below == b->below && a->above == b->above;
}

static inline bool shape_is_banded(const Shape *shape) {
    return shape->below || shape->above;
}

static inline GPtrArray *region_destinations(const Region *region) {
    return region->repeats ? region->target->carried : region->target->results;
}

/* Whether a NODE_SOLVE stores an upper triangle, before any transposing. */
static inline bool solve_is_stored_upper(const Node *solve) {
    const Node *below = solve->operands[0]->shape.below;
    return below && node_is_constant(below, -1);
}

#define FOR_EACH_REGION(region, node)                                                                        \
    for (Region *const *region##_at = (node)->regions, *(region) = NULL;                                     \
         region##_at < (node)->regions + 2 && ((region) = *region##_at); region##_at++)

Graph *graph_new(Arena *arena, const char *name, Location location);

/* A copy of `prototype` with an id of its own, in no region yet. */
Node *graph_add(Graph *graph, const Node *prototype);

/* A map of the type and shape of `like`, which it stands beside in the script, in no region yet. */
Node *graph_add_map(Graph *graph, const Node *like, Op op, Node *a, Node *b, Node *c);

/* A copy of a node, with all that is inside it, in no region yet. It uses `copies` in place of their
   originals, and adds to them. */
Node *graph_clone(Graph *graph, Node *node, GHashTable *copies);

/* Its copy, or the node itself if it has none. */
Node *node_counterpart(GHashTable *copies, Node *node);

/* Appends the values that `node` carries and then its results, if it is control. */
void node_add_phis(const Node *node, GPtrArray *phis);

/* The array that holds what `node` shows. */
Node *node_behind_views(Node *node);

/* The places where `node` names the values that it reads, other than a loop's initial values. */
int node_inputs(Node *node, Node **inputs[MOST_INPUTS]);

/* The index space that the work of `node` runs over. */
const Shape *node_domain(const Node *node);

/* What flows into a phi, along every edge. */
GPtrArray *phi_sources(Arena *arena, const Node *phi);

bool windows_equal(const Window *a, const Window *b);
bool region_is_inside(const Region *region, const Node *control);
int region_loop_depth(const Region *region);

/* The spread loop around the region, or NULL. */
const Node *region_spread_loop(const Region *region);

/* Applies replacements, and works out all that says "by graph_index". */
void graph_index(Graph *graph);

/* Every node of the region and of those inside it, in program order. */
GPtrArray *region_all_nodes(Arena *arena, const Region *region);

guint graph_port_position(const Graph *graph, const Port *port);

/* The value of a size, given one for each port. */
int64_t size_evaluate(const Graph *graph, const Node *size, const int64_t *port_values);

/* An int scalar as the script would write it, such as "2*n + 1". */
const char *scalar_text(Arena *arena, const Node *node);
const char *shape_text(Arena *arena, const Shape *shape);
const char *node_label(Arena *arena, const Node *node);

void node_dump(GString *out, Arena *arena, const Node *node);
void jump_dump(GString *out, Arena *arena, const Region *region, int indent);
void graph_dump(GString *out, const Graph *graph);

/* What is wrong with the graph, or NULL. */
const char *graph_verify(const Graph *graph);

#endif
