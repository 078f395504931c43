/* The transport over NCCL. What is in host memory, and word of a failure, goes through MPI's. */
#include <blasfuse/nccl.h>

#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct nccl_transport {
    bf_transport base;
    bf_transport *host;
    ncclComm_t communicator; /* NULL once it is aborted */
    ncclUniqueId ids[];      /* this rank's, and then each rank's; all use the first's */
} nccl_transport;

/* Only an abort ends the kernels that wait for a rank that has given up. */
static bool follow_host(nccl_transport *self) {
    self->base.failure = self->host->failure;
    if (self->base.failure.status != BF_OK && self->communicator) {
        ncclCommAbort(self->communicator);
        self->communicator = NULL;
    }
    return self->base.failure.status == BF_OK;
}

static void give_up(bf_transport *base, bf_status status, const char *words) {
    nccl_transport *self = (nccl_transport *)base;
    self->host->give_up(self->host, status, words);
    follow_host(self);
}

static bool succeeded(nccl_transport *self, ncclResult_t result) {
    char words[BF_NOTICE_BYTES];
    if (result != ncclSuccess) {
        snprintf(words, sizeof words, "NCCL has failed: %s", ncclGetErrorString(result));
        give_up(&self->base, BF_TRANSPORT_FAILED, words);
    }
    return result == ncclSuccess;
}

static bool carry(bf_transport *base, const bf_traffic *traffic) {
    nccl_transport *self = (nccl_transport *)base;
    self->host->carry(self->host, traffic);
    return follow_host(self);
}

static bool trade_counts(bf_transport *base, const int *for_each, int *from_each) {
    nccl_transport *self = (nccl_transport *)base;
    self->host->trade_counts(self->host, for_each, from_each);
    return follow_host(self);
}

static bool is_sound(bf_transport *base) {
    nccl_transport *self = (nccl_transport *)base;
    ncclResult_t state = ncclSuccess;
    self->host->is_sound(self->host);
    return follow_host(self) && succeeded(self, ncclCommGetAsyncError(self->communicator, &state)) &&
           succeeded(self, state);
}

static ncclResult_t enqueue_parcels(ncclComm_t communicator, const bf_traffic *traffic,
                                    struct CUstream_st *stream) {
    ncclResult_t result = ncclGroupStart();
    if (result != ncclSuccess)
        return result;
    for (int i = 0; result == ncclSuccess && i < traffic->send_count; i++) {
        const bf_parcel *parcel = &traffic->sends[i];
        result = ncclSend(parcel->data, parcel->bytes, ncclInt8, parcel->rank, communicator, stream);
    }
    for (int i = 0; result == ncclSuccess && i < traffic->receive_count; i++) {
        const bf_parcel *parcel = &traffic->receives[i];
        result = ncclRecv(parcel->data, parcel->bytes, ncclInt8, parcel->rank, communicator, stream);
    }
    const ncclResult_t ended = ncclGroupEnd();
    return result == ncclSuccess ? ended : result;
}

static bool enqueue(bf_transport *base, const bf_traffic *traffic, struct CUstream_st *stream) {
    nccl_transport *self = (nccl_transport *)base;
    return is_sound(base) && succeeded(self, enqueue_parcels(self->communicator, traffic, stream)) &&
           (traffic->record_bytes == 0 ||
            succeeded(self, ncclAllGather(traffic->record, traffic->records, traffic->record_bytes, ncclInt8,
                                          self->communicator, stream)));
}

static void destroy(bf_transport *base) {
    nccl_transport *self = (nccl_transport *)base;
    if (self->communicator)
        ncclCommDestroy(self->communicator);
    self->host->destroy(self->host);
    if (base->failure.status == BF_OK)
        free(self);
}

static void open_communicator(nccl_transport *self) {
    bf_transport *base = &self->base;
    const bf_traffic ids = {.record = self->ids, .records = self->ids + 1, .record_bytes = sizeof *self->ids};
    ncclComm_t communicator = NULL;
    if (!follow_host(self) || (base->rank == 0 && !succeeded(self, ncclGetUniqueId(self->ids))) ||
        !carry(base, &ids) ||
        !succeeded(self, ncclCommInitRank(&communicator, base->count, self->ids[1], base->rank)))
        return;
    self->communicator = communicator;
    carry(base, &ids); /* so that all hear of a rank that could not join */
}

bf_transport *bf_transport_nccl(MPI_Comm communicator) {
    bf_transport *host = bf_transport_mpi(communicator);
    nccl_transport *self = host ? calloc(1, sizeof *self + (host->count + 1) * sizeof *self->ids) : NULL;
    if (!self) {
        if (host)
            host->give_up(host, BF_OUT_OF_MEMORY, "cannot allocate host memory");
        return host;
    }
    self->base = (bf_transport){.rank = host->rank,
                                .count = host->count,
                                .carry = carry,
                                .trade_counts = trade_counts,
                                .enqueue = enqueue,
                                .is_sound = is_sound,
                                .give_up = give_up,
                                .destroy = destroy};
    self->host = host;
    open_communicator(self);
    return &self->base;
}
