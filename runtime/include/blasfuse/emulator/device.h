/* CUDA's device language, for a host C++ compiler. Every emulated script reads it, so it includes little.

   It is stricter than a card. Each barrier and shuffle must be reached by all the threads it concerns, none
   of which may have returned; masks are taken to be full; and, as CUDA allows, a shuffle orders no memory. */
#ifndef BLASFUSE_EMULATOR_DEVICE_H
#define BLASFUSE_EMULATOR_DEVICE_H

/* First, since it names fields as the macros below are named. */
#include "cuda_runtime_api.h"

typedef struct bf_emulator_place {
    struct {
        unsigned x;
    } thread, block, threads, blocks;
} bf_emulator_place;

#ifdef __cplusplus
extern "C" {
#endif

/* These two never change for one thread; saying so lets the compiler call them once. */
__attribute__((const)) const bf_emulator_place *bf_emulator_where(void);
__attribute__((const)) void *bf_emulator_shared(void);

/* A launch in clusters is one cluster. */
void *bf_emulator_shared_of(unsigned block);
void bf_emulator_cluster_sync(void);

void bf_emulator_warp_sync(void);
void bf_emulator_block_sync(int line);
/* For a thread that spins on memory. A launch of several blocks must be cooperative to use it. */
void bf_emulator_yield(void);

unsigned long long bf_emulator_shuffle(unsigned long long bits, unsigned source_lane);
unsigned bf_emulator_ballot(int predicate);

/* Fails the launch, and does not return. */
void bf_emulator_trap(void);

#ifdef __cplusplus
}

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __grid_constant__

#define threadIdx (bf_emulator_where()->thread)
#define blockIdx (bf_emulator_where()->block)
#define blockDim (bf_emulator_where()->threads)
#define gridDim (bf_emulator_where()->blocks)

/* The line tells apart threads that wait at different barriers. */
inline void __syncthreads(int line = __builtin_LINE()) {
    bf_emulator_block_sync(line);
}

inline void __syncwarp(unsigned = ~0u) {
    bf_emulator_warp_sync();
}

template <class T> inline T __shfl_sync(unsigned, T value, int source_lane) {
    unsigned long long bits = 0;
    static_assert(sizeof value <= sizeof bits, "a shuffle moves at most 8 bytes");
    __builtin_memcpy(&bits, &value, sizeof value);
    bits = bf_emulator_shuffle(bits, source_lane);
    __builtin_memcpy((void *)&value, &bits, sizeof value);
    return value;
}

template <class T> inline T __shfl_xor_sync(unsigned mask, T value, int lane_mask) {
    return __shfl_sync(mask, value, threadIdx.x ^ lane_mask);
}

inline unsigned __ballot_sync(unsigned, int predicate) {
    return bf_emulator_ballot(predicate);
}

inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

/* Threads switch only where they wait, so anything between is atomic. */
inline unsigned atomicOr(unsigned *word, unsigned bits) {
    const unsigned before = *word;
    *word |= bits;
    return before;
}

inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}

template <class T> inline T __ldg(const T *pointer) {
    return *pointer;
}

template <class T> inline T __ldcs(const T *pointer) {
    return *pointer;
}

template <class T> inline T __ldcg(const T *pointer) {
    return *pointer;
}
#endif

#endif
