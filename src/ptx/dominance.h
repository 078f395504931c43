/* Which instructions lie on every path to which others. */
#ifndef BLASFUSE_PTX_DOMINANCE_H
#define BLASFUSE_PTX_DOMINANCE_H

#include "ptx/code.h"

typedef struct Block {
    guint first, end;
    int rank; /* in `order`, from 1; 0 if no path leads here */
    struct Block *next[2], *dominator;
    int tree_start, tree_size; /* of the numbers of the blocks that it dominates */
} Block;

typedef struct Dominance {
    GPtrArray *order; /* Block: each after those that dominate it */
    Block **block_of; /* by instruction */
} Dominance;

Dominance dominance_find(Arena *arena, const PtxCode *code);

/* No instruction dominates itself. */
bool dominates(const Dominance *dominance, guint earlier, guint later);

#endif
