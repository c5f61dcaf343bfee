#include <sparsa/io.hpp>

#include "core/poll.hpp"
#include "io/boeing.hpp"
#include "io/malformed.hpp"
#include "io/market.hpp"

namespace sparsa {
namespace detail::io {
namespace {

std::variant<Csr, Dense> read_matrix(Text& text) {
  Entries entries;
  bool dense = false;
  if (is_boeing(text)) {
    entries = read_boeing(text);
  } else {
    const MarketHeader header = read_market_header(text);
    dense = header.indices == 0;
    entries = read_market_entries(text, header);
  }
  announce({.name = "assembling"});
  if (dense) return assemble_dense(entries);
  return assemble_sparse(std::move(entries));
}

}  // namespace
}  // namespace detail::io

std::variant<Csr, Dense> read_any(const std::filesystem::path& path) {
  std::optional<detail::io::Text> text;
  try {
    return detail::io::read_matrix(text.emplace(path));
  } catch (const detail::io::Malformed& fault) {
    const Index line = fault.line > 0 || !text ? fault.line : text->line_number();
    detail::fail(path.string(), ", line ", std::max<Index>(line, 1), ": ", fault.what());
  } catch (const MemoryError& error) {
    detail::fail<MemoryError>("cannot read ", path.string(), ": ", error.what());
  } catch (const std::bad_alloc&) {
    detail::fail<MemoryError>("cannot read ", path.string(), ": host memory ran out");
  }
}

Csr read(const std::filesystem::path& path) {
  const auto matrix = read_any(path);
  const Dense* dense = std::get_if<Dense>(&matrix);
  return dense != nullptr ? Csr::from_dense(*dense) : std::get<Csr>(matrix);
}

Dense read_dense(const std::filesystem::path& path) {
  auto matrix = read_any(path);
  const Csr* sparse = std::get_if<Csr>(&matrix);
  return sparse != nullptr ? sparse->to_dense() : std::get<Dense>(std::move(matrix));
}

}  // namespace sparsa
