/* The elementwise operations and reductions: one table for every stage. */
#ifndef BLASFUSE_GRAPH_OP_H
#define BLASFUSE_GRAPH_OP_H

#include "support/numbers.h"

/* X(name, spelling, operand count, C operator or NULL for the device helper bf_<spelling>, rough cost) */
#define OPS(X)                                                                                               \
    X(COPY, "copy", 1, NULL, 0)                                                                              \
    X(CONVERT, "convert", 1, NULL, 1)                                                                        \
    X(NEGATE, "negate", 1, "-", 1)                                                                           \
    X(ADD, "add", 2, "+", 1)                                                                                 \
    X(SUBTRACT, "subtract", 2, "-", 1)                                                                       \
    X(MULTIPLY, "multiply", 2, "*", 1)                                                                       \
    X(ROUNDED_PRODUCT, "mul", 2, NULL, 1) /* a product that may not become part of an FMA */                 \
    X(FMA, "fma", 3, NULL, 1)                                                                                \
    X(DIVIDE, "divide", 2, "/", 16)                                                                          \
    X(REMAINDER, "remainder", 2, "%", 16) /* of unsigned indices, in the kernel IR */                        \
    X(DIV, "div", 2, NULL, 32)                                                                               \
    X(MOD, "mod", 2, NULL, 32)                                                                               \
    X(MIN, "min", 2, NULL, 2)                                                                                \
    X(MAX, "max", 2, NULL, 2)                                                                                \
    X(ABS, "abs", 1, NULL, 1)                                                                                \
    X(SQRT, "sqrt", 1, NULL, 16)                                                                             \
    X(EXP, "exp", 1, NULL, 32)                                                                               \
    X(LOG, "log", 1, NULL, 48)                                                                               \
    X(SIN, "sin", 1, NULL, 48)                                                                               \
    X(COS, "cos", 1, NULL, 48)                                                                               \
    X(HYPOT, "hypot", 2, NULL, 32)                                                                           \
    X(FLOOR, "floor", 1, NULL, 2)                                                                            \
    X(CEIL, "ceil", 1, NULL, 2)                                                                              \
    X(ISFINITE, "isfinite", 1, NULL, 1)                                                                      \
    X(EXPONENT, "exponent", 1, NULL, 8)                                                                      \
    X(LDEXP, "ldexp", 2, NULL, 8)                                                                            \
    X(RANDOM, "random", 2, NULL, 16)                                                                         \
    X(ENTRY, "entry", 3, NULL, 256) /* of a sparse port's node, at a row and a column */                     \
    X(COMPLEX, "make_complex", 2, NULL, 0)                                                                   \
    X(REAL, "real", 1, NULL, 0)                                                                              \
    X(IMAG, "imag", 1, NULL, 0)                                                                              \
    X(CONJ, "conj", 1, NULL, 1)                                                                              \
    X(LESS, "less", 2, "<", 1)                                                                               \
    X(LESS_EQUAL, "less_equal", 2, "<=", 1)                                                                  \
    X(GREATER, "greater", 2, ">", 1)                                                                         \
    X(GREATER_EQUAL, "greater_equal", 2, ">=", 1)                                                            \
    X(EQUAL, "equal", 2, "==", 1)                                                                            \
    X(NOT_EQUAL, "not_equal", 2, "!=", 1)                                                                    \
    X(AND, "and", 2, "&&", 1)                                                                                \
    X(OR, "or", 2, "||", 1)                                                                                  \
    X(NOT, "not", 1, "!", 1)                                                                                 \
    X(WHERE, "where", 3, "?", 1)

typedef enum Op {
#define X(name, spelling, arity, symbol, cost) OP_##name,
    OPS(X)
#undef X
} Op;

typedef struct OpInfo {
    const char *spelling;
    const char *symbol;
    int arity;
    int cost;
} OpInfo;

/* Of no elements: 0, -inf or the least int, inf or the greatest int, and -1. */
typedef enum Reduction { REDUCTION_SUM, REDUCTION_MAXIMUM, REDUCTION_MINIMUM, REDUCTION_ARGMAX } Reduction;

const OpInfo *op_info(Op op);
const char *reduction_spelling(Reduction reduction);
const char *type_spelling(bf_type type);
int type_bytes(bf_type type);

static inline bool op_compares(Op op) {
    return op >= OP_LESS && op <= OP_NOT_EQUAL;
}

/* The result, of `type`, not yet rounded to it. long double holds every int; ints wrap. For what involves
   complex numbers, see complex_map.h. */
long double op_evaluate(Op op, bf_type type, const long double operands[3]);

/* The result as a kernel would give it. */
long double op_evaluate_rounded(Op op, bf_type type, const long double operands[3]);

#endif
