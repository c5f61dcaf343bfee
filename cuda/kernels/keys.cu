// The kernels that rank and convert keys.
#include "kernels/keys.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<RankKeys, WidenUnsigned> keys;

}  // namespace
}  // namespace sparsa::kernels
