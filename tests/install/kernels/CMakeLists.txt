# A user's project in C, which enables neither C++ nor CUDA.
cmake_minimum_required(VERSION 3.22)
project(kernels LANGUAGES C)

find_package(sparsa REQUIRED)
set(CMAKE_CUDA_ARCHITECTURES 90-real 80-virtual)
set(settings INCLUDE_DIRECTORIES include DEFINITIONS DEFINED=300 OPTIONS -DFROM_OPTION=21)
sparsa_add_kernels(as_text PTX number.cu ${settings})
sparsa_add_kernels(as_code STATIC number.cu ${settings})

add_executable(show show.c)
target_link_libraries(show PRIVATE as_text as_code)
