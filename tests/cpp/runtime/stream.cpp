// Device properties, buffers, streams and events.
#include <chrono>
#include <numeric>
#include <thread>

#include "cpp/common.hpp"

TEST_SUITE_BEGIN("stream");

namespace {

Indices counting(Index count) {
  Indices numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

TEST_CASE("properties agree with a device's description") {
  on_each_device([](Device device) {
    const DeviceProperties found = device_properties(device);
    CHECK_FALSE(found.model.empty());
    CHECK(found.memory > Index{1} << 28);
    CHECK(found.processors >= 1);
    CHECK((device.backend() != Backend::cuda ? found.compute_capability == 0
                                             : found.compute_capability >= 75));
    CHECK(device.description().starts_with(device.is_cpu() ? std::to_string(found.processors)
                                                           : found.model));
  });
}

TEST_CASE("a buffer is typed, cleared, counted and moved") {
  on_each_device([](Device device) {
    const Index before = device.memory_in_use();
    {
      Buffer buffer(5, Dtype::int64, device);
      CHECK(device.memory_in_use() == before + 40);
      CHECK(to_std_vector<Index>(buffer) == Indices(5));
      CHECK_ERROR(TypeError, buffer.data<double>(), "int64", "float64");
      const Index* address = buffer.data<Index>();
      const Buffer moved = std::move(buffer);
      CHECK(moved.data<Index>() == address);
      CHECK(buffer.size() == 0);  // NOLINT(bugprone-use-after-move)
      CHECK(moved.to(device).data<Index>() != address);
    }
    CHECK(device.memory_in_use() == before);

    const Index on_host = Device().memory_in_use();
    {
      const Buffer pinned = Buffer::pinned(3, Dtype::float64, device);
      CHECK(pinned.device().is_cpu());
      CHECK(pinned.data<double>()[2] == 0);
      CHECK(Device().memory_in_use() == on_host + 24);
      CHECK(Buffer::pinned(0, Dtype::int32, device).size() == 0);
    }
    CHECK(Device().memory_in_use() == on_host);

    CHECK_ERROR(ValueError, Buffer(-1, Dtype::int32, device), "negative");
    CHECK_ERROR(TypeError, Buffer(1, static_cast<Dtype>(9), device), "unknown");
    CHECK_ERROR(MemoryError, Buffer::empty(Index{1} << 62, Dtype::int32, device), "cannot");
    CHECK_ERROR(MemoryError, Buffer::pinned(Index{1} << 62, Dtype::int32, device), "cannot");
  });
}

TEST_CASE("the library's calls work on buffers, in order with a stream's copies") {
  on_each_device([](Device device) {
    constexpr Index n = 1000;
    const Csr a = Csr(Coo(n, n, Reals(n, 2), counting(n), counting(n))).to(device);
    Buffer given = Buffer::pinned(n, Dtype::float64, device);
    Buffer found = Buffer::pinned(n, Dtype::float64, device);
    copy(counting(n), given);
    Buffer x(n, Dtype::float64, device);
    Buffer b(n, Dtype::float64, device);
    Buffer solution(n, Dtype::float64, device);

    const Stream up(device);
    const Stream down(device);
    up.copy(given, x);
    spmv(3, a, x, 0, b);
    Solver(a, {.device = device.name()}).solve_into(b, solution);
    down.copy(solution, found);
    down.synchronize();
    CHECK(down.done());
    CHECK(found.data<double>()[n - 1] == doctest::Approx(3 * (n - 1)));
  });
}

TEST_CASE("a stream copies between any views, in order") {
  on_each_device([](Device device) {
    constexpr Index n = 1 << 18;
    const Stream stream(device);
    Buffer first(n, Dtype::int64, device);
    Buffer second(n, Dtype::int64, device);
    Buffer pinned = Buffer::pinned(n, Dtype::int64, device);
    Reals backwards(n);
    {
      Indices short_lived = counting(n);
      stream.copy(short_lived, first);
      short_lived.back() = -1;
    }
    stream.copy(first, second);
    stream.copy(second, pinned);
    stream.copy(pinned, View(&backwards.back(), Dtype::float64, {}, n, -1));
    CHECK(backwards.front() == n - 1);
    CHECK(backwards[n - 2] == 1);

    Indices pageable(n);
    stream.copy(second, pageable);
    CHECK(pageable.back() == n - 1);

    Buffer few(3, Dtype::int32, device);
    CHECK_ERROR(ValueError, stream.copy(few, first), "3 x 1");
    CHECK_ERROR(TypeError, stream.copy(Reals(3), few), "float64", "int32");
    if (!device.is_cpu()) CHECK_ERROR(ValueError, Stream("cpu").copy(few, few), "stream is on cpu");
  });
}

TEST_CASE("events time what lies between them, and outlive their stream") {
  on_each_device([](Device device) {
    std::optional<Stream> stream(device);
    const Event start(*stream);
    start.synchronize();
    CHECK(start.done());
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const Event end(device);
    stream->wait(end);
    stream->wait(Event(Device()));
    Stream("cpu").wait(end);
    CHECK(end.done());
    stream.reset();
    CHECK(end.seconds_since(start) > 0.019);
    CHECK(end.seconds_since(start) < 60);
    CHECK(start.seconds_since(end) == -end.seconds_since(start));
    if (!device.is_cpu()) CHECK_ERROR(ValueError, end.seconds_since(Event(Device())), "one device");
  });
}
