cmake_minimum_required(VERSION 3.22)
project(shaders LANGUAGES CXX)

find_package(sparsa REQUIRED)
sparsa_add_kernels(some PORTABLE some.hpp DEFINITIONS FACTOR=7)
sparsa_add_kernels(none PORTABLE none.hpp)
add_executable(show show.cpp)
target_link_libraries(show PRIVATE some none sparsa::sparsa)
