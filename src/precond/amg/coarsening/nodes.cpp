#include "precond/amg/coarsening/nodes.hpp"

#include <algorithm>

#include "device/dispatch.hpp"
#include "precond/amg/across_ranks.hpp"
#include "precond/amg/coarsening/kernels/blocks_build.hpp"

namespace sparsa::detail {
namespace {

int own_block_size(const Matrix& a, const AmgSettings& settings) {
  if (settings.coarsening == Coarsening::classical) return 1;
  if (settings.block_size > 0) return settings.block_size;
  if (settings.modes() == 1) return 1;
  const int size = detect_block_size(*a.pattern);
  const HaloPtr& halo = settings.halo;
  if (!halo) return size;
  // If a node is split between ranks, the local numbering hides its size or suggests a smaller one.
  return std::max(halo->first() % size == 0 ? size : 1, detect_cut_block_size(*a.pattern, *halo));
}

/// That of the rank with the most rows.
int common_block_size(const Matrix& a, const AmgSettings& settings) {
  const int own = own_block_size(a, settings);
  if (!settings.halo) return own;
  constexpr int sizes = AmgSettings::max_block_size + 1;
  const auto size = static_cast<int>(most_over(settings.halo, a.rows() * sizes + own) % sizes);
  return settings.halo->all() % size == 0 ? size : 1;
}

/// Whether more than a few rows couple a node's unknowns so that block coarsening is needed.
/// Otherwise each field is better aggregated on its own.
bool needs_blocks(const Matrix& a, int size, const AmgSettings& settings) {
  constexpr Index samples = 2048;
  const Index step = std::max<Index>(a.rows() / samples, 1);
  return with_scalar(a.dtype, [&]<class T>(T) {
    using Count = kernels::CountTiedRows<T>;
    const auto first = static_cast<int>(names_of(settings.halo).first % size);
    const Count count{a.ref<T>(), a.rows(), first, step, size, settings.hermitian};
    const auto found =
        over_ranks(settings.halo,
                   reduce(a.device(), {.rows = a.rows() / step, .lanes = 8, .cost = 64}, count));
    return found.value[Count::tied] > 0.02 * found.value[Count::coupled];
  });
}

}  // namespace

int node_size(const Matrix& a, const AmgSettings& settings) {
  const int size = common_block_size(a, settings);
  return size == 1 || settings.modes() > 1 || needs_blocks(a, size, settings) ? size : 1;
}

}  // namespace sparsa::detail
