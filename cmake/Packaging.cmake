# What other builds find blasfuse by: a CMake package and pkg-config files, which work in the build folder and
# wherever an install is moved. Then CPack's .deb and archive.
include(CMakePackageConfigHelpers)

set(package_folder lib/cmake/blasfuse)
set(built_package "${PROJECT_BINARY_DIR}/${package_folder}")
foreach(file blasfuseConfig.cmake BlasfuseAddLibrary.cmake)
  configure_file(cmake/${file} "${built_package}/${file}" COPYONLY)
  install(FILES cmake/${file} DESTINATION ${package_folder})
endforeach()
write_basic_package_version_file("${built_package}/blasfuseConfigVersion.cmake" COMPATIBILITY SameMinorVersion)
install(FILES "${built_package}/blasfuseConfigVersion.cmake" DESTINATION ${package_folder})
export(EXPORT blasfuseTargets NAMESPACE blasfuse:: FILE "${built_package}/blasfuseTargets.cmake")
install(EXPORT blasfuseTargets NAMESPACE blasfuse:: DESTINATION ${package_folder})

if(TARGET blasfuse_mpi)
  export(EXPORT blasfuseTransports NAMESPACE blasfuse:: FILE "${built_package}/blasfuseTransports.cmake")
  install(EXPORT blasfuseTransports NAMESPACE blasfuse:: DESTINATION ${package_folder})
endif()

function(blasfuse_add_pkg_config pc_name pc_description pc_variables pc_cflags pc_libs)
  set(file "${PROJECT_BINARY_DIR}/lib/pkgconfig/${pc_name}.pc")
  configure_file(cmake/blasfuse.pc.in "${file}" @ONLY)
  install(FILES "${file}" DESTINATION lib/pkgconfig)
endfunction()

list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
string(REPLACE " " "\\ " cuda_headers "${cuda_headers}")
string(REPLACE " " "\\ " cuda_libraries "${CUDAToolkit_LIBRARY_DIR}")
blasfuse_add_pkg_config(blasfuse "The runtime of code that blasfuse generates"
  "cudaincludedir=${cuda_headers}\ncudalibdir=${cuda_libraries}"
  "-I\${cudaincludedir}" "-lblasfuse_runtime -L\${cudalibdir} -lcudart_static -ldl -lrt")
list(JOIN BLASFUSE_SANITIZER_FLAGS " " sanitizer_flags)
blasfuse_add_pkg_config(blasfuse-emulator "Runs code that blasfuse generates without a GPU" ""
  "-I\${prefix}/include/blasfuse/emulator -DBF_EMULATOR -fwrapv" "-lblasfuse_emulator ${sanitizer_flags}")

install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/blasfuse)
install(DIRECTORY docs samples DESTINATION share/doc/blasfuse)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The blasfuse project")
set(CPACK_PACKAGE_DESCRIPTION
  "Writes a C header and one CUDA file for a script, with each solver's whole loop in one kernel.
Includes the runtime, an emulator for machines without a GPU, a CMake package and pkg-config files.")
set(CPACK_PACKAGE_FILE_NAME blasfuse-${PROJECT_VERSION}-cuda${CUDAToolkit_VERSION_MAJOR}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | c++-compiler")
# CUDA counts only if dpkg installed it here.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "/\\.toolkit/" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
include(CPack)
