/* Ranks that talk through MPI. Link libblasfuse_mpi.a. */
#ifndef BLASFUSE_MPI_H
#define BLASFUSE_MPI_H

#include <blasfuse/transport.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

bf_transport *bf_transport_mpi(MPI_Comm communicator);

/* Collective. It works on a duplicate of the communicator. */
static inline bf_status bf_ranks_create_mpi(bf_ranks **ranks, MPI_Comm communicator) {
    return bf_ranks_create(ranks, bf_transport_mpi(communicator));
}

#ifdef __cplusplus
}
#endif

#endif
