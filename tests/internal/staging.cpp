#include "device/staging.hpp"

#include <doctest/doctest.h>

#include <cstring>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "device/buffer.hpp"
#include "solve/select/placement.hpp"
#include "support/support.hpp"

using namespace sparsa;
using namespace sparsa::detail;

namespace {

std::vector<std::function<void()>> queued_copies;
bool copies_are_late = false;

/// A GPU whose copies happen as early as they may, or as late.
sparsa_backend pretended_gpu() {
  sparsa_backend gpu{};
  gpu.synchronize = [](int) -> int {
    for (const auto& copy : std::exchange(queued_copies, {})) copy();
    return SPARSA_BACKEND_OK;
  };
  gpu.copy_on_stream = [](int, void*, void* to, const void* from, int64_t bytes,
                          const void*) -> int {
    if (copies_are_late) {
      queued_copies.emplace_back([=] { std::memcpy(to, from, bytes); });
    } else {
      std::memcpy(to, from, bytes);
    }
    return SPARSA_BACKEND_OK;
  };
  return gpu;
}

std::vector<int> counting_from_one(Index count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

}  // namespace

TEST_CASE("a staged copy reuses no piece that is on its way") {
  const sparsa_backend gpu = pretended_gpu();
  std::vector<char> pinned(80);
  const Staging staging{gpu, 0, pinned.data(), 40};
  for (const bool late : {false, true}) {
    copies_are_late = late;
    for (const Index count : {1, 10, 20, 21, 57}) {
      const std::vector<int> given = counting_from_one(count);
      std::vector<int> there(count);
      std::vector<int> back(count);
      staging.upload(there.data(), given.data(), 4 * count);
      CHECK(there == given);
      staging.download(back.data(), given.data(), 4 * count);
      CHECK(back == given);
      CHECK(queued_copies.empty());
    }
  }
}

TEST_CASE("a copy of several pieces goes to a device and back") {
  support::on_each_device([](Device device) {
    const std::vector<int> given = counting_from_one(9'000'001);
    const auto there = detail::Buffer::of<int>(device, std::ssize(given));
    copy_bytes(there.as(), device, given.data(), Device(), there.bytes());
    CHECK(fetch(there.as<int>() + 5'000'000, device) == 5'000'001);
    CHECK((fetch(there.as<int>(), device, std::ssize(given)) == given));
  });
}

TEST_CASE("a GPU must repay its start only once") {
  CHECK_FALSE(repays_gpu(5'000, true));
  CHECK_FALSE(repays_gpu(100'000, false));
  CHECK(repays_gpu(100'000, true));
  CHECK(repays_gpu(5'000'000, false));
  CHECK(outruns_cold_gpu(1'300'000, 16));
  CHECK_FALSE(outruns_cold_gpu(1'300'000, 2));
  CHECK_FALSE(outruns_cold_gpu(5'000'000, 256));
}
