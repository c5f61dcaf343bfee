// What stands behind the public mpi::Matrix.
#pragma once

#include <optional>

#include "operator/ghost_product.hpp"
#include "sparse/assembly.hpp"

namespace sparsa::detail {

struct DividedMatrix {
  /// Collective. As the public constructor.
  static DividedMatrix import(const std::shared_ptr<Channel>& channel, Index rows, Index cols,
                              ConstView values, ConstView columns, ConstView offsets, int base,
                              std::optional<Device> device);

  DividedMatrix on(Device device) const;
  /// This rank's rows with other values, which come as the first did. It checks them.
  Matrix with_values(ConstView values) const;

  Channel& channel() const { return *halo->channel; }

  /// This rank's rows.
  Matrix rows;
  HaloPtr halo;
  /// From the caller's list to the order of the columns' names, and from that to the stored one.
  Assembly assembly;
  std::optional<Picking> rotation;
  /// Made by the first product.
  mutable std::shared_ptr<DividedOperator> product = nullptr;
};

/// As Ranks::device.
Device device_of_rank(int rank_on_node, std::string_view name);

/// Collective. Fails unless all ranks are on the CPU, or all on GPUs.
void require_one_kind(Channel& channel, Device device);

}  // namespace sparsa::detail
