// Restarted GMRES (Saad and Schultz, 1986), for any square matrix. It is preconditioned on the
// right, and flexible (Saad, 1993) unless the preconditioner is diagonal. Its restarts are
// deflated: each cycle keeps a few directions of the last.
#include <algorithm>

#include "krylov/basis.hpp"
#include "krylov/kernels/gmres_restart.hpp"
#include "krylov/system_method.hpp"

namespace sparsa::detail {
namespace {

using kernels::CycleEnd;
using kernels::GmresColumn;
using kernels::GmresProducts;
using kernels::Wide;

/// See GmresProject::slack: this keeps the basis's condition number near 3, and a larger value
/// would skip few more vectors. A general preconditioner may vary, and so skips none.
constexpr double slack_if_linear = 0.1;

int cycle_length(const System& system) {
  // With a hook, other ranks hold more rows, and all must agree.
  const Index most = system.reducer.hook ? kernels::largest_int - 1 : system.r.rows;
  return static_cast<int>(
      std::max<Index>(1, std::min(system.settings.get(restart_parameter), most)));
}

int vectors_to_keep(const System& system, int cycle) {
  const Index asked = system.settings.has(deflation_parameter)
                          ? system.settings.get(deflation_parameter)
                          : (cycle + 1) / 3;
  return static_cast<int>(std::min<Index>({asked, cycle - 1, kernels::gmres_most_kept}));
}

class Gmres final : public SystemMethod {
 public:
  explicit Gmres(const System& system)
      : SystemMethod(system),
        device_(system.r.device),
        restart_(cycle_length(system)),
        most_kept_(vectors_to_keep(system, restart_)),
        slabs_(slabs_for(system.r.rows)),
        basis_(system.r, width()),
        sources_(general_ || most_kept_ > 0 ? Basis(system.r, general_ ? restart_ : most_kept_)
                                            : Basis()),
        p_(system.make_block()),
        z_(general_ ? system.make_block() : Block()),
        columns_(Buffer::of<GmresColumn>(device_, system.r.cols).fill(0)) {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      const Index vectors = width() * s_.r.cols;
      entries_ = Buffer::of<kernels::GmresEntry<T>>(device_, vectors).fill(0);
      kept_rows_ = Buffer::of<kernels::GmresKeptRow<T>>(device_, vectors);
      matrices_ = Buffer(device_, kernels::GmresRef<T>::triangles * vectors,
                         width() * Index{sizeof(Wide<T>)});
      partials_ = Buffer::of<GmresProducts<Wide<T>>>(device_, vectors * slabs_.count);
      products_ = Buffer::of<GmresProducts<Wide<T>>>(device_, vectors);
    });
  }

  void start() override { begin(false); }
  void resume() override { begin(most_kept_ > 0); }

  // With Jacobi, step j moves the matrix and j + 8 vectors, and again the basis vectors that are
  // not skipped in orthogonalising: two if A M is Hermitian, and at most j + 1.
  void iterate() override {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      // z = M v_j;  w = A z, in the place of r
      if (general_) s_.preconditioner->apply(p_, z_);
      s_.a.apply(general_ ? z_ : p_, s_.r);
      // h = Q^H w
      inner_products<T>();
      teams(device_, small_extent(),
            kernels::GmresProject<T>{ref<T>(), products_.as<GmresProducts<Wide<T>>>(),
                                     general_ ? 0 : slack_if_linear});
      // v_j+1 = w - Q h
      run(kernels::GmresExtend<T>{ref<T>(), basis_.ref<T>(), sources_.ref<T>(), d<T>(), z_.as<T>(),
                                  r<T>(), p_.as<T>()},
          s_.reducer);
      end_cycles<T>(CycleEnd::due);
    });
  }

  // A cycle's steps are known only when it ends.
  void add_owed(View) const override {}

  void conclude(View) override {
    with_scalar(s_.r.dtype, [&]<class T>(T) { end_cycles<T>(CycleEnd::last); });
  }

 private:
  void begin(bool resuming) const {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      if (resuming) end_cycles<T>(CycleEnd::spare);
      // v = r;  x = 0
      run(kernels::GmresStart<T>{columns(), basis_.ref<T>(), d<T>(), r<T>(), p_.as<T>(), x<T>(),
                                 resuming},
          s_.reducer);
    });
  }

  /// V^H w and V^H v_j, in one pass over the basis.
  template <class T>
  void inner_products() const {
    using Products = GmresProducts<Wide<T>>;
    using Gather = kernels::GmresSlabProducts<T>;
    const auto count = static_cast<int>(s_.r.cols);
    const auto groups = static_cast<int>(divided_up(restart_, Gather::group));
    teams(device_, {.rows = s_.r.cols * slabs_.count * groups, .cost = slabs_.rows_each},
          Gather{s_.monitor, columns(), basis_.ref<T>(), slabs_, count, groups, r<T>(),
                 partials_.as<Products>()});
    teams(device_, {.rows = count * width(), .cost = slabs_.count},
          kernels::GmresSumProducts<Wide<T>>{s_.monitor, columns(), restart_, slabs_.count,
                                             partials_.as<Products>(), products_.as<Products>()});
    if (s_.reducer.hook) {
      constexpr int sums = 2 * (kernels::complex_type<T> ? 2 : 1);
      s_.reducer.hook(products_.as<double>(), static_cast<int>(count * width()), sums, sums);
    }
  }

  /// In the columns whose cycle ends: x += M V y, and V = the kept vectors and the new residual.
  template <class T>
  void end_cycles(CycleEnd end) const {
    auto* kept_rows = kept_rows_.as<kernels::GmresKeptRow<T>>();
    teams(device_, small_extent(), kernels::GmresSolve<T>{ref<T>(), kept_rows, most_kept_, end});
    run(kernels::GmresRestart<T>{ref<T>(), kept_rows, basis_.ref<T>(), sources_.ref<T>(), general_,
                                 end == CycleEnd::last, d<T>(), p_.as<T>(), x<T>()});
  }

  Index width() const { return Index{restart_} + 1; }
  Extent small_extent() const { return {.rows = s_.r.cols, .cost = restart_}; }
  GmresColumn* columns() const { return columns_.as<GmresColumn>(); }
  template <class T>
  kernels::GmresRef<T> ref() const {
    return {s_.monitor, columns(), restart_, entries_.as<kernels::GmresEntry<T>>(),
            matrices_.as<Wide<T>>()};
  }

  Device device_;
  int restart_;
  int most_kept_;
  kernels::Slabs slabs_;
  Basis basis_;
  /// See GmresRestart::sources.
  Basis sources_;
  Block p_;
  Block z_;
  Buffer columns_;
  Buffer entries_;
  Buffer kept_rows_;
  Buffer matrices_;
  Buffer partials_;
  Buffer products_;
};

}  // namespace

constinit const Parameter restart_parameter{
    .name = "restart", .kind = Parameter::Kind::integer, .standard = 30, .least = 1, .most = 1000};
constinit const Parameter deflation_parameter{
    .name = "deflation", .kind = Parameter::Kind::integer, .most = kernels::gmres_most_kept};

// It holds restart + deflation + 2 blocks, or 2 restart + 3 if the preconditioner is not diagonal.
// It has `stalled` when cycles gain nothing, and a `breakdown` is a singular A M.
constinit const MethodType gmres_method{
    .name = "gmres",
    .parameters = {&restart_parameter, &deflation_parameter},
    .flexible = true,
    .minimises_residual = true,
    .extra_vectors =
        [](const Settings& settings) { return 1.5 * settings.real(restart_parameter); },
    .extra_launches = 3,
    .slowness = 4,
    .make = make_method<Gmres>};

}  // namespace sparsa::detail
