#include "launcher.h"

#include <blasfuse/nccl.h>

static int start(void) {
    MPI_Comm machine;
    int seat = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &seat);
    MPI_Comm_free(&machine);
    return seat;
}

static bf_transport *open_for_host(void) {
    return bf_transport_mpi(MPI_COMM_WORLD);
}

static bf_transport *open_for_device(void) {
    return BLASFUSE_TRANSPORT(MPI_COMM_WORLD);
}

static void finish(void) {
    MPI_Finalize();
}

const Launcher blasfuse_launcher = {start, open_for_host, open_for_device, finish};
