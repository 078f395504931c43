/* The beginning and the end of a plan. */
#include "loops.h"
#include "sparse/sparse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bf_status allocate_tables(bf_plan *plan) {
    const bf_program *program = plan->program;
    plan->values = bf_host_table(program->formulas.count, sizeof *plan->values);
    plan->teams = bf_host_table(program->kernels.count, sizeof *plan->teams);
    plan->matrices = bf_host_table(program->creation.count, sizeof *plan->matrices);
    plan->operators = bf_host_table(program->creation.count, sizeof *plan->operators);
    plan->roundings = bf_host_table(program->layouts.count, sizeof *plan->roundings);
    plan->regions = bf_host_table(program->call.count, sizeof *plan->regions);
    plan->first_rows = bf_host_table(plan->card.multiprocessors + 1, sizeof *plan->first_rows);
    plan->creation_arguments = bf_host_table(program->argument_bytes, 1);
    plan->call_arguments = bf_host_table(program->argument_bytes, 1);
    bool allocated = plan->values && plan->teams && plan->matrices && plan->operators && plan->roundings &&
                     plan->regions && plan->first_rows && plan->creation_arguments && plan->call_arguments;
    return allocated ? BF_OK : bf_out_of_host_memory();
}

static bf_status choose_teams(bf_plan *plan, cudaStream_t stream, bool *fits) {
    const bf_program *program = plan->program;
    *fits = true;
    bf_plan_launch_header(plan)->multiprocessors = plan->card.multiprocessors;
    bf_plan_launch_header(plan)->can_meet = bf_dense_sweeps_meet(plan);
    for (int i = 0; i < program->kernels.count; i++) {
        bool is_first_step = program->steps.count > 0 && program->steps.at[0].operand == i;
        BF_TRY(is_first_step && program->team != BF_TEAM_STREAMING
                   ? bf_choose_resident_team(plan, i, stream)
                   : bf_choose_streaming_team(plan, i, is_first_step));
        *fits &= plan->teams[i].blocks > 0;
        if (*fits && is_first_step && program->team == BF_TEAM_STREAMING)
            bf_make_room_for_turns(plan, &plan->teams[i]);
    }
    return BF_OK;
}

/* Of those that meet. */
static int most_blocks(const bf_plan *plan) {
    int most = 1;
    for (int i = 0; i < plan->program->kernels.count; i++)
        if ((plan->teams[i].cooperative || plan->teams[i].is_cluster) && plan->teams[i].blocks > most)
            most = plan->teams[i].blocks;
    return most;
}

static bool is_setup_array(const bf_parameter *parameter) {
    return parameter->kind == BF_PARAMETER_VECTOR || parameter->kind == BF_PARAMETER_PACKED ||
           parameter->kind == BF_PARAMETER_MATRIX || parameter->kind == BF_PARAMETER_STRIDED;
}

/* Returns how many pieces it added. */
static int list_program_pieces(bf_plan *plan, bf_piece *pieces) {
    const bf_program *program = plan->program;
    int count = 0;
    for (int i = 0; i < program->buffers.count; i++) {
        const bf_buffer *buffer = &program->buffers.at[i];
        if (plan->values[buffer->count] >= 0)
            pieces[count++] = (bf_piece){plan->creation_arguments + buffer->offset,
                                         plan->values[buffer->count], bf_type_bytes(buffer->type)};
    }
    for (int i = 0; i < program->creation.count; i++) {
        const bf_parameter *parameter = &program->creation.at[i];
        if (is_setup_array(parameter))
            pieces[count++] = (bf_piece){plan->creation_arguments + parameter->offset,
                                         plan->values[parameter->rows] * plan->values[parameter->cols],
                                         bf_type_bytes(parameter->type)};
    }
    for (int i = 0; i < program->layouts.count; i++) {
        bf_matrix_argument *matrix = bf_plan_matrix(plan, &program->layouts.at[i]);
        int64_t sums = (int64_t)program->layouts.at[i].products * matrix->layout.long_rows.chunk_count;
        pieces[count++] = (bf_piece){&matrix->chunk_sums, sums, program->layouts.at[i].sum_bytes};
        pieces[count++] = (bf_piece){&matrix->prepared_version, 1, sizeof *matrix->prepared_version};
    }
    return count + bf_list_rounded_pieces(plan, pieces + count);
}

static bf_status allocate_device_memory(bf_plan *plan) {
    const bf_program *program = plan->program;
    bf_launch *launch = bf_plan_launch_header(plan);
    const bf_piece own[] = {
        {&launch->barrier, BF_STAMP_WORD + 1, sizeof *launch->barrier},
        {&launch->mail, most_blocks(plan), BF_MAIL_BYTES_A_BLOCK},
        {&launch->frame, program->frame_bytes, 1},
        {&launch->first_row, most_blocks(plan) + 1, sizeof *launch->first_row},
        {&plan->staging, program->call.count, sizeof *plan->staging},
    };
    int count = sizeof own / sizeof *own;
    bf_piece *pieces = bf_host_table(count + program->buffers.count + program->creation.count +
                                         (2 + BF_VALUE_ARRAYS) * program->layouts.count,
                                     sizeof *pieces);
    if (!pieces)
        return bf_out_of_host_memory();
    memcpy(pieces, own, sizeof own);
    bf_status status =
        bf_storage_allocate(&plan->storage, pieces, count + list_program_pieces(plan, pieces + count));
    free(pieces);
    return status;
}

static bf_status fill_device_memory(bf_plan *plan, const bf_argument *arguments, cudaStream_t stream) {
    const bf_program *program = plan->program;
    const bf_launch *launch = bf_plan_launch_header(plan);
    cudaError_t error =
        cudaMemsetAsync(launch->barrier, 0, (BF_STAMP_WORD + 1) * sizeof *launch->barrier, stream);
    if (!error)
        error = cudaMemsetAsync(launch->mail, 0, (size_t)most_blocks(plan) * BF_MAIL_BYTES_A_BLOCK, stream);
    if (!error)
        error = cudaMemsetAsync(launch->frame, 0, program->frame_bytes, stream);
    if (!error && program->team != BF_TEAM_STREAMING)
        error =
            cudaMemcpyAsync((void *)launch->first_row, plan->first_rows,
                            (plan->teams[program->steps.at[0].operand].blocks + 1) * sizeof *plan->first_rows,
                            cudaMemcpyDefault, stream);
    for (const bf_buffer *buffer = program->buffers.at;
         !error && buffer < program->buffers.at + program->buffers.count; buffer++)
        if (buffer->cleared)
            error = cudaMemsetAsync(*(void **)(plan->creation_arguments + buffer->offset), 0,
                                    plan->values[buffer->count] * bf_type_bytes(buffer->type), stream);
    for (int i = 0; !error && i < program->layouts.count; i++) {
        const bf_matrix_argument *matrix = bf_plan_matrix(plan, &program->layouts.at[i]);
        if (matrix->state)
            error = cudaMemcpyAsync(matrix->prepared_version, &matrix->state->version,
                                    sizeof *matrix->prepared_version, cudaMemcpyDefault, stream);
    }
    BF_TRY(bf_cuda(error, "set up the plan's memory"));
    for (int i = 0; i < program->creation.count; i++)
        if (is_setup_array(&program->creation.at[i]))
            BF_TRY(bf_copy_setup_array(plan, &program->creation.at[i], &arguments[i], stream));
    return BF_OK;
}

static bf_status allocate_report(bf_plan *plan) {
    size_t bytes = sizeof(bf_report) + plan->program->call.count * sizeof(bf_scalar_slot);
    void *report;
    BF_TRY(bf_cuda(cudaHostAlloc(&report, bytes, cudaHostAllocMapped), "allocate pinned memory"));
    plan->report = memset(report, 0, bytes);
    bf_plan_launch_header(plan)->failure = &plan->report->failure;
    return BF_OK;
}

/* In half storage a diagonal and its mirror read the same values, so they go side by side, for the caches. */
static void order_for_products(bf_diagonals *diagonals) {
    for (int next = 1; next < diagonals->count && diagonals->mask_bytes == 0; next++) {
        int offset = diagonals->offset[next], at = next;
        long long start = diagonals->start[next];
        for (; at > 0 && abs(diagonals->offset[at - 1]) > abs(offset); at--) {
            diagonals->offset[at] = diagonals->offset[at - 1];
            diagonals->start[at] = diagonals->start[at - 1];
        }
        diagonals->offset[at] = offset;
        diagonals->start[at] = start;
    }
    for (int d = diagonals->count; d % BF_BATCH != 0; d++) {
        diagonals->offset[d] = diagonals->offset[d - 1];
        diagonals->start[d] = diagonals->start[d - 1];
    }
}

static bf_status bind_layouts(bf_plan *plan, cudaStream_t stream) {
    enum { NONZERO_BYTES = 6 }; /* with its share of the vectors, in a compact layout */
    for (int i = 0; i < plan->program->layouts.count; i++) {
        const bf_layout_use *use = &plan->program->layouts.at[i];
        bf_matrix_argument *matrix = bf_plan_matrix(plan, use);
        const bf_layout *layout;
        BF_TRY(bf_sparse_layout_of_kind(plan->matrices[use->parameter], use->transposed,
                                        plan->settings[BF_SET_LAYOUT], stream, &layout));
        matrix->layout = *layout;
        if (use->rounded)
            plan->roundings[i] = bf_sparse_rounding(plan->matrices[use->parameter], layout);
        order_for_products(&matrix->layout.diagonals);
        matrix->state = bf_sparse_state(plan->matrices[use->parameter]);
        matrix->outgrows_cache =
            bf_sparse_nonzeros(plan->matrices[use->parameter]) > plan->card.cache_bytes / NONZERO_BYTES;
        plan->matrices_change |= matrix->state != NULL;
    }
    return BF_OK;
}

static bf_status bind_patterns(bf_plan *plan) {
    for (int i = 0; i < plan->program->patterns.count; i++) {
        const bf_pattern_use *use = &plan->program->patterns.at[i];
        const bf_pattern *pattern = bf_sparse_pattern(plan->matrices[use->parameter], use->transposed);
        if (!pattern)
            return BF_REFUSE("the script calls with_values on %s, so create that with BF_KEEP_PATTERN",
                             plan->program->creation.at[use->parameter].name);
        memcpy(plan->creation_arguments + use->offset, pattern, sizeof *pattern);
    }
    return BF_OK;
}

static bool needs_graph(const bf_program *program) {
    for (int i = 0; i < program->steps.count && program->exchanges.count == 0; i++)
        if (program->steps.at[i].kind != BF_STEP_LAUNCH)
            return true;
    return false;
}

bf_ranks *bf_ranks_of(const bf_program *program, const bf_argument *arguments) {
    const bool is_distributed =
        program->creation.count > 0 && program->creation.at[0].kind == BF_PARAMETER_RANKS;
    return is_distributed ? (bf_ranks *)arguments[0].pointer : NULL;
}

static bf_status take_problem(bf_plan *plan, const bf_argument *arguments, cudaStream_t stream) {
    BF_TRY(bf_card_query(&plan->card));
    BF_TRY(bf_links_begin(plan, bf_ranks_of(plan->program, arguments)));
    BF_TRY(bf_refuse_capture(stream));
    BF_TRY(allocate_tables(plan));
    BF_TRY(bf_formulas_evaluate(plan, arguments));
    return bf_bind_creation(plan, arguments);
}

static bool can_have_layouts(const bf_plan *plan) {
    for (int i = 0; i < plan->program->layouts.count && plan->settings[BF_SET_LAYOUT]; i++)
        if (!bf_sparse_has_other_layouts(plan->matrices[plan->program->layouts.at[i].parameter]))
            return false;
    return true;
}

/* Whatever it leaves behind on failure, bf_plan_destroy can free. */
static bf_status build(bf_plan *plan, const bf_argument *arguments, cudaStream_t stream, bool *fits) {
    BF_TRY(take_problem(plan, arguments, stream));
    if (!can_have_layouts(plan))
        return BF_OK;
    BF_TRY(bind_layouts(plan, stream));
    BF_TRY(bind_patterns(plan));
    BF_TRY(choose_teams(plan, stream, fits));
    if (!*fits)
        return BF_OK;
    bf_plan_sweeps(plan);
    BF_TRY(allocate_device_memory(plan));
    bf_use_rounded_values(plan);
    BF_TRY(fill_device_memory(plan, arguments, stream));
    BF_TRY(allocate_report(plan));
    memcpy(plan->call_arguments, plan->creation_arguments, plan->program->argument_bytes);
    bf_plan_launch_header(plan)->resumes = plan->program->exchanges.count == 0;

    cudaEvent_t event;
    BF_TRY(bf_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event"));
    plan->enqueued = event;
    if (plan->links) /* the rest is collective */
        return BF_OK;
    plan->has_graph = needs_graph(plan->program) && !plan->uncapturable;
    if (plan->has_graph)
        BF_TRY(bf_loops_create(plan));

    BF_TRY(bf_launch_preparation(plan, stream));
    bf_plan_launch_header(plan)->prepares_again = true;
    BF_TRY(bf_cuda(cudaStreamSynchronize(stream), "prepare the plan"));
    return bf_plan_take_failure(plan);
}

static bf_plan *new_plan(const bf_program *program, const bf_decision *decision) {
    static const int no_settings[BF_SETTING_COUNT];
    bf_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return NULL;
    plan->program = program;
    plan->decision = decision;
    plan->settings = decision ? decision->settings : no_settings;
    atomic_flag_clear(&plan->busy);
    return plan;
}

/* Leaves the result NULL if the program, or the decision, is not for this problem. */
static bf_status create(bf_plan **result, const bf_program *program, const bf_decision *decision,
                        const bf_argument *arguments, cudaStream_t stream) {
    const int team = decision ? decision->settings[BF_SET_TEAM] : 0;
    if (program->alternative && team != 1 + BF_TEAM_STREAMING)
        BF_TRY(create(result, program->alternative, decision, arguments, stream));
    if (*result || (program->team == BF_TEAM_STREAMING && team > 1 + BF_TEAM_STREAMING))
        return BF_OK;
    bf_plan *plan = new_plan(program, decision);
    if (!plan)
        return bf_out_of_host_memory();
    bool fits = false;
    bf_status status = build(plan, arguments, stream, &fits);
    if (status == BF_OK && fits)
        *result = plan;
    else
        bf_plan_destroy(plan);
    return status;
}

/* Whatever goes wrong with the choice, the default gets its turn; and fails too, if the caller is at fault.
 */
static bf_status create_tuned(bf_plan **result, const bf_program *program, const bf_argument *arguments,
                              cudaStream_t stream) {
    bf_plan *probe = new_plan(program, NULL);
    if (!probe)
        return bf_out_of_host_memory();
    const bf_decision *leaf = NULL;
    if (take_problem(probe, arguments, stream) != BF_OK || bf_decide(probe, stream, &leaf) != BF_OK)
        snprintf(probe->tuning, sizeof probe->tuning, "default, as the problem could not be measured");
    if (leaf) {
        const bf_program *chosen = program;
        for (int i = 0; i < leaf->build; i++)
            chosen = chosen->tuned;
        create(result, chosen, leaf, arguments, stream);
        snprintf(probe->tuning, sizeof probe->tuning,
                 *result ? "%s" : "default, as %s does not fit this problem", leaf->words);
    }
    const bf_status status = *result ? BF_OK : create(result, program, NULL, arguments, stream);
    if (*result)
        memcpy((*result)->tuning, probe->tuning, sizeof probe->tuning);
    bf_plan_destroy(probe);
    return status;
}

bf_status bf_plan_create(bf_plan **plan, const bf_program *program, const bf_argument *arguments,
                         cudaStream_t stream) {
    if (plan)
        *plan = NULL;
    /* In a program of another version, even the name may be somewhere else. */
    if (program->abi_version != BF_ABI_VERSION)
        return bf_fail(BF_VERSION_MISMATCH,
                       "the code was generated for version %d of the runtime, and this is version %d",
                       program->abi_version, BF_ABI_VERSION);
    bf_status status = !plan                  ? BF_REFUSE("the place for the plan is NULL")
                       : program->trees.count ? create_tuned(plan, program, arguments, stream)
                                              : create(plan, program, NULL, arguments, stream);
    status = bf_links_connect(plan, bf_ranks_of(program, arguments), status, arguments, stream);
    return bf_blame(status, program->name, "_create");
}

void bf_plan_destroy(bf_plan *plan) {
    if (!plan)
        return;
    bf_plan_drain(plan);
    bf_loops_destroy(plan);
    bf_links_destroy(plan);
    if (plan->enqueued)
        cudaEventDestroy(plan->enqueued);
    bf_storage_free(&plan->storage);
    if (plan->report)
        cudaFreeHost(plan->report);
    for (int i = 0; plan->matrices && i < plan->program->creation.count; i++)
        bf_sparse_destroy(plan->matrices[i]);
    free(plan->values);
    free(plan->teams);
    free(plan->matrices);
    free(plan->operators);
    free(plan->roundings);
    free(plan->regions);
    free(plan->first_rows);
    free(plan->creation_arguments);
    free(plan->call_arguments);
    free(plan);
}
