// CG or BiCGSTAB for one member of a batch. Jacobi's preconditioner is folded into the team's copy
// of the matrix, L A R, whose diagonal is then 1 and is not stored. For CG, R = |diagonal|^-1/2,
// which keeps it Hermitian; for BiCGSTAB, R = 1.
#pragma once

#include "batch/kernels/attempt.hpp"
#include "device/kernels/hash.hpp"

namespace sparsa::kernels {

template <class W>
struct MemberKrylov {
  using Scalar = W;
  static constexpr bool factors = false;
  static constexpr bool small_pivot = false;

  /// `none` leaves the choice to each member.
  MemberMethod method;
  /// Iterations that a run may go without halving its residual.
  int patience;
  /// L A R by slots, R, and the vectors.
  Place entries;
  Place scales;
  Place direction;
  Place product;
  Place second_product;
  Place correction;
  int iterations = 0;
  /// Estimated by each run. The first value is that of a well-conditioned system.
  double amplification = 10;

  template <class Team>
  SPARSA_INLINE MemberMethod prepare(const Member<W, Team>& member) {
    const MemberPattern& pattern = member.pattern;
    double* right = member.template array<double>(scales);
    for (int i = member.team.rank(); i < pattern.rows; i += Team::size) {
      right[i] = 1 / ::sqrt(largest_part(member.diagonal(i)));
    }
    member.team.sync();
    if (method == MemberMethod::none) {
      method = suits_cg(member) ? MemberMethod::cg : MemberMethod::bicgstab;
    }
    for (int i = member.team.rank(); i < pattern.rows; i += Team::size) {
      const W left = left_scale(member, i);
      for (int slot = pattern.first[i]; slot < pattern.last[i]; slot += member.stride) {
        member.template array<W>(entries)[slot] = right_scale(member, pattern.columns[slot]) *
                                                  (left * member.value(pattern.sources[slot]));
      }
    }
    return method;
  }

  template <class Team>
  SPARSA_INLINE MemberReason run(Member<W, Team>& member, double cut, int allowed) {
    const int rows = member.pattern.rows;
    W* r = member.template array<W>(member.task.residual);
    W* p = member.template array<W>(direction);
    W* d = member.template array<W>(correction);
    double largest = 0;
    for (int i = member.team.rank(); i < rows; i += Team::size) {
      r[i] = left_scale(member, i) * r[i];
      largest = larger(largest, largest_part(r[i]));
    }
    const double unit = member.common_scale(largest);
    double squares = 0;
    for (int i = member.team.rank(); i < rows; i += Team::size) {
      p[i] = r[i] = unit * r[i];
      d[i] = W{};
      squares += squared(r[i]);
    }
    squares = member.team.sum(squares);
    // A zero on the diagonal shows here.
    if (!is_finite(squares) || squares == 0) return MemberReason::breakdown;

    Course course{squared(larger(cut, 0x1p-52)) * squares, squares, iterations,
                  iterations + allowed};
    const int first = iterations;
    const MemberReason reason =
        method == MemberMethod::cg ? cg(member, course, squares) : bicgstab(member, course);
    // CG gains a digit in about 1.15 sqrt(k) steps, where k is the condition number.
    const double digits =
        larger(1.0, 0.15 * (::ilogb(squares) - ::ilogb(larger(course.least, 1e-300))));
    const int products = (method == MemberMethod::cg ? 1 : 2) * (iterations - first);
    amplification = larger(amplification, squared(products / (1.15 * digits)));
    for (int i = member.team.rank(); i < rows; i += Team::size) {
      member.correct(i, (right_scale(member, i) / (unit * member.scale)) * d[i]);
    }
    return reason;
  }

  /// How a run is going, in squared norms.
  struct Course {
    double target;
    double least;
    int least_at;
    int limit;
    MemberReason reason = MemberReason::open;
  };

  /// Counts an iteration that left this squared residual.
  SPARSA_INLINE bool goes_on(Course& course, double squares) {
    ++iterations;
    if (4 * squares < course.least) {
      course.least = squares;
      course.least_at = iterations;
    }
    if (!(squares < 1e20 * course.least)) course.reason = MemberReason::diverged;
    if (iterations - course.least_at > patience) course.reason = MemberReason::stagnation;
    return course.reason == MemberReason::open && squares > course.target &&
           iterations < course.limit;
  }

  /// Whether it is Hermitian, with a diagonal of one sign.
  template <class Team>
  SPARSA_INLINE bool suits_cg(const Member<W, Team>& member) const {
    const MemberPattern& pattern = member.pattern;
    const double* right = member.template array<double>(scales);
    const double slack = member.task.single ? 1e-5 : 1e-12;
    const double sign = real_part(member.diagonal(0)) < 0 ? -1 : 1;
    bool suits = true;
    for (int i = member.team.rank(); suits && i < pattern.rows; i += Team::size) {
      const W centre = member.diagonal(i);
      suits = ::fabs(imag_part(centre)) < slack * sign * real_part(centre);
      for (int slot = pattern.first[i]; slot < pattern.last[i]; slot += member.stride) {
        const W gap =
            member.value(pattern.sources[slot]) - conjugate(member.value(pattern.mirrors[slot]));
        suits = suits && largest_part(gap) * right[i] * right[pattern.columns[slot]] <= slack;
      }
    }
    return member.team.all(suits);
  }

  template <class Team>
  SPARSA_INLINE double right_scale(const Member<W, Team>& member, int row) const {
    return method == MemberMethod::cg ? member.template array<double>(scales)[row] : 1.0;
  }
  template <class Team>
  SPARSA_INLINE W left_scale(const Member<W, Team>& member, int row) const {
    return reciprocal(right_scale(member, row) * member.diagonal(row));
  }

  /// One element of L A R v.
  template <class Team>
  SPARSA_INLINE W row_times(const Member<W, Team>& member, int row, const W* v) const {
    const W* a = member.template array<W>(entries);
    const int last = member.pattern.last[row];
    W sum = v[row];
    SPARSA_UNROLL_BY(2)
    for (int slot = member.pattern.first[row]; slot < last; slot += member.stride) {
      sum += a[slot] * v[member.pattern.columns[slot]];
    }
    return sum;
  }

  template <class Team>
  SPARSA_INLINE MemberReason cg(const Member<W, Team>& member, Course& course, double rho) {
    Team& team = member.team;
    const int rows = member.pattern.rows;
    W* r = member.template array<W>(member.task.residual);
    W* p = member.template array<W>(direction);
    W* q = member.template array<W>(product);
    W* d = member.template array<W>(correction);
    for (;;) {
      // q = A p
      team.sync();
      double curvature = 0;
      SPARSA_UNROLL_BY(1)
      for (int i = team.rank(); i < rows; i += Team::size) {
        q[i] = row_times(member, i, p);
        curvature += real_part(conjugate(p[i]) * q[i]);
      }
      curvature = team.sum(curvature);
      team.sync();
      if (!(curvature > 0)) return MemberReason::indefinite;

      // d += alpha p, r -= alpha q
      const double alpha = rho / curvature;
      double squares = 0;
      SPARSA_UNROLL_BY(1)
      for (int i = team.rank(); i < rows; i += Team::size) {
        const W next = r[i] - alpha * q[i];
        d[i] += alpha * p[i];
        r[i] = next;
        squares += squared(next);
      }
      squares = team.sum(squares);
      if (!goes_on(course, squares)) return course.reason;

      // p = r + beta p
      const double beta = squares / rho;
      rho = squares;
      SPARSA_UNROLL_BY(1)
      for (int i = team.rank(); i < rows; i += Team::size) p[i] = r[i] + beta * p[i];
    }
  }

  /// The shadow residual is a hash of the row and the run, so it needs no storage.
  template <class Team>
  SPARSA_INLINE MemberReason bicgstab(const Member<W, Team>& member, Course& course) {
    Team& team = member.team;
    const int rows = member.pattern.rows;
    W* r = member.template array<W>(member.task.residual);
    W* p = member.template array<W>(direction);
    W* v = member.template array<W>(product);
    W* t = member.template array<W>(second_product);
    W* d = member.template array<W>(correction);
    const auto shadow = [salt = unsigned(iterations)](int i) {
      return 0x1p-30 * static_cast<int>(scramble(i, salt)) - 1;
    };
    W rho{};
    for (int i = team.rank(); i < rows; i += Team::size) rho += shadow(i) * r[i];
    rho = team.sum(rho);
    for (;;) {
      // v = A p
      team.sync();
      W slope{};
      SPARSA_UNROLL_BY(1)
      for (int i = team.rank(); i < rows; i += Team::size) {
        v[i] = row_times(member, i, p);
        slope += shadow(i) * v[i];
      }
      const W alpha = rho * reciprocal(team.sum(slope));
      if (!is_finite(alpha) || alpha == W{}) return MemberReason::breakdown;

      // r -= alpha v, t = A r
      SPARSA_UNROLL_BY(1)
      for (int i = team.rank(); i < rows; i += Team::size) r[i] -= alpha * v[i];
      team.sync();
      W along{};
      double length = 0;
      SPARSA_UNROLL_BY(1)
      for (int i = team.rank(); i < rows; i += Team::size) {
        t[i] = row_times(member, i, r);
        along += conjugate(t[i]) * r[i];
        length += squared(t[i]);
      }
      member.sum_both(along, length);
      team.sync();

      // d += alpha p + omega r, r -= omega t
      const W omega = length > 0 ? (1 / length) * along : W{};
      W next_rho{};
      double squares = 0;
      SPARSA_UNROLL_BY(1)
      for (int i = team.rank(); i < rows; i += Team::size) {
        const W next = r[i] - omega * t[i];
        d[i] += alpha * p[i] + omega * r[i];
        r[i] = next;
        next_rho += shadow(i) * next;
        squares += squared(next);
      }
      member.sum_both(next_rho, squares);
      if (!goes_on(course, squares)) return course.reason;

      // p = r + beta (p - omega v)
      const W beta = next_rho * alpha * reciprocal(rho * omega);
      rho = next_rho;
      SPARSA_UNROLL_BY(1)
      for (int i = team.rank(); i < rows; i += Team::size) {
        p[i] = r[i] + beta * (p[i] - omega * v[i]);
      }
    }
  }
};

}  // namespace sparsa::kernels
