#include "precond/regularised.hpp"

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "direct/regularise.hpp"
#include "direct/scaled_matrix.hpp"
#include "precond/own_block.hpp"

namespace sparsa::detail {
namespace {

/// Well above the rounding of the entries, and well below the default tolerance.
double damping_for(Dtype dtype) { return is_single(dtype) ? 0x1p-20 : 0x1p-36; }

void scale_rows(View block, const std::vector<double>& scales) {
  const Index width = block.cols * (is_complex(block.dtype) ? 2 : 1);
  for (Index k = 0; k < block.rows * width; ++k) elements<double>(block)[k] *= scales[k / width];
}

}  // namespace

bool Regularised::refresh(const Matrix& a) {
  factors_.reset();
  if (2 * a.rows() > kernels::largest_int)
    fail<MemoryError>("least squares on ", a.rows(), " rows is too large");
  const Matrix wide = allocate_values(pattern_on(a.pattern, {}), widened(a.dtype));
  copy_unchecked(a.value_view(), wide.value_view());
  const FactorAnalysis unmatched{.pattern = wide.pattern};
  ScaledMatrix scaled(unmatched, wide.dtype);
  scaled.load(wide, false);
  row_scales_ = fetch(scaled.scales(true).second, Device(), a.rows());
  column_scales_ = fetch(scaled.scales(false).second, Device(), a.rows());
  factors_ = std::make_unique<Direct>(augmented(scaled.matrix(), damping_for(a.dtype)),
                                      FactorizationOptions{.allow_singular = true});
  return true;
}

void Regularised::solve(ConstView r, View x, bool adjoint) {
  const Block both({}, widened(r.dtype), 2 * r.rows, r.cols);
  const View upper = both.view.transposed().columns(0, r.rows).transposed();
  const View lower = both.view.transposed().columns(r.rows, r.rows).transposed();
  both.buffer.fill(0);
  // The augmented matrix is Hermitian, so the adjoint only swaps the halves.
  const View given = adjoint ? lower : upper;
  const View found = adjoint ? upper : lower;
  copy_unchecked(r, given);
  scale_rows(given, adjoint ? column_scales_ : row_scales_);
  factors_->solve(both, both, Op::none);
  scale_rows(found, adjoint ? row_scales_ : column_scales_);
  copy_unchecked(found, x);
}

constinit const PreconditionerType regularised_type{
    .name = "regularised",
    .built_on_structure = false,
    .profile = {.multilevel = true, .products = 80},
    .make = [](const NodeSpec& /*node*/, const NodeSetup& setup) {
      return on_own_block(setup, [](const Matrix& a) { return std::make_unique<Regularised>(a); });
    }};

}  // namespace sparsa::detail
