# The GPUs that the CUDA layer is compiled for. Each kind of machine code lengthens the build, so a
# build from source makes the commonest and this machine's own. The released wheels have all.

# Sets `architectures` as CMAKE_CUDA_ARCHITECTURES takes them, `flags` to nvcc's for more machine
# code, and `added` to the capabilities of that. The driver compiles the PTX for any other GPU.
function(sparsa_default_architectures architectures flags added)
  set(more 80)
  find_program(driver_tool nvidia-smi NO_CACHE)
  if(driver_tool)
    execute_process(COMMAND ${driver_tool} --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE present ERROR_QUIET TIMEOUT 30)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
    string(REGEX MATCHALL "[0-9]+[.][0-9]" present "${present}")
    foreach(capability IN LISTS present)
      string(REPLACE "." "" capability ${capability})
      # Machine code also serves the later GPUs of its major version.
      if(NOT capability MATCHES "^[89].$" AND known MATCHES "sm_${capability}\n")
        list(APPEND more ${capability})
      endif()
    endforeach()
    list(REMOVE_DUPLICATES more)
  endif()

  # From one of the two PTXs, which saves a pass of the compiler's slow half.
  set(made "")
  foreach(capability IN LISTS more)
    set(ptx 90)
    if(capability LESS 90)
      set(ptx 75)
    endif()
    list(APPEND made --generate-code=arch=compute_${ptx},code=sm_${capability})
  endforeach()
  set(${architectures} 75-virtual 90 PARENT_SCOPE)
  set(${flags} ${made} PARENT_SCOPE)
  set(${added} ${more} PARENT_SCOPE)
endfunction()

# Appends to `variable` the capabilities that CMAKE_CUDA_ARCHITECTURES surely makes machine code
# for. On a GPU that is not among them the layer first tries whether its code loads.
function(sparsa_list_machine_code variable)
  set(wanted ${CMAKE_CUDA_ARCHITECTURES})
  if(wanted MATCHES "^(native|all|all-major)$")
    string(MAKE_C_IDENTIFIER ${wanted} name)
    string(TOUPPER ${name} name)
    set(wanted ${CMAKE_CUDA_ARCHITECTURES_${name}})
  endif()
  list(FILTER wanted INCLUDE REGEX "^[0-9]+(-real)?$")
  list(TRANSFORM wanted REPLACE "-real" "")
  set(${variable} ${${variable}} ${wanted} PARENT_SCOPE)
endfunction()
