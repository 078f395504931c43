pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Public Matrix Market files that are not part of the project. Tests that need them skip without it.
set(BLASFUSE_TEST_DATA ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "Folder that holds matrices/ and mtx-forms/")

# blasfuse_add_unit_test(NAME LIBRARY...) builds NAME.c of the calling folder.
function(blasfuse_add_unit_test name)
  add_executable(${name} ${name}.c)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_compile_definitions(${name} PRIVATE TEST_DATA="${BLASFUSE_TEST_DATA}")
  target_link_libraries(${name} PRIVATE PkgConfig::CMOCKA ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_subdirectory(data)
add_subdirectory(runtime)
add_subdirectory(reference)
add_subdirectory(cli)
add_subdirectory(harness)
add_subdirectory(random)
add_subdirectory(scripts)
add_subdirectory(compiler)
add_subdirectory(library)
add_subdirectory(tune)
add_subdirectory(interface)
add_subdirectory(ranks)
add_subdirectory(consumer)
add_subdirectory(docs)
add_subdirectory(blas)
