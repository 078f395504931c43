#include "tune/tree.h"

#include <string.h>

GPtrArray *features_list(Arena *arena, const Graph *graph) {
    static const char *const of_matrix[BF_FEATURE_COUNT] = {
        [BF_FEATURE_NONZEROS] = "nonzeros",
        [BF_FEATURE_ROW_LENGTH] = "row_length",
        [BF_FEATURE_LONGEST_ROW] = "longest_row",
        [BF_FEATURE_ROW_SPREAD] = "row_spread",
        [BF_FEATURE_BANDWIDTH] = "bandwidth",
        [BF_FEATURE_ON_DIAGONALS] = "on_diagonals",
        [BF_FEATURE_RUN] = "run",
    };
    GPtrArray *features = arena_list(arena);
    g_ptr_array_add(features, ARENA_NEW(arena, Feature, FEATURE_ELEMENTS, BF_FEATURE_ELEMENTS, 0));
    FOR_EACH (Port, port, graph->ports) {
        if (port->at_create && port->shape.rank == 0 && port->type == BF_INT)
            g_ptr_array_add(features, ARENA_NEW(arena, Feature, port->name, BF_FEATURE_VALUE, (int)port_at));
        for (int kind = BF_FEATURE_NONZEROS; port->kind == BF_PARAMETER_SPARSE && kind < BF_FEATURE_COUNT;
             kind++)
            g_ptr_array_add(features, ARENA_NEW(arena, Feature,
                                                arena_printf(arena, "%s.%s", port->name, of_matrix[kind]),
                                                kind, (int)port_at));
    }
    return features;
}

static int feature_position(const GPtrArray *features, const char *name) {
    FOR_EACH (Feature, feature, features)
        if (g_str_equal(feature->name, name))
            return (int)feature_at;
    return -1;
}

const Feature *feature_find(const GPtrArray *features, const char *name) {
    const int position = feature_position(features, name);
    return position < 0 ? NULL : features->pdata[position];
}

const Knobs *tree_choose(const Tree *tree, const GPtrArray *features, const double *values) {
    while (tree->feature)
        tree = values[feature_position(features, tree->feature)] <= tree->bound ? tree->at_most : tree->above;
    return &tree->knobs;
}

static int build_position(const GPtrArray *builds, const Knobs *knobs) {
    const Knobs wanted = knobs_of_build(knobs);
    FOR_EACH (Knobs, build, builds)
        if (knobs_equal(build, &wanted))
            return (int)build_at;
    return -1;
}

void tree_add_builds(Arena *arena, const Tree *tree, GPtrArray *builds) {
    if (tree->feature) {
        tree_add_builds(arena, tree->at_most, builds);
        tree_add_builds(arena, tree->above, builds);
    } else if (build_position(builds, &tree->knobs) < 0) {
        const Knobs build = knobs_of_build(&tree->knobs);
        g_ptr_array_add(builds, arena_copy(arena, &build, sizeof build));
    }
}

const char *tree_unknown_feature(const Tree *tree, const GPtrArray *features) {
    if (!tree->feature || !feature_find(features, tree->feature))
        return tree->feature;
    const char *unknown = tree_unknown_feature(tree->at_most, features);
    return unknown ? unknown : tree_unknown_feature(tree->above, features);
}

/* Returns the position of its root. */
static int add_decisions(Arena *arena, GArray *table, const Tree *tree, const GPtrArray *features,
                         const GPtrArray *builds) {
    bf_decision decision = {0};
    const Feature *feature = tree->feature ? feature_find(features, tree->feature) : NULL;
    if (tree->feature && !feature)
        return add_decisions(arena, table, tree->bound >= 0 ? tree->at_most : tree->above, features, builds);
    if (feature) {
        decision = (bf_decision){.feature = feature->kind, .parameter = feature->parameter, tree->bound};
        decision.at_most = add_decisions(arena, table, tree->at_most, features, builds);
        decision.above = add_decisions(arena, table, tree->above, features, builds);
    } else {
        decision.build = build_position(builds, &tree->knobs);
        decision.words = knobs_text(arena, &tree->knobs);
        memcpy(decision.settings, tree->knobs.of, sizeof decision.settings);
    }
    g_array_append_val(table, decision);
    return (int)table->len - 1;
}

void tree_describe(Arena *arena, bf_program *program, const GPtrArray *tunings, const GPtrArray *features,
                   const GPtrArray *builds) {
    GArray *decisions =
        arena_adopt(arena, g_array_new(FALSE, FALSE, sizeof(bf_decision)), (GDestroyNotify)g_array_unref);
    bf_tree *trees = ARENA_ARRAY(arena, bf_tree, tunings->len);
    FOR_EACH (Tuning, tuning, tunings)
        trees[tuning_at] = (bf_tree){tuning->card, tuning->multiprocessors,
                                     add_decisions(arena, decisions, tuning->tree, features, builds)};
    program->trees.count = (int)tunings->len;
    program->trees.at = trees;
    program->decisions.count = (int)decisions->len;
    program->decisions.at = (void *)decisions->data;
}

void tree_describe_knobs(Arena *arena, bf_program *program, const Knobs *knobs) {
    g_autoptr(GPtrArray) tunings = g_ptr_array_new();
    g_autoptr(GPtrArray) builds = g_ptr_array_new();
    const Tree leaf = {.knobs = *knobs};
    g_ptr_array_add(tunings, ARENA_NEW(arena, Tuning, .tree = &leaf));
    tree_add_builds(arena, &leaf, builds);
    tree_describe(arena, program, tunings, NULL, builds);
}

void tree_print(GString *out, Arena *arena, const Tree *tree, int indent) {
    enum { STEP = 4 };
    const bool tests = tree->feature;
    for (const char *lead = "if"; tree->feature; tree = tree->above, lead = "else if") {
        g_string_append_printf(out, "%*s%s %s <= %.10g\n", indent, "", lead, tree->feature, tree->bound);
        tree_print(out, arena, tree->at_most, indent + STEP);
    }
    if (tests)
        g_string_append_printf(out, "%*selse\n", indent, "");
    g_string_append_printf(out, "%*s%s\n", indent + (tests ? STEP : 0), "", knobs_text(arena, &tree->knobs));
}
