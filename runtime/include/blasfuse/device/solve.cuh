// Triangular solves by substitution. Blocks take tiles of 32 rows in turn. A block's warps add up what the
// earlier unknowns contribute, each as soon as it has been sent; then one warp solves the tile and sends it
// on.
#ifndef BLASFUSE_DEVICE_SOLVE_CUH
#define BLASFUSE_DEVICE_SOLVE_CUH

#include <blasfuse/device/exchange.cuh>
#include <blasfuse/device/tiles.cuh>

constexpr int BF_SOLVE_BATCH = 8;

// Numbered in the order of solving, so that both triangles look like the lower one.
template <class T, class Entry> struct bf_triangle {
    unsigned order, reach; // a row has the `reach` entries before its diagonal
    bool is_upper;
    Entry entry;

    BF_MEMBER unsigned index(unsigned number) const {
        return is_upper ? order - 1 - number : number;
    }
    BF_MEMBER T at(unsigned row, unsigned column) const {
        return entry(index(bf_clamped(row, order)), index(bf_clamped(column, order)));
    }
    BF_MEMBER bool has(unsigned row, unsigned column) const {
        return row - column - 1 < reach;
    }
};

template <class T, class Triangle>
BF_FUNCTION T bf_sum_of_earlier_tiles(const bf_team &team, const Triangle &triangle, unsigned first_row,
                                      const bf_letter<T> *unknowns, unsigned stamp) {
    const unsigned row = first_row + bf_lane();
    const unsigned needed =
        first_row > triangle.reach ? (first_row - triangle.reach) / BF_SOLVE_BATCH * BF_SOLVE_BATCH : 0;
    T sum = T();
    for (unsigned first = needed + team.warp * BF_SOLVE_BATCH; first < first_row;
         first += blockDim.x / BF_WARP * BF_SOLVE_BATCH) {
        T entries[BF_SOLVE_BATCH];
        BF_UNROLL
        for (int k = 0; k < BF_SOLVE_BATCH; k++)
            entries[k] = triangle.at(row, first + k);
        const T unknown = bf_receive(stamp, unknowns + first + bf_lane() % BF_SOLVE_BATCH);
        BF_UNROLL
        for (int k = 0; k < BF_SOLVE_BATCH; k++)
            sum = bf_fma_if(triangle.has(row, first + k), entries[k], bf_shuffle(unknown, k), sum);
    }
    return sum;
}

// For one warp; `tile` holds the tile's own entries, column by column. Gives what is left of each row's right
// side when its turn comes.
template <class T, class Triangle, class Divide>
BF_FUNCTION T bf_eliminate(const Triangle &triangle, const T *tile, T rest, unsigned count, Divide divide) {
    BF_UNROLL_BY(4)
    for (unsigned k = 0; k < count; k++)
        rest = bf_fma_if(triangle.has(bf_lane(), k), -tile[k * BF_WARP + bf_lane()],
                         bf_shuffle(divide(rest), k), rest);
    return rest;
}

template <class T, class Triangle>
BF_FUNCTION bf_complex<T> bf_substitute(const Triangle &triangle, const bf_complex<T> *tile,
                                        bf_complex<T> rest, bf_complex<T> diagonal, bf_complex<T>,
                                        unsigned count) {
    const auto divide = [&](bf_complex<T> value) { return value / diagonal; };
    return divide(bf_eliminate(triangle, tile, rest, count, divide));
}

// Each unknown waits for the division before it. A product with the reciprocal, corrected once, is far
// quicker and has the same bits, except at the ends of the range; there the tile is solved again.
template <class T, class Triangle>
BF_FUNCTION T bf_substitute(const Triangle &triangle, const T *tile, T rest, T diagonal, T reciprocal,
                            unsigned count) {
    const auto divide = [&](T value) { return value / diagonal; };
    const auto multiply = [&](T value) {
        const T rough = bf_mul(value, reciprocal);
        return bf_fma(bf_fma(-rough, diagonal, value), reciprocal, rough);
    };
    const T left = bf_eliminate(triangle, tile, rest, count, multiply), unknown = divide(left);
    if (!__ballot_sync(BF_ALL_LANES, bf_lane() < count && !bf_same_bits(unknown, multiply(left))))
        return unknown;
    return divide(bf_eliminate(triangle, tile, rest, count, divide));
}

// Solves for x. entry(i, j) gives an entry off the diagonal, and any value where there is none. `mail` is
// zero at create, and has room for a letter for every unknown.
template <class T, class Entry, class Diagonal, class RightSide>
BF_FUNCTION void bf_solve(bf_team &team, T *x, long long *mail, long long order, long long reach,
                          bool is_upper, Entry entry, Diagonal diagonal, RightSide right_side) {
    const bf_triangle<T, Entry> triangle = {static_cast<unsigned>(order),
                                            static_cast<unsigned>(bf_min(reach, order)), is_upper, entry};
    const unsigned stamp = ++team.stamp;
    bf_letter<T> *unknowns = reinterpret_cast<bf_letter<T> *>(mail);
    T *sums = bf_area<T>(0), *tile = sums + blockDim.x;
    for (unsigned first_row = blockIdx.x * BF_WARP; first_row < triangle.order;
         first_row += gridDim.x * BF_WARP) {
        const unsigned row = first_row + bf_lane(), own = triangle.index(bf_clamped(row, order));
        for (unsigned k = threadIdx.x / BF_WARP; k < BF_WARP; k += blockDim.x / BF_WARP)
            tile[k * BF_WARP + bf_lane()] = triangle.at(row, first_row + k);
        const T own_diagonal = diagonal(own), own_right_side = right_side(own),
                reciprocal = T(1) / own_diagonal;
        sums[threadIdx.x] = bf_sum_of_earlier_tiles<T>(team, triangle, first_row, unknowns, stamp);
        __syncthreads();
        if (team.warp == 0) {
            const T rest = own_right_side - bf_add_every(sums + threadIdx.x, blockDim.x / BF_WARP, BF_WARP);
            const T unknown = bf_substitute(triangle, tile, rest, own_diagonal, reciprocal,
                                            bf_min(triangle.order - first_row, unsigned{BF_WARP}));
            if (row < triangle.order) {
                bf_send(unknowns + row, stamp, unknown);
                x[own] = unknown;
            }
        }
        __syncthreads();
    }
    bf_barrier(team);
    bf_save_stamp(team);
}

#endif
