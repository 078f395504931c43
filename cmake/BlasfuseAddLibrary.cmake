# blasfuse_add_library, for installs and for projects that take blasfuse as a subfolder.
# docs/command.md describes it.
include_guard(GLOBAL)
cmake_policy(VERSION 3.22)

set(BLASFUSE_HOST_COMMAND "" CACHE FILEPATH "A blasfuse that runs on this machine, for cross builds")

# The project's CUDA architectures, less those that blasfuse does not support: nvcc 12 defaults to one such.
function(blasfuse_cuda_architectures result fallback)
  set(architectures ${CMAKE_CUDA_ARCHITECTURES})
  list(FILTER architectures EXCLUDE REGEX "^([1-6][0-9]|7[0-4])(-|$)")
  if("${architectures}" STREQUAL "")
    set(architectures ${fallback})
  endif()
  set(${result} ${architectures} PARENT_SCOPE)
endfunction()

function(_blasfuse_check_tools target emulate emit)
  set(call "blasfuse_add_library(${target})")
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "${call} needs C++: add CXX to the languages of project().")
  elseif(emit STREQUAL "ptx" AND NOT (CMAKE_C_COMPILER_LOADED AND TARGET CUDA::cudart_static))
    message(FATAL_ERROR "${call} with EMIT ptx needs C among the languages of project(), and CUDA's runtime: "
      "set CUDAToolkit_ROOT to its folder.")
  elseif(NOT emulate AND NOT emit STREQUAL "ptx" AND NOT CMAKE_CUDA_COMPILER_LOADED)
    message(FATAL_ERROR "${call} needs CUDA: add it to the languages of project(), with nvcc on PATH or in "
      "CMAKE_CUDA_COMPILER. To run without a GPU, add EMULATE to the call instead.")
  elseif(NOT BLASFUSE_HOST_COMMAND AND (CMAKE_CROSSCOMPILING OR NOT TARGET blasfuse::blasfuse))
    message(FATAL_ERROR "${call} needs a blasfuse that runs on this machine: "
      "set BLASFUSE_HOST_COMMAND to its path.")
  endif()
  get_target_property(major blasfuse::runtime BLASFUSE_CUDA_MAJOR)
  set(version "${CMAKE_CUDA_COMPILER_VERSION}")
  if(NOT version)
    set(version "${CUDAToolkit_VERSION}")
  endif()
  if(NOT emulate AND version AND NOT version MATCHES "^${major}\\.")
    message(FATAL_ERROR "${call}: this blasfuse was built with CUDA ${major}, but the project uses CUDA "
      "${version}. Build both with the same major version.")
  endif()
endfunction()

# Reads the arg_ variables of blasfuse_add_library.
function(_blasfuse_compile_options result)
  set(options "${arg_OPTIONS}")
  if(arg_DISTRIBUTED)
    list(APPEND options --distributed)
  endif()
  foreach(keyword TYPE NAME ENTRY PROFILE EMIT BIND DEFINE INCLUDE)
    string(TOLOWER "--${keyword}" option)
    foreach(value IN LISTS arg_${keyword})
      if(keyword MATCHES "INCLUDE|PROFILE")
        cmake_path(ABSOLUTE_PATH value NORMALIZE)
      endif()
      list(APPEND options "${option}=${value}")
    endforeach()
  endforeach()
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

# Writes <folder>/<stem>.cu or .c and its header, and returns all the files written.
function(_blasfuse_generate result script folder stem)
  cmake_path(ABSOLUTE_PATH script NORMALIZE OUTPUT_VARIABLE path)
  get_source_file_property(generated "${path}" GENERATED)
  set(depends "")
  # A bare name that is no file here is left for the command to look up in its library.
  if(generated OR script MATCHES "/" OR (EXISTS "${path}" AND NOT IS_DIRECTORY "${path}"))
    set(script "${path}")
    set(depends "${path}")
  endif()
  # The depfile names it too, but only once there is one: another rule may have to make it first.
  if(DEFINED arg_PROFILE)
    cmake_path(ABSOLUTE_PATH arg_PROFILE NORMALIZE OUTPUT_VARIABLE profile)
    get_source_file_property(generated "${profile}" GENERATED)
    if(generated)
      list(APPEND depends "${profile}")
    endif()
  endif()
  set(command "${BLASFUSE_HOST_COMMAND}")
  if(NOT command)
    set(command blasfuse::blasfuse)
    list(APPEND depends blasfuse::blasfuse)
  endif()

  set(source "${folder}/${stem}.cu")
  if(arg_EMIT STREQUAL "ptx")
    set(source "${folder}/${stem}.c")
    if(TARGET blasfuse_gpu_backend) # in a subfolder, where nothing else needs it
      list(APPEND depends blasfuse_gpu_backend)
    endif()
  endif()
  set(files "${source}" "${folder}/${stem}.h")
  set(then "")
  if(DEFINED arg_NAME AND NOT arg_NAME STREQUAL stem)
    list(APPEND files "${folder}/${arg_NAME}.h")
    list(APPEND then
      COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${folder}/${stem}.h" "${folder}/${arg_NAME}.h")
  endif()
  # A file that comes out the same keeps its date. Only Ninja remembers that it is then up to date.
  if(NOT CMAKE_GENERATOR MATCHES "Ninja")
    list(APPEND then COMMAND "${CMAKE_COMMAND}" -E touch "${source}")
  endif()

  _blasfuse_compile_options(options)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT ${files}
    COMMAND "${command}" compile "${script}" -o "${folder}" --depfile ${options} ${then}
    DEPENDS ${depends} DEPFILE "${source}.d" WORKING_DIRECTORY "${folder}" VERBATIM)
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

function(blasfuse_add_library target script)
  cmake_parse_arguments(PARSE_ARGV 2 arg "DISTRIBUTED;EMULATE;MODULE" "TYPE;NAME;ENTRY;PROFILE;EMIT"
    "BIND;DEFINE;INCLUDE;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "blasfuse_add_library(${target}) does not know '${arg_UNPARSED_ARGUMENTS}'. After "
      "the script it takes TYPE, NAME, ENTRY, PROFILE, EMIT, BIND, DEFINE, INCLUDE, OPTIONS, DISTRIBUTED, "
      "EMULATE and MODULE.")
  endif()
  foreach(keyword TYPE NAME ENTRY PROFILE EMIT)
    if(keyword IN_LIST arg_KEYWORDS_MISSING_VALUES)
      message(FATAL_ERROR "blasfuse_add_library(${target}): ${keyword} needs a value.")
    endif()
  endforeach()
  if(DEFINED arg_EMIT AND NOT arg_EMIT MATCHES "^(cuda|ptx)$")
    message(FATAL_ERROR "blasfuse_add_library(${target}): EMIT takes cuda or ptx, not '${arg_EMIT}'.")
  elseif(arg_OPTIONS MATCHES "(^|;)--emit")
    message(FATAL_ERROR "blasfuse_add_library(${target}): write EMIT in place of the option --emit.")
  elseif(arg_EMULATE)
    unset(arg_EMIT) # a program's emulator takes CUDA text
  endif()
  _blasfuse_check_tools(${target} ${arg_EMULATE} "${arg_EMIT}")

  cmake_path(GET script FILENAME stem)
  string(REGEX REPLACE "\\.blas$" "" stem "${stem}")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.blasfuse")
  _blasfuse_generate(files "${script}" "${folder}" "${stem}")

  set(runtime blasfuse::runtime)
  if(arg_EMULATE)
    set(runtime blasfuse::emulator)
  endif()
  if(arg_MODULE)
    # Whoever loads it has no other way to the runtime's functions, nor should another module's stand in.
    add_library(${target} MODULE ${files})
    target_link_libraries(${target} PRIVATE -Wl,--whole-archive ${runtime} -Wl,--no-whole-archive)
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
  else()
    add_library(${target} STATIC ${files})
    target_link_libraries(${target} PUBLIC ${runtime})
  endif()
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)

  if(arg_EMULATE)
    target_compile_features(${target} PRIVATE cxx_std_17)
    # The script's ints wrap and its NaNs count. Idle threads load a bool that nothing has written, and drop it.
    set_source_files_properties("${folder}/${stem}.cu" PROPERTIES
      LANGUAGE CXX COMPILE_OPTIONS "-fwrapv;-fno-fast-math;-fno-sanitize=bool")
  elseif(arg_EMIT STREQUAL "ptx")
    target_compile_features(${target} PRIVATE c_std_11)
  else()
    target_compile_features(${target} PRIVATE cuda_std_17)
    blasfuse_cuda_architectures(architectures "75;90")
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
  endif()

  # Given two archives with the same symbols, a linker silently takes the first: f32 code for f64 data, say.
  # CMake refuses to link libraries that disagree on one of these properties.
  string(MAKE_C_IDENTIFIER "BLASFUSE_EACH_BUILD_NEEDS_ITS_OWN_NAME_${stem}_${arg_NAME}_${arg_ENTRY}" claim)
  file(REAL_PATH "${script}" path)
  string(SHA1 script_id "${path}")
  string(SUBSTRING ${script_id} 0 8 script_id)
  set_target_properties(${target} PROPERTIES
    COMPATIBLE_INTERFACE_STRING "${claim}${script_id};BLASFUSE_EMULATE_ALL_OR_NONE"
    INTERFACE_${claim}${script_id} ${target}
    INTERFACE_BLASFUSE_EMULATE_ALL_OR_NONE ${arg_EMULATE})
endfunction()
