/* Extern operators, driven by the host and captured. Their functions enqueue the product of another plan. */
#include "operators.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>

typedef struct Product {
    times_plan *forward;
    times_adjoint_plan *backward;
    int calls;
    int failing_call; /* counted from 1; 0 for none */
} Product;

enum { OWN_STATUS = 42 };

static int apply(void *ctx, const void *x, void *y, cudaStream_t stream) {
    Product *product = ctx;
    if (++product->calls == product->failing_call)
        return OWN_STATUS;
    return (int)times_enqueue(product->forward, x, y, stream);
}

static int adjoint(void *ctx, const void *x, void *y, cudaStream_t stream) {
    const Product *product = ctx;
    return (int)times_adjoint_enqueue(product->backward, x, y, stream);
}

/* The matrix with these three values below, on and above its diagonal. */
static Product banded(int rows, int cols, const double band[3], cudaStream_t stream) {
    int *starts = calloc(rows + 1, sizeof *starts), *columns = calloc(3 * rows + 1, sizeof *columns);
    double *values = calloc(3 * rows + 1, sizeof *values);
    int count = 0;
    for (int row = 0; row < rows; starts[++row] = count)
        for (int column = row - (row > 0); column <= row + 1 && column < cols; column++) {
            columns[count] = column;
            values[count++] = band[column - row + 1];
        }
    const bf_csr csr = {
        .rows = rows, .cols = cols, .nnz = count, .row_ptr = starts, .col_idx = columns, .values = values};
    bf_sparse *matrix = NULL;
    Product product = {0};
    EXPECT_OK(bf_sparse_create_csr(&matrix, &csr, stream));
    EXPECT_OK(times_create(&product.forward, rows, cols, matrix, stream));
    EXPECT_OK(times_adjoint_create(&product.backward, rows, cols, matrix, stream));
    bf_sparse_destroy(matrix);
    free(starts);
    free(columns);
    free(values);
    return product;
}

static void release(const Product *product) {
    times_destroy(product->forward);
    times_adjoint_destroy(product->backward);
}

static const double DOUBLING[] = {0, 2, 0};

/* A recorded function is not called again. */
static bool host_calls_each_product(unsigned flags) {
#ifdef BF_EMULATOR
    (void)flags;
    return true;
#else
    return !(flags & BF_CAPTURABLE) || host_drives_loops();
#endif
}

static bool holds(const double *array, const double *wanted, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (device_element(array, i) != wanted[i])
            return false;
    return true;
}

/* A = [[2, 3, 0], [1, 2, 3]]. */
static void every_part_is_used(unsigned flags, cudaStream_t stream) {
    Product product = banded(2, 3, (double[]){1, 2, 3}, stream);
    double *diagonal = device_filled(2, 2);
    bf_operator A = {&product, apply, adjoint, diagonal, flags};
    all_parts_plan *plan = NULL;
    EXPECT_OK(all_parts_create(&plan, 2, 3, &A, stream));
    A = (bf_operator){0}; /* the plan has its own copy */

    const double *x = DEVICE_COPY(((double[]){1, 10, 100})), *u = DEVICE_COPY(((double[]){1, 10}));
    double *y = device_filled(2, -1), *v = device_filled(3, -1), *d = device_filled(2, -1);
    EXPECT_OK(all_parts_run(plan, x, u, y, v, d, stream));
    EXPECT(holds(y, (double[]){32, 321}, 2) && holds(v, (double[]){12, 23, 30}, 3));
    EXPECT(holds(d, (double[]){2, 2}, 2));

    /* Other arrays, and a diagonal that has changed. */
    double *other_y = device_filled(2, -1);
    copy_bytes(diagonal, (double[]){7, 8}, 2 * sizeof *diagonal);
    EXPECT_OK(all_parts_run(plan, device_filled(3, 1), u, other_y, v, d, stream));
    EXPECT(holds(other_y, (double[]){5, 6}, 2) && holds(y, (double[]){32, 321}, 2));
    EXPECT(holds(d, (double[]){7, 8}, 2));

    EXPECT_STATUS(all_parts_run(plan, x, u, diagonal, v, d, stream), BF_INVALID_ARGUMENT,
                  "y is written, and overlaps A.diag");
    all_parts_destroy(plan);
    release(&product);
}

static void expect_refusal(const bf_operator *A, const char *words, cudaStream_t stream) {
    all_parts_plan *plan = NULL;
    EXPECT_STATUS(all_parts_create(&plan, 2, 3, A, stream), BF_INVALID_ARGUMENT, words);
    EXPECT(!plan);
}

static void what_is_missing_is_named(cudaStream_t stream) {
    const double *diagonal = device_filled(2, 2);
    expect_refusal(NULL, "all_parts_create: A is NULL", stream);
    expect_refusal(&(bf_operator){.adjoint = adjoint, .diag = diagonal},
                   "A.apply is NULL, but operators.blas:9 needs it", stream);
    expect_refusal(&(bf_operator){.apply = apply, .diag = diagonal},
                   "A.adjoint is NULL, but operators.blas:10 needs it", stream);
    expect_refusal(&(bf_operator){.apply = apply, .adjoint = adjoint}, "A.diag is NULL", stream);
    expect_refusal(&(bf_operator){NULL, apply, adjoint, DOUBLING, 0}, "A.diag must point to device memory",
                   stream);
    expect_refusal(&(bf_operator){NULL, apply, adjoint, diagonal, BF_SYMMETRIC}, "only BF_CAPTURABLE",
                   stream);
}

/* With no context, a call would crash. */
static void empty_products_are_not_asked_for(unsigned flags, cudaStream_t stream) {
    all_parts_plan *plan = NULL;
    EXPECT_OK(all_parts_create(&plan, 0, 0, &(bf_operator){NULL, apply, adjoint, NULL, flags}, stream));
    EXPECT_OK(all_parts_run(plan, NULL, NULL, NULL, NULL, NULL, stream));
    all_parts_destroy(plan);
}

static void products_follow_the_script(unsigned flags, int rows, cudaStream_t stream) {
    const struct {
        int turns, limit, products;
        double total;
    } cases[] = {{0, 9, 0, 0}, {1, 9, 0, 1}, {7, 9, 3, 22}, {7, 1, 1, 6}, {7, 0, 0, 2}};
    Product product = banded(rows, rows, DOUBLING, stream);
    odd_turns_plan *plan = NULL;
    EXPECT_OK(odd_turns_create(&plan, rows, &(bf_operator){&product, apply, .flags = flags}, stream));
    const double *ones = device_filled(rows, 1);
    double *x = device_filled(rows, 1);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double total = -1;
        product.calls = 0;
        copy_bytes(x, ones, rows * sizeof *x);
        EXPECT_STATUS(odd_turns_run(plan, x, 7, 9, rows, &total, stream), BF_OUT_OF_RANGE, "x[i]");
        EXPECT(product.calls == 0);
        copy_bytes(x, ones, rows * sizeof *x);
        EXPECT_OK(odd_turns_run(plan, x, cases[i].turns, cases[i].limit, 0, &total, stream));
        EXPECT(total == cases[i].total && device_element(x, rows - 1) == 1 << cases[i].products);
        EXPECT(product.calls == (host_calls_each_product(flags) ? cases[i].products : 0));
    }
    odd_turns_destroy(plan);
    release(&product);
}

static void a_failure_ends_one_run(cudaStream_t stream) {
    Product product = banded(5, 5, DOUBLING, stream);
    odd_turns_plan *plan = NULL;
    EXPECT_OK(odd_turns_create(&plan, 5, &(bf_operator){.ctx = &product, .apply = apply}, stream));
    double total = -1;
    product.failing_call = 2;
    EXPECT_STATUS(odd_turns_run(plan, device_filled(5, 1), 7, 9, 0, &total, stream), BF_OPERATOR_FAILED,
                  "odd_turns_run: A.apply, for operators.blas:21, returned 42");
    EXPECT(product.calls == 2 && total == -1);
    EXPECT_OK(odd_turns_run(plan, device_filled(5, 1), 7, 9, 0, &total, stream));
    EXPECT(total == 22);
    odd_turns_destroy(plan);
    release(&product);
}

#ifndef BF_EMULATOR
static int waits(void *ctx, const void *x, void *y, cudaStream_t stream) {
    cudaStreamSynchronize(stream);
    return apply(ctx, x, y, stream);
}

static int forgets_its_stream(void *ctx, const void *x, void *y, cudaStream_t stream) {
    (void)ctx, (void)x, (void)y, (void)stream;
    return 0;
}

static void do_nothing(void *data) {
    (void)data;
}

static int calls_the_host(void *ctx, const void *x, void *y, cudaStream_t stream) {
    (void)ctx, (void)x, (void)y;
    return (int)cudaLaunchHostFunc(stream, do_nothing, NULL);
}

static void what_cannot_be_captured_is_refused(cudaStream_t stream) {
    const struct {
        bf_product_function *function;
        const char *words;
    } cases[] = {{apply, "returned 42"},
                 {waits, "cannot be captured: it waits"},
                 {forgets_its_stream, "cannot be captured: it puts no work on the stream"},
                 {calls_the_host, "cannot be captured: it enqueues a host function"}};
    Product product = banded(5, 5, DOUBLING, stream);
    product.failing_call = 1;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        odd_turns_plan *plan = NULL;
        const bf_operator A = {&product, cases[i].function, .flags = BF_CAPTURABLE};
        EXPECT_STATUS(odd_turns_create(&plan, 5, &A, stream), BF_OPERATOR_FAILED, cases[i].words);
    }
    release(&product);
}

static void expect_replays(solve_plan *plan, const double *b, double *x, int rows, int64_t iters,
                           cudaStream_t stream) {
    int64_t *device_iters = device_array(NULL, 1, sizeof *device_iters);
    EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT_OK(solve_enqueue(plan, b, x, NULL, device_iters, stream));
    cudaGraphExec_t replay = end_capture(stream);
    EXPECT_OK(cudaMemsetAsync(x, 0, rows * sizeof *x, stream));
    for (int launch = 0; launch < 2; launch++) { /* the second starts from the solution */
        int64_t replayed = -1;
        EXPECT_OK(cudaGraphLaunch(replay, stream));
        EXPECT_OK(solve_wait(plan));
        copy_bytes(&replayed, device_iters, sizeof replayed);
        EXPECT(replayed == (launch ? 0 : iters) && fabs(device_element(x, rows / 2) - 1) < 1e-8);
    }
    EXPECT_OK(cudaGraphExecDestroy(replay));
}
#endif

/* A = tridiag(-1, 4, -1), whose condition number is below 3, and b = A*ones. Returns the iterations. */
static int64_t solves(unsigned flags_of_A, unsigned flags_of_M, int rows, cudaStream_t stream) {
    Product product = banded(rows, rows, (double[]){-1, 4, -1}, stream);
    Product scaling = banded(rows, rows, DOUBLING, stream);
    const bf_operator A = {&product, apply, .flags = flags_of_A}, M = {&scaling, apply, .flags = flags_of_M};
    double *b = device_filled(rows, 2), *x = device_filled(rows, 0);
    copy_bytes(b, &(double){3}, sizeof *b);
    copy_bytes(b + rows - 1, &(double){3}, sizeof *b);
    solve_plan *plan = NULL;
    EXPECT_OK(solve_create(&plan, rows, &A, &M, stream));
    bool converges = false;
    int64_t iters = 0;
    EXPECT_OK(solve_run(plan, b, x, &converges, &iters, stream));
    EXPECT(converges && iters > 10 && iters <= 21 && fabs(device_element(x, rows / 2) - 1) < 1e-8);

    const double first = device_element(x, 0);
    EXPECT_OK(cudaMemsetAsync(x, 0, rows * sizeof *x, stream));
    if (flags_of_A & flags_of_M & BF_CAPTURABLE) {
        EXPECT_OK(solve_enqueue(plan, b, x, NULL, NULL, stream));
        EXPECT_OK(solve_wait(plan));
        EXPECT(device_element(x, 0) == first);
#ifndef BF_EMULATOR
        if (!host_drives_loops())
            expect_replays(plan, b, x, rows, iters, stream);
#endif
    } else {
        EXPECT_STATUS(solve_enqueue(plan, b, x, NULL, NULL, stream), BF_INVALID_ARGUMENT,
                      flags_of_A ? "M lacks BF_CAPTURABLE" : "A lacks BF_CAPTURABLE");
    }
    solve_destroy(plan);
    release(&product);
    release(&scaling);
    return iters;
}

int main(void) {
#ifdef BF_EMULATOR
    const int many_rows = 700;
#else
    const int many_rows = 300000;
#endif
    cudaStream_t stream = start_stream();
    what_is_missing_is_named(stream);
    a_failure_ends_one_run(stream);
    const unsigned kinds[] = {0, BF_CAPTURABLE};
    for (int i = 0; i < 2; i++) {
        every_part_is_used(kinds[i], stream);
        empty_products_are_not_asked_for(kinds[i], stream);
        products_follow_the_script(kinds[i], 5, stream);
        products_follow_the_script(kinds[i], many_rows, stream);
    }
    const int64_t iters = solves(0, 0, many_rows, stream);
    EXPECT(solves(BF_CAPTURABLE, 0, many_rows, stream) == iters);
    EXPECT(solves(BF_CAPTURABLE, BF_CAPTURABLE, many_rows, stream) == iters);
#ifndef BF_EMULATOR
    what_cannot_be_captured_is_refused(stream);
#endif
    return finish(stream);
}
