/* Loops that count their turns, as `for` and `forall` do. */
#ifndef BLASFUSE_OPTIMIZE_COUNTED_H
#define BLASFUSE_OPTIMIZE_COUNTED_H

#include "graph/graph.h"

/* A loop that starts each turn with `if not (counter < limit) { break }`, and has no other `break`. The
   counter goes up by 1. */
typedef struct Counted {
    Node *test; /* NULL for any other loop */
    const Region *exit;
    Node *counter, *limit;
} Counted;

Counted loop_as_counted(const Node *loop);

/* Appends a copy of the body without its test, for the turn after the one that has the copies `turn_before`,
   or for the first if that is NULL. Returns its own copies. */
GHashTable *loop_write_turn(Graph *graph, Arena *scratch, const Node *loop, Counted counted,
                            GHashTable *turn_before, GPtrArray *nodes);

/* What the loop carries into that turn, by the phi that carries it. */
GHashTable *loop_carry_into_turn(Arena *scratch, const Node *loop, GHashTable *turn_before);

#endif
