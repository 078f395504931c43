/* What a profile adds to a program: for each card, a tree that leads from the features of a problem to a
   build of the export and the settings for its plan. Programs do not use it directly. */
#ifndef BLASFUSE_TUNING_H
#define BLASFUSE_TUNING_H

/* A setting of 0 leaves the choice to the runtime, and a team ignores those that it has no use for. */
typedef enum bf_setting {
    BF_SET_LAYOUT,                  /* a bf_layout_kind, for every sparse matrix */
    BF_SET_TEAM,                    /* 1 + a bf_team_kind */
    BF_SET_BLOCK,                   /* threads of a block, a power of two, as far as the kernel allows */
    BF_SET_MOST_BLOCKS,             /* of a resident team */
    BF_SET_BLOCKS_A_MULTIPROCESSOR, /* of a streaming one */
    BF_SET_NEAR_PERCENT,            /* of shared memory, that a streaming team keeps vectors in */
    BF_SET_WARPS_A_SLICE,           /* the most, in a team that can share slices */
    BF_SETTING_COUNT,
} bf_setting;

/* After the first, in the order of the BF_FORCE_ flags. */
typedef enum bf_layout_kind {
    BF_LAYOUT_OWN,
    BF_LAYOUT_SLICES,
    BF_LAYOUT_DIAGONALS,
    BF_LAYOUT_LONG_ROWS,
    BF_LAYOUT_KINDS,
} bf_layout_kind;

typedef enum bf_feature {
    BF_FEATURE_NONE,
    BF_FEATURE_ELEMENTS, /* of all the arrays among the parameters, with the nonzeros of the sparse ones */
    BF_FEATURE_VALUE,    /* of a size or an int */
    /* The rest are of a sparse matrix. */
    BF_FEATURE_NONZEROS,
    BF_FEATURE_ROW_LENGTH, /* the mean */
    BF_FEATURE_LONGEST_ROW,
    BF_FEATURE_ROW_SPREAD, /* the mean distance of a row's length from the mean, over that mean */
    BF_FEATURE_BANDWIDTH,
    BF_FEATURE_ON_DIAGONALS, /* the share of the nonzeros that its own layout has there */
    BF_FEATURE_RUN,          /* of the columns that share an index there */
    BF_FEATURE_COUNT,
} bf_feature;

/* A test of a feature, or without one a leaf. */
typedef struct bf_decision {
    bf_feature feature;
    int parameter; /* of creation */
    double bound;
    int at_most, above; /* the decisions that follow */

    int build; /* how far along the chain of bf_program.tuned */
    int settings[BF_SETTING_COUNT];
    const char *words; /* for bf_plan_tuning */
} bf_decision;

typedef struct bf_tree {
    const char *card; /* its name, or NULL for any */
    int multiprocessors;
    int root; /* a decision */
} bf_tree;

#endif
