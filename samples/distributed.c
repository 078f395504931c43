/* Solves a Poisson problem on a cube with the library's cg, each rank holding a run of the rows.
   Usage: mpirun -n 4 distributed [POINTS_A_SIDE] */
#include "cg.h"

#include <blasfuse/mpi.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_IN_A_ROW = 7 };

static void require(bool condition, const char *complaint) {
    if (condition)
        return;
    fprintf(stderr, "distributed: %s\n", complaint);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void check_blasfuse(bf_status status) {
    require(status == BF_OK, bf_last_error());
}

static void check_cuda(cudaError_t status) {
    require(status == cudaSuccess, cudaGetErrorString(status));
}

/* The ranks of one machine take its GPUs in turn. */
static void choose_gpu(void) {
    MPI_Comm machine;
    int seat, gpus;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &seat);
    MPI_Comm_free(&machine);
    check_cuda(cudaGetDeviceCount(&gpus));
    check_cuda(cudaSetDevice(seat % gpus));
}

/* The 7-point Laplacian's rows from `first` on. Their sums go to `b`, so that the solution is all ones. */
static bf_sparse *create_rows(bf_ranks *ranks, int64_t side, int64_t first, int64_t rows, double *b) {
    int64_t *starts = calloc(rows + 1, sizeof *starts);
    int64_t *columns = calloc(rows + 1, MOST_IN_A_ROW * sizeof *columns);
    double *values = calloc(rows + 1, MOST_IN_A_ROW * sizeof *values);
    require(starts && columns && values, "out of memory");
    int64_t count = 0;
    for (int64_t at = 0, row = first; at < rows; at++, row++) {
        columns[count] = row;
        values[count++] = 6;
        for (int64_t axis = 0, stride = 1; axis < 3; axis++, stride *= side)
            for (int step = -1; step <= 1; step += 2) {
                const int64_t neighbour = row / stride % side + step;
                if (neighbour < 0 || neighbour >= side)
                    continue;
                columns[count] = row + step * stride;
                values[count++] = -1;
            }
        starts[at + 1] = count;
        b[at] = (double)(MOST_IN_A_ROW - (count - starts[at]));
    }

    const bf_csr csr = {.rows = rows,
                        .cols = side * side * side,
                        .nnz = count,
                        .row_ptr = starts,
                        .col_idx = columns,
                        .values = values,
                        .row_ptr_type = BF_INDEX_64,
                        .col_idx_type = BF_INDEX_64};
    bf_sparse *A;
    check_blasfuse(bf_sparse_create_distributed(&A, ranks, &csr, rows, NULL));
    free(starts);
    free(columns);
    free(values);
    return A;
}

int main(int argc, char **argv) {
    int rank, rank_count;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    choose_gpu();
    const int64_t side = argc > 1 ? strtol(argv[1], NULL, 10) : 20;
    require(side > 0 && side <= 10000, "the count of points a side must be from 1 to 10000");
    const int64_t n = side * side * side, first = n * rank / rank_count;
    const int64_t rows = n * (rank + 1) / rank_count - first;

    double *b, *x;
    check_cuda(cudaMallocManaged((void **)&b, (rows + 1) * sizeof *b, cudaMemAttachGlobal));
    check_cuda(cudaMallocManaged((void **)&x, (rows + 1) * sizeof *x, cudaMemAttachGlobal));
    check_cuda(cudaMemset(x, 0, rows * sizeof *x));
    check_cuda(cudaDeviceSynchronize());

    bf_ranks *ranks;
    cg_plan *plan;
    cg_reason why;
    int64_t iterations;
    check_blasfuse(bf_ranks_create_mpi(&ranks, MPI_COMM_WORLD));
    bf_sparse *A = create_rows(ranks, side, first, rows, b);
    check_blasfuse(cg_create(&plan, ranks, n, 0, rows, A, NULL));
    check_blasfuse(cg_run(plan, b, x, 1e-10, 0, 100000, &why, &iterations, NULL, NULL, NULL));

    double error = 0;
    for (int64_t at = 0; at < rows; at++)
        error = fmax(error, fabs(x[at] - 1));
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("ranks = %d, iterations = %lld, greatest error = %.1e\n", rank_count, (long long)iterations,
               error);
    require(why == CG_CONVERGED && error < 1e-5, "the solver did not converge");

    cg_destroy(plan);
    bf_sparse_destroy(A);
    bf_ranks_destroy(ranks);
    check_cuda(cudaFree(b));
    check_cuda(cudaFree(x));
    MPI_Finalize();
    return EXIT_SUCCESS;
}
