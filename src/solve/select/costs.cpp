#include "solve/select/costs.hpp"

#include <algorithm>
#include <cmath>

#include "comm/halo.hpp"

namespace sparsa::detail {
namespace {

/// Seconds for each entry of a product with the matrix, and for each launch.
constexpr double cpu_entry = 0.8e-9;
constexpr double cpu_launch = 0.5e-6;
constexpr double gpu_entry = 5e-12;
constexpr double gpu_launch = 3e-6;
/// Seconds in a factorisation: for its launches, to order an entry of the matrix, to store and
/// solve with an entry of the factors, and for a floating-point operation.
struct FactorPrices {
  double launches;
  double ordered_entry;
  double factor_entry;
  double flop;
};
constexpr FactorPrices cpu_factors{0, 60e-9, 12e-9, 2e-11};
constexpr FactorPrices gpu_factors{15e-3, 10e-9, 0.3e-9, 5e-14};

/// The usual iterations with a multilevel preconditioner.
constexpr double multilevel_iterations = 50;

}  // namespace

Costs::Costs(const Matrix& a, Settings settings, const HaloPtr& halo)
    : rows_(static_cast<double>(sum_over(halo, a.rows()))),
      entries_(std::max(static_cast<double>(sum_over(halo, a.nnz())), rows_)),
      ranks_(halo ? std::max(halo->holders(), 1) : 1),
      settings_(std::move(settings)),
      on_gpu_(!a.device().is_cpu()),
      weight_(is_complex(a.dtype) ? 2 : 1) {}

double Costs::work(double products, double vectors, double launches) const {
  const double elements = weight_ * (products * entries_ + vectors * rows_ / 2);
  const double alone = on_gpu_ ? elements * gpu_entry + launches * gpu_launch
                               : elements * cpu_entry + launches * cpu_launch;
  return alone / ranks_;
}

double Costs::setup(const Choice& choice) const {
  const Profile profile = choice.node->profile();
  return work(profile.setup_products, 0, profile.setup_launches);
}

double Costs::iteration(const Choice& choice) const {
  const Profile profile = choice.node->profile();
  const MethodType& method = *choice.method;
  const double step = work(1 + profile.products, 12 + 3 * profile.products, 3 + profile.launches);
  const double vectors = method.extra_vectors != nullptr ? method.extra_vectors(settings_) : 0;
  return method.products * step + work(0, vectors, method.extra_launches);
}

double Costs::usual_iterations(const Choice& choice) const {
  const Profile profile = choice.node->profile();
  // On one level, iterations grow as the square root of the rows.
  const double steps =
      profile.multilevel ? multilevel_iterations : profile.slowness * (50 + std::sqrt(rows_));
  return choice.method->slowness * steps;
}

double Costs::direct_guess() const {
  const FactorPrices& price = on_gpu_ ? gpu_factors : cpu_factors;
  return price.launches + entries_ * price.ordered_entry +
         direct(4 * entries_, weight_ * weight_ * std::pow(entries_, 1.5));
}

double Costs::direct(double factor_entries, double flops) const {
  const FactorPrices& price = on_gpu_ ? gpu_factors : cpu_factors;
  return weight_ * factor_entries * price.factor_entry + flops * price.flop;
}

}  // namespace sparsa::detail
