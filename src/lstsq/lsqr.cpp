// LSQR (Paige and Saunders, 1982): CG on the normal equations, so each step minimises |r|.
#include "lstsq/kernels/lsqr.hpp"

#include "device/dispatch.hpp"
#include "lstsq/bidiagonal.hpp"

namespace sparsa::detail {
namespace {

using kernels::LsqrScalars;

class Lsqr final : public Method {
 public:
  Lsqr(const System& system, Bidiagonalization& process, double* variances)
      : monitor_(system.monitor),
        x_(system.x),
        process_(process),
        variances_(variances),
        w_(process.make_block()),
        scalars_(Buffer::of<LsqrScalars>(x_.device, x_.cols)) {}

  void start() override {
    // w = v;  x = 0
    std::vector<LsqrScalars> first;
    for (const double alpha : process_.start(monitor_, w_)) first.push_back({.rho_bar = alpha});
    send(first, scalars_);
    fill(x_, 0);
  }

  // An iteration moves A and A^H once, three vectors of b's length and eight of x's.
  void iterate() override {
    process_.advance(monitor_);
    const kernels::BidiagonalRef process = process_.ref(monitor_);
    auto* scalars = scalars_.as<LsqrScalars>();
    map(x_.device, x_.cols, kernels::LsqrRotate{process, scalars});
    with_scalar(x_.dtype, [&]<class T>(T) {
      // x += (phi / rho) w;  w = v - (theta / rho) w
      const kernels::LsqrUpdate<T> update{process,    scalars,         elements<T>(process_.z()),
                                          w_.as<T>(), elements<T>(x_), variances_};
      sweep(x_.device, extent_of(x_), update, Reducer{});
    });
  }

  void add_owed(View /*x*/) const override {}

 private:
  kernels::MonitorRef monitor_;
  View x_;
  Bidiagonalization& process_;
  double* variances_;
  Block w_;
  Buffer scalars_;
};

}  // namespace

std::unique_ptr<Method> make_lsqr(const System& system, Bidiagonalization& process,
                                  double* variances) {
  return std::make_unique<Lsqr>(system, process, variances);
}

}  // namespace sparsa::detail
