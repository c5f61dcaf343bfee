#include "direct/direct.hpp"

#include "core/message.hpp"
#include "core/poll.hpp"
#include "device/backend.hpp"
#include "device/capacity.hpp"
#include "device/dispatch.hpp"
#include "direct/equilibrate.hpp"
#include "direct/numeric/host_factorizer.hpp"
#include "direct/numeric/vendor_factorizer.hpp"

namespace sparsa::detail {
namespace {

void check_square(const Matrix& a) {
  if (a.rows() != a.cols()) {
    fail("the matrix must be square, but is ", shape_text(a.rows(), a.cols()));
  }
}

/// A's values in double precision, with a copy of its pattern that may be on another device.
Matrix widened_on(PatternPtr pattern, const Matrix& a) {
  if (pattern->device == a.device() && !is_single(a.dtype)) {
    return {std::move(pattern), a.dtype, a.values};
  }
  Matrix wide = allocate_values(std::move(pattern), widened(a.dtype));
  copy_unchecked(a.value_view(), wide.value_view());
  return wide;
}

std::shared_ptr<Orderings> orderings_for(const Matrix& a, bool reorder = true) {
  return std::make_shared<Orderings>(pattern_on(a.pattern, Device()), reorder);
}

}  // namespace

FactorEstimate estimate_factors(const Matrix& a, FactorBudget budget) {
  check_square(a);
  FactorEstimate estimate;
  // The factors hold at least a triangle of A.
  estimate.entries = a.nnz() / 2;
  estimate.bytes = estimate.entries * (size_of(widened(a.dtype)) + 4);
  estimate.flops = static_cast<double>(estimate.entries);
  if (estimate.bytes > budget.bytes || estimate.flops > budget.flops) return estimate;

  const std::shared_ptr<Orderings> orderings = orderings_for(a);
  const Matrix wide = widened_on(orderings->pattern(), a);
  const Survey found = survey(wide);
  const Strategies strategies(equilibrate(wide, found.hermitian).matrix, found,
                              FactorKind::automatic, *orderings);
  estimate = strategies.estimate(strategies.list().front(), budget);
  estimate.orderings = orderings;
  return estimate;
}

bool has_vendor_factors(Device device) {
  return !device.is_cpu() && backend().load_factors() == SPARSA_BACKEND_OK;
}

Direct::Direct(const Matrix& a, FactorizationOptions options, std::shared_ptr<Orderings> orderings)
    : options_(options), dtype_(a.dtype), orderings_(std::move(orderings)) {
  check_square(a);
  refresh(a);
}

Direct::~Direct() = default;

bool Direct::refresh(const Matrix& a) {
  announce({.name = "factorising"});
  singular_as_stored_.reset();
  if (a.rows() > 0 && !factor_on_gpu(a)) factor_on_host(a);
  return true;
}

bool Direct::factor_on_gpu(const Matrix& a) {
  if (!options_.reorder || !has_vendor_factors(a.device())) return false;
  const Matrix wide = widened_on(a.pattern, a);
  if (factorizer_ && !factorizer_->device().is_cpu()) return factorizer_->factor(wide);

  // cuDSS takes minutes to order so large a matrix, so first check on a sample that the factors
  // could fit. Its ordering has a few times less fill than the sample's.
  if (a.rows() > Index{1} << 21) {
    if (!orderings_) orderings_ = orderings_for(a);
    const Index room = 4 * total_memory(a.device()) / size_of(wide.dtype);
    if (orderings_->sample_beyond(static_cast<double>(room), FactorBudget().flops)) return false;
  }
  auto vendor = std::make_unique<VendorFactorizer>(a.device(), options_, is_single(dtype_));
  if (!vendor->factor(wide)) return false;
  factorizer_ = std::move(vendor);
  return true;
}

void Direct::factor_on_host(const Matrix& a) {
  if (!orderings_) orderings_ = orderings_for(a, options_.reorder);
  if (!factorizer_ || !factorizer_->device().is_cpu()) {
    factorizer_ = std::make_unique<HostFactorizer>(orderings_, options_, is_single(dtype_));
  }
  factorizer_->factor(widened_on(orderings_->pattern(), a));
}

void Direct::solve(ConstView b, View x, Op op) {
  if (b.size() == 0) return;
  const Device device = factorizer_->device();
  if (work_.view.size() < b.size() || work_.view.device != device) {
    work_ = Block(device, widened(dtype_), b.size());
  }
  const View columns(work_.view.data, work_.view.dtype, device, b.rows, b.cols, 1, b.rows);
  copy_unchecked(b, columns);
  factorizer_->solve(columns, op);
  copy_unchecked(columns, x);
}

std::optional<LuFactors> Direct::lu() const {
  const auto* host = dynamic_cast<const HostFactorizer*>(factorizer_.get());
  return host != nullptr ? std::optional(host->lu(dtype_)) : std::nullopt;
}

FactorKind Direct::kind() const {
  if (options_.kind != FactorKind::automatic) return options_.kind;
  return factorizer_ ? factorizer_->kind() : FactorKind::cholesky;
}

Index Direct::entries() const { return factorizer_ ? factorizer_->entries() : 0; }
const char* Direct::engine() const { return factorizer_ ? factorizer_->name() : "eigen"; }
bool Direct::singular() const { return factorizer_ && factorizer_->singular(); }
bool Direct::regularised() const { return factorizer_ && factorizer_->regularised(); }

bool Direct::singular_as_stored(const Matrix& a) {
  if (!singular() && !is_single(dtype_)) return false;
  if (!singular_as_stored_) {
    const PatternPtr pattern = factorizer_->device().is_cpu() ? orderings_->pattern() : a.pattern;
    singular_as_stored_ =
        singular_to_rounding(widened_on(pattern, a), *factorizer_, is_single(dtype_));
  }
  return *singular_as_stored_;
}

}  // namespace sparsa::detail
