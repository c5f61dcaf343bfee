# PTX has no form for the CPU.
if(SPARSA_NVCC_FOUND)
  sparsa_add_kernels(module_kernels PTX scale.cu)
  add_executable(launch_ptx main.cpp)
  target_link_libraries(launch_ptx PRIVATE module_kernels sparsa::sparsa)
endif()
