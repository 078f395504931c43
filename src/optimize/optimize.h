/* Passes that rewrite a graph so that it fuses well. Each takes an indexed graph and leaves one. */
#ifndef BLASFUSE_OPTIMIZE_OPTIMIZE_H
#define BLASFUSE_OPTIMIZE_OPTIMIZE_H

#include "graph/graph.h"

/* All of the passes, in order. */
void optimize_graph(Graph *graph, Aim aim);

/* Gives one name to sizes that are required to be equal. */
void unify_sizes(Graph *graph);

/* Removes what no output or check depends on, and phis with only one source. */
void prune_graph(Graph *graph);

/* Moves work that depends only on what the plan was created with into graph->prepare. */
void hoist_setup(Graph *graph);

/* Turns branches around array work into `where`, if the work is cheap or nearly always done. */
void flatten_branches(Graph *graph);

/* Lets the turns of a forall run side by side, if they are independent and small. A resident team
   spreads none, and is only for the sizes at which that would not pay. */
void spread_foralls(Graph *graph, Aim aim);

/* Why the turns of a forall are not known to be independent, or NULL. */
const char *forall_why_in_order(Arena *arena, const Node *loop);
void forall_mark_spanning(Arena *scratch, const Node *loop);

/* Turns a vector that is only padded with zeros into a view. */
void view_paddings(Graph *graph);

/* Sets `starts_unset` where a forall writes all of an array and reads none of it. */
void mark_overwritten_whole(Graph *graph);

/* Lets a few turns of a forall that is not spread share their sparse products' passes. */
void widen_column_loops(Graph *graph);

/* Writes out inner loops of a few turns. */
void unroll_loops(Graph *graph);

/* Moves work from the start of a loop's body to the end of the turn before, where its operands are made. */
void rotate_loops(Graph *graph);
bool loop_repeats_only_at_its_end(const Node *loop);

/* Moves the last map of a loop's body into the product that gathers it in the next turn. */
void defer_to_gathers(Graph *graph);

/* Lets updates work in place: copies the slices that are still needed after their array is updated. */
void isolate_updates(Graph *graph);

/* Decides which products are fused into sums, so that a value has the same bits wherever it is recomputed. */
void contract_products(Graph *graph);

#endif
