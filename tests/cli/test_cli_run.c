/* run, check and bench. What does not depend on generated code uses the reference, which starts at once. */
#include "command.h"

#define ON_EMULATOR "blasfuse: running on the emulator\n"
#define RUN_SOLVE "blasfuse run solve.blas --on reference 'A=[[2,0],[0,4]]' "

static int enter_with_scripts(void **state) {
    const int failed = scratch_enter(state);
    write_text("solve.blas",
               "enum reason { converged, hit_maxit }\n"
               "export def solve(A: sparse[n, n], b: vector[n], inout x: vector[n], maxit: int = 99,\n"
               "                 out why: reason, inout iters: int) {\n"
               "    why = converged\n"
               "    while maximum(abs(b - A*x)) > 1e-3 {\n"
               "        if iters == maxit { why = hit_maxit; break }\n"
               "        x += (b - A*x) ./ diag(A)\n"
               "        iters += 1\n"
               "    }\n"
               "}\n");
    write_text("dense.blas",
               "export def update(inout A: matrix[m, n], x: vector[m], y: vector[n]) { A += x*y' }\n"
               "export def pick(x: vector[n], i: int) -> scalar { return x[i] }\n");
    return failed;
}

#define WITH_SCRIPTS(name) cmocka_unit_test_setup_teardown(name, enter_with_scripts, scratch_leave)

TEST(runs_on_the_emulator) {
    assert_command("blasfuse run solve.blas --on emulator 'A=[[2, 0], [0, 4]]' b=ones iters=5 --print x", 0,
                   "x = [0.5, 0.25]\nwhy = converged\niters = 6\n", ON_EMULATOR);
    assert_command("blasfuse run dense.blas --entry update --type f32 x=[1,2] y=[0.1,1,2] --print A", 0,
                   "A = [[0.1, 1, 2], [0.2, 2, 4]]\n", "blasfuse: running on *");
}

TEST(stands_in_for_an_extern_operator) {
    write_text("twice.blas", "export def twice(A: operator[n, n], inout x: vector[n]) { x = A*(2*x) + 1 }\n");
    assert_command(
        "blasfuse run twice.blas --bind A=extern --on emulator 'A=[[4,1],[1,3]]' x=[1,2] --print x", 0,
        "x = [13, 15]\n", ON_EMULATOR);
    assert_command(
        "blasfuse explain twice.blas --bind A=extern", 0,
        "twice runs as 1 kernel.*pass 2 over [n], by your A.apply*2 passes, 0 barriers, 2 launches*", "");
    assert_command("blasfuse explain twice.blas --bind A=extern --json", 0, "*\"extern\": \"A.apply\"*", "");
    assert_command("blasfuse bench twice.blas --bind A=extern A=lap2d:2", 1, "",
                   "*A is extern, so the time depends on your function*");
}

TEST(reports_a_failed_run) {
    assert_command("blasfuse run dense.blas --entry pick --on emulator x=[1] i=1", 1, "",
                   ON_EMULATOR "blasfuse: error: dense.blas:2: *");
    assert_command("blasfuse run solve.blas --on reference A=lap2d:9 b=ones --max-turns 3", 1, "",
                   "*error: solve.blas:5: *");
    assert_command(
        "export CXX='no-such-compiler -O0'; blasfuse run solve.blas --on emulator A=lap2d:2 b=ones", 1, "",
        "*needs a C++ compiler*no-such-compiler*");
}

TEST(needs_its_inputs_and_one_export) {
    assert_command(RUN_SOLVE, 1, "", "blasfuse: error: b: it needs a value, such as b=ones\n");
    assert_command("blasfuse run solve.blas b=[1]", 1, "", "*A: it needs a value, such as A=FILE.mtx\n");
    assert_command("blasfuse run cg A=lap2d:2 b=ones M=identity", 1, "", "*M: 'identity' is not *; --bind *");
    assert_command(RUN_SOLVE "b=[1]", 1, "", "*b has 1 element, but must have n (n = 2 from A)\n");
    assert_command(RUN_SOLVE "b=ones --print b", 1, "", "*solve has no output 'b'; it has x, why, iters\n");
    assert_command("blasfuse run dense.blas", 1, "", "*exports update, pick; pick one with --entry\n");
}

TEST(checks_expectations) {
    assert_command(RUN_SOLVE "b=ones --expect why=converged --expect x=[0.5,0.25]", 0, "*", "*");
    assert_command(RUN_SOLVE "b=ones maxit=0 --expect why=converged", 1, "why = hit_maxit\niters = 0\n",
                   "*error: expected why = converged, but it is hit_maxit\n");
    assert_command(RUN_SOLVE "b=ones --expect x=zeros", 1, "*", "*expected x = zeros, but it differs\n");
    assert_command(RUN_SOLVE "b=ones --expect why=done", 1, "",
                   "*'done' is not one of converged, hit_maxit\n");
}

TEST(saves_without_losing_a_file) {
    assert_command(RUN_SOLVE "b=ones --save x=x.mtx", 0, "*", "*");
    assert_command(RUN_SOLVE "b=[2,2] --save x=x.mtx", 0, "*", "*");
    assert_command(RUN_SOLVE "b=x.mtx --save x=./x.mtx", 1, "", "*./x.mtx: it is an input of this command\n");
    assert_command(RUN_SOLVE "b=x.mtx --print x", 0, "x = [0.5, 0.125]\n*", "*");
    assert_command(RUN_SOLVE "b=ones --save x=dense.blas", 1, "", "*did not write it*");
    assert_command(RUN_SOLVE "b=ones --save x=y.mtx --save iters=./y.mtx", 1, "",
                   "*would both go to y.mtx\n");
    assert_command(RUN_SOLVE "b=ones --save x=/dev/full", 1, "*", "*cannot write /dev/full: No space*");
    assert_command(RUN_SOLVE "b=ones >/dev/full", 1, "", "*cannot write the output*");
}

TEST(finds_a_bad_place_to_save_before_it_runs) {
    assert_command(RUN_SOLVE "b=ones --save x=none/x.mtx", 1, "",
                   "blasfuse: error: cannot write none/x.mtx: No such*");
    assert_command("ln -s . here; " RUN_SOLVE "b=ones --save x=y --plot x=here/y", 1, "",
                   "*would both go to y\n");
}

TEST(plots_a_vector) {
    assert_command(RUN_SOLVE "b=ones --plot x=x.svg", 0, "*", "*");
    assert_command(RUN_SOLVE "b=[4,0] --plot x=x.svg --save x=x.mtx && cat x.svg", 0,
                   "*<svg*>x of solve<*>1 element, before 1 zero<*", "*");
    assert_command(RUN_SOLVE "b=ones --plot x=x.mtx", 1, "", "*did not write it*");
    assert_command(RUN_SOLVE "b=ones --plot x=x.PNG", 1, "", "*a plot is SVG, so x.PNG should end in .svg\n");
    assert_command(RUN_SOLVE "b=ones --plot iters=x.svg", 1, "", "*--plot: iters is not a vector\n");
    assert_command("blasfuse run solve.blas n=0 A=zeros b=ones --plot x=x.svg", 1, "",
                   "*x has no elements; give its size, as in n=1000\n");
    assert_command("blasfuse run cg A=lap2d:2 b=ones --plot hist=x.svg", 1, "",
                   "*--plot: hist is left out; give it a value, or a size such as nh=1000\n");
}

TEST(checks_generated_code) {
    assert_command("blasfuse check solve.blas --on emulator A=lap2d:5 --layout long-rows", 0,
                   "x: error *, ok\nwhy: error 0, ok\niters: error 0, ok\n", ON_EMULATOR);
    assert_command("blasfuse check dense.blas --entry pick --on emulator n=3 i=3", 1, "",
                   "*dense.blas:2: *; the reference fails in the same way\n");
}

/* $CXX edits the generated text before it builds it. */
TEST(finds_faulty_kernels) {
    write_text("f.blas", "export def f(inout A: matrix[m, n]) { A = 1.375*A }\n");
    write_text("faulty", "for word; do case $word in *.cu) sed -i \"$FAULT\" \"$word\"; esac; done\n"
                         "exec c++ \"$@\"\n");
    assert_command("export CXX='sh faulty' FAULT=s/1.375/1.376/; blasfuse check f.blas --on emulator "
                   "--no-cache A=[[0,1]]",
                   1, "A: error 0.00073, MISMATCH\n",
                   "*mismatch: A[0, 1] is 1.376, but the reference gives 1.375*");
    assert_command("export CXX='sh faulty' FAULT='s/bf_has_row(tile, i)/i < 2/; s/1.375/0.0 < 1.0/';"
                   "blasfuse run f.blas --on emulator --no-cache A=[[0,1]]",
                   1, "", "*the generated code wrote between the columns of A\n");
}

TEST(shows_matrices_whole_whatever_their_storage) {
    write_text("f.blas", "export def f(inout A: rowmajor banded(0, k) matrix[m, n]) { A = 2*A }\n");
    assert_command("blasfuse run f.blas --on emulator k=1 'A=[[1,2,3],[4,5,6]]' --print A", 0,
                   "A = [[2, 4, 3], [4, 10, 12]]\n", ON_EMULATOR);
    assert_command("blasfuse run f.blas A=[[1,2]]", 1, "", "*the size k is not known; give k=NUMBER\n");
    assert_command("blasfuse run f.blas k=0 m=2 A=[[1,2]]", 1, "", "*A has 1 row, but must have m*");
}

TEST(benchmarks) {
    assert_command("blasfuse bench solve.blas --on emulator 'A=[[2,0],[0,4]]' --per iters", 0,
                   "why = converged\niters = 1\nteam = block  # 1 block of *\nA.layout = slices  # It is "
                   "small *\nA.bytes_a_nonzero = *\n"
                   "time_us = *\nfloor_us = * a turn *\nno_fuse_us = *\nspeedup = *\n",
                   ON_EMULATOR "blasfuse: times on the emulator mean nothing\n");
    assert_command("blasfuse bench solve.blas n=2 --per x", 1, "", "*--per: x is not a number\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_SCRIPTS(runs_on_the_emulator),
        WITH_SCRIPTS(stands_in_for_an_extern_operator),
        WITH_SCRIPTS(reports_a_failed_run),
        WITH_SCRIPTS(needs_its_inputs_and_one_export),
        WITH_SCRIPTS(checks_expectations),
        WITH_SCRIPTS(saves_without_losing_a_file),
        WITH_SCRIPTS(finds_a_bad_place_to_save_before_it_runs),
        WITH_SCRIPTS(plots_a_vector),
        WITH_SCRIPTS(checks_generated_code),
        WITH_SCRIPTS(finds_faulty_kernels),
        WITH_SCRIPTS(shows_matrices_whole_whatever_their_storage),
        WITH_SCRIPTS(benchmarks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
