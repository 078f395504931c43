/* What the tests of sparse matrices share: matrices to build from, and a reader of layouts. */
#ifndef BLASFUSE_TESTS_RUNTIME_SPARSE_SUPPORT_H
#define BLASFUSE_TESTS_RUNTIME_SPARSE_SUPPORT_H

#include "../../runtime/sparse/sparse.h"
#include "support.h"

#include <glib.h>

#define INTS(...) ((int[]){__VA_ARGS__})
#define DOUBLES(...) ((double[]){__VA_ARGS__})

/* The emulated card has 4 multiprocessors, so matrices with more rows than this are not small. */
enum { MOST_SMALL_ROWS = 4096 };

typedef struct entry {
    int row, column;
    double value;
} entry;

/* Entries in any order, perhaps repeated. Its CSR keeps their order within each row. */
typedef struct sketch {
    int rows, cols;
    bf_type type;
    GArray *entries;
} sketch;

sketch *sketch_new(int rows, int cols);
/* From a name such as "lap2d:70". */
sketch *sketch_generate(const char *name);
void sketch_free(sketch *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sketch, sketch_free)

entry *sketch_at(const sketch *matrix, unsigned index);
entry *sketch_find(const sketch *matrix, int row, int column);
void sketch_add(sketch *matrix, int row, int column, double value);
void sketch_add_row(sketch *matrix, int row, int first_column, int length, int step);

/* Differs from place to place, and from that of the mirrored place. */
double varied_value(int row, int column);

/* In the order of its CSR, and of its type. The caller frees them. */
void *sketch_values(const sketch *matrix);
bf_status sketch_create(bf_sparse **result, const sketch *matrix, unsigned flags);

/* What a layout was found to hold. */
typedef struct census {
    int diagonals, mask_bytes, run;
    bool half, has_slices;
    int on_diagonals, in_slices, in_long_rows;
    int narrow_slices, windows, wide_slices; /* of those with entries */
    int long_rows, chunks, longest_chunk;
    bf_sparse_description description;
} census;

/* Reads a layout by the words of layout.h, and compares its entries with the expected ones by bits. */
census assert_holds(bf_sparse *matrix, bool transposed, const sketch *expected);
census assert_holds_as(bf_sparse *matrix, bool transposed, bf_layout_kind kind, const sketch *expected);

/* Creates the matrix, checks it and its transpose, and returns what it held before it had the transpose. */
census round_trip(const sketch *matrix, unsigned flags);

#endif
