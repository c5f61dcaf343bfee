# Makes Vulkan's shaders from C++ kernels: clang, and then the translator, which is built first.
#
# SPARSA_LLVM_CONFIG names LLVM 22's llvm-config, or is OFF for none. SPARSA_SHADER_TOOLS_MISSING
# lists the Debian packages that are lacking, and is empty if shaders can be made.
if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/vulkan)
  set(_SPARSA_VULKAN_SOURCES ${CMAKE_CURRENT_LIST_DIR}/vulkan CACHE INTERNAL "")
else()
  get_filename_component(_sparsa_sources ${CMAKE_CURRENT_LIST_DIR}/../vulkan ABSOLUTE)
  set(_SPARSA_VULKAN_SOURCES ${_sparsa_sources} CACHE INTERNAL "")
endif()

function(_sparsa_find_shader_tools)
  set(SPARSA_SHADER_TOOLS_MISSING "llvm-22-dev;clang-22;libclc-22;spirv-headers" CACHE INTERNAL "")
  if(NOT SPARSA_LLVM_CONFIG STREQUAL "OFF")
    find_program(SPARSA_LLVM_CONFIG NAMES llvm-config-22 llvm-config DOC "llvm-config of LLVM 22")
  endif()
  if(NOT SPARSA_LLVM_CONFIG)
    return()
  endif()
  execute_process(COMMAND ${SPARSA_LLVM_CONFIG} --version --bindir --includedir --libdir
                  OUTPUT_VARIABLE answer ERROR_QUIET)
  if(NOT answer MATCHES "^22[^\n]*\n([^\n]*)\n([^\n]*)\n([^\n]*)")
    # So that the next run finds one that was installed meanwhile.
    unset(SPARSA_LLVM_CONFIG CACHE)
    return()
  endif()
  set(programs ${CMAKE_MATCH_1})
  set(headers ${CMAKE_MATCH_2})
  set(libraries ${CMAKE_MATCH_3})
  find_path(SPARSA_LLVM_INCLUDE_DIR llvm/IR/Module.h PATHS ${headers} NO_DEFAULT_PATH)
  find_library(SPARSA_LLVM_LIBRARY NAMES LLVM LLVM-22 PATHS ${libraries} NO_DEFAULT_PATH)
  find_program(SPARSA_CLANG clang PATHS ${programs} NO_DEFAULT_PATH)
  find_file(SPARSA_LIBCLC nvptx64--.bc HINTS ${libraries} ${libraries}/../share PATHS /usr/lib /usr/lib64 /usr/share
            PATH_SUFFIXES clc DOC "libclc's portable functions")
  find_path(SPARSA_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp)
  set(missing "")
  set(needs SPARSA_LLVM_INCLUDE_DIR SPARSA_LLVM_LIBRARY SPARSA_CLANG SPARSA_LIBCLC SPARSA_SPIRV_INCLUDE_DIR)
  set(packages llvm-22-dev llvm-22-dev clang-22 libclc-22 spirv-headers)
  foreach(need package IN ZIP_LISTS needs packages)
    if(NOT ${need})
      list(APPEND missing ${package})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES missing)
  set(SPARSA_SHADER_TOOLS_MISSING "${missing}" CACHE INTERNAL "")
endfunction()
_sparsa_find_shader_tools()

function(_sparsa_add_translator)
  if(TARGET sparsa_translator)
    return()
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${_SPARSA_VULKAN_SOURCES}/translator/*.cpp)
  add_executable(sparsa_translator EXCLUDE_FROM_ALL ${sources})
  # LLVM's headers take most of the time, so they are read once.
  set_target_properties(sparsa_translator PROPERTIES CXX_STANDARD 20 UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(sparsa_translator SYSTEM PRIVATE ${SPARSA_LLVM_INCLUDE_DIR} ${SPARSA_SPIRV_INCLUDE_DIR})
  # Its time is spent in LLVM's library, which may have been built without RTTI.
  target_compile_options(sparsa_translator PRIVATE -O0 -fno-rtti $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  target_link_libraries(sparsa_translator PRIVATE ${SPARSA_LLVM_LIBRARY})
endfunction()

# Writes the shaders of a source's kernels to `stem`.inc, and as .spv files to the folder `stem`.
# `mode` is strict or lenient, as for the translator. Further arguments go to clang.
function(_sparsa_translate mode source stem)
  _sparsa_add_translator()
  get_filename_component(name ${source} NAME)
  add_custom_command(
    OUTPUT ${stem}.inc
    # For the host, so that types are laid out and named as they are there.
    COMMAND ${SPARSA_CLANG} -x c++ -std=c++20 -O2 -Xclang -disable-llvm-passes -fignore-exceptions
            -fno-math-errno -fno-stack-protector -include ${_SPARSA_VULKAN_SOURCES}/shader/intrinsics.hpp
            ${ARGN} -c -emit-llvm ${source} -o ${stem}.bc -MD -MF ${stem}.d -MQ ${stem}.inc
            || ${CMAKE_COMMAND} -E rm -f ${stem}.bc
    COMMAND sparsa_translator ${mode} ${SPARSA_LIBCLC} ${stem}
    DEPENDS ${source} sparsa_translator
    DEPFILE ${stem}.d
    COMMENT "Making shaders of ${name}"
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()
