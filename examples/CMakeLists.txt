# Builds the examples against an installed sparsa:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 3.22)
project(sparsa_examples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(NOT TARGET sparsa::sparsa)
  find_package(sparsa 0.1 REQUIRED)
endif()

add_executable(solve_c solve.c)
target_link_libraries(solve_c PRIVATE sparsa::sparsa)

add_executable(solve_cpp solve.cpp)
target_link_libraries(solve_cpp PRIVATE sparsa::sparsa)

# sparsa's own build leaves these to the test of its installation.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(on_request EXCLUDE_FROM_ALL)
endif()
add_subdirectory(cavity ${on_request})
add_subdirectory(module ${on_request})
