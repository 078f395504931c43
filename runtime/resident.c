/* The team of a kernel that keeps its problem on chip: the smallest that has little work for each block,
   since a block's barriers are quicker than a cluster's, and those than the grid's. */
#include "plan_state.h"
#include "sparse/sparse.h"

#include <stdlib.h>

/* Work is counted in nonzeros. */
enum {
    WORK_OF_A_ROW = 4,
    WORK_ON_A_DIAGONAL = 2,      /* which is not cached */
    MOST_WORK_ALONE = 6000,      /* for one block */
    MOST_WORK_IN_CLUSTER = 3500, /* for each of its blocks */
    LEAST_WORK_IN_GRID = 500,    /* likewise */
    MOST_WORK_IN_GRID = 26000,
    MOST_WORK_A_THREAD = 8, /* in half a block, whose barriers are quicker */
    SMALLEST_CACHE = 128,
};

typedef struct workload {
    cudaStream_t stream;
    int64_t rows, slices, total;
    int64_t most_slices_a_block;
    int64_t *before; /* for each slice of rows, and one more */
} workload;

static int64_t nonzeros_of(const bf_plan *plan, const bf_layout_use *use) {
    return use->products > 0 ? bf_sparse_nonzeros(plan->matrices[use->parameter]) : 0;
}

static bf_status add_matrix_work(workload *work, const bf_layout *layout) {
    int64_t count = bf_divide_up(layout->rows, BF_WARP) + 1;
    bf_slice *slices = malloc(count * sizeof *slices);
    if (!slices)
        return bf_fail(BF_OUT_OF_MEMORY, "cannot allocate host memory");
    cudaError_t error = cudaMemcpyAsync(slices, layout->slices.slice, count * sizeof *slices,
                                        cudaMemcpyDefault, work->stream);
    if (!error)
        error = cudaStreamSynchronize(work->stream);
    for (int64_t i = 0; !error && i <= work->slices; i++)
        work->before[i] += slices[bf_smaller(i, count - 1)].first_value;
    free(slices);
    return bf_cuda(error, "read a matrix's slices");
}

static bf_status measure_slices(const bf_plan *plan, workload *work) {
    for (int64_t i = 0; i <= work->slices; i++)
        work->before[i] = i * BF_WARP * WORK_OF_A_ROW;
    for (int i = 0; i < plan->program->layouts.count; i++) {
        const bf_layout_use *use = &plan->program->layouts.at[i];
        const bf_layout *layout = &bf_plan_matrix(plan, use)->layout;
        if (use->cached && layout->slices.slice)
            BF_TRY(add_matrix_work(work, layout));
    }
    return BF_OK;
}

/* Fills each block up to `limit`, and returns how many blocks that takes. */
static int pack_slices(const workload *work, int64_t limit, int most_blocks, unsigned *first_rows) {
    int blocks = 0;
    for (int64_t first = 0, end = 0; end < work->slices || blocks == 0; first = end) {
        if (blocks == most_blocks)
            return most_blocks + 1;
        for (end = bf_smaller(first + 1, work->slices);
             end < bf_smaller(work->slices, first + work->most_slices_a_block) &&
             work->before[end + 1] - work->before[first] <= limit;)
            end++;
        first_rows[++blocks] = end * BF_WARP;
    }
    return blocks;
}

/* Shares the rows out by work, so that the busiest block has the least that it can. */
static int share_rows(const workload *work, int most_blocks, unsigned *first_rows) {
    int64_t low = 0, high = work->before[work->slices];
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (pack_slices(work, middle, most_blocks, first_rows) <= most_blocks)
            high = middle;
        else
            low = middle + 1;
    }
    return pack_slices(work, high, most_blocks, first_rows);
}

static bf_place take(bf_team *team, int64_t count, int64_t element_bytes) {
    bf_place place = {team->shared_bytes, count};
    team->shared_bytes += bf_round_up(count * element_bytes, 16);
    return place;
}

/* The matrices share the shared memory, and cache as much as it holds. */
static bool share_memory(bf_plan *plan, bf_team *team) {
    const bf_layout_use *uses = plan->program->layouts.at;
    int count = plan->program->layouts.count;
    int64_t nonzeros = 1;
    team->shared_bytes = BF_SHARED_BYTES;
    for (int i = 0; i < count; i++) {
        bf_plan_matrix(plan, &uses[i])->row_sums = take(team, (int64_t)BF_RESIDENT_ROUNDS * team->threads,
                                                        (int64_t)uses[i].products * uses[i].sum_bytes);
        nonzeros += uses[i].cached ? nonzeros_of(plan, &uses[i]) : 0;
    }
    int64_t room = plan->card.shared_bytes - team->shared_bytes - (int64_t)count * SMALLEST_CACHE;
    for (int i = 0; room >= 0 && i < count; i++) {
        int64_t share = uses[i].cached ? room * nonzeros_of(plan, &uses[i]) / nonzeros / 16 * 16 : 0;
        bf_plan_matrix(plan, &uses[i])->cache = take(team, SMALLEST_CACHE + share, 1);
    }
    return room >= 0;
}

/* 0 where the card has clusters but will not grant them, as when it is shared. */
static int largest_cluster_for(const bf_plan *plan, const bf_kernel *kernel, int threads) {
    cudaLaunchConfig_t config = {.gridDim = {BF_LARGEST_CLUSTER, 1, 1},
                                 .blockDim = {threads, 1, 1},
                                 .dynamicSmemBytes = plan->card.shared_bytes};
    int blocks = 0;
    cudaError_t error =
        cudaFuncSetAttribute(kernel->function, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    if (!error)
        error = cudaOccupancyMaxPotentialClusterSize(&blocks, kernel->function, &config);
    return bf_cuda(error, "find the largest cluster") == BF_OK ? bf_smaller(blocks, BF_LARGEST_CLUSTER) : 0;
}

/* How many blocks a team of this kind would have, or 0 if it is not for this problem. */
static int blocks_for(const bf_plan *plan, bf_team_kind kind, int64_t work, int largest_cluster) {
    bf_team_kind wanted = bf_plan_wanted_team(plan);
    bool forced = wanted == kind;
    int grid = plan->card.can_cooperate ? plan->card.multiprocessors : 0;
    if (!forced && wanted != BF_TEAM_RESIDENT)
        return 0;
    if (kind == BF_TEAM_BLOCK)
        return forced || work <= MOST_WORK_ALONE;
    if (kind == BF_TEAM_CLUSTER)
        return forced || work <= (int64_t)largest_cluster * MOST_WORK_IN_CLUSTER ? largest_cluster : 0;
    return forced ? grid : bf_smaller(grid, bf_divide_up(work, LEAST_WORK_IN_GRID));
}

static int fewest_threads(const bf_plan *plan, const workload *work, const bf_team *team) {
    int half = bf_round_up(team->threads / 2, BF_WARP);
    for (int block = 0; block < team->blocks; block++)
        if (plan->first_rows[block + 1] - plan->first_rows[block] > (unsigned)half)
            return team->threads;
    return work->total <= (int64_t)team->blocks * half * MOST_WORK_A_THREAD ? half : team->threads;
}

static bf_status choose(bf_plan *plan, int index, workload *work) {
    const bf_kernel *kernel = &plan->program->kernels.at[index];
    int threads, largest_cluster = 0;
    bool knows_clusters;
    BF_TRY(bf_kernel_admit(&plan->card, kernel, &threads, &knows_clusters));
    if (plan->settings[BF_SET_BLOCK])
        threads = bf_smaller(threads, plan->settings[BF_SET_BLOCK]);
    work->most_slices_a_block = BF_RESIDENT_ROUNDS * threads / BF_WARP;
    if (work->slices > work->most_slices_a_block * plan->card.multiprocessors)
        return BF_OK;
    work->before = calloc(work->slices + 1, sizeof *work->before);
    if (!work->before)
        return bf_fail(BF_OUT_OF_MEMORY, "cannot allocate host memory");
    if (knows_clusters)
        largest_cluster = largest_cluster_for(plan, kernel, threads);
    BF_TRY(measure_slices(plan, work));
    for (bf_team_kind kind = BF_TEAM_BLOCK; kind <= BF_TEAM_GRID; kind++) {
        int most_blocks = blocks_for(plan, kind, work->total, largest_cluster);
        if (plan->settings[BF_SET_MOST_BLOCKS])
            most_blocks = bf_smaller(most_blocks, plan->settings[BF_SET_MOST_BLOCKS]);
        if (most_blocks == 0 || work->slices > work->most_slices_a_block * most_blocks)
            continue;
        bf_team team = {.blocks = share_rows(work, most_blocks, plan->first_rows), .threads = threads};
        team.threads = plan->settings[BF_SET_BLOCK] ? threads : fewest_threads(plan, work, &team);
        team.is_cluster = kind == BF_TEAM_CLUSTER && team.blocks > 1;
        team.cooperative = kind == BF_TEAM_GRID && team.blocks > 1;
        if (share_memory(plan, &team)) {
            bf_plan_launch_header(plan)->in_cluster = team.is_cluster;
            plan->teams[index] = team;
            break;
        }
    }
    return BF_OK;
}

bf_status bf_choose_resident_team(bf_plan *plan, int index, cudaStream_t stream) {
    const bf_program *program = plan->program;
    workload work = {.stream = stream,
                     .rows = bf_larger(plan->values[program->kernels.at[index].useful_threads], 0)};
    work.slices = bf_divide_up(work.rows, BF_WARP);
    work.total = work.rows * WORK_OF_A_ROW;
    for (int i = 0; i < program->layouts.count; i++) {
        const bf_layout_use *use = &program->layouts.at[i];
        work.total += nonzeros_of(plan, use) *
                      (bf_plan_matrix(plan, use)->layout.diagonals.count ? WORK_ON_A_DIAGONAL : 1);
    }
    if (bf_plan_wanted_team(plan) == BF_TEAM_RESIDENT &&
        (work.total > (int64_t)plan->card.multiprocessors * MOST_WORK_IN_GRID || bf_would_spread(plan)))
        return BF_OK;
    bf_status status = choose(plan, index, &work);
    free(work.before);
    return status;
}
