// Kernels that compute the values of C = A B on its known pattern. Each entry adds its products in
// the order of A's row, so the result repeats.
#pragma once

#include "sparse/spgemm/kernels/product_rows.hpp"

namespace sparsa::kernels {

template <class T>
struct ProductOperands {
  CsrRef<T> a;
  CsrRef<T> b;
  PatternRef c;
  T* values;
};

template <class T, int Room>
struct ShortRowValues : ProductOperands<T> {
  static constexpr int lanes = short_rows;
  /// Lanes read rows of their own, whose lines must stay in the rest of the cache meanwhile.
  static constexpr int shared_percent = 50;
  struct Scratch {
    /// Each lane's lie in its own bank of shared memory.
    T sums[Room * short_rows];
    Index begins[short_rows];
    int lengths[short_rows];
  };
  Index rows;
  const Bin* bins;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index tile) const {
    auto& scratch = team.template scratch<Scratch>();
    for (Index top = tile * short_rows; top < (tile + 1) * short_rows; top += Team::size) {
      const Index row = top + team.rank();
      const bool mine = row < rows && bins[row] == Bin::lane;
      const Index begin = mine ? this->c.begin(row) : 0;
      const int length = mine ? this->c.length(row) : 0;
      scratch.begins[team.rank()] = begin;
      scratch.lengths[team.rank()] = length;
      T* sums = scratch.sums + team.rank();
      FewKeys<Room> columns;
      SPARSA_UNROLL
      for (int k = 0; k < Room; ++k) {
        if (k < length) columns.keys[k] = this->c.columns[begin + k];
        sums[k * short_rows] = T{};
      }
      if (length > 0) add_row(row, columns, sums);
      team.sync();
      across_tile<4>(team, scratch.lengths, [&](int r, int k) {
        this->values[scratch.begins[r] + k] = scratch.sums[k * short_rows + r];
      });
    }
  }

 private:
  SPARSA_INLINE void add_row(Index row, const FewKeys<Room>& columns, T* sums) const {
    constexpr int batch = 4;
    const CsrRef<T> a = this->a;
    const CsrRef<T> b = this->b;
    each_batch<batch>(a, b, row, [&](Index p, Index q, int count) {
      const T factor = a.values[p];
      const int* from = b.columns + q;
      const T* values = b.values + q;
      int keys[batch];
      T entries[batch];
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        keys[k] = k < count ? from[k] : 0;
        entries[k] = k < count ? values[k] : T{};
      }
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (k < count) sums[columns.place_of(keys[k]) * short_rows] += factor * entries[k];
      }
      return true;
    });
  }
};

/// Up to `piece_length` neighbouring entries of a row of C, from its `first`.
struct alignas(8) RowPiece {
  int row;
  int first;
};
inline constexpr int piece_length = 256;

struct CountPieces {
  const int* rows;
  PatternRef c;
  Index* counts;
  SPARSA_INLINE void operator()(Index i) const {
    counts[i] = (Index{c.length(rows[i])} + piece_length - 1) / piece_length;
  }
};

struct ListPieces {
  const int* rows;
  /// Null if each row is one piece.
  const Index* starts;
  RowPiece* pieces;
  SPARSA_INLINE void operator()(Index i) const {
    const Index begin = starts != nullptr ? starts[i] : i;
    const Index end = starts != nullptr ? starts[i + 1] : i + 1;
    for (Index k = begin; k < end; ++k) {
      pieces[k] = {rows[i], static_cast<int>(k - begin) * piece_length};
    }
  }
};

/// A team takes one piece, so a row of any length spreads over the device.
template <class T>
struct PieceValues : ProductOperands<T> {
  static constexpr int lanes = subgroup_size;
  struct Scratch {
    T sums[piece_length];
    T factors[lanes];
    ProductBatch<lanes> batch;
    int keys[piece_length];
  };
  const RowPiece* pieces;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    auto& scratch = team.template scratch<Scratch>();
    const RowPiece piece = pieces[item];
    const Index begin = this->c.begin(piece.row) + piece.first;
    const int rest = this->c.length(piece.row) - piece.first;
    const int length = smaller(rest, int{piece_length});
    const int* columns = this->c.columns + begin;
    const bool narrow = length <= narrow_length;
    for (int k = team.rank(); k < (narrow ? narrow_length : piece_length); k += Team::size) {
      scratch.keys[k] = k < length ? columns[k] : largest_int;
      scratch.sums[k] = T{};
    }
    const int low = piece.first > 0 ? columns[0] : 0;
    const int high = rest > length ? columns[length - 1] : largest_int;

    const CsrRef<T> a = this->a;
    for (Index first = a.begin(piece.row), last = a.end(piece.row); first < last;) {
      const int count = scratch.batch.load(team, a, this->b, first, last, low, high);
      for (int e = team.rank(); e < count; e += Team::size)
        scratch.factors[e] = a.values[first + e];
      team.sync();
      add_batch(team, scratch, count, narrow);
      first += count;
    }
    team.sync();
    for (int k = team.rank(); k < length; k += Team::size)
      this->values[begin + k] = scratch.sums[k];
  }

 private:
  static constexpr int narrow_length = 64;

  template <class Team>
  SPARSA_INLINE void add_batch(const Team& team, Scratch& scratch, int count, bool narrow) const {
    const auto products = static_cast<unsigned>(scratch.batch.ends[count - 1]);
    int entry = 0;
    for (unsigned first = 0; first < products; first += Team::size) {
      const unsigned t = first + team.rank();
      const Index q = scratch.batch.locate(smaller(t, products - 1), entry);
      const T term = scratch.factors[entry] * this->b.values[q];
      const int column = this->b.columns[q];
      const int place = narrow ? place_among<narrow_length>(scratch.keys, column)
                               : place_among<piece_length>(scratch.keys, column);
      // The products of one entry of A go to different places; the entries take turns.
      for (int turn = team.min(entry), last = team.max(entry); turn <= last; ++turn) {
        if (turn == entry && t < products) scratch.sums[place] += term;
        team.sync();
      }
    }
  }
};

}  // namespace sparsa::kernels
