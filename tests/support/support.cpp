#include "support/support.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

namespace support {
namespace {

namespace fs = std::filesystem;
using sparsa::Device;
using sparsa::Dtype;

// The names of the skipped cases, by reason.
std::map<std::string, std::set<std::string>>& skips() {
  static std::map<std::string, std::set<std::string>> cases;
  return cases;
}

std::vector<std::string> split_fields(const std::string& line) {
  std::vector<std::string> fields;
  std::istringstream stream(line);
  for (std::string field; std::getline(stream, field, '\t');) fields.push_back(field);
  return fields;
}

void run_on(Device device, const std::function<void(Device)>& body) {
  const std::string name = device.name();
  INFO("device: ", name);
  body(device);
}

}  // namespace

void on_gpu(const std::function<void(Device)>& body) {
  if (const char* named = std::getenv("SPARSA_TEST_GPU")) return run_on(Device(named), body);
  const std::vector<Device> all = sparsa::devices();
  if (all.size() > 1) {
    run_on(all[1], body);
  } else if (is_switched_on("SPARSA_REQUIRE_GPU")) {
    FAIL_CHECK("SPARSA_REQUIRE_GPU is set, and there is no GPU: ", sparsa::why_no_gpu());
  } else {
    skip("on the GPU: " + sparsa::why_no_gpu());
  }
}

void on_cuda(const std::function<void(Device)>& body) {
  on_gpu([&](Device gpu) {
    gpu.backend() == sparsa::Backend::cuda ? body(gpu) : skip("on Vulkan: they need CUDA");
  });
}

void on_each_device(const std::function<void(Device)>& body) {
  if (!is_switched_on("SPARSA_ONLY_GPU")) run_on(Device::cpu(), body);
  on_gpu(body);
}

void on_each_device_and_dtype(const std::function<void(Device, Dtype)>& body) {
  on_each_device([&](Device device) {
    for (Dtype dtype : {Dtype::float32, Dtype::float64, Dtype::complex64, Dtype::complex128}) {
      const std::string name(sparsa::name_of(dtype));
      INFO("dtype: ", name);
      body(device, dtype);
    }
  });
}

bool has_subnormals(Device device, Dtype dtype) {
  if (device.backend() != sparsa::Backend::vulkan) return true;
  const bool single = dtype == Dtype::float32 || dtype == Dtype::complex64;
  if (!single && !device.description().starts_with("llvmpipe")) return true;
  skip("in part on Vulkan, whose driver may take subnormal numbers for 0");
  return false;
}

std::string why_no_cuda() { return sparsa::why_no_gpu().substr(0, sparsa::why_no_gpu().find(';')); }

void skip(const std::string& reason) {
  skips()[reason].insert(doctest::getContextOptions()->currentTest->m_name);
}

void print_skips() {
  for (const auto& [reason, cases] : skips()) {
    std::cout << "SKIPPED " << cases.size() << (cases.size() == 1 ? " case " : " cases ") << reason
              << '\n';
  }
}

bool is_switched_on(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string(value) == "1";
}

std::optional<fs::path> data_folder(const std::string& name) {
  const char* chosen = std::getenv("SPARSA_TEST_DATA");
  const fs::path root =
      chosen != nullptr && *chosen != '\0' ? fs::path(chosen) : fs::current_path() / "../shared";
  fs::path folder = (root / name).lexically_normal();
  if (fs::is_directory(folder)) return folder;
  skip("for want of the folder " + folder.string() + ": set SPARSA_TEST_DATA to its parent");
  return std::nullopt;
}

std::vector<std::map<std::string, std::string>> read_index(const fs::path& folder) {
  std::ifstream file(folder / "INDEX.tsv");
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> headings = split_fields(line);
  std::vector<std::map<std::string, std::string>> rows;
  while (std::getline(file, line)) {
    if (line.empty()) continue;
    std::vector<std::string> fields = split_fields(line);
    fields.resize(headings.size());
    auto& row = rows.emplace_back();
    for (std::size_t i = 0; i < headings.size(); ++i) row[headings[i]] = fields[i];
  }
  if (rows.empty()) throw std::runtime_error("no rows in " + (folder / "INDEX.tsv").string());
  return rows;
}

ScratchFolder::ScratchFolder() {
  std::string name = (fs::temp_directory_path() / "sparsa-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path ScratchFolder::write(const std::string& name, const std::string& content) const {
  fs::path path = path_ / name;
  std::ofstream file(path, std::ios::binary);
  if (!(file << content).flush()) throw std::runtime_error("cannot write " + path.string());
  return path;
}

std::string error_mismatch(const std::function<void()>& call,
                           bool (*is_expected)(const std::exception&),
                           std::initializer_list<std::string> words) {
  try {
    call();
  } catch (const std::exception& error) {
    const std::string message = error.what();
    if (!is_expected(error)) return "it threw another type: " + message;
    for (const std::string& word : words) {
      if (message.find(word) == std::string::npos) return "no \"" + word + "\" in: " + message;
    }
    return "";
  }
  return "it threw nothing";
}

}  // namespace support
