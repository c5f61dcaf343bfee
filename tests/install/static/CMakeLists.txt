cmake_minimum_required(VERSION 3.22)
project(static LANGUAGES CXX)

find_package(sparsa REQUIRED)
add_executable(layer layer.cpp)
target_link_libraries(layer PRIVATE sparsa::static)
# It asks the layer for its kernels, which takes private headers.
target_include_directories(layer PRIVATE ${SOURCE_DIR}/src ${SOURCE_DIR}/gpu/include)
