// Collective calls, built on Channel's exchange and all_reduce.
#pragma once

#include <string>

#include "comm/channel.hpp"
#include "device/launch.hpp"

namespace sparsa::detail {

/// Each rank's value, which is under 2^53, in the order of the ranks.
std::vector<Index> gather_each(Channel& channel, Index value);
/// All ranks' lists of such values, joined in that order.
std::vector<Index> gather_lists(Channel& channel, const std::vector<Index>& values);
/// The text of the lowest rank whose text is not empty.
std::string first_text(Channel& channel, const std::string& text);
/// Fails on each rank whose text is not rank 0's. `what` names the two, as in "the type".
void require_same(Channel& channel, const std::string& what, const std::string& text);

/// Items for other ranks, or from them, in the order of the ranks.
struct Lists {
  Peers peers;
  std::vector<Index> items;

  void add(int rank, Index item);
};

/// Delivers each rank's lists. No rank need know which others have any for it.
Lists deliver(Channel& channel, const Lists& outgoing);
/// The same, where each rank knows its sources.
std::vector<Index> deliver(Channel& channel, const Lists& outgoing, const Peers& from);

/// Channel::all_reduce, on any device.
void all_reduce(Channel& channel, Device device, double* values, Index groups, Index count,
                Index sums);
Reducer make_reducer(std::shared_ptr<Channel> channel, Device device);

}  // namespace sparsa::detail
