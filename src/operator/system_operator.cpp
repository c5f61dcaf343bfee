#include "operator/system_operator.hpp"

#include "operator/ghost_product.hpp"
#include "operator/given_operator.hpp"

namespace sparsa::detail {

std::unique_ptr<Operator> make_product(const Matrix& a,
                                       const std::optional<LinearOperator>& product,
                                       const HaloPtr& halo, Storage storage) {
  if (product) return std::make_unique<GivenOperator>(*product);
  if (halo) return std::make_unique<DividedOperator>(a, halo);
  return std::make_unique<MatrixOperator>(storage == Storage::copy ? SpmvPlan(a)
                                                                   : SpmvPlan::plain(a));
}

bool refresh_product(Operator& product, const Matrix& a) {
  auto* divided = dynamic_cast<DividedOperator*>(&product);
  auto* stored = divided != nullptr ? &divided->whole() : dynamic_cast<MatrixOperator*>(&product);
  if (stored == nullptr || stored->matrix().values.as() != a.values.as()) return false;
  divided != nullptr ? divided->refresh() : stored->plan().refresh();
  return true;
}

SystemOperator::SystemOperator(const Matrix& a, std::optional<LinearOperator> product, HaloPtr halo,
                               Storage storage)
    : a_(a),
      product_(std::move(product)),
      halo_(std::move(halo)),
      storage_(storage),
      forward_(make_product(a, product_, halo_, storage)) {}

bool SystemOperator::refresh(const Matrix& a) {
  a_ = a;
  const bool in_place = refresh_product(*forward_, a);
  if (!in_place) forward_ = make_product(a, product_, halo_, storage_);
  return in_place;
}

void SystemOperator::reserve(int columns) {
  forward_->reserve(columns);
  if (adjoint_) adjoint_->reserve(columns);
}

void SystemOperator::prepare_adjoint() {
  if (product_) {
    adjoint_ = std::make_unique<GivenOperator>(product_->adjoint());
  } else if (adjoint_) {
    transpose_values(a_, true, transposed_);
    static_cast<MatrixOperator&>(*adjoint_).plan().refresh();
  } else {
    transposed_ = transposed(a_, true);
    adjoint_ = std::make_unique<MatrixOperator>(SpmvPlan(transposed_));
  }
}

}  // namespace sparsa::detail
