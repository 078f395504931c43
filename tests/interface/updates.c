/* What a plan follows after it is created, and what it has no more need of. */
#include "calls.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef BF_EMULATOR
#include <blasfuse/emulator/control.h>
enum { FOR_SEVERAL_BLOCKS = 600, TOO_MANY_TO_RESIDE = 1200 };
#else
enum { FOR_SEVERAL_BLOCKS = 4000, TOO_MANY_TO_RESIDE = 200000 };
#endif

/* A matrix repeats one block of 2 by 2 along its diagonal, and x repeats (1, 10). */
typedef struct Block {
    double values[4];
    double results[3][2]; /* of apply_all */
} Block;

static const Block ZEROS = {{0, 0, 0, 0}, {{0, 0}, {1, 10}, {0, 0}}};
static const Block ONES = {{1, 1, 1, 1}, {{11, 11}, {2, 11}, {11, 11}}};
static const Block GENERAL = {{1, 2, 3, 4}, {{21, 43}, {3, 4.5}, {31, 42}}};
static const Block SYMMETRIC = {{2, 1, 1, 8}, {{12, 81}, {1.5, 2.25}, {12, 81}}};

typedef struct Problem {
    cudaStream_t stream;
    int rows;
    double *values, *x, *results[3];
    bf_sparse *A;
    apply_all_plan *plan;
} Problem;

static void fill(double *array, int count, const double *pattern, int period) {
    double *host = malloc(count * sizeof *host);
    for (int i = 0; i < count; i++)
        host[i] = pattern[i % period];
    copy_bytes(array, host, count * sizeof *host);
    free(host);
}

static void set_values(const Problem *problem, const Block *block) {
    fill(problem->values, 2 * problem->rows, block->values, 4);
}

static Problem create(cudaStream_t stream, int rows, const Block *block, unsigned flags) {
    Problem problem = {
        .stream = stream, .rows = rows, .values = device_filled(2 * rows, 0), .x = device_filled(rows, 0)};
    for (int i = 0; i < 3; i++)
        problem.results[i] = device_filled(rows, -1);
    set_values(&problem, block);
    fill(problem.x, rows, (double[]){1, 10}, 2);
    static int starts[TOO_MANY_TO_RESIDE + 1], columns[2 * TOO_MANY_TO_RESIDE];
    for (int entry = 0; entry < 2 * rows; entry++) {
        starts[entry / 2 + 1] = entry + 1;
        columns[entry] = entry / 4 * 2 + entry % 2;
    }
    const bf_csr csr = {.rows = rows,
                        .cols = rows,
                        .nnz = 2 * rows,
                        .row_ptr = starts,
                        .col_idx = columns,
                        .values = problem.values,
                        .flags = BF_VALUES_CHANGE | flags};
    EXPECT_OK(bf_sparse_create_csr(&problem.A, &csr, stream));
    EXPECT_OK(apply_all_create(&problem.plan, rows, problem.A, stream));
    bf_plan_description taken;
    EXPECT_OK(bf_plan_describe(problem.plan, &taken));
    EXPECT((taken.team == BF_TEAM_STREAMING) == (rows == TOO_MANY_TO_RESIDE || !FUSED));
    EXPECT((taken.blocks == 1) == (rows == 2));
    return problem;
}

static bf_status enqueue(const Problem *problem) {
    double *const *results = problem->results;
    return apply_all_enqueue(problem->plan, problem->x, 1, results[0], results[1], results[2],
                             problem->stream);
}

static bf_status update(const Problem *problem) {
    return bf_sparse_update_values(problem->A, problem->values, problem->stream);
}

static bf_status update_and_enqueue(const Problem *problem) {
    const bf_status status = update(problem);
    return status == BF_OK ? enqueue(problem) : status;
}

/* Spoils the results afterwards, so that the next run must write them again. */
static void expect_results(const Problem *problem, const Block *block) {
    EXPECT_OK(apply_all_wait(problem->plan));
    double *host = malloc(problem->rows * sizeof *host);
    for (int i = 0; i < 3; i++) {
        copy_bytes(host, problem->results[i], problem->rows * sizeof *host);
        for (int row = 0; row < problem->rows; row++)
            EXPECT(host[row] == block->results[i][row % 2]);
        fill(problem->results[i], problem->rows, &(double){-1}, 1);
    }
    free(host);
}

/* The emulator has no graphs, so there a replay does the work again, on a stream that claims to capture. */
typedef bf_status Work(const Problem *problem);

typedef struct Recording {
    const Problem *problem;
    Work *work;
    void *graph;
} Recording;

#ifdef BF_EMULATOR
static Recording record(const Problem *problem, Work *work) {
    return (Recording){problem, work, NULL};
}

static void replay(Recording recording) {
    bf_emulator_pretend_capture(recording.problem->stream, true);
    EXPECT_OK(recording.work(recording.problem));
    bf_emulator_pretend_capture(recording.problem->stream, false);
}

static void discard(Recording recording __attribute__((unused))) {}
#else
static Recording record(const Problem *problem, Work *work) {
    EXPECT_OK(cudaStreamBeginCapture(problem->stream, cudaStreamCaptureModeGlobal));
    EXPECT_OK(work(problem));
    return (Recording){problem, work, end_capture(problem->stream)};
}

static void replay(Recording recording) {
    EXPECT_OK(cudaGraphLaunch(recording.graph, recording.problem->stream));
}

static void discard(Recording recording) {
    EXPECT_OK(cudaGraphExecDestroy(recording.graph));
}
#endif

static void expect_layout(const Problem *problem, const char *layout) {
    bf_sparse_description description;
    EXPECT_OK(bf_sparse_describe(problem->A, &description));
    EXPECT(strcmp(description.layout, layout) == 0);
}

static void destroy(const Problem *problem) {
    apply_all_destroy(problem->plan);
    bf_sparse_destroy(problem->A);
}

static void runs_follow_updates(cudaStream_t stream, int rows, const Block *first, unsigned flags,
                                const char *layout) {
    const Problem problem = create(stream, rows, first, flags);
    expect_layout(&problem, layout);
    const Recording run = record(&problem, enqueue);
    const Recording both = record(&problem, update_and_enqueue);
    EXPECT_OK(enqueue(&problem));
    expect_results(&problem, first);

    set_values(&problem, &GENERAL);
    EXPECT_OK(update_and_enqueue(&problem));
    expect_results(&problem, &GENERAL);

    set_values(&problem, &SYMMETRIC);
    EXPECT_OK(update(&problem));
    replay(run);
    expect_results(&problem, &SYMMETRIC);

    set_values(&problem, &GENERAL);
    replay(run); /* the matrix has its own copy */
    expect_results(&problem, &SYMMETRIC);
    replay(both);
    expect_results(&problem, &GENERAL);

    discard(run);
    discard(both);
    destroy(&problem);
}

static void broken_symmetry_is_refused(cudaStream_t stream, int rows) {
    const Problem problem = create(stream, rows, &ONES, BF_SYMMETRIC | BF_FORCE_DIAGONALS);
    expect_layout(&problem, "half diagonals");
    set_values(&problem, &GENERAL);
    EXPECT_STATUS(update(&problem), BF_INVALID_ARGUMENT, "symmetric");
    EXPECT_OK(enqueue(&problem));
    expect_results(&problem, &ONES);

    const Recording both = record(&problem, update_and_enqueue);
    replay(both);
    EXPECT_STATUS(apply_all_wait(problem.plan), BF_INVALID_ARGUMENT, "not symmetric");
    EXPECT_OK(enqueue(&problem));
    EXPECT_STATUS(apply_all_wait(problem.plan), BF_INVALID_ARGUMENT, "not symmetric");

    set_values(&problem, &SYMMETRIC);
    replay(both);
    expect_results(&problem, &SYMMETRIC);
    discard(both);
    destroy(&problem);
}

static void setup_arrays_may_be_freed(cudaStream_t stream) {
    const double columns[] = {1, 3, -1, 2, 4};
    double *W = NULL;
    weigh_plan *plan = NULL;
    EXPECT_OK(cudaMalloc((void **)&W, sizeof columns));
    copy_bytes(W, columns, sizeof columns);
    EXPECT_OK(weigh_create(&plan, 2, 2, W, 3, stream));
    fill(W, 5, &(double){0}, 1); /* a card may leave freed memory as it was */
    EXPECT_OK(cudaFree(W));
    const double x[] = {1, 10};
    double *y = device_filled(2, 0);
    EXPECT_OK(weigh_run(plan, DEVICE_COPY(x), y, stream));
    EXPECT(device_element(y, 0) == 21 && device_element(y, 1) == 43);
    weigh_destroy(plan);
}

int main(void) {
    cudaStream_t stream = start_stream();
    setup_arrays_may_be_freed(stream);
    if (!FUSED && host_drives_loops()) {
        puts("with BLASFUSE_HOST_LOOPS=1, the loops that follow updates cannot be captured");
        finish(stream);
        return EXIT_SKIPPED;
    }
    const int sizes[] = {2, FOR_SEVERAL_BLOCKS, TOO_MANY_TO_RESIDE};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        runs_follow_updates(stream, sizes[i], &ONES, BF_FORCE_SLICES, "block slices");
        runs_follow_updates(stream, sizes[i], &ZEROS, BF_FORCE_DIAGONALS, "diagonals");
        runs_follow_updates(stream, sizes[i], &ONES, BF_FORCE_LONG_ROWS, "long rows");
        broken_symmetry_is_refused(stream, sizes[i]);
    }
    return finish(stream);
}
