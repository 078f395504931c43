/* The steps between a plan's launches. Between the start of an exchange and its finish the host launches the
   work that needs nothing from it, so a transport that makes the host wait overlaps that work too. */
#include "links.h"

typedef enum direction { OUTGOING, INCOMING } direction;

/* An exchange has an area of device memory each way for its record, and for each halo. */
typedef struct area {
    char *memory;
    size_t bytes;
} area;

static area area_of(const bf_plan *plan, const bf_exchange *exchange, direction way, int at) {
    if (at == exchange->halo_count) {
        const bf_peers *peers = bf_plan_peers(plan);
        const size_t bytes = bf_larger(plan->values[exchange->record_bytes], 0);
        return way == OUTGOING ? (area){peers->outbox, bytes}
                               : (area){(char *)peers->inbox, bytes * plan->links->ranks->transport->count};
    }
    const int index = exchange->first_halo + at;
    const bf_halo *halo = bf_plan_halo(plan, index);
    const bf_routes *routes = bf_plan_routes(plan, index);
    const size_t element_bytes = bf_type_bytes(plan->program->halos.at[index].type);
    return way == OUTGOING ? (area){halo->outgoing, routes->send_count * element_bytes}
                           : (area){(char *)halo->ghosts, routes->ghost_count * element_bytes};
}

/* In the staging memory, the areas lie one after another. */
static size_t staged_at(const bf_plan *plan, const bf_exchange *exchange, direction way, int at) {
    size_t bytes = way == INCOMING ? staged_at(plan, exchange, OUTGOING, exchange->halo_count + 1) : 0;
    for (int i = 0; i < at; i++)
        bytes += area_of(plan, exchange, way, i).bytes;
    return bytes;
}

size_t bf_exchange_bytes(const bf_plan *plan, const bf_exchange *exchange) {
    return staged_at(plan, exchange, INCOMING, exchange->halo_count + 1);
}

static bool is_staged(const bf_plan *plan) {
    const bf_transport *transport = plan->links->ranks->transport;
    return !transport->enqueue && !transport->carries_device_memory;
}

static char *carried_from(const bf_plan *plan, const bf_exchange *exchange, direction way, int at) {
    return is_staged(plan) ? plan->links->staging + staged_at(plan, exchange, way, at)
                           : area_of(plan, exchange, way, at).memory;
}

static bf_status stage(const bf_plan *plan, const bf_exchange *exchange, direction way, cudaStream_t stream) {
    for (int at = 0; at <= exchange->halo_count && is_staged(plan); at++) {
        const area area = area_of(plan, exchange, way, at);
        char *copy = carried_from(plan, exchange, way, at);
        if (area.bytes > 0)
            BF_TRY(bf_cuda(cudaMemcpyAsync(way == OUTGOING ? copy : area.memory,
                                           way == OUTGOING ? area.memory : copy, area.bytes,
                                           cudaMemcpyDefault, stream),
                           "stage a message"));
    }
    return BF_OK;
}

static bf_traffic traffic_of(const bf_plan *plan, const bf_exchange *exchange) {
    const bf_links *links = plan->links;
    bf_parcel *sends = links->sends, *receives = links->receives;
    const int count = exchange->halo_count;
    for (int at = 0; at < count; at++) {
        const bf_routes *routes = bf_plan_routes(plan, exchange->first_halo + at);
        const size_t bytes = bf_type_bytes(plan->program->halos.at[exchange->first_halo + at].type);
        sends = bf_routes_address(sends, routes->out, routes->out_count,
                                  carried_from(plan, exchange, OUTGOING, at), bytes);
        receives = bf_routes_address(receives, routes->in, routes->in_count,
                                     carried_from(plan, exchange, INCOMING, at), bytes);
    }
    return (bf_traffic){links->sends,
                        links->receives,
                        (int)(sends - links->sends),
                        (int)(receives - links->receives),
                        carried_from(plan, exchange, OUTGOING, count),
                        carried_from(plan, exchange, INCOMING, count),
                        area_of(plan, exchange, OUTGOING, count).bytes};
}

static bf_status order(cudaStream_t earlier, cudaEvent_t event, cudaStream_t later) {
    BF_TRY(bf_cuda(cudaEventRecord(event, earlier), "record an event"));
    return bf_cuda(cudaStreamWaitEvent(later, event, 0), "wait for an event");
}

bf_status bf_exchange_start(const bf_plan *plan, const bf_exchange *exchange, cudaStream_t stream) {
    const bf_links *links = plan->links;
    bf_transport *transport = links->ranks->transport;
    if (!transport->enqueue) {
        BF_TRY(stage(plan, exchange, OUTGOING, stream));
        return bf_cuda(cudaEventRecord(links->packed, stream), "record an event");
    }
    if (exchange->overlaps)
        BF_TRY(order(stream, links->packed, links->side));
    const bf_traffic traffic = traffic_of(plan, exchange);
    return bf_ranks_carried(
        links->ranks, transport->enqueue(transport, &traffic, exchange->overlaps ? links->side : stream));
}

bf_status bf_exchange_finish(const bf_plan *plan, const bf_exchange *exchange, cudaStream_t stream) {
    const bf_links *links = plan->links;
    bf_transport *transport = links->ranks->transport;
    if (transport->enqueue)
        return exchange->overlaps ? order(links->side, links->arrived, stream) : BF_OK;
    BF_TRY(bf_links_await(plan, links->packed));
    const bf_traffic traffic = traffic_of(plan, exchange);
    BF_TRY(bf_ranks_carried(links->ranks, transport->carry(transport, &traffic)));
    return stage(plan, exchange, INCOMING, stream);
}

/* Enqueued traffic would wait for ever for a rank that has given up. */
bf_status bf_links_await(const bf_plan *plan, cudaEvent_t event) {
    const bf_ranks *ranks = plan->links->ranks;
    while (ranks->transport->enqueue && cudaEventQuery(event) == cudaErrorNotReady) {
        cudaGetLastError(); /* it must not come up in the caller's next check */
        BF_TRY(bf_ranks_carried(ranks, ranks->transport->is_sound(ranks->transport)));
    }
    return bf_cuda(cudaEventSynchronize(event), "finish a step");
}
