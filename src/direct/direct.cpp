#include "direct/direct.hpp"

#include <numeric>

#include "core/message.hpp"
#include "device/capacity.hpp"
#include "device/dispatch.hpp"
#include "direct/factorizer.hpp"

namespace sparsa::detail {
namespace {

void check_square(const Matrix& a) {
  if (a.rows() != a.cols()) {
    fail("the matrix must be square, but is ", shape_text(a.rows(), a.cols()));
  }
}

std::vector<int> permutation_from(const FactorizationOptions& options, Index rows) {
  std::vector<int> order(options.reorder && options.permutation.empty() ? 0 : rows);
  if (options.permutation.empty()) {
    std::iota(order.begin(), order.end(), 0);
    return order;
  }
  if (std::ssize(options.permutation) != rows) {
    fail("permutation has ", options.permutation.size(), " elements, but the matrix has ", rows,
         " columns");
  }
  std::vector<bool> seen(rows);
  for (Index step = 0; step < rows; ++step) {
    const Index column = options.permutation[step];
    if (column < 0 || column >= rows) {
      fail("element ", step, " of permutation is ", column, ", which is not from 0 to ", rows - 1);
    }
    if (seen[column]) fail("permutation has ", column, " twice");
    seen[column] = true;
    order[step] = static_cast<int>(column);
  }
  return order;
}

/// A GPU takes a tree a level at a time, so a deep and thin one is quicker on the host.
bool suits_gpu(const AssemblyTree& tree) {
  constexpr double always = 100;
  constexpr double host_flops_in_a_level = 3e6;
  const auto levels = static_cast<double>(tree.levels.size());
  return levels <= always ||
         levels * host_flops_in_a_level <= tree.flops + 300 * static_cast<double>(tree.entries);
}

}  // namespace

FactorEstimate estimate_factors(const Matrix& a, FactorBudget budget) {
  check_square(a);
  const Index element = size_of(widened(a.dtype));
  FactorEstimate estimate;
  // The factors hold at least a triangle of A.
  estimate.entries = a.nnz() / 2;
  estimate.bytes = estimate.entries * element;
  estimate.flops = static_cast<double>(estimate.entries);
  if (estimate.bytes > budget.bytes || estimate.flops > budget.flops) return estimate;
  estimate.fits = true;
  if (a.rows() == 0) return estimate;

  const Matrix wide{a.pattern, widened(a.dtype),
                    is_single(a.dtype)
                        ? packed_copy(a.value_view(), a.device(), widened(a.dtype)).buffer
                        : a.values};
  const Survey found = survey(wide);
  const Symmetry symmetry = symmetry_for(found, FactorKind::automatic);
  estimate.analysis = analyse_matrix(wide, found, {symmetry != Symmetry::general, {}});
  const AssemblyTree& tree = *estimate.analysis->tree;
  const Index sides = symmetry == Symmetry::general ? 2 : 1;
  estimate.entries = sides * (tree.entries - a.rows()) + a.rows();
  estimate.flops = tree.flops * static_cast<double>(sides * (is_complex(a.dtype) ? 4 : 1));
  const bool host = a.device().is_cpu();
  const FrontBytes need = Fronts(estimate.analysis->tree, a.device(), wide.dtype, symmetry,
                                 host ? FrontStorage::by_tasks : FrontStorage::by_levels)
                              .expected_bytes();
  estimate.bytes = need.factors + need.work + a.nnz() * element;
  estimate.fits = estimate.flops <= budget.flops && estimate.bytes <= budget.bytes &&
                  estimate.bytes <= std::max(total_memory(a.device()), total_memory(Device()));
  return estimate;
}

Direct::Direct(const Matrix& a, const FactorizationOptions& options,
               std::shared_ptr<const FactorAnalysis> analysis)
    : kind_(options.kind),
      allow_singular_(options.allow_singular),
      dtype_(a.dtype),
      device_(a.device()),
      given_analysis_(std::move(analysis)) {
  check_square(a);
  permutation_ = permutation_from(options, a.rows());
  refresh(a);
}

Direct::~Direct() = default;

Matrix Direct::widened_on(Device device, const Matrix& a) {
  if (a.device() == device && !is_single(a.dtype)) return a;
  if (!wide_.pattern || wide_.device() != device) {
    wide_ = allocate_values(pattern_on(a.pattern, device), widened(a.dtype));
  }
  copy_unchecked(a.value_view(), wide_.value_view());
  return wide_;
}

bool Direct::refresh(const Matrix& a) {
  singular_as_stored_.reset();
  if (a.rows() == 0) return true;
  const Index before = generation();
  Matrix wide = widened_on(factorizer_ ? factorizer_->device() : device_, a);
  const Survey found = survey(wide);
  if (!factorizer_) start_factorizer(wide, found);
  for (bool factored = false; !factored;) {
    try {
      if (wide.device() != factorizer_->device()) wide = widened_on(factorizer_->device(), a);
      factorizer_->factor(wide, found);
      factored = true;
    } catch (const MemoryError&) {
      if (!move_factorizer()) throw;
    }
  }
  reserve(static_cast<int>(std::max<Index>(reserved_, 1)));
  return generation() == before;
}

void Direct::start_factorizer(const Matrix& a, const Survey& found) {
  AnalysisPtr analysis = given_analysis_;
  Factorizer::Settings settings{kind_, allow_singular_, is_single(dtype_), permutation_};
  Device where = device_;
  if (!device_.is_cpu()) {
    const bool symmetric = symmetry_for(found, kind_) != Symmetry::general;
    if (!analysis) analysis = analyse_matrix(a, found, {symmetric, permutation_});
    where = suits_gpu(*analysis->tree) ? device_ : Device();
    analysis = analysis_on(analysis, where);
  }
  if (!where.is_cpu()) settings.storage = FrontStorage::by_levels;
  factorizer_ = std::make_unique<Factorizer>(where, settings, std::move(analysis));
  given_analysis_.reset();
}

bool Direct::move_factorizer() {
  if (factorizer_->device().is_cpu()) return false;
  const bool streams = factorizer_->storage() == FrontStorage::by_levels;
  const Device where = streams ? device_ : Device();
  const Factorizer::Settings settings{kind_, allow_singular_, is_single(dtype_), permutation_,
                                      streams ? FrontStorage::streamed : FrontStorage::by_tasks};
  const AnalysisPtr& analysis = factorizer_->analysis();
  auto moved = std::make_unique<Factorizer>(where, settings,
                                            analysis ? analysis_on(analysis, where) : nullptr);
  generation_ = generation() + 1;
  factorizer_ = std::move(moved);
  return true;
}

void Direct::reserve(int columns) {
  if (!factorizer_) return;
  const Index wanted = std::clamp<Index>(columns, reserved_, Sweeps::most_columns);
  if (wanted > reserved_ || work_.view.device != factorizer_->device()) {
    ++generation_;
    const Index rows = factorizer_->scaled().matrix().rows();
    work_ = Block(factorizer_->device(), widened(dtype_), rows * wanted);
  }
  factorizer_->factors().reserve(wanted);
  reserved_ = wanted;
}

bool Direct::capturable() const {
  return !factorizer_ || (factorizer_->device() == device_ && !factorizer_->augmented() &&
                          factorizer_->storage() != FrontStorage::streamed);
}

Index Direct::generation() const {
  return generation_ + (factorizer_ ? factorizer_->arrangement() : 0);
}

template <class Solve>
void Direct::solve_staged(ConstView b, View x, const Solve& solve) {
  if (b.size() == 0) return;
  reserve(static_cast<int>(std::min<Index>(b.cols, Sweeps::most_columns)));
  const Device device = factorizer_->device();
  const auto usable = [&](ConstView view) {
    return view.device == device && !is_integer(view.dtype) &&
           is_complex(view.dtype) == is_complex(dtype_);
  };
  // One pass reads all of its columns before it writes any.
  const bool clashes = b.cols > reserved_ && overlaps(b, x);
  const Block given = usable(b) && !clashes ? Block() : packed_copy(b, device, widened(dtype_));
  const Block found = usable(x) ? Block() : Block(device, widened(dtype_), x.rows, x.cols);
  for (Index first = 0; first < b.cols; first += reserved_) {
    const Index count = std::min(reserved_, b.cols - first);
    solve((given.buffer ? ConstView(given) : b).columns(first, count),
          (found.buffer ? found.view : x).columns(first, count),
          View(work_.view.data, work_.view.dtype, device, b.rows, count, 1, b.rows));
  }
  if (found.buffer) copy_unchecked(found, x);
}

void Direct::solve(ConstView b, View x, Op op) {
  solve_staged(b, x,
               [&](ConstView from, View to, View work) { factorizer_->solve(from, to, work, op); });
}

void Direct::solve_half(ConstView b, View x, Op op) {
  solve_staged(b, x, [&](ConstView from, View to, View work) {
    factorizer_->solve_half(from, to, work, op);
  });
}

FactorKind Direct::kind() const {
  if (kind_ != FactorKind::automatic) return kind_;
  return factorizer_ ? factorizer_->kind() : FactorKind::cholesky;
}

bool Direct::hermitian() const {
  return !factorizer_ ||
         (factorizer_->symmetry() == Symmetry::hermitian && !factorizer_->augmented());
}

Index Direct::entries() const { return factorizer_ ? factorizer_->factors().entries() : 0; }

const char* Direct::engine() const {
  if ((factorizer_ ? factorizer_->device() : device_).is_cpu()) return "host";
  return factorizer_ && factorizer_->storage() == FrontStorage::streamed ? "streamed" : "gpu";
}

bool Direct::singular() const { return factorizer_ && factorizer_->singular(); }
bool Direct::regularised() const { return factorizer_ && factorizer_->regularised(); }

bool Direct::singular_as_stored() {
  if (!singular() && !is_single(dtype_)) return false;
  if (!singular_as_stored_)
    singular_as_stored_ = factorizer_->singular_to_rounding(is_single(dtype_));
  return *singular_as_stored_;
}

}  // namespace sparsa::detail
