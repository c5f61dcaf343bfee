# For scripts that use an installation as a project outside the tree would.
# tests/CMakeLists.txt sets the capitalised variables.

# Runs a command, which must succeed, and sets `output`.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${scratch} RESULT_VARIABLE status
                  OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    list(JOIN ARGN " " command)
    message(FATAL_ERROR "${command}\nended with ${status}:\n${output}${errors}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Fails unless `output` matches. CMAKE_MATCH_1 is then the first group.
macro(expect pattern)
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "Expected \"${pattern}\" in:\n${output}")
  endif()
endmacro()

# Sets `scratch` to a new folder that holds copies of the further arguments, and `prefix` to an
# installation that has been moved there.
macro(install_in_scratch name)
  set(scratch "${BINARY_DIR}/tests/install-${name}")
  set(prefix ${scratch}/moved)
  file(REMOVE_RECURSE ${scratch})
  file(COPY ${ARGN} DESTINATION ${scratch})
  unset(ENV{DESTDIR})
  run(${CMAKE_COMMAND} --install ${BINARY_DIR} --prefix ${scratch}/installed)
  foreach(component static mpi)
    run(${CMAKE_COMMAND} --install ${BINARY_DIR} --prefix ${scratch}/installed --component ${component})
  endforeach()
  file(RENAME ${scratch}/installed ${prefix})
endmacro()

# Further arguments go to the configuration. Shaders need the translator, which takes long to build.
function(build_project name)
  run(${CMAKE_COMMAND} -S ${name} -B build/${name} -G ${GENERATOR} -Dsparsa_ROOT=${prefix}
      -DCMAKE_MAKE_PROGRAM=${MAKE_PROGRAM} -DCMAKE_C_COMPILER=${C_COMPILER}
      -DCMAKE_CXX_COMPILER=${CXX_COMPILER} -DSPARSA_NVCC=${NVCC} -DSPARSA_LLVM_CONFIG=OFF
      ${ARGN})
  run(${CMAKE_COMMAND} --build build/${name} --parallel 2)
  set(output "${output}" PARENT_SCOPE)
endfunction()

# What the example `solve` prints in C, Rust, Lua and Fortran.
function(check_solve_output)
  string(REPLACE ".000000" "" output "${output}")
  expect("b = 0 0 0 0 6\n.*\ndevice = (cpu|[a-z]+:[0-9]+)\nx = 1 2 3 4 5\n")
  expect("\nerror 1: sparsa_solver_solve: b has . rows")
endfunction()

function(check_c_example program)
  run(${program})
  check_solve_output()
endfunction()

# Runs a program that needs a GPU, and must print `answer` or else say that there is none.
function(check_gpu_program program answer)
  execute_process(COMMAND ${program} OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(output MATCHES "there is no GPU" AND NOT "$ENV{SPARSA_REQUIRE_GPU}" STREQUAL "1")
    get_filename_component(name ${program} NAME)
    message(STATUS "${name} was built, but its kernel was skipped: there is no GPU")
  else()
    expect("${answer}")
  endif()
endfunction()
