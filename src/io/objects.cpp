#include "io/objects.hpp"

#include <algorithm>
#include <utility>

#include "core/poll.hpp"
#include "io/malformed.hpp"

namespace sparsa::detail::io {
namespace {

std::string listing(const Objects& objects) {
  constexpr std::size_t most = 6;
  std::string text;
  for (const Object& each : std::span(objects).first(std::min(objects.size(), most))) {
    text += join(text.empty() ? "" : ", ", each.name, " (", each.entries.rows, " x ",
                 each.entries.cols, ")");
  }
  return text + (objects.size() > most ? ", ..." : "");
}

/// The first vector after the matrix that fits it, unless each matrix comes after its own; else
/// the only one.
Object* right_side_of(Objects& objects, Objects::iterator matrix) {
  const auto fits = [&](const Object& each) {
    return each.kind == Object::Kind::vector && each.entries.rows == matrix->entries.rows;
  };
  if (!objects.front().is_matrix() && objects.back().is_matrix() && matrix->is_matrix() &&
      fits(matrix[-1]) && (matrix - 1 == objects.begin() || matrix[-2].is_matrix())) {
    return &matrix[-1];
  }
  auto found = std::find_if(matrix, objects.end(), fits);
  if (found == objects.end() && std::ranges::count_if(objects, fits) == 1) {
    found = std::ranges::find_if(objects, fits);
  }
  return found == objects.end() || found == matrix ? nullptr : &*found;
}

Objects::iterator object_meant(Objects& objects, const Request& request) {
  if (!request.name.empty()) {
    const auto named = std::ranges::find(objects, request.name, &Object::name);
    if (named != objects.end()) return named;
    reject_file("it holds no ", shown(request.name), ", but ", listing(objects));
  }
  const auto matrices = std::ranges::count_if(objects, &Object::is_matrix);
  const auto vectors = std::ranges::count(objects, Object::Kind::vector, &Object::kind);
  const auto first_matrix = std::ranges::find_if(objects, &Object::is_matrix);
  if (request.role == Role::right_side && matrices == 1) {
    if (const Object* b = right_side_of(objects, first_matrix)) {
      return objects.begin() + (b - objects.data());
    }
  }
  const bool matrix = request.wants_matrix() ? matrices > 0 : vectors == 0;
  if (matrix && matrices == 1) return first_matrix;
  if (!matrix && vectors == 1) {
    return std::ranges::find(objects, Object::Kind::vector, &Object::kind);
  }
  reject_file("it holds ", listing(objects), "; say which, as in FILE:", objects.front().name,
              " on the command line or name=\"", objects.front().name, "\" in Python");
}

}  // namespace

Object array_object(std::string name, Object::Kind kind, Index rows, Index cols, Dtype dtype,
                    std::span<const double> numbers) {
  Object object{std::move(name), kind, {}};
  static_cast<Shape&>(object.entries) = {rows, cols, rows * cols, dtype};
  object.entries.values = buffer_of(numbers);
  return object;
}

void EntryList::add(Index row, Index col, Scalar value, Dtype dtype) {
  rows.push_back(static_cast<std::int32_t>(row));
  cols.push_back(static_cast<std::int32_t>(col));
  numbers.push_back(value.real());
  if (is_complex(dtype)) numbers.push_back(value.imag());
}

Entries EntryList::take(Index row_count, Index col_count, Dtype dtype) {
  Entries entries;
  static_cast<Shape&>(entries) = {row_count, col_count, std::ssize(rows), dtype};
  check_shape(entries);
  entries.row_indices = buffer_of(std::exchange(rows, {}));
  entries.col_indices = buffer_of(std::exchange(cols, {}));
  entries.values = buffer_of(std::exchange(numbers, {}));
  return entries;
}

void state_symmetry(Shape& shape, const Request& request) {
  if (!request.symmetry || request.symmetry == shape.symmetry) return;
  if (shape.symmetry != Symmetry::general) {
    reject_file("it states another symmetry than the one that was given");
  }
  shape.symmetry = *request.symmetry;
  check_shape(shape);
}

Content choose_content(Objects objects, const Request& request) {
  const auto chosen = object_meant(objects, request);
  announce({.name = "assembling"});
  std::optional<Dense> right_side;
  if (const Object* b = request.role == Role::system ? right_side_of(objects, chosen) : nullptr) {
    right_side = assemble_dense(b->entries);
  }
  if (chosen->kind != Object::Kind::sparse) {
    if (request.symmetry.value_or(chosen->entries.symmetry) != chosen->entries.symmetry) {
      reject_file("it is dense, and a symmetry can be given only for a sparse matrix");
    }
    return {assemble_dense(chosen->entries), std::move(right_side)};
  }
  if (chosen->may_be_half && !request.symmetry) {
    reject_file("its entries lie in one triangle, so the other may be implied; state --symmetry ",
                "(in Python, symmetry=) as symmetric or hermitian if so, and as general if not");
  }
  state_symmetry(chosen->entries, request);
  return {assemble_sparse(std::move(chosen->entries)), std::move(right_side)};
}

}  // namespace sparsa::detail::io
