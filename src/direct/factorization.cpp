// The public Factorization: checks and the lock.
#include "core/message.hpp"
#include "core/object_lock.hpp"
#include "device/context.hpp"
#include "device/dispatch.hpp"
#include "direct/refine.hpp"
#include "sparse/operands.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa {

using namespace detail;

struct Factorization::State {
  State(const Csr& a, FactorizationOptions options)
      : pattern(matrix_of(a).pattern),
        dtype(a.dtype()),
        options(options),
        direct(std::make_unique<Direct>(matrix_of(a), options)),
        latest(a),
        wide(a.astype(widened(dtype))) {}

  ~State() {
    if (mutex.is_orphaned()) abandon(direct);
  }

  std::unique_lock<ObjectLock> enter() {
    return mutex.enter([&] {
      abandon(direct);
      direct = std::make_unique<Direct>(matrix_of(latest), options);
      spoilt = false;
    });
  }

  /// Runs `work` with the factors of the last values that were accepted.
  template <class Work>
  auto with_factors(const Work& work) {
    const auto lock = enter();
    turns.take(pattern->device);
    if (spoilt) direct->refresh(matrix_of(wide));
    spoilt = false;
    return work(*direct);
  }

  void update(const Csr& a) {
    const Csr fresh = a.astype(widened(dtype));
    const auto lock = enter();
    turns.take(pattern->device);
    spoilt = true;
    direct->refresh(matrix_of(fresh));
    const ValueChange change;
    latest = a;
    wide = fresh;
    spoilt = false;
  }

  const PatternPtr pattern;
  const Dtype dtype;
  const FactorizationOptions options;
  std::unique_ptr<Direct> direct;
  Csr latest;
  Csr wide;
  /// Whether a refused update has overwritten the factors.
  bool spoilt = false;
  ObjectLock mutex;
  Turns turns;
};

Factorization::Factorization(const Csr& a, FactorizationOptions options)
    : state_(std::make_shared<State>(a, options)) {}

Factorization::Factorization(Factorization&&) noexcept = default;
Factorization& Factorization::operator=(Factorization&&) noexcept = default;
Factorization::~Factorization() = default;

inline Factorization::State& Factorization::state() const {
  if (!state_) fail("this factorisation was moved from");
  return *state_;
}

void Factorization::solve_into(ConstView b, View x, Op op) const {
  State& self = state();
  check_mapped(b, "b", x, "x", rows(), self.dtype);
  check_dimensions(b.rows, b.cols);
  if (x.size() == 0) return;

  self.with_factors([&](Direct& direct) {
    if (self.options.refine) {
      solve_refined(direct, matrix_of(with_op(self.wide, op)), op, b, x);
    } else {
      direct.solve(b, x, op);
    }
  });
}

Vector Factorization::solve(const Vector& b, Op op) const {
  Vector x = Vector::empty(b.size(), dtype(), b.device());
  solve_into(b, x, op);
  return x;
}

Dense Factorization::solve(const Dense& b, Op op) const {
  Dense x = Dense::empty(b.rows(), b.cols(), dtype(), b.device(), b.layout());
  solve_into(b, x, op);
  return x;
}

void Factorization::update(ConstView values) { state().update(matrix().with_values(values)); }
void Factorization::update(const Csr& a) { state().update(updated(matrix(), a)); }

LinearOperator Factorization::as_operator() const {
  const auto product = [&](Op op) {
    return [self = state_, op](ConstView b, View x) {
      self->with_factors([&](Direct& direct) { direct.solve(b, x, op); });
    };
  };
  if (kind() != FactorKind::lu) return {rows(), dtype(), device(), product(Op::none), true};
  return {rows(), rows(), dtype(), device(), product(Op::none), product(Op::adjoint)};
}

Csr Factorization::matrix() const {
  const auto lock = state().enter();
  return state().latest;
}

LuFactors Factorization::lu() const {
  State& self = state();
  LuFactors factors = self.with_factors([&](const Direct& direct) {
    if (std::optional<LuFactors> own = direct.lu()) return std::move(*own);
    const Csr on_host = self.wide.to(Device());
    return Direct(matrix_of(on_host), self.options).lu().value_or(LuFactors());
  });
  for (Csr* factor : {&factors.lower, &factors.upper})
    *factor = factor->astype(dtype()).to(device());
  return factors;
}

Index Factorization::rows() const { return state().pattern->rows; }
Dtype Factorization::dtype() const { return state().dtype; }
Device Factorization::device() const { return state().pattern->device; }

FactorKind Factorization::kind() const {
  return state().with_factors([](const Direct& direct) { return direct.kind(); });
}

Index Factorization::entries() const {
  return state().with_factors([](const Direct& direct) { return direct.entries(); });
}

const char* Factorization::engine() const {
  return state().with_factors([](const Direct& direct) { return direct.engine(); });
}

bool Factorization::singular() const {
  return state().with_factors([](const Direct& direct) { return direct.singular(); });
}

}  // namespace sparsa
