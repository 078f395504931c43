/* Parts a rank's rows by who owns each column. That is done on the host. */
#include "border.h"

#include "../sparse/fields.h"
#include "../team.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The host memory of one creation. */
typedef struct parting {
    bf_csr given;    /* with its arrays on the host */
    void *copies[3]; /* of those that were not */
    int64_t own_cols, first_column;
    int64_t *starts; /* of each rank's columns */
    int64_t *own_start, *ghosts;
    int *own_column, *border_start, *border_column;
    int ghost_count;
    bf_border *border;
    bf_sparse *matrix;
} parting;

static size_t index_bytes(bf_index_type type) {
    return type == BF_INDEX_64 ? sizeof(int64_t) : sizeof(int32_t);
}

static int64_t index_at(const void *indices, bf_index_type type, int64_t at) {
    return type == BF_INDEX_64 ? ((const int64_t *)indices)[at] : ((const int32_t *)indices)[at];
}

static bf_status bring_to_host(const char *name, const void **array, void **copy, int64_t count,
                               size_t element_bytes, size_t alignment, cudaStream_t stream) {
    int device;
    bool on_device = false;
    BF_TRY(bf_cuda(cudaGetDevice(&device), "query the device"));
    if (count > 0)
        BF_TRY(bf_locate(name, *array, alignment, device, &on_device));
    if (!on_device)
        return BF_OK;
    const void *original = *array;
    *array = *copy = bf_host_table(count, element_bytes);
    return *copy ? bf_copy_and_wait(*copy, original, count * element_bytes, stream) : bf_out_of_host_memory();
}

static bf_status check_sizes(const bf_csr *csr, int64_t own_cols) {
    if (own_cols < 0 || own_cols > BF_LARGEST_SIZE)
        return BF_REFUSE("own_cols is %" PRId64 ", but must be from 0 to %d", own_cols, BF_LARGEST_SIZE);
    bf_csr narrow = *csr;
    narrow.cols = csr->flags & BF_SYMMETRIC ? own_cols : bf_smaller(csr->cols, BF_LARGEST_SIZE);
    return bf_csr_check_fields(&narrow);
}

static bf_status take_rows(parting *parting, const bf_ranks *ranks, const bf_csr *csr, cudaStream_t stream) {
    if (!csr)
        return BF_REFUSE("csr is NULL");
    BF_TRY(check_sizes(csr, parting->own_cols));
    BF_TRY(bf_refuse_capture(stream));
    BF_TRY(bf_cuda(cudaStreamSynchronize(stream), "wait for the matrix"));
    bf_csr *given = &parting->given;
    *given = *csr;
    const size_t start_bytes = index_bytes(csr->row_ptr_type), column_bytes = index_bytes(csr->col_idx_type);
    BF_TRY(bring_to_host("row_ptr", &given->row_ptr, &parting->copies[0], csr->rows ? csr->rows + 1 : 0,
                         start_bytes, start_bytes, stream));
    BF_TRY(bring_to_host("col_idx", &given->col_idx, &parting->copies[1], csr->nnz, column_bytes,
                         column_bytes, stream));
    BF_TRY(bring_to_host("values", &given->values, &parting->copies[2], csr->nnz, bf_type_bytes(csr->type),
                         bf_type_alignment(csr->type), stream));
    parting->starts = bf_host_table(ranks->transport->count + 1, sizeof *parting->starts);
    return parting->starts ? BF_OK : bf_out_of_host_memory();
}

static int64_t row_start(const bf_csr *csr, int64_t row) {
    return index_at(csr->row_ptr, csr->row_ptr_type, row) - csr->index_base;
}

static int64_t column_at(const bf_csr *csr, int64_t entry) {
    return index_at(csr->col_idx, csr->col_idx_type, entry) - csr->index_base;
}

static bf_status check_indices(const bf_csr *csr) {
    for (int64_t row = 0, before = csr->index_base; csr->rows > 0 && row <= csr->rows; row++) {
        const int64_t start = index_at(csr->row_ptr, csr->row_ptr_type, row);
        if (start < before || (row == 0 && start != before) ||
            (row == csr->rows && start - csr->index_base != csr->nnz))
            return BF_REFUSE("row_ptr[%" PRId64 "] is %" PRId64
                             ", but row_ptr must rise from index_base by nnz in all",
                             row, start);
        before = start;
    }
    for (int64_t k = 0; k < csr->nnz; k++) {
        const int64_t column = index_at(csr->col_idx, csr->col_idx_type, k);
        if (column < csr->index_base || column - csr->index_base >= csr->cols)
            return BF_REFUSE("col_idx[%" PRId64 "] is %" PRId64 ", outside the %" PRId64 " columns", k,
                             column, csr->cols);
    }
    return BF_OK;
}

static bf_status mark_border(const parting *parting) {
    const bf_csr *csr = &parting->given;
    bf_border *border = parting->border;
    border->value_bytes = bf_type_bytes(csr->type);
    border->is_in_border = bf_host_table(csr->nnz, sizeof(bool));
    border->sorted_values = bf_host_table(csr->nnz, border->value_bytes);
    if (!border->is_in_border || !border->sorted_values)
        return bf_out_of_host_memory();
    for (int64_t k = 0; k < csr->nnz; k++) {
        const int64_t column = column_at(csr, k) - parting->first_column;
        border->is_in_border[k] = column < 0 || column >= parting->own_cols;
        border->nonzeros += border->is_in_border[k];
    }
    border->own_nonzeros = csr->nnz - border->nonzeros;
    return border->nonzeros <= BF_LARGEST_SIZE
               ? BF_OK
               : BF_REFUSE("%" PRId64 " entries are in the columns of other ranks, but %d is the most",
                           border->nonzeros, BF_LARGEST_SIZE);
}

/* The own columns' first, and then the border's. */
static void sort_values(const bf_border *border, const char *values) {
    const size_t bytes = border->value_bytes;
    int64_t next[2] = {0, border->own_nonzeros};
    for (int64_t k = 0; k < border->own_nonzeros + border->nonzeros; k++)
        memcpy(border->sorted_values + next[border->is_in_border[k]]++ * bytes, values + k * bytes, bytes);
}

static const char *values_of_border(const bf_border *border) {
    return border->sorted_values + border->own_nonzeros * border->value_bytes;
}

static int compare_columns(const void *left, const void *right) {
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void find_ghosts(parting *parting) {
    int64_t count = 0;
    for (int64_t k = 0; k < parting->given.nnz; k++)
        if (parting->border->is_in_border[k])
            parting->ghosts[count++] = column_at(&parting->given, k);
    qsort(parting->ghosts, count, sizeof *parting->ghosts, compare_columns);
    for (int64_t k = 0; k < count; k++)
        if (k == 0 || parting->ghosts[k] != parting->ghosts[parting->ghost_count - 1])
            parting->ghosts[parting->ghost_count++] = parting->ghosts[k];
}

static void sort_indices(const parting *parting) {
    const bf_csr *csr = &parting->given;
    int64_t own = 0;
    int other = 0;
    for (int64_t row = 0; row < csr->rows; row++) {
        for (int64_t k = row_start(csr, row), end = row_start(csr, row + 1); k < end; k++) {
            const int64_t column = column_at(csr, k);
            if (!parting->border->is_in_border[k]) {
                parting->own_column[own++] = (int)(column - parting->first_column);
                continue;
            }
            const int64_t *ghost =
                bsearch(&column, parting->ghosts, parting->ghost_count, sizeof column, compare_columns);
            parting->border_column[other++] = (int)(ghost - parting->ghosts);
        }
        parting->own_start[row + 1] = own;
        parting->border_start[row + 1] = other;
    }
}

int64_t bf_skip_longest_empty_run(bf_halo *entries, int *starts, int64_t rows) {
    for (int64_t row = 0, first = 0; row < rows; row++) {
        if (starts[row + 1] > starts[row]) {
            first = row + 1;
        } else if (row + 1 - first > entries->skipped_rows) {
            entries->first_skipped = first;
            entries->skipped_rows = row + 1 - first;
        }
    }
    const int64_t end = entries->first_skipped + entries->skipped_rows;
    memmove(starts + entries->first_skipped, starts + end, (rows + 1 - end) * sizeof *starts);
    return rows + 1 - entries->skipped_rows;
}

static bf_status upload_border(const parting *parting, cudaStream_t stream) {
    bf_border *border = parting->border;
    bf_halo *entries = &border->plain.entries;
    const int64_t starts = bf_skip_longest_empty_run(entries, parting->border_start, parting->given.rows);
    if (border->nonzeros == 0)
        return BF_OK;
    const bf_piece pieces[] = {{&entries->row_start, starts, sizeof(int)},
                               {&entries->column, border->nonzeros, sizeof(int)},
                               {&entries->value, border->nonzeros, border->value_bytes}};
    const void *contents[] = {parting->border_start, parting->border_column, values_of_border(border)};
    return bf_storage_upload(&border->plain.storage, pieces, contents, sizeof pieces / sizeof *pieces,
                             stream);
}

static bf_status keep_for_updates(bf_border *border, const bf_csr *csr) {
    if (csr->flags & BF_VALUES_CHANGE) {
        border->given_values = bf_host_table(csr->nnz, border->value_bytes);
        return border->given_values ? BF_OK : bf_out_of_host_memory();
    }
    free(border->is_in_border);
    free(border->sorted_values);
    border->is_in_border = NULL;
    border->sorted_values = NULL;
    return BF_OK;
}

static bf_status part_rows(parting *parting, cudaStream_t stream) {
    const bf_csr *csr = &parting->given;
    bf_border *border = parting->border;
    BF_TRY(check_indices(csr));
    BF_TRY(mark_border(parting));
    parting->own_start = bf_host_table(csr->rows + 1, sizeof(int64_t));
    parting->own_column = bf_host_table(border->own_nonzeros, sizeof(int));
    parting->border_start = bf_host_table(csr->rows + 1, sizeof(int));
    parting->border_column = bf_host_table(border->nonzeros, sizeof(int));
    parting->ghosts = bf_host_table(border->nonzeros, sizeof(int64_t));
    if (!parting->own_start || !parting->own_column || !parting->border_start || !parting->border_column ||
        !parting->ghosts)
        return bf_out_of_host_memory();
    find_ghosts(parting);
    sort_indices(parting);
    sort_values(border, csr->values);
    BF_TRY(upload_border(parting, stream));
    const bf_csr own = {.rows = csr->rows,
                        .cols = parting->own_cols,
                        .nnz = border->own_nonzeros,
                        .row_ptr = parting->own_start,
                        .col_idx = parting->own_column,
                        .values = border->sorted_values,
                        .row_ptr_type = BF_INDEX_64,
                        .type = csr->type,
                        .flags = csr->flags};
    BF_TRY(bf_sparse_build(&parting->matrix, &own, stream));
    return keep_for_updates(border, csr);
}

static bf_status create(parting *parting, bf_sparse **result, bf_ranks *ranks, const bf_csr *csr,
                        cudaStream_t stream) {
    bf_status status = !result            ? BF_REFUSE("the place for the matrix is NULL")
                       : !parting->border ? bf_out_of_host_memory()
                                          : take_rows(parting, ranks, csr, stream);
    const bf_status agreed = bf_ranks_agree(ranks, BF_CALL_CREATES_MATRIX, status);
    if (agreed != BF_OK || !result || !parting->border || !parting->starts)
        return agreed;
    BF_TRY(bf_ranks_share_out(ranks, "own_cols", parting->own_cols, parting->given.cols, parting->starts));
    parting->first_column = parting->starts[ranks->transport->rank];
    status = part_rows(parting, stream);
    BF_TRY(bf_routes_request(&parting->border->plain.routes, ranks, parting->starts, parting->ghosts,
                             parting->ghost_count, status, stream));
    parting->border->ranks = bf_ranks_retain(ranks);
    bf_sparse_attach(parting->matrix, parting->border);
    *result = parting->matrix;
    return BF_OK;
}

static bf_status create_alone(bf_sparse **result, const bf_csr *csr, int64_t own_cols, cudaStream_t stream) {
    if (csr && own_cols != csr->cols)
        return BF_REFUSE("own_cols is %" PRId64 ", but a rank that is alone owns all %" PRId64, own_cols,
                         csr->cols);
    return bf_sparse_build(result, csr, stream);
}

bf_status bf_sparse_create_distributed(bf_sparse **matrix, bf_ranks *ranks, const bf_csr *own_rows,
                                       int64_t own_cols, cudaStream_t stream) {
    if (matrix)
        *matrix = NULL;
    if (!bf_ranks_are_several(ranks))
        return bf_blame(create_alone(matrix, own_rows, own_cols, stream), "bf_sparse", "_create_distributed");
    parting parting = {.own_cols = own_cols, .border = calloc(1, sizeof(bf_border))};
    const bf_status status = create(&parting, matrix, ranks, own_rows, stream);
    if (status != BF_OK) {
        bf_sparse_destroy(parting.matrix);
        bf_border_destroy(parting.border);
    }
    void *memory[] = {parting.copies[0],  parting.copies[1],    parting.copies[2],
                      parting.starts,     parting.own_start,    parting.ghosts,
                      parting.own_column, parting.border_start, parting.border_column};
    for (size_t i = 0; i < sizeof memory / sizeof *memory; i++)
        free(memory[i]);
    return bf_blame(status, "bf_sparse", "_create_distributed");
}

bf_status bf_border_update(bf_border *border, bf_sparse *matrix, const void *values, cudaStream_t stream) {
    const int64_t count = border->own_nonzeros + border->nonzeros;
    bool on_device;
    BF_TRY(bf_refuse_capture(stream));
    if (count > 0)
        BF_TRY(bf_locate("values", values, bf_type_alignment(bf_sparse_shape_of(matrix).type),
                         bf_sparse_device(matrix), &on_device));
    BF_TRY(bf_copy_and_wait(border->given_values, values, count * border->value_bytes, stream));
    sort_values(border, border->given_values);
    BF_TRY(bf_sparse_update_own(matrix, border->sorted_values, stream));
    border->updates++;
    return bf_copy_and_wait((void *)border->plain.entries.value, values_of_border(border),
                            border->nonzeros * border->value_bytes, stream);
}

size_t bf_border_device_bytes(const bf_border *border) {
    return border->plain.storage.bytes + border->plain.routes.storage.bytes +
           border->transposed.storage.bytes;
}

void bf_border_destroy(bf_border *border) {
    if (!border)
        return;
    bf_routes_free(&border->plain.routes);
    bf_storage_free(&border->plain.storage);
    bf_storage_free(&border->transposed.storage);
    bf_ranks_destroy(border->ranks);
    free(border->is_in_border);
    free(border->given_values);
    free(border->sorted_values);
    free(border);
}
