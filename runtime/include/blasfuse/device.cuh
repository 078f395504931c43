// The device helpers that generated kernels call. nvcc, NVRTC and the emulator all compile this text.
#ifndef BLASFUSE_DEVICE_CUH
#define BLASFUSE_DEVICE_CUH

#include <blasfuse/device/all_reduce.cuh>
#include <blasfuse/device/complex_math.cuh>
#include <blasfuse/device/entry.cuh>
#include <blasfuse/device/math.cuh>
#include <blasfuse/device/panels.cuh>
#include <blasfuse/device/pattern.cuh>
#include <blasfuse/device/peers.cuh>
#include <blasfuse/device/product.cuh>
#include <blasfuse/device/reduce.cuh>
#include <blasfuse/device/rows.cuh>
#include <blasfuse/device/several.cuh>
#include <blasfuse/device/solve.cuh>
#include <blasfuse/device/storage.cuh>
#include <blasfuse/device/strips.cuh>
#include <blasfuse/device/team.cuh>
#include <blasfuse/device/thin.cuh>
#include <blasfuse/device/turns.cuh>

#endif
