/* Tells whether a profile is for this export, by what was written and not by what the compiler makes of it:
   so a profile outlasts an upgrade, a comment and a change of line ends. */
#include "tune/profile.h"

#include <string.h>

enum { HASH_DIGITS = 16 };

static void add_imports(GString *text, const Module *module, GPtrArray *seen) {
    FOR_EACH (Module, imported, module->imports)
        if (!imported->source->in_library && !list_contains(seen, imported)) {
            g_ptr_array_add(seen, imported);
            module_dump(text, imported);
            add_imports(text, imported, seen);
        }
}

static const char *script_hash(Arena *arena, const Script *script, const Function *function) {
    Module own = {.items = arena_list(arena)};
    FOR_EACH (Stmt, item, script->main->items)
        if (item->kind != STMT_DEF || !item->function->exported || item->function == function)
            g_ptr_array_add(own.items, item);
    GString *text = arena_text(arena);
    module_dump(text, &own);
    add_imports(text, script->main, arena_list(arena));
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
    return arena_printf(arena, "%.*s", HASH_DIGITS, hash);
}

static bool has_parameter(const Function *function, const char *name) {
    FOR_EACH (Parameter, parameter, function->parameters)
        if (g_str_equal(parameter->name, name))
            return true;
    return false;
}

static bool is_for_other_exports(Arena *arena, const Script *script, const Function *function,
                                 const char *name) {
    const GPtrArray *exports = script_exports(arena, script);
    FOR_EACH (Function, other, exports)
        if (has_parameter(other, name))
            return !has_parameter(function, name);
    return false;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static const char *options_text(Arena *arena, const Script *script, const Function *function,
                                const CheckOptions *options) {
    const GPtrArray *lists[] = {options->bindings, options->defines};
    GPtrArray *words = arena_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (guint at = 0; lists[i] && at < lists[i]->len; at++) {
            const Setting *setting = lists[i]->pdata[at];
            GString *value = g_string_assign(arena_text(arena), setting->text);
            g_string_replace(value, " ", "", 0);
            if (!is_for_other_exports(arena, script, function, setting->name))
                g_ptr_array_add(
                    words, arena_printf(arena, " %s %s=%s", i ? "-D" : "--bind", setting->name, value->str));
        }
    g_ptr_array_sort(words, compare_texts);
    GString *text = arena_text(arena);
    g_string_printf(text, "--type %s", type_spelling(options->scalar_type));
    FOR_EACH (char, word, words)
        g_string_append(text, word);
    return arena_adopt(arena, g_utf8_make_valid(text->str, -1), g_free);
}

Subject subject_of(Arena *arena, const Script *script, const Function *function,
                   const CheckOptions *options) {
    return (Subject){function->name, options_text(arena, script, function, options),
                     script_hash(arena, script, function)};
}
