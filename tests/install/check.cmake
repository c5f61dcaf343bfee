# Installs the build, moves the prefix, and uses it as a project outside the tree would.
# ROUTE is cmake or pkg-config; tests/CMakeLists.txt sets the other capitalised variables.
cmake_minimum_required(VERSION 3.22)

# Runs a command, which must succeed, and sets `output`.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${scratch} RESULT_VARIABLE status
                  OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    list(JOIN ARGN " " command)
    message(FATAL_ERROR "${command}\nended with ${status}:\n${output}${errors}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(check_c_example program)
  run(${program})
  if(NOT output MATCHES "x = 1 2 3 4 5\n")
    message(FATAL_ERROR "${program} gave a wrong answer:\n${output}")
  endif()
endfunction()

function(check_cpp_example program)
  run(${program} ${SOURCE_DIR}/data/poisson2d.mtx)
  if(NOT output MATCHES "\\|x - 1\\| = ([^\n]+)" OR NOT CMAKE_MATCH_1 LESS 1e-5)
    message(FATAL_ERROR "${program} gave a wrong answer:\n${output}")
  endif()
endfunction()

function(build_project name)
  run(${CMAKE_COMMAND} -S ${name} -B build/${name} -G ${GENERATOR} -Dsparsa_ROOT=${prefix}
      -DCMAKE_MAKE_PROGRAM=${MAKE_PROGRAM} -DCMAKE_C_COMPILER=${C_COMPILER}
      -DCMAKE_CXX_COMPILER=${CXX_COMPILER})
  run(${CMAKE_COMMAND} --build build/${name})
endfunction()

if(ROUTE STREQUAL "pkg-config")
  find_program(pkg_config NAMES pkg-config pkgconf)
  if(NOT pkg_config)
    message("skipped: pkg-config is not installed")
    return()
  endif()
endif()

set(scratch ${BINARY_DIR}/tests/install-${ROUTE})
set(prefix ${scratch}/moved)
file(REMOVE_RECURSE ${scratch})
file(COPY ${SOURCE_DIR}/examples ${CMAKE_CURRENT_LIST_DIR}/c_only DESTINATION ${scratch})
unset(ENV{DESTDIR})
run(${CMAKE_COMMAND} --install ${BINARY_DIR} --prefix ${scratch}/installed)
file(RENAME ${scratch}/installed ${prefix})

if(HAS_CUDA_LAYER AND NOT EXISTS ${prefix}/${LIBDIR}/libsparsa_cuda.so)
  message(FATAL_ERROR "The CUDA layer was built but is not installed beside the core")
endif()

if(ROUTE STREQUAL "cmake")
  build_project(examples)
  check_c_example(${scratch}/build/examples/solve_c)
  check_cpp_example(${scratch}/build/examples/solve_cpp)
  build_project(c_only)
  check_c_example(${scratch}/build/c_only/solve_c)
else()
  set(ENV{PKG_CONFIG_PATH} ${prefix}/${LIBDIR}/pkgconfig)
  run(${pkg_config} --cflags --libs sparsa)
  separate_arguments(flags UNIX_COMMAND "${output}")
  list(APPEND flags -Wl,-rpath,${prefix}/${LIBDIR} -Wall -Wextra -Werror -pedantic-errors)
  run(${C_COMPILER} -std=c99 -Wstrict-prototypes examples/solve.c ${flags} -o solve_c)
  check_c_example(${scratch}/solve_c)
  run(${CXX_COMPILER} -std=c++20 examples/solve.cpp ${flags} -o solve_cpp)
  check_cpp_example(${scratch}/solve_cpp)
endif()
file(REMOVE_RECURSE ${scratch})
