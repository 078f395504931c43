// A layout's values in single precision. They keep their places, so the copy shares the matrix's indices.
#include "layout.cuh"

namespace blasfuse {
namespace {

// Enough to keep memory busy, and few enough that a launch with nothing to do is quick.
constexpr Offset most_threads = 1 << 19;

template <class Wide, class Narrow>
void round_values(bf_rounding rounding, const unsigned *version, const unsigned *rounded_version,
                  cudaStream_t stream) {
    Offset threads =
        smaller(rounding.count[BF_DIAGONAL_VALUES] + rounding.count[BF_ROW_VALUES], most_threads);
    for_each(stream, threads, [=] BF_DEVICE(Offset thread) {
        if (version && *version == *rounded_version)
            return;
        for (int array = 0; array < BF_VALUE_ARRAYS; array++)
            for (Offset slot = thread; slot < rounding.count[array]; slot += threads) {
                Wide wide = static_cast<const Wide *>(rounding.from[array])[slot];
                Narrow narrow = as_present(narrowed<Narrow>(widened(wide)));
                if (array == BF_DIAGONAL_VALUES && is_absent(wide))
                    make_absent(narrow);
                static_cast<Narrow *>(rounding.to[array])[slot] = narrow;
            }
    });
}

} // namespace

bf_rounding rounding_of(const Layout &layout) {
    const Part &diagonals = layout.diagonals;
    bf_rounding rounding{
        layout.shape.type, {nullptr, layout.rows.slots.value}, {}, {0, layout.rows.slot_count}};
    if (diagonals.slot_count > 0) {
        const char *first = static_cast<const char *>(layout.arrays.diagonals.data);
        Offset leading =
            (static_cast<const char *>(diagonals.slots.value) - first) / bf_type_bytes(rounding.type);
        rounding.from[BF_DIAGONAL_VALUES] = first;
        rounding.count[BF_DIAGONAL_VALUES] = leading + diagonals.slot_count;
    }
    return rounding;
}

} // namespace blasfuse

bf_status bf_round_values(const bf_rounding *rounding, const unsigned *version,
                          const unsigned *rounded_version, cudaStream_t stream) {
    using namespace blasfuse;
    return guarded([&] {
        if (rounding->type == BF_C64)
            round_values<Complex<double>, Complex<float>>(*rounding, version, rounded_version, stream);
        else
            round_values<double, float>(*rounding, version, rounded_version, stream);
    });
}
