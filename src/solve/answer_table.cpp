#include "solve/answer_table.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <complex>

#include "device/dispatch.hpp"
#include "solve/kernels/warm_start.hpp"

namespace sparsa::detail {
namespace {

using kernels::kept_answers;

/// As ProjectOnAnswers leaves them: the real parts, and then the imaginary ones.
constexpr int galerkin_parts = kept_answers * (kept_answers + 1);
using GalerkinSums = std::array<double, std::size_t{2} * galerkin_parts>;
using AnswerWeights = Eigen::Matrix<std::complex<double>, kept_answers, 1>;

/// Answers that depend on the others get no weight, nor do those that the table lacks.
AnswerWeights solve_galerkin(const GalerkinSums& sums) {
  // Under this, a pivot of the equations with a unit diagonal is mostly rounding.
  constexpr double least_pivot = 1e-13;
  const auto sum = [&](int column, int which) {
    const int at = column * (kept_answers + 1) + which;
    return std::complex(sums.at(at), sums.at(galerkin_parts + at));
  };
  if (!std::ranges::all_of(sums, [](double each) { return std::isfinite(each); })) {
    return AnswerWeights::Zero();
  }
  AnswerWeights units;
  for (int j = 0; j < kept_answers; ++j) {
    units[j] = sum(j, j) != 0.0 ? 1 / std::sqrt(std::abs(sum(j, j))) : 0;
  }
  Eigen::Matrix<std::complex<double>, kept_answers, kept_answers> left;
  AnswerWeights right;
  for (int j = 0; j < kept_answers; ++j) {
    for (int i = 0; i < kept_answers; ++i) left(i, j) = units[i] * sum(j, i) * units[j];
    right[j] = units[j] * sum(j, kept_answers);
  }
  auto factors = left.fullPivLu();
  factors.setThreshold(least_pivot);
  const AnswerWeights scaled = factors.solve(right);
  return scaled.cwiseProduct(units);
}

}  // namespace

AnswerTable::AnswerTable(const Matrix& a)
    : table_(a.device(), bytes_for(a), 1), sums_(Buffer::of<GalerkinSums>(a.device(), 1)) {}

Index AnswerTable::bytes_for(const Matrix& a) { return a.cols() * kept_answers * size_of(a.dtype); }

double AnswerTable::record(const Verifier& verifier, int column, double scale) {
  const Analysis& analysis = verifier.analysis();
  const ConstView x = verifier.x();
  const double squares = with_scalar(x.dtype, [&]<class T>(T) {
    const kernels::RecordAnswer<T> add{analysis.kinds.as<kernels::RowKind>(),
                                       analysis.weights.as<double>(),
                                       elements<T>(x) + column,
                                       static_cast<int>(x.cols),
                                       scale,
                                       held_,
                                       table_.as<T>()};
    return reduce(x.device, {x.rows}, add).value[0];
  });
  held_ = std::min(held_ + 1, kept_answers);
  return std::sqrt(sum_over(analysis.halo, squares));
}

void AnswerTable::project(const Verifier& verifier, int column, double scale, View guess) const {
  const Matrix& a = verifier.matrix();
  const HaloPtr& halo = verifier.analysis().halo;
  share(halo, table_, kept_answers * size_of(a.dtype));
  with_scalar(a.dtype, [&]<class T>(T) {
    constexpr int parts = kernels::complex_type<T> ? 2 : 1;
    const auto* r = elements<kernels::Wide<T>>(verifier.scaled_residual()) + column;
    const auto stride = static_cast<int>(guess.cols);
    GalerkinSums sums{};
    if (a.device().is_cpu()) {
      // A thread takes a whole row of the table, in vector instructions.
      const kernels::ProjectOnAnswers<T, kept_answers> sum{a.ref<T>(), table_.as<T>(), r, stride,
                                                           scale};
      cpu::sweep(a.pattern->row_extent(parts), sum, sums.data());
    } else if (a.rows() > 0) {
      Extent extent = a.pattern->row_extent(parts * kept_answers);
      // The table's columns already give each row several threads.
      extent.lanes = std::max(1, extent.lanes / kept_answers);
      const kernels::ProjectOnAnswers<T, 1> sum{a.ref<T>(), table_.as<T>(), r, stride, scale};
      sweep_into(a.device(), extent, sum, sums_.as<double>());
      copy_bytes(sums.data(), Device(), sums_.as(), a.device(), sizeof(sums) / 2 * parts);
    }
    combine(halo, sums.data(), std::ssize(sums), std::ssize(sums));

    const AnswerWeights weights = solve_galerkin(sums);
    kernels::CombineAnswers<T> add{table_.as<T>(),
                                   elements<T>(verifier.x()) + column,
                                   elements<T>(guess) + column,
                                   stride,
                                   {}};
    for (int j = 0; j < kept_answers; ++j) {
      add.weights[j] = kernels::convert<kernels::Wide<T>>(
          kernels::Complex<double>{weights[j].real(), weights[j].imag()});
    }
    map(a.device(), a.rows(), add);
  });
}

}  // namespace sparsa::detail
