// A limit on the library's own threads, which leaves the program's OpenMP settings alone.
#pragma once

namespace sparsa::detail {

/// For the rest of the process. It never raises the count, by which work space may have been sized.
void limit_threads(int most);

}  // namespace sparsa::detail
