/* Puts a function's code in the place of a call, with registers, labels and objects of its own. */
#include "ptx/printer.h"
#include "ptx/read.h"

#include <stdlib.h>
#include <string.h>

/* As C++ mangles it. The callback's number follows. */
static const char CALLBACK_PREFIX[] = "_Z12bf_call_backILi";

const PtxCode *function_named(PtxModule *module, const char *name) {
    PtxCode *function = g_hash_table_lookup(module->functions, name);
    const char *text = function || module->error ? NULL : helpers_find_function(module->helpers, name);
    if (text && (function = ptx_read_function(module->arena, text, &module->error)))
        g_hash_table_insert(module->functions, arena_printf(module->arena, "%s", name), function);
    return function;
}

static void call_back(Printer *printer, const IrExpr *function, const Operand *objects) {
    Value indices[2];
    for (int i = 0; i < 1 + (function->second != NULL); i++)
        indices[i] = value_at(printer, value_of_number(SCALAR_INT32, 0), objects[1 + i], 0);
    const Value result =
        value_at(printer, value_of_type(printer, function->operands[0]->type), objects[RESULT_OBJECT], 0);
    value_assign(printer, result, print_function(printer, function, indices));
}

static void splice_call(Printer *printer, const Instruction *call, const GPtrArray *callbacks) {
    const char *name = call->operands[1].kind == OPERAND_NAME ? g_quark_to_string(call->operands[1].id) : "";
    Operand objects[MOST_OPERANDS] = {call->operands[0]};
    memcpy(objects + 1, call->operands + 2, (call->count - 2) * sizeof *objects);
    const PtxCode *function = function_named(printer->module, name);
    if (function)
        splice(printer, function, objects, callbacks);
    else if (g_str_has_prefix(name, CALLBACK_PREFIX))
        call_back(printer, callbacks->pdata[strtol(name + strlen(CALLBACK_PREFIX), NULL, 10)], objects);
    else if (!printer->module->error)
        g_set_error(&printer->module->error, SCRIPT_ERROR, SCRIPT_ERROR_PLAIN,
                    "a device helper calls '%s', which has no PTX", name);
}

typedef struct Renaming {
    int first_register, first_label, first_object;
    const Operand *objects;
    int given_objects;
} Renaming;

static void rename_operand(Operand *operand, const Renaming *renaming) {
    if (operand->kind == OPERAND_REGISTER)
        operand->id += renaming->first_register;
    else if (operand->kind == OPERAND_LABEL)
        operand->id += renaming->first_label;
    else if (operand->kind == OPERAND_OBJECT)
        operand->id = operand->id < renaming->given_objects ? renaming->objects[operand->id].id
                                                            : operand->id + renaming->first_object;
}

void splice(Printer *printer, const PtxCode *function, const Operand *objects, const GPtrArray *callbacks) {
    PtxCode *code = printer->code;
    const Renaming renaming = {(int)code->register_bits->len, code->label_count, (int)code->objects->len,
                               objects, 1 + function->parameter_count};
    g_array_append_vals(code->register_bits, function->register_bits->data, function->register_bits->len);
    g_array_append_vals(code->objects, function->objects->data, function->objects->len);
    code->label_count += function->label_count;
    const Operand end = ptx_new_label(code);
    bool returns_early = false;
    for (guint at = 0; at < function->instructions->len; at++) {
        Instruction instruction = *ptx_instruction(function, at);
        rename_operand(&instruction.guard, &renaming);
        for (int i = 0; i < instruction.count; i++)
            rename_operand(&instruction.operands[i], &renaming);
        if (instruction.opcode->verb == VERB_call) {
            splice_call(printer, &instruction, callbacks);
        } else if (instruction.opcode->verb != VERB_ret) {
            g_array_append_val(code->instructions, instruction);
        } else if (at + 1 < function->instructions->len) {
            ptx_jump(code, end)->guard = instruction.guard;
            returns_early = true;
        }
    }
    if (returns_early)
        ptx_place_label(code, end);
}
