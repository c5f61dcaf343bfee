#include "amg/scaling.hpp"

#include "device/launch.hpp"
#include "kernels/amg_scaling.hpp"

namespace sparsa::detail {

using namespace kernels;

void Scaling::allocate(const BlockMatrix& a) {
  for (Buffer* buffer : {&scale, &mass, &coupling}) {
    if (!*buffer) *buffer = Buffer::of<double>(a.device(), a.rows());
  }
}

void Scaling::measure_finest(const BlockMatrix& a) {
  allocate(a);
  measure(a, true, 0);
}

void Scaling::measure_coarse(const BlockMatrix& a, const BlockMatrix& r, const Scaling& finer,
                             double noise) {
  allocate(a);
  with_wide(a.dtype, [&]<class T>(T) {
    sweep(a.device(), r.row_extent(),
          RestrictMass<T>{r.ref<const T>(), finer.mass.as<double>(), mass.as<double>()});
  });
  measure(a, false, noise);
}

void Scaling::measure(const BlockMatrix& a, bool finest, double noise) {
  with_wide(a.dtype, [&]<class T>(T) {
    using Diagonal = MeasureDiagonal<T>;
    const auto found = reduce(a.device(), a.row_extent(),
                              Diagonal{a.ref<const T>(), finest, noise, mass.as<double>(),
                                       scale.as<double>(), coupling.as<double>()});
    has_dirichlet_rows = found.value[Diagonal::dirichlet_rows] > 0;
    unbalanced = found.value[Diagonal::unbalanced_rows] / static_cast<double>(a.rows());
    sweep(a.device(), a.row_extent(),
          ScaleByRowSums<T>{a.ref<const T>(), coupling.as<double>(), scale.as<double>()});
  });
}

}  // namespace sparsa::detail
