# A script builds these programs, so that a GPU host can do the same from an install.
list(JOIN BLASFUSE_SANITIZER_FLAGS " " sanitizer_flags)
foreach(place emulator gpu)
  add_test(NAME ranks_${place} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_ranks ${PROJECT_BINARY_DIR} ${place})
  set_tests_properties(ranks_${place} PROPERTIES COST 60 SKIP_REGULAR_EXPRESSION "\n0 passed, 0 failed" ENVIRONMENT
    "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER};CUDACXX=${CMAKE_CUDA_COMPILER};SANITIZER_FLAGS=${sanitizer_flags}")
endforeach()
