// A device's memory, from the Vulkan Memory Allocator.
#pragma once

#include <vk_mem_alloc.h>

#include <list>
#include <unordered_map>

#include "runtime/adapter.hpp"

namespace sparsa::vulkan {

class Allocator {
 public:
  Allocator(const Adapter& adapter, VkDevice device);
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator();

  VkDevice device;
  VkDeviceSize most_bytes;
  VmaAllocator handle = VK_NULL_HANDLE;
};

enum class Place {
  device,
  /// The host writes and shaders read: on the device, if the host can reach that.
  arguments,
  host
};

class Buffer {
 public:
  Buffer(const Allocator& allocator, Place place, VkDeviceSize bytes);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceSize bytes;
  VkDeviceAddress address = 0;
  /// Null for Place::device. It is coherent, so it needs no flush.
  char* mapped = nullptr;

 private:
  VmaAllocator allocator_;
  VmaAllocation allocation_ = VK_NULL_HANDLE;
};

/// Hands out parts of large buffers, and keeps those for reuse. All work on a device runs in one
/// order, so a part may be handed out again while its last user is still queued.
class Pool {
 public:
  explicit Pool(const Allocator& allocator) : allocator_(allocator) {}

  VkDeviceAddress allocate(VkDeviceSize bytes);
  void free(VkDeviceAddress address);
  /// Returns the empty buffers to the driver. The device must be idle.
  void trim();

 private:
  struct Block {
    Block(const Allocator& allocator, VkDeviceSize bytes);
    ~Block();
    Buffer buffer;
    VmaVirtualBlock parts = VK_NULL_HANDLE;
  };
  struct Part {
    VmaVirtualBlock block;
    VmaVirtualAllocation allocation;
  };

  VkDeviceAddress take(Block& block, VkDeviceSize bytes);

  const Allocator& allocator_;
  std::list<Block> blocks_;
  VkDeviceSize held_ = 0;
  std::unordered_map<VkDeviceAddress, Part> parts_;
};

}  // namespace sparsa::vulkan
