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

template <class T>
struct ShortRowValues : ProductOperands<T> {
  static constexpr int lanes = short_rows;
  struct Scratch {
    T sums[short_rows][tile_stride];
    int keys[short_rows][tile_stride];
    Index begins[short_rows];
    int lengths[short_rows];
  };
  Index rows;
  const Bin* bins;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index tile) const {
    auto& scratch = team.template scratch<Scratch>();
    const PatternRef c = this->c;
    for (int r = team.rank(); r < short_rows; r += Team::size) {
      const Index row = tile * short_rows + r;
      const bool mine = row < rows && bins[row] == Bin::lane;
      scratch.begins[r] = mine ? c.begin(row) : 0;
      scratch.lengths[r] = mine ? c.length(row) : 0;
      for (int k = 0; k < short_length; ++k) scratch.keys[r][k] = largest_int;
    }
    team.sync();
    across_tile(team, scratch.lengths, [&](int r, int k) {
      scratch.keys[r][k] = c.columns[scratch.begins[r] + k];
      scratch.sums[r][k] = T{};
    });
    team.sync();
    for (int r = team.rank(); r < short_rows; r += Team::size) {
      if (scratch.lengths[r] > 0) add_row(tile * short_rows + r, scratch.keys[r], scratch.sums[r]);
    }
    team.sync();
    across_tile(team, scratch.lengths,
                [&](int r, int k) { this->values[scratch.begins[r] + k] = scratch.sums[r][k]; });
  }

 private:
  SPARSA_INLINE void add_row(Index row, const int* keys, T* sums) const {
    constexpr int batch = 4;
    const CsrRef<T> a = this->a;
    const CsrRef<T> b = this->b;
    for (Index p = a.begin(row), end = a.end(row); p < end; ++p) {
      const T factor = a.values[p];
      const Index begin = b.begin(a.columns[p]);
      const int width = b.length(a.columns[p]);
      // Shared memory limits occupancy, so each warp hides latency by batching loads and searches.
      for (int first = 0; first < width; first += batch) {
        int places[batch];
        T entries[batch];
        SPARSA_UNROLL
        for (int k = 0; k < batch; ++k) {
          const Index q = begin + smaller(first + k, width - 1);
          entries[k] = b.values[q];
          places[k] = place_among<short_length>(keys, b.columns[q]);
        }
        SPARSA_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (first + k < width) sums[places[k]] += factor * entries[k];
        }
      }
    }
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
