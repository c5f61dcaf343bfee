# sparsa_tests sees only what users see. sparsa_internal_tests links the library's objects.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(sparsa_test_support OBJECT ${support_sources})
target_include_directories(sparsa_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sparsa_test_support PUBLIC doctest::doctest Eigen3::Eigen)
# Unoptimised tests compile several times faster, and the time to run them is in the library.
target_compile_options(sparsa_test_support PUBLIC -O0)

function(sparsa_add_suite name folder library)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE sparsa_test_support ${library})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

sparsa_add_suite(sparsa_tests cpp sparsa)
sparsa_add_suite(sparsa_internal_tests internal sparsa_objects)
# It holds the core, which looks for the CUDA layer beside itself.
set_target_properties(sparsa_internal_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                      ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(sparsa_internal_tests sparsa)
