/* A sparse matrix as kernels read it: the sum of three parts, any of which may be missing. Each entry is in
   exactly one, with its bits unchanged. NVRTC reads this file too, so it includes nothing.

   Arrays with an element for each row cover the rows rounded up to a whole warp. */
#ifndef BLASFUSE_LAYOUT_H
#define BLASFUSE_LAYOUT_H

enum {
    BF_MOST_DIAGONALS = 128,
    BF_MOST_CONSTANT_DIAGONALS = 32,
    /* Where a stored diagonal has no entry: the high word of an f64, or an f32. Both are signalling NaNs; a
       value with these bits is stored as a quiet NaN. Of a complex value, the real part tells. */
    BF_ABSENT_F64 = 0x7FF5A5A5,
    BF_ABSENT_F32 = 0x7FA5A5A5,
    BF_LONG_ROW = 0xFFFF,
    BF_WIDE_COLUMNS = -1,
    BF_WINDOW_BITS = 12,
    BF_MOST_WINDOWS = 1 << (16 - BF_WINDOW_BITS),
};

/* Diagonal d holds the entries (i, i + offset[d]); the offsets ascend.

   Stored (mask_bytes is 0): row i's value is data[start[d] + i], which can be read for every row, and is
   absent where the row has no such entry. A symmetric matrix stores half: a lower diagonal starts within the
   upper one that mirrors it.

   Constant (mask_bytes is 1 or 4): data has a mask for each row, whose bit d says that it has constant[d]. */
typedef struct bf_diagonals {
    int count, mask_bytes;
    const void *data;
    int offset[BF_MOST_DIAGONALS];
    union {
        long long start[BF_MOST_DIAGONALS];
        double imaginary[BF_MOST_CONSTANT_DIAGONALS]; /* of each constant */
    };
    double constant[BF_MOST_CONSTANT_DIAGONALS];
} bf_diagonals;

/* A warp's 32 rows, without padding: first the first entry of each row that has one, in order of rows, then
   the second of each row that has two, and so on. Columns ascend within a row.

   The indices are in the same order, but only for each row's entries 0, run, 2*run, ...: the entries between
   are in the columns that follow, so a matrix of dense blocks has one index for each row of a block.

   An index is a 16-bit distance from first_column, or an int if that is BF_WIDE_COLUMNS. If it is k less
   still, the indices follow the first columns of k windows, as ints, and each has the number of its window
   above BF_WINDOW_BITS of distance. That serves rows that reach a few distant places, as in a large mesh. */
typedef struct bf_slice {
    long long first_value;
    unsigned first_index_word; /* in units of 4 bytes */
    int first_column;
} bf_slice;

typedef struct bf_slices {
    const bf_slice *slice;        /* slices + 1, so that the next one tells where a slice ends; or NULL */
    const unsigned short *length; /* of each row here; BF_LONG_ROW if it is among the long rows instead */
    const void *value;
    const unsigned *index_words;
    int run;     /* at least 1; it divides every length */
    int longest; /* no length is more */
} bf_slices;

/* Rows that would hold up their warp. They are cut into chunks, which the whole team shares out. */
typedef struct bf_long_rows {
    int chunk_count;
    const int *first_chunk;       /* for each row, and one more */
    const long long *chunk_start; /* for each chunk, and one more */
    const int *column;            /* ascending within a row */
    const void *value;
} bf_long_rows;

typedef struct bf_layout {
    int rows, columns;
    bf_slices slices; /* present whenever there are long rows */
    bf_long_rows long_rows;
    bf_diagonals diagonals;
} bf_layout;

/* CSR without values, in the caller's order and with the caller's duplicates; or the transpose of that. */
typedef struct __attribute__((aligned(8))) bf_pattern {
    const int *row_start, *column;
    const int *place; /* of each entry among the caller's values; NULL where that is its own */
} bf_pattern;

/* Of a matrix whose values may change. Both start at zero. */
typedef struct bf_matrix_state {
    unsigned version; /* each update raises it */
    unsigned broken;  /* the last update was captured, and its values broke BF_SYMMETRIC */
} bf_matrix_state;

#endif
