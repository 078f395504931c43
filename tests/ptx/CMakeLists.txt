blasfuse_add_unit_test(test_ptx_passes blasfuse_compiler)

# The generated C file and the runtime's loader, on the emulator with stand-ins for CUDA's libraries.
set(loader ${PROJECT_SOURCE_DIR}/runtime/gpu/ptx.c)
add_custom_command(OUTPUT pcg.c pcg.h COMMAND blasfuse compile ${PROJECT_SOURCE_DIR}/samples/pcg.blas --emit ptx
  DEPENDS blasfuse ${PROJECT_SOURCE_DIR}/samples/pcg.blas VERBATIM)
blasfuse_add_unit_test(test_ptx_loading blasfuse_device -Wl,--whole-archive blasfuse_emulator -Wl,--no-whole-archive)
target_sources(test_ptx_loading PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/pcg.c ${loader})
target_include_directories(test_ptx_loading SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(test_ptx_loading PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/libraries.h)
target_link_options(test_ptx_loading PRIVATE -Wl,--wrap=cudaDeviceGetAttribute)
set_target_properties(test_ptx_loading PROPERTIES ENABLE_EXPORTS ON)

add_test(NAME ptx_builds COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_builds ${PROJECT_BINARY_DIR})
set_tests_properties(ptx_builds PROPERTIES ENVIRONMENT "CC=${CMAKE_C_COMPILER};CUDACXX=${CMAKE_CUDA_COMPILER}")

# The interpreter is slow, so it takes a share that reaches each family of helpers. A GPU takes all.
set(files blas2_storage complex_blas control externs numbers patterns single teams_single)
list(TRANSFORM files REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/tests/scripts/results/\\1.blas")
add_test(NAME ptx_scripts COMMAND run_scripts --prefix ${PROJECT_BINARY_DIR} --ptx --small ${files})
add_test(NAME ptx_random COMMAND run_random --prefix ${PROJECT_BINARY_DIR} --ptx --seed 5000 --count 6)
