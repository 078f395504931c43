/* The library's cg, compiled with --bind M=extern, and preconditioned by cuSPARSE's incomplete Cholesky
   factorisation. It solves a Poisson problem twice: with the loop on the GPU, and with the host driving it.
 */
#include "cg.h"

#define DISABLE_CUSPARSE_DEPRECATED /* the factorisation is marked so, and has no successor in cuSPARSE */
#include <cusparse.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 100, ROWS = SIDE * SIDE, MOST_ENTRIES = 5 * ROWS };

static const double ONE = 1;

static void require(bool condition, const char *complaint) {
    if (condition)
        return;
    fprintf(stderr, "incomplete_cholesky: %s\n", complaint);
    exit(EXIT_FAILURE);
}

static void check_blasfuse(bf_status status) {
    require(status == BF_OK, bf_last_error());
}

static void check_cuda(cudaError_t status) {
    require(status == cudaSuccess, cudaGetErrorString(status));
}

static void check_cusparse(cusparseStatus_t status) {
    require(status == CUSPARSE_STATUS_SUCCESS, cusparseGetErrorString(status));
}

/* `host` may be NULL. The memory lasts until the program ends. */
static void *on_device(const void *host, size_t bytes) {
    void *memory = NULL;
    check_cuda(cudaMalloc(&memory, bytes));
    if (host)
        check_cuda(cudaMemcpy(memory, host, bytes, cudaMemcpyHostToDevice));
    return memory;
}

/* The five-point Laplacian, and the right side for which the solution is all ones. */
static bf_csr poisson_problem(double **b) {
    static int starts[ROWS + 1], columns[MOST_ENTRIES];
    static double values[MOST_ENTRIES], row_sums[ROWS];
    int count = 0;
    for (int row = 0; row < ROWS; starts[++row] = count) {
        const int neighbours[] = {row - SIDE, row % SIDE > 0 ? row - 1 : -1, row,
                                  row % SIDE < SIDE - 1 ? row + 1 : -1, row + SIDE};
        for (int k = 0; k < 5; k++) {
            if (neighbours[k] < 0 || neighbours[k] >= ROWS)
                continue;
            columns[count] = neighbours[k];
            row_sums[row] += values[count++] = neighbours[k] == row ? 4 : -1;
        }
    }
    *b = on_device(row_sums, sizeof row_sums);
    return (bf_csr){.rows = ROWS,
                    .cols = ROWS,
                    .nnz = count,
                    .row_ptr = on_device(starts, sizeof starts),
                    .col_idx = on_device(columns, sizeof columns),
                    .values = on_device(values, sizeof values)};
}

/* L*L' is close to A. Its inverse is a solve with L, and then one with L'. */
typedef struct {
    cusparseHandle_t handle;
    cusparseSpMatDescr_t L;
    cusparseDnVecDescr_t vectors[3]; /* before, between and after the solves */
    cusparseSpSVDescr_t solves[2];
} Preconditioner;

static const cusparseOperation_t OPERATIONS[2] = {CUSPARSE_OPERATION_NON_TRANSPOSE,
                                                  CUSPARSE_OPERATION_TRANSPOSE};

/* Returns new values for the pattern of A, whose lower triangle is L. */
static double *factorise(cusparseHandle_t handle, const bf_csr *A) {
    const int nnz = (int)A->nnz;
    const cusparseSolvePolicy_t policy = CUSPARSE_SOLVE_POLICY_USE_LEVEL;
    double *factor = on_device(NULL, nnz * sizeof *factor);
    check_cuda(cudaMemcpy(factor, A->values, nnz * sizeof *factor, cudaMemcpyDeviceToDevice));

    cusparseMatDescr_t general;
    csric02Info_t info;
    int bytes = 0, bad_row = 0;
    check_cusparse(cusparseCreateMatDescr(&general));
    check_cusparse(cusparseCreateCsric02Info(&info));
    check_cusparse(cusparseDcsric02_bufferSize(handle, ROWS, nnz, general, factor, A->row_ptr, A->col_idx,
                                               info, &bytes));
    void *work = on_device(NULL, bytes);
    check_cusparse(cusparseDcsric02_analysis(handle, ROWS, nnz, general, factor, A->row_ptr, A->col_idx, info,
                                             policy, work));
    check_cusparse(
        cusparseDcsric02(handle, ROWS, nnz, general, factor, A->row_ptr, A->col_idx, info, policy, work));
    check_cusparse(cusparseXcsric02_zeroPivot(handle, info, &bad_row));
    check_cusparse(cusparseDestroyCsric02Info(info));
    check_cusparse(cusparseDestroyMatDescr(general));
    check_cuda(cudaFree(work));
    return factor;
}

/* All that allocates or waits happens here, so that applying it can be captured. */
static Preconditioner make_preconditioner(const bf_csr *A) {
    Preconditioner M;
    cusparseFillMode_t lower = CUSPARSE_FILL_MODE_LOWER;
    check_cusparse(cusparseCreate(&M.handle));
    check_cusparse(cusparseCreateCsr(&M.L, ROWS, ROWS, A->nnz, (void *)A->row_ptr, (void *)A->col_idx,
                                     factorise(M.handle, A), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                     CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    check_cusparse(cusparseSpMatSetAttribute(M.L, CUSPARSE_SPMAT_FILL_MODE, &lower, sizeof lower));
    for (int i = 0; i < 3; i++)
        check_cusparse(
            cusparseCreateDnVec(&M.vectors[i], ROWS, on_device(NULL, ROWS * sizeof(double)), CUDA_R_64F));
    for (int i = 0; i < 2; i++) {
        size_t bytes = 0;
        check_cusparse(cusparseSpSV_createDescr(&M.solves[i]));
        check_cusparse(cusparseSpSV_bufferSize(M.handle, OPERATIONS[i], &ONE, M.L, M.vectors[i],
                                               M.vectors[i + 1], CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT,
                                               M.solves[i], &bytes));
        check_cusparse(cusparseSpSV_analysis(M.handle, OPERATIONS[i], &ONE, M.L, M.vectors[i],
                                             M.vectors[i + 1], CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT,
                                             M.solves[i], on_device(NULL, bytes)));
    }
    check_cuda(cudaDeviceSynchronize());
    return M;
}

/* The arrays and the stream may differ from call to call. A failure's status shows in bf_last_error. */
static int apply_preconditioner(void *ctx, const void *r, void *z, cudaStream_t stream) {
    const Preconditioner *M = ctx;
    cusparseStatus_t status = cusparseSetStream(M->handle, stream);
    if (!status)
        status = cusparseDnVecSetValues(M->vectors[0], (void *)r);
    if (!status)
        status = cusparseDnVecSetValues(M->vectors[2], z);
    for (int i = 0; i < 2 && !status; i++)
        status = cusparseSpSV_solve(M->handle, OPERATIONS[i], &ONE, M->L, M->vectors[i], M->vectors[i + 1],
                                    CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, M->solves[i]);
    return (int)status;
}

static double milliseconds_now(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void solve(const char *label, bf_sparse *A, const bf_operator *M, const double *b) {
    static double solution[ROWS];
    double *x = on_device(NULL, sizeof solution);
    check_cuda(cudaMemset(x, 0, sizeof solution));
    cg_plan *plan = NULL;
    check_blasfuse(cg_create(&plan, ROWS, 0, A, M, NULL));

    cg_reason why = CG_HIT_MAXIT;
    int64_t iterations = 0;
    const double start = milliseconds_now();
    check_blasfuse(cg_run(plan, b, x, 1e-10, 0, 1000, &why, &iterations, NULL, NULL, NULL));
    const double elapsed = milliseconds_now() - start;
    cg_destroy(plan);

    check_cuda(cudaMemcpy(solution, x, sizeof solution, cudaMemcpyDeviceToHost));
    double error = 0;
    for (int row = 0; row < ROWS; row++)
        error = fmax(error, fabs(solution[row] - 1));
    printf("%s: %lld iterations, error %.1e, %.1f ms\n", label, (long long)iterations, error, elapsed);
    require(why == CG_CONVERGED && error < 1e-6, "the solution is wrong");
}

int main(void) {
    double *b = NULL;
    const bf_csr csr = poisson_problem(&b);
    bf_sparse *A = NULL;
    check_blasfuse(bf_sparse_create_csr(&A, &csr, NULL));
    Preconditioner factors = make_preconditioner(&csr);

    bf_operator M = {.ctx = &factors, .apply = apply_preconditioner};
    solve("driven by the host", A, &M, b);
    M.flags = BF_CAPTURABLE;
    solve("captured", A, &M, b);
    bf_sparse_destroy(A);
    return EXIT_SUCCESS;
}
