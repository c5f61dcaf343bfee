#include "solve/verify/fields.hpp"

#include "comm/overlap.hpp"
#include "device/dispatch.hpp"
#include "operator/operator.hpp"
#include "solve/verify/kernels/fields.hpp"

namespace sparsa::detail {

using kernels::FieldMaxima;

Fields::Fields(const Matrix& a, const Analysis& analysis, int columns)
    : a_(a),
      analysis_(analysis),
      columns_(columns),
      floors_(Buffer::of<double>(a.device(), a.cols() * columns)) {}

double Fields::link(int* links) const {
  const Pattern& pattern = *a_.pattern;
  const HaloPtr& halo = analysis_.halo;
  // Relative to the strongest coupling, since a short time step makes all couplings weak.
  const double least_share = 1e-3 * std::clamp(analysis_.coupling, 1e-30, 1.0);
  return with_scalar(a_.dtype, [&]<class T>(T) {
    const auto run = [&](kernels::CsrRef<T> a, const Block& weights, const Block& diagonal) {
      const kernels::LinkFields<T> kernel{
          a,           weights.as<double>(),    diagonal.as<T>(),
          least_share, analysis_.coupling <= 2, pattern.ref().columns,
          links};
      return sum_over(halo, reduce(pattern.device, pattern.row_extent(), kernel).value[0]);
    };
    if (!halo) return run(a_.ref<T>(), analysis_.weights, analysis_.diagonal);
    const Overlap overlap(pattern, *halo, halo, true);
    const Buffer values = overlap.values(a_.values, {sizeof(T)});
    const auto around = std::make_shared<const Halo>(overlap.columns(), pattern.device);
    const Block weights = with_ghosts(around, analysis_.weights);
    const Block diagonal = with_ghosts(around, analysis_.diagonal);
    return run({overlap.pattern()->ref(), values.as<T>()}, weights, diagonal);
  });
}

void Fields::follow_matrix() {
  const Pattern& pattern = *a_.pattern;
  const Device device = pattern.device;
  if (links_hash_ < 0 || link(nullptr) != links_hash_) {
    links_hash_ = -1;
    const Buffer links = Buffer::of<int>(device, pattern.nnz);
    const double hash = link(links.as<int>());
    parts_ =
        label_parts(*make_pattern(pattern.rows, pattern.cols, pattern.nnz, pattern.offsets, links),
                    analysis_.halo);
    inverse_diagonals_ = Buffer::of<int>(device, parts_.count);
    peaks_ = Buffer::of<int>(device, parts_.count * columns_);
    sources_ = Buffer::of<int>(device, parts_.count * columns_);
    several_ = sum_over(analysis_.halo, parts_.count) > 1;
    links_hash_ = hash;
  }
  inverse_diagonals_.fill(0);
  with_scalar(a_.dtype, [&]<class T>(T) {
    sweep(device, {pattern.rows},
          kernels::RaiseInverseDiagonals<T>{{parts_.labels.as<int>(), inverse_diagonals_.as<int>()},
                                            analysis_.diagonal.as<T>()});
  });
  parts_.take_least(inverse_diagonals_.as<int>(), device, 1);
  current_ = true;
}

const double* Fields::floors(ConstView x, ConstView b, const kernels::ColumnCheck* checks) {
  if (!current_) follow_matrix();
  const FieldMaxima peaks{parts_.labels.as<int>(), peaks_.as<int>()};
  const auto* weights = analysis_.weights.as<double>();
  peaks_.fill(0);
  with_scalar(x.dtype, [&]<class T>(T) {
    const auto set_floors = [&] {
      parts_.take_least(peaks_.as<int>(), x.device, columns_);
      sweep(x.device, extent_of(x),
            kernels::SetFloors<T>{peaks,
                                  {peaks.labels, inverse_diagonals_.as<int>()},
                                  analysis_.diagonal.as<T>(),
                                  floors_.as<double>()});
      share(analysis_.halo, floors_, columns_ * Index{sizeof(double)});
    };
    sweep(x.device, extent_of(x), kernels::RaiseMaxima<T>{peaks, elements<T>(x)});
    if (several_) {
      using W = kernels::Wide<T>;
      const FieldMaxima sources{peaks.labels, sources_.as<int>()};
      sources_.fill(0);
      sweep(x.device, extent_of(x), kernels::RaiseMaxima<W>{sources, elements<W>(b)});
      parts_.take_least(sources_.as<int>(), x.device, columns_);
      // The divisor bounds the ratio of the diagonal entries, and so that of the units.
      const double share = 1e-18 / (analysis_.row_spread * std::max(analysis_.coupling, 1.0));
      sweep(x.device, extent_of(x), kernels::RaiseUnsourced{sources, peaks, checks, share});
    }
    set_floors();
    sweep(x.device, a_.pattern->row_extent(columns_),
          kernels::InheritPeaks<T>{a_.ref<T>(), weights, floors_.as<double>(), peaks});
    set_floors();
  });
  return floors_.as<double>();
}

}  // namespace sparsa::detail
