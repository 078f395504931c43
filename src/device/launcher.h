/* What the command needs of MPI. launcher.c is built into lib/blasfuse/mpi.so and nccl.so, which are opened
   only for a distributed run: so the command starts on a machine with neither. */
#ifndef BLASFUSE_DEVICE_LAUNCHER_H
#define BLASFUSE_DEVICE_LAUNCHER_H

#include <blasfuse/transport.h>

typedef struct Launcher {
    int (*start)(void); /* gives the rank's number among those of its machine */
    bf_transport *(*open_for_host)(void);
    bf_transport *(*open_for_device)(void);
    void (*finish)(void);
} Launcher;

extern const Launcher blasfuse_launcher;

#endif
