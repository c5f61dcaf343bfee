#include "runtime/transfers.hpp"

#include <cstring>
#include <utility>

#include "kernels/bytes.hpp"
#include "runtime/launch.hpp"

namespace sparsa::vulkan {
namespace {

VkDeviceAddress address_of(const void* memory) { return reinterpret_cast<VkDeviceAddress>(memory); }

void move_bytes(Gpu& gpu, VkDeviceAddress to, VkDeviceAddress from, std::int64_t bytes,
                std::uint32_t pattern = 0) {
  const int piece = (to | from) % 16 == 0 ? 16 : (to | from) % 4 == 0 ? 4 : 1;
  if (bytes > 0) map(gpu, (bytes + piece - 1) / piece, MoveBytes{to, from, bytes, piece, pattern});
}

/// The device's address for that much of the host's memory; 0 unless it is pinned here.
VkDeviceAddress pinned_address(const Gpu& gpu, const void* host, std::int64_t bytes) {
  const auto* start = static_cast<const char*>(host);
  const auto after = gpu.pinned.upper_bound(start);
  if (after == gpu.pinned.begin()) return 0;
  const Buffer& buffer = *std::prev(after)->second;
  const VkDeviceSize offset = start - buffer.mapped;
  return offset + bytes <= buffer.bytes ? buffer.address + offset : 0;
}

void upload(Gpu& gpu, VkDeviceAddress to, const char* from, std::int64_t bytes) {
  require_uncaptured(gpu);
  // A little goes beside the launches' arguments, and nobody waits.
  if (std::cmp_less_equal(bytes, Recording::page_bytes / 2)) {
    const Recording::Room room = gpu.queue.open().room(bytes);
    std::memcpy(room.mapped, from, bytes);
    return move_bytes(gpu, to, room.address, bytes);
  }
  for (std::int64_t at = 0; at < bytes; at += Gpu::staging_bytes) {
    const std::int64_t size = std::min<std::int64_t>(Gpu::staging_bytes, bytes - at);
    std::memcpy(gpu.staging.mapped, from + at, size);
    move_bytes(gpu, to + at, gpu.staging.address, size);
    finish(gpu);
  }
}

void download(Gpu& gpu, char* to, VkDeviceAddress from, std::int64_t bytes) {
  require_uncaptured(gpu);
  for (std::int64_t at = 0; at < bytes; at += Gpu::staging_bytes) {
    const std::int64_t size = std::min<std::int64_t>(Gpu::staging_bytes, bytes - at);
    move_bytes(gpu, gpu.staging.address, from + at, size);
    finish(gpu);
    std::memcpy(to + at, gpu.staging.mapped, size);
  }
}

/// Returns whether the host's memory is still in use.
bool queue_copy(Gpu& gpu, void* to, bool to_host, const void* from, bool from_host,
                std::int64_t bytes) {
  const VkDeviceAddress target = to_host ? pinned_address(gpu, to, bytes) : address_of(to);
  const VkDeviceAddress source = from_host ? pinned_address(gpu, from, bytes) : address_of(from);
  if (target == 0) {
    download(gpu, static_cast<char*>(to), source, bytes);
  } else if (source == 0) {
    upload(gpu, target, static_cast<const char*>(from), bytes);
  } else {
    move_bytes(gpu, target, source, bytes);
    return to_host || from_host;
  }
  return false;
}

}  // namespace

void allocate(Gpu& gpu, std::int64_t bytes, void** memory) {
  if (capture().gpu != nullptr) throw Failure("memory was allocated while recording");
  for (const bool last : {false, true}) {
    try {
      *memory = reinterpret_cast<void*>(gpu.pool.allocate(bytes));
      return;
    } catch (const Failure& failure) {
      if (failure.status != SPARSA_BACKEND_NO_MEMORY) throw;
      if (last)
        throw Failure("cannot allocate " + std::to_string(bytes) + " bytes on " + gpu.name + ": " +
                          failure.what(),
                      failure.status);
    }
    release_memory(gpu);
  }
}

void deallocate(Gpu& gpu, void* memory) { gpu.pool.free(address_of(memory)); }

void release_memory(Gpu& gpu) {
  finish(gpu);
  gpu.pool.trim();
}

void allocate_pinned(Gpu& gpu, std::int64_t bytes, void** memory) {
  auto made = std::make_unique<Buffer>(gpu.allocator, Place::host, bytes);
  char* const mapped = made->mapped;
  gpu.pinned.emplace(mapped, std::move(made));
  *memory = mapped;
}

void free_pinned(Gpu& gpu, void* memory) {
  gpu.queue.finish();
  gpu.pinned.erase(static_cast<const char*>(memory));
}

void fill(Gpu& gpu, void* memory, int byte, std::int64_t bytes) {
  move_bytes(gpu, address_of(memory), 0, bytes, (byte & 0xff) * 0x01010101U);
}

void copy(void* to, int to_device, const void* from, int from_device, std::int64_t bytes) {
  on_device(std::max(to_device, from_device), [&](Gpu& gpu) {
    if (queue_copy(gpu, to, to_device < 0, from, from_device < 0, bytes)) finish(gpu);
  });
}

void copy_on_stream(Gpu& gpu, void* /*stream*/, void* to, const void* from, std::int64_t bytes,
                    const void* host) {
  // The host is likely to do other work meanwhile.
  if (queue_copy(gpu, to, host == to, from, host == from, bytes) && capture().gpu != &gpu)
    gpu.queue.submit();
}

}  // namespace sparsa::vulkan
