// What the preconditioners share that work on matrices derived from the system's.
#pragma once

#include "operator/derivation.hpp"
#include "operator/system_operator.hpp"
#include "precond/amg/settings.hpp"
#include "precond/tree/type.hpp"

namespace sparsa::detail {

/// A derived matrix, or a preconditioner of one, on packed blocks.
class DerivedOperator {
 public:
  DerivedOperator(const Divided& a, std::unique_ptr<Analysis> analysis)
      : a_(a), found_(std::move(analysis)) {}

  /// y = F x, or F^H x
  void apply(ConstView x, View y, bool adjoint) const;
  /// The same for one column while the tree is being made, before any `reserve`.
  void apply_now(ConstView x, View y) const;
  /// Those of y, on this rank.
  Index rows(bool adjoint) const { return adjoint ? a_.own_columns() : a_.rows(); }
  /// Of the matrix, if this is a preconditioner. It follows each refresh.
  const Analysis& analysis() const { return *found_; }

 private:
  friend class DerivedPreconditioner;

  const Divided& a_;
  std::unique_ptr<Analysis> found_;
  std::optional<NodeSpec> node_;
  std::unique_ptr<Preconditioner> made_;
  bool own_adjoint_ = false;
};

/// A subclass derives its matrices, adds its operators and work space, and applies them in `run`.
/// This class forwards all other calls. Its type sets `derives`.
class DerivedPreconditioner : public Preconditioner {
 public:
  bool refresh(const Matrix& a) override { return follow(a, &Preconditioner::refresh); }
  bool keep(const Matrix& a) override { return follow(a, &Preconditioner::keep); }
  void reserve(int columns) override;
  void prepare_adjoint() override;
  bool capturable() const override;
  void apply(ConstView r, View z) final { run(r, z, false); }
  void apply_adjoint(ConstView r, View z) final { run(r, z, true); }

 protected:
  explicit DerivedPreconditioner(const NodeSetup& setup) : derivation(setup.a, setup.halo()) {}

  virtual void run(ConstView r, View z, bool adjoint) const = 0;

  /// These stay at their addresses.
  const DerivedOperator& add_product(const Divided& a, Storage storage = Storage::copy);
  /// Throws ValueError, starting with `what` the matrix is, if the node does not suit it. Without a
  /// node, the matrix's properties choose one. Of the solver's multigrid options it inherits only
  /// the smoother and the precision; `modes` may give a block size, coordinates or near-null
  /// vectors.
  const DerivedOperator& add_inverse(const Divided& a, const NodeSpec* node, const NodeSetup& setup,
                                     const std::string& what, const AmgSettings& modes = {});
  /// A block of so many rows, which `reserve` gives its columns.
  const Block& add_work(Index rows);
  /// Such a block without the room that it has for ghosts, or for a longer operand.
  static View first_rows(const Block& block, Index rows) {
    View part = block.view;
    part.rows = rows;
    return part;
  }

  Derivation derivation;

 private:
  bool follow(const Matrix& a, bool (Preconditioner::*step)(const Matrix&));

  std::deque<DerivedOperator> operators_;
  std::deque<Block> work_;
};

}  // namespace sparsa::detail
