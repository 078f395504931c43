/* The transport over MPI. Every wait also listens for a rank that has given up. */
#include <blasfuse/mpi.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

enum { TAG_PARCEL, TAG_NOTICE };

typedef struct mpi_transport {
    bf_transport base;
    MPI_Comm communicator;
    bf_notice heard;
    MPI_Request listening;
    MPI_Request *requests;
    int request_room;
} mpi_transport;

static bool has_failed(const bf_transport *transport) {
    return transport->failure.status != BF_OK;
}

static void give_up(bf_transport *base, bf_status status, const char *words) {
    const mpi_transport *self = (mpi_transport *)base;
    if (has_failed(base))
        return;
    base->failure.status = status;
    snprintf(base->failure.words, sizeof base->failure.words, "rank %d: %s", base->rank, words);
    for (int rank = 0; rank < base->count; rank++) {
        MPI_Request request;
        /* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): nobody waits for a rank that may be gone. */
        if (rank != base->rank && MPI_Isend(&base->failure, sizeof base->failure, MPI_BYTE, rank, TAG_NOTICE,
                                            self->communicator, &request) == MPI_SUCCESS)
            MPI_Request_free(&request);
        /* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
    }
}

static bool succeeded(mpi_transport *self, int result) {
    char words[MPI_MAX_ERROR_STRING] = "MPI has failed";
    if (result != MPI_SUCCESS) {
        MPI_Error_string(result, words, &(int){0});
        give_up(&self->base, BF_TRANSPORT_FAILED, words);
    }
    return result == MPI_SUCCESS;
}

static bool hears_nothing(mpi_transport *self) {
    if (self->listening == MPI_REQUEST_NULL && !has_failed(&self->base))
        self->base.failure = self->heard;
    return !has_failed(&self->base);
}

static bool is_sound(bf_transport *base) {
    mpi_transport *self = (mpi_transport *)base;
    return !has_failed(base) && succeeded(self, MPI_Test(&self->listening, &(int){0}, MPI_STATUS_IGNORE)) &&
           hears_nothing(self);
}

static bool await(mpi_transport *self, MPI_Request request) {
    MPI_Request either[] = {self->listening, request};
    const int result = MPI_Waitany(2, either, &(int){0}, MPI_STATUS_IGNORE);
    self->listening = either[0];
    return succeeded(self, result) && hears_nothing(self);
}

static bool make_room(mpi_transport *self, int count) {
    MPI_Request *room =
        count > self->request_room ? realloc(self->requests, count * sizeof(MPI_Request)) : NULL;
    if (room) {
        self->requests = room;
        self->request_room = count;
    } else if (count > self->request_room) {
        give_up(&self->base, BF_OUT_OF_MEMORY, "cannot allocate host memory");
    }
    return !has_failed(&self->base);
}

static bool fits(mpi_transport *self, size_t bytes) {
    if (bytes > INT_MAX)
        give_up(&self->base, BF_TRANSPORT_FAILED, "a message is over 2 GiB, which MPI cannot count");
    return bytes <= INT_MAX;
}

static bool carry(bf_transport *base, const bf_traffic *traffic) {
    mpi_transport *self = (mpi_transport *)base;
    bool is_well = make_room(self, traffic->receive_count + traffic->send_count + 1);
    int count = 0;
    for (int i = 0; is_well && i < traffic->receive_count; i++) {
        const bf_parcel *parcel = &traffic->receives[i];
        is_well = fits(self, parcel->bytes) &&
                  succeeded(self, MPI_Irecv(parcel->data, (int)parcel->bytes, MPI_BYTE, parcel->rank,
                                            TAG_PARCEL, self->communicator, &self->requests[count++]));
    }
    for (int i = 0; is_well && i < traffic->send_count; i++) {
        const bf_parcel *parcel = &traffic->sends[i];
        is_well = fits(self, parcel->bytes) &&
                  succeeded(self, MPI_Isend(parcel->data, (int)parcel->bytes, MPI_BYTE, parcel->rank,
                                            TAG_PARCEL, self->communicator, &self->requests[count++]));
    }
    const int bytes = (int)traffic->record_bytes;
    if (is_well && traffic->record_bytes > 0)
        is_well = fits(self, traffic->record_bytes) &&
                  succeeded(self, MPI_Iallgather(traffic->record, bytes, MPI_BYTE, traffic->records, bytes,
                                                 MPI_BYTE, self->communicator, &self->requests[count++]));
    for (int i = 0; is_well && i < count; i++)
        is_well = await(self, self->requests[i]);
    return is_well;
}

static bool trade_counts(bf_transport *base, const int *for_each, int *from_each) {
    mpi_transport *self = (mpi_transport *)base;
    return make_room(self, 1) &&
           succeeded(self, MPI_Ialltoall(for_each, 1, MPI_INT, from_each, 1, MPI_INT, self->communicator,
                                         self->requests)) &&
           await(self, self->requests[0]);
}

static bool is_running(void) {
    int has_started = false, has_ended = false;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    return has_started && !has_ended;
}

/* After a failure, messages may still use the communicator and the notices. */
static void destroy(bf_transport *base) {
    mpi_transport *self = (mpi_transport *)base;
    const bool is_open = self->communicator != MPI_COMM_NULL && is_running();
    const bool is_in_use = is_open && has_failed(base);
    if (is_open && self->listening != MPI_REQUEST_NULL) {
        MPI_Cancel(&self->listening);
        MPI_Wait(&self->listening, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    }
    if (is_open && !is_in_use)
        MPI_Comm_free(&self->communicator);
    free(self->requests);
    if (!is_in_use)
        free(self);
}

/* Open MPI before version 5 takes device memory only in its blocking collectives. */
static bool knows_cuda(void) {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT && OMPI_MAJOR_VERSION >= 5
    return MPIX_Query_cuda_support();
#else
    return false;
#endif
}

bf_transport *bf_transport_mpi(MPI_Comm communicator) {
    mpi_transport *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (mpi_transport){.base = {.carry = carry,
                                     .trade_counts = trade_counts,
                                     .is_sound = is_sound,
                                     .give_up = give_up,
                                     .destroy = destroy},
                            .communicator = MPI_COMM_NULL,
                            .listening = MPI_REQUEST_NULL};
    bf_transport *base = &self->base;
    if (!is_running()) {
        base->failure = (bf_notice){BF_INVALID_ARGUMENT, "MPI is not running; call MPI_Init first"};
    } else if (communicator == MPI_COMM_NULL) {
        base->failure = (bf_notice){BF_INVALID_ARGUMENT, "the communicator is MPI_COMM_NULL"};
    } else if (succeeded(self, MPI_Comm_dup(communicator, &self->communicator))) {
        MPI_Comm_set_errhandler(self->communicator, MPI_ERRORS_RETURN);
        MPI_Comm_rank(self->communicator, &base->rank);
        MPI_Comm_size(self->communicator, &base->count);
        base->carries_device_memory = knows_cuda();
        succeeded(self, MPI_Irecv(&self->heard, sizeof self->heard, MPI_BYTE, MPI_ANY_SOURCE, TAG_NOTICE,
                                  self->communicator, &self->listening));
    }
    return base;
}
