// The boundary with the GPUs' layers, and the primitives on each back end.
#include "device/backend.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "comm/halo.hpp"
#include "core/message.hpp"
#include "dense/portable_product.hpp"
#include "device/kernels/keys.hpp"
#include "device/launch.hpp"
#include "device/portable_sort.hpp"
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

TEST_CASE("the core's own scan and sort agree with the standard library's") {
  support::on_each_device([](Device device) {
    std::mt19937 random(2);
    for (const Index count : {1, 2304, 2305, 8193, 40001}) {
      std::vector<Index> numbers(count);
      for (Index& number : numbers) number = static_cast<Index>(random()) - 9;
      const detail::Buffer sums = upload(numbers, device);
      portable_sort::scan(device, sums.as<Index>(), count);
      std::vector<Index> expected(count);
      std::exclusive_scan(numbers.begin(), numbers.end(), expected.begin(), Index{0});
      CHECK(fetch(sums.as<Index>(), device, count) == expected);

      // Falling, signed, and with many ties.
      std::vector<int> keys(count);
      std::vector<int> order(count);
      for (int& key : keys) key = static_cast<int>(random() & 0x8103f007);
      std::iota(order.begin(), order.end(), 0);
      const detail::Buffer sorted = upload(keys, device);
      const detail::Buffer moved = upload(order, device);
      const auto ranking = kernels::KeyRanking::of(false, true, true);
      portable_sort::sort(device, {sorted.as(), moved.as(), count, sizeof(int), &ranking});
      std::ranges::stable_sort(order, [&](int a, int b) { return keys[a] > keys[b]; });
      CHECK(fetch(moved.as<int>(), device, count) == order);
      std::ranges::sort(keys, std::greater());
      CHECK(fetch(sorted.as<int>(), device, count) == keys);
    }
  });
}

TEST_CASE("the core's own dense product agrees with the sum that defines it") {
  using Z = std::complex<double>;
  support::on_each_device([](Device device) {
    // Partial tiles, one column, and inner dimensions that are cut into parts.
    for (const auto [m, n, k] : {std::array<Index, 3>{65, 66, 9}, {3, 2, 20000}, {40, 1, 700}}) {
      for (const Op op : {Op::none, Op::adjoint}) {
        const auto filled = [](Index count) {
          std::vector<Z> values(count);
          for (Index i = 0; i < count; ++i) values[i] = Z(i * 7 % 5 - 2, i * 11 % 3 - 1);
          return values;
        };
        const std::vector<Z> a = filled(m * k);
        const std::vector<Z> b = filled(k * n);
        std::vector<Z> c = filled(m * n);
        const std::array held{upload(a, device), upload(b, device), upload(c, device)};
        const bool plain = op == Op::none;
        const std::string shape = join(m, " x ", n, " x ", k, plain ? "" : ", adjoints");
        INFO(shape);
        const auto code = static_cast<int>(op);
        multiply_portably(device, {SPARSA_BLAS_GEMM,
                                   static_cast<int>(Dtype::complex128),
                                   m,
                                   n,
                                   k,
                                   {0, 2},
                                   {3, 0},
                                   {held[0].as(), plain ? m : k, code},
                                   {held[1].as(), plain ? k : n, code},
                                   {held[2].as(), m, 0},
                                   {}});
        for (Index e = 0; e < m * n; ++e) {
          const Index i = e % m;
          const Index j = e / m;
          Z sum = 0;
          for (Index l = 0; l < k; ++l)
            sum += plain ? a[i + l * m] * b[l + j * k] : std::conj(a[l + i * k] * b[j + l * n]);
          c[e] = Z(0, 2) * sum + 3.0 * c[e];
        }
        CHECK(fetch(held[2].as<Z>(), device, m * n) == c);
      }
    }
  });
}

TEST_CASE("copies and fills take any address and length") {
  support::on_each_device([](Device device) {
    std::vector<char> expected(70000);
    std::iota(expected.begin(), expected.end(), 0);
    const detail::Buffer bytes = upload(expected, device);
    for (const auto [to, from, count] : {std::array<Index, 3>{32, 48000, 16007},
                                         {4, 40008, 1003},
                                         {3, 41001, 20001},
                                         {16, 64, 5}}) {
      copy_bytes(bytes.as<char>() + to, device, bytes.as<char>() + from, device, count);
      std::copy_n(expected.begin() + from, count, expected.begin() + to);
      CHECK(fetch(bytes.as<char>() + 1, device, 69999) ==
            std::vector(expected.begin() + 1, expected.end()));
    }
    CHECK(fetch(detail::Buffer(device, 1001, 1).fill(0x71).as<char>(), device, 1001) ==
          std::vector<char>(1001, 0x71));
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
