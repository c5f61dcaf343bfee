#include "amg/scaling.hpp"

#include "device/launch.hpp"

namespace sparsa::detail {

using namespace kernels;

void Scaling::allocate(const BlockMatrix& a) {
  for (Buffer* buffer : {&scale, &mass, &coupling}) {
    if (!*buffer) *buffer = Buffer::of<double>(a.device(), a.rows());
  }
}

void Scaling::measure_finest(const BlockMatrix& a) {
  allocate(a);
  measure(a, true);
}

void Scaling::measure_coarse(const BlockMatrix& a, const BlockMatrix& r, const Scaling& finer,
                             Rounding rounding) {
  allocate(a);
  with_wide(a.dtype, [&]<class T>(T) {
    sweep(a.device(), r.row_extent(),
          RestrictMass<T>{r.ref<const T>(), rounding, finer.mass.as<double>(),
                          finer.scale.as<double>(), mass.as<double>(), scale.as<double>()});
  });
  measure(a, false);
}

void Scaling::measure(const BlockMatrix& a, bool finest) {
  with_wide(a.dtype, [&]<class T>(T) {
    using Diagonal = MeasureDiagonal<T>;
    const auto found = reduce(a.device(), a.row_extent(),
                              Diagonal{a.ref<const T>(), finest, mass.as<double>(),
                                       scale.as<double>(), coupling.as<double>()});
    has_dirichlet_rows = found.value[Diagonal::dirichlet_rows] > 0;
    unbalanced = found.value[Diagonal::unbalanced_rows] / static_cast<double>(a.rows());
    sweep(a.device(), a.row_extent(),
          ScaleByRowSums<T>{a.ref<const T>(), coupling.as<double>(), scale.as<double>()});
  });
}

}  // namespace sparsa::detail
