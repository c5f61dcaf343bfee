#include "direct/numeric/host_factorizer.hpp"

#include "core/message.hpp"
#include "direct/abandonable.hpp"
#include "direct/dominance.hpp"
#include "direct/equilibrate.hpp"
#include "direct/regularise.hpp"

namespace sparsa::detail {
namespace {

void scale_rows(View x, const std::vector<double>& scales) {
  with_double(x.dtype, [&]<class W>(W) {
    for (Index j = 0; j < x.cols; ++j) {
      W* column = static_cast<W*>(x.data) + j * x.rows;
      for (Index i = 0; i < x.rows; ++i) column[i] = scales[i] * column[i];
    }
  });
}

[[noreturn]] void refuse(FactorKind kind, const char* fault) {
  fail("the matrix has no ", name_of(kind), " factorisation, as it ", fault,
       "; do not state a kind");
}

}  // namespace

bool HostFactorizer::factor(const Matrix& a) {
  const Survey found = survey(a);
  const FactorKind wish = options_.kind;
  if ((wish == FactorKind::cholesky || wish == FactorKind::ldlt) && !found.hermitian) {
    refuse(wish, "is not Hermitian");
  }
  if (wish == FactorKind::cholesky && found.sign == 0) refuse(wish, "is not definite");

  Equilibrated scaled = equilibrate(a, found.hermitian);
  singular_ = own_factors_ = augmented_ = false;
  try {
    const bool doubtful = !found.hermitian && scaled.spans_decades();
    if (!doubtful || !try_first_strategy(scaled.matrix, found)) {
      if (doubtful) scaled = equilibrate(a, false, true);
      factor_scaled(scaled.matrix, a, found);
    }
    row_scales_ = std::move(scaled.rows);
    column_scales_ = std::move(scaled.columns);
  } catch (const std::bad_alloc&) {
    const OrderingPtr ordering = std::get<OrderingPtr>(recipe_);
    factors_.reset();
    fail<MemoryError>("the host ran out of memory for factors of at least ",
                      (ordering ? ordering->entries : a.nnz()) * (size_of(a.dtype) + 4), " bytes");
  }
  if (wish == FactorKind::cholesky && kind() != wish && !singular_) refuse(wish, "is not definite");
  return true;
}

bool HostFactorizer::try_first_strategy(const Matrix& a, const Survey& found) {
  const EmptyLines empty = empty_lines(a);
  const Strategies strategies(a, found, options_.kind, *orderings_);
  return empty.rows.empty() && empty.columns.empty() &&
         attempt(a, strategies, strategies.list().front()) &&
         probe_factors(a, *factors_) == Soundness::sound;
}

void HostFactorizer::factor_scaled(const Matrix& a, const Matrix& given, const Survey& found) {
  const Strategies strategies(a, found, options_.kind, *orderings_);
  // Eigen's LU hangs on a matrix with very few entries.
  const EmptyLines empty = empty_lines(a);
  if (!empty.rows.empty()) note_singular(join("row ", empty.rows[0], " (from 0) is all zeros"));
  if (!empty.columns.empty()) {
    note_singular(join("column ", empty.columns[0], " (from 0) is all zeros"));
  }
  if (singular_) return factor_singular(a, found, strategies);

  for (const FactorStrategy strategy : strategies.list()) {
    const Soundness soundness =
        attempt(a, strategies, strategy) ? probe_factors(a, *factors_) : Soundness::broken;
    if (soundness == Soundness::sound) return;
    // Nothing is more stable than partial pivoting.
    if (soundness == Soundness::unstable && strategy == FactorStrategy::lu_by_columns) return;
    if (soundness == Soundness::singular) {
      if (is_chained_dominant(given) && first_correction(a, *factors_) < 0.5) return;
      note_singular("rounding its entries could make it exactly so");
      // A pivot at rounding level often regularises the matrix as well as a shift would.
      own_factors_ = !narrow_ && consistent_residual(a, *factors_) < 1e-11;
      if (own_factors_) return;
      return factor_singular(a, found, strategies);
    }
    // A definite matrix cannot break down.
    if (soundness == Soundness::broken && strategy == FactorStrategy::ldlt &&
        try_semidefinite(a, found, strategies)) {
      return note_singular("a pivot is zero");
    }
  }
  if (strategies.list().back() == FactorStrategy::ldlt) {
    refuse(options_.kind, options_.kind == FactorKind::ldlt ? "needs pivoting" : "is not definite");
  }
  note_singular("a pivot is zero");
  factor_singular(a, found, strategies);
}

bool HostFactorizer::try_semidefinite(const Matrix& a, const Survey& found,
                                      const Strategies& strategies) {
  return found.sign != 0 && attempt(a, strategies, FactorStrategy::ldlt, found.sign * shift()) &&
         kind() == FactorKind::cholesky;
}

void HostFactorizer::factor_singular(const Matrix& a, const Survey& found,
                                     const Strategies& strategies) {
  if (strategies.list().front() == FactorStrategy::ldlt && try_semidefinite(a, found, strategies))
    return;
  if (strategies.list().back() == FactorStrategy::ldlt) refuse(options_.kind, "is singular");

  if (try_pivoted(shifted(a, shift())) && consistent_residual(a, *factors_) < 500 * shift()) return;
  constexpr double damping = 0x1p-33;
  augmented_ = try_pivoted(augmented(a, damping));
  if (!augmented_) fail("the matrix is singular, and stays so when it is regularised");
}

bool HostFactorizer::try_pivoted(const Matrix& a) {
  Orderings own(a.pattern);
  const bool same = same_pattern(*a.pattern, *orderings_->pattern());
  const Strategies strategies(a, {}, FactorKind::lu, same ? *orderings_ : own);
  for (const FactorStrategy strategy : strategies.list()) {
    if (!attempt(a, strategies, strategy)) continue;
    const Soundness soundness = probe_factors(a, *factors_);
    if (soundness == Soundness::broken) continue;
    if (soundness != Soundness::unstable || strategy == FactorStrategy::lu_by_columns) return true;
  }
  return false;
}

bool HostFactorizer::attempt(const Matrix& a, const Strategies& strategies, FactorStrategy strategy,
                             double shift) {
  const OrderingPtr ordering = strategies.ordering(strategy);
  if (const std::tuple recipe{ordering, strategy, shift}; !factors_ || recipe != recipe_) {
    factors_.reset();
    recipe_ = recipe;
    factors_ = strategy == FactorStrategy::ldlt
                   ? make_ldlt(a, ordering, shift)
                   : make_lu(a, ordering, strategy == FactorStrategy::lu_on_diagonal);
  }
  factors_->load(a);
  // If the work is abandoned, the factors go with it.
  const std::shared_ptr<EigenFactors> factors = std::move(factors_);
  const auto factored = std::make_shared<bool>();
  run_abandonably("factorising", ordering->flops, [=] { *factored = factors->factor(); });
  factors_ = factors;
  return *factored;
}

void HostFactorizer::note_singular(const std::string& cause) {
  if (!options_.allow_singular) fail("the matrix is singular: ", cause);
  singular_ = true;
}

void HostFactorizer::solve(View x, Op op) {
  scale_rows(x, op == Op::none ? row_scales_ : column_scales_);
  if (augmented_) {
    solve_augmented(*factors_, x, op);
  } else {
    factors_->solve(x, op);
  }
  scale_rows(x, op == Op::none ? column_scales_ : row_scales_);
}

}  // namespace sparsa::detail
