/* What the kernels of a distributed plan know of the other ranks. All of it is zero for a rank that is alone.
   NVRTC reads this file too, so it includes nothing. */
#ifndef BLASFUSE_PEERS_H
#define BLASFUSE_PEERS_H

enum {
    BF_ASIDE_BYTES = 16, /* for an accumulator of any type */
    /* A sweep takes its inner rows while their neighbours' ghosts travel, and then the outer ones. */
    BF_INNER_ROWS = 0,
    BF_OUTER_ROWS = 1,
    BF_ALL_ROWS = 2,
};

typedef struct __attribute__((aligned(8))) bf_peers {
    int count;
    char *outbox;      /* this rank's record of an all-reduce */
    const char *inbox; /* the records of all ranks, in order */
    char *aside;       /* where threads keep their accumulators between launches */
} bf_peers;

/* One vector's elements that cross ranks for one sweep. Ghosts are those that other ranks own. */
typedef struct __attribute__((aligned(8))) bf_halo {
    unsigned first_inner, end_inner; /* whole warps of rows that need no ghost of any halo of the sweep */
    int send_count;
    unsigned reach; /* a stencil's ghosts are so many rows before the rank's own, and then so many after */
    const int *send_rows;
    void *outgoing;
    const void *ghosts;

    /* A sparse matrix's entries in the ghosts' columns, as CSR, or NULL. A run of empty rows is left out. */
    const int *row_start, *column;
    const void *value;
    unsigned first_skipped, skipped_rows;
    /* For its transpose, each outgoing element is a sum over a run of send_rows, times the values at those
       places; and the CSR has no values, but says which of the other ranks' sums each row adds. */
    const int *send_start, *send_places;
    void *ahead; /* room for the rest of its product, if that is worked out during an all-reduce */
} bf_halo;

#endif
