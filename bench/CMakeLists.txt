# Each .cpp file in cpu/ and gpu/ is one benchmark: gpu/cg.cpp makes sparsa_bench_gpu_cg.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(sparsa_bench_support STATIC ${support_sources})
target_include_directories(sparsa_bench_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(sparsa_bench_support PUBLIC ${PROJECT_SOURCE_DIR}/include)
add_custom_target(sparsa_bench)

# These read the library's peak memory, so they link its objects.
set(internal_benchmarks gpu_spgemm)

function(sparsa_add_benchmarks folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(sparsa_bench_${folder}_${name} ${source})
    set(core sparsa)
    if("${folder}_${name}" IN_LIST internal_benchmarks)
      set(core sparsa_objects)
      # It holds the core, which looks for the CUDA layer beside itself.
      set_target_properties(sparsa_bench_${folder}_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                            ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
      add_dependencies(sparsa_bench_${folder}_${name} sparsa)
    endif()
    target_link_libraries(sparsa_bench_${folder}_${name} PRIVATE sparsa_bench_support ${core} ${ARGN})
    add_dependencies(sparsa_bench sparsa_bench_${folder}_${name})
  endforeach()
endfunction()

sparsa_add_benchmarks(cpu Eigen3::Eigen OpenMP::OpenMP_CXX)

if(TARGET sparsa_cuda)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  file(GLOB vendor_sources CONFIGURE_DEPENDS gpu/vendor/*.cpp gpu/vendor/*.cu)
  add_library(sparsa_bench_vendor STATIC ${vendor_sources})
  get_target_property(architectures sparsa_cuda CUDA_ARCHITECTURES)
  set_target_properties(sparsa_bench_vendor PROPERTIES CUDA_STANDARD 17
                        CUDA_ARCHITECTURES "${architectures}")
  target_include_directories(sparsa_bench_vendor PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
                             ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(sparsa_bench_vendor PUBLIC CUDA::cudart_static CUDA::cusparse CUDA::cublas)
  add_dependencies(sparsa_bench sparsa_cuda)
  sparsa_add_benchmarks(gpu sparsa_bench_vendor)

  # CUB compiles slowly, so this one is built only with the target sparsa_bench.
  add_library(sparsa_bench_cub STATIC EXCLUDE_FROM_ALL gpu/cub/sort.cu)
  set_target_properties(sparsa_bench_cub PROPERTIES CUDA_STANDARD 17
                        CUDA_ARCHITECTURES "${architectures}")
  target_include_directories(sparsa_bench_cub PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(sparsa_bench_gpu_sort PRIVATE sparsa_bench_cub)
  set_target_properties(sparsa_bench_gpu_sort PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
