#include "comm/parts.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include "comm/rows.hpp"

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

template <class T, class Merge>
void unite(const HaloPtr& parts, T* values, Device device, Index each, Merge merge) {
  if (!parts || (parts->sources().empty() && parts->targets().empty())) return;
  const Index bytes_each = each * Index{sizeof(T)};
  std::vector<T> all = fetch(values, device, parts->known() * each);
  Channel& channel = *parts->channel;
  std::copy(all.begin() + parts->own() * each, all.end(),
            static_cast<T*>(channel.outbox(Device(), std::ssize(parts->ghosts) * bytes_each)));
  channel.start(parts->sources(), parts->targets(), bytes_each);
  const auto* theirs = static_cast<const T*>(channel.finish());
  for (Index k = 0, count = count_of(parts->targets()); k < count; ++k) {
    T* mine = all.data() + parts->sent().as<int>()[k] * each;
    std::transform(mine, mine + each, theirs + k * each, mine, merge);
  }
  parts->share(all.data(), bytes_each);
  copy_bytes(values, device, all.data(), Device(), parts->known() * bytes_each);
}

}  // namespace

void DividedParts::add_up(double* values, Device device, Index each) const {
  unite(halo, values, device, each, std::plus());
}

void DividedParts::take_least(int* values, Device device, Index each) const {
  unite(halo, values, device, each, std::ranges::min);
}

DividedParts label_parts(const Pattern& rows, const HaloPtr& halo) {
  if (!halo) {
    const ComponentLabels found = label_components(rows);
    return {found, found.count, found.count};
  }
  const Buffer first_labels = label_components(*made_square(rows)).labels;
  std::vector<int> labels = fetch(first_labels.as<int>(), rows.device, rows.rows);
  const Numbering parts =
      Numbering::divide(halo->channel, labels.empty() ? 0 : std::ranges::max(labels) + 1);
  std::vector<Index> lowest = spread_lowest(parts, find_links(halo, parts, first_labels));
  lowest.resize(parts.own());

  // The piece with the lowest name represents the whole part, and sends the others its number.
  const Halo roots(parts.reading(lowest), Device());
  std::vector<Index> names(roots.known());
  Index count = 0;
  for (Index part = 0; part < parts.own(); ++part) {
    if (lowest[part] == parts.first() + part) names[part] = count++;
  }
  const Numbering whole = Numbering::divide(halo->channel, count);
  for (Index& name : names) name += whole.first();
  roots.share(names.data(), sizeof(Index));
  std::ranges::transform(roots.numbers_of(lowest), lowest.begin(),
                         [&](int root) { return names[root]; });

  const auto joined = std::make_shared<const Halo>(whole.reading(lowest), Device());
  const std::vector<int> numbers = joined->numbers_of(lowest);
  for (int& label : labels) label = numbers[label];
  return {{upload(labels, rows.device), joined->known()}, count, whole.all(), joined};
}

}  // namespace sparsa::detail
