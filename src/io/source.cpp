#include "io/source.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <vector>

#include "io/file.hpp"
#include "io/malformed.hpp"

namespace sparsa::detail::io {
namespace {

constexpr Index window_bytes = Index{1} << 16;
constexpr std::string_view gzip_mark = "\x1f\x8b";

class Plain final : public Source {
 public:
  explicit Plain(const std::filesystem::path& path) : file_(path) {}
  Index read(char* to, Index size) override { return file_.read(to, size); }

 private:
  InputFile file_;
};

/// Lets the next bytes be looked at before they are taken.
class Lookahead final : public Source {
 public:
  explicit Lookahead(std::unique_ptr<Source> inner) : inner_(std::move(inner)) {}

  /// At least `size` bytes, unless the end comes first.
  std::string_view peek(Index size) {
    while (std::ssize(ahead_) < size) {
      const Index kept = std::ssize(ahead_);
      std::copy(ahead_.begin(), ahead_.end(), window_.data());
      const Index count = inner_->read(window_.data() + kept, window_bytes - kept);
      ahead_ = std::string_view(window_.data(), kept + count);
      if (count == 0) break;
    }
    return ahead_;
  }

  void skip(Index size) { ahead_.remove_prefix(size); }

  Index read(char* to, Index size) override {
    if (ahead_.empty()) return inner_->read(to, size);
    const auto count = static_cast<Index>(ahead_.copy(to, size));
    skip(count);
    return count;
  }

 private:
  std::unique_ptr<Source> inner_;
  std::vector<char> window_ = std::vector<char>(window_bytes);
  std::string_view ahead_;
};

class Gunzip final : public Source {
 public:
  explicit Gunzip(std::unique_ptr<Lookahead> packed) : packed_(std::move(packed)) {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&stream_, with_gzip_header + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() override { inflateEnd(&stream_); }

  Index read(char* to, Index size) override {
    if (bytes_out_ > free_inflated_bytes && bytes_out_ / max_expansion > bytes_in_) {
      reject("the gzip data expands more than ", max_expansion, " times, which is the limit past ",
             free_inflated_bytes >> 20, " MiB; if it is sound, decompress it first");
    }
    stream_.next_out = reinterpret_cast<Bytef*>(to);
    stream_.avail_out = static_cast<uInt>(size);
    while (stream_.avail_out == size) {
      if (status_ == Z_STREAM_END && !start_next_member()) return 0;
      if (status_ == Z_MEM_ERROR) throw std::bad_alloc();
      if (status_ == Z_BUF_ERROR) reject("the gzip data ends early: the file is truncated");
      if (status_ != Z_OK) {
        reject("the gzip data is damaged: ", stream_.msg != nullptr ? stream_.msg : "bad header");
      }
      const std::string_view input = packed_->peek(1);
      stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
      stream_.avail_in = static_cast<uInt>(input.size());
      status_ = inflate(&stream_, Z_NO_FLUSH);
      const Index used = std::ssize(input) - stream_.avail_in;
      packed_->skip(used);
      bytes_in_ += used;
    }
    bytes_out_ += size - stream_.avail_out;
    return size - stream_.avail_out;
  }

 private:
  bool start_next_member() {
    while (packed_->peek(1).starts_with('\0')) packed_->skip(1);  // padding to a block's size
    if (packed_->peek(1).empty()) return false;
    status_ = inflateReset(&stream_);
    return true;
  }

  std::unique_ptr<Lookahead> packed_;
  z_stream stream_{};
  int status_ = Z_OK;
  Index bytes_in_ = 0;
  Index bytes_out_ = 0;
};

/// UTF-16 as UTF-8. Surrogates are not paired: only a comment could hold them.
class Narrow final : public Source {
 public:
  Narrow(std::unique_ptr<Lookahead> wide, bool big_endian)
      : wide_(std::move(wide)), high_byte_(big_endian ? 0 : 1) {}

  Index read(char* to, Index size) override {
    if (taken_ == text_.size()) convert();
    const std::size_t count = text_.copy(to, size, taken_);
    taken_ += count;
    return static_cast<Index>(count);
  }

 private:
  void convert() {
    const std::string_view input = wide_->peek(2);
    if (input.size() == 1) reject("the UTF-16 text ends within a character: it is truncated");
    text_.clear();
    taken_ = 0;
    for (std::size_t i = 0; i + 1 < input.size(); i += 2) {
      const unsigned unit = static_cast<unsigned char>(input[i + high_byte_]) * 256U +
                            static_cast<unsigned char>(input[i + 1 - high_byte_]);
      const auto put = [&](unsigned byte) { text_ += static_cast<char>(byte); };
      if (unit >= 0x800) put(0xe0 | unit >> 12);
      if (unit >= 0x80) put(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3f) : 0xc0 | unit >> 6);
      put(unit >= 0x80 ? 0x80 | (unit & 0x3f) : unit);
    }
    wide_->skip(std::ssize(input) / 2 * 2);
  }

  std::unique_ptr<Lookahead> wide_;
  std::size_t high_byte_;
  std::string text_;
  std::size_t taken_ = 0;
};

struct Signature {
  std::size_t position;
  std::string_view mark;
  std::string_view kind;
};

constexpr std::array<Signature, 6> containers{{{0, "BZh91AY", "compressed with bzip2"},
                                               {0, "\xfd\x37zXZ", "compressed with xz"},
                                               {0, "\x28\xb5\x2f\xfd", "compressed with zstd"},
                                               {0, gzip_mark, "compressed with gzip twice"},
                                               {0, "PK\x03\x04", "a zip archive"},
                                               {257, "ustar", "a tar archive"}}};

void refuse_containers(std::string_view head) {
  if (head.find("MatrixMarket") < 8) return;
  for (const auto& [position, mark, kind] : containers) {
    if (position < head.size() && head.substr(position).starts_with(mark)) {
      reject("the file is ", kind, "; unpack it first");
    }
  }
}

}  // namespace

std::unique_ptr<Source> open_source(const std::filesystem::path& path) {
  auto source = std::make_unique<Lookahead>(std::make_unique<Plain>(path));
  if (source->peek(2).starts_with(gzip_mark)) {
    source = std::make_unique<Lookahead>(std::make_unique<Gunzip>(std::move(source)));
  }
  const std::string_view head = source->peek(512);
  refuse_containers(head);
  // Without a byte-order mark, UTF-16 shows by the zero half of an ASCII character.
  const bool one_zero = head.size() >= 2 && (head[0] == '\0') != (head[1] == '\0');
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff") || one_zero) {
    const bool big_endian = head[0] == '\xfe' || head[0] == '\0';
    source = std::make_unique<Lookahead>(std::make_unique<Narrow>(std::move(source), big_endian));
  }
  while (source->peek(3).starts_with("\xef\xbb\xbf")) source->skip(3);
  return source;
}

}  // namespace sparsa::detail::io
