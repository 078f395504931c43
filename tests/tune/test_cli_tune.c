/* The emulator's times are real, so nothing here depends on which variant wins. */
#include "../cli/command.h"

#include <signal.h>

#define STORED " '" HERE "/stored.blas' --profile '" HERE "/version1.tune.json' --on emulator"
#define TUNE "blasfuse tune s.blas --on emulator "

/* Only `threads` changes its kernel, which keeps the builds few. */
static void write_script(void) {
    write_text("s.blas", "export def f(A: operator[n, n], x: vector[n], out y: vector[n], out k: int,\n"
                         "             inout log: vector[nlog] = zeros(0)) { y = A*x; k = 2 }\n");
}

TEST(tune_writes_a_profile_that_the_other_commands_take) {
    write_script();
    assert_command(TUNE "A=lap2d:4 A=lap2d:7 x=ones --per k --budget 1e9", 0,
                   "input *default_us*\nA=lap2d:4 *\nA=lap2d:7 *\ngain = *\nA plan takes:\n*",
                   "*mean nothing for a card*\nblasfuse: wrote s.tune.json\n");
    assert_command(
        "grep -e arguments -e A.nonzeros -e A.bandwidth -e '\"card' s.tune.json | grep -v '\"if' | tr -d ' "
        "\\n'",
        0,
        "\"card\":\"blasfuseemulator\",\"arguments\":\"A=lap2d:4x=ones\",\"A.nonzeros\":64,\"A.bandwidth\":4,"
        "\"arguments\":\"A=lap2d:7x=ones\",\"A.nonzeros\":217,\"A.bandwidth\":7,",
        "");
    assert_command("blasfuse compile s.blas --profile s.tune.json --depfile && cat s.cu.d", 0,
                   "*s.tune.json*", "*");
    assert_command(
        "blasfuse compile s.blas --profile s.tune.json --type f32", 0, "",
        "blasfuse: warning: f keeps its defaults on *, as its tuning in s.tune.json is for other options*");
}

TEST(a_plan_follows_the_tree_to_inputs_that_it_has_not_seen) {
    assert_command("blasfuse explain" STORED " A=lap2d:5", 0, "*tuning = default\n*", "*");
    assert_command("blasfuse explain" STORED " A=lap2d:20 --json", 0,
                   "*\"layout\": \"constant diagonals\"*\"tuning\": \"layout=diagonals\"*", "*");
    assert_command("blasfuse explain" STORED " A=graph:400", 0,
                   "*tuning = layout=long-rows block=64 threads=256\n*of 64 threads\nA.layout = long rows*",
                   "*");
    assert_command("blasfuse explain" STORED " A=lap2d:50", 0,
                   "*tuning = default, as team=grid does not fit this problem\n*",
                   "*warning: shifted takes the default, as team=grid*");
    assert_command("blasfuse check" STORED " A=graph:400", 0, "y: error *, ok\n", "*");
}

TEST(mistakes_are_named_before_any_search) {
    write_script();
    write_text("notes.json", "{\"mine\": true}");
    assert_command(TUNE "A=lap2d:4 -o notes.json; cat notes.json", 0, "{\"mine\": true}",
                   "*notes.json: it is not a profile*another with -o\n");
    assert_command(TUNE "A=lap2d:4 -o none/p.json", 1, "", "*cannot write none/p.json*");
    assert_command(TUNE "A=lap2d:4 A=none.mtx", 1, "", "*in input 2: A: *none.mtx*");
    assert_command(TUNE "A=lap2d:4 A=lap2d:5 A=lap2d:6 x=ones x=zeros", 2, "",
                   "*x has 2 values, but A has 3*");
    assert_command(TUNE "A=lap2d:4 --budget 1min", 2, "", "*--budget takes a number of seconds*");
    assert_command(TUNE "A=lap2d:4 --bind A=extern", 1, "", "*A is extern*");
    assert_command("blasfuse compile s.blas --profile none.json", 1, "", "*cannot read none.json*");
    assert_command("blasfuse compile s.blas --profile notes.json --no-fuse", 2, "",
                   "*--profile or --no-fuse, not both*");
    assert_command("blasfuse compile s.blas --knob unroll=3", 2, "",
                   "*unroll takes one of 1, 2, 4, 8, not '3'*");
    write_text("s.blas", "export def f(x: vector[n], k: int = 2*n, out y: vector[n]) { y = k*x }");
    assert_command(TUNE "n=5", 1, "", "*k needs a value*");
}

/* The compiler presses Ctrl-C. */
TEST(an_interruption_before_any_time_writes_nothing) {
    write_script();
    signal(SIGINT, SIG_DFL); /* a job in the background starts with it ignored */
    write_text("cxx", "mkdir pressed 2>/dev/null && kill -INT $PPID; exit 1");
    assert_command("CXX='sh cxx' " TUNE "A=lap2d:4 --no-cache || ls *.json", 2, "",
                   "*stopped before anything was timed*");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(tune_writes_a_profile_that_the_other_commands_take),
        IN_SCRATCH_FOLDER(a_plan_follows_the_tree_to_inputs_that_it_has_not_seen),
        IN_SCRATCH_FOLDER(mistakes_are_named_before_any_search),
        IN_SCRATCH_FOLDER(an_interruption_before_any_time_writes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
