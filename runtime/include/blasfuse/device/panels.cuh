// Sweeps over a dense matrix that finish sums along one axis, a panel at a time. A panel is a few rows, or a
// few columns, at their full length; "along" is that length, and "across" goes from one line to the next.
//
// A panel is summed along its lines, and one thread for each line works on those sums. If the results are
// used on the same matrix, and each thread has just one tile of the panel, that stays in shared memory until
// they are ready. Lines that are too long for one block are shared by a group, which exchanges its sums.
#ifndef BLASFUSE_DEVICE_PANELS_CUH
#define BLASFUSE_DEVICE_PANELS_CUH

#include <blasfuse/device/exchange.cuh>
#include <blasfuse/device/tiles.cuh>

template <int AXIS, class Lanes> struct bf_panels {
    static constexpr int ALONG = AXIS;
    const bf_sweep_shape &shape;
    const bf_panel_plan &plan;
    bool is_banded;
    Lanes lanes;
    unsigned block, group, member, warp_along, warp_across;
    unsigned widest_log; // of the lines that the block has room for
    unsigned steps, turns, span;
    unsigned stamp; // the last before its letters

    BF_MEMBER unsigned length() const {
        return shape.extent[ALONG];
    }
    BF_MEMBER unsigned first_line_of_warp() const {
        return warp_across * lanes.batch(!ALONG);
    }
    // The blocks of a group share a triangle evenly only if they take turns warp by warp.
    BF_MEMBER unsigned first_batch(unsigned warp) const {
        return (is_banded ? warp * plan.members + member : (member << plan.warps_along_log) + warp) *
               lanes.batch(ALONG);
    }
};

// One panel, as one warp sees it.
struct bf_panel {
    unsigned first_line, end_line;
    unsigned first, end; // of its batches
};

// Waits for a load now. Waiting once the next tile's loads have started would be waiting for those too.
template <class T> BF_FUNCTION T bf_arrived(T value) {
    return bf_shuffle(value, bf_lane());
}

template <int ALONG, int ROWS, int COLUMNS, int RUN>
BF_FUNCTION bf_panels<ALONG, bf_lanes<ROWS, COLUMNS, RUN>>
bf_begin_panels(const bf_team &team, const bf_sweep_plan &sweep, bool is_banded, bool in_runs,
                bool from_last_block) {
    const bf_panel_plan &plan = sweep.panels;
    const bf_lanes<ROWS, COLUMNS, RUN> lanes = {plan.lanes_down_log, in_runs};
    const unsigned block = bf_block_number(from_last_block);
    const unsigned group = block * plan.members_reciprocal >> BF_RECIPROCAL_BITS;
    const unsigned steps = group >= bf_fewer(plan.groups, plan.count)
                               ? 0
                               : plan.rounds - ((plan.rounds - 1) * plan.groups + group >= plan.count);
    return {sweep.shape,
            plan,
            is_banded,
            lanes,
            block,
            group,
            block - group * plan.members,
            team.warp & ((1U << plan.warps_along_log) - 1),
            team.warp >> plan.warps_along_log,
            bf_log2(lanes.batch(!ALONG) * blockDim.x / BF_WARP) - plan.warps_along_log,
            steps,
            steps ? steps + plan.lag : 0,
            plan.span,
            plan.lag ? bf_arrived(team.stamp) : 0};
}

// Groups take panels in turn, so that neighbouring panels are read at about the same time. A step that the
// group does not have gives an empty panel.
template <class Panels> BF_FUNCTION bf_panel bf_panel_at(const Panels &panels, unsigned step) {
    const bf_panel_plan &plan = panels.plan;
    constexpr int along = Panels::ALONG;
    const unsigned first_line = step < panels.steps ? (step * plan.groups + panels.group) * plan.width : 0;
    const unsigned end_line =
        step < panels.steps ? bf_fewer(first_line + plan.width, panels.shape.extent[!along]) : 0;
    const unsigned own_first = first_line + panels.first_line_of_warp();
    unsigned first = panels.first_batch(panels.warp_along), end = panels.length();
    if (panels.is_banded) {
        const unsigned unneeded = first + panels.lanes.batch(along) + panels.shape.bound[!along];
        if (panels.shape.bound[!along] != BF_NO_BOUND && unneeded <= own_first)
            first += ((own_first - unneeded) / plan.span + 1) * plan.span;
        end = bf_fewer(end, bf_fewer(own_first + panels.lanes.batch(!along), end_line) +
                                panels.shape.bound[along]);
    }
    return {first_line, end_line, first, own_first < end_line ? end : 0};
}

// The panel whose sums are complete in this step.
template <class Panels> BF_FUNCTION bf_panel bf_summed_panel(const Panels &panels, unsigned step) {
    return bf_panel_at(panels, step - panels.plan.lag);
}

// Has the batch that the warp has in every panel that is kept.
template <class Panels> BF_FUNCTION bf_panel bf_any_panel(const Panels &panels) {
    return {0, 0, panels.first_batch(panels.warp_along), panels.steps ? panels.length() : 0};
}

template <class Panels>
BF_FUNCTION auto bf_tile_at(const Panels &panels, const bf_panel &panel, unsigned batch) {
    const unsigned line = panel.first_line + panels.first_line_of_warp();
    using Tile = bf_tile<decltype(panels.lanes)>;
    return Panels::ALONG ? Tile{panels.lanes, line, batch, panel.end_line, panels.length()}
                         : Tile{panels.lanes, batch, line, panels.length(), panel.end_line};
}

// ---- Kept tiles. There is room for two, as sums can be a step late.

template <class T, int COUNT> struct bf_kept {
    static constexpr int RUN = COUNT * sizeof(T) < 16 ? COUNT : 16 / sizeof(T);
    bf_run<T, RUN> *first;

    BF_MEMBER bf_kept(unsigned area, unsigned step)
        : first(bf_area<bf_run<T, RUN>>(area) +
                (step % 2 * blockDim.x + threadIdx.x - bf_lane()) * (COUNT / RUN) + bf_lane()) {}
};

template <class T, int COUNT>
BF_FUNCTION void bf_keep(unsigned area, unsigned step, const T (&values)[COUNT]) {
    const bf_kept<T, COUNT> kept(area, step);
    BF_UNROLL
    for (int k = 0; k < COUNT; k += kept.RUN)
        kept.first[k / kept.RUN * BF_WARP] = bf_run_from<kept.RUN>(values + k);
}

template <class Panels, class T, int COUNT>
BF_FUNCTION void bf_recall(const Panels &panels, unsigned area, unsigned step, T (&values)[COUNT]) {
    const bf_kept<T, COUNT> kept(area, step - panels.plan.lag);
    BF_UNROLL
    for (int k = 0; k < COUNT; k += kept.RUN)
        bf_unpack(kept.first[k / kept.RUN * BF_WARP], values + k);
}

// ---- Sums along the lines. The area of each has an element a thread for what other blocks send, and then
// the warps' own sums.

template <class Panels, class T, int COUNT>
BF_FUNCTION void bf_put_line_sums(const Panels &panels, unsigned area, bf_sum<T> (&sums)[COUNT]) {
    T *own = bf_area<T>(area) + blockDim.x + (panels.warp_along << panels.widest_log) +
             panels.first_line_of_warp();
    bf_sum_over_lanes<Panels::ALONG>(panels.lanes, sums, [&](unsigned line, T sum) { own[line] = sum; });
}

// Steps count from 1 here. `mail` is zero at create.
template <class T>
BF_FUNCTION bf_letter<T> *bf_mailbox(long long *mail, unsigned step, unsigned block, unsigned line) {
    return reinterpret_cast<bf_letter<T> *>(mail) +
           (step % BF_MAIL_DEPTH * gridDim.x + block) * BF_MOST_EXCHANGED + line;
}

// Takes the group's sums of the step before, which are there by now unless a block has fallen behind.
template <class Panels, class T>
BF_FUNCTION void bf_receive_line_sums(const Panels &panels, unsigned area, long long *mail, unsigned step,
                                      T) {
    constexpr int AT_ONCE = 2;
    if (!panels.plan.lag || step == 0)
        return;
    const unsigned shift = panels.widest_log, members = panels.plan.members, each = blockDim.x >> shift;
    const unsigned warp = (panels.warp_across << panels.plan.warps_along_log) + panels.warp_along;
    T sum = T();
    BF_UNROLL_BY(1)
    for (unsigned passed = 0; passed + (warp * BF_WARP >> shift) < members; passed += AT_ONCE * each) {
        const unsigned first = passed + (threadIdx.x >> shift);
        T parts[AT_ONCE];
        bf_receive(panels.stamp + step, parts, [&](int k) {
            const unsigned block = panels.group * members + bf_clamped(first + k * each, members);
            return bf_mailbox<T>(mail, step, block, threadIdx.x & ((1U << shift) - 1));
        });
        BF_UNROLL
        for (int k = 0; k < AT_ONCE; k++)
            sum += first + k * each < members ? parts[k] : T();
    }
    bf_area<T>(area)[threadIdx.x] = sum;
}

// The last threads send, while the first add up what was received.
template <class Panels, class T>
BF_FUNCTION void bf_send_line_sums(const Panels &panels, unsigned area, long long *mail, unsigned step, T) {
    const unsigned widest = 1U << panels.widest_log, line = threadIdx.x - (blockDim.x - widest);
    if (panels.plan.lag && line < widest && step < panels.steps)
        bf_send(
            bf_mailbox<T>(mail, step + 1, panels.block, line), panels.stamp + step + 1,
            bf_add_every(bf_area<T>(area) + blockDim.x + line, 1U << panels.plan.warps_along_log, widest));
}

// Of a line of the summed panel.
template <class Panels, class T>
BF_FUNCTION T bf_line_sum(const Panels &panels, unsigned area, const bf_panel &panel, unsigned line, T) {
    const bool is_shared = panels.plan.lag;
    const unsigned count = is_shared ? bf_fewer(panels.plan.members, blockDim.x >> panels.widest_log)
                                     : 1U << panels.plan.warps_along_log;
    return bf_add_every(bf_area<T>(area) + (is_shared ? 0 : blockDim.x) + (line - panel.first_line), count,
                        1U << panels.widest_log);
}

// A thread has more lines than this one only where they are very short.
BF_FUNCTION unsigned bf_line_of_thread(const bf_panel &panel) {
    return panel.first_line + threadIdx.x;
}

BF_FUNCTION unsigned bf_line_to_load(const bf_panel &panel) {
    return bf_line_of_thread(panel) < panel.end_line ? bf_line_of_thread(panel) : panel.first_line;
}

BF_FUNCTION unsigned bf_block_size() {
    return blockDim.x;
}

// Each block of a group works on the sums, but only one stores or counts the results.
template <class Panels> BF_FUNCTION bool bf_speaks_for_group(const Panels &panels) {
    return panels.member == 0;
}

template <class T> BF_FUNCTION void bf_hand_on(unsigned area, const bf_panel &panel, unsigned line, T value) {
    bf_area<T>(area)[line - panel.first_line] = value;
}

template <class T> BF_FUNCTION T bf_handed(unsigned area, const bf_panel &panel, unsigned line, T) {
    return bf_area<T>(area)[line - panel.first_line];
}

// The next sweep may group the blocks otherwise, and must not overwrite mail that is still awaited.
template <class Panels> BF_FUNCTION void bf_finish_panels(bf_team &team, const Panels &panels) {
    if (!panels.plan.lag)
        return;
    bf_barrier(team);
    team.stamp += panels.plan.rounds;
    bf_save_stamp(team);
}

// Sums across the lines stay in registers from the first panel to the last. Each group then leaves one line
// of partial sums, which its warps add up where the tiles were kept.
template <class Panels, class T, int COUNT>
BF_FUNCTION void bf_put_partials(const Panels &panels, T *partials, long long leading,
                                 bf_sum<T> (&sums)[COUNT]) {
    if (panels.steps == 0)
        return;
    const unsigned batch = panels.lanes.batch(Panels::ALONG),
                   positions = batch << panels.plan.warps_along_log;
    T *all = bf_area<T>(0), *own = all + panels.warp_across * positions + panels.warp_along * batch;
    __syncthreads();
    bf_sum_over_lanes<!Panels::ALONG>(panels.lanes, sums, [&](unsigned at, T sum) { own[at] = sum; });
    __syncthreads();
    BF_UNROLL_BY(1)
    for (unsigned at = threadIdx.x; at < positions; at += blockDim.x) {
        const unsigned position = panels.first_batch(at >> bf_log2(batch)) + (at & (batch - 1));
        if (position < panels.length())
            partials[panels.group * leading + position] =
                bf_add_every(all + at, blockDim.x / BF_WARP >> panels.plan.warps_along_log, positions);
    }
}

#endif
