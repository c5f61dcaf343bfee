# libsparsa_mpi: the only code that includes MPI's header. The Python package does not need it.
set(required)
if(NOT SPARSA_MPI STREQUAL "AUTO")
  set(required REQUIRED)
endif()
find_package(MPI 3.0 ${required} COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "No MPI was found, so libsparsa_mpi is not built")
  return()
endif()

add_library(sparsa_mpi SHARED capi.cpp ranks.cpp)
add_library(sparsa::mpi ALIAS sparsa_mpi)
target_include_directories(sparsa_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
# Without these, mpi.h brings in the C++ bindings that MPI 3 removed, which need another library.
set(definitions OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_compile_definitions(sparsa_mpi PUBLIC ${definitions})
# An installed package finds MPI for the language that its user has enabled.
target_link_libraries(sparsa_mpi PUBLIC sparsa $<BUILD_INTERFACE:MPI::MPI_C> PRIVATE ${CMAKE_DL_LIBS})
set(exports ${PROJECT_BINARY_DIR}/src/exports.map)
target_link_options(sparsa_mpi PRIVATE LINKER:--version-script=${exports})
set_target_properties(
  sparsa_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} EXPORT_NAME mpi
  LINK_DEPENDS ${exports} INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)

# For pkg-config.
list(APPEND definitions ${MPI_C_COMPILE_DEFINITIONS})
list(TRANSFORM definitions PREPEND -D)
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE folders)
set(mpi_flags ${definitions} ${folders} PARENT_SCOPE)
set(mpi_libraries ${MPI_C_LIBRARIES} PARENT_SCOPE)
