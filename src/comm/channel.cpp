#include "comm/channel.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "comm/failure.hpp"
#include "core/poll.hpp"

namespace sparsa::detail {
namespace {

constexpr int data_tag = 0;
constexpr Index longest_message = Index{1} << 30;

/// Thrown on a rank that waits for a failed one. It is not an Error, so no fallback catches it.
struct Abandoned {};

void make_room(Buffer& box, Device device, Index bytes) {
  if (box && box.device() == device && box.bytes() >= bytes) return;
  box = {};
  box = Buffer(device, std::max<Index>(bytes, 4096), 1);
}

}  // namespace

Index count_of(std::span<const Peer> peers) {
  Index count = 0;
  for (const Peer& peer : peers) count += peer.count;
  return count;
}

Channel::Channel(std::unique_ptr<Transport> transport)
    : transport_(std::move(transport)),
      rank_(transport_->rank()),
      size_(transport_->size()),
      tallies_(size_),
      notices_(size_) {}

void* Channel::outbox(Device device, Index bytes) {
  if (settled_) std::rethrow_exception(settled_);
  device_ = device;
  Buffer& box = (device.is_cpu() ? on_host_ : on_gpu_).out;
  make_room(box, device, bytes);
  return box.as();
}

void Channel::post(std::span<const Peer> peers, bool sending, void* data, Index bytes_each) {
  auto* next = static_cast<char*>(data);
  for (const auto& [peer, count] : peers) {
    for (Index left = count * bytes_each; left > 0;) {
      const Index bytes = std::min(left, longest_message);
      Index& number = sending ? tallies_[peer].sent : tallies_[peer].taken;
      pending_.reserve(pending_.size() + 1);
      pending_.push_back({sending ? transport_->send(peer, data_tag, next, bytes)
                                  : transport_->receive(peer, data_tag, next, bytes),
                          peer, sending, number});
      ++number;
      next += bytes;
      left -= bytes;
    }
  }
}

void Channel::start(std::span<const Peer> to, std::span<const Peer> from, Index bytes_each) {
  Boxes& boxes = device_.is_cpu() ? on_host_ : on_gpu_;
  make_room(boxes.in, device_, count_of(from) * bytes_each);
  if (!device_.is_cpu()) return start_from(boxes.out, to, from, bytes_each);
  arriving_ = boxes.in.as();
  send_and_receive(boxes.out.as(), to, from, bytes_each);
}

void Channel::start_from(const Buffer& leaving, std::span<const Peer> to,
                         std::span<const Peer> from, Index bytes_each) {
  if (settled_) std::rethrow_exception(settled_);
  const Device gpu = leaving.device();
  const Index leaving_bytes = count_of(to) * bytes_each;
  arriving_bytes_ = count_of(from) * bytes_each;
  if (leaving_bytes + arriving_bytes_ == 0) return;
  const bool direct = transport_->takes_gpu_memory() && gpu.backend() == Backend::cuda;
  relay_.reserve(gpu, direct, leaving_bytes + arriving_bytes_);
  copy_bytes(relay_.data(), relay_.place(), leaving.as(), gpu, leaving_bytes);
  if (direct) gpu.synchronize();
  arriving_ = relay_.data() + leaving_bytes;
  send_and_receive(relay_.data(), to, from, bytes_each);
}

void Channel::send_and_receive(void* leaving, std::span<const Peer> to, std::span<const Peer> from,
                               Index bytes_each) {
  const Index leaving_bytes = count_of(to) * bytes_each;
  if (leaving_bytes + count_of(from) * bytes_each == 0) return;
  post(from, false, arriving_, bytes_each);
  post(to, true, leaving, bytes_each);
  ++traffic_.exchanges;
  traffic_.messages += std::ssize(to);
  traffic_.bytes += leaving_bytes;
}

const void* Channel::finish() {
  if (device_.is_cpu()) {
    wait();
    return on_host_.in.as();
  }
  finish_into(on_gpu_.in);
  return on_gpu_.in.as();
}

void Channel::finish_into(const Buffer& arrived) {
  wait();
  copy_bytes(arrived.as(), arrived.device(), arriving_, relay_.place(), arriving_bytes_);
}

void Channel::wait() {
  for (unsigned tries = 1; !pending_.empty(); ++tries) {
    if (transport_->done(pending_.back().request)) {
      pending_.pop_back();
    } else if (tries % 32 == 0) {
      receive_notices();
      if (hopeless(pending_.back())) throw Abandoned();
      poll();
    }
  }
}

const double* Channel::swap(int to, int from, const double* values, Index count) {
  const Index bytes = count * Index{sizeof(double)};
  void* leaving = outbox(Device(), bytes);
  make_room(on_host_.in, Device(), bytes);
  std::memcpy(leaving, values, bytes);
  if (from >= 0) post({{{from, 1}}}, false, on_host_.in.as(), bytes);
  if (to >= 0) post({{{to, 1}}}, true, leaving, bytes);
  wait();
  return on_host_.in.as<double>();
}

// Recursive doubling among a power of two of ranks. Each other rank goes through one of those.
void Channel::all_reduce(double* values, Index groups, Index count, Index sums) {
  const Index length = groups * count;
  if (size_ == 1 || length == 0) return;
  ++traffic_.reductions;
  const auto merge = [&](int to, int from) {
    const double* theirs = swap(to, from, values, length);
    const double* lower = from < rank_ ? theirs : values;
    const double* upper = from < rank_ ? values : theirs;
    for (Index i = 0; i < length; ++i) {
      values[i] = i % count < sums ? lower[i] + upper[i] : std::max(lower[i], upper[i]);
    }
  };
  const auto core = static_cast<int>(std::bit_floor(static_cast<unsigned>(size_)));
  if (rank_ >= core) {
    std::copy_n(swap(rank_ - core, rank_ - core, values, length), length, values);
    return;
  }
  const bool leant_on = rank_ + core < size_;
  if (leant_on) merge(-1, rank_ + core);
  for (int step = 1; step < core; step *= 2) merge(rank_ ^ step, rank_ ^ step);
  if (leant_on) swap(rank_ + core, -1, values, length);
}

void Channel::together(const std::function<void()>& work) {
  ++depth_;
  try {
    work();
    // No interruption from here on: another rank may already have concluded that all succeeded.
    const Uninterrupted whole;
    double nothing = 0;
    all_reduce(&nothing, 1, 1, 1);
  } catch (const Abandoned&) {
    settled_ = recover(nullptr);
  } catch (...) {
    if (settled_) {
      settled_ = std::current_exception();
    } else {
      settled_ = recover(std::current_exception());
    }
  }
  --depth_;
  if (settled_) std::rethrow_exception(depth_ == 0 ? std::exchange(settled_, nullptr) : settled_);
  end_call();
}

void Channel::end_call() {
  ++calls_;
  std::ranges::fill(tallies_, Tally{});
  for (std::vector<std::string>& from_one : notices_) from_one.clear();
}

std::string Channel::receive_whole(Transport::Envelope envelope, int tag) {
  std::string bytes(envelope.bytes, '\0');
  const Transport::Request request =
      transport_->receive(envelope.from, tag, bytes.data(), envelope.bytes);
  while (!transport_->done(request)) {
  }
  return bytes;
}

void Channel::receive_notices() {
  while (const auto envelope = transport_->probe(notice_tag())) {
    notices_[envelope->from].push_back(receive_whole(*envelope, notice_tag()));
  }
}

bool Channel::hopeless(const Pending& pending) const {
  if (notices_[pending.peer].empty()) return false;
  Tally theirs;
  std::memcpy(&theirs, notices_[pending.peer].front().data(), sizeof(theirs));
  return pending.number >= (pending.sending ? theirs.taken : theirs.sent);
}

void Channel::trade_notices(const std::vector<std::string>& messages, std::size_t round) {
  std::vector<Transport::Request> sends;
  for (int peer = 0; peer < size_; ++peer) {
    if (peer == rank_) continue;
    sends.push_back(
        transport_->send(peer, notice_tag(), messages[peer].data(), std::ssize(messages[peer])));
  }
  for (int peer = 0; peer < size_; ++peer) {
    while (peer != rank_ && notices_[peer].size() < round) receive_notices();
  }
  for (const Transport::Request request : sends) {
    while (!transport_->done(request)) receive_notices();
  }
}

std::exception_ptr Channel::recover(const std::exception_ptr& own) {
  const Uninterrupted whole;
  std::vector<Transport::Request> sends;
  for (; !pending_.empty(); pending_.pop_back()) {
    const Pending& last = pending_.back();
    if (last.sending) {
      sends.push_back(last.request);
    } else if (transport_->cancel(last.request)) {
      --tallies_[last.peer].taken;
    }
  }

  std::vector<std::string> failures(size_, encode_failure(own));
  std::vector<std::string> messages;
  for (const Tally& tally : tallies_) {
    messages.push_back(std::string(reinterpret_cast<const char*>(&tally), sizeof(tally)) +
                       failures[rank_]);
  }
  trade_notices(messages, 1);

  Index unread = 0;
  for (int peer = 0; peer < size_; ++peer) {
    if (peer == rank_) continue;
    Tally theirs;
    std::memcpy(&theirs, notices_[peer].front().data(), sizeof(theirs));
    unread += theirs.sent - tallies_[peer].taken;
    failures[peer] = notices_[peer].front().substr(sizeof(theirs));
  }
  while (unread > 0) {
    if (const auto envelope = transport_->probe(data_tag)) {
      receive_whole(*envelope, data_tag);
      --unread;
    }
  }
  // A barrier, so that messages of the next call are not drained as leftovers of this one.
  trade_notices(std::vector<std::string>(size_, "."), 2);
  for (const Transport::Request request : sends) {
    while (!transport_->done(request)) {
    }
  }
  end_call();
  return common_failure(failures, own);
}

}  // namespace sparsa::detail
