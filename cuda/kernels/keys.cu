// The kernel that converts unsigned keys.
#include "kernels/keys.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<WidenUnsigned> keys;

}  // namespace
}  // namespace sparsa::kernels
