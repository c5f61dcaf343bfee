#include "precond/amg/coarsening/strength.hpp"

#include "device/launch.hpp"

namespace sparsa::detail {

using namespace kernels;

Strength::Strength(const BlockMatrix& a, const Scaling& scaling, bool by_blocks, const Block& mode,
                   double threshold)
    : nodes(a.nodes),
      halo(a.halo),
      levels(Buffer::of<std::uint8_t>(a.device(), a.nodes->nnz)),
      largest(Buffer::of<double>(a.device(), a.nodes->cols)) {
  const Device device = a.device();
  const Extent extent = a.scalar() ? a.summary_extent() : nodes->row_extent();
  const auto mark = [&]<class Coupling>(const Coupling& coupling) {
    using Mark = MarkStrong<Coupling>;
    sweep(device, extent, LargestCoupling<Coupling>{nodes->ref(), coupling, largest.as<double>()});
    share(halo, largest, sizeof(double));
    const auto found = over_ranks(halo, reduce(device, extent,
                                               Mark{nodes->ref(), coupling, largest.as<double>(),
                                                    threshold, levels.as<std::uint8_t>()}));
    strong_connections = found.value[Mark::strong];
    if (strong_connections == 0) return;
    one_sided = 1 - found.value[Mark::mutual] / strong_connections;
    repelling = found.value[Mark::repelling] / found.value[Mark::attracting];
  };

  with_wide(a.dtype, [&]<class T>(T) {
    const auto* coupling = scaling.coupling.as<double>();
    if (by_blocks) {
      const Buffer norms = Buffer::of<double>(device, nodes->nnz);
      sweep(device, extent, BlockNorms<T>{a.ref<const T>(), coupling, norms.as<double>()});
      mark(GivenCoupling{norms.as<double>()});
    } else {
      mark(ScalarCoupling<T>{a.values.as<T>(), scaling.scale.as<double>(),
                             scaling.has_dirichlet_rows ? coupling : nullptr,
                             with_ghosts(halo, mode).as<T>()});
    }
  });
}

}  // namespace sparsa::detail
