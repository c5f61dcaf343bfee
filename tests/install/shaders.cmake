# sparsa_add_kernels makes shaders in a project outside the tree. What no shader can hold is named
# in a warning, and does not stop the build.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/support.cmake)

install_in_scratch("shaders with spaces" ${CMAKE_CURRENT_LIST_DIR}/shaders)
run(${CMAKE_COMMAND} -S shaders -B build -G ${GENERATOR} -Dsparsa_ROOT=${prefix}
    -DCMAKE_MAKE_PROGRAM=${MAKE_PROGRAM} -DCMAKE_CXX_COMPILER=${CXX_COMPILER} -DSPARSA_NVCC=OFF
    -DSPARSA_LLVM_CONFIG=${LLVM_CONFIG})
execute_process(COMMAND ${CMAKE_COMMAND} --build build --parallel 2 WORKING_DIRECTORY ${scratch}
                OUTPUT_VARIABLE output ERROR_VARIABLE output)
expect("warning: the kernel Recursive cannot run on Vulkan: a shader cannot recurse")
expect("warning: the kernel Printing cannot run on Vulkan: a shader cannot call printf")
expect("warning: the kernel Counting cannot run on Vulkan: [^\n]*the host's variable calls")
expect("warning: no kernel will run on Vulkan, since clang did not make")
run(${scratch}/build/show)
expect("^Scaled 1, Recursive 0, Printing 0, Counting 0, Unparsed 0\nthe sum is 42\n$")
file(REMOVE_RECURSE ${scratch})
