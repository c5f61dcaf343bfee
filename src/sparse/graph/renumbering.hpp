// A new numbering for a square matrix whose own scatters each unknown's neighbours over memory.
#pragma once

#include <optional>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

class Renumbering {
 public:
  /// Nothing unless the pattern is large and scattered, and need not be.
  static std::optional<Renumbering> if_worthwhile(const Pattern& a);
  static constexpr Index most_rows = Index{1} << 30;
  /// It has under `most_rows`, and none is over kernels::longest_renumbered_row. It is the same on
  /// every device.
  explicit Renumbering(const Pattern& a);

  const PatternPtr& pattern() const { return pattern_; }
  Index bytes() const;
  /// From a matrix of the old pattern to one of the new.
  void copy_values(const Matrix& from, const Matrix& to) const;
  /// Between packed blocks that do not overlap. Each is one launch.
  void to_new(ConstView from, View to) const;
  void to_old(ConstView from, View to) const;

 private:
  PatternPtr pattern_;
  /// An int for each row in the other numbering.
  Buffer old_numbers_;
  Buffer new_numbers_;
  /// Where each new row began, and a byte for each entry: its place there.
  Buffer old_begins_;
  Buffer slots_;
};

}  // namespace sparsa::detail
