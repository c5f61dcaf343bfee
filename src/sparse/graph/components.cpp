#include "sparse/graph/components.hpp"

#include <utility>

#include "device/primitives.hpp"
#include "sparse/each_entry.hpp"
#include "sparse/graph/kernels/components.hpp"

namespace sparsa::detail {
namespace {

using kernels::ClimbTrees;

/// Writes each vertex's root to `roots`, using up `parents`. Returns the number of trees.
Index flatten(Buffer& parents, Buffer& roots, Index vertices) {
  for (;; std::swap(parents, roots)) {
    const auto totals =
        reduce(roots.device(), {vertices}, ClimbTrees{parents.as<int>(), roots.as<int>()});
    if (totals.value[ClimbTrees::unfinished] == 0) {
      return static_cast<Index>(totals.value[ClimbTrees::trees]);
    }
  }
}

}  // namespace

ComponentLabels label_components(const Pattern& pattern) {
  const Device device = pattern.device;
  const Index vertices = pattern.rows;
  Buffer roots = Buffer::of<int>(device, vertices);
  Buffer parents = Buffer::of<int>(device, vertices);
  map(device, vertices, kernels::PlantForest{roots.as<int>()});

  // A tree that is not merged in one round has a lower neighbour in the next, so every two rounds
  // at least halve the number of trees in a component.
  Index trees = vertices;
  const Buffer crossings = Buffer::of<std::uint8_t>(device, vertices).fill(0);
  int round = 0;
  for (Index before = vertices + 1; 1 < trees && trees < before;) {
    copy_bytes(parents.as(), device, roots.as(), device, roots.bytes());
    each_entry(pattern,
               kernels::HookTrees{pattern.columns.as<int>(), roots.as<int>(), parents.as<int>(),
                                  crossings.as<std::uint8_t>(), ++round});
    before = std::exchange(trees, flatten(parents, roots, vertices));
  }
  if (trees <= 1) return {roots, trees};

  const Buffer marks = Buffer::of<Index>(device, vertices + 1);
  map(device, vertices, kernels::MarkTreeRoots{roots.as<int>(), marks.as<Index>()});
  scan(marks, vertices);
  map(device, vertices, kernels::NumberTrees{marks.as<Index>(), roots.as<int>()});
  return {roots, trees};
}

}  // namespace sparsa::detail
