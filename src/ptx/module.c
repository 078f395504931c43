/* Puts a module together. */
#include "emit/emit.h"
#include "ptx/passes.h"
#include "ptx/printer.h"
#include "ptx/write.h"

#include <string.h>

static PtxCode *print_kernel(Arena *arena, PtxModule *module, const DeviceCode *code,
                             const IrKernel *kernel) {
    Printer printer = {.arena = arena,
                       .module = module,
                       .code = ptx_code_new(arena),
                       .variables = arena_table(arena, NULL, NULL),
                       .labels = arena_table(arena, g_str_hash, g_str_equal)};
    const Operand arguments = ptx_new_object(printer.code, code->arguments.bytes, sizeof(void *));
    printer.arguments = value_at(&printer, (Value){0}, arguments, 0);
    print_statements(&printer, kernel->body, module->files ? &code->schedule->graph->location : NULL);
    PTX_ADD(printer.code, opcode_of("ret"), {0});
    return printer.code;
}

static void note_data(PtxModule *module, const PtxCode *kernel, GPtrArray *data) {
    for (guint at = 0; at < kernel->instructions->len; at++) {
        const Instruction *instruction = ptx_instruction(kernel, at);
        for (const Operand *operand = instruction->operands;
             operand < instruction->operands + instruction->count; operand++) {
            const char *line = operand->kind == OPERAND_NAME
                                   ? helpers_find_data(module->helpers, g_quark_to_string(operand->id))
                                   : NULL;
            if (line && !g_ptr_array_find_with_equal_func(data, line, g_str_equal, NULL))
                g_ptr_array_add(data, (char *)line);
        }
    }
}

/* Without `out`, it only finds what is missing. */
static void print_kernels(PtxModule *module, const GPtrArray *codes, GString *out, GPtrArray *data) {
    FOR_EACH (DeviceCode, code, codes)
        FOR_EACH (IrKernel, kernel, code->kernels) {
            g_autoptr(Arena) scratch = arena_create();
            PtxCode *printed = print_kernel(scratch, module, code, kernel);
            if (!out || module->error || g_tree_nnodes(module->missing) > 0)
                continue;
            ptx_resolve(printed);
            ptx_reuse(printed);
            ptx_prune(printed);
            note_data(module, printed, data);
            ptx_write_kernel(out, printed, kernel->name, kernel->most_threads);
        }
}

static PtxModule module_new(Arena *arena, PtxHelpers *helpers) {
    return (PtxModule){
        .arena = arena,
        .helpers = helpers,
        .functions = arena_table(arena, g_str_hash, g_str_equal),
        .missing = arena_adopt(arena, g_tree_new((GCompareFunc)strcmp), (GDestroyNotify)g_tree_unref)};
}

static bool build_missing(PtxModule *module, GError **error) {
    if (module->error)
        g_propagate_error(error, module->error);
    return !module->error && helpers_build(module->helpers, module->missing, error);
}

bool ptx_prepare_helpers(PtxHelpers *helpers, const GPtrArray *codes, GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    PtxModule module = module_new(scratch, helpers);
    print_kernels(&module, codes, NULL, NULL);
    return build_missing(&module, error);
}

const char *ptx_print(Arena *arena, PtxHelpers *helpers, const GPtrArray *codes, bool has_line_info,
                      GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    PtxModule module = module_new(scratch, helpers);
    module.files = has_line_info ? arena_list(scratch) : NULL;
    GString *kernels = arena_text(scratch);
    GPtrArray *data = arena_list(scratch);
    print_kernels(&module, codes, kernels, data);
    if (module.error || g_tree_nnodes(module.missing) > 0)
        return build_missing(&module, error) ? ptx_print(arena, helpers, codes, has_line_info, error) : NULL;

    GString *out = arena_text(arena);
    helpers_print_module_start(helpers, out);
    FOR_EACH (char, line, data)
        g_string_append_printf(out, "%s\n", line);
    for (guint i = 0; has_line_info && i < module.files->len; i++) {
        g_string_append_printf(out, ".file %u ", i + 1);
        print_file_name(out, location_file(scratch, (Location){.source = module.files->pdata[i]}));
        g_string_append_c(out, '\n');
    }
    return g_string_append_len(out, kernels->str, (gssize)kernels->len)->str;
}
