# The targets for libFuzzer, which scripts/fuzz builds with clang. This is a project apart so that
# it can compile only the sources that they reach; what else those mention stays unlinked.
cmake_minimum_required(VERSION 3.22)
project(sparsa_fuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)
link_libraries(OpenMP::OpenMP_CXX ZLIB::ZLIB ${CMAKE_DL_LIBS})
include_directories(${root}/include ${root}/src ${root}/gpu/include)
add_compile_definitions(SPARSA_VERSION="fuzz" _GLIBCXX_ASSERTIONS)
add_compile_options(-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all
                    -ffunction-sections -fdata-sections)
add_link_options(-fsanitize=address,undefined,fuzzer -no-pie
                 LINKER:--gc-sections,--unresolved-symbols=ignore-all)

function(add_part name)
  list(TRANSFORM ARGN PREPEND ${root}/src/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

add_part(device core/*.cpp device/*.cpp device/cpu/*.cpp)
set_source_files_properties(${root}/src/device/linked_layer.cpp PROPERTIES HEADER_FILE_ONLY ON)
add_part(matrix sparse/csr.cpp sparse/matrix.cpp dense/dense.cpp dense/views.cpp)
add_part(readers io/*.cpp)
add_part(parsers lstsq/arguments.cpp solve/options.cpp eigen/options.cpp precond/tree/*.cpp)
# Whole folders, since a descriptor lies beside its algorithm.
add_part(descriptors krylov/*.cpp precond/*.cpp precond/amg/type.cpp)
add_part(capi capi/arguments.cpp capi/barrier.cpp capi/eigenvalues.cpp capi/lstsq.cpp
         capi/solver_options.cpp)
add_library(reading STATIC reading.cpp)
set_target_properties(parsers PROPERTIES UNITY_BUILD OFF)
# Only these guide the search.
target_compile_options(readers PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(parsers PRIVATE -fsanitize=fuzzer-no-link)
# Mostly kernels, which are slow to optimise and hardly run here.
target_compile_options(device PRIVATE -O0)
target_compile_options(matrix PRIVATE -O0)
target_compile_options(capi PRIVATE -O0)
target_compile_options(descriptors PRIVATE -O0 -fno-sanitize=all)

foreach(target market boeing amgx tables hypre petsc)
  add_executable(${target} ${target}.cpp)
  target_link_libraries(${target} reading readers matrix device)
endforeach()
add_executable(options options.cpp)
target_link_libraries(options capi parsers descriptors matrix device)
# Missing symbols are ignored, so one that moved to another file would only show as a crash.
foreach(kind solver eigen lstsq)
  target_link_options(options PRIVATE LINKER:--require-defined=sparsa_${kind}_options_set)
endforeach()
