#include "direct/numeric/sweeps.hpp"

#include <ranges>

#include "core/poll.hpp"
#include "direct/numeric/factors.hpp"

namespace sparsa::detail {

using frontal::stretch;

template <class W>
class Sweeps::Run {
 public:
  Run(const Sweeps& owner, const frontal::Sweep<W>& sweep, int columns)
      : owner_(owner), fronts_(owner.fronts_), sweep_(sweep), columns_(columns) {}

  void operator()() const {
    const auto depths = static_cast<int>(owner_.levels_.size());
    over_tasks(true);
    for (int depth = depths - 1; depth >= 0; --depth) {
      fronts_.fetch_level(depth);
      rise(owner_.levels_[depth]);
    }
    for (int depth = 0; depth < depths; ++depth) {
      if (depth > 0) fronts_.fetch_level(depth);
      fall(owner_.levels_[depth]);
    }
    over_tasks(false);
  }

 private:
  template <class Work>
  void launch(const LevelLaunches& level, const Shares& shares, const Work& work) const {
    launch_shares(fronts_.device, level.table, shares, work, columns_);
  }

  void rise(const LevelLaunches& level) const {
    launch(level, level.all, frontal::RiseLight<W>{sweep_});
    int first = 0;
    for (const Stretch& each : level.stretches) {
      launch(level, each.triangles, frontal::SolveStretch<W, true>{sweep_, first});
      if (sweep_.ways == frontal::Ways::down) return;
      launch(level, each.below, frontal::RiseBelow<W>{sweep_, first});
      first += stretch;
    }
  }

  void fall(const LevelLaunches& level) const {
    launch(level, level.all, frontal::FallLight<W>{sweep_});
    if (level.stretches.empty()) return;
    launch(level, level.stretches.front().triangles, frontal::FallInto<W>{sweep_});
    if (sweep_.ways == frontal::Ways::up) {
      return launch(level, level.stretches.front().triangles,
                    frontal::SolveStretch<W, false>{sweep_, 0});
    }
    launch(level, level.from_parent, frontal::FallBeside<W>{sweep_, -1});
    auto first = static_cast<int>(level.stretches.size()) * stretch;
    for (const Stretch& each : level.stretches | std::views::reverse) {
      first -= stretch;
      launch(level, each.triangles, frontal::SolveStretch<W, false>{sweep_, first});
      if (first > 0) launch(level, each.beside, frontal::FallBeside<W>{sweep_, first});
    }
  }

  void over_tasks(bool rising) const {
    if (fronts_.tasks.empty()) return;
    parallel_for(std::ssize(fronts_.tasks), [&](Index task) {
      const FrontSchedule::Task& visits = fronts_.tasks[task].visits;
      LevelLaunches alone;
      for (std::size_t i = 0; i < visits.size(); ++i) {
        poll_at(static_cast<Index>(i + 1));
        sweep_alone(visits[rising ? i : visits.size() - 1 - i].front, rising, alone);
      }
    });
  }

  void sweep_alone(int index, bool rising, LevelLaunches& alone) const {
    const frontal::Front& front = fronts_.on_host()[index];
    if (frontal::is_heavy(front, sweep_.most_light_entries)) {
      const Shares one = alone.from_parent = Shares::one(index);
      alone.stretches.assign(frontal::pieces(front.eliminated(), stretch), {one, one, one});
      return rising ? rise(alone) : fall(alone);
    }
    for (int column = 0; column < columns_; ++column) {
      const frontal::Share share{.front = index, .column = column};
      if (rising) run_share(frontal::RiseLight<W>{sweep_}, share);
      if (!rising) run_share(frontal::FallLight<W>{sweep_}, share);
    }
  }

  const Sweeps& owner_;
  const Fronts& fronts_;
  frontal::Sweep<W> sweep_;
  int columns_;
};

Index Sweeps::most_light_entries() const { return fronts_.device.is_cpu() ? 0 : 1 << 12; }

void Sweeps::plan() {
  const bool host = fronts_.device.is_cpu();
  const int rows = host ? frontal::host_sweep_rows : frontal::gpu_sweep_rows;
  const int columns = host ? frontal::host_sweep_columns : frontal::gpu_sweep_columns;
  const frontal::Front* fronts = fronts_.on_host();
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    const std::vector<int>& members = fronts_.levels[depth].members;
    std::vector<int> heavy;
    std::ranges::copy_if(members, std::back_inserter(heavy),
                         [&](int i) { return frontal::is_heavy(fronts[i], most_light_entries()); });
    std::ranges::stable_sort(heavy, std::greater(), [&](int i) { return fronts[i].eliminated(); });
    const auto pivots = [&](int i) { return fronts[heavy[i]].eliminated(); };

    LevelLaunches& level = levels_[depth];
    ShareTable& table = level.table;
    table.clear();
    level.stretches.clear();
    level.all = heavy.size() < members.size() ? table.list(members) : Shares{};
    const Shares all = table.list(heavy);
    level.from_parent =
        table.divide(all, all.count, [&](int i) { return frontal::pieces(pivots(i), columns); });
    for (int first = 0, active = all.count; active > 0 && first < pivots(0); first += stretch) {
      while (pivots(active - 1) <= first) --active;
      const auto below = [&](int i) {
        return frontal::pieces(fronts[heavy[i]].size() - std::min(first + stretch, pivots(i)),
                               rows);
      };
      level.stretches.push_back({table.leading(all, active), table.divide(all, active, below),
                                 table.divide(all, active, [&](int) { return first / columns; })});
    }
    table.send(fronts_.device);
  }
  reserve(columns_);
}

void Sweeps::reserve(Index columns) {
  const Index wanted = std::clamp<Index>(columns, columns_, most_columns);
  const Index bytes = wanted * fronts_.elements() * size_of(fronts_.dtype);
  if (vectors_.bytes() < bytes) vectors_ = Buffer(fronts_.device, bytes + bytes / 16, 1);
  columns_ = wanted;
}

void Sweeps::solve(View x, Op op, frontal::Ways ways) {
  reserve(x.cols);
  const Symmetry symmetry = fronts_.symmetry;
  const bool conjugated = op == (symmetry == Symmetry::hermitian ? Op::transpose : Op::adjoint);
  const bool transposed = symmetry == Symmetry::general && op != Op::none;
  with_double(x.dtype, [&]<class W>(W) {
    for (Index first = 0; first < x.cols; first += columns_) {
      const frontal::Sweep<W> sweep{fronts_.forest(),
                                    fronts_.line_at.as<int>(),
                                    elements<W>(x) + first * x.rows,
                                    x.rows,
                                    vectors_.as<W>(),
                                    fronts_.elements(),
                                    transposed,
                                    conjugated,
                                    ways,
                                    most_light_entries()};
      Run<W>(*this, sweep, static_cast<int>(std::min(columns_, x.cols - first)))();
    }
  });
}

}  // namespace sparsa::detail
