// How the ranks of a distributed solve reach one another. The library needs only these few calls,
// which are MPI's of the same meaning, and makes its reductions out of them, in a fixed order.
#pragma once

#include <optional>
#include <sparsa/types.hpp>

namespace sparsa::detail {

/// One rank's end of a channel that nothing else uses. Messages from one rank with one tag arrive
/// in order. Tags are from 0 to 2, a message has from 1 to 2^30 bytes, and a rank sends none to
/// itself. Only `cancel` may wait. One thread calls at a time.
class Transport {
 public:
  /// Stands for a send or a receive until `done` has returned true, or it was cancelled.
  using Request = Index;
  struct Envelope {
    int from = 0;
    Index bytes = 0;
  };

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Among the ranks on this machine. It picks the GPU.
  virtual int rank_on_node() const = 0;
  /// Whether `data` may be on a GPU. If not, it is always on the host.
  virtual bool takes_gpu_memory() const = 0;

  virtual Request send(int to, int tag, const void* data, Index bytes) = 0;
  /// `bytes` is the size of the message.
  virtual Request receive(int from, int tag, void* data, Index bytes) = 0;
  /// The library waits by calling this again and again, so it should let all requests advance.
  virtual bool done(Request request) = 0;
  /// Ends a receive. Returns false if it was too late, once the message has been received.
  virtual bool cancel(Request receive) = 0;
  /// A message with this tag, from any rank, that no receive has matched.
  virtual std::optional<Envelope> probe(int tag) = 0;
};

}  // namespace sparsa::detail
