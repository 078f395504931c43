foreach(unit profile search)
  blasfuse_add_unit_test(test_${unit} compiler_test_support)
endforeach()
blasfuse_add_unit_test(test_baseline reference_test_support)
blasfuse_add_unit_test(test_cli_tune cli_test_support)
target_compile_definitions(test_cli_tune PRIVATE HERE="${CMAKE_CURRENT_SOURCE_DIR}")

blasfuse_add_runner(run_knobs knobs.c)
add_test(NAME knobs COMMAND run_knobs --prefix ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/knobs.blas)
