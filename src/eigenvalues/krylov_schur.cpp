// A Krylov space holds one vector of each eigenvalue, however often that is repeated. So the search
// goes in rounds: each starts from a new random vector, orthogonal to those that earlier rounds
// locked, and locks what it finds among the k most wanted. The last round finds nothing.
//
// Showing that takes long if the next values are close. But a missing copy is orthogonal to their
// Ritz vectors too, so the round is also kept orthogonal to those, its "shields". If it then finds
// something after all, it is run again without them.
#include "eigenvalues/krylov_schur.hpp"

#include <algorithm>
#include <sparsa/blas.hpp>

#include "device/message.hpp"
#include "device/poll.hpp"
#include "eigenvalues/small.hpp"
#include "kernels/hash.hpp"

namespace sparsa::detail {
namespace {

/// The chance that a round takes a further copy of a value for absent, when it is there.
constexpr double chance_of_a_miss = 1e-4;

/// The round's decomposition A Q = Q T + v b, where Q and v are orthonormal, and orthogonal to the
/// fixed vectors.
struct Decomposition {
  /// T above b.
  Projection projected;
  /// Q and v in terms of the stored vectors.
  Projection coordinates;
  /// Whether there is no v, as Q is invariant.
  bool exhausted = false;

  Index size() const { return projected.cols(); }
};

/// A locked value, of which there may be another copy. If z is that copy's left eigenvector, the
/// decomposition gives z^H [Q v] as a multiple of z^H v_0. Its norm is at most 1, so once the
/// multiple is large, v_0 must have had less of z than a random vector has.
struct Suspect {
  Scalar value;
  /// One row, for the vectors that the last restart kept.
  Projection multiples;

  Projection extended(const Projection& projected) const {
    Projection all(1, projected.rows());
    all.place(0, 0, multiples);
    for (Index j = multiples.cols() - 1; j < projected.cols(); ++j) {
      Scalar next = value * all(0, j);
      for (Index i = 0; i <= j; ++i) next -= all(0, i) * projected(i, j);
      all(0, j + 1) = next / projected(j + 1, j);
    }
    return all;
  }
};

/// What the Ritz values say of a round.
struct Assessment {
  /// The leading Schur vectors that the round would lock.
  Index wanted = 0;
  /// The factor by which it is still short of its end.
  double shortfall = HUGE_VAL;
  /// The worst relative residual, for people.
  double residual = 0;
  /// Whether they are only to be got out of the way.
  bool dominant = false;
};

class KrylovSchur {
 public:
  KrylovSchur(const KrylovSearch& search, Allowance allowance)
      : search_(search),
        allowance_(allowance),
        most_steps_(allowance.iterations.value_or(std::max<Index>(100000, 20 * search.rows))),
        found_{Arnoldi(search.device, search.dtype, search.rows, search.metric)} {}

  InvariantSubspace run() && {
    for (Index round = 0; locked() < search_.rows; ++round) {
      if (complete_ && suspects_.empty()) break;
      if (!start(round) || !search_round(round) || !found_.report.reason.empty()) break;
    }
    found_.basis.restart(locked(), {});
    return std::move(found_);
  }

 private:
  Index locked() const { return std::ssize(found_.values); }
  /// The vectors that lead the basis: those locked, and then the shields.
  Index fixed() const { return locked() + shields_; }

  Index longest_basis() const {
    const Index stated = search_.options->basis;
    const Index usual = std::max<Index>(32, 2 * search_.k + 20);
    const Index room = Arnoldi::most_vectors(search_.dtype) - fixed() - 1;
    const Index size = std::max(search_.k + 2, std::min(stated > 0 ? stated : usual, room));
    return std::min(size, search_.rows - fixed());
  }

  Index most_shields() const {
    const Index most = longest_basis() / 2;
    const Index room = std::min(search_.rows / 2, Arnoldi::most_vectors(search_.dtype));
    return search_.hermitian && std::max(locked(), search_.k) + 4 * most < room ? most : 0;
  }

  /// The k-th most wanted of the locked values.
  Scalar last_wanted() const {
    std::vector<Scalar> ranked = found_.values;
    std::ranges::stable_sort(ranked, std::greater(), search_.merit);
    return ranked[search_.k - 1];
  }

  /// Only a copy of a value that is better than the k-th would change the result.
  void list_suspects() {
    suspects_.clear();
    if (!complete_ || locked() < search_.k) return;
    const Scalar last = last_wanted();
    Projection one(1, 1);
    one(0, 0) = 1;
    for (const Scalar value : found_.values) {
      if (search_.merit(value) > search_.merit(last) && !search_.alike(value, last)) {
        suspects_.push_back({value, one});
      }
    }
  }

  bool start(Index round) {
    Arnoldi& basis = found_.basis;
    // Room for the next round too, which spares a copy.
    const Index room = std::max(fixed(), search_.k + most_shields()) + longest_basis() + 1;
    basis.reserve(std::max(std::min(room, Arnoldi::most_vectors(search_.dtype)),
                           fixed() + longest_basis() + 1));
    kept_ = Projection(1, 0);
    guessed_ = round == 0 && search_.options->x0 && basis.append(summed_guess()) > 0;
    if (guessed_) return true;

    const Block x(search_.device, search_.dtype, search_.rows);
    fill_hashed(x, round);
    if (basis.append(x) > 0 && search_.inverted) {
      // Then no vector has more of the far end of the spectrum than the inverse leaves.
      search_.apply(basis.vector(fixed()), x);
      basis.restart(fixed(), {});
      if (basis.append(x) == 0) {
        fill_hashed(x, round);
        basis.append(x);
      }
    }
    if (basis.size() == fixed()) found_.report.reason = "breakdown";
    return basis.size() > fixed();
  }

  Block summed_guess() const {
    const Projection guesses(*search_.options->x0);
    Projection weights(guesses.cols(), 1);
    const double size = guesses.norm();
    for (Index j = 0; j < weights.rows() && size > 0; ++j) weights(j, 0) = 1 / size;
    return packed_copy(guesses * weights, search_.device, search_.dtype);
  }

  /// Returns whether it found anything.
  bool search_round(Index round) {
    Report& report = found_.report;
    const Index longest = longest_basis();
    Index steps = search_.queued ? longest : std::min(longest, search_.k + 8);
    std::optional<std::pair<Index, double>> before;
    if (shields_ > 0) {
      steps = 8;
      before = {report.iterations, std::log(clearing_growth())};
    }
    for (;;) {
      if (out_of_allowance()) return false;
      advance(std::min(
          {steps, longest - (found_.basis.size() - fixed() - 1), most_steps_ - report.iterations}));
      const ArnoldiSteps taken = found_.basis.steps();
      const std::optional<Decomposition> now = decompose(taken);
      std::optional<SchurForm> form = now ? schur_form(*now) : std::nullopt;
      if (!form) {
        report.reason = "breakdown";
        return false;
      }
      const Assessment state = assess(*now, *form);
      tell(state);
      if (shields_ > 0 && state.wanted > 0) {
        shields_ = 0;
        found_.basis.restart(locked(), {});
        list_suspects();
        return true;
      }
      if (state.shortfall <= 1 || out_of_allowance()) {
        found_.of_one_space = found_.of_one_space && (round == 0 || state.wanted == 0);
        lock(*now, *form, state);
        return state.wanted > 0;
      }
      if (taken.halted || now->size() == longest) restart(*now, *form, state.wanted, longest);

      // Convergence only quickens, so the next look comes a little before this rate would end it.
      const double remaining = std::log(state.shortfall);
      const double gained = before ? before->second - remaining : 0;
      const double forecast =
          gained > 0 && gained < HUGE_VAL
              ? 0.9 * remaining / gained * double(report.iterations - before->first)
              : double(search_.queued ? longest : 8);
      steps = 2 + static_cast<Index>(std::min(forecast, double(longest)));
      before = {report.iterations, remaining};
    }
  }

  bool out_of_allowance() {
    Report& report = found_.report;
    if (const char* reason = allowance_.watch.reason_to_end()) {
      report.reason = reason;
    } else if (report.iterations >= most_steps_) {
      report.reason = "maxiter";
    } else if (search_.too_slow && search_.too_slow(report.iterations)) {
      report.reason = "slow";
    }
    return !report.reason.empty();
  }

  /// x -= L L^H x, for the locked vectors.
  void purge(View x) const {
    const Block along(search_.device, search_.dtype, search_.rows);
    found_.basis.combine(found_.basis.products(x).part(0, 0, locked(), 1), along);
    axpy(-1, along, x);
  }

  void apply(ConstView x, View y) const {
    if (!search_.inverted || search_.metric || locked() == 0) return search_.apply(x, y);
    // An inverse would amplify a trace of a locked vector until its rounding swamped the rest.
    const Block clean = packed_copy(x);
    purge(clean);
    search_.apply(clean, y);
    purge(y);
  }

  void advance(Index steps) {
    const bool watched = !search_.queued || search_.device.is_cpu();
    for (Index i = 0; i < steps; ++i) {
      found_.basis.step([&](ConstView x, View y) { apply(x, y); },
                        !search_.inverted && search_.spread == HUGE_VAL);
      ++found_.report.iterations;
      if (watched && (found_.basis.halted() || allowance_.watch.reason_to_end() != nullptr)) break;
    }
  }

  void tell(const Assessment& state) {
    Report& report = found_.report;
    const bool probing = state.wanted == 0 && !report.history.empty();
    report.history.resize(report.iterations + 1, probing ? report.history.back() : state.residual);
    allowance_.watch.tell({report.iterations, report.history.back()});
    announce({.name = "finding eigenvalues",
              .iterations = report.iterations,
              .residual = report.history.back(),
              .target = report.history.back() / std::clamp(state.shortfall, 1.0, 1e16)});
  }

  /// With G = R^H R, the orthonormal basis is V R^-1, and H becomes R H R^-1.
  std::optional<Decomposition> decompose(const ArnoldiSteps& taken) const {
    const Index last = taken.gram.rows() - 1;
    const Index size = last - fixed();
    const Projection lower = taken.gram.adjoint();
    const std::optional<Dense> leading = inverse_cholesky(lower.part(0, 0, last, last));
    const double whole = taken.gram(last, last).real();
    if (search_.metric && whole < 0) fail("M is not positive definite: <x, M x> < 0 for some x");
    if (!leading || !std::isfinite(whole)) return std::nullopt;

    Projection gram = taken.gram;
    for (Index j = 0; j < last; ++j) gram.place(j + 1, j, lower.part(j + 1, j, last - j, 1));
    const Projection inverse(*leading);
    const Projection factor = inverse.adjoint() * gram.part(0, 0, last, last + 1);
    const Projection along = factor.part(0, last, last, 1);
    const double outside = whole - std::pow(along.norm(), 2);

    Decomposition now{{}, {last + 1, size + 1}, !(outside > 1e-8 * whole) || last == search_.rows};
    now.coordinates.place(0, 0, inverse.part(0, fixed(), last, size));
    Projection active_factor(size + 1, size + 1);
    for (Index j = 0; j <= size; ++j) {
      active_factor.place(0, j, factor.part(fixed(), fixed() + j, std::min(j + 1, size), 1));
    }
    if (!now.exhausted) {
      const double norm = std::sqrt(outside);
      const Projection inside = inverse * along;
      for (Index i = 0; i < last; ++i) now.coordinates(i, size) = -inside(i, 0) / norm;
      now.coordinates(last, size) = 1 / norm;
      active_factor(size, size) = norm;
    }
    Projection hessenberg(size + 1, size);
    hessenberg.place(0, 0, kept_);
    hessenberg.place(0, kept_.cols(),
                     taken.hessenberg.part(fixed(), 0, size + 1, taken.hessenberg.cols()));
    now.projected = active_factor * hessenberg * inverse.part(fixed(), fixed(), size, size);
    return now;
  }

  std::optional<SchurForm> schur_form(const Decomposition& now) const {
    return SchurForm::of(now.projected.part(0, 0, now.size(), now.size()),
                         !is_complex(search_.dtype), search_.hermitian);
  }

  /// How many of the sorted Ritz values are among the k most wanted, with those locked.
  Index entering(const SchurForm& form) const {
    Index count = 0;
    for (const Scalar value : form.values) {
      const auto ahead = std::ranges::count_if(found_.values, [&](Scalar other) {
        return search_.merit(other) >= search_.merit(value) || search_.alike(other, value);
      });
      if (ahead + count >= search_.k) break;
      ++count;
    }
    return form.whole(count);
  }

  /// Sorts the form, so that the wanted vectors lead.
  Assessment assess(const Decomposition& now, SchurForm& form) {
    const auto magnitude = [](Scalar value) { return std::abs(value); };
    form.sort(search_.merit);
    Assessment state{entering(form)};
    const Index judged = form.whole(std::max<Index>(state.wanted, 1));
    const double peak = magnitude(std::ranges::max(form.values, {}, magnitude));
    double largest = 0;
    double least = HUGE_VAL;
    for (const Scalar value : found_.values) largest = std::max(largest, magnitude(value));
    for (Index j = 0; j < judged; ++j) {
      largest = std::max(largest, magnitude(form.values[j]));
      least = std::min(least, magnitude(form.values[j]));
    }

    if (peak > search_.spread * least && peak > search_.aim(0, largest)) {
      SchurForm by_size = form;
      by_size.sort(magnitude);
      const Index count = std::ranges::count_if(
          form.values, [&](Scalar v) { return magnitude(v) * std::sqrt(search_.spread) >= peak; });
      Assessment dominant{by_size.whole(count), 0, 0, true};
      weigh(
          now, by_size, dominant.wanted, [&](Scalar) { return double_epsilon * peak; }, dominant);
      state.shortfall = dominant.shortfall;
      state.residual = dominant.residual;
      if (dominant.shortfall > 1) return state;
      form = by_size;
      return dominant;
    }

    // An eigenvector takes a share of the residual of each Schur vector before it.
    const auto aim = [&](Scalar value) {
      return std::max(search_.aim(search_.hermitian ? value : least, largest),
                      double_epsilon * peak);
    };
    weigh(now, form, judged, aim, state);
    if (!now.exhausted && locked() + now.size() < search_.k) state.shortfall = HUGE_VAL;
    if (state.wanted == 0 && complete_ && !now.exhausted) {
      state.shortfall = std::min(state.shortfall, doubt(now));
    }
    return state;
  }

  static void weigh(const Decomposition& now, const SchurForm& form, Index count,
                    const std::function<double(Scalar)>& aim, Assessment& state) {
    const Projection residuals = now.projected.part(now.size(), 0, 1, now.size()) * form.q;
    state.shortfall = 0;
    for (Index j = 0; j < count; ++j) {
      const double residual = std::abs(residuals(0, j));
      if (residual == 0) continue;
      state.shortfall = std::max(state.shortfall, residual / aim(form.values[j]));
      state.residual = std::max(state.residual, std::min(1.0, residual / std::abs(form.values[j])));
    }
  }

  double clearing_growth() const { return std::sqrt(double(search_.rows)) / chance_of_a_miss; }

  /// Drops the suspects that are cleared, and returns the growth that the others still lack.
  double doubt(const Decomposition& now) {
    double most = 0;
    std::erase_if(suspects_, [&](const Suspect& suspect) {
      const double lacking = clearing_growth() / suspect.extended(now.projected).norm();
      if (lacking > 1) most = std::max(most, lacking);
      return !(lacking > 1);
    });
    return most;
  }

  void restart(const Decomposition& now, const SchurForm& form, Index wanted, Index longest) {
    const Index size = now.size();
    Index keep = size;
    if (size == longest) {
      // A number that varies, since a fixed one soon filters out the same values each time.
      const Index spare = longest - wanted;
      const Index variation = kernels::scramble(found_.report.iterations) % (spare / 4 + 1);
      keep = form.whole(std::min(size - 1, wanted + spare * 3 / 8 + variation));
      if (keep == size) keep -= 2;
    }
    Projection turn(size + 1, keep + 1);
    turn.place(0, 0, form.q.part(0, 0, size, keep));
    turn(size, keep) = 1;
    for (Suspect& suspect : suspects_) suspect.multiples = suspect.extended(now.projected) * turn;
    kept_ = Projection(keep + 1, keep);
    kept_.place(0, 0, form.t.part(0, 0, keep, keep));
    kept_.place(keep, 0, now.projected.part(size, 0, 1, size) * turn.part(0, 0, size, keep));
    found_.basis.restart(fixed(), now.coordinates * turn);
  }

  void lock(const Decomposition& now, const SchurForm& form, const Assessment& state) {
    const Index size = now.size();
    const Index count = state.wanted;
    const Index first = locked();
    const Projection coordinates = now.coordinates.part(0, 0, fixed() + size, size);
    shields_ = 0;
    if (count > 0) {
      const Projection residuals = now.projected.part(size, 0, 1, size) * form.q;
      if (first == 0) found_.first_residual = std::abs(residuals(0, 0));
      const auto ahead = std::ranges::count_if(found_.values, [&](Scalar other) {
        return search_.merit(other) >= search_.merit(form.values[count - 1]);
      });
      complete_ = complete_ || (!guessed_ && !state.dominant && ahead + count >= search_.k);
      found_.values.insert(found_.values.end(), form.values.begin(), form.values.begin() + count);
      list_suspects();
      const Index end = state.dominant ? count : std::min(size, count + most_shields());
      Index next = count;
      while (next < end && can_shield(form.values[next], std::abs(residuals(0, next)))) ++next;
      shields_ = next - count;
    }
    found_.basis.restart(first, coordinates * form.q.part(0, 0, size, count + shields_));
  }

  /// Rounding may have put a share of a copy into a Ritz vector: at most its residual over the
  /// distance of their values. What is left of the copy must still stand out from the k-th value.
  bool can_shield(Scalar value, double residual) const {
    if (suspects_.empty()) return false;
    const double last = std::abs(last_wanted());
    return std::ranges::all_of(suspects_, [&](const Suspect& suspect) {
      const double lead = std::abs(std::abs(suspect.value) - last);
      const double loss = residual * (residual / std::abs(suspect.value - value));
      return loss * double(most_shields()) < lead / 8;
    });
  }

  const KrylovSearch& search_;
  Allowance allowance_;
  Index most_steps_;
  InvariantSubspace found_;
  /// Whether each wanted value is locked at least once, so that only copies can be missing.
  bool complete_ = false;
  /// Whether this round started from the caller's guess, which may lack any vector.
  bool guessed_ = false;
  std::vector<Suspect> suspects_;
  Index shields_ = 0;
  /// The columns of H that the last restart left.
  Projection kept_;
};

}  // namespace

InvariantSubspace krylov_schur(const KrylovSearch& search, Allowance allowance) {
  return KrylovSchur(search, allowance).run();
}

}  // namespace sparsa::detail
