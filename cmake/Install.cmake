# Installs the headers, the libraries, a CMake package and a pkg-config file. Each finds the others
# by a relative path, so the prefix may be moved.
include(CMakePackageConfigHelpers)

if(SKBUILD)
  # A wheel cannot hold links, and a copy under a second name could be loaded as a second library.
  # So it gets the one file that the loader wants, and a linker script in place of the other name.
  set_property(TARGET sparsa PROPERTY VERSION)
  set(namelink NAMELINK_SKIP)
  file(CONFIGURE OUTPUT package/libsparsa.so CONTENT "INPUT(libsparsa.so.@PROJECT_VERSION_MAJOR@)\n")
  install(FILES ${PROJECT_BINARY_DIR}/package/libsparsa.so DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(TARGETS sparsa EXPORT sparsa LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} ${namelink})
foreach(layer sparsa_cuda sparsa_vulkan)
  if(TARGET ${layer})
    install(TARGETS ${layer} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endforeach()
install(DIRECTORY include/sparsa DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY bindings/ DESTINATION ${CMAKE_INSTALL_DATADIR}/sparsa)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sparsa)
install(EXPORT sparsa NAMESPACE sparsa:: FILE sparsa-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(package/sparsa-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/sparsa-config.cmake ${PROJECT_BINARY_DIR}/package/sparsa-config-version.cmake
              cmake/Kernels.cmake cmake/Nvcc.cmake cmake/EmbedPtx.cmake cmake/Shaders.cmake
        DESTINATION ${package_folder})
# A project builds the translator itself, against the LLVM that it has.
install(DIRECTORY vulkan/translator DESTINATION ${package_folder}/vulkan)
install(FILES vulkan/shader/interface.hpp vulkan/shader/intrinsics.hpp
        DESTINATION ${package_folder}/vulkan/shader)

# Further arguments go to install().
function(sparsa_install_pkg_config name flags libraries)
  list(PREPEND flags "-I\${includedir}")
  list(JOIN flags " " flags)
  list(JOIN libraries " " libraries)
  file(RELATIVE_PATH includedir_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR}
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/sparsa.pc.in package/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          ${ARGN})
endfunction()
sparsa_install_pkg_config(sparsa "" -lsparsa)

# A wheel leaves these out, even where they were built for the tests.
set(outside_wheels)
if(SKBUILD)
  set(outside_wheels EXCLUDE_FROM_ALL)
endif()

if(TARGET sparsa_mpi)
  set(component COMPONENT mpi ${outside_wheels})
  install(TARGETS sparsa_mpi EXPORT sparsa_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} ${component})
  install(EXPORT sparsa_mpi NAMESPACE sparsa:: FILE sparsa-mpi-targets.cmake
          DESTINATION ${package_folder} ${component})
  sparsa_install_pkg_config(sparsa-mpi "${mpi_flags}" "-lsparsa_mpi;-lsparsa;${mpi_libraries}"
                            ${component})
endif()

if(TARGET sparsa_static)
  set(component COMPONENT static ${outside_wheels})
  install(TARGETS sparsa_static EXPORT sparsa_static ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}
          ${component})
  install(EXPORT sparsa_static NAMESPACE sparsa:: FILE sparsa-static-targets.cmake
          DESTINATION ${package_folder} ${component})
  # A file of its own, since -lsparsa takes the shared library whatever pkg-config is told.
  sparsa_install_pkg_config(sparsa-static "" "-l:libsparsa.a;${static_libraries}" ${component})
endif()
