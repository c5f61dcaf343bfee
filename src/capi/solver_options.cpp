// sparsa.h: a solver's options.
#include "capi/solver_options.hpp"

#include "capi/arguments.hpp"
#include "capi/operator.hpp"
#include "capi/report.hpp"
#include "solve/options.hpp"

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
    sparsa::detail::check_choice("array option", option,
                                 {"nullspace", "near_nullspace", "coordinates"});
    std::optional<sparsa::Dense> copy;
    if (array != nullptr) copy.emplace(to_view(array, "array"));
    if (option != "nullspace") {
      (option == "coordinates" ? target.coordinates : target.near_nullspace) = std::move(copy);
    } else if (copy) {
      target.nullspace = std::move(*copy);
    } else {
      target.nullspace = "auto";
    }
  });
}

sparsa_status sparsa_solver_options_set_operator(sparsa_solver_options* options, const char* name,
                                                 const sparsa_operator* given) {
  return guarded(__func__, [&] {
    auto& preconditioner = object(options, "options").preconditioner;
    sparsa::detail::check_choice("operator option", to_text(name, "name"), {"preconditioner"});
    if (given != nullptr) {
      preconditioner = given->value;
    } else {
      preconditioner = "auto";
    }
  });
}

sparsa_status sparsa_solver_options_set_callback(sparsa_solver_options* options,
                                                 sparsa_callback callback, void* context) {
  return guarded(__func__,
                 [&] { object(options, "options").callback = calling(callback, context); });
}

sparsa_status sparsa_solver_options_free(sparsa_solver_options* options) { return freed(options); }
