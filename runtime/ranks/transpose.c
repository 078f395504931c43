/* A product with the transpose goes the routes backwards. A rank multiplies its border's transpose by its own
   elements, and sends each sum to the owner of that column, who adds them up. So no entry changes ranks. */
#include "border.h"

#include <stdlib.h>

typedef struct tables {
    int *row_start, *column, *send_rows; /* the border's, brought back to the host */
    int *send_start, *send_places, *rows_of_places;
    int *part_start, *parts;
} tables;

/* Lists the positions of each key side by side, in order. `starts` are zeros, with room for key_count + 2. */
static void group_by_key(const int *keys, int64_t count, int64_t key_count, int *starts, int *positions) {
    for (int64_t k = 0; k < count; k++)
        starts[keys[k] + 2LL]++;
    for (int64_t key = 0; key < key_count; key++)
        starts[key + 2] += starts[key + 1];
    for (int64_t k = 0; k < count; k++)
        positions[starts[keys[k] + 1LL]++] = (int)k;
}

static int row_of_entry(const bf_halo *entries, const int *row_start, int64_t stored_rows, int entry) {
    int64_t low = 0;
    for (int64_t high = stored_rows - 1; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (row_start[middle + 1] <= entry)
            low = middle + 1;
        else
            high = middle;
    }
    return (int)(low < entries->first_skipped ? low : low + entries->skipped_rows);
}

static bf_status fetch(const bf_border *border, const tables *tables, int64_t stored_rows,
                       cudaStream_t stream) {
    const bf_side *plain = &border->plain;
    if (border->nonzeros > 0)
        BF_TRY(bf_copy_and_wait(tables->row_start, plain->entries.row_start, (stored_rows + 1) * sizeof(int),
                                stream));
    BF_TRY(bf_copy_and_wait(tables->column, plain->entries.column, border->nonzeros * sizeof(int), stream));
    return bf_copy_and_wait(tables->send_rows, plain->routes.send_rows,
                            plain->routes.send_count * sizeof(int), stream);
}

static bf_status build(bf_border *border, const tables *tables, bf_sparse_shape shape, cudaStream_t stream) {
    const bf_routes *forwards = &border->plain.routes;
    const int64_t stored_rows = shape.rows - border->plain.entries.skipped_rows;
    BF_TRY(fetch(border, tables, stored_rows, stream));
    group_by_key(tables->column, border->nonzeros, forwards->ghost_count, tables->send_start,
                 tables->send_places);
    for (int64_t k = 0; k < border->nonzeros; k++)
        tables->rows_of_places[k] =
            row_of_entry(&border->plain.entries, tables->row_start, stored_rows, tables->send_places[k]);
    group_by_key(tables->send_rows, forwards->send_count, shape.cols, tables->part_start, tables->parts);

    bf_side *side = &border->transposed;
    bf_halo *entries = &side->entries;
    *entries = (bf_halo){.value = border->plain.entries.value};
    side->routes = (bf_routes){.in = forwards->out,
                               .out = forwards->in,
                               .in_count = forwards->out_count,
                               .out_count = forwards->in_count,
                               .ghost_count = forwards->send_count,
                               .send_count = forwards->ghost_count};
    const int64_t starts = bf_skip_longest_empty_run(entries, tables->part_start, shape.cols);
    const bf_piece pieces[] = {{&entries->send_start, forwards->ghost_count + 1LL, sizeof(int)},
                               {&entries->send_places, border->nonzeros, sizeof(int)},
                               {&side->routes.send_rows, border->nonzeros, sizeof(int)},
                               {&entries->row_start, starts, sizeof(int)},
                               {&entries->column, forwards->send_count, sizeof(int)}};
    const void *contents[] = {tables->send_start, tables->send_places, tables->rows_of_places,
                              tables->part_start, tables->parts};
    return bf_storage_upload(&side->storage, pieces, contents, sizeof pieces / sizeof *pieces, stream);
}

bf_status bf_border_transpose(bf_border *border, bf_sparse_shape shape, cudaStream_t stream) {
    if (border->transposed.storage.base)
        return BF_OK;
    const bf_routes *routes = &border->plain.routes;
    tables tables;
    const struct {
        int **table;
        int64_t count;
    } wanted[] = {{&tables.row_start, shape.rows + 1},     {&tables.column, border->nonzeros},
                  {&tables.send_rows, routes->send_count}, {&tables.send_start, routes->ghost_count + 2LL},
                  {&tables.send_places, border->nonzeros}, {&tables.rows_of_places, border->nonzeros},
                  {&tables.part_start, shape.cols + 2},    {&tables.parts, routes->send_count}};
    enum { TABLE_COUNT = sizeof wanted / sizeof *wanted };
    int64_t total = 0;
    for (int i = 0; i < TABLE_COUNT; i++)
        total += wanted[i].count;
    int *memory = bf_host_table(total, sizeof *memory);
    if (!memory)
        return bf_out_of_host_memory();
    for (int64_t i = 0, at = 0; i < TABLE_COUNT; at += wanted[i++].count)
        *wanted[i].table = memory + at;
    const bf_status status = build(border, &tables, shape, stream);
    free(memory);
    return status;
}
