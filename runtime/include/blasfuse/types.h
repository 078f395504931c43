/* The parts of the C interface that need no CUDA header. Include <blasfuse/blasfuse.h> instead. */
#ifndef BLASFUSE_TYPES_H
#define BLASFUSE_TYPES_H

#include <stdbool.h>
#include <stdint.h>

/* A status is about the run, never about convergence. */
typedef enum bf_status {
    BF_OK = 0,
    BF_INVALID_ARGUMENT,
    BF_OUT_OF_MEMORY,
    BF_CUDA_ERROR,
    BF_VERSION_MISMATCH, /* the generated code and the runtime come from different versions */
    BF_BUSY,             /* another thread is using the plan */
    BF_ASSERTION_FAILED,
    BF_OUT_OF_RANGE, /* an index, a slice, a size or a divisor in the script */
    BF_LOOP_LIMIT,
    BF_OPERATOR_FAILED,  /* a function of a bf_operator */
    BF_TRANSPORT_FAILED, /* MPI or NCCL */
} bf_status;

/* Element types. In C: double, float, int64_t, bool, an enum of 32 bits, bf_c64 and bf_c32. */
typedef enum bf_type { BF_F64 = 0, BF_F32, BF_INT, BF_BOOL, BF_ENUM, BF_C64, BF_C32 } bf_type;

/* An array of C's complex numbers, of std::complex or of cuComplex may be passed as an array of these.
   It needs only the alignment of one part. */
typedef struct bf_c64 {
    double re, im;
} bf_c64;

typedef struct bf_c32 {
    float re, im;
} bf_c32;

typedef enum bf_index_type { BF_INDEX_32 = 0, BF_INDEX_64 } bf_index_type;

enum {
    /* Allows bf_sparse_update_values, and rules out the layouts that depend on the values. */
    BF_VALUES_CHANGE = 1 << 0,
    /* The matrix equals its transpose bit for bit. This is verified, at creation and at each update. */
    BF_SYMMETRIC = 1 << 1,
    /* Keeps a copy of row_ptr and col_idx, for scripts that call with_values on the matrix. */
    BF_KEEP_PATTERN = 1 << 2,

    /* For tests and tuning, one of these overrides the choice of layout, whatever the size. */
    BF_FORCE_SLICES = 1 << 8,     /* for every row that a slice can hold */
    BF_FORCE_DIAGONALS = 1 << 9,  /* wherever any apply */
    BF_FORCE_LONG_ROWS = 1 << 10, /* for every row with an entry */
};

/* Compressed sparse rows, in device or host memory. Columns may come in any order; duplicates are summed.
   Fields left at zero mean: 32-bit indices from 0, f64, no flags. */
typedef struct bf_csr {
    int64_t rows, cols, nnz;
    const void *row_ptr; /* rows + 1 */
    const void *col_idx; /* nnz */
    const void *values;  /* nnz */
    bf_index_type row_ptr_type, col_idx_type;
    int index_base; /* 0 or 1 */
    bf_type type;   /* BF_F64, BF_F32, BF_C64 or BF_C32 */
    unsigned flags; /* BF_VALUES_CHANGE and the others above */
} bf_csr;

typedef struct bf_sparse bf_sparse;

/* The processes that share a distributed problem; <blasfuse/mpi.h> and <blasfuse/nccl.h> make one. NULL is a
   process that works alone. */
typedef struct bf_ranks bf_ranks;

/* Puts y = A*x on `stream`, which is a cudaStream_t. x and y are device arrays that do not overlap, and all
   of y must be written. Any result but 0 ends the call that it serves with BF_OPERATOR_FAILED. */
struct CUstream_st;
typedef int bf_product_function(void *ctx, const void *x, void *y, struct CUstream_st *stream);

enum {
    /* The functions can be captured into a CUDA graph. _create then records them, and loops stay on the GPU.
       Without it the host calls them for each product, and _enqueue is refused. */
    BF_CAPTURABLE = 1 << 16,
};

/* An operator that is bound to `extern`. What the script does not use may be NULL. _create copies this
   structure; what it points to must outlive the plan. */
typedef struct bf_operator {
    void *ctx;
    bf_product_function *apply;
    bf_product_function *adjoint; /* the conjugate transpose */
    const void *diag;             /* a device array, which each run reads anew */
    unsigned flags;
} bf_operator;

/* How a matrix is stored. The words are for people, and may change between versions. */
typedef struct bf_sparse_description {
    char layout[64];          /* such as "slices", or "half diagonals + long rows" */
    char reason[256];         /* one sentence */
    double bytes_per_nonzero; /* of the matrix, that a product reads */
    int64_t device_bytes;     /* all that it holds, with its transpose once a plan has needed that */
} bf_sparse_description;

/* The threads that run a plan either stream through memory, or keep a small problem resident on chip. */
typedef enum bf_team_kind {
    BF_TEAM_STREAMING,
    BF_TEAM_RESIDENT, /* as a request: whichever of the next three suits the problem */
    BF_TEAM_BLOCK,
    BF_TEAM_CLUSTER,
    BF_TEAM_GRID,
} bf_team_kind;

/* The team of a run's kernel, or of the largest if there are several. */
typedef struct bf_plan_description {
    bf_team_kind team;
    int blocks, threads; /* threads of each block */
} bf_plan_description;

#endif
