// A preconditioner of the whole of a divided matrix, which lives on rank 0.
#pragma once

#include <functional>

#include "comm/gathering.hpp"
#include "operator/preconditioner.hpp"

namespace sparsa::detail {

/// All calls are collective. A ValueError in making or refreshing it is thrown on all ranks at the
/// same point, so it alone may be caught.
class OnOneRank final : public Preconditioner {
 public:
  /// The gathering outlives it.
  OnOneRank(const Gathering& gathering, const Matrix& a,
            const std::function<std::unique_ptr<Preconditioner>(const Matrix&)>& make);

  bool refresh(const Matrix& a) override;
  void apply(ConstView x, View y) override;
  bool capturable() const override { return false; }

  /// Null on the other ranks.
  Preconditioner* inner() const { return inner_.get(); }

 private:
  void with_whole(const Matrix& a, const std::function<void(const Matrix&)>& work) const;

  const Gathering& gathering_;
  std::unique_ptr<Preconditioner> inner_;
};

}  // namespace sparsa::detail
