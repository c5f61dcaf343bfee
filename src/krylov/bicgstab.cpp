// Right-preconditioned BiCGSTAB (van der Vorst, 1992), for any square matrix.
#include "krylov/kernels/bicgstab.hpp"

#include "krylov/system_method.hpp"

namespace sparsa::detail {
namespace {

using kernels::BicgstabColumn;
using kernels::Dots;

class Bicgstab final : public SystemMethod {
 public:
  explicit Bicgstab(const System& system)
      : SystemMethod(system),
        shadow_(system.make_block()),
        p_(system.make_block()),
        v_(system.make_block()),
        t_(system.make_block()),
        y_(general_ ? system.make_block() : p_),
        z_(system.preconditioner ? system.make_block() : Block{}),
        columns_(Buffer::of<BicgstabColumn>(system.r.device, system.r.cols).fill(0)),
        dots_(Buffer::of<Dots>(system.r.device, system.r.cols).fill(0)) {
    if (system.preconditioner == nullptr) z_.view = system.r;
    // Idle columns are multiplied too, perhaps by an operator that rejects uninitialised values.
    if (z_.buffer) z_.buffer.fill(0);
  }

  void start() override {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      // shadow = p = r;  x = 0
      run(kernels::BicgstabStart<T>{s_.monitor, columns(), d<T>(), r<T>(), shadow_.as<T>(),
                                    p_.as<T>(), x<T>()},
          s_.reducer);
    });
  }

  // With Jacobi, an iteration moves the matrix twice and 24 vectors.
  void iterate() override {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      // y = M p;  v = A y
      if (general_) s_.preconditioner->apply(p_, y_);
      s_.a.apply_dots(y_, v_, shadow_, dots_.as<Dots>(), s_.reducer);
      // alpha = rho / <shadow, v>;  s = r - alpha v
      run(kernels::BicgstabHalfStep<T>{s_.monitor, columns(), dots_.as<Dots>(), d<T>(), v_.as<T>(),
                                       r<T>(), z<T>()},
          s_.reducer);
      // A graph skips the rest by itself.
      if (s_.r.device.is_cpu() && *s_.monitor.running == 0) return;

      // z = M s;  t = A z
      if (general_) s_.preconditioner->apply(s_.r, z_);
      s_.a.apply_dots(z_, t_, s_.r, dots_.as<Dots>(), s_.reducer);
      // omega = <t, s> / <t, t>;  x += alpha y + omega z;  r = s - omega t
      run(kernels::BicgstabFullStep<T>{s_.monitor, columns(), dots_.as<Dots>(), shadow_.as<T>(),
                                       y_.as<T>(), z<T>(), t_.as<T>(), r<T>(), x<T>()},
          s_.reducer);
      // p = r + beta (p - omega v)
      run(kernels::BicgstabDirection<T>{s_.monitor, columns(), d<T>(), r<T>(), v_.as<T>(),
                                        p_.as<T>()});
    });
  }

  // A column that has stopped keeps its p, and so its y.
  void add_owed(View x) const override {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      run(kernels::BicgstabLastStep<T>{columns(), y_.as<T>(), elements<T>(x)});
    });
  }

 private:
  BicgstabColumn* columns() const { return columns_.as<BicgstabColumn>(); }
  template <class T>
  T* z() const {
    return elements<T>(z_.view);
  }

  Block shadow_;
  Block p_;
  Block v_;
  Block t_;
  /// M p, which is p itself unless M is general; and M s, which is s itself if there is no M.
  Block y_;
  Block z_;
  Buffer columns_;
  Buffer dots_;
};

}  // namespace

constinit const MethodType bicgstab_method{
    .name = "bicgstab", .products = 2, .make = make_method<Bicgstab>};

}  // namespace sparsa::detail
