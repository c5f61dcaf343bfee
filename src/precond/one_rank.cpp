#include "precond/one_rank.hpp"

#include "core/message.hpp"

namespace sparsa::detail {

OnOneRank::OnOneRank(const Gathering& gathering, const Matrix& a,
                     const std::function<std::unique_ptr<Preconditioner>(const Matrix&)>& make)
    : gathering_(gathering) {
  with_whole(a, [&](const Matrix& whole) { inner_ = make(whole); });
}

bool OnOneRank::refresh(const Matrix& a) {
  with_whole(a, [&](const Matrix& whole) { inner_->refresh(whole); });
  return false;
}

void OnOneRank::with_whole(const Matrix& a, const std::function<void(const Matrix&)>& work) const {
  const Matrix whole = gathering_.matrix(a);
  std::string refusal;
  try {
    if (gathering_.is_here()) work(whole);
  } catch (const ValueError& error) {
    refusal = error.what();
  }
  refusal = first_text(gathering_.channel(), refusal);
  if (!refusal.empty()) fail(refusal);
}

void OnOneRank::apply(ConstView x, View y) {
  const Block whole = gathering_.gather(x);
  if (inner_) inner_->apply(whole, whole);
  gathering_.scatter(whole, y);
}

}  // namespace sparsa::detail
