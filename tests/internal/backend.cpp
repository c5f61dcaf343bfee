// The boundary with the GPUs' layers, and the primitives on each back end.
#include "device/backend.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "comm/halo.hpp"
#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "support/support.hpp"

using namespace sparsa;
using namespace sparsa::detail;

TEST_CASE("each layer has every kernel that the core launches") {
  REQUIRE(gpu::kernels_in_use().size() > 100);
  for (const Backend kind : {Backend::cuda, Backend::vulkan}) {
    const sparsa_backend* table = gpu_layer(kind).table;
    if (table == nullptr) {
      support::skip(gpu_layer(kind).problem);
      continue;
    }
    for (const std::string name : gpu::kernels_in_use()) {
      CHECK_MESSAGE(table->find_kernel(name.c_str()) != nullptr, name);
    }
    CHECK(table->find_kernel("no such kernel") == nullptr);
  }
}

TEST_CASE("a part that a back end lacks is named") {
  support::on_gpu([](Device gpu) {
    const sparsa_backend bare{};
    auto& table = const_cast<GpuLayer&>(gpu_layer(gpu.backend())).table;
    const sparsa_backend* const real = std::exchange(table, &bare);
    CHECK_ERROR(DeviceError, backend_executions(gpu), "does not support execution contexts");
    CHECK_ERROR(DeviceError, backend_streams(gpu), "does not support streams");
    CHECK_ERROR(DeviceError, backend_modules(gpu), "does not support modules");
    CHECK_ERROR(DeviceError, backend_vendor(gpu), "does not support the vendor's libraries");
    table = real;
  });
}

TEST_CASE("scan agrees with std::exclusive_scan") {
  support::on_each_device([](Device device) {
    for (const Index count : {0, 1, 1000, 200001}) {
      std::vector<Index> numbers(count + 1);
      for (Index i = 0; i <= count; ++i) numbers[i] = (i * 7919 % 13) << 30;
      const detail::Buffer buffer = upload(numbers, device);
      std::exclusive_scan(numbers.begin(), numbers.end(), numbers.begin(), Index{0});
      CHECK(scan(buffer, count) == numbers.back());
      CHECK(fetch(buffer.as<Index>(), device, count + 1) == numbers);
    }
  });
}

TEST_CASE("sort_pairs agrees with std::stable_sort") {
  support::on_each_device([](Device device) {
    std::mt19937 random(1);
    for (const Index limit : {Index{1}, Index{300}, Index{70000}, Index{2147483647}}) {
      for (const Index count : {0, 5, 70001}) {
        std::vector<int> keys(count);
        for (int& key : keys) key = static_cast<int>(static_cast<Index>(random()) % limit);
        std::vector<Index> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(),
                         [&](Index a, Index b) { return keys[a] < keys[b]; });
        const SortedPairs sorted = sort_pairs(upload(keys, device), {}, count, limit);
        CHECK(fetch(sorted.values.as<Index>(), device, count) == order);
        std::sort(keys.begin(), keys.end());
        CHECK(fetch(sorted.keys.as<int>(), device, count) == keys);
      }
    }
  });
}
