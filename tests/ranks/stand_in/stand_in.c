#include "nccl.h"

#include <cuda_runtime_api.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct ncclComm {
    MPI_Comm communicator;
};

enum { MOST_IN_A_GROUP = 64 };
static const ncclUniqueId ID = {"made by rank 0"};
static MPI_Request group[MOST_IN_A_GROUP];
static int group_count = -1;

static bool is_on_device(const void *data) {
    struct cudaPointerAttributes attributes;
    return cudaPointerGetAttributes(&attributes, data) == cudaSuccess &&
           attributes.type == cudaMemoryTypeDevice;
}

const char *ncclGetErrorString(ncclResult_t result) {
    return result == ncclInvalidArgument ? "invalid argument" : "invalid usage";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    *id = ID;
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int count, ncclUniqueId id, int rank) {
    if (memcmp(&id, &ID, sizeof id) != 0)
        return ncclInvalidArgument;
    MPI_Group world, first;
    *comm = malloc(sizeof **comm);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{0, count - 1, 1}}, &first);
    MPI_Comm_create_group(MPI_COMM_WORLD, first, 0, &(*comm)->communicator);
    return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state) {
    return *state = ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    MPI_Comm_free(&comm->communicator);
    free(comm);
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
    return ncclCommDestroy(comm);
}

ncclResult_t ncclGroupStart(void) {
    group_count = 0;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void) {
    MPI_Waitall(group_count, group, MPI_STATUSES_IGNORE);
    group_count = -1;
    return ncclSuccess;
}

/* Outside a group, two ranks that both send first would wait for each other. */
static ncclResult_t check_parcel(const void *data) {
    return group_count < 0 || group_count == MOST_IN_A_GROUP ? ncclInvalidUsage
           : is_on_device(data)                              ? ncclSuccess
                                                             : ncclInvalidArgument;
}

ncclResult_t ncclSend(const void *data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      struct CUstream_st *stream) {
    const ncclResult_t result = check_parcel(data);
    if (result == ncclSuccess)
        MPI_Isend(data, (int)count, MPI_BYTE, peer, 0, comm->communicator, &group[group_count++]);
    return result;
}

ncclResult_t ncclRecv(void *data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      struct CUstream_st *stream) {
    const ncclResult_t result = check_parcel(data);
    if (result == ncclSuccess)
        MPI_Irecv(data, (int)count, MPI_BYTE, peer, 0, comm->communicator, &group[group_count++]);
    return result;
}

ncclResult_t ncclAllGather(const void *own, void *all, size_t count, ncclDataType_t type, ncclComm_t comm,
                           struct CUstream_st *stream) {
    if (!is_on_device(own) || !is_on_device(all))
        return ncclInvalidArgument;
    MPI_Allgather(own, (int)count, MPI_BYTE, all, (int)count, MPI_BYTE, comm->communicator);
    return ncclSuccess;
}
