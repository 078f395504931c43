/* The tree that leads from the features of a problem to a variant. */
#ifndef BLASFUSE_TUNE_TREE_H
#define BLASFUSE_TUNE_TREE_H

#include "graph/graph.h"

typedef struct Feature {
    const char *name; /* as profiles have it: "n", "A.nonzeros" */
    bf_feature kind;
    int parameter;
} Feature;

/* The first of every export's features. No parameter can have this name. */
#define FEATURE_ELEMENTS "all.elements"

typedef struct Tree {
    const char *feature; /* NULL in a leaf */
    double bound;
    const struct Tree *at_most, *above;
    Knobs knobs; /* of a leaf */
} Tree;

/* A tree for one card. */
typedef struct Tuning {
    const char *card; /* NULL for any */
    int multiprocessors;
    const Tree *tree;
} Tuning;

/* Feature: what a plan can tell about a problem for this export. */
GPtrArray *features_list(Arena *arena, const Graph *graph);
const Feature *feature_find(const GPtrArray *features, const char *name);

/* `values` follows `features`, which must have all those that the tree tests. */
const Knobs *tree_choose(const Tree *tree, const GPtrArray *features, const double *values);

/* Adds the Knobs of each build that the tree has a use for, unless `builds` has them. */
void tree_add_builds(Arena *arena, const Tree *tree, GPtrArray *builds);

/* The name of a feature that the tree tests and the list lacks, or NULL. */
const char *tree_unknown_feature(const Tree *tree, const GPtrArray *features);

/* Sets the program's trees and decisions from a list of Tuning. A feature that the export lacks counts as 0.
 */
void tree_describe(Arena *arena, bf_program *program, const GPtrArray *tunings, const GPtrArray *features,
                   const GPtrArray *builds);

/* Gives the program one tree, which takes the settings among these knobs and no other build, on any card. */
void tree_describe_knobs(Arena *arena, bf_program *program, const Knobs *knobs);

/* Nested ifs, for people. */
void tree_print(GString *out, Arena *arena, const Tree *tree, int indent);

#endif
