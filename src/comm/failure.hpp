// An exception in a form that can be sent, and the one that all ranks then throw.
#pragma once

#include <exception>
#include <string>
#include <vector>

namespace sparsa::detail {

/// Empty for a null one, which stands for a rank that did not fail by itself.
std::string encode_failure(const std::exception_ptr& error);

/// From each rank's encoded failure, of which at least one is not empty, and this rank's own.
std::exception_ptr common_failure(const std::vector<std::string>& all,
                                  const std::exception_ptr& own);

}  // namespace sparsa::detail
