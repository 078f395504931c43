/* What the suites that run generated code share. They also run on GPU hosts, so they use no cmocka. */
#ifndef BLASFUSE_TESTS_HARNESS_H
#define BLASFUSE_TESTS_HARNESS_H

#include "device/device.h"

typedef struct Harness {
    const char *prefix;
    Device *device; /* NULL with --on reference */
    Knobs knobs;    /* for all that is compiled */
    bool emits_ptx;
    int passed, failed, skipped;
} Harness;

/* Takes --prefix, --on, --knobs, --ptx and `options` out of `words`, and opens the device. Says why if it
 * fails. */
bool harness_start(Harness *harness, Arena *arena, char ***words, const char *operands,
                   const GOptionEntry *options);

/* Prints the counts, and gives the exit status. */
int harness_finish(const Harness *harness);

/* Counts one test, which has failed unless `problem` is NULL. Returns whether it passed. */
bool harness_record(Harness *harness, const char *subject, const char *problem);
void harness_skip(Harness *harness, const char *subject, const char *why);

CompileOptions harness_compile_options(const Harness *harness, Arena *arena);

/* The NAME=VALUE words of `text`, as Setting. */
GPtrArray *harness_settings(Arena *arena, const char *text);

/* The message of `error`, which is cleared, or NULL if it is not set. */
const char *harness_take_message(Arena *arena, GError **error);

#endif
