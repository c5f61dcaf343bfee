#include "precond/incomplete/probe.hpp"

#include "precond/incomplete/kernels/probe.hpp"

namespace sparsa::detail {
namespace {

/// Sound factors leave the eigenvalues of M^-1 A near 1 or below it.
constexpr double most_growth = 100;

}  // namespace

GrowthProbe::GrowthProbe(const Matrix& a)
    : rows(a),
      units(a.device(), a.dtype, a.rows()),
      vector(a.device(), a.dtype, a.rows()),
      spare(a.device(), a.dtype, a.rows()) {}

void GrowthProbe::measure(const Matrix& a, bool hermitian) const {
  rows.measure(a);
  with_scalar(a.dtype, [&]<class T>(T) {
    sweep(a.device(), a.pattern->row_extent(),
          kernels::FindShiftUnits<T>{a.ref<T>(), hermitian, rows.diagonal.as<T>(),
                                     rows.beside.as<double>(), units.as<T>()});
  });
}

// The first step is not judged, as it depends on how rows and columns are scaled, and a second may
// be unlucky.
bool GrowthProbe::is_stable(const Matrix& a, Operator& m) const {
  return with_scalar(a.dtype, [&]<class T>(T) {
    using Measure = kernels::MeasureGrowthProbe<T>;
    T* v = vector.as<T>();
    map(a.device(), a.rows(),
        kernels::StartGrowthProbe<T>{units.as<T>(), rows.beside.as<double>(), v});
    double before = 0;
    for (int step = 0; step < 3; ++step) {
      sweep(a.device(), a.pattern->row_extent(),
            kernels::MultiplyGrowthProbe<T>{a.ref<T>(), v, spare.as<T>()});
      m.apply(spare, vector);
      const auto found = reduce(a.device(), {a.rows()}, Measure{units.as<T>(), v});
      if (found.value[Measure::not_finite] > 0) return false;
      if (found.value[Measure::largest] <= most_growth * before) return true;
      before = found.value[Measure::largest];
    }
    return false;
  });
}

}  // namespace sparsa::detail
