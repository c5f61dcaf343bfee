// What the preconditioners that are made of others share.
#pragma once

#include "operator/system_operator.hpp"
#include "precond/tree/type.hpp"

namespace sparsa::detail {

/// Forwards all calls except the applications to its children, and to the matrix if it holds one.
class Composite : public Preconditioner {
 public:
  bool refresh(const Matrix& a) override { return follow(a, &Preconditioner::refresh); }
  bool keep(const Matrix& a) override { return follow(a, &Preconditioner::keep); }
  void reserve(int columns) override;
  void calibrate(ConstView x) override;
  void prepare_adjoint() override;
  bool capturable() const override;

 protected:
  /// An operator and its adjoint, which is itself if it is Hermitian.
  struct Part {
    std::unique_ptr<Preconditioner> forward;
    std::unique_ptr<Operator> adjoint;
    bool hermitian;

    Operator& get(bool flipped) const { return flipped && !hermitian ? *adjoint : *forward; }
  };

  Composite(const NodeSpec& node, const NodeSetup& setup, bool with_matrix);

  /// The children come first.
  std::size_t children() const { return children_; }
  Operator& child(std::size_t index, bool flipped) const { return parts_[index].get(flipped); }
  Operator& matrix(bool flipped) const { return parts_.back().get(flipped); }
  /// Makes a block of the system's rows, unless it has this width.
  void reserve(Block& block, int columns) const;

 private:
  bool follow(const Matrix& a, bool (Preconditioner::*step)(const Matrix&));

  std::vector<Part> parts_;
  std::size_t children_;
  View shape_;
};

/// The profile of applying each child once.
Profile joint_profile(const NodeSpec& node);

}  // namespace sparsa::detail
