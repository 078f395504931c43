/* The reference interpreter stands in for the trusted variant. */
#include "../reference/call.h"

#include "reference/baseline.h"
#include "reference/reference.h"

typedef struct Case {
    Call call;
    Baseline *baseline;
    DenseArray **results; /* right, until the test changes them */
    int reruns;
} Case;

static DenseArray **rerun(void *context, Arena *arena, const Argument *arguments) {
    Case *test = context;
    test->reruns++;
    return reference_run(arena, test->call.graph, arguments, NULL);
}

static Case *case_new(Arena *arena, const char *script, const char *settings) {
    const Call call = call_new(arena, script, settings);
    Case *test = ARENA_NEW(arena, Case, .call = call,
                           .results = reference_run(arena, call.graph, call.arguments, NULL));
    test->baseline = baseline_new(arena, call.graph, call.arguments,
                                  reference_run(arena, call.graph, call.arguments, NULL), false, rerun, test);
    return test;
}

/* The name of the output that is refused with this element, or "". */
static const char *verdict_with(Case *test, const char *name, int64_t at, long double value) {
    DenseArray *array = test->results[call_port(test->call, name)];
    const long double before = dense_get(array, at);
    dense_set(array, at, value);
    const Port *wrong = baseline_judge(test->baseline, test->results);
    dense_set(array, at, before);
    return wrong ? wrong->name : "";
}

TEST(one_wrong_element_is_refused_and_rounding_costs_no_further_run) {
    g_autoptr(Arena) arena = arena_create();
    Case *test = case_new(
        arena, "export def f(x: vector[n], out y: vector[n], out k: int) { y = 1 ./ x; k = argmax(x) }",
        "x=[1,4,0]");
    assert_string_equal(verdict_with(test, "y", 1, 0.25 + 1e-15), "");
    assert_int_equal(test->reruns, 0);
    assert_string_equal(verdict_with(test, "y", 1, 0.25 + 1e-9), "y");
    assert_string_equal(verdict_with(test, "y", 0, NAN), "y");
    assert_string_equal(verdict_with(test, "y", 2, 1e300), "y");
    assert_string_equal(verdict_with(test, "k", 0, 2), "k");
    assert_int_equal(test->reruns, 4);
}

TEST(a_sum_that_cancels_is_as_loose_as_its_terms) {
    g_autoptr(Arena) arena = arena_create();
    Case *test =
        case_new(arena, "export def f(x: vector[n], out s: real) { s = sum(x) }", "x=[1e6,-3e5,-7e5,1e-9]");
    assert_string_equal(verdict_with(test, "s", 0, 0), "");
    assert_string_equal(verdict_with(test, "s", 0, 1e-3), "s");
}

TEST(a_solver_may_end_on_another_residual_but_not_another_solution) {
    g_autoptr(Arena) arena = arena_create();
    Case *test =
        case_new(arena,
                 "export def f(A: sparse[n, n], b: vector[n], inout x: vector[n], out resid: real) {\n"
                 "cg(A, b=b, x=x, resid=resid) }",
                 "A=lap2d:4 b=ones");
    assert_string_equal(verdict_with(test, "resid", 0,
                                     3 * dense_get(test->results[call_port(test->call, "resid")], 0) + 1e-16),
                        "");
    assert_string_equal(
        verdict_with(test, "x", 3, 1e-5 + dense_get(test->results[call_port(test->call, "x")], 3)), "x");
}

TEST(a_count_may_move_a_little_where_a_result_hangs_on_rounding) {
    g_autoptr(Arena) arena = arena_create();
    const char *script = "export def f(x: vector[n], out s: real, out k: int) { s = sum(x); k = 100 }";
    Case *test = case_new(arena, script, "x=[1e6,-3e5,-7e5,1e-9]");
    assert_string_equal(verdict_with(test, "k", 0, 110), "");
    assert_string_equal(verdict_with(test, "k", 0, 150), "k");
    assert_string_equal(verdict_with(case_new(arena, script, "x=[1,2]"), "k", 0, 101), "k");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_wrong_element_is_refused_and_rounding_costs_no_further_run),
        cmocka_unit_test(a_sum_that_cancels_is_as_loose_as_its_terms),
        cmocka_unit_test(a_solver_may_end_on_another_residual_but_not_another_solution),
        cmocka_unit_test(a_count_may_move_a_little_where_a_result_hangs_on_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
