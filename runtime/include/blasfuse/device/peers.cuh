// What a kernel does before it stops for an exchange between ranks, and after it.
#ifndef BLASFUSE_DEVICE_PEERS_CUH
#define BLASFUSE_DEVICE_PEERS_CUH

#include <blasfuse/device/thin.cuh>
#include <blasfuse/peers.h>

BF_FUNCTION bool bf_has_peers(const bf_peers &peers) {
    return peers.count > 1;
}

template <class Accumulator> BF_FUNCTION Accumulator *bf_aside(const bf_peers &peers, int slot) {
    return reinterpret_cast<Accumulator *>(peers.aside + 1ULL * slot * bf_team_size() * BF_ASIDE_BYTES) +
           bf_team_rank();
}

template <class Accumulator> BF_FUNCTION void bf_put_aside(const bf_peers &peers, int slot, Accumulator own) {
    *bf_aside<Accumulator>(peers, slot) = own;
}

template <class Accumulator> BF_FUNCTION void bf_take_up(const bf_peers &peers, int slot, Accumulator &own) {
    own = *bf_aside<Accumulator>(peers, slot);
}

// ---- All-reduces. Every rank gets all records and merges them in one order, so all have the same bits.
// `at` is a value's place in a record of `bytes`.

template <class T> struct bf_best_of_rank {
    T value;
    long long index;
};

template <class T> BF_FUNCTION T bf_posted(const bf_peers &peers, int rank, int at, long long bytes) {
    return *reinterpret_cast<const T *>(peers.inbox + rank * bytes + at);
}

template <class Accumulator>
BF_FUNCTION void bf_post(const bf_team &team, const bf_peers &peers, int at, Accumulator total) {
    if (bf_is_leader(team))
        *reinterpret_cast<Accumulator *>(peers.outbox + at) = total;
}

template <class T>
BF_FUNCTION void bf_post(const bf_team &team, const bf_peers &peers, int at, bf_argmax<T> best,
                         long long first_row) {
    const long long index = bf_result(best);
    bf_post(team, peers, at, bf_best_of_rank<T>{best.value, index < 0 ? index : first_row + index});
}

// For a whole warp. get(rank) gives that rank's accumulator.
template <class Get> BF_FUNCTION auto bf_merge_ranks(const bf_peers &peers, Get get) {
    decltype(get(0)) total;
    BF_UNROLL_BY(1)
    for (int rank = bf_lane(); rank < peers.count; rank += BF_WARP)
        total.merge(get(rank));
    bf_reduce_in_warp(total);
    total.value = bf_shuffle(total.value, 0); // lanes may differ in the sign of a zero, or in a NaN's bits
    return total;
}

template <class Accumulator>
BF_FUNCTION auto bf_result_of_ranks(const bf_peers &peers, int at, long long bytes, Accumulator) {
    return bf_merge_ranks(peers, [&](int rank) { return bf_posted<Accumulator>(peers, rank, at, bytes); })
        .value;
}

template <class T>
BF_FUNCTION long long bf_result_of_ranks(const bf_peers &peers, int at, long long bytes, bf_argmax<T>) {
    const int winner = bf_result(bf_merge_ranks(peers, [&](int rank) {
        const auto best = bf_posted<bf_best_of_rank<T>>(peers, rank, at, bytes);
        return best.index < 0 ? bf_argmax<T>{} : bf_argmax<T>{best.value, static_cast<unsigned>(rank)};
    }));
    return winner < 0 ? -1 : bf_posted<bf_best_of_rank<T>>(peers, winner, at, bytes).index;
}

// Ranks have teams of different shapes, so they round a sum of the same terms differently.
template <class Accumulator>
BF_FUNCTION auto bf_result_of_first_rank(const bf_peers &peers, int at, long long bytes, Accumulator) {
    return bf_posted<Accumulator>(peers, 0, at, bytes).value;
}

// Like bf_total_columns, every block stores the same bits.
template <class T, class Gather> BF_FUNCTION void bf_store_totals(T *totals, int count, Gather gather) {
    BF_UNROLL_BY(1)
    for (int j = threadIdx.x; j < count; j += blockDim.x)
        totals[j] = gather(j);
    __syncthreads();
}

template <class T> BF_FUNCTION void bf_post_totals(const bf_peers &peers, const T *totals, int count) {
    if (blockIdx.x == 0)
        bf_store_totals(reinterpret_cast<T *>(peers.outbox), count, [&](int j) { return totals[j]; });
}

template <class T>
BF_FUNCTION void bf_totals_of_ranks(const bf_peers &peers, T *totals, int count, long long capacity) {
    const T *parts = reinterpret_cast<const T *>(peers.inbox);
    bf_store_totals(totals, count, [&](int j) { return bf_add_every(parts + j, peers.count, capacity); });
}

template <class T> BF_FUNCTION void bf_totals_of_first_rank(const bf_peers &peers, T *totals, int count) {
    bf_store_totals(totals, count, [&](int j) { return reinterpret_cast<const T *>(peers.inbox)[j]; });
}

// ---- Halos

template <class Gather> BF_FUNCTION void bf_pack(const bf_halo &halo, Gather gather) {
    BF_UNROLL_BY(1)
    for (unsigned k = bf_team_rank(); bf_is_inside(k, halo.send_count); k += bf_team_size())
        static_cast<decltype(gather(0)) *>(halo.outgoing)[k] = gather(halo.send_rows[k]);
}

// Whether a warp takes these rounds of its rows in this part of a sweep.
BF_FUNCTION bool bf_is_in_part(const bf_halo &halo, int part, const bf_streamed_rows &rows, int round,
                               int rounds) {
    if (part == BF_ALL_ROWS)
        return true;
    const unsigned first = bf_row(rows, round), last = bf_row(rows, bf_min(round + rounds, rows.count) - 1);
    const bool is_inner = bf_min(first, last) >= halo.first_inner && bf_max(first, last) < halo.end_inner;
    return is_inner == (part == BF_INNER_ROWS);
}

// The outer rows add to the sums that the inner ones have left.
template <class T>
BF_FUNCTION void bf_resume_column_sums(const bf_team &team, int part, const bf_column_sums<T> &sums) {
    if (part != BF_OUTER_ROWS || team.warp != 0)
        return;
    BF_UNROLL_BY(1)
    for (int j = bf_lane(); j < sums.columns; j += BF_WARP)
        sums.of_warps[j] = sums.of_block[j];
    __syncwarp();
}

template <class Stored> struct bf_sparse_halo : bf_halo {};

template <class Stored> struct bf_transposed_halo : bf_halo {};

template <class Stored, class Gather>
BF_FUNCTION void bf_pack(const bf_transposed_halo<Stored> &halo, Gather gather) {
    using T = decltype(gather(0));
    const Stored *values = static_cast<const Stored *>(halo.value);
    BF_UNROLL_BY(1)
    for (unsigned ghost = bf_team_rank(); bf_is_inside(ghost, halo.send_count); ghost += bf_team_size()) {
        T sum = 0;
        BF_UNROLL_BY(1)
        for (int k = halo.send_start[ghost], end = halo.send_start[ghost + 1]; k < end; k++)
            sum = bf_fma(bf_factor_for<T>(values[halo.send_places[k]]), gather(halo.send_rows[k]), sum);
        static_cast<T *>(halo.outgoing)[ghost] = sum;
    }
}

template <class Stored, class T>
BF_FUNCTION T bf_add_ghost(const bf_sparse_halo<Stored> &halo, int k, T ghost, T sum) {
    return bf_fma(bf_factor_for<T>(static_cast<const Stored *>(halo.value)[k]), ghost, sum);
}

template <class Stored, class T>
BF_FUNCTION T bf_add_ghost(const bf_transposed_halo<Stored> &, int, T ghost, T sum) {
    return sum + ghost;
}

template <class Halo, class T>
BF_FUNCTION T bf_add_ghosts(const Halo &halo, unsigned row, long long rows, T sum) {
    if (!halo.row_start || row - halo.first_skipped < halo.skipped_rows || !bf_is_inside(row, rows))
        return sum;
    const int *start = halo.row_start + (row < halo.first_skipped ? row : row - halo.skipped_rows);
    BF_UNROLL_BY(1)
    for (int k = start[0], end = start[1]; k < end; k++)
        sum = bf_add_ghost(halo, k, static_cast<const T *>(halo.ghosts)[halo.column[k]], sum);
    return sum;
}

template <class T> BF_FUNCTION void bf_keep_ahead(const bf_halo &halo, unsigned row, T product) {
    static_cast<T *>(halo.ahead)[row] = product;
}

template <class T> BF_FUNCTION T bf_kept_ahead(const bf_halo &halo, unsigned row, long long rows, T) {
    return static_cast<const T *>(halo.ahead)[bf_clamped(row, rows)];
}

// A stencil counts rows from the rank's first, so those before it are negative.
template <class T> BF_FUNCTION T bf_own_or_ghost(const bf_halo &halo, unsigned row, long long rows, T own) {
    if (__builtin_expect(bf_is_inside(row, rows), true))
        return own;
    const unsigned at = row + halo.reach - (static_cast<int>(row) < 0 ? 0 : static_cast<unsigned>(rows));
    return at < 2 * halo.reach ? static_cast<const T *>(halo.ghosts)[at] : own;
}

// Added to a row or a ghost, it gives a positive number with the same place in a ring of `period` rows.
BF_FUNCTION unsigned bf_ring_origin(long long first_row, long long period) {
    constexpr long long MOST_REACH = 1 << 30;
    return bf_mod(first_row - MOST_REACH, period) + MOST_REACH;
}

BF_FUNCTION unsigned bf_round_the_ring(unsigned row, unsigned origin, unsigned distance, unsigned period) {
    return row + distance - ((row + origin) % period + distance < period ? 0 : period);
}

// The ghosts close the ring of all rows, unless the rank is alone. `distance` is `offset` going forwards.
BF_FUNCTION unsigned bf_round_the_ranks(const bf_peers &peers, unsigned row, unsigned offset,
                                        unsigned distance, unsigned rows) {
    return bf_has_peers(peers) ? row + offset : row + distance - (row + distance < rows ? 0 : rows);
}

#endif
