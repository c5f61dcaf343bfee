#include "comm/halo.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "comm/kernels/ranks.hpp"
#include "core/message.hpp"
#include "sparse/construct.hpp"

namespace sparsa::detail {
namespace {

/// Neighbouring rows repeat their columns, so most names are found among the latest.
constexpr Index remembered = 8191;

}  // namespace

Numbering Numbering::divide(std::shared_ptr<Channel> channel, Index own) {
  std::vector<Index> starts = gather_each(*channel, own);
  starts.push_back(0);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
  return {std::move(channel), std::move(starts), {}};
}

Numbering Numbering::reading(const std::vector<Index>& names) const {
  Numbering result{channel, starts, {}};
  std::vector<Index>& found = result.ghosts;
  std::vector<Index> latest(remembered, -1);
  const Index low = first();
  const Index high = low + own();
  for (const Index name : names) {
    if (name >= low && name < high) continue;
    if (std::exchange(latest[name % remembered], name) != name) found.push_back(name);
  }
  // Unlike std::sort, it is quick on the runs in which they come.
  std::ranges::stable_sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  if (result.known() > max_dimension) {
    fail("this rank's rows reach ", result.known(), " columns, and the limit is 2^31 - 1");
  }
  return result;
}

int Numbering::holders() const {
  int count = 0;
  for (int rank = 0; rank < channel->size(); ++rank)
    count += starts[rank + 1] > starts[rank] ? 1 : 0;
  return count;
}

int Numbering::owner_of(Index name) const {
  return static_cast<int>(std::ranges::upper_bound(starts, name) - starts.begin()) - 1;
}

std::vector<int> Numbering::numbers_of(const std::vector<Index>& names) const {
  std::vector<int> numbers;
  numbers.reserve(names.size());
  std::vector<int> latest(remembered, 0);
  const Index low = first();
  const Index count = own();
  for (const Index name : names) {
    if (name >= low && name < low + count) {
      numbers.push_back(static_cast<int>(name - low));
      continue;
    }
    int& ghost = latest[name % remembered];
    if (ghosts[ghost] != name) {
      ghost = static_cast<int>(std::ranges::lower_bound(ghosts, name) - ghosts.begin());
    }
    numbers.push_back(static_cast<int>(count) + ghost);
  }
  return numbers;
}

Halo::Halo(Numbering numbering, Device device) : Numbering(std::move(numbering)) {
  Lists wanted;
  for (const Index name : ghosts) wanted.add(owner_of(name), name);
  sources_ = wanted.peers;
  list_sent(deliver(*channel, wanted), device);
}

Halo::Halo(Numbering division, const Lists& offered, Device device)
    : Numbering(std::move(division)) {
  Lists received = deliver(*channel, offered);
  sources_ = std::move(received.peers);
  ghosts = std::move(received.items);
  list_sent(offered, device);
}

void Halo::list_sent(const Lists& wanted, Device device) {
  targets_ = wanted.peers;
  sent_ = upload(numbers_of(wanted.items), device);
  ghost_names_ = upload(ghosts, device);
}

HaloPtr Halo::on(Device device) const {
  auto moved = std::make_shared<Halo>(*this);
  moved->sent_ = sent_.on(device);
  moved->ghost_names_ = ghost_names_.on(device);
  return moved;
}

void pick_items(const Buffer& list, Index count, const void* from, void* to, Index bytes_each) {
  const auto pick = [&]<class Word>(Word) {
    const auto words = static_cast<int>(bytes_each / Index{sizeof(Word)});
    sweep(list.device(), {.rows = count, .lanes = words >= 8 ? 8 : 1, .cost = words},
          kernels::PickRows<Word>{list.as<int>(), words, static_cast<const Word*>(from),
                                  static_cast<Word*>(to)});
  };
  bytes_each % 4 == 0 ? pick(std::uint32_t{}) : pick(std::uint8_t{});
}

void Halo::start(const void* items, Index bytes_each) const {
  const Index count = count_of(targets_);
  pick_items(sent_, count, items, channel->outbox(device(), count * bytes_each), bytes_each);
  channel->start(targets_, sources_, bytes_each);
}

void Halo::share(void* items, Index bytes_each) const {
  start(items, bytes_each);
  copy_bytes(static_cast<char*>(items) + own() * bytes_each, device(), channel->finish(), device(),
             std::ssize(ghosts) * bytes_each);
}

const int* Halo::send_back(const int* numbers, int each) const {
  const Index bytes = std::ssize(ghosts) * each * Index{sizeof(int)};
  copy_bytes(channel->outbox(device(), bytes), device(), numbers + own() * each, device(), bytes);
  channel->start(sources_, targets_, each * Index{sizeof(int)});
  return static_cast<const int*>(channel->finish());
}

void Halo::add_to_owners(int* counts, int each) const {
  map(device(), count_of(targets_) * each,
      kernels::AddCounts{sent_.as<int>(), each, send_back(counts, each), counts});
}

void Halo::lower_at_owners(int* numbers) const {
  map(device(), count_of(targets_),
      kernels::LowerNumbers{sent_.as<int>(), send_back(numbers, 1), numbers});
}

}  // namespace sparsa::detail
