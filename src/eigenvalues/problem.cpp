#include "eigenvalues/problem.hpp"

#include <algorithm>
#include <numeric>
#include <sparsa/algebra.hpp>
#include <sparsa/blas.hpp>

#include "device/dispatch.hpp"
#include "device/message.hpp"
#include "solve/placement.hpp"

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
  check_options(options);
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

Which which_of(const EigenOptions& options, bool hermitian, Which usual) {
  if (hermitian && options.sigma && options.sigma->imag() != 0) {
    fail("sigma must be real, as the eigenvalues of a Hermitian matrix are");
  }
  const std::string& name = options.which;
  if (name == "above" || name == "below") {
    if (!options.sigma) fail("which is \"", name, "\", but there is no sigma");
    return name == "above" ? Which::largest : Which::smallest;
  }
  if (options.sigma && name == "largest") {
    fail("which is \"largest\", but sigma asks for the nearest; for those over it, say \"above\"");
  }
  if (options.sigma && !name.ends_with("imaginary")) return Which::magnitude;
  if (name == "auto") return usual;
  if (name == "smallest") return Which::smallest;
  if (name == "largest") return Which::largest;
  if (name == "magnitude") return Which::magnitude;
  if (hermitian) fail("which is \"", name, "\", but the values are real");
  return name == "smallest_imaginary" ? Which::smallest_imaginary : Which::largest_imaginary;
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

/// If cg converges on a random right-hand side and meets no negative curvature, there is none. It
/// takes a few tens of steps on a mass matrix. Where it needs more, the methods keep watch.
void check_definite(const EigenProblem& problem) {
  const EigenOperand& m = *problem.m;
  if (const Csr* matrix = m.matrix()) {
    const auto centres = to_std_vector<Scalar>(diagonal(*matrix));
    const auto bad = std::ranges::find_if(centres, [](Scalar d) { return !(d.real() > 0); });
    if (bad != centres.end()) {
      fail("M is not positive definite: its diagonal entry in row ", bad - centres.begin(),
           " (from 0) is ", bad->real() / m.scale());
    }
  }
  const Block b(problem.device, problem.dtype, problem.rows);
  fill_hashed(b, -3);
  const auto refuse = [] { fail("M is not positive definite: <x, M x> <= 0 for some x"); };
  if (m.matrix() == nullptr && !(dot(b, m.times(b)).real() > 0)) refuse();
  const SolverOptions options{.method = "cg",
                              .preconditioner = m.matrix() != nullptr ? "jacobi" : "none",
                              .device = problem.device.name(),
                              .rtol = 1e-5,
                              .maxiter = 300,
                              .nullspace = "none"};
  Solver solver =
      m.matrix() != nullptr ? Solver(*m.matrix(), options) : Solver(m.as_operator(true), options);
  try {
    solver.solve_into(b, b);
  } catch (const ConvergenceError& error) {
    if (error.report().reason == "indefinite") refuse();
  }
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
                           bool hermitian, Which usual)
    : options(options),
      hermitian(hermitian),
      rows(checked_rows(given, options)),
      k(options.k),
      which(which_of(options, hermitian, usual)),
      device(working_device(given, options)),
      dtype(working_type(given, options)),
      home(device_in(given)),
      single(is_single(dtype_in(given))),
      rtol(options.rtol.value_or(single ? 1e-5 : 1e-8)),
      a(given, "A", device, dtype, hermitian) {
  check_guess(options, rows, dtype);
  if (options.m) m.emplace(*options.m, "M", device, dtype, hermitian);
  if (m && hermitian) check_definite(*this);
  if (options.sigma) sigma = *options.sigma * value_scale();
}

bool EigenProblem::coarse() const {
  return a.coarse() || (m && m->coarse()) ||
         (options.inverse && is_single(options.inverse->dtype()));
}

Block EigenProblem::mass_times(ConstView x) const { return m ? m->times(x) : packed_copy(x); }

double EigenProblem::merit(Scalar value) const {
  if (sigma && value == *sigma) return HUGE_VAL;
  if (sigma) value = 1.0 / (value - *sigma);
  const double imaginary = is_complex(dtype) ? value.imag() : std::abs(value.imag());
  switch (which) {
    case Which::smallest: return -value.real();
    case Which::largest: return value.real();
    case Which::smallest_imaginary: return -imaginary;
    case Which::largest_imaginary: return imaginary;
    default: return std::abs(value);
  }
}

std::vector<Index> EigenProblem::wanted(const std::vector<Scalar>& values) const {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  // From a distant sigma all look equally near, but the nearest lie furthest towards it.
  const Scalar heading = sigma && *sigma != 0.0 ? std::conj(*sigma) / std::abs(*sigma) : 0;
  std::ranges::stable_sort(order, std::greater(), [&](Index i) {
    return std::pair(merit(values[i]), (values[i] * heading).real());
  });
  order.resize(std::min<std::size_t>(order.size(), k));
  if (hermitian) std::ranges::stable_sort(order, {}, [&](Index i) { return values[i].real(); });
  return order;
}

Block columns_at(ConstView block, const std::vector<Index>& positions) {
  Block chosen(block.device, block.dtype, block.rows, std::ssize(positions));
  for (Index j = 0; j < chosen.view.cols; ++j) {
    copy_unchecked(block.columns(positions[j]), chosen.view.columns(j));
  }
  return chosen;
}

}  // namespace sparsa::detail
