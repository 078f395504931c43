set(runtime_headers ${CMAKE_CURRENT_SOURCE_DIR}/include)
set(sparse_sources
  choice.cu csr.cu diagonals.cu layout.cu memory.cu pattern.cu rounding.cu rows.cu sparse.cu survey.cu
  symmetry.cu update.cu)
list(TRANSFORM sparse_sources PREPEND sparse/)
set(runtime_sources
  arguments.c call.c create.c describe.c formula.c operators.c region.c resident.c rounded.c status.c steps.c
  storage.c team.c tuning.c turns.c
  ranks/border.c ranks/common.c ranks/exchange.c ranks/links.c ranks/ranks.c ranks/routes.c ranks/transpose.c
  sparse/fields.c ${sparse_sources})
list(TRANSFORM runtime_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

# blasfuse_add_runtime(NAME SOURCE...) builds the runtime with the sources of one back end.
# It is blasfuse_NAME here, and blasfuse::NAME to users.
function(blasfuse_add_runtime name)
  set(target blasfuse_${name})
  add_library(${target} STATIC ${runtime_sources} ${ARGN})
  add_library(blasfuse::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${runtime_headers}> $<INSTALL_INTERFACE:include>)
  target_link_libraries(${target} PUBLIC Threads::Threads)
  # A program's folder may know nothing of C++, if another folder found blasfuse.
  target_link_libraries(${target} INTERFACE "$<$<LINK_LANGUAGE:C,Fortran>:stdc++>" m)
  install(TARGETS ${target} EXPORT blasfuseTargets ARCHIVE DESTINATION lib)
endfunction()

blasfuse_add_runtime(runtime gpu/condition.cu gpu/loops.c gpu/ptx.c gpu/recording.c sparse/parallel.cu)
target_compile_options(blasfuse_runtime PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
target_link_libraries(blasfuse_runtime PUBLIC CUDA::cudart_static)
set_target_properties(blasfuse_runtime PROPERTIES
  BLASFUSE_CUDA_MAJOR ${CUDAToolkit_VERSION_MAJOR} EXPORT_PROPERTIES BLASFUSE_CUDA_MAJOR)

add_subdirectory(emulator)
add_subdirectory(transports)

install(DIRECTORY include/blasfuse DESTINATION include)
file(CREATE_LINK ${runtime_headers} ${PROJECT_BINARY_DIR}/include SYMBOLIC)
