// Accumulators for reductions, and their reduction within a warp.
#ifndef BLASFUSE_DEVICE_REDUCE_CUH
#define BLASFUSE_DEVICE_REDUCE_CUH

#include <blasfuse/device/complex.cuh>
#include <blasfuse/device/team.cuh>

template <class T> BF_FUNCTION T bf_greatest() {
    return bf_infinity<T>();
}

template <> __device__ inline long long bf_greatest() {
    return BF_GREATEST_INT;
}

template <class T> BF_FUNCTION T bf_least() {
    return -bf_infinity<T>();
}

template <> __device__ inline long long bf_least() {
    return BF_LEAST_INT;
}

template <class T> struct bf_sum {
    T value = 0;
    __device__ void merge(bf_sum other) {
        value += other.value;
    }
};

template <class T> struct bf_maximum {
    T value = bf_least<T>();
    __device__ void merge(bf_maximum other) {
        value = bf_max(value, other.value);
    }
};

template <class T> struct bf_minimum {
    T value = bf_greatest<T>();
    __device__ void merge(bf_minimum other) {
        value = bf_min(value, other.value);
    }
};

template <class T> struct bf_argmax {
    T value = bf_least<T>();
    unsigned index = ~0U; // loses every tie
    __device__ void merge(bf_argmax other) {
        const bool is_nan = value != value, other_is_nan = other.value != other.value;
        const bool ties = other.value == value || (is_nan && other_is_nan);
        if (ties ? other.index < index : other_is_nan || other.value > value)
            *this = other;
    }
};

template <class Accumulator, class T> BF_FUNCTION void bf_accumulate(Accumulator &accumulator, T term) {
    accumulator.merge({term});
}

template <class T, class Term>
BF_FUNCTION void bf_accumulate(bf_argmax<T> &accumulator, Term term, unsigned index) {
    accumulator.merge({term, index});
}

template <class Accumulator> BF_FUNCTION auto bf_result(Accumulator accumulator) {
    return accumulator.value;
}

template <class T> BF_FUNCTION long long bf_result(bf_argmax<T> accumulator) {
    return static_cast<int>(accumulator.index);
}

// Few threads do this while many wait, so loads are in flight together.
template <class T> BF_FUNCTION T bf_add_every(const T *terms, unsigned count, unsigned stride) {
    constexpr unsigned AT_ONCE = 8;
    T sum = T();
    BF_UNROLL_BY(1)
    for (; count >= AT_ONCE; count -= AT_ONCE) {
        T pairs[AT_ONCE / 2];
        BF_UNROLL
        for (T &pair : pairs) {
            pair = terms[0] + terms[stride];
            terms += 2 * stride;
        }
        sum += (pairs[0] + pairs[1]) + (pairs[2] + pairs[3]);
    }
    BF_UNROLL_BY(1)
    for (; count > 0; count--, terms += stride)
        sum += *terms;
    return sum;
}

template <class Accumulator> BF_FUNCTION Accumulator bf_from_lane(Accumulator mine, int distance) {
    return {bf_shuffle_xor(mine.value, distance)};
}

template <class T> BF_FUNCTION bf_argmax<T> bf_from_lane(bf_argmax<T> mine, int distance) {
    return {__shfl_xor_sync(BF_ALL_LANES, mine.value, distance),
            __shfl_xor_sync(BF_ALL_LANES, mine.index, distance)};
}

// Over each run of `lanes` neighbours. All of them get the result.
template <class Accumulator>
BF_FUNCTION void bf_reduce_in_warp(Accumulator &accumulator, int lanes = BF_WARP) {
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        accumulator.merge(bf_from_lane(accumulator, distance));
}

// The same for several values, over at least COUNT lanes. Each step gives half of the values to each half of
// the lanes, so four values take 6 shuffles rather than 20. Leaves one result in own[0], and says which.
template <class Accumulator, int COUNT>
BF_FUNCTION unsigned bf_reduce_scattered(Accumulator (&own)[COUNT], unsigned lanes = BF_WARP) {
    unsigned number = 0;
    BF_UNROLL
    for (int distance = 1; distance < BF_WARP; distance *= 2) {
        const int half = COUNT / 2 / distance;
        const bool is_upper = bf_lane() & distance;
        if (half == 0 && static_cast<unsigned>(distance) < lanes)
            own[0].merge(bf_from_lane(own[0], distance));
        BF_UNROLL
        for (int k = 0; k < half; k++) {
            const Accumulator given = is_upper ? own[k] : own[k + half];
            own[k] = is_upper ? own[k + half] : own[k];
            own[k].merge(bf_from_lane(given, distance));
        }
        number += is_upper ? half : 0;
    }
    return number;
}

#endif
