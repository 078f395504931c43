#include "command.h"

TEST(helps) {
    assert_command("blasfuse --version", 0, "blasfuse ?.*\n", "");
    assert_command("blasfuse --help", 0, "*compile*explain*run*check*bench*", "");
    assert_command("blasfuse compile --help", 0, "*--output*--no-fuse*Examples:\n  blasfuse compile *", "");
    assert_command("blasfuse explain -h", 0, "*NAME=VALUE*Examples:\n  blasfuse explain *", "");
    assert_command("blasfuse run --help", 0, "*--expect*streaming, resident, *Examples:\n  blasfuse run *",
                   "");
    assert_command("blasfuse help run", 0, "*--expect*Examples:\n  blasfuse run *", "");
    assert_command("blasfuse check --help", 0, "*--on*Examples:\n  blasfuse check *", "");
    assert_command("blasfuse bench --help", 0, "*--per*Examples:\n  blasfuse bench *", "");
}

TEST(has_a_manual_page_that_can_be_pasted_from) {
    assert_command("blasfuse --man | groff -man -Tutf8 -ww -P-cbou", 0,
                   "*COMMANDS*compile*-o, --output DIR*--bind M='identity(n)'*bench*--per NAME*"
                   "EVERY COMMAND*-D, --define NAME=VALUE*FAMILY:SIZE*NO_COLOR*EXIT STATUS*",
                   "");
}

TEST(exits_with_2_for_bad_usage) {
    assert_command("blasfuse", 2, "", "Usage:*");
    assert_command("blasfuse build f.blas", 2, "",
                   "blasfuse: error: there is no command 'build'\nTry `blasfuse --help`.\n");
    assert_command("blasfuse run", 2, "",
                   "blasfuse: error: no script is given\nTry `blasfuse run --help`.\n");
    assert_command("blasfuse run f.blas --fast", 2, "", "*--fast*");
    assert_command("blasfuse run f.blas --type", 2, "", "*--type*");
    assert_command("blasfuse run f.blas --type f16", 2, "",
                   "*--type takes one of f64, f32, c64, c32, not 'f16'*");
    assert_command("blasfuse run f.blas --layout csr", 2, "", "*one of slices, diagonals, long-rows, not*");
    assert_command("blasfuse run f.blas --max-turns 0", 2, "", "*positive whole number*");
    assert_command("blasfuse run f.blas b", 2, "", "*expected NAME=VALUE, not 'b'*");
    assert_command("blasfuse run f.blas --save x", 2, "", "*expected --save NAME=FILE*");
    assert_command("blasfuse check f.blas --on reference", 2, "", "*one of gpu, emulator, not*");
    assert_command("blasfuse compile f.blas n=3", 2, "", "*unexpected 'n=3'*");
    assert_command("blasfuse compile f.blas --print x", 2, "", "*--print*");
    assert_command("blasfuse explain f.blas --dot --json", 2, "", "*--dot or --json, not both*");
    assert_command("blasfuse run f.blas --json", 2, "", "*--json*");
    assert_command("blasfuse compile f.blas --dump all", 2, "", "*one of parse, *");
}

TEST(refuses_what_does_not_go_with_ranks) {
    assert_command("blasfuse compile cg --distributed --no-fuse", 2, "",
                   "*--distributed does not go with --no-fuse*");
    assert_command("blasfuse compile cg --distributed --profile cg.json", 2, "",
                   "*does not go with --profile*");
    assert_command("blasfuse run cg --transport nccl", 2, "", "*--transport needs --distributed*");
    assert_command("blasfuse explain cg --distributed", 2, "", "*as in --ranks 8*");
    assert_command("blasfuse explain cg --ranks 0", 2, "", "*--ranks takes a whole number*");
}

TEST(refuses_repeated_settings) {
    assert_command("blasfuse run f.blas n=1 n=1", 2, "", "*error: n is given twice*");
    assert_command("blasfuse compile f.blas -D m=1 -Dm=2", 2, "", "*error: -D m is given twice*");
    assert_command("blasfuse compile f.blas --bind A=sparse --bind=A=matrix", 2, "",
                   "*--bind A is given twice*");
}

TEST(reports_a_failed_write_to_stdout) {
    assert_command("blasfuse --help >/dev/full", 1, "",
                   "blasfuse: error: cannot write the output: No space*");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(helps),
        cmocka_unit_test(has_a_manual_page_that_can_be_pasted_from),
        cmocka_unit_test(exits_with_2_for_bad_usage),
        cmocka_unit_test(refuses_what_does_not_go_with_ranks),
        cmocka_unit_test(refuses_repeated_settings),
        cmocka_unit_test(reports_a_failed_write_to_stdout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
