#include "results.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <vector>

namespace cavity {
namespace {

struct Sample {
  double position;
  double speed;
};

// Reynolds number 100 in tables I and II of U. Ghia, K. N. Ghia and C. T. Shin, "High-Re solutions
// for incompressible flow using the Navier-Stokes equations and a multigrid method", Journal of
// Computational Physics 48 (1982), 387-411: u along x = 1/2, and v along y = 1/2.
using Table = std::array<Sample, 15>;
constexpr Table published_u{{{0.0547, -0.03717},
                             {0.0625, -0.04192},
                             {0.0703, -0.04775},
                             {0.1016, -0.06434},
                             {0.1719, -0.10150},
                             {0.2813, -0.15662},
                             {0.4531, -0.21090},
                             {0.5000, -0.20581},
                             {0.6172, -0.13641},
                             {0.7344, 0.00332},
                             {0.8516, 0.23151},
                             {0.9531, 0.68717},
                             {0.9609, 0.73722},
                             {0.9688, 0.78871},
                             {0.9766, 0.84123}}};
constexpr Table published_v{{{0.0625, 0.09233},
                             {0.0703, 0.10091},
                             {0.0781, 0.10890},
                             {0.0938, 0.12317},
                             {0.1563, 0.16077},
                             {0.2266, 0.17507},
                             {0.2344, 0.17527},
                             {0.5000, 0.05454},
                             {0.8047, -0.24533},
                             {0.8594, -0.22445},
                             {0.9063, -0.16914},
                             {0.9453, -0.10313},
                             {0.9531, -0.08864},
                             {0.9609, -0.07391},
                             {0.9688, -0.05906}}};

enum class Component { u, v };

const Table& published(Component which) {
  return which == Component::u ? published_u : published_v;
}

double on_centre_line(const Velocity& flow, Component which, double position) {
  const auto at = [&](int k) {
    return which == Component::u ? flow.u(flow.n / 2, k) : flow.v(k, flow.n / 2);
  };
  const double place = position * flow.n - 0.5;
  const int below = static_cast<int>(std::floor(place));
  return std::lerp(at(below), at(below + 1), place - below);
}

/// At the cells' corners, row by row. Its contours are the streamlines.
std::vector<double> stream_function(const Velocity& flow) {
  const int side = flow.n + 1;
  std::vector<double> psi(side * side);
  for (int corner = side; corner < side * flow.n; ++corner) {
    psi[corner] = psi[corner - side] + flow.u(corner % side, corner / side - 1) / flow.n;
  }
  return psi;
}

// Each of the picture's two panels is a square of this many pixels, with y upwards.
constexpr double panel = 400;

/// Marching squares: a segment wherever `level` crosses two edges of a cell.
void draw_contour(std::FILE* svg, const std::vector<double>& psi, int n, double level) {
  constexpr std::array<int, 5> dx{0, 1, 1, 0, 0}, dy{0, 0, 1, 1, 0};
  std::fprintf(svg, "<path stroke='%s' d='", level < 0 ? "#1f5fa8" : "#2a8a4a");
  for (int cell = 0; cell < n * n; ++cell) {
    const int i = cell % n, j = cell / n;
    int crossings = 0;
    for (int edge = 0; edge < 4; ++edge) {
      const double a = psi[(j + dy[edge]) * (n + 1) + i + dx[edge]];
      const double b = psi[(j + dy[edge + 1]) * (n + 1) + i + dx[edge + 1]];
      if ((a < level) == (b < level)) continue;
      const double part = (level - a) / (b - a);
      std::fprintf(svg, "%c%.1f %.1f", crossings++ % 2 == 0 ? 'M' : 'L',
                   panel * (i + std::lerp(dx[edge], dx[edge + 1], part)) / n,
                   panel * (1 - (j + std::lerp(dy[edge], dy[edge + 1], part)) / n));
    }
  }
  std::fputs("'/>\n", svg);
}

double height_of(double speed) { return panel * (1 - speed) / 1.3; }

void draw_centre_line(std::FILE* svg, const Velocity& flow, Component which) {
  const bool is_u = which == Component::u;
  const char* colour = is_u ? "#1f5fa8" : "#c2491d";
  std::fprintf(svg, "<text x='12' y='%d' fill='%s'>%s</text>\n", is_u ? 22 : 42, colour,
               is_u ? "u against y, at x = 1/2" : "v against x, at y = 1/2");
  std::fprintf(svg, "<polyline fill='none' stroke='%s' points='", colour);
  for (int k = 0; k <= 100; ++k) {
    std::fprintf(svg, "%.1f,%.1f ", panel * k / 100,
                 height_of(on_centre_line(flow, which, k / 100.0)));
  }
  std::fputs("'/>\n", svg);
  for (const Sample& point : published(which)) {
    std::fprintf(svg, "<circle cx='%.1f' cy='%.1f' r='3' fill='none' stroke='%s'/>\n",
                 panel * point.position, height_of(point.speed), colour);
  }
}

}  // namespace

void compare_with_published(const Velocity& flow) {
  double lowest = 0;
  for (int j = 0; j < flow.n; ++j) lowest = std::min(lowest, flow.u(flow.n / 2, j));
  const double expected = std::ranges::min(published_u, {}, &Sample::speed).speed;
  std::printf("the minimum of u is %.4f; Ghia, Ghia and Shin have %.4f: %.1f%% off\n", lowest,
              expected, 100 * std::abs(lowest / expected - 1));
  for (const Component which : {Component::u, Component::v}) {
    double worst = 0;
    for (const Sample& point : published(which)) {
      worst = std::max(worst, std::abs(on_centre_line(flow, which, point.position) - point.speed));
    }
    std::printf("at their points %c is within %.2f%% of the lid's speed\n",
                which == Component::u ? 'u' : 'v', 100 * worst);
  }
}

void draw(const Velocity& flow, const char* path) {
  namespace fs = std::filesystem;
  const std::vector<double> psi = stream_function(flow);
  // An old picture stays until the new one is whole. A pipe or a device cannot be replaced.
  const bool direct = fs::exists(path) && !fs::is_regular_file(path);
  const std::string target = direct ? path : fs::weakly_canonical(path).string();
  const std::string draft = direct ? target : target + ".partial";
  std::FILE* svg = std::fopen(draft.c_str(), "w");
  if (svg == nullptr) throw std::runtime_error(std::string("cannot write ") + path);
  std::fputs(
      R"(<svg xmlns='http://www.w3.org/2000/svg' width='900' height='460' font-family='sans-serif' font-size='14'>
<rect width='900' height='460' fill='white'/>
<text x='20' y='22'>Streamlines at Re = 100; the lid moves to the right</text>
<text x='480' y='22'>Centre lines; circles are Ghia, Ghia and Shin (1982)</text>
<g transform='translate(20 32)' fill='none'><rect width='400' height='400' stroke='black'/>
)",
      svg);
  for (const double level :
       {-0.1, -0.09, -0.07, -0.05, -0.03, -0.01, -3e-3, -1e-3, -1e-4, 1e-6, 1e-5}) {
    draw_contour(svg, psi, flow.n, level);
  }
  std::fputs(
      "</g><g transform='translate(480 32)'>"
      "<rect width='400' height='400' fill='none' stroke='black'/>\n",
      svg);
  for (const double tick : {-0.25, 0.0, 0.25, 0.5, 0.75, 1.0}) {
    std::fprintf(svg, "<text x='-6' y='%.0f' text-anchor='end'>%g</text>", height_of(tick) + 5,
                 tick);
    if (tick < 0) continue;
    std::fprintf(svg, "<text x='%g' y='418' text-anchor='middle'>%g</text>\n", panel * tick, tick);
  }
  std::fprintf(svg, "<path d='M0 %.1fh400' stroke='#bbb'/>\n", height_of(0));
  draw_centre_line(svg, flow, Component::u);
  draw_centre_line(svg, flow, Component::v);
  std::fputs("</g></svg>\n", svg);
  const bool failed = std::ferror(svg) != 0;
  if (std::fclose(svg) != 0 || failed) {
    if (!direct) fs::remove(draft);
    throw std::runtime_error(std::string("cannot write ") + path);
  }
  if (!direct) fs::rename(draft, target);
}

}  // namespace cavity
