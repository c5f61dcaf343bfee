// Some of a vector's rows, and the part of a matrix that lies in such rows and columns.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

struct MarkLabel {
  const int* labels;
  int label;
  Index* marks;
  SPARSA_INLINE void operator()(Index i) const { marks[i] = labels[i] == label; }
};

/// From the counts of members before each item: its number or -1, and the list of members.
struct NumberMembers {
  const Index* before;
  int* numbers;
  int* members;

  SPARSA_INLINE void operator()(Index i) const {
    const bool member = before[i + 1] > before[i];
    numbers[i] = member ? static_cast<int>(before[i]) : -1;
    if (member) members[before[i]] = static_cast<int>(i);
  }
};

/// part = whole[members], or the reverse.
template <class T>
struct MoveMembers {
  const int* members;
  bool to_part;
  const T* from;
  T* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index place = Index{members[at.row]} * at.columns + at.column;
    to[to_part ? at.index() : place] = from[to_part ? place : at.index()];
  }
};

struct CountPartRows {
  PatternRef a;
  const int* rows;
  const int* numbers;
  Index* lengths;

  SPARSA_INLINE void operator()(Cell at) const {
    const int row = rows[at.row];
    int count = 0;
    for (Index p = a.begin(row) + at.lane; p < a.end(row); p += at.lanes) {
      count += numbers[a.columns[p]] >= 0;
    }
    count = at.sum(count);
    if (at.lane == 0) lengths[at.row] = count;
  }
};

/// Copies the values, and the columns too unless those are null.
template <class T>
struct FillPartRows {
  static constexpr int lanes = 8;
  CsrRef<T> a;
  const int* rows;
  const int* numbers;
  const Index* offsets;
  int* columns;
  T* values;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index i) const {
    const Index end = a.end(rows[i]);
    Index next = offsets[i];
    for (Index first = a.begin(rows[i]); first < end; first += Team::size) {
      const Index p = first + team.rank();
      const int column = p < end ? numbers[a.columns[p]] : -1;
      const int taken = column >= 0;
      const Index place = next + team.sum_before(taken);
      next += team.sum(taken);
      if (taken == 0) continue;
      if (columns != nullptr) columns[place] = column;
      values[place] = a.values[p];
    }
  }
};

}  // namespace sparsa::kernels
