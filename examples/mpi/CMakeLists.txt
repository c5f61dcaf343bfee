cmake_minimum_required(VERSION 3.22)
project(sparsa_mpi_example LANGUAGES C)

find_package(sparsa 0.1 REQUIRED COMPONENTS mpi)
add_executable(solve_mpi solve.c)
target_link_libraries(solve_mpi PRIVATE sparsa::mpi)
