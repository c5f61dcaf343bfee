// Conjugate orthogonal conjugate gradients (van der Vorst and Melissen, 1990), for a matrix that
// equals its transpose. It is CG with x^T y in place of the inner product.
#include "krylov/kernels/cocg.hpp"

#include "krylov/system_method.hpp"

namespace sparsa::detail {
namespace {

class Cocg final : public SystemMethod {
 public:
  explicit Cocg(const System& system)
      : SystemMethod(system),
        p_(system.make_block()),
        w_(system.make_block()),
        q_(system.make_block()),
        z_(general_ ? system.make_block() : Block()),
        dots_(Buffer::of<kernels::Dots>(system.r.device, system.r.cols).fill(0)) {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      columns_ = Buffer::of<kernels::CocgColumn<T>>(s_.r.device, s_.r.cols).fill(0);
    });
  }

  void start() override {
    with_scalar(s_.r.dtype, [&]<class T>(T) { turn<T>(true); });
  }

  // With Jacobi, an iteration moves the matrix once and fourteen vectors.
  void iterate() override {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      // q = A p
      s_.a.apply_dots(p_, q_, w_, dots_.as<kernels::Dots>(), s_.reducer);
      // alpha = r^T z / p^T q;  r -= alpha q
      run(kernels::CocgResidual<T>{s_.monitor, columns<T>(), dots_.as<kernels::Dots>(), general_,
                                   d<T>(), q_.as<T>(), r<T>()},
          s_.reducer);
      turn<T>(false);
    });
  }

  void add_owed(View x) const override {
    with_scalar(s_.r.dtype, [&]<class T>(T) {
      run(kernels::CocgLastStep<T>{s_.monitor, columns<T>(), p_.as<T>(), elements<T>(x)});
    });
  }

 private:
  /// z = M r;  x += alpha p;  p = z + beta p
  template <class T>
  void turn(bool first) const {
    if (general_) s_.preconditioner->apply(s_.r, z_);
    // A diagonal preconditioner is applied to r as it is read.
    const T* z = general_ ? z_.as<T>() : r<T>();
    if (general_ || first) {
      run(kernels::CocgDots<T>{s_.monitor, columns<T>(), d<T>(), r<T>(), z,
                               first ? nullptr : q_.as<T>()},
          s_.reducer);
    }
    run(kernels::CocgDirection<T>{s_.monitor, columns<T>(), first, d<T>(), r<T>(), z, p_.as<T>(),
                                  w_.as<T>(), x<T>()});
  }

  template <class T>
  kernels::CocgColumn<T>* columns() const {
    return columns_.as<kernels::CocgColumn<T>>();
  }

  Block p_;
  Block w_;
  Block q_;
  Block z_;
  Buffer dots_;
  Buffer columns_;
};

}  // namespace

// It has a `breakdown` if its form keeps vanishing, or if A p does.
constinit const MethodType cocg_method{
    .name = "cocg", .needs = MatrixKind::symmetric, .slowness = 1.4, .make = make_method<Cocg>};

}  // namespace sparsa::detail
