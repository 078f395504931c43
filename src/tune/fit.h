/* Fits a regression tree to the times of a few variants on a few inputs. */
#ifndef BLASFUSE_TUNE_FIT_H
#define BLASFUSE_TUNE_FIT_H

#include "tune/tree.h"

enum {
    MOST_INPUTS_TO_FIT = 64,
    MOST_TUNED_BUILDS = 3, /* besides the default's, since each lengthens the user's build */
    TRUSTED_FACTOR = 4,    /* by which a problem may be smaller or larger than all the inputs */
};

/* Times that differ by less than this share are the same. */
#define LEAST_NOISE 0.02

/* One input. */
typedef struct Row {
    const double *features;
    double *seconds; /* for each variant; infinite where it was not timed, or was wrong */
    double noise;    /* at least LEAST_NOISE */
} Row;

/* `variants` holds Knobs, of which the first is the default. The tree makes the geometric mean of the times
   small. It takes a variant only where that beats the default by more than noise, and loses on no input. */
const Tree *tree_fit(Arena *arena, const GPtrArray *features, const GPtrArray *variants,
                     const GPtrArray *rows);

#endif
