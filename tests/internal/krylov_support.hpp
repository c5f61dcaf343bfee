// Running a Krylov method by itself, on operators that a test makes.
#pragma once

#include <functional>

#include "krylov/iteration.hpp"
#include "krylov/method_type.hpp"
#include "operator/matrix_operator.hpp"
#include "sparse/sparse_data.hpp"
#include "support/reference.hpp"

namespace support {

using sparsa::Device;
using sparsa::Dtype;
using sparsa::Index;
using sparsa::kernels::Stop;

/// The diagonal matrix of these values.
inline Model diagonal_model(const Values& values) {
  Model model{std::ssize(values), std::ssize(values)};
  for (Index i = 0; i < model.rows; ++i) model.add(i, i, values[i]);
  return model;
}

inline Values inverse_diagonal(const Model& model) {
  Values diagonal(model.rows);
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    if (model.row_indices[k] == model.col_indices[k]) {
      diagonal[model.row_indices[k]] += model.values[k];
    }
  }
  for (sparsa::Scalar& value : diagonal) value = 1.0 / value;
  return diagonal;
}

inline Values column_of(const Values& block, int column, int columns) {
  Values values;
  for (std::size_t i = column; i < block.size(); i += columns) values.push_back(block[i]);
  return values;
}

/// A model as an operator. If it is not recordable it works on the host, as a user's might.
class ModelOperator final : public sparsa::detail::Operator {
 public:
  enum Kind { recorded, on_host, diagonal_on_the_fly };

  ModelOperator(const Model& model, Dtype dtype, Device device, Kind kind = recorded)
      : kind_(kind),
        reference_(model),
        matrix_(sparsa::detail::SpmvPlan(sparsa::detail::matrix_of(model.csr(dtype, device)))),
        elements_(make_vector(model.values, dtype, device)) {}

  void reserve(int columns) override { matrix_.reserve(columns); }
  bool capturable() const override { return kind_ != on_host; }
  const void* diagonal() const override {
    return kind_ == diagonal_on_the_fly ? sparsa::ConstView(elements_).data : nullptr;
  }

  void apply(sparsa::ConstView x, sparsa::View y) override {
    if (kind_ != on_host) return matrix_.apply(x, y);
    for (Index c = 0; c < x.cols; ++c) {
      const Values input = values_of(x.columns(c));
      Values output = reference_.times(input);
      if (after) after(input, output);
      sparsa::detail::copy_unchecked(make_vector(output, y.dtype, y.device), y.columns(c));
    }
  }

  /// On the host, it sees each column's product.
  std::function<void(const Values& input, Values& output)> after;

 private:
  Kind kind_;
  Reference reference_;
  sparsa::detail::MatrixOperator matrix_;
  sparsa::Vector elements_;
};

struct Trial {
  sparsa::detail::MethodFactory method;
  sparsa::detail::Operator* preconditioner = nullptr;
  Index restart = 30;
  Index limit = 2000;
  double rtol = 0;
  int columns = 1;
  sparsa::detail::Reducer reducer = {};
  std::optional<int> deflation = std::nullopt;

  sparsa::detail::Settings settings() const {
    sparsa::detail::Settings made;
    made.set(sparsa::detail::restart_parameter, static_cast<double>(restart));
    if (deflation) made.set(sparsa::detail::deflation_parameter, *deflation);
    return made;
  }
};

/// One Iteration, for any number of right-hand sides in turn. A column of zeros takes no part.
class TrialRunner {
 public:
  TrialRunner(sparsa::detail::Operator& a, Index rows, Dtype dtype, Device device, Trial trial)
      : trial_(std::move(trial)),
        r_(device, dtype, rows, trial_.columns),
        x_(device, dtype, rows, trial_.columns),
        iteration_({trial_.method, a, trial_.preconditioner, 1, trial_.reducer, trial_.settings()},
                   r_, x_) {}

  /// Returns x, row by row as b is.
  Values solve(
      const Values& b, const std::function<bool()>& keep_going = [] { return true; }) {
    const sparsa::View r = r_;
    sparsa::detail::copy_unchecked(make_dense(r.rows, r.cols, b, r.dtype, r.device), r);
    runs.clear();
    for (int c = 0; c < trial_.columns; ++c) {
      const double norm = reference::norm(column_of(b, c, trial_.columns));
      runs.push_back(
          {norm > 0 ? Stop::running : Stop::idle, 0, trial_.limit, norm, trial_.rtol * norm, {}});
    }
    iteration_.run(runs, keep_going);
    return values_of(x_);
  }

  std::vector<sparsa::detail::ColumnRun> runs;

 private:
  Trial trial_;
  sparsa::detail::Block r_;
  sparsa::detail::Block x_;
  sparsa::detail::Iteration iteration_;
};

/// What one run leaves: x, and the first column's account.
struct Ran : sparsa::detail::ColumnRun {
  Values x;
};

inline Ran run_method(const Model& model, const Values& b, Dtype dtype, Device device,
                      const Trial& trial) {
  ModelOperator a(model, dtype, device);
  TrialRunner runner(a, model.rows, dtype, device, trial);
  Values x = runner.solve(b);
  return {runner.runs[0], std::move(x)};
}

inline double reachable(Dtype dtype) { return is_single(dtype) ? 1e-4 : 1e-10; }

}  // namespace support
