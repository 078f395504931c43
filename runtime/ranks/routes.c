#include "routes.h"

#include "../team.h"

#include <inttypes.h>
#include <stdlib.h>

static bf_status upload_send_rows(bf_routes *routes, const int *rows, cudaStream_t stream) {
    const bf_piece piece = {&routes->send_rows, routes->send_count, sizeof *rows};
    return bf_storage_upload(&routes->storage, &piece, (const void *[]){rows}, 1, stream);
}

static bf_status check_send_count(int64_t count) {
    return count <= BF_LARGEST_SIZE
               ? BF_OK
               : BF_REFUSE("other ranks need %" PRId64 " elements of this one, but %d is the most", count,
                           BF_LARGEST_SIZE);
}

/* ---- The columns of a sparse matrix */

/* Host memory that the transport is given. */
typedef struct requests {
    int *of_each, *by_each; /* how many rows this rank wants of each, and each of this one */
    int *sent, *received;   /* rows, as their owner counts them */
    bf_parcel *parcels;
} requests;

static bf_status write_requests(requests *requests, bf_routes *routes, const bf_ranks *ranks,
                                const int64_t *starts, const int64_t *wanted) {
    const int count = ranks->transport->count;
    requests->of_each = bf_host_table(count, sizeof(int));
    requests->by_each = bf_host_table(count, sizeof(int));
    requests->sent = bf_host_table(routes->ghost_count, sizeof(int));
    requests->parcels = bf_host_table(2LL * count, sizeof(bf_parcel));
    if (!requests->of_each || !requests->by_each || !requests->sent || !requests->parcels)
        return bf_out_of_host_memory();
    for (int k = 0; k < routes->ghost_count; k++) {
        const int owner = bf_owner_of(ranks, starts, wanted[k]);
        requests->of_each[owner]++;
        requests->sent[k] = (int)(wanted[k] - starts[owner]);
    }
    return BF_OK;
}

/* A route for each rank that has a count. */
static bf_status list_routes(const int *counts, int rank_count, bf_route **routes, int *route_count,
                             int *elements) {
    int64_t total = 0;
    int used = 0;
    for (int rank = 0; rank < rank_count; rank++) {
        total += counts[rank];
        used += counts[rank] > 0;
    }
    BF_TRY(check_send_count(total));
    *routes = bf_host_table(used, sizeof **routes);
    if (!*routes)
        return bf_out_of_host_memory();
    *elements = 0;
    for (int rank = 0; rank < rank_count; rank++) {
        if (counts[rank] > 0)
            (*routes)[(*route_count)++] = (bf_route){rank, *elements, counts[rank]};
        *elements += counts[rank];
    }
    return BF_OK;
}

static bf_status make_room(requests *requests, bf_routes *routes, int rank_count) {
    BF_TRY(list_routes(requests->of_each, rank_count, &routes->in, &routes->in_count, &routes->ghost_count));
    BF_TRY(list_routes(requests->by_each, rank_count, &routes->out, &routes->out_count, &routes->send_count));
    requests->received = bf_host_table(routes->send_count, sizeof(int));
    return requests->received ? BF_OK : bf_out_of_host_memory();
}

bf_parcel *bf_routes_address(bf_parcel *parcels, const bf_route *routes, int count, void *elements,
                             size_t element_bytes) {
    for (int i = 0; i < count; i++)
        parcels[i] = (bf_parcel){routes[i].rank, (char *)elements + routes[i].first * element_bytes,
                                 routes[i].count * element_bytes};
    return parcels + count;
}

static bf_status trade_requests(requests *requests, bf_routes *routes, bf_ranks *ranks, cudaStream_t stream) {
    bf_transport *transport = ranks->transport;
    BF_TRY(bf_ranks_carried(ranks, transport->trade_counts(transport, requests->of_each, requests->by_each)));
    BF_TRY(bf_ranks_agree(ranks, BF_CALL_CREATES_MATRIX, make_room(requests, routes, transport->count)));
    bf_parcel *receives =
        bf_routes_address(requests->parcels, routes->in, routes->in_count, requests->sent, sizeof(int));
    bf_routes_address(receives, routes->out, routes->out_count, requests->received, sizeof(int));
    const bf_traffic traffic = {requests->parcels, receives, routes->in_count,
                                .receive_count = routes->out_count};
    BF_TRY(bf_ranks_carried(ranks, transport->carry(transport, &traffic)));
    return bf_ranks_agree(ranks, BF_CALL_CREATES_MATRIX,
                          upload_send_rows(routes, requests->received, stream));
}

bf_status bf_routes_request(bf_routes *routes, bf_ranks *ranks, const int64_t *starts, const int64_t *wanted,
                            int count, bf_status so_far, cudaStream_t stream) {
    requests requests = {0};
    routes->ghost_count = count;
    bf_status status = so_far == BF_OK ? write_requests(&requests, routes, ranks, starts, wanted) : so_far;
    status = bf_ranks_agree(ranks, BF_CALL_CREATES_MATRIX, status);
    if (status == BF_OK)
        status = trade_requests(&requests, routes, ranks, stream);
    void *memory[] = {requests.of_each, requests.by_each, requests.sent, requests.received, requests.parcels};
    for (size_t i = 0; i < sizeof memory / sizeof *memory && !bf_ranks_are_broken(ranks); i++)
        free(memory[i]);
    return status;
}

/* ---- The neighbours in a stencil. Each rank goes through the ghosts of all: once to count, once to list. */

typedef struct survey {
    bf_routes *routes;
    const bf_ranks *ranks;
    const int64_t *starts;
    int64_t reach, send_count;
    bool is_cyclic;
    int *send_rows; /* NULL while counting */
} survey;

static void note_run(survey *survey, int receiver, int ghost, int owner, int first_row, int count) {
    bf_routes *routes = survey->routes;
    const int own = survey->ranks->transport->rank;
    if (receiver == own && survey->send_rows)
        routes->in[routes->in_count] = (bf_route){owner, ghost, count};
    routes->in_count += receiver == own;
    if (owner != own)
        return;
    if (survey->send_rows)
        routes->out[routes->out_count] = (bf_route){receiver, (int)survey->send_count, count};
    for (int k = 0; survey->send_rows && k < count; k++)
        survey->send_rows[survey->send_count + k] = first_row + k;
    routes->out_count++;
    survey->send_count += count;
}

static void survey_side(survey *survey, int receiver, int first_ghost, int64_t first_row) {
    const int64_t *starts = survey->starts;
    const int64_t total = starts[survey->ranks->transport->count];
    const int64_t end = survey->is_cyclic ? survey->reach : bf_smaller(survey->reach, total - first_row);
    for (int64_t k = survey->is_cyclic ? 0 : bf_larger(-first_row, 0); k < end;) {
        const int64_t row = ((first_row + k) % total + total) % total;
        const int owner = bf_owner_of(survey->ranks, starts, row);
        const int count = (int)bf_smaller(end - k, starts[owner + 1] - row);
        note_run(survey, receiver, first_ghost + (int)k, owner, (int)(row - starts[owner]), count);
        k += count;
    }
}

static void survey_all(survey *survey) {
    survey->routes->in_count = survey->routes->out_count = 0;
    survey->send_count = 0;
    for (int rank = 0; rank < survey->ranks->transport->count; rank++)
        if (survey->starts[rank + 1] > survey->starts[rank]) {
            survey_side(survey, rank, 0, survey->starts[rank] - survey->reach);
            survey_side(survey, rank, (int)survey->reach, survey->starts[rank + 1]);
        }
}

bf_status bf_routes_around(bf_routes *routes, const bf_ranks *ranks, const int64_t *starts, int64_t reach,
                           bool is_cyclic, cudaStream_t stream) {
    const int64_t *own = starts + ranks->transport->rank;
    if (reach > (BF_LARGEST_SIZE - (own[1] - own[0])) / 2)
        return BF_REFUSE("a stencil reaches %" PRId64
                         " rows either way, which with the rank's own are over %d",
                         reach, BF_LARGEST_SIZE);
    survey survey = {routes, ranks, starts, reach, .is_cyclic = is_cyclic};
    survey_all(&survey);
    BF_TRY(check_send_count(survey.send_count));
    routes->ghost_count = (int)(2 * reach);
    routes->send_count = (int)survey.send_count;
    routes->in = bf_host_table(routes->in_count, sizeof *routes->in);
    routes->out = bf_host_table(routes->out_count, sizeof *routes->out);
    survey.send_rows = routes->in && routes->out ? bf_host_table(routes->send_count, sizeof(int)) : NULL;
    if (!survey.send_rows)
        return bf_out_of_host_memory();
    survey_all(&survey);
    const bf_status status = upload_send_rows(routes, survey.send_rows, stream);
    free(survey.send_rows);
    return status;
}

void bf_routes_free(bf_routes *routes) {
    free(routes->in);
    free(routes->out);
    bf_storage_free(&routes->storage);
}
