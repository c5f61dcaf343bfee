#include "device/portable_sort.hpp"

#include "core/poll.hpp"
#include "device/kernels/sorting.hpp"
#include "device/launch.hpp"

namespace sparsa::detail::portable_sort {
namespace {

using kernels::DigitPass;

/// The sums of the chunks, those of their chunks, and so on.
Index room_to_scan(Index count) {
  const Index chunks = pieces_of(count, kernels::scan_chunk);
  return chunks > 1 ? chunks + room_to_scan(chunks) : 0;
}

void scan_with(Device device, Index* numbers, Index count, Index* room) {
  const Extent chunks{.rows = pieces_of(count, kernels::scan_chunk), .cost = kernels::scan_chunk};
  if (chunks.rows > 1) {
    teams(device, chunks, kernels::SumChunks{numbers, count, room});
    scan_with(device, room, chunks.rows, room + chunks.rows);
  }
  teams(device, chunks, kernels::ScanChunks{numbers, count, chunks.rows > 1 ? room : nullptr});
}

/// It takes all its memory first, so that a sort in place cannot fail half done.
template <class V>
class RadixSort {
 public:
  struct Pairs {
    std::uint32_t* keys;
    V* values;
  };

  RadixSort(Device device, Index count, bool has_values)
      : device_(device),
        count_(count),
        tiles_(pieces_of(count, DigitPass::tile)),
        places_(Buffer::of<Index>(device, places() + room_to_scan(places()))),
        keys_(Buffer::of<std::uint32_t>(device, count)),
        values_(has_values ? Buffer::of<V>(device, count) : Buffer()) {}

  /// `from` may be `to` for an even number of passes.
  void run(kernels::KeyRanking ranking, int passes, Pairs from, Pairs to) const {
    const Pairs spare{keys_.as<std::uint32_t>(), values_.as<V>()};
    const Extent extent{.rows = tiles_, .cost = DigitPass::tile};
    for (int done = 0; done < passes; ++done) {
      const Pairs next = (passes - done) % 2 == 1 ? to : spare;
      const DigitPass pass{ranking, done * DigitPass::bits, from.keys, count_,
                           tiles_,  places_.as<Index>()};
      teams(device_, extent, kernels::CountDigits{pass});
      scan_with(device_, pass.places, places(), pass.places + places());
      teams(device_, extent, kernels::MoveByDigit<V>{pass, from.values, next.keys, next.values});
      from = next;
    }
  }

 private:
  Index places() const { return tiles_ * DigitPass::digits; }

  Device device_;
  Index count_;
  Index tiles_;
  Buffer places_;
  Buffer keys_;
  Buffer values_;
};

template <class V>
void sort_in_place(Device device, const sparsa_sort_call& call) {
  const RadixSort<V> sorter(device, call.count, call.value_bytes > 0);
  const typename RadixSort<V>::Pairs pairs{static_cast<std::uint32_t*>(call.keys),
                                           static_cast<V*>(call.values)};
  const Uninterrupted whole;
  sorter.run(*static_cast<const kernels::KeyRanking*>(call.ranking), 32 / DigitPass::bits, pairs,
             pairs);
}

}  // namespace

void scan(Device device, Index* numbers, Index count) {
  const Index room = room_to_scan(count);
  scan_with(device, numbers, count,
            room > 0 ? Buffer::of<Index>(device, room).as<Index>() : nullptr);
}

void sort_pairs(Device device, const std::int32_t* keys, const Index* values,
                std::int32_t* sorted_keys, Index* sorted_values, Index count, int bits) {
  RadixSort<Index>(device, count, true)
      .run(kernels::KeyRanking::of(false, false, false),
           static_cast<int>(pieces_of(bits, DigitPass::bits)),
           {reinterpret_cast<std::uint32_t*>(const_cast<std::int32_t*>(keys)),
            const_cast<Index*>(values)},
           {reinterpret_cast<std::uint32_t*>(sorted_keys), sorted_values});
}

void sort(Device device, const sparsa_sort_call& call) {
  call.value_bytes == 8 ? sort_in_place<Index>(device, call)
                        : sort_in_place<std::int32_t>(device, call);
}

}  // namespace sparsa::detail::portable_sort
