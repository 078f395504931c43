// Y = A*X in f64 for a few columns, beside a product for each.
#include "difference.h"
#include "matrix.h"
#include "products.h"
#include "ratios.h"
#include "suites.h"

namespace {
constexpr int64_t COLUMN_COUNTS[] = {2, 4, 8};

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
} // namespace

bool run_columns(const Card &card, const InputSets &sets, const Options &) {
    printf("\n%-15s", "A*X, us");
    for (const int64_t columns : COLUMN_COUNTS)
        printf(" | %lld columns %6s %6s", (long long)columns, "gain", "/floor");
    printf("\n");
    bool all_agree = true;
    for (const InputSet &set : sets)
        for (const auto &[name, input] : set.inputs) {
            const DeviceCsr a(input.get());
            const Matrix matrix(a, card.stream);
            printf("%-15s", name.c_str());
            bool agrees = true;
            for (const int64_t columns : COLUMN_COUNTS)
                agrees &= compare(card, matrix, columns);
            printf("%s\n", verdict(agrees));
            all_agree &= agrees;
        }
    return all_agree;
}
