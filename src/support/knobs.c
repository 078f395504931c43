#include "support/knobs.h"

#include <blasfuse/types.h>
#include <string.h>

#define NUMBER(value)                                                                                        \
    { #value, value }

static const KnobInfo KNOBS[KNOB_COUNT] = {
    [BF_SET_LAYOUT] = {"layout",
                       "the layout of the sparse matrices",
                       {{"slices", BF_LAYOUT_SLICES},
                        {"diagonals", BF_LAYOUT_DIAGONALS},
                        {"long-rows", BF_LAYOUT_LONG_ROWS}}},
    [BF_SET_TEAM] = {"team",
                     "the team",
                     {{"streaming", 1 + BF_TEAM_STREAMING},
                      {"block", 1 + BF_TEAM_BLOCK},
                      {"cluster", 1 + BF_TEAM_CLUSTER},
                      {"grid", 1 + BF_TEAM_GRID}}},
    [BF_SET_BLOCK] = {"block", "threads of a block", {NUMBER(64), NUMBER(128), NUMBER(256), NUMBER(512)}},
    [BF_SET_MOST_BLOCKS] = {"most_blocks",
                            "blocks of a resident team",
                            {NUMBER(2), NUMBER(4), NUMBER(8), NUMBER(32), NUMBER(64)}},
    [BF_SET_BLOCKS_A_MULTIPROCESSOR] = {"blocks_a_multiprocessor",
                                        "blocks on each multiprocessor, in a streaming team",
                                        {NUMBER(1), NUMBER(2), NUMBER(4)}},
    [BF_SET_NEAR_PERCENT] = {"shared_percent",
                             "the share of shared memory in which a streaming team keeps vectors",
                             {NUMBER(25), NUMBER(55), NUMBER(85)}},
    [BF_SET_WARPS_A_SLICE] = {"warps_a_slice",
                              "warps that share the rows of a slice, in a product outside a loop",
                              {NUMBER(1), NUMBER(2), NUMBER(4), NUMBER(8)}},
    [KNOB_FUSION] = {"fusion",
                     "the cost model's next choices, or its best if barriers were free",
                     {{"second", 1}, {"third", 2}, {"lightest", FUSION_LIGHTEST}}},
    [KNOB_THREADS] = {"threads",
                      "the most threads of a block, which sets the registers of each",
                      {NUMBER(256), NUMBER(512), NUMBER(1024)}},
    [KNOB_UNROLL] = {"unroll",
                     "elements of each vector that a streaming thread loads at once",
                     {NUMBER(1), NUMBER(2), NUMBER(4), NUMBER(8)}},
    [KNOB_TILE_BYTES] = {"tile_bytes",
                         "bytes of dense matrices that a thread loads at once",
                         {NUMBER(32), NUMBER(64)}},
    [KNOB_VECTOR_BYTES] = {"vector_bytes",
                           "bytes of a dense matrix that one instruction moves",
                           {NUMBER(4), NUMBER(8)}},
    [KNOB_ENTRIES_A_LANE] = {"entries_a_lane",
                             "entries of a row for each lane of a resident team; fewer give a row more lanes",
                             {NUMBER(3), NUMBER(6), NUMBER(24)}},
    [KNOB_STENCIL_LINES] = {"stencil_lines",
                            "lines of a stencil's grid in a block's tile",
                            {NUMBER(2), NUMBER(4), NUMBER(8)}},
    [KNOB_STENCIL_PLANES] = {"stencil_planes", "planes in that tile", {NUMBER(2), NUMBER(4)}},
};

const KnobInfo *knob_info(Knob knob) {
    return &KNOBS[knob];
}

const char *knob_values_text(Arena *arena, Knob knob) {
    GString *text = arena_text(arena);
    for (const KnobValue *value = KNOBS[knob].values; value->name; value++)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", value->name);
    return text->str;
}

const char *knob_value_name(const Knobs *knobs, Knob knob) {
    const KnobValue *value = KNOBS[knob].values;
    while (value->name && value->value != knobs->of[knob])
        value++;
    return value->name;
}

const char *knobs_set(Arena *arena, Knobs *knobs, const char *name, const char *value) {
    GString *names = arena_text(arena);
    for (int knob = 0; knob < KNOB_COUNT; knob++) {
        g_string_append_printf(names, "%s%s", knob ? ", " : "", KNOBS[knob].name);
        if (!g_str_equal(name, KNOBS[knob].name))
            continue;
        for (const KnobValue *known = KNOBS[knob].values; known->name; known++)
            if (g_str_equal(value, known->name)) {
                knobs->of[knob] = known->value;
                return NULL;
            }
        return arena_printf(arena, "%s takes one of %s, not '%s'", name, knob_values_text(arena, knob),
                            value);
    }
    return arena_printf(arena, "there is no knob '%s'; there are %s", name, names->str);
}

const char *knobs_text(Arena *arena, const Knobs *knobs) {
    GString *text = arena_text(arena);
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        if (knobs->of[knob])
            g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", KNOBS[knob].name,
                                   knob_value_name(knobs, knob));
    return text->len ? text->str : "default";
}

Knobs knobs_join(const Knobs *build, const Knobs *settings) {
    Knobs joined = *build;
    memcpy(joined.of, settings->of, BF_SETTING_COUNT * sizeof *joined.of);
    return joined;
}

bool knobs_equal(const Knobs *a, const Knobs *b) {
    return memcmp(a->of, b->of, sizeof a->of) == 0;
}

int knobs_count(const Knobs *knobs) {
    int count = 0;
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        count += knobs->of[knob] != 0;
    return count;
}
