#include "io/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <optional>
#include <utility>

#include "core/message.hpp"
#include "core/poll.hpp"

namespace sparsa::detail::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refused(const char* action, const fs::path& path) {
  const int number = errno;
  throw FileError(
      join("cannot ", action, " ", path.string(), ": ", std::generic_category().message(number)),
      number);
}

void check_name(const fs::path& path) {
  if (path.empty()) throw FileError("the file name is empty", ENOENT);
  if (path.native().find('\0') != std::string::npos) fail("the file name holds a null character");
}

/// N, if the path is /dev/fd/N by any name. Opening that again would lose its position.
std::optional<int> descriptor_named(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/dev/fd", ignored)) return {};
  const std::string name = path.filename();
  int number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  return error == std::errc() && *end == '\0' ? std::optional(number) : std::nullopt;
}

/// Where a chain of symbolic links ends, whether or not anything is there.
fs::path follow_links(fs::path path) {
  constexpr int max_links = 40;
  for (int links = 0; links < max_links && !descriptor_named(path); ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

int open_existing(const fs::path& path, int mode) {
  if (const auto number = descriptor_named(path)) return fcntl(*number, F_DUPFD_CLOEXEC, 0);
  for (;; poll_now()) {
    const int descriptor = open(path.c_str(), mode | O_CLOEXEC | O_NOCTTY);
    if (descriptor >= 0 || errno != EINTR) return descriptor;
  }
}

/// After a failed read or write. An inherited descriptor may be non-blocking.
bool worth_retrying(int descriptor, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd wanted{descriptor, event, 0};
  return ::poll(&wanted, 1, -1) >= 0 || errno == EINTR;
}

/// While it lives, a pipe without a reader gives this thread EPIPE and does not end the process.
class PipeSignalBlock {
 public:
  PipeSignalBlock() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  PipeSignalBlock(const PipeSignalBlock&) = delete;
  PipeSignalBlock& operator=(const PipeSignalBlock&) = delete;
  ~PipeSignalBlock() {
    const timespec no_wait{};
    if (sigismember(&before_, SIGPIPE) == 0) sigtimedwait(&pipe_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t pipe_{};
  sigset_t before_{};
};

}  // namespace

InputFile::InputFile(const fs::path& path) : path_(path) {
  check_name(path);
  const fs::path target = follow_links(path);
  descriptor_ = open_existing(descriptor_named(target) ? target : path, O_RDONLY);
  if (descriptor_ < 0) refused("read", path_);
  struct stat status {};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

Index InputFile::read(char* to, Index size) {
  announce({.name = "reading", .done = taken_, .total = size_});
  for (;; poll_now()) {
    const Index count = ::read(descriptor_, to, size);
    if (count >= 0) {
      taken_ += count;
      return count;
    }
    if (!worth_retrying(descriptor_, POLLIN)) refused("read", path_);
  }
}

OutputFile::OutputFile(const fs::path& path, std::string_view suffix) : path_(path) {
  check_name(path);
  target_ = follow_links(path);
  struct stat status {};
  if (const auto number = descriptor_named(target_)) {
    if (*number == STDOUT_FILENO) std::fflush(stdout);  // what was printed before comes first
    descriptor_ = open_existing(target_, O_WRONLY);
  } else if (stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) open_draft(suffix);
  } else if (!S_ISREG(status.st_mode)) {
    descriptor_ = open_existing(path, O_WRONLY);
  } else if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0) {
    replaces_ = true;
    open_draft(suffix);
    if (descriptor_ >= 0) {
      // Kept where the system allows it: not every user or file system can.
      std::ignore = fchown(descriptor_, status.st_uid, status.st_gid) == 0 ||
                    fchown(descriptor_, -1, status.st_gid) == 0;
      fchmod(descriptor_, status.st_mode & 0777);
    }
  }
  if (descriptor_ < 0) refused("write", path_);
}

void OutputFile::open_draft(std::string_view suffix) {
  static std::atomic<Index> drafts{0};
  do {
    draft_ = target_.parent_path() / join(".sparsa-", getpid(), "-", drafts++, suffix);
    descriptor_ =
        open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces_ ? 0600 : 0666);
  } while (descriptor_ < 0 && (errno == EEXIST || errno == EINTR));
}

void OutputFile::discard() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  if (!draft_.empty()) unlink(draft_.c_str());
  draft_.clear();
}

void OutputFile::write(std::string_view bytes) {
  const PipeSignalBlock block;
  while (!bytes.empty()) {
    const Index count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (!worth_retrying(descriptor_, POLLOUT)) {
      refused("write", path_);
    }
    if (!bytes.empty()) poll_now();
  }
}

void OutputFile::finish() {
  // Without this, a power cut could lose the old content as well as the new.
  if (replaces_ && fsync(descriptor_) != 0 && errno != EINVAL) refused("write", path_);
  if (close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) refused("write", path_);
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) refused("write", path_);
  draft_.clear();
}

}  // namespace sparsa::detail::io
