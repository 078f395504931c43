// Sweeps over a dense matrix, one panel at a time. A panel is a few rows, or a few columns, at their full
// length; "along" is that length, and "across" goes from one line of the panel to the next.
//
// A panel is used up to three times: it is summed along its lines; one thread for each line works on those
// sums; and it is swept again with the results, for stores and for sums across. In between it stays in
// shared memory if each thread has one batch of it, and is loaded again if not. Lines that are too long for
// one block are shared by a group of blocks, which exchange their sums.
#ifndef BLASFUSE_DEVICE_PANELS_CUH
#define BLASFUSE_DEVICE_PANELS_CUH

#include <blasfuse/device/exchange.cuh>
#include <blasfuse/device/reduce.cuh>
#include <blasfuse/device/rows.cuh>

constexpr int BF_SECTOR_BYTES = 32;
constexpr unsigned BF_FEWEST_STEPS = 4; // with fewer, the groups that have one more hold up the rest
constexpr unsigned BF_NO_BOUND = 0x7FFFFFFF;

// What the compiler knows of a sweep.
struct bf_sweep_kind {
    int along;         // the axis
    int element_bytes; // of all the matrices that it reads
    int batch;         // a thread takes this many elements from each of BF_LINES_A_THREAD lines at once
    bool sums_along, sweeps_again;
    int most_lanes_across;
};

BF_FUNCTION bf_sweep_kind bf_sweep(int along, int element_bytes, int batch, bool sums_along,
                                   bool sweeps_again, int most_lanes_across) {
    return {along, element_bytes, batch, sums_along, sweeps_again, most_lanes_across};
}

struct bf_panels : bf_sweep_kind {
    unsigned length, lines;
    unsigned before, after; // a line has elements from its own number less `before` to that plus `after`
    unsigned lanes_along, lanes_across, warps_along, warps_across;
    unsigned members, groups, member, group;
    unsigned width, steps, lag; // lines of a panel; panels of this group; steps between its two uses
    unsigned span;              // from one batch of a thread to its next
    unsigned warp_along, warp_across, lane_along, lane_across;
};

// One panel, as one thread sees it.
struct bf_panel {
    unsigned first_line, end_line;
    unsigned own_line;   // the first of this thread's
    unsigned first, end; // of its warp's batches
};

BF_FUNCTION unsigned bf_divide_up(unsigned count, unsigned divisor) {
    return (count + divisor - 1) / divisor;
}

// The same for a power of two. On a small matrix, planning would take longer than the sweep if it divided.
BF_FUNCTION unsigned bf_shift_up(unsigned count, unsigned power) {
    return (count + power - 1) >> bf_log2(power);
}

// Lanes follow memory. If that leads across a panel that is swept twice, they cover one sector and the rest
// lie along, which keeps the panel narrow.
BF_FUNCTION void bf_arrange_lanes(bf_panels &panels, unsigned reach) {
    const bool reuses = panels.sums_along && panels.sweeps_again;
    const unsigned sector = panels.element_bytes > 4 ? 4 : BF_SECTOR_BYTES / 4;
    if (panels.along == 0) {
        panels.lanes_along = BF_WARP;
        while (panels.lanes_along > 4 && panels.lanes_along / 2 * panels.batch >= reach)
            panels.lanes_along /= 2;
        panels.lanes_across = BF_WARP >> bf_log2(panels.lanes_along);
        return;
    }
    panels.lanes_across = reuses || reach < panels.length ? sector : panels.most_lanes_across;
    while (!reuses && panels.lanes_across > 2 &&
           BF_LINES_A_THREAD * panels.lanes_across * gridDim.x / 2 > panels.lines)
        panels.lanes_across /= 2;
    panels.lanes_along = BF_WARP >> bf_log2(panels.lanes_across);
}

// Blocks share a line if a panel would not fit in one, or if there are too few lines to go round.
BF_FUNCTION void bf_arrange_blocks(bf_panels &panels, unsigned reach, bool can_meet) {
    const unsigned narrowest = BF_LINES_A_THREAD * panels.lanes_across;
    const unsigned one_batch = (blockDim.x >> bf_log2(panels.lanes_across)) * panels.batch;
    const unsigned batches = bf_shift_up(reach, one_batch);
    const unsigned to_fit = panels.sums_along && panels.sweeps_again ? batches : 1;
    const unsigned to_fill =
        bf_min(gridDim.x / bf_shift_up(bf_max(panels.lines, 1U), narrowest), batches / 4);
    const unsigned wanted =
        can_meet || !panels.sums_along ? bf_min(bf_max(bf_max(to_fit, to_fill), 1U), gridDim.x) : 1;
    panels.groups = gridDim.x / wanted;
    panels.members = bf_min(gridDim.x / panels.groups, bf_max(batches, wanted));
    panels.group = blockIdx.x / panels.members;
    panels.member = blockIdx.x % panels.members;
    panels.lag = panels.members > 1 && panels.sums_along;
}

// Warps go across rather than along while the panel still fits, and enough panels are left to share evenly.
BF_FUNCTION void bf_arrange_warps(bf_panels &panels, unsigned reach, unsigned most_slots) {
    const unsigned widest = panels.lag ? bf_min(blockDim.x, unsigned{BF_MOST_EXCHANGED}) : blockDim.x;
    panels.warps_along = blockDim.x / BF_WARP;
    panels.warps_across = 1;
    for (; panels.warps_along > 1; panels.warps_along /= 2, panels.warps_across *= 2) {
        const unsigned wider = 2 * BF_LINES_A_THREAD * panels.lanes_across * panels.warps_across;
        const bool half_are_idle =
            panels.warps_along / 2 * panels.lanes_along * panels.batch * panels.members >= reach;
        const bool fits = !(panels.sums_along && panels.sweeps_again);
        const bool leaves_enough = 1ULL * wider * panels.groups * BF_FEWEST_STEPS <= panels.lines;
        if (wider > widest || 2 * panels.warps_across > most_slots ||
            !(half_are_idle || (fits && leaves_enough)))
            break;
    }
    panels.groups = bf_min(panels.groups, most_slots >> bf_log2(panels.warps_across));
}

// The matrix has the elements (i, j) with -below <= j - i <= above. Sums across have room for `most_slots`
// lines.
BF_FUNCTION bf_panels bf_plan_panels(const bf_team &team, bf_sweep_kind kind, long long rows,
                                     long long columns, long long below, long long above,
                                     long long most_slots) {
    bf_panels panels = {};
    static_cast<bf_sweep_kind &>(panels) = kind;
    panels.length = static_cast<unsigned>(kind.along ? columns : rows);
    panels.lines = static_cast<unsigned>(kind.along ? rows : columns);
    panels.before = static_cast<unsigned>(bf_min(bf_max(kind.along ? below : above, 0), BF_NO_BOUND));
    panels.after = static_cast<unsigned>(bf_min(bf_max(kind.along ? above : below, 0), BF_NO_BOUND));
    const unsigned reach = bf_min(panels.length, panels.before + panels.after + 1);
    bf_arrange_lanes(panels, reach);
    bf_arrange_blocks(panels, reach, team.launch.can_meet);
    bf_arrange_warps(panels, reach, static_cast<unsigned>(bf_min(most_slots, BF_NO_BOUND)));

    const unsigned widest = BF_LINES_A_THREAD * panels.lanes_across * panels.warps_across;
    const unsigned unit = bf_min(kind.along ? 8U : 1U, widest);
    const unsigned rounds = bf_max(bf_divide_up(bf_shift_up(panels.lines, widest), panels.groups), 1U);
    panels.width = bf_shift_up(bf_divide_up(bf_max(panels.lines, 1U), rounds * panels.groups), unit) * unit;
    const unsigned count = bf_divide_up(panels.lines, panels.width);
    panels.steps = panels.group < panels.groups && panels.group < count
                       ? (count - panels.group - 1) / panels.groups + 1
                       : 0;
    panels.span = panels.members * panels.warps_along * panels.lanes_along * kind.batch;
    panels.warp_along = team.warp & (panels.warps_along - 1);
    panels.warp_across = team.warp >> bf_log2(panels.warps_along);
    panels.lane_along =
        kind.along ? bf_lane() >> bf_log2(panels.lanes_across) : bf_lane() & (panels.lanes_along - 1);
    panels.lane_across =
        kind.along ? bf_lane() & (panels.lanes_across - 1) : bf_lane() >> bf_log2(panels.lanes_along);
    return panels;
}

// The blocks of a group share a triangle evenly only if they take turns warp by warp.
BF_FUNCTION unsigned bf_first_batch(const bf_panels &panels) {
    const bool is_full = panels.before == BF_NO_BOUND && panels.after == BF_NO_BOUND;
    const unsigned warp = is_full ? panels.member * panels.warps_along + panels.warp_along
                                  : panels.warp_along * panels.members + panels.member;
    return warp * panels.lanes_along * panels.batch;
}

BF_FUNCTION unsigned bf_own_line_in_panel(const bf_panels &panels) {
    return panels.warp_across * panels.lanes_across * BF_LINES_A_THREAD + panels.lane_across;
}

// Groups take panels in turn, so that neighbouring panels are read at about the same time. A step that the
// group does not have gives an empty panel.
BF_FUNCTION bf_panel bf_panel_at(const bf_panels &panels, unsigned step) {
    const unsigned first_line =
        step < panels.steps ? (step * panels.groups + panels.group) * panels.width : 0;
    const unsigned end_line = step < panels.steps ? bf_min(first_line + panels.width, panels.lines) : 0;
    const unsigned own_line = first_line + bf_own_line_in_panel(panels);
    const unsigned first_of_warp = first_line + panels.warp_across * panels.lanes_across * BF_LINES_A_THREAD;
    const unsigned end_of_warp = bf_min(first_of_warp + panels.lanes_across * BF_LINES_A_THREAD, end_line);
    unsigned first = bf_first_batch(panels);
    const unsigned unneeded = first + panels.lanes_along * panels.batch + panels.before;
    if (panels.before != BF_NO_BOUND && unneeded <= first_of_warp)
        first += ((first_of_warp - unneeded) / panels.span + 1) * panels.span;
    return {first_line, end_line, own_line, first,
            first_of_warp < end_line ? bf_min(panels.length, end_of_warp + panels.after) : 0};
}

// A thread's elements of a batch are numbered line by line.
BF_FUNCTION unsigned bf_line_of(const bf_panels &panels, const bf_panel &panel, int slot) {
    return panel.own_line + slot / panels.batch * panels.lanes_across;
}

BF_FUNCTION unsigned bf_position_of(const bf_panels &panels, unsigned batch, int slot) {
    return batch + panels.lane_along + slot % panels.batch * panels.lanes_along;
}

template <class T> BF_FUNCTION bf_sum<T> &bf_sum_of_line(const bf_panels &panels, bf_sum<T> *sums, int slot) {
    return sums[slot / panels.batch];
}

template <class T>
BF_FUNCTION bf_sum<T> &bf_sum_of_position(const bf_panels &panels, bf_sum<T> *sums, int slot) {
    return sums[slot % panels.batch];
}

BF_FUNCTION bool bf_keeps_panel(const bf_panels &panels) {
    return panels.span >= panels.length;
}

// ---- Sums along the lines. Each has an area of shared memory, whose size the compiler gives in elements a
// thread: one for the sums that other blocks send, and then the warps' own.

BF_FUNCTION unsigned bf_widest(const bf_panels &panels) {
    return BF_LINES_A_THREAD * panels.lanes_across * panels.warps_across;
}

template <class T> BF_FUNCTION T *bf_area(unsigned bytes_a_thread) {
    return bf_shared_at<T>(BF_SHARED_BYTES + bytes_a_thread * blockDim.x);
}

// Where a thread keeps an element of the panel of `step`. There is room for two, as sums can be a step late.
template <class T>
BF_FUNCTION T &bf_kept(const bf_panels &panels, unsigned area, unsigned step, int slot, T) {
    const unsigned count = BF_LINES_A_THREAD * panels.batch;
    const unsigned tile = step % 2 * blockDim.x + threadIdx.x - bf_lane();
    return (bf_area<T>(area) + tile * count + bf_lane())[slot * BF_WARP];
}

template <class T>
BF_FUNCTION void bf_put_line_sums(const bf_panels &panels, unsigned area,
                                  bf_sum<T> (&sums)[BF_LINES_A_THREAD]) {
    const unsigned stride = panels.along ? panels.lanes_across : 1;
    for (unsigned distance = panels.lanes_along * stride / 2; distance >= stride; distance /= 2) {
        BF_UNROLL
        for (bf_sum<T> &sum : sums)
            sum.merge(bf_from_lane(sum, distance));
    }
    T *own =
        bf_area<T>(area) + blockDim.x + panels.warp_along * bf_widest(panels) + bf_own_line_in_panel(panels);
    BF_UNROLL
    for (int line = 0; line < BF_LINES_A_THREAD; line++)
        if (panels.lane_along == 0)
            own[line * panels.lanes_across] = sums[line].value;
}

template <class T> BF_FUNCTION T bf_add_every(const T *terms, unsigned count, unsigned stride) {
    T sum = terms[0];
    BF_UNROLL_BY(8)
    for (unsigned k = 1; k < count; k++)
        sum += terms[k * stride];
    return sum;
}

template <class T> BF_FUNCTION T bf_block_line_sum(const bf_panels &panels, unsigned area) {
    return bf_add_every(bf_area<T>(area) + blockDim.x + threadIdx.x, panels.warps_along, bf_widest(panels));
}

// Steps count from 1 here. `mail` is zero at create.
template <class T>
BF_FUNCTION bf_letter<T> *bf_mailbox(long long *mail, unsigned step, unsigned block, unsigned line) {
    return reinterpret_cast<bf_letter<T> *>(mail) +
           (step % BF_MAIL_DEPTH * gridDim.x + block) * BF_MOST_EXCHANGED + line;
}

// Takes the group's sums of the step before, which are there by now unless a block has fallen behind.
template <class T>
BF_FUNCTION void bf_receive_line_sums(const bf_team &team, const bf_panels &panels, unsigned area,
                                      long long *mail, unsigned step, T) {
    if (!panels.lag || step == 0)
        return;
    const unsigned shift = bf_log2(bf_widest(panels)), line = threadIdx.x & (bf_widest(panels) - 1);
    T sum = T();
    for (unsigned passed = 0; passed + (team.warp * BF_WARP >> shift) < panels.members;
         passed += blockDim.x >> shift) {
        const unsigned member = passed + (threadIdx.x >> shift);
        const unsigned block = panels.group * panels.members + bf_clamped(member, panels.members);
        const T part = bf_receive(team.stamp + step, bf_mailbox<T>(mail, step, block, line));
        sum += member < panels.members ? part : T();
    }
    bf_area<T>(area)[threadIdx.x] = sum;
}

// Sends this step's sums if they are shared, and gives the thread of each line the whole of its sum.
template <class T>
BF_FUNCTION T bf_line_sum(const bf_team &team, const bf_panels &panels, unsigned area, long long *mail,
                          unsigned step, T) {
    const unsigned widest = bf_widest(panels);
    if (threadIdx.x >= widest)
        return T();
    if (!panels.lag)
        return bf_block_line_sum<T>(panels, area);
    if (step < panels.steps)
        bf_send(bf_mailbox<T>(mail, step + 1, blockIdx.x, threadIdx.x), team.stamp + step + 1,
                bf_block_line_sum<T>(panels, area));
    return step ? bf_add_every(bf_area<T>(area) + threadIdx.x,
                               bf_min(panels.members, blockDim.x >> bf_log2(widest)), widest)
                : T();
}

// The panel whose sums are complete in this step.
BF_FUNCTION bf_panel bf_summed_panel(const bf_panels &panels, unsigned step) {
    return bf_panel_at(panels, step - panels.lag);
}

BF_FUNCTION unsigned bf_line_of_thread(const bf_panel &panel) {
    return panel.first_line + threadIdx.x;
}

BF_FUNCTION unsigned bf_line_to_load(const bf_panel &panel) {
    return bf_line_of_thread(panel) < panel.end_line ? bf_line_of_thread(panel) : panel.first_line;
}

template <class T> BF_FUNCTION void bf_hand_on(unsigned area, T value) {
    bf_area<T>(area)[threadIdx.x] = value;
}

template <class T> BF_FUNCTION T bf_handed(unsigned area, const bf_panel &panel, unsigned line, T) {
    return bf_area<T>(area)[line - panel.first_line];
}

// The next sweep may group the blocks otherwise, and must not overwrite mail that is still awaited.
BF_FUNCTION void bf_finish_panels(bf_team &team, const bf_panels &panels) {
    if (!panels.lag) {
        __syncthreads();
        return;
    }
    bf_barrier(team);
    team.stamp += bf_divide_up(panels.lines, panels.width);
    bf_save_stamp(team);
}

BF_FUNCTION unsigned bf_turns(const bf_panels &panels) {
    return panels.steps ? panels.steps + panels.lag : 0;
}

// Each block of a group works on the sums, but only one stores or counts the results.
BF_FUNCTION bool bf_speaks_for_group(const bf_panels &panels) {
    return panels.member == 0;
}

// ---- Sums across the lines. Each row of warps of each group adds to a line of partial sums of its own.

BF_FUNCTION long long bf_partial_lines(const bf_panels &panels) {
    return bf_min(panels.groups, bf_divide_up(panels.lines, panels.width)) * panels.warps_across;
}

template <class T> BF_FUNCTION T *bf_own_partials(const bf_panels &panels, T *partials, long long leading) {
    return partials + (panels.group * panels.warps_across + panels.warp_across) * leading;
}

template <class T>
BF_FUNCTION void bf_clear_partials(const bf_panels &panels, T *partials, long long leading) {
    if (panels.steps == 0 || panels.lane_across != 0)
        return;
    for (unsigned batch = bf_first_batch(panels); batch < panels.length; batch += panels.span)
        for (int slot = 0; slot < panels.batch; slot++)
            if (bf_position_of(panels, batch, slot) < panels.length)
                bf_own_partials(panels, partials, leading)[bf_position_of(panels, batch, slot)] = T();
}

// Loaded with the batch, so that adding to them does not wait for memory.
template <class T, int BATCH>
BF_FUNCTION void bf_get_partials(const bf_panels &panels, T *partials, long long leading, unsigned batch,
                                 T (&so_far)[BATCH]) {
    BF_UNROLL
    for (int slot = 0; slot < BATCH; slot++)
        so_far[slot] = bf_own_partials(
            panels, partials, leading)[bf_clamped(bf_position_of(panels, batch, slot), panels.length)];
}

template <class T, int BATCH>
BF_FUNCTION void bf_put_partials(const bf_panels &panels, T *partials, long long leading, unsigned batch,
                                 const T (&so_far)[BATCH], bf_sum<T> (&sums)[BATCH]) {
    const unsigned stride = panels.along ? 1 : panels.lanes_along;
    for (unsigned distance = panels.lanes_across * stride / 2; distance >= stride; distance /= 2) {
        BF_UNROLL
        for (bf_sum<T> &sum : sums)
            sum.merge(bf_from_lane(sum, distance));
    }
    BF_UNROLL
    for (int slot = 0; slot < BATCH; slot++)
        if (panels.lane_across == 0 && bf_position_of(panels, batch, slot) < panels.length)
            bf_own_partials(panels, partials, leading)[bf_position_of(panels, batch, slot)] =
                so_far[slot] + sums[slot].value;
}

// For sums that stayed in registers from the first panel to the last.
template <class T, int BATCH>
BF_FUNCTION void bf_put_only_partials(const bf_panels &panels, T *partials, long long leading,
                                      bf_sum<T> (&sums)[BATCH]) {
    const T none[BATCH] = {};
    if (panels.steps)
        bf_put_partials(panels, partials, leading, bf_first_batch(panels), none, sums);
}

#endif
