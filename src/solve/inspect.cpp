#include "solve/inspect.hpp"

#include <iomanip>

#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "device/message.hpp"
#include "kernels/inspect.hpp"

namespace sparsa::detail {
namespace {

std::string entry_text(const Matrix& a, Index entry) {
  const auto [row, column] = place_of(*a.pattern, entry);
  Scalar value;
  copy_unchecked(a.value_view().transposed().columns(entry), {&value, Dtype::complex128, {}, 1});
  const auto digits = std::setprecision(is_single(a.dtype) ? 7 : 15);
  return join("the entry at row ", row, ", column ", column, " (from 0) is ",
              is_complex(a.dtype) ? join(digits, value) : join(digits, value.real()));
}

}  // namespace

void Inspection::run(const Matrix& a) {
  const Extent extent = a.pattern->row_extent();
  with_scalar(a.dtype, [&]<class T>(T) {
    using Rows = kernels::InspectRows<T>;
    const auto found =
        reduce(a.device(), extent, Rows{a.ref<T>(), diagonal.as<T>(), weights.as<double>()});
    if (const Index bad = found.flagged(Rows::not_finite); bad >= 0) {
      fail("the matrix has a value that is not finite: ", entry_text(a, bad));
    }
    zero_diagonal_row = found.flagged(Rows::zero_diagonal);
    positive_diagonal_row = found.flagged(Rows::positive_diagonal);
    negative_diagonal_row = found.flagged(Rows::negative_diagonal);
    heaviest_weight = found.value[Rows::heaviest_weight];

    // Assembly in another order leaves differences of some epsilons, and CG bears far more.
    const double tolerance = is_single(a.dtype) ? 1e-5 : 1e-12;
    const kernels::FindAsymmetry<T> find{a.ref<T>(), diagonal.as<T>(), tolerance};
    asymmetric_entry = reduce(a.device(), extent, find).flagged(0);
  });
}

void Inspection::assign(const Inspection& other) {
  static_cast<Traits&>(*this) = other;
  copy_unchecked(other.diagonal, diagonal);
  copy_unchecked(other.weights, weights);
}

void require_cg_suits(const Matrix& a, const Traits& traits) {
  const char* kind = is_complex(a.dtype) ? "Hermitian" : "symmetric";
  const std::string need =
      join("; cg, the only method so far, needs a ", kind, " positive or negative definite matrix");
  if (traits.asymmetric_entry >= 0) {
    fail("the matrix is not ", kind, ": ", entry_text(a, traits.asymmetric_entry),
         ", which its mirror image does not match", need);
  }
  if (traits.zero_diagonal_row >= 0) {
    fail("the diagonal is zero or missing in row ", traits.zero_diagonal_row, " (from 0)", need);
  }
  if (traits.positive_diagonal_row >= 0 && traits.negative_diagonal_row >= 0) {
    fail("the matrix is indefinite: its diagonal is positive in row ", traits.positive_diagonal_row,
         " and negative in row ", traits.negative_diagonal_row, " (from 0)", need);
  }
}

}  // namespace sparsa::detail
