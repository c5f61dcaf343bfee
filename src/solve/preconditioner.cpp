// The public Preconditioner: checks on arguments, panels of columns, and the lock.
#include <algorithm>
#include <sparsa/preconditioner.hpp>

#include "core/message.hpp"
#include "core/object_lock.hpp"
#include "device/context.hpp"
#include "solve/options.hpp"
#include "solve/preconditioning.hpp"
#include "solve/select/placement.hpp"
#include "solve/value_map.hpp"
#include "sparse/operands.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa {

struct Preconditioner::State final : detail::Lender {
  State(const Csr& a, detail::ResolvedOptions resolved)
      : value_map(a), preconditioning(set_up(a, std::move(resolved))) {}

  ~State() override {
    if (mutex.is_orphaned()) detail::abandon(preconditioning, input, output);
  }

  std::unique_ptr<detail::Preconditioning> set_up(const Csr& a, detail::ResolvedOptions resolved) {
    auto made = std::make_unique<detail::Preconditioning>(detail::matrix_of(a), std::move(resolved),
                                                          [this] { reserved = 0; });
    const detail::ResolvedOptions& stated = made->resolved();
    detail::require_suits(*stated.preconditioner, stated.subject(made->matrix(), made->analysis()));
    made->select(stated.preconditioner);
    made->get();
    return made;
  }

  std::unique_lock<detail::ObjectLock> enter() {
    std::unique_lock lock = mutex.enter([&] {
      const Csr a = value_map.matrix(preconditioning->matrix().value_view());
      auto fresh = set_up(a, preconditioning->resolved());
      detail::abandon(preconditioning, input, output);
      preconditioning = std::move(fresh);
      std::construct_at(&value_map, a);
      reserved = 0;
    });
    turns.take(value_map.pattern().device);
    return lock;
  }

  /// Whether a kernel can take this block where it is, as it would one of the library's own.
  bool usable(ConstView view) const {
    return detail::is_packed(view) && view.dtype == value_map.dtype() &&
           view.device == value_map.pattern().device &&
           reinterpret_cast<std::uintptr_t>(view.data) % 64 == 0;
  }

  View room_for(ConstView view, detail::Block& room) const {
    if (!room.buffer || room.view.cols != view.cols) {
      room = detail::Block(value_map.pattern().device, value_map.dtype(), view.rows, view.cols);
    }
    return room;
  }

  bool hermitian() const {
    return preconditioning->analysis().hermitian() &&
           preconditioning->resolved().preconditioner->profile().symmetry ==
               detail::Profile::Symmetry::kept;
  }

  void lock() override { enter().release(); }
  void unlock() override { mutex.unlock(); }
  std::uint64_t generation() const override { return reservations; }

  detail::Operator& lend(int columns, bool adjoint) override {
    const bool flipped = adjoint && !hermitian();
    if ((reserved != columns || flipped) && detail::caller_captures(value_map.pattern().device)) {
      detail::fail<DeviceError>(
          "a preconditioner can be captured only without its adjoint, and only if its latest "
          "application since any update had as many columns");
    }
    detail::Operator& m = *(flipped ? preconditioning->adjoint() : preconditioning->get());
    if (reserved != columns || (flipped && !reserved_adjoint)) {
      reserved = 0;
      ++reservations;
      m.reserve(columns);
      reserved = columns;
      reserved_adjoint = flipped;
    }
    return m;
  }

  void apply(ConstView r, View z, bool adjoint) {
    // One panel's result must not overwrite another's input.
    const detail::StagedInput staged(r, r.cols <= kernels::max_columns || !detail::overlaps(r, z));
    const auto lock = enter();
    for (Index first = 0; first < r.cols; first += kernels::max_columns) {
      const Index width = std::min<Index>(kernels::max_columns, r.cols - first);
      apply_panel(lend(static_cast<int>(width), adjoint), staged.view().columns(first, width),
                  z.columns(first, width));
    }
  }

  void apply_panel(detail::Operator& m, ConstView r, View z) {
    if (!usable(r) || detail::overlaps(r, z)) {
      detail::copy_unchecked(r, room_for(r, input));
      r = input;
    }
    const bool in_place = usable(z);
    m.calibrate(r);
    m.apply(r, in_place ? z : room_for(z, output));
    if (!in_place) detail::copy_unchecked(output, z);
  }

  template <class Values>
  void update(const Values& values) {
    const auto lock = enter();
    const ConstView stored = value_map.stored(values);
    const detail::ResolvedOptions& stated = preconditioning->resolved();
    detail::require_suits(*stated.preconditioner, stated.subject({value_map.pattern(), stored},
                                                                 preconditioning->examine(stored)));
    preconditioning->accept(stored);
    detail::unless_memory_lacks([&] {
      preconditioning->follow(stated.preconditioner);
      preconditioning->get();
    });
    // The caller may reuse the values at once.
    value_map.pattern().device.synchronize();
  }

  detail::ValueMap value_map;
  /// The width that the preconditioner has work space for.
  Index reserved = 0;
  bool reserved_adjoint = false;
  std::uint64_t reservations = 0;
  std::unique_ptr<detail::Preconditioning> preconditioning;
  detail::Block input;
  detail::Block output;
  detail::ObjectLock mutex;
  detail::Turns turns;
};

Preconditioner preconditioner(const Csr& a, std::string_view kind, const SolverOptions& options) {
  detail::check_options(options);
  SolverOptions stated = options;
  stated.method = "auto";
  stated.preconditioner = "auto";
  if (!stated.tree.entries().contains("")) {
    detail::Words kinds{detail::amg_type.name};
    for (const auto* type : detail::preconditioner_types()) {
      if (type != &detail::amg_type && type != &detail::none_type) kinds.push_back(type->name);
    }
    detail::check_choice("preconditioner", kind, kinds);
    stated.tree.set("", std::string(kind));
  }
  if (detail::ReadOptions(stated).preconditioner->type == &detail::none_type) {
    detail::fail("a preconditioner on its own cannot be \"none\"");
  }
  detail::check_square(a);
  const Csr placed = a.to(detail::device_for(a, detail::device_asked(stated)));
  detail::ResolvedOptions resolved(detail::matrix_of(placed), stated);
  return Preconditioner(std::make_shared<Preconditioner::State>(placed, std::move(resolved)));
}

inline Preconditioner::Preconditioner(std::shared_ptr<State> state) : state_(std::move(state)) {}
Preconditioner::Preconditioner(Preconditioner&&) noexcept = default;
Preconditioner& Preconditioner::operator=(Preconditioner&&) noexcept = default;
Preconditioner::~Preconditioner() = default;

inline Preconditioner::State& Preconditioner::state() const {
  if (!state_) detail::fail("this preconditioner was moved from");
  return *state_;
}

void Preconditioner::apply_into(ConstView r, View z) const {
  using detail::fail;
  State& self = state();
  detail::check_mapped(r, "r", z, "z", rows(), dtype());
  if (r.size() > 0) self.apply(r, z, false);
}

Vector Preconditioner::apply(const Vector& r) const {
  Vector z = Vector::empty(r.size(), dtype(), r.device());
  apply_into(r, z);
  return z;
}

Dense Preconditioner::apply(const Dense& r) const {
  Dense z = Dense::empty(r.rows(), r.cols(), dtype(), r.device(), r.layout());
  apply_into(r, z);
  return z;
}

void Preconditioner::update(ConstView values) { state().update(values); }
void Preconditioner::update(const Csr& a) { state().update(a); }

Preconditioner::operator LinearOperator() const {
  const auto lock = state().enter();
  const auto product = [&](bool adjoint) {
    return [shared = state_, adjoint](ConstView r, View z) { shared->apply(r, z, adjoint); };
  };
  const LinearOperator plain =
      state().hermitian()
          ? LinearOperator(rows(), dtype(), device(), product(false), true)
          : LinearOperator(rows(), rows(), dtype(), device(), product(false), product(true));
  return state().preconditioning->resolved().has_operators()
             ? plain
             : detail::Lender::as_operator(state_, plain);
}

Hierarchy Preconditioner::hierarchy() const {
  const auto lock = state().enter();
  return state().preconditioning->hierarchy();
}

Csr Preconditioner::matrix() const {
  const auto lock = state().enter();
  return state().value_map.matrix(state().preconditioning->matrix().value_view());
}

Index Preconditioner::rows() const { return state().value_map.pattern().rows; }
Dtype Preconditioner::dtype() const { return state().value_map.dtype(); }
Device Preconditioner::device() const { return state().value_map.pattern().device; }

}  // namespace sparsa
