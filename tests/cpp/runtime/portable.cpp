// A user's portable kernels, on each back end.
#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <random>

#include "cpp/runtime/portable_kernels.hpp"
#include "support/support.hpp"

using namespace sparsa;

namespace {

constexpr std::array<Index, 7> counts{0, 1, 255, 257, 4096, 5001, 600011};

std::vector<double> random_numbers(Index count, double low, double high) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> draw(low, high);
  std::vector<double> numbers(count);
  for (double& number : numbers) number = draw(random);
  return numbers;
}

}  // namespace

TEST_CASE_TEMPLATE("a portable kernel has the functions of <cmath>", T, float, double) {
  support::on_each_device([](Device device) {
    using Evaluate = users::Evaluate<T>;
    const std::vector<double> numbers = random_numbers(50, -6, 6);
    std::vector<T> x(numbers.begin(), numbers.end());
    x.insert(x.end(), {0.5, -2.5, 3.5});
    const Buffer given(x, device);
    Buffer found(given.size() * Evaluate::functions, given.dtype(), device);
    portable::map(device, found.size(), Evaluate{given.data<T>(), found.data<T>()});
    const std::vector<T> y = to_std_vector<T>(found);
    for (Index i = 0; i < found.size(); ++i) {
      const int which = i % Evaluate::functions;
      const T expected = Evaluate::of(which, x[i / Evaluate::functions]);
      INFO("function ", which, " of ", x[i / Evaluate::functions]);
      CHECK(std::abs(y[i] - expected) <=
            16 * std::numeric_limits<T>::epsilon() * std::abs(expected));
    }
  });
}

TEST_CASE("a portable kernel may branch, and point anywhere, as on the host") {
  support::on_each_device([](Device device) {
    std::mt19937 random(3);
    std::vector<int> numbers(64);
    for (int& number : numbers) number = static_cast<int>(random() % 2001) - 1000;
    const Buffer held(numbers, device);
    users::Tangle kernel{{7, -13, 300, -2, 11, 4}, numbers.data()};
    double expected = 0;
    for (Index i = 0; i < 5000; ++i) expected += kernel(i);
    kernel.numbers = held.data<int>();
    CHECK(portable::compiled_for<users::Tangle>(device));
    CHECK(portable::sum(device, 5000, kernel) == expected);
  });
}

TEST_CASE("a portable kernel shifts and divides 64-bit numbers") {
  support::on_each_device([](Device device) {
    const std::vector<int> small{0, 1, -1, 77, -2147483647, 2147483647};
    const Buffer held(small, device);
    Buffer found(held.size(), Dtype::int64, device);
    for (const auto [a, b, c] :
         {std::array<Index, 3>{1000, 64, 7}, {-(Index{5} << 50) - 3, 3000000001, -11}}) {
      portable::map(device, held.size(),
                    users::LongNumbers{a, b, c, held.data<int>(), found.data<Index>()});
      const std::vector<Index> results = to_std_vector<Index>(found);
      for (Index i = 0; i < held.size(); ++i)
        CHECK(results[i] == users::LongNumbers{a, b, c, small.data(), nullptr}.of(i));
    }
  });
}

TEST_CASE("a portable kernel may hold small structures, bit fields and mutable members") {
  support::on_each_device([](Device device) {
    const std::vector<int> bytes{0x7f03f20b, -0x11c35a02, 0x04e61d70, 0x00815a33};
    const Buffer held(bytes, device);
    users::Odds kernel{{reinterpret_cast<const users::Odds::Colour*>(bytes.data()), 5}, {}};
    double expected = 0;
    for (Index i = 0; i < 60; ++i) expected += kernel(i);
    kernel.given.colour = reinterpret_cast<const users::Odds::Colour*>(held.data<int>());
    CHECK(portable::sum(device, 60, kernel) == expected);
  });
}

TEST_CASE("a portable kernel's quotients are correctly rounded") {
  support::on_each_device([](Device device) {
    const double infinity = std::numeric_limits<double>::infinity();
    std::vector<double> x = random_numbers(2000, -9, 9);
    x.insert(x.end(), {49, 49, 1e308, 1e308, 3, 1e-305, 1, 0, -0.0, 2, 5, infinity, infinity, -2,
                       1e300, 1e-300});
    const Buffer given(x, device);
    Buffer found(given.size() / 2, Dtype::float64, device);
    portable::map(device, found.size(), users::Divide{given.data<double>(), found.data<double>()});
    const std::vector<double> y = to_std_vector<double>(found);
    for (std::size_t i = 0; i < y.size(); ++i) {
      INFO(x[2 * i], " / ", x[2 * i + 1]);
      CHECK(std::bit_cast<Index>(y[i]) == std::bit_cast<Index>(x[2 * i] / x[2 * i + 1]));
    }
  });
}

TEST_CASE("a portable map visits each index once, and no other") {
  support::on_each_device([](Device device) {
    for (const Index count : counts) {
      Buffer x(count + 1, Dtype::int32, device);
      portable::map(device, count, users::AddRamp<int>{3, x.data<int>()});
      std::vector<int> expected(count + 1);
      for (int i = 0; i < count; ++i) expected[i] = 3 * i;
      CHECK(to_std_vector<int>(x) == expected);
    }
  });
}

TEST_CASE("a portable sum and maximum agree with the standard library's, and repeat") {
  support::on_each_device([](Device device) {
    for (const Index count : counts) {
      CAPTURE(count);
      const std::vector<double> numbers = random_numbers(count, -2, -1);
      const Buffer x(numbers, device);
      const users::Read read{x.data<double>()};
      const double sum = portable::sum(device, count, read);
      const auto exact = static_cast<double>(std::accumulate(numbers.begin(), numbers.end(), 0.0L));
      CHECK(std::abs(sum - exact) <= 1e-13 * std::abs(exact));
      CHECK(portable::sum(device, count, read) == sum);
      CHECK(portable::maximum(device, count, read) ==
            (count > 0 ? std::ranges::max(numbers) : -std::numeric_limits<double>::infinity()));
    }
  });
}

TEST_CASE("a portable maximum does not hide a NaN") {
  support::on_each_device([](Device device) {
    for (const Index place : {0, 130, 9999}) {
      std::vector<double> numbers = random_numbers(10000, 0, 1);
      numbers[place] = std::numeric_limits<double>::quiet_NaN();
      const Buffer x(numbers, device);
      CHECK(std::isnan(portable::maximum(device, x.size(), users::Read{x.data<double>()})));
    }
  });
}

TEST_CASE("portable kernels and solves take turns on the same memory, and serve as an operator") {
  support::on_each_device([](Device device) {
    constexpr Index n = 50;
    const LinearOperator by_kernel(
        n, Dtype::float64, device,
        [&](ConstView x, View y) {
          portable::map(device, n,
                        users::SecondDifference{n, static_cast<const double*>(x.data),
                                                static_cast<double*>(y.data)});
        },
        true);
    const SolverOptions options{.method = "cg", .device = device.name(), .rtol = 1e-12};
    std::array solvers{Solver(gallery::poisson({n}), options), Solver(by_kernel, options)};
    for (Solver& solver : solvers) {
      Buffer ramp(n, Dtype::float64, device);
      Buffer b(n, Dtype::float64, device);
      portable::map(device, n, users::AddRamp<double>{1, ramp.data<double>()});
      portable::map(device, n, users::SecondDifference{n, ramp.data<double>(), b.data<double>()});
      solver.solve_into(b, b);
      CHECK(portable::sum(device, n, users::Read{b.data<double>()}) ==
            doctest::Approx(n * (n - 1) / 2.0).epsilon(1e-8));
    }
  });
}

TEST_CASE("a portable kernel that nvcc did not compile runs on the CPU, and is refused on a GPU") {
  CHECK_FALSE(portable::compiled_for_gpu<users::Forgotten>());
  CHECK(portable::sum(Device(), 5, users::Forgotten{}) == 10);
  CHECK_ERROR(ValueError, portable::sum(Device(), -1, users::Forgotten{}), "count", "-1");
  support::on_gpu([](Device device) {
    for (const Index count : {0, 5}) {
      CHECK_ERROR(DeviceError, portable::sum(device, count, users::Forgotten{}), "users::Forgotten",
                  "not compiled for the GPU", "SPARSA_GPU_KERNELS", "sparsa_add_kernels");
    }
  });
}

TEST_CASE("an exception from a portable kernel on the CPU reaches the caller") {
  const auto fails = [](Index i) {
    if (i == 7000) throw std::out_of_range("cell 7000");
  };
  CHECK_ERROR(std::out_of_range, portable::map(Device(), 10000, fails), "cell 7000");
}
