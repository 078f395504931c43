/* Names, costs and lines, as people read them. */
#ifndef BLASFUSE_EXPLAIN_WORDS_H
#define BLASFUSE_EXPLAIN_WORDS_H

#include "cost/cost.h"

static inline const char *name_or_temporary(const char *name) {
    return name ? name : "a temporary";
}

bool name_is_among(GPtrArray *names, const char *name);
void name_add_once(GPtrArray *names, const char *name);
const char *name_list_text(Arena *arena, const GPtrArray *names);

const char *bytes_text(Arena *arena, double bytes);

/* Both leave out what is not known: "3 passes, 3 barriers, 96 MB, 35 us", and ", 96 MB, 35 us". */
const char *cost_text(Arena *arena, Cost cost);
const char *bytes_and_time_text(Arena *arena, Cost cost);

/* "name.blas:12", with " from user.blas:3" for a library's line; and that with the line's text. Neither has
   control characters. */
const char *place_text(Arena *arena, Location location);
const char *line_text(Arena *arena, Location location);

#endif
