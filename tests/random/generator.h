/* What the two halves of the generator share: expression.c fills templates, and script.c lays out blocks. */
#ifndef BLASFUSE_TESTS_RANDOM_GENERATOR_H
#define BLASFUSE_TESTS_RANDOM_GENERATOR_H

#include "rules.h"
#include "support/arena.h"

typedef struct Extent {
    const char *text;
    bool is_long;  /* so that two of them would make too large a matrix */
    bool varies;   /* with a loop's index, so that no parameter can have it */
    bool positive; /* where the script now is */
} Extent;

/* `range` selects `part` elements out of `whole`. */
typedef struct Slice {
    Extent *part, *whole;
    const char *range;
} Slice;

typedef struct Type {
    const Element *element;
    int rank;
    Extent *extent[2];
} Type;

typedef struct Variable {
    const char *name;
    Type type;
    const char *mode;                /* of a parameter */
    int writer;                      /* the depth of the def that may write it, or NO_WRITER */
    const char *storage, *structure; /* the qualifiers of the export's parameter, or NULL */
} Variable;

enum { NO_WRITER = -1 };

/* The indices of the loops around, each with the extent that it stays below. */
typedef struct Index {
    const char *name;
    Extent *extent;
} Index;

typedef struct Generator {
    Arena *arena;
    GRand *random;
    GString *text;
    bool is_plain; /* like a solver: short formulas on reals, mostly of one size, which is what fuses */
    bool is_dense; /* plain, but mostly of the short size, so that square matrices abound */
    bool is_complex;
    bool is_in_forall;
    int name_count;
    int def_depth;
    GPtrArray *parameters; /* Variable; they are made as the body needs them */

    /* In scope */
    GPtrArray *locals, *extents, *slices, *indices;
} Generator;

int generator_below(Generator *generator, int count);
bool generator_percent(Generator *generator, int chance);
void *generator_pick(Generator *generator, const GPtrArray *list); /* NULL if it is empty */
const char *generator_name(Generator *generator, const char *stem);

Type type_named(char letter, Extent *rows, Extent *cols);
Type type_random(Generator *generator);
bool type_varies(Type type);
const char *type_spell(Arena *arena, Type type);

Variable *parameter_add(Generator *generator, Type type, const char *mode);

/* A variable that may be written here and is not in `taken`, or NULL. Without a type, any will do. */
Variable *variable_to_write(Generator *generator, const Type *type, GPtrArray *taken);

const char *expression_random(Generator *generator, Type type);
const char *statement_random(Generator *generator, Variable *subject);

#endif
