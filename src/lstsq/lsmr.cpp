// LSMR (Fong and Saunders, 2011): MINRES on the normal equations, so |A^H r| falls at every step.
#include "lstsq/kernels/lsmr.hpp"

#include "device/dispatch.hpp"
#include "lstsq/bidiagonal.hpp"

namespace sparsa::detail {
namespace {

using kernels::LsmrScalars;

class Lsmr final : public Method {
 public:
  Lsmr(const System& system, Bidiagonalization& process)
      : monitor_(system.monitor),
        x_(system.x),
        process_(process),
        h_(process.make_block()),
        h_bar_(process.make_block()),
        scalars_(Buffer::of<LsmrScalars>(x_.device, x_.cols)) {}

  void start() override {
    // h = v;  hbar = x = 0
    std::vector<LsmrScalars> first;
    for (const double alpha : process_.start(monitor_, h_)) {
      first.push_back({.alpha_bar = alpha, .zeta_bar = alpha});
    }
    send(first, scalars_);
    fill(h_bar_, 0);
    fill(x_, 0);
  }

  // An iteration moves A and A^H once, three vectors of b's length and ten of x's.
  void iterate() override {
    process_.advance(monitor_);
    const kernels::BidiagonalRef process = process_.ref(monitor_);
    auto* scalars = scalars_.as<LsmrScalars>();
    map(x_.device, x_.cols, kernels::LsmrRotate{process, scalars});
    with_scalar(x_.dtype, [&]<class T>(T) {
      // hbar = h - of_h_bar hbar;  x += step hbar;  h = v - of_h h
      const kernels::LsmrUpdate<T> update{process,    scalars,        elements<T>(process_.z()),
                                          h_.as<T>(), h_bar_.as<T>(), elements<T>(x_)};
      sweep(x_.device, extent_of(x_), update, Reducer{});
    });
  }

  void add_owed(View /*x*/) const override {}

 private:
  kernels::MonitorRef monitor_;
  View x_;
  Bidiagonalization& process_;
  Block h_;
  Block h_bar_;
  Buffer scalars_;
};

}  // namespace

std::unique_ptr<Method> make_lsmr(const System& system, Bidiagonalization& process) {
  return std::make_unique<Lsmr>(system, process);
}

}  // namespace sparsa::detail
