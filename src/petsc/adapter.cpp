#include "petsc/adapter.hpp"

#include <algorithm>
#include <cmath>

#include "core/message.hpp"
#include "mpi/divided_matrix.hpp"
#include "petsc/offers.hpp"
#include "solve/engine.hpp"
#include "solve/select/placement.hpp"

namespace sparsa::detail {
namespace {

/// After a longer solve, the choice is tried out again with the next values.
constexpr Index applications_if_slow = 100;

/// Of a rank that is alone, and so sends nothing.
class LoneTransport final : public Transport {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  int rank_on_node() const override { return 0; }
  bool takes_gpu_memory() const override { return false; }
  Request send(int, int, const void*, Index) override { fail<Error>("there is no other rank"); }
  Request receive(int, int, void*, Index) override { fail<Error>("there is no other rank"); }
  bool done(Request) override { return true; }
  bool cancel(Request) override { return true; }
  std::optional<Envelope> probe(int) override { return std::nullopt; }
};

}  // namespace

struct PetscAdapter::State {
  /// What the engine has yet to follow.
  enum class Change { none, values, all };

  explicit State(std::unique_ptr<Transport> transport)
      : channel(std::make_shared<Channel>(std::move(transport))) {}

  /// A lone rank's messages need not name it.
  void together(const std::function<void()>& work) const {
    channel->size() > 1 ? channel->together(work) : work();
  }

  /// Runs collective work. If that throws, the ranks' engines may differ, so all are dropped.
  void with_engine(const std::function<void()>& work) {
    try {
      together(work);
    } catch (...) {
      engine.reset();
      pending = Change::all;
      throw;
    }
  }

  Device device_named(const std::string& name) const {
    if (channel->size() > 1) return device_of_rank(channel->rank_on_node(), name);
    return device_for_solve(system->values.view().rows, Device(), name);
  }

  void make_engine(const PetscOffer& offer) {
    const Device device = device_named(offer.options.device);
    matrix.reset();
    matrix =
        DividedMatrix::import(channel, system->rows(), system->all_columns, system->values.view(),
                              system->columns.view(), system->offsets.view(), 0, device);
    const HaloPtr halo = channel->size() > 1 ? matrix->halo : nullptr;
    engine.emplace(matrix->rows, offer.options, reducer_of(halo), std::nullopt, halo);
    report = {};
    report.device = device.name();
    if (!role.solves) engine->try_out();
    input = Block(device, matrix->rows.dtype, system->rows(), 1);
    output = Block(device, matrix->rows.dtype, system->rows(), 1);
    hints_taken = offer.hints;
    ++built;
  }

  void rebuild() {
    engine.reset();
    refusal.clear();
    std::vector<PetscOffer> offers;
    together([&] { offers = petsc_offers(options, system->hints, role); });
    for (const PetscOffer& offer : offers) {
      try {
        return with_engine([&] { make_engine(offer); });
      } catch (const ValueError& error) {
        if (refusal.empty()) refusal = error.what();
        if (&offer == &offers.back()) complaint = error.what();
      }
    }
  }

  /// False if the options do not suit the new values.
  bool update() {
    try {
      with_engine([&] {
        const Matrix next = matrix->with_values(system->values.view());
        engine->update(next.value_view());
        matrix->rows = engine->matrix();
        if (!role.solves && most_applications > applications_if_slow) engine->try_out();
      });
    } catch (const ValueError&) {
      return false;
    }
    ++updated;
    return true;
  }

  void prepare() {
    if (!system) fail("the preconditioner has no matrix yet");
    if (pending == Change::none) return;
    complaint.clear();
    reserved = nullptr;
    if (pending == Change::all || !engine || !update()) rebuild();
    if (engine) engine->describe(report);
    pending = Change::none;
    most_applications = 0;
  }

  /// From `input` to `output`.
  void precondition(bool adjoint) {
    most_applications = std::max(most_applications, ++applications);
    Operator* const m = engine->preconditioner(adjoint);
    if (m == nullptr) return copy_unchecked(input, output);
    if (reserved != m) m->reserve(1);
    reserved = m;
    m->calibrate(input);
    m->apply(input, output);
  }

  void solve(bool adjoint) {
    const Op op = adjoint ? Op::adjoint : Op::none;
    engine->describe(report, engine->solve(input, output, std::nullopt, op));
    if (!report.converged) complaint = report.message;
  }

  void apply(ConstView b, View x, bool transposed) {
    if (b.rows != input.view.rows || x.rows != b.rows) {
      fail<Error>("the vectors are not divided among the ranks as the matrix's rows are");
    }
    // The transpose is the adjoint between two conjugations. Across ranks A is its own adjoint.
    const bool conjugated = transposed && is_complex(b.dtype);
    const bool adjoint = transposed && channel->size() == 1;
    copy_unchecked(b, input, conjugated);
    role.solves ? solve(adjoint) : precondition(adjoint);
    copy_unchecked(output, x, conjugated);
  }

  std::shared_ptr<Channel> channel;
  PetscOptions options;
  std::string ksp_type;
  PetscRole role{ksp_type, options};
  std::optional<PetscSnapshot> system;
  Change pending = Change::all;

  std::optional<DividedMatrix> matrix;
  /// Empty if the matrix was refused.
  std::optional<Engine> engine;
  /// The preconditioner that has its work space, and aligned blocks on its device.
  Operator* reserved = nullptr;
  Block input;
  Block output;

  /// In the present KSP solve, and in the longest since the latest set-up.
  Index applications = 0;
  Index most_applications = 0;

  Report report;
  std::string hints_taken;
  /// Why the first offer was refused, if it was.
  std::string refusal;
  std::string complaint;
  Index built = 0;
  Index updated = 0;
  Index unchanged = 0;
};

PetscAdapter::PetscAdapter(const MpiLibrary* mpi, std::uintptr_t comm)
    : state_(std::make_unique<State>(mpi != nullptr ? mpi_transport(*mpi, comm)
                                                    : std::make_unique<LoneTransport>())) {}

PetscAdapter::~PetscAdapter() = default;

void PetscAdapter::set_options(const PetscOptions& options) {
  State& self = *state_;
  PetscOptions all = options;
  all.insert(self.options.begin(), self.options.end());
  self.together([&] {
    check_petsc_options(all);
    std::string text;
    for (const auto& [name, value] : all) {
      if (name != "device") text += join(" -sparsa_", name, ' ', value);
    }
    require_same(*self.channel, "the list of options", text);
    if (on_any_rank(*self.channel, all != self.options)) self.pending = State::Change::all;
  });
  self.options = std::move(all);
  self.role = PetscRole(self.ksp_type, self.options);
}

void PetscAdapter::take(const PetscSystem& system) {
  using Change = State::Change;
  State& self = *state_;
  self.with_engine([&] {
    PetscSnapshot next(*self.channel, system);
    const std::optional<PetscSnapshot>& last = self.system;
    if (on_any_rank(*self.channel, !last || next.offsets != last->offsets ||
                                       next.columns != last->columns ||
                                       next.hints != last->hints)) {
      self.pending = Change::all;
    } else if (on_any_rank(*self.channel, !last || next.values != last->values)) {
      self.pending = std::max(self.pending, Change::values);
    } else {
      ++self.unchanged;
    }
    self.system = std::move(next);
  });
}

void PetscAdapter::release() {
  State& self = *state_;
  self.engine.reset();
  self.matrix.reset();
  self.system.reset();
  self.input = self.output = {};
}

bool PetscAdapter::replaces(const std::string& ksp_type) const {
  return is_preonly(ksp_type) && PetscRole(ksp_type, state_->options).solves;
}

void PetscAdapter::serve(const std::string& ksp_type) {
  State& self = *state_;
  self.ksp_type = ksp_type;
  self.applications = 0;
  const PetscRole role(ksp_type, self.options);
  if (std::exchange(self.role, role) != role) self.pending = State::Change::all;
  self.prepare();
}

bool PetscAdapter::start(ConstView b, View x, bool guessed) {
  const State& self = *state_;
  // The "preonly" of older releases refuses a guess.
  if (replaces(self.ksp_type)) return false;
  if (!self.role.lifts || !self.engine || self.engine->has_hermitian_matrix()) return guessed;
  if (!guessed) copy(std::vector<double>(x.rows), x);
  // Sizes that differ are for `apply` to refuse, on all ranks.
  if (self.system && b.rows == self.system->rows() && x.rows == b.rows) {
    self.system->solve_dirichlet_rows(b, x);
  }
  return true;
}

PetscAdapter::Failure PetscAdapter::apply(ConstView b, View x, bool transposed) {
  State& self = *state_;
  self.prepare();
  if (self.engine && transposed && self.channel->size() > 1 &&
      !self.engine->has_hermitian_matrix()) {
    fail(
        "across ranks, a transposed solve needs a Hermitian matrix; call "
        "KSPSetUseExplicitTranspose");
  }
  Failure failure = Failure::set_up;
  if (self.engine) {
    self.complaint.clear();
    try {
      self.with_engine([&] { self.apply(b, x, transposed); });
    } catch (const ValueError& error) {
      // Such as a b that is not finite, from which a Newton iteration may recover.
      self.complaint = error.what();
    }
    failure = self.complaint.empty() ? Failure::none : Failure::solve;
  }
  if (failure != Failure::none) copy(std::vector<double>(x.rows, INFINITY), x);
  return failure;
}

std::string PetscAdapter::complaint() const { return state_->complaint; }

std::string PetscAdapter::description() const {
  const State& self = *state_;
  const Report& report = self.report;
  std::string text;
  if (self.engine) {
    text += self.role.solves ? join("the whole solve: ", report.method, " with ")
                             : std::string("one application of ");
    const bool factors = !self.role.solves && report.method == "direct";
    text += join(factors ? "direct" : report.preconditioner, ", on ", report.device, '\n');
    if (self.role.solves) text += report.rationale + '\n';
    text +=
        join("taken from PETSc: ", self.hints_taken.empty() ? "the matrix alone" : self.hints_taken,
             '\n');
    if (!self.refusal.empty()) text += join("set up with less, since ", self.refusal, '\n');
    if (report.converged) text += join("latest solve: ", report.message, '\n');
  }
  if (!self.complaint.empty()) text += join("failed: ", self.complaint, '\n');
  text += join("set-ups: ", self.built, " new, ", self.updated, " for new values, ", self.unchanged,
               " skipped as unchanged\n");
  for (const auto& [name, value] : self.options) text += join("-sparsa_", name, ' ', value, '\n');
  if (self.engine && !report.hierarchy.levels.empty()) text += report.hierarchy.description();
  return text;
}

}  // namespace sparsa::detail
