#include "ranks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bf_status adopt(bf_ranks **result, bf_transport *transport) {
    if (transport->failure.status != BF_OK)
        return bf_fail(transport->failure.status, "%s", transport->failure.words);
    bf_ranks *ranks = result ? calloc(1, sizeof *ranks + transport->count * sizeof(bf_notice)) : NULL;
    if (!ranks) {
        const bf_status status =
            result ? bf_out_of_host_memory() : BF_REFUSE("the place for the ranks is NULL");
        transport->give_up(transport, status, bf_last_error());
        return status;
    }
    ranks->references = 1;
    ranks->transport = transport;
    *result = ranks;
    return BF_OK;
}

bf_status bf_ranks_create(bf_ranks **ranks, bf_transport *transport) {
    if (ranks)
        *ranks = NULL;
    const bf_status status = transport ? adopt(ranks, transport) : bf_out_of_host_memory();
    if (transport && status != BF_OK)
        transport->destroy(transport);
    return bf_blame(status, "bf_ranks", "_create");
}

bf_ranks *bf_ranks_retain(bf_ranks *ranks) {
    ranks->references++;
    return ranks;
}

void bf_ranks_destroy(bf_ranks *ranks) {
    if (!ranks || --ranks->references > 0)
        return;
    const bool is_broken = bf_ranks_are_broken(ranks);
    ranks->transport->destroy(ranks->transport);
    if (!is_broken)
        free(ranks);
}

bf_status bf_ranks_carried(const bf_ranks *ranks, bool succeeded) {
    const bf_notice *failure = &ranks->transport->failure;
    return succeeded ? BF_OK : bf_fail(failure->status, "%s", failure->words);
}

bf_status bf_ranks_gather(bf_ranks *ranks, const void *own, size_t bytes, const void **all) {
    *all = ranks->records;
    BF_TRY(bf_ranks_carried(ranks, !bf_ranks_are_broken(ranks)));
    const bf_traffic traffic = {
        .record = memcpy(&ranks->record, own, bytes), .records = ranks->records, .record_bytes = bytes};
    return bf_ranks_carried(ranks, ranks->transport->carry(ranks->transport, &traffic));
}

static bf_status spread_failure(bf_ranks *ranks, bf_status own, int failed) {
    bf_notice notice = {.status = own};
    snprintf(notice.words, sizeof notice.words, "%s", bf_last_error());
    const bf_notice *notices;
    BF_TRY(bf_ranks_gather(ranks, &notice, sizeof notice, (const void **)&notices));
    bool is_common = true;
    for (int rank = 0; rank < ranks->transport->count; rank++)
        is_common &= notices[rank].status != BF_OK && strcmp(notices[rank].words, notice.words) == 0;
    return is_common ? own : bf_fail(notices[failed].status, "rank %d: %s", failed, notices[failed].words);
}

bf_status bf_ranks_vote(bf_ranks *ranks, bf_vote vote, int *dissenter) {
    const bf_vote *votes;
    BF_TRY(bf_ranks_gather(ranks, &vote, sizeof vote, (const void **)&votes));
    const int count = ranks->transport->count;
    for (int rank = 0; rank < count; rank++)
        if (votes[rank].status != BF_OK)
            return spread_failure(ranks, vote.status, rank);
    int differs = 0;
    for (int rank = 1; rank < count; rank++) {
        if (votes[rank].call != votes[0].call)
            return BF_REFUSE("rank %d is in another call than rank 0, or has another plan or build", rank);
        if (!differs && votes[rank].value != votes[0].value)
            differs = rank;
    }
    if (dissenter)
        *dissenter = differs;
    return BF_OK;
}

bf_status bf_ranks_give_up(bf_ranks *ranks, bf_status status) {
    ranks->transport->give_up(ranks->transport, status, bf_last_error());
    return bf_ranks_carried(ranks, false);
}

bf_status bf_ranks_share_out(bf_ranks *ranks, const char *name, int64_t own, int64_t total, int64_t *starts) {
    const int64_t(*shares)[2];
    BF_TRY(bf_ranks_gather(ranks, (int64_t[]){own, total}, sizeof *shares, (const void **)&shares));
    const int count = ranks->transport->count;
    starts[0] = 0;
    for (int rank = 0; rank < count; rank++) {
        if (shares[rank][1] != shares[0][1])
            return BF_REFUSE("%s is a share of %" PRId64 " on rank 0, but of %" PRId64 " on rank %d", name,
                             shares[0][1], shares[rank][1], rank);
        starts[rank + 1] = starts[rank] + shares[rank][0];
    }
    return starts[count] == total
               ? BF_OK
               : BF_REFUSE("%s adds up to %" PRId64 " over the ranks, but must make %" PRId64, name,
                           starts[count], total);
}

int bf_owner_of(const bf_ranks *ranks, const int64_t *starts, int64_t row) {
    int low = 0;
    for (int high = ranks->transport->count - 1; low < high;) {
        const int middle = low + (high - low) / 2;
        if (starts[middle + 1] <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* FNV-1a */
uint64_t bf_fingerprint(uint64_t so_far, const void *data, size_t bytes) {
    uint64_t hash = so_far ^ 0xCBF29CE484222325;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001B3;
    return hash;
}
