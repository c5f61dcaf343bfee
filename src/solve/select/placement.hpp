// Which device does the work, for the option `device`.
#pragma once

#include <sparsa/sparse.hpp>
#include <string>

namespace sparsa::detail {

/// Finding a few eigenvalues costs about this many solves.
constexpr Index solves_in_eigenproblem = 16;

/// Whether a GPU is worth it for a solve with a matrix of so many entries that is on the host.
bool repays_gpu(Index entries, bool gpu_is_started);

/// Whether so many threads end one solve by multigrid sooner than CUDA starts and solves it.
bool outruns_cold_gpu(Index entries, int threads);

/// For work whose size the matrix does not tell. "auto" keeps a matrix that is on a GPU there.
Device device_for(const Csr& a, const std::string& name);

/// The same for a matrix on `holder`, but "auto" also keeps a small one on the host, without
/// looking for a GPU. It is exported for the Python binding.
SPARSA_API Device device_for_solve(Index entries, Device holder, const std::string& name);

/// Whether "auto" keeps on the host a system there that `device_for_solve` would send to a GPU, if
/// its set-up serves only one solve, by the default method. Ask once for each such solve: the
/// second to stay starts CUDA meanwhile, and later ones take the GPU. It is exported likewise.
SPARSA_API bool one_solve_stays(Index entries, Index columns);

}  // namespace sparsa::detail
