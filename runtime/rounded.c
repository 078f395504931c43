/* The copies in single precision that a plan keeps of its matrices' values, for f32(A). */
#include "plan_state.h"

int bf_list_rounded_pieces(bf_plan *plan, bf_piece *pieces) {
    int count = 0;
    for (int i = 0; i < plan->program->layouts.count; i++) {
        bf_rounding *rounding = &plan->roundings[i];
        for (int array = 0; array < BF_VALUE_ARRAYS && plan->program->layouts.at[i].rounded; array++)
            pieces[count++] =
                (bf_piece){&rounding->to[array], rounding->count[array], bf_type_bytes(rounding->type) / 2};
    }
    return count;
}

static const void *rounded_place(const bf_rounding *rounding, int array, const void *value) {
    if (!value || !rounding->from[array])
        return value;
    return (char *)rounding->to[array] + ((const char *)value - (const char *)rounding->from[array]) / 2;
}

void bf_use_rounded_values(const bf_plan *plan) {
    for (int i = 0; i < plan->program->layouts.count; i++) {
        const bf_rounding *rounding = &plan->roundings[i];
        bf_layout *layout = &bf_plan_matrix(plan, &plan->program->layouts.at[i])->layout;
        layout->diagonals.data = rounded_place(rounding, BF_DIAGONAL_VALUES, layout->diagonals.data);
        layout->slices.value = rounded_place(rounding, BF_ROW_VALUES, layout->slices.value);
        layout->long_rows.value = rounded_place(rounding, BF_ROW_VALUES, layout->long_rows.value);
    }
}

bf_status bf_round_matrices(const bf_plan *plan, cudaStream_t stream) {
    const bool is_first = !bf_plan_launch_header(plan)->prepares_again;
    for (int i = 0; i < plan->program->layouts.count; i++) {
        const bf_layout_use *use = &plan->program->layouts.at[i];
        const bf_matrix_argument *matrix = bf_plan_matrix(plan, use);
        if (use->rounded && (is_first || matrix->state))
            BF_TRY(bf_round_values(&plan->roundings[i], is_first ? NULL : &matrix->state->version,
                                   matrix->prepared_version, stream));
    }
    return BF_OK;
}
