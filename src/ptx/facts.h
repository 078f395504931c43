/* What is known of each register of a kernel, wherever it is read. Helpers take records by reference, and
   ptxas keeps nothing in registers whose address is taken: so these facts follow addresses, through memory
   too, and the numbers that are added to them. */
#ifndef BLASFUSE_PTX_FACTS_H
#define BLASFUSE_PTX_FACTS_H

#include "ptx/code.h"

typedef enum FactKind {
    FACT_NONE, /* nothing has been written */
    FACT_NUMBER,
    FACT_PLAIN,  /* some number; if it is a pointer, then into global memory */
    FACT_AT,     /* `number` bytes into `object` */
    FACT_INSIDE, /* somewhere in `object` */
    FACT_ANY,
} FactKind;

typedef struct Fact {
    FactKind kind;
    int object;
    uint64_t number;
} Fact;

typedef struct Facts {
    Fact *of_register;
    bool *runs;    /* of each instruction: whether it ever may */
    bool *escapes; /* of each object: not every access to it is known, so it must stay in memory */
} Facts;

Facts facts_find(Arena *arena, const PtxCode *code);

/* With the offset of an address, and the negation of a predicate. */
Fact fact_of(const Facts *facts, Operand operand);

static inline bool fact_is_address(Fact fact) {
    return fact.kind == FACT_AT || fact.kind == FACT_INSIDE;
}

#endif
