/* Usage: mpirun -n 1..4 ranks mpi|nccl. Splits that need more ranks than there are, are left out. */
#include "problem.h"

#include <string.h>

bf_transport *(*open_transport)(MPI_Comm communicator) = bf_transport_mpi;

/* A plan that is alone sends nothing, so with one card this is all that NCCL gets to do. */
static void test_enqueued_ring(cudaStream_t stream) {
    bf_transport *transport = open_transport(MPI_COMM_WORLD);
    EXPECT(transport->failure.status == BF_OK);
    const int rank = transport->rank, count = transport->count, before = (rank + count - 1) % count;
    double *own = device_filled(1, rank + 1), *ghost = device_filled(1, 0), *all = device_filled(count, 0);
    const bf_traffic traffic = {&(bf_parcel){(rank + 1) % count, own, sizeof *own},
                                &(bf_parcel){before, ghost, sizeof *ghost},
                                1,
                                1,
                                own,
                                all,
                                sizeof *own};
    EXPECT(transport->enqueue(transport, &traffic, stream));
    EXPECT_OK(cudaStreamSynchronize(stream));
    EXPECT(transport->is_sound(transport));
    EXPECT(device_element(ghost, 0) == before + 1 && device_element(all, count - 1) == count);
    transport->destroy(transport);
}

int main(int count, char **words) {
    bf_ranks *ranks;
    EXPECT_STATUS(bf_ranks_create_mpi(&ranks, MPI_COMM_WORLD), BF_INVALID_ARGUMENT, "call MPI_Init first");
    MPI_Init(&count, &words);
    int rank, devices = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0)
        EXPECT_OK(cudaSetDevice(rank % devices));
    cudaStream_t stream = start_stream();
#ifdef HAS_NCCL
    if (count > 1 && strcmp(words[1], "nccl") == 0)
        open_transport = bf_transport_nccl;
#endif
    if (open_transport != bf_transport_mpi)
        test_enqueued_ring(stream);
    test_solvers(stream);
    if (open_transport == bf_transport_mpi)
        test_failures(stream);
    MPI_Finalize();
    return finish(stream);
}
