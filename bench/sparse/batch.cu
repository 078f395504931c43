// Many small systems in one launch of samples/batch.blas, beside the same solves one after another.
#include "batch.h"
#include "difference.h"
#include "ratios.h"
#include "suites.h"
#include "system.h"
#include "variants.h"

namespace {
constexpr int SAMPLE = 50, MOST_DENSE_ROWS = 256, MOST_ROWS = 4096;

// Each system is the given matrix plus a diagonal and a positive term of rank one of its own, so that it is
// full and stops at a step of its own. The matrices stand side by side.
struct DenseSystems {
    const size_t n;
    std::vector<double> A, inverse_diagonals;

    DenseSystems(const Csr &a, size_t count) : n(a.n), A(n * n * count), inverse_diagonals(n * count) {
        std::vector<double> u(n);
        for (size_t s = 0; s < count; s++) {
            for (size_t i = 0; i < n; i++)
                u[i] = edge_random(s * n + i, -1, 3) - 0.5;
            for (size_t j = 0; j < n; j++) {
                double *column = &A[(s * n + j) * n];
                for (size_t i = 0; i < n; i++)
                    column[i] = u[i] * u[j];
                for (int k = a.ptr[j]; k < a.ptr[j + 1]; k++)
                    column[a.col[k]] += a.val[k];
                column[j] += edge_random(s, -1, 4);
                inverse_diagonals[s * n + j] = 1 / column[j];
            }
        }
    }

    // The matrices are symmetric, so a column serves as a row.
    double row_times(size_t s, size_t i, const double *x) const {
        return std::inner_product(x, x + n, &A[(s * n + i) * n], 0.0);
    }
};

// Each is the given matrix plus a diagonal of its own.
std::vector<double> shifted_values(const Csr &a, size_t count) {
    std::vector<double> values;
    for (size_t s = 0; s < count; s++)
        for (int i = 0; i < a.n; i++)
            for (int k = a.ptr[i]; k < a.ptr[i + 1]; k++)
                values.push_back(a.val[k] + (a.col[k] == i ? edge_random(s, -1, 4) : 0));
    return values;
}

double sparse_row_times(const Csr &a, const double *values, size_t i, const double *x) {
    double sum = 0;
    for (int k = a.ptr[i]; k < a.ptr[i + 1]; k++)
        sum += values[k] * x[a.col[k]];
    return sum;
}

// The right-hand sides and the answers of one table.
struct Batch {
    const Card &card;
    const int64_t n, count, sample = std::min<int64_t>(count, SAMPLE);
    const std::vector<double> host_B = make_rhs(n * count);
    Buffer<double> B{host_B}, X{B.count}, peer_X{B.count};
    Buffer<int64_t> steps{size_t(count)};
    double us = 0;

    Batch(const Card &card, const char *kind, const std::string &name, int64_t n, int64_t count)
        : card(card), n(n), count(count) {
        printf("\n%lld systems of %lld rows from %s, %s, by Jacobi CG\n%-34s %12s %9s\n", (long long)count,
               (long long)n, name.c_str(), kind, "", "us for all", "gain");
    }

    void clear(double *answers, int64_t solved) const {
        CHECK(cudaMemsetAsync(answers, 0, solved * n * sizeof(double), card.stream));
    }

    // row_times(s, i, x) is an element of the product of system s.
    template <class RowTimes> size_t count_unsolved(RowTimes row_times) const {
        const std::vector<double> answers = X.host();
        size_t unsolved = 0;
        for (int64_t s = 0; s < count; s++) {
            double r_squares = 0, b_squares = 0;
            for (int64_t i = 0; i < n; i++) {
                const double b = host_B[s * n + i], r = b - row_times(s, i, &answers[s * n]);
                r_squares += r * r, b_squares += b * b;
            }
            unsolved += !has_converged(sqrt(r_squares / b_squares));
        }
        return unsolved;
    }

    template <class RowTimes>
    bool run_side_by_side(const Call &call, size_t matrix_elements, RowTimes row_times) {
        const auto solve = [&] { clear(X, count), call.enqueue(); };
        solve();
        us = time_call_us(card.stream, solve);
        call.wait();
        const std::vector<int64_t> taken = steps.host();
        const auto [fewest, most] = std::minmax_element(taken.begin(), taken.end());
        const size_t unsolved = count_unsolved(row_times);
        printf("%-34s %12.1f %9s  %.2f of the floor, %lld to %lld steps, %zu unsolved%s\n", "side by side",
               us, "", us / card.floor_us((matrix_elements + 3.0 * B.count) * sizeof(double)),
               (long long)*fewest, (long long)*most, unsolved, verdict(unsolved == 0));
        return unsolved == 0;
    }

    // The peer has solved the first `solved` systems in that time.
    bool print_peer(const char *name, double solved_us, int64_t solved) const {
        const double all_us = solved_us * count / solved;
        const bool agrees = arrays_agree(X.data, peer_X.data, solved * n, card.stream, 100 * DEFAULT_RTOL);
        printf("%-34s %12.1f %8.1fx", name, all_us, all_us / us);
        if (solved < count)
            printf("  scaled from the first %lld", (long long)solved);
        printf("%s\n", verdict(agrees));
        return agrees;
    }

    // matrix_of(s) is a tuple of what _enqueue takes before b and x.
    template <class Export, class Creation, class MatrixOf>
    bool run_in_turn(Export solver, Creation creation, MatrixOf matrix_of) const {
        const auto plan = solver.make_plan(card.stream, creation);
        const auto time_us = [&](int64_t solved) {
            const auto solve = [&] {
                clear(peer_X, solved);
                for (int64_t s = 0; s < solved; s++)
                    check_status(std::apply(
                        solver.enqueue,
                        std::tuple_cat(std::tuple(plan.get()), matrix_of(s),
                                       std::tuple(B.data + s * n, peer_X.data + s * n, card.stream))));
            };
            solve();
            const double solved_us = time_call_us(card.stream, solve);
            check_status(solver.wait(plan.get()));
            return solved_us;
        };
        const double sample_us = time_us(sample);
        const bool times_all = sample_us * count / sample <= 1e6;
        return print_peer("in turn, the library's cg", times_all ? time_us(count) : sample_us,
                          times_all ? count : sample);
    }
};

bool run_dense(const Card &card, const std::string &name, const Csr &a, int64_t count) {
    Batch batch(card, "dense", name, a.n, count);
    const int64_t n = a.n;
    const DenseSystems systems(a, count);
    const Buffer<double> A(systems.A), inverse_diagonals(systems.inverse_diagonals);
    const Buffer<many_systems_reason> why(count);
    bool agrees = batch.run_side_by_side(
        EXPORT(many_systems)
            .bind(card.stream, std::tuple(n, count), A.data, n, batch.B.data, n, batch.X.data, n, why.data,
                  batch.steps.data, nullptr),
        A.count, [&](size_t s, size_t i, const double *x) { return systems.row_times(s, i, x); });
    agrees &= batch.run_in_turn(EXPORT(one_system), std::tuple(n),
                                [&](int64_t s) { return std::tuple(A.data + s * n * n, n); });

    // cuBLAS is told how many steps each system needs.
    std::vector<int64_t> steps = batch.steps.host();
    steps.resize(batch.sample);
    const double vendor_us = time_vendor_dense_cg_us(n, A, inverse_diagonals, batch.B, batch.peer_X, steps);
    return batch.print_peer("in turn, cuBLAS in a graph", vendor_us, batch.sample) && agrees;
}

bool run_one_pattern(const Card &card, const std::string &name, const Csr &a, const Matrix &matrix,
                     int64_t count) {
    Batch batch(card, "with one sparse pattern", name, a.n, count);
    const int64_t n = a.n, entries = matrix.nonzeros;
    const std::vector<double> host_values = shifted_values(a, count);
    const Buffer<double> values(host_values);
    const Buffer<many_values_reason> why(count);
    const bool agrees = batch.run_side_by_side(
        EXPORT(many_values)
            .bind(card.stream, std::tuple(n, entries, count, matrix.handle), values.data, entries,
                  batch.B.data, n, batch.X.data, n, why.data, batch.steps.data),
        values.count, [&](size_t s, size_t i, const double *x) {
            return sparse_row_times(a, &host_values[s * entries], i, x);
        });
    return batch.run_in_turn(EXPORT(one_with_values), std::tuple(n, entries, matrix.handle), [&](int64_t s) {
        return std::tuple(values.data + s * entries);
    }) && agrees;
}

bool run_one_matrix(const Card &card, const std::string &name, const Csr &a, const Matrix &matrix,
                    int64_t count) {
    Batch batch(card, "with one sparse matrix", name, a.n, count);
    const int64_t n = a.n;
    const Buffer<many_sides_reason> why(count);
    const bool agrees =
        batch.run_side_by_side(EXPORT(many_sides)
                                   .bind(card.stream, std::tuple(n, count, matrix.handle), batch.B.data, n,
                                         batch.X.data, n, why.data, batch.steps.data),
                               a.val.size(), [&](size_t, size_t i, const double *x) {
                                   return sparse_row_times(a, a.val.data(), i, x);
                               });
    return batch.run_in_turn(EXPORT(one_side), std::tuple(n, matrix.handle), [](int64_t) {
        return std::tuple();
    }) && agrees;
}
} // namespace

bool run_batch(const Card &card, const InputSets &sets, const Options &options) {
    bool all_agree = true;
    for (const InputSet &set : sets)
        for (const auto &[name, input] : set.inputs) {
            const Csr &a = input.get();
            if (a.n > MOST_ROWS)
                throw std::invalid_argument(name + " has too many rows for a batch, which takes up to " +
                                            std::to_string(MOST_ROWS));
            if (!suits_cg(name, a))
                continue;
            if (a.n <= MOST_DENSE_ROWS)
                all_agree &= run_dense(card, name, a, options.systems);
            const DeviceCsr on_device(a);
            const Matrix matrix(on_device, card.stream, BF_KEEP_PATTERN);
            all_agree &= run_one_pattern(card, name, a, matrix, options.systems);
            all_agree &= run_one_matrix(card, name, a, matrix, options.systems);
        }
    return all_agree;
}
