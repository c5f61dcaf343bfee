#include "precond/block/node_fields.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "device/dispatch.hpp"
#include "precond/block/kernels/node_fields.hpp"
#include "precond/matrix_copy.hpp"

namespace sparsa::detail {
namespace {

using Numbered = NodeNumbering::Kind;

/// Of the sampled nodes. Where phases flow against each other, no one row reaches all neighbours.
constexpr double least_fitting_share = 0.6;
constexpr Index nodes_to_measure = 128;
/// A pressure has 0.75 to 1 in reservoirs, and a saturation up to 0.3 unless capillarity dominates.
/// Each field of elasticity has 0.8 or more.
constexpr double least_ellipticity = 0.45;
constexpr double most_rival_share = 0.65;

Index first_name(const HaloPtr& halo) { return halo ? halo->first() : 0; }

kernels::NodeFields own_nodes(Index rows, const HaloPtr& halo, Numbered kind, int size) {
  const bool by_field = kind == Numbered::by_field;
  const auto first = static_cast<int>(by_field ? 0 : (size - first_name(halo) % size) % size);
  return {size, static_cast<int>(std::max<Index>(rows - first, 0) / size), first, by_field};
}

/// Sums over the ranks.
std::vector<double> fetch_sums(const Buffer& ints, Index count, const HaloPtr& halo) {
  const std::vector<int> own = fetch(ints.as<int>(), ints.device(), count);
  std::vector<double> sums(own.begin(), own.end());
  combine(halo, sums.data(), count, count);
  return sums;
}

}  // namespace

std::optional<NodeNumbering> nodes_from_labels(const Block& labels, const HaloPtr& halo) {
  const std::vector<double> given =
      fetch(labels.as<double>(), labels.view.device, labels.view.rows);
  std::set<Index> distinct;
  for (const double label : given) {
    if (distinct.size() <= kernels::largest_node) distinct.insert(static_cast<Index>(label));
  }
  if (halo) {
    for (const Index label : gather_lists(*halo->channel, {distinct.begin(), distinct.end()})) {
      distinct.insert(label);
    }
  }
  const std::vector<Index> sorted(distinct.begin(), distinct.end());
  const Index size = std::ssize(sorted);
  if (size < 2 || size > kernels::largest_node) return std::nullopt;
  const auto field_of = [&](double label) {
    return std::ranges::lower_bound(sorted, static_cast<Index>(label)) - sorted.begin();
  };

  std::vector<Index> counts(size);
  for (const double label : given) ++counts[field_of(label)];
  if (halo) counts = gather_lists(*halo->channel, counts);
  std::vector<Index> next(size);
  std::vector<Index> totals(size);
  for (Index k = 0; k < std::ssize(counts); ++k) {
    totals[k % size] += counts[k];
    if (halo && k / size < halo->channel->rank()) next[k % size] += counts[k];
  }
  if (std::ranges::count(totals, totals.front()) < size) return std::nullopt;

  NodeNumbering nodes{Numbered::labelled, static_cast<int>(size)};
  bool moves = false;
  for (Index name = first_name(halo); const double label : given) {
    const Index field = field_of(label);
    nodes.names.push_back(next[field]++ * size + field);
    moves = nodes.names.back() != name++ || moves;
  }
  return most_over(halo, moves) ? nodes : NodeNumbering{Numbered::by_node, nodes.size};
}

std::vector<NodeNumbering> guess_nodes(MatrixView a, const HaloPtr& halo, int stated) {
  const std::vector<Index> starts = halo ? halo->starts : std::vector<Index>{0, a.pattern.rows};
  std::vector<NodeNumbering> tried;
  std::vector<kernels::NodeFields> guesses;
  for (int size = 2; size <= kernels::largest_node; ++size) {
    if (starts.back() % size != 0 || (stated > 0 && size != stated)) continue;
    tried.push_back({Numbered::by_node, size});
    if (std::ranges::all_of(starts, [&](Index start) { return start % size == 0; })) {
      tried.push_back({Numbered::by_field, size});
    }
  }
  if (tried.empty()) return {};
  guesses.reserve(tried.size());
  for (const NodeNumbering& each : tried)
    guesses.push_back(own_nodes(a.pattern.rows, halo, each.kind, each.size));
  const Buffer listed = upload(guesses, a.pattern.device);
  const Buffer fits = Buffer::of<kernels::NodeFit>(a.pattern.device, std::ssize(tried)).fill(0);
  map(a.pattern.device, std::ssize(tried) * kernels::TryNodeFields::samples,
      kernels::TryNodeFields{a.pattern.ref(), listed.as<kernels::NodeFields>(),
                             fits.as<kernels::NodeFit>()});
  const std::vector<double> sums = fetch_sums(fits, 2 * std::ssize(tried), halo);
  std::vector<NodeNumbering> allowed;
  for (std::size_t k = 0; k < tried.size(); ++k) {
    if (sums[2 * k + 1] > least_fitting_share * sums[2 * k]) allowed.push_back(tried[k]);
  }
  return allowed;
}

std::optional<Divided> renumbering(const Divided& a, const NodeNumbering& nodes) {
  std::vector<Index> starts = a.halo ? a.halo->starts : std::vector<Index>();
  for (Index& start : starts) start -= start % nodes.size;
  if (nodes.kind == Numbered::by_node && (!a.halo || starts == a.halo->starts)) return std::nullopt;

  const Index rows = a.rows();
  std::vector<Index> names = nodes.names;
  for (Index i = 0, count = rows / nodes.size; i < rows && nodes.kind != Numbered::labelled; ++i) {
    const bool by_field = nodes.kind == Numbered::by_field;
    names.push_back(first_name(a.halo) + (by_field ? i % count * nodes.size + i / count : i));
  }
  HaloPtr halo;
  if (a.halo) {
    halo = std::make_shared<const Halo>(Numbering{a.halo->channel, starts, {}}.reading(names),
                                        a.device());
  }
  const std::vector<int> columns =
      halo ? halo->numbers_of(names) : std::vector<int>(names.begin(), names.end());
  std::vector<Index> offsets(rows + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  const Matrix q =
      allocate_values(make_pattern(rows, halo ? halo->known() : rows, rows,
                                   upload(offsets, a.device()), upload(columns, a.device())),
                      a.dtype);
  fill(q.value_view(), 1);
  return Divided{q, halo};
}

bool EllipticField::is_alone() const {
  return strength >= least_ellipticity && runner_up <= most_rival_share * strength;
}

// NOLINTNEXTLINE(misc-no-recursion): once
EllipticField find_elliptic_field(MatrixView a, const HaloPtr& halo, const NodeNumbering& nodes) {
  if (nodes.kind == Numbered::labelled) {
    Derivation derivation(copy_of(a), halo);
    const Divided& q = derivation.hold(
        *renumbering(derivation.source(), nodes));  // NOLINT(bugprone-unchecked-optional-access)
    const Divided& back = derivation.adjoint(q);
    const Divided& moved = derivation.product(back, derivation.product(derivation.source(), q));
    return find_elliptic_field(moved, moved.halo, {Numbered::by_node, nodes.size});
  }
  const int size = nodes.size;
  const kernels::NodeFields layout = own_nodes(a.pattern.rows, halo, nodes.kind, size);
  const Block inverses(a.pattern.device, a.values.dtype, Index{layout.nodes} * size * size);
  const Buffer totals = Buffer::of<int>(a.pattern.device, size + 1).fill(0);
  with_scalar(a.values.dtype, [&]<class T>(T) {
    map(a.pattern.device, layout.nodes,
        kernels::InvertNodeDiagonals<T>{a.ref<T>(), layout, inverses.as<T>()});
    map(a.pattern.device, layout.nodes > 0 ? nodes_to_measure * size : 0,
        kernels::MeasureEllipticity<T>{a.ref<T>(), layout, inverses.as<T>(), totals.as<int>()});
  });
  std::vector<double> sums = fetch_sums(totals, size + 1, halo);
  const double count = std::max(sums.back(), 1.0);
  sums.pop_back();
  const auto best = std::ranges::max_element(sums);
  EllipticField found{static_cast<int>(best - sums.begin()), std::exchange(*best, 0) / count};
  found.runner_up = std::ranges::max(sums) / count;
  return found;
}

}  // namespace sparsa::detail
