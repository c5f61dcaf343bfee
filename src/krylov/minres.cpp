// Preconditioned MINRES (Paige and Saunders, 1975), for Hermitian matrices of any inertia.
#include "krylov/kernels/minres.hpp"

#include "krylov/system_method.hpp"

namespace sparsa::detail {
namespace {

using kernels::Dots;
using kernels::MinresColumn;

class Minres final : public SystemMethod {
 public:
  explicit Minres(const System& system)
      : SystemMethod(system),
        v_{system.make_block(), system.make_block()},
        directions_{system.make_block(), system.make_block()},
        z_(system.make_block()),
        q_(system.make_block()),
        columns_(Buffer::of<MinresColumn>(system.r.device, system.r.cols).fill(0)),
        dots_(Buffer::of<Dots>(system.r.device, system.r.cols).fill(0)) {}

  void start() override {
    if (general_) s_.preconditioner->apply_dots(s_.r, z_, s_.r, dots(), s_.reducer);
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      // v = r;  z = M v;  x = 0
      run(kernels::MinresStart<T>{s_.monitor, columns(), general_ ? dots() : nullptr, d<T>(),
                                  r<T>(), v_.as<T>(), directions_.as<T>(), z_.as<T>(), x<T>()},
          s_.reducer);
    });
  }

  // With Jacobi, an iteration moves the matrix once and fifteen vectors.
  void iterate() override {
    // q = A z
    s_.a.apply_dots(z_, q_, z_, dots(), s_.reducer);
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      // x += step w;  w = z - delta w - epsilon w_older;  v = q - alpha v - beta v_older
      run(kernels::MinresSweep<T>{s_.monitor, columns(), dots(), general_, d<T>(), v_.as<T>(),
                                  directions_.as<T>(), z_.as<T>(), q_.as<T>(), r<T>(), x<T>()},
          s_.reducer);
    });
    if (!general_) return;
    // z = M v
    s_.preconditioner->apply_dots(q_, z_, q_, dots(), s_.reducer);
    map(s_.r.device, s_.r.cols,
        kernels::MinresAdvance{s_.monitor, columns(), dots(), epsilon_of(s_.r.dtype)});
  }

  void add_owed(View x) const override {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      run(kernels::MinresLastStep<T>{columns(), directions_.as<T>(), elements<T>(x)});
    });
  }

 private:
  struct Pair {
    Block even;
    Block odd;
    template <class T>
    kernels::Alternating<T> as() const {
      return {even.as<T>(), odd.as<T>()};
    }
  };

  MinresColumn* columns() const { return columns_.as<MinresColumn>(); }
  Dots* dots() const { return dots_.as<Dots>(); }

  Pair v_;
  Pair directions_;
  Block z_;
  Block q_;
  Buffer columns_;
  Buffer dots_;
};

}  // namespace

// The preconditioner may have either sign, or be any diagonal, whose magnitudes are taken:
// `indefinite` says that it is neither. A `breakdown` is an exhausted Krylov space, or a residual
// in the null space.
constinit const MethodType minres_method{.name = "minres",
                                         .needs = MatrixKind::hermitian,
                                         .needs_definite_preconditioner = true,
                                         .minimises_residual = true,
                                         .make = make_method<Minres>};

}  // namespace sparsa::detail
