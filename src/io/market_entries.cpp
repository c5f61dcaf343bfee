// Each thread takes the next block of lines, parses it, and learns from the thread before it where
// its entries go. So reading overlaps parsing, and the fault reported is the file's first.
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <shared_mutex>

#include "device/cpu/parallel.hpp"
#include "io/malformed.hpp"
#include "io/market.hpp"

namespace sparsa::detail::io {
namespace {

using Run = MarketBlock::Run;

Index line_in(const std::vector<Run>& runs, Index entry) {
  const Run& run = *std::prev(std::ranges::upper_bound(runs, entry, {}, &Run::entry));
  return run.line + entry - run.entry;
}

void copy_elements(const Buffer& to, Index position, const Buffer& from, Index count, Index size) {
  if (count > 0) std::memcpy(to.as<char>() + position * size, from.as(), count * size);
}

class Pipeline {
 public:
  Pipeline(Text& text, const MarketHeader& header)
      : text_(text), header_(header), size_line_(text.line_number()), lines_(size_line_) {
    static_cast<Shape&>(entries_) = header;
    reserve(0);
  }

  Entries run() {
    parallel_for(text_.all_read() ? 1 : thread_count(), [this](Index) { work(); });
    if (fault_) std::rethrow_exception(fault_);
    if (count_ < header_.count) {
      reject_line(lines_, "the file ends after ", count_, " of the ", header_.count,
                  " entries that line ", size_line_, " states: it is truncated");
    }
    entries_.line_of = [runs = std::move(runs_)](Index entry) { return line_in(runs, entry); };
    return std::move(entries_);
  }

 private:
  void work() {
    Buffer storage;
    MarketBlock block(header_);
    while (true) {
      Index turn = 0;
      std::exception_ptr fault;
      try {
        std::unique_lock reading(read_mutex_);
        if (stopped_) return;
        turn = turns_given_++;
        block.count = block.lines = 0;
        const std::string_view lines = text_.next_block(storage);
        if (lines.empty()) stopped_ = true;
        reading.unlock();
        block.parse(lines);
      } catch (...) {
        fault = std::current_exception();
        stopped_ = true;
      }
      if (const auto position = take_turn(turn, block, fault)) {
        const std::shared_lock keep_buffers(buffers_mutex_);
        store(entries_, *position, block, block.count);
      }
    }
  }

  /// Where the block's entries go; nothing if the reading has failed.
  std::optional<Index> take_turn(Index turn, const MarketBlock& block,
                                 const std::exception_ptr& fault) {
    std::unique_lock lock(turn_mutex_);
    turn_passed_.wait(lock, [&] { return turns_taken_ == turn; });
    const Index position = count_;
    try {
      if (!fault_) account_for(block, fault);
    } catch (...) {
      fault_ = std::current_exception();
      stopped_ = true;
    }
    ++turns_taken_;
    turn_passed_.notify_all();
    return fault_ ? std::nullopt : std::optional(position);
  }

  void account_for(const MarketBlock& block, const std::exception_ptr& fault) {
    if (count_ + block.count > header_.count) {
      reject_line(lines_ + 1 + line_in(block.runs, header_.count - count_),
                  "more entries than the ", header_.count, " that line ", size_line_, " states");
    }
    try {
      if (fault) std::rethrow_exception(fault);
    } catch (const Malformed& cause) {
      reject_line(lines_ + 1 + block.lines, cause.what());
    }
    for (const Run& run : block.runs) {
      if (run.entry < block.count && header_.symmetry != Symmetry::general) {
        runs_.push_back({count_ + run.entry, lines_ + 1 + run.line});
      }
    }
    if (count_ + block.count > capacity_) reserve(count_ + block.count);
    count_ += block.count;
    lines_ += block.lines;
  }

  /// The header's count may be false, so capacity grows towards it in large steps as entries
  /// arrive.
  void reserve(Index needed) {
    constexpr Index step = 32;
    Index capacity = needed > 0 ? header_.count : 0;
    while (needed > 0 && capacity / step >= needed) capacity /= step;
    const Index index_count = header_.indices > 0 ? capacity : 0;
    Entries larger;
    larger.row_indices = Buffer::of<std::int32_t>(Device(), index_count);
    larger.col_indices = Buffer::of<std::int32_t>(Device(), index_count);
    larger.values = Buffer(Device(), capacity, size_of(header_.dtype));
    // A thread that has its position but has not stored yet will store in the new buffers.
    const std::unique_lock alone(buffers_mutex_);
    store(larger, 0, entries_, count_);
    entries_.row_indices = larger.row_indices;
    entries_.col_indices = larger.col_indices;
    entries_.values = larger.values;
    capacity_ = capacity;
  }

  template <class Arrays>
  void store(const Entries& to, Index position, const Arrays& from, Index count) const {
    copy_elements(to.values, position, from.values, count, size_of(header_.dtype));
    if (header_.indices == 0) return;
    copy_elements(to.row_indices, position, from.row_indices, count, sizeof(std::int32_t));
    copy_elements(to.col_indices, position, from.col_indices, count, sizeof(std::int32_t));
  }

  Text& text_;
  const MarketHeader& header_;
  const Index size_line_;
  std::atomic<bool> stopped_{false};

  std::mutex read_mutex_;  // guards text_ too
  Index turns_given_ = 0;

  std::mutex turn_mutex_;
  std::condition_variable turn_passed_;
  Index turns_taken_ = 0;
  Index lines_;
  Index count_ = 0;
  Index capacity_ = 0;
  std::vector<Run> runs_;
  std::exception_ptr fault_;

  std::shared_mutex buffers_mutex_;
  Entries entries_;
};

}  // namespace

Entries read_market_entries(Text& text, const MarketHeader& header) {
  return Pipeline(text, header).run();
}

}  // namespace sparsa::detail::io
