/* The indices of a slice, one at a time: see layout.h. This file is both C and CUDA. */
#ifndef BLASFUSE_DEVICE_COLUMNS_H
#define BLASFUSE_DEVICE_COLUMNS_H

#include <blasfuse/device/integer.h>
#include <blasfuse/layout.h>

BF_FUNCTION int bf_count_windows(const bf_slice *slice) {
    return slice->first_column < BF_WIDE_COLUMNS ? BF_WIDE_COLUMNS - slice->first_column : 0;
}

BF_FUNCTION int bf_column_at(const bf_slices *slices, const bf_slice *slice, int at) {
    const unsigned *words = slices->index_words + slice->first_index_word;
    if (slice->first_column == BF_WIDE_COLUMNS)
        return (int)words[at];
    const int windows = bf_count_windows(slice), index = ((const unsigned short *)(words + windows))[at];
    return windows ? (int)words[index >> BF_WINDOW_BITS] + index % (1 << BF_WINDOW_BITS)
                   : slice->first_column + index;
}

#endif
