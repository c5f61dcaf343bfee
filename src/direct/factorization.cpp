// The public Factorization: checks and the lock.
#include <numeric>
#include <sparsa/algebra.hpp>

#include "core/message.hpp"
#include "core/object_lock.hpp"
#include "device/context.hpp"
#include "device/dispatch.hpp"
#include "direct/derived/lu.hpp"
#include "direct/derived/selected_inverse.hpp"
#include "direct/refine.hpp"
#include "operator/loans.hpp"
#include "sparse/operands.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// Zeros are stored where its diagonal had none.
Csr with_diagonal(const Csr& a) {
  std::vector<Index> lines(a.rows());
  std::iota(lines.begin(), lines.end(), 0);
  const Coo zeros(a.rows(), a.rows(), std::vector<double>(a.rows()), lines, lines);
  return a + Csr(zeros).astype(a.dtype()).to(a.device());
}

Inertia inertia_of(const Direct& direct, const char* purpose) {
  if (direct.factorizer() == nullptr) return {};
  if (direct.factorizer()->symmetry() != Symmetry::hermitian) {
    fail(purpose, " needs a Hermitian matrix, factored with a kind other than lu");
  }
  return direct.factorizer()->inertia();
}

}  // namespace

struct Factorization::State final : Lender {
  State(const Csr& a, FactorizationOptions stated)
      : pattern(matrix_of(a).pattern),
        dtype(a.dtype()),
        options(std::move(stated)),
        direct(std::make_unique<Direct>(matrix_of(a), options)),
        latest(a),
        wide(a.astype(widened(dtype))) {}

  ~State() override {
    if (mutex.is_orphaned()) abandon(adjoint, direct);
  }

  std::unique_lock<ObjectLock> enter() {
    return mutex.enter([&] {
      generations += direct->generation() + 1;
      abandon(adjoint, direct);
      direct = std::make_unique<Direct>(matrix_of(latest), options);
      spoilt = false;
    });
  }

  /// Runs `work` with the factors of the last values that were accepted.
  template <class Work>
  auto with_factors(const Work& work) {
    const auto lock = enter();
    return work(restored());
  }

  Direct& restored() {
    turns.take(pattern->device);
    if (spoilt) direct->refresh(matrix_of(wide));
    spoilt = false;
    return *direct;
  }

  void lock() override { enter().release(); }
  void unlock() override { mutex.unlock(); }
  std::uint64_t generation() const override { return generations + direct->generation(); }

  Operator& lend(int columns, bool flipped) override {
    restored().reserve(columns);
    if (!flipped) return *direct;
    if (!adjoint) adjoint = std::make_unique<AdjointOf>(*direct, dtype);
    return *adjoint;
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
  std::unique_ptr<AdjointOf> adjoint;
  /// Those of the factors that a fork has left behind.
  std::uint64_t generations = 0;
  Csr latest;
  Csr wide;
  /// Whether a refused update has overwritten the factors.
  bool spoilt = false;
  ObjectLock mutex;
  Turns turns;
};

Factorization::Factorization(const Csr& a, FactorizationOptions options)
    : state_(std::make_shared<State>(a, std::move(options))) {}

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

void Factorization::solve_half_into(ConstView b, View x, Op op) const {
  check_mapped(b, "b", x, "x", rows(), dtype());
  check_dimensions(b.rows, b.cols);
  state().with_factors([&](Direct& direct) {
    const Inertia signs = inertia_of(direct, "a half solve");
    if (signs.zero > 0 || std::min(signs.positive, signs.negative) > 0) {
      fail("a half solve needs a definite matrix, but this one has ", signs.positive, " positive, ",
           signs.negative, " negative and ", signs.zero, " zero eigenvalues");
    }
    direct.solve_half(b, x, op);
  });
}

Vector Factorization::solve_half(const Vector& b, Op op) const {
  Vector x = Vector::empty(b.size(), dtype(), b.device());
  solve_half_into(b, x, op);
  return x;
}

Inertia Factorization::inertia() const {
  return state().with_factors(
      [](const Direct& direct) { return inertia_of(direct, "the inertia"); });
}

LogDeterminant Factorization::slogdet() const {
  return state().with_factors([](const Direct& direct) {
    return direct.factorizer() != nullptr ? direct.factorizer()->slogdet() : LogDeterminant();
  });
}

Csr Factorization::selected_inverse() const {
  State& self = state();
  const Csr inverse = self.with_factors([&](const Direct& direct) {
    if (direct.singular()) fail("the matrix is singular, so it has no inverse");
    if (direct.factorizer() == nullptr) return self.wide;
    const Csr wanted = with_diagonal(self.wide);
    const PatternPtr pattern = pattern_on(matrix_of(wanted).pattern, Device());
    if (!direct.factorizer()->analysis()->row_of) {
      return make_csr(select_inverse(*direct.factorizer(), pattern));
    }
    // The factors of a matrix whose rows were exchanged do not span the entries that are wanted.
    const Direct padded(matrix_of(add(1, wanted, 0, wanted.transpose())));
    return make_csr(select_inverse(*padded.factorizer(), pattern));
  });
  return inverse.astype(dtype()).to(device());
}

void Factorization::update(ConstView values) { state().update(matrix().with_values(values)); }
void Factorization::update(const Csr& a) { state().update(updated(matrix(), a)); }

LinearOperator Factorization::as_operator() const {
  const auto product = [&](Op op) {
    return [self = state_, op](ConstView b, View x) {
      self->with_factors([&](Direct& direct) { direct.solve(b, x, op); });
    };
  };
  const bool hermitian =
      state().with_factors([](const Direct& direct) { return direct.hermitian(); });
  return Lender::as_operator(
      state_, hermitian ? LinearOperator(rows(), dtype(), device(), product(Op::none), true)
                        : LinearOperator(rows(), rows(), dtype(), device(), product(Op::none),
                                         product(Op::adjoint)));
}

Csr Factorization::matrix() const {
  const auto lock = state().enter();
  return state().latest;
}

LuFactors Factorization::lu() const {
  State& self = state();
  LuFactors factors = self.with_factors([&](const Direct& direct) {
    return direct.factorizer() != nullptr ? export_lu(*direct.factorizer()) : LuFactors();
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

Index Factorization::rank_deficiency() const {
  return state().with_factors([](const Direct& direct) {
    return direct.factorizer() != nullptr ? direct.factorizer()->deficiency() : 0;
  });
}

}  // namespace sparsa
