// Hands a value to other blocks without a barrier or a fence: each 8-byte word carries 4 bytes of it and a
// stamp, and arrives whole. The stamp must differ from the one that the word held before.
#ifndef BLASFUSE_DEVICE_EXCHANGE_CUH
#define BLASFUSE_DEVICE_EXCHANGE_CUH

#include <blasfuse/device/platform.cuh>

template <class T> struct alignas(sizeof(T) == 4 ? 8 : 16) bf_letter {
    static constexpr int WORDS = sizeof(T) / 4;
    bf_word word[WORDS];

    struct pieces {
        unsigned piece[WORDS];
    };

    BF_MEMBER bool has(unsigned stamp) const {
        bool matches = true;
        BF_UNROLL
        for (bf_word each : word)
            matches &= each >> 32 == stamp;
        return matches;
    }

    BF_MEMBER T open() const {
        pieces value;
        BF_UNROLL
        for (int k = 0; k < WORDS; k++)
            value.piece[k] = static_cast<unsigned>(word[k]);
        return bf_bits_as<T>(value);
    }
};

template <class T> BF_FUNCTION void bf_send(bf_letter<T> *box, unsigned stamp, T value) {
    const auto pieces = bf_bits_as<typename bf_letter<T>::pieces>(value);
    const auto word = [&](int k) { return static_cast<bf_word>(stamp) << 32 | pieces.piece[k]; };
    if constexpr (bf_letter<T>::WORDS == 1) {
        bf_store_relaxed(box->word, word(0));
    } else {
        BF_UNROLL
        for (int k = 0; k < bf_letter<T>::WORDS; k += 2)
            bf_store_relaxed(box->word + k, word(k), word(k + 1));
    }
}

template <class T> BF_FUNCTION bf_letter<T> bf_look_in(const bf_letter<T> *box) {
    bf_letter<T> letter;
    if constexpr (bf_letter<T>::WORDS == 1) {
        bf_load_relaxed(box->word, letter.word[0]);
    } else {
        BF_UNROLL
        for (int k = 0; k < bf_letter<T>::WORDS; k += 2)
            bf_load_relaxed(box->word + k, letter.word[k], letter.word[k + 1]);
    }
    return letter;
}

// For a whole warp, which stays together: shuffles are slow once its lanes have parted. Each lane waits for
// COUNT letters at once; box(k) gives the place of each.
template <class T, int COUNT, class Box>
BF_FUNCTION void bf_receive(unsigned stamp, T (&values)[COUNT], Box box) {
    for (;; bf_pause()) {
        bf_letter<T> letters[COUNT];
        BF_UNROLL
        for (int k = 0; k < COUNT; k++)
            letters[k] = bf_look_in(box(k));
        bool all_there = true;
        BF_UNROLL
        for (int k = 0; k < COUNT; k++) {
            all_there &= letters[k].has(stamp);
            values[k] = letters[k].open();
        }
        if (!__ballot_sync(BF_ALL_LANES, !all_there))
            return;
    }
}

template <class T> BF_FUNCTION T bf_receive(unsigned stamp, const bf_letter<T> *box) {
    T value[1];
    bf_receive(stamp, value, [&](int) { return box; });
    return value[0];
}

#endif
