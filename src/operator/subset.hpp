// Some of a system's unknowns, such as those of one field, in their order.
#pragma once

#include "comm/division.hpp"

namespace sparsa::detail {

class Subset {
 public:
  /// Of a rank's `count` items, those whose int label is this one.
  Subset(const Buffer& labels, Index count, int label);

  /// On this rank.
  Index size() const { return size_; }
  /// ints: the members; and for each item its place among them, or -1.
  const Buffer& members() const { return members_; }
  const Buffer& numbers() const { return numbers_; }

  /// Between packed blocks of scalars, in one launch. `scatter` leaves the other rows as they are.
  void gather(ConstView whole, View part) const { move(whole, part, true); }
  void scatter(ConstView part, View whole) const { move(part, whole, false); }

 private:
  void move(ConstView from, View to, bool to_part) const;

  Index size_;
  Buffer members_;
  Buffer numbers_;
};

}  // namespace sparsa::detail
