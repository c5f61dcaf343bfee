execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir OUTPUT_VARIABLE pybind11_hint
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 2.12 CONFIG REQUIRED HINTS ${pybind11_hint})

set(package ${PROJECT_BINARY_DIR}/python/sparsa)

file(GLOB binding_sources CONFIGURE_DEPENDS binding/*.cpp)
pybind11_add_module(sparsa_python NO_EXTRAS ${binding_sources})
# As one file, since most of a file's time goes to compiling pybind11 itself.
set_target_properties(sparsa_python PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(sparsa_python PRIVATE sparsa::sparsa Eigen3::Eigen dlpack::dlpack)
target_include_directories(sparsa_python PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/gpu/include)
set_target_properties(sparsa_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

# Copies, not links, so that the build folder can move to another machine.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/sparsa
     sparsa/*.py sparsa/*.pyi sparsa/py.typed)
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/include/sparsa/*)
set(copies)
macro(sparsa_copy_into_package folder)
  foreach(name ${ARGN})
    add_custom_command(OUTPUT ${package}/${name} DEPENDS ${folder}/${name} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -E copy ${folder}/${name} ${package}/${name})
    list(APPEND copies ${package}/${name})
  endforeach()
endmacro()
sparsa_copy_into_package(${CMAKE_CURRENT_SOURCE_DIR}/sparsa ${sources})
sparsa_copy_into_package(${PROJECT_SOURCE_DIR} ${headers})
add_custom_target(sparsa_package ALL DEPENDS ${copies})
add_dependencies(sparsa_package sparsa_python)

if(SKBUILD)
  set_target_properties(sparsa_python PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
  install(TARGETS sparsa_python LIBRARY DESTINATION sparsa)
endif()
