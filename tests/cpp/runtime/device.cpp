#include "cpp/common.hpp"

TEST_SUITE_BEGIN("device");

TEST_CASE("devices lists the CPU first, and says why if it lists no GPU") {
  const std::vector<Device> all = devices();
  REQUIRE(!all.empty());
  CHECK(all[0] == Device::cpu());
  CHECK(all[0].name() == "cpu");
  CHECK(all[0].index() == -1);
  CHECK(why_no_gpu().empty() == (all.size() > 1));
  for (Device device : all) {
    CHECK(Device(device.name()) == device);
    CHECK(!device.description().empty());
  }
  CHECK(std::ranges::count(all, Device("auto")) == 1);
}

TEST_CASE("a device that is not there is refused, never replaced") {
  CHECK_ERROR(ValueError, Device("tpu"), "tpu", "cpu", "cuda");
  for (const char* name :
       {"", "cuda:", "cuda:-1", "cuda:x", "cuda:0x", "vulkan:", "vulkan:-1", "vulkan0"}) {
    CAPTURE(std::string(name));
    CHECK_ERROR(ValueError, Device(name), name);
  }
  CHECK_ERROR(DeviceError, Device("cuda:999"), why_no_cuda());
  CHECK_ERROR(DeviceError, Device("vulkan:999"), "vulkan");
  CHECK_ERROR(DeviceError, Device::cuda(999), why_no_cuda());
  if (devices().size() == 1) CHECK_ERROR(DeviceError, Device("cuda"), why_no_cuda());
}

TEST_CASE("memory_in_use follows the live objects") {
  on_each_device([](Device device) {
    const Index before = device.memory_in_use();
    {
      const Vector kept = Vector::ones(100'000, Dtype::float64, device);
      CHECK(device.memory_in_use() >= before + 800'000);
      device.release_memory();
      device.wait_for_stream(nullptr);
      device.signal_stream(nullptr);
      device.synchronize();
      CHECK_CLOSE(kept, Values(100'000, 1), 0);
    }
    CHECK(device.memory_in_use() == before);
  });
}

TEST_CASE("running out of memory gives the size, and the next solve works") {
  on_each_device([](Device device) {
    // 2^58 bytes exceed any address space, so no setting of overcommit grants them.
    CHECK_ERROR(MemoryError, Dense::empty(1 << 30, 1 << 25, Dtype::float64, device),
                "288230376151711744");
    CHECK_CLOSE(solve(tridiagonal(5).csr(), {0, 0, 0, 0, 6}, {.device = device.name()}),
                {1, 2, 3, 4, 5}, 1e-8);
  });
}

TEST_CASE("the version has three numbers") {
  const std::string text = version();
  CHECK(std::ranges::count(text, '.') == 2);
  CHECK(text.find_first_not_of("0123456789.") == std::string::npos);
}

TEST_SUITE_END();
