#include "io/source.hpp"

#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <vector>

#include "io/file.hpp"
#include "io/malformed.hpp"

namespace sparsa::detail::io {
namespace {

constexpr Index window_bytes = Index{1} << 16;
/// Smaller reads go through the window, so that Utf16 always has room for a character.
constexpr Index min_read_bytes = 4;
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
    if (ahead_.empty() && size >= min_read_bytes) return inner_->read(to, size);
    const auto count = static_cast<Index>(peek(1).copy(to, size));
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

/// UTF-16 as UTF-8. It is read as UCS-2, for which glibc loads no module. Surrogates, which only a
/// comment could hold, become question marks.
class Utf16 final : public Source {
 public:
  Utf16(std::unique_ptr<Lookahead> wide, bool big_endian)
      : wide_(std::move(wide)), iconv_(iconv_open("UTF-8", big_endian ? "UCS-2BE" : "UCS-2LE")) {
    if (reinterpret_cast<std::intptr_t>(iconv_) == -1) reject("iconv cannot convert UTF-16 here");
  }
  Utf16(const Utf16&) = delete;
  Utf16& operator=(const Utf16&) = delete;
  ~Utf16() override { iconv_close(iconv_); }

  Index read(char* to, Index size) override {
    const std::string_view input = wide_->peek(2);
    if (input.size() == 1) reject("the UTF-16 text ends within a character: it is truncated");
    if (input.empty()) return 0;
    char* from = const_cast<char*>(input.data());
    std::size_t left = input.size();
    std::size_t room = size;
    char* end = to;
    iconv(iconv_, &from, &left, &end, &room);
    if (end == to) *end++ = '?';
    wide_->skip(std::max<Index>(2, from - input.data()));
    return end - to;
  }

 private:
  std::unique_ptr<Lookahead> wide_;
  iconv_t iconv_;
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

Input open_input(const std::filesystem::path& path) {
  auto source = std::make_unique<Lookahead>(std::make_unique<Plain>(path));
  if (source->peek(2).starts_with(gzip_mark)) {
    source = std::make_unique<Lookahead>(std::make_unique<Gunzip>(std::move(source)));
  }
  constexpr Index head_bytes = 512;
  std::string head(source->peek(head_bytes).substr(0, head_bytes));
  refuse_containers(head);
  return {std::move(source), std::move(head)};
}

std::unique_ptr<Source> as_utf8(std::unique_ptr<Source> bytes) {
  auto source = std::make_unique<Lookahead>(std::move(bytes));
  const std::string_view head = source->peek(2);
  // Without a byte-order mark, UTF-16 shows by the zero half of an ASCII character.
  const bool one_zero = head.size() >= 2 && (head[0] == '\0') != (head[1] == '\0');
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff") || one_zero) {
    const bool big_endian = head[0] == '\xfe' || head[0] == '\0';
    source = std::make_unique<Lookahead>(std::make_unique<Utf16>(std::move(source), big_endian));
  }
  while (source->peek(3).starts_with("\xef\xbb\xbf")) source->skip(3);
  return source;
}

}  // namespace sparsa::detail::io
