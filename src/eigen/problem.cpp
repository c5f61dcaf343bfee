#include "eigen/problem.hpp"

#include <algorithm>
#include <numeric>
#include <sparsa/algebra.hpp>
#include <sparsa/blas.hpp>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "eigen/verify.hpp"
#include "solve/select/placement.hpp"

namespace sparsa::detail {
namespace {

/// The operators among the arguments, with their names.
std::vector<std::pair<const char*, const LinearOperator*>> operators_in(
    const MatrixOrOperator& a, const EigenOptions& options) {
  std::vector<std::pair<const char*, const LinearOperator*>> found{
      {"A", std::get_if<LinearOperator>(&a)},
      {"M", options.m ? std::get_if<LinearOperator>(&*options.m) : nullptr},
      {"inverse", options.inverse ? &*options.inverse : nullptr},
      {"preconditioner", std::get_if<LinearOperator>(&options.preconditioner)}};
  std::erase_if(found, [](const auto& named) { return named.second == nullptr; });
  return found;
}

Index checked_rows(const MatrixOrOperator& a, const EigenOptions& options) {
  const auto [rows, cols] = shape_in(a);
  if (rows != cols) fail("A must be square, but is ", shape_text(rows, cols));
  const auto check_shape = [&](const char* name, std::pair<Index, Index> shape) {
    if (shape == shape_in(a)) return;
    fail(name, " is ", shape_text(shape.first, shape.second), " but A is ",
         shape_text(shape_in(a).first, shape_in(a).second));
  };
  if (options.m) check_shape("M", shape_in(*options.m));
  for (const auto& [name, given] : operators_in(a, options)) check_shape(name, shape_in(*given));
  if (options.k < 1 || options.k > rows) {
    fail("k must be from 1 to ", rows, ", the number of rows, but is ", options.k);
  }
  return rows;
}

Which which_of(const EigenOptions& options, WhichWord word, bool hermitian) {
  if (hermitian && options.sigma && options.sigma->imag() != 0) {
    fail("sigma must be real, as the eigenvalues of a Hermitian matrix are");
  }
  using enum WhichWord;
  if (word == above || word == below) {
    if (!options.sigma) fail("which is \"", options.which, "\", but there is no sigma");
    return word == above ? Which::largest : Which::smallest;
  }
  if (word == smallest_imaginary || word == largest_imaginary) {
    if (hermitian) fail("which is \"", options.which, "\", but the values are real");
    return word == smallest_imaginary ? Which::smallest_imaginary : Which::largest_imaginary;
  }
  if (options.sigma && word == largest) {
    fail("which is \"largest\", but sigma asks for the nearest; for those over it, say \"above\"");
  }
  if (options.sigma || word == magnitude) return Which::magnitude;
  if (word == automatic) return hermitian ? Which::smallest : Which::magnitude;
  return word == smallest ? Which::smallest : Which::largest;
}

Dtype working_type(const MatrixOrOperator& a, const EigenOptions& options) {
  const bool complex = is_complex(dtype_in(a)) || (options.m && is_complex(dtype_in(*options.m))) ||
                       (options.sigma && options.sigma->imag() != 0);
  const Dtype dtype = complex ? Dtype::complex128 : Dtype::float64;
  for (const auto& [name, given] : operators_in(a, options)) {
    check_convertible(given->dtype(), dtype, name);
  }
  return dtype;
}

/// Returns whether it is positive definite, and throws if it is not even semidefinite. If cg
/// converges on a random right-hand side and meets no negative curvature, there is none. That takes
/// a few tens of steps on a mass matrix. If it needs more, the eigensolvers check for
/// indefiniteness as they run.
bool check_semidefinite(const EigenProblem& problem, const EigenOperand& m, const char* name) {
  const auto refuse = [&](const auto&... cause) {
    fail(name, " is not positive definite, nor semidefinite: ", cause...);
  };
  std::optional<Csr> matrix;
  bool has_empty_row = false;
  if (m.matrix() != nullptr) {
    matrix = *m.matrix();
    const auto centres = to_std_vector<Scalar>(diagonal(*matrix));
    if (!std::ranges::all_of(centres, [](Scalar d) { return d.real() > 0; })) {
      std::vector<double> fillers = m.row_norms();
      for (Index i = 0; i < problem.rows; ++i) {
        if (centres[i].real() <= 0 && fillers[i] > 1e-14 * m.rows().largest) {
          refuse("its diagonal entry in row ", i, " (from 0) is ", centres[i].real() / m.scale());
        }
        fillers[i] = centres[i].real() > 0 ? 0 : m.rows().largest;
      }
      if (m.rows().largest == 0) fail(name, " is not positive definite: it is zero");
      matrix = *matrix + diagonal_matrix(fillers, problem.dtype, problem.device);
      has_empty_row = true;
    }
  }
  const SolverOptions options{.method = "cg",
                              .preconditioner = matrix ? "jacobi" : "none",
                              .device = problem.device.name(),
                              .rtol = 1e-5,
                              .maxiter = 300,
                              .nullspace = "none",
                              .verify = "residual"};
  Solver solver = matrix ? Solver(*matrix, options) : Solver(m.as_operator(true), options);
  const auto failure = [&](View b) {
    try {
      solver.solve_into(b, b);
      return Reason::none;
    } catch (const ConvergenceError& error) {
      return reason_named(error.report().reason);
    }
  };
  const Block b(problem.device, problem.dtype, problem.rows);
  fill_hashed(b, -3);
  const Block in_range = m.times(b);
  const char* curvature = "it has a negative eigenvalue";
  if (!(dot(b, in_range).real() > 0)) refuse(curvature);
  const Reason first = failure(b);
  // A null vector looks like negative curvature too, unless the right-hand side has none of it.
  if (first == Reason::indefinite && failure(in_range) == Reason::indefinite) refuse(curvature);
  return first == Reason::none && !has_empty_row;
}

}  // namespace

Device working_device(const MatrixOrOperator& a, const EigenOptions& options) {
  const auto operators = operators_in(a, options);
  if (operators.empty()) {
    const Csr& matrix = std::get<Csr>(a);
    return device_for_solve(solves_in_eigenproblem * matrix.nnz(), matrix.device(), options.device);
  }
  const Device device =
      options.device == "auto" ? operators.front().second->device() : Device(options.device);
  for (const auto& [name, given] : operators) {
    if (given->device() == device) continue;
    fail(name, " is on ", given->device().name(), " but the work is on ", device.name());
  }
  return device;
}

void check_guess(const EigenOptions& options, Index rows, Dtype dtype) {
  if (!options.x0) return;
  if (options.x0->rows() != rows || options.x0->cols() == 0) {
    fail("x0 must have ", rows, " rows and some columns, but is ", shape_text(*options.x0));
  }
  check_convertible(options.x0->dtype(), dtype, "x0");
  if (!std::isfinite(nrm2(options.x0->to(Device())))) fail("x0 has a value that is not finite");
}

EigenProblem::EigenProblem(const MatrixOrOperator& given, const EigenOptions& options,
                           bool hermitian, const ArpackMode& mode)
    : options(options),
      stated(checked_options(options)),
      hermitian(hermitian),
      buckling(mode.buckling),
      rows(checked_rows(given, options)),
      k(options.k),
      device(working_device(given, options)),
      dtype(working_type(given, options)),
      home(device_in(given)),
      single(is_single(dtype_in(given))),
      rtol(options.rtol.value_or(single ? 1e-5 : 1e-8)),
      a(given, "A", device, dtype, hermitian),
      inverse(options.inverse ? &*options.inverse : nullptr),
      guess(options.x0 ? &*options.x0 : nullptr) {
  which = which_of(options, stated.which, hermitian);
  real = !is_complex(dtype);
  one_sided = !mode.wraps && (stated.which == WhichWord::above || stated.which == WhichWord::below);
  check_guess(options, rows, dtype);
  if (options.m) m.emplace(*options.m, "M", device, dtype, hermitian);
  if (options.sigma) sigma = *options.sigma * value_scale();
  if (mode.zero) zero = *mode.zero * value_scale();
  take_stock();
}

EigenProblem EigenProblem::with(const EigenOperand& other_a,
                                const std::optional<EigenOperand>& other_m) const {
  EigenProblem other = *this;
  other.a = other_a;
  other.m = other_m;
  other.inverse = nullptr;
  other.guess = nullptr;
  if (sigma) *other.sigma *= other.value_scale() / value_scale();
  if (zero) *other.zero *= other.value_scale() / value_scale();
  other.take_stock();
  return other;
}

void EigenProblem::take_stock() {
  if (buckling) check_semidefinite(*this, a, "A");
  definite = hermitian && !buckling && (!m || check_semidefinite(*this, *m, "M"));

  double typical = a.rows().typical;
  double least = a.rows().least;
  if (m) {
    // Look at all rows: a sample could miss a few point masses, which determine the wanted values.
    const bool whole = m->rows().spread() > 1e6;
    std::vector<double> ratios = whole ? a.row_norms() : a.rows().sample;
    const std::vector<double> masses = whole ? m->row_norms() : m->rows().sample;
    for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] /= masses[i];
    std::erase_if(ratios, [](double ratio) { return !(ratio > 0 && ratio < HUGE_VAL); });
    if (ratios.empty()) ratios = {typical / m->rows().largest};
    least = std::ranges::min(ratios);
    typical = std::min(low_mean(std::move(ratios)), whole ? 1e6 * least : HUGE_VAL);
  }
  typical_value = typical > 0 ? typical : 1;
  small_value = typical > 0 ? std::min(typical, 1e3 * least) : 1;
  units_.reset();
  if (one_sided) at_sigma = 1e-14 * std::max(std::abs(*sigma), small_value);
}

const std::pair<Csr, Csr>& EigenProblem::units() const {
  if (units_) return *units_;
  std::vector<double> roots = a.units();
  std::vector<double> reciprocals = m ? m->units() : std::vector(rows, 1.0);
  for (Index i = 0; i < rows; ++i) {
    roots[i] = std::sqrt(roots[i] + small_value * reciprocals[i]);
    reciprocals[i] = roots[i] > 0 ? 1 / roots[i] : 0;
  }
  return units_.emplace(diagonal_matrix(roots, dtype, device),
                        diagonal_matrix(reciprocals, dtype, device));
}

Block EigenProblem::mass_times(ConstView x) const { return m ? m->times(x) : packed_copy(x); }

double EigenProblem::leeway(Scalar value) const {
  return std::max(rtol * std::abs(value), rounding_share(*this) * small_value) / 10;
}

std::vector<Index> EigenProblem::wanted(const std::vector<Scalar>& values) const {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](Index i) { return one_sided && merit(values[i]) <= 0; });
  // From a distant sigma all distances round alike, so break ties by the component towards sigma.
  const Scalar heading = sigma && *sigma != 0.0 ? std::conj(*sigma) / std::abs(*sigma) : 0;
  std::ranges::stable_sort(order, std::greater(), [&](Index i) {
    return std::pair(merit(values[i]), (values[i] * heading).real());
  });
  order.resize(std::min<std::size_t>(order.size(), k));
  if (hermitian) std::ranges::stable_sort(order, {}, [&](Index i) { return values[i].real(); });
  return order;
}

Allowance Allowance::after(Index steps) const {
  Allowance rest = *this;
  if (rest.iterations) *rest.iterations -= steps;
  return rest;
}

Block columns_at(ConstView block, const std::vector<Index>& positions) {
  Block chosen(block.device, block.dtype, block.rows, std::ssize(positions));
  for (Index j = 0; j < chosen.view.cols; ++j) {
    copy_unchecked(block.columns(positions[j]), chosen.view.columns(j));
  }
  return chosen;
}

}  // namespace sparsa::detail
