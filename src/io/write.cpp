// Writing Matrix Market.
#include <algorithm>
#include <sparsa/io.hpp>

#include "core/message.hpp"
#include "device/buffer.hpp"
#include "io/numbers.hpp"
#include "io/sink.hpp"

namespace sparsa {
namespace detail::io {
namespace {

/// An array on the host with elements of type `dtype`: the given one if that will do, else a copy.
class HostArray {
 public:
  HostArray(ConstView source, Dtype dtype) : view_(source) {
    if (source.rows < 0 || source.cols < 0) {
      fail("cannot write an array of shape ", source.rows, " x ", source.cols);
    }
    if (source.device.is_cpu() && source.dtype == dtype && source.data != nullptr) return;
    memory_ = Buffer(Device(), source.size(), size_of(dtype));
    const View host(memory_.as(), dtype, Device(), source.rows, source.cols, 1, source.rows);
    copy(source, host);
    view_ = host;
  }

  template <class T>
  const T& at(Index row, Index col = 0) const {
    return static_cast<const T*>(view_.data)[row * view_.row_stride + col * view_.col_stride];
  }
  Dtype dtype() const { return view_.dtype; }

 private:
  ConstView view_;
  Buffer memory_;
};

/// Single precision is written as the double that it equals. Its own shortest digits would read
/// back as another double, and now and then round to another float.
HostArray widened(ConstView values) {
  if (is_integer(values.dtype)) return {values, Dtype::int64};
  return {values, is_complex(values.dtype) ? Dtype::complex128 : Dtype::float64};
}

char* print_position(char* to, Index row, Index col) {
  to = print_number(to, row + 1);
  *to++ = ' ';
  to = print_number(to, col + 1);
  *to++ = ' ';
  return to;
}

char* print_value(char* to, const HostArray& values, Index row, Index col = 0) {
  if (values.dtype() == Dtype::int64) {
    to = print_number(to, values.at<Index>(row, col));
  } else if (values.dtype() == Dtype::float64) {
    to = print_number(to, values.at<double>(row, col));
  } else {
    to = print_number(to, values.at<Scalar>(row, col).real());
    *to++ = ' ';
    to = print_number(to, values.at<Scalar>(row, col).imag());
  }
  *to++ = '\n';
  return to;
}

std::string banner(std::string_view format, Dtype dtype) {
  const char* field = is_complex(dtype) ? "complex" : is_integer(dtype) ? "integer" : "real";
  return join("%%MatrixMarket matrix ", format, " ", field, " general\n");
}

template <class Sparse>
std::string coordinate_header(const Sparse& matrix) {
  return join(banner("coordinate", matrix.dtype()), matrix.rows(), " ", matrix.cols(), " ",
              matrix.nnz(), "\n");
}

/// `print(to, first, end)` writes the lines of those entries, and returns where they end.
template <class Print>
void write_lines(const std::filesystem::path& path, const std::string& header, Index count,
                 const Print& print) {
  constexpr Index piece_lines = Index{1} << 14;
  constexpr Index line_bytes = 4 * (max_number_bytes + 1);
  write_pieces(path, count / piece_lines + 1, [&](Index piece, std::string& text) {
    const Index first = piece * piece_lines;
    const Index end = std::min(first + piece_lines, count);
    text = piece == 0 ? header : "";
    const std::size_t start = text.size();
    text.resize(start + (end - first) * line_bytes);
    text.resize(print(text.data() + start, first, end) - text.data());
  });
}

}  // namespace
}  // namespace detail::io

void write(const std::filesystem::path& path, const Csr& matrix) {
  using namespace detail::io;
  const HostArray offsets(matrix.offsets(), Dtype::int64);
  const HostArray columns(matrix.columns(), Dtype::int32);
  const HostArray values = widened(matrix.values());
  const Index* const ends = &offsets.at<Index>(0) + 1;
  write_lines(path, coordinate_header(matrix), matrix.nnz(), [&](char* to, Index first, Index end) {
    Index row = std::upper_bound(ends, ends + matrix.rows(), first) - ends;
    for (Index k = first; k < end; ++k) {
      while (ends[row] <= k) ++row;
      to = print_value(print_position(to, row, columns.at<std::int32_t>(k)), values, k);
    }
    return to;
  });
}

void write(const std::filesystem::path& path, const Coo& matrix) {
  using namespace detail::io;
  const HostArray rows(matrix.row_indices(), Dtype::int32);
  const HostArray cols(matrix.col_indices(), Dtype::int32);
  const HostArray values = widened(matrix.values());
  write_lines(path, coordinate_header(matrix), matrix.nnz(), [&](char* to, Index first, Index end) {
    for (Index k = first; k < end; ++k) {
      to = print_position(to, rows.at<std::int32_t>(k), cols.at<std::int32_t>(k));
      to = print_value(to, values, k);
    }
    return to;
  });
}

void write(const std::filesystem::path& path, ConstView dense) {
  using namespace detail::io;
  const HostArray values = widened(dense);
  const auto header = detail::join(banner("array", dense.dtype), dense.rows, " ", dense.cols, "\n");
  write_lines(path, header, dense.size(), [&](char* to, Index first, Index end) {
    for (Index k = first; k < end; ++k)
      to = print_value(to, values, k % dense.rows, k / dense.rows);
    return to;
  });
}

}  // namespace sparsa
