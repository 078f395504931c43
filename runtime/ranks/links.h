/* What ties a plan to those of the other ranks. A plan that is alone has none of it. */
#ifndef BLASFUSE_RUNTIME_LINKS_H
#define BLASFUSE_RUNTIME_LINKS_H

#include "../plan_state.h"
#include "border.h"

typedef struct bf_links {
    bf_ranks *ranks;
    uint64_t identity; /* of the plan, the same on all ranks */
    uint64_t prepared_updates;

    bf_routes *stencil_routes; /* for each halo; zeros for a sparse matrix's */
    bf_storage storage;
    char *staging;               /* pinned: room for any one exchange, or any one common array */
    bf_parcel *sends, *receives; /* room for any one exchange */
    cudaEvent_t packed, arrived;
    cudaStream_t side; /* for traffic that is enqueued beside a kernel */
} bf_links;

/* The ranks are a distributed program's first parameter. */
static inline bf_peers *bf_plan_peers(const bf_plan *plan) {
    return (bf_peers *)(plan->creation_arguments + plan->program->creation.at[0].offset);
}

static inline bf_halo *bf_plan_halo(const bf_plan *plan, int halo) {
    return (bf_halo *)(plan->creation_arguments + plan->program->halos.at[halo].offset);
}

/* NULL for a stencil's halo. */
static inline const bf_side *bf_plan_side(const bf_plan *plan, int halo) {
    const bf_halo_use *use = &plan->program->halos.at[halo];
    const bf_border *border =
        plan->matrices[use->parameter] ? bf_sparse_border(plan->matrices[use->parameter]) : NULL;
    return !border ? NULL : use->transposed ? &border->transposed : &border->plain;
}

static inline const bf_routes *bf_plan_routes(const bf_plan *plan, int halo) {
    const bf_side *side = bf_plan_side(plan, halo);
    return side ? &side->routes : &plan->links->stencil_routes[halo];
}

/* exchange.c */

/* What staging one exchange takes. */
size_t bf_exchange_bytes(const bf_plan *plan, const bf_exchange *exchange);

/* common.c: the arguments that all ranks must give alike */

size_t bf_common_bytes(const bf_plan *plan);

/* Collective. `own` is the status of the rank's checks of the arguments. */
bf_status bf_agree_on_arguments(const bf_plan *plan, const bf_argument *arguments, bool at_create,
                                bf_status own, cudaStream_t stream);

#endif
