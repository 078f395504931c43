add_library(blasfuse_common INTERFACE)
target_include_directories(blasfuse_common INTERFACE . ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(blasfuse_common INTERFACE blasfuse_libraries)

add_subdirectory(data)

set(grammar ${PROJECT_SOURCE_DIR}/grammar)
bison_target(parser ${grammar}/parser.y ${CMAKE_CURRENT_BINARY_DIR}/parser.c
  DEFINES_FILE ${CMAKE_CURRENT_BINARY_DIR}/parser.h COMPILE_FLAGS -Wall)
flex_target(scanner ${grammar}/scanner.l ${CMAKE_CURRENT_BINARY_DIR}/scanner.c
  DEFINES_FILE ${CMAKE_CURRENT_BINARY_DIR}/scanner.h)
add_flex_bison_dependency(scanner parser)

# A folder for each stage, in the order of the pipeline.
file(GLOB compiler_sources CONFIGURE_DEPENDS
  support/*.c syntax/*.c graph/*.c check/*.c distribute/*.c optimize/*.c fuse/*.c schedule/*.c lower/*.c
  emit/*.c ptx/*.c cost/*.c explain/*.c tune/*.c)
add_library(blasfuse_compiler STATIC compiler.c ${compiler_sources} ${BISON_parser_OUTPUTS} ${FLEX_scanner_OUTPUTS})
target_include_directories(blasfuse_compiler SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(blasfuse_compiler PUBLIC blasfuse_common blasfuse_data)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/blas_lib DESTINATION share/blasfuse)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/blasfuse)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/blas_lib ${PROJECT_BINARY_DIR}/share/blasfuse/blas_lib SYMBOLIC)

add_subdirectory(reference)
add_subdirectory(device)
add_subdirectory(cli)
