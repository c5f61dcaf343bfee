// Items that are divided among ranks in runs, and the ghosts: those of other ranks that one reads.
#pragma once

#include "comm/collectives.hpp"
#include "comm/division.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// An item's name is its global index. Local indices count a rank's own items, then its ghosts.
struct Numbering {
  /// Collective. It has no ghosts.
  static Numbering divide(std::shared_ptr<Channel> channel, Index own);
  /// The same division with these ghosts, which may repeat and may include the rank's own items.
  Numbering reading(const std::vector<Index>& names) const;

  Index first() const { return starts[channel->rank()]; }
  Index own() const { return starts[channel->rank() + 1] - first(); }
  /// Own items and ghosts.
  Index known() const { return own() + std::ssize(ghosts); }
  Index all() const { return starts.back(); }
  /// The ranks that have any.
  int holders() const;

  int owner_of(Index name) const;
  Index name_of(Index number) const {
    return number < own() ? first() + number : ghosts[number - own()];
  }
  /// For names that are known.
  std::vector<int> numbers_of(const std::vector<Index>& names) const;

  std::shared_ptr<Channel> channel;
  /// Each rank's first name, and the end.
  std::vector<Index> starts;
  /// In rising order.
  std::vector<Index> ghosts;
};

/// A numbering, with who sends what to keep the ghosts up to date.
class Halo : public Numbering {
 public:
  /// Collective, as is all that sends.
  Halo(Numbering numbering, Device device);
  /// Each rank names the own items that others are to have as ghosts.
  Halo(Numbering division, const Lists& offered, Device device);
  /// Needs no other rank.
  HaloPtr on(Device device) const;

  Device device() const { return sent_.device(); }
  kernels::NamesRef names() const { return {first(), own(), ghost_names_.as<Index>()}; }
  /// Who has the ghosts, and who reads the items that `sent` lists as ints.
  const Peers& sources() const { return sources_; }
  const Peers& targets() const { return targets_; }
  const Buffer& sent() const { return sent_; }

  /// Sends what others read of these items. Channel::finish then returns the ghosts.
  void start(const void* items, Index bytes_each) const;
  /// Both, into the room after the rank's own items.
  void share(void* items, Index bytes_each) const;
  /// The reverse: adds each ghost's ints to its owner's. Adding to zeros copies data of any type.
  void add_to_owners(int* counts, int each = 1) const;
  /// Likewise leaves each owner the least of them.
  void lower_at_owners(int* numbers) const;

 private:
  /// Returns the ghosts' ints as their owners get them, in the order of `sent`.
  const int* send_back(const int* numbers, int each) const;
  void list_sent(const Lists& wanted, Device device);

  Peers sources_;
  Peers targets_;
  Buffer sent_;
  Buffer ghost_names_;
};

/// Into an array of T, from this element on.
template <class T>
void write(const std::vector<T>& values, const Buffer& to, Index first) {
  copy_bytes(to.as<T>() + first, to.device(), values.data(), Device(),
             std::ssize(values) * Index{sizeof(T)});
}

template <class T>
Buffer upload(const std::vector<T>& values, Device device) {
  Buffer copy = Buffer::of<T>(device, std::ssize(values));
  write(values, copy, 0);
  return copy;
}

/// Copies the items that an array of `count` ints lists.
void pick_items(const Buffer& list, Index count, const void* from, void* to, Index bytes_each);

}  // namespace sparsa::detail
