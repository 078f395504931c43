#include "sparse_support.h"

#include "data/generate.h"

sketch *sketch_new(int rows, int cols) {
    sketch *matrix = g_new(sketch, 1);
    *matrix = (sketch){rows, cols, BF_F64, g_array_new(false, false, sizeof(entry))};
    return matrix;
}

sketch *sketch_generate(const char *name) {
    g_autoptr(SparseArray) generated = generate_matrix(name, NULL);
    assert_non_null(generated);
    sketch *matrix = sketch_new(generated->rows, generated->cols);
    for (int row = 0; row < matrix->rows; row++)
        for (int64_t i = generated->row_start[row]; i < generated->row_start[row + 1]; i++)
            sketch_add(matrix, row, generated->column[i], generated->value[i]);
    return matrix;
}

void sketch_free(sketch *matrix) {
    g_array_unref(matrix->entries);
    g_free(matrix);
}

entry *sketch_at(const sketch *matrix, unsigned index) {
    return &g_array_index(matrix->entries, entry, index);
}

entry *sketch_find(const sketch *matrix, int row, int column) {
    for (unsigned i = 0; i < matrix->entries->len; i++)
        if (sketch_at(matrix, i)->row == row && sketch_at(matrix, i)->column == column)
            return sketch_at(matrix, i);
    return NULL;
}

void sketch_add(sketch *matrix, int row, int column, double value) {
    g_array_append_vals(matrix->entries, &(entry){row, column, value}, 1);
}

void sketch_add_row(sketch *matrix, int row, int first_column, int length, int step) {
    for (int column = first_column; column < first_column + length * step; column += step)
        sketch_add(matrix, row, column, varied_value(row, column));
}

double varied_value(int row, int column) {
    return 1 + row * 0.3 + column * 0.07;
}

static int compare_rows(const void *a, const void *b) {
    return ((const entry *)a)->row - ((const entry *)b)->row;
}

static int compare_places(const void *a, const void *b) {
    return compare_rows(a, b) ? compare_rows(a, b) : ((const entry *)a)->column - ((const entry *)b)->column;
}

void *sketch_values(const sketch *matrix) {
    g_array_sort(matrix->entries, compare_rows); /* which is stable */
    void *values = g_malloc_n(matrix->entries->len, bf_type_bytes(matrix->type));
    for (unsigned i = 0; i < matrix->entries->len; i++)
        if (matrix->type == BF_F32)
            ((float *)values)[i] = sketch_at(matrix, i)->value;
        else
            ((double *)values)[i] = sketch_at(matrix, i)->value;
    return values;
}

bf_status sketch_create(bf_sparse **result, const sketch *matrix, unsigned flags) {
    int count = matrix->entries->len;
    g_autofree void *values = sketch_values(matrix);
    g_autofree int *starts = g_new0(int, matrix->rows + 1), *columns = g_new(int, count);
    for (int i = 0; i < count; i++) {
        starts[sketch_at(matrix, i)->row + 1]++;
        columns[i] = sketch_at(matrix, i)->column;
    }
    for (int row = 0; row < matrix->rows; row++)
        starts[row + 1] += starts[row];
    bf_csr csr = {matrix->rows, matrix->cols,         count,         starts, columns,
                  values,       .type = matrix->type, .flags = flags};
    return bf_sparse_create_csr(result, &csr, NULL);
}

static double rounded(bf_type type, double value) {
    return type == BF_F32 ? (float)value : value;
}

/* Sorted, with duplicates summed in their order. */
static sketch *canonical(const sketch *matrix, bool transposed) {
    g_autoptr(GArray) sorted = g_array_copy(matrix->entries);
    for (unsigned i = 0; i < sorted->len; i++) {
        entry *each = &g_array_index(sorted, entry, i);
        *each = (entry){transposed ? each->column : each->row, transposed ? each->row : each->column,
                        rounded(matrix->type, each->value)};
    }
    g_array_sort(sorted, compare_places);
    sketch *result =
        transposed ? sketch_new(matrix->cols, matrix->rows) : sketch_new(matrix->rows, matrix->cols);
    entry *last = NULL;
    for (unsigned i = 0; i < sorted->len; i++) {
        const entry *each = &g_array_index(sorted, entry, i);
        if (last && compare_places(last, each) == 0) {
            last->value = rounded(matrix->type, last->value + each->value);
        } else {
            sketch_add(result, each->row, each->column, each->value);
            last = sketch_at(result, result->entries->len - 1);
        }
    }
    return result;
}

static double value_at(bf_type type, const void *values, long long index) {
    return type == BF_F32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

static bool is_absent(bf_type type, const void *values, long long index) {
    if (type == BF_F32)
        return ((const uint32_t *)values)[index] == BF_ABSENT_F32;
    return ((const uint64_t *)values)[index] >> 32 == BF_ABSENT_F64;
}

static int padded_rows(const sketch *matrix) {
    return (matrix->rows + BF_WARP - 1) / BF_WARP * BF_WARP;
}

static void read_constant_diagonal(const bf_diagonals *diagonals, int d, sketch *found) {
    assert_true(diagonals->count <= 8 * diagonals->mask_bytes);
    for (int row = 0; row < padded_rows(found); row++) {
        uint32_t mask = diagonals->mask_bytes == 1 ? ((const uint8_t *)diagonals->data)[row]
                                                   : ((const uint32_t *)diagonals->data)[row];
        if (mask >> d & 1)
            sketch_add(found, row, row + diagonals->offset[d], diagonals->constant[d]);
    }
}

static void read_stored_diagonal(const bf_diagonals *diagonals, int d, sketch *found, census *counts) {
    long long start = diagonals->start[d];
    int offset = diagonals->offset[d], mirror = diagonals->count - 1 - d;
    if (offset < 0 && diagonals->offset[mirror] == -offset && start == diagonals->start[mirror] + offset)
        counts->half = true;
    else
        assert_int_equal(((uintptr_t)diagonals->data + start * bf_type_bytes(found->type)) % 128, 0);
    for (int row = 0; row < padded_rows(found); row++)
        if (!is_absent(found->type, diagonals->data, start + row))
            sketch_add(found, row, row + offset, value_at(found->type, diagonals->data, start + row));
}

static void read_diagonals(const bf_diagonals *diagonals, sketch *found, census *counts) {
    assert_in_range(diagonals->count, 0, BF_MOST_DIAGONALS);
    for (int d = 0; d < diagonals->count; d++) {
        assert_true(d == 0 || diagonals->offset[d - 1] < diagonals->offset[d]);
        if (diagonals->mask_bytes)
            read_constant_diagonal(diagonals, d, found);
        else
            read_stored_diagonal(diagonals, d, found, counts);
    }
}

static void read_slice(const bf_slices *slices, int number, sketch *found, census *counts) {
    const bf_slice *slice = &slices->slice[number];
    const unsigned *words = slices->index_words + slice->first_index_word;
    const unsigned short *lengths = &slices->length[number * BF_WARP];
    bool wide = slice->first_column == BF_WIDE_COLUMNS, any = true;
    const int windows = MAX(BF_WIDE_COLUMNS - slice->first_column, 0);
    const unsigned short *narrow = (const unsigned short *)(words + windows);
    long long value = slice->first_value;
    int indices = 0, columns[BF_WARP];
    for (int step = 0; any; step++) {
        any = false;
        for (int lane = 0; lane < BF_WARP; lane++) {
            if (lengths[lane] == BF_LONG_ROW || step >= lengths[lane])
                continue;
            any = true;
            assert_int_equal(lengths[lane] % slices->run, 0);
            int column;
            if (step % slices->run != 0)
                column = columns[lane] + 1;
            else if (wide)
                column = words[indices++];
            else if (windows)
                column = words[narrow[indices] / 4096] + narrow[indices] % 4096, indices++;
            else
                column = slice->first_column + narrow[indices++];
            assert_true(step == 0 || column > columns[lane]);
            columns[lane] = column;
            sketch_add(found, number * BF_WARP + lane, column, value_at(found->type, slices->value, value++));
        }
    }
    assert_int_equal(slice[1].first_value, value);
    assert_int_equal(slice[1].first_index_word - slice->first_index_word,
                     wide ? indices : windows + (indices + 1) / 2);
    counts->windows += windows;
    counts->wide_slices += indices > 0 && wide;
    counts->narrow_slices += indices > 0 && !wide;
}

static void read_long_row(const bf_long_rows *rows, int row, sketch *found, census *counts) {
    int last_column = -1;
    for (int chunk = rows->first_chunk[row]; chunk < rows->first_chunk[row + 1]; chunk++) {
        long long start = rows->chunk_start[chunk], end = rows->chunk_start[chunk + 1];
        assert_true(start < end);
        counts->chunks++;
        counts->longest_chunk = MAX(counts->longest_chunk, end - start);
        for (long long i = start; i < end; last_column = rows->column[i++]) {
            assert_true(rows->column[i] > last_column);
            sketch_add(found, row, rows->column[i], value_at(found->type, rows->value, i));
        }
    }
}

static census read_layout(const bf_layout *layout, sketch *found) {
    const bf_long_rows *long_rows = &layout->long_rows;
    census counts = {layout->diagonals.count, layout->diagonals.mask_bytes, layout->slices.run,
                     .has_slices = layout->slices.slice != NULL};
    read_diagonals(&layout->diagonals, found, &counts);
    counts.on_diagonals = found->entries->len;
    for (int number = 0; counts.has_slices && number < padded_rows(found) / BF_WARP; number++)
        read_slice(&layout->slices, number, found, &counts);
    counts.in_slices = found->entries->len - counts.on_diagonals;
    for (int row = 0; counts.has_slices && row < padded_rows(found); row++) {
        bool is_long = layout->slices.length[row] == BF_LONG_ROW;
        assert_int_equal(is_long, long_rows->chunk_count > 0 &&
                                      long_rows->first_chunk[row + 1] > long_rows->first_chunk[row]);
        counts.long_rows += is_long;
        if (is_long)
            read_long_row(long_rows, row, found, &counts);
    }
    counts.in_long_rows = found->entries->len - counts.on_diagonals - counts.in_slices;
    assert_int_equal(counts.chunks, long_rows->chunk_count);
    return counts;
}

census assert_holds(bf_sparse *matrix, bool transposed, const sketch *expected) {
    return assert_holds_as(matrix, transposed, BF_LAYOUT_OWN, expected);
}

census assert_holds_as(bf_sparse *matrix, bool transposed, bf_layout_kind kind, const sketch *expected) {
    g_autoptr(sketch) wanted = canonical(expected, transposed),
                      found = sketch_new(wanted->rows, wanted->cols);
    found->type = expected->type;
    const bf_layout *layout;
    assert_ok(bf_sparse_layout_of_kind(matrix, transposed, kind, NULL, &layout));
    assert_int_equal(layout->rows, wanted->rows);
    assert_int_equal(layout->columns, wanted->cols);
    census counts = read_layout(layout, found);
    g_array_sort(found->entries, compare_places);
    assert_int_equal(found->entries->len, wanted->entries->len);
    assert_int_equal(bf_sparse_nonzeros(matrix), wanted->entries->len);
    assert_memory_equal(found->entries->data, wanted->entries->data, wanted->entries->len * sizeof(entry));
    assert_ok(bf_sparse_describe(matrix, &counts.description));
    return counts;
}

census round_trip(const sketch *matrix, unsigned flags) {
    bf_sparse *created;
    assert_ok(sketch_create(&created, matrix, flags));
    census counts = assert_holds(created, false, matrix);
    assert_holds(created, true, matrix);
    bf_sparse_destroy(created);
    return counts;
}
