// sparsa.h: eigenvalues and singular values.
#include <algorithm>
#include <array>
#include <sparsa/eigenvalues.hpp>

#include "capi/arguments.hpp"
#include "capi/operator.hpp"
#include "capi/report.hpp"
#include "core/message.hpp"
#include "dense/views.hpp"
#include "operator/matrix_or_operator.hpp"
#include "solve/options.hpp"

struct sparsa_eigen_options {
  sparsa::EigenOptions value;
};

using namespace sparsa;
using namespace sparsa::capi;

namespace {

/// The caller's arrays, checked before any work is done.
class Outputs {
 public:
  /// `rows` are those of `vectors` and of `right_vectors`.
  Outputs(sparsa_spectrum* spectrum, std::pair<Index, Index> rows, bool complex_values,
          bool complex_vectors)
      : spectrum_(sized(spectrum, "spectrum")), values_(to_view(spectrum_.values, "values")) {
    check_optional(spectrum_.report, "report");
    check(values_, "values", values_.rows, 1, complex_values);
    const auto block = [&](const sparsa_view* given, const char* name, Index height) {
      if (given == nullptr) return std::optional<View>();
      check(to_view(given, name), name, height, k(), complex_vectors);
      return std::optional(to_view(given, name));
    };
    vectors_ = block(spectrum_.vectors, "vectors", rows.first);
    right_vectors_ = block(spectrum_.right_vectors, "right_vectors", rows.second);
  }

  Index k() const { return values_.rows; }

  void fill(const Eigenpairs& found) { fill_common(found); }
  void fill(const SingularTriplets& found) {
    fill_common(found);
    if (right_vectors_) copy(found.right_vectors, right_vectors_->columns(0, spectrum_.count));
  }

 private:
  static void check(View view, const char* name, Index rows, Index cols, bool complex) {
    detail::check_output(view, name);
    detail::check_convertible(complex ? Dtype::complex128 : Dtype::float64, view.dtype,
                              "the result");
    if (view.rows == rows && view.cols == cols) return;
    detail::fail(name, " must be ", detail::shape_text(rows, cols), ", but is ",
                 detail::shape_text(view));
  }

  template <class Found>
  void fill_common(const Found& found) {
    const Index count = spectrum_.count = found.values.size();
    copy(found.values, values_.transposed().columns(0, count).transposed());
    if (vectors_) copy(found.vectors, vectors_->columns(0, count));
    if (spectrum_.residuals != nullptr) std::ranges::copy(found.residuals, spectrum_.residuals);
    fill_report(found.report, spectrum_.report, spectrum_.details);
  }

  sparsa_spectrum& spectrum_;
  View values_;
  std::optional<View> vectors_;
  std::optional<View> right_vectors_;
};

enum class Task { eigsh, eigs, svds };

void find(Task kind, const MatrixOrOperator& a, const sparsa_eigen_options* given,
          sparsa_spectrum* spectrum) {
  EigenOptions options = given != nullptr ? given->value : EigenOptions();
  const bool complex = kind == Task::eigs || is_complex(detail::dtype_in(a)) ||
                       (options.m && is_complex(detail::dtype_in(*options.m)));
  Outputs outputs(spectrum, detail::shape_in(a), kind == Task::eigs, complex);
  options.k = outputs.k();
  try {
    if (kind == Task::svds) return outputs.fill(svds(a, options));
    outputs.fill(kind == Task::eigs ? eigs(a, options) : eigsh(a, options));
  } catch (const EigenConvergenceError& error) {
    outputs.fill(error.result());
    throw;
  } catch (const SvdsConvergenceError& error) {
    outputs.fill(error.result());
    throw;
  }
}

}  // namespace

sparsa_status sparsa_eigen_options_create(sparsa_eigen_options** result) {
  return created(__func__, result, [] { return EigenOptions(); });
}

sparsa_status sparsa_eigen_options_set(sparsa_eigen_options* options, const char* name,
                                       const char* value) {
  return guarded(__func__, [&] {
    const std::string_view option = to_text(name, "name");
    if (option == "k") detail::fail("k is not set here: it is the length of values");
    object(options, "options").set(option, to_text(value, "value"));
  });
}

sparsa_status sparsa_eigen_options_set_csr(sparsa_eigen_options* options, const char* name,
                                           const sparsa_csr* given) {
  return guarded(__func__, [&] {
    auto& target = object(options, "options").m;
    detail::check_choice("matrix option", to_text(name, "name"), {"M"});
    target.reset();
    if (given != nullptr) target.emplace(given->value);
  });
}

sparsa_status sparsa_eigen_options_set_operator(sparsa_eigen_options* options, const char* name,
                                                const sparsa_operator* given) {
  return guarded(__func__, [&] {
    EigenOptions& target = object(options, "options");
    const std::size_t place = detail::check_choice("operator option", to_text(name, "name"),
                                                   {"M", "inverse", "preconditioner"});
    const auto assign = [&](auto& field, const auto& otherwise) {
      field = otherwise;
      if (given != nullptr) field = given->value;
    };
    if (place == 0) assign(target.m, std::nullopt);
    if (place == 1) assign(target.inverse, std::nullopt);
    if (place == 2) assign(target.preconditioner, "auto");
  });
}

sparsa_status sparsa_eigen_options_set_array(sparsa_eigen_options* options, const char* name,
                                             const sparsa_view* array) {
  return guarded(__func__, [&] {
    EigenOptions& target = object(options, "options");
    const std::array fields{&target.x0, &target.near_nullspace, &target.coordinates};
    const std::size_t place = detail::check_choice("array option", to_text(name, "name"),
                                                   {"x0", "near_nullspace", "coordinates"});
    *fields.at(place) =
        array != nullptr ? std::optional<Dense>(to_view(array, "array")) : std::nullopt;
  });
}

sparsa_status sparsa_eigen_options_set_callback(sparsa_eigen_options* options,
                                                sparsa_callback callback, void* context) {
  return guarded(__func__,
                 [&] { object(options, "options").callback = calling(callback, context); });
}

sparsa_status sparsa_eigen_options_free(sparsa_eigen_options* options) { return freed(options); }

sparsa_status sparsa_csr_eigsh(const sparsa_csr* a, const sparsa_eigen_options* options,
                               sparsa_spectrum* spectrum) {
  return guarded(__func__, [&] { find(Task::eigsh, object(a, "a"), options, spectrum); });
}

sparsa_status sparsa_operator_eigsh(const sparsa_operator* a, const sparsa_eigen_options* options,
                                    sparsa_spectrum* spectrum) {
  return guarded(__func__, [&] { find(Task::eigsh, object(a, "a"), options, spectrum); });
}

sparsa_status sparsa_csr_eigs(const sparsa_csr* a, const sparsa_eigen_options* options,
                              sparsa_spectrum* spectrum) {
  return guarded(__func__, [&] { find(Task::eigs, object(a, "a"), options, spectrum); });
}

sparsa_status sparsa_operator_eigs(const sparsa_operator* a, const sparsa_eigen_options* options,
                                   sparsa_spectrum* spectrum) {
  return guarded(__func__, [&] { find(Task::eigs, object(a, "a"), options, spectrum); });
}

sparsa_status sparsa_csr_svds(const sparsa_csr* a, const sparsa_eigen_options* options,
                              sparsa_spectrum* spectrum) {
  return guarded(__func__, [&] { find(Task::svds, object(a, "a"), options, spectrum); });
}

sparsa_status sparsa_operator_svds(const sparsa_operator* a, const sparsa_eigen_options* options,
                                   sparsa_spectrum* spectrum) {
  return guarded(__func__, [&] { find(Task::svds, object(a, "a"), options, spectrum); });
}
