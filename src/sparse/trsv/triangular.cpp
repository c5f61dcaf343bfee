// The public TriangularSolver: checks, the lock, and staging for odd views.
#include <sparsa/triangular.hpp>

#include "core/message.hpp"
#include "core/object_lock.hpp"
#include "core/poll.hpp"
#include "dense/views.hpp"
#include "device/context.hpp"
#include "sparse/operands.hpp"
#include "sparse/sparse_data.hpp"
#include "sparse/trsv/plan.hpp"

namespace sparsa {

using namespace detail;

namespace {

const char* diagonal_fault(const Matrix& a, Index row) {
  const std::vector<Index> range = fetch(a.pattern->offsets.as<Index>() + row, a.device(), 2);
  const std::vector<int> columns =
      fetch(a.pattern->columns.as<int>() + range[0], a.device(), range[1] - range[0]);
  const auto found = std::ranges::find(columns, row);
  if (found == columns.end()) return "is not stored, so it is zero and the triangle is singular";
  const ConstView entry = a.value_view().transposed().columns(range[0] + (found - columns.begin()));
  return to_std_vector<Scalar>(entry)[0] == Scalar() ? "is zero, so the triangle is singular"
                                                     : "is not finite";
}

/// The matrix that has op(T) as a triangle, once its diagonal has passed.
Matrix checked_operand(const Matrix& a, TriangularOptions options) {
  const Index row = options.unit_diagonal ? -1 : first_bad_diagonal(a);
  if (row >= 0) fail("the diagonal entry of row ", row, " ", diagonal_fault(a, row));
  return options.op == Op::none ? a : transposed(a, options.op == Op::adjoint);
}

TriangularPlan make_plan(const Matrix& a, TriangularOptions options) {
  if (a.rows() != a.cols()) {
    fail("the matrix must be square, but is ", shape_text(a.rows(), a.cols()));
  }
  const Matrix operand = checked_operand(a, options);
  const bool lower = options.lower == (options.op == Op::none);
  return {operand, std::make_shared<const Levels>(*operand.pattern, lower), options.unit_diagonal};
}

}  // namespace

struct TriangularSolver::State {
  State(const Csr& a, TriangularOptions options)
      : plan(make_plan(matrix_of(a), options)),
        options(options),
        latest(a),
        pattern(matrix_of(a).pattern),
        dtype(a.dtype()) {}

  /// A solve changes no state, so nothing needs rebuilding after a fork.
  std::unique_lock<ObjectLock> enter() {
    std::unique_lock lock = mutex.enter([] {});
    turns.take(pattern->device);
    return lock;
  }

  void update(const Csr& a) {
    const Matrix operand = checked_operand(matrix_of(a), options);
    const auto lock = enter();
    const Uninterrupted whole;
    const ValueChange change;
    plan.refresh(operand);
    latest = a;
  }

  TriangularPlan plan;
  const TriangularOptions options;
  Csr latest;
  const PatternPtr pattern;
  const Dtype dtype;
  ObjectLock mutex;
  Turns turns;
};

TriangularSolver::TriangularSolver(const Csr& a, TriangularOptions options)
    : state_(std::make_unique<State>(a, options)) {}

TriangularSolver::TriangularSolver(TriangularSolver&&) noexcept = default;
TriangularSolver& TriangularSolver::operator=(TriangularSolver&&) noexcept = default;
TriangularSolver::~TriangularSolver() = default;

inline TriangularSolver::State& TriangularSolver::state() const {
  if (!state_) fail("this solver was moved from");
  return *state_;
}

void TriangularSolver::solve_into(ConstView b, View x) const {
  State& self = state();
  check_mapped(b, "b", x, "x", rows(), self.dtype);
  check_dimensions(b.rows, b.cols);
  if (x.size() == 0) return;

  const auto usable = [&](ConstView view) {
    return view.device == device() && view.dtype == self.dtype && is_packed(view);
  };
  const Block staged = usable(x) ? Block() : Block(device(), self.dtype, x.rows, x.cols);
  const View solution = staged.buffer ? staged.view : x;
  if (!usable(b) || (b.data != solution.data && overlaps(b, solution))) {
    copy_unchecked(b, solution);
    b = solution;
  }
  {
    const auto lock = self.enter();
    self.plan.solve(b, solution);
  }
  if (staged.buffer) copy_unchecked(staged, x);
}

Vector TriangularSolver::solve(const Vector& b) const {
  Vector x = Vector::empty(b.size(), dtype(), b.device());
  solve_into(b, x);
  return x;
}

Dense TriangularSolver::solve(const Dense& b) const {
  Dense x = Dense::empty(b.rows(), b.cols(), dtype(), b.device(), b.layout());
  solve_into(b, x);
  return x;
}

void TriangularSolver::update(ConstView values) { state().update(matrix().with_values(values)); }
void TriangularSolver::update(const Csr& a) { state().update(updated(matrix(), a)); }

Csr TriangularSolver::matrix() const {
  const auto lock = state().enter();
  return state().latest;
}

Index TriangularSolver::rows() const { return state().pattern->rows; }
Dtype TriangularSolver::dtype() const { return state().dtype; }
Device TriangularSolver::device() const { return state().pattern->device; }
Index TriangularSolver::levels() const { return state().plan.levels().count(); }

}  // namespace sparsa
