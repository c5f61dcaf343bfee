#include "direct/derived/lu.hpp"

#include <numeric>

#include "core/message.hpp"
#include "core/poll.hpp"
#include "direct/derived/host_view.hpp"

namespace sparsa::detail {
namespace {

/// Children first, and otherwise in the order that was analysed.
std::vector<int> fronts_in_turn(const AssemblyTree& tree) {
  std::vector<int> ends(tree.nodes.size());
  std::vector<int> turns(tree.nodes.size());
  std::iota(turns.rbegin(), turns.rend(), 0);
  for (const int i : turns) {
    const Supernode& node = tree.nodes[i];
    if (node.pivots > 0) ends[i] = node.first_step + node.pivots;
    if (node.parent >= 0) ends[node.parent] = std::max(ends[node.parent], ends[i]);
  }
  std::ranges::stable_sort(turns, {}, [&](int i) { return ends[i]; });
  return turns;
}

/// The entries of one factor of the scaled matrix: each at one of its lines, and at a step.
template <class W>
struct FactorEntries {
  std::vector<int> lines;
  std::vector<int> steps;
  std::vector<W> values;

  void add(int line, int step, W value) {
    // Supernodes are padded with zeros.
    if (value == W{}) return;
    lines.push_back(line);
    steps.push_back(step);
    values.push_back(value);
  }
};

template <class W>
class LuExport {
 public:
  explicit LuExport(const Fronts& source)
      : tree_(*source.tree),
        symmetry_(source.symmetry),
        host_(source),
        passed_(tree_.nodes.size()) {
    for (const int i : fronts_in_turn(tree_)) {
      poll_at(i);
      take(i);
    }
  }

  /// By step.
  std::vector<int> rows;
  std::vector<int> columns;
  FactorEntries<W> lower;
  FactorEntries<W> upper;

 private:
  struct Lines {
    std::vector<int> rows;
    std::vector<int> columns;
  };

  /// The matrix's row and column at each place of a front.
  Lines lines_of(const frontal::Front& front, const frontal::FrontMatrix<W>& f) {
    const auto own = tree_.order.begin() + front.first_step;
    Lines slots{{own, own + front.pivots}, {own, own + front.pivots}};
    for (int c = front.first_child; c < front.first_child + front.children; ++c) {
      const Lines delayed = std::move(passed_[c]);
      slots.rows.insert(slots.rows.end(), delayed.rows.begin(), delayed.rows.end());
      slots.columns.insert(slots.columns.end(), delayed.columns.begin(), delayed.columns.end());
    }
    Lines lines{std::vector<int>(f.size), std::vector<int>(f.size)};
    for (int i = 0; i < f.candidates; ++i) {
      lines.rows[i] = slots.rows[f.rows.slot_at[i]];
      lines.columns[i] = slots.columns[f.columns.slot_at[i]];
    }
    for (int i = 0; i < front.updates; ++i) {
      lines.rows[f.candidates + i] = lines.columns[f.candidates + i] =
          tree_.order[tree_.rows.as<int>()[front.first_row + i]];
    }
    return lines;
  }

  void take(int index) {
    const frontal::Front& front = host_.fronts[index];
    const frontal::FrontMatrix<W> f(front, symmetry_);
    const Lines lines = lines_of(front, f);
    const int done = front.eliminated();
    for (int k = 0; k < done; ++k) {
      if (f.coupling[k] == W{}) {
        take_single(f, lines, k);
      } else {
        take_pair(f, lines, k++);
      }
    }
    passed_[index] = {{lines.rows.begin() + done, lines.rows.begin() + f.candidates},
                      {lines.columns.begin() + done, lines.columns.begin() + f.candidates}};
  }

  int next_step(int row, int column) {
    rows.push_back(row);
    columns.push_back(column);
    const int step = static_cast<int>(rows.size()) - 1;
    lower.add(row, step, kernels::convert<W>(1.0));
    return step;
  }

  void take_single(const frontal::FrontMatrix<W>& f, const Lines& lines, int k) {
    const int step = next_step(lines.rows[k], lines.columns[k]);
    const W pivot = f.lower[f.at(k, k)];
    upper.add(lines.columns[k], step, pivot);
    for (int i = k + 1; i < f.size; ++i) {
      const W below = f.lower[f.at(i, k)];
      lower.add(lines.rows[i], step, below);
      upper.add(lines.columns[i], step,
                f.general() ? f.upper[f.at(i, k)] : pivot * f.mirror(below));
    }
  }

  /// A 2 x 2 pivot is factored in its turn, with its larger row first.
  void take_pair(const frontal::FrontMatrix<W>& f, const Lines& lines, int k) {
    using kernels::reciprocal;
    const W coupling = f.coupling[k];
    const W b =
        reciprocal(f.mirror(coupling) - f.inverse[k] * reciprocal(coupling) * f.inverse[k + 1]);
    const W pivot[2][2] = {{f.lower[f.at(k, k)], f.mirror(b)}, {b, f.lower[f.at(k + 1, k + 1)]}};
    const int first = kernels::magnitude(b) > kernels::magnitude(pivot[0][0]) ? 1 : 0;
    const int second = 1 - first;
    const W multiple = pivot[second][0] * reciprocal(pivot[first][0]);
    const W rest = pivot[second][1] - multiple * pivot[first][1];
    const int step = next_step(lines.rows[k + first], lines.columns[k]);
    next_step(lines.rows[k + second], lines.columns[k + 1]);
    lower.add(lines.rows[k + second], step, multiple);
    upper.add(lines.columns[k], step, pivot[first][0]);
    upper.add(lines.columns[k + 1], step, pivot[first][1]);
    upper.add(lines.columns[k + 1], step + 1, rest);
    for (int i = k + 2; i < f.size; ++i) {
      const W below[2] = {f.lower[f.at(i, k)], f.lower[f.at(i, k + 1)]};
      lower.add(lines.rows[i], step, below[first] + below[second] * multiple);
      lower.add(lines.rows[i], step + 1, below[second]);
      upper.add(lines.columns[i], step,
                pivot[first][0] * f.mirror(below[0]) + pivot[first][1] * f.mirror(below[1]));
      upper.add(lines.columns[i], step + 1, rest * f.mirror(below[1]));
    }
  }

  const AssemblyTree& tree_;
  Symmetry symmetry_;
  HostFronts host_;
  /// What each front has delayed, until its parent takes it.
  std::vector<Lines> passed_;
};

std::vector<int> steps_of(const std::vector<int>& line_at) {
  std::vector<int> steps(line_at.size());
  for (int step = 0; step < std::ssize(steps); ++step) steps[line_at[step]] = step;
  return steps;
}

/// Numbers the steps so that the columns come in this order, unless pivoting has ruled that out.
template <class W>
void restore_order(LuExport<W>& found, std::span<const int> columns) {
  const std::vector<int> wanted = steps_of({columns.begin(), columns.end()});
  const std::vector<int> row_steps = steps_of(found.rows);
  const auto renumbered = [&](int step) { return wanted[found.columns[step]]; };
  for (std::size_t k = 0; k < found.lower.steps.size(); ++k) {
    if (renumbered(row_steps[found.lower.lines[k]]) < renumbered(found.lower.steps[k])) return;
  }
  for (std::size_t k = 0; k < found.upper.steps.size(); ++k) {
    if (wanted[found.upper.lines[k]] < renumbered(found.upper.steps[k])) return;
  }
  for (int& step : found.lower.steps) step = renumbered(step);
  for (int& step : found.upper.steps) step = renumbered(step);
  for (int row = 0; row < std::ssize(row_steps); ++row)
    found.rows[renumbered(row_steps[row])] = row;
  found.columns.assign(columns.begin(), columns.end());
}

}  // namespace

// With the scales R and C by steps, R A C = L U gives A = (R^-1 L R) (R^-1 U C^-1). They are powers
// of two, so nothing is rounded.
LuFactors export_lu(const Factorizer& factorizer) {
  if (factorizer.augmented()) {
    fail("the matrix is singular, and is solved by least squares with no L and U");
  }
  const Fronts& fronts = factorizer.factors().fronts();
  const HostScales rows(factorizer.scaled(), true);
  const HostScales columns(factorizer.scaled(), false);
  return with_double(fronts.dtype, [&]<class W>(W) {
    LuExport<W> found(fronts);
    if (!factorizer.permutation().empty()) restore_order(found, factorizer.permutation());
    LuFactors lu;
    for (const bool lower : {true, false}) {
      FactorEntries<W> entries = std::move(lower ? found.lower : found.upper);
      const HostScales& side = lower ? rows : columns;
      const std::vector<int> steps = steps_of(lower ? found.rows : found.columns);
      for (std::size_t k = 0; k < entries.values.size(); ++k) {
        const double pivot_scale = rows.scales[found.rows[entries.steps[k]]];
        const double line_scale = 1 / side.scales[entries.lines[k]];
        entries.values[k] = lower ? (pivot_scale * line_scale) * entries.values[k]
                                  : line_scale * ((1 / pivot_scale) * entries.values[k]);
        entries.lines[k] = steps[entries.lines[k]];
      }
      const ConstView values(entries.values.data(), fronts.dtype, Device(),
                             std::ssize(entries.values));
      (lower ? lu.lower : lu.upper) =
          Csr(Coo(fronts.rows(), fronts.rows(), values, lower ? entries.lines : entries.steps,
                  lower ? entries.steps : entries.lines));
      for (const int line : side.line_of)
        (lower ? lu.row_steps : lu.column_steps).push_back(steps[line]);
    }
    return lu;
  });
}

}  // namespace sparsa::detail
