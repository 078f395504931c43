/* Judges one variant of generated code by another, at sizes that the reference interpreter would take too
   long over.

   As in compare.h the tolerance is measured: the trusted variant runs again on inputs that are changed in
   their last digits, and a result may be a few times as far off as that takes it. So a solver may stop an
   iteration sooner, with another residual. */
#ifndef BLASFUSE_REFERENCE_BASELINE_H
#define BLASFUSE_REFERENCE_BASELINE_H

#include "reference/argument.h"

typedef struct Baseline Baseline;

/* Runs the trusted variant; NULL if that fails. */
typedef DenseArray **BaselineRun(void *context, Arena *arena, const Argument *arguments);

/* `expected` is what `run` gives for `arguments`. Both must outlive it. */
Baseline *baseline_new(Arena *arena, const Graph *graph, const Argument *arguments,
                       DenseArray *const *expected, bool computes_in_single, BaselineRun *run, void *context);

/* The first output that rounding cannot explain, or NULL. */
const Port *baseline_judge(Baseline *baseline, DenseArray *const *results);

#endif
