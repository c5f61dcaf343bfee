// A factorisation as the host reads it.
#pragma once

#include "direct/numeric/fronts.hpp"
#include "direct/scaled_matrix.hpp"

namespace sparsa::detail {

/// The fronts, with their factors on the host.
struct HostFronts {
  explicit HostFronts(const Fronts& source)
      : fronts(source.on_host(), source.on_host() + source.tree->nodes.size()) {
    for (const Fronts::Level& level : source.levels) {
      const Buffer& copy =
          copies.emplace_back(level.parked ? level.parked : level.factors.on(Device()));
      for (const int member : level.members) {
        fronts[member].factors =
            copy.as<char>() + (fronts[member].factors - level.factors.as<char>());
      }
    }
  }

  std::vector<frontal::Front> fronts;
  std::vector<Buffer> copies;
};

/// The scales of the rows or columns of a scaled matrix, and where each of the caller's lines went.
struct HostScales {
  HostScales(const ScaledMatrix& scaled, bool of_rows) : line_of(scaled.matrix().rows()) {
    const kernels::SideScales side = scaled.scales(of_rows);
    const Device device = scaled.matrix().device();
    const Index n = std::ssize(line_of);
    scales = fetch(side.second, device, n);
    const std::vector<double> first = fetch(side.first, device, side.first != nullptr ? n : 0);
    const std::vector<int> outer = fetch(side.line_of, device, side.line_of != nullptr ? n : 0);
    for (int line = 0; line < n; ++line) {
      line_of[outer.empty() ? line : outer[line]] = line;
      if (!first.empty()) scales[line] *= first[line];
    }
  }

  std::vector<double> scales;
  std::vector<int> line_of;
};

}  // namespace sparsa::detail
