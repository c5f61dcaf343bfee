#include "io/petsc.hpp"

#include <algorithm>
#include <bit>

#include "core/poll.hpp"
#include "io/malformed.hpp"
#include "sparse/construct.hpp"

namespace sparsa::detail::io {
namespace {

constexpr Index petsc_vector = 1211214;
constexpr Index petsc_matrix = 1211216;
constexpr Index petsc_index_set = 1211218;
/// In place of the number of entries.
constexpr Index petsc_dense = -1;
constexpr Index max_objects = Index{1} << 16;

bool is_class_id(Index number) { return number >= 1211200 && number < 1211240; }

Index big_endian(std::string_view bytes) {
  std::uint64_t bits = 0;
  for (const unsigned char byte : bytes) bits = bits << 8 | byte;
  return bytes.size() == 4 ? static_cast<std::int32_t>(bits) : static_cast<Index>(bits);
}

/// Symmetric storage is saved as it is: the upper triangle, with whole blocks on the diagonal.
bool is_upper_by_blocks(const Entries& entries) {
  const auto* rows = entries.row_indices.as<std::int32_t>();
  const auto* cols = entries.col_indices.as<std::int32_t>();
  Index block = 1;
  for (Index k = 0; k < entries.count; ++k) block = std::max<Index>(block, rows[k] - cols[k] + 1);
  if (entries.rows != entries.cols || entries.rows % block != 0) return false;
  bool above = false;
  for (Index k = 0; k < entries.count; ++k) {
    if (rows[k] / block > cols[k] / block) return false;
    above = above || rows[k] / block < cols[k] / block;
  }
  return above;
}

/// Memory grows with the bytes that arrive, never by a header's word.
class PetscReader {
 public:
  PetscReader(Source& source, int integer_bytes) : source_(source), width_(integer_bytes) {}

  Objects run() {
    Objects objects;
    for (Index seen = 0; !peek(1).empty(); ++seen) {
      if (seen == max_objects) reject_file("it is past the limit of ", max_objects, " objects");
      const Index id = integer("header");
      if (id == petsc_matrix) {
        objects.push_back(matrix());
      } else if (id == petsc_vector) {
        const Index rows = size("vector's length", max_dimension);
        const std::vector<double> numbers = values(rows);
        objects.push_back(
            array_object(join("v", ++vectors_), Object::Kind::vector, rows, 1, dtype(), numbers));
      } else if (id == petsc_index_set) {
        for (Index k = size("index set's length", max_entries); k > 0; --k) integer("index set");
      } else {
        // The length of any other object is not known, so nothing after it can be found.
        while (!peek(1).empty()) at_ = window_.size();
      }
    }
    if (objects.empty()) reject_file("the file is PETSc's, but starts with no matrix or vector");
    return objects;
  }

 private:
  /// Fewer only at the end.
  std::string_view peek(std::size_t bytes) {
    constexpr Index piece = Index{1} << 16;
    while (window_.size() - at_ < bytes && !ended_) {
      window_.erase(0, std::exchange(at_, 0));
      const Index kept = std::ssize(window_);
      window_.resize(kept + piece);
      window_.resize(kept + source_.read(window_.data() + kept, piece));
      ended_ = std::ssize(window_) == kept;
    }
    return std::string_view(window_).substr(at_, bytes);
  }

  Index take(std::size_t bytes, std::string_view part, std::string_view doubt = "") {
    const std::string_view field = peek(bytes);
    if (field.size() < bytes) {
      reject_file("the PETSc file ends within its ", part, ": it is truncated", doubt);
    }
    at_ += bytes;
    return big_endian(field);
  }

  Index integer(std::string_view part) { return take(width_, part); }

  Index size(std::string_view role, Index most) { return checked(integer("header"), role, most); }

  static Index checked(Index number, std::string_view role, Index most) {
    if (number < 0) reject_file("the ", role, ", ", number, ", is negative");
    if (number > most) reject_file("the ", role, ", ", number, ", is past the limit of ", most);
    return number;
  }

  bool at_boundary() {
    const std::string_view next = peek(width_);
    return next.empty() || (next.size() == width_ && is_class_id(big_endian(next)));
  }

  Dtype dtype() const { return dtype_.value_or(Dtype::float64); }

  /// The file does not say whether it is complex. That shows by where its first values end.
  std::vector<double> values(Index count) {
    std::vector<double> numbers;
    const auto extend = [&](std::string_view doubt) {
      for (Index k = 0; k < count; ++k) {
        numbers.push_back(std::bit_cast<double>(take(sizeof(double), "values", doubt)));
      }
    };
    extend(dtype_ ? "" : ", or in single precision, which is not read");
    if (!dtype_ && count > 0) dtype_ = at_boundary() ? Dtype::float64 : Dtype::complex128;
    if (is_complex(dtype())) extend(", or goes on with data that is no object of PETSc's");
    if (!at_boundary()) {
      reject_file("the PETSc file goes on after its values with data that is no object: it is ",
                  "damaged or truncated, or not in double precision");
    }
    return numbers;
  }

  Object matrix() {
    std::string name = join("A", ++matrices_);
    const Index rows = size("number of rows", max_dimension);
    const Index cols = size("number of columns", max_dimension);
    const Index count = integer("header");
    if (count == petsc_dense) return dense(std::move(name), rows, cols);
    check_shape({rows, cols, checked(count, "number of entries", max_entries)});

    std::vector<std::int32_t> lengths;
    Index total = 0;
    for (Index row = 0; row < rows; ++row) {
      const Index length = checked(integer("row lengths"), "length of a row", max_dimension);
      lengths.push_back(static_cast<std::int32_t>(length));
      total += length;
    }
    if (total != count) {
      reject_file("the rows hold ", total, " entries, but the header states ", count);
    }
    EntryList list;
    for (Index row = 0; row < rows; ++row) {
      for (Index k = 0; k < lengths[row]; ++k) {
        const Index col = integer("column indices");
        if (col < 0 || col >= cols) {
          reject_file("column index ", col, " in row ", row, " is out of range: the matrix has ",
                      cols, " columns");
        }
        list.rows.push_back(static_cast<std::int32_t>(row));
        list.cols.push_back(static_cast<std::int32_t>(col));
      }
    }
    list.numbers = values(count);
    Object object{std::move(name), Object::Kind::sparse, list.take(rows, cols, dtype())};
    object.may_be_half = is_upper_by_blocks(object.entries);
    return object;
  }

  Object dense(std::string name, Index rows, Index cols) {
    check_shape({rows, cols, rows * cols});
    const std::vector<double> by_rows = values(rows * cols);
    const Index parts = is_complex(dtype()) ? 2 : 1;
    std::vector<double> by_columns(by_rows.size());
    for (Index k = 0; k < rows * cols; ++k) {
      std::copy_n(&by_rows[k * parts], parts, &by_columns[(k % cols * rows + k / cols) * parts]);
    }
    return array_object(std::move(name), Object::Kind::dense, rows, cols, dtype(), by_columns);
  }

  Source& source_;
  const std::size_t width_;
  std::string window_;
  std::size_t at_ = 0;
  bool ended_ = false;
  std::optional<Dtype> dtype_;
  Index matrices_ = 0;
  Index vectors_ = 0;
};

}  // namespace

int petsc_integer_bytes(std::string_view head) {
  for (const int bytes : {4, 8}) {
    if (std::ssize(head) >= bytes && is_class_id(big_endian(head.substr(0, bytes)))) return bytes;
  }
  return 0;
}

Objects read_petsc(Source& source, int integer_bytes) {
  return PetscReader(source, integer_bytes).run();
}

}  // namespace sparsa::detail::io
