#include "reading.hpp"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <optional>
#include <sparsa/io.hpp>

#include "io/malformed.hpp"
#include "io/read.hpp"
#include "require.hpp"

namespace fuzz {
namespace {

using namespace sparsa;
using Matrix = std::variant<Csr, Dense>;

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) {
    require(::write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes), "set-up works");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string rewound() const {
    lseek(descriptor_, 0, SEEK_SET);
    return "/dev/fd/" + std::to_string(descriptor_);
  }

 private:
  int descriptor_ = memfd_create("matrix", 0);
};

std::string_view bytes_of(ConstView view) {
  return {static_cast<const char*>(view.data),
          static_cast<std::size_t>(view.size() * size_of(view.dtype))};
}

bool same_bits(ConstView a, ConstView b) {
  return a.rows == b.rows && a.cols == b.cols && a.dtype == b.dtype && bytes_of(a) == bytes_of(b);
}

bool same_matrix(const Matrix& first, const Matrix& second) {
  if (first.index() != second.index()) return false;
  if (first.index() == 1) return same_bits(std::get<Dense>(first), std::get<Dense>(second));
  const Csr& a = std::get<Csr>(first);
  const Csr& b = std::get<Csr>(second);
  return a.cols() == b.cols() && same_bits(a.offsets(), b.offsets()) &&
         same_bits(a.columns(), b.columns()) && same_bits(a.values(), b.values());
}

void check_structure(const Csr& a) {
  const auto* offsets = static_cast<const Index*>(a.offsets().data);
  const auto* columns = static_cast<const std::int32_t*>(a.columns().data);
  require(offsets[0] == 0 && offsets[a.rows()] == a.nnz(), "offsets span the entries");
  for (Index row = 0; row < a.rows(); ++row) {
    if (offsets[row] == offsets[row + 1]) continue;
    require(offsets[row] < offsets[row + 1], "offsets rise");
    for (Index k = offsets[row], last = -1; k < offsets[row + 1]; last = columns[k++]) {
      require(columns[k] > last && columns[k] < a.cols(), "columns rise and are in range");
    }
  }
}

void check_gives(const MemoryFile& file, const Matrix& expected, const char* promise) {
  require(same_matrix(read_any(file.rewound()), expected), promise);
}

std::string gzip_member(std::string_view text) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "set-up works");
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string as_utf16(std::string_view ascii, bool big_endian) {
  std::string wide = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : ascii) wide += {big_endian ? '\0' : c, big_endian ? c : '\0'};
  return wide;
}

/// A form feed is a blank that only the tolerant parser takes, so this sets it against the fast
/// one.
std::string with_form_feeds(std::string_view text) {
  std::string result;
  for (const char c : text) (c == '\n' || c == '\r' ? result += '\f' : result) += c;
  return result;
}

/// One other form for each input, picked by its hash, since all would be slow.
void check_another_form(std::string_view text, const Matrix& matrix) {
  if (!std::ranges::all_of(text, [](unsigned char c) { return c > 0 && c < 0x80; })) return;
  const std::size_t hash = std::hash<std::string_view>()(text);
  const std::size_t form = hash % 32;
  const std::size_t cut = hash / 32 % text.size();
  const bool market = text.starts_with("%%MatrixMarket");
  if (market && form == 0) {
    const std::string comment(detail::io::max_line_bytes - cut, '%');
    check_gives(MemoryFile(comment + "\n" + std::string(text)), matrix, "blocks may end anywhere");
  } else if (market && form < 20) {
    check_gives(MemoryFile(with_form_feeds(text)), matrix, "both parsers agree");
  } else if (form % 2 == 0) {
    check_gives(MemoryFile(gzip_member(text.substr(0, cut)) + gzip_member(text.substr(cut))),
                matrix, "gzip changes nothing");
  } else {
    check_gives(MemoryFile(as_utf16(text, cut % 2 == 0)), matrix, "UTF-16 changes nothing");
  }
}

void check_message(const std::string& message, const std::string& stem) {
  require(message.starts_with(stem), "an error names the file", message);
  require(is_short_plain_line(message.substr(stem.size())), "an error is one short line", message);
}

std::optional<Matrix> read_or_refuse(const std::string& path) {
  try {
    return read_any(path);
  } catch (const ValueError& error) {
    check_message(error.what(), path);
    return {};
  }
}

}  // namespace

void check_reading(std::string_view bytes) try {
  const std::optional<Matrix> matrix = read_or_refuse(MemoryFile(bytes).rewound());
  if (!matrix) return;
  if (const Csr* sparse = std::get_if<Csr>(&*matrix)) check_structure(*sparse);
  const MemoryFile copy("");
  std::visit([&](const auto& stored) { sparsa::write(copy.rewound(), stored); }, *matrix);
  check_gives(copy, *matrix, "what is written reads back");
  check_another_form(bytes, *matrix);
} catch (const MemoryError&) {  // NOLINT(bugprone-empty-catch)
  // scripts/fuzz caps each allocation, so that a sound file of many rows takes no time.
}

void check_request(std::string_view bytes, unsigned choice) {
  const MemoryFile file(bytes);
  check_path(file.rewound(), file.rewound(), choice);
}

void check_path(const std::string& path, const std::string& stem, unsigned choice) try {
  namespace io = detail::io;
  constexpr std::array names{"", "", "", "", "b", "x", "A2", "v1"};
  io::Request request{static_cast<io::Role>(choice % 5), names.at(choice / 5 % 8), {}};
  if (const unsigned symmetry = choice / 40 % 7; symmetry > 2) {
    request.symmetry = static_cast<io::Symmetry>(symmetry - 3);
  }
  const io::Content content = io::read_content(path, request);
  if (const Csr* sparse = std::get_if<Csr>(&content.matrix)) check_structure(*sparse);
  const Index rows = std::visit([](const auto& stored) { return stored.rows(); }, content.matrix);
  require(!content.right_side || content.right_side->rows() == rows, "b fits the matrix");
} catch (const ValueError& error) {
  check_message(error.what(), stem);
} catch (const MemoryError&) {  // NOLINT(bugprone-empty-catch)
}

}  // namespace fuzz
