// CUB's radix sort, compiled for each width of value. CUB would compile it again for each
// type of key and each direction, and would part NaNs by their sign; so it is given a key type of
// ours, whose digits are those of a KeyRanking.
#include <cub/device/device_radix_sort.cuh>

#include "kernels/keys.hpp"
#include "memory.hpp"
#include "primitives.hpp"

namespace sparsa::cuda {

struct SortKey {
  std::uint32_t bits;
};

/// What CUB calls a decomposer. It is handed on to the traits below.
struct SortRule {
  kernels::KeyRanking ranking;
  __host__ __device__ ::cuda::std::tuple<std::uint32_t&> operator()(SortKey& key) const {
    return {key.bits};
  }
};

struct RankDigit {
  kernels::KeyRanking ranking;
  int shift;
  std::uint32_t mask;
  __device__ std::uint32_t Digit(std::uint32_t bits) const {
    return ranking.rank(bits) >> shift & mask;
  }
};

/// Keys travel as they are, since a rank cannot be turned back into its key.
struct KeepBits {
  static __device__ std::uint32_t to_bit_ordered(SortRule, std::uint32_t bits) { return bits; }
  static __device__ std::uint32_t from_bit_ordered(SortRule, std::uint32_t bits) { return bits; }
};

}  // namespace sparsa::cuda

template <>
struct cub::detail::radix::traits_t<sparsa::cuda::SortKey, false> {
  using Rule = sparsa::cuda::SortRule;
  using bit_ordered_type = std::uint32_t;
  using bit_ordered_conversion_policy = sparsa::cuda::KeepBits;
  /// Only CUB's own descending sort needs this and the least key.
  using bit_ordered_inversion_policy = void;
  template <class, class>
  using digit_extractor_t = sparsa::cuda::RankDigit;

  static __device__ std::uint32_t min_raw_binary_key(Rule) { return 0; }
  static __device__ std::uint32_t max_raw_binary_key(Rule rule) { return rule.ranking.last; }
  template <class>
  static __device__ sparsa::cuda::RankDigit digit_extractor(int shift, int bits, Rule rule) {
    return {rule.ranking, shift, (1U << bits) - 1};
  }
};

namespace sparsa::cuda {
namespace {

constexpr int key_bits = 32;

std::size_t aligned(std::size_t bytes) { return (bytes + 255) / 256 * 256; }

/// With values and a 64-bit count, the main kernel needs so many registers that only one block fits
/// on a multiprocessor, and it takes up to half as long again.
template <class Value, class Sort>
cudaError_t with_narrowest(std::int64_t count, Sort sort) {
  if constexpr (!std::is_same_v<Value, cub::NullType>) {
    if (count <= kernels::largest_int) return sort(static_cast<int>(count));
  }
  return sort(count);
}

template <class Value>
void sort_in_place(int device, const sparsa_sort_call& call) {
  constexpr bool has_values = !std::is_same_v<Value, cub::NullType>;
  const SortRule rule{*static_cast<const kernels::KeyRanking*>(call.ranking)};
  cub::DoubleBuffer<SortKey> keys(static_cast<SortKey*>(call.keys), nullptr);
  cub::DoubleBuffer<Value> values(static_cast<Value*>(call.values), nullptr);
  std::size_t scratch_bytes = 0;
  const auto run = [&](void* scratch) {
    const auto sort = [&](auto count) {
      return cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, values, count, rule, 0,
                                             key_bits, stream());
    };
    check(with_narrowest<Value>(call.count, sort), "sorting");
  };
  run(nullptr);
  // With no room to work in, one block holds all the items before it writes any.
  if (scratch_bytes <= 1) {
    keys.d_buffers[1] = keys.Current();
    values.d_buffers[1] = values.Current();
    return run(call.keys);
  }

  const std::size_t key_bytes = call.count * sizeof(SortKey);
  const std::size_t value_bytes = has_values ? call.count * sizeof(Value) : 0;
  const Workspace workspace(device, aligned(key_bytes) + aligned(value_bytes) + scratch_bytes);
  char* const spare = static_cast<char*>(workspace.get());
  keys.d_buffers[1] = reinterpret_cast<SortKey*>(spare);
  values.d_buffers[1] = reinterpret_cast<Value*>(spare + aligned(key_bytes));
  run(spare + aligned(key_bytes) + aligned(value_bytes));

  if (keys.selector == 0) return;
  copy(call.keys, device, keys.Current(), device, key_bytes);
  if (has_values) copy(call.values, device, values.Current(), device, value_bytes);
}

}  // namespace

void sort(int device, const sparsa_sort_call* call) {
  const OnDevice on(device);
  if (call->values == nullptr) return sort_in_place<cub::NullType>(device, *call);
  if (call->value_bytes == 4) return sort_in_place<std::int32_t>(device, *call);
  sort_in_place<std::int64_t>(device, *call);
}

void sort_pairs(int device, const std::int32_t* keys, const std::int64_t* values,
                std::int32_t* sorted_keys, std::int64_t* sorted_values, std::int64_t count,
                int bits) {
  const SortRule rule{kernels::KeyRanking::of(false, false, false)};
  run_with_workspace(device, "sorting", [&](void* workspace, std::size_t& bytes) {
    return with_narrowest<std::int64_t>(count, [&](auto narrowest) {
      return cub::DeviceRadixSort::SortPairs(workspace, bytes,
                                             reinterpret_cast<const SortKey*>(keys),
                                             reinterpret_cast<SortKey*>(sorted_keys), values,
                                             sorted_values, narrowest, rule, 0, bits, stream());
    });
  });
}

}  // namespace sparsa::cuda
