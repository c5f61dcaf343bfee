#include "expm/spectrum.hpp"

#include <sparsa/algebra.hpp>

#include "analysis/kernels/analysis.hpp"
#include "core/message.hpp"
#include "dense/combine.hpp"
#include "dense/wide_blocks.hpp"
#include "device/dispatch.hpp"
#include "expm/kernels/expm.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {

using kernels::LanczosStep;

Outline::Outline(FusedOperator& a) {
  if (a.matrix() == nullptr) {
    const auto [v, product] = a.probe();
    size = norm_of(product) / norm_of(v);
    return;
  }
  size = norm(*a.matrix(), Norm::infinity);
  if (!(size < 0x1p1000)) fail("the matrix is too large: its norm is ", size);
  const Matrix& stored = matrix_of(*a.matrix());
  const double scale = kernels::unit_scale(size);
  with_scalar(a.dtype(), [&]<class T>(T) {
    using Discs = kernels::MeasureDiscs<T>;
    const auto found =
        reduce(a.device(), stored.pattern->row_extent(), Discs{stored.ref<T>(), scale});
    mean = Scalar(found.value[Discs::trace_re], found.value[Discs::trace_im]) /
           static_cast<double>(a.rows()) / scale;
    discs = {(2 - found.value[Discs::left]) / scale, (found.value[Discs::right] - 2) / scale};
  });
}

bool is_hermitian(const Csr& a) {
  const Matrix& stored = matrix_of(a);
  const Vector centres = diagonal(a);
  const Buffer kinds = Buffer::of<kernels::RowKind>(a.device(), a.rows());
  kinds.fill(static_cast<unsigned char>(kernels::RowKind::coupled));
  return with_scalar(a.dtype(), [&]<class T>(T) {
    const kernels::FindAsymmetry<T> find{stored.ref<T>(), elements<T>(centres.view()),
                                         kinds.as<kernels::RowKind>(), 0,
                                         8 * epsilon_of(a.dtype())};
    return reduce(a.device(), stored.pattern->row_extent(), find).flagged(0) < 0;
  });
}

SpectrumEnds::SpectrumEnds(FusedOperator& a)
    : a_(a),
      outline_(a),
      scale_(kernels::unit_scale(outline_.size)),
      inner_{outline_.mean.real(), outline_.mean.real()},
      outer_(outline_.discs) {}

double SpectrumEnds::extreme(double sign) const {
  double low = sign * t_.diagonal[0];
  double reach = 1;
  while (!t_.all_below(low + reach, sign)) reach *= 2;
  for (int halving = 0; halving < 60; ++halving) {
    reach /= 2;
    if (!t_.all_below(low + reach, sign)) low += reach;
  }
  return low;
}

void SpectrumEnds::narrow() {
  const Device device = a_.device();
  if (!v_.buffer) {
    const Block start(device, widened(a_.dtype()), a_.rows());
    fill_hashed(start, 1);
    v_ = packed_copy(start, device, a_.dtype());
    previous_ = packed_copy(v_);
    product_ = Block(device, a_.dtype(), a_.rows());
  }

  const Index count = std::max<Index>(16, steps() / 4);
  const Buffer room = Buffer::of<LanczosStep>(device, 1 + count);
  const LanczosStep last{t_.squares.empty() ? 0 : t_.squares.back(), 0};
  copy_bytes(room.as(), device, &last, Device(), sizeof(last));
  LanczosStep* const batch = room.as<LanczosStep>() + 1;
  with_scalar(a_.dtype(), [&]<class T>(T) {
    for (Index k = 0; k < count; ++k) {
      a_.apply(v_, product_);
      sweep(device, {a_.rows()}, kernels::LanczosDots<T>{v_.as<T>(), product_.as<T>(), batch + k},
            Reducer{});
      sweep(device, {a_.rows()},
            kernels::LanczosNext<T>{batch + k, k + steps() == 0, scale_, v_.as<T>(),
                                    product_.as<T>(), previous_.as<T>()});
      std::swap(v_, previous_);
    }
  });

  bool exhausted = false;
  for (const LanczosStep& step : fetch(batch, device, count)) {
    if (!std::isfinite(step.vv + step.vav)) fail("a product with A has a value that is not finite");
    exhausted = exhausted || step.vv == 0;
    if (exhausted) break;
    t_.diagonal.push_back(scale_ * step.vav / step.vv);
    t_.squares.push_back(step.vv);
  }
  inner_ = {-extreme(-1) / scale_, extreme(1) / scale_};
  const double digits = std::log(1.65e7 * std::sqrt(static_cast<double>(a_.rows())));
  const double share = exhausted ? 0 : std::pow(digits / static_cast<double>(2 * steps() - 1), 2);
  if (share >= 0.4) return;
  const double margin = share / (1 - 2 * share) * inner_.width();
  outer_ = {std::max(outline_.discs.low, inner_.low - margin),
            std::min(outline_.discs.high, inner_.high + margin)};
}

}  // namespace sparsa::detail
