/* Ranks whose device memory travels through NCCL, and all else through MPI. Link libblasfuse_nccl.a, and then
   libblasfuse_mpi.a. */
#ifndef BLASFUSE_NCCL_H
#define BLASFUSE_NCCL_H

#include <blasfuse/mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

bf_transport *bf_transport_nccl(MPI_Comm communicator);

/* Collective. Each rank must have made a GPU of its own current. */
static inline bf_status bf_ranks_create_nccl(bf_ranks **ranks, MPI_Comm communicator) {
    return bf_ranks_create(ranks, bf_transport_nccl(communicator));
}

#ifdef __cplusplus
}
#endif

#endif
