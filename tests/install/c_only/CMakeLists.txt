# A user's project that never enables C++.
cmake_minimum_required(VERSION 3.22)
project(c_only LANGUAGES C)

find_package(sparsa REQUIRED)
set(LIBRARY sparsa::sparsa CACHE STRING "The kind of library")
add_executable(solve_c ../examples/solve.c)
target_link_libraries(solve_c PRIVATE ${LIBRARY})
