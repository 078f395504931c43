/* What the files that lower a sweep over a matrix share. */
#ifndef BLASFUSE_LOWER_TILE_H
#define BLASFUSE_LOWER_TILE_H

#include "lower/lowering.h"
#include "schedule/dense.h"

typedef struct MatrixSweep {
    Lowering *lowering;
    Arena *arena;
    const Task *task;
    const DenseSweep *dense;
    Body names; /* owns those that span the passes */
    IrExpr *plan, *in_runs;
    IrExpr *panel;                        /* whose sums are complete */
    IrExpr *tile, *index[2], *counter[2]; /* a row and a column: of the matrix, and of the tile */
    GPtrArray *run_tests;                 /* IrExpr: what must hold for the passes to move runs */
    bool refuses_runs;
} MatrixSweep;

/* Loads are told apart by the indices that they depend on. A set of such kinds has these bits. */
typedef enum LoadKinds {
    LOADS_OF_NEITHER = 1 << 0,
    LOADS_BY_ROW = 1 << 1,
    LOADS_BY_COLUMN = 1 << 2,
    LOADS_OF_MATRICES = 1 << 3,
    ALL_LOADS = (1 << 4) - 1,
} LoadKinds;

/* Those that stay the same while only the index on the other axis changes. */
static inline int loads_fixed_by(int axis) {
    return LOADS_OF_NEITHER | LOADS_BY_ROW << axis;
}

/* One use of a thread's tile. Values go into body.work; results, which are only for elements that exist, into
   `results`. */
typedef struct Pass {
    MatrixSweep *sweep;
    const int *size;
    Body body;
    GPtrArray *results;
    GPtrArray *sums[2]; /* over each axis. Those of lines that do not exist go unused, so they need no test */
    GPtrArray *run_stores; /* IrStmt */
    bool moves_runs;
} Pass;

/* tile.c */
Pass pass_new(MatrixSweep *sweep, const Sweep *part, const int size[2]);

/* An array with a value for each element of the tile, or for each index on one axis. */
IrExpr *pass_declare_tile(Pass *pass, GPtrArray *block, const char *name, const char *suffix, bf_type type);
IrExpr *pass_declare_sums(Pass *pass, GPtrArray *block, const Node *sum, int summed_axis);

/* Adds a part's values and results, but for its partial sums; or, for NULL, the task's copies. */
void pass_add_part(Pass *pass, const Sweep *part);
void pass_accumulate(Pass *pass, IrExpr *sums, const Node *sum, int summed_axis);

/* Comes between those and the following. */
void pass_complete(Pass *pass);

void pass_declare_loads(const Pass *pass, GPtrArray *block, int kinds);
int pass_bytes_loaded(const Pass *pass, int kinds);
bool pass_has_loads(const Pass *pass, int kinds);

/* These need the sweep's tile to be declared. */
void pass_load(const Pass *pass, GPtrArray *block, int kinds);
void pass_work(const Pass *pass, GPtrArray *block);

/* These declare the tile of `place`, a panel or a piece of `walk`, and return the block that has it: for its
   first batch if it has any, or for each batch, after these loads. */
GPtrArray *add_first_tile(const MatrixSweep *sweep, GPtrArray *block, IrExpr *walk, IrExpr *place);
GPtrArray *add_each_tile(Pass *pass, GPtrArray *block, IrExpr *walk, IrExpr *place, int kinds);

/* For the first batch, into arrays that are declared already. */
void pass_load_ahead(const Pass *pass, GPtrArray *block, IrExpr *walk, IrExpr *place, int kinds);

/* matrix.c */

/* Declares the panels along that axis, or for BF_NO_AXIS the strips, that have the tiles of the pass. */
IrExpr *begin_walk(const MatrixSweep *sweep, Pass *pass, GPtrArray *block, int along);
GPtrArray *partial_sums_of(const MatrixSweep *sweep);
IrExpr *partials_pointer(const MatrixSweep *sweep, const Node *partials);
IrExpr *partials_leading(const MatrixSweep *sweep, const Node *partials);

/* Gives the pass the results of the panel's lines. element(value, line) is each one. */
typedef IrExpr *HandedElement(const MatrixSweep *sweep, const Node *value, IrExpr *line);
void take_handed(Pass *pass, const Sweep *part, HandedElement *element);
IrExpr *handed_in_memory(const MatrixSweep *sweep, const Node *value, IrExpr *line);

/* panel.c */
void lower_panels(MatrixSweep *sweep, GPtrArray *block, bool keeps);

/* strip.c */
void lower_strips(MatrixSweep *sweep, GPtrArray *block);

#define CALL(sweep, block, helper, ...)                                                                      \
    ir_evaluate((sweep)->arena, block, IR_HELPER((sweep)->arena, helper, (IrType){0}, __VA_ARGS__))

#endif
