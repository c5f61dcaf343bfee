#include "cpp/common.hpp"

TEST_SUITE_BEGIN("dense");

TEST_CASE("new vectors and matrices have the shape, type, device and content asked for") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (Index n : {0, 1, 1000}) {
      const Vector ones = Vector::ones(n, dtype, device);
      CHECK(ones.size() == n);
      CHECK(ones.dtype() == dtype);
      CHECK(ones.device() == device);
      CHECK_CLOSE(ones, Values(n, 1), 0);
      CHECK_CLOSE(Vector(n, dtype, device), Values(n), 0);
      CHECK(Vector::empty(n, dtype, device).size() == n);
      for (Layout layout : {Layout::row_major, Layout::column_major}) {
        const Dense zeros(n, 3, dtype, device, layout);
        CHECK(zeros.rows() == n);
        CHECK(zeros.cols() == 3);
        CHECK(zeros.layout() == layout);
        CHECK_CLOSE(zeros, Values(3 * n), 0);
        CHECK(Dense::empty(3, n, dtype, device, layout).cols() == n);
      }
    }
  });
  CHECK(Vector().size() == 0);
  CHECK(Dense().rows() == 0);
  CHECK_CLOSE(Vector({1.5, -2}), {1.5, -2}, 0);
}

TEST_CASE("the layout decides the order in memory, and conversions keep it") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Placed source(2, 3, {1, 2, 3, 4, 5, 6}, Placement::scattered, dtype, device);
    for (Layout layout : {Layout::row_major, Layout::column_major}) {
      const Dense dense(source, layout);
      CHECK(dense.device() == device);
      CHECK(dense.dtype() == dtype);
      const Dense host = dense.astype(Dtype::complex128).to("cpu");
      const std::span<const Scalar> stored = host.span<Scalar>();
      CHECK_CLOSE(Values(stored.begin(), stored.end()),
                  layout == Layout::row_major ? Values{1, 2, 3, 4, 5, 6} : Values{1, 4, 2, 5, 3, 6},
                  0);
    }
  });
}

TEST_CASE("copies are deep, and a move leaves an empty object") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Vector original = make_vector({1, 2}, dtype, device);
    const Vector constructed = original;
    Vector assigned;
    assigned = original;
    const Vector same_device = original.to(device);
    const Vector same_dtype = original.astype(dtype);
    scal(2, original);
    for (ConstView other : {constructed.view(), std::as_const(assigned).view(), same_device.view(),
                            same_dtype.view()}) {
      CHECK_CLOSE(other, {1, 2}, 0);
    }
    const Vector moved = std::move(original);
    CHECK_CLOSE(moved, {2, 4}, 0);
    CHECK(original.size() == 0);  // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  });
}

TEST_CASE("integers become float64") {
  const Vector vector(Indices{1, -2});
  CHECK(vector.dtype() == Dtype::float64);
  CHECK_CLOSE(vector, {1, -2}, 0);
}

TEST_CASE("span gives host memory of the right type only") {
  Vector vector(2, Dtype::float32);
  vector.span<float>()[1] = 5;
  CHECK_CLOSE(vector, {0, 5}, 0);
  CHECK_ERROR(TypeError, vector.span<double>(), "float32", "float64");
  on_gpu([&](Device gpu) { CHECK_ERROR(ValueError, vector.to(gpu).span<float>(), gpu.name()); });
}

TEST_CASE("impossible dense objects are refused") {
  CHECK_ERROR(ValueError, Vector(-1), "-1");
  CHECK_ERROR(ValueError, Dense(2, -5), "-5");
  CHECK_ERROR(TypeError, Vector(2, Dtype::int32), "int32");
  CHECK_ERROR(ValueError, Vector(Dense(3, 2)), "vector", "3 x 2");
  CHECK_ERROR(TypeError, Vector(2, Dtype::complex64).astype(Dtype::float64), "complex64");
  // The number of elements is 2^64, which wraps to zero.
  CHECK_ERROR(Error, Dense(Index{1} << 32, Index{1} << 32), "4294967296");
}

TEST_SUITE_END();
