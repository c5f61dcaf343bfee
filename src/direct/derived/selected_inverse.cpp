// Each front has the part of the inverse that its lines span. Its parent gives it the part for the
// lines that it passed on, R; the rest follows for each block of pivots J, from the last back:
//   Z(R, J) = -Z(R, R) L(R, J) L(J, J)^-1
//   Z(J, R) = -U(J, J)^-1 U(J, R) Z(R, R)
//   Z(J, J) = (L(J, J) U(J, J))^-1 - U(J, J)^-1 U(J, R) Z(R, J)
#include "direct/derived/selected_inverse.hpp"

#include <numeric>

#include "core/poll.hpp"
#include "dense/host_product.hpp"
#include "direct/derived/host_view.hpp"
#include "direct/numeric/kernels/assemble.hpp"

namespace sparsa::detail {
namespace {

template <class W>
class FrontInverse {
 public:
  FrontInverse(const frontal::Front& front, Symmetry symmetry)
      : front_(front), f_(front, symmetry), z_(f_.sides() * f_.at(0, f_.size)) {}

  /// By the slots of a column of the matrix, and of a row.
  W at_slots(int column, int row) const {
    return z_[f_.at(column < f_.candidates ? f_.columns.place_of[column] : column,
                    row < f_.candidates ? f_.rows.place_of[row] : row)];
  }

  /// `slots` has the parent's for each line that was passed on.
  void inherit(const FrontInverse& parent, const std::vector<int>& slots) {
    const int done = front_.eliminated();
    parallel_for(std::ssize(slots), [&](Index j) {
      for (int i = 0; i < std::ssize(slots); ++i) {
        put(done + i, done + static_cast<int>(j), parent.at_slots(slots[i], slots[j]));
      }
    });
  }

  void complete() {
    for (int end = front_.eliminated(); end > 0;) {
      int begin = std::max(end - frontal::block_width, 0);
      if (begin > 0 && !(f_.coupling[begin - 1] == W{})) --begin;
      take_block(begin, end - begin);
      end = begin;
    }
  }

 private:
  /// Z, and without a symmetry its transpose.
  W* side_of(int side) { return z_.data() + side * f_.at(0, f_.size); }

  void put(int i, int j, W value) {
    z_[f_.at(i, j)] = value;
    if (f_.general()) side_of(1)[f_.at(j, i)] = value;
  }

  /// x = x T^-1, for the triangle of L, or of U transposed, that starts at `first`.
  void divide(W* x, int side, int first, int width) const {
    for (int j = width - 1; j >= 0; --j) {
      const W* column = f_.panel(side) + f_.at(first, first + j);
      for (int k = j + 1; k < width; ++k) x[j] -= x[k] * column[k];
      if (side == 1) x[j] = x[j] * f_.inverse[first + j];
    }
  }

  void take_block(int first, int width) {
    constexpr int strip = 256;
    const int end = first + width;
    const int rest = f_.size - end;
    const Index strips = frontal::pieces(rest, strip);
    // L(R, J) L(J, J)^-1 transposed, and U(J, J)^-1 U(J, R).
    std::vector<W> quotients[2] = {std::vector<W>(Index{width} * rest),
                                   std::vector<W>(Index{width} * rest)};
    parallel_for(strips, [&](Index part) {
      for (Index i = part * strip; i < std::min<Index>(rest, (part + 1) * strip); ++i) {
        for (int side = 0; side < f_.sides(); ++side) {
          W* x = &quotients[side][i * width];
          for (int j = 0; j < width; ++j) x[j] = f_.panel(side)[f_.at(end, first + j) + i];
          divide(x, side, first, width);
        }
        for (Index k = i * width; k < (i + 1) * width && !f_.general(); ++k) {
          quotients[1][k] = f_.mirror(quotients[0][k]);
        }
      }
    });
    parallel_for(strips * f_.sides(), [&](Index part) {
      const int side = static_cast<int>(part / strips);
      const int top = end + static_cast<int>(part % strips) * strip;
      subtract_product(std::min(strip, f_.size - top), width, rest, side_of(side) + f_.at(top, end),
                       f_.size, quotients[side].data(), width, side_of(side) + f_.at(top, first),
                       f_.size);
    });

    std::vector<W>& below = quotients[0];
    for (int i = end; i < f_.size; ++i) {
      for (int j = first; j < end; ++j) {
        const W value = below[Index{i - end} * width + j - first] = z_[f_.at(i, j)];
        z_[f_.at(j, i)] = f_.general() ? side_of(1)[f_.at(i, j)] : f_.mirror(value);
        if (f_.general()) side_of(1)[f_.at(j, i)] = value;
      }
    }
    std::vector<W> corner = block_inverse(first, width);
    subtract_product(width, width, rest, quotients[1].data(), width, below.data(), width,
                     corner.data(), width);
    for (int k = 0; k < width * width; ++k) put(first + k % width, first + k / width, corner[k]);
  }

  /// (L(J, J) U(J, J))^-1, by columns.
  std::vector<W> block_inverse(int first, int width) const {
    std::vector<W> inverse(Index{width} * width);
    std::vector<W> y(width);
    for (int j = 0; j < width; ++j) {
      std::ranges::fill(y, W{});
      y[j] = kernels::convert<W>(1.0);
      for (int k = j; k < width; ++k) {
        for (int i = k + 1; i < width; ++i) y[i] -= f_.lower[f_.at(first + i, first + k)] * y[k];
      }
      W* x = &inverse[Index{j} * width];
      // With a symmetry, U = D L'.
      for (int k = 0; k < width; ++k) {
        x[k] = f_.general() ? y[k] : f_.inverse[first + k] * y[k];
        if (k > 0) x[k] += f_.coupling[first + k - 1] * y[k - 1];
        if (k + 1 < width) x[k] += f_.mirror(f_.coupling[first + k]) * y[k + 1];
        x[k] = f_.mirror(x[k]);
      }
      divide(x, f_.sides() - 1, first, width);
      for (int k = 0; k < width; ++k) x[k] = f_.mirror(x[k]);
    }
    return inverse;
  }

  const frontal::Front& front_;
  frontal::FrontMatrix<W> f_;
  std::vector<W> z_;
};

template <class W>
class InverseSelection {
 public:
  InverseSelection(const Factorizer& factorizer, const PatternPtr& wanted)
      : result(allocate_values(wanted, factorizer.factors().fronts().dtype)),
        symmetry_(factorizer.symmetry()),
        tree_(*factorizer.factors().fronts().tree),
        host_(factorizer.factors().fronts()),
        rows_(factorizer.scaled(), true),
        columns_(factorizer.scaled(), false),
        entry_rows_(expand_rows(*wanted)),
        step_of_(tree_.order.size()),
        steps_{tree_.order.data(), step_of_.data(), tree_.rows.as<int>()} {
    for (int step = 0; step < std::ssize(step_of_); ++step) step_of_[tree_.order[step]] = step;
    sort_entries();
    std::vector<std::unique_ptr<FrontInverse<W>>> above;
    for (std::size_t depth = 0; depth + 1 < tree_.levels.size(); ++depth) {
      const int first = tree_.levels[depth];
      announce({.name = "inverting", .done = first, .total = std::ssize(tree_.nodes)});
      std::vector<std::unique_ptr<FrontInverse<W>>> level(tree_.levels[depth + 1] - first);
      const auto take = [&](Index i) {
        const int parent = tree_.nodes[first + i].parent;
        level[i] = invert(first + static_cast<int>(i),
                          parent < 0 ? nullptr : above[parent - tree_.levels[depth - 1]].get());
      };
      // A few fronts take turns at all the threads.
      if (std::ssize(level) >= 4 * thread_count()) {
        parallel_for(std::ssize(level), take);
      } else {
        for (Index i = 0; i < std::ssize(level); ++i) take(i);
      }
      above = std::move(level);
    }
  }

  Matrix result;

 private:
  /// The scaled matrix's column and row for an entry of the inverse.
  std::pair<int, int> lines_of(Index entry) const {
    return {entry_rows_.as<int>()[entry], rows_.line_of[result.pattern->columns.as<int>()[entry]]};
  }

  /// An entry belongs to the front in which the earlier of its lines is a pivot.
  void sort_entries() {
    std::vector<int> front_of(step_of_.size());
    for (int i = 0; i < std::ssize(tree_.nodes); ++i) {
      std::fill_n(front_of.begin() + tree_.nodes[i].first_step, tree_.nodes[i].pivots, i);
    }
    const auto owner = [&](Index entry) {
      poll_at(entry);
      const auto [column, row] = lines_of(entry);
      return front_of[std::min(step_of_[column], step_of_[row])];
    };
    firsts_.assign(tree_.nodes.size() + 1, 0);
    for (Index k = 0; k < result.nnz(); ++k) ++firsts_[owner(k)];
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    entries_.resize(result.nnz());
    for (Index k = 0; k < result.nnz(); ++k) entries_[--firsts_[owner(k)]] = k;
  }

  std::unique_ptr<FrontInverse<W>> invert(int index, const FrontInverse<W>* parent) const {
    const frontal::Front& front = host_.fronts[index];
    auto inverse = std::make_unique<FrontInverse<W>>(front, symmetry_);
    if (parent != nullptr) inverse->inherit(*parent, slots_in_parent(index));
    inverse->complete();
    const auto slot = [&](int line) {
      return front.slot_of(steps_.position(front, step_of_[line]));
    };
    for (Index k = firsts_[index]; k < firsts_[index + 1]; ++k) {
      const auto [column, row] = lines_of(entries_[k]);
      result.values.as<W>()[entries_[k]] =
          rows_.scales[row] *
          (columns_.scales[column] * inverse->at_slots(slot(column), slot(row)));
    }
    if (front.children == 0) inverse.reset();
    return inverse;
  }

  std::vector<int> slots_in_parent(int index) const {
    const frontal::Front& front = host_.fronts[index];
    const frontal::Front& parent = host_.fronts[front.parent];
    int first = parent.pivots;
    for (int c = parent.first_child; c < index && front.delayed > 0; ++c)
      first += host_.fronts[c].delayed;
    std::vector<int> slots(front.delayed);
    std::iota(slots.begin(), slots.end(), first);
    for (int i = 0; i < front.updates; ++i) {
      slots.push_back(parent.slot_of(steps_.position(parent, steps_.rows[front.first_row + i])));
    }
    return slots;
  }

  Symmetry symmetry_;
  const AssemblyTree& tree_;
  HostFronts host_;
  HostScales rows_;
  HostScales columns_;
  Buffer entry_rows_;
  std::vector<int> step_of_;
  frontal::Steps steps_;
  std::vector<Index> firsts_;
  std::vector<Index> entries_;
};

}  // namespace

Matrix select_inverse(const Factorizer& factorizer, const PatternPtr& wanted) {
  return with_double(factorizer.factors().fronts().dtype,
                     [&]<class W>(W) { return InverseSelection<W>(factorizer, wanted).result; });
}

}  // namespace sparsa::detail
