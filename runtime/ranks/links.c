/* The collective parts of _create and _run. A rank that fails says so in the next vote, or gives up. */
#include "links.h"

#include <stdlib.h>
#include <string.h>

static uint64_t identity_of(const bf_program *program, uint64_t serial) {
    const int shape[] = {program->argument_bytes, program->frame_bytes, program->steps.count,
                         program->checks.count};
    uint64_t hash = bf_fingerprint(serial, shape, sizeof shape);
    for (int i = 0; i < program->call.count; i++)
        hash = bf_fingerprint(hash, &program->call.at[i].type, sizeof(bf_type));
    return bf_fingerprint(hash, program->name, strlen(program->name));
}

bf_status bf_links_begin(bf_plan *plan, bf_ranks *ranks) {
    enum { LEAST_TO_SPARE_SOME = 64, SPARED = 8 };
    if (!bf_ranks_are_several(ranks))
        return BF_OK;
    bf_links *links = plan->links = calloc(1, sizeof *links);
    if (!links)
        return bf_out_of_host_memory();
    links->ranks = bf_ranks_retain(ranks);
    /* Enqueued traffic is kernels, beside which a cooperative launch of the whole card would have to wait. */
    if (ranks->transport->enqueue && plan->card.multiprocessors >= LEAST_TO_SPARE_SOME)
        plan->card.multiprocessors -= SPARED;
    links->stencil_routes = bf_host_table(plan->program->halos.count, sizeof *links->stencil_routes);
    return links->stencil_routes ? BF_OK : bf_out_of_host_memory();
}

bf_status bf_links_accept(const bf_plan *plan, const char *name, const bf_sparse *matrix) {
    const bf_border *border = bf_sparse_border(matrix);
    if (!plan->links)
        return border ? BF_REFUSE("%s is split over several ranks, but the plan is not", name) : BF_OK;
    return border && border->ranks == plan->links->ranks
               ? BF_OK
               : BF_REFUSE("%s must come from bf_sparse_create_distributed, with the plan's ranks", name);
}

static int64_t *share_at(const bf_plan *plan, int parameter) {
    return (int64_t *)(plan->creation_arguments + plan->program->creation.at[parameter].offset);
}

static bf_status route_stencils(bf_plan *plan, int share, const int64_t *starts, cudaStream_t stream) {
    const bf_links *links = plan->links;
    for (int i = 0; i < plan->program->halos.count; i++) {
        const bf_halo_use *use = &plan->program->halos.at[i];
        if (use->parameter == share)
            BF_TRY(bf_routes_around(&links->stencil_routes[i], links->ranks, starts,
                                    bf_larger(plan->values[use->reach], 0), use->is_cyclic, stream));
    }
    return BF_OK;
}

static bf_status share_out(bf_plan *plan, int64_t *starts, cudaStream_t stream) {
    const bf_links *links = plan->links;
    for (int i = 0; i < plan->program->creation.count; i++) {
        const bf_parameter *parameter = &plan->program->creation.at[i];
        if (parameter->kind != BF_PARAMETER_SHARE)
            continue;
        int64_t *share = share_at(plan, i);
        BF_TRY(bf_ranks_share_out(links->ranks, parameter->name, share[0], plan->values[parameter->rows],
                                  starts));
        share[1] = starts[links->ranks->transport->rank];
        BF_TRY(bf_ranks_agree(links->ranks, links->identity, route_stencils(plan, i, starts, stream)));
    }
    return BF_OK;
}

static int64_t rows_of_halo(const bf_plan *plan, int index) {
    const bf_halo_use *use = &plan->program->halos.at[index];
    const bf_sparse *matrix = plan->matrices[use->parameter];
    if (!matrix)
        return share_at(plan, use->parameter)[0];
    return use->transposed ? bf_sparse_shape_of(matrix).cols : bf_sparse_shape_of(matrix).rows;
}

static void describe_halo(const bf_plan *plan, int index) {
    const bf_side *side = bf_plan_side(plan, index);
    const bf_routes *routes = bf_plan_routes(plan, index);
    const int64_t rows = rows_of_halo(plan, index);
    bf_halo *halo = bf_plan_halo(plan, index);
    *halo = side ? side->entries : (bf_halo){.reach = routes->ghost_count / 2};
    halo->send_count = routes->send_count;
    halo->send_rows = routes->send_rows;
    const int64_t end = side ? halo->first_skipped + halo->skipped_rows : bf_larger(rows - halo->reach, 0);
    halo->first_inner = bf_round_up(side ? halo->first_skipped : halo->reach, BF_WARP);
    halo->end_inner = end == rows ? bf_round_up(end, BF_WARP) : end / BF_WARP * BF_WARP;
}

/* Kernels ask the first halo of a sweep. */
static void intersect_inner_rows(const bf_plan *plan, const bf_exchange *exchange) {
    for (int i = 1; i < exchange->halo_count; i++) {
        bf_halo *first = bf_plan_halo(plan, exchange->first_halo);
        const bf_halo *other = bf_plan_halo(plan, exchange->first_halo + i);
        first->first_inner = bf_larger(first->first_inner, other->first_inner);
        first->end_inner = bf_smaller(first->end_inner, other->end_inner);
    }
}

static int64_t most_threads(const bf_plan *plan) {
    int64_t most = 0;
    for (int i = 0; i < plan->program->kernels.count; i++)
        most = bf_larger(most, (int64_t)plan->teams[i].blocks * plan->teams[i].threads);
    return most;
}

static bf_status allocate_device_memory(bf_plan *plan, int64_t record_bytes, cudaStream_t stream) {
    const bf_program *program = plan->program;
    bf_peers *peers = bf_plan_peers(plan);
    bf_piece *pieces = bf_host_table(3LL * (program->halos.count + 1), sizeof *pieces);
    if (!pieces)
        return bf_out_of_host_memory();
    int count = 0;
    pieces[count++] = (bf_piece){&peers->outbox, record_bytes, 1};
    pieces[count++] = (bf_piece){&peers->inbox, record_bytes, peers->count};
    pieces[count++] = (bf_piece){
        &peers->aside, most_threads(plan) * plan->values[program->creation.at[0].rows], BF_ASIDE_BYTES};
    for (int i = 0; i < program->halos.count; i++) {
        const bf_halo_use *use = &program->halos.at[i];
        const size_t bytes = bf_type_bytes(use->type);
        bf_halo *halo = bf_plan_halo(plan, i);
        pieces[count++] = (bf_piece){&halo->outgoing, halo->send_count, bytes};
        pieces[count++] = (bf_piece){&halo->ghosts, bf_plan_routes(plan, i)->ghost_count, bytes};
        pieces[count++] = (bf_piece){&halo->ahead, use->runs_ahead ? rows_of_halo(plan, i) : 0, bytes};
    }
    const bf_status status = bf_storage_allocate(&plan->links->storage, pieces, count);
    free(pieces);
    return status != BF_OK ? status
                           : bf_cuda(cudaMemsetAsync(peers->outbox, 0, record_bytes, stream), "clear memory");
}

static bf_status allocate(bf_plan *plan, cudaStream_t stream) {
    const bf_program *program = plan->program;
    bf_links *links = plan->links;
    bf_plan_peers(plan)->count = links->ranks->transport->count;
    int64_t routes = 0, record_bytes = 1, staged_bytes = bf_larger(bf_common_bytes(plan), 1);
    for (int i = 0; i < program->halos.count; i++) {
        const bf_sparse *matrix = plan->matrices[program->halos.at[i].parameter];
        if (program->halos.at[i].transposed)
            BF_TRY(bf_border_transpose(bf_sparse_border(matrix), bf_sparse_shape_of(matrix), stream));
        describe_halo(plan, i);
        routes += bf_larger(bf_plan_routes(plan, i)->in_count, bf_plan_routes(plan, i)->out_count);
    }
    for (int i = 0; i < program->exchanges.count; i++) {
        const bf_exchange *exchange = &program->exchanges.at[i];
        intersect_inner_rows(plan, exchange);
        record_bytes = bf_larger(record_bytes, plan->values[exchange->record_bytes]);
        staged_bytes = bf_larger(staged_bytes, bf_exchange_bytes(plan, exchange));
    }
    links->sends = bf_host_table(routes, sizeof *links->sends);
    links->receives = bf_host_table(routes, sizeof *links->receives);
    if (!links->sends || !links->receives)
        return bf_out_of_host_memory();
    BF_TRY(allocate_device_memory(plan, record_bytes, stream));
    cudaError_t error = cudaMallocHost((void **)&links->staging, staged_bytes);
    if (!error)
        error = cudaEventCreateWithFlags(&links->packed, cudaEventDisableTiming);
    if (!error)
        error = cudaEventCreateWithFlags(&links->arrived, cudaEventDisableTiming);
    if (!error && links->ranks->transport->enqueue)
        error = cudaStreamCreateWithFlags(&links->side, cudaStreamNonBlocking);
    return bf_cuda(error, "set up the exchanges");
}

/* A transport that enqueues may still make the host wait for a peer when they first meet, where it would not
   hear of a failure. So they meet now. */
static bf_status rehearse(const bf_plan *plan, cudaStream_t stream) {
    for (int i = 0; plan->links->ranks->transport->enqueue && i < plan->program->exchanges.count; i++) {
        BF_TRY(bf_exchange_start(plan, &plan->program->exchanges.at[i], stream));
        BF_TRY(bf_exchange_finish(plan, &plan->program->exchanges.at[i], stream));
    }
    return BF_OK;
}

/* `launched` is the status of putting the steps on the stream, while the others may have been waiting. */
static bf_status conclude(bf_plan *plan, bf_status launched, cudaStream_t stream) {
    const bf_links *links = plan->links;
    if (launched == BF_OK)
        launched = bf_cuda(cudaEventRecord(links->packed, stream), "record an event");
    if (launched == BF_OK)
        launched = bf_links_await(plan, links->packed);
    if (launched == BF_OK)
        return bf_ranks_agree(links->ranks, links->identity, bf_plan_take_failure(plan));
    const bf_status status = bf_ranks_give_up(links->ranks, launched);
    cudaStreamSynchronize(stream); /* nothing else would wait for the work on the caller's arrays */
    return status;
}

static uint64_t count_updates(const bf_plan *plan) {
    uint64_t updates = 0;
    for (int i = 0; i < plan->program->creation.count; i++)
        updates += plan->matrices[i] ? bf_sparse_border(plan->matrices[i])->updates : 0;
    return updates;
}

static bf_status prepare(bf_plan *plan, cudaStream_t stream) {
    plan->links->prepared_updates = count_updates(plan);
    BF_TRY(bf_round_matrices(plan, stream));
    return bf_drive_with_peers(plan, plan->program->prepare.at, plan->program->prepare.count, stream);
}

static bf_status join(bf_plan *plan, int64_t *starts, const bf_argument *arguments, cudaStream_t stream) {
    BF_TRY(share_out(plan, starts, stream));
    BF_TRY(bf_agree_on_arguments(plan, arguments, true, allocate(plan, stream), stream));
    memcpy(plan->call_arguments, plan->creation_arguments, plan->program->argument_bytes);
    const bf_status status = rehearse(plan, stream);
    return conclude(plan, status == BF_OK ? prepare(plan, stream) : status, stream);
}

static bf_status meet_and_join(bf_plan *plan, bf_ranks *ranks, bf_status own, const bf_argument *arguments,
                               cudaStream_t stream) {
    const uint64_t serial = ++ranks->plans_begun;
    if (!plan)
        return bf_ranks_agree(ranks, serial, own);
    plan->links->identity = identity_of(plan->program, serial);
    int64_t *starts = bf_host_table(ranks->transport->count + 1, sizeof *starts);
    bf_status status = bf_ranks_agree(ranks, plan->links->identity, starts ? BF_OK : bf_out_of_host_memory());
    if (status == BF_OK && starts)
        status = join(plan, starts, arguments, stream);
    free(starts);
    return status;
}

bf_status bf_links_connect(bf_plan **plan, bf_ranks *ranks, bf_status own, const bf_argument *arguments,
                           cudaStream_t stream) {
    if (!bf_ranks_are_several(ranks))
        return own;
    const bf_status status = meet_and_join(plan ? *plan : NULL, ranks, own, arguments, stream);
    if (status != BF_OK && plan) {
        bf_plan_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

/* One-time work has exchanges too, so all ranks redo it if a matrix has changed on any. */
static bf_status find_whether_stale(const bf_plan *plan, bool *is_stale) {
    const bf_links *links = plan->links;
    const bool own = count_updates(plan) != links->prepared_updates;
    const bool *all;
    BF_TRY(bf_ranks_gather(links->ranks, &own, sizeof own, (const void **)&all));
    for (int rank = 0; rank < links->ranks->transport->count; rank++)
        *is_stale |= all[rank];
    return BF_OK;
}

bf_status bf_links_run(bf_plan *plan, bf_status bound, const bf_argument *arguments, cudaStream_t stream) {
    bool is_stale = false;
    BF_TRY(bf_agree_on_arguments(plan, arguments, false, bound, stream));
    BF_TRY(find_whether_stale(plan, &is_stale));
    bf_status status = is_stale ? prepare(plan, stream) : BF_OK;
    if (status == BF_OK)
        status = bf_drive_with_peers(plan, plan->program->steps.at, plan->program->steps.count, stream);
    return conclude(plan, status, stream);
}

void bf_links_destroy(bf_plan *plan) {
    bf_links *links = plan->links;
    if (!links)
        return;
    if (!bf_ranks_are_broken(links->ranks)) {
        bf_storage_free(&links->storage);
        if (links->staging)
            cudaFreeHost(links->staging);
    }
    if (links->packed)
        cudaEventDestroy(links->packed);
    if (links->arrived)
        cudaEventDestroy(links->arrived);
    if (links->side)
        cudaStreamDestroy(links->side);
    for (int i = 0; links->stencil_routes && i < plan->program->halos.count; i++)
        bf_routes_free(&links->stencil_routes[i]);
    bf_ranks_destroy(links->ranks);
    free(links->stencil_routes);
    free(links->sends);
    free(links->receives);
    free(links);
}
