/* The passes on what helpers seldom do, and where going too far would be wrong. */
#include "ptx/passes.h"
#include "ptx/read.h"
#include "ptx/write.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define HEAD                                                                                                 \
    ".entry k(.param .align 8 .b8 args[64]) {\n"                                                             \
    ".local .align 8 .b8 a[16], b[16]; .reg .b64 %out, %a, %b, %args, %d<9>; .reg .b32 %tid, %r<9>;\n"       \
    ".reg .b16 %h; .reg .pred %p;\n"                                                                         \
    "ld.param.u64 %out, [args]; mov.u32 %tid, %laneid; setp.eq.u32 %p, %tid, 3;\n"                           \
    "mov.u64 %d0, a; cvta.local.u64 %a, %d0; mov.u64 %d1, b; cvta.local.u64 %b, %d1;\n"                      \
    "mov.u64 %d2, args; cvta.param.u64 %args, %d2;\n"

/* Each pattern must occur in what the passes leave, or must not if it starts with '!'. */
static void assert_leaves(const char *body, const char *const *patterns) {
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    PtxCode *code = ptx_read_function(arena, arena_printf(arena, "%s%s\nret;\n}", HEAD, body), &error);
    if (error)
        fail_msg("%s", error->message);
    ptx_resolve(code);
    ptx_reuse(code);
    ptx_prune(code);
    GString *text = arena_text(arena);
    ptx_write_kernel(text, code, "k", 32);
    for (const char *pattern; (pattern = *patterns); patterns++)
        if (g_regex_match_simple(pattern + (*pattern == '!'), text->str, G_REGEX_DOTALL, 0) ==
            (*pattern == '!'))
            fail_msg("'%s' does not hold of\n%s", pattern, text->str);
}

#define ASSERT_LEAVES(body, ...) assert_leaves(body, (const char *[]){__VA_ARGS__, NULL})

static void addresses_are_followed_through_objects(void **state G_GNUC_UNUSED) {
    ASSERT_LEAVES("st.u64 [%b], %a; st.u32 [%b+8], 1; st.u32 [%a+4], %tid;"
                  "ld.u64 %d3, [%b]; ld.u32 %r0, [%b+8]; mad.wide.u32 %d4, %r0, 4, %d3;"
                  "ld.u32 %r1, [%d4]; st.u32 [%out], %r1;",
                  "!local", "(%r\\d+), %laneid;.*st.global.u32 \\S+, \\1;");
    ASSERT_LEAVES("st.u64 [%a], %args; ld.u64 %d3, [%a]; ld.u32 %r0, [%d3+12]; st.u32 [%out], %r0;", "!cvta",
                  "ld.param.u32 \\S+, .\\$args\\+12");
}

static void accesses_of_different_widths_agree(void **state G_GNUC_UNUSED) {
    ASSERT_LEAVES("st.u64 [%a], 0x1122334455667788; ld.u16 %r0, [%a+2]; st.u32 [%out], %r0;", " 21862;");
    ASSERT_LEAVES("st.u32 [%a], 0x80; ld.s8 %r0, [%a]; st.u32 [%out], %r0;", " 4294967168;");
    ASSERT_LEAVES("st.u32 [%a], %tid; st.u32 [%a+4], 7; ld.u64 %d3, [%a]; st.u64 [%out], %d3;", "!local",
                  "mov.b64 \\S+, {");
}

static void objects_stay_in_memory_if_an_access_is_unknown(void **state G_GNUC_UNUSED) {
    const char *const ways[] = {"mad.wide.u32 %d3, %tid, 4, %a;", "selp.b64 %d3, %a, %b, %p;",
                                "st.u64 [%out], %a; ld.u64 %d3, [%out];", "xor.b64 %d3, %a, 4;",
                                "st.u64 [%b], %a; mad.wide.u32 %d4, %tid, 8, %b; ld.u64 %d3, [%d4];"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autofree char *body = g_strconcat("st.u32 [%a], 5;", ways[i],
                                            "st.u32 [%d3], 6; ld.u32 %r0, [%a]; st.u32 [%out], %r0;", NULL);
        ASSERT_LEAVES(body, "\\.local", "ld\\.u32");
    }
}

static void a_pointer_that_may_be_shared_stays_generic(void **state G_GNUC_UNUSED) {
    ASSERT_LEAVES("mov.u64 %d3, bytes; cvta.shared.u64 %d4, %d3; selp.b64 %d5, %d4, %out, %p;"
                  "st.u64 [%a], %d5; ld.u64 %d6, [%a]; add.s64 %d7, %d6, 8; st.u32 [%d7], 1;",
                  "st\\.u32", "!global");
}

static void the_argument_is_indexed_in_its_own_space(void **state G_GNUC_UNUSED) {
    const char *indexed = "mad.wide.u32 %d3, %tid, 4, %args; ld.u32 %r0, [%d3]; st.u32 [%out], %r0;";
    ASSERT_LEAVES(indexed, "ld.param.u32 \\S+, .%d", "!cvta");
    g_autofree char *escaping = g_strconcat(indexed, "st.u64 [%out], %args;", NULL);
    ASSERT_LEAVES(escaping, "ld\\.u32", "cvta.param");
}

static void constant_branches_go(void **state G_GNUC_UNUSED) {
    ASSERT_LEAVES("st.u8 [%a], 0; ld.u8 %h, [%a]; .reg .pred %q; setp.eq.u16 %q, %h, 0; @%q bra L;"
                  "st.u32 [%out], 11; L: st.u32 [%out], 22;",
                  "!11", "22", "!bra");
}

static void only_what_dominates_is_reused(void **state G_GNUC_UNUSED) {
    ASSERT_LEAVES(
        "add.s32 %r0, %tid, 9; st.u32 [%out], %r0; @%p bra L; add.s32 %r1, %tid, 9; st.u32 [%out], %r1; L:",
        "!add.*add");
    ASSERT_LEAVES(
        "@%p bra L; add.s32 %r0, %tid, 9; st.u32 [%out], %r0; L: add.s32 %r1, %tid, 9; st.u32 [%out], %r1;",
        "add.*add");
    ASSERT_LEAVES("ld.u32 %r0, [%out]; st.u32 [%out], %tid; ld.u32 %r1, [%out]; add.s32 %r2, %r0, %r1;"
                  "st.u32 [%out], %r2;",
                  "ld.global.*ld.global");
    ASSERT_LEAVES("mov.u64 %d3, %clock64; mov.u64 %d4, %clock64; st.v2.u64 [%out], {%d3, %d4};",
                  "clock.*clock");
}

static void a_copy_from_an_earlier_turn_is_kept(void **state G_GNUC_UNUSED) {
    ASSERT_LEAVES(
        ".reg .pred %q; L: ld.u32 %r0, [%out]; setp.eq.u32 %q, %r0, 0; @%q bra E; mov.u32 %r1, %r0; bra L;"
        "E: st.u32 [%out], %r1;",
        "mov.u32 (%r\\d+), %r.*st.global.u32 \\S+, \\1;");
}

static void unreadable_text_is_quoted(void **state G_GNUC_UNUSED) {
    g_autoptr(Arena) arena = arena_create();
    const char *const texts[] = {HEAD "add.s32 %r0, (; }", HEAD "ld.u32 %r0, [%a; }", HEAD "mov.u32 %r0, 1;"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(ptx_read_function(arena, texts[i], &error));
        assert_non_null(strstr(error->message, "cannot read PTX at"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(addresses_are_followed_through_objects),
                                       cmocka_unit_test(accesses_of_different_widths_agree),
                                       cmocka_unit_test(objects_stay_in_memory_if_an_access_is_unknown),
                                       cmocka_unit_test(a_pointer_that_may_be_shared_stays_generic),
                                       cmocka_unit_test(the_argument_is_indexed_in_its_own_space),
                                       cmocka_unit_test(constant_branches_go),
                                       cmocka_unit_test(only_what_dominates_is_reused),
                                       cmocka_unit_test(a_copy_from_an_earlier_turn_is_kept),
                                       cmocka_unit_test(unreadable_text_is_quoted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
