// Implicit time steps of the heat equation on a rod whose conductivity changes. One step is captured into the
// program's own CUDA graph: assembling the matrix, updating it, and the whole solve. The host only replays
// it.
#include "pcg.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <vector>

namespace {

constexpr int POINTS = 2000;
constexpr int STEPS = 20;
constexpr int THREADS = 256;
constexpr double TOLERANCE = 1e-10;
constexpr int64_t MOST_ITERATIONS = 10000;

void require(bool condition, const char *complaint) {
    if (condition)
        return;
    std::cerr << "heat_graph: " << complaint << '\n';
    std::exit(EXIT_FAILURE);
}

void check(bf_status status) {
    require(status == BF_OK, bf_last_error());
}

void check(cudaError_t status) {
    require(status == cudaSuccess, cudaGetErrorString(status));
}

// The memory lasts until the program ends.
template <class T> T *upload(const std::vector<T> &values) {
    T *memory = nullptr;
    check(cudaMalloc(&memory, values.size() * sizeof(T)));
    check(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return memory;
}

// The conductivity times the time step, over the square of the spacing.
__host__ __device__ double diffusion(int step) {
    return 200.0 * (1 + step);
}

// A graph's arguments never change, so what does is kept on the device.
struct Progress {
    int step;
    int64_t iterations, most_iterations;
};

// The identity plus the diffusion times the Laplacian. Every third entry is on the diagonal.
__global__ void assemble(double *values, int count, const Progress *progress) {
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    const double d = diffusion(progress->step);
    if (at < count)
        values[at] = at % 3 == 0 ? 1 + 2 * d : -d;
}

__global__ void advance(Progress *progress) {
    progress->step++;
    progress->most_iterations = max(progress->most_iterations, progress->iterations);
}

struct Matrix {
    bf_sparse *handle;
    double *values;
    int count;
};

// Only the pattern matters yet.
Matrix tridiagonal(cudaStream_t stream) {
    std::vector<int> starts{0}, columns;
    for (int row = 0; row < POINTS; row++) {
        for (int column = std::max(row - 1, 0); column <= std::min(row + 1, POINTS - 1); column++)
            columns.push_back(column);
        starts.push_back(static_cast<int>(columns.size()));
    }
    const std::vector<double> ones(columns.size(), 1);
    bf_csr csr{};
    csr.rows = csr.cols = POINTS;
    csr.nnz = starts.back();
    csr.row_ptr = starts.data();
    csr.col_idx = columns.data();
    csr.values = ones.data();
    csr.flags = BF_VALUES_CHANGE;
    Matrix matrix{nullptr, upload(ones), starts.back()};
    check(bf_sparse_create_csr(&matrix.handle, &csr, stream));
    return matrix;
}

// The solve notices the update, and works out its Jacobi preconditioner again.
cudaGraphExec_t capture_step(pcg_plan *plan, const Matrix &A, double *now, double *next, Progress *progress,
                             cudaStream_t stream) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assemble<<<(A.count + THREADS - 1) / THREADS, THREADS, 0, stream>>>(A.values, A.count, progress);
    check(bf_sparse_update_values(A.handle, A.values, stream));
    check(pcg_enqueue(plan, now, next, TOLERANCE, MOST_ITERATIONS, &progress->iterations, nullptr, stream));
    check(cudaMemcpyAsync(now, next, POINTS * sizeof(double), cudaMemcpyDeviceToDevice, stream));
    advance<<<1, 1, 0, stream>>>(progress);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t step = nullptr;
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&step, graph, 0));
    check(cudaGraphDestroy(graph));
    return step;
}

} // namespace

// Each step divides a sine wave by a number that is known, so the answer is too.
int main() {
    const double angle = 3 * std::acos(-1.0) / (POINTS + 1);
    std::vector<double> temperatures(POINTS);
    for (int i = 0; i < POINTS; i++)
        temperatures[i] = std::sin(angle * (i + 1));
    double expected = temperatures[POINTS / 2];
    for (int step = 0; step < STEPS; step++)
        expected /= 1 + 2 * diffusion(step) * (1 - std::cos(angle));

    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream));
    const Matrix A = tridiagonal(stream);
    pcg_plan *plan = nullptr;
    check(pcg_create(&plan, POINTS, A.handle, stream));
    double *now = upload(temperatures);
    Progress *progress = upload(std::vector<Progress>(1));
    cudaGraphExec_t step = capture_step(plan, A, now, upload(temperatures), progress, stream);

    for (int i = 0; i < STEPS; i++)
        check(cudaGraphLaunch(step, stream));
    check(pcg_wait(plan));

    Progress done{};
    double middle = 0;
    check(cudaMemcpy(&done, progress, sizeof done, cudaMemcpyDeviceToHost));
    check(cudaMemcpy(&middle, now + POINTS / 2, sizeof middle, cudaMemcpyDeviceToHost));
    std::cout << "middle = " << middle << " after " << done.step << " steps, expected " << expected << '\n';
    require(done.most_iterations < MOST_ITERATIONS, "the solver did not converge");
    require(std::abs(middle - expected) < 1e-6, "the temperature is wrong");

    check(cudaGraphExecDestroy(step));
    pcg_destroy(plan);
    bf_sparse_destroy(A.handle);
    check(cudaStreamDestroy(stream));
}
