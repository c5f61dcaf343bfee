#include "solve/select/fill.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "device/launch.hpp"
#include "solve/select/kernels/probes.hpp"

namespace sparsa::detail {
namespace {

constexpr int balls_wanted = 3;
constexpr int most_seeds = 8;
/// On a GPU each is a wait.
constexpr Index most_steps = 48;
/// A surface grows as the volume to the power 1/2 in a sheet, and 2/3 in a solid.
constexpr double flat_power = 0.56;
constexpr double irregular_power = 0.75;
constexpr double expanding_power = 0.85;
/// A dissection's entries and operations, over the sums of the squares and cubes of the surfaces.
/// Fitted to the systems of bench/wide.py and bench/hard.py.
constexpr double entries_per_square = 0.2;
constexpr double flops_per_cube = 0.15;

/// The rows within some steps of a seed, and those of them that have a neighbour outside.
struct Ball {
  double volume;
  double surface;
};

/// The balls around a seed, up to the first with `volume` rows. Empty if its part has fewer.
std::vector<Ball> grow_balls(const Pattern& a, int seed, Index volume) {
  using kernels::GrowBall;
  const Buffer steps = Buffer::of<int>(a.device, a.rows);
  const Buffer queue = Buffer::of<int>(a.device, a.rows + 1);
  steps.fill(0);
  int* queued = queue.as<int>() + a.rows;
  map(a.device, 1, kernels::SeedBall{steps.as<int>(), queue.as<int>(), queued, seed});
  // An ordering sets such rows aside.
  const Index hub = 50 + 20 * a.nnz / a.rows;
  std::vector<Ball> balls;
  Extent shell = a.row_extent();
  for (Index first = 0, end = 1; first < end;) {
    shell.rows = end - first;
    const int step = static_cast<int>(balls.size()) + 2;
    const auto found =
        reduce(a.device, shell,
               GrowBall{a.ref(), hub, steps.as<int>(), queue.as<int>(), queued, first, step});
    balls.push_back({static_cast<double>(end), std::max(found.value[GrowBall::surface], 1.0)});
    if (end >= volume || std::ssize(balls) == most_steps) return balls;
    first = end;
    end += static_cast<Index>(found.value[GrowBall::reached]);
  }
  return {};
}

FillGuess extrapolated(const Pattern& a, const std::vector<Ball>& balls) {
  const Ball outer = balls.back();
  const auto inner = std::find_if(balls.rbegin(), balls.rend() - 1, [&](const Ball& ball) {
    return 6 * ball.volume <= outer.volume;
  });
  const double power = std::clamp(
      std::log(outer.surface / inner->surface) / std::log(outer.volume / inner->volume), 0.0, 1.0);
  const auto rows = static_cast<double>(a.rows);
  const auto stored = static_cast<double>(a.nnz);
  FillGuess guess{stored / 2, stored * stored / rows / 4, power < flat_power,
                  power >= expanding_power, power >= irregular_power && stored < 10 * rows};
  for (Index part = a.rows / 2; part >= 8; part /= 2) {
    const auto volume = static_cast<double>(part);
    const double surface = std::min(volume, outer.surface * std::pow(volume / outer.volume, power));
    guess.entries += rows / volume * entries_per_square * surface * surface;
    guess.flops += rows / volume * flops_per_cube * surface * surface * surface;
  }
  return guess;
}

}  // namespace

std::optional<FillGuess> guess_fill(const Pattern& a) {
  if (a.rows < 16) return std::nullopt;
  const Index volume = std::clamp<Index>(a.rows / 32, std::min<Index>(a.rows / 8, 1500), 20'000);
  std::vector<FillGuess> guesses;
  for (int k = 1; k <= most_seeds && std::ssize(guesses) < balls_wanted; ++k) {
    // Multiples of the golden ratio fall in line with no grid.
    const double place = std::fmod(k * 0.6180339887498949, 1.0);
    const auto seed = static_cast<int>(place * static_cast<double>(a.rows));
    const std::vector<Ball> balls = grow_balls(a, seed, volume);
    if (!balls.empty()) guesses.push_back(extrapolated(a, balls));
  }
  if (guesses.empty()) return std::nullopt;
  std::ranges::sort(guesses, {}, &FillGuess::flops);
  return guesses[guesses.size() / 2];
}

}  // namespace sparsa::detail
