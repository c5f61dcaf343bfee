// sparsa.h: a solver's options.
#include "capi/solver_options.hpp"

#include "capi/arguments.hpp"
#include "capi/operator.hpp"
#include "capi/report.hpp"
#include "solve/set_options.hpp"

using namespace sparsa::capi;

sparsa_status sparsa_solver_options_create(sparsa_solver_options** result) {
  return created(__func__, result, [] { return sparsa::SolverOptions(); });
}

sparsa_status sparsa_solver_options_set(sparsa_solver_options* options, const char* name,
                                        const char* value) {
  return guarded(__func__, [&] {
    object(options, "options").set(to_text(name, "name"), to_text(value, "value"));
  });
}

sparsa_status sparsa_solver_options_set_array(sparsa_solver_options* options, const char* name,
                                              const sparsa_view* array) {
  return guarded(__func__, [&] {
    sparsa::SolverOptions& target = object(options, "options");
    const std::string_view option = to_text(name, "name");
    sparsa::detail::set_array(
        target, option,
        array != nullptr ? std::optional<sparsa::Dense>(to_view(array, "array")) : std::nullopt);
  });
}

sparsa_status sparsa_solver_options_set_csr(sparsa_solver_options* options, const char* name,
                                            const sparsa_csr* given) {
  return guarded(__func__, [&] {
    sparsa::SolverOptions& target = object(options, "options");
    const std::string_view option = to_text(name, "name");
    sparsa::detail::set_matrix(target, option,
                               given != nullptr ? std::optional(given->value) : std::nullopt);
  });
}

sparsa_status sparsa_solver_options_set_operator(sparsa_solver_options* options, const char* name,
                                                 const sparsa_operator* given) {
  return guarded(__func__, [&] {
    sparsa::SolverOptions& target = object(options, "options");
    const std::string_view option = to_text(name, "name");
    sparsa::detail::set_operator(target, option,
                                 given != nullptr ? std::optional(given->value) : std::nullopt);
  });
}

sparsa_status sparsa_solver_options_set_callback(sparsa_solver_options* options,
                                                 sparsa_callback callback, void* context) {
  return guarded(__func__,
                 [&] { object(options, "options").callback = calling(callback, context); });
}

sparsa_status sparsa_solver_options_free(sparsa_solver_options* options) { return freed(options); }
