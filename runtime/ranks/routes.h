/* Which elements of a split vector go to which rank, and where those that come in belong. */
#ifndef BLASFUSE_RUNTIME_ROUTES_H
#define BLASFUSE_RUNTIME_ROUTES_H

#include "../storage.h"
#include "ranks.h"

/* One message: a run of the ghosts, or of the outgoing elements. */
typedef struct bf_route {
    int rank, first, count;
} bf_route;

typedef struct bf_routes {
    bf_route *in, *out;
    int in_count, out_count;
    int ghost_count, send_count;
    int *send_rows; /* on the device: the own row of each outgoing element */
    bf_storage storage;
} bf_routes;

/* Collective: tells the owners which rows this rank wants. They ascend, and none is its own. `so_far` is the
   status of the rank's work before, which all agree on first. */
bf_status bf_routes_request(bf_routes *routes, bf_ranks *ranks, const int64_t *starts, const int64_t *wanted,
                            int count, bf_status so_far, cudaStream_t stream);

/* For `reach` rows on either side of each rank's own. It needs no message. */
bf_status bf_routes_around(bf_routes *routes, const bf_ranks *ranks, const int64_t *starts, int64_t reach,
                           bool is_cyclic, cudaStream_t stream);

/* Writes a parcel for each route through `elements`, and returns the place after them. */
bf_parcel *bf_routes_address(bf_parcel *parcels, const bf_route *routes, int count, void *elements,
                             size_t element_bytes);

/* Accepts zeros, and what a failure has left. */
void bf_routes_free(bf_routes *routes);

enum { BF_CALL_CREATES_MATRIX = 1 };

#endif
