// Reading Matrix Market.
#pragma once

#include <vector>

#include "io/objects.hpp"
#include "io/text.hpp"

namespace sparsa::detail::io {

inline constexpr std::string_view sample_banner =
    "\"%%MatrixMarket matrix coordinate real general\"";

/// What AMGX's comment says will follow the entries.
struct AmgxProperties {
  Index block = 1;
  bool diagonal = false;
  bool right_side = false;
  bool solution = false;

  bool has_tail() const { return diagonal || right_side || solution; }
};

struct MarketHeader : Shape {
  /// Indices on an entry's line: 2 for a sparse matrix, 1 for a sparse vector, 0 for an array.
  int indices = 2;
  /// Numbers after them: 0 for a pattern, 1 for a real value, 2 for a complex one.
  int numbers = 1;
  /// The first index.
  Index base = 1;
  AmgxProperties amgx;
};

/// What follows "%%MatrixMarket" on a banner, in lower case and separated by blanks.
std::optional<std::string> market_banner(std::string_view line);

/// Reads from after the banner up to the size line.
MarketHeader read_market_header(Text& text, std::string_view banner);

/// Notes what a comment of the header states, if it is AMGX's.
void read_amgx_comment(std::string_view line, MarketHeader& header);

/// Adds what follows the entries to `objects`, which holds the matrix.
void read_amgx_tail(Text& text, const MarketHeader& header, Objects& objects);

/// Reads the rest, on all threads.
Entries read_market_entries(Text& text, const MarketHeader& header);

/// The entries of one block of lines. One object serves for block after block.
class MarketBlock {
 public:
  /// From `entry` on, entries stand on consecutive lines from `line`.
  struct Run {
    Index entry;
    Index line;
  };

  explicit MarketBlock(const MarketHeader& header) : header_(header) {}

  /// If it throws, the members describe the lines before the bad one.
  void parse(std::string_view block);

  Index count = 0;
  Index lines = 0;
  Buffer row_indices;
  Buffer col_indices;
  Buffer values;
  /// Counted from 0 at the block's start.
  std::vector<Run> runs;

 private:
  template <int indices, int numbers>
  const char* parse_plain_lines(const char* next, const char* end);
  bool parse_any_line(std::string_view line);

  MarketHeader header_;
  Index capacity_ = 0;
};

}  // namespace sparsa::detail::io
