# A project of its own, which uses blasfuse as yours would.
#
#   cmake -S samples -B build-samples -DCMAKE_PREFIX_PATH="$PWD/build"    # -DEMULATE=ON needs no GPU
#   cmake --build build-samples
cmake_minimum_required(VERSION 3.22)
project(blasfuse_samples C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(blasfuse REQUIRED)

option(EMULATE "Run on the emulator instead of a GPU" OFF)
set(place "")
if(EMULATE)
  set(place EMULATE)
endif()
blasfuse_add_library(pcg pcg.blas ${place})

add_executable(solve solve.c)
target_link_libraries(solve PRIVATE pcg m)

add_executable(heat heat.cpp)
target_link_libraries(heat PRIVATE pcg)

# These two call CUDA libraries and graphs, which the emulator lacks.
if(NOT EMULATE)
  add_executable(heat_graph heat_graph.cu)
  target_link_libraries(heat_graph PRIVATE pcg)

  find_package(CUDAToolkit)
  if(TARGET CUDA::cusparse)
    blasfuse_add_library(cg cg BIND M=extern)
    add_executable(incomplete_cholesky incomplete_cholesky.c)
    target_link_libraries(incomplete_cholesky PRIVATE cg CUDA::cusparse m)
  endif()
endif()

option(DISTRIBUTED "Also build the sample that needs MPI" OFF)
if(DISTRIBUTED)
  find_package(blasfuse REQUIRED COMPONENTS mpi)
  blasfuse_add_library(distributed_cg cg DISTRIBUTED ${place})
  add_executable(distributed distributed.c)
  target_link_libraries(distributed PRIVATE distributed_cg blasfuse::mpi m)
endif()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_executable(poisson poisson.f90)
  target_link_libraries(poisson PRIVATE pcg)
endif()

# libpcg_module.so, for pcg.py.
blasfuse_add_library(pcg_module pcg.blas MODULE ${place})
