// The figures of a matrix's structure that a tuned plan chooses by. Only such a plan pays for them.
#include "layout.cuh"

namespace blasfuse {

Structure survey_structure(const Layout &layout, cudaStream_t stream) {
    constexpr Offset most_distance = 1 << 20; // so that add_up's sum for a block fits in an int
    const Offset rows = layout.shape.rows, mean = (layout.entries + rows / 2) / larger(rows, 1);
    Scratch scratch;
    Structure *found = scratch.take<Structure>(1);
    int *lengths = scratch.take<int>(rows);
    set_bytes(stream, found, 1, 0);
    set_bytes(stream, lengths, rows, 0);
    if (layout.arrays.slices.slice)
        measure_rows(layout, lengths, &found->bandwidth, stream);
    if (layout.arrays.diagonals.count > 0)
        measure_diagonals(layout, lengths, &found->bandwidth, stream);
    add_up(stream, rows, &found->distance_from_mean, [=] BF_DEVICE(Offset row) -> int {
        keep_most(&found->longest_row, lengths[row]);
        return smaller(larger(lengths[row] - mean, mean - lengths[row]), most_distance);
    });
    return read(stream, found);
}

} // namespace blasfuse
