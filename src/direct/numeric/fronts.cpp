#include "direct/numeric/fronts.hpp"

#include <utility>

#include "direct/numeric/kernels/assemble.hpp"

namespace sparsa::detail {
namespace {

/// Whether it is worth the launches, or on the CPU the copies, of factoring by blocks.
bool is_large(const frontal::Front& front, Device device) {
  return device.is_cpu() ? front.candidates() > 48 || front.size() > 600 : front.size() > 64;
}

/// Sizes change only with the delays, so what had to grow once gets room to spare.
void make_room(Buffer& buffer, Device device, Index bytes, bool for_factors = false) {
  if (!buffer || buffer.bytes() < bytes) {
    const Index asked = buffer ? bytes + bytes / 8 : bytes;
    buffer = {};
    buffer = Buffer(device, asked, 1);
    // A level's factors are copied whole, and a sanitizer would report their unwritten gaps.
    if (for_factors && !device.is_cpu()) buffer.fill(0);
  }
}

}  // namespace

Fronts::Fronts(std::shared_ptr<const AssemblyTree> assembly, Device device, Dtype dtype,
               Symmetry symmetry, FrontStorage storage)
    : tree(std::move(assembly)),
      device(device),
      dtype(dtype),
      symmetry(symmetry),
      storage(storage),
      host_(Buffer::of<frontal::Front>(Device(), std::ssize(tree->nodes))) {
  cpu::map(std::ssize(tree->nodes), [&](Index i) {
    const Supernode& node = tree->nodes[i];
    frontal::Front& front = on_host()[i] = {};
    front.first_row = node.first_row;
    front.first_step = node.first_step;
    front.pivots = node.pivots;
    front.updates = node.updates;
    front.parent = node.parent;
    front.first_child = node.first_child;
    front.children = node.children;
    front.large = is_large(front, device);
  });
  FrontSchedule schedule =
      schedule_fronts(*tree, storage == FrontStorage::by_tasks ? thread_count() : 0);
  for (auto& members : schedule.levels) levels.emplace_back().members = std::move(members);
  for (auto& visits : schedule.tasks) tasks.emplace_back().visits = std::move(visits);
  measure();
}

void Fronts::measure() {
  const auto layout = [&](int i) {
    return frontal::FrontLayout(on_host()[i], symmetry, size_of(dtype));
  };
  std::vector<FrontBytes> needs(levels.size() + tasks.size());
  const auto measure_one = [&](std::size_t i) {
    FrontBytes need;
    if (i < levels.size()) {
      for (const int member : levels[i].members) {
        need.factors += layout(member).factor_bytes;
        need.work += layout(member).work_bytes;
      }
      return need;
    }
    std::array<Index, 2> stacked{};
    for (const auto& visit : tasks[i - levels.size()].visits) {
      const frontal::FrontLayout own = layout(visit.front);
      const frontal::Front& front = on_host()[visit.front];
      need.factors += own.factor_bytes + (visit.last_of_subtree ? own.work_bytes : 0);
      if (!visit.last_of_subtree) {
        need.work = std::max(need.work, stacked[visit.depth % 2] + own.work_bytes);
        stacked[visit.depth % 2] += own.update_bytes;
      }
      for (int c = 0; c < front.children; ++c) {
        stacked[1 - visit.depth % 2] -= layout(front.first_child + c).update_bytes;
      }
    }
    return need;
  };
  parallel_for(std::ssize(needs), [&](Index i) { needs[i] = measure_one(i); });

  for (std::size_t i = 0; i < needs.size(); ++i) {
    expected_.factors += needs[i].factors;
    if (i < levels.size()) {
      levels[i].factor_bytes = needs[i].factors;
      work_bytes_[i % 2] = std::max(work_bytes_[i % 2], needs[i].work);
      staging_bytes_[i % 2] = std::max(staging_bytes_[i % 2], needs[i].factors);
    } else {
      tasks[i - levels.size()].kept = FrontArena(needs[i].factors);
      stack_bytes_ = std::max(stack_bytes_, needs[i].work);
    }
  }
  const Index threads = std::min<Index>(thread_count(), std::ssize(tasks));
  expected_.work = work_bytes_[0] + work_bytes_[1] + 2 * threads * stack_bytes_;
  if (storage == FrontStorage::streamed) expected_.work += staging_bytes_[0] + staging_bytes_[1];
}

void Fronts::allocate() {
  const bool streamed = storage == FrontStorage::streamed;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    make_room(work_[i % 2], device, work_bytes_[i % 2]);
    if (streamed) make_room(staging_[i % 2], device, staging_bytes_[i % 2], true);
    make_room(streamed ? levels[i].parked : levels[i].factors, streamed ? Device() : device,
              levels[i].factor_bytes, true);
  }
  sent_ = host_.on(device);
  update_rows = tree->rows.on(device);
  line_at = Buffer::of<int>(device, rows());
  copy_bytes(line_at.as(), device, tree->order.data(), Device(), line_at.bytes());
  step_of = Buffer::of<int>(device, rows());
  map(device, rows(), frontal::InvertOrder{line_at.as<int>(), step_of.as<int>()});
  positions_ = Buffer(device, update_rows.bytes(), 1);
  const frontal::Steps steps{line_at.as<int>(), step_of.as<int>(), update_rows.as<int>()};
  teams(device, {.rows = std::ssize(tree->nodes), .cost = 32, .uneven = true},
        frontal::FindPositions{forest().fronts, steps, positions_.as<int>()});
}

frontal::FrontLayout Fronts::inherit(frontal::Front& front) const {
  front.inherited = 0;
  for (int c = 0; c < front.children; ++c)
    front.inherited += on_host()[front.first_child + c].delayed;
  front.delayed = std::min(front.delayed, front.candidates());
  front.large = is_large(front, device);
  return {front, symmetry, size_of(dtype)};
}

void Fronts::place_level(int depth) {
  Level& level = levels[depth];
  Index work_bytes = 0;
  level.factor_bytes = 0;
  for (const int member : level.members) {
    const frontal::FrontLayout layout = inherit(on_host()[member]);
    level.factor_bytes += layout.factor_bytes;
    work_bytes += layout.work_bytes;
  }
  level.work = {};
  make_room(work_[depth % 2], device, work_bytes);
  level.work = work_[depth % 2];
  if (storage == FrontStorage::streamed) {
    make_room(level.parked, Device(), level.factor_bytes);
    make_room(staging_[depth % 2], device, level.factor_bytes, true);
    level.factors = staging_[depth % 2];
  } else {
    make_room(level.factors, device, level.factor_bytes, true);
  }

  char* factors = level.factors.as<char>();
  char* work = level.work.as<char>();
  level.elements = depth + 1 < std::ssize(levels) ? levels[depth + 1].elements : task_elements_;
  for (const int member : level.members) {
    frontal::Front& front = on_host()[member];
    const frontal::FrontLayout layout(front, symmetry, size_of(dtype));
    front.factors = std::exchange(factors, factors + layout.factor_bytes);
    front.work = std::exchange(work, work + layout.work_bytes);
    front.first_element = std::exchange(level.elements, level.elements + front.size());
  }
  copy_level(depth, true);
}

void Fronts::place_task_vectors() {
  task_elements_ = 0;
  for (const Task& task : tasks) {
    for (const auto& visit : task.visits) {
      frontal::Front& front = on_host()[visit.front];
      front.first_element = std::exchange(task_elements_, task_elements_ + front.size());
    }
  }
}

void Fronts::receive_level(int depth) { copy_level(depth, false); }

void Fronts::copy_level(int depth, bool to_device) {
  if (device.is_cpu()) return;
  const std::vector<int>& members = levels[depth].members;
  frontal::Front* here = on_host() + members.front();
  frontal::Front* there = forest().fronts + members.front();
  const Index bytes = std::ssize(members) * Index{sizeof(frontal::Front)};
  if (to_device) return copy_bytes(there, device, here, Device(), bytes);
  copy_bytes(here, Device(), there, device, bytes);
}

void Fronts::park(int depth) {
  if (storage != FrontStorage::streamed) return;
  const Level& level = levels[depth];
  copy_bytes(level.parked.as(), Device(), level.factors.as(), device, level.factor_bytes);
}

void Fronts::fetch_level(int depth) const {
  if (storage != FrontStorage::streamed) return;
  const Level& level = levels[depth];
  copy_bytes(level.factors.as(), device, level.parked.as(), Device(), level.factor_bytes);
}

void Fronts::prepare_stacks() {
  const std::size_t wanted = tasks.size() > 1 ? 2 * thread_count() : 2 * tasks.size();
  // Inside a parallel loop of the caller's, a lone task runs on a thread of any number.
  stacks_.resize(std::max({stacks_.size(), wanted, std::size_t{2} * (thread_number() + 1)}),
                 FrontArena(stack_bytes_));
  for (FrontArena& stack : stacks_) stack.prepare();
}

}  // namespace sparsa::detail
