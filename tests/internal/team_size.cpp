// The size of a team on a model of a machine, so nothing here depends on the clock.
#include "device/cpu/team_size.hpp"

#include "support/support.hpp"

using namespace std::chrono_literals;
using sparsa::detail::TeamSize;

namespace {

/// Loops of 50 us, each of which waits out a time slice if the team has more threads than cores.
struct Machine {
  int threads;
  TeamSize team = {};
  TeamSize::Time now = TeamSize::Time(1h);

  struct Spell {
    double share_lost = 0;
    double mean_size = 0;
  };

  Spell run(TeamSize::Duration length, int free_cores) {
    Spell spell;
    for (const TeamSize::Time end = now + length; now < end;) {
      const int size = team.choose(threads, now);
      const TeamSize::Duration lost = size > free_cores ? 3ms : 0ms;
      now += 50us + lost;
      if (size > 1) team.note(size, lost, now);
      spell.share_lost += 1.0 * lost / length;
      spell.mean_size += size * (1.0 * (50us + lost) / length);
    }
    return spell;
  }
};

}  // namespace

TEST_CASE("a team shrinks to the cores that are free, and grows when more are") {
  for (const auto& [threads, free_cores] : {std::pair(2, 1), {16, 1}, {16, 5}, {64, 63}}) {
    CAPTURE(threads);
    CAPTURE(free_cores);
    Machine machine{threads};
    CHECK(machine.run(1s, threads).mean_size == doctest::Approx(threads));
    CHECK(machine.run(1s, free_cores).share_lost < 0.12);
    const Machine::Spell later = machine.run(10s, free_cores);
    CHECK(later.share_lost < 0.03);
    CHECK(later.mean_size > 0.8 * free_cores);
    machine.run(3s, threads);
    CHECK(machine.run(1s, threads).mean_size == doctest::Approx(threads));
  }
}

TEST_CASE("a team bears a stall now and then") {
  Machine machine{8};
  for (int stall = 0; stall < 20; ++stall) {
    machine.run(5ms, 7);
    CHECK(machine.run(100ms, 8).mean_size == doctest::Approx(8));
  }
}
