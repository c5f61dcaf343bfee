# A user's project in C, which enables neither C++ nor CUDA.
cmake_minimum_required(VERSION 3.22)
project(kernels LANGUAGES C)

find_package(sparsa REQUIRED)
set(CMAKE_CUDA_ARCHITECTURES 90-real 80-virtual)
sparsa_add_kernels(as_text PTX number.cu INCLUDE_DIRECTORIES include DEFINITIONS DEFINED=300
                   OPTIONS -DFROM_OPTION=21)

# The same from another target's properties, which hold none, one or several.
add_library(settings INTERFACE)
target_include_directories(settings INTERFACE . include)
target_compile_definitions(settings INTERFACE DEFINED=300 FROM_OPTION=21)
sparsa_add_kernels(
  as_code STATIC number.cu
  INCLUDE_DIRECTORIES $<TARGET_PROPERTY:settings,INTERFACE_INCLUDE_DIRECTORIES>
  DEFINITIONS $<TARGET_PROPERTY:settings,INTERFACE_COMPILE_DEFINITIONS> $<$<CONFIG:Other>:UNUSED>)

add_executable(show show.c)
target_link_libraries(show PRIVATE as_text as_code)
