# sparsa_add_kernels(<target> PTX|STATIC|PORTABLE <file>...
#                    [INCLUDE_DIRECTORIES <folder>...] [DEFINITIONS <name=value>...]
#                    [OPTIONS <flag of nvcc>...])
#
# Makes a static library from a project's own kernels; docs/kernels.md describes the three kinds.
# It runs nvcc as a plain command, so the project need not enable the language CUDA.
#
# SPARSA_NVCC names the compiler, or is OFF for none. SPARSA_NVCC_FOUND says whether there is one.
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

include(${CMAKE_CURRENT_LIST_DIR}/Nvcc.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Shaders.cmake)
if(CMAKE_CUDA_COMPILER AND NOT DEFINED SPARSA_NVCC)
  set(SPARSA_NVCC ${CMAKE_CUDA_COMPILER} CACHE FILEPATH "The nvcc for sparsa_add_kernels")
endif()
_sparsa_find_nvcc(SPARSA_NVCC SPARSA_NVCC_FOUND)
# In the cache, so that a project that holds sparsa as a subdirectory sees them.
set(SPARSA_NVCC_FOUND ${SPARSA_NVCC_FOUND} CACHE INTERNAL "")
set(_SPARSA_NVCC ${SPARSA_NVCC} CACHE INTERNAL "")

# Sets `variable` to the flags that choose the GPUs, for PTX alone or for machine code.
function(_sparsa_architecture_flags variable kind)
  set(wanted ${CMAKE_CUDA_ARCHITECTURES})
  if(NOT wanted)
    set(wanted $ENV{CUDAARCHS})
  endif()
  set(flags "")
  if(kind STREQUAL "PTX")
    # PTX serves every later GPU too.
    list(FILTER wanted INCLUDE REGEX "^[0-9]")
    list(SORT wanted COMPARE NATURAL)
    list(APPEND wanted 75)
    string(REGEX MATCH "^[0-9]+[a-z]?" oldest "${wanted}")
    set(flags -arch=compute_${oldest})
  elseif(NOT wanted)
    set(flags -arch=compute_75 -code=compute_75,sm_75,sm_80,sm_90,sm_100,sm_120)
  else()
    foreach(name IN LISTS wanted)
      string(REGEX MATCH "^[0-9]+[a-z]?" number ${name})
      if(NOT number)
        list(APPEND flags -arch=${name})
        continue()
      endif()
      if(NOT name MATCHES "-virtual$")
        list(APPEND flags -gencode=arch=compute_${number},code=sm_${number})
      endif()
      if(NOT name MATCHES "-real$")
        list(APPEND flags -gencode=arch=compute_${number},code=compute_${number})
      endif()
    endforeach()
  endif()
  set(${variable} ${flags} PARENT_SCOPE)
endfunction()

# Appends each further argument after `flag`. It may be an expression for any number of values.
function(_sparsa_append_flags variable flag)
  foreach(value IN LISTS ARGN)
    if(value MATCHES "[$]<")
      list(APPEND ${variable} "$<$<NOT:$<STREQUAL:${value},>>:${flag}$<JOIN:${value},$<SEMICOLON>${flag}>>")
    else()
      list(APPEND ${variable} "${flag}${value}")
    endif()
  endforeach()
  set(${variable} ${${variable}} PARENT_SCOPE)
endfunction()

function(_sparsa_run_nvcc source output)
  get_filename_component(name ${source} NAME)
  # nvcc escapes the spaces in a dependency's path, but not those in the target's.
  string(REPLACE " " "\\ " escaped ${output})
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${_SPARSA_NVCC} ${ARGN} -x cu ${source} -o ${output} -MD -MF ${output}.d -MT ${escaped}
    DEPENDS ${source}
    DEPFILE ${output}.d
    COMMENT "Compiling ${name} with nvcc"
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

function(_sparsa_link_cuda_runtime target)
  get_filename_component(nvcc ${_SPARSA_NVCC} PROGRAM)
  get_filename_component(nvcc ${nvcc} REALPATH)
  get_filename_component(toolkit ${nvcc}/../.. ABSOLUTE)
  find_library(SPARSA_CUDART cudart_static HINTS ${toolkit} PATHS /usr/local/cuda
               PATH_SUFFIXES lib64 lib DOC "The libcudart_static.a that belongs to SPARSA_NVCC" REQUIRED)
  # By name, since the program may be in C.
  target_link_libraries(${target} INTERFACE ${SPARSA_CUDART} stdc++ m dl rt pthread)
endfunction()

# Those that follow read `target`, `files`, `folder`, `flags` and `language` of their caller.

function(_sparsa_add_ptx)
  set(suffix cpp)
  if(language STREQUAL "C")
    set(suffix c)
  endif()
  set(declarations "")
  foreach(file IN LISTS files)
    get_filename_component(stem ${file} NAME_WLE)
    string(MAKE_C_IDENTIFIER ${stem}_ptx constant)
    if(declarations MATCHES " ${constant}\\[")
      message(FATAL_ERROR "sparsa_add_kernels(${target}): two files would both be named ${constant}")
    endif()
    string(APPEND declarations "extern const char ${constant}[];\n")
    set(ptx ${folder}/${stem}.ptx)
    set(source ${folder}/${constant}.${suffix})
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedPtx.cmake)
    _sparsa_run_nvcc(${file} ${ptx} -ptx ${flags})
    add_custom_command(
      OUTPUT ${source}
      COMMAND ${CMAKE_COMMAND} -DPTX=${ptx} -DCONSTANT=${constant} -DHEADER=${target}.h
              -DSOURCE=${source} -P ${script}
      DEPENDS ${ptx} ${script}
      VERBATIM)
    target_sources(${target} PRIVATE ${source})
  endforeach()
  file(CONFIGURE OUTPUT ${folder}/include/${target}.h @ONLY CONTENT [[
/* Made by sparsa_add_kernels. Each constant is the PTX of one file, and ends in a null byte. */
#pragma once
#ifdef __cplusplus
extern "C" {
#endif
@declarations@#ifdef __cplusplus
}
#endif
]])
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}/include>)
endfunction()

function(_sparsa_add_objects)
  set(number 0)
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME)
    math(EXPR number "${number} + 1")
    set(object ${folder}/${number}-${name}.o)
    _sparsa_run_nvcc(${file} ${object} -c -Xcompiler=-fPIC ${flags})
    target_sources(${target} PRIVATE ${object})
  endforeach()
  _sparsa_link_cuda_runtime(${target})
endfunction()

# Writes a source that includes the files. Nothing refers to the objects that register the kernels,
# so each gets an anchor, which the linker is told to keep.
macro(_sparsa_gather_portable source prefix)
  string(MAKE_C_IDENTIFIER ${prefix}_${target} anchor)
  list(TRANSFORM files REPLACE "^.+$" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
  list(JOIN includes "" includes)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT "@includes@extern \"C\" void @anchor@() {}\n")
  target_link_options(${target} INTERFACE LINKER:-u,${anchor})
endmacro()

function(_sparsa_add_portable)
  _sparsa_gather_portable(${folder}/${target}.cu sparsa_kernels_of)
  set(files ${folder}/${target}.cu)
  list(APPEND flags --expt-relaxed-constexpr)
  _sparsa_add_objects()
endfunction()

function(_sparsa_add_shaders)
  _sparsa_gather_portable(${folder}/for_clang.cpp sparsa_shaders_of)
  # A kernel that nvcc takes may be more than a shader can hold, and must not stop the build.
  _sparsa_translate(lenient ${folder}/for_clang.cpp ${folder}/shaders ${flags})
  file(CONFIGURE OUTPUT ${folder}/shaders.cpp @ONLY CONTENT [=[
// Made by sparsa_add_kernels.
#include <iterator>
#include <sparsa/shader.hpp>

static constexpr sparsa::detail::Shader shaders[] = {
#include "shaders.inc"
    {}};
// Before the program's own static objects, which may launch them.
[[gnu::init_priority(200)]] static const sparsa::detail::ShaderList list(shaders, std::size(shaders) - 1);
extern "C" void @anchor@() {}
]=])
  target_sources(${target} PRIVATE ${folder}/shaders.cpp ${folder}/shaders.inc)
  target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:sparsa::sparsa,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_source_files_properties(${folder}/shaders.cpp PROPERTIES COMPILE_OPTIONS -w)
endfunction()

function(sparsa_add_kernels target kind)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
  set(call "sparsa_add_kernels(${target})")
  if(NOT kind MATCHES "^(PTX|STATIC|PORTABLE)$")
    message(FATAL_ERROR "${call}: PTX, STATIC or PORTABLE must follow the name, not \"${kind}\"")
  elseif(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${call}: no file is named")
  elseif(NOT SPARSA_NVCC_FOUND AND NOT kind STREQUAL "PORTABLE")
    message(FATAL_ERROR "${call}: ${kind} needs nvcc of CUDA 13, and none was found. Name it in "
                        "SPARSA_NVCC, or put this call under if(SPARSA_NVCC_FOUND).")
  endif()

  set(files "")
  foreach(file IN LISTS given_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    list(APPEND files ${file})
  endforeach()
  set(folders "")
  foreach(folder IN LISTS given_INCLUDE_DIRECTORIES)
    if(NOT folder MATCHES "^[$]<")
      cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    endif()
    list(APPEND folders ${folder})
  endforeach()

  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(has_shaders FALSE)
  if(kind STREQUAL "PORTABLE" AND "CXX" IN_LIST languages AND NOT SPARSA_SHADER_TOOLS_MISSING)
    set(has_shaders TRUE)
  endif()
  if(SPARSA_NVCC_FOUND OR has_shaders)
    if("C" IN_LIST languages)
      set(language C)
    elseif("CXX" IN_LIST languages)
      set(language CXX)
    else()
      message(FATAL_ERROR "${call}: the project must enable the language C or CXX")
    endif()
    add_library(${target} STATIC)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE ${language} POSITION_INDEPENDENT_CODE ON
                                               EXPORT_COMPILE_COMMANDS OFF)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels)
    file(MAKE_DIRECTORY ${folder})
  else()
    message(STATUS "Neither nvcc of CUDA 13 nor the tools for Vulkan were found: the kernels of "
                   "${target} will run on the CPU alone")
    add_library(${target} INTERFACE)
  endif()

  set(common "")
  _sparsa_append_flags(common -I ${folders} $<TARGET_PROPERTY:sparsa::sparsa,INTERFACE_INCLUDE_DIRECTORIES>)
  _sparsa_append_flags(common -D ${given_DEFINITIONS})
  if(has_shaders)
    set(flags ${given_OPTIONS})
    list(FILTER flags INCLUDE REGEX "^-[DIU].")
    list(PREPEND flags ${common})
    _sparsa_add_shaders()
  endif()

  if(SPARSA_NVCC_FOUND)
    set(flags ${common} ${given_OPTIONS})
    # nvcc optimises device code unasked, but not host code.
    if(NOT flags MATCHES "(^|;)(-O|--optimize)")
      list(APPEND flags $<IF:$<CONFIG:Debug>,-g,-O3>)
    endif()
    if(NOT flags MATCHES "(^|;)--?std[=;]")
      list(APPEND flags -std=c++20)
    endif()
    if(NOT flags MATCHES "(^|;)(-arch|-gencode|--gpu-architecture|--generate-code)")
      _sparsa_architecture_flags(architectures ${kind})
      list(APPEND flags ${architectures})
    endif()
    if(CMAKE_CUDA_HOST_COMPILER)
      list(APPEND flags -ccbin=${CMAKE_CUDA_HOST_COMPILER})
    endif()

    if(kind STREQUAL "PTX")
      _sparsa_add_ptx()
    elseif(kind STREQUAL "STATIC")
      _sparsa_add_objects()
    else()
      _sparsa_add_portable()
    endif()
  endif()

  if(kind STREQUAL "PORTABLE")
    # The C++ compiler must see the same kernels as the others.
    target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folders}>")
    target_compile_definitions(${target} INTERFACE ${given_DEFINITIONS})
  endif()
endfunction()

cmake_policy(POP)
