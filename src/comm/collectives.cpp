#include "comm/collectives.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/message.hpp"
#include "device/loop.hpp"

namespace sparsa::detail {
namespace {

/// A list of this length, of which each rank knows the values from its `first` on.
std::vector<Index> assemble(Channel& channel, const std::vector<Index>& values, Index first,
                            Index length) {
  std::vector<double> all(length);
  std::ranges::copy(values, all.begin() + first);
  channel.all_reduce(all.data(), length, 1, 1);
  return {all.begin(), all.end()};
}

}  // namespace

std::vector<Index> gather_each(Channel& channel, Index value) {
  return assemble(channel, {value}, channel.rank(), channel.size());
}

std::vector<Index> gather_lists(Channel& channel, const std::vector<Index>& values) {
  const std::vector<Index> counts = gather_each(channel, std::ssize(values));
  return assemble(channel, values, std::reduce(counts.begin(), counts.begin() + channel.rank()),
                  std::reduce(counts.begin(), counts.end()));
}

std::string first_text(Channel& channel, const std::string& text) {
  const std::vector<Index> lengths = gather_each(channel, std::ssize(text));
  const auto first = std::ranges::find_if(lengths, [](Index length) { return length > 0; });
  if (first == lengths.end()) return {};
  std::vector<Index> letters;
  if (first - lengths.begin() == channel.rank()) letters.assign(text.begin(), text.end());
  letters = assemble(channel, letters, 0, *first);
  return {letters.begin(), letters.end()};
}

void require_same(Channel& channel, const std::string& what, const std::string& text) {
  const auto hash = static_cast<double>(std::hash<std::string>()(text) >> 12);
  std::array<double, 2> extremes{hash, -hash};
  channel.all_reduce(extremes.data(), 1, 2, 0);
  if (extremes[0] == -extremes[1]) return;
  if (const std::string first = first_text(channel, text); first != text) {
    fail(what, " is ", text, " here but ", first, " on rank 0; it must be the same on all ranks");
  }
  // The others go no further than they must to learn of it.
  channel.all_reduce(extremes.data(), 1, 2, 0);
}

void Lists::add(int rank, Index item) {
  if (peers.empty() || peers.back().rank != rank) peers.push_back({rank, 0});
  ++peers.back().count;
  items.push_back(item);
}

Lists deliver(Channel& channel, const Lists& outgoing) {
  std::vector<Index> routes;
  for (const Peer& to : outgoing.peers)
    routes.insert(routes.end(), {channel.rank(), to.rank, to.count});
  routes = gather_lists(channel, routes);
  Lists incoming;
  for (std::size_t i = 0; i < routes.size(); i += 3) {
    if (routes[i + 1] != channel.rank()) continue;
    incoming.peers.push_back({static_cast<int>(routes[i]), routes[i + 2]});
  }
  incoming.items = deliver(channel, outgoing, incoming.peers);
  return incoming;
}

std::vector<Index> deliver(Channel& channel, const Lists& outgoing, const Peers& from) {
  void* box = channel.outbox(Device(), std::ssize(outgoing.items) * Index{sizeof(Index)});
  std::ranges::copy(outgoing.items, static_cast<Index*>(box));
  channel.start(outgoing.peers, from, sizeof(Index));
  const auto* items = static_cast<const Index*>(channel.finish());
  return {items, items + count_of(from)};
}

void all_reduce(Channel& channel, Device device, double* values, Index groups, Index count,
                Index sums) {
  if (device.is_cpu()) return channel.all_reduce(values, groups, count, sums);
  std::vector<double> on_host = fetch(values, device, groups * count);
  channel.all_reduce(on_host.data(), groups, count, sums);
  copy_bytes(values, device, on_host.data(), Device(), groups * count * Index{sizeof(double)});
}

Reducer make_reducer(std::shared_ptr<Channel> channel, Device device) {
  constexpr int most_totals = 8;
  return {[channel = std::move(channel), device](double* totals, int columns, int count, int sums) {
            between_graphs([=] { all_reduce(*channel, device, totals, columns, count, sums); });
          },
          Buffer::of<double>(device, most_totals * kernels::max_columns)};
}

}  // namespace sparsa::detail
