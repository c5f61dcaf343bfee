// A separator that is found on a coarse graph, and refined on each finer one.
#pragma once

#include "direct/ordering/host/separator.hpp"

namespace sparsa::detail {

/// Each salt gives another search.
HostSeparator multilevel_separator(const HostGraph& graph, unsigned salt);

}  // namespace sparsa::detail
