/* The explain command, and the predictions of bench. */
#include "command.h"

#include <jansson.h>

TEST(explains_with_or_without_arguments) {
    write_text("f.blas", "export def first(inout x: vector[n]) { x = 2*x }\n"
                         "export def second(inout y: vector[m]) { y = y/sum(y) }\n");
    assert_command("blasfuse explain f.blas", 0, "first runs*Give the sizes*second runs*Give the sizes*", "");
    assert_command(
        "blasfuse explain f.blas n=2000000000 y=[1,2]", 0,
        "*pass 1 over [n], 32 GB, * ms\n*Predicted for a run, on an H100:\n*second*2 passes*48 B, * us\n*",
        "");
    assert_command("blasfuse explain f.blas --no-fuse --entry first n=9", 0,
                   "*H100:\n    no-fuse    1 pass, *144 B*", "");
    assert_command("blasfuse explain f.blas --entry second n=1", 1, "", "*second takes no argument 'n'*");
}

static const char POWERS[] = "export def powers(A: sparse[n, n], inout x: vector[n], out turns: int) {\n"
                             "    for turn in 0:9 { x = A*x }\n"
                             "    turns = 9\n"
                             "}\n";

TEST(explains_both_variants_if_it_cannot_ask) {
    const char *both = "powers runs as 1 kernel, and streams *\npowers_resident runs *";
    write_text("f.blas", POWERS);
    assert_command("blasfuse explain f.blas", 0, both, "");
    assert_command("blasfuse explain f.blas n=1000", 0, both, "");
    assert_command("export CXX=no-such-compiler; blasfuse explain f.blas --on emulator A=lap2d:9", 0, both,
                   "*cannot tell what a plan for powers would choose: *no-such-compiler*");
    assert_command("blasfuse explain f.blas --schedule streaming", 0, "powers runs as 1 kernel.\n*", "");
}

TEST(explains_what_a_plan_chooses) {
    write_text("f.blas", POWERS);
    assert_command(
        "blasfuse explain f.blas --on emulator A=lap2d:9 --schedule grid --layout long-rows", 0,
        "A plan for powers on the emulator*\nteam = grid  # 3 blocks of * threads, resident on chip\n"
        "A.layout = long rows  # A flag asked *\nA.bytes_a_nonzero = *\n\npowers_resident runs *"
        "Predicted for a turn of the loop at f.blas:2, on an H100:\n    streaming *\n    block *\n"
        "    cluster *\n    grid * us  <- the plan's\n    no-fuse *",
        "*");
    /* The product reads a mask byte a row and x, and writes its result. */
    assert_command(
        "blasfuse explain f.blas --on emulator A=lap2d:100", 0,
        "*\nteam = streaming  # 4 blocks of 128 threads\nA.layout = constant diagonals  # Its entries *\n"
        "A.bytes_a_nonzero = 0.2?\n\npowers runs *pass 3 over [n], 170 kB*",
        "*");
}

TEST(bench_predicts_what_it_times) {
    write_text("f.blas", POWERS);
    write_text("g.blas", "export def g(inout x: vector[n]) { x = 2*x }\n");
    assert_command("blasfuse bench f.blas --on emulator A=lap2d:3 --per turns", 0,
                   "*\ntime_us = *\npredicted_us = ?.??  # for a turn of the loop at f.blas:2 on an H100\n"
                   "*\npredicted_no_fuse_us = *",
                   "*");
    assert_command("blasfuse bench f.blas --on emulator A=lap2d:3", 0, "*\npredicted_turn_us = *", "*");
    assert_command("blasfuse bench g.blas --on emulator n=5 --no-fuse", 0,
                   "*\npredicted_us = ?.??  # for a call *", "*");
}

/* A quote, an escape of Graphviz, an entity, a new line, a terminal's escape, and a byte that is not UTF-8.
 */
#define ODD_NAME "a\"\\N&lt;\n\x1b\xff.blas"
#define ODD_LINE "x = 2*x; assert(n > 0, \"\\\\ &amp; <b> %s\")"

static void write_odd_script(void) {
    write_text(ODD_NAME, "export def f(inout x: vector[n]) {\n    " ODD_LINE "\n}\n");
}

TEST(text_stays_text) {
    write_odd_script();
    assert_command("blasfuse explain *.blas", 0,
                   "*\n        a\"\\N&lt;  \xEF\xBF\xBD.blas:2: " ODD_LINE "\n*", "");
    assert_command("blasfuse explain *.blas --json n=4 > f.json", 0, "", "");
    json_t *root = json_load_file("f.json", 0, NULL);
    const char *file = NULL;
    const char *text = NULL;
    double bytes = 0;
    assert_int_equal(json_unpack(root, "{s:[{s:[{s:{s:[{s:[{s:s, s:s}], s:{s:F}}]}}]}]}", "exports",
                                 "variants", "run", "items", "lines", "file", &file, "text", &text, "cost",
                                 "bytes", &bytes),
                     0);
    assert_string_equal(file, "a\"\\N&lt;\n\x1b\xEF\xBF\xBD.blas");
    assert_string_equal(text, ODD_LINE);
    assert_true(bytes == 64);
    json_decref(root);
    assert_command("blasfuse explain *.blas --dot", 0, "*\\na\\\"\\\\N&amp;lt;  \xEF\xBF\xBD.blas:2: *", "");
}

TEST(graphviz_draws_the_text_as_it_is) {
    g_autofree char *dot = g_find_program_in_path("dot");
    if (!dot) {
        print_message("skipped: Graphviz is not installed\n");
        skip();
    }
    write_odd_script();
    write_text("f.script", POWERS);
    assert_command("blasfuse explain *.blas --dot | dot -Tsvg", 0,
                   "*>a&quot;\\N&amp;lt; *&amp;amp; &lt;b&gt; %s*", "");
    assert_command("blasfuse explain f.script --dot | dot -Tsvg", 0, "*>a turn: *", "");
}

TEST(counts_the_messages_among_ranks) {
    assert_command(
        "blasfuse explain pipecg --ranks 4", 0,
        "*on the busiest rank:\n    all-reduce of 48 B a rank, and ghosts of m; overlaps the next product\n"
        "        pipecg.blas:40: * { break }\n",
        "");
    /* A line of the grid from either side; on 1,024 ranks, from four ranks of 500 points. */
    write_text("f.blas", "export def f(setup a, b: int, x: vector[a*b], out y: vector[a*b]) {\n"
                         "    y = stencil([a, b], [[0, 1], [0, -1]], [1, 1], boundary=zero)*x\n}\n");
    assert_command(
        "blasfuse explain f.blas a=1000 b=512 --ranks 8", 0,
        "*ghosts of x: 2 messages, 16 kB;*A model, not a measurement*\n     1024         4     16.0 *", "");
    assert_command("blasfuse explain f.blas a=1000 b=512 --ranks 2 --json", 0,
                   "*\"asked\"*\"messages\": 1.0,*\"halo_bytes\": 8000.0,*\"model\"*", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(explains_with_or_without_arguments),
        IN_SCRATCH_FOLDER(explains_both_variants_if_it_cannot_ask),
        IN_SCRATCH_FOLDER(explains_what_a_plan_chooses),
        IN_SCRATCH_FOLDER(bench_predicts_what_it_times),
        IN_SCRATCH_FOLDER(counts_the_messages_among_ranks),
        IN_SCRATCH_FOLDER(text_stays_text),
        IN_SCRATCH_FOLDER(graphviz_draws_the_text_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
