#include "device/cpu/team_size.hpp"

#include <algorithm>

namespace sparsa::detail {
namespace {

using std::chrono::milliseconds;

/// A team may lose 1 / borne_share of its time to waiting, plus about two time slices.
constexpr int borne_share = 8;
constexpr milliseconds most_debt{8};
/// Caps the loss charged to one loop, since a long loop gains from threads even on shared cores.
constexpr TeamSize::Duration most_lost = milliseconds{20};
/// A larger team is kept if it runs this long without losing time.
constexpr milliseconds trial{200};
/// The pause between tries of a larger team. A failed try costs about `most_debt`.
constexpr TeamSize::Duration shortest_pause = milliseconds{25};
constexpr TeamSize::Duration longest_pause = milliseconds{1000};

}  // namespace

int TeamSize::choose(int most, Time now) {
  if (limit_ < most && now >= next_growth_) {
    if (before_ > 0) step_ = std::min(2 * step_, most);
    before_ = limit_;
    limit_ = std::min(limit_ + step_, most);
    next_growth_ = now + trial;
  }
  return std::min(limit_, most);
}

void TeamSize::note(int size, Duration lost, Time now) {
  debt_ = std::max(debt_ + std::min(lost, most_lost) - (now - latest_) / borne_share, Duration{});
  latest_ = now;
  if (debt_ <= most_debt) return;

  const bool trial_failed = before_ > 0 && before_ < size && now < next_growth_;
  limit_ = trial_failed ? before_ : std::max(size / 2, 1);
  step_ = std::max(trial_failed ? step_ / 2 : size / 4, 1);
  pause_ = trial_failed ? std::min(4 * pause_, longest_pause) : shortest_pause;
  next_growth_ = now + pause_;
  before_ = 0;
  debt_ = {};
}

}  // namespace sparsa::detail
