/* What the files of the PTX printer share. */
#ifndef BLASFUSE_PTX_PRINTER_H
#define BLASFUSE_PTX_PRINTER_H

#include "ptx/code.h"
#include "ptx/helpers.h"

/* In the order in which C++ widens the operands of arithmetic. */
typedef enum Scalar {
    SCALAR_NONE, /* a record, a complex number, an array or a function */
    SCALAR_BOOL,
    SCALAR_INT32,
    SCALAR_UINT32,
    SCALAR_INT64,
    SCALAR_F32,
    SCALAR_F64,
    SCALAR_POINTER,
} Scalar;

typedef struct Value {
    Scalar scalar;
    const char *type; /* in C++; NULL for an IR_FUNCTION */
    Operand operand;  /* a scalar in a register, or a number; otherwise a register with its address */
    bool is_in_memory;
    int bytes;            /* of a record that a helper gave; of an array, those of an element */
    GPtrArray *functions; /* the IR_FUNCTIONs that it is or holds, or NULL */
} Value;

/* What the kernels of one module share. */
typedef struct PtxModule {
    Arena *arena;
    PtxHelpers *helpers;
    GHashTable *functions; /* PtxCode by name, as read */
    GTree *missing;        /* as helpers_build takes them; while there are any, the code is worthless */
    GPtrArray *files;      /* for line information, or NULL */
    GError *error;
} PtxModule;

typedef struct Printer {
    Arena *arena;
    PtxModule *module;
    PtxCode *code;
    Value arguments;
    GHashTable *variables; /* Value by IrVariable */
    GHashTable *labels;    /* Operand by the text of an open scope */
    Operand break_label, continue_label;
} Printer;

/* ---- value.c */

/* Has only the type. */
Value value_of_type(const Printer *printer, IrType type);
/* As a variable that is declared without a value. */
Value value_new(Printer *printer, Value like);
/* `address` is a register, or one of the code's objects. */
Value value_at(Printer *printer, Value like, Operand address, int offset);
/* Loaded, and converted as C++ would. */
Value value_as(Printer *printer, Value value, Value like);
void value_assign(Printer *printer, Value target, Value value);
Value value_of_scalar(Scalar scalar, Operand operand);
Value value_of_number(Scalar scalar, long double number);
PtxType scalar_type(Scalar scalar);
int scalar_bytes(Scalar scalar);

/* ---- instance.c */

/* Evaluates a C++ expression in which $0, $1, ... stand for the operands. `result` has the type that it must
   have, or none if it may have any. */
Value apply(Printer *printer, const char *pattern, Value result, const Value *operands, int count);

/* ---- splice.c */

/* NULL if the helpers lack it. */
const PtxCode *function_named(PtxModule *module, const char *name);
/* `objects` stand for its result and its parameters. */
void splice(Printer *printer, const PtxCode *function, const Operand *objects, const GPtrArray *callbacks);

/* ---- expression.c */

Value print_value(Printer *printer, const IrExpr *expr);
/* As the second operand of an operator. */
Value print_beside(Printer *printer, const IrExpr *expr);
/* The body of an IR_FUNCTION, on these indices. */
Value print_function(Printer *printer, const IrExpr *function, const Value *indices);
void print_jump_unless(Printer *printer, Value condition, Operand label);
Value print_arithmetic(Printer *printer, Op op, Value left, Value right);

/* ---- statement.c */

void print_statements(Printer *printer, const GPtrArray *block, const Location *location);

#endif
