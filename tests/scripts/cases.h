/* The two kinds of case file, which README.md describes. */
#ifndef BLASFUSE_TESTS_SCRIPTS_CASES_H
#define BLASFUSE_TESTS_SCRIPTS_CASES_H

#include "harness.h"

/* Builds take most of the time, so several processes can each take some of a file's. */
typedef struct Share {
    int own, count, dealt;
} Share;

typedef struct CaseFile {
    Harness *harness;
    Arena *arena;
    Source *source;
    const char *label; /* of its version */
    char **lines;
    const char *data_folder;
    bool small_only;
    Share *share;
} CaseFile;

typedef struct CaseVersion {
    Source *source;
    const char *label; /* the words that were chosen, each with a comma */
} CaseVersion;

/* What the `#: for` lines make of a file, as CaseVersion. Line numbers stay. */
GPtrArray *case_versions(Arena *arena, const Source *source);

void results_check(const CaseFile *file);
void errors_check(const CaseFile *file);

/* The settings of the `#:` lines from `first` up to `end`. */
typedef struct CaseOptions {
    CompileOptions compile;
    int repeats;
    bool emulates_fused, emulates_unfused;
} CaseOptions;

CaseOptions case_options(const CaseFile *file, int first, int end);

/* The arguments of a call, or NULL if the script refuses them. */
const Argument *values_give(Arena *arena, const CaseFile *file, const Graph *graph, const char *text,
                            GError **error);

/* The first of the results that is not as `expected` says, in words, or NULL. */
const char *values_judge(Arena *arena, const Graph *graph, DenseArray *const *results, const char *expected);

#endif
