#include <algorithm>

#include "io/malformed.hpp"
#include "io/market.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace sparsa::detail::io {
namespace {

template <class Meaning>
Meaning choose(std::string_view word, std::string_view role,
               std::initializer_list<std::pair<std::string_view, Meaning>> choices) {
  std::string names;
  for (const auto& [name, meaning] : choices) {
    if (word == name) return meaning;
    names += (names.empty() ? "" : ", ") + std::string(name);
  }
  if (word.empty()) reject("the banner lacks its ", role, ", one of: ", names);
  reject("the banner's ", role, " is ", shown(word), ", and must be one of: ", names);
}

Index array_entries(const Shape& shape) {
  if (shape.symmetry == Symmetry::general) return shape.rows * shape.cols;
  return shape.rows * (shape.rows + (shape.symmetry == Symmetry::skew ? -1 : 1)) / 2;
}

}  // namespace

std::optional<std::string> market_banner(std::string_view line) {
  constexpr std::string_view name = "matrixmarket";
  std::string banner = lower_case(trimmed(line));
  std::ranges::replace_if(
      banner, [](char c) { return c == ',' || c == ';' || c == '"'; }, ' ');
  const std::size_t start = banner.find_first_not_of("% \t");
  if (start == std::string::npos || banner.compare(start, name.size(), name) != 0) return {};
  return banner.substr(start + name.size());
}

MarketHeader read_market_header(Text& text, std::string_view banner) {
  const auto kind = split_words(banner).word;
  MarketHeader header;
  const int dimensions = choose<int>(kind[0], "object", {{"matrix", 2}, {"vector", 1}});
  const bool sparse = choose<bool>(kind[1], "format", {{"coordinate", true}, {"array", false}});
  header.indices = sparse ? dimensions : 0;
  header.numbers = choose<int>(kind[2], "field",
                               {{"real", 1},
                                {"complex", 2},
                                {"integer", 1},
                                {"pattern", 0},
                                {"double", 1},
                                {"unsigned-integer", 1}});
  header.dtype = header.numbers == 2 ? Dtype::complex128 : Dtype::float64;
  header.symmetry = choose<Symmetry>(kind[3], "symmetry",
                                     {{"general", Symmetry::general},
                                      {"symmetric", Symmetry::symmetric},
                                      {"skew-symmetric", Symmetry::skew},
                                      {"hermitian", Symmetry::hermitian}});
  if (!kind[4].empty()) reject("the banner has the unknown word ", shown(kind[4]), " at its end");
  if (!sparse && header.numbers == 0) reject("an array cannot have the field \"pattern\"");

  while (const auto line = text.next_line()) {
    const Words size = split_words(*line);
    if (size.count == 0) {
      read_amgx_comment(*line, header);
      continue;
    }
    if (size.count != dimensions + int{sparse}) {
      reject("expected the size line, \"rows", dimensions == 2 ? " columns" : "",
             sparse ? " entries" : "", "\", found ", shown(*line));
    }
    header.rows = parse_dimension(size.word[0], "rows");
    header.cols = dimensions == 2 ? parse_dimension(size.word[1], "columns") : 1;
    header.count = sparse ? parse_entry_count(size.word[dimensions]) : array_entries(header);
    check_shape(header);
    return header;
  }
  reject("the file ends before its size line: it is truncated");
}

}  // namespace sparsa::detail::io
