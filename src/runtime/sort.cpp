#include <cstring>
#include <sparsa/sort.hpp>

#include "core/message.hpp"
#include "core/poll.hpp"
#include "dense/views.hpp"
#include "device/backend.hpp"
#include "device/cpu/radix.hpp"
#include "device/kernels/elementwise.hpp"
#include "device/kernels/keys.hpp"
#include "device/launch.hpp"
#include "device/portable_sort.hpp"
#include "device/primitives.hpp"

namespace sparsa {
namespace detail {
namespace {

using kernels::KeyRanking;

/// Values are only moved, so their size is all that matters. Bytes may stand for any type.
struct Pairs {
  char* keys;
  char* values;
};

template <int ValueBytes>
void sort_by_digit(Pairs from, Pairs to, Index count, KeyRanking ranking, int shift, int bits) {
  radix_pass(
      count, bits,
      [=](Index i) {
        std::uint32_t key = 0;
        std::memcpy(&key, from.keys + 4 * i, 4);
        return ranking.rank(key) >> shift;
      },
      [=](Index i, Index target) {
        std::memcpy(to.keys + 4 * target, from.keys + 4 * i, 4);
        if constexpr (ValueBytes > 0) {
          std::memcpy(to.values + ValueBytes * target, from.values + ValueBytes * i, ValueBytes);
        }
      });
}

/// Only the last of three passes writes the caller's arrays, so an interruption loses nothing.
template <int ValueBytes>
void sort_on_host(Pairs given, Index count, KeyRanking ranking) {
  constexpr int bits = 11;
  const Buffer keys = with_pages(Buffer(Device(), 2 * count, 4));
  const Buffer values = with_pages(Buffer(Device(), 2 * count, ValueBytes));
  const Pairs first{keys.as<char>(), values.as<char>()};
  const Pairs second{first.keys + 4 * count, first.values + ValueBytes * count};
  sort_by_digit<ValueBytes>(given, first, count, ranking, 0, bits);
  sort_by_digit<ValueBytes>(first, second, count, ranking, bits, bits);
  const Uninterrupted whole;
  sort_by_digit<ValueBytes>(second, given, count, ranking, 2 * bits, bits);
}

template <class T>
Buffer gathered_as(ConstView from, const Buffer& positions) {
  Buffer to = Buffer::of<T>(from.device, from.rows);
  map(from.device, from.rows,
      kernels::Gather<T>{static_cast<const T*>(from.data), positions.as<Index>(), to.as<T>()});
  return to;
}

Buffer gathered(ConstView from, const Buffer& positions) {
  if (size_of(from.dtype) == 4) return gathered_as<int>(from, positions);
  if (size_of(from.dtype) == 8) return gathered_as<Index>(from, positions);
  return gathered_as<kernels::Complex<double>>(from, positions);
}

/// Sorts ranks with their positions, and then fetches the keys and the values.
void sort_by_positions(View keys, View values, KeyRanking ranking) {
  const Device device = keys.device;
  const Buffer ranks = Buffer::of<std::uint32_t>(device, keys.rows);
  map(device, keys.rows,
      kernels::RankKeys{ranking, static_cast<const std::uint32_t*>(keys.data),
                        ranks.as<std::uint32_t>()});
  const Buffer positions = sort_pairs(ranks, {}, keys.rows, Index{1} << 32).values;
  const Buffer new_keys = gathered(keys, positions);
  const Buffer new_values = values.data != nullptr ? gathered(values, positions) : Buffer();
  const Uninterrupted whole;
  copy_bytes(keys.data, device, new_keys.as(), device, new_keys.bytes());
  if (new_values) copy_bytes(values.data, device, new_values.as(), device, new_values.bytes());
}

/// For arrays without gaps. `values.data` may be null.
void sort_packed(View keys, View values, KeyRanking ranking) {
  const auto value_bytes = values.data != nullptr ? static_cast<int>(size_of(values.dtype)) : 0;
  if (value_bytes > 8 || (!keys.device.is_cpu() && value_bytes > 0 && keys.rows > UINT32_MAX)) {
    return sort_by_positions(keys, values, ranking);
  }
  if (!keys.device.is_cpu()) {
    const sparsa_sort_call call{keys.data, values.data, keys.rows, value_bytes, &ranking};
    const sparsa_backend_sorting* sorting = backend(keys.device).sorting;
    if (sorting == nullptr) return portable_sort::sort(keys.device, call);
    return check_backend(keys.device, sorting->sort(keys.device.index(), &call));
  }
  const Pairs given{static_cast<char*>(keys.data), static_cast<char*>(values.data)};
  if (value_bytes == 0) return sort_on_host<0>(given, keys.rows, ranking);
  if (value_bytes == 4) return sort_on_host<4>(given, keys.rows, ranking);
  sort_on_host<8>(given, keys.rows, ranking);
}

/// A strided copy of floats would change their signalling NaNs. Complex numbers are two columns.
View as_integers(View view) {
  const Index parts = is_complex(view.dtype) ? 2 : 1;
  const Dtype dtype = size_of(view.dtype) / parts == 4 ? Dtype::int32 : Dtype::int64;
  return {view.data, dtype, view.device, view.rows, parts, parts * view.row_stride, 1};
}

KeyRanking checked_ranking(View keys, SortOrder order) {
  check_output(keys, "keys");
  check_vector(keys, "keys", keys.rows);
  if (size_of(keys.dtype) != 4) {
    fail<TypeError>("keys must be uint32, int32 or float32, not ", name_of(keys.dtype));
  }
  if (order != SortOrder::ascending && order != SortOrder::descending) {
    fail("order is neither ascending nor descending");
  }
  return KeyRanking::of(keys.dtype == Dtype::float32, keys.dtype != Dtype::uint32,
                        order == SortOrder::descending);
}

/// Whether two vectors may share a byte. The columns of one matrix do not.
bool may_collide(ConstView a, ConstView b) {
  if (!overlaps(a, b)) return false;
  const Index step = std::abs(a.row_stride) * size_of(a.dtype);
  if (step == 0 || step != std::abs(b.row_stride) * size_of(b.dtype)) return true;
  const Index apart = static_cast<const char*>(b.data) - static_cast<const char*>(a.data);
  const Index phase = (apart % step + step) % step;
  return phase < size_of(a.dtype) || step - phase < size_of(b.dtype);
}

}  // namespace
}  // namespace detail

void sort(View keys, SortOrder order) {
  const kernels::KeyRanking ranking = detail::checked_ranking(keys, order);
  if (keys.rows < 2) return;
  const detail::StagedOutput staged(detail::as_integers(keys), detail::is_packed(keys), true);
  detail::sort_packed(staged.view(), {}, ranking);
  const detail::Uninterrupted whole;
  staged.commit();
}

void sort(View keys, View values, SortOrder order) {
  using namespace detail;
  const KeyRanking ranking = checked_ranking(keys, order);
  check_output(values, "values");
  check_vector(values, "values", keys.rows);
  if (values.device != keys.device) {
    fail("values is on ", values.device.name(), " but keys is on ", keys.device.name(),
         "; they must be on one device");
  }
  if (may_collide(keys, values)) fail("keys and values overlap in memory");
  if (keys.rows < 2) return;

  const bool in_place = is_packed(keys) && is_packed(values) && is_vendor_aligned(values);
  const StagedOutput staged_keys(as_integers(keys), in_place, true);
  const StagedOutput staged_values(as_integers(values), in_place, true);
  const View packed(staged_values.view().data, values.dtype, values.device, values.rows);
  sort_packed(staged_keys.view(), packed, ranking);
  const Uninterrupted whole;
  staged_keys.commit();
  staged_values.commit();
}

}  // namespace sparsa
