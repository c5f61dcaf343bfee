#include "precond/amg/scaling.hpp"

#include <algorithm>

#include "device/launch.hpp"
#include "precond/amg/kernels/phases.hpp"

namespace sparsa::detail {

using namespace kernels;

void Scaling::allocate(const BlockMatrix& a) {
  for (Buffer* buffer : {&scale, &mass, &coupling}) {
    if (!*buffer) *buffer = Buffer::of<double>(a.device(), a.cols());
  }
}

void Scaling::measure_finest(const BlockMatrix& a) {
  allocate(a);
  measure(a, nullptr);
}

void Scaling::measure_coarse(const BlockMatrix& a, const BlockMatrix& r, const Scaling& finer,
                             Rounding rounding) {
  allocate(a);
  const Buffer finer_mass = with_ghosts(r.halo, finer.mass, r.width * Index{sizeof(double)});
  const Buffer finer_scale = with_ghosts(r.halo, finer.scale, r.width * Index{sizeof(double)});
  with_wide(a.dtype, [&]<class T>(T) {
    sweep(a.device(), r.summary_extent(),
          RestrictMass<T>{r.ref<const T>(), rounding, finer_mass.as<double>(),
                          finer_scale.as<double>(), mass.as<double>(), scale.as<double>()});
  });
  measure(a, rounding.dropped);
}

void Scaling::measure_phases(const BlockMatrix& a) {
  using W = Complex<double>;
  if (!phases) phases = Buffer::of<W>(a.device(), std::max<Index>(a.rows(), 1));
  sweep(a.device(), a.row_extent(), MeasurePhases{a.ref<const W>(), phases.as<W>()});
}

BlockMatrix Scaling::guide(const BlockMatrix& a) const {
  using W = Complex<double>;
  if (!phases) return a;
  BlockMatrix real = a.with_new_values(a.dtype);
  sweep(a.device(), a.row_extent(),
        TakeTurnedRealParts{a.ref<const W>(), phases.as<W>(), real.values.as<W>()});
  return real;
}

void Scaling::measure(const BlockMatrix& a, int* dropped) {
  const bool finest = dropped == nullptr;
  with_wide(a.dtype, [&]<class T>(T) {
    using Diagonal = MeasureDiagonal<T>;
    const Diagonal diagonal{a.ref<const T>(),      finest, mass.as<double>(), scale.as<double>(),
                            coupling.as<double>(), dropped};
    if (finest) {
      const auto found = over_ranks(a.halo, reduce(a.device(), a.summary_extent(), diagonal));
      has_dirichlet_rows = found.value[Diagonal::dirichlet_rows] > 0;
      unbalanced =
          found.value[Diagonal::unbalanced_rows] / static_cast<double>(sum_over(a.halo, a.rows()));
      has_overweight_rows = found.value[Diagonal::overweight_row] > 0;
      const double positive = found.value[Diagonal::largest_positive];
      const double negative = found.value[Diagonal::largest_negative];
      const double root = found.value[Diagonal::largest_root];
      has_both_signs = positive > 0 && negative > 0;
      spread = std::max(positive, negative) * root * root;
    } else {
      if (!unread_) unread_ = Buffer::of<typename Diagonal::Totals>(a.device(), 1);
      sweep_into(a.device(), a.summary_extent(), diagonal, unread_.as<double>());
    }
    share(a.halo, coupling, a.width * Index{sizeof(double)});
    sweep(a.device(), a.summary_extent(),
          ScaleByRowSums<T>{a.ref<const T>(), coupling.as<double>(), scale.as<double>()});
    share(a.halo, scale, a.width * Index{sizeof(double)});
  });
}

}  // namespace sparsa::detail
