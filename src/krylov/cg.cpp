// Preconditioned conjugate gradients (Hestenes and Stiefel, 1952), for definite Hermitian matrices.
#include "krylov/kernels/cg.hpp"

#include "krylov/system_method.hpp"

namespace sparsa::detail {
namespace {

class Cg final : public SystemMethod {
 public:
  explicit Cg(const System& system)
      : SystemMethod(system),
        p_(system.make_block()),
        q_(system.make_block()),
        z_(general_ ? system.make_block() : Block()),
        pq_(Buffer::of<kernels::Dots>(system.r.device, system.r.cols).fill(0)),
        z_dots_(Buffer::of<kernels::CgDots>(system.r.device, system.r.cols).fill(0)),
        reals_(Buffer::of<double>(system.r.device, 2 * system.r.cols).fill(0)),
        scalars_{pq_.as<kernels::Dots>(), z_dots_.as<kernels::CgDots>(), reals_.as<double>(),
                 reals_.as<double>() + system.r.cols} {}

  void start() override {
    if (general_) s_.preconditioner->apply(s_.r, z_);
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      // p = z;  x = 0
      run(kernels::CgStart<T>{scalars_, d<T>(), r<T>(), z<T>(), p_.as<T>(), x<T>()}, s_.reducer);
    });
  }

  // With Jacobi, an iteration moves the matrix once and twelve vectors.
  void iterate() override {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      // q = A p
      s_.a.apply_dots(p_, q_, p_, scalars_.pq, s_.reducer);
      // alpha = <r, z> / <p, q>;  r -= alpha q
      const kernels::CgResidual<T> step{s_.monitor, scalars_, s_.sign, d<T>(), q_.as<T>(), r<T>()};
      // z = M r
      if (general_ && s_.reducer.hook) {
        step_and_precondition(step);
      } else {
        run(step, s_.reducer);
        if (general_) s_.preconditioner->precondition(s_.r, z_, q_, scalars_.z, s_.reducer);
      }
      // x += alpha p;  p = z + beta p
      run(kernels::CgDirection<T>{s_.monitor, scalars_, general_, d<T>(), z<T>(), p_.as<T>(),
                                  x<T>()});
    });
  }

  void add_owed(View x) const override {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      run(kernels::CgLastStep<T>{s_.monitor, scalars_, p_.as<T>(), elements<T>(x)});
    });
  }

 private:
  /// The preconditioner needs none of the step's sums, so across ranks they travel with its own.
  template <class Step>
  void step_and_precondition(const Step& step) const {
    using Totals = typename Step::Totals;
    const Device device = s_.r.device;
    const auto columns = static_cast<int>(s_.r.cols);
    static_assert(std::is_same_v<Totals, typename kernels::GatherCgDots<double>::Totals>);
    double* held = s_.reducer.totals.template as<double>() + columns * Totals::count;
    sweep_into(device, extent_of(s_.r), step, held);
    const auto hook = [&](double* totals, int /*columns*/, int count, int sums) {
      s_.reducer.hook(totals, 2 * columns, count, sums);
      if (device.is_cpu()) return cpu::finish(columns, step, reinterpret_cast<const Totals*>(held));
      gpu::launch(device, step, {0, columns, 1, held, 1, 0});
    };
    s_.preconditioner->precondition(s_.r, z_, q_, scalars_.z, {hook, s_.reducer.totals});
  }

  /// A diagonal preconditioner is applied to r as it is read.
  template <class T>
  const T* z() const {
    return general_ ? z_.as<T>() : r<T>();
  }

  Block p_;
  Block q_;
  Block z_;
  Buffer pq_;
  Buffer z_dots_;
  Buffer reals_;
  kernels::CgScalars scalars_;
};

}  // namespace

constinit const MethodType cg_method{.name = "cg",
                                     .needs = MatrixKind::definite,
                                     .flexible = true,
                                     .minimises_error = true,
                                     .make = make_method<Cg>};

}  // namespace sparsa::detail
