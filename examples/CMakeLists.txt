# Builds the examples against an installed sparsa:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 3.22)
project(sparsa_examples LANGUAGES C CXX)

if(NOT TARGET sparsa::sparsa)
  find_package(sparsa 0.1 REQUIRED)
endif()

add_executable(solve_c solve.c)
target_link_libraries(solve_c PRIVATE sparsa::sparsa)

add_executable(solve_cpp solve.cpp)
target_link_libraries(solve_cpp PRIVATE sparsa::sparsa)
