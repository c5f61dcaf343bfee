// eigsh, eigs and svds by each method, against Eigen's dense solver and closed forms.
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numbers>

#include "support/reference.hpp"

using namespace sparsa;
using namespace support;

namespace {

/// Small, as Eigen is not optimised here. A basis of 12 makes the searches restart all the same.
constexpr Index size = 32;
constexpr Index basis = 12;

/// Of the matrix that `apply` stands for. One solver serves all cases, as each is slow to compile.
Values spectrum(const std::function<Values(const Values&)>& apply) {
  Eigen::MatrixXcd a(size, size);
  for (Index j = 0; j < size; ++j) {
    Values unit(size);
    unit[j] = 1;
    std::ranges::copy(apply(unit), &a(0, j));
  }
  const Eigen::ComplexSchur<Eigen::MatrixXcd> schur(a, false);
  Values values;
  for (Index j = 0; j < size; ++j) values.push_back(schur.matrixT()(j, j));
  return values;
}

Values spectrum(const Model& a, const Model& m) {
  return spectrum(
      [a = Reference(a), m = Reference(m)](const Values& x) { return m.solve(a.times(x)); });
}

using Merit = std::function<double(Scalar)>;
const std::map<std::string, Merit> ends{{"smallest", [](Scalar w) { return -w.real(); }},
                                        {"largest", [](Scalar w) { return w.real(); }},
                                        {"magnitude", [](Scalar w) { return std::abs(w); }}};

Merit nearness(Scalar sigma) {
  return [sigma](Scalar w) { return -std::abs(w - sigma); };
}

/// The best first, and of a conjugate pair the one above the axis.
Values best(Values values, Index k, const Merit& merit) {
  std::ranges::sort(values, std::greater(), [&](Scalar w) { return merit(w) + 1e-9 * w.imag(); });
  values.resize(k);
  return values;
}

Values rising(const Values& values) {
  return best(values, std::ssize(values), ends.at("smallest"));
}

Model general(Dtype dtype) { return random_matrix(size, size, 8 * size, dtype, 1); }

Model hermitian(Dtype dtype) {
  const Model half = general(dtype);
  Model whole = half;
  for (std::size_t e = 0; e < half.values.size(); ++e) {
    whole.add(half.col_indices[e], half.row_indices[e], std::conj(half.values[e]));
  }
  return whole;
}

LinearOperator as_operator(const Csr& a) {
  const auto product = [&](Op op) {
    return [a, op](ConstView x, View y) { spmm(1, a, x, 0, y, {op}); };
  };
  return {a.rows(), a.cols(), a.dtype(), a.device(), product(Op::none), product(Op::adjoint)};
}

double slack(Dtype dtype) { return is_single(dtype) ? 1e-4 : 1.01e-8; }

Values column_values(const Dense& vectors, Index j) { return values_of(vectors.view().columns(j)); }

void check_orthonormal(const Dense& vectors, const Reference& mass) {
  double worst = 0;
  for (Index j = 0; j < vectors.cols(); ++j) {
    const Values weighted = mass.times(column_values(vectors, j));
    for (Index i = 0; i <= j; ++i) {
      worst += std::abs(reference::dot(column_values(vectors, i), weighted) - (i == j ? 1.0 : 0.0));
    }
  }
  CHECK(worst <= slack(vectors.dtype()) / 10);
}

void check_pairs(const Eigenpairs& pairs, const Model& a, const Model& m, const Values& expected) {
  const double tolerance = slack(pairs.vectors.dtype());
  CHECK_CLOSE(pairs.values, expected, 10 * tolerance);
  const Values values = values_of(pairs.values);
  const Reference stiffness(a);
  const Reference mass(m);
  for (Index j = 0; j < pairs.vectors.cols(); ++j) {
    const Values x = column_values(pairs.vectors, j);
    const double residual =
        reference::norm(reference::combine(1, stiffness.times(x), -values[j], mass.times(x))) /
        reference::norm(mass.times(x));
    CHECK(residual <= tolerance * std::max(std::abs(values[j]), 1e-4));
    CHECK(std::abs(residual - pairs.residuals[j] * std::abs(values[j])) <= tolerance / 10);
    if (is_complex(pairs.values.dtype())) CHECK(reference::norm(x) == doctest::Approx(1));
  }
  if (!is_complex(pairs.values.dtype())) check_orthonormal(pairs.vectors, mass);
}

void check_triplets(const SingularTriplets& found, const Model& a, const Values& expected) {
  const double tolerance = slack(found.vectors.dtype());
  CHECK_CLOSE(found.values, expected, tolerance);
  const Reference matrix(a);
  for (Index j = 0; j < found.vectors.cols(); ++j) {
    const Values u = column_values(found.vectors, j);
    const Values v = column_values(found.right_vectors, j);
    const Scalar s = expected[j];
    CHECK(reference::norm(reference::combine(1, matrix.times(v), -s, u)) <= tolerance * s.real());
    CHECK(reference::norm(reference::combine(1, matrix.times(u, Op::adjoint), -s, v)) <=
          tolerance * s.real());
  }
  check_orthonormal(found.vectors, Reference(identity(a.rows)));
  check_orthonormal(found.right_vectors, Reference(identity(a.cols)));
}

}  // namespace

TEST_CASE("eigsh finds each end of a spectrum, and its middle, by each method") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model a = hermitian(dtype);
    const Csr matrix = a.csr(dtype, device);
    for (const bool generalised : {false, true}) {
      const Model m = generalised ? random_definite(size, dtype, 2) : identity(size);
      const Values all = spectrum(a, m);
      EigenOptions options{.k = 3, .device = device.name(), .basis = basis};
      if (generalised) options.m = m.csr(dtype, device);
      const auto check = [&](const char* method, const char* which, const Merit& merit) {
        INFO(std::string(method), ", ", std::string(which), ", generalised: ", generalised);
        options.method = method;
        options.which = which;
        check_pairs(eigsh(matrix, options), a, m, rising(best(all, 3, merit)));
      };
      for (const char* method : {"dense", "krylov", "shift_invert", "lobpcg"}) {
        check(method, "smallest", ends.at("smallest"));
      }
      for (const char* method : {"dense", "krylov", "shift_invert"}) {
        check(method, "largest", ends.at("largest"));
      }
      for (const char* method : {"dense", "krylov"}) {
        check(method, "magnitude", ends.at("magnitude"));
      }
      options.sigma = 0.1;
      for (const char* method : {"dense", "shift_invert"}) check(method, "auto", nearness(0.1));
      check("shift_invert", "above", [](Scalar w) { return 1 / (w.real() - 0.1); });
    }
  });
}

TEST_CASE("eigs finds each edge of a spectrum, and the values near a point") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model a = general(dtype);
    const Csr matrix = a.csr(dtype, device);
    for (const bool generalised : {false, true}) {
      const Model m = generalised ? random_definite(size, dtype, 2) : identity(size);
      const Values all = spectrum(a, m);
      for (const std::string method : {"auto", "krylov"}) {
        EigenOptions options{.k = 3, .method = method, .device = device.name(), .basis = 20};
        if (generalised) options.m = m.csr(dtype, device);
        for (const auto& [which, merit] : ends) {
          options.which = which;
          INFO(method, ", ", options.which, ", generalised: ", generalised);
          check_pairs(eigs(matrix, options), a, m, best(all, 3, merit));
        }
        options.sigma = Scalar(0.1, 0.2);
        check_pairs(eigs(matrix, options), a, m, best(all, 3, nearness(*options.sigma)));
      }
    }
  });
}

TEST_CASE("svds finds both ends, of tall and of wide matrices and operators") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model tall = random_matrix(50, size, 400, dtype, 3);
    const Model wide{size, 50, tall.col_indices, tall.row_indices, tall.values};
    Values all = spectrum(
        [a = Reference(tall)](const Values& x) { return a.times(a.times(x), Op::adjoint); });
    for (Scalar& value : all) value = std::sqrt(value.real());
    all = best(all, size, ends.at("largest"));
    for (const Model& a : {tall, wide}) {
      const Csr matrix = a.csr(dtype, device);
      EigenOptions options{.k = 3, .device = device.name(), .basis = basis};
      check_triplets(svds(matrix, options), a, {all.begin(), all.begin() + 3});
      check_triplets(svds(as_operator(matrix), options), a, {all.begin(), all.begin() + 3});
      options.which = "smallest";
      check_triplets(svds(matrix, options), a, {all.end() - 3, all.end()});
    }
  });
}

TEST_CASE("A and M may be operators") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model a = hermitian(dtype);
    const Model m = random_definite(size, dtype, 2);
    const Values largest = best(spectrum(a, m), 2, ends.at("largest"));
    const LinearOperator stiffness = as_operator(a.csr(dtype, device));
    const EigenOptions options{
        .k = 2, .m = as_operator(m.csr(dtype, device)), .which = "largest", .method = "krylov"};
    check_pairs(eigsh(stiffness, options), a, m, rising(largest));
    check_pairs(eigs(stiffness, options), a, m, largest);
  });
}

TEST_CASE("repeated and zero eigenvalues come as often as they occur") {
  const Model part = neumann(100);
  Model parts{300, 300};
  for (const Index first : {0, 100, 200}) {
    for (std::size_t e = 0; e < part.values.size(); ++e) {
      parts.add(first + part.row_indices[e], first + part.col_indices[e], part.values[e]);
    }
  }
  const double next = 2 - 2 * std::cos(std::numbers::pi / 100);
  on_each_device([&](Device device) {
    for (const std::string method : {"auto", "krylov", "shift_invert", "lobpcg"}) {
      INFO(method);
      const EigenOptions options{.method = method, .device = device.name()};
      check_pairs(eigsh(identity(100).csr(), options), identity(100), identity(100), Values(6, 1));
      check_pairs(eigsh(parts.csr(), options), parts, identity(300), {0, 0, 0, next, next, next});
    }
  });
}

TEST_CASE("massless unknowns have no values, and one side of sigma may have fewer than k") {
  // Two springs in series make one of half the stiffness between each pair of masses.
  const Index masses = 120;
  const Model a = tridiagonal(2 * masses + 1);
  Model m{a.rows, a.cols};
  for (Index i = 1; i < a.rows; i += 2) m.add(i, i, 1);
  Values lowest;
  for (const int j : {1, 2, 3})
    lowest.emplace_back(1 - std::cos(std::numbers::pi * j / (masses + 1)));
  on_each_device([&](Device device) {
    EigenOptions options{.k = 3, .m = m.csr(), .device = device.name()};
    check_pairs(eigsh(a.csr(), options), a, m, lowest);
    options.which = "below";
    options.sigma = (lowest[1] + lowest[2]) / 2.0;
    check_pairs(eigsh(a.csr(), options), a, m, {lowest[0], lowest[1]});
  });
}

TEST_CASE("a search that is cut short gives only the pairs that converged") {
  Model a{1000, 1000};
  for (Index i = 0; i < 1000; ++i) a.add(i, i, i < 2 ? 50.0 * double(i + 1) : double(i) / 1000);
  on_each_device([&](Device device) {
    const EigenOptions options{.k = 4, .which = "largest", .device = device.name(), .maxiter = 30};
    CHECK_ERROR(SvdsConvergenceError, svds(a.csr(), options), "2 of 4", "maxiter");
    CHECK_ERROR(EigenConvergenceError, eigs(a.csr(), options), "2 of 4", "maxiter");
    try {
      eigsh(a.csr(), options);
      FAIL("it claimed to converge");
    } catch (const EigenConvergenceError& error) {
      CHECK(!error.report().converged);
      check_pairs(error.result(), a, identity(1000), {50, 100});
    }
  });
}

TEST_CASE("a problem that eigsh cannot take is refused, with the cause") {
  on_each_device([](Device device) {
    const Csr a = tridiagonal(300).csr(Dtype::float64, device);
    const Csr skew = banded(300, 300, {-1, 0, 1}, {-1, 2, -2}).csr(Dtype::float64, device);
    const Csr indefinite = banded(300, 300, {-1, 0, 1}, {1, 1.5, 1}).csr(Dtype::float64, device);
    CHECK_ERROR(ValueError, eigsh(a, {.k = 0}), "k must be from 1 to 300");
    CHECK_ERROR(ValueError, eigs(a, {.k = 301}), "k must be from 1 to 300");
    CHECK_ERROR(ValueError, svds(a, {.k = 301}), "k must be from 1 to 300");
    CHECK_ERROR(ValueError, eigsh(skew), "A is not symmetric", "eigs");
    CHECK_ERROR(ValueError, eigsh(as_operator(skew)), "A is not symmetric");
    CHECK_ERROR(ValueError, eigsh(a, {.m = skew}), "M is not symmetric");
    CHECK_ERROR(ValueError, eigsh(a, {.m = indefinite}), "M is not positive definite");
    CHECK_ERROR(ValueError, eigsh(a, {.m = as_operator(indefinite)}), "M is not positive definite");
    CHECK_ERROR(ValueError, eigs(a, {.method = "lobpcg"}), "only the smallest");
    CHECK_ERROR(ValueError, svds(a, {.sigma = 1}), "takes no M, sigma");
  });
}
