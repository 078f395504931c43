// The team is all threads of a launch: one block, one cluster, or a grid whose blocks all run at once.
#ifndef BLASFUSE_DEVICE_TEAM_CUH
#define BLASFUSE_DEVICE_TEAM_CUH

#include <blasfuse/device/platform.cuh>

// The arrivals at one barrier add up to this, so its top bit flips when the last block arrives.
constexpr unsigned BF_ALL_ARRIVED = 0x80000000U;

// Streams through memory: thread t owns rows t, t + T, t + 2T, ... of every array.
struct bf_team {
    const bf_launch &launch;
    bool in_cluster;
    unsigned warp;  // in its block
    unsigned sense; // that top bit, until the next barrier opens
    unsigned stamp; // the last that any letter has had, in this launch or an earlier one
    bool backwards;
};

// Keeps its problem on chip: each block owns one run of rows.
struct bf_resident_team : bf_team {
    unsigned first_row, end_row;
    unsigned own_row[BF_RESIDENT_ROUNDS]; // outside every array where the thread has none
};

// Never waits for itself, so it has as many blocks as the work takes, each with one run of rows. The card
// starts them in order, which keeps its memory busier than blocks that stay and drift apart.
struct bf_passing_team : bf_team {};

// Streams too, unless its launch shares slices: then each block has just a warp's rows, which its first warp
// owns, and its other warps only help with sparse products.
struct bf_sharing_team : bf_team {};

BF_FUNCTION bf_team bf_join_team(const bf_launch &launch, bool in_cluster = false) {
    const bool is_grid = gridDim.x > 1 && !in_cluster;
    // After a shuffle the compiler knows that a branch on the warp's number keeps the warp together.
    return {launch,
            in_cluster,
            __shfl_sync(BF_ALL_LANES, threadIdx.x / BF_WARP, 0),
            is_grid ? __ldcg(launch.barrier) & BF_ALL_ARRIVED : 0,
            in_cluster ? 0 : __ldcg(launch.barrier + BF_STAMP_WORD),
            false};
}

BF_FUNCTION bf_passing_team bf_join_passing_team(const bf_launch &launch) {
    return {{launch, false, threadIdx.x / BF_WARP, 0, 0, false}};
}

BF_FUNCTION bf_sharing_team bf_join_sharing_team(const bf_launch &launch) {
    return {bf_join_team(launch)};
}

BF_FUNCTION long long bf_multiprocessors(const bf_team &team) {
    return team.launch.multiprocessors;
}

BF_FUNCTION bf_inbox *bf_inbox_for(unsigned stamp, unsigned value) {
    return bf_shared_at<bf_inbox>(BF_INBOXES_AT) + 2 * value + stamp % 2;
}

BF_FUNCTION bf_resident_team bf_join_resident_team(const bf_launch &launch) {
    if (launch.in_cluster) {
        if (threadIdx.x < 2 * BF_MOST_REDUCED)
            bf_open_inbox(bf_inbox_for(threadIdx.x, threadIdx.x / 2));
        bf_cluster_barrier();
    }
    bf_resident_team team = {bf_join_team(launch, launch.in_cluster),
                             launch.first_row[blockIdx.x],
                             launch.first_row[blockIdx.x + 1],
                             {}};
    BF_UNROLL
    for (int round = 0; round < BF_RESIDENT_ROUNDS; round++) {
        const unsigned row = team.first_row + round * blockDim.x + threadIdx.x;
        team.own_row[round] = row < team.end_row ? row : ~0U;
    }
    return team;
}

BF_FUNCTION unsigned bf_team_size() {
    return gridDim.x * blockDim.x;
}

BF_FUNCTION unsigned bf_team_rank() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

BF_FUNCTION bool bf_is_leader(const bf_team &) {
    return bf_team_rank() == 0;
}

// Goes between two block barriers, which extend its ordering to the whole block. The last warp does the
// work, since the first ones may have values to reduce meanwhile.
BF_FUNCTION void bf_meet_other_blocks(bf_team &team) {
    if (threadIdx.x == blockDim.x - 1) {
        bf_add_release(team.launch.barrier, blockIdx.x == 0 ? BF_ALL_ARRIVED - (gridDim.x - 1) : 1);
        while ((bf_load_acquire(team.launch.barrier) & BF_ALL_ARRIVED) == team.sense)
            bf_pause();
    }
    team.sense ^= BF_ALL_ARRIVED;
}

// For the next launch. All blocks must have met since they joined, and so have read the last launch's.
BF_FUNCTION void bf_save_stamp(const bf_team &team) {
    if (!team.in_cluster && bf_team_rank() == blockDim.x - 1)
        team.launch.barrier[BF_STAMP_WORD] = team.stamp;
}

BF_FUNCTION void bf_barrier(bf_team &team) {
    if (team.in_cluster) {
        bf_cluster_barrier();
        return;
    }
    __syncthreads();
    if (gridDim.x == 1)
        return;
    bf_meet_other_blocks(team);
    __syncthreads();
}

template <class T, class Value>
BF_FUNCTION void bf_write_output(const bf_team &team, T *output, Value value) {
    if (output && bf_is_leader(team))
        *output = value;
}

BF_FUNCTION void bf_report_failure(const bf_team &team, int check, long long first = 0,
                                   long long second = 0) {
    bf_failure *failure = team.launch.failure;
    if (bf_is_leader(team) && failure->check == 0)
        *failure = {check, {first, second}};
}

#endif
