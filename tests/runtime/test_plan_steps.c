/* The kernels here spell out the order in which they ran, for

       for i in 0:count { for j in 0:i { inner } next }  finish

   They steer the loops through the stage, as those of --no-fuse do. */
#include "grid_barrier.h"
#include "support.h"

enum stage { DONE, OUTER, INNER };

typedef struct frame {
    int stage;
    long long count, i, j;
} frame;

typedef struct arguments {
    bf_launch launch;
    long long count;
} arguments;

static char trace[64];

/* The frame for one thread of the launch, and NULL for the others. */
static frame *note(const arguments *a, const char *letter) {
    grid_barrier();
    if (thread_rank() != 0)
        return NULL;
    strcat(trace, letter);
    return a->launch.frame;
}

static void start(const arguments *a) {
    frame *f = note(a, "s");
    if (f)
        *f = (frame){.stage = a->count > 0 ? OUTER : DONE, .count = a->count};
}

static void enter(const arguments *a) {
    frame *f = note(a, "(");
    if (f) {
        f->j = 0;
        f->stage = f->i > 0 ? INNER : OUTER;
    }
}

static void inner(const arguments *a) {
    frame *f = note(a, "i");
    if (f && ++f->j == f->i)
        f->stage = OUTER;
}

static void next(const arguments *a) {
    frame *f = note(a, ")");
    if (f && ++f->i == f->count)
        f->stage = DONE;
}

static void finish(const arguments *a) {
    note(a, a->count == 0 ? "f" : "saw the call's arguments");
}

static void hang(const arguments *a) {
    if (thread_rank() != 1)
        note(a, "h");
}

enum { START, ENTER, INNER_BODY, NEXT, FINISH, HANG };

static const bf_formula formulas[] = {{BF_FORMULA_CONSTANT, 4 * 128, 0}};
static const bf_parameter call[] = {
    {"count", BF_PARAMETER_SCALAR, BF_INT, .read = true, .offset = offsetof(arguments, count)}};

#define KERNEL(function)                                                                                     \
    { #function, function, 128, .cooperative = true }
static const bf_kernel kernels[] = {KERNEL(start), KERNEL(enter),  KERNEL(inner),
                                    KERNEL(next),  KERNEL(finish), KERNEL(hang)};

#define LAUNCH(kernel)                                                                                       \
    { BF_STEP_LAUNCH, kernel, 0, 0 }
#define LOOP(stage, length)                                                                                  \
    { BF_STEP_LOOP, stage, length, 0 }

static bf_status run(const bf_step *steps, int step_count, int64_t count) {
    const bf_program program = {
        BF_ABI_VERSION,
        "nest",
        sizeof(arguments),
        sizeof(frame),
        .formulas = TABLE(formulas),
        .call = TABLE(call),
        .kernels = TABLE(kernels),
        .steps = {step_count, steps},
    };
    bf_plan *plan;
    assert_ok(bf_plan_create(&plan, &program, NULL, NULL));
    trace[0] = '\0';
    bf_status status = bf_plan_run(plan, &(bf_argument){.integer = count}, NULL);
    bf_plan_destroy(plan);
    return status;
}

TEST(launches_run_in_order) {
    const bf_step steps[] = {LAUNCH(START), LAUNCH(NEXT), LAUNCH(FINISH)};
    assert_ok(run(steps, COUNT(steps), 5));
    assert_string_equal(trace, "s)f");
}

TEST(loops_nest_and_may_not_turn_at_all) {
    const bf_step steps[] = {LAUNCH(START),      LOOP(OUTER, 4), LAUNCH(ENTER), LOOP(INNER, 1),
                             LAUNCH(INNER_BODY), LAUNCH(NEXT),   LAUNCH(FINISH)};
    assert_ok(run(steps, COUNT(steps), 4));
    assert_string_equal(trace, "s()(i)(ii)(iii)f");
    assert_ok(run(steps, COUNT(steps), 0));
    assert_string_equal(trace, "sf");
}

TEST(a_failed_launch_ends_the_loop_and_names_the_kernel) {
    const bf_step steps[] = {LAUNCH(START), LOOP(OUTER, 1), LAUNCH(HANG), LAUNCH(FINISH)};
    assert_fails(run(steps, COUNT(steps), 1), BF_CUDA_ERROR,
                 "nest_run: cannot run a kernel: deadlock: threads did not all reach the same barrier or "
                 "shuffle (hang)");
    assert_string_equal(trace, "s");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITHOUT_LEAKS(launches_run_in_order),
        WITHOUT_LEAKS(loops_nest_and_may_not_turn_at_all),
        WITHOUT_LEAKS(a_failed_launch_ends_the_loop_and_names_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
