# Apart from the command, so that tests can write their arguments as users do.
add_library(blasfuse_arguments STATIC arguments.c floor.c sizes.c value.c)
target_link_libraries(blasfuse_arguments PUBLIC blasfuse_reference)

add_executable(blasfuse
  bench.c check.c compile.c depfile.c explain.c help.c job.c lab.c main.c options.c predict.c report.c run.c
  tune.c)
add_executable(blasfuse::blasfuse ALIAS blasfuse)
target_compile_definitions(blasfuse PRIVATE BLASFUSE_VERSION="${PROJECT_VERSION}")
target_link_libraries(blasfuse PRIVATE blasfuse_arguments blasfuse_device)
install(TARGETS blasfuse EXPORT blasfuseTargets RUNTIME DESTINATION bin)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  add_dependencies(blasfuse blasfuse_helpers)
  set(manual "${PROJECT_BINARY_DIR}/share/man/man1")
  file(MAKE_DIRECTORY "${manual}")
  add_custom_command(TARGET blasfuse POST_BUILD COMMAND blasfuse --man > blasfuse.1
    WORKING_DIRECTORY "${manual}" VERBATIM)
  install(FILES "${manual}/blasfuse.1" DESTINATION share/man/man1)
endif()
