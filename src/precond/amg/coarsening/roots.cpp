#include "precond/amg/coarsening/roots.hpp"

#include <algorithm>

namespace sparsa::detail {

Roots::Roots(HaloPtr nodes) : nodes_(std::move(nodes)), foreign_(nodes_->ghosts) {
  numbers_.reserve(2 * foreign_.size());
  for (Index number = nodes_->own(); number < nodes_->known(); ++number) {
    numbers_.emplace(nodes_->name_of(number), number);
  }
}

void Roots::share(const Buffer& aggregates) {
  const Index own = nodes_->own();
  const Index first = nodes_->first();
  const Index count = count_of(nodes_->targets());
  const Buffer picked = Buffer::of<int>(aggregates.device(), count);
  pick_items(nodes_->sent(), count, aggregates.as(), picked.as(), sizeof(int));
  Lists names{nodes_->targets(), {}};
  for (const int root : fetch(picked.as<int>(), picked.device(), count)) {
    names.items.push_back(root < 0 ? root : root < own ? first + root : foreign_[root - own]);
  }

  std::vector<int> ghosts;
  for (const Index name : deliver(*nodes_->channel, names, nodes_->sources())) {
    if (name < 0 || (name >= first && name < first + own)) {
      ghosts.push_back(static_cast<int>(name < 0 ? name : name - first));
      continue;
    }
    const auto [found, is_new] = numbers_.try_emplace(name, own + std::ssize(foreign_));
    if (is_new) foreign_.push_back(name);
    ghosts.push_back(found->second);
  }
  write(ghosts, aggregates, own);
}

std::shared_ptr<const Numbering> Roots::extend(Buffer& numbers, Index count) const {
  const Device device = numbers.device();
  const Index own = nodes_->own();
  const auto halo = std::make_shared<const Halo>(nodes_->reading(foreign_), device);
  numbers = with_ghosts(halo, numbers, sizeof(Index));
  const std::vector<Index> theirs = fetch(numbers.as<Index>() + own, device, std::ssize(foreign_));

  const Numbering division = Numbering::divide(nodes_->channel, count);
  std::vector<Index> names;
  for (const int ghost : halo->numbers_of(foreign_)) {
    // A node that is no root has the number of the next that is, which nothing reads.
    const Index name = division.starts[halo->owner_of(halo->name_of(ghost))] + theirs[ghost - own];
    names.push_back(std::min(name, std::max<Index>(division.all() - 1, 0)));
  }
  const auto coarse = std::make_shared<const Numbering>(division.reading(names));
  const std::vector<int> found = coarse->numbers_of(names);
  write(std::vector<Index>(found.begin(), found.end()), numbers, own);
  return coarse;
}

Members::Members(const BlockMatrix& a, const Aggregates& aggregates)
    : count(a.nodes->rows), aggregate_of(aggregates.of_node) {
  if (!a.halo) return;
  const Numbering& coarse = *aggregates.numbering;
  std::vector<int> numbers = fetch(aggregate_of.as<int>(), a.device(), count);
  std::vector<std::pair<int, Index>> leaving;
  for (Index node = 0; node < count; ++node) {
    if (numbers[node] < aggregates.count) continue;
    leaving.emplace_back(coarse.owner_of(coarse.name_of(numbers[node])), node);
  }
  std::ranges::sort(leaving);
  Lists nodes;
  Lists theirs;
  for (const auto& [rank, node] : leaving) {
    nodes.add(rank, a.halo->first() + node);
    theirs.add(rank, coarse.name_of(numbers[node]) - coarse.starts[rank]);
  }
  halo = std::make_shared<const Halo>(a.halo->reading({}), nodes, a.device());
  for (const Index number : deliver(*halo->channel, theirs, halo->sources())) {
    numbers.push_back(static_cast<int>(number));
  }
  count = halo->known();
  aggregate_of = upload(numbers, a.device());
}

}  // namespace sparsa::detail
