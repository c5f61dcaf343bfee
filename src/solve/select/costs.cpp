#include "solve/select/costs.hpp"

#include <algorithm>
#include <cmath>

#include "comm/halo.hpp"
#include "sparse/spmv/row_layout.hpp"

namespace sparsa::detail {

/// In seconds.
struct Prices {
  /// Of a stage: once, and for each row and each entry of the matrix.
  struct Stage {
    double start;
    double row;
    double entry;
  };

  /// For each entry of a product with the matrix, and for each launch.
  double entry;
  double launch;
  /// A preconditioner's product, in entries: for each of the matrix's, which it may hold in single
  /// precision, and for each row, since those of transfers and triangles are short.
  double per_entry;
  double per_row;

  Stage ordering;
  Stage factoring;
  /// To store and solve with an entry of the factors, and for a floating-point operation.
  double factor_entry;
  double flop;
  /// For the cube root of the operations, in step with which large fronts take launches.
  double front;

  double least_saving;
};

namespace {

/// Fitted to one thread on the systems of bench/automatic.py at scale 0.5.
constexpr Prices cpu_prices{.entry = 0.8e-9,
                            .launch = 0.5e-6,
                            .per_entry = 0.85,
                            .per_row = 10,
                            .ordering = {0, 550e-9, 40e-9},
                            .factoring = {0, 550e-9, 40e-9},
                            .factor_entry = 11e-9,
                            .flop = 3e-11,
                            .front = 0,
                            .least_saving = 5e-3};
/// Fitted to an H100 on the full-size systems of bench/problems.py and bench/hard.py, and on the
/// real matrices of docs/performance.md.
constexpr Prices gpu_prices{.entry = 5e-12,
                            .launch = 3e-6,
                            .per_entry = 0.6,
                            .per_row = 1,
                            .ordering = {5e-3, 55e-9, 3e-9},
                            .factoring = {7e-3, 42e-9, 0},
                            .factor_entry = 0.07e-9,
                            .flop = 3e-14,
                            .front = 3.5e-6,
                            .least_saving = 10e-3};

/// The usual products with a multilevel preconditioner.
constexpr double multilevel_products = 50;

Costs::Sizes sizes_of(const Matrix& a, const HaloPtr& halo) {
  const Index rows = sum_over(halo, a.rows());
  return {static_cast<double>(rows),
          static_cast<double>(std::max(sum_over(halo, a.nnz()), rows)),
          is_complex(a.dtype),
          !a.device().is_cpu(),
          halo ? std::max(halo->holders(), 1) : 1,
          !halo && a.pattern->longest_row > choose_layout(*a.pattern).long_row};
}

double price_of(const Prices::Stage& stage, const Costs::Sizes& sizes) {
  return stage.start + sizes.rows * stage.row + sizes.entries * stage.entry;
}

}  // namespace

Costs::Costs(Sizes sizes, Settings settings)
    : sizes_(sizes),
      settings_(std::move(settings)),
      prices_(sizes.on_gpu ? &gpu_prices : &cpu_prices) {}

Costs::Costs(const Matrix& a, Settings settings, const HaloPtr& halo)
    : Costs(sizes_of(a, halo), std::move(settings)) {}

double Costs::work(double entries, double vectors, double launches) const {
  const double elements = weight() * (entries + vectors * sizes_.rows / 2);
  return (elements * prices_->entry + launches * prices_->launch) / sizes_.ranks;
}

double Costs::preconditioner_entries() const {
  return prices_->per_entry * sizes_.entries + prices_->per_row * sizes_.rows;
}

double Costs::setup(const Choice& choice) const {
  const Profile profile = choice.node->profile();
  return work(profile.setup_products * preconditioner_entries(), 0, profile.setup_launches);
}

double Costs::iteration(const Choice& choice) const {
  const Profile profile = choice.node->profile();
  const MethodType& method = *choice.method;
  const double step =
      work(sizes_.entries + profile.products * preconditioner_entries(), 12 + 3 * profile.products,
           (sizes_.cuts_rows ? 6 : 3) + profile.launches);
  const double vectors = method.extra_vectors != nullptr ? method.extra_vectors(settings_) : 0;
  return method.products * step + work(0, vectors, method.extra_launches);
}

double Costs::usual_iterations(const Choice& choice) const {
  const Profile profile = choice.node->profile();
  const MethodType& method = *choice.method;
  if (profile.multilevel) return multilevel_products / method.products;
  return method.slowness * profile.slowness * one_level_iterations();
}

double Costs::one_level_iterations() const { return 50 + std::sqrt(sizes_.rows); }

double Costs::ordering() const { return price_of(prices_->ordering, sizes_); }

double Costs::direct_guess() const {
  return ordering() +
         direct(4 * sizes_.entries, weight() * weight() * std::pow(sizes_.entries, 1.5));
}

double Costs::direct_guess(const FillGuess& fill, int triangles) const {
  return ordering() +
         direct(triangles * fill.entries, triangles * weight() * weight() * fill.flops);
}

double Costs::direct(double factor_entries, double flops) const {
  return price_of(prices_->factoring, sizes_) + weight() * factor_entries * prices_->factor_entry +
         flops * prices_->flop + std::cbrt(flops) * prices_->front;
}

double Costs::flops_within(double seconds) const { return seconds / prices_->flop; }

double Costs::least_saving() const { return prices_->least_saving; }

}  // namespace sparsa::detail
