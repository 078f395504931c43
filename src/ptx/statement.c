/* Statements. ptxas unrolls no loop on request, so they are written out here. */
#include "ptx/printer.h"

static void bind(Printer *printer, IrVariable *variable, Value value) {
    g_hash_table_insert(printer->variables, variable, arena_copy(printer->arena, &value, sizeof value));
}

static Value new_array(Printer *printer, Value element, int length) {
    const Value first = element.scalar ? element : value_new(printer, element);
    const int bytes = element.scalar ? scalar_bytes(element.scalar) : first.bytes;
    const Value like = {.type = arena_printf(printer->arena, "bf_array<%s, %d>", element.type, length),
                        .bytes = bytes};
    const Value array =
        value_at(printer, like, ptx_new_object(printer->code, bytes * length, 2 * sizeof(double)), 0);
    for (int i = 0; !element.scalar && i < length; i++)
        value_assign(printer, value_at(printer, element, array.operand, i * bytes), first);
    return array;
}

static Value declared(Printer *printer, const IrVariable *variable, const IrExpr *initial) {
    const Value type = value_of_type(printer, variable->type);
    if (!initial)
        return variable->length ? new_array(printer, type, variable->length) : value_new(printer, type);
    const Value value = value_as(printer, print_value(printer, initial), type);
    if (value.scalar && (variable->is_assigned || !operand_is_number(value.operand))) {
        const Value own = value_new(printer, value);
        value_assign(printer, own, value);
        return own;
    }
    /* What a helper gave is nobody else's, and an argument never changes. */
    const bool is_own = value.scalar || !value.type || initial->kind == IR_CALL ||
                        (initial->kind == IR_ARGUMENT && !variable->is_assigned);
    return is_own ? value : apply(printer, "$0", (Value){.type = value.type}, &value, 1);
}

static void print_turn(Printer *printer, const GPtrArray *body, Operand end, const Location *location) {
    const Printer outer = *printer;
    printer->break_label = end;
    printer->continue_label = ptx_new_label(printer->code);
    print_statements(printer, body, location);
    ptx_place_label(printer->code, printer->continue_label);
    *printer = outer;
}

static void start_loop(PtxCode *code, Operand head) {
    ptx_place_label(code, head);
    PTX_ADD(code, opcode_of(".pragma"), ptx_name("\"nounroll\""));
}

/* Jumps to `end` unless so many turns are left. */
static void require_turns(Printer *printer, const IrStmt *loop, Value counter, int turns, Operand end) {
    Value last = counter;
    if (turns > 1)
        last = print_arithmetic(printer, OP_ADD, counter,
                                print_arithmetic(printer, OP_MULTIPLY, print_value(printer, loop->step),
                                                 value_of_number(SCALAR_INT64, turns - 1)));
    print_jump_unless(printer, print_arithmetic(printer, OP_LESS, last, print_beside(printer, loop->limit)),
                      end);
}

/* The test is at the bottom too, where ptxas expects it. */
static void print_batches(Printer *printer, const IrStmt *loop, Value counter, int batch, Operand end,
                          const Location *location) {
    PtxCode *code = printer->code;
    const Operand head = ptx_new_label(code);
    const Operand rest = ptx_new_label(code);
    require_turns(printer, loop, counter, batch, rest);
    start_loop(code, head);
    for (int turn = 0; turn < batch; turn++) {
        print_turn(printer, loop->body, end, location);
        value_assign(printer, counter,
                     print_arithmetic(printer, OP_ADD, counter, print_beside(printer, loop->step)));
    }
    require_turns(printer, loop, counter, batch, rest);
    ptx_jump(code, head);
    ptx_place_label(code, rest);
}

static void print_for(Printer *printer, const IrStmt *loop, const Location *location) {
    const Value type = value_of_type(printer, loop->variable->type);
    const Operand end = ptx_new_label(printer->code);
    const bool is_counted = loop->limit->kind == IR_CONSTANT;
    if (loop->unrolled && loop->value->kind == IR_CONSTANT && loop->step->kind == IR_CONSTANT &&
        (is_counted || loop->most)) {
        const int64_t limit = is_counted ? (int64_t)loop->limit->value : loop->most;
        for (int64_t turn = (int64_t)loop->value->value; turn < limit; turn += (int64_t)loop->step->value) {
            bind(printer, loop->variable, value_of_number(type.scalar, turn));
            if (!is_counted)
                require_turns(printer, loop, value_of_number(type.scalar, turn), 1, end);
            print_turn(printer, loop->body, end, location);
        }
    } else {
        const Value counter = value_new(printer, type);
        value_assign(printer, counter, print_value(printer, loop->value));
        bind(printer, loop->variable, counter);
        if (loop->batch > 1)
            print_batches(printer, loop, counter, loop->batch, end, location);
        print_batches(printer, loop, counter, 1, end, location);
    }
    ptx_place_label(printer->code, end);
}

static void print_if(Printer *printer, const IrStmt *branch, const Location *location) {
    PtxCode *code = printer->code;
    const Operand otherwise = ptx_new_label(code);
    const Operand end = ptx_new_label(code);
    print_jump_unless(printer, print_value(printer, branch->value), otherwise);
    print_statements(printer, branch->body, location);
    ptx_jump(code, end);
    ptx_place_label(code, otherwise);
    print_statements(printer, branch->otherwise, location);
    ptx_place_label(code, end);
}

static void print_statement(Printer *printer, const IrStmt *statement, const Location *location) {
    PtxCode *code = printer->code;
    const Operand end = ptx_new_label(code);
    switch (statement->kind) {
    case IR_DECLARE:
        bind(printer, statement->variable, declared(printer, statement->variable, statement->value));
        break;
    case IR_ASSIGN: {
        const Value value = print_value(printer, statement->value);
        value_assign(printer, print_value(printer, statement->target), value);
        break;
    }
    case IR_EVALUATE: print_value(printer, statement->value); break;
    case IR_IF: print_if(printer, statement, location); break;
    case IR_FOR: print_for(printer, statement, location); break;
    case IR_LOOP: {
        const Operand head = ptx_new_label(code);
        start_loop(code, head);
        print_turn(printer, statement->body, end, location);
        ptx_jump(code, head);
        break;
    }
    case IR_SCOPE:
        if (statement->text)
            g_hash_table_insert(printer->labels, (char *)statement->text,
                                arena_copy(printer->arena, &end, sizeof end));
        print_statements(printer, statement->body, location);
        break;
    case IR_BREAK: ptx_jump(code, printer->break_label); break;
    case IR_CONTINUE: ptx_jump(code, printer->continue_label); break;
    case IR_GOTO: ptx_jump(code, *(Operand *)g_hash_table_lookup(printer->labels, statement->text)); break;
    case IR_RETURN: PTX_ADD(code, opcode_of("ret"), {0}); break;
    case IR_COMMENT: break;
    }
    if (statement->kind == IR_LOOP || statement->kind == IR_SCOPE)
        ptx_place_label(code, end);
}

static void print_location(Printer *printer, const Location *location) {
    GPtrArray *files = printer->module->files;
    guint file = 0;
    if (!g_ptr_array_find(files, location->source, &file)) {
        file = files->len;
        g_ptr_array_add(files, (Source *)location->source);
    }
    PTX_ADD(printer->code, opcode_of(".loc"), ptx_integer(file + 1), ptx_integer(location_line(*location)),
            ptx_integer(0));
}

void print_statements(Printer *printer, const GPtrArray *block, const Location *location) {
    g_autoptr(GPtrArray) hidden = g_ptr_array_new(); /* a variable, and what it stood for */
    FOR_EACH (IrStmt, statement, block) {
        const Location *own = location && statement->location ? statement->location : location;
        if (own && statement->kind != IR_COMMENT)
            print_location(printer, own);
        if (statement->variable) {
            g_ptr_array_add(hidden, statement->variable);
            g_ptr_array_add(hidden, g_hash_table_lookup(printer->variables, statement->variable));
        }
        print_statement(printer, statement, own);
    }
    for (guint at = hidden->len; at > 0; at -= 2)
        g_hash_table_insert(printer->variables, hidden->pdata[at - 2], hidden->pdata[at - 1]);
}
