# libsparsa.a: the objects of the core and of the GPUs' layers, with a loader that opens no file.
# Sets `static_libraries` to what a program must link after it.
add_library(sparsa_static STATIC src/device/linked_layer.cpp
            "$<FILTER:$<TARGET_OBJECTS:sparsa_objects>,EXCLUDE,/opened_layer\\.cpp|/cmake_pch>")
add_library(sparsa::static ALIAS sparsa_static)
add_dependencies(sparsa_static sparsa_objects)
set_target_properties(sparsa_static PROPERTIES OUTPUT_NAME sparsa EXPORT_NAME static
                      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_include_directories(sparsa_static PRIVATE include src gpu/include
                           INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(sparsa_static INTERFACE cxx_std_20)

if(TARGET sparsa_cuda)
  # A linker takes from an archive only the members that something refers to, and nothing refers to
  # those that register kernels. So the layer becomes one member. As in the shared layer, its CUDA
  # runtime is private, and its kernels are registered before the program's own constructors run.
  find_program(SPARSA_GNU_LD NAMES ld.bfd ld REQUIRED)
  get_target_property(runtime sparsa_cuda SPARSA_RUNTIME_ARCHIVE)
  set(layer ${PROJECT_BINARY_DIR}/cuda/layer.o)
  add_custom_command(
    OUTPUT ${layer}
    # Without its groups, which the linker would merge with those of the program's own runtime.
    COMMAND ${SPARSA_GNU_LD} -r --force-group-allocation --whole-archive ${runtime} -o ${layer}.runtime
    COMMAND ${SPARSA_GNU_LD} -r $<TARGET_OBJECTS:sparsa_cuda> ${layer}.runtime -o ${layer}.whole
    COMMAND ${CMAKE_OBJCOPY} --wildcard --localize-symbol=cuda* --localize-symbol=__cuda*
            --localize-symbol=libcudart_static_* --rename-section .init_array=.init_array.00200
            ${layer}.whole ${layer}
    COMMAND ${CMAKE_COMMAND} -E rm ${layer}.runtime ${layer}.whole
    DEPENDS sparsa_cuda ${runtime}
    COMMENT "Joining the CUDA layer into one object"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(sparsa_static PRIVATE ${layer})
  target_compile_definitions(sparsa_static PRIVATE SPARSA_HAS_CUDA_LAYER)
endif()

if(TARGET sparsa_vulkan)
  # One member with one name, so that its allocator does not meet a program's own.
  find_program(SPARSA_GNU_LD NAMES ld.bfd ld REQUIRED)
  set(layer ${PROJECT_BINARY_DIR}/vulkan/layer.o)
  add_custom_command(
    OUTPUT ${layer}
    COMMAND ${SPARSA_GNU_LD} -r --force-group-allocation $<TARGET_OBJECTS:sparsa_vulkan> -o ${layer}
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym=sparsa_backend_table=sparsa_vulkan_table
            --keep-global-symbol=sparsa_vulkan_table ${layer}
    DEPENDS sparsa_vulkan
    COMMENT "Joining the Vulkan layer into one object"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(sparsa_static PRIVATE ${layer})
  target_compile_definitions(sparsa_static PRIVATE SPARSA_HAS_VULKAN_LAYER)
endif()

set(static_libraries "")
if(TARGET sparsa_zlib)
  target_sources(sparsa_static PRIVATE $<TARGET_OBJECTS:sparsa_zlib>)
else()
  # By its run-time name, which needs no development package.
  list(APPEND static_libraries -l:libz.so.1)
endif()
foreach(library IN LISTS OpenMP_CXX_LIBRARIES)
  get_filename_component(folder ${library} DIRECTORY)
  if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    list(APPEND static_libraries -L${folder})
  endif()
endforeach()
# The C++ library is named for programs that a C compiler links.
set(names ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM names ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
list(PREPEND names ${OpenMP_CXX_LIB_NAMES})
list(APPEND names m dl rt pthread)
list(TRANSFORM names PREPEND -l REGEX "^[^/]")
list(APPEND static_libraries ${names})
list(REMOVE_DUPLICATES static_libraries)
target_link_libraries(sparsa_static INTERFACE ${static_libraries})
