#include "../compiler/support.h"

#include "support/limits.h"

static const char *stored(Arena *arena, const char *name) {
    return project_file_text(arena, arena_printf(arena, "tests/tune/%s", name));
}

static const char *replaced(Arena *arena, const char *text, const char *old, const char *new) {
    GString *result = g_string_assign(arena_text(arena), text);
    assert_true(g_string_replace(result, old, new, 0) > 0);
    return result->str;
}

static const Compilation *compile_with(Arena *arena, const char *script, const char *profile, bf_type type,
                                       GError **error) {
    write_text("p.json", profile);
    const CompileOptions options = {.check = {.scalar_type = type, .most_turns = DEFAULT_MOST_TURNS},
                                    .search.library_folder = PROJECT_FOLDER "/blas_lib",
                                    .profile = profile_read(arena, "p.json", error)};
    return options.profile
               ? compile_script(arena, source_new(arena, "s.blas", script, strlen(script)), &options, error)
               : NULL;
}

static const Compilation *compiled(Arena *arena, const char *script, const char *profile, bf_type type) {
    g_autoptr(GError) error = NULL;
    const Compilation *compilation = compile_with(arena, script, profile, type, &error);
    assert_succeeded(error);
    return compilation;
}

static const Export *first_export(const Compilation *compilation) {
    return compilation->exports->pdata[0];
}

TEST(a_profile_of_version_1_opens_whole_and_still_applies) {
    g_autoptr(Arena) arena = arena_create();
    const Compilation *compilation =
        compiled(arena, stored(arena, "stored.blas"), stored(arena, "version1.tune.json"), BF_F64);
    assert_int_equal(compilation->warnings->len, 0);
    assert_string_equal(list_last(compilation->files_read), "p.json");
    const bf_program *program = first_export(compilation)->program;
    assert_int_equal(program->trees.count, 2);
    assert_string_equal(program->trees.at[1].card, "A card \"of\" \\ all knobs");
    assert_int_equal(program->trees.at[1].multiprocessors, 132);

    GString *words = arena_text(arena);
    for (const bf_decision *at = program->decisions.at; at < program->decisions.at + program->decisions.count;
         at++)
        if (at->feature == BF_FEATURE_NONE)
            g_string_append_printf(words, "%d %s\n", at->build, at->words);
        else
            g_string_append_printf(words, "feature %d of %d <= %g\n", at->feature, at->parameter, at->bound);
    assert_string_equal(words->str, stored(arena, "version1.txt"));
}

TEST(only_the_builds_that_a_tree_uses_are_made) {
    g_autoptr(Arena) arena = arena_create();
    const Compilation *compilation =
        compiled(arena, stored(arena, "stored.blas"), stored(arena, "version1.tune.json"), BF_F32);
    assert_int_equal(export_builds(arena, first_export(compilation))->len, 2);
    assert_contains(compilation->cuda, "__launch_bounds__(768) shifted_kernel(");
    assert_contains(compilation->cuda, "__launch_bounds__(256) shifted_tuned1_kernel(");
    assert_null(strstr(compilation->header, "tuned"));
}

TEST(editors_and_comments_change_nothing) {
    g_autoptr(Arena) arena = arena_create();
    const char *script = stored(arena, "stored.blas");
    const char *profile = stored(arena, "version1.tune.json");
    const char *windows = arena_printf(arena, "\xEF\xBB\xBF%s",
                                       replaced(arena, replaced(arena, profile, "\n", "\r\n"), "  ", "\t"));
    assert_string_equal(compiled(arena, script, windows, BF_F64)->cuda,
                        compiled(arena, script, profile, BF_F64)->cuda);

    const char *edited = arena_printf(arena, "%s\r\nexport def other(inout v: vector[k]) { v = 2*v }",
                                      replaced(arena, script, " + shift*x", "+shift * x  # as before"));
    const Compilation *compilation = compiled(arena, edited, profile, BF_F64);
    assert_int_equal(compilation->warnings->len, 0);
    assert_int_equal(first_export(compilation)->program->trees.count, 2);
}

static void assert_keeps_defaults(const Compilation *compilation, const char *why) {
    assert_int_equal(compilation->warnings->len, 2);
    assert_contains(compilation->warnings->pdata[0], "shifted keeps its defaults on blasfuse emulator");
    FOR_EACH (char, warning, compilation->warnings)
        assert_contains(warning, why);
    assert_int_equal(first_export(compilation)->program->trees.count, 0);
    assert_null(first_export(compilation)->tuned);
}

TEST(a_profile_for_something_else_is_named_and_not_used) {
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    const char *script = stored(arena, "stored.blas");
    const char *profile = stored(arena, "version1.tune.json");
    assert_keeps_defaults(compiled(arena, replaced(arena, script, "shift = 1", "shift = 2"), profile, BF_F64),
                          "before it was changed");
    assert_keeps_defaults(compiled(arena, script, profile, BF_C64),
                          "for other options: `--type f64`, not `--type c64`");
    const Compilation *for_one_card = compiled(arena, script, profile, BF_F32);
    assert_int_equal(first_export(for_one_card)->program->trees.count, 1);
    assert_int_equal(for_one_card->warnings->len, 1);
    assert_contains(for_one_card->warnings->pdata[0], "on A card");
    assert_null(compile_with(arena, replaced(arena, script, "shifted", "moved"), profile, BF_F64, &error));
    assert_failed_with(&error,
                       "p.json is for another script: it tunes shifted, which s.blas does not export");
}

TEST(an_import_counts_as_part_of_the_script) {
    g_autoptr(Arena) arena = arena_create();
    const char *script = "import \"k.blas\"\nexport def f(inout x: vector[n]) { x = k*x }";
    write_text("k.blas", "const k = 2");
    const char *before = compiled_export(arena, script)->subject.script;
    write_text("k.blas", "const k = 3");
    assert_string_not_equal(compiled_export(arena, script)->subject.script, before);
}

TEST(a_damaged_profile_is_refused_with_the_cause) {
    static const char *const cases[][3] = {
        {"  \"tunings\"", "<<<<<<< HEAD\n  \"tunings\"", "line 3 has the mark of a merge conflict"},
        {"\"blasfuse_profile\": 1", "\"blasfuse_profile\": 2",
         "format version 2, and this blasfuse reads up to 1"},
        {"\"blasfuse_profile\"", "\"version\"", "it is not a profile"},
        {"\"blasfuse_profile\": 1,", "\"blasfuse_profile\": 1,,", "not JSON at line 2"},
        {"\"unroll\": 8", "\"unroll\": 8, \"unroll\": 1", "duplicate object key"},
        {"\"unroll\": 8", "\"unroll\": 7", "in tuning 2, unroll takes one of 1, 2, 4, 8, not '7'"},
        {"\"unroll\": 8", "\"unrol\": 8", "there is no knob 'unrol'"},
        {"\"then\": {}", "\"then\": 3", "each part of a tree is an object"},
        {"\"at_most\": 0.5", "\"at_most\": \"0,5\"", "a number \"at_most\""},
        {"\"multiprocessors\": 4", "\"sms\": 4", "in tuning 1, it needs"},
        {"--type f32", "--type f64", "in tuning 3, tuning 1 is for the same export, options and card"},
        {"\"if\": \"A.run\"", "\"if\": \"B.run\"", "tests 'B.run', which is no feature of shifted"},
    };
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    const char *script = stored(arena, "stored.blas");
    const char *profile = stored(arena, "version1.tune.json");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_null(
            compile_with(arena, script, replaced(arena, profile, cases[i][0], cases[i][1]), BF_F64, &error));
        assert_failed_with(&error, cases[i][2]);
    }
    for (int length = 0; length < (int)strlen(profile) - 2; length += 97) {
        assert_null(
            compile_with(arena, script, arena_printf(arena, "%.*s", length, profile), BF_F64, &error));
        assert_failed_with(&error, length ? "it is cut short" : "it is empty");
    }
}

TEST(a_new_tuning_replaces_only_its_own_and_reads_back) {
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    const char *script = stored(arena, "stored.blas");
    write_text("p.json", replaced(arena, stored(arena, "version1.tune.json"), "\"tunings\"",
                                  "\"note\": \"mine\", \"tunings\""));
    Profile *profile = profile_read(arena, "p.json", &error);
    const Subject subject = compiled_export(arena, script)->subject;
    const Tree leaves[] = {{.knobs = {{[BF_SET_BLOCK] = 128, [KNOB_FUSION] = FUSION_LIGHTEST}}}, {0}};
    const Tree tree = {"A.row_spread", 0.123456789, &leaves[0], &leaves[1], {{0}}};
    assert_true(profile_put(profile, &subject, &(Tuning){"blasfuse emulator", 4, &tree}, arena_list(arena),
                            arena_list(arena)));
    assert_false(profile_put(profile, &subject, &(Tuning){"blasfuse emulator", 8, &tree}, arena_list(arena),
                             arena_list(arena)));
    assert_true(profile_save(profile, "p.json", &error));

    const char *text = source_read(arena, "p.json", &error)->text;
    assert_contains(text, "\"note\": \"mine\"");
    assert_contains(text, "\"default_us\": 12.5");
    const bf_program *program = first_export(compiled(arena, script, text, BF_F64))->program;
    assert_int_equal(program->trees.count, 3);
    const bf_decision *root = &program->decisions.at[program->trees.at[0].root];
    assert_true(root->bound == 0.123456789);
    assert_string_equal(program->decisions.at[root->at_most].words, "block=128 fusion=lightest");
    assert_non_null(first_export(compiled(arena, script, text, BF_F32))->tuned);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(a_profile_of_version_1_opens_whole_and_still_applies),
        IN_SCRATCH_FOLDER(only_the_builds_that_a_tree_uses_are_made),
        IN_SCRATCH_FOLDER(editors_and_comments_change_nothing),
        IN_SCRATCH_FOLDER(a_profile_for_something_else_is_named_and_not_used),
        IN_SCRATCH_FOLDER(an_import_counts_as_part_of_the_script),
        IN_SCRATCH_FOLDER(a_damaged_profile_is_refused_with_the_cause),
        IN_SCRATCH_FOLDER(a_new_tuning_replaces_only_its_own_and_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
