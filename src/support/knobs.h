/* The ways in which variants of one export differ. Any value of any knob gives right code for any script.

   To add a knob, add it here and a row in knobs.c, and read it where the choice is made. Profiles, the
   search,
   --knob and the help follow from the table. Stored profiles name knobs and values, so none may ever go. */
#ifndef BLASFUSE_SUPPORT_KNOBS_H
#define BLASFUSE_SUPPORT_KNOBS_H

#include "support/arena.h"

#include <blasfuse/tuning.h>

/* First come the plan's, each a bf_setting. The others need a build of their own. */
typedef enum Knob {
    KNOB_FUSION = BF_SETTING_COUNT,
    KNOB_THREADS,
    KNOB_UNROLL,
    KNOB_TILE_BYTES,
    KNOB_VECTOR_BYTES,
    KNOB_ENTRIES_A_LANE,
    KNOB_STENCIL_LINES,
    KNOB_STENCIL_PLANES,
    KNOB_COUNT,
} Knob;

/* Any other value of KNOB_FUSION counts the choices that the cost model likes better. */
enum { FUSION_LIGHTEST = -1 };

/* A variant. A knob at 0 is left to the compiler or the runtime. */
typedef struct Knobs {
    int of[KNOB_COUNT];
} Knobs;

enum { MOST_KNOB_VALUES = 6 };

typedef struct KnobValue {
    const char *name;
    int value;
} KnobValue;

typedef struct KnobInfo {
    const char *name, *meaning;
    KnobValue values[MOST_KNOB_VALUES + 1]; /* end without a name */
} KnobInfo;

const KnobInfo *knob_info(Knob knob);

/* As "a, b, c". */
const char *knob_values_text(Arena *arena, Knob knob);

/* NULL at 0. */
const char *knob_value_name(const Knobs *knobs, Knob knob);

/* Returns what is wrong with the words, or NULL. */
const char *knobs_set(Arena *arena, Knobs *knobs, const char *name, const char *value);

/* As "team=grid block=256", or "default". */
const char *knobs_text(Arena *arena, const Knobs *knobs);

/* The build of one variant, with the plan's settings of another. */
Knobs knobs_join(const Knobs *build, const Knobs *settings);

static inline Knobs knobs_of_build(const Knobs *knobs) {
    return knobs_join(knobs, &(Knobs){0});
}

bool knobs_equal(const Knobs *a, const Knobs *b);

/* Those that are not 0. */
int knobs_count(const Knobs *knobs);

static inline int knob_or(const Knobs *knobs, Knob knob, int otherwise) {
    return knobs->of[knob] ? knobs->of[knob] : otherwise;
}

#endif
