/* How well the library's solvers fuse. Each is compiled as a user's copy of it would be. */
#include "../compiler/support.h"

#include "cost/forecast.h"

static Forecast forecast_of_file(Arena *arena, const char *path, int64_t rows) {
    const Export *export = compiled_export(arena, project_file_text(arena, path));
    const SparseFigures matrix = {.nonzeros = 5.0 * (double)rows, .bytes = 50.0 * (double)rows};
    const GPtrArray *ports = export->script->ports;
    int64_t *values = ARENA_ARRAY(arena, int64_t, ports->len);
    SparseFigures *matrices = ARENA_ARRAY(arena, SparseFigures, ports->len);
    FOR_EACH (Port, port, ports) {
        /* The history and the restart length are short. */
        values[port_at] = port->kind == BF_PARAMETER_SIZE && !g_str_equal(port->name, "nh") ? rows : 30;
        matrices[port_at] = matrix;
    }
    return forecast_export(arena, export, NULL, ARENA_NEW(arena, Problem, values, matrices));
}

static Cost cost_on(const Forecast *forecast, bf_team_kind team) {
    const Alternative *alternative = forecast_of_team(forecast, team);
    assert_non_null(alternative);
    return alternative->cost;
}

TEST(the_checks_of_cg_add_no_barrier_and_no_pass) {
    g_autoptr(Arena) arena = arena_create();
    const struct {
        bf_team_kind team;
        int64_t rows;
    } cases[] = {{BF_TEAM_STREAMING, 8000000}, {BF_TEAM_GRID, 60000}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Forecast checked = forecast_of_file(arena, "blas_lib/cg.blas", cases[i].rows);
        const Forecast plain = forecast_of_file(arena, "samples/pcg.blas", cases[i].rows);
        const Cost cost = cost_on(&checked, cases[i].team);
        const Cost least = cost_on(&plain, cases[i].team);
        assert_true(cost.barriers <= least.barriers && cost.passes <= least.passes);
        assert_true(cost.bytes <= least.bytes + sizeof(double)); /* an element of the history */
    }
}

TEST(a_step_has_the_barriers_that_the_manual_gives) {
    const struct {
        const char *name;
        int streaming, resident;
    } solvers[] = {{"cg", 3, 2},   {"pipecg", 1, 1}, {"fcg", 3, 2},      {"minres", 3, 3},
                   {"bicg", 3, 2}, {"cgs", 4, 3},    {"bicgstab", 4, 3}, {"tfqmr", 4, 3},
                   {"lsqr", 2, 2}, {"gmres", 4, 0},  {"fgmres", 4, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(solvers); i++) {
        g_autoptr(Arena) arena = arena_create();
        const Forecast forecast =
            forecast_of_file(arena, arena_printf(arena, "blas_lib/%s.blas", solvers[i].name), 60000);
        const int streaming = (int)cost_on(&forecast, BF_TEAM_STREAMING).barriers;
        const int resident = solvers[i].resident ? (int)cost_on(&forecast, BF_TEAM_GRID).barriers : 0;
        if (streaming != solvers[i].streaming || resident != solvers[i].resident)
            fail_msg("%s has %d barriers, and %d when resident", solvers[i].name, streaming, resident);
    }
}

TEST(block_jacobi_is_set_up_once_and_applied_in_one_pass) {
    for (int size = 2; size <= 16; size *= 2) {
        g_autoptr(Arena) arena = arena_create();
        const Export *export = compiled_export(
            arena, arena_printf(arena,
                                "export def f(A: sparse[n, n], b: vector[n], inout x: vector[n]) {\n"
                                "    cg(A, block_jacobi(A, %d), b, x)\n}",
                                size));
        const SparseFigures matrix = {.nonzeros = 5e6, .bytes = 5e7};
        const Forecast forecast =
            forecast_export(arena, export, NULL, problem_of(arena, export, (int64_t[]){1000000}, &matrix));
        assert_int_equal(cost_on(&forecast, BF_TEAM_STREAMING).passes, 4);
        /* Only a run that sweeps no dense matrix, and so inverts no block, can stay on chip. */
        assert_non_null(export->resident);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checks_of_cg_add_no_barrier_and_no_pass),
        cmocka_unit_test(a_step_has_the_barriers_that_the_manual_gives),
        cmocka_unit_test(block_jacobi_is_set_up_once_and_applied_in_one_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
