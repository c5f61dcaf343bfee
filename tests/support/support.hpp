// What every suite shares: back ends, skips, error checks, test data and scratch space.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <sparsa/sparsa.hpp>
#include <string>
#include <vector>

namespace support {

/// Runs `body` on the GPU that the variable SPARSA_TEST_GPU names, or else on the first. Without
/// one the case counts as skipped, or fails if SPARSA_REQUIRE_GPU is 1.
void on_gpu(const std::function<void(sparsa::Device)>& body);

/// The same for what only CUDA has. On Vulkan the case counts as skipped.
void on_cuda(const std::function<void(sparsa::Device)>& body);

/// Runs `body` on the CPU, unless SPARSA_ONLY_GPU is 1, and then as `on_gpu` does. A failed check
/// names the device.
void on_each_device(const std::function<void(sparsa::Device)>& body);

/// The same, in each of the four scalar types.
void on_each_device_and_dtype(const std::function<void(sparsa::Device, sparsa::Dtype)>& body);

/// Whether the device computes with subnormal numbers of that type. If not, the case counts as
/// skipped.
bool has_subnormals(sparsa::Device device, sparsa::Dtype dtype);

/// CUDA's part of `why_no_gpu`.
std::string why_no_cuda();

/// Counts the running case as skipped. The run ends with one line for each reason.
void skip(const std::string& reason);
void print_skips();

/// Whether the environment variable is "1".
bool is_switched_on(const char* variable);

/// The subfolder `name` of $SPARSA_TEST_DATA, by default ../shared, since the suites run in the
/// checkout. Where it is absent the case counts as skipped.
std::optional<std::filesystem::path> data_folder(const std::string& name);

/// The rows of a data folder's INDEX.tsv, each as a map from heading to field.
std::vector<std::map<std::string, std::string>> read_index(const std::filesystem::path& folder);

/// A new folder that is removed, with its content, at the end of the scope.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  /// Writes these bytes to a file in the folder, and returns its path.
  std::filesystem::path write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path path_;
};

/// Empty if `call` throws an exception that `is_expected` accepts and whose message holds every
/// one of `words`; otherwise what happened instead.
std::string error_mismatch(const std::function<void()>& call,
                           bool (*is_expected)(const std::exception&),
                           std::initializer_list<std::string> words);

template <class Exception>
bool is_a(const std::exception& error) {
  return dynamic_cast<const Exception*>(&error) != nullptr;
}

}  // namespace support

/// CHECK_ERROR(ValueError, sparsa::read(path), "line 3", "index"): the expression throws that type
/// and the message holds those words. Wrap an expression with a bare comma in parentheses.
#define CHECK_ERROR(Exception, expression, ...)                                            \
  do {                                                                                     \
    const std::string error_mismatch = support::error_mismatch(                            \
        [&] { static_cast<void>(expression); }, &support::is_a<Exception>, {__VA_ARGS__}); \
    CHECK_MESSAGE(error_mismatch.empty(), #expression " should throw " #Exception ": ",    \
                  error_mismatch);                                                         \
  } while (false)
