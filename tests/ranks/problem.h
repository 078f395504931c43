/* A matrix whose rows are split among the ranks of a communicator, and the solvers on it. */
#ifndef BLASFUSE_TESTS_RANKS_PROBLEM_H
#define BLASFUSE_TESTS_RANKS_PROBLEM_H

#include "../interface/support.h"

#include <blasfuse/nccl.h>

#ifdef BF_EMULATOR
enum { ROWS = 420 };
#else
enum { ROWS = 300000 };
#endif
enum { MOST_RANKS = 4, MOST_IN_A_ROW = 5, HISTORY = 40 };

typedef struct Split {
    int ranks;
    int twentieths[MOST_RANKS]; /* of the rows, for each */
} Split;

typedef struct Problem {
    MPI_Comm communicator;
    int rank;
    bf_ranks *ranks;
    cudaStream_t stream;
    int64_t first, rows;
    int64_t *starts, *columns;
    double *values;
    bf_csr csr;
} Problem;

/* Of this program's run: bf_transport_mpi or bf_transport_nccl. */
extern bf_transport *(*open_transport)(MPI_Comm communicator);

/* All ranks call it. False for those that the split leaves out, and for all if there are too few. */
bool problem_begin(Problem *problem, Split split, cudaStream_t stream);
void problem_end(Problem *problem);

/* The matrix is positive definite. Its rows reach their neighbours, and some the far end. `skew` makes it
   unsymmetric. */
void problem_fill(Problem *problem, double skew);
bf_sparse *problem_matrix(const Problem *problem);

/* The right-hand side is that for this solution, and the matrix as it was last filled. */
double solution_at(int64_t row);
double *problem_right_side(const Problem *problem);
bool problem_is_solved_by(const Problem *problem, const double *x);

bool is_same_on_all_ranks(const Problem *problem, const void *data, size_t bytes);

void test_solvers(cudaStream_t stream);
void test_failures(cudaStream_t stream);

#endif
