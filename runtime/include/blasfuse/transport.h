/* What carries bytes between ranks. Transports live in libraries of their own, which call nothing of the
   runtime's. Programs include <blasfuse/mpi.h> or <blasfuse/nccl.h> instead. */
#ifndef BLASFUSE_TRANSPORT_H
#define BLASFUSE_TRANSPORT_H

#include <blasfuse/types.h>
#include <stddef.h>

enum { BF_NOTICE_BYTES = 512 };

typedef struct bf_parcel {
    int rank;
    void *data;
    size_t bytes;
} bf_parcel;

/* Parcels between two ranks match in order. Unless record_bytes is 0, every rank gets every rank's record. */
typedef struct bf_traffic {
    const bf_parcel *sends, *receives;
    int send_count, receive_count;
    const void *record;
    void *records;
    size_t record_bytes;
} bf_traffic;

typedef struct bf_notice {
    bf_status status;
    char words[BF_NOTICE_BYTES - sizeof(bf_status)];
} bf_notice;

/* The functions that give a bool fail as soon as any rank has given up. Messages may then be under way for
   ever, so the memory that they were given must never be freed. */
typedef struct bf_transport bf_transport;
struct bf_transport {
    int rank, count;
    bool carries_device_memory;
    bf_notice failure; /* the first; it is final */

    bool (*carry)(bf_transport *transport, const bf_traffic *traffic);
    bool (*trade_counts)(bf_transport *transport, const int *for_each, int *from_each);

    /* NULL, or a way to put traffic in device memory on a stream, without waiting. */
    bool (*enqueue)(bf_transport *transport, const bf_traffic *traffic, struct CUstream_st *stream);

    /* Does not wait. If it fails, enqueued traffic no longer holds up its stream. */
    bool (*is_sound)(bf_transport *transport);

    /* Tells all ranks, wherever they wait, that this one cannot go on. */
    void (*give_up)(bf_transport *transport, bf_status status, const char *words);
    void (*destroy)(bf_transport *transport);
};

#ifdef __cplusplus
extern "C" {
#endif

/* Takes over the transport, even if it fails. NULL stands for a lack of memory. */
bf_status bf_ranks_create(bf_ranks **ranks, bf_transport *transport);

#ifdef __cplusplus
}
#endif

#endif
