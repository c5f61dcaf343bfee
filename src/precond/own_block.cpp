#include "precond/own_block.hpp"

#include "operator/ghost_product.hpp"
#include "precond/one_rank.hpp"

namespace sparsa::detail {
namespace {

class OnOwnBlock final : public Preconditioner {
 public:
  template <class Make>
  OnOwnBlock(const Matrix& a, const Make& make)
      : part_(a.pattern, a.rows()), inner_(a.rows() > 0 ? make(part_.of(a)) : nullptr) {}

  bool refresh(const Matrix& a) override { return !inner_ || inner_->refresh(part_.of(a)); }
  void reserve(int columns) override {
    if (inner_) inner_->reserve(columns);
  }
  void calibrate(ConstView x) override {
    if (inner_) inner_->calibrate(x);
  }
  void apply(ConstView x, View y) override {
    if (inner_) inner_->apply(x, y);
  }

  bool capturable_in_parts() const override { return !inner_ || inner_->capturable(); }

 private:
  OwnPart part_;
  /// Null on a rank without rows.
  std::unique_ptr<Preconditioner> inner_;
};

}  // namespace

std::unique_ptr<Preconditioner> on_own_block(
    const NodeSetup& setup,
    const std::function<std::unique_ptr<Preconditioner>(const Matrix&)>& make) {
  if (setup.gathering != nullptr)
    return std::make_unique<OnOneRank>(*setup.gathering, setup.a, make);
  return setup.halo() ? std::make_unique<OnOwnBlock>(setup.a, make) : make(setup.a);
}

}  // namespace sparsa::detail
