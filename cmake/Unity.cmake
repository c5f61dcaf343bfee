# Most of a file's time goes to headers and templates that its neighbours need too, so the files of
# a folder and its subfolders are compiled together. Their local names must therefore differ.

# sparsa_compile_in_groups(<target> <files in a group> [<file to compile alone>...])
function(sparsa_compile_in_groups target size)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SPARSA_UNITY} UNITY_BUILD_MODE GROUP)
  # GCC would take the files for headers, in which a local type may not be a member.
  if(SPARSA_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
  endif()
  get_target_property(sources ${target} SOURCES)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE alone)
  list(REMOVE_ITEM sources ${alone})
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE folder)
    cmake_path(RELATIVE_PATH folder)
    string(REGEX MATCH "^[^/]*" folder ${folder})
    list(LENGTH seen_in_${folder} earlier)
    list(APPEND seen_in_${folder} ${source})
    math(EXPR group "${earlier} / ${size}")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${group})
  endforeach()
endfunction()
