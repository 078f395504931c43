/* The search for the fastest variants. It knows the device only as a Lab, so tests can make up the times. */
#ifndef BLASFUSE_TUNE_SEARCH_H
#define BLASFUSE_TUNE_SEARCH_H

#include "tune/fit.h"

/* Candidates are built in the quickest way, and finalists as users will build them. */
typedef enum Route { ROUTE_QUICK, ROUTE_SHIPPED, ROUTE_COUNT } Route;

typedef struct Lab Lab;

/* Inputs are numbered from 0, and changing to another takes time. A build is the Knobs that need one. */
typedef struct LabCalls {
    /* Seconds since the start; infinite once the search must end at once. */
    double (*clock)(Lab *lab);

    /* What is going on now, for the user. */
    void (*show)(Lab *lab, const char *activity);

    /* A hash of the build's kernels, which is quick to get; 0 if it has none. */
    uint64_t (*draft)(Lab *lab, const Knobs *build);

    /* What the cost model expects of a build that has been drafted, or NaN. */
    double (*predict)(Lab *lab, const Knobs *build, int input);

    /* Builds these, side by side. Of all but the first, it starts none after `until` on the clock. */
    void (*build)(Lab *lab, const GPtrArray *builds, Route route, double until);

    /* Makes a plan, and returns a hash that all variants share which would run alike. That is PLAN_UNBUILT if
       the build is missing, and PLAN_UNFIT if the plan took the default instead. */
    uint64_t (*plan)(Lab *lab, const Knobs *variant, int input, Route route);

    /* Checks the results of the last plan, and then times it. Infinite if they are wrong. */
    double (*time)(Lab *lab);
} LabCalls;

enum { PLAN_UNBUILT, PLAN_UNFIT };

typedef struct SearchGoal {
    int input_count;
    double budget; /* on the clock */
    bool is_exhaustive;
} SearchGoal;

typedef struct Findings {
    GPtrArray *variants; /* Knobs: the default, and then the finalists */
    Row *rows;           /* for each input, without features; the default is infinite if it was never timed */
    int timed;           /* variants, counted on each input */
    bool is_cut_short;
} Findings;

Findings search_variants(Arena *arena, const LabCalls *calls, Lab *lab, SearchGoal goal);

#endif
