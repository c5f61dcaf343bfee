# sparsa.h covers the C++ interface: src/capi calls each function that the library exports, or one of
# its overloads. Inline functions leave no symbol, so they are not seen; test_c_interface.py has fields.
cmake_minimum_required(VERSION 3.22)

# What C has no need of, as regular expressions.
set(exempt
    "detail::.*" ".*::~.*" ".*operator=" ".*Error::.*"
    # Shorthands for a solver, for a function that ends in _into, and for add and scale.
    solve lstsq expm_multiply "[A-Za-z:]+::solve(_half)?" Preconditioner::apply "operator[-+]"
    # sparsa_dense_create, sparsa_dense_view and sparsa_copy do these.
    "(Dense|Vector)::.*"
    # The same for buffers, whose view also gives a kernel its argument.
    "Buffer::(empty|address)" Kernel::address_of
    # It is the one given to sparsa_module_create or sparsa_context_create.
    "(Kernel|Context)::device"
    # C builds a tree by dotted keys, with sparsa_solver_options_set and its kin.
    "Node::(Node|list|set|unset)"
    # sparsa_mpi_ranks_create makes them.
    mpi::Ranks::Ranks
    # A move.
    Preconditioner::Preconditioner
    # The matrix that these give out has them.
    "(Preconditioner|Factorization|TriangularSolver)::(rows|dtype|device)")

# Sets `names` to the functions of the namespace that nm lists.
function(list_functions type)
  execute_process(COMMAND ${NM} --demangle ${ARGN} OUTPUT_VARIABLE listed COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "\\[[^]]*\\]" "" listed "${listed}")
  string(REGEX MATCHALL " ${type} sparsa::[^(\n]*" names "${listed}")
  list(TRANSFORM names REPLACE "^ . sparsa::" "")
  list(REMOVE_DUPLICATES names)
  if(NOT "spmv" IN_LIST names)
    message(FATAL_ERROR "${NM} gave no list of functions for ${ARGN}")
  endif()
  set(names ${names} PARENT_SCOPE)
endfunction()

list_functions(T --dynamic ${LIBRARY})
set(missing ${names})
set(folder ${BINARY_DIR}/src/CMakeFiles/sparsa_objects.dir)
file(GLOB objects ${folder}/capi/*.o ${folder}/Unity/unity_capi_*.o)
if(WITH_MPI)
  list(APPEND objects ${BINARY_DIR}/src/mpi/shim/CMakeFiles/sparsa_mpi.dir/capi.cpp.o)
else()
  list(APPEND exempt "mpi::.*")
endif()
list_functions(U ${objects})
list(REMOVE_ITEM missing ${names})
list(JOIN exempt "|" exempt)
foreach(name IN LISTS missing)
  if(NOT name MATCHES "^(${exempt})$")
    message(SEND_ERROR "sparsa::${name} has no counterpart in sparsa.h; if it is private, see src/exports.map.in")
  endif()
endforeach()
