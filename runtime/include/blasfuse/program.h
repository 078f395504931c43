/* One export, described to the runtime. It is plain data: generated code holds it as constants, and the
   command builds it in memory. Programs do not use it directly. */
#ifndef BLASFUSE_PROGRAM_H
#define BLASFUSE_PROGRAM_H

#include <blasfuse/launch.h>
#include <blasfuse/tiling.h>
#include <blasfuse/tuning.h>
#include <blasfuse/types.h>

typedef enum bf_formula_op {
    BF_FORMULA_CONSTANT, /* left */
    BF_FORMULA_ARGUMENT, /* the integer given for creation parameter `left`, or its count of nonzeros */
    BF_FORMULA_MULTIPROCESSORS,
    BF_FORMULA_ADD, /* from here on, left and right name earlier formulas */
    BF_FORMULA_SUB,
    BF_FORMULA_MUL,
    BF_FORMULA_DIV, /* rounds down; 0 for a divisor of 0 */
    BF_FORMULA_MOD, /* has the sign of the divisor; 0 for a divisor of 0 */
    BF_FORMULA_MIN,
    BF_FORMULA_MAX,
} bf_formula_op;

/* Integers worked out at create. Other tables name them by index. */
typedef struct bf_formula {
    bf_formula_op op;
    int64_t left, right;
} bf_formula;

/* `offset` places each kind in the kernels' argument structure, as the comment says. */
typedef enum bf_parameter_kind {
    BF_PARAMETER_SIZE,   /* long long, from 0 to 2^31 - 1 */
    BF_PARAMETER_SCALAR, /* read-only: the value. Written: a pointer to write to, which may be NULL. Both read
                            and written: that, and 8 bytes later a pointer to read from */
    BF_PARAMETER_VECTOR, /* a pointer */
    BF_PARAMETER_STRIDED, /* a pointer to element 0, and 8 bytes later the increment */
    BF_PARAMETER_PACKED,  /* a pointer; `rows` counts all the elements */
    BF_PARAMETER_MATRIX,  /* a pointer, and 8 bytes later the leading dimension */
    BF_PARAMETER_SPARSE,  /* unless the offset is 0, its count of nonzeros; and see bf_layout_use */
    BF_PARAMETER_EXTERN,  /* a pointer to its diagonal; `read` says whether kernels use that */
    BF_PARAMETER_RANKS,   /* a bf_peers; `rows` counts the accumulators that a thread may put aside */
    BF_PARAMETER_SHARE,   /* long long: the rank's part of `rows`; and 8 bytes later, where that starts */
} bf_parameter_kind;

typedef struct bf_parameter {
    const char *name;
    bf_parameter_kind kind;
    bf_type type;
    bool read, written;
    int rows, cols; /* formulas, for arrays; a vector has one column. A matrix is column-major, as stored */
    int offset;
} bf_parameter;

/* A bf_matrix_argument that the kernels want, of a creation parameter or of its transpose. */
typedef struct bf_layout_use {
    int parameter;
    bool transposed;
    int products; /* the most in one sweep */
    bool cached;  /* a resident team multiplies by it in a loop */
    int offset;
    int sum_bytes; /* the room for one sum of these products */
    bool rounded;  /* the kernels read its values in single precision, from the plan's own copy */
} bf_layout_use;

/* A bf_pattern that the kernels want, likewise. */
typedef struct bf_pattern_use {
    int parameter;
    bool transposed;
    int offset;
} bf_pattern_use;

/* A vector whose owners want its rows in shared memory; the argument structure gets a bf_place. Those that
   save the most come first. */
typedef struct bf_near_use {
    bf_type type;
    int rows;         /* formula */
    bool is_constant; /* so that room for one row a thread may do */
    int offset;
} bf_near_use;

/* An array that each warp of a spread loop would like in shared memory. The argument structure gets a
   bf_place: where the first warp has it, and the elements from one warp's to the next, or 0 for no room. */
typedef struct bf_turn_array {
    bf_type type;
    int count; /* formula */
    int offset;
} bf_turn_array;

/* A forall whose turns run on a warp each, if there are any groups. A resident program has no arrays here:
   it runs those turns in order, and so leaves such a problem to the streaming one. */
typedef struct bf_spread {
    int groups;                   /* formula: the most warps that may take turns */
    int first_array, array_count; /* in turn_arrays; those that save the most come first */
    bool has_matrices;            /* among them, which are worth leaving warps idle for */
    int offset;                   /* of a long long: how many warps of each block take turns */
} bf_spread;

/* Device memory that the plan owns; the argument structure gets a pointer. A negative count means none. */
typedef struct bf_buffer {
    bf_type type;
    int count;    /* formula */
    bool cleared; /* at create */
    int offset;
} bf_buffer;

/* The message is `text`, then " (label = value, label = value)" for the labels that are not NULL. */
typedef struct bf_check {
    bf_status status;
    const char *text;
    const char *labels[2];
} bf_check;

enum bf_relation { BF_EQUAL, BF_AT_MOST };

/* Create fails with BF_INVALID_ARGUMENT and that check's message, showing both sides, unless it holds. */
typedef struct bf_requirement {
    enum bf_relation relation;
    int left, right; /* formulas */
    int check;
} bf_requirement;

typedef struct bf_kernel {
    const char *name;
    const void *function; /* takes the argument structure, and at least BF_SHARED_BYTES of shared memory */
    int most_threads;     /* a block; any multiple of BF_WARP up to this works */
    bool cooperative;     /* it has barriers, so all its blocks must run at once */
    /* Dense sweeps need one whole block on each multiprocessor, and more shared memory. If they have much
       work, they have a use for barriers even if the kernel has none. */
    bool sweeps_matrices;
    int shared_bytes, shared_bytes_a_thread;
    int useful_threads;    /* formula: more threads than this would have no work; 0 asks for one warp */
    int rounds;            /* if not 0, its blocks never meet, and each thread stands for so many of those */
    bool can_share_slices; /* it has a bf_sharing_team */
} bf_kernel;

enum { BF_SWEEP_COLUMNS = 1, BF_SWEEP_PARTIALS = 4, BF_SWEEP_SIZES = 6 };

/* A sweep over a dense matrix whose sizes are known at create. The argument structure gets a bf_sweep_plan.
 */
typedef struct bf_sweep_use {
    bf_sweep_kind kind;
    int kernel;
    int sizes[BF_SWEEP_SIZES];    /* formulas, as bf_shape_of_sweep takes them */
    int counted_by, counted_axis; /* if not -1, the earlier sweep whose partial sums are the columns */
    int offset;
} bf_sweep_use;

/* One place where the script multiplies by an extern operator, from one of the plan's buffers to another. */
typedef struct bf_extern_call {
    int parameter; /* of creation */
    bool adjoint;
    int x_offset, y_offset; /* of the pointers in the argument structure */
    const char *place;      /* in the script */
} bf_extern_call;

/* A bf_halo that the kernels want. */
typedef struct bf_halo_use {
    int parameter; /* of creation: the sparse matrix, or the share of the stencil's grid */
    int reach;     /* formula, for a stencil */
    bool transposed, is_cyclic, runs_ahead;
    bf_type type; /* of the vector */
    int offset;
} bf_halo_use;

/* What crosses ranks at one place in the script. */
typedef struct bf_exchange {
    int record_bytes; /* formula: what each rank gives to all */
    int first_halo, halo_count;
    bool overlaps; /* a launch comes between its start and its finish */
} bf_exchange;

/* An argument that all ranks must give alike. */
typedef struct bf_common {
    int parameter; /* counted through those of creation, and then those of the call */
} bf_common;

/* Kernels steer the steps through the stage, which is the int at the frame's start. */
typedef enum bf_step_kind {
    BF_STEP_LAUNCH, /* kernels[operand] */
    BF_STEP_LOOP,   /* repeat the body while the stage is from `operand` to `operand + span` */
    BF_STEP_IF,     /* the same test, once */
    BF_STEP_EXTERN, /* externs[operand] */
    BF_STEP_START,  /* exchanges[operand]. A rank that is alone takes only the first step of a table */
    BF_STEP_FINISH,
} bf_step_kind;

typedef struct bf_step {
    bf_step_kind kind;
    int operand;
    int length; /* of its body: the steps that follow it */
    int span;
} bf_step;

#define BF_TABLE(type)                                                                                       \
    struct {                                                                                                 \
        int count;                                                                                           \
        const type *at;                                                                                      \
    }

typedef struct bf_program {
    int abi_version;
    const char *name;
    int argument_bytes, frame_bytes;
    bf_team_kind team;                    /* of its first step; any other streams */
    const struct bf_program *alternative; /* with the same parameters; it is used instead if it fits */
    BF_TABLE(bf_formula) formulas;
    BF_TABLE(bf_parameter) creation; /* of _create, in order */
    BF_TABLE(bf_parameter) call;     /* of _run and _enqueue, in order */
    BF_TABLE(bf_layout_use) layouts;
    BF_TABLE(bf_buffer) buffers;
    BF_TABLE(bf_near_use) near;
    BF_TABLE(bf_check) checks;
    BF_TABLE(bf_requirement) requirements;
    BF_TABLE(bf_kernel) kernels;
    BF_TABLE(bf_step) prepare; /* at create, and again if a matrix changes */
    BF_TABLE(bf_step) steps;   /* only the first, a launch, reads the arguments of the call */
    BF_TABLE(bf_extern_call) externs;
    BF_TABLE(bf_spread) spreads; /* of that first step */
    BF_TABLE(bf_turn_array) turn_arrays;
    BF_TABLE(bf_pattern_use) patterns;
    BF_TABLE(bf_sweep_use) sweeps;
    BF_TABLE(bf_halo_use) halos;
    BF_TABLE(bf_exchange) exchanges;
    BF_TABLE(bf_common) common;
    BF_TABLE(bf_tree) trees;
    BF_TABLE(bf_decision) decisions;
    const struct bf_program *tuned; /* the next build that those may choose, with the same parameters */
} bf_program;

/* One argument. `integer` is a size, an int, a bool, an enum, an increment or a leading dimension. A complex
   scalar that is only read comes through `pointer`, from the host. */
typedef struct bf_argument {
    const void *pointer;
    int64_t integer;
    double real;
} bf_argument;

#endif
