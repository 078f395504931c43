#include "emit/emit.h"

void print_plain(GString *out, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(out, g_unichar_isprint(g_utf8_get_char(at)) ? g_utf8_get_char(at) : ' ');
}

void print_comment(GString *out, int indent, const char *text) {
    g_string_append_printf(out, "%*s// ", indent, "");
    print_plain(out, text);
    while (out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    const bool splices_lines =
        out->str[out->len - 1] == '\\' || g_str_has_suffix(out->str + out->len - MIN(out->len, 3), "?\?/");
    g_string_append(out, splices_lines ? " .\n" : "\n");
}

void print_string(GString *out, const char *text) {
    if (!text) {
        g_string_append(out, "NULL");
        return;
    }
    g_autofree char *escaped = g_strescape(text, NULL);
    g_autoptr(GString) literal = g_string_new(escaped);
    g_string_replace(literal, "?", "\\?", 0);
    g_string_append_printf(out, "\"%s\"", literal->str);
}

/* It ends up in PTX, whose assembler knows no escaped quote. */
void print_file_name(GString *out, const char *file) {
    g_autoptr(GString) name = g_string_new(NULL);
    print_plain(name, file);
    print_string(out, g_strdelimit(name->str, "\"\\", '_'));
}

void print_line_directive(GString *out, int line, const char *file) {
    g_string_append_printf(out, "#line %d ", line);
    print_file_name(out, file);
    g_string_append_c(out, '\n');
}
