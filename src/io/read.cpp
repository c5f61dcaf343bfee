#include "io/read.hpp"

#include "io/boeing.hpp"
#include "io/foreign.hpp"
#include "io/hypre.hpp"
#include "io/malformed.hpp"
#include "io/market.hpp"
#include "io/numbers.hpp"
#include "io/petsc.hpp"
#include "io/words.hpp"

namespace sparsa {
namespace detail::io {
namespace {

constexpr int max_title_lines = 20;

Objects read_market(Text& text, std::string_view banner, const Request& request) {
  MarketHeader header = read_market_header(text, banner);
  const bool sparse = header.indices > 0;
  if (sparse) state_symmetry(header, request);
  const bool has_tail = header.indices == 2 && header.amgx.has_tail();
  if (has_tail) text.end_blocks_after(header.count);
  Objects objects{{"A", sparse ? Object::Kind::sparse : Object::Kind::dense, {}}};
  objects.front().entries = read_market_entries(text, header);
  if (has_tail) read_amgx_tail(text, header, objects);
  return objects;
}

/// What comes before a file's numbers.
struct Opening {
  std::optional<std::string> banner;
  /// The last title, or without one the last comment.
  std::string heading;
};

bool resembles_banner(std::string_view line) {
  const std::string text = lower_case(trimmed(line));
  const auto has = [&](std::string_view part) { return text.find(part) != none; };
  return has("matrix coordinate ") || has("matrix array ") ||
         (text.starts_with("%%") && has("market"));
}

/// Between a heading and its columns, a line with a number in it is their first row, gone wrong.
bool is_spoilt_row(std::string_view heading, std::string_view line, std::string_view next) {
  const auto is_number = [](std::string_view word) { return try_real(word).has_value(); };
  return split_words(heading).count == split_words(next).count &&
         std::ranges::any_of(split_words(line).word, is_number);
}

Opening read_opening(Text& text) {
  Opening opening;
  // Each with its line.
  std::vector<std::pair<std::string, Index>> titles;
  Index near_banner = 0;
  while (std::ssize(titles) <= max_title_lines) {
    const auto line = text.next_line();
    if (!line) break;
    opening.banner = market_banner(*line);
    if (opening.banner) return opening;
    if (resembles_banner(*line)) near_banner = text.line_number();
    if (opens_table(*line)) {
      if (near_banner > 0) {
        reject_line(near_banner, "the banner is misspelt: expected one such as ", sample_banner);
      }
      if (titles.size() > 1 && is_spoilt_row(titles.end()[-2].first, opening.heading, *line)) {
        reject_line(titles.back().second, "expected numbers, found ", shown(opening.heading));
      }
      text.put_back(*line);
      return opening;
    }
    const bool is_title = split_words(*line).count > 0;
    if (is_title) titles.emplace_back(*line, text.line_number());
    if (is_title || (titles.empty() && !trimmed(*line).empty())) opening.heading = trimmed(*line);
  }
  if (titles.empty()) reject("the file is empty, or has only comments");
  reject_line(titles.front().second,
              "this is no format that sparsa reads: expected a banner such as ", sample_banner,
              " or lines of numbers, found ", shown(titles.front().first));
}

Objects read_text_objects(Text& text, std::string_view head, const std::filesystem::path& path,
                          const Request& request) {
  // A comment or a title may hold anything, so a file is called foreign only if it is not ours.
  Opening opening;
  bool boeing = false;
  try {
    boeing = is_boeing(text);
    if (!boeing) opening = read_opening(text);
  } catch (const Malformed&) {
    refuse_foreign(head);
    throw;
  }
  if (boeing) return read_boeing(text, request);
  if (opening.banner) return read_market(text, *opening.banner, request);
  refuse_foreign(head);
  Table table(text, opening.heading);
  if (!table.is_called_dense && is_hypre(table, path)) return {read_hypre(std::move(table), path)};
  return {table_object(std::move(table), request)};
}

}  // namespace

Content read_content(const std::filesystem::path& given, const Request& request) {
  const std::filesystem::path path = first_part_or_same(given);
  std::optional<Text> text;
  bool binary = false;
  try {
    Input input = open_input(path);
    const int integer_bytes = petsc_integer_bytes(input.head);
    binary = integer_bytes > 0;
    if (binary) return choose_content(read_petsc(*input.bytes, integer_bytes), request);
    text.emplace(as_utf8(std::move(input.bytes)));
    Objects objects = read_text_objects(*text, input.head, path, request);
    return choose_content(std::move(objects), request);
  } catch (const Malformed& fault) {
    report_fault(path, fault, binary ? Malformed::no_line : text ? text->line_number() : 1);
  } catch (const MemoryError& error) {
    fail<MemoryError>("cannot read ", path.string(), ": ", error.what());
  } catch (const std::bad_alloc&) {
    fail<MemoryError>("cannot read ", path.string(), ": host memory ran out");
  }
}

}  // namespace detail::io

std::variant<Csr, Dense> read_any(const std::filesystem::path& path) {
  return detail::io::read_content(path, {}).matrix;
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
