#include "ptx/opcode.h"

#include <stdlib.h>
#include <string.h>

#define X(word) #word,
static const char *const verbs[] = {PURE_VERBS(X) OTHER_VERBS(X) NULL};
static const char *const modifiers[] = {MODIFIERS(X) NULL};
#undef X
static const char *const spaces[] = {"", "global", "shared", "local", "param", "const", NULL};

/* That of the final NULL, if it is none of them. */
static int position_among(const char *const *words, const char *word) {
    int at = 0;
    while (words[at] && !g_str_equal(words[at], word))
        at++;
    return at;
}

PtxType ptx_type_named(const char *word) {
    if (g_str_equal(word, "pred"))
        return (PtxType){'p', 1};
    const bool is_type = word[0] && strchr("busf", word[0]) && g_ascii_isdigit(word[1]);
    return is_type ? (PtxType){word[0], (int)strtol(word + 1, NULL, 10)} : (PtxType){0};
}

static Opcode take_apart(const char *text) {
    g_auto(GStrv) words = g_strsplit(text + (text[0] == '.'), ".", 0);
    Opcode opcode = {.text = text, .verb = position_among(verbs, words[0])};
    for (char **word = words + 1; *word; word++) {
        (*word)[strcspn(*word, ":")] = '\0'; /* as in shared::cluster */
        const PtxType type = ptx_type_named(*word);
        const int space = position_among(spaces, *word);
        const int modifier = position_among(modifiers, *word);
        opcode.type = opcode.type.kind ? opcode.type : type;
        opcode.source_type = type.kind ? type : opcode.source_type;
        opcode.space = spaces[space] ? (Space)space : opcode.space;
        opcode.modifiers |= modifiers[modifier] ? 1ULL << modifier : 0;
    }
    opcode.is_pure = opcode.verb <= VERB_ld && !OPCODE_HAS(&opcode, cc) && !OPCODE_HAS(&opcode, volatile) &&
                     !OPCODE_HAS(&opcode, relaxed) && !OPCODE_HAS(&opcode, acquire);
    return opcode;
}

const Opcode *opcode_of(const char *format, ...) {
    static GMutex lock;
    static GHashTable *known;
    va_list parts;
    va_start(parts, format);
    g_autofree char *text = g_strdup_vprintf(format, parts);
    va_end(parts);

    g_mutex_lock(&lock);
    known = known ? known : g_hash_table_new(g_str_hash, g_str_equal);
    Opcode *opcode = g_hash_table_lookup(known, text);
    if (!opcode) {
        opcode = g_new(Opcode, 1);
        *opcode = take_apart(g_steal_pointer(&text));
        g_hash_table_insert(known, (char *)opcode->text, opcode);
    }
    g_mutex_unlock(&lock);
    return opcode;
}

const Opcode *opcode_in_space(const Opcode *access, Space space) {
    g_autoptr(GString) text = g_string_new(access->text);
    if (access->space != SPACE_GENERIC)
        g_string_replace(text, spaces[access->space], spaces[space], 1);
    else
        g_string_insert(g_string_insert(text, strlen("ld"), spaces[space]), strlen("ld"), ".");
    return opcode_of("%s", text->str);
}

bool opcode_comparison_holds(const Opcode *setp, bool is_less, bool is_equal, bool is_greater) {
#define HAS(word) OPCODE_HAS(setp, word)
    if (is_less)
        return HAS(lt) || HAS(le) || HAS(ne) || HAS(ltu) || HAS(leu) || HAS(neu) || HAS(num);
    if (is_equal)
        return HAS(eq) || HAS(le) || HAS(ge) || HAS(equ) || HAS(leu) || HAS(geu) || HAS(num);
    if (is_greater)
        return HAS(gt) || HAS(ge) || HAS(ne) || HAS(gtu) || HAS(geu) || HAS(neu) || HAS(num);
    return HAS(equ) || HAS(neu) || HAS(ltu) || HAS(leu) || HAS(gtu) || HAS(geu) || HAS(nan);
#undef HAS
}
