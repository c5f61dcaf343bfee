// A fixed polynomial in the matrix, scaled by its diagonal.
#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "precond/amg/spectral_radius.hpp"
#include "precond/chebyshev_weight.hpp"
#include "precond/own_block.hpp"
#include "precond/single_level.hpp"

namespace sparsa::detail {
namespace {

using kernels::CycleWeights;

constexpr int highest_degree = 8;
/// The products with the matrix in one application.
constinit const Parameter degree_parameter{.name = "degree",
                                           .kind = Parameter::Kind::integer,
                                           .standard = 4,
                                           .least = 1,
                                           .most = highest_degree};

/// Steps x += w (b - A x) from x = 0, on multigrid's scaled matrix, whose eigenvalues are at
/// most 1.
class Chebyshev final : public SingleLevel {
 public:
  Chebyshev(const Matrix& a, const SingleLevelSettings& settings)
      : degree_(settings.degree),
        hermitian_(settings.hermitian),
        blocking_(a.pattern, 1),
        radius_(a.device()),
        weights_(Buffer::of<CycleWeights>(a.device(), degree_)),
        gains_(a.device(), Dtype::float64, kernels::max_columns),
        b_(a.device(), a.dtype, a.rows()),
        x_(a.device(), a.dtype, a.rows()),
        spare_(a.device(), a.dtype, a.rows()) {
    fill(gains_, 1);
    load(a);
  }

  bool refresh(const Matrix& a) override {
    load(a);
    return true;
  }

  void reserve(int columns) override {
    if (columns <= columns_) return;
    for (Block* block : {&b_, &x_, &spare_}) {
      const View old = block->view;
      if (old.cols < columns) *block = Block(old.device, old.dtype, old.rows, columns);
    }
    scaled_.reserve(columns);
    adjoint_.reserve(columns);
    columns_ = columns;
  }

  void apply(ConstView r, View z) override { precondition(r, z, r, nullptr, {}); }

  void precondition(ConstView r, View z, ConstView q, kernels::CgDots* dots,
                    const Reducer& reducer) override {
    run(scaled_, r, z, q, dots, reducer);
  }

  void prepare_adjoint() override { adjoint_.load_adjoint(scaled_, scaling_); }
  void apply_adjoint(ConstView r, View z) override { run(adjoint_, r, z, r, nullptr, {}); }

  std::string summary() const override { return join("degree ", degree_); }

 private:
  void run(const CycleMatrix& a, ConstView r, View z, ConstView q, kernels::CgDots* dots,
           const Reducer& reducer) const {
    if (r.rows == 0) return;
    const auto* scale = scaling_.scale.as<double>();
    const auto* weights = weights_.as<CycleWeights>();
    const auto columns = static_cast<int>(r.cols);
    with_scalar(r.dtype, [&]<class T>(T) {
      T* b = b_.as<T>();
      T* x = x_.as<T>();
      T* next = spare_.as<T>();
      sweep(r.device, extent_of(r),
            kernels::EnterCycle<T, T>{scale, nullptr, gains_.as<double>(), elements<T>(r), columns,
                                      b});
      a.apply(weights, b, nullptr, b, x, columns);
      for (int product = 1; product < degree_; ++product) {
        a.apply(weights + product, x, x, b, next, columns);
        std::swap(x, next);
      }
      sweep(r.device, extent_of(r),
            kernels::LeaveCycle<T, T>{{elements<T>(r), elements<T>(q), dots},
                                      scale,
                                      nullptr,
                                      gains_.as<double>(),
                                      x,
                                      columns,
                                      elements<T>(z)},
            reducer);
    });
  }

  void load(const Matrix& a) {
    if (a.rows() == 0) return;
    const BlockMatrix wide = blocking_(a);
    scaling_.measure_finest(wide);
    scaled_.load(wide, kernels::Role::matrix, scaling_, scaling_, a.dtype);
    reserve(1);

    // After an odd number of steps the polynomial is positive past the interval too, so a low
    // estimate does no harm. An even number needs the certain bound.
    const int steps = degree_ + 1;
    const bool estimates = hermitian_ && steps % 2 == 1;
    const double high = 1.1 * (estimates ? radius() : 1);
    // So many steps damp this interval well.
    const double low = high / (1.2 * steps * steps);
    // Without symmetry the eigenvalues fill a disc, for which the best weights are all equal.
    const auto weight = [&](int step) {
      return hermitian_ ? chebyshev_weight(step, steps, low, high) : 1.5;
    };

    // The first step gives w b, which is never stored.
    std::array<CycleWeights, highest_degree> table{};
    table[0] = {-weight(0) * weight(1), 0, weight(0) + weight(1)};
    for (int step = 2; step < steps; ++step) table[step - 1] = {-weight(step), 1, weight(step)};
    copy_bytes(weights_.as(), a.device(), table.data(), Device(),
               degree_ * Index{sizeof(table[0])});
  }

  double radius() const { return radius_.estimate(scaled_, b_, x_, spare_); }

  int degree_;
  bool hermitian_;
  Blocking blocking_;
  Scaling scaling_;
  CycleMatrix scaled_;
  CycleMatrix adjoint_;
  SpectralRadius radius_;
  Buffer weights_;
  /// All 1, as the polynomial works in the caller's type.
  Block gains_;
  Block b_;
  Block x_;
  Block spare_;
  int columns_ = 0;
};

}  // namespace

std::unique_ptr<SingleLevel> make_chebyshev(const Matrix& a, const SingleLevelSettings& settings) {
  return std::make_unique<Chebyshev>(a, settings);
}

extern constinit const PreconditionerType chebyshev_type{
    .name = "chebyshev",
    .parameters = {&degree_parameter},
    .needs = PreconditionerType::Needs::diagonal,
    .profile_of = [](const NodeSpec& node) -> Profile {
      const double degree = node.settings.real(degree_parameter);
      return {.symmetry = Profile::Symmetry::kept,
              .complex_symmetric = true,
              .products = degree,
              .launches = degree + 1,
              .setup_products = 20,
              .setup_launches = 60};
    },
    .make =
        [](const NodeSpec& node, const NodeSetup& setup) {
          return on_own_block(setup, [&](const Matrix& a) {
            return make_chebyshev(a, {.hermitian = setup.analysis.hermitian(),
                                      .degree = node.settings.get<int>(degree_parameter)});
          });
        }};

}  // namespace sparsa::detail
