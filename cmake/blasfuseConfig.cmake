# What find_package(blasfuse) reads, in an install or a build folder.
if(CMAKE_VERSION VERSION_LESS 3.22)
  set(blasfuse_FOUND FALSE)
  set(blasfuse_NOT_FOUND_MESSAGE "blasfuse needs CMake 3.22 or later.")
  return()
endif()

# Languages cannot be enabled inside a function, so blasfuse_add_library's are enabled here.
# CUDA is optional, since emulated libraries do without it.
include(CheckLanguage)
include(CMakeFindDependencyMacro)
if(NOT CMAKE_CXX_COMPILER_LOADED)
  enable_language(CXX)
endif()
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  if(NOT CMAKE_CUDA_COMPILER_LOADED)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES "75;90" CACHE STRING "CUDA architectures") # nvcc's default has no clusters
    endif()
    enable_language(CUDA)
    # A program that was declared earlier has no architectures, but needs some to link CUDA code.
    get_directory_property(_blasfuse_targets BUILDSYSTEM_TARGETS)
    foreach(_blasfuse_target IN LISTS _blasfuse_targets)
      get_target_property(_blasfuse_architectures ${_blasfuse_target} CUDA_ARCHITECTURES)
      if(_blasfuse_architectures MATCHES "NOTFOUND$")
        set_property(TARGET ${_blasfuse_target} PROPERTY CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
      endif()
    endforeach()
  endif()
  find_dependency(CUDAToolkit)
else()
  find_package(CUDAToolkit QUIET) # EMIT ptx needs its runtime, but not its compiler
endif()
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/blasfuseTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/BlasfuseAddLibrary.cmake")

# The components mpi and nccl are the transports of distributed code.
if(blasfuse_FIND_COMPONENTS AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/blasfuseTransports.cmake")
  if(NOT CMAKE_C_COMPILER_LOADED)
    enable_language(C)
  endif()
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/blasfuseTransports.cmake")
  endif()
endif()
foreach(_blasfuse_component IN LISTS blasfuse_FIND_COMPONENTS)
  if(TARGET blasfuse::${_blasfuse_component})
    set(blasfuse_${_blasfuse_component}_FOUND TRUE)
  elseif(blasfuse_FIND_REQUIRED_${_blasfuse_component})
    set(blasfuse_FOUND FALSE)
    set(blasfuse_NOT_FOUND_MESSAGE
      "blasfuse has no transport '${_blasfuse_component}': it was built without that, or MPI is missing here.")
  endif()
endforeach()
