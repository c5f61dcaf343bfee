# libsparsa_cuda, which the core opens at run time.
if(NOT SPARSA_CUDA)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/../cmake/Nvcc.cmake)
_sparsa_find_nvcc(CMAKE_CUDA_COMPILER usable)
if(NOT usable)
  if(NOT SPARSA_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "SPARSA_CUDA is on, but no nvcc of CUDA 13 was found")
  endif()
  find_program(driver_tool nvidia-smi NO_CACHE)
  if(NOT driver_tool AND NOT EXISTS /proc/driver/nvidia/version)
    message(STATUS "No nvcc of CUDA 13 was found: sparsa will run on the CPU alone")
    return()
  endif()
  string(CONCAT notice "This machine has NVIDIA's driver, but no nvcc of CUDA 13 was found: "
         "this build of sparsa will not use the GPU. For one that does, put that nvcc on the "
         "path or name it in CUDACXX, or install a wheel that was built with it. "
         "-DSPARSA_CUDA=OFF silences this.")
  message(WARNING "${notice}")
  if(SKBUILD)
    # pip hides the output of a build that succeeds.
    execute_process(COMMAND sh -c [[printf '\n%s\n' "$0" >/dev/tty]] "${notice}" ERROR_QUIET)
  endif()
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/../cmake/Architectures.cmake)
set(machine_code "")
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  sparsa_default_architectures(CMAKE_CUDA_ARCHITECTURES flags machine_code)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
endif()
enable_language(CUDA)
sparsa_list_machine_code(machine_code)
list(JOIN machine_code ", " listed)
file(CONFIGURE OUTPUT machine_code.hpp CONTENT "#define SPARSA_MACHINE_CODE ${listed}\n")
find_package(CUDAToolkit REQUIRED)
# CMake before 3.25.2 does not know that nvcc has this flag.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp */*.cu ${PROJECT_SOURCE_DIR}/gpu/kernels/*.cu)
add_library(sparsa_cuda MODULE ${sources})
target_include_directories(sparsa_cuda PRIVATE . ../gpu ../gpu/include ../src ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(sparsa_cuda PRIVATE SPARSA_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
set_target_properties(sparsa_cuda PROPERTIES CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden)
target_link_libraries(sparsa_cuda PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
target_link_options(sparsa_cuda PRIVATE
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/gpu/exports.map)
add_dependencies(sparsa sparsa_cuda)
# For the static library, whose folder does not see the toolkit's targets.
get_target_property(runtime CUDA::cudart_static IMPORTED_LOCATION)
set_target_properties(sparsa_cuda PROPERTIES SPARSA_RUNTIME_ARCHIVE ${runtime})
