# blasfuse_add_backend(NAME RUNTIME SOURCE...) builds lib/blasfuse/NAME.so.
function(blasfuse_add_backend name runtime)
  set(target blasfuse_${name}_backend)
  add_library(${target} MODULE backend.c facts.c ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
  # Emulated code is linked to the module, and may call any part of the runtime.
  target_link_libraries(${target} PRIVATE -Wl,--whole-archive ${runtime} -Wl,--no-whole-archive)
  # A program that opens it may have a runtime of its own.
  target_link_options(${target} PRIVATE -Wl,-Bsymbolic)
  install(TARGETS ${target} LIBRARY DESTINATION lib/blasfuse)
endfunction()

# lib/blasfuse/NAME.so, for each transport that is built.
foreach(name mpi nccl)
  if(TARGET blasfuse_${name} AND PROJECT_IS_TOP_LEVEL)
    add_library(blasfuse_${name}_launcher MODULE launcher.c)
    set_target_properties(blasfuse_${name}_launcher PROPERTIES
      PREFIX "" OUTPUT_NAME ${name} INSTALL_RPATH_USE_LINK_PATH ON)
    target_compile_definitions(blasfuse_${name}_launcher PRIVATE BLASFUSE_TRANSPORT=bf_transport_${name})
    target_link_libraries(blasfuse_${name}_launcher PRIVATE blasfuse_${name})
    install(TARGETS blasfuse_${name}_launcher LIBRARY DESTINATION lib/blasfuse)
    list(APPEND launchers blasfuse_${name}_launcher)
  endif()
endforeach()

blasfuse_add_backend(emulator blasfuse_emulator)
blasfuse_add_backend(gpu blasfuse_runtime gpu_assembler.c gpu_library.c gpu_probes.cu)
# Not CUDA::nvrtc, which would also link the driver.
target_link_libraries(blasfuse_gpu_backend PRIVATE ${CUDA_nvrtc_LIBRARY} ${CUDA_nvJitLink_LIBRARY})
# Only the old kind of search path also covers the library that NVRTC opens itself.
target_link_options(blasfuse_gpu_backend PRIVATE -Wl,--disable-new-dtags)
set_target_properties(blasfuse_gpu_backend PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR};/usr/local/cuda/lib64")

file(GLOB interpreter_sources CONFIGURE_DEPENDS ../interpreter/*.c)
add_library(blasfuse_device STATIC
  device.c helpers.c host_compiler.c load.c plan.c stand_in.c transfer.c world.c ${interpreter_sources})
list(JOIN BLASFUSE_SANITIZER_FLAGS " " sanitizer_flags)
# Threads past the last row load it and drop it, perhaps before it is written, so a bool may hold any byte.
target_compile_definitions(blasfuse_device PRIVATE
  BLASFUSE_SANITIZER_FLAGS="${sanitizer_flags}$<$<BOOL:${BLASFUSE_SANITIZE}>: -g1 -fno-sanitize=bool>")
target_link_libraries(blasfuse_device PUBLIC blasfuse_reference ${CMAKE_DL_LIBS})
# Another project's build only compiles scripts, which needs no back end.
if(PROJECT_IS_TOP_LEVEL)
  add_dependencies(blasfuse_device blasfuse_emulator_backend blasfuse_gpu_backend ${launchers})
endif()

# The PTX printer's helpers. Without these files it has NVRTC build all that a script needs.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  add_executable(make_helpers make_helpers.c)
  target_link_libraries(make_helpers PRIVATE blasfuse_device)
  set_target_properties(make_helpers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(scripts blas_lib/bicgstab blas_lib/cg blas_lib/gmres blas_lib/lsqr blas_lib/minres blas_lib/pipecg
    samples/batch samples/grid samples/pcg samples/sequences)
  list(TRANSFORM scripts REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/\\1.blas")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/include/*)
  set(helpers ${PROJECT_BINARY_DIR}/lib/blasfuse/helpers_sm_75.ptx ${PROJECT_BINARY_DIR}/lib/blasfuse/helpers_sm_90.ptx)
  add_custom_command(OUTPUT ${helpers} COMMAND make_helpers ${PROJECT_BINARY_DIR} ${scripts}
    DEPENDS ${headers} ${scripts} gpu_library.c ../ptx/instance.c VERBATIM)
  add_custom_target(blasfuse_helpers DEPENDS ${helpers})
  install(FILES ${helpers} DESTINATION lib/blasfuse)
endif()
