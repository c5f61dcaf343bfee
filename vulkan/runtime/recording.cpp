#include "runtime/recording.hpp"

namespace sparsa::vulkan {
namespace {

constexpr std::size_t most_argument_bytes = shader::kernel_offset + shader::most_kernel_bytes;
/// The most that a device may demand of a uniform buffer's offset.
constexpr std::size_t argument_alignment = 256;

void order_after_shaders(VkCommandBuffer commands, VkPipelineStageFlags stage,
                         VkAccessFlags access) {
  const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                .dstAccessMask = access};
  vk().CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, stage, 0, 1, &barrier, 0,
                          nullptr, 0, nullptr);
}

}  // namespace

Recording::Page::Page(const Allocator& allocator, VkDescriptorSetLayout layout)
    : buffer(allocator, Place::arguments, page_bytes + most_argument_bytes),
      pool(allocator.device) {
  constexpr VkDescriptorType type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
  const VkDescriptorPoolSize size{type, 1};
  const VkDescriptorPoolCreateInfo one{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &size};
  check(vk().CreateDescriptorPool(allocator.device, &one, nullptr, pool.place()), "recording");
  const VkDescriptorSetAllocateInfo wanted{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = pool,
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = &layout};
  check(vk().AllocateDescriptorSets(allocator.device, &wanted, &set), "recording");
  const VkDescriptorBufferInfo window{buffer.handle, 0, most_argument_bytes};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .descriptorCount = 1,
                                   .descriptorType = type,
                                   .pBufferInfo = &window};
  vk().UpdateDescriptorSets(allocator.device, 1, &write, 0, nullptr);
}

Recording::Recording(const Allocator& allocator, const Pipelines& pipelines,
                     std::uint32_t queue_family)
    : allocator_(allocator), pipelines_(pipelines), pool_(allocator.device) {
  const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = queue_family};
  check(vk().CreateCommandPool(allocator.device, &info, nullptr, pool_.place()), "recording");
  const VkCommandBufferAllocateInfo one{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = pool_,
                                        .commandBufferCount = 1};
  check(vk().AllocateCommandBuffers(allocator.device, &one, &commands), "recording");
}

void Recording::begin(bool replayed) {
  check(vk().ResetCommandPool(allocator_.device, pool_, 0), "recording");
  used_ = 0;
  dispatches = 0;
  const VkCommandBufferBeginInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
      .flags = VkCommandBufferUsageFlags{replayed ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
                                                  : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT}};
  check(vk().BeginCommandBuffer(commands, &info), "recording");
}

void Recording::end() {
  order_after_shaders(commands, VK_PIPELINE_STAGE_HOST_BIT,
                      VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  check(vk().EndCommandBuffer(commands), "recording");
}

Recording::Room Recording::room(std::size_t bytes) {
  bytes = (bytes + argument_alignment - 1) / argument_alignment * argument_alignment;
  const std::size_t left = page_bytes - used_ % page_bytes;
  const std::size_t start = bytes > left ? used_ + left : used_;
  if (start / page_bytes == pages_.size()) pages_.emplace_back(allocator_, pipelines_.set_layout);
  used_ = start + bytes;
  const Page& page = pages_[start / page_bytes];
  const auto offset = static_cast<std::uint32_t>(start % page_bytes);
  return {page.buffer.mapped + offset, page.buffer.address + offset, page.set, offset};
}

void Recording::dispatch(VkPipeline pipeline, const Room& arguments, std::uint32_t blocks) {
  order_after_shaders(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                      VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
  vk().CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vk().CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines_.layout, 0, 1,
                             &arguments.set, 1, &arguments.offset);
  vk().CmdDispatch(commands, blocks, 1, 1);
  ++dispatches;
}

}  // namespace sparsa::vulkan
