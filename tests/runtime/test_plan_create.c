/* The kernel here only shows what it was given, and each test changes the program to suit it. */
#include "support.h"

#include <stdio.h>

typedef struct arguments {
    bf_launch launch;
    long long n, left, right;
    float weight;
    bool flag;
    int choice;
    const float *table;
    double *buffer;
} arguments;

static arguments seen;
static float table_seen[2]; /* the plan's copy is gone when the test looks */
static bf_emulator_place team;

static void observe(const arguments *a) {
    seen = *a;
    if (a->n == COUNT(table_seen))
        memcpy(table_seen, a->table, sizeof table_seen);
    team = *bf_emulator_where();
    if (a->choice < 0)
        record_failure(&a->launch, 1, 0, a->choice);
}

#define AT(member) .offset = offsetof(arguments, member)

/* Of the formulas, and the first three of the parameters too. */
enum { N, LEFT, RIGHT, RESULT, ZERO, ONE };
enum { WEIGHT = RIGHT + 1, FLAG, CHOICE, TABLE_ARRAY };

static const bf_parameter creation[] = {
    [N] = {"n", BF_PARAMETER_SIZE, AT(n)},
    [LEFT] = {"left", BF_PARAMETER_SCALAR, BF_INT, .read = true, AT(left)},
    [RIGHT] = {"right", BF_PARAMETER_SCALAR, BF_INT, .read = true, AT(right)},
    [WEIGHT] = {"weight", BF_PARAMETER_SCALAR, BF_F32, .read = true, AT(weight)},
    [FLAG] = {"flag", BF_PARAMETER_SCALAR, BF_BOOL, .read = true, AT(flag)},
    [CHOICE] = {"choice", BF_PARAMETER_SCALAR, BF_ENUM, .read = true, AT(choice)},
    [TABLE_ARRAY] = {"table", BF_PARAMETER_VECTOR, BF_F32, .read = true, .rows = N, .cols = ONE, AT(table)},
};
static const bf_check checks[] = {
    {BF_OUT_OF_RANGE, "sizes differ", {"result", "zero"}},
    {BF_OUT_OF_RANGE, "no such choice", {NULL, "choice"}},
};
static const bf_buffer buffers[] = {{BF_F64, RIGHT, AT(buffer)}};
static const bf_step prepare[] = {{.kind = BF_STEP_LAUNCH}};

static bf_formula formulas[] = {
    [N] = {BF_FORMULA_ARGUMENT, N, 0},         [LEFT] = {BF_FORMULA_ARGUMENT, LEFT, 0},
    [RIGHT] = {BF_FORMULA_ARGUMENT, RIGHT, 0}, [RESULT] = {BF_FORMULA_ADD, LEFT, RIGHT},
    [ZERO] = {BF_FORMULA_CONSTANT, 0, 0},      [ONE] = {BF_FORMULA_CONSTANT, 1, 0},
};
static bf_kernel kernel;
static bf_program program;
static bf_argument given[COUNT(creation)];

static int set_up(void **state) {
    (void)state;
    formulas[RESULT].op = BF_FORMULA_ADD;
    kernel = (bf_kernel){"observe", observe, 1024, .cooperative = true, .useful_threads = LEFT};
    program = (bf_program){
        BF_ABI_VERSION,
        "probe",
        sizeof(arguments),
        .frame_bytes = 24,
        .formulas = TABLE(formulas),
        .creation = TABLE(creation),
        .checks = TABLE(checks),
        .kernels = {1, &kernel},
        .prepare = TABLE(prepare),
    };
    memset(given, 0, sizeof given);
    return 0;
}

#define WITH_PROGRAM(name) cmocka_unit_test_setup_teardown(name, set_up, free_copies_and_find_leaks)

static bf_status create(int64_t left, int64_t right) {
    bf_plan *plan;
    given[LEFT].integer = left;
    given[RIGHT].integer = right;
    bf_status status = bf_plan_create(&plan, &program, given, NULL);
    assert_int_equal(plan != NULL, status == BF_OK);
    bf_plan_destroy(plan);
    return status;
}

static void use_buffer(void) {
    program.buffers.count = COUNT(buffers);
    program.buffers.at = buffers;
}

static void require_result(const bf_requirement *requirement) {
    program.requirements.count = 1;
    program.requirements.at = requirement;
}

TEST(the_version_is_checked_before_all_else) {
    program = (bf_program){.abi_version = BF_ABI_VERSION + 1};
    assert_int_equal(create(0, 0), BF_VERSION_MISMATCH);
}

TEST(kernels_get_each_argument_in_its_own_type) {
    given[N].integer = 2;
    given[WEIGHT].real = 0.1;
    given[FLAG].integer = 256;
    given[CHOICE].integer = 3;
    given[TABLE_ARRAY].pointer = ON_DEVICE(float, 1, 2, 3) + 1;
    assert_ok(create(-5, INT64_MAX));
    assert_int_equal(seen.n, 2);
    assert_int_equal(seen.left, -5);
    assert_int_equal(seen.right, INT64_MAX);
    assert_true(seen.weight == 0.1f && seen.flag && seen.choice == 3);
    assert_memory_equal(table_seen, ((float[]){2, 3}), sizeof table_seen);
}

TEST(sizes_and_setup_arrays_are_checked) {
    given[N].integer = -1;
    assert_refused(create(0, 0), "probe_create: n is -1, but a size must be from 0 to 2147483647");
    given[N].integer = 2147483648;
    assert_refused(create(0, 0), "probe_create: n is 2147483648, but a size must be from 0 to 2147483647");
    given[N].integer = 1;
    assert_refused(create(0, 0), "probe_create: table is NULL");
    given[TABLE_ARRAY].pointer = &(float){1};
    assert_refused(create(0, 0), "probe_create: table is a host pointer, but must point to device memory");
}

TEST(the_shapes_of_call_arrays_are_checked_at_create) {
    const bf_parameter matrix = {"A", BF_PARAMETER_MATRIX, .rows = LEFT, .cols = RESULT};
    program.call.count = 1;
    program.call.at = &matrix;
    assert_refused(create(-1, 2),
                   "probe_create: A would have -1 rows, but a size must be from 0 to 2147483647");
    assert_refused(create(1, INT32_MAX),
                   "probe_create: A would have 2147483648 columns, but a size must be from 0 to 2147483647");
}

/* A failed requirement shows the value. */
static void assert_formula(bf_formula_op op, int64_t left, int64_t right, long long expected) {
    require_result(&(bf_requirement){BF_EQUAL, RESULT, ZERO, 0});
    formulas[RESULT].op = op;
    char words[100];
    snprintf(words, sizeof words, "probe_create: sizes differ (result = %lld, zero = 0)", expected);
    if (expected == 0)
        assert_ok(create(left, right));
    else
        assert_refused(create(left, right), words);
}

TEST(formulas_round_down) {
    assert_formula(BF_FORMULA_ADD, 7, -9, -2);
    assert_formula(BF_FORMULA_MUL, 46341, 46341, 2147488281);
    assert_formula(BF_FORMULA_MIN, 7, -9, -9);
    assert_formula(BF_FORMULA_MAX, 7, -9, 7);
    assert_formula(BF_FORMULA_MULTIPROCESSORS, 0, 0, 4);
    const int divisions[][4] = {{7, 2, 3, 1},   {-7, 2, -4, 1}, {7, -2, -4, -1}, {-7, -2, 3, -1},
                                {-6, 2, -3, 0}, {7, -1, -7, 0}, {7, 0, 0, 0}};
    for (int i = 0; i < COUNT(divisions); i++) {
        assert_formula(BF_FORMULA_DIV, divisions[i][0], divisions[i][1], divisions[i][2]);
        assert_formula(BF_FORMULA_MOD, divisions[i][0], divisions[i][1], divisions[i][3]);
    }
    assert_formula(BF_FORMULA_MOD, INT64_MIN, -1, 0);
}

TEST(overflow_is_refused) {
    const bf_formula_op ops[] = {BF_FORMULA_ADD, BF_FORMULA_MUL, BF_FORMULA_DIV};
    for (int i = 0; i < COUNT(ops); i++) {
        formulas[RESULT].op = ops[i];
        assert_refused(create(INT64_MIN, -1),
                       "probe_create: the sizes are too large: a formula of them overflows 64 bits");
    }
}

TEST(a_bound_may_be_met_but_not_passed) {
    require_result(&(bf_requirement){BF_AT_MOST, RESULT, ZERO, 0});
    assert_ok(create(-1, 0));
    assert_ok(create(0, 0));
    assert_refused(create(1, 0), "probe_create: sizes differ (result = 1, zero = 0)");
}

static void assert_team(int most_threads, int64_t useful_threads, int blocks, int threads) {
    kernel.most_threads = most_threads;
    assert_ok(create(useful_threads, 0));
    assert_int_equal(team.blocks.x, blocks);
    assert_int_equal(team.threads.x, threads);
}

TEST(teams_grow_with_the_work_until_the_card_is_full) {
    assert_team(1024, 0, 1, 32);
    assert_team(1024, 33, 1, 64);
    assert_team(1024, 128, 1, 128);
    assert_team(1024, 129, 2, 128);
    assert_team(64, 129, 3, 64);
    assert_team(1024, INT64_MAX, 4, 128);
}

TEST(the_plan_owns_zeroed_state_and_its_buffers) {
    bf_plan *plan;
    use_buffer();
    given[RIGHT].integer = 3;
    assert_ok(bf_plan_create(&plan, &program, given, NULL));
    assert_int_equal(*seen.launch.barrier, 0);
    assert_doubles(seen.launch.frame, 0, 0, 0);
    assert_int_equal(seen.launch.barrier[BF_STAMP_WORD], 0);
    assert_memory_equal(seen.launch.mail, (char[BF_MAIL_BYTES_A_BLOCK]){0}, BF_MAIL_BYTES_A_BLOCK);
    assert_true(isnan(seen.buffer[2]));
    bf_plan_destroy(plan);

    assert_ok(create(0, -1));
    assert_null(seen.buffer);
}

TEST(a_buffer_too_large_for_the_card_or_for_size_t_gives_a_status) {
    use_buffer();
    assert_int_equal(create(0, (int64_t)1 << 40), BF_OUT_OF_MEMORY);
    assert_int_equal(create(0, (int64_t)1 << 61), BF_OUT_OF_MEMORY);
    assert_int_equal(cudaGetLastError(), cudaSuccess);
}

TEST(a_failure_in_preparation_fails_the_create) {
    given[CHOICE].integer = -4;
    assert_fails(create(0, 0), BF_OUT_OF_RANGE, "probe_create: no such choice (choice = -4)");
}

TEST(nothing_leaks_whichever_allocation_fails) {
    use_buffer();
    int failures = 0;
    for (;; failures++) {
        bf_emulator_fail_allocation(failures + 1);
        bf_status status = create(0, 10);
        assert_int_equal(bf_emulator_live_allocations(), 0);
        if (status == BF_OK)
            break;
        assert_int_equal(status, BF_OUT_OF_MEMORY);
    }
    bf_emulator_fail_allocation(0);
    assert_int_equal(failures, 3); /* device memory, pinned memory and an event */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_PROGRAM(the_version_is_checked_before_all_else),
        WITH_PROGRAM(kernels_get_each_argument_in_its_own_type),
        WITH_PROGRAM(sizes_and_setup_arrays_are_checked),
        WITH_PROGRAM(the_shapes_of_call_arrays_are_checked_at_create),
        WITH_PROGRAM(formulas_round_down),
        WITH_PROGRAM(overflow_is_refused),
        WITH_PROGRAM(a_bound_may_be_met_but_not_passed),
        WITH_PROGRAM(teams_grow_with_the_work_until_the_card_is_full),
        WITH_PROGRAM(the_plan_owns_zeroed_state_and_its_buffers),
        WITH_PROGRAM(a_buffer_too_large_for_the_card_or_for_size_t_gives_a_status),
        WITH_PROGRAM(a_failure_in_preparation_fails_the_create),
        WITH_PROGRAM(nothing_leaks_whichever_allocation_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
