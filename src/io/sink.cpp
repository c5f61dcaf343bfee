#include "io/sink.hpp"

#include <zlib.h>

#include <algorithm>
#include <vector>

#include "core/message.hpp"
#include "core/poll.hpp"
#include "device/cpu/parallel.hpp"
#include "io/file.hpp"
#include "io/numbers.hpp"

namespace sparsa::detail::io {
namespace {

/// Deflate, with no name and no time, so that the same matrix gives the same bytes.
constexpr std::string_view gzip_header("\x1f\x8b\x08\0\0\0\0\0\0\x03", 10);

struct Piece {
  std::string text;
  std::vector<char> packed;
  uLong checksum = 0;
};

/// Each piece ends on a byte boundary, so that together they are one deflate stream.
void pack(Piece& piece, bool last) {
  constexpr int memory_level = 8;
  constexpr uLong flush_bytes = 16;
  piece.packed.resize(deflateBound(nullptr, piece.text.size()) + flush_bytes);
  // The fastest level also keeps the most uniform text within the limit on expansion.
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_in = reinterpret_cast<Bytef*>(piece.text.data());
  stream.avail_in = static_cast<uInt>(piece.text.size());
  stream.next_out = reinterpret_cast<Bytef*>(piece.packed.data());
  stream.avail_out = static_cast<uInt>(piece.packed.size());
  piece.checksum = crc32(0, stream.next_in, stream.avail_in);
  const int status = deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);
  deflateEnd(&stream);
  if (status < Z_OK || stream.avail_out == 0) fail<Error>("zlib failed with status ", status);
  piece.packed.resize(piece.packed.size() - stream.avail_out);
}

std::string little_endian_32(std::uint64_t value) {
  std::string bytes;
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

}  // namespace

void write_pieces(const std::filesystem::path& path, Index count,
                  const std::function<void(Index, std::string&)>& make) {
  const bool gzip = lower_case(path.native()).ends_with(".gz");
  OutputFile file(path);
  if (gzip) file.write(gzip_header);
  uLong checksum = 0;
  std::uint64_t text_bytes = 0;
  std::vector<Piece> pieces(std::min(count, Index{2} * thread_count()));
  for (Index first = 0; first < count; first += std::ssize(pieces)) {
    announce({.name = "writing", .done = first, .total = count});
    const Index batch = std::min(std::ssize(pieces), count - first);
    parallel_for(batch, [&](Index i) {
      make(first + i, pieces[i].text);
      if (gzip) pack(pieces[i], first + i + 1 == count);
    });
    for (Index i = 0; i < batch; ++i) {
      const Piece& piece = pieces[i];
      file.write(gzip ? std::string_view(piece.packed.data(), piece.packed.size()) : piece.text);
      if (gzip) checksum = crc32_combine(checksum, piece.checksum, std::ssize(piece.text));
      text_bytes += piece.text.size();
    }
  }
  if (gzip) file.write(little_endian_32(checksum) + little_endian_32(text_bytes));
  file.finish();
}

}  // namespace sparsa::detail::io
