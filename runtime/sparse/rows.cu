// Builds slices and long rows: measures each slice, adds the measures up, and then copies the entries.
#include "layout.cuh"
#include "thresholds.cuh"

#include <blasfuse/device/columns.h>
#include <cmath>

namespace blasfuse {
namespace {

// Several warps share a slice of longer rows. Every run divides this.
constexpr int steps_a_warp = 96;

// What is learnt from all the rows.
struct Survey {
    Offset longest_row;
    unsigned broken_runs;

    BF_ANYWHERE int run() const {
        int longest = thresholds::longest_run;
        while (longest > 1 && !((thresholds::runs & ~broken_runs) >> longest & 1))
            longest--;
        return longest;
    }
};

// Which rows are long. It hangs on the longest, which only the device knows at first.
struct LengthLimit {
    Offset outlier, usual, beside_outlier;

    BF_ANYWHERE int most_in_slices(const Survey &survey) const {
        return survey.longest_row > outlier ? beside_outlier : usual;
    }
};

LengthLimit length_limit(const Csr &csr, const Job &job) {
    using namespace thresholds;
    double mean = double(csr.entries.count) / larger(csr.shape.rows, 1);
    Offset usual = BF_LONG_ROW - 1;
    if (job.has(BF_FORCE_LONG_ROWS))
        usual = 0;
    else if (job.has(BF_FORCE_SLICES))
        return {usual, usual, usual};
    else if (mean >= heavy_mean_length && !is_small(csr, job) &&
             csr.shape.rows * resident_threads_a_heavy_row < job.resident_threads)
        usual = long_length;
    return {larger(outlier_length, outlier_length_in_means * mean), usual,
            smaller(usual, larger(long_length, long_length_in_means * mean))};
}

// The runs that do not divide `index`, and so cannot end before that entry of a row.
inline BF_DEVICE unsigned runs_broken_at(int index) {
    unsigned broken = 0;
    for (int run = 2; run <= thresholds::longest_run; run++)
        broken |= unsigned(index % run != 0) << run;
    return broken & thresholds::runs;
}

void survey_rows(Csr csr, LengthLimit limit, Survey *survey, cudaStream_t stream) {
    constexpr int lanes_a_row = 8;
    set_bytes(stream, survey, 1, 0);
    for_each_warp(stream, divide_up(csr.shape.rows, BF_WARP), [=] BF_DEVICE(Offset slice) {
        int longest = warp_most([&](int lane) { return csr.length(slice * BF_WARP + lane); });
        each_lane([&](int lane) {
            if (lane == 0)
                keep_most(&survey->longest_row, longest);
        });
    });
    for_each_warp(stream, divide_up(csr.shape.rows * lanes_a_row, BF_WARP), [=] BF_DEVICE(Offset warp) {
        if (ballot([&](int) { return survey->broken_runs == thresholds::runs; }))
            return;
        unsigned broken =
            across_warp([](int a, int b) { return a | b; },
                        [&](int lane) {
                            Offset row = (warp * BF_WARP + lane) / lanes_a_row;
                            int length = csr.length(row);
                            if (length == 0 || length > limit.most_in_slices(*survey))
                                return 0u;
                            const int *column = csr.column + csr.row_start[row];
                            unsigned broken_here = runs_broken_at(length);
                            for (int index = 1 + lane % lanes_a_row; index < length; index += lanes_a_row)
                                if (column[index] != column[index - 1] + 1)
                                    broken_here |= runs_broken_at(index);
                            return broken_here;
                        });
        each_lane([&](int lane) {
            if (lane == 0)
                set_bits(&survey->broken_runs, broken);
        });
    });
}

// A matrix whose rows are divided between the slices and the long rows.
struct Division {
    Csr csr;
    int most_in_slices;

    BF_DEVICE int slice_length(Offset row) const {
        return csr.length(row) <= most_in_slices ? csr.length(row) : 0;
    }

    BF_DEVICE int long_length(Offset row) const {
        return csr.length(row) - slice_length(row);
    }
};

inline BF_DEVICE int chunk_length(int row_length) {
    Offset wanted = larger(sqrt(double(thresholds::chunk_growth * row_length)), 1);
    return divide_up(wanted, thresholds::chunk_entries) * thresholds::chunk_entries;
}

inline BF_DEVICE int count_chunks(int row_length) {
    return row_length == 0 ? 0 : divide_up(row_length, chunk_length(row_length));
}

enum Measure { slice_values, index_words, long_values, chunks, measure_count };

// Each measure of each slice, and then of an empty one. They lie end to end, so that one scan serves all.
struct Measures {
    Offset slices, *sums;
    int *first_column;

    BF_DEVICE Offset &at(Measure measure, Offset slice) const {
        return sums[measure * (slices + 1) + slice];
    }

    BF_DEVICE Offset before(Measure measure, Offset slice) const {
        return at(measure, slice) - at(measure, 0);
    }
};

// Calls take(number, first column) for each window that the slice has entries in, in order. Returns how many
// there are, but stops at one too many.
template <class Take> BF_DEVICE int find_windows(const Division &rows, Offset slice, Take take) {
    PerLane<int> passed;
    each_lane([&](int lane) { passed[lane] = 0; });
    for (int count = 0, last = -1;; count++) {
        last = warp_least([&](int lane) {
            Offset row = slice * BF_WARP + lane;
            for (int length = rows.slice_length(row); passed[lane] < length; passed[lane]++) {
                int window = rows.csr.column[rows.csr.row_start[row] + passed[lane]] >> BF_WINDOW_BITS;
                if (window > last)
                    return window;
            }
            return INT_MAX;
        });
        if (last == INT_MAX || count == BF_MOST_WINDOWS)
            return count + (last != INT_MAX);
        take(count, last << BF_WINDOW_BITS);
    }
}

inline BF_DEVICE void measure_slice(const Division &rows, int run, const Measures &measures, Offset slice) {
    const Csr &csr = rows.csr;
    Offset first_row = slice * BF_WARP;
    PerLane<int> length;
    each_lane([&](int lane) { length[lane] = rows.slice_length(first_row + lane); });
    int values = warp_sum([&](int lane) { return length[lane]; });
    int least = warp_least(
        [&](int lane) { return length[lane] ? csr.column[csr.row_start[first_row + lane]] : INT_MAX; });
    int most = warp_most(
        [&](int lane) { return length[lane] ? csr.column[csr.row_start[first_row + lane + 1] - 1] : 0; });
    bool is_far = most - least > USHRT_MAX;
    int windows = is_far ? find_windows(rows, slice, [](int, int) {}) : 0;
    int narrow_words = windows + divide_up(values / run, 2);
    bool wide = is_far && (windows > BF_MOST_WINDOWS || narrow_words >= values / run);
    Offset all_values = csr.row_start[smaller(first_row + BF_WARP, csr.shape.rows)] -
                        csr.row_start[smaller(first_row, csr.shape.rows)];

    measures.first_column[slice] = is_far ? BF_WIDE_COLUMNS - (wide ? 0 : windows) : smaller(least, most);
    measures.at(slice_values, slice) = values;
    measures.at(index_words, slice) = wide ? values / run : narrow_words;
    measures.at(long_values, slice) = all_values - values;
    measures.at(chunks, slice) =
        warp_sum([&](int lane) { return count_chunks(rows.long_length(first_row + lane)); });
}

struct Totals {
    Survey survey;
    Offset of[measure_count];
};

Totals measure_slices(Csr csr, LengthLimit limit, Measures measures, Job &job) {
    Totals *totals = job.scratch.take<Totals>(1);
    survey_rows(csr, limit, &totals->survey, job.stream);
    for_each_warp(job.stream, measures.slices + 1, [=] BF_DEVICE(Offset slice) {
        measure_slice({csr, limit.most_in_slices(totals->survey)}, totals->survey.run(), measures, slice);
    });
    exclusive_scan(job.stream, measures.sums, measure_count * (measures.slices + 1), job.scratch);
    for_each(job.stream, measure_count, [=] BF_DEVICE(Offset measure) {
        totals->of[measure] = measures.before(Measure(measure), measures.slices);
    });
    return read(job.stream, totals);
}

// The arrays of bf_slices and bf_long_rows while they are written.
struct NewRows {
    bf_slice *slice;
    unsigned short *length;
    unsigned *index_words;
    int *first_chunk, *long_column;
    Offset *chunk_start;
};

void write_slice_tables(Division rows, Measures measures, NewRows arrays, cudaStream_t stream) {
    for_each(stream, measures.slices + 1, [=] BF_DEVICE(Offset slice) {
        Offset first_word = measures.before(index_words, slice);
        arrays.slice[slice] = {measures.before(slice_values, slice), unsigned(first_word),
                               measures.first_column[slice]};
        if (slice > 0 && first_word > measures.before(index_words, slice - 1))
            arrays.index_words[first_word - 1] = 0; // an odd number of indices fills only half of it
    });
    for_each(stream, measures.slices * BF_WARP, [=] BF_DEVICE(Offset row) {
        arrays.length[row] = rows.long_length(row) ? int(BF_LONG_ROW) : rows.slice_length(row);
    });
}

void write_windows(Division rows, Offset slices, NewRows arrays, cudaStream_t stream) {
    for_each_warp(stream, slices, [=] BF_DEVICE(Offset number) {
        bf_slice slice = arrays.slice[number];
        if (bf_count_windows(&slice) > 0)
            find_windows(rows, number, [&](int window, int column) {
                arrays.index_words[slice.first_index_word + window] = column;
            });
    });
}

void write_chunk_tables(Division rows, Measures measures, NewRows arrays, cudaStream_t stream) {
    for_each(stream, measures.slices * BF_WARP + 1, [=] BF_DEVICE(Offset row) {
        Offset slice = row / BF_WARP;
        Offset chunk = measures.before(chunks, slice), start = measures.before(long_values, slice);
        if (slice == measures.slices)
            arrays.chunk_start[chunk] = start;
        else if (measures.before(chunks, slice + 1) > chunk)
            for (Offset earlier = slice * BF_WARP; earlier < row; earlier++) {
                chunk += count_chunks(rows.long_length(earlier));
                start += rows.long_length(earlier);
            }
        arrays.first_chunk[row] = chunk;
        int length = rows.long_length(row), step = length ? chunk_length(length) : 0;
        for (Offset index = 0; index < length; index += step)
            arrays.chunk_start[chunk++] = start + index;
    });
}

// An entry of the slices.
struct SliceEntry {
    int row, step; // it has `step` others before it in its row
    bf_slice slice;
    Offset slot;
    int index; // of its run, among the slice's
};

// Calls visit(entry) for steps_a_warp entries of each of a slice's rows, on the lane of the row.
template <class Visit>
BF_DEVICE void walk_slice(const bf_slices &slices, Offset number, int first_step, Visit visit) {
    PerLane<int> length;
    each_lane([&](int lane) {
        int stored = slices.length[number * BF_WARP + lane];
        length[lane] = stored == BF_LONG_ROW ? 0 : stored;
    });
    bf_slice slice = slices.slice[number];
    int values = warp_sum([&](int lane) { return int(smaller(length[lane], first_step)); });
    int indices = values / slices.run;
    for (int step = first_step; step < first_step + steps_a_warp; step++) {
        unsigned active = ballot([&](int lane) { return step < length[lane]; });
        if (!active)
            break;
        each_lane([&](int lane) {
            int rank = count_bits_below(active, lane);
            if (step < length[lane])
                visit(SliceEntry{int(number * BF_WARP + lane), step, slice, slice.first_value + values + rank,
                                 indices + rank});
        });
        values += count_bits(active);
        if ((step + 1) % slices.run == 0)
            indices += count_bits(active);
    }
}

template <class Visit> void for_each_slice_entry(const Layout &layout, cudaStream_t stream, Visit visit) {
    bf_slices slices = layout.arrays.slices;
    int warps_a_slice = divide_up(slices.longest, steps_a_warp);
    for_each_warp(stream, divide_up(layout.shape.rows, BF_WARP) * warps_a_slice, [=] BF_DEVICE(Offset warp) {
        walk_slice(slices, warp / warps_a_slice, warp % warps_a_slice * steps_a_warp, visit);
    });
}

// Calls visit(row, step, place) for each entry, where `place` counts through all the long rows.
template <class Visit> void for_each_long_entry(const Layout &layout, cudaStream_t stream, Visit visit) {
    bf_long_rows long_rows = layout.arrays.long_rows;
    int rows = layout.shape.rows;
    for_each_warp(stream, long_rows.chunk_count, [=] BF_DEVICE(Offset chunk) {
        int row = range_of(long_rows.first_chunk, rows, chunk);
        Offset row_start = long_rows.chunk_start[long_rows.first_chunk[row]];
        Offset start = long_rows.chunk_start[chunk], end = long_rows.chunk_start[chunk + 1];
        each_lane([&](int lane) {
            for (Offset place = start + lane; place < end; place += BF_WARP)
                visit(row, place - row_start, place);
        });
    });
}

template <class T> void copy_entries(const Layout &layout, Csr csr, NewRows arrays, cudaStream_t stream) {
    Slots slots = layout.rows.slots;
    int run = layout.arrays.slices.run;
    for_each_slice_entry(layout, stream, [=] BF_DEVICE(const SliceEntry &to) {
        Offset entry = csr.row_start[to.row] + to.step;
        int column = csr.column[entry];
        slots.copy<T>(to.slot, csr.entries, entry);
        if (to.step % run != 0)
            return;
        unsigned *words = arrays.index_words + to.slice.first_index_word;
        int windows = bf_count_windows(&to.slice), window = 0;
        while (window + 1 < windows && int(words[window + 1]) <= column)
            window++;
        if (to.slice.first_column == BF_WIDE_COLUMNS)
            words[to.index] = column;
        else
            reinterpret_cast<unsigned short *>(words + windows)[to.index] =
                windows ? (window << BF_WINDOW_BITS) + (column - words[window])
                        : column - to.slice.first_column;
    });
    Offset first_slot = layout.slice_entries;
    for_each_long_entry(layout, stream, [=] BF_DEVICE(int row, Offset step, Offset place) {
        Offset entry = csr.row_start[row] + step;
        int column = csr.column[entry];
        slots.copy<T>(first_slot + place, csr.entries, entry);
        arrays.long_column[place] = column;
    });
}

template <class T> void list_entries(const Layout &layout, TransposedEntries to, cudaStream_t stream) {
    Entries from = layout.rows.slots.as_entries(layout.rows.slot_count);
    bf_slices slices = layout.arrays.slices;
    for_each_slice_entry(layout, stream, [=] BF_DEVICE(const SliceEntry &entry) {
        int column = bf_column_at(&slices, &entry.slice, entry.index);
        to.put(entry.slot, entry.row, column + entry.step % slices.run, from.value_at<T>(entry.slot),
               from.origin_at(entry.slot));
    });
    Offset first_slot = layout.slice_entries;
    const int *column = layout.arrays.long_rows.column;
    for_each_long_entry(layout, stream, [=] BF_DEVICE(int row, Offset, Offset place) {
        Offset slot = first_slot + place;
        to.put(slot, row, column[place], from.value_at<T>(slot), from.origin_at(slot));
    });
}

NewRows allocate_rows(Layout &layout, const Totals &totals, const Job &job) {
    if (totals.of[index_words] > UINT_MAX || totals.of[chunks] > INT_MAX)
        throw Failure{BF_REFUSE("%lld entries are more than a matrix can hold", layout.entries)};
    Part &part = layout.rows;
    Offset rows = whole_warps(layout.shape.rows), value_bytes = bf_type_bytes(layout.shape.type);
    bool has_long_rows = totals.of[chunks] > 0, changing = job.has(BF_VALUES_CHANGE);
    layout.slice_entries = totals.of[slice_values];
    part.slot_count = totals.of[slice_values] + totals.of[long_values];

    NewRows arrays;
    char *value;
    Origin *origin;
    std::initializer_list<bf_piece> pieces = {
        piece(origin, changing ? part.slot_count : 0),
        piece(value, part.slot_count, value_bytes),
        piece(arrays.slice, rows / BF_WARP + 1),
        piece(arrays.length, rows),
        piece(arrays.index_words, totals.of[index_words]),
        piece(arrays.first_chunk, has_long_rows ? rows + 1 : 0),
        piece(arrays.chunk_start, has_long_rows ? totals.of[chunks] + 1 : 0),
        piece(arrays.long_column, totals.of[long_values]),
    };
    part.storage = pieces;
    part.slots = {value, changing ? origin : nullptr};
    for (const bf_piece &array : pieces)
        if (array.pointer != &origin)
            part.bytes_read += array.count * array.element_bytes;

    layout.arrays.slices = {arrays.slice,
                            arrays.length,
                            value,
                            arrays.index_words,
                            layout.slice_entries > 0 ? totals.survey.run() : 1,
                            0};
    if (has_long_rows)
        layout.arrays.long_rows = {int(totals.of[chunks]), arrays.first_chunk, arrays.chunk_start,
                                   arrays.long_column, value + layout.slice_entries * value_bytes};
    return arrays;
}

} // namespace

bool is_small(const Csr &csr, const Job &job) {
    return csr.shape.rows <= thresholds::small_rows_a_multiprocessor * job.multiprocessors &&
           csr.entries.count <= thresholds::small_entries_a_multiprocessor * job.multiprocessors;
}

void build_rows(Layout &layout, const Csr &csr, Job &job) {
    Offset slices = divide_up(csr.shape.rows, BF_WARP);
    Measures measures{slices, job.scratch.take<Offset>(measure_count * (slices + 1)),
                      job.scratch.take<int>(slices + 1)};
    LengthLimit limit = length_limit(csr, job);
    Totals totals = measure_slices(csr, limit, measures, job);
    Division rows{csr, limit.most_in_slices(totals.survey)};

    NewRows arrays = allocate_rows(layout, totals, job);
    layout.arrays.slices.longest = smaller(rows.most_in_slices, totals.survey.longest_row);
    write_slice_tables(rows, measures, arrays, job.stream);
    if (csr.shape.cols > USHRT_MAX)
        write_windows(rows, slices, arrays, job.stream);
    if (totals.of[chunks] > 0)
        write_chunk_tables(rows, measures, arrays, job.stream);
    with_value_type(csr.shape.type,
                    [&](auto zero) { copy_entries<decltype(zero)>(layout, csr, arrays, job.stream); });
}

void measure_rows(const Layout &layout, int *lengths, Offset *bandwidth, cudaStream_t stream) {
    bf_slices slices = layout.arrays.slices;
    bf_long_rows long_rows = layout.arrays.long_rows;
    for_each(stream, layout.shape.rows, [=] BF_DEVICE(Offset row) {
        lengths[row] += slices.length[row] != BF_LONG_ROW
                            ? slices.length[row]
                            : long_rows.chunk_start[long_rows.first_chunk[row + 1]] -
                                  long_rows.chunk_start[long_rows.first_chunk[row]];
    });
    for_each_slice_entry(layout, stream, [=] BF_DEVICE(const SliceEntry &entry) {
        Offset column = bf_column_at(&slices, &entry.slice, entry.index) + entry.step % slices.run;
        keep_most(bandwidth, larger(column - entry.row, entry.row - column));
    });
    for_each_long_entry(layout, stream, [=] BF_DEVICE(int row, Offset, Offset place) {
        keep_most(bandwidth, larger(long_rows.column[place] - row, row - long_rows.column[place]));
    });
}

void transpose_rows(const Layout &layout, TransposedEntries entries, cudaStream_t stream) {
    with_value_type(layout.shape.type,
                    [&](auto zero) { list_entries<decltype(zero)>(layout, entries, stream); });
}

} // namespace blasfuse
