// Ordering the parts that are cut no further, by approximate minimum fill on rows of bits.
#pragma once

#include "direct/ordering/device/kernels/parts.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels::nested {

inline constexpr int largest_leaf = 256;

/// A row has a bit for each vertex of the leaf. The separators' vertices around it count too, and
/// are hashed to the other bits, where a collision only blurs the choice of pivots.
struct OrderLeaves {
  static constexpr int lanes = largest_leaf;
  static constexpr int words = 32;
  static constexpr int halo_bits = 32 * words - largest_leaf;
  struct Scratch {
    unsigned rows[words][largest_leaf];
    int vertices[largest_leaf];
    /// The fill that eliminating it would cause, and then its number. Only its own lane uses it.
    int keys[largest_leaf];
  };

  PatternRef edges;
  const Span* leaves;
  const int* step_of;
  int* vertex_at;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index which) const {
    auto& scratch = team.template scratch<Scratch>();
    const Span leaf = leaves[which];
    for (int i = team.rank(); i < leaf.size(); i += Team::size) load(scratch, leaf, i);
    for (int step = leaf.begin; step < leaf.end; ++step) {
      int least = largest_int;
      for (int i = team.rank(); i < leaf.size(); i += Team::size) {
        least = smaller(least, scratch.keys[i]);
      }
      team.sync();
      const int pivot = team.min(least) % largest_leaf;
      for (int i = team.rank(); i < leaf.size(); i += Team::size) {
        if (i == pivot) {
          scratch.keys[i] = largest_int;
          vertex_at[step] = scratch.vertices[i];
        } else if ((scratch.rows[i / 32][pivot] >> i % 32 & 1) != 0) {
          absorb(scratch, pivot, i);
        }
      }
    }
  }

 private:
  /// For a row of `degree` other vertices, of which `joined` are known to be a clique.
  SPARSA_INLINE static int key(int degree, int joined, int i) {
    return (degree * (degree - 1) - joined * (joined - 1)) / 2 * largest_leaf + i;
  }

  SPARSA_INLINE void load(Scratch& scratch, Span leaf, int i) const {
    const int vertex = vertex_at[leaf.begin + i];
    for (auto& word : scratch.rows) word[i] = 0;
    for (Index edge = edges.begin(vertex); edge < edges.end(vertex); ++edge) {
      const int step = step_of[edges.columns[edge]];
      const int bit = step < leaf.end ? step - leaf.begin
                                      : largest_leaf + static_cast<int>(scramble(step) % halo_bits);
      scratch.rows[bit / 32][i] |= 1U << bit % 32;
    }
    int degree = 0;
    for (const auto& word : scratch.rows) degree += count_bits(word[i]);
    scratch.vertices[i] = vertex;
    scratch.keys[i] = key(degree, 0, i);
  }

  SPARSA_INLINE static void absorb(Scratch& scratch, int pivot, int i) {
    // Each of the two rows holds the other's vertex.
    int degree = -2;
    int joined = -1;
    SPARSA_UNROLL
    for (auto& word : scratch.rows) {
      const unsigned clique = word[pivot];
      const unsigned both = word[i] | clique;
      word[i] = both;
      degree += count_bits(both);
      joined += count_bits(clique);
    }
    scratch.rows[pivot / 32][i] &= ~(1U << pivot % 32);
    scratch.rows[i / 32][i] &= ~(1U << i % 32);
    scratch.keys[i] = key(degree, joined, i);
  }
};

}  // namespace sparsa::kernels::nested
