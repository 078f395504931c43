// Every number that decides which layout a matrix gets.
#ifndef BLASFUSE_RUNTIME_THRESHOLDS_CUH
#define BLASFUSE_RUNTIME_THRESHOLDS_CUH

namespace blasfuse::thresholds {

// A small matrix uses no diagonals, because kernels keep its slices in shared memory.
constexpr long long small_rows_a_multiprocessor = 1024;
constexpr long long small_entries_a_multiprocessor = 15000;

// Diagonals are proposed from a sample. It passes over rows far longer than the mean, which say nothing of
// the others.
constexpr int sampled_rows = 256;
constexpr int sampled_length_in_means = 4;
constexpr int longest_sampled_row = 160;

// The share of rows that a diagonal must serve. It is below the share at which one pays for itself, so that
// the thin diagonals at the corners of dense blocks leave no remainder.
constexpr double least_diagonal_share = 0.2;

// The share of the bytes that diagonals must save if they leave a remainder. Without it, any matrix with wide
// indices would be split in two for the sake of its main diagonal.
constexpr double least_saving_with_remainder = 0.1;

// Device memory over the bytes of CSR, beyond which diagonals are given up.
constexpr double most_memory = 1.2;
constexpr double most_memory_if_values_change = 1.6;

// Once one row is over both of these, all rows over both of the next two are long.
constexpr long long outlier_length = 64;
constexpr double outlier_length_in_means = 6;
constexpr long long long_length = 32;
constexpr double long_length_in_means = 3;

// Rows over long_length are also long where a thread for each would leave most of the card idle.
constexpr double heavy_mean_length = 128;
constexpr long long resident_threads_a_heavy_row = 4;

// One thread adds up a row's chunks, so they grow to the square root of chunk_growth times its length.
constexpr long long chunk_entries = 256;
constexpr long long chunk_growth = 8;

// Bit r is set if r consecutive columns may share an index.
constexpr unsigned runs = 1 << 2 | 1 << 3 | 1 << 4 | 1 << 6;
constexpr int longest_run = 6;

} // namespace blasfuse::thresholds

#endif
