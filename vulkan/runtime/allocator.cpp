// The Vulkan Memory Allocator, which is one header, is compiled here.
#define VMA_IMPLEMENTATION
#include <vk_mem_alloc.h>
