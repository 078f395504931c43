// The time from a matrix in device CSR to a converged answer, with each preconditioner and with refine.
#include "block_jacobi/cg.h"
#include "chebyshev/cg.h"
#include "grid.h"
#include "library/cg.h"
#include "library/refine.h"
#include "ratios.h"
#include "suites.h"
#include "system.h"
#include <optional>

namespace {
constexpr int MOST_STEPS = 100000;

struct Times {
    double setup_us, solve_us;

    double total_us() const {
        return setup_us + solve_us;
    }
};

class Problem {
    const Card &card;
    const DeviceCsr a;
    const System system{a.host.n, card.stream};
    const double b_norm = system.true_residual(a.host);
    std::optional<Matrix> matrix;
    double vendor_us = 0;

    // The median of three, which drops the run that loads the code, unless that run takes seconds.
    Times time(const std::function<Call()> &set_up) {
        std::vector<Times> runs;
        do {
            matrix.reset();
            system.clear_x();
            Call call;
            const double setup_us = time_once_us(card.stream, [&] { call = set_up(); });
            runs.push_back({setup_us, time_once_us(card.stream, [&] { call.enqueue(), call.wait(); })});
        } while (runs.size() < 3 && runs[0].solve_us < 2e6);
        std::sort(runs.begin(), runs.end(), [](Times x, Times y) { return x.total_us() < y.total_us(); });
        return runs[runs.size() / 2];
    }

    template <class Export> Times time_on_matrix(Export solver) {
        return time([&] {
            return system.plan(solver, creation_of(matrix.emplace(a, card.stream)), MOST_STEPS, DEFAULT_RTOL);
        });
    }

    int64_t steps() const {
        return system.iterations.host()[0];
    }

    bool print(const char *name, Times times, double jacobi_us) const {
        const double residual = system.true_residual(a.host) / b_norm;
        printf("%-16s %8.2f %9.2f %9.2f %7lld %9.2e %13.2fx %8.2fx%s\n", name, times.setup_us / 1e3,
               times.solve_us / 1e3, times.total_us() / 1e3, (long long)steps(), residual,
               jacobi_us / times.total_us(), vendor_us / times.total_us(),
               has_converged(residual) ? "" : "  NOT CONVERGED");
        return has_converged(residual);
    }

  public:
    Problem(const Card &card, const Csr &a) : card(card), a(a) {}

    // `side` is that of the grid if the matrix is lap2d, and else 0.
    bool run(int side) {
        const Times jacobi = time_on_matrix(EXPORT(cg));
        const double jacobi_us = jacobi.total_us();
        const double jacobi_floor_us = steps() * card.floor_us(matrix->fewest_bytes(CG_VECTOR_PASSES));
        vendor_us = steps() * time_vendor_cg(a).us;
        bool all_converged = print("Jacobi", jacobi, jacobi_us);
        printf(
            "  its solve takes %.2f of the floor; vendor-graph, scaled from %d steps to as many, %.2f ms\n",
            jacobi.solve_us / jacobi_floor_us, CG_STEPS, vendor_us / 1e3);
        all_converged &= print("block Jacobi(3)", time_on_matrix(EXPORT(block_jacobi_cg)), jacobi_us);
        all_converged &= print("Chebyshev(4)", time_on_matrix(EXPORT(chebyshev_cg)), jacobi_us);
        all_converged &= print("refine", time_on_matrix(EXPORT(refine)), jacobi_us);
        if (side < 7 || side % 4 != 3) {
            printf("skipping multigrid, which needs lap2d with a side of 7, 11, 15 and so on\n");
            return all_converged;
        }
        const Times multigrid = time([&] {
            return EXPORT(poisson).bind(card.stream, std::tuple(side / 4), system.b.data, system.x.data,
                                        nullptr, system.iterations.data);
        });
        return print("multigrid", multigrid, jacobi_us) && all_converged;
    }
};
} // namespace

bool run_solution(const Card &card, const InputSets &sets, const Options &) {
    bool all_converged = true;
    for (const InputSet &set : sets)
        for (const Input &input : set.inputs) {
            if (!suits_cg(input.name, input.matrix.get()))
                continue;
            printf("\nCG on %s, to a relative residual of %g\n%-16s %8s %9s %9s %7s %9s %14s %9s\n",
                   input.name.c_str(), DEFAULT_RTOL, "ms", "set-up", "solve", "total", "steps", "residual",
                   "gain on Jacobi", "on vendor");
            all_converged &= Problem(card, input.matrix.get()).run(input.size_in("lap2d"));
        }
    return all_converged;
}
