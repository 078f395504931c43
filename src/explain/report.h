/* What became of a script: its passes over memory, its barriers, the reason for each, and their costs. */
#ifndef BLASFUSE_EXPLAIN_REPORT_H
#define BLASFUSE_EXPLAIN_REPORT_H

#include "cost/forecast.h"
#include "cost/scaling.h"

typedef enum ItemKind {
    ITEM_PASS,
    ITEM_BARRIER,
    ITEM_LOOP,
    ITEM_BRANCH,
    ITEM_EXIT, /* an arm that leaves its loop or def */
} ItemKind;

typedef struct Item {
    ItemKind kind;
    GPtrArray *lines; /* Location: what a pass fuses, what causes a barrier, or the head of the others */
    Cost cost;        /* of a loop, for one turn */
    const char
        *reason;    /* why a barrier is needed, why a pass is not fused with `rival`, or how a forall runs */
    bool is_spread; /* then a loop's cost, and those inside it, are for all its turns */

    int order, phase;
    const char *label; /* "2", or "2.1" if its phase has more passes */
    const char *shape;
    GPtrArray *reads, *writes, *unstored; /* names */
    const struct Item *rival;
    const char *callee; /* such as "A.apply", if the pass is an extern product */

    const Cost *unfused; /* a loop's turn under --no-fuse, or NULL */
    GPtrArray *items;
} Item;

typedef enum Turn {
    TURN_SAME,
    TURN_FIRST,   /* the value is what a loop starts with */
    TURN_EARLIER, /* it is carried from one turn to the next */
} Turn;

/* An array, or a scalar that is worked out from a pass's results, on its way to another pass. */
typedef struct Flow {
    const Item *from, *to; /* NULL for the caller */
    const char *name;      /* may be NULL */
    bool is_scalar;
    Turn turn;
} Flow;

typedef enum Level {
    LEVEL_UNSTORED, /* in registers, within a pass */
    LEVEL_REGISTERS,
    LEVEL_SHARED,
    LEVEL_GLOBAL,
} Level;

typedef struct Home {
    const char *name;
    Level level;
    double share;      /* of it that is at that level, or NaN; the rest is in global memory */
    bool is_published; /* on chip, but its stores also go to global memory */
} Home;

typedef struct Part {
    GPtrArray *items;
    int first_pass; /* its order */
    Cost cost;      /* outside its loops */
    const Cost *unfused;
} Part;

typedef struct Variant {
    const char *symbol;
    bf_team_kind team;
    int kernels;
    bool has_externs;
    Part create, run;
    GPtrArray *homes, *flows;
} Variant;

typedef struct Report {
    const char *symbol;
    const Card *card;
    const PlanChoices *plan; /* or NULL */
    Forecast forecast;
    GPtrArray *variants;
    const Scaling *scaling; /* or NULL */
} Report;

/* `unfused` and `plan` may be NULL. */
Report *report_build(Arena *arena, const Export *export, const Export *unfused, const Problem *problem,
                     const PlanChoices *plan);

/* Lines of the form `name = value`. */
const char *plan_choices_text(Arena *arena, const PlanChoices *plan);

const char *scaling_text(Arena *arena, const Scaling *scaling, const Card *card);
const Location *crossing_line(Arena *arena, const Crossing *crossing);

/* Each takes a list of Report. */
const char *reports_as_text(Arena *arena, const GPtrArray *reports);
const char *reports_as_dot(Arena *arena, const GPtrArray *reports);
const char *reports_as_json(Arena *arena, const GPtrArray *reports);

#endif
