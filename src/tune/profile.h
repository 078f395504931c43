/* The file that `tune` writes: trees, each for one export with its options, on one card. docs/tuning.md has
   the format. Failures are DATA_ERRORs. */
#ifndef BLASFUSE_TUNE_PROFILE_H
#define BLASFUSE_TUNE_PROFILE_H

#include "check/check.h"
#include "tune/tree.h"

#define PROFILE_MARKER "blasfuse_profile"

typedef struct Profile Profile;

/* What was tuned. */
typedef struct Subject {
    const char *export;
    const char *options; /* those that change what it computes, as they would be typed */
    const char *script;  /* a hash of its text and of its own imports, but for comments and other exports */
} Subject;

/* One input that a tree was fitted to. */
typedef struct Sample {
    const char *arguments;
    const double *features;
    double default_seconds, tuned_seconds;
} Sample;

Subject subject_of(Arena *arena, const Script *script, const Function *function, const CheckOptions *options);

/* An empty one. */
Profile *profile_new(Arena *arena, const char *path);
Profile *profile_read(Arena *arena, const char *path, GError **error);
const char *profile_path(const Profile *profile);

/* The names of the exports that it has trees for. */
GPtrArray *profile_exports(const Profile *profile);

/* Tuning, for each card. Adds a warning for each card whose trees for the export do not apply. */
GPtrArray *profile_find(const Profile *profile, const Subject *subject, GPtrArray *warnings);

/* In the place of the tree for the same export, options and card, if there is one. Returns whether that was
   for the same script too. All else stays as it was read. */
bool profile_put(Profile *profile, const Subject *subject, const Tuning *tuning, const GPtrArray *features,
                 const GPtrArray *samples);

/* The file is replaced whole or not at all. */
bool profile_save(const Profile *profile, const char *path, GError **error);

#endif
