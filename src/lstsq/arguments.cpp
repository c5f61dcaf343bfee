#include "lstsq/arguments.hpp"

#include <array>

#include "analysis/finite_copy.hpp"
#include "core/message.hpp"
#include "operator/matrix_or_operator.hpp"
#include "solve/fused_operator.hpp"
#include "solve/options.hpp"

namespace sparsa {

using namespace detail;

namespace {

constinit const Parameter lstsq_method_option{"method", Parameter::Kind::word, {"lsmr", "lsqr"}};
constinit const Parameter damp_option = not_negative("damp");
constinit const Parameter scaling_option{
    "scaling", Parameter::Kind::word, {"auto", "columns", "none"}};

}  // namespace

OptionTable<LstsqOptions> detail::lstsq_options() {
  static constexpr auto table = std::to_array<Option<LstsqOptions>>({
      {&lstsq_method_option, &LstsqOptions::method},
      {&damp_option, &LstsqOptions::damp},
      {&scaling_option, &LstsqOptions::scaling},
      {&device_parameter, &LstsqOptions::device},
      {&rtol_parameter, &LstsqOptions::rtol},
      {&maxiter_parameter, &LstsqOptions::maxiter},
  });
  return table;
}

void LstsqOptions::set(std::string_view name, std::string_view value) {
  const Option<LstsqOptions>& option = find_option(lstsq_options(), name);
  option.set(*this, accepted_text(*option.parameter, value));
}

ReadLstsqOptions detail::checked_options(const LstsqOptions& options) {
  const Settings settings = read_options(lstsq_options(), options);
  return {settings.get<LstsqMethod>(lstsq_method_option),
          settings.get<LstsqScaling>(scaling_option), options.damp, options.rtol, options.maxiter};
}

MatrixOrOperator detail::checked_problem(const MatrixOrOperator& a, ConstView b, View x,
                                         std::optional<ConstView> x0, const std::string& device) {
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
  return placed(a, device, x.dtype);
}

}  // namespace sparsa
