/* The few calls of NCCL that the transport makes, for the emulator. They go to MPI_COMM_WORLD's first ranks,
   and are done on return, or at the end of their group. */
#ifndef BLASFUSE_TESTS_STAND_IN_NCCL_H
#define BLASFUSE_TESTS_STAND_IN_NCCL_H

#include <stddef.h>

typedef enum { ncclSuccess, ncclInvalidArgument = 4, ncclInvalidUsage } ncclResult_t;
typedef enum { ncclInt8 } ncclDataType_t;
typedef struct ncclComm *ncclComm_t;
typedef struct {
    char internal[128];
} ncclUniqueId;
struct CUstream_st;

const char *ncclGetErrorString(ncclResult_t result);
ncclResult_t ncclGetUniqueId(ncclUniqueId *id);
ncclResult_t ncclCommInitRank(ncclComm_t *comm, int count, ncclUniqueId id, int rank);
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state);
ncclResult_t ncclCommDestroy(ncclComm_t comm);
ncclResult_t ncclCommAbort(ncclComm_t comm);
ncclResult_t ncclGroupStart(void);
ncclResult_t ncclGroupEnd(void);
ncclResult_t ncclSend(const void *data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      struct CUstream_st *stream);
ncclResult_t ncclRecv(void *data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      struct CUstream_st *stream);
ncclResult_t ncclAllGather(const void *own, void *all, size_t count, ncclDataType_t type, ncclComm_t comm,
                           struct CUstream_st *stream);

#endif
