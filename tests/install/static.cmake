# The static library, from C and C++, by CMake and by pkg-config.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/support.cmake)

install_in_scratch(static ${SOURCE_DIR}/examples ${CMAKE_CURRENT_LIST_DIR}/c_only
                   ${CMAKE_CURRENT_LIST_DIR}/static)

function(check_layer program)
  run(${program})
  if(NOT HAS_CUDA_LAYER)
    expect("solved on cpu\n.*missing from this static library")
  elseif("$ENV{SPARSA_REQUIRE_GPU}" STREQUAL "1")
    expect("solved on cuda.*\nthe layer has all [1-9][0-9][0-9]+ kernels")
  else()
    expect("solved on .*\nthe layer has all [1-9][0-9][0-9]+ kernels")
  endif()
endfunction()

build_project(c_only -DLIBRARY=sparsa::static)
build_project(static -DSOURCE_DIR=${SOURCE_DIR})

find_program(pkg_config NAMES pkg-config pkgconf)
if(pkg_config)
  set(ENV{PKG_CONFIG_PATH} ${prefix}/${LIBDIR}/pkgconfig)
  run(${pkg_config} --cflags --libs sparsa-static)
  separate_arguments(flags UNIX_COMMAND "${output}")
  run(${C_COMPILER} examples/solve.c ${flags} -o solve_c)
  file(GLOB_RECURSE object ${scratch}/build/static/*/layer.cpp.o)
  run(${CXX_COMPILER} ${object} ${flags} -o layer)
endif()

# The programs need no file of the installation.
file(REMOVE_RECURSE ${prefix})
check_c_example(${scratch}/build/c_only/solve_c)
check_layer(${scratch}/build/static/layer)
if(pkg_config)
  check_c_example(${scratch}/solve_c)
  check_layer(${scratch}/layer)
else()
  message(STATUS "The route by pkg-config was skipped: it is not installed")
endif()
file(REMOVE_RECURSE ${scratch})
