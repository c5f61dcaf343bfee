#pragma once

#include <sparsa/types.hpp>
#include <string>
#include <vector>

namespace sparsa::detail {

/// Names the folders of Python packages in which NVIDIA's wheels and OpenBLAS's are first sought.
/// The Python package calls it as it is imported; it changes nothing of what is loaded already.
SPARSA_API void set_package_folders(const std::vector<std::string>& folders);

std::vector<std::string> package_folders();

}  // namespace sparsa::detail
