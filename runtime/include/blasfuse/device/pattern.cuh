// A sparse matrix's pattern with other values, of which value_at(k) gives the k-th. A thread takes one row,
// which must exist.
#ifndef BLASFUSE_DEVICE_PATTERN_CUH
#define BLASFUSE_DEVICE_PATTERN_CUH

#include <blasfuse/device/layouts.cuh>

template <class Gather, class ValueAt>
BF_FUNCTION auto bf_pattern_product(const bf_pattern &pattern, unsigned row, Gather gather,
                                    ValueAt value_at) {
    decltype(gather(0)) sum = 0;
    const unsigned end = __ldg(pattern.row_start + row + 1);
    BF_UNROLL_BY(1)
    for (unsigned first = __ldg(pattern.row_start + row); first < end; first += BF_BATCH) {
        bf_batch<decltype(value_at(0))> batch;
        batch.count = end - first;
        BF_UNROLL
        for (int k = 0; k < BF_BATCH; k++) {
            const int entry = bf_min(first + k, end - 1);
            batch.column[k] = __ldg(pattern.column + entry);
            batch.value[k] = value_at(pattern.place ? __ldg(pattern.place + entry) : entry);
        }
        sum = bf_add_batch(sum, batch, gather);
    }
    return sum;
}

// The sum starts from the first term, since 0 + -0.0 would lose the sign.
template <class ValueAt>
BF_FUNCTION auto bf_pattern_diagonal(const bf_pattern &pattern, unsigned row, ValueAt value_at) {
    decltype(value_at(0)) sum = 0;
    bool is_first = true;
    for (int entry = __ldg(pattern.row_start + row), end = __ldg(pattern.row_start + row + 1); entry < end;
         entry++)
        if (__ldg(pattern.column + entry) == static_cast<int>(row)) {
            sum = is_first ? value_at(entry) : sum + value_at(entry);
            is_first = false;
        }
    return sum;
}

#endif
