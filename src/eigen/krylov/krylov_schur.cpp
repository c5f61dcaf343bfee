// A Krylov space holds one vector of each eigenvalue, however often that is repeated. So the search
// goes in rounds: each starts from a new random vector, orthogonal to those that earlier rounds
// locked, and locks what it finds among the k most wanted. The last round finds nothing.
//
// That round is slow if the next eigenvalues are close. But a missing copy is orthogonal to their
// Ritz vectors too, so those ("shields") are also deflated. If the round does find something, it is
// repeated without them.
//
// An isolated eigenvalue converges long before a more wanted one in a cluster. So unless the wanted
// values are at one end of a real spectrum, the search continues until it has ruled out eigenvalues
// on the border of the region that would displace the k-th.
#include "eigen/krylov/krylov_schur.hpp"

#include <algorithm>
#include <sparsa/blas.hpp>

#include "core/message.hpp"
#include "core/poll.hpp"
#include "device/kernels/hash.hpp"
#include "eigen/krylov/exclusion.hpp"
#include "eigen/small.hpp"

namespace sparsa::detail {
namespace {

/// More values as good as the k-th mean that the spectrum runs along the border, where no better
/// one can be ruled out.
constexpr Index most_ties = 64;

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

/// What the Ritz values say of a round.
struct Assessment {
  /// The leading Schur vectors that the round would lock.
  Index wanted = 0;
  /// How far the round is from converging, as a factor.
  double shortfall = HUGE_VAL;
  /// The worst relative residual, for the history and the progress bar.
  double residual = 0;
  /// Whether they are dominant values that are locked only to deflate them.
  bool dominant = false;
};

class KrylovSchur {
 public:
  KrylovSchur(const KrylovSearch& search, const Allowance& allowance)
      : search_(search),
        allowance_(allowance),
        most_steps_(allowance.iterations.value_or(std::max<Index>(100000, 20 * search.rows))),
        found_{Arnoldi(search.device, search.dtype, search.rows, search.metric)} {}

  InvariantSubspace run() && {
    for (Index round = 0; locked() < search_.rows; ++round) {
      if (complete_ && suspects_.empty() && !needs_border()) break;
      if (!start(round) || !search_round(round) || found_.report.gave_up()) break;
    }
    found_.basis.restart(locked(), {});
    return std::move(found_);
  }

 private:
  Index locked() const { return std::ssize(found_.values); }
  /// The vectors that lead the basis: those locked, and then the shields.
  Index fixed() const { return locked() + shields_; }

  bool needs_border() const { return !search_.hermitian && search_.border; }
  bool admits(Scalar value) const { return !search_.admits || search_.admits(value); }

  Index longest_basis() const {
    const Index stated = search_.basis;
    // Clustered complex eigenvalues need far fewer steps with a long basis, if memory allows one.
    const Index steps = search_.hermitian || search_.rows > 1000000 ? 0 : found_.report.iterations;
    const Index usual = std::max<Index>(steps < 1500   ? 32
                                        : steps < 6000 ? 64
                                                       : 128,
                                        2 * search_.k + 20);
    const Index room = Arnoldi::most_vectors(search_.dtype) - fixed() - 1;
    const Index size = std::max(search_.k + 2, std::min(stated > 0 ? stated : usual, room));
    return std::min(size, search_.rows - fixed());
  }

  Index most_shields() const {
    const Index most = longest_basis() / 2;
    const Index room = std::min(search_.rows / 2, Arnoldi::most_vectors(search_.dtype));
    return search_.hermitian && std::max(locked(), search_.k) + 4 * most < room ? most : 0;
  }

  /// The k-th most wanted of the locked values and these, if there are so many.
  std::optional<Scalar> last_wanted(std::span<const Scalar> more = {}) const {
    std::vector<Scalar> ranked = found_.values;
    ranked.insert(ranked.end(), more.begin(), more.end());
    std::erase_if(ranked, [&](Scalar value) { return !admits(value); });
    if (std::ssize(ranked) < search_.k) return std::nullopt;
    std::ranges::stable_sort(ranked, std::greater(), search_.merit);
    return ranked[search_.k - 1];
  }

  /// Only a copy of a value that is better than the k-th would change the result.
  void list_suspects() {
    suspects_.clear();
    const std::optional<Scalar> last = last_wanted();
    if (!complete_ || !last || needs_border()) return;
    for (const Scalar value : found_.values) {
      if (search_.merit(value) > search_.merit(*last) && !search_.alike(value, *last) &&
          (suspects_.empty() || suspects_.back().value != value)) {
        suspects_.emplace_back(value);
      }
    }
  }

  void fill_randomly(View x, Index round) const {
    fill_hashed(x, round);
    if (search_.evener) search_.evener(packed_copy(x), x);
  }

  bool start(Index round) {
    Arnoldi& basis = found_.basis;
    // Room for the next round too, which spares a copy.
    const Index room = std::max(fixed(), search_.k + most_shields()) + longest_basis() + 1;
    basis.reserve(std::max(std::min(room, Arnoldi::most_vectors(search_.dtype)),
                           fixed() + longest_basis() + 1));
    kept_ = Projection(1, 0);
    growth_ = {};
    round_start_ = found_.report.iterations;
    guessed_ = round == 0 && search_.guess != nullptr && basis.append(summed_guess()) > 0;
    if (guessed_) return true;

    const Block x(search_.device, search_.dtype, search_.rows);
    fill_randomly(x, round);
    if (basis.append(x) > 0 && search_.inverted) {
      // Apply the inverse to the start vector, which damps the far end of the spectrum in the whole
      // basis.
      search_.apply(basis.vector(fixed()), x);
      basis.restart(fixed(), {});
      growth_.starting_gain = basis.append(x);
      if (growth_.starting_gain == 0) {
        fill_randomly(x, round);
        basis.append(x);
      }
    }
    if (basis.size() == fixed()) found_.report.reason = Reason::breakdown;
    return basis.size() > fixed();
  }

  Block summed_guess() const {
    const Projection guesses(*search_.guess);
    Projection weights(guesses.cols(), 1);
    const double size = guesses.norm();
    for (Index j = 0; j < weights.rows() && size > 0; ++j) weights(j, 0) = 1 / size;
    return packed_copy(guesses * weights, search_.device, search_.dtype);
  }

  /// Returns whether it found anything.
  bool search_round(Index round) {
    MethodReport& report = found_.report;
    Index longest = longest_basis();
    // Later rounds mostly seek a copy or two, which come soon.
    const Index stride = !search_.queued ? 8 : round == 0 ? longest : 32;
    Index steps = round > 1 ? 12 : std::max(stride, round == 0 ? search_.k + 8 : 0);
    std::optional<std::pair<Index, double>> before;
    if (shields_ > 0) {
      steps = 8;
      before = {report.iterations, std::log(clearing_growth(search_.rows))};
    }
    for (;;) {
      if (out_of_allowance()) return false;
      advance(std::min(
          {steps, longest - (found_.basis.size() - fixed() - 1), most_steps_ - report.iterations}));
      const Index queued = found_.basis.size();
      const ArnoldiSteps taken = found_.basis.steps();
      // Steps that were queued past a halt did nothing.
      report.iterations -= queued - found_.basis.size();
      const std::optional<Decomposition> now = decompose(taken);
      std::optional<SchurForm> form = now ? schur_form(*now) : std::nullopt;
      if (!form) {
        report.reason = Reason::breakdown;
        return false;
      }
      growth_.extend(now->projected);
      const Assessment state = assess(*now, *form);
      tell(state);
      if (shields_ > 0 && state.wanted > 0) {
        shields_ = 0;
        found_.basis.restart(locked(), {});
        list_suspects();
        return true;
      }
      if (state.shortfall <= 1 || out_of_allowance()) {
        lock(*now, *form, state);
        if (locked() > search_.k + search_.most_removed) report.reason = Reason::stagnation;
        if (ties_ > most_ties) report.reason = Reason::tie;
        if (round == 0) first_round_ = report.iterations;
        return state.wanted > 0;
      }
      if (taken.halted || now->size() == longest) {
        restart(*now, *form, state.wanted, longest);
        longest = longest_basis();
        found_.basis.reserve(fixed() + longest + 1);
      }

      // Convergence is superlinear, so check again a little before this rate predicts the end.
      const double remaining = std::log(state.shortfall);
      const double gained = before ? before->second - remaining : 0;
      const double forecast =
          gained > 0 && gained < HUGE_VAL
              ? 0.9 * remaining / gained * double(report.iterations - before->first)
              : double(std::max(stride, round == 0 ? 0 : now->size() / 2));
      steps = 2 + static_cast<Index>(std::min(forecast, double(longest)));
      before = {report.iterations, remaining};
    }
  }

  bool out_of_allowance() {
    MethodReport& report = found_.report;
    if (const Reason reason = allowance_.stopping.interruption(); reason != Reason::none) {
      report.reason = reason;
    } else if (report.iterations >= most_steps_) {
      report.reason = Reason::maxiter;
    } else if ((allowance_.gives_way && allowance_.gives_way(report.iterations)) ||
               (search_.too_slow && search_.too_slow(report.iterations))) {
      report.reason = Reason::slow;
    }
    return report.gave_up();
  }

  void apply(ConstView x, View y) const {
    if (!(search_.inverted || search_.graded) || locked() == 0) return search_.apply(x, y);
    // A trace of a locked vector would be amplified until its rounding swamped the rest.
    const Block clean = packed_copy(x);
    found_.basis.purge(clean, locked(), search_.graded);
    search_.apply(clean, y);
    found_.basis.purge(y, locked(), search_.graded);
  }

  void advance(Index steps) {
    const bool watched = !search_.queued || search_.device.is_cpu();
    for (Index i = 0; i < steps; ++i) {
      found_.basis.step([&](ConstView x, View y) { apply(x, y); },
                        !search_.inverted && search_.spread == HUGE_VAL);
      ++found_.report.iterations;
      if (watched && (found_.basis.halted() || allowance_.stopping.interruption() != Reason::none))
        break;
    }
  }

  void tell(const Assessment& state) {
    MethodReport& report = found_.report;
    const bool probing = state.wanted == 0 && !report.history.empty();
    report.history.resize(report.iterations + 1, probing ? report.history.back() : state.residual);
    allowance_.stopping.tell({report.iterations, report.history.back()});
    announce({.name = "finding eigenvalues",
              .iterations = report.iterations,
              .residual = report.history.back(),
              .target = report.history.back() / std::clamp(state.shortfall, 1.0, 1e16)});
  }

  /// With G = R^H R, the orthonormal basis is V R^-1, and H becomes R H R^-1.
  std::optional<Decomposition> decompose(const ArnoldiSteps& taken) const {
    const Index last = taken.gram.rows() - 1;
    const Index size = last - fixed();
    const double whole = taken.gram(last, last).real();
    if (search_.metric && whole < 0) fail("M is not positive definite: <x, M x> < 0 for some x");
    // The fixed vectors are orthonormal, so only what the others have outside them is factored.
    const Projection cross = taken.gram.part(0, fixed(), fixed(), size + 1);
    Projection gram = cross.adjoint() * cross;
    for (Index j = 0; j <= size; ++j) {
      for (Index i = 0; i <= j; ++i) {
        gram(i, j) = taken.gram(fixed() + i, fixed() + j) - gram(i, j);
        gram(j, i) = conj(gram(i, j));
      }
    }
    const std::optional<Dense> leading =
        inverse_cholesky(packed_copy(gram.part(0, 0, size, size), Device(), search_.dtype));
    if (!leading || !std::isfinite(whole)) return std::nullopt;

    const Projection inverse(*leading);
    const Projection factor = inverse.adjoint() * gram.part(0, 0, size, size + 1);
    const Projection along = factor.part(0, size, size, 1);
    const double outside = gram(size, size).real() - std::pow(along.norm(), 2);

    Decomposition now{{}, {last + 1, size + 1}, !(outside > 1e-8 * whole) || last == search_.rows};
    Projection weights(size + 1, size + 1);
    weights.place(0, 0, inverse);
    Projection active_factor(size + 1, size + 1);
    for (Index j = 0; j <= size; ++j) {
      active_factor.place(0, j, factor.part(0, j, std::min(j + 1, size), 1));
    }
    if (!now.exhausted) {
      const double norm = std::sqrt(outside);
      const Projection inside = inverse * along;
      for (Index i = 0; i < size; ++i) weights(i, size) = -inside(i, 0) / norm;
      weights(size, size) = 1 / norm;
      active_factor(size, size) = norm;
    }
    now.coordinates.place(fixed(), 0, weights);
    const Projection shared = cross * weights;
    for (Index j = 0; j <= size; ++j) {
      for (Index i = 0; i < fixed(); ++i) now.coordinates(i, j) = -shared(i, j);
    }
    Projection hessenberg(size + 1, size);
    hessenberg.place(0, 0, kept_);
    hessenberg.place(0, kept_.cols(),
                     taken.hessenberg.part(fixed(), 0, size + 1, taken.hessenberg.cols()));
    now.projected = active_factor * hessenberg * inverse;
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
      if (ahead + count >= search_.k || !admits(value)) break;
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
    if (!search_.graded) {
      for (const Scalar value : found_.values) largest = std::max(largest, magnitude(value));
    }
    for (Index j = 0; j < judged; ++j) {
      largest = std::max(largest, magnitude(form.values[j]));
      least = std::min(least, magnitude(form.values[j]));
    }

    if (peak > search_.spread * least && peak > search_.aim(0, largest) && admits(form.values[0])) {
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
    if (now.exhausted) return state;
    if (state.wanted == now.size() && locked() + now.size() < search_.k) state.shortfall = HUGE_VAL;
    if (needs_border()) {
      if (state.wanted == 0 && !takes_ties(form, state)) state.shortfall = doubt_along_border(form);
    } else if (complete_) {
      if (state.wanted == 0) state.shortfall = std::min(state.shortfall, doubt(now));
    } else if (search_.border) {
      weigh_other_end(now, form, aim, state);
    }
    return state;
  }

  /// An eigenvalue on the border prevents growth near it unless it stays in the basis. So after a
  /// while, one that has converged there is locked too. Returns whether there is one.
  bool takes_ties(const SchurForm& form, Assessment& state) {
    if (state.shortfall > 1 || found_.report.iterations - round_start_ < 100 + first_round_)
      return false;
    const std::optional<Scalar> point = search_.border(form.values[0], last_wanted());
    if (!point || std::abs(*point - form.values[0]) > 1e-6 * std::abs(*point)) return false;
    state.wanted = form.whole(1);
    ties_ += state.wanted;
    return true;
  }

  /// The growth that is still lacking, at the worst of the points that are nearest to any value.
  double doubt_along_border(const SchurForm& form) const {
    const std::optional<Scalar> last = last_wanted();
    const auto worst_near = [&](std::span<const Scalar> values) {
      double worst = 0;
      for (const Scalar value : values) {
        const std::optional<Scalar> point = search_.border(value, last);
        if (point) worst = std::max(worst, growth_.lacking(*point, form.values, search_.rows));
      }
      return worst;
    };
    const double worst = worst_near(form.values);
    return worst > 1 ? worst : worst_near(growth_.recent_roots());
  }

  /// A real spectrum may hide a better value at its other end, or have no more on the wanted side.
  void weigh_other_end(const Decomposition& now, const SchurForm& form,
                       const std::function<double(Scalar)>& aim, Assessment& state) const {
    const std::optional<Scalar> last = last_wanted(std::span(form.values).first(state.wanted));
    const std::optional<Scalar> point = search_.border(form.values[0], last);
    if (!point) return;
    double lacking = growth_.lacking(*point, form.values, search_.rows);
    if (!last) {
      if (state.wanted == 0) state.shortfall = std::min(state.shortfall, lacking);
      return;
    }
    // It is as good if the next value at that end has converged.
    const Projection residuals = now.projected.part(now.size(), 0, 1, now.size()) * form.q;
    for (Index j = state.wanted; j < now.size(); ++j) {
      const Scalar value = form.values[j];
      if (std::abs(value - *point) >= std::abs(value - *last)) continue;
      lacking = std::min(lacking, std::abs(residuals(0, j)) / aim(value));
      break;
    }
    state.shortfall = std::max(state.shortfall, lacking);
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

  /// Drops the suspects that are cleared, and returns the growth that the others still lack.
  double doubt(const Decomposition& now) {
    double most = 0;
    std::erase_if(suspects_, [&](const Suspect& suspect) {
      const double lacking = clearing_growth(search_.rows) / suspect.extended(now.projected).norm();
      if (lacking > 1) most = std::max(most, lacking);
      return !(lacking > 1);
    });
    return most;
  }

  void restart(const Decomposition& now, const SchurForm& form, Index wanted, Index longest) {
    const Index size = now.size();
    Index keep = size;
    if (size == longest) {
      // Vary the restart length, since a fixed one tends to repeat the same filter polynomial.
      const Index spare = longest - wanted;
      const Index variation = kernels::scramble(found_.report.iterations) % (spare / 4 + 1);
      keep = form.whole(std::min(size - 1, wanted + spare * 3 / 8 + variation));
      if (keep == size) keep -= 2;
    }
    growth_.discard(std::span(form.values).subspan(keep), keep);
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
      const bool found_copies = complete_;
      complete_ = complete_ || (!guessed_ && !state.dominant && ahead + count >= search_.k);
      found_.values.insert(found_.values.end(), form.values.begin(), form.values.begin() + count);
      found_.round_ends.push_back(locked());
      list_suspects();
      // Where one copy has turned up, more are likely, and shields would only delay them.
      const bool shielded = !state.dominant && !search_.graded && !found_copies;
      const Index end = shielded ? std::min(size, count + most_shields()) : count;
      Index next = count;
      while (next < end && can_shield(form.values[next], std::abs(residuals(0, next)))) ++next;
      shields_ = next - count;
    }
    found_.basis.restart(first, coordinates * form.q.part(0, 0, size, count + shields_));
    if (search_.graded) polish(form, count);
  }

  /// Makes the small elements of the newly locked vectors accurate, by power steps: each product
  /// damps the components of smaller eigenvalues, and those of larger ones are projected out.
  void polish(const SchurForm& form, Index count) {
    double rest = 0;
    for (const Scalar value : std::span(form.values).subspan(count)) {
      rest = std::max(rest, std::abs(value));
    }
    const Arnoldi& basis = found_.basis;
    const Block image(search_.device, search_.dtype, search_.rows);
    for (Index j = locked() - count; j < locked(); ++j) {
      const View x = basis.vector(j);
      basis.purge(x, j, true);
      if (!(std::abs(found_.values[j]) > rest)) continue;
      for (int pass = 0; pass < 2; ++pass) {
        search_.apply(x, image);
        basis.purge(image, j, true);
        const double norm = basis.norm_of(image);
        if (!(norm > 1e-8 * std::abs(found_.values[j]))) break;
        scal(1 / norm, image);
        copy_unchecked(image, x);
      }
      if (search_.on_removal) search_.on_removal(x);
    }
  }

  /// Rounding may have put a share of a copy into a Ritz vector: at most its residual over the
  /// distance of their values. What is left of the copy must still stand out from the k-th value.
  bool can_shield(Scalar value, double residual) const {
    if (suspects_.empty()) return false;
    const double last = std::abs(*last_wanted());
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
  Growth growth_;
  /// The steps before this round, and those of the first.
  Index round_start_ = 0;
  Index first_round_ = 0;
  Index ties_ = 0;
  Index shields_ = 0;
  /// The columns of H that the last restart left.
  Projection kept_;
};

}  // namespace

InvariantSubspace krylov_schur(const KrylovSearch& search, const Allowance& allowance) {
  return KrylovSchur(search, allowance).run();
}

}  // namespace sparsa::detail
