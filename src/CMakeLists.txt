# The objects stand apart from the library so that tests of internals can link them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(mpi/shim/[^/]*|petsc/plugin/[^/]*|linked_layer\\.cpp)$")
add_library(sparsa_objects OBJECT ${sources})
target_include_directories(sparsa_objects PUBLIC ${PROJECT_SOURCE_DIR}/include
                           ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/gpu/include)
target_compile_definitions(sparsa_objects PRIVATE SPARSA_VERSION="${PROJECT_VERSION}")
target_link_libraries(sparsa_objects PUBLIC OpenMP::OpenMP_CXX Threads::Threads ZLIB::ZLIB
                      Eigen3::Eigen ${CMAKE_DL_LIBS})

# The first three take long enough alone, and the static library leaves the loader out.
sparsa_compile_in_groups(sparsa_objects 12 dense/routines.cpp dense/host_product.cpp
                         direct/numeric/factoring.cpp
                         eigen/small.cpp device/opened_layer.cpp)

# Parsing these is a third of the time that a typical file takes.
target_precompile_headers(sparsa_objects PRIVATE <algorithm> <array> <atomic> <chrono> <cmath>
                          <complex> <filesystem> <functional> <locale> <memory> <mutex> <numeric>
                          <optional> <span> <sstream> <string> <variant> <vector>)

add_library(sparsa SHARED)
add_library(sparsa::sparsa ALIAS sparsa)
target_link_libraries(sparsa PRIVATE $<BUILD_INTERFACE:sparsa_objects>)
target_include_directories(sparsa INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(sparsa INTERFACE cxx_std_20)
# "now": an OpenMP runtime that is loaded later, such as PyTorch's, must not get half of the calls.
target_link_options(sparsa PRIVATE LINKER:-z,nodelete,-z,now LINKER:--exclude-libs,ALL)
set_target_properties(sparsa PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
configure_file(exports.map.in exports.map @ONLY)
target_link_options(sparsa PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
set_target_properties(sparsa PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
