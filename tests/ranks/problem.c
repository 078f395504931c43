#include "problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool problem_begin(Problem *problem, Split split, cudaStream_t stream) {
    int rank, available;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &available);
    const bool takes_part = rank < split.ranks && split.ranks <= available;
    *problem = (Problem){.rank = rank, .stream = stream};
    MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 0 : MPI_UNDEFINED, rank, &problem->communicator);
    if (!takes_part)
        return false;
    EXPECT_OK(bf_ranks_create(&problem->ranks, open_transport(problem->communicator)));
    for (int before = 0; before < rank; before++)
        problem->first += ROWS / 20 * split.twentieths[before];
    problem->rows = ROWS / 20 * split.twentieths[rank];
    problem->starts = calloc(problem->rows + 1, sizeof(int64_t));
    problem->columns = calloc(problem->rows * MOST_IN_A_ROW + 1, sizeof(int64_t));
    problem->values = calloc(problem->rows * MOST_IN_A_ROW + 1, sizeof(double));
    problem_fill(problem, 0);
    return true;
}

void problem_end(Problem *problem) {
    bf_ranks_destroy(problem->ranks);
    MPI_Comm_free(&problem->communicator);
    free(problem->starts);
    free(problem->columns);
    free(problem->values);
}

static void add_entry(Problem *problem, int64_t column, double value) {
    if (column < 0 || column >= ROWS)
        return;
    problem->columns[problem->csr.nnz] = column;
    problem->values[problem->csr.nnz++] = value;
}

void problem_fill(Problem *problem, double skew) {
    enum { FAR_REACHING = 10 };
    problem->csr = (bf_csr){.rows = problem->rows,
                            .cols = ROWS,
                            .row_ptr = problem->starts,
                            .col_idx = problem->columns,
                            .values = problem->values,
                            .row_ptr_type = BF_INDEX_64,
                            .col_idx_type = BF_INDEX_64};
    for (int64_t at = 0, row = problem->first; at < problem->rows; at++, row++) {
        add_entry(problem, row + 1, -0.5 + skew); /* out of order, and in two parts */
        add_entry(problem, row, 6 + (double)(row % 5));
        add_entry(problem, row - 1, -1 - skew);
        add_entry(problem, row + 1, -0.5);
        if (row < FAR_REACHING || row >= ROWS - FAR_REACHING)
            add_entry(problem, ROWS - 1 - row, -1);
        problem->starts[at + 1] = problem->csr.nnz;
    }
}

bf_sparse *problem_matrix(const Problem *problem) {
    bf_sparse *matrix;
    EXPECT_OK(
        bf_sparse_create_distributed(&matrix, problem->ranks, &problem->csr, problem->rows, problem->stream));
    return matrix;
}

double solution_at(int64_t row) {
    return 2 + sin((double)row);
}

double *problem_right_side(const Problem *problem) {
    double *host = calloc(problem->rows + 1, sizeof *host);
    for (int64_t at = 0; at < problem->rows; at++)
        for (int64_t k = problem->starts[at]; k < problem->starts[at + 1]; k++)
            host[at] += problem->values[k] * solution_at(problem->columns[k]);
    double *b = device_array(host, problem->rows, sizeof *host);
    free(host);
    return b;
}

bool problem_is_solved_by(const Problem *problem, const double *x) {
    double *host = calloc(problem->rows + 1, sizeof *host);
    copy_bytes(host, x, problem->rows * sizeof *host);
    bool is_solved = true;
    for (int64_t at = 0; at < problem->rows; at++)
        is_solved &= fabs(host[at] - solution_at(problem->first + at)) < 1e-8 * sqrt(ROWS);
    free(host);
    return is_solved;
}

bool is_same_on_all_ranks(const Problem *problem, const void *data, size_t bytes) {
    void *first = memcpy(malloc(bytes), data, bytes);
    MPI_Bcast(first, (int)bytes, MPI_BYTE, 0, problem->communicator);
    const bool is_same = memcmp(first, data, bytes) == 0;
    free(first);
    return is_same;
}
