/* What goes wrong on one rank must give a status on all. */
#include "pipecg.h"
#include "problem.h"

#ifdef BF_EMULATOR
#include <blasfuse/emulator/control.h>
#endif

enum { CULPRIT = 1 };
static const Split SPLIT = {3, {8, 5, 7}};

static bf_status create_matrix(const Problem *problem, int64_t own_cols, bf_sparse **A) {
    return bf_sparse_create_distributed(A, problem->ranks, &problem->csr, own_cols, problem->stream);
}

static bf_status create_plan(const Problem *problem, int64_t n, int64_t nh, bf_sparse *A,
                             pipecg_plan **plan) {
    return pipecg_create(plan, problem->ranks, n, nh, problem->rows, A, problem->stream);
}

static bf_status run(const Problem *problem, pipecg_plan *plan, const double *b, double *x, double rtol) {
    return pipecg_run(plan, b, x, rtol, 0, 100, NULL, NULL, NULL, NULL, problem->stream);
}

static void refuse_matrices(Problem *problem) {
    const bool errs = problem->rank == CULPRIT;
    bf_sparse *A;
    problem->columns[3] += errs * ROWS;
    EXPECT_STATUS(create_matrix(problem, problem->rows, &A), BF_INVALID_ARGUMENT, "rank 1: col_idx[3]");
    problem_fill(problem, 0);
    problem->starts[2] -= errs * 100;
    EXPECT_STATUS(create_matrix(problem, problem->rows, &A), BF_INVALID_ARGUMENT, "rank 1: row_ptr[2]");
    problem_fill(problem, 0);
    EXPECT_STATUS(create_matrix(problem, problem->rows + errs, &A), BF_INVALID_ARGUMENT,
                  "own_cols adds up to");
    EXPECT_STATUS(create_matrix(problem, problem->rows, errs ? NULL : &A), BF_INVALID_ARGUMENT,
                  "rank 1: the place");
    EXPECT(!A);
}

static void refuse_plans(const Problem *problem, bf_sparse *A) {
    const bool errs = problem->rank == CULPRIT;
    pipecg_plan *plan;
    EXPECT_STATUS(create_plan(problem, ROWS, 0, errs ? NULL : A, &plan), BF_INVALID_ARGUMENT,
                  "rank 1: A is NULL");
    EXPECT_STATUS(create_plan(problem, ROWS + 1, 0, A, &plan), BF_INVALID_ARGUMENT, "own_n adds up to");
    EXPECT_STATUS(create_plan(problem, ROWS + errs, 0, A, &plan), BF_INVALID_ARGUMENT, "on rank 1");
    EXPECT_STATUS(create_plan(problem, ROWS, errs, A, &plan), BF_INVALID_ARGUMENT,
                  "nh must be the same on all ranks");
    EXPECT_STATUS(pipecg_create(&plan, NULL, problem->rows, 0, problem->rows, A, problem->stream),
                  BF_INVALID_ARGUMENT, "A is split over several ranks");
    EXPECT(!plan);
}

static void refuse_runs(const Problem *problem, bf_sparse *A) {
    const bool errs = problem->rank == CULPRIT;
    pipecg_plan *plan, *other;
    EXPECT_OK(create_plan(problem, ROWS, 0, A, &plan));
    EXPECT_OK(create_plan(problem, ROWS, 0, A, &other));
    const double *b = problem_right_side(problem);
    double *x = device_filled(problem->rows, 0);
    EXPECT_STATUS(run(problem, plan, errs ? problem->values : b, x, 1e-9), BF_INVALID_ARGUMENT,
                  "rank 1: b is a host pointer");
    EXPECT_STATUS(run(problem, plan, b, x, errs ? 1e-3 : 1e-9), BF_INVALID_ARGUMENT,
                  "rtol must be the same on all ranks, but rank 1's");
    EXPECT_STATUS(run(problem, errs ? other : plan, b, x, 1e-9), BF_INVALID_ARGUMENT,
                  "rank 1 is in another call");
    EXPECT_STATUS(run(problem, plan, b, x, -1), BF_ASSERTION_FAILED, "pipecg_run: pipecg.blas:6");
    EXPECT_STATUS(pipecg_enqueue(plan, b, x, 1e-9, 0, 100, NULL, NULL, NULL, NULL, problem->stream),
                  BF_INVALID_ARGUMENT, "use pipecg_run");
    EXPECT_OK(run(problem, plan, b, x, 1e-9));
    EXPECT(problem_is_solved_by(problem, x));
    pipecg_destroy(plan);
    pipecg_destroy(other);
}

#ifdef BF_EMULATOR
static void run_out_of_memory(const Problem *problem) {
    const long before = bf_emulator_live_allocations();
    bf_status status = BF_OUT_OF_MEMORY;
    long countdown = 0;
    while (status != BF_OK) {
        bf_sparse *A = NULL;
        pipecg_plan *plan = NULL;
        bf_emulator_fail_allocation(++countdown * (problem->rank == CULPRIT));
        status = create_matrix(problem, problem->rows, &A);
        status = status == BF_OK ? create_plan(problem, ROWS, 0, A, &plan) : status;
        bf_emulator_fail_allocation(0);
        EXPECT(status == BF_OK || (status == BF_OUT_OF_MEMORY && last_error_has("rank 1: ")));
        EXPECT(is_same_on_all_ranks(problem, &status, sizeof status));
        pipecg_destroy(plan);
        bf_sparse_destroy(A);
        EXPECT(bf_emulator_live_allocations() == before);
    }
    EXPECT(countdown > 10);
}
#endif

static bf_transport sound_transport;
static int carries_left;

static bool carry_a_while(bf_transport *transport, const bf_traffic *traffic) {
    if (carries_left-- == 0)
        transport->give_up(transport, BF_CUDA_ERROR, "the card is gone");
    return sound_transport.carry(transport, traffic);
}

/* The others are waiting for its ghosts or its sums. */
static void break_down_in_a_run(Problem *problem, int carries) {
    bf_transport *transport = bf_transport_mpi(problem->communicator);
    bf_ranks_destroy(problem->ranks);
    EXPECT_OK(bf_ranks_create(&problem->ranks, transport));
    bf_sparse *A = problem_matrix(problem);
    pipecg_plan *plan;
    EXPECT_OK(create_plan(problem, ROWS, 0, A, &plan));
    const double *b = problem_right_side(problem);
    double *x = device_filled(problem->rows, 0);
    MPI_Barrier(problem->communicator);
    sound_transport = *transport;
    carries_left = carries;
    if (problem->rank == CULPRIT)
        transport->carry = carry_a_while;
    for (int attempt = 0; attempt < 2; attempt++)
        EXPECT_STATUS(run(problem, plan, b, x, 1e-9), BF_CUDA_ERROR, "rank 1: the card is gone");
    pipecg_destroy(plan);
    bf_sparse_destroy(A);
}

void test_failures(cudaStream_t stream) {
    Problem problem;
    if (!problem_begin(&problem, SPLIT, stream))
        return;
    refuse_matrices(&problem);
    bf_sparse *A = problem_matrix(&problem);
    refuse_plans(&problem, A);
    refuse_runs(&problem, A);
    bf_sparse_destroy(A);
#ifdef BF_EMULATOR
    run_out_of_memory(&problem);
#endif
    for (int carries = 3; carries <= 9; carries += 3)
        break_down_in_a_run(&problem, carries);
    problem_end(&problem);
}
