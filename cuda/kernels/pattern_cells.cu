// The counts behind a plot of the pattern.
#include "kernels/pattern_cells.hpp"
#include "launch.cuh"

namespace sparsa::kernels {
namespace {

const cuda::Kernels<CountInCells> pattern_cells;

}  // namespace
}  // namespace sparsa::kernels
