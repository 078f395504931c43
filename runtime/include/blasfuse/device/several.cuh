// Products of one sparse matrix with several vectors. To the code that walks the matrix they are one
// product, whose numbers have a part for each vector.
#ifndef BLASFUSE_DEVICE_SEVERAL_CUH
#define BLASFUSE_DEVICE_SEVERAL_CUH

#include <blasfuse/device/product.cuh>

template <class T, int COUNT> struct bf_several {
    T part[COUNT];

    bf_several() = default;
    template <class Number> BF_MEMBER bf_several(Number all) {
        BF_UNROLL
        for (T &each : part)
            each = static_cast<T>(all);
    }

    template <class PartAt> static BF_MEMBER bf_several made_of(PartAt part_at) {
        bf_several made;
        BF_UNROLL
        for (int k = 0; k < COUNT; k++)
            made.part[k] = part_at(k);
        return made;
    }

    BF_MEMBER void operator+=(bf_several other) {
        *this = made_of([&](int k) { return part[k] + other.part[k]; });
    }

    friend BF_MEMBER bf_several operator+(bf_several a, bf_several b) {
        a += b;
        return a;
    }

    friend BF_MEMBER bf_several bf_fma(bf_part_of<T> a, bf_several b, bf_several c) {
        return made_of([&](int k) { return bf_fma(a, b.part[k], c.part[k]); });
    }

    friend BF_MEMBER bf_several bf_fma(bf_several a, bf_several b, bf_several c) {
        return made_of([&](int k) { return bf_fma(a.part[k], b.part[k], c.part[k]); });
    }

    friend BF_MEMBER bf_several bf_shuffle_xor(bf_several all, int distance) {
        return made_of([&](int k) { return bf_shuffle_xor(all.part[k], distance); });
    }

    // For its type, which real entries of the matrix are converted to.
    friend BF_MEMBER bf_part_of<T> bf_real(bf_several all) {
        return bf_real(all.part[0]);
    }
};

// It takes the slots of all its parts.
template <class T, int COUNT> constexpr int BF_ROOM_FOR_SUM<bf_several<T, COUNT>> = BF_ROOM_FOR_SUM<T>;

template <class First, class... Others> BF_FUNCTION auto bf_gather_together(First first, Others... others) {
    using T = decltype(first(0));
    return [=](int j) {
        const T parts[] = {first(j), others(j)...};
        return bf_several<T, 1 + sizeof...(Others)>::made_of([&](int k) { return parts[k]; });
    };
}

template <class T, int COUNT> BF_FUNCTION T bf_part(const bf_several<T, COUNT> &all, int k) {
    return all.part[k];
}

#endif
