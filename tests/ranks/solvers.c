/* The library's solvers on uneven splits, against their known solution and their history on one rank. */
#include "bicgstab.h"
#include "cg.h"
#include "gmres.h"
#include "pipecg.h"
#include "problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Outcome {
    int64_t iters;
    double resid, history[HISTORY];
} Outcome;

typedef Outcome Solver(const Problem *problem, bf_sparse *A, const double *b, double *x);

/* A history is only written, so each rank may start with its own. Each plan runs twice. */
#define DEFINE_SOLVER(name, converged, ...)                                                                  \
    static Outcome solve_by_##name(const Problem *problem, bf_sparse *A, const double *b, double *x) {       \
        name##_plan *plan;                                                                                   \
        name##_reason why;                                                                                   \
        Outcome outcomes[2] = {0};                                                                           \
        double *history = device_filled(HISTORY, problem->rank);                                             \
        EXPECT_OK(name##_create(&plan, problem->ranks, ROWS, HISTORY, problem->rows, __VA_ARGS__,            \
                                problem->stream));                                                           \
        for (Outcome *outcome = outcomes; outcome < outcomes + 2; outcome++) {                               \
            EXPECT_OK(cudaMemsetAsync(x, 0, problem->rows * sizeof *x, problem->stream));                    \
            EXPECT_OK(name##_run(plan, b, x, 1e-9, 0, HISTORY - 1, &why, &outcome->iters, &outcome->resid,   \
                                 history, problem->stream));                                                 \
            EXPECT(why == (converged));                                                                      \
            copy_bytes(outcome->history, history, (outcome->iters + 1) * sizeof *history);                   \
        }                                                                                                    \
        EXPECT(memcmp(outcomes, outcomes + 1, sizeof *outcomes) == 0);                                       \
        name##_destroy(plan);                                                                                \
        return outcomes[0];                                                                                  \
    }

enum { RESTART = 6 };

DEFINE_SOLVER(cg, CG_CONVERGED, A)
DEFINE_SOLVER(pipecg, PIPECG_CONVERGED, A)
DEFINE_SOLVER(bicgstab, BICGSTAB_CONVERGED, A)
DEFINE_SOLVER(gmres, GMRES_CONVERGED, A, RESTART)

static const struct {
    Solver *solve;
    double skew;
} CASES[] = {{solve_by_cg, 0}, {solve_by_pipecg, 0}, {solve_by_bicgstab, 0.4}, {solve_by_gmres, 0.4}};
enum { CASE_COUNT = sizeof CASES / sizeof *CASES };

static Outcome solve(Problem *problem, int number) {
    problem_fill(problem, CASES[number].skew);
    bf_sparse *A = problem_matrix(problem);
    double *x = device_filled(problem->rows, 0);
    const Outcome outcome = CASES[number].solve(problem, A, problem_right_side(problem), x);
    EXPECT(problem_is_solved_by(problem, x));
    EXPECT(is_same_on_all_ranks(problem, &outcome, sizeof outcome));
    bf_sparse_destroy(A);
    return outcome;
}

static void expect_alike(const Outcome *outcome, const Outcome *alone) {
    EXPECT(llabs(outcome->iters - alone->iters) <= 1);
    for (int step = 0; step < alone->iters && step < outcome->iters; step++)
        EXPECT(fabs(outcome->history[step] - alone->history[step]) < 1e-12 * alone->history[0]);
}

/* cg is built with chebyshev, whose estimate has exchanges of its own. */
static void update_one_rank(Problem *problem) {
    problem_fill(problem, 0);
    problem->csr.flags = BF_VALUES_CHANGE;
    bf_sparse *A = problem_matrix(problem);
    cg_plan *plan;
    EXPECT_OK(cg_create(&plan, problem->ranks, ROWS, 0, problem->rows, A, problem->stream));
    for (int64_t at = 0; at < problem->rows && problem->rank == 0; at++)
        problem->values[problem->starts[at] + 1] *= 100;
    if (problem->rank == 0)
        EXPECT_OK(bf_sparse_update_values(A, device_array(problem->values, problem->csr.nnz, sizeof(double)),
                                          problem->stream));
    const double *b = problem_right_side(problem);
    double *x = device_filled(problem->rows, 0);
    double resid;
    EXPECT_OK(cg_run(plan, b, x, 1e-9, 0, HISTORY - 1, NULL, NULL, &resid, NULL, problem->stream));
    bf_sparse *fresh = problem_matrix(problem);
    EXPECT(solve_by_cg(problem, fresh, b, x).resid == resid);
    cg_destroy(plan);
    bf_sparse_destroy(A);
    bf_sparse_destroy(fresh);
}

/* Its columns need 64 bits, and its memory must not follow their count. */
static void create_wide_matrix(const Problem *problem, int ranks) {
    const int64_t starts[] = {1, 3}, columns[] = {1, (int64_t)ranks * INT32_MAX};
    const double values[] = {1, 2};
    const bf_csr csr = {1,
                        columns[1],
                        2,
                        DEVICE_COPY(starts),
                        DEVICE_COPY(columns),
                        DEVICE_COPY(values),
                        BF_INDEX_64,
                        BF_INDEX_64,
                        .index_base = 1};
    bf_sparse *A;
    bf_sparse_description stored;
    EXPECT_OK(bf_sparse_create_distributed(&A, problem->ranks, &csr, INT32_MAX, problem->stream));
    EXPECT_OK(bf_sparse_describe(A, &stored));
    EXPECT(stored.device_bytes < 10000);
    bf_sparse_destroy(A);
}

void test_solvers(cudaStream_t stream) {
    const Split splits[] = {{1, {20}}, {2, {17, 3}}, {3, {9, 0, 11}}, {4, {1, 12, 2, 5}}};
    Outcome alone[CASE_COUNT] = {0};
    for (const Split *split = splits; split < splits + sizeof splits / sizeof *splits; split++) {
        Problem problem;
        if (!problem_begin(&problem, *split, stream))
            continue;
        for (int number = 0; number < CASE_COUNT; number++) {
            const Outcome outcome = solve(&problem, number);
            if (split->ranks == 1)
                alone[number] = outcome;
            if (problem.rank == 0)
                expect_alike(&outcome, &alone[number]);
        }
        if (split->ranks == 3) {
            update_one_rank(&problem);
            create_wide_matrix(&problem, split->ranks);
        }
        problem_end(&problem);
    }
}
