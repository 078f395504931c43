/* Helpers are templates, so the printer asks for an instance: a function that evaluates one C++ expression on
   operands of given types. Its name is a hash of its text. It takes scalars by value and all else by
   reference. The type of a record that it gives is spelled as the decltype of the expression, so the printer
   needs to know nothing of any helper. */
#include "ptx/printer.h"

enum { NAME_DIGITS = 24, SLOT_BYTES = 8 };

static bool is_function(Value value) {
    return !value.type;
}

static const char *callback_text(Printer *printer, const IrExpr *function, guint number) {
    return arena_printf(printer->arena, "bf_callback<%u, %s, int%s>()", number,
                        value_of_type(printer, function->operands[0]->type).type,
                        function->second ? ", int" : "");
}

/* The pattern on an instance's parameters, or on values that only have their types. */
static const char *expression_text(Printer *printer, const char *pattern, const Value *operands, int count,
                                   bool has_parameters) {
    Arena *arena = printer->arena;
    GString *text = g_string_append(arena_text(arena), pattern);
    guint callbacks = 0;
    for (int i = 0; i < count; i++)
        callbacks += operands[i].functions ? operands[i].functions->len : 0;
    for (int i = count - 1; i >= 0; i--) { /* so that $1 is not taken for the start of $10 */
        callbacks -= operands[i].functions ? operands[i].functions->len : 0;
        g_string_replace(text, arena_printf(arena, "$%d", i),
                         is_function(operands[i])
                             ? callback_text(printer, operands[i].functions->pdata[0], callbacks)
                         : has_parameters ? arena_printf(arena, "a%d", i)
                                          : arena_printf(arena, "bf_some<%s>()", operands[i].type),
                         0);
    }
    return text->str;
}

/* All that follows its name. */
static const char *instance_text(Printer *printer, const char *pattern, Value result, const Value *operands,
                                 int count) {
    GString *text = g_string_append(arena_text(printer->arena), "(");
    for (int i = 0; i < count; i++)
        if (!is_function(operands[i]))
            g_string_append_printf(text, "%s%s %sa%d", text->len > 1 ? ", " : "", operands[i].type,
                                   operands[i].scalar ? "const " : "&", i);
    const char *expression = expression_text(printer, pattern, operands, count, true);
    if (!result.type)
        g_string_append_printf(text, ") { return %s; }\n", expression);
    else if (g_str_equal(result.type, "void"))
        g_string_append_printf(text, ") { %s; }\n", expression);
    else
        g_string_append_printf(text, ") { return bf_exactly<%s>::of(%s); }\n", result.type, expression);
    return text->str;
}

static const PtxCode *find_instance(Printer *printer, const char *text) {
    PtxModule *module = printer->module;
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_autofree char *name = g_strdup_printf("bf_%.*s", NAME_DIGITS, hash);
    const PtxCode *instance = function_named(module, name);
    if (!instance && !g_tree_lookup(module->missing, name))
        g_tree_insert(module->missing, arena_printf(module->arena, "%s", name),
                      arena_printf(module->arena, "extern \"C\" __device__ __attribute__((used)) auto %s%s",
                                   name, text));
    return instance;
}

/* A bool takes four bytes there. */
static Operand parameter_for(Printer *printer, Value operand) {
    const Operand object = ptx_new_object(printer->code, SLOT_BYTES, SLOT_BYTES);
    const Value passed = !operand.scalar ? value_of_scalar(SCALAR_POINTER, operand.operand)
                         : operand.scalar == SCALAR_BOOL
                             ? value_as(printer, operand, value_of_number(SCALAR_INT32, 0))
                             : value_as(printer, operand, operand);
    PTX_ADD(printer->code,
            opcode_of("st.param.%c%d", scalar_type(passed.scalar).kind, scalar_type(passed.scalar).bits),
            ptx_address(object, 0), passed.operand);
    return object;
}

Value apply(Printer *printer, const char *pattern, Value result, const Value *operands, int count) {
    Arena *arena = printer->arena;
    const PtxCode *instance =
        find_instance(printer, instance_text(printer, pattern, result, operands, count));
    const Object returned = instance ? ptx_object(instance, RESULT_OBJECT) : (Object){0};
    Operand *objects = ARENA_ARRAY(arena, Operand, 1 + count);
    objects[RESULT_OBJECT] = ptx_new_object(printer->code, returned.bytes, returned.alignment);
    GPtrArray *callbacks = arena_list(arena);
    for (int i = 0, passed = 0; i < count; i++) {
        if (!is_function(operands[i]))
            objects[++passed] = parameter_for(printer, operands[i]);
        if (operands[i].functions)
            g_ptr_array_extend(callbacks, operands[i].functions, NULL, NULL);
    }
    if (instance) {
        splice(printer, instance, objects, callbacks);
    } else { /* what these need is built along with it */
        FOR_EACH (IrExpr, function, callbacks)
            print_function(printer, function,
                           (Value[]){value_of_number(SCALAR_INT32, 0), value_of_number(SCALAR_INT32, 0)});
    }
    if (g_strcmp0(result.type, "void") == 0)
        return result;
    result.functions = !result.type && callbacks->len ? callbacks : NULL;
    if (!result.type)
        result.type =
            arena_printf(arena, "decltype(%s)", expression_text(printer, pattern, operands, count, false));
    result.bytes = returned.bytes;
    result = value_at(printer, result, objects[RESULT_OBJECT], 0);
    return value_as(printer, result, result);
}
