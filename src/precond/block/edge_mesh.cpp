#include "precond/block/edge_mesh.hpp"

#include "core/message.hpp"
#include "device/dispatch.hpp"

namespace sparsa::detail {
namespace {

/// A sample of this size shows any mistake that would slow a solve much.
constexpr Index most_inspected_stars = 8192;

EdgeMesh::Region region_of(const HaloPtr& edge_halo, const Divided& gradient, const Buffer& is_free,
                           const Block& coordinates) {
  const Device device = gradient.device();
  Matrix rows = gradient;
  HaloPtr vertex_halo;
  if (edge_halo) {
    const Overlap overlap(*gradient.pattern, *gradient.halo, edge_halo);
    rows = {overlap.pattern(), rows.dtype, overlap.values(rows.values, {size_of(rows.dtype)})};
    vertex_halo = std::make_shared<const Halo>(overlap.columns(), device);
  }
  const Buffer marks = with_ghosts(edge_halo, is_free, sizeof(int));
  const auto axes = static_cast<int>(coordinates.view.cols);
  const Buffer points = with_ghosts(vertex_halo, coordinates.buffer, axes * Index{sizeof(double)});
  const Buffer edges = Buffer::of<kernels::Edge>(device, rows.rows());
  with_scalar(rows.dtype, [&]<class T>(T) {
    kernels::DescribeEdges<T> describe{
        rows.ref<T>(), marks.as<int>(), points.as<double>(), axes, 1, edges.as<kernels::Edge>()};
    // With the longest edge as the unit, single precision holds the nodal matrices.
    const Extent extent{.rows = rows.rows(), .cost = 10};
    describe.scale =
        kernels::unit_scale(most_over(edge_halo, reduce(device, extent, describe).value[0]));
    reduce(device, extent, describe);
  });
  return {edge_halo, vertex_halo, rows.pattern, edges};
}

}  // namespace

EdgeMesh::EdgeMesh(const Divided& a, const Divided& gradient, const Block& coordinates)
    : spaces_(1 + static_cast<int>(coordinates.view.cols)) {
  const Device device = a.device();
  const Buffer is_free = Buffer::of<int>(device, a.rows());
  with_scalar(a.dtype, [&]<class T>(T) {
    sweep(device, {a.rows()}, kernels::MarkFreeEdges<T>{a.ref<T>(), is_free.as<int>()});
  });
  const HaloPtr meeting =
      a.halo ? rows_reaching_owners(*gradient.pattern, *gradient.halo) : nullptr;
  far_ = near_ = region_of(meeting, gradient, is_free, coordinates);
  if (a.halo) {
    overlap_.emplace(*a.pattern, *a.halo, meeting);
    far_ = region_of(std::make_shared<const Halo>(overlap_->columns(), device), gradient, is_free,
                     coordinates);
  }
  const PatternPtr all = transpose_pattern(*near_.gradient).pattern;
  const Index own = gradient.own_columns();
  stars_ = make_pattern(own, all->cols, fetch(all->offsets.as<Index>() + own, device), all->offsets,
                        all->columns);
}

Matrix EdgeMesh::near_rows(const Matrix& a) const {
  if (!overlap_) return a;
  return {overlap_->pattern(), a.dtype, overlap_->values(a.values, {size_of(a.dtype)})};
}

void EdgeMesh::require_no_curl(const Matrix& a, const std::string& name) const {
  const Matrix rows = near_rows(a);
  const Index stride = stars_->rows / most_inspected_stars + 1;
  with_scalar(a.dtype, [&]<class T>(T) {
    using Inspect = kernels::InspectStars<T>;
    const Inspect inspect{star_rows<T>(rows), names_of(near_.edge_halo), names_of(far_.edge_halo),
                          names_of(near_.vertex_halo).first, stride};
    const Extent sample{.rows = (stars_->rows + stride - 1) / stride, .cost = 1000};
    const auto found = over_ranks(near_.edge_halo, reduce(a.device(), sample, inspect));
    const char* start = " does not suit the matrix, since its curl is not zero: ";
    // The shares allow for a few odd stars, as where slivers meet a boundary.
    if (found.value[Inspect::apart] > 0.25 * found.value[Inspect::members]) {
      fail(name, start, "the edges in column ", found.flagged(Inspect::first_apart),
           " (from 0) are not neighbours in the matrix; number its rows as the matrix's");
    }
    if (found.value[Inspect::misdirected] > 1 + 0.01 * found.value[Inspect::energetic]) {
      fail(name, start, "some edges in column ", found.flagged(Inspect::first_misdirected),
           " (from 0) point the other way in the matrix; orient each as its element does");
    }
  });
}

}  // namespace sparsa::detail
