/* What the runtime passes to kernels. NVRTC reads this file too, so it includes no system header. */
#ifndef BLASFUSE_LAUNCH_H
#define BLASFUSE_LAUNCH_H

#include <blasfuse/layout.h>

/* Raise it with any change to this file, layout.h, tiling.h, tuning.h or program.h. */
#define BF_ABI_VERSION 4

enum {
    BF_WARP = 32,
    BF_LARGEST_CLUSTER = 16,
    BF_RECORD_BYTES = 128, /* for all the values of one all-reduce, each rounded up to 8 */
    BF_MOST_REDUCED = BF_RECORD_BYTES / 8,
    BF_LETTER_BYTES = 2 * BF_RECORD_BYTES, /* the same with stamps, to send to other blocks */
    BF_MAIL_BYTES_A_BLOCK = 2 * BF_LETTER_BYTES,
    /* Shared memory starts with a record for each warp, then the result, then a cluster's mail and inboxes.
     */
    BF_RESULTS_AT = BF_WARP * BF_RECORD_BYTES,
    BF_CLUSTER_MAIL_AT = BF_RESULTS_AT + BF_RECORD_BYTES,
    BF_INBOXES_AT = BF_CLUSTER_MAIL_AT + 2 * BF_LARGEST_CLUSTER * BF_RECORD_BYTES,
    BF_SHARED_BYTES = BF_INBOXES_AT + 2 * BF_MOST_REDUCED * 8,
    BF_STAMP_WORD = 32,      /* of bf_launch.barrier: a cache line from the word that blocks count in */
    BF_RESIDENT_ROUNDS = 2,  /* rows of each array that a thread of a resident team can own */
    BF_BATCH = 8,            /* entries of a row that a thread loads at once */
    BF_SUM_BYTES = 8,        /* the least room for one sum of a sparse product */
    BF_PASSING_ROUNDS = 4,   /* rows of each array that a thread of a passing team owns */
    BF_BROKEN_SYMMETRY = -1, /* as bf_failure.check */
};

/* The first failed check since the host last looked. It lives in mapped host memory. */
typedef struct bf_failure {
    long long check; /* 0 for none, else 1 + an index into bf_program.checks */
    long long values[2];
} bf_failure;

/* The first member of every kernel's argument structure. */
typedef struct bf_launch {
    unsigned *barrier;   /* BF_STAMP_WORD + 1 words, zero at create */
    void *mail;          /* BF_MAIL_BYTES_A_BLOCK for each block, zero at create */
    bf_failure *failure; /* zero at create */
    void *frame; /* bf_program.frame_bytes of variables that outlive a kernel; starts with the stage */
    const unsigned *first_row; /* of each block of a resident team, and one more; multiples of BF_WARP */
    int in_cluster;            /* a resident team is one cluster */
    int shares_slices;         /* a sharing team has a block for each slice */
    int multiprocessors;
    int can_meet;       /* all blocks of every kernel that would like to wait for each other run at once */
    int prepares_again; /* the prepare kernel runs before a call, in case a matrix has changed */
    int resumes;        /* this is not the first launch of a run */
} bf_launch;

/* A part of each block's shared memory. The compiler lays out every record among the arguments on 8 bytes. */
typedef struct __attribute__((aligned(8))) bf_place {
    unsigned offset; /* in bytes */
    unsigned count;  /* of elements */
} bf_place;

/* A sparse matrix, with the plan's own memory for the products of one sweep. */
typedef struct bf_matrix_argument {
    void *chunk_sums;             /* for each product, a sum for each chunk */
    const bf_matrix_state *state; /* NULL unless its values may change */
    unsigned *prepared_version;
    int outgrows_cache; /* a product reads more than the L2 cache holds, so prefetching pays */
    int entries_a_warp; /* of each row, where warps share slices */
    bf_place row_sums;  /* there, and in a resident team: for each product, `count` sums */
    bf_place cache;     /* in a resident team: bytes for its slices */
    bf_layout layout;   /* last, so that all but its diagonals share a few lines of the constant cache */
} bf_matrix_argument;

#endif
