/* A cost is a sum of logarithms of times over the default's. Each test, and each knob, must earn its place.
 */
#include "tune/fit.h"

enum { MOST_DEPTH = 4 };
static const double COST_OF_A_TEST = 0.01;
static const double COST_OF_A_KNOB = 0.002; /* for each input */
static const double SAME_COST = 1e-9;

typedef uint64_t RowSet;

typedef struct Fitter {
    Arena *arena;
    const GPtrArray *features, *variants, *rows;
    double *costs;     /* by variant, and then by row */
    bool *is_left_out; /* by variant */
} Fitter;

typedef struct Split {
    guint feature;
    double below, above; /* the nearest values on each side */
    RowSet at_most;      /* empty if there is no split */
    double cost;
} Split;

static bool has_row(RowSet set, guint row) {
    return set >> row & 1;
}

static double *list_costs(Arena *arena, const GPtrArray *variants, const GPtrArray *rows) {
    double *costs = ARENA_ARRAY(arena, double, (size_t)variants->len * rows->len);
    FOR_EACH (Knobs, knobs, variants)
        FOR_EACH (Row, row, rows) {
            const double ratio = row->seconds[knobs_at] / row->seconds[0];
            costs[knobs_at * rows->len + row_at] =
                knobs_at == 0             ? 0
                : ratio <= 1 + row->noise ? log(ratio) + row->noise + COST_OF_A_KNOB * knobs_count(knobs)
                                          : INFINITY;
        }
    return costs;
}

static double cost_of_leaf(const Fitter *fitter, RowSet set, guint *best) {
    const guint count = fitter->rows->len;
    double least = 0;
    *best = 0;
    for (guint variant = 1; variant < fitter->variants->len; variant++) {
        double cost = fitter->is_left_out[variant] ? INFINITY : 0;
        for (guint row = 0; row < count && cost < INFINITY; row++)
            cost += has_row(set, row) ? fitter->costs[variant * count + row] : 0;
        if (cost < least - SAME_COST) {
            least = cost;
            *best = variant;
        }
    }
    return least;
}

static Split split_at(const Fitter *fitter, RowSet set, guint feature, double value) {
    Split split = {feature, value, INFINITY, 0, 0};
    FOR_EACH (Row, row, fitter->rows)
        if (has_row(set, row_at) && row->features[feature] <= value)
            split.at_most |= (RowSet)1 << row_at;
        else if (has_row(set, row_at))
            split.above = MIN(split.above, row->features[feature]);
    return split;
}

static double gap_of(const Split *split) {
    return (split->above - split->below) / (fabs(split->above) + fabs(split->below));
}

/* A few inputs can be told apart in many ways. Their size is the likeliest cause, and then the widest gap. */
static bool is_better(const Split *split, const Split *best) {
    if (fabs(split->cost - best->cost) > SAME_COST || !best->at_most)
        return split->cost < best->cost - SAME_COST;
    return (best->feature != 0 || split->feature == 0) && gap_of(split) > gap_of(best);
}

/* It judges each split by the best trees of `depth` - 1 below it. */
static Split best_split(const Fitter *fitter, RowSet set, int depth) {
    guint variant = 0;
    Split best = {.cost = cost_of_leaf(fitter, set, &variant)};
    for (guint feature = 0; depth > 0 && feature < fitter->features->len; feature++)
        FOR_EACH (Row, row, fitter->rows) {
            if (!has_row(set, row_at))
                continue;
            Split split = split_at(fitter, set, feature, row->features[feature]);
            if (split.at_most == set)
                continue;
            split.cost = COST_OF_A_TEST + best_split(fitter, split.at_most, depth - 1).cost +
                         best_split(fitter, set & ~split.at_most, depth - 1).cost;
            best = is_better(&split, &best) ? split : best;
        }
    return best;
}

/* Near the geometric mean, with as few digits as will do. */
static double round_between(double below, double above) {
    enum { FEWEST_DIGITS = 2, MOST_DIGITS = 15 };
    const double middle = below > 0 ? sqrt(below * above) : (below + above) / 2;
    for (int digits = FEWEST_DIGITS; digits <= MOST_DIGITS; digits++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_snprintf(text, sizeof text, "%.*g", digits, middle);
        const double rounded = g_ascii_strtod(text, NULL);
        if (below <= rounded && rounded < above)
            return rounded;
    }
    return below;
}

/* Keeps the default where the feature is far beyond its values in these rows, on one side. */
static const Tree *fenced(const Fitter *fitter, const Tree *tree, RowSet set, guint feature,
                          bool from_above) {
    double least = INFINITY;
    double most = 0;
    FOR_EACH (Row, row, fitter->rows)
        if (has_row(set, row_at)) {
            least = MIN(least, row->features[feature]);
            most = MAX(most, row->features[feature]);
        }
    const Tree *untuned = ARENA_ARRAY(fitter->arena, Tree, 1);
    const char *name = ((Feature *)fitter->features->pdata[feature])->name;
    return from_above
               ? ARENA_NEW(fitter->arena, Tree, name, most * TRUSTED_FACTOR, tree, untuned, {{0}})
               : ARENA_NEW(fitter->arena, Tree, name, ceil(least / TRUSTED_FACTOR) - 1, untuned, tree, {{0}});
}

/* A wrong layout costs far more than any other knob: one long row holds up a slice, and short ones waste a
 * warp. */
static const Tree *leaf_for(const Fitter *fitter, RowSet set, const Knobs *knobs) {
    const Tree *tree = ARENA_NEW(fitter->arena, Tree, .knobs = *knobs);
    FOR_EACH (Feature, feature, fitter->features)
        if (knobs->of[BF_SET_LAYOUT] == BF_LAYOUT_SLICES && feature->kind == BF_FEATURE_LONGEST_ROW)
            tree = fenced(fitter, tree, set, feature_at, true);
        else if (knobs->of[BF_SET_LAYOUT] == BF_LAYOUT_LONG_ROWS && feature->kind == BF_FEATURE_ROW_LENGTH)
            tree = fenced(fitter, tree, set, feature_at, false);
    return tree;
}

/* Looking one test ahead finds a variant that suits only the middle of a range. Adds to `cost`. */
static const Tree *grow(const Fitter *fitter, RowSet set, int depth, double *cost) {
    const Split split = best_split(fitter, set, MIN(depth, 2));
    if (!split.at_most) {
        guint variant = 0;
        *cost += cost_of_leaf(fitter, set, &variant);
        return leaf_for(fitter, set, fitter->variants->pdata[variant]);
    }
    *cost += COST_OF_A_TEST;
    const Tree *at_most = grow(fitter, split.at_most, depth - 1, cost);
    const Tree *above = grow(fitter, set & ~split.at_most, depth - 1, cost);
    return ARENA_NEW(fitter->arena, Tree,
                     .feature = ((Feature *)fitter->features->pdata[split.feature])->name,
                     .bound = round_between(split.below, split.above), .at_most = at_most, .above = above);
}

static void leave_out_build(const Fitter *fitter, const Knobs *build, bool is_left_out) {
    FOR_EACH (Knobs, knobs, fitter->variants) {
        const Knobs own = knobs_of_build(knobs);
        if (knobs_equal(&own, build))
            fitter->is_left_out[knobs_at] = is_left_out;
    }
}

/* While the tree has too many builds, the one that is missed the least goes. */
static const Tree *grow_within_builds(const Fitter *fitter, RowSet all) {
    double cost = 0;
    const Tree *tree = grow(fitter, all, MOST_DEPTH, &cost);
    GPtrArray *builds = arena_list(fitter->arena);
    g_ptr_array_add(builds, ARENA_ARRAY(fitter->arena, Knobs, 1));
    tree_add_builds(fitter->arena, tree, builds);
    if (builds->len <= 1 + MOST_TUNED_BUILDS)
        return tree;
    guint least_missed = 1;
    double least = INFINITY;
    for (guint i = 1; i < builds->len; i++) {
        cost = 0;
        leave_out_build(fitter, builds->pdata[i], true);
        grow(fitter, all, MOST_DEPTH, &cost);
        leave_out_build(fitter, builds->pdata[i], false);
        least_missed = cost < least ? i : least_missed;
        least = MIN(least, cost);
    }
    leave_out_build(fitter, builds->pdata[least_missed], true);
    return grow_within_builds(fitter, all);
}

static bool ends_in_default(const Tree *tree, bool for_large) {
    while (g_strcmp0(tree->feature, FEATURE_ELEMENTS) == 0)
        tree = for_large ? tree->above : tree->at_most;
    return !tree->feature && knobs_count(&tree->knobs) == 0;
}

const Tree *tree_fit(Arena *arena, const GPtrArray *features, const GPtrArray *variants,
                     const GPtrArray *rows) {
    const Fitter fitter = {arena,
                           features,
                           variants,
                           rows,
                           list_costs(arena, variants, rows),
                           ARENA_ARRAY(arena, bool, variants->len)};
    const RowSet all = ~(RowSet)0 >> (MOST_INPUTS_TO_FIT - rows->len);
    const Tree *tree = grow_within_builds(&fitter, all);
    /* Nothing is known of sizes far from the inputs'. */
    tree = ends_in_default(tree, true) ? tree : fenced(&fitter, tree, all, 0, true);
    return ends_in_default(tree, false) ? tree : fenced(&fitter, tree, all, 0, false);
}
