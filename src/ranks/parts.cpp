#include "ranks/parts.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "ranks/rows.hpp"

namespace sparsa::detail {
namespace {

/// The name of a part on another rank, and the number of one on this rank that it touches.
using Links = std::set<std::pair<Index, Index>>;

/// A ghost lies in a part of its owner, and in that of the rows here that read it.
Links find_links(const HaloPtr& halo, const Numbering& parts, const Buffer& labels) {
  const auto of_ghosts = [&](const Buffer& all) {
    return fetch(all.as<int>() + halo->own(), all.device(), std::ssize(halo->ghosts));
  };
  const std::vector<int> here = of_ghosts(labels);
  const std::vector<int> there = of_ghosts(with_ghosts(halo, labels, sizeof(int)));
  Links links;
  for (std::size_t k = 0; k < here.size(); ++k) {
    if (here[k] >= parts.own()) continue;
    links.emplace(parts.starts[halo->owner_of(halo->ghosts[k])] + there[k], here[k]);
  }
  Lists mirrored;
  for (const auto& [theirs, mine] : links) {
    for (const Index name : {parts.first() + mine, theirs})
      mirrored.add(parts.owner_of(theirs), name);
  }
  const std::vector<Index> pairs = deliver(*parts.channel, mirrored).items;
  for (std::size_t k = 0; k < pairs.size(); k += 2)
    links.emplace(pairs[k], pairs[k + 1] - parts.first());
  return links;
}

/// For each part of this rank, the lowest name among those that it is joined to.
std::vector<Index> spread_lowest(const Numbering& parts, const Links& links) {
  std::vector<Index> names;
  for (const auto& link : links) names.push_back(link.first);
  const auto halo = std::make_shared<const Halo>(parts.reading(names), Device());
  const std::vector<int> ghosts = halo->numbers_of(names);
  std::vector<Index> lowest(halo->known());
  std::iota(lowest.begin(), lowest.end(), parts.first());
  for (Index changes = 1; changes > 0; changes = sum_over(halo, changes)) {
    halo->share(lowest.data(), sizeof(Index));
    changes = 0;
    auto ghost = ghosts.begin();
    for (const auto& link : links) {
      const Index theirs = lowest[*ghost++];
      if (theirs >= lowest[link.second]) continue;
      lowest[link.second] = theirs;
      ++changes;
    }
  }
  return lowest;
}

}  // namespace

DividedParts label_parts(const Pattern& rows, const HaloPtr& halo) {
  if (!halo) {
    const ComponentLabels found = label_components(rows);
    return {found, 0, found.count};
  }
  const Buffer first_labels = label_components(*made_square(rows)).labels;
  std::vector<int> labels = fetch(first_labels.as<int>(), rows.device, rows.rows);
  const Numbering parts =
      Numbering::divide(halo->channel, labels.empty() ? 0 : std::ranges::max(labels) + 1);
  const Links links = find_links(halo, parts, first_labels);
  const std::vector<Index> lowest = spread_lowest(parts, links);

  std::vector<bool> linked(parts.own());
  for (const auto& link : links) linked[link.second] = true;
  std::vector<Index> roots;
  for (Index part = 0; part < parts.own(); ++part) {
    if (linked[part] && lowest[part] == parts.first() + part) roots.push_back(lowest[part]);
  }
  roots = gather_lists(*halo->channel, roots);

  const Index shared = std::ssize(roots);
  Index count = shared;
  std::vector<int> numbers(parts.own());
  for (Index part = 0; part < parts.own(); ++part) {
    numbers[part] = static_cast<int>(
        linked[part] ? std::ranges::lower_bound(roots, lowest[part]) - roots.begin() : count++);
  }
  for (int& label : labels) label = numbers[label];
  return {{upload(labels, rows.device), count}, shared, shared + sum_over(halo, count - shared)};
}

}  // namespace sparsa::detail
