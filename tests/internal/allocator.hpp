// Allocations that fail on request.
#pragma once

#include <functional>
#include <sparsa/device.hpp>

namespace support {

/// Which allocations fail, counted in the order in which they are asked for.
struct Shortage {
  /// How many succeed first.
  sparsa::Index after = 0;
  /// Whether all later ones fail too, so that handling the failure gets no memory either.
  bool lasting = false;
};

/// Runs `work`, in which the library's buffers and Eigen's arrays count, and for the CPU operator
/// new too; NVIDIA's libraries share that. It takes those that were asked for from
/// `shortage.after`, which is thus negative if one failed. What `work` throws is passed on.
void with_shortage(sparsa::Device device, Shortage& shortage, const std::function<void()>& work);

/// Blocks of host memory that this program's own code and operator new hold.
sparsa::Index host_blocks();

}  // namespace support
