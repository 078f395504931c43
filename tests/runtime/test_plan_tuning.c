/* A plan's way through a tree, and the layouts and features that it asks of a matrix. */
#include "sparse_support.h"

typedef struct arguments {
    bf_launch launch;
    long long n;
    bf_matrix_argument matrix;
} arguments;

static bf_layout seen;
static int build_seen;

static void first_build(const arguments *a) {
    seen = a->matrix.layout;
    build_seen = 0;
}

static void second_build(const arguments *a) {
    seen = a->matrix.layout;
    build_seen = 1;
}

static const bf_formula formulas[] = {{BF_FORMULA_ARGUMENT, 0, 0}};
static const bf_parameter creation[] = {{"n", BF_PARAMETER_SIZE, .offset = offsetof(arguments, n)},
                                        {"A", BF_PARAMETER_SPARSE, BF_F64, .read = true}};
static const bf_layout_use layouts[] = {{1, .offset = offsetof(arguments, matrix)}};
static const bf_step prepare[] = {{.kind = BF_STEP_LAUNCH}};
static const bf_kernel kernels[] = {{"first", first_build, BF_WARP, .cooperative = true},
                                    {"second", second_build, BF_WARP, .cooperative = true}};
static const bf_decision decisions[] = {
    {BF_FEATURE_VALUE, 0, 100, .at_most = 1, .above = 2},
    {.words = "default"},
    {BF_FEATURE_BANDWIDTH, 1, 12, .at_most = 3, .above = 4},
    {.build = 1, .settings = {[BF_SET_LAYOUT] = BF_LAYOUT_DIAGONALS}, .words = "narrow"},
    {.build = 1, .settings = {[BF_SET_TEAM] = 1 + BF_TEAM_GRID}, .words = "wide"},
};
static bf_tree trees[2];
static bf_program programs[2];

static int set_up(void **state G_GNUC_UNUSED) {
    for (int i = 0; i < 2; i++)
        programs[i] = (bf_program){BF_ABI_VERSION,
                                   "f",
                                   sizeof(arguments),
                                   .formulas = TABLE(formulas),
                                   .creation = TABLE(creation),
                                   .layouts = TABLE(layouts),
                                   .kernels = {1, &kernels[i]},
                                   .prepare = TABLE(prepare)};
    trees[0] = (bf_tree){"NVIDIA H100", 132, 1};
    trees[1] = (bf_tree){"blasfuse emulator", 4, 0};
    programs[0].trees.count = 2;
    programs[0].trees.at = trees;
    programs[0].decisions.at = decisions;
    programs[0].tuned = &programs[1];
    return 0;
}

static bf_sparse *generated(const char *name, unsigned flags) {
    g_autoptr(sketch) drawn = sketch_generate(name);
    bf_sparse *matrix;
    assert_ok(sketch_create(&matrix, drawn, flags));
    return matrix;
}

static bf_status create(bf_plan **plan, const bf_sparse *matrix, int64_t n) {
    return bf_plan_create(plan, programs, (bf_argument[]){{.integer = n}, {.pointer = matrix}}, NULL);
}

static void assert_takes(const char *name, unsigned flags, int build, const char *words) {
    bf_sparse *matrix = generated(name, flags);
    bf_plan *plan;
    assert_ok(create(&plan, matrix, bf_sparse_shape_of(matrix).rows));
    assert_string_equal(bf_plan_tuning(plan), words);
    assert_int_equal(build_seen, build);
    assert_int_equal(seen.diagonals.count, build ? 5 : 0);
    bf_plan_destroy(plan);
    bf_sparse_destroy(matrix);
}

TEST(the_tree_chooses_and_what_does_not_fit_falls_to_the_default) {
    assert_takes("lap2d:10", 0, 0, "default");
    assert_takes("lap2d:12", 0, 1, "narrow");
    assert_takes("lap2d:13", 0, 0, "default, as wide does not fit this problem");
    assert_takes("lap2d:12", BF_VALUES_CHANGE, 0, "default, as narrow does not fit this problem");
    assert_takes("lap2d:12", BF_FORCE_SLICES, 0, "default, as narrow does not fit this problem");
    trees[1].multiprocessors = 2;
    assert_takes("lap2d:12", 0, 0,
                 "default, as the profile is for another card: NVIDIA H100 with 132 multiprocessors, not "
                 "blasfuse emulator with 4");
}

TEST(the_callers_mistakes_are_refused_as_without_a_tree) {
    bf_sparse *matrix = generated("lap2d:12", 0);
    bf_plan *plan;
    assert_refused(create(&plan, matrix, 200), "f_create: A is 144 by 144, but must be 200 by 200");
    assert_refused(create(&plan, NULL, 144), "f_create: A is NULL");
    assert_refused(create(NULL, matrix, 144), "f_create: the place for the plan is NULL");
    bf_sparse_destroy(matrix);
}

TEST(a_variant_without_memory_falls_to_the_default) {
    bool has_succeeded = false;
    for (long countdown = 1; !has_succeeded; countdown++) {
        bf_sparse *matrix = generated("lap2d:12", 0);
        bf_plan *plan;
        bf_emulator_fail_allocation(countdown);
        assert_ok(create(&plan, matrix, 144));
        bf_emulator_fail_allocation(0);
        has_succeeded = build_seen == 1;
        assert_true(has_succeeded ? countdown > 3 : g_str_has_prefix(bf_plan_tuning(plan), "default, as"));
        bf_plan_destroy(plan);
        bf_sparse_destroy(matrix);
    }
}

/* Not square, with an empty row, a long one, and an entry off the diagonals. */
static sketch *uneven(void) {
    sketch *matrix = sketch_new(100, 300);
    for (int row = 1; row < 100; row++)
        sketch_add_row(matrix, row, row, row == 50 ? 201 : 2, 1);
    sketch_add(matrix, 99, 1, 7);
    return matrix;
}

TEST(any_layout_gives_any_other_and_the_same_features) {
    static const unsigned flags[] = {0, BF_FORCE_SLICES, BF_FORCE_DIAGONALS, BF_FORCE_LONG_ROWS};
    static const double features[] = {[BF_FEATURE_NONZEROS] = 398,
                                      [BF_FEATURE_ROW_LENGTH] = 3.98,
                                      [BF_FEATURE_LONGEST_ROW] = 201,
                                      [BF_FEATURE_ROW_SPREAD] = (4 + 97 * 2 + 197 + 1) / 398.0,
                                      [BF_FEATURE_BANDWIDTH] = 200};
    g_autoptr(sketch) drawn = uneven();
    for (int own = 0; own < COUNT(flags); own++) {
        bf_sparse *matrix;
        assert_ok(sketch_create(&matrix, drawn, flags[own]));
        for (int feature = BF_FEATURE_NONZEROS; feature < COUNT(features); feature++) {
            double value;
            assert_ok(bf_sparse_feature(matrix, feature, NULL, &value));
            assert_doubles(&value, features[feature]);
        }
        for (int kind = BF_LAYOUT_SLICES; kind < BF_LAYOUT_KINDS && own == 0; kind++)
            for (int transposed = 0; transposed < 2; transposed++) {
                const census found = assert_holds_as(matrix, transposed, kind, drawn);
                assert_true(kind == BF_LAYOUT_SLICES      ? found.in_slices == 398
                            : kind == BF_LAYOUT_LONG_ROWS ? found.in_long_rows == 398
                                                          : found.on_diagonals >= 198);
            }
        bf_sparse_destroy(matrix);
    }
}

TEST(a_copy_is_made_once_and_leaves_the_matrix_as_it_was) {
    g_autoptr(sketch) drawn = sketch_generate("diff3d:17");
    bf_sparse *matrix;
    assert_ok(sketch_create(&matrix, drawn, 0));
    const census own = assert_holds(matrix, false, drawn);
    assert_true(own.half);
    assert_int_equal(assert_holds_as(matrix, false, BF_LAYOUT_DIAGONALS, drawn).description.device_bytes,
                     own.description.device_bytes);
    const census copy = assert_holds_as(matrix, false, BF_LAYOUT_SLICES, drawn);
    assert_true(copy.diagonals == 0 && copy.description.device_bytes > own.description.device_bytes);
    assert_int_equal(assert_holds_as(matrix, true, BF_LAYOUT_SLICES, drawn).description.device_bytes,
                     copy.description.device_bytes);
    assert_true(assert_holds(matrix, false, drawn).half);
    bf_sparse_destroy(matrix);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_tree_chooses_and_what_does_not_fit_falls_to_the_default, set_up,
                                        free_copies_and_find_leaks),
        cmocka_unit_test_setup_teardown(the_callers_mistakes_are_refused_as_without_a_tree, set_up,
                                        free_copies_and_find_leaks),
        cmocka_unit_test_setup_teardown(a_variant_without_memory_falls_to_the_default, set_up,
                                        free_copies_and_find_leaks),
        cmocka_unit_test_setup_teardown(any_layout_gives_any_other_and_the_same_features, set_up,
                                        free_copies_and_find_leaks),
        cmocka_unit_test_setup_teardown(a_copy_is_made_once_and_leaves_the_matrix_as_it_was, set_up,
                                        free_copies_and_find_leaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
