#include "device/primitives.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "device/backend.hpp"
#include "device/cpu/radix.hpp"
#include "device/kernels/elementwise.hpp"
#include "device/launch.hpp"
#include "device/portable_sort.hpp"

namespace sparsa::detail {
namespace {

/// One run of items for each thread, or one in all if they are few.
struct Parts {
  Index items;
  Index count = part_count(items);
  Index begin(Index part) const { return items / count * part; }
  Index end(Index part) const { return part + 1 == count ? items : begin(part + 1); }
};

void scan_on_host(Index* numbers, Index count) {
  const Parts parts{count};
  std::vector<Index> starts(parts.count);
  parallel_for(parts.count - 1, [&](Index part) {
    starts[part + 1] = std::reduce(numbers + parts.begin(part), numbers + parts.end(part));
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  parallel_for(parts.count, [&](Index part) {
    Index sum = starts[part];
    for (Index i = parts.begin(part), end = parts.end(part); i < end; ++i) {
      sum += std::exchange(numbers[i], sum);
    }
    if (part + 1 == parts.count) numbers[count] = sum;
  });
}

SortedPairs allocate_pairs(Device device, Index count) {
  SortedPairs pairs{Buffer::of<int>(device, count), Buffer::of<Index>(device, count)};
  return device.is_cpu() ? SortedPairs{with_pages(pairs.keys), with_pages(pairs.values)} : pairs;
}

void sort_by_digit(const SortedPairs& from, const SortedPairs& to, Index count, int shift,
                   int bits) {
  const int* keys = from.keys.as<int>();
  const Index* values = from.values.as<Index>();
  int* sorted_keys = to.keys.as<int>();
  auto* sorted_values = to.values.as<Index>();
  radix_pass(
      count, bits, [=](Index i) { return keys[i] >> shift; },
      [=](Index i, Index target) {
        sorted_keys[target] = keys[i];
        sorted_values[target] = values != nullptr ? values[i] : i;
      });
}

SortedPairs sort_on_host(const SortedPairs& given, Index count, int bits) {
  // Wider digits pay only while the threads' tables of them stay small beside the items.
  const auto affordable = static_cast<std::uint64_t>(count / part_count(count) / 8);
  const int widest_digit = std::clamp(static_cast<int>(std::bit_width(affordable)), 12, 17);
  const int passes = (bits + widest_digit - 1) / widest_digit;
  const int digit_bits = (bits + passes - 1) / passes;
  SortedPairs sorted = allocate_pairs(Device(), count);
  sort_by_digit(given, sorted, count, 0, digit_bits);
  SortedPairs spare = passes > 1 ? allocate_pairs(Device(), count) : SortedPairs{};
  for (int pass = 1; pass < passes; ++pass) {
    sort_by_digit(sorted, spare, count, pass * digit_bits, digit_bits);
    std::swap(sorted, spare);
  }
  return sorted;
}

}  // namespace

void queue_scan(const Buffer& counts, Index count) {
  const Device device = counts.device();
  auto* numbers = counts.as<Index>();
  if (device.is_cpu()) return scan_on_host(numbers, count);
  check_backend(device, backend(device).fill(device.index(), numbers + count, 0, sizeof(Index)));
  const sparsa_backend_sorting* sorting = backend(device).sorting;
  if (sorting == nullptr) return portable_sort::scan(device, numbers, count + 1);
  check_backend(device, sorting->scan(device.index(), numbers, count + 1));
}

Index scan(const Buffer& counts, Index count) {
  queue_scan(counts, count);
  return fetch(counts.as<Index>() + count, counts.device());
}

SortedPairs sort_pairs(const Buffer& keys, const Buffer& values, Index count, Index limit) {
  const Device device = keys.device();
  const auto highest = static_cast<std::uint64_t>(std::max<Index>(limit - 1, 1));
  const auto bits = static_cast<int>(std::bit_width(highest));
  if (device.is_cpu()) return sort_on_host({keys, values}, count, bits);

  SortedPairs sorted = allocate_pairs(device, count);
  if (count == 0) return sorted;
  const Buffer carried = values ? values : Buffer::of<Index>(device, count);
  if (!values) map(device, count, kernels::Sequence{carried.as<Index>()});
  const auto run = [&](auto sort, auto where) {
    return sort(where, keys.as<int>(), carried.as<Index>(), sorted.keys.as<int>(),
                sorted.values.as<Index>(), count, bits);
  };
  if (const sparsa_backend_sorting* sorting = backend(device).sorting) {
    check_backend(device, run(sorting->sort_pairs, device.index()));
  } else {
    run(portable_sort::sort_pairs, device);
  }
  return sorted;
}

}  // namespace sparsa::detail
