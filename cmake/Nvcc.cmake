# Sets the cache variable named by `compiler` to an nvcc, unless it has a value, and `usable` to
# whether that is of CUDA 13 or later. sparsa's build and its installed package both use this.
function(_sparsa_find_nvcc compiler usable)
  find_program(${compiler} NAMES $ENV{CUDACXX} nvcc
               PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
  set(banner "")
  if(${compiler})
    execute_process(COMMAND ${${compiler}} --version OUTPUT_VARIABLE banner)
  endif()
  if(banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 13)
    set(${usable} TRUE PARENT_SCOPE)
  else()
    set(${usable} FALSE PARENT_SCOPE)
  endif()
endfunction()
