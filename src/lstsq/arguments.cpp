#include "lstsq/arguments.hpp"

#include "analysis/finite_copy.hpp"
#include "core/message.hpp"
#include "operator/matrix_or_operator.hpp"
#include "solve/fused_operator.hpp"
#include "solve/options.hpp"

namespace sparsa {

using namespace detail;

namespace {

void check_values(const LstsqOptions& options) {
  check_choice("method", options.method, {"lsmr", "lsqr"});
  check_choice("scaling", options.scaling, {"auto", "columns", "none"});
  if (!std::isfinite(options.damp) || options.damp < 0) {
    fail("damp must be a finite number that is not negative, not ", options.damp);
  }
  check_options({.rtol = options.rtol, .maxiter = options.maxiter});
}

}  // namespace

void LstsqOptions::set(std::string_view name, std::string_view value) {
  check_choice("option", name, {"method", "damp", "scaling", "device", "rtol", "maxiter"});
  LstsqOptions changed = *this;
  if (name == "method") changed.method = value;
  if (name == "damp") changed.damp = parse_real(name, value);
  if (name == "scaling") changed.scaling = value;
  if (name == "device") changed.device = value == "auto" ? "auto" : Device(value).name();
  if (name == "rtol") changed.rtol = parse_real(name, value);
  if (name == "maxiter") changed.maxiter = parse_integer(name, value);
  check_values(changed);
  *this = std::move(changed);
}

MatrixOrOperator detail::checked_problem(const MatrixOrOperator& a, ConstView b, View x,
                                         std::optional<ConstView> x0, const LstsqOptions& options) {
  check_values(options);
  const auto [rows, cols] = shape_in(a);
  check_output(x, "x");
  check_scalar_type(x.dtype, "x");
  const auto check_block = [&](ConstView view, const char* name, Index wanted) {
    check_view(view, name);
    check_convertible(view.dtype, x.dtype, name);
    if (view.rows == wanted && view.cols == b.cols) return;
    fail(name, " is ", shape_text(view), ", but must be ", shape_text(wanted, b.cols),
         " since A is ", shape_text(shape_in(a).first, shape_in(a).second));
  };
  check_block(b, "b", rows);
  check_block(x, "x", cols);
  if (x0) check_block(*x0, "x0", cols);
  require_finite(b, "b");
  if (x0) require_finite(*x0, "x0");
  return placed(a, options.device, x.dtype);
}

}  // namespace sparsa
