/* Each knob of the build is tried alone, and then the winners together. The plan's settings need no build, so
   they are searched on each input, one or two at a time from the best so far. */
#include "tune/search.h"

enum { FINALISTS_AN_INPUT = 2, MOST_FINALISTS = 16, FINAL_ROUNDS = 3 };

static const double LEAST_GAIN = 0.01;     /* for a step of the search */
static const double MOST_PREDICTED = 1.5;  /* over the default, on a build's best input */
static const double WORTH_RETIMING = 1.15; /* likewise, measured */
static const double HOPELESS = 3;          /* over the best */

/* When each stage must end, as a share of the budget. */
static const double FIRST_BUILDS_END = 0.3, FIRST_TRIALS_END = 0.6, SECOND_BUILDS_END = 0.65,
                    SECOND_TRIALS_END = 0.75;

typedef struct Trial {
    Knobs knobs;
    uint64_t plan;
    double seconds;
    bool is_repeat; /* it runs like an earlier one */
} Trial;

/* What is known of one input. */
typedef struct Record {
    GPtrArray *trials;   /* Trial; the first is the default */
    GHashTable *by_plan; /* the first Trial with each */
    const Trial *best;
    bool is_hopeless[BF_SETTING_COUNT][MOST_KNOB_VALUES + 1]; /* so slow that it is not tried again */
} Record;

typedef struct Search {
    Arena *arena;
    const LabCalls *calls;
    Lab *lab;
    SearchGoal goal;
    GPtrArray *builds;   /* Knobs; the first is the default's */
    GHashTable *by_code; /* those */
    Record *records;
    int input;
    double until;
    Findings findings;
} Search;

typedef void InputStep(Search *search);

static double now(const Search *search) {
    return search->calls->clock(search->lab);
}

static bool has_time(Search *search) {
    const bool has = now(search) < search->until;
    search->findings.is_cut_short |= !has;
    return has;
}

static Knobs with_knob(Knobs knobs, int knob, int value) {
    knobs.of[knob] = value;
    return knobs;
}

/* The one without a name is 0, and so stands for the default. */
static int value_count(int knob) {
    int count = 0;
    while (knob_info(knob)->values[count].name)
        count++;
    return count + 1;
}

static int value_at(int knob, int position) {
    return knob_info(knob)->values[position].value;
}

/* ---- Builds */

/* The first of those with the same kernels, or NULL if it has none. A new one joins `fresh`. */
static const Knobs *draft(Search *search, Knobs build, GPtrArray *fresh) {
    const uint64_t code = search->calls->draft(search->lab, &build);
    Knobs *known = g_hash_table_lookup(search->by_code, &code);
    if (code && !known) {
        known = arena_copy(search->arena, &build, sizeof build);
        g_hash_table_insert(search->by_code, arena_copy(search->arena, &code, sizeof code), known);
        g_ptr_array_add(fresh, known);
    }
    return known;
}

/* Over the default, on the input that suits it best. */
static double promise_of(const Search *search, const Knobs *build) {
    double least = INFINITY;
    for (int input = 0; input < search->goal.input_count; input++) {
        const double ratio = search->calls->predict(search->lab, build, input) /
                             search->calls->predict(search->lab, &(Knobs){0}, input);
        least = MIN(least, isnan(ratio) ? 1 : ratio);
    }
    return knobs_count(build) ? least : 0;
}

static int compare_promise(const void *a, const void *b, void *search) {
    const double first = promise_of(search, *(Knobs *const *)a);
    const double second = promise_of(search, *(Knobs *const *)b);
    return (first > second) - (first < second);
}

static void build_all(Search *search, const GPtrArray *builds, Route route, double until) {
    if (builds->len == 0 || isinf(now(search)))
        return;
    search->calls->show(search->lab, arena_printf(search->arena, "building %u %s", builds->len,
                                                  route == ROUTE_QUICK ? "candidates" : "finalists"));
    search->calls->build(search->lab, builds, route, until);
}

static void make_first_builds(Search *search) {
    GPtrArray *builds = search->builds;
    search->calls->show(search->lab, "listing the candidates");
    search->until = FIRST_BUILDS_END * search->goal.budget;
    draft(search, (Knobs){0}, builds);
    for (int knob = BF_SETTING_COUNT; knob < KNOB_COUNT; knob++) {
        const guint bases = search->goal.is_exhaustive ? builds->len : MIN(builds->len, 1);
        for (guint base = 0; base < bases; base++)
            for (int at = 0; value_at(knob, at) && has_time(search); at++)
                draft(search, with_knob(*(Knobs *)builds->pdata[base], knob, value_at(knob, at)), builds);
    }
    if (!search->goal.is_exhaustive) {
        g_ptr_array_sort_with_data(builds, compare_promise, search);
        while (builds->len && promise_of(search, list_last(builds)) > MOST_PREDICTED)
            g_ptr_array_set_size(builds, (int)builds->len - 1);
    }
    build_all(search, builds, ROUTE_QUICK, search->until);
}

/* ---- Trials */

static const Trial *find_trial(const Record *record, const Knobs *knobs) {
    FOR_EACH (Trial, trial, record->trials)
        if (knobs_equal(&trial->knobs, knobs))
            return trial;
    return NULL;
}

static bool improves_on(const Trial *trial, const Trial *best) {
    return knobs_count(&trial->knobs) < knobs_count(&best->knobs)
               ? trial->seconds <= best->seconds
               : trial->seconds < best->seconds * (1 - LEAST_GAIN);
}

/* NULL if there is no time, or no such build. The default is timed whatever the budget. */
static const Trial *try_variant(Search *search, Knobs knobs) {
    Record *record = &search->records[search->input];
    const Trial *known =
        search->goal.is_exhaustive && knobs_count(&knobs) ? NULL : find_trial(record, &knobs);
    if (known || isinf(now(search)) || (record->best && !has_time(search)))
        return known;
    const uint64_t plan = search->calls->plan(search->lab, &knobs, search->input, ROUTE_QUICK);
    if (plan == PLAN_UNBUILT) {
        search->findings.is_cut_short |= now(search) >= FIRST_BUILDS_END * search->goal.budget;
        return NULL;
    }
    const Trial *twin = plan == PLAN_UNFIT && record->best ? record->trials->pdata[0]
                                                           : g_hash_table_lookup(record->by_plan, &plan);
    Trial *trial = ARENA_NEW(search->arena, Trial, knobs, plan,
                             twin ? twin->seconds : search->calls->time(search->lab), twin != NULL);
    g_ptr_array_add(record->trials, trial);
    if (!twin)
        g_hash_table_insert(record->by_plan, &trial->plan, trial);
    search->findings.timed += !twin;
    if (!record->best || improves_on(trial, record->best))
        record->best = trial;
    return trial;
}

static Knobs best_knobs(const Search *search) {
    return search->records[search->input].best->knobs;
}

static void try_each_setting(Search *search) {
    Record *record = &search->records[search->input];
    for (int knob = 0; knob < BF_SETTING_COUNT; knob++)
        for (int at = 0; at < value_count(knob); at++) {
            const Trial *trial =
                record->is_hopeless[knob][at]
                    ? NULL
                    : try_variant(search, with_knob(best_knobs(search), knob, value_at(knob, at)));
            record->is_hopeless[knob][at] |= trial && trial->seconds > HOPELESS * record->best->seconds;
        }
}

/* Each of these may lose alone, and yet win with its partner. */
static void try_pairs_of_settings(Search *search) {
    static const int pairs[][2] = {{BF_SET_BLOCK, BF_SET_BLOCKS_A_MULTIPROCESSOR},
                                   {BF_SET_TEAM, BF_SET_MOST_BLOCKS},
                                   {BF_SET_TEAM, BF_SET_LAYOUT}};
    const Record *record = &search->records[search->input];
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        for (int first = 0; value_at(pairs[i][0], first); first++)
            for (int second = 0; value_at(pairs[i][1], second); second++) {
                const Knobs half = with_knob(best_knobs(search), pairs[i][0], value_at(pairs[i][0], first));
                if (!record->is_hopeless[pairs[i][0]][first] && !record->is_hopeless[pairs[i][1]][second])
                    try_variant(search, with_knob(half, pairs[i][1], value_at(pairs[i][1], second)));
            }
}

static void explore(Search *search) {
    try_each_setting(search);
    const Knobs settings = best_knobs(search);
    FOR_EACH (Knobs, build, search->builds)
        try_variant(search, knobs_join(build, &settings));
    try_pairs_of_settings(search);
    try_each_setting(search);
}

/* A value that changes nothing, or does not fit, is not combined with those of later settings. */
static void explore_everything(Search *search) {
    FOR_EACH (Knobs, build, search->builds) {
        g_autoptr(GPtrArray) distinct = g_ptr_array_new();
        g_autoptr(GHashTable) plans = g_hash_table_new(g_int64_hash, g_int64_equal);
        const Trial *trial = try_variant(search, *build);
        if (!trial)
            continue;
        g_ptr_array_add(distinct, (Trial *)trial);
        g_hash_table_add(plans, (uint64_t *)&trial->plan);
        for (int knob = 0; knob < BF_SETTING_COUNT; knob++)
            for (guint base = distinct->len; base-- > 0;)
                for (int at = 0; value_at(knob, at); at++) {
                    trial = try_variant(
                        search, with_knob(((Trial *)distinct->pdata[base])->knobs, knob, value_at(knob, at)));
                    if (trial && trial->plan != PLAN_UNFIT &&
                        g_hash_table_add(plans, (uint64_t *)&trial->plan))
                        g_ptr_array_add(distinct, (Trial *)trial);
                }
    }
}

/* Of each knob, the value that did best alone, where it beat the default's build under the same settings. */
static Knobs winners_together(const Record *record) {
    Knobs together = {0};
    double least[KNOB_COUNT] = {0};
    FOR_EACH (Trial, trial, record->trials) {
        const Knobs build = knobs_of_build(&trial->knobs);
        const Knobs plain = knobs_join(&(Knobs){0}, &trial->knobs);
        const Trial *rival = knobs_count(&build) == 1 ? find_trial(record, &plain) : NULL;
        const double change = rival ? trial->seconds / rival->seconds - (1 - LEAST_GAIN) : 0;
        for (int knob = BF_SETTING_COUNT; knob < KNOB_COUNT; knob++)
            if (build.of[knob] && change < least[knob]) {
                least[knob] = change;
                together.of[knob] = build.of[knob];
            }
    }
    return together;
}

static void make_second_builds(Search *search) {
    search->builds = arena_list(search->arena);
    search->until = SECOND_BUILDS_END * search->goal.budget;
    for (int input = 0; input < search->goal.input_count; input++) {
        const Knobs together = winners_together(&search->records[input]);
        if (knobs_count(&together) > 1 && has_time(search))
            draft(search, together, search->builds);
    }
    build_all(search, search->builds, ROUTE_QUICK, search->until);
}

static void explore_second_builds(Search *search) {
    const Knobs settings = best_knobs(search);
    FOR_EACH (Knobs, build, search->builds)
        try_variant(search, knobs_join(build, &settings));
    try_each_setting(search);
}

static int compare_inputs(const void *a, const void *b, void *context) {
    const Search *search = context;
    const double first = search->calls->predict(search->lab, &(Knobs){0}, *(const int *)a);
    const double second = search->calls->predict(search->lab, &(Knobs){0}, *(const int *)b);
    return (first > second) - (first < second);
}

/* Each input gets an equal share of the time that is left. The quick ones go first, and leave more. */
static void on_each_input(Search *search, const char *activity, double end, InputStep *step) {
    const int count = search->goal.input_count;
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(int));
    for (int input = 0; input < count; input++)
        g_array_append_val(order, input);
    if (!isinf(now(search)))
        g_array_sort_with_data(order, compare_inputs, search);
    for (int done = 0; done < count && !isinf(now(search)); done++) {
        const double start = now(search);
        search->input = g_array_index(order, int, done);
        search->until = start + (end * search->goal.budget - start) / (count - done);
        search->calls->show(search->lab,
                            arena_printf(search->arena, "%s on input %d of %d", activity, done + 1, count));
        const Trial *untuned = try_variant(search, (Knobs){0});
        if (untuned && isfinite(untuned->seconds))
            step(search);
    }
}

/* ---- The final */

static bool is_listed(const GPtrArray *variants, const Knobs *knobs) {
    FOR_EACH (Knobs, variant, variants)
        if (knobs_equal(variant, knobs))
            return true;
    return false;
}

/* The best so far comes first, since it has no knob that failed to earn its place. */
static const Trial *next_finalist(const Record *record, const GPtrArray *variants) {
    if (!record->best || !is_listed(variants, &record->best->knobs))
        return record->best;
    const Trial *next = NULL;
    const double to_beat = ((Trial *)record->trials->pdata[0])->seconds * (1 - LEAST_GAIN);
    FOR_EACH (Trial, trial, record->trials)
        if (!trial->is_repeat && trial->seconds < (next ? next->seconds : to_beat) &&
            !is_listed(variants, &trial->knobs))
            next = trial;
    return next;
}

/* Until the final has timed them again, the rows have the times of the search. */
static void choose_finalists(Search *search) {
    GPtrArray *variants = search->findings.variants;
    g_ptr_array_add(variants, ARENA_ARRAY(search->arena, Knobs, 1));
    for (int round = 0; round < FINALISTS_AN_INPUT; round++)
        for (int input = 0; input < search->goal.input_count && variants->len <= MOST_FINALISTS; input++) {
            const Trial *finalist = next_finalist(&search->records[input], variants);
            if (finalist)
                g_ptr_array_add(variants, (Knobs *)&finalist->knobs);
        }
    for (int input = 0; input < search->goal.input_count; input++) {
        Row *row = &search->findings.rows[input];
        *row = (Row){.seconds = ARENA_ARRAY(search->arena, double, variants->len), .noise = LEAST_NOISE};
        FOR_EACH (Knobs, variant, variants) {
            const Trial *trial = find_trial(&search->records[input], variant);
            row->seconds[variant_at] = trial ? trial->seconds : INFINITY;
        }
    }
}

static void build_finalists(Search *search) {
    GPtrArray *builds = arena_list(search->arena);
    FOR_EACH (Knobs, variant, search->findings.variants)
        tree_add_builds(search->arena, &(Tree){.knobs = *variant}, builds);
    build_all(search, builds, ROUTE_SHIPPED, INFINITY);
}

typedef struct Finalist {
    uint64_t plan;
    guint twin; /* the first that runs alike, which has the times */
    double seconds[FINAL_ROUNDS];
    int count;
} Finalist;

static double middle_time(const Finalist *finalist) {
    const double *t = finalist->seconds;
    G_STATIC_ASSERT(FINAL_ROUNDS == 3);
    return finalist->count == 0   ? INFINITY
           : finalist->count == 1 ? t[0]
           : finalist->count == 2 ? (t[0] + t[1]) / 2
                                  : MAX(MIN(t[0], t[1]), MIN(MAX(t[0], t[1]), t[2]));
}

static void time_finalist(Search *search, Finalist *all, guint at) {
    Finalist *finalist = &all[at];
    finalist->plan =
        search->calls->plan(search->lab, search->findings.variants->pdata[at], search->input, ROUTE_SHIPPED);
    if (finalist->plan == PLAN_UNFIT)
        finalist->twin = 0;
    for (guint earlier = at; earlier-- > 0;)
        if (all[earlier].plan == finalist->plan && all[earlier].count > 0)
            finalist->twin = earlier;
    if (finalist->twin == at && finalist->plan != PLAN_UNBUILT)
        finalist->seconds[finalist->count++] = search->calls->time(search->lab);
}

/* They take turns, so that a card that warms up favours none. The default and the input's own best are timed
   whatever the budget. */
static void hold_final(Search *search) {
    const GPtrArray *variants = search->findings.variants;
    Finalist *all = ARENA_ARRAY(search->arena, Finalist, variants->len);
    for (int round = 0; round < FINAL_ROUNDS; round++)
        FOR_EACH (Knobs, variant, variants) {
            Finalist *finalist = &all[variant_at];
            if (isinf(now(search)))
                return;
            finalist->twin = round == 0 ? variant_at : finalist->twin;
            const bool is_due =
                variant_at == 0 || knobs_equal(variant, &search->records[search->input].best->knobs);
            const bool is_wanted = round == 0 || middle_time(finalist) < WORTH_RETIMING * middle_time(all);
            if (is_wanted && ((round == 0 && is_due) || has_time(search)))
                time_finalist(search, all, variant_at);
        }
    Row *row = &search->findings.rows[search->input];
    for (guint at = 0; at < variants->len; at++)
        row->seconds[at] = middle_time(&all[all[at].twin]);
    for (int round = 0; round < all->count; round++)
        row->noise = MAX(row->noise, fabs(all->seconds[round] / row->seconds[0] - 1));
}

Findings search_variants(Arena *arena, const LabCalls *calls, Lab *lab, SearchGoal goal) {
    Search search = {
        arena,
        calls,
        lab,
        goal,
        arena_list(arena),
        arena_table(arena, g_int64_hash, g_int64_equal),
        .records = ARENA_ARRAY(arena, Record, goal.input_count),
        .findings = {.variants = arena_list(arena), .rows = ARENA_ARRAY(arena, Row, goal.input_count)}};
    for (int input = 0; input < goal.input_count; input++)
        search.records[input] =
            (Record){.trials = arena_list(arena), .by_plan = arena_table(arena, g_int64_hash, g_int64_equal)};
    make_first_builds(&search);
    on_each_input(&search, "trying variants", goal.is_exhaustive ? SECOND_TRIALS_END : FIRST_TRIALS_END,
                  goal.is_exhaustive ? explore_everything : explore);
    if (!goal.is_exhaustive)
        make_second_builds(&search);
    if (!goal.is_exhaustive && search.builds->len > 0)
        on_each_input(&search, "combining the winners", SECOND_TRIALS_END, explore_second_builds);
    choose_finalists(&search);
    if (search.findings.variants->len > 1) {
        build_finalists(&search);
        on_each_input(&search, "timing the finalists", 1, hold_final);
    }
    return search.findings;
}
