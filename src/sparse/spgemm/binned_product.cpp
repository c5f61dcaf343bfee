#include "sparse/spgemm/binned_product.hpp"

#include <algorithm>
#include <vector>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "sparse/spgemm/kernels/product_pattern.hpp"
#include "sparse/spgemm/kernels/product_values.hpp"

namespace sparsa::detail {
namespace {

using namespace kernels;

Extent tiles_of(Index rows) { return {.rows = (rows + short_rows - 1) / short_rows, .cost = 1024}; }

Extent uneven(Index items) { return {.rows = items, .cost = 1024, .uneven = true}; }

/// Calls work.operator()<room>() for one of `short_rooms`.
template <std::size_t Which = 0, class Work>
void with_room(int room, const Work& work) {
  if (room == short_rooms[Which]) return work.template operator()<short_rooms[Which]>();
  if constexpr (Which + 1 < std::size(short_rooms)) with_room<Which + 1>(room, work);
}

/// The rows that tried a bin.
struct Attempt {
  Bin bin;
  Index count;
  /// Null for all rows.
  Buffer rows;
  /// The first two bins keep the columns that they find; the rest find them again.
  Buffer stash = {};
  int stride = 0;

  ColumnSink sink() const { return {stash.as<int>(), nullptr, stride}; }
};

class PatternFinder {
 public:
  PatternFinder(const Pattern& a, const Pattern& b)
      : a_(a),
        b_(b),
        device_(a.device),
        offsets_(Buffer::of<Index>(device_, a.rows + 1)),
        bins_(Buffer::of<Bin>(device_, a.rows)) {
    Attempt attempt{Bin::lane, a.rows, {}};
    room_ = choose_room();
    if (room_ == 0) attempt = long_rows_ = every_row();
    while (attempt.count > 0) attempt = count(attempt);
  }

  PatternPtr finish() {
    const RowCounts counts = scan_rows(offsets_, a_.rows);
    const Index nnz = counts.entries;
    Buffer columns;
    try {
      columns = Buffer::of<int>(device_, nnz);
    } catch (const MemoryError& error) {
      fail<MemoryError>("the product has ", nnz, " entries, which do not fit: ", error.what());
    }
    for (Attempt& attempt : attempts_) {
      if (attempt.stash) {
        const int lanes = attempt.bin != Bin::lane ? 16 : nnz > 12 * a_.rows ? 8 : 4;
        sweep(device_, {.rows = attempt.count, .lanes = lanes, .cost = attempt.stride},
              PlaceColumns{attempt.rows.as<int>(), bins_.as<Bin>(), attempt.bin, attempt.sink(),
                           offsets_.as<Index>(), columns.as<int>()});
        attempt.stash = {};
      } else {
        run(attempt, {nullptr, bins_.as<Bin>(), nullptr, nullptr},
            {columns.as<int>(), offsets_.as<Index>(), 0});
      }
    }
    return make_pattern(a_.rows, b_.cols, counts, offsets_, columns);
  }

  int room() const { return room_; }
  const Buffer& bins() const { return bins_; }
  /// Those whose values a team is to find. Lanes take the short rows only if they share the rows of
  /// B, or have few products, for else their reads crowd one another out of the cache.
  Attempt rows_for_teams() const {
    if (room_ == 0 || a_.nnz >= 4 * b_.rows || mean_products() <= 48) return long_rows_;
    return every_row();
  }

 private:
  double mean_products() const { return a_.mean_row() * b_.mean_row(); }
  Attempt every_row() const { return {Bin::small_table, a_.rows, list_rows(a_.rows, 1)}; }

  Buffer list_rows(Index count, Index step) const {
    Buffer rows = Buffer::of<int>(device_, count);
    map(device_, count, ListRows{static_cast<int>(step), rows.as<int>()});
    return rows;
  }

  /// For short rows, or 0 if none are to be. One lane for each row is slow on a long row, even to
  /// reject it. So this bin is used only for many rows with few products, where a sample of them is
  /// mostly short.
  int choose_room() {
    const double products = mean_products();
    if (a_.rows < 8192) return 2 * products <= short_length ? short_length : 0;
    // Otherwise a sample only sizes the stash, which is worth a wait if that is large.
    if (products > 200 && a_.rows < 65536) return 0;
    if (products <= 200 && std::min(a_.longest_row * b_.longest_row, b_.cols) <= short_rooms[0])
      return short_rooms[0];

    constexpr Index samples = 256;
    const Attempt sample{Bin::small_table, samples,
                         list_rows(samples, (a_.rows / samples - 1) | 1)};
    const Buffer passed_on = Buffer::of<int>(device_, samples + 1).fill(0);
    const BinLedger ledger{offsets_.as<Index>(), bins_.as<Bin>(), passed_on.as<int>() + 1,
                           passed_on.as<int>()};
    run(sample, ledger, {});
    const auto fit = reduce(device_, {samples}, CountShortRows{sample.rows.as<int>(), ledger});
    expected_longest_ = static_cast<Index>(fit.value[CountShortRows::rooms]);
    const double short_ones = fit.value[CountShortRows::rooms - 1];
    if (products > 200 || 2 * short_ones <= samples) return 0;
    int which = 0;
    while (fit.value[which] < 0.98 * short_ones) ++which;
    return short_rooms[which];
  }

  /// Counts the rows that fit this bin, and returns the others.
  Attempt count(Attempt attempt) {
    // Limit the stash, which would be larger than the result if most rows are nearly empty.
    const auto needed = static_cast<Index>(4 + 3 * std::min(mean_products(), 1e3));
    if (attempt.bin == Bin::lane || (attempt.bin == Bin::small_table && needed >= short_length)) {
      const Index room =
          attempt.bin == Bin::lane ? std::min<Index>(needed, room_) : SmallTablePattern::room;
      const bool first = attempt.count == a_.rows;
      const Index likely = first ? expected_longest_ + expected_longest_ / 3 + 1 : room;
      attempt.stride =
          static_cast<int>(std::min({room, likely, a_.longest_row * b_.longest_row, b_.cols}));
      attempt.stash = Buffer::of<int>(device_, attempt.count * attempt.stride);
    }
    const Buffer passed_on = Buffer::of<int>(device_, attempt.count);
    const Buffer counter = Buffer::of<int>(device_, 1).fill(0);
    run(attempt, {offsets_.as<Index>(), bins_.as<Bin>(), passed_on.as<int>(), counter.as<int>()},
        attempt.sink());
    const Index left = fetch(counter.as<int>(), device_);
    if (left < attempt.count) attempts_.push_back(attempt);
    if (attempt.bin == Bin::lane) long_rows_ = {Bin::small_table, left, passed_on};

    auto next = static_cast<Bin>(static_cast<int>(attempt.bin) + 1);
    // Where one window covers every column, the bitmap is cheaper than the largest table.
    if (next == Bin::large_table && b_.cols <= BitmapRowPattern::window) next = Bin::bitmap;
    return {next, left, passed_on};
  }

  void run(const Attempt& attempt, const BinLedger& ledger, const ColumnSink& sink) const {
    const PatternRef a = a_.ref();
    const PatternRef b = b_.ref();
    const int* rows = attempt.rows.as<int>();
    const Extent extent = uneven(attempt.count);
    switch (attempt.bin) {
      case Bin::lane:
        return with_room(room_, [&]<int Room>() {
          teams(device_, tiles_of(a_.rows), ShortRowPattern<Room>{a, b, a_.rows, ledger, sink});
        });
      case Bin::small_table:
        return teams(device_, extent, SmallTablePattern{a, b, rows, ledger, sink});
      case Bin::medium_table:
        return teams(device_, extent, MediumTablePattern{a, b, rows, ledger, sink});
      case Bin::large_table:
        return teams(device_, extent, LargeTablePattern{a, b, rows, ledger, sink});
      case Bin::bitmap:
        return teams(device_, extent,
                     BitmapRowPattern{a, b, static_cast<int>(b_.cols), rows, ledger, sink});
    }
  }

  const Pattern& a_;
  const Pattern& b_;
  Device device_;
  Buffer offsets_;
  Buffer bins_;
  int room_ = 0;
  /// Of C's rows, if a sample was taken.
  Index expected_longest_ = largest_int;
  /// The bins that hold at least one row.
  std::vector<Attempt> attempts_;
  Attempt long_rows_{Bin::small_table, 0, {}};
};

}  // namespace

BinnedProduct::BinnedProduct(const Pattern& a, const Pattern& b) {
  PatternFinder finder(a, b);
  pattern_ = finder.finish();
  bins_ = finder.bins();
  const Attempt long_rows = finder.rows_for_teams();
  room_ = long_rows.count < a.rows ? finder.room() : 0;

  piece_count_ = long_rows.count;
  Buffer starts;
  if (pattern_->longest_row > piece_length) {
    starts = Buffer::of<Index>(a.device, long_rows.count + 1);
    map(a.device, long_rows.count,
        CountPieces{long_rows.rows.as<int>(), pattern_->ref(), starts.as<Index>()});
    piece_count_ = scan(starts, long_rows.count);
  }
  pieces_ = Buffer::of<RowPiece>(a.device, piece_count_);
  map(a.device, long_rows.count,
      ListPieces{long_rows.rows.as<int>(), starts.as<Index>(), pieces_.as<RowPiece>()});
}

void BinnedProduct::compute(const Matrix& a, const Matrix& b, const Matrix& c) const {
  with_scalar(c.dtype, [&]<class T>(T) {
    const ProductOperands<T> operands{a.ref<T>(), b.ref<T>(), pattern_->ref(), c.values.as<T>()};
    with_room(room_, [&]<int Room>() {
      teams(c.device(), tiles_of(c.rows()),
            ShortRowValues<T, Room>{operands, c.rows(), bins_.as<Bin>()});
    });
    teams(c.device(), uneven(piece_count_), PieceValues<T>{operands, pieces_.as<RowPiece>()});
  });
}

}  // namespace sparsa::detail
