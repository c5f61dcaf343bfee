#include "eigen/krylov/rayleigh_ritz.hpp"

#include <algorithm>

#include "core/poll.hpp"
#include "eigen/small.hpp"

namespace sparsa::detail {
namespace {

using Product = std::function<Block(ConstView)>;

/// tests^H product(basis)
Projection tested(const Arnoldi& tests, const Product& product, const Arnoldi& basis) {
  Projection products(basis.size(), basis.size());
  for (Index j = 0; j < basis.size(); ++j) {
    products.place(0, j, tests.products(product(basis.vector(j))));
  }
  return products;
}

/// The values of a small problem, and the coordinates of the wanted vectors among them.
struct SmallPairs {
  std::vector<Scalar> values;
  Projection coordinates;
};

SmallPairs hermitian_ritz_pairs(const EigenProblem& problem, const KrylovSearch& search,
                                const InvariantSubspace& subspace) {
  const Arnoldi& basis = subspace.basis;
  const Index size = basis.size();
  const Product stiffness = [&](ConstView x) { return problem.a.times(x); };
  const Product mass = [&](ConstView x) { return problem.mass_times(x); };
  Projection projected(size, size);
  if (!search.inverted && !search.graded && !problem.m && subspace.round_ends.size() == 1) {
    for (Index j = 0; j < size; ++j) projected(j, j) = subspace.values[j];
  } else {
    projected = tested(basis, problem.buckling ? mass : stiffness, basis);
  }

  std::optional<Projection> orthonormal;
  if (!search.hermitian) {
    const auto w = inverse_cholesky(tested(basis, problem.buckling ? stiffness : mass, basis));
    if (!w) return {};
    orthonormal.emplace(*w);
    projected = (projected.adjoint() * *orthonormal).adjoint() * *orthonormal;
  }
  const Block typed = packed_copy(projected, Device(), problem.dtype);
  const HermitianEigen all = is_graded(typed) ? graded_eigen(typed) : hermitian_eigen(typed);
  if (std::isnan(all.values[0])) return {};
  std::vector<Scalar> values(all.values.begin(), all.values.end());
  if (problem.buckling) {
    for (Scalar& value : values) value = 1.0 / value;
  }
  SmallPairs best;
  const std::vector<Index> wanted = problem.wanted(values);
  for (const Index j : wanted) best.values.push_back(values[j]);
  best.coordinates = Projection(columns_at(all.vectors, wanted));
  if (orthonormal) best.coordinates = *orthonormal * best.coordinates;
  return best;
}

/// The matrix B with A V = M V B. V^H M V may be singular, so this is by least squares: with
/// M V = Q R, B = R^-1 Q^H A V.
Projection general_projection(const EigenProblem& problem, const Arnoldi& basis) {
  const Index size = basis.size();
  const Product stiffness = [&](ConstView x) { return problem.a.times(x); };
  if (!problem.m) return tested(basis, stiffness, basis);

  Arnoldi range(problem.device, problem.dtype, problem.rows);
  range.reserve(size);
  for (Index j = 0; j < size; ++j) {
    if (range.append(problem.m->times(basis.vector(j))) == 0) return {};
  }
  const Projection r = tested(
      range, [&](ConstView x) { return problem.m->times(x); }, basis);
  Projection b = tested(range, stiffness, basis);
  for (Index j = 0; j < size; ++j) {
    poll();
    for (Index i = size - 1; i >= 0; --i) {
      for (Index l = i + 1; l < size; ++l) b(i, j) -= r(i, l) * b(l, j);
      b(i, j) /= r(i, i);
    }
  }
  return b;
}

SmallPairs general_ritz_pairs(const EigenProblem& problem, const KrylovSearch& search,
                              const InvariantSubspace& subspace) {
  Projection projected = general_projection(problem, subspace.basis);
  const Index size = projected.rows();
  if (size == 0) return {};
  if (search.graded || (search.inverted && problem.uneven())) {
    for (const Index end : subspace.round_ends)
      projected.place(end, 0, Projection(size - end, end));
  }
  const auto form = SchurForm::of(projected, problem.real, false);
  if (!form) return {};
  SmallPairs best;
  const std::vector<Index> wanted = problem.wanted(form->values);
  for (const Index j : wanted) best.values.push_back(form->values[j]);
  best.coordinates = form->eigenvectors(wanted, problem.rtol / 4);
  return best;
}

}  // namespace

Candidates best_pairs(const EigenProblem& problem, const KrylovSearch& search,
                      const InvariantSubspace& subspace) {
  Candidates found{.report = subspace.report, .careful = search.inverted || search.graded};
  const Index admitted = search.admits ? std::ranges::count_if(subspace.values, search.admits)
                                       : std::ssize(subspace.values);
  SmallPairs best;
  if (admitted > 0) {
    best =
        (problem.hermitian ? hermitian_ritz_pairs : general_ritz_pairs)(problem, search, subspace);
  }
  found.values = std::move(best.values);
  found.exhaustive = search.admits && admitted < problem.k && std::ssize(found.values) == admitted;
  if (found.values.empty()) return found;
  found.vectors = Block(problem.device, problem.hermitian ? problem.dtype : Dtype::complex128,
                        problem.rows, best.coordinates.cols());
  subspace.basis.combine(best.coordinates, found.vectors);
  return found;
}

}  // namespace sparsa::detail
