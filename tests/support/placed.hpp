// Operands in every arrangement that a view can describe.
#pragma once

#include <array>

#include "support/values.hpp"

namespace support {

enum class Placement {
  row_major,
  column_major,
  /// Column-major with room between the columns, starting one element off alignment.
  padded,
  /// Neither stride is 1.
  scattered,
  /// Both strides are negative.
  reversed
};

inline constexpr std::array all_placements = {Placement::row_major, Placement::column_major,
                                              Placement::padded, Placement::scattered,
                                              Placement::reversed};

/// A matrix inside a larger array whose other elements hold a marker. It is laid out and read back
/// without the library's strided copy.
class Placed {
 public:
  Placed(sparsa::Index rows, sparsa::Index cols, const Values& values, Placement placement,
         sparsa::Dtype dtype, sparsa::Device device);
  Placed(const Placed&) = delete;
  Placed& operator=(const Placed&) = delete;
  ~Placed() = default;

  operator sparsa::View() { return view_; }
  operator sparsa::ConstView() const { return view_; }

  /// The matrix, row by row. The running case fails if an element around it has changed.
  Values values() const;

 private:
  sparsa::Index position(sparsa::Index element) const;

  sparsa::Vector storage_;
  sparsa::View view_;
  sparsa::Index first_ = 0;
};

}  // namespace support
