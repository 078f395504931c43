// Reductions over the team. The order is fixed by the team's shape, so every run gives the same bits, and so
// does every block: they all branch on the result.
#ifndef BLASFUSE_DEVICE_ALL_REDUCE_CUH
#define BLASFUSE_DEVICE_ALL_REDUCE_CUH

#include <blasfuse/device/exchange.cuh>
#include <blasfuse/device/reduce.cuh>
#include <blasfuse/device/team.cuh>

// About the time that a letter takes. Looking sooner only crowds the lines that it is on its way to.
constexpr unsigned BF_DELIVERY_CYCLES = 450;

template <class Accumulator> struct alignas(bf_word) bf_padded { Accumulator value; };

// Accumulators of one type, which share their shuffles.
template <class Accumulator, int COUNT> struct bf_group {
    static constexpr unsigned BYTES = sizeof(bf_padded<Accumulator>);
    Accumulator *member[COUNT];
    unsigned first_number, bytes_before; // of the all-reduce's values
};

template <class Accumulator, class... More>
BF_FUNCTION bf_group<Accumulator, 1 + sizeof...(More)> bf_alike(Accumulator &first, More &...more) {
    return {{&first, &more...}, 0, 0};
}

// 0 if that value of the all-reduce is not the group's.
template <class Accumulator, int COUNT>
BF_FUNCTION unsigned bf_bytes_of_value(const bf_group<Accumulator, COUNT> &group, unsigned number) {
    return number - group.first_number < COUNT ? group.BYTES : 0;
}

// In an area with room for `count` of each value, those of one.
template <class Part, class Group>
BF_FUNCTION Part *bf_parts_of(const Group &group, unsigned number, char *area, unsigned count) {
    return reinterpret_cast<Part *>(area + count * (group.bytes_before + number * Group::BYTES));
}

template <class Accumulator, int COUNT>
BF_FUNCTION void bf_put_warp_parts(const bf_group<Accumulator, COUNT> &group, char *of_warps) {
    constexpr int PADDED = COUNT <= 2 ? COUNT : COUNT <= 4 ? 4 : COUNT <= 8 ? 8 : 16;
    Accumulator own[PADDED];
    BF_UNROLL
    for (int k = 0; k < COUNT; k++)
        own[k] = *group.member[k];
    const unsigned number = bf_reduce_scattered(own);
    if (bf_lane() < PADDED && number < COUNT)
        bf_parts_of<Accumulator>(group, number, of_warps, BF_WARP)[threadIdx.x / BF_WARP] = own[0];
}

// A release in the sender and an acquire in the receiver make it a barrier as well.
template <class Accumulator>
BF_FUNCTION Accumulator bf_reduce_in_cluster(Accumulator own, bf_padded<Accumulator> *parts, unsigned stamp,
                                             unsigned number, bool orders) {
    struct words {
        bf_word word[sizeof *parts / sizeof(bf_word)];
    };
    if (orders)
        bf_release_to_cluster();
    if (bf_lane() < gridDim.x) {
        auto *to = reinterpret_cast<bf_word *>(parts + blockIdx.x);
        for (const bf_word word : bf_bits_as<words>(bf_padded<Accumulator>{own}).word)
            bf_deliver(bf_lane(), bf_inbox_for(stamp, number), to++, word);
    }
    while (__ballot_sync(BF_ALL_LANES, !bf_has_arrived(bf_inbox_for(stamp, number), (stamp - 1) / 2)))
        bf_pause();
    if (orders)
        bf_acquire_from_cluster();
    Accumulator total = bf_lane() < gridDim.x ? parts[bf_lane()].value : Accumulator();
    bf_reduce_in_warp(total, BF_LARGEST_CLUSTER);
    return total;
}

template <class Accumulator>
BF_FUNCTION Accumulator bf_reduce_in_grid(Accumulator own, bf_letter<Accumulator> *boxes, unsigned stamp) {
    constexpr unsigned STRIDE = sizeof own > 8 ? 3 : 5; // letters that a lane awaits at once
    if (bf_lane() == 0)
        bf_send(boxes + blockIdx.x, stamp, own);
    bf_wait_cycles(BF_DELIVERY_CYCLES);
    Accumulator total;
    BF_UNROLL_BY(1)
    for (unsigned passed = 0; passed < gridDim.x; passed += STRIDE * BF_WARP) {
        const unsigned first = passed + bf_lane();
        Accumulator parts[STRIDE];
        bf_receive(stamp, parts, [&](int k) { return boxes + bf_min(first + k * BF_WARP, gridDim.x - 1); });
        BF_UNROLL
        for (unsigned k = 0; k < STRIDE; k++)
            total.merge(first + k * BF_WARP < gridDim.x ? parts[k] : Accumulator());
    }
    bf_reduce_in_warp(total);
    return total;
}

// From here on each value has a warp of its own, as far as there are warps.
template <class Accumulator, int COUNT>
BF_FUNCTION void bf_reduce_group(const bf_team &team, const bf_group<Accumulator, COUNT> &group,
                                 bool orders) {
    using Letter = bf_letter<Accumulator>;
    const unsigned warps = blockDim.x / BF_WARP, half = team.stamp % 2;
    const unsigned first = team.warp - bf_min(group.first_number, warps - 1);
    BF_UNROLL_BY(1)
    for (unsigned number = first; number < COUNT; number += warps - bf_min(group.first_number, warps - 1)) {
        const Accumulator part = bf_parts_of<Accumulator>(group, number, bf_shared_at<char>(0),
                                                          BF_WARP)[bf_min(bf_lane(), warps - 1)];
        Accumulator total = bf_lane() < warps ? part : Accumulator();
        bf_reduce_in_warp(total);
        // Successive all-reduces use different halves of the mail, since a slow block may still be reading
        // the other.
        if (team.in_cluster) {
            char *mail = bf_shared_at<char>(BF_CLUSTER_MAIL_AT + half * BF_LARGEST_CLUSTER * BF_RECORD_BYTES);
            total = bf_reduce_in_cluster(
                total, bf_parts_of<bf_padded<Accumulator>>(group, number, mail, BF_LARGEST_CLUSTER),
                team.stamp, group.first_number + number, orders && group.first_number + number == 0);
        } else if (gridDim.x > 1) {
            char *mail = static_cast<char *>(team.launch.mail) + half * gridDim.x * BF_LETTER_BYTES;
            total =
                bf_reduce_in_grid(total, bf_parts_of<Letter>(group, number, mail, 2 * gridDim.x), team.stamp);
        }
        if (bf_lane() == 0)
            *bf_parts_of<Accumulator>(group, number, bf_shared_at<char>(BF_RESULTS_AT), 1) = total;
    }
}

template <class Accumulator, int COUNT>
BF_FUNCTION void bf_get_results(const bf_group<Accumulator, COUNT> &group) {
    BF_UNROLL
    for (int k = 0; k < COUNT; k++)
        *group.member[k] = *bf_parts_of<Accumulator>(group, k, bf_shared_at<char>(BF_RESULTS_AT), 1);
}

// Gives every thread the team's results. No thread goes on before all have come, so what they have read may
// then be overwritten; but what they have written is visible only if it `orders` memory, which takes longer.
template <class... Groups> BF_FUNCTION void bf_all_reduce(bf_team &team, bool orders, Groups... groups) {
    unsigned count = 0, bytes = 0;
    ((groups.first_number = count, groups.bytes_before = bytes,
      count += sizeof groups.member / sizeof(void *),
      bytes += sizeof groups.member / sizeof(void *) * Groups::BYTES),
     ...);
    team.stamp++;
    // Each value has an inbox of its own, since a warp may have to wait for one before it sends the next.
    const unsigned number = blockDim.x - 1 - threadIdx.x;
    if (team.in_cluster && number < BF_MOST_REDUCED)
        bf_expect(bf_inbox_for(team.stamp, number), gridDim.x * (bf_bytes_of_value(groups, number) + ...));
    (bf_put_warp_parts(groups, bf_shared_at<char>(0)), ...);
    __syncthreads();
    (bf_reduce_group(team, groups, orders), ...);
    if (orders && gridDim.x > 1 && !team.in_cluster)
        bf_meet_other_blocks(team);
    __syncthreads();
    (bf_get_results(groups), ...);
    if (gridDim.x > 1)
        bf_save_stamp(team);
}

#endif
