# sparsa_tests sees only what users see. sparsa_internal_tests links the library's objects.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(sparsa_test_support OBJECT ${support_sources})
sparsa_compile_in_groups(sparsa_test_support 16 support/main.cpp)
target_include_directories(sparsa_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sparsa_test_support PUBLIC doctest::doctest Eigen3::Eigen)
# Unoptimised tests compile several times faster, and the time to run them is in the library.
target_compile_options(sparsa_test_support PUBLIC -O0)

# Further arguments are files to compile alone.
function(sparsa_add_suite name folder library)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  sparsa_compile_in_groups(${name} 16 ${ARGN})
  target_link_libraries(${name} PRIVATE sparsa_test_support ${library})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

sparsa_add_suite(sparsa_tests cpp sparsa)
sparsa_add_kernels(sparsa_test_kernels PORTABLE cpp/runtime/portable_kernels.hpp)
target_link_libraries(sparsa_tests PRIVATE sparsa_test_kernels)
# allocator.cpp replaces functions that other files' headers declare. shortage.cpp uses the public
# names, some of which the others hide.
sparsa_add_suite(sparsa_internal_tests internal sparsa_objects internal/allocator.cpp
                 internal/shortage.cpp)
target_link_options(sparsa_internal_tests PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=free)
# Where it looks for OpenBLAS's wheel. The other suite goes without.
target_compile_definitions(sparsa_internal_tests PRIVATE SPARSA_PACKAGES="${Python_SITEARCH}")
# It holds the core, which looks for the CUDA layer beside itself.
set_target_properties(sparsa_internal_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                      ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(sparsa_internal_tests sparsa)

# scripts/fuzz runs these. They are compiled here so that they keep up with the interface.
add_library(sparsa_fuzz_checks OBJECT fuzz/options.cpp fuzz/reading.cpp)
sparsa_compile_in_groups(sparsa_fuzz_checks 16)
target_include_directories(sparsa_fuzz_checks PRIVATE ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(sparsa_fuzz_checks PRIVATE ZLIB::ZLIB)
target_compile_options(sparsa_fuzz_checks PRIVATE -O0)

# Runs a script of install/, with further variables given as -DNAME=VALUE.
function(sparsa_add_script_test name script)
  add_test(NAME ${name}
           COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR}
                   -DBINARY_DIR=${PROJECT_BINARY_DIR} -DC_COMPILER=${CMAKE_C_COMPILER} ${ARGN} -P
                   ${CMAKE_CURRENT_SOURCE_DIR}/install/${script})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "^skipped: ")
endfunction()

sparsa_add_script_test(plain_c_header plain_header.cmake)
sparsa_add_script_test(c_covers_cpp c_coverage.cmake -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:sparsa>
                       -DWITH_MPI=$<TARGET_EXISTS:sparsa_mpi>)

file(STRINGS mpi/variables.txt mpi_variables REGEX "^[A-Z]")
if(TARGET sparsa_mpi AND MPIEXEC_EXECUTABLE)
  add_executable(sparsa_mpi_tests mpi/main.cpp mpi/c_interface.c)
  target_link_libraries(sparsa_mpi_tests PRIVATE sparsa::mpi)
  target_compile_options(sparsa_mpi_tests PRIVATE -O0)
  add_test(NAME sparsa_mpi_tests COMMAND ${MPIEXEC_EXECUTABLE} -n 4 $<TARGET_FILE:sparsa_mpi_tests>)
  set_tests_properties(sparsa_mpi_tests PROPERTIES ENVIRONMENT "${mpi_variables}" TIMEOUT 180)
else()
  add_test(NAME sparsa_mpi_tests COMMAND ${CMAKE_COMMAND} -E echo "skipped: this build has no MPI")
  set_tests_properties(sparsa_mpi_tests PROPERTIES SKIP_REGULAR_EXPRESSION "^skipped: ")
endif()

# An absolute folder would ignore the scratch prefix, and the test would install for real.
if(IS_ABSOLUTE ${CMAKE_INSTALL_LIBDIR} OR IS_ABSOLUTE ${CMAKE_INSTALL_INCLUDEDIR}
   OR IS_ABSOLUTE ${CMAKE_INSTALL_DATADIR})
  message(STATUS "The installation is not tested, since its folders are absolute")
  return()
endif()
set(nvcc OFF)
if(SPARSA_NVCC_FOUND)
  set(nvcc ${SPARSA_NVCC})
endif()
set(installation
    -DLIBDIR=${CMAKE_INSTALL_LIBDIR} -DCXX_COMPILER=${CMAKE_CXX_COMPILER} -DNVCC=${nvcc}
    -DGENERATOR=${CMAKE_GENERATOR} -DMAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}
    -DHAS_CUDA_LAYER=$<TARGET_EXISTS:sparsa_cuda> -DHAS_VULKAN_LAYER=$<TARGET_EXISTS:sparsa_vulkan>)
foreach(route cmake pkg-config)
  sparsa_add_script_test(installed_by_${route} check.cmake -DROUTE=${route} ${installation})
endforeach()
foreach(tool rustc luajit gfortran)
  sparsa_add_script_test(installed_for_${tool} languages.cmake -DTOOL=${tool} ${installation}
                         -DINCLUDEDIR=${CMAKE_INSTALL_INCLUDEDIR} -DDATADIR=${CMAKE_INSTALL_DATADIR})
endforeach()
sparsa_add_script_test(installed_kernels kernels.cmake ${installation})
if(NOT SPARSA_SHADER_TOOLS_MISSING)
  sparsa_add_script_test(installed_shaders shaders.cmake ${installation} -DLLVM_CONFIG=${SPARSA_LLVM_CONFIG})
endif()
if(TARGET sparsa_static)
  sparsa_add_script_test(installed_static static.cmake ${installation})
endif()
if(TARGET sparsa_mpi_tests)
  sparsa_add_script_test(installed_mpi mpi.cmake ${installation} -DMPIEXEC=${MPIEXEC_EXECUTABLE})
  set_tests_properties(installed_mpi PROPERTIES ENVIRONMENT "${mpi_variables}")
endif()
