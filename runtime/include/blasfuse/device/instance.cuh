// The PTX printer has each helper compiled by itself, once for each list of operand types, and splices that
// code into kernels. These are the parts of the functions that wrap the helpers: see src/ptx/instance.c.
#ifndef BLASFUSE_DEVICE_INSTANCE_CUH
#define BLASFUSE_DEVICE_INSTANCE_CUH

#include <blasfuse/device.cuh>

// For decltype alone.
template <class T> __device__ T &bf_some();

template <class T, int COUNT> using bf_array = T[COUNT];

// Never defined: the printer puts the body of a helper's function operand in place of each call.
template <int NUMBER, class Result, class... Indices>
__device__ __attribute__((pure)) Result bf_call_back(Indices...);

template <int NUMBER, class Result, class... Indices> struct bf_callback {
    BF_MEMBER Result operator()(Indices... indices) const {
        return bf_call_back<NUMBER, Result, Indices...>(indices...);
    }
};

// Where C++ gave another type than the kernel IR says, the two printers could compute different values.
template <class Said> struct bf_exactly {
    static BF_MEMBER Said of(Said value) {
        return value;
    }
    template <class Other> static Said of(Other) = delete;
};

#endif
