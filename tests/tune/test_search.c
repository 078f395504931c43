/* The search and the tree, on made-up times and a made-up clock. */
#include "../compiler/support.h"

#include "tune/search.h"

typedef double Timer(const Lab *lab, const Knobs *variant, int input);

struct Lab {
    Arena *arena;
    Timer *timer;
    double clock, interrupted_at;
    GHashTable *built[ROUTE_COUNT]; /* by their text */
    Knobs variant;
    int input;
    Route route;
    int times[ROUTE_COUNT], times_in_small_blocks;
};

static const int STREAMING = 1 + BF_TEAM_STREAMING;
static const double SIZES[] = {1e3, 1e4, 1e5, 1e6, 1e7};
static const double SPREADS[] = {0.1, 0.9, 0.1, 0.9, 0.1};

static double made_up_clock(Lab *lab) {
    return lab->interrupted_at > 0 && lab->clock >= lab->interrupted_at ? INFINITY : lab->clock;
}

static void show_nothing(Lab *lab G_GNUC_UNUSED, const char *activity G_GNUC_UNUSED) {}

/* This script has no stencil and no dense matrix, and its vectors are unrolled by 4 anyway. */
static uint64_t made_up_draft(Lab *lab G_GNUC_UNUSED, const Knobs *build) {
    return 2 + build->of[KNOB_FUSION] + 10 * (build->of[KNOB_UNROLL] % 4 + build->of[KNOB_UNROLL] / 8 * 3) +
           100 * build->of[KNOB_THREADS];
}

static double made_up_prediction(Lab *lab G_GNUC_UNUSED, const Knobs *build, int input G_GNUC_UNUSED) {
    return build->of[KNOB_FUSION] == 2 ? 3 : 1;
}

static void made_up_build(Lab *lab, const GPtrArray *builds, Route route, double until G_GNUC_UNUSED) {
    FOR_EACH (Knobs, build, builds)
        assert_true(g_hash_table_add(lab->built[route], (char *)knobs_text(lab->arena, build)));
    lab->clock += 1;
}

/* A team of one block never fits, and only three other settings change a plan. */
static uint64_t made_up_plan(Lab *lab, const Knobs *variant, int input, Route route) {
    const Knobs build = knobs_of_build(variant);
    if (!g_hash_table_contains(lab->built[route], knobs_text(lab->arena, &build)))
        return PLAN_UNBUILT;
    if (variant->of[BF_SET_TEAM] == 1 + BF_TEAM_BLOCK)
        return PLAN_UNFIT;
    lab->variant = *variant;
    lab->input = input;
    lab->route = route;
    return (made_up_draft(lab, variant) << 32) + ((uint64_t)variant->of[BF_SET_BLOCK] << 8) +
           variant->of[BF_SET_BLOCKS_A_MULTIPROCESSOR] * 2ULL + (variant->of[BF_SET_TEAM] == STREAMING);
}

static double made_up_time(Lab *lab) {
    lab->clock += 1;
    lab->times[lab->route]++;
    lab->times_in_small_blocks += lab->variant.of[BF_SET_BLOCK] == 64;
    return lab->timer(lab, &lab->variant, lab->input);
}

static GPtrArray *two_features(Arena *arena) {
    GPtrArray *features = arena_list(arena);
    g_ptr_array_add(features, ARENA_NEW(arena, Feature, .name = FEATURE_ELEMENTS));
    g_ptr_array_add(features, ARENA_NEW(arena, Feature, .name = "A.row_spread"));
    return features;
}

typedef struct Tuned {
    Lab lab;
    Findings findings;
    const Tree *tree;
} Tuned;

static Tuned tune(Arena *arena, Lab lab, SearchGoal goal) {
    static const LabCalls calls = {made_up_clock, show_nothing, made_up_draft, made_up_prediction,
                                   made_up_build, made_up_plan, made_up_time};
    lab.arena = arena;
    for (int route = 0; route < ROUTE_COUNT; route++)
        lab.built[route] = arena_table(arena, g_str_hash, g_str_equal);
    goal.budget = goal.budget > 0 ? goal.budget : INFINITY;
    const Findings findings = search_variants(arena, &calls, &lab, goal);
    GPtrArray *rows = arena_list(arena);
    for (int i = 0; i < goal.input_count; i++) {
        findings.rows[i].features = arena_copy(arena, (double[]){SIZES[i], SPREADS[i]}, 2 * sizeof(double));
        if (isfinite(findings.rows[i].seconds[0]))
            g_ptr_array_add(rows, &findings.rows[i]);
    }
    return (Tuned){lab, findings,
                   rows->len ? tree_fit(arena, two_features(arena), findings.variants, rows) : NULL};
}

static const char *choice(Arena *arena, const Tree *tree, double size, double spread) {
    return knobs_text(arena, tree_choose(tree, two_features(arena), (double[]){size, spread}));
}

static double gain_if(bool holds, double factor) {
    return holds ? factor : 1;
}

/* ---- The search */

static double three_gains(const Lab *lab G_GNUC_UNUSED, const Knobs *variant, int input G_GNUC_UNUSED) {
    return gain_if(variant->of[BF_SET_BLOCK] == 256, 0.9) * gain_if(variant->of[KNOB_UNROLL] == 8, 0.9) *
           gain_if(variant->of[KNOB_THREADS] == 1024, 0.8);
}

TEST(gains_of_several_knobs_are_combined) {
    g_autoptr(Arena) arena = arena_create();
    const Tuned tuned = tune(arena, (Lab){.timer = three_gains}, (SearchGoal){.input_count = 1});
    assert_string_equal(choice(arena, tuned.tree, 1e3, 0), "block=256 threads=1024 unroll=8");
    assert_false(tuned.findings.is_cut_short);
    assert_int_equal(tuned.findings.timed, tuned.lab.times[ROUTE_QUICK]);
}

TEST(builds_that_are_the_same_or_predicted_slow_are_not_made) {
    g_autoptr(Arena) arena = arena_create();
    GHashTable *built =
        tune(arena, (Lab){.timer = three_gains}, (SearchGoal){.input_count = 1}).lab.built[ROUTE_QUICK];
    assert_true(g_hash_table_contains(built, "fusion=second"));
    assert_false(g_hash_table_contains(built, "fusion=third"));
    assert_false(g_hash_table_contains(built, "unroll=4"));
    assert_false(g_hash_table_contains(built, "stencil_lines=2"));
}

static double only_as_a_pair(const Lab *lab G_GNUC_UNUSED, const Knobs *variant, int input G_GNUC_UNUSED) {
    const bool halves[] = {variant->of[BF_SET_BLOCK] == 256,
                           variant->of[BF_SET_BLOCKS_A_MULTIPROCESSOR] == 2};
    return halves[0] && halves[1] ? 0.8 : gain_if(halves[0] || halves[1], 2);
}

TEST(two_settings_that_each_lose_alone_are_found) {
    g_autoptr(Arena) arena = arena_create();
    const Tuned tuned = tune(arena, (Lab){.timer = only_as_a_pair}, (SearchGoal){.input_count = 1});
    assert_string_equal(choice(arena, tuned.tree, 1e3, 0), "block=256 blocks_a_multiprocessor=2");
}

static double slow_in_small_blocks(const Lab *lab, const Knobs *variant, int input) {
    return gain_if(variant->of[BF_SET_BLOCK] == 64, 10) * three_gains(lab, variant, input);
}

TEST(a_very_slow_setting_is_timed_only_once) {
    g_autoptr(Arena) arena = arena_create();
    assert_int_equal(tune(arena, (Lab){.timer = slow_in_small_blocks}, (SearchGoal){.input_count = 1})
                         .lab.times_in_small_blocks,
                     1);
}

static double needle(const Lab *lab G_GNUC_UNUSED, const Knobs *variant, int input G_GNUC_UNUSED) {
    return gain_if(variant->of[KNOB_FUSION] == 2 && variant->of[KNOB_UNROLL] == 1 &&
                       variant->of[KNOB_THREADS] == 256 && variant->of[BF_SET_BLOCK] == 64 &&
                       variant->of[BF_SET_TEAM] == STREAMING && !variant->of[BF_SET_BLOCKS_A_MULTIPROCESSOR],
                   0.5);
}

TEST(an_exhaustive_search_times_each_variant_once) {
    g_autoptr(Arena) arena = arena_create();
    const Tuned tuned =
        tune(arena, (Lab){.timer = needle}, (SearchGoal){.input_count = 1, .is_exhaustive = true});
    assert_string_equal(choice(arena, tuned.tree, 1e3, 0),
                        "team=streaming block=64 fusion=third threads=256 unroll=1");
    assert_int_equal(tuned.findings.timed, (4 * 4 * 4) * (2 * 5 * 4));
}

static double within_noise(const Lab *lab G_GNUC_UNUSED, const Knobs *variant, int input G_GNUC_UNUSED) {
    return gain_if(knobs_count(variant) > 0, 0.985);
}

static double only_by_the_quick_route(const Lab *lab, const Knobs *variant, int input) {
    return lab->route == ROUTE_QUICK ? three_gains(lab, variant, input)
                                     : gain_if(knobs_count(variant) > 0, 1.1);
}

/* The default's own times are a tenth apart. */
static double on_a_busy_card(const Lab *lab, const Knobs *variant, int input G_GNUC_UNUSED) {
    const int rounds_before = lab->times[ROUTE_SHIPPED];
    return knobs_count(variant) ? 0.95 : gain_if(rounds_before == 1, 1.1);
}

static double fast_and_wrong(const Lab *lab G_GNUC_UNUSED, const Knobs *variant, int input G_GNUC_UNUSED) {
    return gain_if(knobs_count(variant) > 0, lab->route == ROUTE_QUICK ? 0.5 : INFINITY);
}

TEST(the_default_stays_unless_the_final_shows_a_clear_gain) {
    Timer *const timers[] = {within_noise, only_by_the_quick_route, on_a_busy_card, fast_and_wrong};
    for (size_t i = 0; i < G_N_ELEMENTS(timers); i++) {
        g_autoptr(Arena) arena = arena_create();
        const Tuned tuned = tune(arena, (Lab){.timer = timers[i]}, (SearchGoal){.input_count = 1});
        assert_true(tuned.lab.times[ROUTE_SHIPPED] > 1);
        assert_null(tuned.tree->feature);
        assert_int_equal(knobs_count(&tuned.tree->knobs), 0);
    }
}

TEST(a_budget_is_kept_and_shared_among_the_inputs) {
    g_autoptr(Arena) arena = arena_create();
    const Tuned tuned =
        tune(arena, (Lab){.timer = three_gains}, (SearchGoal){.input_count = 5, .budget = 70});
    assert_true(tuned.findings.is_cut_short);
    assert_true(tuned.lab.clock <= 70);
    for (int i = 0; i < 5; i++)
        assert_contains(choice(arena, tuned.tree, SIZES[i], SPREADS[i]), "block=256");
}

TEST(an_interruption_keeps_what_was_timed) {
    g_autoptr(Arena) arena = arena_create();
    const Tuned tuned =
        tune(arena, (Lab){.timer = three_gains, .interrupted_at = 8}, (SearchGoal){.input_count = 2});
    assert_true(tuned.lab.clock == 8);
    assert_true(isinf(tuned.findings.rows[1].seconds[0]));
    assert_string_equal(choice(arena, tuned.tree, SIZES[0], 0), "block=256");
    assert_null(
        tune(arena, (Lab){.timer = three_gains, .interrupted_at = 1}, (SearchGoal){.input_count = 2}).tree);
}

/* ---- The tree */

static double by_size(const Lab *lab G_GNUC_UNUSED, const Knobs *variant, int input) {
    return gain_if(variant->of[BF_SET_TEAM] == STREAMING, input == 2 || input == 3 ? 0.8 : 1.5);
}

TEST(a_variant_for_the_middle_sizes_is_fenced_at_geometric_means) {
    g_autoptr(Arena) arena = arena_create();
    const Tree *tree = tune(arena, (Lab){.timer = by_size}, (SearchGoal){.input_count = 5}).tree;
    assert_string_equal(choice(arena, tree, 3.1e4, 0.5), "default");
    assert_string_equal(choice(arena, tree, 3.3e4, 0.5), "team=streaming");
    assert_string_equal(choice(arena, tree, 3.1e6, 0.5), "team=streaming");
    assert_string_equal(choice(arena, tree, 3.3e6, 0.5), "default");
}

static double by_spread(const Lab *lab G_GNUC_UNUSED, const Knobs *variant, int input) {
    return gain_if(variant->of[BF_SET_BLOCK] == (SPREADS[input] > 0.5 ? 64 : 512), 0.7);
}

TEST(the_feature_that_explains_the_times_is_found_and_far_sizes_keep_the_default) {
    g_autoptr(Arena) arena = arena_create();
    GString *text = arena_text(arena);
    tree_print(text, arena, tune(arena, (Lab){.timer = by_spread}, (SearchGoal){.input_count = 5}).tree, 0);
    assert_string_equal(text->str, "if all.elements <= 249\n"
                                   "    default\n"
                                   "else if all.elements <= 40000000\n"
                                   "    if A.row_spread <= 0.3\n"
                                   "        block=512\n"
                                   "    else\n"
                                   "        block=64\n"
                                   "else\n"
                                   "    default\n");
}

TEST(a_large_gain_does_not_pay_for_a_loss_on_an_input_that_looks_the_same) {
    g_autoptr(Arena) arena = arena_create();
    GPtrArray *variants = arena_list(arena);
    GPtrArray *rows = arena_list(arena);
    g_ptr_array_add(variants, &(Knobs){0});
    g_ptr_array_add(variants, &(Knobs){{[BF_SET_BLOCK] = 64}});
    g_ptr_array_add(rows, &(Row){(double[]){1e3, 0}, (double[]){1, 0.1}, LEAST_NOISE});
    g_ptr_array_add(rows, &(Row){(double[]){1e3, 0}, (double[]){1, 1.03}, LEAST_NOISE});
    assert_string_equal(choice(arena, tree_fit(arena, two_features(arena), variants, rows), 1e3, 0),
                        "default");
}

TEST(a_layout_is_not_forced_on_rows_unlike_those_that_it_won_on) {
    g_autoptr(Arena) arena = arena_create();
    GPtrArray *features = arena_list(arena);
    g_ptr_array_add(features, &(Feature){FEATURE_ELEMENTS, BF_FEATURE_ELEMENTS, 0});
    g_ptr_array_add(features, &(Feature){"A.row_length", BF_FEATURE_ROW_LENGTH, 0});
    g_ptr_array_add(features, &(Feature){"A.longest_row", BF_FEATURE_LONGEST_ROW, 0});
    GPtrArray *variants = arena_list(arena);
    g_ptr_array_add(variants, &(Knobs){0});
    g_ptr_array_add(variants, &(Knobs){{[BF_SET_LAYOUT] = BF_LAYOUT_SLICES}});
    g_ptr_array_add(variants, &(Knobs){{[BF_SET_LAYOUT] = BF_LAYOUT_LONG_ROWS}});
    GPtrArray *rows = arena_list(arena);
    g_ptr_array_add(rows, &(Row){(double[]){1e4, 5, 7}, (double[]){1, 0.5, 9}, LEAST_NOISE});
    g_ptr_array_add(rows, &(Row){(double[]){1e6, 200, 300}, (double[]){1, 2, 0.5}, LEAST_NOISE});
    const Tree *tree = tree_fit(arena, features, variants, rows);
    assert_int_equal(tree_choose(tree, features, (double[]){1e4, 5, 28})->of[BF_SET_LAYOUT],
                     BF_LAYOUT_SLICES);
    assert_int_equal(tree_choose(tree, features, (double[]){1e4, 5, 2000})->of[BF_SET_LAYOUT], 0);
    assert_int_equal(tree_choose(tree, features, (double[]){1e6, 50, 50})->of[BF_SET_LAYOUT],
                     BF_LAYOUT_LONG_ROWS);
    assert_int_equal(tree_choose(tree, features, (double[]){1e6, 5, 7})->of[BF_SET_LAYOUT], 0);
}

/* Each input has a build of its own, and the middle ones gain the least. */
static double by_build(const Lab *lab G_GNUC_UNUSED, const Knobs *variant, int input) {
    static const char *const best[] = {"unroll=1", "unroll=2", "unroll=8", "threads=256", "threads=512"};
    static const double gains[] = {0.5, 0.9, 0.6, 0.8, 0.7};
    return knobs_count(variant) == 0                                   ? 1
           : g_str_equal(knobs_text(lab->arena, variant), best[input]) ? gains[input]
                                                                       : 1.2;
}

TEST(the_builds_that_gain_the_least_go_if_there_are_too_many) {
    g_autoptr(Arena) arena = arena_create();
    const Tree *tree = tune(arena, (Lab){.timer = by_build}, (SearchGoal){.input_count = 5}).tree;
    const char *const expected[] = {"unroll=1", "default", "unroll=8", "default", "threads=512"};
    for (int i = 0; i < 5; i++)
        assert_string_equal(choice(arena, tree, SIZES[i], SPREADS[i]), expected[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gains_of_several_knobs_are_combined),
        cmocka_unit_test(builds_that_are_the_same_or_predicted_slow_are_not_made),
        cmocka_unit_test(two_settings_that_each_lose_alone_are_found),
        cmocka_unit_test(a_very_slow_setting_is_timed_only_once),
        cmocka_unit_test(an_exhaustive_search_times_each_variant_once),
        cmocka_unit_test(the_default_stays_unless_the_final_shows_a_clear_gain),
        cmocka_unit_test(a_budget_is_kept_and_shared_among_the_inputs),
        cmocka_unit_test(an_interruption_keeps_what_was_timed),
        cmocka_unit_test(a_variant_for_the_middle_sizes_is_fenced_at_geometric_means),
        cmocka_unit_test(the_feature_that_explains_the_times_is_found_and_far_sizes_keep_the_default),
        cmocka_unit_test(a_large_gain_does_not_pay_for_a_loss_on_an_input_that_looks_the_same),
        cmocka_unit_test(a_layout_is_not_forced_on_rows_unlike_those_that_it_won_on),
        cmocka_unit_test(the_builds_that_gain_the_least_go_if_there_are_too_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
