#include "eigen/options.hpp"

#include <algorithm>
#include <array>

#include "solve/options.hpp"

namespace sparsa {
namespace detail {
namespace {

using Kind = Parameter::Kind;

// Its range depends on the matrix.
constinit const Parameter k_option{.name = "k", .kind = Kind::integer, .least = -HUGE_VAL};
constinit const Parameter which_option{"which",
                                       Kind::word,
                                       {"auto", "smallest", "largest", "magnitude", "above",
                                        "below", "smallest_imaginary", "largest_imaginary"}};
constinit const Parameter sigma_option{"sigma", Kind::word};
constinit const Parameter eigen_method_option{
    "method", Kind::word, {"auto", "dense", "krylov", "shift_invert", "lobpcg"}};
constinit const Parameter basis_option{
    .name = "basis", .kind = Kind::integer, .complaint = "must not be negative, but is"};

/// "1.5", "2j" or "1.5-2e-3j".
Scalar parse_scalar(std::string_view name, std::string_view text) {
  if (!text.ends_with('j')) return parse_real(name, text);
  text.remove_suffix(1);
  std::size_t sign = text.find_last_of("+-");
  while (sign != text.npos && sign > 0 && (text[sign - 1] == 'e' || text[sign - 1] == 'E')) {
    sign = text.find_last_of("+-", sign - 1);
  }
  if (sign == text.npos || sign == 0) return {0, parse_real(name, text)};
  return {parse_real(name, text.substr(0, sign)), parse_real(name, text.substr(sign))};
}

Scalar checked_sigma(Scalar sigma) {
  if (!std::isfinite(std::abs(sigma))) fail("sigma must be finite");
  return sigma;
}

/// Words from elsewhere, for which the nearest spelling would be no help.
void refuse_foreign_word(const Parameter& parameter, std::string_view word) {
  const auto refuse = [&](const Parameter& of, const Words& foreign, const auto&... hint) {
    if (&of != &parameter || std::ranges::count(foreign, word) == 0) return;
    fail("unknown ", of.name, " \"", word, "\": ", hint...);
  };
  const char* arpack = "for that code of ARPACK's, give ";
  refuse(which_option, {"nearest"}, "sigma alone asks for the nearest");
  refuse(which_option, {"SA", "SR"}, arpack, "\"smallest\"");
  refuse(which_option, {"LA", "LR"}, arpack, "\"largest\"");
  refuse(which_option, {"LM"}, arpack, "\"magnitude\", or \"largest\" for svds");
  refuse(which_option, {"SM"}, arpack, "a sigma of 0, or \"smallest\" for svds");
  refuse(eigen_method_option, {"lanczos", "arnoldi"}, "\"krylov\" is Lanczos or Arnoldi, as fits");
}

}  // namespace

OptionTable<EigenOptions> eigen_options() {
  static constexpr auto table = std::to_array<Option<EigenOptions>>({
      {&k_option, &EigenOptions::k},
      {&which_option, &EigenOptions::which},
      {&sigma_option, &EigenOptions::sigma},
      {&eigen_method_option, &EigenOptions::method},
      {&device_parameter, &EigenOptions::device},
      {&rtol_parameter, &EigenOptions::rtol},
      {&maxiter_parameter, &EigenOptions::maxiter},
      {&basis_option, &EigenOptions::basis},
      {&time_limit_parameter, &EigenOptions::time_limit},
      {&preconditioner_option, &EigenOptions::preconditioner},
  });
  return table;
}

ReadEigenOptions checked_options(const EigenOptions& options) {
  refuse_foreign_word(which_option, options.which);
  refuse_foreign_word(eigen_method_option, options.method);
  const Settings settings = read_options(eigen_options(), options);
  checked_sigma(options.sigma.value_or(0));
  const auto node =
      ReadOptions(SolverOptions{.preconditioner = options.preconditioner}).preconditioner;
  return {settings.get<WhichWord>(which_option), settings.get<EigenMethodWord>(eigen_method_option),
          node ? node->type : nullptr};
}

}  // namespace detail

void EigenOptions::set(std::string_view name, std::string_view value) {
  using namespace detail;
  const Option<EigenOptions>& option = find_option(eigen_options(), name);
  refuse_foreign_word(*option.parameter, value);
  if (option.parameter == &sigma_option) {
    sigma = checked_sigma(parse_scalar(name, value));
  } else {
    option.set(*this, accepted_text(*option.parameter, value));
  }
}

}  // namespace sparsa
