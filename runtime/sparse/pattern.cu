#include "pattern.cuh"

namespace blasfuse {

Pattern keep_pattern(const Csr &as_given, Job &job) {
    const Csr csr = as_given;
    const Offset count = csr.entries.count, rows = csr.shape.rows, cols = csr.shape.cols;
    int *row_start, *column, *column_start, *row, *place;
    Pattern pattern{{piece(row_start, rows + 1), piece(column, count), piece(column_start, cols + 1),
                     piece(row, count), piece(place, count)}};
    pattern.plain = {row_start, column, nullptr};
    pattern.transposed = {column_start, row, place};

    Scratch scratch;
    Offset *keys = scratch.take<Offset>(count), *places = scratch.take<Offset>(count);
    for_each(job.stream, rows + 1, [=] BF_DEVICE(Offset i) { row_start[i] = csr.row_start[i]; });
    for_each(job.stream, count, [=] BF_DEVICE(Offset entry) {
        column[entry] = csr.column[entry];
        keys[entry] = entry_key(csr.column[entry], csr.row_of(entry));
        places[entry] = entry;
    });
    stable_sort_by_key(job.stream, keys, places, count);
    for_each(job.stream, cols + 1,
             [=] BF_DEVICE(Offset j) { column_start[j] = count_at_most(keys, count, entry_key(j, 0) - 1); });
    for_each(job.stream, count, [=] BF_DEVICE(Offset entry) {
        row[entry] = keys[entry] & INT_MAX;
        place[entry] = places[entry];
    });
    check(cudaStreamSynchronize(job.stream));
    return pattern;
}

} // namespace blasfuse
