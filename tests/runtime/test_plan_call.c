/* The program here is: B = alpha*A + x, column by column; total += B[0, 0]; size = m*n. It fails if alpha <
 * 0. */
#include "support.h"

#include <pthread.h>

typedef struct arguments {
    bf_launch launch;
    long long m, n;
    const double *x;
    double alpha;
    const double *A;
    long long lda;
    double *B;
    long long ldb;
    double *total;
    const double *total_before;
    long long *size;
} arguments;

static void (*while_running)(void);

static void scale(const arguments *a) {
    for (long long i = thread_rank(); i < a->m; i += thread_count())
        for (long long j = 0; j < a->n; j++)
            a->B[i + j * a->ldb] = a->alpha * a->A[i + j * a->lda] + a->x[i];
    if (thread_rank() != 0)
        return;
    if (while_running)
        while_running();
    *a->total = NAN; /* must not disturb total_before */
    *a->total = *a->total_before + (a->m > 0 ? a->B[0] : 0);
    if (a->size)
        *a->size = a->m * a->n;
    if (a->alpha < 0)
        record_failure(&a->launch, 0, (long long)a->alpha, 0);
}

#define AT(member) .offset = offsetof(arguments, member)

enum { M, N };
enum { ALPHA, A, B, TOTAL, SIZE };

static const bf_formula formulas[] = {[M] = {BF_FORMULA_ARGUMENT, 0, 0}, [N] = {BF_FORMULA_ARGUMENT, 1, 0}};
static const bf_parameter creation[] = {
    {"m", BF_PARAMETER_SIZE, AT(m)},
    {"n", BF_PARAMETER_SIZE, AT(n)},
    {"x", BF_PARAMETER_VECTOR, BF_F64, .read = true, .rows = M, AT(x)},
};
static const bf_parameter call[] = {
    [ALPHA] = {"alpha", BF_PARAMETER_SCALAR, BF_F64, .read = true, AT(alpha)},
    [A] = {"A", BF_PARAMETER_MATRIX, BF_F64, .read = true, .rows = M, .cols = N, AT(A)},
    [B] = {"B", BF_PARAMETER_MATRIX, BF_F64, .written = true, .rows = M, .cols = N, AT(B)},
    [TOTAL] = {"total", BF_PARAMETER_SCALAR, BF_F64, .read = true, .written = true, AT(total)},
    [SIZE] = {"size", BF_PARAMETER_SCALAR, BF_INT, .written = true, AT(size)},
};
static const bf_check checks[] = {{BF_ASSERTION_FAILED, "scale.blas:3: negative", {"alpha"}}};
static const bf_kernel kernels[] = {{"scale", scale, 128, .useful_threads = M}};
static const bf_step steps[] = {{.kind = BF_STEP_LAUNCH}};
static const bf_program program = {
    BF_ABI_VERSION,
    "scale",
    sizeof(arguments),
    .formulas = TABLE(formulas),
    .creation = TABLE(creation),
    .call = TABLE(call),
    .checks = TABLE(checks),
    .kernels = TABLE(kernels),
    .steps = TABLE(steps),
};

/* A plan for 2 by 2, and valid arguments for _run. */
static bf_plan *plan;
static bf_argument given[COUNT(call)];
static double *x, total;
static int64_t size;

static int set_up(void **state) {
    (void)state;
    x = ON_DEVICE(double, 10, 20, 0, 0);
    total = 100;
    size = -1;
    given[ALPHA] = (bf_argument){.real = 2};
    given[A] = (bf_argument){ON_DEVICE(double, 1, 2, -1, 3, 4), .integer = 3};
    given[B] = (bf_argument){ON_DEVICE(double, 0, 0, 0, 0), .integer = 2};
    given[TOTAL] = (bf_argument){.pointer = &total};
    given[SIZE] = (bf_argument){.pointer = &size};
    return bf_plan_create(&plan, &program, (bf_argument[]){{.integer = 2}, {.integer = 2}, {.pointer = x}},
                          NULL);
}

static int tear_down(void **state) {
    bf_plan_destroy(plan);
    return free_copies_and_find_leaks(state);
}

#define WITH_PLAN(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static bf_status run(void) {
    return bf_plan_run(plan, given, NULL);
}

static void move_scalars_to_device(void) {
    given[TOTAL].pointer = ON_DEVICE(double, 100);
    given[SIZE].pointer = ON_DEVICE(int64_t, -1);
}

TEST(a_plan_describes_its_team) {
    bf_plan_description found;
    assert_ok(bf_plan_describe(plan, &found));
    assert_true(found.team == BF_TEAM_STREAMING && found.blocks == 1 && found.threads == BF_WARP);
    assert_refused(bf_plan_describe(NULL, &found), "bf_plan_describe: the plan is NULL");
    assert_refused(bf_plan_describe(plan, NULL), "bf_plan_describe: the place for the description is NULL");
}

TEST(run_returns_scalars_to_the_host) {
    assert_ok(run());
    assert_doubles(given[B].pointer, 12, 24, 16, 28);
    assert_doubles(&total, 112);
    assert_int_equal(size, 4);

    given[SIZE].pointer = NULL;
    assert_ok(run());
    assert_doubles(&total, 124);
}

TEST(enqueue_leaves_scalars_on_the_device_and_allocates_nothing) {
    move_scalars_to_device();
    bf_emulator_fail_allocation(1);
    assert_ok(bf_plan_enqueue(plan, given, NULL));
    assert_ok(bf_plan_enqueue(plan, given, cudaStreamPerThread));
    assert_ok(bf_plan_wait(plan));
    bf_emulator_fail_allocation(0);
    assert_doubles(given[TOTAL].pointer, 124);
    assert_int_equal(*(const int64_t *)given[SIZE].pointer, 4);
}

TEST(a_failed_run_leaves_the_scalars_and_the_plan_as_they_were) {
    given[ALPHA].real = -3;
    assert_fails(run(), BF_ASSERTION_FAILED, "scale_run: scale.blas:3: negative (alpha = -3)");
    assert_doubles(&total, 100);
    assert_int_equal(size, -1);

    given[ALPHA].real = 1;
    assert_ok(run());
    assert_doubles(&total, 111);
}

TEST(wait_returns_the_first_failure_once) {
    move_scalars_to_device();
    for (int alpha = -2; alpha <= 0; alpha++) {
        given[ALPHA].real = alpha;
        assert_ok(bf_plan_enqueue(plan, given, NULL));
    }
    assert_fails(bf_plan_wait(plan), BF_ASSERTION_FAILED, "scale_wait: scale.blas:3: negative (alpha = -2)");
    assert_ok(bf_plan_wait(plan));
}

TEST(empty_arrays_may_be_null) {
    bf_plan *empty;
    assert_ok(bf_plan_create(&empty, &program, (bf_argument[]){{.integer = 0}, {.integer = 5}, {0}}, NULL));
    given[A] = given[B] = (bf_argument){0};
    assert_ok(bf_plan_run(empty, given, NULL));
    assert_int_equal(size, 0);
    bf_plan_destroy(empty);
}

TEST(bad_arrays_are_refused_by_name) {
    const char *good = given[A].pointer;
    given[A].pointer = NULL;
    assert_refused(run(), "scale_run: A is NULL");
    given[A].pointer = (double[5]){0};
    assert_refused(run(), "scale_run: A is a host pointer, but must point to device memory");
    given[A].pointer = good + 4;
    assert_refused(run(), "scale_run: A is not aligned to its elements of 8 bytes");
    given[A] = (bf_argument){good, .integer = 1};
    assert_refused(run(), "scale_run: the leading dimension of A is 1, less than its 2 rows");
    given[A].integer = INT64_MAX;
    assert_refused(run(), "scale_run: the leading dimension of A is too large: 9223372036854775807");
    assert_doubles(given[B].pointer, 0, 0, 0, 0);
}

TEST(scalars_on_the_wrong_side_are_refused) {
    assert_refused(bf_plan_enqueue(plan, given, NULL),
                   "scale_enqueue: total is a host pointer, but must point to device memory");
    move_scalars_to_device();
    assert_refused(run(), "scale_run: total is a device pointer, but _run returns scalars to the host");
    given[TOTAL].pointer = NULL;
    assert_refused(run(), "scale_run: total is NULL");
    assert_refused(bf_plan_enqueue(plan, given, NULL), "scale_enqueue: total is NULL");
    assert_refused(bf_plan_wait(NULL), "the plan given to _wait is NULL");
}

TEST(another_device_is_refused_but_managed_memory_is_not) {
    void *managed;
    cudaSetDevice(1);
    given[B].pointer = device_copy(NULL, 4 * sizeof(double));
    cudaMallocManaged(&managed, 4 * sizeof(double), cudaMemAttachGlobal);
    assert_refused(run(), "scale_run: the plan is for device 0, but device 1 is current");
    cudaSetDevice(0);
    assert_refused(run(), "scale_run: B is on device 1, not on device 0");
    given[B].pointer = managed;
    assert_ok(run());
    assert_doubles(managed, 12, 24, 16, 28);
    cudaFree(managed);
}

TEST(row_blocks_of_one_matrix_may_be_disjoint_but_not_overlap) {
    double *whole = ON_DEVICE(double, 1, 2, 0, 0, 3, 4, 0, 0);
    given[A] = (bf_argument){whole, .integer = 4};
    given[B] = (bf_argument){whole + 2, .integer = 4};
    assert_ok(run());
    assert_doubles(whole, 1, 2, 12, 24, 3, 4, 16, 28);
    given[B].pointer = whole + 1;
    assert_refused(run(), "scale_run: B is written, and overlaps A");
}

TEST(only_what_is_written_may_not_overlap) {
    given[A] = (bf_argument){x, .integer = 2};
    assert_ok(run());
    move_scalars_to_device();
    given[SIZE].pointer = x + 1;
    assert_refused(bf_plan_enqueue(plan, given, NULL), "scale_enqueue: size is written, and overlaps A");
    given[A].pointer = ON_DEVICE(double, 1, 2, 3, 4);
    assert_ok(bf_plan_enqueue(plan, given, NULL)); /* the plan has its own copy of x */
}

TEST(only_enqueue_can_be_captured) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    bf_emulator_pretend_capture(stream, true);
    assert_refused(bf_plan_run(plan, given, stream),
                   "scale_run: the stream is capturing, and only _enqueue can be captured");
    move_scalars_to_device();
    assert_ok(bf_plan_enqueue(plan, given, stream));
    cudaStreamDestroy(stream);
    assert_ok(bf_plan_wait(plan));
    assert_doubles(given[TOTAL].pointer, 112);
}

static bf_status second_status;

static void *run_second(void *unused) {
    second_status = run();
    return unused;
}

static void run_in_second_thread(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_second, NULL) == 0)
        pthread_join(thread, NULL);
}

TEST(a_second_thread_finds_the_plan_busy) {
    while_running = run_in_second_thread;
    assert_ok(run());
    while_running = NULL;
    assert_int_equal(second_status, BF_BUSY);
    assert_doubles(&total, 112);
    run_in_second_thread();
    assert_int_equal(second_status, BF_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_PLAN(a_plan_describes_its_team),
        WITH_PLAN(run_returns_scalars_to_the_host),
        WITH_PLAN(enqueue_leaves_scalars_on_the_device_and_allocates_nothing),
        WITH_PLAN(a_failed_run_leaves_the_scalars_and_the_plan_as_they_were),
        WITH_PLAN(wait_returns_the_first_failure_once),
        WITH_PLAN(empty_arrays_may_be_null),
        WITH_PLAN(bad_arrays_are_refused_by_name),
        WITH_PLAN(scalars_on_the_wrong_side_are_refused),
        WITH_PLAN(another_device_is_refused_but_managed_memory_is_not),
        WITH_PLAN(row_blocks_of_one_matrix_may_be_disjoint_but_not_overlap),
        WITH_PLAN(only_what_is_written_may_not_overlap),
        WITH_PLAN(only_enqueue_can_be_captured),
        WITH_PLAN(a_second_thread_finds_the_plan_busy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
