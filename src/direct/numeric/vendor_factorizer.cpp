#include "direct/numeric/vendor_factorizer.hpp"

#include <algorithm>
#include <sparsa/blas.hpp>
#include <sparsa/error.hpp>

#include "device/backend.hpp"

namespace sparsa::detail {
namespace {

static_assert(static_cast<int>(FactorKind::cholesky) == SPARSA_FACTOR_CHOLESKY &&
              static_cast<int>(FactorKind::ldlt) == SPARSA_FACTOR_LDLT &&
              static_cast<int>(FactorKind::lu) == SPARSA_FACTOR_LU);

std::vector<FactorKind> candidates(const Survey& found, FactorKind wish) {
  std::vector<FactorKind> kinds;
  const auto consider = [&](FactorKind kind, bool suits) {
    if (suits && (wish == kind || wish == FactorKind::automatic)) kinds.push_back(kind);
  };
  consider(FactorKind::cholesky, found.hermitian && found.sign != 0);
  consider(FactorKind::ldlt, found.hermitian);
  consider(FactorKind::lu, true);
  return kinds;
}

}  // namespace

bool VendorFactorizer::factor(const Matrix& a) {
  const Survey found = survey(a);
  if (found.empty_row >= 0) return false;
  const std::vector<FactorKind> kinds = candidates(found, options_.kind);
  // A plan's matching was computed from the old values, so a new plan may succeed where it fails.
  if (plan_ && std::ranges::count(kinds, kind_) > 0 && attempt(a, found, kind_)) return true;
  plan_.reset();
  return std::ranges::any_of(kinds, [&](FactorKind kind) { return attempt(a, found, kind); });
}

bool VendorFactorizer::attempt(const Matrix& a, const Survey& found, FactorKind kind) {
  try {
    if (!scaled_.pattern) {
      b_ = Block(a.device(), a.dtype, a.rows());
      x_ = Block(a.device(), a.dtype, a.rows());
      b_.buffer.fill(0);
      scaled_ = allocate_values(a.pattern, a.dtype);
    }
    // The library takes any pivot below a fixed size for zero.
    scale_ = std::max(1.0, kernels::unit_scale(found.largest));
    if (kind == FactorKind::cholesky) scale_ *= found.sign;
    copy_unchecked(a.value_view(), scaled_.value_view());
    if (scale_ != 1) scal(scale_, scaled_.value_view());
    kind_ = kind;
    if (!plan_) make_plan();
    if (factor_and_judge(a)) return true;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // Try another kind, and then the host, which diagnoses a bad matrix.
  }
  plan_.reset();
  return false;
}

void VendorFactorizer::make_plan() {
  const kernels::PatternRef pattern = scaled_.pattern->ref();
  const sparsa_factor_problem problem{.dtype = static_cast<int>(scaled_.dtype),
                                      .kind = static_cast<int>(kind_),
                                      .rows = scaled_.rows(),
                                      .entries = scaled_.nnz(),
                                      .offsets = pattern.offsets,
                                      .columns = pattern.columns,
                                      .values = scaled_.values.as(),
                                      .b = b_.view.data,
                                      .x = x_.view.data};
  const int index = device().index();
  void* made = nullptr;
  check_backend(backend().plan_factors(index, &problem, &made));
  plan_ = std::shared_ptr<void>(made, [index](void* plan) {
    if (const sparsa_backend* table = backend_if_usable()) table->free_factors(index, plan);
  });
}

bool VendorFactorizer::factor_and_judge(const Matrix& a) {
  sparsa_factor_outcome outcome{};
  check_backend(backend().factor(device().index(), plan_.get(), &outcome));
  if (outcome.failed != 0) return false;
  entries_ = outcome.entries;
  // A perturbed pivot can hide a singular matrix, and counts as an error in the factors.
  constexpr double perturbation = 1e-11;
  const Soundness soundness =
      probe_factors(a, *this, outcome.perturbed_pivots > 0 ? perturbation : 0);
  singular_ = soundness == Soundness::singular;
  if (!singular_) return soundness == Soundness::sound;
  return options_.allow_singular && !narrow_ && consistent_residual(a, *this) < perturbation;
}

// Its deterministic mode takes one column at a time.
void VendorFactorizer::solve(View x, Op op) {
  const bool hermitian = kind_ != FactorKind::lu;
  const bool conjugated = is_complex(x.dtype) && op == (hermitian ? Op::transpose : Op::adjoint);
  const int transposed = !hermitian && op != Op::none ? 1 : 0;
  for (Index j = 0; j < x.cols; ++j) {
    copy_unchecked(x.columns(j), b_, conjugated);
    if (scale_ != 1) scal(scale_, b_);
    check_backend(backend().solve_factors(device().index(), plan_.get(), transposed));
    copy_unchecked(x_, x.columns(j), conjugated);
  }
}

}  // namespace sparsa::detail
