#include "runtime/memory.hpp"

#include <algorithm>

namespace sparsa::vulkan {
namespace {

/// As CUDA's, on which kernels rely for their widest loads.
constexpr VkDeviceSize alignment = 256;

}  // namespace

Allocator::Allocator(const Adapter& adapter, VkDevice device)
    : device(device),
      most_bytes(std::min<VkDeviceSize>(adapter.most_allocation, adapter.facts.memory) / alignment *
                 alignment) {
  const VmaVulkanFunctions functions{.vkGetInstanceProcAddr = vk().GetInstanceProcAddr,
                                     .vkGetDeviceProcAddr = vk().GetDeviceProcAddr};
  const VmaAllocatorCreateFlags budget =
      adapter.has_budget ? VMA_ALLOCATOR_CREATE_EXT_MEMORY_BUDGET_BIT : 0;
  const VmaAllocatorCreateInfo info{.flags = VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT |
                                             VMA_ALLOCATOR_CREATE_EXTERNALLY_SYNCHRONIZED_BIT |
                                             budget,
                                    .physicalDevice = adapter.handle,
                                    .device = device,
                                    .preferredLargeHeapBlockSize = VkDeviceSize{32} << 20,
                                    .pVulkanFunctions = &functions,
                                    .instance = vk().instance,
                                    .vulkanApiVersion = VK_API_VERSION_1_2};
  check(vmaCreateAllocator(&info, &handle), "starting the allocator");
}

Allocator::~Allocator() { vmaDestroyAllocator(handle); }

Buffer::Buffer(const Allocator& allocator, Place place, VkDeviceSize bytes)
    : bytes(bytes), allocator_(allocator.handle) {
  if (bytes > allocator.most_bytes) {
    throw Failure(
        "one array may take at most " + std::to_string(allocator.most_bytes) + " bytes there",
        SPARSA_BACKEND_NO_MEMORY);
  }
  VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = bytes,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VmaAllocationCreateInfo wanted{.usage = place == Place::host
                                              ? VMA_MEMORY_USAGE_AUTO_PREFER_HOST
                                              : VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE};
  if (place == Place::device) {
    // Otherwise a full device would go on, many times slower, in the host's memory.
    wanted.requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    wanted.flags =
        VMA_ALLOCATION_CREATE_WITHIN_BUDGET_BIT | VMA_ALLOCATION_CREATE_DEDICATED_MEMORY_BIT;
    // This asks the driver for the budget anew.
    vmaSetCurrentFrameIndex(allocator_, 0);
  } else {
    wanted.requiredFlags = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    wanted.flags = VMA_ALLOCATION_CREATE_MAPPED_BIT |
                   (place == Place::host ? VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT
                                         : VMA_ALLOCATION_CREATE_HOST_ACCESS_SEQUENTIAL_WRITE_BIT);
  }
  if (place == Place::arguments) info.usage |= VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
  VmaAllocationInfo made{};
  check(vmaCreateBufferWithAlignment(allocator_, &info, &wanted, alignment, &handle, &allocation_,
                                     &made),
        "allocating");
  mapped = static_cast<char*>(made.pMappedData);
  const VkBufferDeviceAddressInfo which{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                        .buffer = handle};
  address = vk().GetBufferDeviceAddress(allocator.device, &which);
}

Buffer::~Buffer() { vmaDestroyBuffer(allocator_, handle, allocation_); }

Pool::Block::Block(const Allocator& allocator, VkDeviceSize bytes)
    : buffer(allocator, Place::device, bytes) {
  const VmaVirtualBlockCreateInfo info{.size = bytes};
  check(vmaCreateVirtualBlock(&info, &parts), "allocating");
}

Pool::Block::~Block() {
  vmaClearVirtualBlock(parts);
  vmaDestroyVirtualBlock(parts);
}

VkDeviceAddress Pool::take(Block& block, VkDeviceSize bytes) {
  // Nothing promises that a buffer's address is aligned, though in practice it is.
  const VkDeviceSize skipped = -block.buffer.address % alignment;
  const VmaVirtualAllocationCreateInfo info{.size = bytes + skipped, .alignment = alignment};
  Part part{block.parts, VK_NULL_HANDLE};
  VkDeviceSize offset = 0;
  if (vmaVirtualAllocate(block.parts, &info, &part.allocation, &offset) != VK_SUCCESS) return 0;
  const VkDeviceAddress address = block.buffer.address + offset + skipped;
  parts_.emplace(address, part);
  return address;
}

VkDeviceAddress Pool::allocate(VkDeviceSize bytes) {
  bytes = (bytes + alignment - 1) / alignment * alignment;
  for (Block& block : blocks_) {
    if (const VkDeviceAddress address = take(block, bytes)) return address;
  }
  // The driver takes milliseconds for each, so blocks grow with the pool.
  constexpr VkDeviceSize smallest = VkDeviceSize{32} << 20;
  const VkDeviceSize ample = std::min(std::max(smallest, held_ / 2), allocator_.most_bytes / 8);
  const VkDeviceSize needed = bytes + alignment;
  try {
    blocks_.emplace_back(allocator_, std::max(needed, ample));
  } catch (const Failure& failure) {
    if (failure.status != SPARSA_BACKEND_NO_MEMORY || needed >= ample) throw;
    blocks_.emplace_back(allocator_, needed);
  }
  held_ += blocks_.back().buffer.bytes;
  return take(blocks_.back(), bytes);
}

void Pool::free(VkDeviceAddress address) {
  const auto found = parts_.find(address);
  if (found == parts_.end()) throw Failure("memory was freed twice");
  vmaVirtualFree(found->second.block, found->second.allocation);
  parts_.erase(found);
}

void Pool::trim() {
  blocks_.remove_if([&](const Block& block) {
    if (vmaIsVirtualBlockEmpty(block.parts) == VK_FALSE) return false;
    held_ -= block.buffer.bytes;
    return true;
  });
}

}  // namespace sparsa::vulkan
