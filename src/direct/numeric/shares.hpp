// Dividing the work on a list of fronts among teams, and launching it.
#pragma once

#include <span>

#include "device/launch.hpp"
#include "direct/numeric/kernels/front.hpp"

namespace sparsa::detail {

namespace frontal = kernels::frontal;

/// One launch's shares, by their places in a table.
struct Shares {
  /// Or -1, for consecutive fronts from `first`.
  Index fronts = -1;
  int first = 0;
  int count = 0;
  /// Or -1, for one share each.
  Index offsets = -1;
  Index total = 0;

  static Shares one(int front) { return {.first = front, .count = 1, .total = 1}; }
};

/// The lists that some launches read. They are made on the host, and sent in one piece.
class ShareTable {
 public:
  void clear() { made_.clear(); }

  /// One share for each front.
  Shares list(std::span<const int> fronts) {
    const auto count = static_cast<int>(fronts.size());
    const auto apart = [](int before, int after) { return after != before + 1; };
    if (count == 0) return {};
    if (std::ranges::adjacent_find(fronts, apart) == fronts.end()) {
      return {.first = fronts.front(), .count = count, .total = count};
    }
    made_.insert(made_.end(), fronts.begin(), fronts.end());
    return {.fronts = std::ssize(made_) - count, .count = count, .total = count};
  }

  /// The first `count` of a list, with parts(i) shares, or at least one, for the `i`th.
  template <class Parts>
  Shares divide(Shares list, int count, const Parts& parts) {
    list.offsets = std::ssize(made_);
    made_.push_back(0);
    for (int i = 0; i < count; ++i) made_.push_back(made_.back() + std::max<int>(parts(i), 1));
    return leading(list, count);
  }

  Shares leading(Shares shares, int count) const {
    shares.count = count;
    shares.total = shares.offsets < 0 ? count : made_[shares.offsets + count];
    return shares;
  }

  void send(Device device) {
    const Index bytes = std::ssize(made_) * Index{sizeof(int)};
    if (device.is_cpu() || bytes == 0) return;
    if (sent_.bytes() < bytes) sent_ = Buffer(device, bytes + bytes / 4, 1);
    copy_bytes(sent_.as(), device, made_.data(), Device(), bytes);
  }

  frontal::ShareList resolve(const Shares& shares, int columns) const {
    const int* base = sent_ ? sent_.as<int>() : made_.data();
    return {shares.fronts < 0 ? nullptr : base + shares.fronts, shares.first, shares.count,
            shares.offsets < 0 ? nullptr : base + shares.offsets, columns};
  }

 private:
  std::vector<int> made_;
  Buffer sent_;
};

template <class Work>
[[gnu::always_inline]] inline void work_on_host(const Work& work, frontal::Share share) {
  typename Work::Scratch scratch;
  kernels::SingleLane team{&scratch};
  work(team, share);
}

// Neither is inlined, so a front gets the same arithmetic in a task as in a level.
template <class Work>
[[gnu::noinline]] void run_plainly(const Work& work, frontal::Share share) {
  work_on_host(work, share);
}

#ifdef __x86_64__
template <class Work>
[[gnu::noinline, gnu::flatten, gnu::target("avx2,fma")]] void run_with_avx2(const Work& work,
                                                                            frontal::Share share) {
  work_on_host(work, share);
}
#endif

/// On the calling thread.
template <class Work>
void run_share(const Work& work, frontal::Share share) {
#ifdef __x86_64__
  static const bool wide = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (wide) return run_with_avx2(work, share);
#endif
  run_plainly(work, share);
}

template <class Work>
void launch_shares(Device device, const ShareTable& table, const Shares& shares, const Work& work,
                   int columns = 1) {
  const frontal::ShareList list = table.resolve(shares, columns);
  if (device.is_cpu()) {
    parallel_for(shares.total * columns, [&](Index i) { run_share(work, list[i]); });
  } else if (shares.total > 0) {
    gpu::launch(device, frontal::OverShares<Work>{work, list},
                {shares.total * columns, 1, 1, nullptr, 0, 0});
  }
}

}  // namespace sparsa::detail
