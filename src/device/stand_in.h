/* The command has no function of the user's to call. For an extern operator it takes a sparse matrix, and
   multiplies by that on the host. */
#ifndef BLASFUSE_DEVICE_STAND_IN_H
#define BLASFUSE_DEVICE_STAND_IN_H

#include "device/device.h"

/* It has an adjoint and a diagonal, is not capturable, and works on the default stream. */
const bf_operator *stand_in_operator(Arena *arena, const Device *device, const SparseArray *matrix,
                                     const Port *port, GError **error);

#endif
