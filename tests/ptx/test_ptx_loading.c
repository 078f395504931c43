/* A generated C file loads its PTX once, and then solves. The tests share its state, so their order matters.
 */
#include "libraries.h"

#include "interpreter/interpreter.h"

#include <dlfcn.h>
#include <pcg.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static struct {
    Arena *arena;
    const char *text;
    int loads, unloads;
    bool has_an_old_card, finds_kernels;
} driver;

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *code,
                                enum cudaJitOption *options G_GNUC_UNUSED, void **values G_GNUC_UNUSED,
                                unsigned count, void *library_options G_GNUC_UNUSED,
                                void **library_values G_GNUC_UNUSED, unsigned library_count) {
    assert_int_equal(count + library_count, 0);
    driver.loads++;
    *library = interpreter_new(driver.arena, RTLD_DEFAULT, driver.text = code);
    return cudaSuccess;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name) {
    *kernel = driver.finds_kernels ? interpreter_find_kernel(library, name, NULL) : NULL;
    return *kernel ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library G_GNUC_UNUSED) {
    driver.unloads++;
    return cudaSuccess;
}

cudaError_t __real_cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device);

cudaError_t __wrap_cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    const cudaError_t error = __real_cudaDeviceGetAttribute(value, attribute, device);
    *value =
        driver.has_an_old_card && device == 1 && attribute == cudaDevAttrComputeCapabilityMajor ? 8 : *value;
    return error;
}

static void destroy_matrix(void *matrix) {
    bf_sparse_destroy(matrix);
}

static bf_sparse *small_matrix(void) {
    const bf_csr csr = {.rows = 2,
                        .cols = 2,
                        .nnz = 4,
                        .row_ptr = (int[]){0, 2, 4},
                        .col_idx = (int[]){0, 1, 0, 1},
                        .values = (double[]){4, 1, 1, 3}};
    bf_sparse *matrix = NULL;
    assert_int_equal(bf_sparse_create_csr(&matrix, &csr, NULL), BF_OK);
    return arena_adopt(driver.arena, matrix, destroy_matrix);
}

static void a_failure_gives_a_status_and_unloads(void **state G_GNUC_UNUSED) {
    pcg_plan *plan = (pcg_plan *)&driver;
    assert_int_equal(pcg_create(&plan, 2, small_matrix(), NULL), BF_CUDA_ERROR);
    assert_null(plan);
    assert_non_null(strstr(bf_last_error(), "pcg_create: cannot compile the kernels' PTX"));
    assert_int_equal(driver.unloads, 1);
}

static void one_old_card_rules_out_clusters(void **state G_GNUC_UNUSED) {
    pcg_plan *plan = NULL;
    assert_non_null(strstr(driver.text, ".target sm_90"));
    driver.has_an_old_card = true;
    pcg_create(&plan, 2, small_matrix(), NULL);
    driver.has_an_old_card = false;
    assert_non_null(strstr(driver.text, ".target sm_75"));
}

static void plans_share_one_load(void **state G_GNUC_UNUSED) {
    driver.finds_kernels = true;
    driver.loads = 0;
    for (int round = 0; round < 2; round++) {
        double numbers[] = {1, 2, 0, 0};
        double *b = NULL;
        pcg_plan *plan = NULL;
        int64_t iterations = 0;
        assert_int_equal(cudaMalloc((void **)&b, sizeof numbers), cudaSuccess);
        cudaMemcpy(b, numbers, sizeof numbers, cudaMemcpyDefault);
        assert_int_equal(pcg_create(&plan, 2, small_matrix(), NULL), BF_OK);
        assert_int_equal(pcg_run(plan, b, b + 2, 1e-12, 10, &iterations, NULL, NULL), BF_OK);
        cudaMemcpy(numbers, b, sizeof numbers, cudaMemcpyDefault);
        assert_int_equal(iterations, 2);
        assert_true(G_APPROX_VALUE(numbers[2], 1.0 / 11, 1e-15) &&
                    G_APPROX_VALUE(numbers[3], 7.0 / 11, 1e-15));
        pcg_destroy(plan);
        cudaFree(b);
    }
    assert_int_equal(driver.loads, 1);
}

int main(void) {
    g_autoptr(Arena) arena = arena_create();
    driver.arena = arena;
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_failure_gives_a_status_and_unloads),
                                       cmocka_unit_test(one_old_card_rules_out_clusters),
                                       cmocka_unit_test(plans_share_one_load)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
