#include "precond/block/nodal_matrix.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numbers>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "device/primitives.hpp"
#include "operator/preconditioner.hpp"
#include "sparse/spgemm/product.hpp"

namespace sparsa::detail {
namespace {

using Rotation = kernels::Complex<double>;

/// Relative diagonals of both signs that are larger than this are the model's, and not rounding's.
constexpr double most_rounding_noise = 1e-6;

/// In air, a floating conductor's potential is a null vector of A too, which must not be amplified.
constexpr double shift_if_singular = 2e-4;

/// The unit number that turns a direction onto the positive axis.
Rotation straightening(const double* direction, bool complex) {
  if (!complex) return {direction[0] < 0 ? -1.0 : 1.0, 0};
  const double angle = std::atan2(direction[1], direction[0]);
  return {std::cos(angle), -std::sin(angle)};
}

/// Turns on to the middle of the angles each way, and scales those at the ends to full size.
Rotation centring(Rotation start, const double* angles) {
  const double high = std::min(angles[0], std::numbers::pi / 2);
  const double low = std::min(angles[1], std::numbers::pi / 2);
  const double size = 1 / std::max(std::cos((high + low) / 2), 0.5);
  return size * start * Rotation{std::cos((high - low) / 2), -std::sin((high - low) / 2)};
}

/// Of so many unknowns for each item.
Numbering subdivided(const Numbering& items, int each) {
  Numbering unknowns{items.channel, items.starts, {}};
  for (Index& start : unknowns.starts) start *= each;
  for (const Index ghost : items.ghosts) {
    for (int k = 0; k < each; ++k) unknowns.ghosts.push_back(ghost * each + k);
  }
  return unknowns;
}

}  // namespace

NodalMatrix::NodalMatrix(const EdgeMesh& mesh, const Matrix& a, bool hermitian)
    : mesh_(mesh), has_phases_(is_complex(a.dtype) && !hermitian) {
  const Matrix rows = mesh.near_rows(a);
  const EdgeMesh::Region& far = mesh.far();
  if (far.gradient->cols > INT_MAX / mesh.spaces()) {
    fail("ams takes at most ", INT_MAX / mesh.spaces(), " vertices on one device");
  }
  pattern_ = Product(*Product(mesh.stars(), *rows.pattern).pattern(), *far.gradient).pattern();
  if (far.vertex_halo) overlap_.emplace(*pattern_, *far.vertex_halo, far.vertex_halo);
  if (has_phases_) {
    phases_ = Buffer(a.device(), mesh.near().gradient->cols * mesh.spaces(), size_of(a.dtype));
  }
  with_scalar(a.dtype, [&]<class T>(T) { compute<T>(rows); });
}

void NodalMatrix::refresh(const Matrix& a) {
  const std::array signs = signs_;
  with_scalar(a.dtype, [&]<class T>(T) { compute<T>(mesh_.near_rows(a)); });
  // A captured graph holds the signs.
  if (signs != signs_) throw Outdated();
}

template <class W>
kernels::NodalReduction NodalMatrix::choose_reduction(const kernels::NodalSums<W>& sums,
                                                      Dtype dtype) const {
  const auto survey = [&](const auto& kernel) {
    const Extent extent{.rows = pattern_->rows, .cost = 40};
    return over_ranks(mesh_.far().vertex_halo, reduce(pattern_->device, extent, kernel));
  };
  using Directions = kernels::FindNodalDirections<W>;
  const auto directions = survey(Directions{sums});
  kernels::NodalReduction chosen{
      straightening(directions.value + Directions::potentials, has_phases_),
      straightening(directions.value + Directions::vectors, has_phases_),
      (is_single(dtype) ? 4 : 16) * epsilon_of(dtype)};

  // Where nothing conducts, the errors in the matrix show as diagonals of both signs. They exceed
  // its precision if it was printed, or assembled on thin elements.
  const auto signs = survey(kernels::MeasureNodalSigns<W>{sums, chosen.for_vectors});
  if (const double seen = std::min(signs.value[0], signs.value[1]); seen < most_rounding_noise) {
    // One sliver's errors may all have one sign. Single precision has no room for that margin.
    const double margin = is_single(dtype) ? 8 : 1000;
    chosen.noise = std::max(chosen.noise, std::min(margin * seen, 8 * most_rounding_noise));
  }
  if constexpr (kernels::complex_type<W>) {
    if (!has_phases_) return chosen;
    using Angles = kernels::MeasureNodalAngles;
    const auto angles = survey(Angles{sums, chosen});
    chosen.for_potentials = centring(chosen.for_potentials, angles.value + Angles::potentials);
    chosen.for_vectors = centring(chosen.for_vectors, angles.value + Angles::vectors);
  }
  return chosen;
}

template <class T>
void NodalMatrix::compute(const Matrix& rows) {
  using W = kernels::Wide<T>;
  const Device device = rows.device();
  const HaloPtr& halo = mesh_.far().vertex_halo;
  const int spaces = mesh_.spaces();
  const Index unknowns = pattern_->rows * spaces;
  const Extent extent{.rows = pattern_->rows, .cost = 20 * Index(pattern_->mean_row() + 1)};

  Buffer values = Buffer::of<W>(device, pattern_->nnz * spaces).fill(0);
  const Buffer bounds = Buffer::of<double>(device, pattern_->cols * spaces);
  sweep(device, extent,
        kernels::SumOverStars<T>{mesh_.star_rows<T>(rows), pattern_->ref(), spaces, values.as<W>(),
                                 bounds.as<double>()});
  if (overlap_) values = overlap_->values(values, {spaces * Index{sizeof(W)}});
  const kernels::NodalSums<W> sums{pattern_->ref(),
                                   (overlap_ ? overlap_->pattern() : pattern_)->ref(), spaces,
                                   values.as<W>(), bounds.as<double>()};

  const kernels::NodalReduction reduction = choose_reduction(sums, rows.dtype);
  const kernels::MarkIdleUnknowns<T> mark{sums, reduction, bounds.as<double>(), phases_.as<T>()};
  const auto potentials = over_ranks(halo, reduce(device, extent, mark));
  has_idle_potentials_ = potentials.value[mark.idle_potentials] > 0;
  if (!has_phases_) {
    // Without a mass term the potentials' sign is that of rounding errors.
    const bool has_mass = potentials.value[mark.active_potentials] > 0;
    signs_ = {(has_mass ? reduction.for_potentials : reduction.for_vectors).re,
              reduction.for_vectors.re};
  }
  share(halo, bounds, spaces * Index{sizeof(double)});
  if (has_phases_) share(mesh_.near().vertex_halo, phases_, spaces * Index{sizeof(T)});

  const double shift =
      std::max(std::sqrt(epsilon_of(rows.dtype)), has_idle_potentials_ ? shift_if_singular : 0);
  const kernels::ReducedSums<W> reduced{sums, reduction, shift};
  const auto fill_rows = [&](const Buffer& offsets, int* columns, const Buffer& to) {
    const kernels::FillNodalRows<T> kernel{reduced, stored_.as<std::uint8_t>(), offsets.as<Index>(),
                                           columns, to.as<T>()};
    return reduce(device, extent, kernel).value[0];
  };
  if (matrix_.pattern) {
    const double lacking = fill_rows(matrix_.pattern->offsets, nullptr, matrix_.values);
    if (sum_over(halo, lacking) > 0) throw Outdated();
    return;
  }
  stored_ = Buffer::of<std::uint8_t>(device, pattern_->nnz);
  const Buffer offsets = Buffer::of<Index>(device, unknowns + 1);
  sweep(device, extent,
        kernels::CountNodalRows<W>{reduced, stored_.as<std::uint8_t>(), offsets.as<Index>()});
  const Index nnz = scan(offsets, unknowns);
  const Buffer columns = Buffer::of<int>(device, nnz);
  const Buffer filled = Buffer::of<T>(device, nnz);
  fill_rows(offsets, columns.as<int>(), filled);
  adopt(
      {make_pattern(unknowns, pattern_->cols * spaces, nnz, offsets, columns), rows.dtype, filled});
}

void NodalMatrix::adopt(const Matrix& made) {
  matrix_ = {made};
  if (const HaloPtr& halo = mesh_.far().vertex_halo) {
    const DividedPattern settled = settle_ghosts(made.pattern, subdivided(*halo, mesh_.spaces()));
    matrix_.pattern = settled.pattern;
    matrix_.halo = settled.halo;
  }
}

}  // namespace sparsa::detail
