#include "direct/analysis.hpp"

#include <numeric>

#include "core/poll.hpp"
#include "device/launch.hpp"
#include "direct/scaled_matrix.hpp"
#include "direct/scaling/log_fit.hpp"
#include "direct/scaling/matching.hpp"

namespace sparsa::detail {
namespace {

template <class T>
Buffer buffer_from(const std::vector<T>& elements, Device device) {
  Buffer buffer = Buffer::of<T>(device, std::ssize(elements));
  copy_bytes(buffer.as(), device, elements.data(), Device(), buffer.bytes());
  return buffer;
}

bool is_odd(std::vector<int> permutation) {
  bool odd = false;
  for (int i = 0; i < std::ssize(permutation); ++i) {
    for (; permutation[i] != i; odd = !odd) std::swap(permutation[i], permutation[permutation[i]]);
  }
  return odd;
}

PatternPtr with_rows(const Pattern& a, const std::vector<int>& row_of) {
  const kernels::PatternRef old = a.ref();
  const Buffer offsets = Buffer::of<Index>(Device(), a.rows + 1);
  const Buffer columns = Buffer::of<int>(Device(), a.nnz);
  Index* end = offsets.as<Index>();
  *end = 0;
  for (const int row : row_of) {
    std::copy_n(old.columns + old.begin(row), old.length(row), columns.as<int>() + *end);
    end[1] = *end + old.length(row);
    ++end;
  }
  return make_pattern(a.rows, a.cols, a.nnz, offsets, columns);
}

Matching match_in_natural_units(const Matrix& a) {
  const std::vector<double> units = fit_logarithms(a);
  const Matrix natural = allocate_values(a.pattern, a.dtype);
  with_double(a.dtype, [&]<class W>(W) {
    sweep(Device(), a.pattern->row_extent(),
          kernels::ScaleMatchedRows<W>{a.ref<W>(), nullptr, units.data(), units.data() + a.rows(),
                                       a.pattern->offsets.as<Index>(), natural.values.as<W>()});
  });
  Matching matching = match_rows(natural);
  for (Index i = 0; i < a.rows(); ++i) {
    matching.row_scales[i] *= units[i];
    matching.column_scales[i] *= units[a.rows() + i];
  }
  return matching;
}

void adopt_matching(FactorAnalysis& analysis, const Matrix& on_host, const Matching& matching) {
  const Device device = analysis.pattern->device;
  std::vector<int> row_of(on_host.rows());
  std::vector<double> scales(on_host.rows());
  for (int row = 0; row < on_host.rows(); ++row) {
    row_of[matching.column_of_row[row]] = row;
    scales[matching.column_of_row[row]] = matching.row_scales[row];
  }
  analysis.symmetric = false;
  analysis.unmatched = matching.unmatched;
  analysis.row_scales = buffer_from(scales, device);
  analysis.column_scales = buffer_from(matching.column_scales, device);
  if (std::ranges::is_sorted(row_of)) return;
  analysis.pattern = pattern_on(with_rows(*on_host.pattern, row_of), device);
  analysis.row_of = buffer_from(row_of, device);
  analysis.odd_rows = is_odd(std::move(row_of));
}

/// Empty if there are none.
std::vector<char> find_weak_rows(const Matrix& a, const FactorAnalysis& analysis, bool symmetric) {
  ScaledMatrix scaled(analysis, a.dtype);
  scaled.load(a, symmetric);
  return scaled.weak_rows();
}

/// Delays mend a few weak rows, and those of a saddle point, whose neighbours give them pivots.
bool needs_matching(const Matrix& a, const Survey& found, bool symmetric, double weak_rows) {
  const double weak_share = weak_rows / static_cast<double>(a.rows());
  if (weak_share > 0.55) return true;
  return !symmetric && weak_share > 0 && found.unmirrored > a.nnz() / 10;
}

/// A subtree must delay at least the weak rows that outnumber its others. Where those would swell a
/// front by half, it is cheaper to pair them beforehand.
bool weak_rows_heap_up(const AssemblyTree& tree, const std::vector<char>& weak) {
  constexpr int few = 50;
  std::vector<int> surplus(weak.empty() ? 0 : tree.nodes.size());
  for (auto i = std::ssize(surplus) - 1; i >= 0; --i) {
    const Supernode& node = tree.nodes[i];
    if (surplus[i] > std::max(few, (node.pivots + node.updates) / 2)) return true;
    for (int k = 0; k < node.pivots; ++k)
      surplus[i] += weak[tree.order[node.first_step + k]] != 0 ? 1 : -1;
    if (node.parent >= 0) surplus[node.parent] += surplus[i];
  }
  return false;
}

}  // namespace

AnalysisPtr analyse_matrix(const Matrix& a, const Survey& found, const AnalysisRequest& request) {
  announce({.name = "ordering"});
  auto analysis = std::make_shared<FactorAnalysis>();
  analysis->pattern = a.pattern;
  const std::vector<char> weak = request.symmetric && found.dominant_diagonal
                                     ? std::vector<char>()
                                     : find_weak_rows(a, *analysis, request.symmetric);
  if (needs_matching(a, found, request.symmetric, std::reduce(weak.begin(), weak.end(), 0.0))) {
    return analyse_matched(a, request);
  }
  analysis->tree = std::make_shared<AssemblyTree>(
      analyse_pattern(a.pattern, {.permutation = request.permutation, .weak = weak}));
  return weak_rows_heap_up(*analysis->tree, weak) ? analyse_matched(a, request) : analysis;
}

AnalysisPtr analyse_matched(const Matrix& a, const AnalysisRequest& request, bool thorough) {
  announce({.name = "ordering"});
  auto analysis = std::make_shared<FactorAnalysis>();
  analysis->pattern = a.pattern;
  const Matrix on_host{pattern_on(a.pattern, Device()), a.dtype, a.values.on(Device())};
  OrderingHints hints{.permutation = request.permutation};
  Pairing pairing;
  std::vector<char> weak;
  if (request.symmetric) {
    pairing = pair_rows(on_host);
    analysis->unmatched = pairing.unmatched;
    analysis->column_scales = analysis->row_scales = buffer_from(pairing.scales, a.device());
    hints.weak = weak = find_weak_rows(a, *analysis, true);
    if (request.permutation.empty()) hints.partners = pairing.partners;
  } else {
    adopt_matching(*analysis, on_host,
                   thorough ? match_in_natural_units(on_host) : match_rows(on_host));
  }
  analysis->tree = std::make_shared<AssemblyTree>(analyse_pattern(analysis->pattern, hints));
  return analysis;
}

AnalysisPtr analysis_on(const AnalysisPtr& analysis, Device device) {
  if (analysis->pattern->device == device) return analysis;
  auto moved = std::make_shared<FactorAnalysis>(*analysis);
  moved->pattern = pattern_on(analysis->pattern, device);
  for (Buffer* list : {&moved->row_of, &moved->row_scales, &moved->column_scales}) {
    *list = list->on(device);
  }
  return moved;
}

}  // namespace sparsa::detail
