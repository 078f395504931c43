// Y = A*X in f64 for a few columns, beside a product for each; and solves that keep in step to use that.
#include "batch.h"
#include "difference.h"
#include "matrix.h"
#include "products.h"
#include "ratios.h"
#include "suites.h"
#include "system.h"

namespace {
constexpr int64_t COLUMN_COUNTS[] = {2, 4, 8}, SOLVES = 4;

// Prints a part of a row.
bool compare(const Card &card, const Matrix &matrix, int64_t columns) {
    const int64_t n = matrix.n;
    Buffer<double> X(n * columns), together(X.count), apart(X.count);
    fill_random<<<1024, 256, 0, card.stream>>>(X.data, X.count, 1);
    fill_random<<<1024, 256, 0, card.stream>>>(together.data, X.count, 2);
    const Call call =
        EXPORT(column_products)
            .bind(card.stream, std::tuple(n, n, columns, matrix.handle), X.data, n, together.data, n);
    call.enqueue();
    const double us = time_call_us(card.stream, call.enqueue);
    call.wait();

    const auto plan = EXPORT(product).make_plan(card.stream, std::tuple(n, n, matrix.handle));
    const auto multiply_each = [&] {
        for (int64_t j = 0; j < columns; j++)
            check_status(product_enqueue(plan.get(), X.data + j * n, apart.data + j * n, card.stream));
    };
    multiply_each();
    const double apart_us = time_call_us(card.stream, multiply_each);
    check_status(product_wait(plan.get()));
    printf(" | %9.1f %5.2fx %6.2f", us, apart_us / us, us / card.floor_us(matrix.fewest_bytes(2 * columns)));
    return arrays_agree(together.data, apart.data, X.count, card.stream);
}

// Solves from X = 0, and returns the time.
template <class Reason, class Export>
double time_solves_us(const Card &card, Export solver, const Matrix &matrix, const Buffer<double> &B,
                      const Buffer<double> &X) {
    const int64_t n = matrix.n;
    const Buffer<int64_t> steps(SOLVES);
    const Buffer<Reason> why(SOLVES);
    const Call call = solver.bind(card.stream, std::tuple(n, SOLVES, matrix.handle), B.data, n, X.data, n,
                                  why.data, steps.data);
    const auto solve = [&] {
        CHECK(cudaMemsetAsync(X, 0, X.count * sizeof(double), card.stream));
        call.enqueue();
    };
    solve();
    const double us = time_call_us(card.stream, solve);
    call.wait();
    return us;
}

bool compare_solves(const Card &card, const Matrix &matrix) {
    const Buffer<double> B(make_rhs(matrix.n * SOLVES)), in_step(B.count), in_turn(B.count);
    const double us = time_solves_us<sides_in_step_reason>(card, EXPORT(sides_in_step), matrix, B, in_step);
    printf(" | %14.0f %5.2fx", us,
           time_solves_us<many_sides_reason>(card, EXPORT(many_sides), matrix, B, in_turn) / us);
    return arrays_agree(in_step.data, in_turn.data, B.count, card.stream, 100 * DEFAULT_RTOL);
}
} // namespace

bool run_columns(const Card &card, const InputSets &sets, const Options &) {
    printf("\n%-15s", "A*X, us");
    for (const int64_t columns : COLUMN_COUNTS)
        printf(" | %lld columns %6s %6s", (long long)columns, "gain", "/floor");
    printf(" | %lld CGs in step  %6s\n", (long long)SOLVES, "gain");
    bool all_agree = true;
    for (const InputSet &set : sets)
        for (const auto &[name, input] : set.inputs) {
            const DeviceCsr a(input.get());
            const Matrix matrix(a, card.stream);
            printf("%-15s", name.c_str());
            bool agrees = true;
            for (const int64_t columns : COLUMN_COUNTS)
                agrees &= compare(card, matrix, columns);
            if (a.host.symmetric)
                agrees &= compare_solves(card, matrix);
            printf("%s\n", verdict(agrees));
            all_agree &= agrees;
        }
    return all_agree;
}
