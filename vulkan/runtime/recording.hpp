// A command buffer, with the memory that holds its launches' arguments.
#pragma once

#include <deque>
#include <memory>

#include "runtime/memory.hpp"
#include "runtime/pipelines.hpp"

namespace sparsa::vulkan {

/// Each dispatch runs after all before it, and the host may read what they wrote once all have run.
class Recording {
 public:
  /// The most that `room` gives.
  static constexpr std::size_t page_bytes = 32 * 1024;

  Recording(const Allocator& allocator, const Pipelines& pipelines, std::uint32_t queue_family);

  /// Forgets what it held. One that is `replayed` may be queued again before it has run.
  void begin(bool replayed);
  void end();

  struct Room {
    char* mapped;
    VkDeviceAddress address;
    VkDescriptorSet set;
    std::uint32_t offset;
  };
  /// Memory that the host may write now, and that lasts until `begin`.
  Room room(std::size_t bytes);
  void dispatch(VkPipeline pipeline, const Room& arguments, std::uint32_t blocks);

  VkCommandBuffer commands = VK_NULL_HANDLE;
  int dispatches = 0;
  /// What its commands refer to.
  std::vector<std::shared_ptr<const void>> kept;

 private:
  struct Page {
    Page(const Allocator& allocator, VkDescriptorSetLayout layout);
    Buffer buffer;
    Owned<VkDescriptorPool, &Api::DestroyDescriptorPool> pool;
    VkDescriptorSet set = VK_NULL_HANDLE;
  };

  const Allocator& allocator_;
  const Pipelines& pipelines_;
  Owned<VkCommandPool, &Api::DestroyCommandPool> pool_;
  std::deque<Page> pages_;
  /// Over all pages.
  std::size_t used_ = 0;
};

}  // namespace sparsa::vulkan
