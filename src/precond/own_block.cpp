#include "precond/own_block.hpp"

#include "operator/ghost_product.hpp"

namespace sparsa::detail {
namespace {

class OnOwnBlock final : public Preconditioner {
 public:
  OnOwnBlock(std::string_view name, const Matrix& a, const SingleLevelSettings& settings)
      : part_(a.pattern, a.rows()),
        inner_(a.rows() > 0 ? make_single_level(name, part_.of(a), settings) : nullptr) {}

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

 private:
  OwnPart part_;
  /// Null on a rank without rows.
  std::unique_ptr<SingleLevel> inner_;
};

}  // namespace

std::unique_ptr<Preconditioner> make_on_own_block(std::string_view name, const Matrix& a,
                                                  const SingleLevelSettings& settings) {
  return std::make_unique<OnOwnBlock>(name, a, settings);
}

}  // namespace sparsa::detail
