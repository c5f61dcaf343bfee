include("${CMAKE_CURRENT_LIST_DIR}/sparsa-targets.cmake")
