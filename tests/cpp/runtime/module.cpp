// Modules, launches, and the order of their work on streams.
#include <elf.h>

#include <atomic>
#include <future>
#include <numeric>
#include <thread>

#include "cpp/common.hpp"

TEST_SUITE_BEGIN("module");

namespace {

using Floats = std::vector<float>;
constexpr Index a_while = 30'000'000;
constexpr Index at_once = 0;

Kernel kernel_on(Device device, const std::string& name) {
  return Module::from_file("tests/kernels.ptx", device).kernel(name);
}

Words counting_from_one(Index count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 1);
  return words;
}

}  // namespace

TEST_CASE("a covering launch has the fewest blocks that reach every item") {
  const Indices sizes{0, 1, 3, 31, 33, 257, 100000};
  for (const Index x : sizes) {
    for (const Index y : sizes) {
      for (const Index z : sizes) {
        const auto [grid, block, shared_bytes] = LaunchConfig::covering({x, y, z});
        const auto fits = [](Index size, Index blocks, Index threads) {
          return blocks * threads >= size && (blocks - 1) * threads < size;
        };
        const Index threads = block.x * block.y * block.z;
        if (x * y * z == 0) {
          CHECK(grid.x == 0);
          CHECK(grid.y == 1);
          CHECK(grid.z == 1);
        } else {
          CHECK(fits(x, grid.x, block.x));
          CHECK(fits(y, grid.y, block.y));
          CHECK(fits(z, grid.z, block.z));
        }
        CHECK(threads <= 256);
        CHECK(block.z <= 64);
        CHECK(shared_bytes == 0);
        if (x > 256 || (y > 256 && x > 0)) CHECK(threads == 256);
      }
    }
  }
  for (const Dim3 size : {Dim3{1000, 1'000'000}, Dim3{1000, 16'000'000, 3}, Dim3{40, 40, 4'000'000},
                          Dim3{1000, 600'000, 600'000}}) {
    const auto [grid, block, shared_bytes] = LaunchConfig::covering(size);
    CHECK(grid.y <= 65535);
    CHECK(grid.z <= 65535);
    CHECK(block.x * block.y * block.z == 256);
    CHECK(grid.y * block.y >= size.y);
    CHECK(grid.z * block.z >= size.z);
  }
  CHECK(LaunchConfig::covering({100, 7}, {10, 2}).grid.y == 4);
  CHECK_ERROR(ValueError, LaunchConfig::covering({1, -1}), "size.y", "negative");
  CHECK_ERROR(ValueError, LaunchConfig::covering({1}, {1, 1, 0}), "block.z");
}

TEST_CASE("an image that the driver could not read safely is refused") {
  on_each_device([](Device device) {
    struct {
      Elf64_Ehdr header;
      Elf64_Shdr section;
    } cubin{};
    std::copy_n(ELFMAG, SELFMAG, cubin.header.e_ident);
    cubin.header.e_ident[EI_CLASS] = ELFCLASS64;
    CHECK_ERROR(ValueError, Module(&cubin, sizeof cubin, device), "not a cubin");
    cubin.header.e_machine = EM_CUDA;
    cubin.header.e_shoff = sizeof cubin.header;
    cubin.header.e_shentsize = sizeof cubin.section;
    cubin.header.e_shnum = 1;
    for (const Index bytes : {4, 63, 64, 127}) {
      CHECK_ERROR(ValueError, Module(&cubin, bytes, device), "cubin is truncated");
    }
    cubin.section.sh_offset = 100;
    cubin.section.sh_size = ~std::uint64_t{50};
    CHECK_ERROR(ValueError, Module(&cubin, sizeof cubin, device), "cubin is truncated");

    const Words fatbin{0xba55ed50, 0x00100001, 1000, 0, 0};
    CHECK_ERROR(ValueError, Module(fatbin.data(), 20, device), "fatbin is truncated");
    CHECK_ERROR(ValueError, Module(fatbin.data() + 1, 16, device), "neither PTX");
    CHECK_ERROR(ValueError, Module("", device), "empty");
    CHECK_ERROR(ValueError, Module(nullptr, 4, device), "null");
    CHECK_ERROR(ValueError, Module("ptx", -1, device), "negative");
    CHECK_ERROR(FileError, Module::from_file("tests/absent.ptx", device), "absent.ptx");
  });
  CHECK_ERROR(DeviceError, kernel_on(Device(), "axpy"), "CPU");
}

TEST_CASE("kernels run in one, two and three dimensions, with shared memory") {
  on_cuda([](Device gpu) {
    const Kernel axpy = kernel_on(gpu, "axpy");
    CHECK(axpy.parameter_sizes() == Indices{8, 8, 8, 4});
    const Vector x = Vector::ones(1000, Dtype::float64, gpu);
    Buffer y(1000, Dtype::float64, gpu);
    axpy.launch(LaunchConfig::covering({1000}), 2.0, x, y, 1000);
    axpy.launch(Stream(gpu), {{4}, {250}}, 0.5, x.view(), y.data<double>(), 1000);
    axpy.launch(LaunchConfig::covering({1000, 0}), 9.0, x, y, 1000);
    std::thread([&] { axpy.launch({{1}, {1000}}, 1.0, x, y, 1000); }).join();
    CHECK(to_std_vector<double>(y) == Reals(1000, 3.5));
    kernel_on(gpu, "nothing").launch({});

    const Kernel number = kernel_on(gpu, "number");
    for (const Dim3 size : {Dim3{70, 19}, Dim3{33, 9, 5}, Dim3{1, 1, 300}}) {
      Buffer cells(size.x * size.y * size.z, Dtype::uint32, gpu);
      number.launch(LaunchConfig::covering(size), cells, int(size.x), int(size.y), int(size.z));
      CHECK(to_std_vector<std::uint32_t>(cells) == counting_from_one(cells.size()));
    }

    Words expected = counting_from_one(64);
    Buffer words(expected, gpu);
    kernel_on(gpu, "reverse").launch({{1}, {64}, 60256}, words, 60000);
    std::ranges::reverse(expected);
    CHECK(to_std_vector<std::uint32_t>(words) == expected);
  });
}

TEST_CASE("a faulty module or launch is refused with its cause, and the GPU stays usable") {
  on_cuda([](Device gpu) {
    const char* faulty =
        ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() {\n  leap;\n  ret;\n}\n";
    CHECK_ERROR(ValueError, Module(faulty, gpu), "line 5", "leap");
    CHECK_ERROR(ValueError, Module("no PTX at all", gpu), "loading a module");
    CHECK_ERROR(ValueError, kernel_on(gpu, "saxpy"), "\"saxpy\"", "axpy, fill_late, nothing");
    CHECK_ERROR(ValueError, kernel_on(gpu, ""), "no kernel");

    const Kernel axpy = kernel_on(gpu, "axpy");
    Vector x = Vector::ones(4, Dtype::float64, gpu);
    const auto shaped = [&](LaunchConfig config) { axpy.launch(config, 1.0, x, x, 4); };
    CHECK_ERROR(ValueError, shaped({{1}, {2048}}), "axpy", "block.x is 2048", "1024");
    CHECK_ERROR(ValueError, shaped({{1}, {64, 64}}), "threads", "4096");
    CHECK_ERROR(ValueError, shaped({{1}, {1, 0}}), "block.y is 0");
    CHECK_ERROR(ValueError, shaped({{4, 0, 0}, {1}}), "grid.y is 0");
    CHECK_ERROR(ValueError, shaped({{-1}, {1}}), "grid.x is -1");
    CHECK_ERROR(ValueError, shaped({{(Index{1} << 32) + 1}, {1}}), "grid.x");
    CHECK_ERROR(ValueError, shaped({{1, 1, 65536}, {1}}), "grid.z", "65535");
    CHECK_ERROR(ValueError, shaped({{1}, {1}, 1 << 20}), "shared_bytes");

    const LaunchConfig config = LaunchConfig::covering({4});
    CHECK_ERROR(ValueError, axpy.launch(config, 1.0, x, x), "takes 4 arguments, not 3");
    CHECK_ERROR(ValueError, axpy.launch(config, 1.0F, x, x, 4), "argument 0", "4 bytes", "has 8");
    CHECK_ERROR(ValueError, axpy.launch(config, 1.0, Reals(4), x, 4), "argument 1", "on cpu");
    CHECK_ERROR(ValueError, axpy.launch(config, 1.0, x, slice(x, 0, 2, 2), 2), "argument 2",
                "gaps");
    CHECK_ERROR(ValueError, axpy.launch(Stream("cpu"), config, 1.0, x, x, 4), "stream is on cpu");
    shaped(config);
    CHECK(to_std_vector<double>(x) == Reals(4, 2));
  });
}

TEST_CASE("work on a stream is ordered with the library's, with frees, and by events") {
  on_cuda([](Device gpu) {
    const Kernel fill = kernel_on(gpu, "fill_late");
    const LaunchConfig config{{1}, {32}};
    const Stream slow(gpu);
    const Stream quick(gpu);
    const auto fresh = [&] { return Buffer::empty(32, Dtype::float32, gpu); };
    const auto holds = [](const Buffer& cells, float value) {
      return to_std_vector<float>(cells) == Floats(32, value);
    };
    Buffer cells = fresh();

    // Against the library, both ways.
    fill.launch(slow, config, cells, 1.0F, a_while);
    scal(2, cells);
    CHECK(holds(cells, 2));
    fill.launch(config, cells, 3.0F, a_while);
    fill.launch(quick, config, cells, 4.0F, at_once);
    CHECK(holds(cells, 4));

    // Against another stream.
    fill.launch(slow, config, cells, 5.0F, a_while);
    quick.wait(Event(slow));
    fill.launch(quick, config, cells, 6.0F, at_once);
    CHECK(holds(cells, 6));

    // The pool gives freed memory out again at once, and the old work must not land in it.
    fill.launch(slow, config, cells, 7.0F, a_while);
    cells = {};
    cells = fresh();
    fill.launch(quick, config, cells, 8.0F, at_once);
    CHECK(holds(cells, 8));

    // A stream, a module and pinned memory that end before their work does.
    kernel_on(gpu, "fill_late").launch(Stream(gpu), config, cells, 9.0F, a_while);
    CHECK(holds(cells, 9));
    fill.launch(slow, config, cells, 10.0F, a_while);
    {
      Buffer pinned = Buffer::pinned(32, Dtype::float32, gpu);
      slow.copy(cells, pinned);
    }
    CHECK(slow.done());

    // A copy that converts is still the stream's own.
    Buffer wider(32, Dtype::float64, gpu);
    fill.launch(config, cells, 10.0F, a_while);
    const Event before(gpu);
    quick.copy(cells, wider);
    quick.synchronize();
    CHECK(before.done());

    const Event start(slow);
    fill.launch(slow, config, fresh(), 11.0F, a_while);
    gpu.release_memory();
    CHECK(slow.done());
    CHECK(Event(slow).seconds_since(start) > 0.9e-9 * a_while);
  });
}

TEST_CASE("one thread makes and frees streams, modules and pinned memory while another solves") {
  on_each_device([](Device device) {
    const Csr a = gallery::poisson({24, 24}, Dtype::float64, device);
    const Vector ones = Vector::ones(a.rows(), Dtype::float64, device);
    const Vector b = a * ones;
    std::atomic<bool> working = true;
    // Each new solver records a graph, which another thread's calls must not spoil.
    auto solves = std::async(std::launch::async, [&] {
      double worst = 0;
      do {
        Vector x = solve(a, b, {.method = "cg", .preconditioner = "none", .device = device.name()});
        axpy(-1, ones, x);
        worst = std::max(worst, nrm2(x));
      } while (working);
      return worst;
    });
    const auto round_trip = [&](float value) {
      const Stream stream(device);
      Buffer cells(Floats(32, device.backend() != Backend::cuda ? value : 0), device);
      Buffer pinned = Buffer::pinned(32, Dtype::float32, device);
      if (device.backend() == Backend::cuda) {
        kernel_on(device, "fill_late").launch(stream, {{1}, {32}}, cells, value, at_once);
      }
      stream.copy(cells, pinned);
      Event(stream).synchronize();
      return pinned.data<float>()[31];
    };
    for (int i = 1; i <= 30; ++i) CHECK(round_trip(float(i)) == float(i));
    working = false;
    CHECK(solves.get() < 1e-5);
  });
}

TEST_CASE("streams run beside one another and beside the host") {
  on_cuda([](Device gpu) {
    const Kernel fill = kernel_on(gpu, "fill_late");
    const Stream slow(gpu);
    const Stream quick(gpu);
    Buffer late(1, Dtype::float32, gpu);
    Buffer early(Floats{2}, gpu);
    Buffer pinned = Buffer::pinned(2, Dtype::float32, gpu);
    const auto cell = [&](Index i) {
      return View(pinned.data<float>() + i, Dtype::float32, {}, 1);
    };

    fill.launch(slow, {}, late, 1.0F, 10 * a_while);
    slow.copy(late, cell(0));
    const Event end(slow);
    quick.copy(early, cell(1));
    quick.synchronize();
    CHECK_FALSE(slow.done());
    CHECK_FALSE(end.done());
    CHECK(to_std_vector<float>(pinned) == Floats{0, 2});
    gpu.synchronize();
    CHECK(to_std_vector<float>(pinned) == Floats{1, 2});
  });
}
