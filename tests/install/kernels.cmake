# sparsa_add_kernels. The cavity, in check.cmake, covers portable kernels with nvcc.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/support.cmake)

install_in_scratch("kernels with spaces" ${CMAKE_CURRENT_LIST_DIR}/kernels)

# The manual's first project, where there is no nvcc. Each of its blocks opens with its file's name.
file(READ ${SOURCE_DIR}/docs/kernels.md output)
foreach(name kernels.hpp main.cpp CMakeLists.txt)
  expect("\n[/#]+ ${name}\n([^`]*)```")
  file(WRITE ${scratch}/manual/${name} "${CMAKE_MATCH_1}")
endforeach()
build_project(manual -DSPARSA_NVCC=OFF)
run(${scratch}/build/manual/app)
expect("^10\n$")

execute_process(COMMAND ${CMAKE_COMMAND} -S kernels -B build/refused -G ${GENERATOR}
                        -DCMAKE_MAKE_PROGRAM=${MAKE_PROGRAM} -DCMAKE_C_COMPILER=${C_COMPILER}
                        -Dsparsa_ROOT=${prefix} -DSPARSA_NVCC=OFF
                WORKING_DIRECTORY ${scratch} OUTPUT_QUIET ERROR_VARIABLE output)
expect("CMake Error.*sparsa_add_kernels.as_text.: PTX needs nvcc")
if(NOT NVCC)
  file(REMOVE_RECURSE ${scratch})
  message("skipped: there is no nvcc of CUDA 13")
  return()
endif()

# The number is the sum of one from the header, one from DEFINITIONS and one from OPTIONS.
function(check_number number)
  set(program ${scratch}/build/kernels/show)
  run(${program})
  expect("[.]target sm_80\n.*[.]entry store_number.* ${number}[^0-9].*\nthe host has ${number}\n")
  check_gpu_program(${program} "the GPU has ${number}\n")
endfunction()

build_project(kernels)
check_number(7321)

run(${CMAKE_COMMAND} --build build/kernels)
if(output MATCHES "nvcc")
  message(FATAL_ERROR "Nothing had changed, but nvcc ran:\n${output}")
endif()

file(WRITE ${scratch}/kernels/include/number.h "#define FROM_HEADER 9000\n")
build_project(kernels)
check_number(9321)
file(REMOVE_RECURSE ${scratch})
