#include "cpp/common.hpp"

TEST_SUITE_BEGIN("view");

TEST_CASE("a view describes a standard container, its columns and its transpose") {
  std::array<float, 6> array = {0, 1, 2, 3, 4, 5};
  const ConstView whole = array;
  CHECK(whole.data == array.data());
  CHECK(whole.dtype == Dtype::float32);
  CHECK(whole.device.is_cpu());
  CHECK_CLOSE(whole, {0, 1, 2, 3, 4, 5}, 0);

  const View matrix(array.data(), Dtype::float32, Device(), 2, 3, 3, 1);
  CHECK_CLOSE(matrix.columns(1, 2), {1, 2, 4, 5}, 0);
  CHECK_CLOSE(matrix.transposed(), {0, 3, 1, 4, 2, 5}, 0);
  static_assert(!std::is_convertible_v<const Reals&, View>);
}

TEST_CASE("copy goes between any two placements, to and from each device") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const auto& [source, target] :
         {std::pair(device, device), {Device(), device}, {device, Device()}}) {
      for (Index cols : {1, 5}) {
        const Values values = random_values(37 * cols, dtype, 1);
        for (Placement from_placement : all_placements) {
          for (Placement to_placement : all_placements) {
            INFO(cols, " columns, placements ", from_placement, " and ", to_placement);
            const Placed from(37, cols, values, from_placement, dtype, source);
            Placed to(37, cols, Values(values.size()), to_placement, dtype, target);
            copy(from, to);
            CHECK_CLOSE(to.values(), from.values(), 0);
          }
        }
      }
      if (device.is_cpu()) break;
    }
  });
}

TEST_CASE("copy converts between scalar types, but drops no imaginary part") {
  on_each_device_and_dtype([](Device device, Dtype from_dtype) {
    const Values values = random_values(100, from_dtype, 2);
    const Vector from = make_vector(values, from_dtype, device);
    for (Dtype to_dtype : all_dtypes) {
      for (Device target : {device, Device()}) {
        Vector to(100, to_dtype, target);
        if (is_complex(from_dtype) && !is_complex(to_dtype)) {
          CHECK_ERROR(TypeError, copy(from, to), std::string(name_of(from_dtype)),
                      std::string(name_of(to_dtype)));
          CHECK_CLOSE(to, Values(100), 0);
        } else {
          copy(from, to);
          CHECK_CLOSE(to, values, is_single(from_dtype) || is_single(to_dtype) ? 1e-7 : 0);
        }
      }
    }
  });
}

TEST_CASE("integers widen and become scalars, and nothing narrows to them") {
  const std::vector<std::int32_t> narrow = {-3, 0, 7};
  const Indices wide = {-3, 0, 7};
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    for (ConstView integers : {ConstView(narrow), ConstView(wide)}) {
      Vector to(3, dtype, device);
      copy(integers, to);
      CHECK_CLOSE(to, {-3, 0, 7}, 0);
      CHECK_ERROR(TypeError, to_std_vector<Index>(to), "int64");
    }
  });
  CHECK(to_std_vector<Index>(narrow) == wide);
  CHECK_ERROR(TypeError, to_std_vector<std::int32_t>(wide), "int64", "int32");
}

TEST_CASE("a zero stride repeats a source, and is refused in a target") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Vector from = make_vector({1, 2, 3}, dtype, device);
    Vector to(3, dtype, device);
    copy(slice(from, 1, 3, 0), to);
    CHECK_CLOSE(to, {2, 2, 2}, 0);
    CHECK_CLOSE(ConstView(from.view().data, dtype, device, 2, 3, 0, 1), {1, 2, 3, 1, 2, 3}, 0);
    CHECK_ERROR(ValueError, copy(from, slice(to, 0, 3, 0)), "stride");
    CHECK_CLOSE(to, {2, 2, 2}, 0);
  });
}

TEST_CASE("copy reads an overlapping source before it writes") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Index n = 20'000;
    Vector vector = make_vector(random_values(n, dtype, 3), dtype, device);
    Values expected = values_of(vector);
    copy(slice(vector, n - 1, n, -1), vector);
    std::ranges::reverse(expected);
    CHECK_CLOSE(vector, expected, 0);
    copy(slice(vector, 0, n - 1), slice(vector, 1, n - 1));
    std::shift_right(expected.begin(), expected.end(), 1);
    CHECK_CLOSE(vector, expected, 0);

    Dense square = make_dense(2, 2, {1, 2, 3, 4}, dtype, device);
    copy(square.view().transposed(), square);
    CHECK_CLOSE(square, {1, 3, 2, 4}, 0);
  });
}

TEST_CASE("copy refuses views that make no sense") {
  Reals three(3);
  Reals four(4);
  CHECK_ERROR(ValueError, copy(three, four), "3", "4");
  CHECK_ERROR(ValueError, copy(ConstView(nullptr, Dtype::float64, Device(), 3), three), "null");
  const View negative(three.data(), Dtype::float64, Device(), -3);
  CHECK_ERROR(ValueError, copy(negative, negative), "-3");
  CHECK(to_std_vector<double>(ConstView(nullptr, Dtype::float64, Device(), 0)).empty());
}

TEST_SUITE_END();
