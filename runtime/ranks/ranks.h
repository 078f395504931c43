/* The ranks of a distributed plan, and how they come to one status. */
#ifndef BLASFUSE_RUNTIME_RANKS_H
#define BLASFUSE_RUNTIME_RANKS_H

#include "../status.h"

#include <blasfuse/transport.h>
#include <stdatomic.h>

struct bf_ranks {
    atomic_long references;
    bf_transport *transport;
    uint64_t plans_begun;
    bf_notice record;    /* room for any that is gathered */
    bf_notice records[]; /* likewise, for each rank */
};

/* Accepts NULL, which is a rank that is alone. */
static inline bool bf_ranks_are_several(const bf_ranks *ranks) {
    return ranks && ranks->transport->count > 1;
}

bf_ranks *bf_ranks_retain(bf_ranks *ranks);

/* The status for the result of one of the transport's functions. */
bf_status bf_ranks_carried(const bf_ranks *ranks, bool succeeded);

/* Then memory that the transport has been given must not be freed. */
static inline bool bf_ranks_are_broken(const bf_ranks *ranks) {
    return ranks->transport->failure.status != BF_OK;
}

/* `*all` has the records side by side, until the next call on the ranks. */
bf_status bf_ranks_gather(bf_ranks *ranks, const void *own, size_t bytes, const void **all);

typedef struct bf_vote {
    uint64_t call;  /* tells what the rank is doing */
    uint64_t value; /* a fingerprint */
    int64_t status;
} bf_vote;

/* Gives every rank the status and the words of the first that has failed. Otherwise `*dissenter` is the first
   rank whose value is not rank 0's, or 0; it may be NULL. */
bf_status bf_ranks_vote(bf_ranks *ranks, bf_vote vote, int *dissenter);

static inline bf_status bf_ranks_agree(bf_ranks *ranks, uint64_t call, bf_status own) {
    return bf_ranks_vote(ranks, (bf_vote){.call = call, .status = own}, NULL);
}

/* For a failure that the others cannot expect. It breaks the ranks. */
bf_status bf_ranks_give_up(bf_ranks *ranks, bf_status status);

/* Ranks own runs in order. Fills in count + 1 `starts`, and checks that the runs make up the total. */
bf_status bf_ranks_share_out(bf_ranks *ranks, const char *name, int64_t own, int64_t total, int64_t *starts);

/* The rank whose run has this row. */
int bf_owner_of(const bf_ranks *ranks, const int64_t *starts, int64_t row);

uint64_t bf_fingerprint(uint64_t so_far, const void *data, size_t bytes);

#endif
