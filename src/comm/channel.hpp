// Messages between ranks, with no deadlock if one of them fails.
//
// A rank that fails sends every other a notice of how many messages it sent to it and took from it.
// A rank that waits for one beyond those gives up, and sends its notices too. So each rank runs
// until it fails by itself or cannot go on, whatever the timing. Then all drain the channel.
#pragma once

#include <exception>
#include <span>
#include <sparsa/distributed.hpp>

#include "comm/transport.hpp"
#include "device/buffer.hpp"
#include "device/relay.hpp"

namespace sparsa::detail {

/// Another rank, and how many consecutive items go to it or come from it.
struct Peer {
  int rank;
  Index count;
};
using Peers = std::vector<Peer>;

Index count_of(std::span<const Peer> peers);

class Channel {
 public:
  explicit Channel(std::unique_ptr<Transport> transport);

  int rank() const { return rank_; }
  int size() const { return size_; }
  int rank_on_node() const { return transport_->rank_on_node(); }
  const mpi::Traffic& traffic() const { return traffic_; }

  /// As Ranks::together. All that follows is called within it.
  void together(const std::function<void()>& work);

  /// An exchange is these three calls: fill the outbox, `start`, work meanwhile, and `finish`. That
  /// returns what came, on the same device, where it stays until the channel is next used.
  void* outbox(Device device, Index bytes);
  void start(std::span<const Peer> to, std::span<const Peer> from, Index bytes_each);
  const void* finish();
  /// The same from and to memory of the caller's, on a GPU.
  void start_from(const Buffer& leaving, std::span<const Peer> to, std::span<const Peer> from,
                  Index bytes_each);
  void finish_into(const Buffer& arrived);

  /// Replaces groups of `count` numbers on the host by those over all ranks: the first `sums` of a
  /// group by their sums, and the rest by their maxima. All ranks get the same bits.
  void all_reduce(double* values, Index groups, Index count, Index sums);

 private:
  /// The messages that went each way between this rank and another, in the present call.
  struct Tally {
    Index sent = 0;
    Index taken = 0;
  };
  struct Pending {
    Transport::Request request;
    int peer;
    bool sending;
    /// Its place among those that went the same way.
    Index number;
  };
  struct Boxes {
    Buffer out;
    Buffer in;
  };

  void send_and_receive(void* leaving, std::span<const Peer> to, std::span<const Peer> from,
                        Index bytes_each);
  void post(std::span<const Peer> peers, bool sending, void* data, Index bytes_each);
  void wait();
  /// Sends `count` numbers to one rank and returns as many from another. Either may be -1.
  const double* swap(int to, int from, const double* values, Index count);

  /// A rank may be one call ahead of another, but not two.
  int notice_tag() const { return 1 + static_cast<int>(calls_ % 2); }
  void receive_notices();
  std::string receive_whole(Transport::Envelope envelope, int tag);
  bool hopeless(const Pending& pending) const;
  /// Sends each other rank a message, and waits until `round` have come from each.
  void trade_notices(const std::vector<std::string>& messages, std::size_t round);
  /// Returns what all ranks are to throw.
  std::exception_ptr recover(const std::exception_ptr& own);
  void end_call();

  std::unique_ptr<Transport> transport_;
  int rank_;
  int size_;
  mpi::Traffic traffic_;

  Index calls_ = 0;
  int depth_ = 0;
  /// The exception that a nested call has already thrown on all ranks.
  std::exception_ptr settled_;
  std::vector<Tally> tallies_;
  std::vector<Pending> pending_;
  /// By rank.
  std::vector<std::vector<std::string>> notices_;

  /// The channel owns all that is in flight, so unwinding frees none of it.
  Boxes on_host_;
  Boxes on_gpu_;
  Relay relay_;
  /// Of the exchange at hand.
  Device device_;
  void* arriving_ = nullptr;
  Index arriving_bytes_ = 0;
};

}  // namespace sparsa::detail
