add_library(runtime_test_support OBJECT support.c)
target_link_libraries(runtime_test_support PUBLIC blasfuse_emulator PkgConfig::CMOCKA m)

foreach(name test_emulator_api test_emulator_threads test_plan_call test_plan_create test_plan_steps
             test_plan_turns test_region)
  blasfuse_add_unit_test(${name} runtime_test_support)
endforeach()
blasfuse_add_unit_test(test_tiling runtime_test_support blasfuse_data)
target_sources(test_emulator_threads PRIVATE thread_kernels.cpp)

add_library(sparse_test_support STATIC sparse_support.c)
target_link_libraries(sparse_test_support PUBLIC runtime_test_support blasfuse_data)
foreach(name test_plan_tuning test_sparse_layouts test_sparse_matrix test_sparse_update)
  blasfuse_add_unit_test(${name} sparse_test_support)
endforeach()
