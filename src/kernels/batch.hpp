// What the kernels of a batch share. One team solves one member: it hands a method the true
// residual, adds the correction, and judges the answer by the rule of solve/column.cpp. The work
// is in double precision whatever the data's type, so W is double or Complex<double>.
#pragma once

#include "kernels/assembly.hpp"
#include "kernels/verify.hpp"

namespace sparsa::kernels {

enum class MemberReason : std::uint8_t {
  tolerance,
  precision_limit,
  maxiter,
  indefinite,
  breakdown,
  diverged,
  stagnation,
  singular,
  not_finite,
  /// Not an end: the member has had no attempt, or its method may go on.
  open
};

enum class MemberMethod : std::uint8_t { none, cg, bicgstab, direct, solver };

struct MemberStatus {
  double residual = 0;
  int iterations = 0;
  MemberReason reason = MemberReason::open;
  MemberMethod method = MemberMethod::none;
  bool converged = false;
};

/// The shared pattern, renumbered, with the diagonal apart. A row's other entries lie in slots
/// that are a stride apart. A source is a position among a member's values, or -1 for a zero.
struct MemberPattern {
  int rows;
  /// For each row: its number in the caller's arrays, the diagonal's source, and its slots.
  const int* order;
  const int* diagonal;
  const int* first;
  const int* last;
  /// For each slot. A mirror is the source of the transposed entry.
  const int* columns;
  const int* sources;
  const int* mirrors;
};

/// On a GPU the rows of a warp are interleaved, so that it reads neighbouring slots.
inline constexpr int warp_slot_stride = 32;

/// An array with a row for each member, whose elements are adjacent.
struct MemberRows {
  void* data;
  Index stride;
};

/// Where a team keeps an array: so many bytes into its scratch, or else into its spill.
struct Place {
  int offset;
  bool spilled;
};

struct BatchTask {
  MemberPattern pattern;
  MemberRows values;
  MemberRows b;
  /// Its data is null to start from zero. It may be x.
  MemberRows guess;
  MemberRows x;
  bool single;

  double rtol;
  double atol;
  bool floor_suffices;
  /// Over all of a member's attempts, and for this one.
  int maxiter;
  int budget;

  /// Teams take the listed members in turn, by counting up `taken`.
  const int* members;
  int count;
  int* taken;
  MemberStatus* statuses;

  /// Room in the device's memory for each team.
  char* spill;
  Index spill_bytes;
  Place residual;
  Place trial;
  Place weights;
};

/// Norms relative to b's. The weighted one divides each row by its norm in A.
struct MemberCheck {
  /// The row-scaled residual, and one at its rounding floor, may be this many times the tolerance.
  static constexpr double leeway = 1000;

  double residual;
  double weighted;
  /// What rounding the exact answer may leave of each.
  double floor;
  double weighted_floor;

  SPARSA_INLINE double worst() const { return larger(residual, weighted); }
  /// What must be at most the tolerance.
  SPARSA_INLINE double shortfall() const { return larger(residual, weighted / leeway); }
  /// Heavy rows may be at their floor while the others are not solved at all.
  SPARSA_INLINE bool at_floor(double tolerance) const {
    return residual <= floor && weighted <= leeway * larger(tolerance, weighted_floor) &&
           weighted_floor < 1;
  }
};

/// One member, as each lane of its team sees it. The lanes hold the same numbers, so they branch
/// together. Lane l owns rows l, l + size, ... of each vector.
template <class W, class Team>
struct Member {
  static constexpr int stride = Team::size == 1 ? 1 : warp_slot_stride;

  const BatchTask& task;
  const MemberPattern& pattern;
  Team& team;
  char* spill;
  Index index;
  /// Powers of two that bring b, and the weighted b, near 1; and the norms that they then have.
  double scale = 1;
  double weighted_scale = 1;
  double b_norm = 0;
  double weighted_b_norm = 0;

  template <class T>
  SPARSA_INLINE T* array(Place place) const {
    return reinterpret_cast<T*>((place.spilled ? spill : static_cast<char*>(team.memory)) +
                                place.offset);
  }

  SPARSA_INLINE W element(MemberRows rows, int at) const {
    const Index position = index * rows.stride + at;
    return task.single ? widen(static_cast<const Narrow<W>*>(rows.data)[position])
                       : static_cast<const W*>(rows.data)[position];
  }
  SPARSA_INLINE W value(int source) const {
    return source < 0 ? W{} : element(task.values, source);
  }
  SPARSA_INLINE W diagonal(int row) const { return value(pattern.diagonal[row]); }
  SPARSA_INLINE W rhs(int row) const { return element(task.b, pattern.order[row]); }
  SPARSA_INLINE W rounded(W exact) const {
    if (!task.single) return exact;
    // GCC 12 drops a pair of conversions to float and back when it vectorises them.
    const volatile auto re = static_cast<float>(real_part(exact));
    const volatile auto im = static_cast<float>(imag_part(exact));
    return convert<W>(Complex<float>{re, im});
  }
  SPARSA_INLINE double epsilon() const { return task.single ? 0x1p-23 : 0x1p-52; }

  /// Calls visit(column, value) for each entry of a row; or, with `mirrors`, of a column.
  template <class Visit>
  SPARSA_INLINE void each_entry(int row, const int* sources, const Visit& visit) const {
    const int last = pattern.last[row];
    SPARSA_UNROLL_BY(1)
    for (int slot = pattern.first[row]; slot <= last; slot += stride) {
      const bool beside = slot < last;
      visit(beside ? pattern.columns[slot] : row,
            value(beside ? sources[slot] : pattern.diagonal[row]));
    }
  }

  /// Sums both over the lanes; for a real W, with the barriers of one sum.
  SPARSA_INLINE void sum_both(W& first, double& second) const {
    if constexpr (complex_type<W>) {
      first = team.sum(first);
      second = team.sum(second);
    } else {
      const Complex<double> both = team.sum(Complex<double>{first, second});
      first = both.re;
      second = both.im;
    }
  }

  /// The power of two that brings the lanes' largest size near 1.
  SPARSA_INLINE double common_scale(double size) const {
    const int exponent = team.max(size > 0 ? smaller(::ilogb(size), 1000) : -1000);
    return ::scalbn(1.0, -larger(exponent, -1000));
  }

  /// Finds the rows' weights and b's norms, and takes the guess as the trial answer. Returns false
  /// if a number is not finite.
  SPARSA_INLINE bool survey() {
    double* weights = array<double>(task.weights);
    W* trial = array<W>(task.trial);
    bool finite = true;
    double largest_b = 0;
    double largest_weighted_b = 0;
    for (int i = team.rank(); i < pattern.rows; i += Team::size) {
      double largest = 0;
      each_entry(i, pattern.sources, [&](int, W entry) {
        finite = finite && is_finite(entry);
        largest = larger(largest, largest_part(entry));
      });
      const double unit = unit_scale(largest);
      double squares = 0;
      each_entry(i, pattern.sources, [&](int, W entry) { squares += squared(unit * entry); });
      weights[i] = squares > 0 ? unit / ::sqrt(squares) : 0;

      const W given = rhs(i);
      trial[i] = task.guess.data != nullptr ? element(task.guess, pattern.order[i]) : W{};
      finite = finite && is_finite(given) && is_finite(trial[i]);
      largest_b = larger(largest_b, largest_part(given));
      largest_weighted_b = larger(largest_weighted_b, weights[i] * largest_part(given));
    }
    if (!team.all(finite)) return false;

    scale = common_scale(largest_b);
    weighted_scale = common_scale(largest_weighted_b);
    Complex<double> squares{};
    for (int i = team.rank(); i < pattern.rows; i += Team::size) {
      squares += {squared(scale * rhs(i)), squared(weighted_scale * (weights[i] * rhs(i)))};
    }
    squares = team.sum(squares);
    b_norm = ::sqrt(squares.re);
    weighted_b_norm = ::sqrt(squares.im);
    return true;
  }

  /// Sets each element of the trial answer, with the residual of a zero one.
  SPARSA_INLINE MemberCheck start_over(double element = 0) const {
    for (int i = team.rank(); i < pattern.rows; i += Team::size) {
      array<W>(task.trial)[i] = convert<W>(element);
      array<W>(task.residual)[i] = scale * rhs(i);
    }
    return {1, weighted_b_norm > 0 ? 1.0 : 0.0, 0, 0};
  }

  /// residual = scale (b - A trial), with compensated sums so that no rounding makes it small.
  /// The check is infinite if anything is not finite.
  SPARSA_INLINE MemberCheck measure() const {
    const W* trial = array<W>(task.trial);
    Complex<double> squares{};
    Complex<double> term_squares{};
    team.sync();
    for (int i = team.rank(); i < pattern.rows; i += Team::size) {
      const W given = rhs(i);
      CompensatedSum re{real_part(given)};
      CompensatedSum im{imag_part(given)};
      double terms = largest_part(given);
      each_entry(i, pattern.sources, [&](int column, W entry) {
        const W element = trial[column];
        re.add(-real_part(entry), real_part(element));
        if constexpr (complex_type<W>) {
          re.add(entry.im, element.im);
          im.add(-entry.re, element.im);
          im.add(-entry.im, element.re);
        }
        terms += largest_part(entry) * largest_part(element);
      });
      const W r = convert<W>(Complex<double>{re.value(), im.value()});
      const double weight = array<double>(task.weights)[i];
      array<W>(task.residual)[i] = scale * r;
      squares += {squared(scale * r), squared(weighted_scale * (weight * r))};
      term_squares += {squared(scale * terms), squared(weighted_scale * (weight * terms))};
    }
    squares = team.sum(squares);
    term_squares = team.sum(term_squares);
    team.sync();
    if (!is_finite(squares)) return {HUGE_VAL, HUGE_VAL, 0, 0};
    // What underflow may have hidden, if b is tiny.
    squares.re += squared(scale * 0x1p-1074 * pattern.rows);
    const double weighted_unit = weighted_b_norm > 0 ? 1 / weighted_b_norm : 0;
    return {::sqrt(squares.re) / b_norm, ::sqrt(squares.im) * weighted_unit,
            4 * epsilon() * ::sqrt(term_squares.re) / b_norm,
            4 * epsilon() * ::sqrt(term_squares.im) * weighted_unit};
  }

  /// trial += correction, as the data's type can hold it
  SPARSA_INLINE void correct(int row, W correction) const {
    W& element = array<W>(task.trial)[row];
    element = rounded(element + correction);
  }

  /// x = trial
  SPARSA_INLINE void keep() const {
    for (int i = team.rank(); i < pattern.rows; i += Team::size) {
      const Index position = index * task.x.stride + pattern.order[i];
      const W element = array<W>(task.trial)[i];
      if (task.single) {
        static_cast<Narrow<W>*>(task.x.data)[position] = convert<Narrow<W>>(element);
      } else {
        static_cast<W*>(task.x.data)[position] = element;
      }
    }
  }
};

/// Makes one attempt on a member, and leaves its best answer so far in x. A Method has
///
///   from_zero             whether a guess is of no use to it
///   prepare(member)       returns its name; called once, and only if there is work
///   run(member, cut, n)   cuts the residual by that factor in at most n iterations, which it adds
///                         to `iterations`; returns `open` if a further run may help
///   singular(check)       whether it has found the matrix so
template <class Method, class W, class Team>
SPARSA_INLINE MemberStatus attempt_member(Member<W, Team>& member, Method method,
                                          MemberStatus status) {
  const BatchTask& task = member.task;
  const bool finite = member.survey();
  if (!finite || member.b_norm == 0) {
    member.start_over(finite ? 0.0 : NAN);
    member.keep();
    return {finite ? 0.0 : NAN, 0, finite ? MemberReason::tolerance : MemberReason::not_finite,
            MemberMethod::none, finite};
  }
  const double tolerance = larger(task.rtol, task.atol * member.scale / member.b_norm);
  const int allowed = smaller(task.budget, task.maxiter - status.iterations);
  constexpr double leeway = MemberCheck::leeway;

  MemberCheck best{};
  MemberCheck now{};
  MemberReason reason = MemberReason::open;
  bool singular = false;
  for (int runs = 0, idle_runs = 0;; ++runs) {
    const double before = now.shortfall();
    const bool guessed = task.guess.data != nullptr;
    now = runs > 0 || guessed ? member.measure() : member.start_over();
    // A guess that is far off is dropped.
    if (runs == 0 && !(squared(now.residual) * member.epsilon() < 1 && is_finite(now.weighted))) {
      now = member.start_over();
    }
    // With heavy rows, even the rounded exact answer may have a larger residual than zero has.
    const bool sound = now.at_floor(tolerance) && now.weighted <= leeway * tolerance;
    if (runs == 0 || now.shortfall() < best.shortfall() ||
        (sound && best.shortfall() > tolerance && !best.at_floor(tolerance))) {
      best = now;
      member.keep();
    }
    if (best.shortfall() <= tolerance) {
      return {best.residual, status.iterations + method.iterations, MemberReason::tolerance,
              status.method, true};
    }

    if (runs > 0) {
      singular = singular || method.singular(now);
      if (!(now.shortfall() < 0.7 * before)) ++idle_runs;
      if (!is_finite(now.residual)) reason = MemberReason::diverged;
      // After a breakdown, a restart takes another shadow residual.
      if (reason == MemberReason::breakdown && idle_runs < 2) reason = MemberReason::open;
      if (reason == MemberReason::open && idle_runs >= 2) reason = MemberReason::stagnation;
    }
    if (reason == MemberReason::open && method.iterations >= allowed) {
      reason = status.iterations + method.iterations >= task.maxiter ? MemberReason::maxiter
                                                                     : MemberReason::stagnation;
    }
    if (reason != MemberReason::open) break;
    if (runs == 0) {
      status.method = method.prepare(member);
      if (Method::from_zero && guessed) now = member.start_over();
    }
    // The method's norm is neither of the two, so it aims lower.
    reason = method.run(member, 0.25 * tolerance / now.worst(), allowed - method.iterations);
  }

  status.residual = best.residual;
  status.iterations += method.iterations;
  status.reason = singular ? MemberReason::singular : reason;
  if (reason != MemberReason::maxiter && best.at_floor(tolerance)) {
    // A singular matrix inflates x, and with it the floor.
    status.converged = task.floor_suffices && !singular && best.worst() <= leeway * tolerance;
    if (!singular) status.reason = MemberReason::precision_limit;
  }
  return status;
}

/// A team of `Lanes` with `Bytes` of scratch, which attempts members until none is left.
template <class Method, int Lanes, int Bytes>
struct AttemptMembers {
  static constexpr int lanes = Lanes;
  struct Scratch {
    double room[Bytes / sizeof(double)];
  };
  BatchTask task;
  Method method;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index which) const {
    for (;;) {
      const int turn = team.max(team.rank() == 0 ? atomic_add(task.taken, 1) : 0);
      if (turn >= task.count) return;
      Member<typename Method::Scalar, Team> member{
          task, task.pattern, team, task.spill + which * task.spill_bytes, task.members[turn]};
      const MemberStatus status = attempt_member(member, method, task.statuses[member.index]);
      team.sync();
      if (team.rank() == 0) task.statuses[member.index] = status;
    }
  }
};

template <class Method>
using AttemptByWarps = AttemptMembers<Method, 32, 12 * 1024>;
template <class Method>
using AttemptByBlocks = AttemptMembers<Method, 128, 27 * 1024>;

/// SumDuplicates for each member.
template <class T>
struct SumMemberDuplicates {
  SumDuplicates<T> first;
  Index given_stride;
  Index entries;

  SPARSA_INLINE void operator()(Index i) const {
    const Index member = i / entries;
    SumDuplicates<T> own = first;
    own.given += member * given_stride;
    own.values += member * entries;
    own(i - member * entries);
  }
};

}  // namespace sparsa::kernels
