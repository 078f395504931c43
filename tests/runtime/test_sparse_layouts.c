/* Which layout a matrix gets, and that it holds the matrix. */
#include "sparse_support.h"

enum { LARGE = MOST_SMALL_ROWS + 905 };

static double constant_value(int row, int column) {
    return row == column ? 2 : -1;
}

static double symmetric_value(int row, int column) {
    return varied_value(MIN(row, column), MAX(row, column));
}

static sketch *band(int n, int half_width, double (*value)(int row, int column)) {
    sketch *matrix = sketch_new(n, n);
    for (int row = 0; row < n; row++)
        for (int column = MAX(row - half_width, 0); column <= MIN(row + half_width, n - 1); column++)
            sketch_add(matrix, row, column, value(row, column));
    return matrix;
}

static census assert_layout(const sketch *matrix, unsigned flags, const char *name) {
    census found = round_trip(matrix, flags);
    assert_string_equal(found.description.layout, name);
    return found;
}

static void assert_within_memory(const sketch *matrix, unsigned flags) {
    double csr_bytes = matrix->entries->len * (bf_type_bytes(matrix->type) + 4.0) + (matrix->rows + 1) * 4.0;
    bf_sparse *created;
    bf_sparse_description description;
    assert_ok(sketch_create(&created, matrix, flags));
    assert_ok(bf_sparse_describe(created, &description));
    assert_in_range(description.device_bytes, 1, (flags & BF_VALUES_CHANGE ? 1.6 : 1.2) * csr_bytes);
    bf_sparse_destroy(created);
}

TEST(each_family_gets_its_layout_within_the_memory_allowed) {
    const struct {
        const char *name, *layout;
        int diagonals;
        double most_bytes;
    } families[] = {
        {"lap2d:70", "constant diagonals", 5, 0.21},
        {"lap3d:17", "constant diagonals", 7, 0.16},
        {"diff3d:17", "half diagonals", 7, 4.9},
        {"fem27:17", "half diagonals", 27, 4.7},
        {"elast:12", "half diagonals", 99, 5.9},
        {"convdiff3d:17", "diagonals", 7, 8.5},
        {"mesh:17", "slices", 0, 10.3},
        {"graph:5000", "slices + long rows", 0, 11.2},
    };
    for (int i = 0; i < COUNT(families); i++) {
        g_autoptr(sketch) matrix = sketch_generate(families[i].name);
        census found = assert_layout(matrix, 0, families[i].layout);
        assert_int_equal(found.diagonals, families[i].diagonals);
        assert_int_equal(found.has_slices, found.diagonals == 0);
        assert_true(found.description.bytes_per_nonzero < families[i].most_bytes);
        if (!g_str_has_prefix(families[i].name, "convdiff"))
            assert_within_memory(matrix, BF_VALUES_CHANGE | BF_SYMMETRIC);
        for (matrix->type = BF_F64; matrix->type <= BF_F32; matrix->type++) {
            assert_within_memory(matrix, 0);
            assert_within_memory(matrix, BF_VALUES_CHANGE);
        }
    }
}

TEST(any_layout_can_be_forced_on_any_family) {
    const char *names[] = {"lap2d:9", "diff3d:5", "elast:4", "convdiff3d:6", "mesh:6", "graph:700"};
    for (int i = 0; i < COUNT(names); i++) {
        g_autoptr(sketch) matrix = sketch_generate(names[i]);
        for (matrix->type = BF_F64; matrix->type <= BF_F32; matrix->type++) {
            assert_int_equal(round_trip(matrix, BF_FORCE_SLICES).in_slices, matrix->entries->len);
            assert_int_equal(round_trip(matrix, BF_FORCE_LONG_ROWS).in_long_rows, matrix->entries->len);
            assert_true(round_trip(matrix, BF_FORCE_DIAGONALS).on_diagonals > 0);
        }
    }
}

TEST(a_small_matrix_keeps_to_slices) {
    g_autoptr(sketch) small = band(MOST_SMALL_ROWS, 1, constant_value);
    g_autoptr(sketch) tall = band(MOST_SMALL_ROWS + 1, 1, constant_value),
                      full = band(3000, 14, constant_value);
    assert_string_equal(assert_layout(small, 0, "slices").description.reason,
                        "It is small enough for kernels to keep its slices in shared memory.");
    assert_int_equal(assert_layout(tall, 0, "constant diagonals").mask_bytes, 1);
    assert_int_equal(assert_layout(full, 0, "constant diagonals").mask_bytes, 4);
}

TEST(values_that_may_change_rule_out_layouts) {
    g_autoptr(sketch) matrix = band(LARGE, 2, constant_value);
    assert_false(assert_layout(matrix, BF_VALUES_CHANGE, "diagonals").half);
    assert_true(assert_layout(matrix, BF_VALUES_CHANGE | BF_SYMMETRIC, "half diagonals").half);
    assert_layout(matrix, BF_SYMMETRIC, "constant diagonals");
}

TEST(stray_and_wrapped_entries_are_a_remainder) {
    double (*values[])(int, int) = {constant_value, symmetric_value, varied_value};
    const char *names[] = {"constant diagonals + slices", "half diagonals + slices", "diagonals + slices"};
    for (int i = 0; i < COUNT(values); i++) {
        g_autoptr(sketch) matrix = band(LARGE, 3, values[i]);
        sketch_add(matrix, 0, LARGE - 1, -1);
        sketch_add(matrix, LARGE - 1, 0, -1);
        sketch_add(matrix, 77, 3000, 5);
        assert_int_equal(assert_layout(matrix, 0, names[i]).in_slices, 3);
    }
}

TEST(dirichlet_rows_leave_the_diagonals_constant) {
    g_autoptr(sketch) matrix = sketch_new(LARGE, LARGE);
    for (int row = 0; row < LARGE; row++)
        if (row % 50 == 0)
            sketch_add(matrix, row, row, 1);
        else
            for (int column = row - 1; column <= row + 1; column++)
                sketch_add(matrix, row, column, constant_value(row, column));
    assert_int_equal(assert_layout(matrix, 0, "constant diagonals + slices").in_slices, LARGE / 50 + 1);
}

TEST(an_asymmetric_pair_leaves_the_half) {
    g_autoptr(sketch) matrix = band(LARGE, 2, symmetric_value);
    sketch_find(matrix, 100, 102)->value = 0.0;
    sketch_find(matrix, 102, 100)->value = -0.0;
    assert_int_equal(assert_layout(matrix, 0, "half diagonals + slices").in_slices, 2);
}

TEST(a_dense_row_beside_diagonals_is_long) {
    g_autoptr(sketch) matrix = band(LARGE, 4, constant_value);
    sketch_add_row(matrix, 0, 5, LARGE - 5, 1);
    census found = assert_layout(matrix, 0, "constant diagonals + long rows");
    assert_int_equal(found.long_rows, 1);
    assert_string_equal(
        found.description.reason,
        "Its entries lie on a few diagonals that each repeat one value (9 of them hold 44989 of "
        "49985 entries); 4996 entries are in rows that would hold up a warp.");
}

TEST(diagonals_beyond_the_limits_are_a_remainder) {
    g_autoptr(sketch) constant = band(400, 16, constant_value), symmetric = band(400, 65, symmetric_value);
    g_autoptr(sketch) varied = band(400, 65, varied_value);
    assert_int_equal(round_trip(constant, BF_FORCE_DIAGONALS).diagonals, BF_MOST_CONSTANT_DIAGONALS);
    assert_int_equal(round_trip(symmetric, BF_FORCE_DIAGONALS).diagonals, BF_MOST_DIAGONALS - 1);
    assert_int_equal(round_trip(varied, BF_FORCE_DIAGONALS).diagonals, BF_MOST_DIAGONALS);
}

TEST(rectangles_and_halves_without_a_main_diagonal_work) {
    g_autoptr(sketch) wide = sketch_new(LARGE, 2 * LARGE), hollow = sketch_new(LARGE, LARGE);
    for (int row = 0; row < LARGE; row++) {
        sketch_add_row(wide, row, row + 7, 2, 900);
        for (int column = row - 999; column <= row + 999; column += 666)
            if (column >= 0 && column < LARGE)
                sketch_add(hollow, row, column, symmetric_value(row, column));
    }
    assert_layout(wide, 0, "diagonals");
    assert_int_equal(assert_layout(hollow, 0, "half diagonals").diagonals, 4);
}

TEST(values_are_compared_by_bits) {
    g_autoptr(sketch) zeros = sketch_new(2, 2), nearly = sketch_new(2, 2);
    sketch_add(zeros, 0, 0, 0.0);
    sketch_add(zeros, 1, 1, -0.0);
    sketch_add(nearly, 0, 1, 1);
    sketch_add(nearly, 1, 0, 1 + 0x1p-52);
    round_trip(zeros, BF_FORCE_DIAGONALS);
    assert_false(round_trip(nearly, BF_FORCE_DIAGONALS).half);
    bf_sparse *refused;
    assert_refused(sketch_create(&refused, nearly, BF_SYMMETRIC),
                   "bf_sparse_create_csr: BF_SYMMETRIC is set, but entries (0, 1) and (1, 0) differ");
}

TEST(a_value_that_looks_absent_becomes_a_quiet_nan) {
    union {
        uint64_t bits;
        double value;
    } absent = {(uint64_t)BF_ABSENT_F64 << 32 | 5}, quiet = {absent.bits | (uint64_t)1 << 51};
    g_autoptr(sketch) matrix = band(40, 1, varied_value);
    sketch_find(matrix, 7, 8)->value = absent.value;
    g_autofree void *values = sketch_values(matrix);
    bf_sparse *created;
    assert_ok(sketch_create(&created, matrix, BF_FORCE_DIAGONALS | BF_VALUES_CHANGE));
    sketch_find(matrix, 7, 8)->value = quiet.value;
    assert_holds(created, false, matrix);
    assert_ok(bf_sparse_update_values(created, values, NULL));
    assert_holds(created, false, matrix);
    bf_sparse_destroy(created);
}

TEST(indices_are_narrow_while_a_slice_spans_16_bits) {
    const int spans[] = {32767, 32768, 65535, 65536};
    g_autoptr(sketch) matrix = sketch_new(COUNT(spans) * BF_WARP, 200000);
    for (int i = 0; i < COUNT(spans); i++) {
        sketch_add_row(matrix, i * BF_WARP + 3, 70000 + spans[i], 1, 1);
        sketch_add_row(matrix, i * BF_WARP + 9, 70000, 2, 5);
    }
    census found = assert_layout(matrix, 0, "slices");
    assert_int_equal(found.narrow_slices, 3);
    assert_int_equal(found.wide_slices, 1);
}

TEST(a_few_distant_places_are_windows) {
    const int places[] = {2, 16, 17};
    g_autoptr(sketch) matrix = sketch_new(COUNT(places) * BF_WARP, 2000000);
    for (int row = 0; row < matrix->rows; row++)
        for (int place = 0; place < places[row / BF_WARP]; place++)
            sketch_add_row(matrix, row, place * 25 * 4096 + row % BF_WARP * 132 + 3, 1, 1 + place);
    census found = round_trip(matrix, BF_FORCE_SLICES);
    assert_int_equal(found.windows, 2 + 16);
    assert_int_equal(found.wide_slices, 1);
}

TEST(the_longest_run_that_fits_all_rows_is_taken) {
    const int run_for_block[] = {0, 1, 2, 3, 4, 1, 6, 1, 4, 3, 2, 1, 6};
    for (int block = 1; block < COUNT(run_for_block); block++) {
        g_autoptr(sketch) matrix = sketch_new(70, 90000);
        for (int row = 0; row < matrix->rows; row++)
            for (int i = 0; i < 20 + row % 7; i++)
                sketch_add_row(matrix, row, row + i * (row < 40 ? 13 : 3300), block, 1);
        assert_int_equal(round_trip(matrix, 0).run, run_for_block[block]);
        sketch_add_row(matrix, 69, 89000, 12, 2);
        assert_int_equal(round_trip(matrix, 0).run, 1);
    }
}

static census round_trip_lengths(int rows, int length, int first_length, int second_length, unsigned flags) {
    g_autoptr(sketch) matrix = sketch_new(rows, 400000);
    for (int row = 0; row < rows; row++)
        sketch_add_row(matrix, row, row * 4 % 1000 * 100,
                       row > 1 ? length
                       : row   ? second_length
                               : first_length,
                       1);
    return round_trip(matrix, flags);
}

TEST(rows_are_long_only_beside_an_outlier) {
    assert_int_equal(round_trip_lengths(100, 2, 64, 33, 0).long_rows, 0);
    assert_int_equal(round_trip_lengths(100, 2, 65, 32, 0).long_rows, 1);
    assert_int_equal(round_trip_lengths(100, 2, 65, 33, 0).long_rows, 2);
    assert_int_equal(round_trip_lengths(100, 20, 120, 70, 0).long_rows, 0);
    assert_int_equal(round_trip_lengths(100, 20, 200, 60, 0).long_rows, 1);
    assert_int_equal(round_trip_lengths(100, 2, 65, 2, 0).run, 2);
}

TEST(a_few_heavy_rows_are_all_long) {
    assert_int_equal(round_trip_lengths(100, 700, 32, 33, 0).long_rows, 99);
    assert_int_equal(round_trip_lengths(100, 500, 32, 33, 0).long_rows, 0);
}

TEST(no_slice_holds_a_row_of_65535) {
    census found = round_trip_lengths(2, 0, 65534, 65535, BF_FORCE_SLICES);
    assert_int_equal(found.in_slices, 65534);
    assert_int_equal(found.in_long_rows, 65535);
}

TEST(chunks_grow_with_their_row) {
    census found = round_trip_lengths(100, 1, 1025, 1, 0);
    assert_int_equal(found.chunks, 5);
    assert_int_equal(found.longest_chunk, 256);
    assert_int_equal(round_trip_lengths(100, 1, 100000, 1, 0).longest_chunk, 1024);
}

TEST(an_arrow_stays_within_the_memory_allowed) {
    g_autoptr(sketch) matrix = sketch_new(70001, 70001);
    sketch_add_row(matrix, 0, 0, matrix->cols, 1);
    for (int row = 1; row < matrix->rows; row++)
        sketch_add_row(matrix, row, 0, 2, row);
    assert_int_equal(round_trip(matrix, 0).long_rows, 1);
    assert_within_memory(matrix, 0);
    assert_within_memory(matrix, BF_VALUES_CHANGE);
}

TEST(a_main_diagonal_alone_does_not_split_a_matrix) {
    g_autoptr(sketch) matrix = sketch_new(LARGE, 500000);
    for (int row = 0; row < LARGE; row++) {
        sketch_add_row(matrix, row, row, 1, 1);
        sketch_add_row(matrix, row, 2 * row + 1 + row % 4 * 80000, 8, 20000);
    }
    assert_int_equal(assert_layout(matrix, 0, "slices").narrow_slices, 0);
}

TEST(diagonals_are_dropped_if_the_sample_misled) {
    g_autoptr(sketch) matrix = sketch_new(LARGE, LARGE);
    for (int row = 0; row < LARGE; row++) /* the sample passes over the longer rows */
        sketch_add_row(matrix, row, row % 10 ? row : 0, row % 10 ? 1 : 200, 3);
    assert_int_equal(round_trip(matrix, 0).diagonals, 0);
    assert_int_equal(round_trip(matrix, BF_FORCE_DIAGONALS).diagonals, 1);
}

static bool shares_its_transpose(const sketch *matrix, unsigned flags) {
    bf_sparse *created;
    const bf_layout *plain, *transposed;
    assert_ok(sketch_create(&created, matrix, flags));
    assert_ok(bf_sparse_layout(created, false, NULL, &plain));
    assert_ok(bf_sparse_layout(created, true, NULL, &transposed));
    bool shared = plain == transposed;
    bf_sparse_destroy(created);
    return shared;
}

TEST(a_matrix_known_to_be_symmetric_is_its_own_transpose) {
    g_autoptr(sketch) matrix = band(LARGE, 1, symmetric_value);
    assert_true(shares_its_transpose(matrix, 0));
    assert_true(shares_its_transpose(matrix, BF_SYMMETRIC | BF_FORCE_SLICES));
    assert_false(shares_its_transpose(matrix, BF_VALUES_CHANGE));
    sketch_add(matrix, 0, 9, 1);
    assert_false(shares_its_transpose(matrix, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITHOUT_LEAKS(each_family_gets_its_layout_within_the_memory_allowed),
        WITHOUT_LEAKS(any_layout_can_be_forced_on_any_family),
        WITHOUT_LEAKS(a_small_matrix_keeps_to_slices),
        WITHOUT_LEAKS(values_that_may_change_rule_out_layouts),
        WITHOUT_LEAKS(stray_and_wrapped_entries_are_a_remainder),
        WITHOUT_LEAKS(dirichlet_rows_leave_the_diagonals_constant),
        WITHOUT_LEAKS(an_asymmetric_pair_leaves_the_half),
        WITHOUT_LEAKS(a_dense_row_beside_diagonals_is_long),
        WITHOUT_LEAKS(diagonals_beyond_the_limits_are_a_remainder),
        WITHOUT_LEAKS(rectangles_and_halves_without_a_main_diagonal_work),
        WITHOUT_LEAKS(values_are_compared_by_bits),
        WITHOUT_LEAKS(a_value_that_looks_absent_becomes_a_quiet_nan),
        WITHOUT_LEAKS(indices_are_narrow_while_a_slice_spans_16_bits),
        WITHOUT_LEAKS(a_few_distant_places_are_windows),
        WITHOUT_LEAKS(the_longest_run_that_fits_all_rows_is_taken),
        WITHOUT_LEAKS(rows_are_long_only_beside_an_outlier),
        WITHOUT_LEAKS(a_few_heavy_rows_are_all_long),
        WITHOUT_LEAKS(no_slice_holds_a_row_of_65535),
        WITHOUT_LEAKS(chunks_grow_with_their_row),
        WITHOUT_LEAKS(an_arrow_stays_within_the_memory_allowed),
        WITHOUT_LEAKS(a_main_diagonal_alone_does_not_split_a_matrix),
        WITHOUT_LEAKS(diagonals_are_dropped_if_the_sample_misled),
        WITHOUT_LEAKS(a_matrix_known_to_be_symmetric_is_its_own_transpose),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
