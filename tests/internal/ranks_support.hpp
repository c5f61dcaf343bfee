// Ranks that are threads of one process, and a matrix divided among them.
#pragma once

#include <dlfcn.h>
#include <omp.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>
#include <sparsa/distributed.hpp>
#include <thread>

#include "comm/transport.hpp"
#include "device/backend.hpp"
#include "support/reference.hpp"

namespace support {

/// As in MPI, a short message is copied at once and a long one only when it is received.
class ThreadTransport final : public sparsa::detail::Transport {
 public:
  using Index = sparsa::Index;
  struct Half {
    int from;
    int to;
    int tag;
    void* data;
    Index bytes;
    std::shared_ptr<bool> done;
    std::vector<char> copy = {};
  };
  struct Network {
    int size;
    /// The GPU whose memory it takes, if any.
    sparsa::Device device;
    std::mutex mutex = {};
    std::list<Half> sends = {};
    std::list<Half> receives = {};
  };

  ThreadTransport(Network& network, int rank) : network_(network), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return network_.size; }
  int rank_on_node() const override { return rank_; }
  bool takes_gpu_memory() const override {
    return network_.device.backend() == sparsa::Backend::cuda;
  }

  Request send(int to, int tag, const void* data, Index bytes) override {
    return post({rank_, to, tag, const_cast<void*>(data), bytes, {}}, true);
  }
  Request receive(int from, int tag, void* data, Index bytes) override {
    return post({from, rank_, tag, data, bytes, {}}, false);
  }
  bool done(Request request) override {
    if (const std::lock_guard lock(network_.mutex); *requests_.at(request)) {
      return requests_.erase(request) == 1;
    }
    std::this_thread::yield();
    return false;
  }
  bool cancel(Request request) override {
    const std::lock_guard lock(network_.mutex);
    const std::shared_ptr<bool> done = requests_.extract(request).mapped();
    return network_.receives.remove_if([&](const Half& half) { return half.done == done; }) == 1;
  }
  std::optional<Envelope> probe(int tag) override {
    std::this_thread::yield();
    const std::lock_guard lock(network_.mutex);
    for (const Half& half : network_.sends) {
      if (half.to == rank_ && half.tag == tag) return Envelope{half.from, half.bytes};
    }
    return std::nullopt;
  }

 private:
  static bool is_pool_memory(const void* address) {
    using Query = int(void*, int, const void*);
    static auto* const attribute =
        reinterpret_cast<Query*>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuPointerGetAttribute"));
    constexpr int pool_handle = 17;
    void* pool = nullptr;
    return attribute(static_cast<void*>(&pool), pool_handle, address) == 0 && pool != nullptr;
  }

  void copy(void* to, const void* from, Index bytes) const {
    if (!takes_gpu_memory()) return static_cast<void>(std::memcpy(to, from, bytes));
    using namespace sparsa::detail;
    if (is_pool_memory(to) || is_pool_memory(from)) {
      throw std::logic_error("a message lies in a pool, whose memory CUDA's IPC refuses");
    }
    check_backend(network_.device,
                  backend(network_.device)
                      .copy_on_stream(network_.device.index(), nullptr, to, from, bytes, nullptr));
    network_.device.synchronize();
  }

  Request post(Half half, bool sending) {
    const std::lock_guard lock(network_.mutex);
    half.done = requests_[++latest_] = std::make_shared<bool>(false);
    std::list<Half>& others = sending ? network_.receives : network_.sends;
    const auto other = std::ranges::find_if(others, [&](const Half& candidate) {
      return candidate.from == half.from && candidate.to == half.to && candidate.tag == half.tag;
    });
    if (other != others.end()) {
      if (other->bytes != half.bytes)
        throw std::logic_error("a message has another size than its receive");
      copy(sending ? other->data : half.data, sending ? half.data : other->data, half.bytes);
      *half.done = *other->done = true;
      others.erase(other);
      return latest_;
    }
    if (sending && half.bytes <= 64) {
      half.copy.resize(half.bytes);
      copy(half.copy.data(), half.data, half.bytes);
      half.data = half.copy.data();
      *half.done = true;
    }
    (sending ? network_.sends : network_.receives).push_back(std::move(half));
    return latest_;
  }

  Network& network_;
  int rank_;
  Request latest_ = 0;
  std::map<Request, std::shared_ptr<bool>> requests_;
};

/// Runs `body` on so many ranks, and checks that they leave no message behind.
inline void on_ranks(int size, const std::function<void(const sparsa::mpi::Ranks&)>& body,
                     sparsa::Device direct_to = {}) {
  ThreadTransport::Network network{size, direct_to};
  std::vector<std::jthread> threads;
  threads.reserve(size);
  for (int rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] {
      omp_set_num_threads(1);
      CHECK_NOTHROW(body(sparsa::mpi::Ranks(std::make_unique<ThreadTransport>(network, rank))));
    });
  }
  threads.clear();
  CHECK(network.sends.size() + network.receives.size() == 0);
}

/// Where each rank's rows start, and the end.
using Cuts = std::vector<sparsa::Index>;

inline Cuts even_cuts(sparsa::Index rows, int ranks, sparsa::Index step = 1) {
  Cuts cuts;
  for (int rank = 0; rank <= ranks; ++rank) cuts.push_back(rows / step * rank / ranks * step);
  return cuts;
}

/// One rank's rows of what is whole on the host.
struct Share {
  Share(const sparsa::mpi::Ranks& ranks, const Cuts& cuts)
      : ranks(ranks), first(cuts[ranks.rank()]), rows(cuts[ranks.rank() + 1] - first) {}

  /// For an array that has a row for every `step` of the matrix's.
  template <class Void>
  sparsa::BasicView<Void> of(sparsa::BasicView<Void> whole, sparsa::Index step = 1) const {
    return whole.transposed().columns(first / step, rows / step).transposed();
  }
  /// For one that has an element for each entry.
  sparsa::ConstView entries(const sparsa::Csr& a, sparsa::ConstView whole) const {
    const auto* offsets = static_cast<const sparsa::Index*>(a.offsets().data) + first;
    return whole.transposed().columns(offsets[0], offsets[rows] - offsets[0]).transposed();
  }
  sparsa::mpi::Matrix of(const sparsa::Csr& a, sparsa::Device device = {}) const {
    using sparsa::Buffer;
    const auto* whole = static_cast<const sparsa::Index*>(a.offsets().data) + first;
    std::vector<sparsa::Index> offsets(whole, whole + rows + 1);
    for (sparsa::Index& offset : offsets) offset -= whole[0];
    return {ranks,
            rows,
            a.cols(),
            Buffer(entries(a, a.values()), device),
            Buffer(entries(a, a.columns()), device),
            Buffer(offsets, device)};
  }

  sparsa::mpi::Ranks ranks;
  sparsa::Index first;
  sparsa::Index rows;
};

}  // namespace support
