# Each is built if its library is found. They call nothing of the runtime's, so they serve the emulator too.
function(blasfuse_add_transport name)
  add_library(blasfuse_${name} STATIC ${name}.c)
  add_library(blasfuse::${name} ALIAS blasfuse_${name})
  set_target_properties(blasfuse_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(blasfuse_${name} PUBLIC
    $<BUILD_INTERFACE:${runtime_headers}> $<INSTALL_INTERFACE:include>)
  target_link_libraries(blasfuse_${name} PUBLIC ${ARGN})
  install(TARGETS blasfuse_${name} EXPORT blasfuseTransports ARCHIVE DESTINATION lib)
endfunction()

if(MPI_C_FOUND)
  blasfuse_add_transport(mpi MPI::MPI_C)
  target_compile_definitions(blasfuse_mpi INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
if(MPI_C_FOUND AND BLASFUSE_NCCL_HEADERS AND BLASFUSE_NCCL_LIBRARY)
  blasfuse_add_transport(nccl blasfuse_mpi ${BLASFUSE_NCCL_LIBRARY})
  target_include_directories(blasfuse_nccl SYSTEM PRIVATE ${BLASFUSE_NCCL_HEADERS} ${CUDAToolkit_INCLUDE_DIRS})
endif()
