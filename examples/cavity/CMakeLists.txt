sparsa_add_kernels(cavity_kernels PORTABLE kernels.hpp)

add_executable(cavity main.cpp cavity.cpp results.cpp)
target_link_libraries(cavity PRIVATE cavity_kernels sparsa::sparsa)
