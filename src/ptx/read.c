#include "ptx/read.h"

#include "support/source.h"

#include <stdlib.h>
#include <string.h>

static bool is_in_word(char letter) {
    return g_ascii_isalnum(letter) || (letter && strchr("_$%.", letter));
}

/* The word that ends at `end`. */
static char *word_before(Arena *arena, const char *end) {
    const char *start = end;
    while (is_in_word(start[-1]))
        start--;
    return arena_printf(arena, "%.*s", (int)(end - start), start);
}

PtxIndex *ptx_index_new(Arena *arena) {
    return ARENA_NEW(arena, PtxIndex, arena, arena_table(arena, g_str_hash, g_str_equal),
                     arena_table(arena, g_str_hash, g_str_equal), 0);
}

static void index_line(PtxIndex *index, const char *line) {
    static const char *const linkages[] = {".visible ", ".weak ", ".extern "};
    const char *rest = line;
    for (size_t i = 0; i < G_N_ELEMENTS(linkages); i++)
        rest += strncmp(rest, linkages[i], strlen(linkages[i])) ? 0 : strlen(linkages[i]);
    char directive[sizeof ".version"] = "";
    memcpy(directive, rest, MIN(strcspn(rest, " \n"), sizeof directive - 1));
    if (g_str_equal(directive, ".version")) {
        index->version =
            MAX(index->version, (int)(10 * g_ascii_strtod(rest + strlen(directive), NULL) + 0.5));
    } else if (g_strv_contains((const char *[]){".global", ".const", ".shared", NULL}, directive)) {
        const char *end = rest + strcspn(rest, "[=;");
        g_hash_table_insert(index->data, word_before(index->arena, end - (end[-1] == ' ')),
                            arena_printf(index->arena, "%.*s", (int)strcspn(line, "\n"), line));
    } else if (g_strv_contains((const char *[]){".func", ".entry", NULL}, directive) &&
               rest[strcspn(rest, "{;")] == '{') {
        const char *name = rest + strlen(directive) + strspn(rest + strlen(directive), " ");
        name += *name == '(' ? strcspn(name, ")") + 1 : 0;
        g_hash_table_insert(index->functions, word_before(index->arena, name + strcspn(name, "(\n")),
                            (char *)rest);
    }
}

void ptx_index_add(PtxIndex *index, const char *text) {
    for (const char *line = text; line; line = strchr(line, '\n'))
        if (*(line += *line == '\n') == '.')
            index_line(index, line);
}

/* ---- One function */

/* A register, an object, or the registers from name0 up to name<count>. */
typedef struct Declared {
    const char *name;
    Operand first;
    long count;
} Declared;

typedef struct Reader {
    Arena *scratch;
    const char *at;
    PtxCode *code;
    GPtrArray *declared; /* in the open scopes, innermost last */
    GHashTable *labels;
    bool failed;
} Reader;

static char peek(Reader *reader) {
    for (;; reader->at += strcspn(reader->at, "\n")) {
        reader->at += strspn(reader->at, " \t\r\n");
        if (strncmp(reader->at, "//", 2) != 0)
            return reader->failed ? '\0' : *reader->at;
    }
}

static bool accept(Reader *reader, char sign) {
    const bool is_next = peek(reader) == sign;
    reader->at += is_next;
    return is_next;
}

static void expect(Reader *reader, char sign) {
    reader->failed |= !accept(reader, sign);
}

static const char *read_word(Reader *reader) {
    peek(reader);
    const char *start = reader->at;
    while (is_in_word(*reader->at) || strncmp(reader->at, "::", 2) == 0)
        reader->at += *reader->at == ':' ? 2 : 1;
    reader->failed |= reader->at == start;
    return arena_adopt(reader->scratch, g_strndup(start, reader->at - start), g_free);
}

static Operand read_number(Reader *reader) {
    const bool is_negative = accept(reader, '-');
    const char *word = read_word(reader);
    const char letter = word[0] == '0' ? g_ascii_tolower(word[1]) : '\0';
    if (letter == 'f' || letter == 'd')
        return (Operand){.kind = letter == 'f' ? OPERAND_F32 : OPERAND_F64,
                         .number = (int64_t)g_ascii_strtoull(word + 2, NULL, 16)};
    const uint64_t magnitude = g_ascii_strtoull(word, NULL, 0);
    return ptx_integer((int64_t)(is_negative ? 0 - magnitude : magnitude));
}

static long read_count(Reader *reader, char open, char close) {
    if (!accept(reader, open))
        return 0;
    const long count = read_number(reader).number;
    expect(reader, close);
    return count;
}

/* After .reg, .param or .local. */
static void read_declaration(Reader *reader, bool of_registers, bool may_list) {
    int alignment = 0;
    PtxType type = {0};
    while (peek(reader) == '.') {
        const char *word = read_word(reader);
        if (g_str_equal(word, ".align"))
            alignment = (int)read_number(reader).number;
        else
            type = ptx_type_named(word + 1);
    }
    reader->failed |= !type.kind;
    do {
        const char *name = read_word(reader);
        const long count = of_registers ? read_count(reader, '<', '>') : read_count(reader, '[', ']');
        const int bytes = type.bits / 8;
        const Operand first =
            of_registers ? ptx_new_register(reader->code, type.bits)
                         : ptx_new_object(reader->code, bytes * MAX(count, 1), MAX(alignment, bytes));
        for (long i = 1; of_registers && i < count; i++)
            ptx_new_register(reader->code, type.bits);
        g_ptr_array_add(reader->declared,
                        ARENA_NEW(reader->scratch, Declared, name, first, of_registers ? count : 0));
    } while (may_list && accept(reader, ','));
}

static Operand label_named(Reader *reader, const char *name) {
    Operand *label = g_hash_table_lookup(reader->labels, name);
    if (!label) {
        label = ARENA_ARRAY(reader->scratch, Operand, 1);
        *label = ptx_new_label(reader->code);
        g_hash_table_insert(reader->labels, (char *)name, label);
    }
    return *label;
}

static Operand read_name(Reader *reader) {
    const char *word = read_word(reader);
    FOR_EACH_REVERSED (Declared, declared, reader->declared) {
        const size_t length = strlen(declared->name);
        if (strncmp(word, declared->name, length) != 0)
            continue;
        if (declared->count ? g_ascii_isdigit(word[length]) : !word[length])
            return (Operand){.kind = declared->first.kind,
                             .id = declared->first.id + (int)strtol(word + length, NULL, 10)};
    }
    return ptx_name(word);
}

static Operand read_operand(Reader *reader) {
    if (accept(reader, '!'))
        return ptx_marked(read_name(reader), MARK_NEGATED);
    if (accept(reader, '[')) {
        const Operand base = read_name(reader);
        const int64_t offset = accept(reader, '+') ? read_number(reader).number : 0;
        expect(reader, ']');
        return ptx_address(base, offset);
    }
    return g_ascii_isdigit(peek(reader)) || peek(reader) == '-' ? read_number(reader) : read_name(reader);
}

static void add_operand(Reader *reader, Instruction *instruction, Operand operand) {
    reader->failed |= instruction->count == MOST_OPERANDS;
    if (!reader->failed)
        instruction->operands[instruction->count++] = operand;
}

static void read_operands(Reader *reader, Instruction *instruction) {
    const Verb verb = instruction->opcode->verb;
    if (verb == VERB_call && peek(reader) != '(')
        add_operand(reader, instruction, ptx_new_object(reader->code, 0, 1));
    for (int marks = 0; peek(reader) && peek(reader) != ';';) {
        marks |= accept(reader, '{') ? MARK_OPENS_VECTOR : 0;
        if (accept(reader, '(') && accept(reader, ')'))
            return;
        Operand operand = verb == VERB_bra ? label_named(reader, read_word(reader)) : read_operand(reader);
        operand.marks |= marks | (accept(reader, '}') ? MARK_CLOSES_VECTOR : 0);
        add_operand(reader, instruction, operand);
        accept(reader, ')');
        marks = accept(reader, '|') ? MARK_AFTER_BAR : 0;
        accept(reader, ',');
    }
}

static void read_statement(Reader *reader) {
    const Operand guard = accept(reader, '@') ? read_operand(reader) : (Operand){0};
    const char *word = read_word(reader);
    if (accept(reader, ':')) {
        ptx_place_label(reader->code, label_named(reader, word));
        return;
    }
    if (g_str_equal(word, ".loc")) {
        reader->at += strcspn(reader->at, "\n");
        return;
    }
    if (g_strv_contains((const char *[]){".reg", ".param", ".local", NULL}, word)) {
        read_declaration(reader, g_str_equal(word, ".reg"), true);
    } else if (g_str_equal(word, ".pragma") && peek(reader)) {
        const char *text = arena_printf(reader->scratch, "%.*s", (int)strcspn(reader->at, ";"), reader->at);
        reader->at += strlen(text);
        PTX_ADD(reader->code, opcode_of("%s", word), ptx_name(text));
    } else if (!reader->failed) {
        Instruction instruction = {.opcode = opcode_of("%s", word), .guard = guard};
        read_operands(reader, &instruction);
        g_array_append_val(reader->code->instructions, instruction);
    }
    expect(reader, ';');
}

static void read_scope(Reader *reader) {
    const guint outer = reader->declared->len;
    while (peek(reader) && peek(reader) != '}')
        if (accept(reader, '{'))
            read_scope(reader);
        else
            read_statement(reader);
    expect(reader, '}');
    g_ptr_array_set_size(reader->declared, (int)outer);
}

static int read_parameters(Reader *reader) {
    int count = 0;
    for (; peek(reader) == '.'; accept(reader, ','), count++) {
        read_word(reader);
        read_declaration(reader, false, false);
    }
    expect(reader, ')');
    return count;
}

PtxCode *ptx_read_function(Arena *arena, const char *definition, GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    Reader reader = {scratch,
                     definition,
                     ptx_code_new(arena),
                     arena_list(scratch),
                     arena_table(scratch, g_str_hash, g_str_equal),
                     false};
    const bool is_kernel = g_str_equal(read_word(&reader), ".entry");
    if (accept(&reader, '('))
        read_parameters(&reader);
    else if (!is_kernel)
        ptx_new_object(reader.code, 0, 1);
    read_word(&reader);
    if (accept(&reader, '('))
        reader.code->parameter_count = read_parameters(&reader);
    reader.at += strcspn(reader.at, "{");
    expect(&reader, '{');
    read_scope(&reader);
    if (reader.failed)
        g_set_error(error, SCRIPT_ERROR, SCRIPT_ERROR_PLAIN, "cannot read PTX at '%.*s'",
                    (int)MIN(strcspn(reader.at, "\n"), 80), reader.at);
    return reader.failed ? NULL : reader.code;
}
