/* What the files of lowering share. */
#ifndef BLASFUSE_LOWER_LOWERING_H
#define BLASFUSE_LOWER_LOWERING_H

#include "lower/lower.h"
#include "support/names.h"

/* A variable that kernels may have to hand on. It goes through the frame if more than one uses it. */
typedef struct Shared {
    IrVariable *variable;
    IrExpr *source;           /* if not NULL, where its first value comes from */
    bool is_constant_of_plan; /* then each kernel reads the source for itself */
    int declared_in;          /* a kernel, or -1 */
    GPtrArray *users;         /* KernelLowering */
} Shared;

typedef struct KernelLowering {
    int index;
    const Kernel *kernel;
    GPtrArray *body;
    GPtrArray *uses; /* Shared */
} KernelLowering;

/* The threads that run one turn of a spread loop. */
typedef struct Group {
    const Task *loop;
    IrExpr *count;        /* of groups */
    GHashTable *pointers; /* IrExpr, by private Buffer */
    GHashTable *slices;   /* IrExpr, by the view that it stands for in the current loop */
    IrStmt *turns;        /* the scope that a failed check leaves */
    IrExpr *failed_turn, *report[3];
} Group;

typedef struct Lowering {
    Arena *arena;
    const Schedule *schedule;
    DeviceCode *code;
    Names *names;
    GPtrArray *kernels; /* KernelLowering */
    KernelLowering *current;
    GPtrArray *shared;
    GHashTable *shared_by_key; /* a scalar Node, or a Buffer for its pointer, or an IrField */
    GHashTable *inlined;       /* the scalars that are written out at their one use */
    GHashTable *accumulators;  /* IrVariable, by NODE_REDUCE */
    GHashTable *labels;        /* IrStmt, by NODE_BLOCK */
    GHashTable *stops;         /* the stage of each IrStmt that marks where a resumable kernel stops */
    IrVariable *team;
    Group *group;             /* inside a spread loop */
    const Exchange *exchange; /* inside a sweep that has halos */
    IrExpr *part;             /* of its rows, if they overlap the exchange */
    bool has_no_ghosts;       /* that part is the inner rows, or all those of a rank that is alone */
    GHashTable *ahead;        /* by Halo, whether its product has been worked out ahead: IrExpr */
    const IrField *stage;
    const IrField *failed_setup[3]; /* the check of the prepare kernel that failed, or 0, and its values */
} Lowering;

static inline bool is_in_prepare_kernel(const Lowering *lowering) {
    return lowering->current->index < (int)schedule_prepare_kernels(lowering->schedule);
}

/* variables.c */
IrField *structure_add(Arena *arena, IrStructure *structure, const char *name, IrType type);
IrField *argument_add(Lowering *lowering, const char *name, const char *suffix, IrType type);
void lower_arguments(Lowering *lowering);
IrVariable *variable_new(Lowering *lowering, const char *wish, IrType type);
IrExpr *map_operation(Lowering *lowering, const Node *map, IrExpr *const *operands);
IrExpr *scalar_operation(Lowering *lowering, const Node *map);
IrExpr *scalar_value(Lowering *lowering, const Node *scalar);
IrExpr *scalar_declare(Lowering *lowering, GPtrArray *block, const Node *scalar, IrExpr *value);
IrExpr *port_field(Lowering *lowering, const Port *port, int which);
IrExpr *buffer_pointer(Lowering *lowering, const Buffer *buffer);
IrExpr *buffer_column_step(Lowering *lowering, const Buffer *buffer);
IrExpr *buffer_element(Lowering *lowering, const Buffer *buffer, IrExpr *const index[2]);
bool buffer_is_near(const Lowering *lowering, const Buffer *buffer);
IrExpr *near_place(Lowering *lowering, const Buffer *buffer);
/* A variable that each kernel that uses it sets once, at its start. */
IrExpr *prologue_value(Lowering *lowering, const char *wish, IrExpr *value);
IrExpr *argument_value(Lowering *lowering, const IrField *field);
IrExpr *product_matrix(Lowering *lowering, const LayoutUse *use);
LayoutUse *layout_use(Lowering *lowering, const Node *node);
IrExpr *pattern_of(Lowering *lowering, const Node *node);
IrExpr *team_value(Lowering *lowering);
IrExpr *leader_test(Lowering *lowering);

/* frame.c */
IrExpr *frame_value(const Lowering *lowering, const IrField *field);
void stage_set(Lowering *lowering, GPtrArray *block, int stage);

/* Ends the kernel. `report` is the number of a check and up to two values. */
void fail_with(Lowering *lowering, GPtrArray *block, IrExpr *const report[3]);

/* Adds each kernel's prologue, and the stores that hand variables on. */
void connect_kernels(Lowering *lowering);

/* resume.c */
void lower_extern(Lowering *lowering, GPtrArray *block, const Task *task);

/* The kernel's whole body, which returns at each of its stops, and goes on from there in its next launch. */
GPtrArray *make_resumable(Lowering *lowering, const GPtrArray *prologue, const GPtrArray *body);

/* control.c */
void lower_tasks(Lowering *lowering, GPtrArray *block, const GPtrArray *tasks);
void choose_inlined_scalars(Lowering *lowering);
void comment_on(Lowering *lowering, GPtrArray *block, Location location);

/* sweep.c */
void lower_sweep(Lowering *lowering, GPtrArray *block, const Task *task);
void lower_pass(Lowering *lowering, GPtrArray *block, const Task *task); /* what follows sweep_begin */
void lower_copy(Lowering *lowering, GPtrArray *block, const Task *task);
void lower_all_reduce(Lowering *lowering, GPtrArray *block, const Task *task);
IrType accumulator_type(const Node *reduction);
IrExpr *accumulator_of(Lowering *lowering, const Node *reduction);

/* `writer` says which thread writes an element, or is NULL if there is only one. */
void lower_one_element(Lowering *lowering, GPtrArray *block, const Sweep *sweep, IrExpr *writer);
void sweep_begin(Lowering *lowering, GPtrArray *block,
                 const Sweep *sweep); /* its comments and accumulators */

/* spread.c */
void lower_spread_loop(Lowering *lowering, GPtrArray *block, const Task *task);
void group_fail(Lowering *lowering, GPtrArray *block, IrExpr *const report[3]);
void group_go_to_next_turn(Lowering *lowering, GPtrArray *block, const Region *region);

/* turns.c */
void turns_add_arguments(Lowering *lowering);
IrExpr *turns_own_array(Lowering *lowering, const Buffer *buffer, IrExpr *in_memory);
void turns_bring_slices(Lowering *lowering, GPtrArray *block, const Task *loop);
void turns_drop_slices(Lowering *lowering, const Task *loop);

/* NULL unless the view is a slice that has been brought. */
IrExpr *turns_slice_element(Lowering *lowering, const Node *view, IrExpr *const index[2]);

/* group.c: sweeps, copies and all-reduces in a spread loop */
void group_lower_pass(Lowering *lowering, GPtrArray *block, const Task *task);
void group_lower_all_reduce(Lowering *lowering, GPtrArray *block, const Task *task);

/* matrix.c */
void lower_matrix_sweep(Lowering *lowering, GPtrArray *block, const Task *task);
IrExpr *zero_of(Lowering *lowering, bf_type type);
IrExpr *band_bound(Lowering *lowering, const Node *bound);
IrExpr *band_test(Lowering *lowering, const Shape *shape, IrExpr *const index[2]);

/* element.c: the work on one element of a sweep */
typedef struct Preload {
    IrExpr *element;
    IrExpr *in_register;
} Preload;

typedef struct Body {
    Lowering *lowering;
    const Sweep *sweep;
    int rank;
    IrExpr *index[2];
    IrExpr *slot; /* which of the unrolled rows this is, or NULL if there is one */
    int unroll;
    GPtrArray *before;                                 /* the sweep */
    GPtrArray *layouts;                                /* LayoutUse, for each product so far */
    GPtrArray *declarations, *loads, *products, *work; /* blocks, in the order in which they run */
    GPtrArray *after_work, *after;                     /* for all lanes after each row, and after the sweep */
    GPtrArray *preloads;
    GHashTable *values; /* IrExpr, by Node, at `index` */
    GPtrArray *locals;  /* names to release */
} Body;

Body body_new(Lowering *lowering, const Sweep *sweep, int rank, int unroll);
void body_finish(Body *body);
IrExpr *body_declare(Body *body, GPtrArray *block, const char *name, IrExpr *value);
IrExpr *body_preload(Body *body, const char *name, IrExpr *element);

/* The block to repeat for each of the unrolled elements. */
GPtrArray *body_each_slot(const Body *body, GPtrArray *block);
void body_accumulate(Body *body, GPtrArray *block, IrExpr *accumulator, const Node *reduction);
void body_add_result(Body *body, GPtrArray *block, const Node *root);
void body_copy(Body *body, const GPtrArray *moves);

/* A function that gives any element of `array`, declared before the sweep. */
IrExpr *body_gather(Body *body, const Node *array, bool transposed);
IrVariable *body_variable(Body *body, const char *name, const char *suffix, IrType type);
IrExpr *body_load(Body *body, const Buffer *buffer, const char *name, IrExpr *const index[2]);
void body_store(Body *body, GPtrArray *block, const Buffer *buffer, IrExpr *const index[2], IrExpr *value);
void body_compute(Body *body);
IrExpr *index_narrowed(Arena *arena, IrExpr *index);
IrExpr *index_element(Lowering *lowering, const Node *node, IrExpr *index);
IrExpr *body_value(Body *body, const Node *node);
IrExpr *body_element(Body *body, const Node *node, IrExpr *const index[2]);
void window_apply(Lowering *lowering, const Window *window, IrExpr *const index[2], IrExpr *inner[2]);

/* sweep.c: between these two, the results of a row go into its body */
Body rows_begin(Lowering *lowering, GPtrArray *block, const Task *task);
void rows_end(Body *body, const Shape *shape);

/* exchange.c */
void exchange_add_arguments(Lowering *lowering);
IrExpr *peers_value(Lowering *lowering);
IrExpr *halo_value(Lowering *lowering, const Halo *halo);
void exchange_begin_loop(Lowering *lowering, GPtrArray *block, const Task *loop);
void lower_sweep_with_halos(Lowering *lowering, GPtrArray *block, const Task *task);
void exchange_reductions(Lowering *lowering, GPtrArray *block, const Task *task);
void exchange_totals(Lowering *lowering, GPtrArray *block, const Task *task);

/* Outside a sweep with halos, each of these gives back its block, guard or product. */
GPtrArray *exchange_rounds_of_part(const Body *body, GPtrArray *turn, IrExpr *rows, IrExpr *round);
IrExpr *exchange_begins_product(Lowering *lowering, const Node *product, IrExpr *guard);
IrExpr *exchange_complete_product(const Body *body, const Node *product, IrExpr *of_own_columns);

/* share.c */
IrExpr *first_row_of(Lowering *lowering, const Port *share);
IrExpr *share_index_element(Lowering *lowering, const Node *node, IrExpr *index);
IrExpr *share_shifted_element(Body *body, const Node *shift, IrExpr *index);

/* thin.c */
IrExpr *thin_row_dot(Body *body, const Node *dots);
void thin_add_column_dots(Body *body, const Node *dots);
void thin_lower_totals(Lowering *lowering, GPtrArray *block, const Node *totals);

#endif
