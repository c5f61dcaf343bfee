// Reading with what the Python package and the command line can state about a file.
#pragma once

#include <optional>
#include <sparsa/io.hpp>
#include <string>

#include "io/entries.hpp"

namespace sparsa::detail::io {

/// What a file is read for. It decides whether three columns are triplets, and which object of
/// several is meant.
enum class Role { matrix, system, right_side, vectors, points };

struct Request {
  Role role = Role::matrix;
  /// Of one object in a file of several.
  std::string name;
  /// For a file that does not state its own.
  std::optional<Symmetry> symmetry;

  bool wants_matrix() const { return role == Role::matrix || role == Role::system; }
};

struct Content {
  std::variant<Csr, Dense> matrix;
  /// Only for a system, if the file holds one.
  std::optional<Dense> right_side;
};

SPARSA_API Content read_content(const std::filesystem::path& path, const Request& request);

}  // namespace sparsa::detail::io
