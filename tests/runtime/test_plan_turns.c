/* What a plan gives to the turns of a forall. The kernel only shows what it got. */
#include "support.h"

typedef struct arguments {
    bf_launch launch;
    long long groups, vector_count, matrix_count, nonzeros;
    long long warps;
    bf_place first, second, matrix;
    bf_pattern pattern;
} arguments;

static arguments seen;

static void observe(const arguments *a) {
    seen = *a;
}

#define AT(member) .offset = offsetof(arguments, member)

enum { GROUPS, VECTOR_COUNT, MATRIX_COUNT, WHOLE_CARD, TWO };
enum { WARPS_A_BLOCK = 4, MANY = 100 }; /* of the emulator, whose blocks have 64 KiB */

static const bf_formula formulas[] = {
    [GROUPS] = {BF_FORMULA_ARGUMENT, GROUPS, 0},
    [VECTOR_COUNT] = {BF_FORMULA_ARGUMENT, VECTOR_COUNT, 0},
    [MATRIX_COUNT] = {BF_FORMULA_ARGUMENT, MATRIX_COUNT, 0},
    [WHOLE_CARD] = {BF_FORMULA_CONSTANT, 1 << 20, 0},
    [TWO] = {BF_FORMULA_CONSTANT, 2, 0},
};
static const bf_parameter sizes[] = {
    {"groups", BF_PARAMETER_SIZE, AT(groups)},
    {"vector_count", BF_PARAMETER_SIZE, AT(vector_count)},
    {"matrix_count", BF_PARAMETER_SIZE, AT(matrix_count)},
};
static const bf_kernel kernels[] = {{"observe", observe, 1024, .useful_threads = WHOLE_CARD}};
static const bf_step steps[] = {{.kind = BF_STEP_LAUNCH}};
static const bf_turn_array arrays[] = {{BF_F64, VECTOR_COUNT, AT(first)},
                                       {BF_F32, VECTOR_COUNT, AT(second)},
                                       {BF_F64, MATRIX_COUNT, AT(matrix)}};

static void run_turns(int64_t groups, int64_t vector_count, int64_t matrix_count) {
    const bf_spread loops[] = {{GROUPS, 0, COUNT(arrays), matrix_count > 0, AT(warps)}};
    const bf_program program = {BF_ABI_VERSION,
                                "turns",
                                sizeof(arguments),
                                .formulas = TABLE(formulas),
                                .creation = TABLE(sizes),
                                .kernels = TABLE(kernels),
                                .steps = TABLE(steps),
                                .spreads = TABLE(loops),
                                .turn_arrays = TABLE(arrays)};
    const bf_argument given[] = {{.integer = groups}, {.integer = vector_count}, {.integer = matrix_count}};
    bf_plan *plan;
    assert_ok(bf_plan_create(&plan, &program, given, NULL));
    assert_ok(bf_plan_run(plan, NULL, NULL));
    bf_plan_destroy(plan);
}

TEST(arrays_follow_each_other_on_whole_words) {
    run_turns(MANY, 5, 25);
    assert_int_equal(seen.warps, WARPS_A_BLOCK);
    assert_int_equal(seen.first.offset, BF_SHARED_BYTES);
    assert_int_equal(seen.first.count, 6);
    assert_int_equal(seen.second.offset, BF_SHARED_BYTES + WARPS_A_BLOCK * 48);
    assert_int_equal(seen.second.count, 8);
    assert_int_equal(seen.matrix.offset, BF_SHARED_BYTES + WARPS_A_BLOCK * (48 + 32));
    assert_int_equal(seen.matrix.count, 26);
}

TEST(warps_are_left_idle_only_while_two_matrices_fit) {
    run_turns(MANY, 40, 1800);
    assert_true(seen.warps == 3 && seen.matrix.count == 1800);
    run_turns(MANY, 40, 2800);
    assert_true(seen.warps == 2 && seen.matrix.count == 2800);
    run_turns(MANY, 40, 5000);
    assert_true(seen.warps == WARPS_A_BLOCK && seen.matrix.count == 0 && seen.first.count == 40);
}

TEST(a_few_turns_have_a_block_each) {
    run_turns(3, 40, 5000);
    assert_true(seen.warps == 1 && seen.matrix.count == 5000);
}

TEST(vectors_take_what_fits_and_leave_no_warp_idle) {
    run_turns(MANY, 1400, 0);
    assert_true(seen.warps == WARPS_A_BLOCK && seen.first.count == 1400 && seen.second.count == 0);
    run_turns(MANY, 2400, 0);
    assert_true(seen.warps == WARPS_A_BLOCK && seen.first.count == 0 && seen.second.count == 2400);
}

TEST(a_pattern_is_kept_in_the_callers_order_if_asked_for) {
    const bf_parameter creation[] = {
        {"A", BF_PARAMETER_SPARSE, BF_F64, .read = true, .rows = TWO, .cols = TWO, AT(nonzeros)}};
    const bf_formula constants[] = {
        [WHOLE_CARD] = formulas[WHOLE_CARD], [TWO] = formulas[TWO], [GROUPS] = {BF_FORMULA_CONSTANT, 0, 0}};
    const bf_pattern_use uses[] = {{0, true, AT(pattern)}};
    const bf_program program = {BF_ABI_VERSION,
                                "turns",
                                sizeof(arguments),
                                .formulas = TABLE(constants),
                                .creation = TABLE(creation),
                                .kernels = TABLE(kernels),
                                .steps = TABLE(steps),
                                .patterns = TABLE(uses)};
    bf_csr csr = {2, 2, 4, (int[]){1, 4, 5}, (int[]){2, 1, 2, 1}, (double[]){1, 2, 3, 4}, .index_base = 1};
    bf_sparse *plain, *kept;
    bf_plan *plan;
    assert_ok(bf_sparse_create_csr(&plain, &csr, NULL));
    assert_refused(bf_plan_create(&plan, &program, &(bf_argument){.pointer = plain}, NULL),
                   "turns_create: the script calls with_values on A, so create that with BF_KEEP_PATTERN");
    bf_sparse_destroy(plain);

    csr.flags = BF_KEEP_PATTERN;
    assert_ok(bf_sparse_create_csr(&kept, &csr, NULL));
    assert_ok(bf_plan_create(&plan, &program, &(bf_argument){.pointer = kept}, NULL));
    bf_sparse_destroy(kept);
    assert_ok(bf_plan_run(plan, NULL, NULL));
    assert_int_equal(seen.nonzeros, 4);
    assert_memory_equal(seen.pattern.row_start, ((int[]){0, 2, 4}), 3 * sizeof(int));
    assert_memory_equal(seen.pattern.column, ((int[]){0, 1, 0, 0}), 4 * sizeof(int));
    assert_memory_equal(seen.pattern.place, ((int[]){1, 3, 0, 2}), 4 * sizeof(int));
    bf_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITHOUT_LEAKS(arrays_follow_each_other_on_whole_words),
        WITHOUT_LEAKS(warps_are_left_idle_only_while_two_matrices_fit),
        WITHOUT_LEAKS(a_few_turns_have_a_block_each),
        WITHOUT_LEAKS(vectors_take_what_fits_and_leave_no_warp_idle),
        WITHOUT_LEAKS(a_pattern_is_kept_in_the_callers_order_if_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
