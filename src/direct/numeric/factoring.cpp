#include "direct/numeric/factoring.hpp"

#include <algorithm>
#include <utility>

#include "core/message.hpp"
#include "core/poll.hpp"
#include "device/capacity.hpp"
#include "device/kernels/lower_to.hpp"
#include "direct/numeric/factors.hpp"
#include "direct/numeric/kernels/finish_block.hpp"
#include "direct/numeric/kernels/mirror.hpp"
#include "direct/numeric/kernels/solve_block.hpp"
#include "direct/numeric/kernels/start_block.hpp"

namespace sparsa::detail {
namespace {

using frontal::block_width;
using frontal::panel_blocks;
using frontal::pieces;

double cost_of(const frontal::Front& front) {
  return front_cost(front.candidates(), front.updates);
}

LargeLaunches plan_large(const Fronts& fronts, std::vector<int> list, ShareTable& table) {
  const auto front = [&](int i) -> const frontal::Front& { return fronts.on_host()[list[i]]; };
  std::ranges::stable_sort(list, std::greater(),
                           [&](int i) { return fronts.on_host()[i].candidates(); });
  const bool host = fronts.device.is_cpu();
  const int sides = fronts.symmetry == Symmetry::general ? 2 : 1;
  const auto count = static_cast<int>(list.size());
  LargeLaunches plan;
  const int tile = host ? frontal::host_tile : frontal::gpu_tile;
  const int strip = host ? frontal::host_tile : frontal::gpu_strip;
  const int assembled = host ? frontal::host_assembly_width : frontal::gpu_assembly_width;

  const Shares all = table.list(list);
  plan.assembly =
      table.divide(all, count, [&](int i) { return pieces(front(i).size(), assembled); });
  plan.update = table.divide(all, count, [&](int i) {
    return pieces(front(i).updates, tile) * pieces(front(i).updates, tile);
  });
  plan.mirrors = table.divide(
      all, count, [&](int i) { return sides * pieces(front(i).candidates(), block_width); });
  Shares strips;
  for (int done = 0, active = count; done < front(0).candidates(); done += block_width) {
    while (front(active - 1).candidates() <= done) --active;
    if (done % (panel_blocks * block_width) == 0) {
      strips = table.divide(all, active, [&](int i) {
        const int first_block = std::min(block_width, front(i).candidates() - done);
        return 1 + sides * pieces(front(i).size() - done - first_block, strip);
      });
      const int after = done + panel_blocks * block_width;
      plan.panels.push_back(table.divide(all, active, [&](int i) {
        if (front(i).candidates() <= after) return 1;
        return sides * pieces(front(i).size() - after, tile) *
               pieces(front(i).candidates() - after, tile);
      }));
    }
    plan.blocks.push_back(table.leading(strips, active));
  }
  return plan;
}

/// For one team that does it all.
void plan_alone(const frontal::Front& front, int index, LargeLaunches& plan) {
  plan.assembly = plan.update = plan.mirrors = Shares::one(index);
  plan.blocks.assign(pieces(front.candidates(), block_width), plan.assembly);
  plan.panels.assign(pieces(front.candidates(), panel_blocks * block_width), plan.assembly);
}

}  // namespace

template <class W>
class Factoring::Run {
 public:
  Run(Factoring& owner, const Matrix& a, const PivotRule& rule, DelayLoad allowance)
      : owner_(owner),
        fronts_(owner.fronts_),
        allowance_(allowance),
        assemble_{
            fronts_.forest(),
            {fronts_.line_at.as<int>(), fronts_.step_of.as<int>(), fronts_.update_rows.as<int>()},
            a.ref<W>(),
            {},
            nullptr},
        job_{fronts_.forest(), rule, owner.counts_.as<frontal::FactorCounts>()} {
    if (fronts_.symmetry != Symmetry::general) return;
    const TransposedPattern& columns = transposed(*a.pattern);
    assemble_.by_columns = columns.pattern->ref();
    assemble_.column_entries = columns.order.as<Index>();
  }

  Outcome operator()(bool replan) {
    owner_.counts_.fill(0);
    frontal::FactorCounts seen{};
    const auto surprised = [&] {
      const int before = seen.surprises;
      seen = fetch(job_.counts, fronts_.device);
      return seen.surprises != before;
    };
    if (!fronts_.tasks.empty()) {
      fronts_.prepare_stacks();
      parallel_for(std::ssize(fronts_.tasks), [&](Index i) { attempt(fronts_.tasks[i]); });
      if (stopped_) return {};
      replan |= surprised();
      if (replan) fronts_.place_task_vectors();
    }
    for (int depth = static_cast<int>(fronts_.levels.size()) - 1; depth >= 0; --depth) {
      if (replan && !fits(depth)) return {};
      if (replan) owner_.plan_level(depth);
      const LevelLaunches& level = owner_.levels_[depth];
      launch_shares(fronts_.device, level.table, level.all,
                    frontal::FactorSmall<W>{assemble_, job_});
      if (level.large.assembly.count > 0) factor_large(level.table, level.large);
      if (surprised()) {
        fronts_.receive_level(depth);
        replan = true;
      }
      fronts_.park(depth);
      if (!charge(level.cost, fronts_.levels[depth].factor_bytes)) return {};
    }
    return {true, replan, seen.replaced, {static_cast<double>(spent_), -negated_heap_}};
  }

 private:
  /// Asked before a level's memory is taken.
  bool fits(int depth) {
    double cost = 0;
    Index bytes = 0;
    for (const int member : fronts_.levels[depth].members) {
      const frontal::FrontLayout layout = fronts_.inherit(fronts_.on_host()[member]);
      if (!may_inherit(fronts_.on_host()[member])) return false;
      cost += std::floor(cost_of(fronts_.on_host()[member]));
      bytes += layout.factor_bytes + layout.work_bytes;
    }
    owner_.levels_[depth].cost = cost;
    return affordable(cost, bytes);
  }

  /// Pivots that heap up low in the tree foretell dear fronts above, long before those are made.
  bool may_inherit(const frontal::Front& front) {
    if (2 * front.inherited <= front.pivots + front.updates) return true;
    kernels::lower_to(&negated_heap_, -front.inherited);
    return front.inherited <= allowance_.heap;
  }

  bool affordable(double cost, Index bytes) const {
    if (static_cast<double>(spent_) + cost > allowance_.cost) return false;
    // The host would promise the memory, and then end the process for using it.
    if (fronts_.device.is_cpu() && bytes_ + bytes > room_) {
      fail<MemoryError>(
          "the factors of this matrix are too large: with its delayed pivots they take ", "over ",
          bytes_ + bytes, " bytes, and the host has ", room_);
    }
    return true;
  }

  bool charge(double cost, Index bytes) {
    spent_ += static_cast<Index>(cost);
    bytes_ += bytes;
    announce(
        {.name = "factorising", .done = std::min<Index>(spent_, expected_), .total = expected_});
    return affordable(0, 0);
  }

  void attempt(Fronts::Task& task) {
    try {
      if (!factor_task(task)) stopped_ = true;
    } catch (...) {
      stopped_ = true;
      throw;
    }
  }

  bool factor_task(Fronts::Task& task) {
    // Less is not worth telling the other threads.
    constexpr double notable_cost = 1e7;
    const ShareTable none;
    LargeLaunches plan;
    double cost = 0;
    Index bytes = 0;
    task.kept.clear();
    for (const auto& visit : task.visits) {
      if (stopped_.load(std::memory_order_relaxed)) return false;
      poll_at(visit.front);
      frontal::Front& front = fronts_.on_host()[visit.front];
      const frontal::FrontLayout layout = fronts_.inherit(front);
      if (!may_inherit(front)) return false;
      cost += std::floor(cost_of(front));
      bytes += layout.factor_bytes;
      if (cost > notable_cost && !charge(std::exchange(cost, 0), std::exchange(bytes, 0)))
        return false;

      FrontArena& stack = fronts_.stack(visit.depth);
      front.factors = task.kept.take(layout.factor_bytes);
      front.work = (visit.last_of_subtree ? task.kept : stack).take(layout.work_bytes);
      if (front.large) {
        plan_alone(front, visit.front, plan);
        factor_large(none, plan);
      } else {
        run_share(frontal::FactorSmall<W>{assemble_, job_}, {visit.front});
      }
      if (!visit.last_of_subtree) stack.release_from(front.work + layout.update_bytes);
      if (front.children > 0) {
        fronts_.stack(visit.depth + 1).release_from(fronts_.on_host()[front.first_child].work);
      }
    }
    return charge(cost, bytes);
  }

  void factor_large(const ShareTable& table, const LargeLaunches& plan) const {
    const auto launch = [&](const Shares& shares, const auto& work) {
      launch_shares(fronts_.device, table, shares, work);
    };
    const auto update = [&](const Shares& shares, bool last) {
      launch(shares, frontal::UpdateLarge<W>{job_.forest, last});
    };
    launch(plan.assembly, frontal::AssembleLarge<W>{assemble_});
    const auto steps = static_cast<int>(plan.blocks.size());
    for (int step = 0; step < steps; ++step) {
      launch(plan.blocks[step], frontal::StartBlock<W>{job_, step % panel_blocks == 0});
      launch(plan.blocks[step], frontal::SolveBlock<W>{job_});
      launch(plan.blocks[step], frontal::FinishBlock<W>{job_, step + 1});
      if ((step + 1) % panel_blocks == 0 || step + 1 == steps) {
        update(plan.panels[step / panel_blocks], false);
      }
    }
    update(plan.update, true);
    launch(plan.mirrors, frontal::MirrorStretches<W>{job_.forest});
  }

  Factoring& owner_;
  Fronts& fronts_;
  DelayLoad allowance_;
  frontal::Assembly<W> assemble_;
  frontal::Elimination job_;
  Index expected_ = static_cast<Index>(fronts_.tree->flops) + 1;
  Index room_ = total_memory(Device());
  std::atomic<Index> spent_ = 0;
  std::atomic<Index> bytes_ = 0;
  int negated_heap_ = 0;
  std::atomic<bool> stopped_ = false;
};

Factoring::Factoring(Fronts& fronts)
    : fronts_(fronts),
      levels_(fronts.levels.size()),
      counts_(Buffer::of<frontal::FactorCounts>(fronts.device, 1)) {}

Factoring::Outcome Factoring::run(const Matrix& a, const PivotRule& rule, DelayLoad allowance) {
  const bool replan = !std::exchange(planned_, false);
  const Outcome outcome =
      with_double(a.dtype, [&]<class W>(W) { return Run<W>(*this, a, rule, allowance)(replan); });
  planned_ = outcome.finished;
  return outcome;
}

void Factoring::plan_level(int depth) {
  fronts_.place_level(depth);
  const std::vector<int>& members = fronts_.levels[depth].members;
  std::vector<int> large;
  std::ranges::copy_if(members, std::back_inserter(large),
                       [&](int member) { return fronts_.on_host()[member].large; });
  LevelLaunches& level = levels_[depth];
  level.table.clear();
  level.all = large.size() < members.size() ? level.table.list(members) : Shares{};
  level.large =
      large.empty() ? LargeLaunches{} : plan_large(fronts_, std::move(large), level.table);
  level.table.send(fronts_.device);
}

}  // namespace sparsa::detail
