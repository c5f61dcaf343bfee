// The kernels that the layer launches itself.
#include "kernels/bytes.hpp"
#include "kernels/probe.hpp"
#include "run/list.hpp"

namespace sparsa::vulkan {
namespace {

const gpu::Kernels<MoveBytes, Probe> own;

}  // namespace
}  // namespace sparsa::vulkan
