// Writing files, and the places other than plain files that a path can name.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <future>
#include <random>

#include "io_support.hpp"

TEST_SUITE_BEGIN("files");

namespace {

namespace fs = std::filesystem;

const std::string column_text = banner("array real general") + "2 1\n1234.5\n-2\n";
const Reals column{1234.5, -2};

fs::path path_of(int descriptor) { return fs::path("/dev/fd") / std::to_string(descriptor); }

template <class T>
std::vector<T> awkward_values() {
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::vector<T> values{0,
                        Limits::denorm_min(),
                        Limits::min(),
                        Limits::max(),
                        Limits::infinity(),
                        Limits::quiet_NaN(),
                        T(0.1),
                        T(1e23),
                        T(7.038531e-26F),
                        std::bit_cast<T>(std::bit_cast<Bits>(Limits::quiet_NaN()) + 1954)};
  std::mt19937_64 random(7);
  while (values.size() < 5000) {
    const T value = std::bit_cast<T>(static_cast<Bits>(random()));
    if (!std::isnan(value)) values.push_back(value);
  }
  for (int i = 0; i < 5000; ++i) values.push_back(-values[i]);
  return values;
}

}  // namespace

TEST_CASE("what is written is plain Matrix Market") {
  const ScratchFolder folder;
  const auto written = [&](const auto& matrix) {
    sparsa::write(folder / "a.mtx", matrix);
    return content_of(folder / "a.mtx");
  };
  const Model model{3, 2, {2, 0, 2}, {0, 1, 0}, {0.5, 1. + 2i, 1e30}};
  CHECK(written(model.coo()) == real_general + "3 2 3\n3 1 0.5\n1 2 1\n3 1 1e+30\n");
  CHECK(written(model.csr(Dtype::complex128)) ==
        banner("coordinate complex general") + "3 2 2\n1 2 1 2\n3 1 1e+30 0\n");
  CHECK(written(make_dense(2, 2, {1, 2, 3, 4})) ==
        banner("array real general") + "2 2\n1\n3\n2\n4\n");
  CHECK(written(Indices{-9007199254740993}) ==
        banner("array integer general") + "1 1\n-9007199254740993\n");
  CHECK(written(Csr()) == real_general + "0 0 0\n");
  CHECK(written(Coo()) == real_general + "0 0 0\n");
  CHECK(written(Dense(0, 3)) == banner("array real general") + "0 3\n");
}

TEST_CASE("matrices of every type and device read back to the same bits") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const ScratchFolder folder;
    const Model model = random_matrix(700, 90, 900, dtype, 1);
    const Csr a = model.csr(dtype, device);
    for (const char* name : {"a.mtx", "a.mtx.gz"}) {
      sparsa::write(folder / name, a);
      CHECK(same_matrix(sparsa::read(folder / name).astype(dtype), a.to(Device())));
      sparsa::write(folder / name, Coo(a));
      CHECK(same_matrix(sparsa::read(folder / name).astype(dtype), a.to(Device())));
    }
    for (const Placement placement : all_placements) {
      const Placed dense(5, 3, random_values(15, dtype, 2), placement, dtype, device);
      sparsa::write(folder / "d.mtx", dense);
      CHECK(values_of(read_dense(folder / "d.mtx")) == dense.values());
    }
  });
}

TEST_CASE_TEMPLATE("every kind of value reads back to the same bits", T, float, double) {
  const ScratchFolder folder;
  const std::vector<T> values = awkward_values<T>();
  const Dtype pair = dtype_of<std::complex<T>>;
  for (const ConstView view : {ConstView(values), ConstView(values.data(), pair, Device(), 5000)}) {
    sparsa::write(folder / "a.mtx", view);
    CHECK(same_bits(read_dense(folder / "a.mtx").astype(view.dtype), view));
  }
}

TEST_CASE("a large gzipped file is one that gzip reads") {
  const ScratchFolder folder;
  const Csr a = poisson(200).randomized(Dtype::float64, 4).csr();
  sparsa::write(folder / "a.mtx", a);
  sparsa::write(folder / "a.MTX.GZ", a);
  CHECK((run_gzip(content_of(folder / "a.MTX.GZ"), "-d") == content_of(folder / "a.mtx")));
  CHECK(same_matrix(sparsa::read(folder / "a.MTX.GZ"), a));
}

TEST_CASE("the locale changes nothing") {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const ScratchFolder folder;
  const std::locale before = std::locale::global(std::locale(std::locale(), new German));
  sparsa::write(folder / "a.mtx", Reals(1000, 1234.5));
  const Dense back = read_dense(folder / "a.mtx");
  std::locale::global(before);
  CHECK(
      content_of(folder / "a.mtx").starts_with(banner("array real general") + "1000 1\n1234.5\n"));
  CHECK(values_of(back) == Values(1000, 1234.5));
}

TEST_CASE("a write that fails leaves the old file and nothing else") {
  const ScratchFolder folder;
  const fs::path path = folder.write("a.mtx", "precious");
  rlimit before{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &before) == 0);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  const auto write_to_full_disk = [&](const fs::path& target) {
    const std::shared_ptr<void> restore(nullptr, [&](void*) { setrlimit(RLIMIT_FSIZE, &before); });
    setrlimit(RLIMIT_FSIZE, &small);
    sparsa::write(target, Reals(1000, 0.5));
  };
  CHECK_ERROR(FileError, write_to_full_disk(path), "a.mtx", "too large");
  CHECK_ERROR(FileError, write_to_full_disk(folder / "new.mtx"), "new.mtx");
  std::signal(SIGXFSZ, handler);
  CHECK(content_of(path) == "precious");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("writing follows symbolic links and keeps permissions") {
  const ScratchFolder folder;
  const fs::path target = folder.write("target.mtx", "old");
  fs::permissions(target, fs::perms(0640));
  fs::create_symlink("target.mtx", folder / "link");
  fs::create_symlink("new.mtx", folder / "dangling");
  fs::create_symlink("loop", folder / "loop");
  for (const char* link : {"link", "dangling"}) {
    sparsa::write(folder / link, column);
    CHECK(fs::is_symlink(folder / link));
  }
  CHECK(content_of(target) == column_text);
  CHECK(content_of(folder / "new.mtx") == column_text);
  CHECK(fs::status(target).permissions() == fs::perms(0640));
  CHECK_ERROR(FileError, sparsa::write(folder / "loop", column), "symbolic links");
}

TEST_CASE("a descriptor that leads to a file, as /dev/stdout may, is written where it stands") {
  const ScratchFolder folder;
  const fs::path log = folder.write("log", "before\n");
  const int descriptor = open(log.c_str(), O_WRONLY | O_APPEND);
  fs::create_symlink(path_of(descriptor), folder / "stdout");
  sparsa::write(folder / "stdout", column);
  CHECK(::write(descriptor, "after", 5) == 5);
  close(descriptor);
  CHECK(content_of(log) == "before\n" + column_text + "after");
}

TEST_CASE("a matrix passes through a pipe") {
  const ScratchFolder folder;
  const Csr a = poisson(200).csr();
  for (const char* name : {"pipe", "pipe.gz"}) {
    REQUIRE(mkfifo((folder / name).c_str(), 0600) == 0);
    auto writer = std::async(std::launch::async, [&] { sparsa::write(folder / name, a); });
    CHECK(same_matrix(sparsa::read(folder / name), a));
    writer.get();
    CHECK(fs::is_fifo(folder / name));
  }
}

TEST_CASE("a pipe with no reader is an error, not the end of the process") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  close(ends[0]);
  CHECK_ERROR(FileError, sparsa::write(path_of(ends[1]), column), "Broken pipe");
  close(ends[1]);
}
