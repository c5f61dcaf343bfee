#include "precond/block/subdomains.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "core/message.hpp"
#include "core/poll.hpp"
#include "device/dispatch.hpp"
#include "operator/operator.hpp"
#include "precond/block/kernels/schwarz.hpp"
#include "sparse/construct.hpp"

namespace sparsa::detail {

/// On the host: the pattern of the rank's rows and of the copies after them.
struct Subdomains::Neighbourhood {
  std::vector<Index> offsets;
  std::vector<int> columns;
  /// For each column its row, and for each row its column. They rise together, apart from the -1
  /// of a column whose row is not here.
  std::vector<int> row_of;
  std::vector<int> column_of;
  /// A longer row, such as a constraint on a mean, would draw in the whole matrix.
  Index longest_followed = 0;

  void take(const Pattern& pattern) {
    offsets = fetch(pattern.offsets.as<Index>(), pattern.device, pattern.rows + 1);
    columns = fetch(pattern.columns.as<int>(), pattern.device, pattern.nnz);
  }
  Index rows() const { return std::ssize(offsets) - 1; }
  std::span<const int> of(Index row) const {
    return {columns.data() + offsets[row], columns.data() + offsets[row + 1]};
  }
  std::span<const int> followed(Index row) const {
    return std::ssize(of(row)) <= longest_followed ? of(row) : std::span<const int>();
  }
  /// Of an entry, or -1.
  Index place(int row, int other_row) const {
    if (row < 0) return -1;
    const auto found = std::ranges::lower_bound(of(row), column_of[other_row]);
    const bool stored = found != of(row).end() && *found == column_of[other_row];
    return stored ? offsets[row] + (found - of(row).begin()) : -1;
  }
};

/// On the host: the stack, as subdomains are added to it.
struct Subdomains::Stacking {
  explicit Stacking(const Neighbourhood& around) : around(around), numbers(around.rows(), -1) {}

  void add(int first, int end, int layers) {
    const std::vector<int> members = grow(first, end, layers);
    if (std::ssize(origins) + std::ssize(members) > max_dimension) {
      fail<MemoryError>("the subdomains have over 2^31 - 1 rows; take fewer, or less overlap");
    }
    for (const int row : members) {
      numbers[row] = static_cast<int>(origins.size());
      const bool in_run = row >= first && row < end;
      if (in_run) homes.push_back(numbers[row]);
      origins.push_back(row);
      run_origins.push_back(in_run ? row : -1);
    }
    for (const int row : members) add_row(row);
    for (const int row : members) numbers[row] = -1;
  }

  /// The rows in rising order, each marked in `numbers`.
  std::vector<int> grow(int first, int end, int layers) {
    std::vector<int> members(end - first);
    std::iota(members.begin(), members.end(), first);
    std::fill(numbers.begin() + first, numbers.begin() + end, 0);
    for (std::size_t next = 0; layers > 0; --layers) {
      for (const std::size_t layer_end = members.size(); next < layer_end; ++next) {
        for (const int column : around.followed(members[next])) {
          const int row = around.row_of[column];
          if (row < 0 || numbers[row] >= 0) continue;
          numbers[row] = 0;
          members.push_back(row);
        }
      }
    }
    std::ranges::stable_sort(members);
    return members;
  }

  void add_row(int row) {
    poll_at(std::ssize(offsets));
    const Index first_lost = std::ssize(lost);
    for (Index p = around.offsets[row]; p < around.offsets[row + 1]; ++p) {
      const int other = around.row_of[around.columns[p]];
      if (other >= 0 && numbers[other] >= 0) {
        columns.push_back(numbers[other]);
        sources.push_back(p);
      } else {
        lost.push_back({p, around.place(other, row), around.place(other, other)});
      }
    }
    if (first_lost < std::ssize(lost)) {
      const auto diagonal =
          std::lower_bound(columns.begin() + offsets.back(), columns.end(), numbers[row]);
      const Index place = diagonal - columns.begin();
      if (diagonal == columns.end() || *diagonal != numbers[row]) {
        columns.insert(diagonal, numbers[row]);
        sources.insert(sources.begin() + place, -1);
      }
      cut.push_back(
          {place, first_lost, std::ssize(lost), around.offsets[row], around.offsets[row + 1]});
    }
    offsets.push_back(std::ssize(columns));
  }

  const Neighbourhood& around;
  /// For each row, its row in the stack if it is in the subdomain at hand, or else -1.
  std::vector<int> numbers;
  std::vector<Index> offsets{0};
  std::vector<int> columns;
  std::vector<Index> sources;
  std::vector<kernels::CutRow> cut;
  std::vector<kernels::LostEntry> lost;
  std::vector<int> origins;
  std::vector<int> run_origins;
  std::vector<int> homes;
};

// It leaves `halo_` with the copied rows as its ghosts.
Subdomains::Neighbourhood Subdomains::fetch_neighbourhood(const Matrix& a, const HaloPtr& halo,
                                                          int layers) {
  Neighbourhood around;
  const Index mean_row = sum_over(halo, a.nnz()) / std::max<Index>(sum_over(halo, a.rows()), 1);
  around.longest_followed = 200 + 20 * mean_row;
  around.take(*a.pattern);
  around.column_of.resize(a.rows());
  std::iota(around.column_of.begin(), around.column_of.end(), 0);
  for (int layer = 0; halo && layer < layers; ++layer) {
    const Numbering& columns = overlap_ ? overlap_->columns() : *halo;
    std::vector<Index> names;
    for (Index row = 0; row < around.rows(); ++row) {
      for (const int column : around.followed(row)) {
        if (column >= a.rows()) names.push_back(columns.name_of(column));
      }
    }
    halo_ = std::make_shared<const Halo>(halo->reading(names), a.device());
    overlap_.emplace(*a.pattern, *halo, halo_);
    around.take(*overlap_->pattern());
  }
  if (overlap_) {
    std::ranges::copy(overlap_->columns().numbers_of(halo_->ghosts),
                      std::back_inserter(around.column_of));
  }
  around.row_of.assign(overlap_ ? overlap_->columns().known() : a.rows(), -1);
  for (int row = 0; const int column : around.column_of) around.row_of[column] = row++;
  return around;
}

Subdomains::Subdomains(const Matrix& a, const HaloPtr& halo, Index count, int layers) {
  const Device device = a.device();
  // One layer more holds what closes the cut rows.
  const Neighbourhood around = fetch_neighbourhood(a, halo, layers + 1);
  Stacking made(around);
  count = std::min(count, a.rows());
  for (Index k = 0; k < count; ++k) {
    made.add(static_cast<int>(a.rows() * k / count), static_cast<int>(a.rows() * (k + 1) / count),
             layers);
  }
  if (halo) {
    std::vector<Index> names;
    names.reserve(made.origins.size());
    for (const int row : made.origins) names.push_back(halo_->name_of(row));
    halo_ = std::make_shared<const Halo>(halo->reading(names), device);
    made.origins = halo_->numbers_of(names);
  }

  const Index rows = std::ssize(made.origins);
  stack_ = allocate_values(make_pattern(rows, rows, std::ssize(made.columns),
                                        upload(made.offsets, device), upload(made.columns, device)),
                           a.dtype);
  sources_ = upload(made.sources, device);
  cut_rows_ = upload(made.cut, device);
  cut_count_ = std::ssize(made.cut);
  lost_entries_ = upload(made.lost, device);
  origins_ = upload(made.origins, device);
  run_origins_ = upload(made.run_origins, device);
  homes_ = upload(made.homes, device);

  std::vector<Index> one_each(rows + 1);
  std::iota(one_each.begin(), one_each.end(), 0);
  const Index known = halo ? halo_->known() : a.rows();
  copies_ = transpose_pattern(*make_pattern(rows, known, rows, upload(one_each, device), origins_))
                .pattern;
}

void Subdomains::load(const Matrix& a, double absorption) {
  const Buffer values = overlap_ ? overlap_->values(a.values, {size_of(a.dtype)}) : a.values;
  with_scalar(a.dtype, [&]<class T>(T) {
    sweep(
        a.device(), {stack_.nnz()},
        kernels::PickOrZero<T, Index>{sources_.as<Index>(), values.as<T>(), stack_.values.as<T>()});
    map(a.device(), cut_count_,
        kernels::CloseCutRows<T>{cut_rows_.as<kernels::CutRow>(),
                                 lost_entries_.as<kernels::LostEntry>(), values.as<T>(), absorption,
                                 stack_.values.as<T>()});
  });
}

void Subdomains::reserve(int columns) {
  if (halo_ && (!known_.buffer || known_.view.cols < columns)) {
    known_ = Block(stack_.device(), stack_.dtype, halo_->known(), columns);
  }
}

void Subdomains::spread(Rows rows, ConstView x, View stacked) const {
  const bool shares = halo_ && rows == Rows::all;
  if (shares) {
    const Index row_bytes = x.cols * size_of(x.dtype);
    copy_bytes(known_.buffer.as(), x.device, x.data, x.device, x.rows * row_bytes);
    halo_->share(known_.buffer.as(), row_bytes);
  }
  with_scalar(x.dtype, [&]<class T>(T) {
    sweep(x.device, extent_of(stacked),
          kernels::PickOrZero<T, int>{(rows == Rows::all ? origins_ : run_origins_).as<int>(),
                                      shares ? known_.as<T>() : elements<T>(x),
                                      elements<T>(stacked)});
  });
}

void Subdomains::collect(Rows rows, ConstView stacked, View x) const {
  const auto columns = static_cast<int>(x.cols);
  with_scalar(x.dtype, [&]<class T>(T) {
    if (rows == Rows::run) {
      return sweep(
          x.device, extent_of(x),
          kernels::PickOrZero<T, int>{homes_.as<int>(), elements<T>(stacked), elements<T>(x)});
    }
    sweep(x.device, {copies_->rows, columns},
          kernels::SumCopies<T>{copies_->ref(), elements<T>(stacked),
                                halo_ ? known_.as<T>() : elements<T>(x)});
  });
  if (!halo_ || rows == Rows::run) return;
  add_ghosts_to_owners(columns);
  copy_bytes(x.data, x.device, known_.buffer.as(), x.device, x.size() * size_of(x.dtype));
}

void Subdomains::add_ghosts_to_owners(int columns) const {
  const Device device = stack_.device();
  Channel& channel = *halo_->channel;
  const Index row_bytes = columns * size_of(stack_.dtype);
  const Index bytes = std::ssize(halo_->ghosts) * row_bytes;
  copy_bytes(channel.outbox(device, bytes), device,
             known_.buffer.as<char>() + halo_->own() * row_bytes, device, bytes);
  channel.start(halo_->sources(), halo_->targets(), row_bytes);
  with_scalar(stack_.dtype, [&]<class T>(T) {
    const auto* received = static_cast<const T*>(channel.finish());
    // A rank at a time, so that the order of the additions is fixed.
    for (Index first = 0; const Peer& peer : halo_->targets()) {
      sweep(device, {peer.count, columns},
            kernels::AddToRows<T>{halo_->sent().as<int>() + first, received + first * columns,
                                  known_.as<T>()});
      first += peer.count;
    }
  });
}

}  // namespace sparsa::detail
