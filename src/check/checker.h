/* What the files of the checker share. It runs the script on symbols: a variable holds the graph node that
   computes it, a call runs the callee's body, and a branch or loop opens a region. */
#ifndef BLASFUSE_CHECK_CHECKER_H
#define BLASFUSE_CHECK_CHECKER_H

#include "check/check.h"
#include "graph/build.h"
#include "support/spelling.h"

#include <setjmp.h>

typedef struct Operator Operator;
typedef struct Stencil Stencil;
typedef struct Closure Closure;
typedef struct ModuleScope ModuleScope;

typedef enum ValueKind { VALUE_NONE, VALUE_DATA, VALUE_OPERATOR, VALUE_FUNCTION } ValueKind;
typedef enum Mirror { MIRROR_NONE, MIRROR_SYMMETRIC, MIRROR_HERMITIAN } Mirror;

/* How a whole matrix comes from its stored part: a band, mirrored or given ones on the diagonal, and then
   perhaps transposed. */
typedef struct Form {
    Node *below, *above; /* as in Shape; the band of a unit triangle leaves out the diagonal */
    Mirror mirror;
    bool is_unit, is_transposed;
} Form;

typedef struct Value {
    ValueKind kind;
    Node *node; /* VALUE_DATA */
    const Enumeration *enumeration;
    bool is_row;     /* a transposed vector */
    bool is_literal; /* a real or complex constant that takes the precision of what it meets */
    const Operator *linear;
    const Closure *closure;
    const char *why_none; /* completes "'x' ..." when a variable without a value is read */
} Value;

typedef enum TypeKind { TYPE_NONE, TYPE_DATA, TYPE_SPARSE, TYPE_OPERATOR, TYPE_FUNCTION } TypeKind;

typedef struct Type {
    TypeKind kind;
    bf_type element;
    const Enumeration *enumeration;
    bool follows_precision; /* `real` or `scalar`, rather than a pinned element type */
    bool stays_real;        /* `real` */
    bool is_row;
    Shape shape; /* the capacities may be NULL */
    Form form;
    Storage storage;
    const Expr *lacks_side; /* a qualifier that needs `upper` or `lower`, or an argument that has one */
} Type;

typedef struct Variable {
    const char *name;
    guint slot;
    Value value;
    Type type;
    const char *why_read_only;
    bool is_out;
    bool was_spoilt; /* on some path */
} Variable;

/* A control node that jumps lead to, with the variables as each jump left them. */
typedef struct Junction {
    Node *control;
    GArray *entry; /* Value, by slot */
    GPtrArray *edges;
    guint before_first_edge; /* nodes of a block that run whichever way it is left */
} Junction;

typedef struct Edge {
    Region *region;
    GArray *state;
    Value result;
} Edge;

typedef struct Loop {
    Junction exit;
    Node *turn;
    GPtrArray *carried; /* Variable */
} Loop;

struct Closure {
    const Function *function;
    ModuleScope *module;
    GHashTable *captured; /* name to Value, or NULL */
    bf_type precision;
};

/* One inlined call. */
typedef struct Frame {
    struct Frame *caller;
    Location call_location;
    const Location *users_statement; /* that led to this def of the library, or NULL */
    const Closure *closure;
    bf_type precision; /* what `scalar` means; `real` is its part */
    bool is_routine;   /* a library def without loops, which counts as part of the statement that calls it */
    GPtrArray *variables;
    GPtrArray *spare_indices; /* variables of loops that have ended */
    GHashTable *by_name;
    Type result_type;
    Junction *exit;
    Loop *loop;
    int statement_first_id;
    bool has_failed; /* one of its statements has an error */
} Frame;

typedef struct Checker {
    Arena *arena;
    const Script *script;
    const CheckOptions *options;
    Builder builder;
    Frame *frame;
    GHashTable *module_scopes;
    GHashTable *origins; /* of matrices with structure */
    bool reachable;
    bool after_size_test; /* from here on, a size relation might be one that the script tests for */
    int steps, depth;
    GError **error;
    int error_count;
    bool is_past_limit; /* so that it would not help to go on */
    jmp_buf failure, *recovery;
} Checker;

/* checker.c */
_Noreturn void check_fail(Checker *checker, Location location, const char *format, ...) G_GNUC_PRINTF(3, 4);
void check_count_step(Checker *checker, Location location);
void check_descend(Checker *checker, Location location); /* a step, and a level of checker->depth */
const char *check_quote(Checker *checker, const Expr *expr);
Expr *check_parse_setting(Checker *checker, const char *option, Setting *setting);
void check_at_run(Checker *checker, Node *holds, bf_check report, Node *first, Node *second);
void check_relation(Checker *checker, enum bf_relation relation, Node *left, Node *right, const char *text);
void check_capacity(Checker *checker, Node *extent, Node *capacity); /* where its proof might not hold */
Shape check_new_shape(Checker *checker, Location location, int rank, Node *const extent[2]);

/* recover.c */
typedef void StatementChecker(Checker *checker, const Stmt *statement);
void check_and_go_on(Checker *checker, StatementChecker *check, const Stmt *statement);
_Noreturn void check_abandon(Checker *checker); /* the statement, whose error has been reported */
bool value_is_spoilt(Value value);
void variable_spoil(Checker *checker, const char *name);

/* writes.c: sets of names */
typedef struct Writes {
    Checker *checker;
    GHashTable *names;
    GHashTable *in_part;
    GHashTable *assigned;         /* for certain, and as a whole */
    GHashTable *given_to_unknown; /* arguments of a function that is not known */
    GPtrArray *nested_defs;
} Writes;

Writes writes_of(Checker *checker, const Stmt *statement);

/* scope.c */
typedef enum NameKind { NAME_OF_VALUE, NAME_OF_FUNCTION, NAME_OF_TYPE } NameKind;
GPtrArray *scope_names(Checker *checker, NameKind kind); /* all that are in sight, but for built-in types */
/* What to add to the error about a name that is not known; it may be empty. */
const char *unknown_name_hint(Checker *checker, const char *name, NameKind kind);
ModuleScope *scope_of_module(Checker *checker, const Module *module);
Frame *frame_push(Checker *checker, const Closure *closure, Location call_location);
void frame_pop(Checker *checker);
Variable *variable_find(const Checker *checker, const char *name);
Variable *variable_add(Checker *checker, const char *name);
Value scope_read(Checker *checker, Location location, const char *name);
bool scope_has_value(Checker *checker, Location location, const char *name);
const Closure *scope_find_function(Checker *checker, Location location, const char *name);
const Enumeration *scope_find_enumeration(Checker *checker, Location location, const char *name);
const Closure *scope_capture(Checker *checker, const Function *function);

/* type.c */
Type type_resolve_kind(Checker *checker, const TypeSyntax *syntax);
Type type_resolve(Checker *checker, const TypeSyntax *syntax);
Type type_resolve_for(Checker *checker, const TypeSyntax *syntax, Form argument);
void shape_match(Checker *checker, Location location, const Shape *have, const Shape *want,
                 const char *context);
Type type_of(Checker *checker, Value value);
const char *type_text(Checker *checker, Type type);
const char *value_text(Checker *checker, Value value);
Node *value_convert(Checker *checker, Location location, Value value, bf_type type);
Node *value_conform(Checker *checker, Location location, Node *array, const Shape *shape,
                    const char *context);

/* `what` names the receiver in messages. A scalar fills an array only if `fills`. */
Value value_coerce(Checker *checker, Location location, Value value, Type type, const char *what, bool fills);

static inline Value value_of(Node *node) {
    return (Value){.kind = VALUE_DATA, .node = node};
}

static inline int value_rank(Value value) {
    return value.kind == VALUE_DATA ? value.node->shape.rank : -1;
}

static inline bool value_is_linear(Value value) {
    return value.kind == VALUE_OPERATOR || value_rank(value) == 2;
}

static inline bool value_is_column(Value value) {
    return value_rank(value) == 1 && !value.is_row;
}

/* qualifier.c */
const GPtrArray *qualifier_band(Checker *checker, const TypeSyntax *syntax); /* kl and ku, or NULL */

/* An argument that has all the structure that the qualifiers ask for keeps its own form. */
void qualifier_resolve(Checker *checker, const TypeSyntax *syntax, Type *type, Form argument);

/* form.c. These leave scalars and vectors as they are. */
Form form_of(const Checker *checker, Node *node);
Node *form_store(Checker *checker, Form form, Node *matrix); /* adds no node if it has that form */
Node *form_expand(Checker *checker, Form form, Node *stored);
Node *form_apply(Checker *checker, Form form, Node *matrix);

Node *form_band(Checker *checker, Node *matrix, Node *below, Node *above);
Node *form_mirrored(Checker *checker, Form form, Node *stored); /* conjugated if need be, not transposed */
Node *form_diagonal(Checker *checker, Form form, Node *stored);
Form form_triangle(Checker *checker, Form form, bool is_upper);
Form form_off_diagonal(Checker *checker, Form form); /* of a half */
bool form_is_half(Form form);
bool form_is_within(Form inner, Form outer);
bool forms_equal(Form a, Form b);

static inline bool form_is_plain(Form form) {
    return forms_equal(form, (Form){0});
}

/* dense.c */
Node *dense_product(Checker *checker, Location location, Node *matrix, Node *vector);
Node *dense_triangle(Checker *checker, Node *matrix, bool is_upper);
Node *dense_unit(Checker *checker, Node *matrix);
Value dense_solve(Checker *checker, Location location, Value left, Value right);

/* expression.c */
Value check_expression(Checker *checker, const Expr *expr);
Value check_data(Checker *checker, const Expr *expr);
Node *check_scalar(Checker *checker, const Expr *expr, bf_type type, const char *what);
Value check_binary(Checker *checker, Location location, Sign sign, Value left, Value right);

/* elementwise.c */
Value elementwise(Checker *checker, Location location, const char *spelling, Op op, Value *operands);

/* complex.c */
bool op_takes_complex(Op op);
Value complex_part(Checker *checker, Op part, Value number);
Value complex_conjugate(Checker *checker, Location location, Value value);

/* Refuses to drop an imaginary part. */
void complex_check_narrowing(Checker *checker, Location location, Value value, Type type, const char *what);

/* product.c */
Value check_product(Checker *checker, Location location, Value left, Value right);
Value check_product_chain(Checker *checker, Value leftmost, const GPtrArray *products);

/* linear.c: operators. Most of these take a dense matrix too. */
Value linear_apply(Checker *checker, Location location, Value map, Value vector);
Value linear_compose(Checker *checker, Location location, Value left, Value right);
Value linear_combine(Checker *checker, Location location, Sign sign, Value left, Value right);
Value linear_transpose(Checker *checker, Location location, Value value);
Value linear_conjugate(Checker *checker, Location location, const Operator *linear);
Value linear_diagonal(Checker *checker, Location location, Value value);
Value linear_from_port(Checker *checker, Port *port);
Value linear_with_values(Checker *checker, Location location, Value matrix, Value values);
Value linear_from_functions(Checker *checker, Location location, Value apply, Value adjoint, Value diagonal);
Value linear_from_stencil(Checker *checker, Location location, const Stencil *stencil, const Shape *vectors);
Value linear_convert(Checker *checker, Location location, Value value, bf_type type);
Value linear_to_matrix(Checker *checker, Location location, Value value);
/* The part of an operator that the window shows, as dense numbers; no value if it can only be applied. */
Value linear_part(Checker *checker, Location location, Value value, Window window, Shape shape);
Type linear_type(const Operator *linear);

/* columns.c: `map` times a dense matrix, stored. */
Value columns_apply(Checker *checker, Location location, Value map, Node *matrix);

/* stencil.c. `boundary` may be NULL. */
Value stencil_make(Checker *checker, Location location, const Expr *grid, const Expr *offsets,
                   const Expr *coefficients, const Expr *boundary);
Value stencil_apply(Checker *checker, Location location, const Stencil *stencil, bool transposed,
                    Value vector);
Value stencil_diagonal(Checker *checker, Location location, const Stencil *stencil);

/* subscript.c */
typedef struct Range {
    Node *first, *step;
    Node *count; /* negative if the range is backwards, and so empty */
    Node *low, *high;
} Range;

/* A variable, or part of one, that is written. */
typedef struct Place {
    Location location;
    const char *name, *text;
    Variable *variable; /* NULL until the first write makes it */
    bool is_part;
    Window window;
    Shape shape;
} Place;

Range check_range(Checker *checker, const Expr *range, Node *default_high);
Value check_subscript(Checker *checker, const Expr *expr, Value source);
Place place_find(Checker *checker, const Expr *target, const char *why_written);
Type place_type(const Place *place);
Value place_read(Checker *checker, const Place *place);
void place_write(Checker *checker, const Place *place, Value value);
void variable_start_at_zero(Checker *checker, Location location, Variable *variable);

/* builtin.c */
bool builtin_exists(const char *name);
void builtin_list(GPtrArray *names, NameKind kind);
Value builtin_call(Checker *checker, const Expr *expr);
Value builtin_constant(Checker *checker, const char *name);

/* call.c */
Value check_call(Checker *checker, const Expr *call);
Value call_with_values(Checker *checker, Location location, const Closure *closure, const Value *values,
                       guint count);

/* For each of `names`, the argument of `call` that it is given, or NULL. */
const Expr **call_match(Checker *checker, const Expr *call, const GPtrArray *names);

/* signature.c */
Variable *parameter_declare(Checker *checker, const Parameter *parameter);
/* `form` is that of the value, or of the variable that a written parameter stands for. */
void parameter_bind(Checker *checker, const Parameter *parameter, Value value, Form form, Location location);
void parameter_infer_sizes(Checker *checker, const Parameter *parameter, const Shape *shape, bool solve);
GPtrArray *parameter_unknown_sizes(Checker *checker, const Expr *size);
void size_define(Checker *checker, const char *name, Node *value);

/* statement.c */
void check_statements(Checker *checker, const GPtrArray *statements);
void check_body(Checker *checker, Junction *exit);

/* loop.c */
void check_loop(Checker *checker, const Stmt *statement);
void loop_repeat(Checker *checker);
bool statements_have_loop(const GPtrArray *statements);

/* flow.c */
Junction flow_open(Checker *checker, NodeKind kind, Node *condition);
void flow_enter(Checker *checker, Junction *junction);
void flow_jump(Checker *checker, Junction *junction, Value result);
Value flow_join(Checker *checker, Junction *junction);
bool flow_variables_changed(const Checker *checker, const Junction *junction);

#endif
