// The pattern of a matrix as the caller gave it, for products that bring values of their own.
#ifndef BLASFUSE_RUNTIME_PATTERN_CUH
#define BLASFUSE_RUNTIME_PATTERN_CUH

#include "csr.cuh"

namespace blasfuse {

struct Pattern {
    Storage storage;
    bf_pattern plain{}, transposed{};
};

// Waits for its work.
Pattern keep_pattern(const Csr &as_given, Job &job);

} // namespace blasfuse

#endif
