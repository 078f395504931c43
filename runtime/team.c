/* The team of a kernel that streams through memory. */
#include "plan_state.h"

enum {
    SMALLEST_SPREAD_BLOCK = 128,
    LARGEST_PASSING_BLOCK = 256,
    LARGE_DENSE_ROUNDS = 4,
    /* Of shared memory, for near rows. The L1 cache needs the rest: more, if gathers are scattered. */
    NEAR_PERCENT = 85,
    NEAR_PERCENT_WHEN_SCATTERED = 55,
};

bf_status bf_card_query(bf_card *card) {
    cudaError_t error = cudaGetDevice(&card->device);
    if (!error)
        error = cudaDeviceGetAttribute(&card->multiprocessors, cudaDevAttrMultiProcessorCount, card->device);
    if (!error)
        error = cudaDeviceGetAttribute(&card->threads_a_multiprocessor,
                                       cudaDevAttrMaxThreadsPerMultiProcessor, card->device);
    if (!error)
        error = cudaDeviceGetAttribute(&card->can_cooperate, cudaDevAttrCooperativeLaunch, card->device);
    if (!error)
        error = cudaDeviceGetAttribute(&card->has_clusters, cudaDevAttrClusterLaunch, card->device);
    if (!error)
        error = cudaDeviceGetAttribute(&card->shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                       card->device);
    if (!error)
        error = cudaDeviceGetAttribute(&card->cache_bytes, cudaDevAttrL2CacheSize, card->device);
    return bf_cuda(error, "query the device");
}

bf_status bf_kernel_admit(const bf_card *card, const bf_kernel *kernel, int *most_threads,
                          bool *knows_clusters) {
    enum { FIRST_WITH_CLUSTERS = 90 };
    struct cudaFuncAttributes attributes;
    BF_TRY(bf_cuda(cudaFuncGetAttributes(&attributes, kernel->function), "load a kernel"));
    *most_threads = bf_smaller(kernel->most_threads, attributes.maxThreadsPerBlock) / BF_WARP * BF_WARP;
    *knows_clusters = card->has_clusters && attributes.ptxVersion >= FIRST_WITH_CLUSTERS;
    return bf_cuda(cudaFuncSetAttribute(kernel->function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        card->shared_bytes),
                   "give a kernel shared memory");
}

/* Whole warps for `wanted` threads, within the bounds; `most` wins. */
static int block_size(int64_t wanted, int least, int most) {
    return bf_round_up(bf_smaller(bf_larger(wanted, least), most), BF_WARP);
}

static int64_t near_rounds(const bf_plan *plan, const bf_team *team, const bf_near_use *use) {
    return bf_divide_up(bf_larger(plan->values[use->rows], 0), (int64_t)team->blocks * team->threads);
}

static int near_percent(const bf_plan *plan) {
    if (plan->settings[BF_SET_NEAR_PERCENT])
        return plan->settings[BF_SET_NEAR_PERCENT];
    for (int i = 0; i < plan->program->layouts.count; i++)
        if (bf_plan_matrix(plan, &plan->program->layouts.at[i])->layout.long_rows.chunk_count > 0)
            return NEAR_PERCENT_WHEN_SCATTERED;
    return NEAR_PERCENT;
}

/* Each vector in turn gets room for as many rounds of rows as it has, or as are left. */
static void keep_rows_near(bf_plan *plan, bf_team *team) {
    const bf_program *program = plan->program;
    const int64_t sharing = bf_divide_up(team->blocks, plan->card.multiprocessors);
    int64_t room = plan->card.shared_bytes / sharing * near_percent(plan) / 100 - team->shared_bytes;
    for (int i = 0; i < program->near.count; i++) {
        int64_t round_bytes =
            bf_round_up(team->threads * (int64_t)bf_type_bytes(program->near.at[i].type), 16);
        room -= program->near.at[i].is_constant ? round_bytes : 0;
    }
    if (room < 0)
        return;
    for (int i = 0; i < program->near.count; i++) {
        const bf_near_use *use = &program->near.at[i];
        int64_t round_bytes = bf_round_up(team->threads * (int64_t)bf_type_bytes(use->type), 16);
        room += use->is_constant ? round_bytes : 0;
        int64_t rounds = bf_smaller(near_rounds(plan, team, use), room / round_bytes);
        *bf_plan_near(plan, use) = (bf_place){team->shared_bytes, rounds * team->threads};
        team->shared_bytes += rounds * round_bytes;
        room -= rounds * round_bytes;
    }
}

/* A cooperative launch takes longer, which only a small problem would notice. */
bool bf_dense_sweeps_meet(const bf_plan *plan) {
    bool meet = false;
    for (int i = 0; i < plan->program->kernels.count; i++) {
        const bf_kernel *kernel = &plan->program->kernels.at[i];
        int64_t large =
            (int64_t)LARGE_DENSE_ROUNDS * plan->card.multiprocessors * plan->card.threads_a_multiprocessor;
        meet |= kernel->sweeps_matrices && !kernel->rounds &&
                (kernel->cooperative || plan->values[kernel->useful_threads] > large);
    }
    return meet && plan->card.can_cooperate;
}

/* A power of two from SMALLEST_SPREAD_BLOCK to `most`, so that all multiprocessors have `wanted` threads. */
static int spread_block_size(const bf_card *card, int64_t wanted, int most) {
    int threads = SMALLEST_SPREAD_BLOCK;
    while (threads < most && (int64_t)threads * card->multiprocessors < wanted)
        threads *= 2;
    return bf_smaller(threads, most);
}

static bf_team passing_team(const bf_card *card, int64_t useful_threads, int rounds, int most, bool is_set) {
    const int64_t wanted = bf_larger(bf_divide_up(useful_threads, rounds), 1);
    const int threads =
        is_set ? most : spread_block_size(card, wanted, bf_smaller(most, LARGEST_PASSING_BLOCK));
    return (bf_team){.blocks = bf_smaller(bf_divide_up(wanted, threads), BF_LARGEST_SIZE / threads),
                     .threads = threads};
}

static bf_status count_at_once(const bf_kernel *kernel, const bf_team *team, int *blocks) {
    return bf_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel->function, team->threads,
                                                                 team->shared_bytes),
                   "find a kernel's occupancy");
}

/* Sets the places of the warps' sums, and returns the bytes of shared memory with them. */
static int share_slices(bf_plan *plan, int warps) {
    int bytes = BF_SHARED_BYTES;
    for (int i = 0; i < plan->program->layouts.count; i++) {
        const bf_layout_use *use = &plan->program->layouts.at[i];
        bf_matrix_argument *matrix = bf_plan_matrix(plan, use);
        const bf_slices *slices = &matrix->layout.slices;
        matrix->entries_a_warp = bf_round_up(bf_divide_up(slices->longest, warps), bf_larger(slices->run, 1));
        matrix->row_sums = (bf_place){bytes, warps * BF_WARP};
        bytes += warps * BF_WARP * use->products * use->sum_bytes;
    }
    return bytes;
}

/* A thread takes as long over a long row as the card over a small matrix. So if there is room for all at
   once, each slice gets a warp for each batch of its entries. Leaves the team without blocks otherwise. */
static bf_status choose_sharing_team(bf_plan *plan, const bf_kernel *kernel, int most, bool meets,
                                     bf_team *team) {
    const int64_t slices = bf_divide_up(plan->values[kernel->useful_threads], BF_WARP);
    int64_t warps = 1;
    for (int i = 0; i < plan->program->layouts.count; i++)
        if (plan->program->layouts.at[i].products > 0)
            warps = bf_larger(
                warps,
                bf_divide_up(bf_plan_matrix(plan, &plan->program->layouts.at[i])->layout.slices.longest,
                             BF_BATCH));
    if (plan->settings[BF_SET_WARPS_A_SLICE])
        warps = plan->settings[BF_SET_WARPS_A_SLICE];
    for (warps = bf_smaller(warps, most / BF_WARP); warps > 1 && slices > 0; warps--) {
        const bf_team shared = {slices, warps * BF_WARP, share_slices(plan, warps),
                                .cooperative = meets && slices > 1};
        int at_once = 0;
        if (shared.shared_bytes <= plan->card.shared_bytes && (!meets || plan->card.can_cooperate))
            BF_TRY(count_at_once(kernel, &shared, &at_once));
        if (slices <= (int64_t)at_once * plan->card.multiprocessors) {
            bf_plan_launch_header(plan)->shares_slices = true;
            *team = shared;
            break;
        }
    }
    return BF_OK;
}

/* With their shared memory, fewer blocks may fit at once than were asked for. */
static bf_status drop_if_crowded(const bf_card *card, const bf_kernel *kernel, bf_team *team) {
    int at_once;
    BF_TRY(count_at_once(kernel, team, &at_once));
    if (team->blocks > at_once * card->multiprocessors)
        team->blocks = 0;
    return BF_OK;
}

bf_status bf_choose_streaming_team(bf_plan *plan, int index, bool is_first_step) {
    const int set_block = is_first_step ? plan->settings[BF_SET_BLOCK] : 0;
    const int set_at_once = is_first_step ? plan->settings[BF_SET_BLOCKS_A_MULTIPROCESSOR] : 0;
    const bf_card *card = &plan->card;
    const bf_kernel *kernel = &plan->program->kernels.at[index];
    bf_team *team = &plan->teams[index];
    int most;
    bool knows_clusters;
    BF_TRY(bf_kernel_admit(card, kernel, &most, &knows_clusters));
    if (set_block)
        most = bf_smaller(most, bf_larger(set_block, kernel->sweeps_matrices ? SMALLEST_SPREAD_BLOCK : 0));
    const int fixed_bytes = BF_SHARED_BYTES + kernel->shared_bytes;
    while (most > BF_WARP && fixed_bytes + kernel->shared_bytes_a_thread * most > card->shared_bytes)
        most /= 2;
    int64_t useful_threads = plan->values[kernel->useful_threads];
    if (kernel->rounds) {
        *team = passing_team(card, useful_threads, kernel->rounds, most, set_block);
        return BF_OK;
    }
    if (kernel->sweeps_matrices && !set_block)
        most = spread_block_size(card, useful_threads / 2, most);
    bool meets = kernel->cooperative || (kernel->sweeps_matrices && bf_plan_launch_header(plan)->can_meet);
    int least = kernel->sweeps_matrices || set_block ? most : BF_WARP;
    for (int i = 0; i < plan->program->layouts.count && useful_threads > 0; i++) {
        int64_t chunks = bf_plan_matrix(plan, &plan->program->layouts.at[i])->layout.long_rows.chunk_count;
        useful_threads = bf_larger(useful_threads, chunks * BF_WARP);
        meets |= chunks > 0;
    }
    if (kernel->can_share_slices)
        BF_TRY(choose_sharing_team(plan, kernel, most, meets, team));
    if (team->blocks)
        return BF_OK;
    const bool keeps_rows_near = is_first_step && plan->program->near.count > 0 &&
                                 !plan->links; /* nothing on chip outlives a launch */

    /* One block has the cheapest barriers. */
    *team = (bf_team){
        .blocks = 1, .threads = block_size(useful_threads, least, most), .shared_bytes = BF_SHARED_BYTES};
    if (useful_threads > most && (!meets || card->can_cooperate)) {
        team->threads = block_size(bf_divide_up(useful_threads, card->multiprocessors),
                                   bf_larger(least, SMALLEST_SPREAD_BLOCK), most);
        int at_once;
        BF_TRY(count_at_once(kernel, team, &at_once));
        if (at_once == 0)
            return bf_fail(BF_CUDA_ERROR, "a block of %s does not fit on this device", kernel->name);
        const int wanted = set_at_once ? set_at_once : keeps_rows_near ? 1 : at_once;
        team->blocks = bf_smaller(bf_divide_up(useful_threads, team->threads),
                                  (kernel->sweeps_matrices ? 1 : wanted) * card->multiprocessors);
        team->cooperative = meets && team->blocks > 1;
    }
    team->shared_bytes += kernel->shared_bytes + kernel->shared_bytes_a_thread * team->threads;
    if (team->shared_bytes > card->shared_bytes)
        return bf_fail(BF_CUDA_ERROR, "a block of %s needs more shared memory than this device has",
                       kernel->name);
    if (keeps_rows_near)
        keep_rows_near(plan, team);
    return set_at_once ? drop_if_crowded(card, kernel, team) : BF_OK;
}

static bf_sweep_plan *sweep_plan(const bf_plan *plan, const bf_sweep_use *use) {
    return (bf_sweep_plan *)(plan->creation_arguments + use->offset);
}

void bf_plan_sweeps(bf_plan *plan) {
    const bf_sweep_use *uses = plan->program->sweeps.at;
    for (int i = 0; i < plan->program->sweeps.count; i++) {
        const bf_sweep_use *use = &uses[i];
        const bf_team *team = &plan->teams[use->kernel];
        int64_t size[BF_SWEEP_SIZES];
        for (int k = 0; k < BF_SWEEP_SIZES; k++)
            size[k] = plan->values[use->sizes[k]];
        if (use->counted_by >= 0)
            size[BF_SWEEP_COLUMNS] =
                sweep_plan(plan, &uses[use->counted_by])->partial_count[use->counted_axis];
        *sweep_plan(plan, use) = bf_plan_sweep(
            use->kind, bf_shape_of_sweep(size[0], size[1], size[2], size[3], size[4], size[5]),
            (bf_sweep_team){team->blocks, team->threads, bf_plan_launch_header(plan)->can_meet});
    }
}
