#include "operator/loans.hpp"

namespace sparsa::detail {

LinearOperator Lender::as_operator(const std::shared_ptr<Lender>& lender, LinearOperator plain) {
  plain.lender_ = lender;
  return plain;
}

class Loans::Borrowed final : public Preconditioner {
 public:
  Borrowed(Loans& loans, const std::shared_ptr<Lender>& lender)
      : loans_(loans), lender_(*lender), loan_(loans.loans_[lender]) {}

  bool refresh(const Matrix& /*a*/) override { return true; }
  void apply(ConstView x, View y) override { run(x, y, false); }
  void prepare_adjoint() override { loan_.with_adjoint = true; }
  void apply_adjoint(ConstView x, View y) override { run(x, y, true); }
  bool capturable() const override { return loans_.leased_ && loan_.capturable; }

 private:
  void run(ConstView x, View y, bool adjoint) const {
    std::unique_lock lock(lender_, std::defer_lock);
    if (!loans_.leased_) lock.lock();
    Operator& m = lender_.lend(static_cast<int>(x.cols), adjoint);
    // Another borrower may have left another scale.
    m.calibrate(x);
    m.apply(x, y);
  }

  Loans& loans_;
  Lender& lender_;
  Loan& loan_;
};

std::unique_ptr<Preconditioner> Loans::borrow(const LinearOperator& given) {
  return std::make_unique<Borrowed>(*this, Lender::behind(given));
}

Loans::Lease::Lease(Loans& loans, int columns) : loans_(loans) {
  for (auto& [lender, loan] : loans.loans_) {
    locks_.emplace_back(*lender);
    if (loan.with_adjoint) lender->lend(columns, true);
    loan.capturable = lender->lend(columns, false).capturable();
    generation_ += lender->generation();
  }
  loans.leased_ = true;
}

}  // namespace sparsa::detail
