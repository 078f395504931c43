/* The kernel IR: typed expression trees and structured statements. Printers only spell it. */
#ifndef BLASFUSE_LOWER_IR_H
#define BLASFUSE_LOWER_IR_H

#include "graph/op.h"
#include "support/source.h"

typedef enum IrTypeKind {
    IR_VOID,
    IR_VALUE, /* of `element` */
    IR_POINTER,
    IR_CONST_POINTER,
    IR_INT32,
    IR_UINT32,
    IR_RECORD,         /* the device helper's structure `record` */
    IR_RECORD_OF_TYPE, /* the same, for `element` */
} IrTypeKind;

typedef struct IrType {
    IrTypeKind kind;
    bf_type element;
    const char *record;
} IrType;

typedef struct IrVariable {
    const char *name;
    IrType type;
    int length;       /* of an array in registers, or 0 */
    bool is_assigned; /* after its declaration */
} IrVariable;

/* A structure that the kernels share: their argument, or the frame. */
typedef struct IrField {
    const char *name;
    IrType type;
    int offset;
} IrField;

typedef struct IrStructure {
    const char *name;
    GPtrArray *fields;
    int bytes;
} IrStructure;

typedef enum IrExprKind {
    IR_CONSTANT, /* value, which the script calls `name` if that is not NULL */
    IR_VARIABLE, /* variable */
    IR_ARGUMENT, /* field, of the kernel's argument */
    IR_FRAME,    /* field, of the frame */
    IR_MEMBER,   /* operands[0].name */
    IR_ELEMENT,  /* operands[0][operands[1]] */
    IR_OP,       /* op on operands */
    IR_CALL,     /* the device helper `name` on operands */
    IR_FUNCTION, /* takes `variable`, and `second` if there is one, and gives operands[0] */
} IrExprKind;

typedef struct IrExpr {
    IrExprKind kind;
    IrType type;
    Op op;
    long double value;
    const char *name;
    IrVariable *variable, *second;
    const IrField *field;
    int count;
    struct IrExpr **operands;
    int depth;
} IrExpr;

typedef enum IrStmtKind {
    IR_DECLARE,  /* variable, with the value if there is one */
    IR_ASSIGN,   /* target = value */
    IR_EVALUATE, /* value */
    IR_IF,       /* if value: body, else: otherwise */
    IR_FOR,      /* variable from `value`, while below `limit`, by `step`: body */
    IR_LOOP,     /* body, again and again */
    IR_SCOPE,    /* body; then the label `text`, if there is one */
    IR_BREAK,
    IR_CONTINUE,
    IR_GOTO, /* the label `text` of an enclosing scope */
    IR_RETURN,
    IR_COMMENT, /* text, as the user wrote it */
} IrStmtKind;

typedef struct IrStmt {
    IrStmtKind kind;
    IrVariable *variable;
    IrExpr *target, *value, *limit, *step;
    bool unrolled;
    int most;  /* if it is, and its limit is no constant: the most that the limit can be, or 0 */
    int batch; /* if it is not: how many turns are written out at a time, or 0 */
    const char *text;
    GPtrArray *body, *otherwise;
    const Location *location; /* in the script; NULL for that of the enclosing statement */
} IrStmt;

typedef struct IrKernel {
    const char *name;
    int most_threads;
    GPtrArray *body;
} IrKernel;

static inline IrType ir_value_type(bf_type element) {
    return (IrType){.kind = IR_VALUE, .element = element};
}

static inline IrType ir_record_type(const char *record) {
    return (IrType){.kind = IR_RECORD, .record = record};
}

IrExpr *ir_expr(Arena *arena, IrExpr prototype, IrExpr *const *operands);
IrExpr *ir_constant(Arena *arena, IrType type, Number value);
IrExpr *ir_int32(Arena *arena, int value);
IrExpr *ir_use(Arena *arena, IrVariable *variable);
IrExpr *ir_member(Arena *arena, IrExpr *record, const char *name, IrTypeKind type);
IrExpr *ir_element(Arena *arena, IrExpr *array, IrExpr *index);

/* These two take the operands, or NULL for none. */
#define IR_OPERATION(arena, operation, result, ...)                                                          \
    ir_expr(arena, (IrExpr){.kind = IR_OP, .op = (operation), .type = (result)},                             \
            (IrExpr *[]){__VA_ARGS__, NULL})
#define IR_HELPER(arena, helper, result, ...)                                                                \
    ir_expr(arena, (IrExpr){.kind = IR_CALL, .name = (helper), .type = (result)},                            \
            (IrExpr *[]){__VA_ARGS__, NULL})

IrExpr *ir_call_with(Arena *arena, const char *helper, IrType result, GPtrArray *operands);

/* start + step*index, without the parts that change nothing. */
IrExpr *ir_affine(Arena *arena, IrExpr *start, IrExpr *step, IrExpr *index);

/* Whether an OP_CONVERT takes a real to an int, which needs bf_truncate. */
bool ir_truncates(const IrExpr *conversion);

bool ir_equal(const IrExpr *a, const IrExpr *b);
bool ir_mentions(const IrExpr *expr, const IrVariable *variable);

/* Appends a statement, with empty bodies where its kind has any. */
IrStmt *ir_add(Arena *arena, GPtrArray *block, IrStmt prototype);
/* Gives the statements from `first` on a location, unless they have one. */
void ir_locate(const GPtrArray *block, guint first, const Location *location);
/* Returns a use of the variable. `value` may be NULL. */
IrExpr *ir_declare(Arena *arena, GPtrArray *block, IrVariable *variable, IrExpr *value);
void ir_assign(Arena *arena, GPtrArray *block, IrExpr *target, IrExpr *value);
void ir_evaluate(Arena *arena, GPtrArray *block, IrExpr *call);
GPtrArray *ir_if(Arena *arena, GPtrArray *block, IrExpr *condition);

#endif
