/* Spells kernel IR as CUDA. */
#include "data/number.h"
#include "emit/emit.h"

#include <math.h>
#include <string.h>

enum {
    INDENT = 4,
    PRECEDENCE_CHOICE = 1,
    PRECEDENCE_COMPARISON = 4,
    PRECEDENCE_PREFIX = 7,
    PRECEDENCE_POSTFIX
};

static const char *element_spelling(bf_type type) {
    static const char *const spellings[] = {[BF_F64] = "double",
                                            [BF_F32] = "float",
                                            [BF_INT] = "long long",
                                            [BF_BOOL] = "bool",
                                            [BF_ENUM] = "int",
                                            [BF_C64] = "bf_complex<double>",
                                            [BF_C32] = "bf_complex<float>"};
    return spellings[type];
}

void cuda_print_declarator(GString *out, IrType type, bool is_const, const char *name) {
    const bool is_pointer = type.kind == IR_POINTER || type.kind == IR_CONST_POINTER;
    g_string_append(out, type.kind == IR_CONST_POINTER || (is_const && !is_pointer) ? "const " : "");
    if (type.kind == IR_RECORD_OF_TYPE)
        g_string_append_printf(out, "%s<%s>", type.record, element_spelling(type.element));
    else
        g_string_append(out, type.record              ? type.record
                             : type.kind == IR_INT32  ? "int"
                             : type.kind == IR_UINT32 ? "unsigned"
                                                      : element_spelling(type.element));
    g_string_append_printf(out, " %s%s", !is_pointer ? "" : is_const ? "*const " : "*", name);
}

static void print_real(GString *out, bf_type type, long double value) {
    if (!isfinite(value)) {
        g_string_append_printf(out, "%s<%s>()",
                               isnan(value) ? "bf_nan"
                               : value < 0  ? "-bf_infinity"
                                            : "bf_infinity",
                               element_spelling(type));
        return;
    }
    const size_t start = out->len;
    number_append(out, type, value);
    g_string_append_printf(out, "%s%s", strpbrk(out->str + start, ".e") ? "" : ".0",
                           type == BF_F32 ? "f" : "");
}

/* Beside a variable of its type a small int needs no suffix. */
static void print_constant(GString *out, const IrExpr *constant, bool stands_alone) {
    const bf_type type = constant->type.kind == IR_VALUE ? constant->type.element : BF_ENUM;
    if (type_is_real(type))
        print_real(out, type, constant->value);
    else if (constant->value == INT64_MIN)
        g_string_append(out, "BF_LEAST_INT");
    else
        number_append(out, type, constant->value);
    if (type == BF_INT && constant->value != INT64_MIN &&
        (stands_alone || fabsl(constant->value) > INT32_MAX))
        g_string_append(out, "LL");
    if (constant->name)
        g_string_append_printf(out, " /* %s */", constant->name);
}

static int precedence(const IrExpr *expr) {
    if (expr->kind == IR_CONSTANT && signbit(expr->value))
        return PRECEDENCE_PREFIX;
    if (expr->kind != IR_OP)
        return PRECEDENCE_POSTFIX;
    switch (expr->op) {
    case OP_WHERE: return PRECEDENCE_CHOICE;
    case OP_OR:
    case OP_AND: return PRECEDENCE_COMPARISON - 1;
    case OP_ADD:
    case OP_SUBTRACT: return PRECEDENCE_COMPARISON + 1;
    case OP_MULTIPLY:
    case OP_REMAINDER:
    case OP_DIVIDE: return PRECEDENCE_COMPARISON + 2;
    case OP_NEGATE:
    case OP_NOT:
    case OP_CONVERT: return PRECEDENCE_PREFIX;
    default: return op_compares(expr->op) ? PRECEDENCE_COMPARISON : PRECEDENCE_POSTFIX;
    }
}

static void print_expr(GString *out, const IrExpr *expr);

static void print_operand(GString *out, const IrExpr *operand, int least_precedence, bool stands_alone) {
    const bool bracket = precedence(operand) < least_precedence;
    g_string_append(out, bracket ? "(" : "");
    if (operand->kind == IR_CONSTANT)
        print_constant(out, operand, stands_alone);
    else
        print_expr(out, operand);
    g_string_append(out, bracket ? ")" : "");
}

static void print_call(GString *out, const char *prefix, const char *name, const IrExpr *call) {
    g_string_append_printf(out, "%s%s(", prefix, name);
    for (int i = 0; i < call->count; i++) {
        g_string_append(out, i ? ", " : "");
        print_operand(out, call->operands[i], 0, call->count == 1 || i == 0);
    }
    g_string_append_c(out, ')');
}

static void print_operation(GString *out, const IrExpr *expr) {
    const OpInfo *info = op_info(expr->op);
    IrExpr *const *operands = expr->operands;
    const int own = precedence(expr);
    if (expr->op == OP_CONVERT && !ir_truncates(expr)) {
        g_string_append_printf(
            out, "(%s)", expr->type.kind == IR_UINT32 ? "unsigned" : element_spelling(expr->type.element));
        print_operand(out, operands[0], own, false);
    } else if (!info->symbol) {
        print_call(out, "bf_", expr->op == OP_CONVERT ? "truncate" : info->spelling, expr);
    } else if (info->arity == 1) {
        g_string_append(out, info->symbol);
        print_operand(out, operands[0], PRECEDENCE_POSTFIX, true);
    } else if (info->arity == 2) {
        const bool chains =
            !op_compares(expr->op) && (own != PRECEDENCE_COMPARISON - 1 || operands[0]->op == expr->op);
        print_operand(out, operands[0], own + !chains, operands[1]->kind == IR_CONSTANT);
        g_string_append_printf(out, " %s ", info->symbol);
        print_operand(out, operands[1], own + 1, false);
    } else {
        print_operand(out, operands[0], own + 1, false);
        g_string_append(out, " ? ");
        print_operand(out, operands[1], own + 1, true);
        g_string_append(out, " : ");
        print_operand(out, operands[2], own, true);
    }
}

static void print_parameter(GString *out, const char *before, const IrVariable *parameter,
                            const IrExpr *body) {
    g_string_append(out, before);
    cuda_print_declarator(out, parameter->type, false, ir_mentions(body, parameter) ? parameter->name : "");
}

static void print_expr(GString *out, const IrExpr *expr) {
    switch (expr->kind) {
    case IR_CONSTANT: print_constant(out, expr, false); break;
    case IR_VARIABLE: g_string_append(out, expr->variable->name); break;
    case IR_ARGUMENT: g_string_append_printf(out, "args.%s", expr->field->name); break;
    case IR_FRAME: g_string_append_printf(out, "frame->%s", expr->field->name); break;
    case IR_OP: print_operation(out, expr); break;
    case IR_CALL: print_call(out, "", expr->name, expr); break;
    case IR_MEMBER:
        print_expr(out, expr->operands[0]);
        g_string_append_printf(out, ".%s", expr->name);
        break;
    case IR_ELEMENT:
        print_expr(out, expr->operands[0]);
        g_string_append_c(out, '[');
        print_expr(out, expr->operands[1]);
        g_string_append_c(out, ']');
        break;
    case IR_FUNCTION:
        print_parameter(out, "[&](", expr->variable, expr->operands[0]);
        if (expr->second)
            print_parameter(out, ", ", expr->second, expr->operands[0]);
        g_string_append(out, ") { return ");
        print_expr(out, expr->operands[0]);
        g_string_append(out, "; }");
        break;
    }
}

static void print_after(GString *out, const char *before, const IrExpr *expr) {
    g_string_append(out, before);
    print_expr(out, expr);
}

/* What starts each line of a statement. */
typedef struct Margin {
    int indent;
    const Location *location; /* for a #line, or NULL */
    Arena *arena;
} Margin;

/* The compiler counts on from a #line, so each line of code needs its own. */
static void start_line(GString *out, Margin margin) {
    if (margin.location)
        print_line_directive(out, location_line(*margin.location),
                             location_file(margin.arena, *margin.location));
    g_string_append_printf(out, "%*s", margin.indent, "");
}

static Margin indented(Margin margin, int levels) {
    margin.indent += levels * INDENT;
    return margin;
}

static void print_block(GString *out, const GPtrArray *block, Margin margin);

static void print_braced(GString *out, const char *before, const GPtrArray *block, Margin margin) {
    g_string_append_printf(out, "%s{\n", before);
    print_block(out, block, indented(margin, 1));
    start_line(out, margin);
    g_string_append_c(out, '}');
}

static void print_declaration(GString *out, const IrStmt *statement) {
    const IrVariable *variable = statement->variable;
    cuda_print_declarator(out, variable->type, statement->value && !variable->is_assigned, variable->name);
    if (variable->length)
        g_string_append_printf(out, "[%d]", variable->length);
    if (statement->value)
        print_after(out, " = ", statement->value);
    g_string_append_c(out, ';');
}

static void print_for(GString *out, const IrStmt *loop, Margin margin) {
    const char *counter = loop->variable->name;
    if (loop->unrolled)
        g_string_append(out, "BF_UNROLL\n");
    else
        g_string_append_printf(out, "BF_UNROLL_BY(%d)\n", MAX(loop->batch, 1));
    start_line(out, margin);
    g_string_append(out, "for (");
    cuda_print_declarator(out, loop->variable->type, false, counter);
    print_after(out, " = ", loop->value);
    g_string_append_printf(out, "; %s", counter);
    print_after(out, " < ", loop->limit);
    g_string_append_printf(out, "; %s", counter);
    if (loop->step->kind == IR_CONSTANT && loop->step->value == 1)
        g_string_append(out, "++");
    else
        print_after(out, " += ", loop->step);
    print_braced(out, ") ", loop->body, margin);
}

static void print_statement(GString *out, const IrStmt *statement, Margin margin) {
    switch (statement->kind) {
    case IR_DECLARE: print_declaration(out, statement); break;
    case IR_ASSIGN:
    case IR_EVALUATE:
        if (statement->target)
            print_expr(out, statement->target);
        print_after(out, statement->target ? " = " : "", statement->value);
        g_string_append_c(out, ';');
        break;
    case IR_IF:
        print_after(out, "if (", statement->value);
        print_braced(out, ") ", statement->body, margin);
        if (statement->otherwise->len)
            print_braced(out, " else ", statement->otherwise, margin);
        break;
    case IR_FOR: print_for(out, statement, margin); break;
    case IR_LOOP: print_braced(out, "while (true) ", statement->body, margin); break;
    case IR_SCOPE:
        print_braced(out, "", statement->body, margin);
        if (statement->text) {
            g_string_append_c(out, '\n');
            start_line(out, indented(margin, -1));
            g_string_append_printf(out, "%s:;", statement->text);
        }
        break;
    case IR_BREAK: g_string_append(out, "break;"); break;
    case IR_CONTINUE: g_string_append(out, "continue;"); break;
    case IR_GOTO: g_string_append_printf(out, "goto %s;", statement->text); break;
    default: g_string_append(out, "return;"); break;
    }
}

static void print_block(GString *out, const GPtrArray *block, Margin margin) {
    bool after_code = false;
    FOR_EACH (IrStmt, statement, block) {
        if (statement->kind == IR_COMMENT) {
            g_string_append(out, after_code ? "\n" : "");
            print_comment(out, margin.indent, statement->text);
        } else {
            Margin own = margin;
            own.location = margin.location && statement->location ? statement->location : margin.location;
            start_line(out, own);
            print_statement(out, statement, own);
            g_string_append_c(out, '\n');
        }
        after_code = statement->kind != IR_COMMENT;
    }
}

static void print_structure(GString *out, const IrStructure *structure) {
    if (structure->fields->len == 0)
        return;
    g_string_append_printf(out, "\nstruct alignas(8) %s {\n", structure->name);
    FOR_EACH (IrField, field, structure->fields) {
        g_string_append_printf(out, "%*s", INDENT, "");
        cuda_print_declarator(out, field->type, false, field->name);
        g_string_append(out, ";\n");
    }
    g_string_append_printf(out,
                           "};\nstatic_assert(sizeof(%s) == %d, \"the tables below assume this layout\");\n",
                           structure->name, structure->bytes);
}

void cuda_print(GString *out, const DeviceCode *code, bool has_line_info) {
    const Graph *graph = code->schedule->graph;
    const Margin margin = {0, has_line_info ? &graph->location : NULL, graph->arena};
    print_structure(out, &code->arguments);
    print_structure(out, &code->frame);
    FOR_EACH (IrKernel, kernel, code->kernels) {
        g_string_append_c(out, '\n');
        start_line(out, margin);
        g_string_append_printf(
            out, "extern \"C\" __global__ void __launch_bounds__(%d) %s(BF_ARGUMENTS(%s) args) {\n",
            kernel->most_threads, kernel->name, code->arguments.name);
        if (code->frame.fields->len) {
            start_line(out, indented(margin, 1));
            g_string_append_printf(
                out, "[[maybe_unused]] auto *const frame = static_cast<%s *>(args.launch.frame);\n",
                code->frame.name);
        }
        if (code->uses_f32) {
            start_line(out, indented(margin, 1));
            g_string_append(out, "bf_require_exact_f32();\n");
        }
        print_block(out, kernel->body, indented(margin, 1));
        start_line(out, margin);
        g_string_append(out, "}\n");
    }
}
