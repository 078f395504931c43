/* Turns the graph of an export into that of one rank. Every rank has a run of the rows of the arrays that are
   split, and all of every other value. The schedule then adds the exchanges. */
#ifndef BLASFUSE_DISTRIBUTE_DISTRIBUTE_H
#define BLASFUSE_DISTRIBUTE_DISTRIBUTE_H

#include "graph/graph.h"

/* Before the passes. It gives split arrays the rank's own extents, and adds the ports of the ranks and of
   each share. Where the script uses a size as a number, that stays the total. */
bool distribute_graph(Graph *graph, GError **error);

/* After them. It marks the results that ranks must merge, and works out how far stencils reach. */
void distribute_results(Graph *graph);

static inline bool port_is_of_script(const Port *port) {
    return port->kind != BF_PARAMETER_RANKS && port->kind != BF_PARAMETER_SHARE;
}

/* Where a rank's rows start, if the first ranks have at most one more than the others. */
int64_t even_share_start(int64_t total, int rank, int ranks);

/* What size_evaluate takes for a rank's graph under that split, from what it takes for the script's. */
int64_t *rank_port_values(Arena *arena, const Graph *graph, const int64_t *of_script, int rank, int ranks);

/* Why a rank cannot work out its part of the node, whose shapes are already the rank's own; or NULL. */
const char *node_why_not_distributed(const Graph *graph, Node *node);

/* Likewise for an array of this shape. */
const char *shape_why_not_distributed(const Graph *graph, const Shape *shape);

#endif
