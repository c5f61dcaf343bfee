// sparsa::sort beside CUB's, which is given its second arrays and its scratch beforehand.
#include "gpu/cub/sort.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <iostream>
#include <random>
#include <sparsa/buffer.hpp>
#include <sparsa/dense.hpp>
#include <sparsa/sort.hpp>

#include "support/harness.hpp"

namespace {

using namespace sparsa;
using Words = std::vector<std::uint32_t>;

struct Case {
  const char* name;
  Dtype key_type;
  /// Words in a value.
  Index width;
  SortOrder order;
  int (*baseline)(const bench::cub::Arrays&, void*, std::size_t&);
};

constexpr std::array cases{
    Case{"uint32", Dtype::uint32, 0, SortOrder::ascending, bench::cub::sort_unsigned},
    Case{"float32, descending", Dtype::float32, 0, SortOrder::descending,
         bench::cub::sort_floats_descending},
    Case{"int32 with int32", Dtype::int32, 1, SortOrder::ascending,
         bench::cub::sort_ints_with_ints},
    Case{"float32 with int64", Dtype::float32, 2, SortOrder::ascending,
         bench::cub::sort_floats_with_longs}};

/// Random bits, but no NaN, which CUB orders by its sign.
Buffer random_words(Index count, Device device) {
  std::mt19937 random(1);
  Words words(count);
  for (auto& word : words) {
    do word = random();
    while (std::isnan(std::bit_cast<float>(word)));
  }
  return {words, device};
}

/// Adds a row, and returns whether the two results have the same bits.
bool measure(const Case& sorted, Index count, const Buffer& words, bench::Table& table) {
  const Device device = words.device();
  const Index size = count * (1 + sorted.width);
  // Each holds the keys and then the values.
  Buffer ours(size, Dtype::uint32, device);
  std::array theirs{ours.to(device), ours.to(device)};
  const auto values_in = [&](Buffer& pairs) { return pairs.data<std::uint32_t>() + count; };
  const View keys(ours.view().data, sorted.key_type, device, count);
  const View values(values_in(ours), sorted.width == 1 ? Dtype::int32 : Dtype::int64, device,
                    count);
  const bench::cub::Arrays arrays{{theirs[0].view().data, theirs[1].view().data},
                                  {values_in(theirs[0]), values_in(theirs[1])},
                                  static_cast<int>(count)};
  std::size_t bytes = 0;
  int result = sorted.baseline(arrays, nullptr, bytes);
  Buffer scratch(static_cast<Index>(bytes) / 4 + 1, Dtype::int32, device);

  const auto timed = [&](Buffer& pairs, const std::function<void()>& work) {
    copy({words.view().data, Dtype::uint32, device, size}, pairs);
    return 1e6 * bench::seconds(device, work);
  };
  std::vector<double> our_times;
  std::vector<double> their_times;
  for (int round = 0; round < (count > 10'000'000 ? 21 : 201); ++round) {
    our_times.push_back(timed(ours, [&] {
      sorted.width == 0 ? sort(keys, sorted.order) : sort(keys, values, sorted.order);
    }));
    their_times.push_back(
        timed(theirs[0], [&] { result = sorted.baseline(arrays, scratch.view().data, bytes); }));
  }
  const double our_time = bench::median(our_times);
  const double their_time = bench::median(their_times);
  table.add(sorted.name, {static_cast<double>(count), our_time, their_time, our_time / their_time});
  return to_std_vector<std::uint32_t>(ours) == to_std_vector<std::uint32_t>(theirs[result]);
}

}  // namespace

int main() {
  constexpr std::array<Index, 4> counts{1'000, 100'000, 4'000'000, 64'000'000};
  const Device device("cuda");
  const Buffer words = random_words(3 * counts.back(), device);
  bench::Table table("Sorting random keys, in microseconds, " + device.description(),
                     {{"Keys", "%.0f"}, {"sparsa"}, {"CUB"}, {"Ratio", "%.2f"}});
  bool agree = true;
  for (const Case& sorted : cases) {
    for (const Index count : counts) agree = measure(sorted, count, words, table) && agree;
  }
  if (!agree) std::cerr << "a result differs from CUB's, so the times are void\n";
  return agree ? 0 : 1;
}
