#include "device/staging.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <memory>

#include "device/cpu/parallel.hpp"
#include "device/handle.hpp"
#include "device/numbers.hpp"

namespace sparsa::detail {
namespace {

constexpr Index staged_piece = Index{8} << 20;

void copy_on_all_threads(char* to, const char* from, Index bytes) {
  constexpr Index share = Index{128} << 10;
  const auto copy_share = [&](Index i) {
    std::memcpy(to + i * share, from + i * share, std::min(share, bytes - i * share));
  };
  parallel_for((bytes + share - 1) / share, copy_share, Sharing::even);
}

/// A GPU's pinned staging buffers. Each context has its own, which last as long as it does.
struct PinnedRoom {
  /// Not a mutex: a signal handler may start a copy on a thread that is already copying.
  std::atomic<bool> taken{false};
  std::map<std::uint64_t, void*> memory;
};

}  // namespace

void Staging::upload(void* to, const void* from, Index bytes) const {
  check_status(gpu, gpu.synchronize(device));
  for (Index at = 0; at < bytes; at += piece_bytes) {
    const Index size = std::min(piece_bytes, bytes - at);
    char* piece = pinned + at % (2 * piece_bytes);
    copy_on_all_threads(piece, static_cast<const char*>(from) + at, size);
    // The other piece is filled next.
    check_status(gpu, gpu.synchronize(device));
    check_status(
        gpu, gpu.copy_on_stream(device, nullptr, static_cast<char*>(to) + at, piece, size, piece));
  }
  check_status(gpu, gpu.synchronize(device));
}

void Staging::download(void* to, const void* from, Index bytes) const {
  const auto size_at = [&](Index at) { return std::min(piece_bytes, bytes - at); };
  const auto piece_at = [&](Index at) { return pinned + at % (2 * piece_bytes); };
  const auto request = [&](Index at) {
    if (at >= bytes) return;
    check_status(
        gpu, gpu.copy_on_stream(device, nullptr, piece_at(at), static_cast<const char*>(from) + at,
                                size_at(at), piece_at(at)));
  };
  request(0);
  for (Index at = 0; at < bytes; at += piece_bytes) {
    check_status(gpu, gpu.synchronize(device));
    request(at + piece_bytes);
    copy_on_all_threads(static_cast<char*>(to) + at, piece_at(at), size_at(at));
  }
}

bool copy_staged(void* to, Device to_device, const void* from, Device from_device, Index bytes) {
  if (to_device.is_cpu() == from_device.is_cpu()) return false;
  if (bytes < 2 * staged_piece || thread_count() == 1) return false;

  const Device far = to_device.is_cpu() ? from_device : to_device;
  const sparsa_backend& gpu = backend(far);
  const int device = far.index();
  static auto* const rooms = new std::array<PinnedRoom, most_gpus>;
  PinnedRoom& room = rooms->at(number_of(far));
  if (room.taken.exchange(true)) return false;
  const std::unique_ptr<PinnedRoom, void (*)(PinnedRoom*)> leave(
      &room, [](PinnedRoom* held) { held->taken = false; });
  void*& pinned = room.memory[context_of(far)];
  if (pinned == nullptr) {
    void* memory = nullptr;
    if (gpu.allocate_pinned(device, 2 * staged_piece, &memory) != SPARSA_BACKEND_OK) return false;
    pinned = memory;
  }

  const Staging staging{gpu, device, static_cast<char*>(pinned), staged_piece};
  if (to_device.is_cpu()) {
    staging.download(to, from, bytes);
  } else {
    staging.upload(to, from, bytes);
  }
  return true;
}

}  // namespace sparsa::detail
