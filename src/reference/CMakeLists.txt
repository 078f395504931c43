add_library(blasfuse_reference STATIC
  argument.c
  baseline.c
  compare.c
  last_use.c
  primitive.c
  reference.c
  rounding.c
  tensor.c)
target_link_libraries(blasfuse_reference PUBLIC blasfuse_compiler blasfuse_data)
