/* Reports, in their three forms. */
#include "support.h"

#include "explain/report.h"

#include <jansson.h>

static GPtrArray *reports_of_export(Arena *arena, const Export *export, const int64_t *sizes) {
    const SparseFigures matrix = {.nonzeros = 500, .bytes = 5000};
    GPtrArray *reports = arena_list(arena);
    g_ptr_array_add(reports, report_build(arena, export, NULL,
                                          problem_of(arena, export, sizes, sizes ? &matrix : NULL), NULL));
    return reports;
}

static GPtrArray *reports_of(Arena *arena, const char *script, bool no_fuse, const int64_t *sizes) {
    g_autoptr(GError) error = NULL;
    const Compilation *compilation = try_to_compile(arena, script, no_fuse, &error);
    assert_succeeded(error);
    return reports_of_export(arena, compilation->exports->pdata[0], sizes);
}

static void assert_matches(const char *text, const char *pattern) {
    if (!g_pattern_match_simple(pattern, text))
        fail_msg("expected \"%s\" in\n%s", pattern, text);
}

static void assert_explains(const char *script, const char *pattern) {
    g_autoptr(Arena) arena = arena_create();
    assert_matches(reports_as_text(arena, reports_of(arena, script, false, NULL)), pattern);
}

TEST(says_why_passes_are_apart) {
    assert_explains("export def f(inout x: vector[n]) { total = sum(x); x = x/total }",
                    "*pass 2 over*not fused with pass 1: it needs total, which is known only once*");
    assert_explains("export def f(A: sparse[n, n], x: vector[n], out z: vector[n]) { y = A*x; z = A*y }",
                    "*not fused with pass 1: a sparse product reads y at other rows\n*");
    assert_explains("export def f(x, w: vector[n], out z: vector[n]) {\n"
                    "    A = stencil([n], [[0], [1]], [2, -1], boundary=zero); y = A*x + exp(w); z = A*y\n}",
                    "*not fused with pass 1: a stencil reads y at other rows\n*");
    assert_explains(
        "export def f(x: vector[m], y: vector[n], out a, b: real) { a = sum(x); b = sum(y) }",
        "*pass 1.1 over [m]*pass 1.2 over [n]*not fused with pass 1.1: that pass runs over [m]\n*");
    assert_explains("export def f(A: matrix[m, n], x: vector[n], out y: vector[n]) { y = A'*(A*x) }",
                    "*not fused with pass 1: it adds up the partial sums*");
    assert_explains("export def f(V: rowmajor matrix[n, 8], inout w: vector[n]) { h = V'*w; w -= V*h }",
                    "*not fused with pass 1: it needs all of h, and the matrix has a few long lines*");
    assert_explains("export def f(V: matrix[n, 8], inout w: vector[n]) { h = V'*w; w -= V*h }",
                    "*it needs all of h, which each block first adds up for itself*");
    assert_explains(
        "export def f(A: banded(1, 1) matrix[n, n], x: vector[n], out y: vector[n]) { t = A*x; y = A'*t }",
        "*not fused with pass 1: it needs all of t, and a band has too few elements*");
    assert_explains("export def f(L: lower triangular matrix[n, n], b: vector[n], out x, y: vector[n]) { x = "
                    "L \\ b; y = 2*b }",
                    "*not fused with pass 1*: a triangular solve takes a pass of its own\n*");
    assert_explains(
        "export def f(inout x: vector[n], out s: real) { s = sum(x .* x[0:n by -1]); x[0:n - 1] = 0 }",
        "*not fused with pass 1: it overwrites elements of x that other threads read there\n*");
    assert_explains("export def f(x: vector[n], out s: real) { t = 2*x; t[0] += 1; s = sum(t) }",
                    "*not fused with pass 1.1: it reads t after an update in place\n*");
    assert_explains(
        "export def f(A: banded(1, 1) matrix[n, n], x: vector[n], out y, z: vector[n]) { y = A*x; z = A'*x }",
        "*not fused with pass 1.1: the two sum along different axes, and a band has too few *");
    /* The product works y out as it gathers. */
    assert_explains("export def f(A: sparse[n, n], x: vector[n], out y: vector[n], out s: real) {\n"
                    "    total = sum(x); y = x*total; s = sum(A*y)\n}",
                    "*not fused with pass 1: it needs total, *");
}

TEST(gives_the_line_behind_each_barrier) {
    assert_explains(
        "export def f(A: sparse[n, n], x: vector[n], out z: vector[n], out s: real) {\n"
        "    y = A*x\n"
        "    z = A*y\n"
        "    s = nrm2(z)\n"
        "}",
        "*\n    barrier: other threads have written y in\n        test.blas:2: y = A*x\n"
        "*\n    barrier: every thread needs the reductions of\n        test.blas:4: s = nrm2(z)\n*");
    /* The write is at the end of the turn before, and not in the exit. */
    assert_explains(
        "export def f(A: sparse[n, n], inout x: vector[n], k: int) {\n"
        "    for turn in 0:9 {\n"
        "        y = A*x\n"
        "        s = sum(y)\n"
        "        if s > k { x = 3*y; break }\n"
        "        x = y/s\n"
        "    }\n"
        "}",
        "*loop at test.blas:2: for turn in 0:9 {\n        barrier: other threads have written x in\n"
        "            test.blas:6: x = y/s\n*on leaving at test.blas:5: *");
}

TEST(leads_from_the_library_to_the_users_line) {
    write_text("library.blas", "def level(inout x: vector[n]) { x = x/sum(x) }\n"
                               "def repeat(inout x: vector[n]) {\n"
                               "    for turn in 0:3 { level(x) }\n"
                               "}\n");
    const char *script = "export def f(inout x: vector[n]) {\n    level(x)\n    repeat(x)\n}";
    g_autoptr(Arena) arena = arena_create();
    const CompileOptions options = {.check = {.scalar_type = BF_F64, .most_turns = 9},
                                    .search.library_folder = "."};
    const Compilation *compilation =
        compile_script(arena, source_new(arena, "test.blas", script, strlen(script)), &options, NULL);
    const GPtrArray *reports = reports_of_export(arena, compilation->exports->pdata[0], NULL);
    assert_matches(
        reports_as_text(arena, reports),
        "*reductions of\n        test.blas:2: level(x)\n"
        "*reductions of\n            library.blas:3 from test.blas:3: for turn in 0:3 { level(x) }\n*");
}

TEST(says_where_arrays_live) {
    g_autoptr(Arena) arena = arena_create();
    const char *pcg = project_file_text(arena, "samples/pcg.blas");
    assert_matches(
        reports_as_text(arena, reports_of(arena, pcg, false, (const int64_t[]){100})),
        "pcg runs as 1 kernel, and streams*\n    registers, never stored: z\n    shared memory: dinv, x?, r, "
        "p?, q\n"
        "    global memory: A, b\n*pcg_resident *\n    registers, from pass to pass: dinv, x?, r, z?, p?, q\n"
        "    shared memory: A\n    global memory: b\n*");
    const char *large = reports_as_text(arena, reports_of(arena, pcg, false, (const int64_t[]){10000000}));
    assert_matches(large, "*\n    shared memory: r (32%)\n*grid       does not fit on chip\n");
    assert_null(strstr(large, "pcg_resident"));
}

TEST(draws_passes_and_what_they_hand_on) {
    g_autoptr(Arena) arena = arena_create();
    const char *dot =
        reports_as_dot(arena, reports_of(arena, project_file_text(arena, "samples/pcg.blas"), false, NULL));
    assert_contains(dot, "pass 3 over [n]\\ntest.blas:12: q = A*p\\ltest.blas:13: alpha");
    assert_contains(dot, "pass_0_2 -> pass_0_3 [label=\" q, alpha \"]");
    assert_contains(dot, "pass_0_2 -> pass_0_4 [label=\" p \", dir=back");
    assert_contains(dot, "in_0_2 [label=\"A\"");
    assert_contains(dot, "out_0_3 [label=\"resid\"");
    assert_null(strstr(dot, "large")); /* of nrm2 */
}

static void list_passes(json_t *items, GHashTable *labels) {
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach(items, i, item) {
        const char *label = json_string_value(json_object_get(item, "pass"));
        const char *rival = json_string_value(json_object_get(item, "not_fused_with"));
        assert_non_null(json_object_get(item, "kind"));
        assert_true(!rival || (g_hash_table_contains(labels, rival) &&
                               json_is_string(json_object_get(item, "reason"))));
        assert_true(!label || g_hash_table_add(labels, (char *)label));
        list_passes(json_object_get(item, "items"), labels);
    }
}

static void assert_json_is_whole(const char *text) {
    json_t *root = json_loads(text, 0, NULL);
    json_t *variants = NULL;
    assert_int_equal(json_unpack(root, "{s:[{s:o}]}", "exports", "variants", &variants), 0);
    size_t i = 0;
    json_t *variant = NULL;
    json_array_foreach(variants, i, variant) {
        g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
        json_t *parts[2];
        json_t *flows = NULL;
        assert_int_equal(json_unpack(variant, "{s:{s:o}, s:{s:o}, s:o}", "create", "items", &parts[0], "run",
                                     "items", &parts[1], "flows", &flows),
                         0);
        list_passes(parts[0], labels);
        list_passes(parts[1], labels);
        for (size_t k = 0; k < 2 * json_array_size(flows); k++) {
            json_t *end = json_object_get(json_array_get(flows, k / 2), k % 2 ? "to" : "from");
            assert_true(json_is_null(end) || g_hash_table_contains(labels, json_string_value(end)));
        }
    }
    json_decref(root);
}

TEST(explains_random_scripts) {
    const int64_t sizes[] = {100, 7, 33, 5, 12, 9, 3, 8};
    for (int seed = 1; seed <= 150; seed++) {
        g_autoptr(Arena) arena = arena_create();
        const GPtrArray *reports =
            reports_of(arena, random_script(arena, seed), seed % 5 == 0, seed % 3 ? sizes : NULL);
        const char *text = reports_as_text(arena, reports);
        const char *dot = reports_as_dot(arena, reports);
        assert_json_is_whole(reports_as_json(arena, reports));
        if (g_regex_match_simple("\\bnan (us|B)|\\(null\\)|, -[0-9.]+ (us|k?B)",
                                 arena_printf(arena, "%s%s", text, dot), 0, 0))
            fail_msg("seed %d:\n%s%s", seed, text, dot);
    }
}

TEST(a_short_inner_loop_fuses_with_what_is_around_it) {
    assert_explains("export def f(A: sparse[n, n], inout x: vector[n]) {\n"
                    "    for step in 0:9 { r = x; for k in 0:2 { r = A*r }; x += r/nrm2(r) }\n}",
                    "*streams through memory*a turn: 3 passes, 3 barriers\n    outside loops*on chip*");
}

static void assert_forall_runs(const char *body, const char *how) {
    g_autofree char *script = g_strdup_printf("export def f(S: sparse[n, n], setup w: int, inout x: "
                                              "vector[n], inout A: matrix[n, n], inout t: real) {\n"
                                              "    forall i in 0:n { %s }\n}",
                                              body);
    g_autofree char *pattern = g_strdup_printf("*its turns run %s*", how);
    assert_explains(script, pattern);
}

TEST(a_resident_team_is_only_for_turns_that_are_not_spread) {
    g_autoptr(Arena) arena = arena_create();
    const char *script =
        "export def f(A: sparse[n, n], inout X: matrix[n, count]) {\n"
        "    forall s in 0:count { x = X[:, s]; while sum(x) > 1 { x = A*x }; X[:, s] = x }\n}";
    assert_matches(reports_as_text(arena, reports_of(arena, script, false, (int64_t[]){100, 1000})),
                   "*side by side*shared memory: x (as much as fits)*cluster    would run the turns of a "
                   "forall in order*");
    assert_matches(reports_as_text(arena, reports_of(arena, script, false, (int64_t[]){100, 1})),
                   "*too few to spread*f_resident runs*");
}

TEST(long_columns_share_one_pass_and_need_no_zeros) {
    assert_explains("export def f(A: sparse[n, n], X: matrix[n, k], out Y: matrix[n, k]) { Y = A*X }",
                    "*4 at a time*a turn: 1 pass, 0 barriers\n*2 at a time*a turn: 1 pass, 0 barriers\n*"
                    "too few to spread*a turn: 1 pass, 0 barriers\n*");
    g_autoptr(Arena) arena = arena_create();
    const char *script = "export def f(A: sparse[n, n], X: matrix[n, k], out Y: matrix[n, k]) {\n"
                         "    forall j in 0:k { Y[:, j] = A*X[:, j] }\n}";
    const char *text = reports_as_text(arena, reports_of(arena, script, false, (int64_t[]){10000, 4}));
    assert_matches(text, "*4 at a time*outside loops: 0 passes, 0 barriers*");
    assert_null(strstr(text, "f_resident"));
}

TEST(says_how_a_forall_runs) {
    const char *on_threads = "side by side, each on a thread";
    const char *on_warps = "side by side, each on a warp";
    const char *touching = "in order: two might touch the same element of";
    assert_forall_runs("x[n - 1 - i] *= A[i, 0]", on_threads);
    assert_forall_runs("x[2*i + 1] = x[2*i]", on_threads);
    assert_forall_runs("for j in 0:w { x[w*i + j] = j }", on_threads);
    assert_forall_runs("x[4*i:min(4*i + 4, n)] /= 2", on_threads);
    assert_forall_runs("A[i, :] /= sum(A[i, :])", on_warps);
    assert_forall_runs("x[w*i:w*(i + 1) by -1] /= 2", on_warps);
    assert_forall_runs("p = x[w*i:min(w*i + w, n)]; x[w*i:min(w*i + w, n)] = p[: by -1]", on_warps);
    assert_forall_runs("x[2*i + 1] = x[2*i] + x[2*i + 2]", on_threads);
    assert_forall_runs("A[w + i + 1, :] -= A[w, :]", on_warps);
    assert_forall_runs("x[w - i] = x[w + 1]", on_threads);
    assert_forall_runs("x[w - i] = x[w - 1]", touching);
    assert_forall_runs("x[i + 1] = x[i]", touching);
    assert_forall_runs("x[3*i] = sum(x[3*i + 1:3*i + 4])", touching);
    assert_forall_runs("x[2*i + 2] = x[2*i]", touching);
    assert_forall_runs("for j in 0:w + 1 { x[w*i + j] = j }", touching);
    assert_forall_runs("x[4*i:min(4*i + 5, n)] /= 2", touching);
    assert_forall_runs("x[w*i] += 1", touching);
    assert_forall_runs("x[i*i] += 1", touching);
    assert_forall_runs("x[i] = x[0]", touching);
    assert_forall_runs("A[i, :] = A[:, i]", touching);
    assert_forall_runs("x[i] = sum(x)", "in order: each hands all of 'x' to the next");
    assert_forall_runs("t += x[i]", "in order: each hands all of 't' to the next");
    assert_forall_runs("if x[i] > 0 { return }; x[i] = 1", "in order: one can end the loop");
    assert_forall_runs("A[:, i] = S*A[:, i]", on_warps);
    assert_forall_runs(
        "v = x; for k in 0:w { v = S*v + A[:, i] }; A[:, i] = v",
        "side by side, each on a warp, which keeps in shared memory what fits of v*its part of A");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(says_why_passes_are_apart),
        cmocka_unit_test(gives_the_line_behind_each_barrier),
        IN_SCRATCH_FOLDER(leads_from_the_library_to_the_users_line),
        cmocka_unit_test(says_where_arrays_live),
        cmocka_unit_test(a_short_inner_loop_fuses_with_what_is_around_it),
        cmocka_unit_test(a_resident_team_is_only_for_turns_that_are_not_spread),
        cmocka_unit_test(long_columns_share_one_pass_and_need_no_zeros),
        cmocka_unit_test(says_how_a_forall_runs),
        cmocka_unit_test(draws_passes_and_what_they_hand_on),
        cmocka_unit_test(explains_random_scripts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
