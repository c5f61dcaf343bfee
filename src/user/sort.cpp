#include <cstring>
#include <sparsa/sort.hpp>

#include "device/backend.hpp"
#include "device/launch.hpp"
#include "device/message.hpp"
#include "device/poll.hpp"
#include "device/radix.hpp"
#include "kernels/dense.hpp"
#include "kernels/keys.hpp"
#include "matrix/views.hpp"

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

/// For arrays without gaps, and values of at most 8 bytes. `values.data` may be null.
void sort_packed(View keys, View values, KeyRanking ranking) {
  const auto value_bytes = values.data != nullptr ? static_cast<int>(size_of(values.dtype)) : 0;
  if (!keys.device.is_cpu()) {
    const sparsa_sort_call call{keys.data, values.data, keys.rows, value_bytes, &ranking};
    return check_backend(backend().sort(keys.device.index(), &call));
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

/// Sorts positions with the keys, and then fetches the values.
void sort_wide(View keys, View values, KeyRanking ranking) {
  using Wide = kernels::Complex<double>;
  const Device device = keys.device;
  const Block positions(device, Dtype::int64, keys.rows);
  const Block sorted(device, Dtype::int64, keys.rows, 2);
  map(device, keys.rows, kernels::Sequence{positions.as<Index>()});
  sort_packed(keys, positions, ranking);
  map(device, keys.rows,
      kernels::Gather<Wide>{static_cast<const Wide*>(values.data), positions.as<Index>(),
                            sorted.as<Wide>()});
  copy_unchecked(sorted, values);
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

  // Wide values move after their keys, and an interruption must not come between.
  const bool wide = size_of(values.dtype) > 8;
  const bool in_place = !wide && is_packed(keys) && is_packed(values) && is_vendor_aligned(values);
  const StagedOutput staged_keys(as_integers(keys), in_place, true);
  const StagedOutput staged_values(as_integers(values), in_place, true);
  if (wide) {
    sort_wide(staged_keys.view(), staged_values.view(), ranking);
  } else {
    const View packed(staged_values.view().data, values.dtype, values.device, values.rows);
    sort_packed(staged_keys.view(), packed, ranking);
  }
  const Uninterrupted whole;
  staged_keys.commit();
  staged_values.commit();
}

}  // namespace sparsa
