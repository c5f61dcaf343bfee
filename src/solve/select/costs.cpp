#include "solve/select/costs.hpp"

#include <algorithm>
#include <cmath>

namespace sparsa::detail {
namespace {

/// For an entry of a product with the matrix, and for a launch.
constexpr double cpu_entry = 0.8e-9;
constexpr double cpu_launch = 0.5e-6;
constexpr double gpu_entry = 5e-12;
constexpr double gpu_launch = 3e-6;
/// A factorisation's, on the host: to order an entry of the matrix, to store and solve with one of
/// the factors, and for a floating-point operation.
constexpr double ordered_entry = 60e-9;
constexpr double factor_entry = 15e-9;
constexpr double flop = 0.4e-9;

/// An application, and the set-up, in products with the matrix and in launches.
struct Demand {
  double products;
  double launches;
  double setup_products;
  double setup_launches;
};

Demand demand_of(const std::string& preconditioner) {
  if (preconditioner == "amg") return {5, 30, 100, 1000};
  if (preconditioner == "ilu" || preconditioner == "ic") return {2.5, 30, 40, 300};
  if (preconditioner == "chebyshev" || preconditioner == "operator") return {4, 5, 20, 60};
  return {0, 0, 2, 10};
}

}  // namespace

Costs::Costs(const Matrix& a, Index restart, const HaloPtr& halo)
    : rows_(static_cast<double>(sum_over(halo, a.rows()))),
      entries_(std::max(static_cast<double>(sum_over(halo, a.nnz())), rows_)),
      restart_(static_cast<double>(restart)),
      on_gpu_(!a.device().is_cpu()),
      weight_(is_complex(a.dtype) ? 2 : 1) {}

double Costs::work(double products, double vectors, double launches) const {
  const double elements = weight_ * (products * entries_ + vectors * rows_ / 2);
  return on_gpu_ ? elements * gpu_entry + launches * gpu_launch
                 : elements * cpu_entry + launches * cpu_launch;
}

double Costs::setup(const Choice& choice) const {
  const Demand demand = demand_of(choice.preconditioner);
  return work(demand.setup_products, 0, demand.setup_launches);
}

double Costs::iteration(const Choice& choice) const {
  const Demand demand = demand_of(choice.preconditioner);
  const double step = work(1 + demand.products, 12 + 3 * demand.products, 3 + demand.launches);
  if (choice.method == "bicgstab") return 2 * step;
  return choice.method == "gmres" ? step + work(0, 1.5 * restart_, 3) : step;
}

double Costs::usual_iterations(const Choice& choice) const {
  // Without coarser levels, news must cross the mesh.
  const double crossing = 50 + std::sqrt(rows_);
  const double steps = choice.preconditioner == "amg"   ? 50
                       : choice.preconditioner == "ilu" ? crossing
                                                        : 3 * crossing;
  return choice.method == "gmres" ? 4 * steps : steps;
}

double Costs::direct_guess() const {
  return entries_ * ordered_entry +
         direct(4 * entries_, weight_ * weight_ * std::pow(entries_, 1.5));
}

double Costs::direct(double factor_entries, double flops) const {
  return weight_ * factor_entries * factor_entry + flops * flop;
}

}  // namespace sparsa::detail
