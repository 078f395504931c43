/* In C, because C++ may assume that an enum holds one of its values. */
#include "fields.h"

#include <inttypes.h>

static bf_status check_flags(const bf_csr *csr) {
    const unsigned overrides = BF_FORCE_SLICES | BF_FORCE_DIAGONALS | BF_FORCE_LONG_ROWS;
    unsigned unknown = csr->flags & ~(overrides | BF_VALUES_CHANGE | BF_SYMMETRIC | BF_KEEP_PATTERN);
    if (unknown)
        return BF_REFUSE("flags has the unknown bits %#x", unknown);
    if (__builtin_popcount(csr->flags & overrides) > 1)
        return BF_REFUSE("flags forces more than one layout");
    if ((csr->flags & BF_SYMMETRIC) && csr->rows != csr->cols)
        return BF_REFUSE("BF_SYMMETRIC is set, but the matrix is %" PRId64 " by %" PRId64, csr->rows,
                         csr->cols);
    if ((csr->flags & (BF_VALUES_CHANGE | BF_KEEP_PATTERN)) && csr->nnz > BF_LARGEST_SIZE)
        return BF_REFUSE("nnz is %" PRId64 ", but %s allows at most %d", csr->nnz,
                         csr->flags & BF_VALUES_CHANGE ? "BF_VALUES_CHANGE" : "BF_KEEP_PATTERN",
                         BF_LARGEST_SIZE);
    return BF_OK;
}

static bool is_index_type(bf_index_type type) {
    return type == BF_INDEX_32 || type == BF_INDEX_64;
}

bf_status bf_csr_check_fields(const bf_csr *csr) {
    if (csr->rows < 0 || csr->rows > BF_LARGEST_SIZE || csr->cols < 0 || csr->cols > BF_LARGEST_SIZE)
        return BF_REFUSE("the matrix is %" PRId64 " by %" PRId64 ", but a size must be from 0 to %d",
                         csr->rows, csr->cols, BF_LARGEST_SIZE);
    if (csr->nnz < 0 || (csr->nnz > 0 && (csr->rows == 0 || csr->cols == 0)))
        return BF_REFUSE("nnz is %" PRId64 " in a matrix of %" PRId64 " by %" PRId64, csr->nnz, csr->rows,
                         csr->cols);
    if (!is_index_type(csr->row_ptr_type) || !is_index_type(csr->col_idx_type))
        return BF_REFUSE("row_ptr_type and col_idx_type must be BF_INDEX_32 or BF_INDEX_64");
    if (csr->index_base != 0 && csr->index_base != 1)
        return BF_REFUSE("index_base is %d, but must be 0 or 1", csr->index_base);
    if (csr->type != BF_F64 && csr->type != BF_F32 && csr->type != BF_C64 && csr->type != BF_C32)
        return BF_REFUSE("type must be BF_F64, BF_F32, BF_C64 or BF_C32");
    return check_flags(csr);
}
