// Singular triplets. Of A and its adjoint, B is the one that is tall. Its right vectors are the
// eigenvectors of B^H B, and they give the left ones. Squaring loses no accuracy, as the search
// removes large values before it seeks those that their rounding would swamp.
#include <algorithm>
#include <numeric>
#include <sparsa/blas.hpp>
#include <sparsa/spmv.hpp>

#include "device/dispatch.hpp"
#include "device/message.hpp"
#include "direct/regularise.hpp"
#include "eigenvalues/inverse.hpp"
#include "eigenvalues/krylov_schur.hpp"
#include "eigenvalues/verify.hpp"
#include "matrix/sparse_data.hpp"
#include "solve/options.hpp"

namespace sparsa {

using namespace detail;

namespace {

Index checked_count(const MatrixOrOperator& a, const EigenOptions& options) {
  check_options(options);
  if (options.m || options.sigma || options.inverse) fail("svds takes no M, sigma or inverse");
  if (options.which != "auto") {
    check_choice("which for svds", options.which, {"largest", "smallest"});
  }
  check_choice("method for svds", options.method, {"auto", "krylov"});
  const auto [rows, cols] = shape_in(a);
  const Index count = std::min(rows, cols);
  if (options.k < 1 || options.k > count) {
    fail("k must be from 1 to ", count, ", as A is ", shape_text(rows, cols), ", but is ",
         options.k);
  }
  check_guess(options, count, widened(dtype_in(a)));
  return count;
}

/// Vectors of both sides, in step.
struct Sides {
  Arnoldi left;
  Arnoldi right;
  /// For each left vector, its value and the position of its right one.
  std::vector<double> values = {};
  std::vector<Index> partners = {};
};

class SingularSearch {
 public:
  SingularSearch(const MatrixOrOperator& a, const EigenOptions& options)
      : options_(options),
        watch_(options.callback, options.time_limit),
        cols_(checked_count(a, options)),
        rows_(std::max(shape_in(a).first, shape_in(a).second)),
        wide_(shape_in(a).first < rows_),
        device_(working_device(a, options)),
        given_(dtype_in(a)),
        dtype_(widened(given_)),
        home_(device_in(a)),
        rtol_(options.rtol.value_or(is_single(given_) ? 1e-5 : 1e-8)),
        a_(a, "A", device_, dtype_, false),
        flipped_(a_.adjoint()),
        b_(wide_ ? flipped_ : a_),
        adjoint_(wide_ ? a_ : flipped_),
        rounding_(rounding_share(b_.coarse())),
        norm_(b_.largest_row()) {
    report_.setup_seconds = watch_.seconds();
  }

  SingularTriplets run() {
    if (options_.which != "smallest") return verified(by_products(options_.k, 1));
    if (cols_ <= 100 || norm_ == 0) return verified(by_products(cols_, 1));
    if (const std::optional<Sides> sides = by_factors()) return verified(*sides);
    return verified(by_products(options_.k, -1));
  }

 private:
  /// `singular` gives the singular value for an eigenvalue of the operator. Returns the sides with
  /// the k best right vectors as the partners, the best first, and no left ones yet.
  Sides right_side(KrylovSearch search, const std::function<double(double)>& singular) {
    search.alike = [&](Scalar a, Scalar b) {
      const double value = singular(std::abs(a));
      return std::abs(value - singular(std::abs(b))) <=
             std::max(rtol_ * value, rounding_ * norm_) / 10;
    };
    InvariantSubspace found = krylov_schur(search, {watch_, options_.maxiter});
    found.report.setup_seconds = report_.setup_seconds;
    report_ = std::move(found.report);
    report_.method = search.inverted ? "shift_invert" : "lanczos";
    Sides sides{Arnoldi(device_, dtype_, rows_), std::move(found.basis)};
    sides.partners.resize(found.values.size());
    std::iota(sides.partners.begin(), sides.partners.end(), 0);
    std::ranges::stable_sort(sides.partners, std::greater(),
                             [&](Index i) { return search.merit(found.values[i]); });
    sides.partners.resize(std::min<std::size_t>(sides.partners.size(), search.k));
    sides.left.reserve(std::ssize(sides.partners));
    return sides;
  }

  /// For the k largest if `sign` is 1, or the k smallest if it is -1.
  Sides by_products(Index k, double sign) {
    KrylovSearch search{device_, dtype_, cols_, k, true, &options_};
    const Block between(device_, dtype_, rows_);
    search.apply = [&](ConstView x, View y) {
      b_.apply(x, between);
      adjoint_.apply(between, y);
    };
    search.queued = b_.matrix() != nullptr;
    search.merit = [sign](Scalar square) { return sign * square.real(); };
    search.aim = [&](Scalar square, double largest) {
      const double value = std::sqrt(std::abs(square));
      const double floor = rounding_ / 20 * std::max(norm_, std::sqrt(largest));
      return std::max(value, floor) * std::max(rtol_ * value / 4, floor);
    };
    if (sign > 0) search.spread = 1e4;
    Sides sides = right_side(search, [](double square) { return std::sqrt(square); });

    // The larger go first, so that what rounding has left of them is taken from the smaller.
    if (sign < 0) std::ranges::reverse(sides.partners);
    for (const Index partner : sides.partners) {
      b_.apply(sides.right.vector(partner), between);
      sides.values.push_back(sides.left.append(between));
      if (sides.values.back() > 0) continue;
      fill_hashed(between, -partner - 4);
      sides.left.append(between);
    }
    return sides;
  }

  /// That of [d I, B; B^H, -d I] for a tiny d, if there are factors to be had.
  Inverse damped_inverse() const {
    if (b_.matrix() == nullptr || options_.method == "krylov") return {};
    const Csr host = b_.matrix()->to(Device());
    const Csr both = make_csr(augmented(matrix_of(host), -damping())).to(device_);
    const Inverse inverse = factors_within(both, 60) ? factored_inverse(both, false) : Inverse();
    if (!inverse) return {};
    // The lower part of an answer may be d times the upper, so a residual that is small in norm
    // leaves it few digits. Refinement restores them.
    return [both, inverse](ConstView b, View x) {
      const Block given = packed_copy(b);
      inverse(b, x);
      for (int pass = 0; pass < 2; ++pass) {
        const Block rest = packed_copy(given);
        spmv(-1, both, x, 1, rest);
        inverse(rest, rest);
        axpy(1, rest, x);
      }
    };
  }

  double damping() const { return 0x1p-36 * norm_; }

  /// Empty if there are no factors, or they prove unstable.
  std::optional<Sides> by_factors() {
    const Inverse inverse = damped_inverse();
    if (!inverse) return std::nullopt;
    try {
      return by_solves(inverse);
    } catch (const ConvergenceError&) {
      return std::nullopt;
    }
  }

  Sides by_solves(const Inverse& inverse) {
    const Block both(device_, dtype_, rows_ + cols_);
    const View upper = both.view.transposed().columns(0, rows_).transposed();
    const View lower = both.view.transposed().columns(rows_, cols_).transposed();
    // With S = B^H B + d^2, this leaves B S^-1 v above and d S^-1 v below.
    const auto solve_for = [&](ConstView v) {
      fill(upper, 0);
      copy_unchecked(v, lower);
      inverse(both, both);
    };
    KrylovSearch search{device_, dtype_, cols_, options_.k, true, &options_};
    search.apply = [&](ConstView x, View y) {
      solve_for(x);
      copy_unchecked(lower, y);
    };
    search.inverted = true;
    search.spread = 1e3;
    search.merit = [](Scalar value) { return value.real(); };
    search.aim = [&](Scalar value, double) { return 1e-7 * rtol_ * std::abs(value); };
    Sides sides = right_side(search, [d = damping()](double value) {
      return std::sqrt(std::max(0.0, d / value - d * d));
    });

    std::vector<Index> finished;
    for (const Index partner : sides.partners) {
      const View v = sides.right.vector(partner);
      if (const Block left = b_.times(v); nrm2(left) < 1e-9 * norm_) {
        // Among many null vectors, rounding leaves each a little of the rest: S^-1 B^H B v.
        copy_unchecked(left, upper);
        fill(lower, 0);
        inverse(both, both);
        if (nrm2(lower) < 1e-9) axpy(-1, lower, v);
      }
      orthogonalize(sides.right, partner, finished);
      finished.push_back(partner);
      const Block product = b_.times(v);
      const double value = sides.values.emplace_back(nrm2(product));
      if (value > rounding_ / 4 * norm_) {
        // u = B v / s magnifies the rounding of v. A solve for u itself would gain null vectors of
        // B^H, so one only mends what u leaves of B^H u = s v.
        scal(1 / value, product);
        const Block excess = adjoint_.times(product);
        axpy(-value, v, excess);
        if (nrm2(excess) > std::max(rtol_ * value, rounding_ * norm_) / 4) {
          solve_for(excess);
          axpy(-1, upper, product);
        }
        sides.left.append(product);
        continue;
      }
      // Any null vector of B^H will do, and solves for a right-hand side above amplify those.
      fill_hashed(upper, -partner - 4);
      for (int pass = 0; pass < 2; ++pass) {
        fill(lower, 0);
        inverse(both, both);
      }
      sides.left.append(upper);
    }
    return sides;
  }

  /// Takes from one vector of a nearly orthonormal basis its parts along some others.
  void orthogonalize(const Arnoldi& basis, Index which, const std::vector<Index>& others) const {
    const Projection products = basis.products(basis.vector(which));
    Projection weights(basis.size(), 1);
    for (const Index other : others) weights(other, 0) = products(other, 0);
    const Block along(device_, dtype_, cols_);
    basis.combine(weights, along);
    axpy(-1, along, basis.vector(which));
  }

  /// The basis vectors at these positions, packed.
  Block gathered(const Arnoldi& basis, const std::vector<Index>& positions) const {
    Projection choice(basis.size(), std::ssize(positions));
    for (Index j = 0; j < choice.cols(); ++j) choice(positions[j], j) = 1;
    Block block(device_, dtype_, basis.vector(0).rows, choice.cols());
    basis.combine(choice, block);
    return block;
  }

  std::vector<PairMeasure> measured(const std::vector<Scalar>& values, ConstView u, ConstView v) {
    if (values.empty()) return {};
    const std::vector<double> forward = residual_norms(values, b_.times(v), u);
    const std::vector<double> backward = residual_norms(values, adjoint_.times(u), v);
    std::vector<PairMeasure> triplets;
    for (std::size_t j = 0; j < values.size(); ++j) {
      const double value = values[j].real();
      // An operator's typical row already has that margin.
      const double most = b_.matrix() != nullptr ? b_.excusable(std::max(b_.typical_row(), value))
                                                 : std::max(b_.typical_row(), value);
      const double size = options_.which == "smallest" ? std::min(norm_, most) : norm_;
      triplets.push_back(judge(rtol_, rounding_, std::hypot(forward[j], backward[j]), value, size));
    }
    return triplets;
  }

  SingularTriplets verified(const Sides& sides) {
    std::vector<Index> order(sides.left.size() == std::ssize(sides.values) ? sides.left.size() : 0);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](Index i) { return sides.values[i]; });
    if (!order.empty()) norm_ = std::max(norm_, sides.values[order[0]]);
    if (std::ssize(order) > options_.k) order.erase(order.begin(), order.end() - options_.k);
    std::vector<Scalar> values;
    std::vector<Index> partners;
    for (const Index i : order) {
      values.emplace_back(sides.values[i]);
      partners.push_back(sides.partners[i]);
    }
    const Block u = gathered(sides.left, order);
    const Block v = gathered(sides.right, partners);
    std::vector<PairMeasure> triplets = measured(values, u, v);
    if (is_single(given_)) {
      round_to(given_, u);
      round_to(given_, v);
      take_residuals(triplets, measured(values, u, v));
    }
    summarize(report_, options_.k, rtol_, triplets, false);

    SingularTriplets result;
    const std::vector<Index> good = converged_among(triplets, result.residuals);
    std::vector<double> kept;
    for (const Index j : good) {
      kept.push_back(unscaled(values[j], b_.scale(), is_single(given_)).real());
    }
    result.values =
        Vector(kept).astype(is_single(given_) ? Dtype::float32 : Dtype::float64).to(home_);
    result.vectors = delivered(wide_ ? v : u, good, given_, home_);
    result.right_vectors = delivered(wide_ ? u : v, good, given_, home_);
    report_.preconditioner = "none";
    report_.device = device_.name();
    report_.solve_seconds = watch_.seconds() - report_.setup_seconds;
    report_.attempts = {{report_.method, "none", report_.iterations, report_.residual,
                         report_.reason, report_.solve_seconds}};
    result.report = report_;
    if (!report_.converged) throw SvdsConvergenceError(std::move(result));
    return result;
  }

  const EigenOptions& options_;
  Watch watch_;
  /// Of B.
  Index cols_;
  Index rows_;
  bool wide_;
  Device device_;
  Dtype given_;
  Dtype dtype_;
  Device home_;
  double rtol_;
  EigenOperand a_;
  EigenOperand flipped_;
  const EigenOperand& b_;
  const EigenOperand& adjoint_;
  double rounding_;
  /// What is known of the largest singular value.
  double norm_;
  Report report_;
};

}  // namespace

SvdsConvergenceError::SvdsConvergenceError(SingularTriplets converged)
    : ConvergenceError(converged.report, converged.right_vectors),
      result_(std::make_shared<const SingularTriplets>(std::move(converged))) {}

SingularTriplets svds(const MatrixOrOperator& a, const EigenOptions& options) {
  return SingularSearch(a, options).run();
}

}  // namespace sparsa
