#pragma once

#include <sparsa/types.hpp>
#include <string>
#include <vector>

namespace sparsa::detail {

/// Names the folders of Python packages in which the CUDA layer first looks for NVIDIA's wheels.
/// The Python package calls it as it is imported; once the layer is loaded it changes nothing.
SPARSA_API void set_package_folders(const std::vector<std::string>& folders);

}  // namespace sparsa::detail
