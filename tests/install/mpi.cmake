# The installed libsparsa_mpi, by CMake and by pkg-config.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/support.cmake)

install_in_scratch(mpi ${SOURCE_DIR}/examples/mpi)

function(check_mpi_example program)
  run(${MPIEXEC} -n 2 ${program})
  expect("x = 200 398 594 ")
endfunction()

build_project(mpi)
check_mpi_example(${scratch}/build/mpi/solve_mpi)

find_program(pkg_config NAMES pkg-config pkgconf)
if(pkg_config)
  set(ENV{PKG_CONFIG_PATH} ${prefix}/${LIBDIR}/pkgconfig)
  run(${pkg_config} --cflags --libs sparsa-mpi)
  separate_arguments(flags UNIX_COMMAND "${output}")
  run(${C_COMPILER} -std=c99 -Wall -Wextra -Werror -pedantic-errors mpi/solve.c ${flags}
      -Wl,-rpath,${prefix}/${LIBDIR} -o solve_mpi)
  check_mpi_example(${scratch}/solve_mpi)
endif()
file(REMOVE_RECURSE ${scratch})
