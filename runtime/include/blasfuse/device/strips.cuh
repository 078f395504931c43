// Sweeps over a dense matrix in which no warp waits for another. The matrix is cut into strips of columns,
// and a warp takes one piece of a strip at a time. Sums over either axis are left as partial sums.
#ifndef BLASFUSE_DEVICE_STRIPS_CUH
#define BLASFUSE_DEVICE_STRIPS_CUH

#include <blasfuse/device/tiles.cuh>

template <class Lanes> struct bf_strips {
    const bf_sweep_shape &shape;
    const bf_strip_plan &plan;
    bool is_banded;
    Lanes lanes;
    unsigned first, end, step; // of the warp's pieces
    unsigned span;             // from one batch of a piece to its next
};

struct bf_strip_piece {
    unsigned strip, number; // from the top of the matrix
    unsigned first, end;    // columns; none if there is no such piece
};

// Blocks that stay for the whole sweep take turns, so that few pieces still reach every multiprocessor.
template <int ROWS, int COLUMNS, int RUN>
BF_FUNCTION bf_strips<bf_lanes<ROWS, COLUMNS, RUN>> bf_begin_strips(const bf_team &team,
                                                                    const bf_sweep_plan &plan, bool is_banded,
                                                                    bool in_runs, bool from_last_block) {
    const bf_lanes<ROWS, COLUMNS, RUN> lanes = {plan.strips.lanes_down_log, in_runs};
    const unsigned warps = blockDim.x / BF_WARP;
    const bool take_turns = gridDim.x <= static_cast<unsigned>(team.launch.multiprocessors);
    return {plan.shape,
            plan.strips,
            is_banded,
            lanes,
            take_turns ? team.warp * gridDim.x + bf_block_number(from_last_block)
                       : blockIdx.x * warps + team.warp,
            plan.strips.pieces,
            gridDim.x * warps,
            lanes.batch(1)};
}

template <class Lanes> BF_FUNCTION bf_pieces bf_pieces_of(const bf_strips<Lanes> &strips, unsigned strip) {
    return bf_pieces_of(&strips.shape, Lanes::ROWS, strips.plan.lanes_down_log, strip * strips.plan.width,
                        strips.plan.width);
}

template <class Lanes>
BF_FUNCTION bf_strip_piece bf_piece_in(const bf_strips<Lanes> &strips, unsigned strip, unsigned number) {
    const unsigned first = strip * strips.plan.width;
    return {strip, number, first, bf_fewer(first + strips.plan.width, strips.shape.extent[1])};
}

template <class Lanes> BF_FUNCTION bf_strip_piece bf_piece_at(const bf_strips<Lanes> &strips, unsigned turn) {
    const unsigned each = strips.plan.pieces_a_pair / (strips.is_banded ? 1 : 2);
    const unsigned front = turn / each, number = turn % each;
    if (!strips.is_banded)
        return bf_piece_in(strips, front, number);
    const unsigned back = strips.plan.count - 1 - front;
    const bf_pieces of_front = bf_pieces_of(strips, front), of_back = bf_pieces_of(strips, back);
    if (number < of_front.count)
        return bf_piece_in(strips, front, of_front.first + number);
    if (back > front && number - of_front.count < of_back.count)
        return bf_piece_in(strips, back, of_back.first + number - of_front.count);
    return {};
}

template <class Lanes>
BF_FUNCTION bf_tile<Lanes> bf_tile_at(const bf_strips<Lanes> &strips, const bf_strip_piece &piece,
                                      unsigned batch) {
    return {strips.lanes, piece.number * strips.lanes.batch(0), batch, strips.shape.extent[0], piece.end};
}

template <class T>
BF_FUNCTION T *bf_partials_of(const bf_strip_piece &piece, int axis, T *partials, long long leading) {
    return partials + (axis ? piece.strip : piece.number) * leading;
}

// Over axis 0 for each batch, and over axis 1 for a whole piece.
template <int AXIS, class Lanes, class T, int COUNT>
BF_FUNCTION void bf_put_partials(const bf_strip_piece &piece, const bf_tile<Lanes> &tile, T *partials,
                                 long long leading, bf_sum<T> (&sums)[COUNT]) {
    const unsigned first = AXIS ? tile.batch_row : tile.batch_column;
    bf_sum_over_lanes<AXIS>(tile.lanes, sums, [&](unsigned offset, T sum) {
        if (first + offset < (AXIS ? tile.end_row : tile.end_column))
            bf_partials_of(piece, AXIS, partials, leading)[first + offset] = sum;
    });
}

// For the pieces outside the band.
template <class Lanes, class T>
BF_FUNCTION void bf_clear_partials(const bf_strips<Lanes> &strips, int axis, T *partials, long long leading) {
    const unsigned height = strips.lanes.batch(0), all = bf_count_of(strips.shape.extent[0], height);
    for (unsigned long long turn = strips.first; turn < 1ULL * all * strips.plan.count; turn += strips.step) {
        const bf_strip_piece piece = bf_piece_in(strips, turn / all, turn % all);
        const bf_pieces inside = bf_pieces_of(strips, piece.strip);
        if (piece.number - inside.first < inside.count)
            continue;
        const unsigned first = axis ? piece.number * height : piece.first;
        const unsigned end = axis ? bf_fewer(first + height, strips.shape.extent[0]) : piece.end;
        for (unsigned at = first + bf_lane(); at < end; at += BF_WARP)
            bf_partials_of(piece, axis, partials, leading)[at] = T();
    }
}

#endif
