#include "precond/incomplete/shifted.hpp"

#include <array>

#include "core/message.hpp"

namespace sparsa::detail {
namespace {

/// Diagonal shifts, tried in turn. After the last, each row is made dominant, so no pivot can fail.
constexpr std::array shifts = {0.0, 0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1000.0};

}  // namespace

ShiftedFactors::ShiftedFactors(const Matrix& a, FactorLayout layout, bool hermitian)
    : layout_(std::move(layout)),
      probe_(a),
      failed_(Buffer::of<unsigned>(a.device(), 1)),
      hermitian_(hermitian) {}

bool ShiftedFactors::refresh(const Matrix& a) {
  if (a.rows() == 0) return true;
  probe_.measure(a, hermitian_);
  made_dominant_ = false;
  for (const double shift : shifts) {
    shift_ = shift;
    failed_.fill(0);
    eliminate(a);
    if (fetch(failed_.as<unsigned>(), a.device()) != 0) continue;
    load();
    if (probe_.is_stable(a, *this)) return true;
  }
  made_dominant_ = true;
  eliminate(a);
  load();
  return true;
}

std::string ShiftedFactors::summary() const {
  const std::string order = layout_.summary();
  if (made_dominant_) return order + ", diagonal made dominant";
  return shift_ == 0 ? order : join(order, ", diagonal shifted by ", shift_);
}

}  // namespace sparsa::detail
