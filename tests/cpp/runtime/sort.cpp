// sort against std::stable_sort, bit for bit, and the type of its unsigned keys.
#include <bit>
#include <numeric>
#include <random>

#include "cpp/common.hpp"

TEST_SUITE_BEGIN("sort");

namespace {

constexpr std::array key_types{Dtype::uint32, Dtype::int32, Dtype::float32};
constexpr std::array orders{SortOrder::ascending, SortOrder::descending};

// Half of them are the extremes of each type: zeros, subnormals, infinities and NaNs of both signs.
Words random_words(Index count) {
  const Words edges{0, 1, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff};
  std::mt19937 random(count);
  Words words(count);
  for (auto& word : words) {
    word = random() % 2 == 0 ? random() : edges[random() % edges.size()] | random() % 2 << 31;
  }
  return words;
}

bool precedes(std::uint32_t a, std::uint32_t b, Dtype dtype) {
  if (dtype == Dtype::uint32) return a < b;
  if (dtype == Dtype::int32) return static_cast<std::int32_t>(a) < static_cast<std::int32_t>(b);
  const auto x = std::bit_cast<float>(a);
  const auto y = std::bit_cast<float>(b);
  return x < y || (std::isnan(y) && !std::isnan(x));
}

Indices stable_order(const Words& keys, Dtype dtype, SortOrder order) {
  Indices positions(keys.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::stable_sort(positions.begin(), positions.end(), [&, words = keys.data()](Index i, Index j) {
    if (order == SortOrder::descending) std::swap(i, j);
    return precedes(words[i], words[j], dtype);
  });
  return positions;
}

// Element i is `width` words from word `first + i * step` on.
struct Places {
  Index first;
  Index step;
  Index width;

  View in(Buffer& words, Dtype dtype, Index count) const {
    return {words.data<std::uint32_t>() + first, dtype, words.device(), count, step / width};
  }
  void permute(Words& words, const Indices& positions) const {
    const Words before = words;
    for (Index i = 0; i < std::ssize(positions); ++i) {
      std::copy_n(&before[first + positions[i] * step], width, &words[first + i * step]);
    }
  }
};

}  // namespace

TEST_CASE("sort agrees with std::stable_sort for every key, order and width of value") {
  on_each_device([](Device device) {
    for (const Index count : {0, 1, 2, 300, 1792, 4864, 4865, 70001}) {
      const Words keys = random_words(count);
      for (const Dtype dtype : key_types) {
        for (const SortOrder order : orders) {
          if (count > 50000 && dtype != Dtype::float32) continue;
          INFO(count, " keys of ", name_of(dtype), ", order ", static_cast<int>(order));
          const Indices positions = stable_order(keys, dtype, order);
          Words expected = keys;
          Places{0, 1, 1}.permute(expected, positions);
          for (const Index width : {0, 1, 2, 4}) {
            const std::array value_types{Dtype::float32, Dtype::int64, Dtype::complex128};
            const Places places{0, width, width};
            Words values = random_words(count * width + 1);
            Buffer key_words(keys, device);
            Buffer value_words(values, device);
            const View key_view = Places{0, 1, 1}.in(key_words, dtype, count);
            if (width == 0) {
              sort(key_view, order);
            } else {
              sort(key_view, places.in(value_words, value_types[width / 2], count), order);
              places.permute(values, positions);
            }
            CHECK((to_std_vector<std::uint32_t>(key_words) == expected));
            CHECK((to_std_vector<std::uint32_t>(value_words) == values));
          }
        }
      }
    }
  });
}

TEST_CASE("a long sort on a GPU looks for NaNs first, and agrees with the CPU's") {
  on_gpu([](Device device) {
    Words words = random_words(9'000'001);
    for (const bool with_nans : {true, false}) {
      for (auto& word : words)
        word = with_nans || !std::isnan(std::bit_cast<float>(word)) ? word : 0;
      for (const SortOrder order : orders) {
        std::array copies{Buffer(words, Device()), Buffer(words, device)};
        for (Buffer& keys : copies)
          sort(Places{0, 1, 1}.in(keys, Dtype::float32, keys.size()), order);
        CHECK((to_std_vector<std::uint32_t>(copies[0]) == to_std_vector<std::uint32_t>(copies[1])));
      }
    }
  });
}

TEST_CASE("sort takes any strides and alignment, and writes nothing between the elements") {
  constexpr Index count = 100;
  struct Case {
    Places keys, values;
    Dtype value_type;
  };
  on_each_device([](Device device) {
    for (const auto& [keys, values, value_type] :
         {Case{{0, 2, 1}, {1, 2, 1}, Dtype::float32},
          Case{{count - 1, -1, 1}, {4 * count, -2, 2}, Dtype::float64},
          Case{{1, 1, 1}, {count + 1, 2, 2}, Dtype::complex64},
          Case{{1, 8, 1}, {2, 8, 4}, Dtype::complex128}}) {
      INFO(name_of(value_type));
      Words words = random_words(8 * count);
      Buffer memory(words, device);
      Words key_words(count);
      for (Index i = 0; i < count; ++i) key_words[i] = words[keys.first + i * keys.step];
      const Indices positions = stable_order(key_words, Dtype::float32, SortOrder::ascending);

      Buffer alone = memory.to(device);
      sort(keys.in(alone, Dtype::float32, count));
      keys.permute(words, positions);
      CHECK((to_std_vector<std::uint32_t>(alone) == words));

      sort(keys.in(memory, Dtype::float32, count), values.in(memory, value_type, count));
      values.permute(words, positions);
      CHECK((to_std_vector<std::uint32_t>(memory) == words));
    }
  });
}

TEST_CASE("sort refuses bad arguments and changes nothing") {
  on_each_device([](Device device) {
    const Words given{3, 1, 2, 0};
    Buffer keys(given, device);
    Buffer wide(4, Dtype::int64, device);
    Buffer few(3, Dtype::int32, device);
    const View square(keys.view().data, Dtype::uint32, device, 2, 2, 2, 1);
    CHECK_ERROR(TypeError, sort(wide), "keys", "int64");
    CHECK_ERROR(ValueError, sort(square), "keys", "vector");
    CHECK_ERROR(ValueError, sort(View(nullptr, Dtype::int32, device, 4)), "keys", "null");
    CHECK_ERROR(ValueError, sort(keys, static_cast<SortOrder>(2)), "order");
    CHECK_ERROR(ValueError, sort(keys, few), "values", "4 elements");
    CHECK_ERROR(ValueError, sort(keys, keys), "overlap");
    Words on_host(4);
    if (!device.is_cpu()) CHECK_ERROR(ValueError, sort(keys, on_host), "values is on cpu");
    CHECK(to_std_vector<std::uint32_t>(keys) == given);
  });
}

TEST_CASE("uint32 converts to what holds it, and is refused elsewhere") {
  on_each_device([](Device device) {
    const Words given{0, 4294967295U, 2147483648U, 7};
    const Buffer words(given, device);
    const ConstView transposed(words.view().data, Dtype::uint32, device, 2, 2, 1, 2);
    CHECK(to_std_vector<Index>(words) == Indices{0, 4294967295, 2147483648, 7});
    CHECK(to_std_vector<double>(transposed) == Reals{0, 2147483648, 4294967295, 7});
    CHECK(to_std_vector<std::uint32_t>(transposed) == Words{0, 2147483648U, 4294967295U, 7});
    CHECK(to_std_vector<double>(Vector(words)) == Reals{0, 4294967295, 2147483648, 7});
    CHECK_ERROR(TypeError, to_std_vector<std::int32_t>(words), "uint32", "to int32");
    for (const Dtype dtype : {Dtype::int32, Dtype::int64, Dtype::float32}) {
      CHECK_ERROR(TypeError, to_std_vector<std::uint32_t>(Buffer(2, dtype, device)), "to uint32");
    }
    CHECK_ERROR(TypeError, Vector(2, Dtype::uint32, device), "uint32");
    CHECK_ERROR(TypeError, nrm2(words), "uint32");

    const Buffer indices(Indices{0, 1, 2, 3}, device);
    CHECK(to_std_vector<double>(Coo(4, 4, words, indices, indices).values())[1] == 4294967295);
    CHECK_ERROR(TypeError, Coo(4, 4, indices, words, indices), "row_indices", "not uint32");

    const ScratchFolder folder;
    write(folder / "words.mtx", words);
    CHECK(to_std_vector<double>(read_dense(folder / "words.mtx"))[1] == 4294967295);
  });
}
