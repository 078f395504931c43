#include "support.h"

static void *copies[256];
static int copy_count;

void *device_copy(const void *host, size_t bytes) {
    assert_true(copy_count < COUNT(copies));
    void **copy = &copies[copy_count++];
    assert_int_equal(cudaMalloc(copy, bytes), cudaSuccess);
    if (host)
        assert_int_equal(cudaMemcpy(*copy, host, bytes, cudaMemcpyHostToDevice), cudaSuccess);
    return *copy;
}

int free_copies_and_find_leaks(void **state) {
    (void)state;
    while (copy_count > 0)
        cudaFree(copies[--copy_count]);
    return bf_emulator_live_allocations() == 0 ? 0 : -1;
}

long long thread_rank(void) {
    const bf_emulator_place *place = bf_emulator_where();
    return place->block.x * place->threads.x + place->thread.x;
}

long long thread_count(void) {
    return bf_emulator_where()->blocks.x * bf_emulator_where()->threads.x;
}

void record_failure(const bf_launch *launch, int check, long long first, long long second) {
    if (launch->failure->check == 0)
        *launch->failure = (bf_failure){check + 1, {first, second}};
}

typedef struct layout_arguments {
    bf_launch launch;
    bf_matrix_argument matrix;
    bf_layout *destination;
} layout_arguments;

static void show_layout(const layout_arguments *arguments) {
    *arguments->destination = arguments->matrix.layout;
}

bf_status fetch_layout(const bf_sparse *matrix, const bf_csr *shape, bool transposed, bf_layout *layout) {
    const bf_formula formulas[] = {{BF_FORMULA_CONSTANT, shape->rows, 0},
                                   {BF_FORMULA_CONSTANT, shape->cols, 0},
                                   {BF_FORMULA_CONSTANT, 0, 0}};
    const bf_parameter creation[] = {
        {"A", BF_PARAMETER_SPARSE, shape->type, .read = true, .rows = 0, .cols = 1},
        {"destination", BF_PARAMETER_SCALAR, BF_INT, .offset = offsetof(layout_arguments, destination)},
    };
    const bf_layout_use layouts[] = {
        {.transposed = transposed, .offset = offsetof(layout_arguments, matrix)}};
    const bf_kernel kernels[] = {{"show_layout", show_layout, BF_WARP, .useful_threads = 2}};
    const bf_step prepare[] = {{.kind = BF_STEP_LAUNCH}};
    const bf_program program = {
        BF_ABI_VERSION,
        "layout",
        sizeof(layout_arguments),
        .formulas = TABLE(formulas),
        .creation = TABLE(creation),
        .layouts = TABLE(layouts),
        .kernels = TABLE(kernels),
        .prepare = TABLE(prepare),
    };
    bf_plan *plan;
    bf_status status = bf_plan_create(
        &plan, &program, (bf_argument[]){{.pointer = matrix}, {.integer = (intptr_t)layout}}, NULL);
    bf_plan_destroy(plan);
    return status;
}
