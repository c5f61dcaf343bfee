// A matrix, what is known of it, and a preconditioner that follows its values.
#pragma once

#include <functional>
#include <new>

#include "direct/direct.hpp"
#include "operator/loans.hpp"
#include "precond/amg/multigrid.hpp"
#include "solve/resolved_options.hpp"
#include "solve/reuse_policy.hpp"
#include "solve/select/fill.hpp"

namespace sparsa::detail {

class Preconditioning {
 public:
  using Tree = std::shared_ptr<const NodeSpec>;

  /// Throws ValueError if the square matrix is not finite. `on_void` is called whenever
  /// graphs that hold the preconditioner or its work space cease to be valid.
  Preconditioning(const Matrix& a, ResolvedOptions resolved, std::function<void()> on_void);

  const Matrix& matrix() const { return a_; }
  const ResolvedOptions& resolved() const { return resolved_; }
  /// It stays at this address, though its buffers change.
  const Analysis& analysis() const { return analysis_; }
  Loans& loans() { return loans_; }
  /// As in a Report. If the tree has several hierarchies, it is the first.
  const Hierarchy& hierarchy() const { return hierarchy_; }
  std::string reuse() const;

  /// The node must suit the matrix. Selecting one like the present one changes nothing.
  void select(const Tree& node);
  /// Builds it if need be. Null for none.
  Operator* get();
  /// Likewise its adjoint, for a matrix that is not Hermitian. `on_void` signals its expiry.
  Operator* adjoint();
  /// Brings that up to date, after a change in place.
  void prepare_adjoint();

  /// As `guess_fill`, once. Nothing across ranks.
  std::optional<FillGuess> fill();
  /// Of a factorisation. The first call orders the matrix. Across ranks, this and the next three
  /// are collective.
  const FactorEstimate& estimate();
  /// Whether it is a factorisation, and that found the matrix singular.
  bool found_singular() const;
  bool shows_null_space() const { return preconditioner_ && preconditioner_->shows_null_space(); }
  /// Whether the factors are those of a regularised matrix.
  bool regularised() const;
  /// Whether the factors show that rounding its entries could make it singular.
  bool singular_as_stored();
  /// The largest Multigrid::dropped_modes of its hierarchies, or 0.
  Index dropped_modes() const;

  /// Throws ValueError if these packed values, on the device, are not finite. Changes nothing.
  const Analysis& examine(ConstView values);
  /// Takes the values just examined, or throws and changes nothing. `follow` must come next.
  void accept(ConstView values);
  /// Keeps, refreshes or discards the preconditioner. If it throws, that is discarded.
  void follow(const Tree& node);

  /// The iterations that a run may go without real progress, and may take in all to gain so many
  /// digits, before a `repair` is worth trying; 0 for no limit.
  Index patience() const;
  Index allowance(double digits) const;
  /// For a solve that is failing: rebuilds a stale hierarchy, or else promotes its precision,
  /// where the options leave that open. False if nothing is left to try.
  bool repair();
  bool may_rebuild() const;
  /// Undoes the repairs, after they too have failed.
  void forget_repairs();
  /// Tells of a solve that needed no repair.
  void note(Effort effort) { reuse_policy_.note(effort); }

 private:
  std::unique_ptr<detail::Preconditioner> make();
  const Gathering& gathering();
  FactorEstimate estimate_across_ranks();
  /// False unless the preconditioner is a factorisation of the whole matrix.
  bool ask_factors(const std::function<bool(Direct&)>& question) const;
  Reuse plan_update(const Tree& node) const;
  bool may_promote() const;
  void discard();
  /// Discards the preconditioner if `change` throws.
  void alter(const std::function<void()>& change);

  Matrix a_;
  /// Until the first update the values are the caller's, and are never written.
  bool owns_values_ = false;
  ResolvedOptions resolved_;
  std::function<void()> on_void_;
  Analysis analysis_;
  /// Of values that are being examined, or of those before the latest that were accepted.
  std::optional<Analysis> candidate_;
  Tree node_;
  std::optional<std::optional<FillGuess>> fill_;
  std::optional<FactorEstimate> estimate_;
  std::shared_ptr<const Gathering> gathering_;

  Loans loans_;
  std::unique_ptr<detail::Preconditioner> preconditioner_;
  std::unique_ptr<Operator> adjoint_;
  /// Whether the preconditioner has changed since its adjoint was prepared.
  bool adjoint_stale_ = true;
  /// The multigrids within the preconditioner.
  std::vector<BuiltHierarchy> hierarchies_;
  Hierarchy hierarchy_;
  ReusePolicy reuse_policy_;
  std::optional<Reuse> done_;
  bool promoted_ = false;
};

/// Runs optional work after an update has taken effect. Returns false if memory ran out; the work
/// is then redone when it is next needed.
template <class Work>
bool unless_memory_lacks(const Work& work) {
  try {
    work();
    return true;
  } catch (const MemoryError&) {
    return false;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace sparsa::detail
