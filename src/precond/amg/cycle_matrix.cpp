#include "precond/amg/cycle_matrix.hpp"

#include <algorithm>
#include <bit>

#include "device/dispatch.hpp"
#include "operator/ghost_product.hpp"
#include "precond/amg/host_slices.hpp"
#include "precond/amg/kernels/adjoint.hpp"
#include "precond/amg/kernels/node_product.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

/// False unless the blocks are made of tiles of this size, in enough rows to fill a GPU.
template <int Size, class V>
bool step_by_nodes(const BlockMatrix& a, const CycleStep<V>& step, const V* x) {
  if (a.height % Size != 0 || a.width % Size != 0 || a.rows() < 512 * Size) return false;
  const auto tiles = static_cast<Index>(a.nodes->mean_row() * a.width / Size);
  const auto lanes = static_cast<unsigned>(std::clamp<Index>(2 * tiles / 3, 4, subgroup_size));
  sweep(a.device(), {.rows = a.rows() / Size, .lanes = static_cast<int>(std::bit_floor(lanes))},
        NodeProduct<V, Size>{step, a.ref<const V>(), x});
  return true;
}

std::shared_ptr<const RowLayout> layout_for_steps(const Pattern& pattern, Dtype dtype) {
  if (!pattern.device.is_cpu() || is_complex(dtype)) return layout_of(pattern);
  return std::make_shared<const RowLayout>(pattern, choose_host_slices(pattern));
}

}  // namespace

BlockMatrix CycleMatrix::stored() const {
  if (!plan_) return blocks_;
  const Matrix a = plan_->whole_matrix();
  return {a.pattern, 1, 1, a.dtype, a.values};
}

void CycleMatrix::lay_out(const BlockMatrix& source, Role role, Dtype dtype) {
  const Device device = source.device();
  halo_ = source.halo;
  if (role == Role::matrix) least_radius_ = Buffer::of<int>(device, 1);
  BlockMatrix own{source.nodes, source.height, source.width, dtype, {}};
  if (halo_) {
    ghosts_ = std::make_shared<GhostProduct>(DividedPattern{source.nodes, halo_}, dtype,
                                             source.height, source.width);
    own_ = std::make_shared<const OwnPart>(source.nodes, halo_->own());
    own.nodes = own_->pattern;
  }
  // A transfer runs once in a cycle, which does not repay building slices.
  const auto layout = !source.scalar()       ? nullptr
                      : role == Role::matrix ? layout_for_steps(*own.nodes, dtype)
                                             : std::make_shared<const RowLayout>(
                                                   *own.nodes, choose_plain_layout(*own.nodes));
  if (halo_ || !layout || layout->reads_csr()) {
    scaled_ = Buffer(device, source.nnz(), size_of(dtype));
    own.values = own.nodes == source.nodes ? scaled_ : Buffer(device, own.nnz(), size_of(dtype));
  }
  if (layout) {
    plan_ = SpmvPlan::unfilled(own.as_matrix(), layout);
  } else {
    blocks_ = own;
  }
}

void CycleMatrix::load(const BlockMatrix& source, Role role, const Scaling& rows,
                       const Scaling& columns, Dtype dtype) {
  if (!plan_ && !blocks_) lay_out(source, role, dtype);
  if (least_radius_) least_radius_.fill(0);
  const Buffer column_scale =
      role == Role::matrix
          ? columns.scale
          : with_ghosts(halo_, columns.scale, source.width * Index{sizeof(double)});
  const Buffer row_phases = role != Role::prolongator ? rows.phases : Buffer();
  const Buffer column_phases =
      role == Role::restrictor && columns.phases
          ? with_ghosts(halo_, columns.phases, source.width * Index{sizeof(Complex<double>)})
          : Buffer();
  with_scalar(dtype, [&]<class V>(V) {
    const ScaledEntries<V> entries{
        source.ref<const Wide<V>>(), role,
        rows.scale.as<double>(),     column_scale.as<double>(),
        rows.coupling.as<double>(),  role == Role::matrix && rows.has_dirichlet_rows,
        row_phases.as<Wide<V>>(),    column_phases.as<Wide<V>>(),
        least_radius_.as<int>()};
    if (!scaled_) return plan_->fill<V>(entries);
    sweep(source.device(), source.summary_extent(), ScaleForCycle<V>{entries, scaled_.as<V>()},
          Reducer());
    if (halo_) {
      ghosts_->load(scaled_);
      own_->copy(scaled_, plan_ ? plan_->matrix().values : blocks_.values,
                 {size_of(dtype), source.height, source.width});
    }
    if (plan_) plan_->refresh();
  });
}

double CycleMatrix::least_radius() const {
  return most_over(halo_, from_upper_bits(-fetch(least_radius_.as<int>(), least_radius_.device())));
}

void CycleMatrix::load_adjoint(const CycleMatrix& source, const Scaling& scaling) {
  const BlockMatrix from = source.stored();
  if (!from) return;
  const TransposedPattern& flipped = transposed(*from.nodes);
  BlockMatrix to = stored();
  if (!to) to = BlockMatrix::allocate(flipped.pattern, from.width, from.height, from.dtype);
  with_scalar(from.dtype, [&]<class V>(V) {
    sweep(to.device(), to.row_extent(),
          MirrorScaled<V>{from.ref<const V>(), flipped.order.as<Index>(),
                          scaling.scale.as<double>(), to.ref<V>()});
  });

  if (plan_) {
    plan_->refresh();
  } else if (to.scalar()) {
    plan_.emplace(to.as_matrix(), layout_for_steps(*to.nodes, to.dtype));
  } else {
    blocks_ = to;
  }
  if (columns_ < source.columns_) reserve(source.columns_);
}

void CycleMatrix::shed(bool for_adjoint) {
  scaled_ = {};
  own_.reset();
  if (plan_ && !for_adjoint) plan_->shed();
}

void CycleMatrix::reserve(int columns) {
  if (ghosts_) ghosts_->reserve(columns);
  if (!plan_) return;
  scratch_ = plan_->make_scratch(columns);
  columns_ = columns;
}

template <class V, class Step>
void CycleMatrix::run(const CycleWeights* weights, const void* x, const void* u, const void* v,
                      void* y, int columns) const {
  using Element = typename Step::Input;
  const Step step{weights, static_cast<const Element*>(u), static_cast<const Element*>(v),
                  static_cast<Element*>(y)};
  const auto* input = static_cast<const Element*>(x);
  if constexpr (std::is_floating_point_v<Element>) {
    if (plan_ && columns <= 2 && plan_->matrix().device().is_cpu() && plan_->layout().sliced) {
      return step_on_host(*plan_, step, input, columns);
    }
  }
  if (plan_) return plan_->multiply<V>(input, columns, step, scratch_);
  if constexpr (!Packed<Element>) {
    if (columns == 1 && !blocks_.device().is_cpu() &&
        (step_by_nodes<3>(blocks_, step, input) || step_by_nodes<2>(blocks_, step, input))) {
      return;
    }
  }
  Extent extent = blocks_.row_extent();
  extent.columns = columns;
  const auto lanes = std::bit_floor(
      static_cast<unsigned>(std::clamp<Index>(extent.cost / 8, 1, kernels::subgroup_size)));
  extent.lanes = lanes_for(extent, static_cast<int>(lanes));
  sweep(blocks_.device(), extent,
        RowProduct<BlockRows<V>, Step>{step, {blocks_.ref<const V>()}, input, nullptr, nullptr});
}

void CycleMatrix::apply(const CycleWeights* weights, const void* x, const void* u, const void* v,
                        void* y, int columns) const {
  const Dtype dtype = plan_ ? plan_->matrix().dtype : blocks_.dtype;
  if (ghosts_) ghosts_->start(x, columns);
  if (dtype == Dtype::float32 && columns % Pack<float>::size == 0) {
    run<float, PackedCycleStep>(weights, x, u, v, y, columns / Pack<float>::size);
  } else {
    with_scalar(dtype, [&]<class V>(V) { run<V, CycleStep<V>>(weights, x, u, v, y, columns); });
  }
  if (ghosts_) ghosts_->finish(&weights->product, y, columns);
}

Index CycleMatrix::pattern_bytes() const {
  const PatternPtr& pattern = plan_ ? plan_->matrix().pattern : blocks_.nodes;
  return pattern ? pattern->bytes() : 0;
}

Index CycleMatrix::bytes() const {
  return (ghosts_ ? ghosts_->bytes() : 0) + (own_ && own_->picking ? scaled_.bytes() : 0) +
         (plan_ ? plan_->bytes() + plan_->matrix().values.bytes() + scratch_.bytes()
                : blocks_.values.bytes());
}

}  // namespace sparsa::detail
