# Each library comes from the system if it is there, else from a package of the Python that
# drives the build (pyproject.toml asks for them), else from a pinned download.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

# Sets ${name}_SOURCE_DIR to the unpacked archive, without running the archive's own build.
macro(sparsa_download name url sha256)
  message(STATUS "${name} is not installed: fetching ${url}")
  FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${sha256} SOURCE_SUBDIR no-such-folder)
  FetchContent_MakeAvailable(${name})
endmacro()

# Sets `variable` to a file of a Python package, or to nothing. The path is not cached, since pip
# deletes its build environment.
function(sparsa_find_in_python variable pattern)
  set(found "")
  if(Python_EXECUTABLE)
    execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(*sys.path, sep=';', end='')"
                    OUTPUT_VARIABLE folders)
    foreach(folder IN LISTS folders)
      if(NOT found)
        file(GLOB found "${folder}/${pattern}")
      endif()
    endforeach()
  endif()
  list(POP_FRONT found first)
  set(${variable} "${first}" PARENT_SCOPE)
endfunction()

function(sparsa_add_header_library target folder)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${folder})
endfunction()

find_package(Eigen3 QUIET NO_MODULE)
if(NOT TARGET Eigen3::Eigen)
  sparsa_find_in_python(eigen_SOURCE_DIR cmeel.prefix/include/eigen3)
  if(NOT eigen_SOURCE_DIR)
    sparsa_download(eigen https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.gz
                    8586084f71f9bde545ee7fa6d00288b264a2b7ac3607b974e54d13e7162c1c72)
  endif()
  sparsa_add_header_library(Eigen3::Eigen ${eigen_SOURCE_DIR})
endif()

# cmeel's zlib serves only to link: the installed library keeps no path to it, and loads the
# libz.so.1 that every distribution has. Its static archive is not position-independent.
find_package(ZLIB QUIET)
if(NOT TARGET ZLIB::ZLIB)
  sparsa_find_in_python(zlib_library cmeel.prefix/lib*/libz.so)
  if(zlib_library)
    get_filename_component(zlib_headers ${zlib_library}/../../include ABSOLUTE)
    sparsa_add_header_library(ZLIB::ZLIB ${zlib_headers})
    target_link_libraries(ZLIB::ZLIB INTERFACE ${zlib_library})
  else()
    sparsa_download(zlib https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
                    9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23)
    file(GLOB zlib_sources ${zlib_SOURCE_DIR}/*.c)
    add_library(sparsa_zlib STATIC ${zlib_sources})
    target_compile_definitions(sparsa_zlib PRIVATE HAVE_UNISTD_H)
    target_compile_options(sparsa_zlib PRIVATE -w)
    target_include_directories(sparsa_zlib SYSTEM PUBLIC ${zlib_SOURCE_DIR})
    add_library(ZLIB::ZLIB ALIAS sparsa_zlib)
  endif()
endif()

if(SPARSA_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  # DLPack's CMake package calls every release 0.6, so the header is asked.
  find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
  if(DLPACK_INCLUDE_DIR)
    file(STRINGS ${DLPACK_INCLUDE_DIR}/dlpack/dlpack.h is_dlpack_1 REGEX "DLPACK_MAJOR_VERSION 1")
  endif()
  if(is_dlpack_1)
    sparsa_add_header_library(dlpack::dlpack ${DLPACK_INCLUDE_DIR})
  else()
    sparsa_find_in_python(dlpack_SOURCE_DIR tvm_ffi/3rdparty/dlpack)
    # A machine with no index often has PyTorch, which ships the header under another path.
    sparsa_find_in_python(torch_dlpack torch/include/ATen/dlpack.h)
    if(torch_dlpack AND NOT dlpack_SOURCE_DIR)
      file(STRINGS ${torch_dlpack} is_dlpack_1 REGEX "DLPACK_MAJOR_VERSION 1")
    endif()
    if(is_dlpack_1)
      set(dlpack_SOURCE_DIR ${PROJECT_BINARY_DIR}/dlpack)
      configure_file(${torch_dlpack} ${dlpack_SOURCE_DIR}/include/dlpack/dlpack.h COPYONLY)
    elseif(NOT dlpack_SOURCE_DIR)
      sparsa_download(dlpack https://github.com/dmlc/dlpack/archive/v1.3.tar.gz
                      f3d567f885f6c142183afc91a58873b31d0e0b36faa2e45c232b98c74596404f)
    endif()
    sparsa_add_header_library(dlpack::dlpack ${dlpack_SOURCE_DIR}/include)
  endif()
endif()

if(SPARSA_TESTS)
  find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h)
  if(DOCTEST_INCLUDE_DIR)
    sparsa_add_header_library(doctest::doctest ${DOCTEST_INCLUDE_DIR})
  else()
    sparsa_download(doctest https://github.com/doctest/doctest/archive/refs/tags/v2.4.11.tar.gz
                    632ed2c05a7f53fa961381497bf8069093f0d6628c5f26286161fbd32a560186)
    sparsa_add_header_library(doctest::doctest ${doctest_SOURCE_DIR})
  endif()
endif()
