include("${CMAKE_CURRENT_LIST_DIR}/sparsa-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/sparsa-static-targets.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/Kernels.cmake")
