// A thread's own rows, and the copies of them that it keeps near.
#ifndef BLASFUSE_DEVICE_ROWS_CUH
#define BLASFUSE_DEVICE_ROWS_CUH

#include <blasfuse/device/math.cuh>
#include <blasfuse/device/stencil.cuh>

BF_FUNCTION bool bf_is_inside(unsigned row, long long extent) {
    return row < static_cast<unsigned>(extent);
}

// Loads that are conditional wait for each other, so a row outside the array loads the last one and drops it.
BF_FUNCTION unsigned bf_clamped(unsigned row, long long extent) {
    return bf_min(row, static_cast<unsigned>(extent) - 1);
}

// ---- A streaming team keeps its first few rounds of rows in shared memory, or none.

struct bf_streamed_row {
    unsigned row;
    unsigned near; // its place among the rows of its block
    unsigned next; // the thread's row of the next round
    BF_MEMBER operator unsigned() const {
        return row;
    }
};

// `count` is the same throughout a warp, so some rows may lie outside the array.
struct bf_streamed_rows {
    unsigned first, step, first_near, near_step;
    int count;
};

// Each sweep starts where the last one ended, with what is still in the L2 cache.
template <class Team> BF_FUNCTION bf_streamed_rows bf_own_rows(Team &team, long long extent) {
    const unsigned first_of_warp = BF_ROW_RANK(team) - bf_lane(), end = static_cast<unsigned>(extent);
    const unsigned count = first_of_warp < end ? (end - first_of_warp - 1) / bf_team_size() + 1 : 0;
    const unsigned start = team.backwards ? count - 1 : 0;
    const unsigned direction = team.backwards ? ~0U : 1;
    team.backwards = !team.backwards;
    return {BF_ROW_RANK(team) + start * bf_team_size(), direction * bf_team_size(),
            threadIdx.x + start * blockDim.x, direction * blockDim.x, static_cast<int>(count)};
}

// Past the last round the row lies outside the array, in either direction, since it wraps.
BF_FUNCTION bf_streamed_row bf_row(const bf_streamed_rows &rows, int round) {
    const unsigned row = rows.first + round * rows.step;
    return {row, rows.first_near + round * rows.near_step, row + rows.step};
}

BF_FUNCTION bf_streamed_row bf_clamped(bf_streamed_row i, long long extent) {
    return {bf_clamped(i.row, extent), i.near, bf_clamped(i.next, extent)};
}

template <class Team> BF_FUNCTION bool bf_owns_row(const Team &team, long long row) {
    const auto own = static_cast<unsigned>(row); // most often of a small array, which needs no division
    return (own < bf_team_size() ? own : own % bf_team_size()) == BF_ROW_RANK(team);
}

BF_FUNCTION bf_streamed_rows bf_own_rows(bf_passing_team &, long long extent) {
    const unsigned first_of_block = blockIdx.x * blockDim.x * BF_PASSING_ROUNDS;
    return {first_of_block + threadIdx.x, blockDim.x, 0, 0,
            bf_is_inside(first_of_block, extent) ? BF_PASSING_ROUNDS : 0};
}

BF_FUNCTION bool bf_owns_row(const bf_passing_team &, long long row) {
    const unsigned round = static_cast<unsigned>(row) / blockDim.x;
    return round / BF_PASSING_ROUNDS % gridDim.x == blockIdx.x && row % blockDim.x == threadIdx.x;
}

struct bf_shared_row : bf_streamed_row {
    bool is_shared;
};

struct bf_shared_rows : bf_streamed_rows {
    bool are_shared;
};

BF_FUNCTION bf_shared_rows bf_own_rows(bf_sharing_team &team, long long extent) {
    if (!team.launch.shares_slices)
        return {bf_own_rows(static_cast<bf_team &>(team), extent), false};
    const unsigned first = blockIdx.x * BF_WARP;
    return {{first + bf_lane(), gridDim.x * BF_WARP, 0, 0, team.warp == 0 && bf_is_inside(first, extent)},
            true};
}

BF_FUNCTION bf_shared_row bf_row(const bf_shared_rows &rows, int round) {
    return {bf_row(static_cast<const bf_streamed_rows &>(rows), round), rows.are_shared};
}

BF_FUNCTION bool bf_owns_row(const bf_sharing_team &team, long long row) {
    return team.launch.shares_slices ? static_cast<unsigned>(row) / BF_WARP % gridDim.x == blockIdx.x &&
                                           row % BF_WARP == threadIdx.x
                                     : bf_owns_row(static_cast<const bf_team &>(team), row);
}

template <class T> BF_FUNCTION T bf_load(const T *array, bf_place near, bf_streamed_row i) {
    const T *in_shared = bf_shared_at<T>(near.offset) + i.near, *in_memory = array + i.row;
    return *(i.near < near.count ? in_shared : in_memory);
}

// For an array that no other thread reads.
template <class T, class Value>
BF_FUNCTION void bf_store(T *array, bf_place near, bf_streamed_row i, Value value) {
    if (i.near < near.count)
        bf_shared_at<T>(near.offset)[i.near] = value;
    else
        array[i.row] = value;
}

template <class T, class Value>
BF_FUNCTION void bf_store_and_publish(T *array, bf_place near, bf_streamed_row i, Value value) {
    if (i.near < near.count)
        bf_shared_at<T>(near.offset)[i.near] = value;
    array[i.row] = value;
}

template <class Team, class T>
BF_FUNCTION void bf_fetch(const Team &team, const T *array, bf_place near, long long extent) {
    BF_UNROLL_BY(4)
    for (unsigned at = threadIdx.x, row = BF_ROW_RANK(team); at < near.count && extent > 0;
         at += blockDim.x, row += bf_team_size())
        bf_shared_at<T>(near.offset)[at] = array[bf_clamped(row, extent)];
}

// The near copy of an array that never changes, such as a preconditioner. If all of a thread's own elements
// have the same bits, the first stands for them all.
struct bf_constant_place : bf_place {
    bool is_uniform;
};

template <class Team, class T>
BF_FUNCTION bf_constant_place bf_fetch_constant(const Team &team, const T *array, bf_place near,
                                                long long extent) {
    constexpr int BATCH = 4;
    bf_fetch(team, array, near, extent);
    bool is_uniform = near.count > 0 && bf_is_inside(BF_ROW_RANK(team), extent);
    const T first = is_uniform ? array[BF_ROW_RANK(team)] : T();
    for (unsigned row = BF_ROW_RANK(team); is_uniform && bf_is_inside(row, extent);) {
        BF_UNROLL
        for (int k = 0; k < BATCH; k++, row += bf_team_size())
            is_uniform &= bf_same_bits(array[bf_is_inside(row, extent) ? row : BF_ROW_RANK(team)], first);
    }
    return {near, is_uniform};
}

template <class T> BF_FUNCTION T bf_load(const T *array, bf_constant_place near, bf_streamed_row i) {
    return bf_load(array, static_cast<bf_place>(near),
                   {i.row, near.is_uniform ? threadIdx.x : i.near, i.next});
}

// ---- A resident team keeps all its rows in registers. Its sweeps are unrolled, so `round` is a constant.

struct bf_resident_row {
    unsigned row;
    int round;
    BF_MEMBER operator unsigned() const {
        return row;
    }
};

struct bf_resident_rows {
    const bf_resident_team &team;
    int count;
};

template <class T> struct bf_registers { T of_round[BF_RESIDENT_ROUNDS]; };

BF_FUNCTION bf_resident_rows bf_own_rows(bf_resident_team &team, long long extent) {
    return {team, bf_is_inside(team.own_row[0] / BF_WARP * BF_WARP, extent) ? BF_RESIDENT_ROUNDS : 0};
}

BF_FUNCTION bf_resident_row bf_row(const bf_resident_rows &rows, int round) {
    return {rows.team.own_row[round], round};
}

BF_FUNCTION bf_resident_row bf_clamped(bf_resident_row i, long long extent) {
    return {bf_clamped(i.row, extent), i.round};
}

// The blocks share out only the rows that sweeps visit. An array written element by element may have more.
BF_FUNCTION bool bf_owns_row(const bf_resident_team &team, long long row) {
    bool owns = bf_is_leader(team) && row >= team.launch.first_row[gridDim.x];
    BF_UNROLL
    for (unsigned own : team.own_row)
        owns |= own == row;
    return owns;
}

template <class T> BF_FUNCTION bf_registers<T> bf_make_registers(const T *) {
    return {};
}

template <class T> BF_FUNCTION T bf_load(const T *, const bf_registers<T> &near, bf_resident_row i) {
    return near.of_round[i.round];
}

template <class T, class Value>
BF_FUNCTION void bf_store(T *, bf_registers<T> &near, bf_resident_row i, Value value) {
    near.of_round[i.round] = value;
}

template <class T, class Value>
BF_FUNCTION void bf_store_and_publish(T *array, bf_registers<T> &near, bf_resident_row i, Value value) {
    array[i.row] = near.of_round[i.round] = value;
}

template <class T>
BF_FUNCTION void bf_fetch(const bf_resident_team &team, const T *array, bf_registers<T> &near,
                          long long extent) {
    BF_UNROLL
    for (int round = 0; round < BF_RESIDENT_ROUNDS && extent > 0; round++)
        near.of_round[round] = array[bf_clamped(team.own_row[round], extent)];
}

#endif
