// Incomplete LU factors by dense blocks, with pivoting inside each node.
#include "precond/incomplete/kernels/nodal.hpp"

#include <bit>

#include "precond/incomplete/shifted.hpp"

namespace sparsa::detail {
namespace {

/// One of L and U, and the adjoint of the other, which has the same pattern.
struct BlockTriangle {
  BlockTriangle(const FactorLayout& layout, const Levels& given, Dtype dtype)
      : levels(given.with_lanes(static_cast<int>(std::bit_ceil<unsigned>(layout.nodes.size)))),
        columns(Buffer::of<int>(layout.pattern->device, levels.entries())),
        slots(Buffer::of<int>(layout.pattern->device, layout.pattern->rows)),
        values(layout.pattern->device, levels.entries() * layout.nodes.size * layout.nodes.size,
               size_of(dtype)) {
    map(layout.pattern->device, layout.pattern->rows,
        kernels::LayOutNodeTriangle{layout.pattern->ref(), levels.lower(), levels.order(),
                                    levels.offsets(), columns.as<int>(), slots.as<int>()});
  }

  kernels::NodeTriangle ref() const {
    return {levels.order(), {levels.offsets(), columns.as<int>()}, slots.as<int>()};
  }

  Levels levels;
  Buffer columns;
  Buffer slots;
  Buffer values;
  Buffer of_adjoint;
};

/// M = D (I + L) (I + U), as kernels/nodal.hpp finds it.
class NodalFactors final : public ShiftedFactors {
 public:
  NodalFactors(const Matrix& a, FactorLayout layout)
      : ShiftedFactors(a, std::move(layout), false),
        nodes_(layout_.nodes),
        lower_(layout_, *layout_.lower, a.dtype),
        upper_(layout_, *layout_.upper, a.dtype),
        inverses_(a.device(), a.dtype, nodes_.count() * nodes_.size * nodes_.size) {
    // The triangles have their own columns.
    layout_.pattern.reset();
    reserve(1);
    refresh(a);
  }

  void reserve(int columns) override {
    if (moved_.buffer && columns <= moved_.view.cols) return;
    moved_ =
        Block(inverses_.view.device, inverses_.view.dtype, nodes_.count() * nodes_.size, columns);
  }

  void apply(ConstView x, View y) override { substitute(x, y, false); }
  void apply_adjoint(ConstView x, View y) override { substitute(x, y, true); }

  void prepare_adjoint() override {
    mirror(upper_, lower_);
    mirror(lower_, upper_);
  }

 private:
  void mirror(const BlockTriangle& from, BlockTriangle& to) const {
    const Device device = inverses_.view.device;
    if (!to.of_adjoint) to.of_adjoint = Buffer(device, to.values.bytes(), 1);
    with_scalar(inverses_.view.dtype, [&]<class T>(T) {
      map(device, nodes_.count(),
          kernels::MirrorNodeTriangle<T>{to.ref(), from.ref(), nodes_.size, from.values.as<T>(),
                                         to.of_adjoint.as<T>()});
    });
  }

  /// M^-1 = (I + U)^-1 (I + L)^-1 D^-1, and M^-H = D^-H (I + L^H)^-1 (I + U^H)^-1.
  void substitute(ConstView x, View y, bool adjoint) const {
    const auto columns = static_cast<int>(y.cols);
    with_scalar(y.dtype, [&]<class T>(T) {
      T* moved = moved_.as<T>();
      const T* inverses = inverses_.as<T>();
      sweep(y.device, {.rows = moved_.view.rows, .columns = columns, .cost = nodes_.size},
            kernels::EnterNodeOrder<T>{nodes_, layout_.old_rows.as<Index>(),
                                       adjoint ? nullptr : inverses, elements<T>(x), moved});
      for (const BlockTriangle* triangle : {&lower_, &upper_}) {
        const Buffer& values = adjoint ? triangle->of_adjoint : triangle->values;
        triangle->levels.run(columns, kernels::SubstituteNodes<T>{triangle->ref(), nodes_.size,
                                                                  values.as<T>(), moved});
      }
      sweep(y.device, extent_of(y),
            kernels::LeaveNodeOrder<T>{nodes_, layout_.places.as<int>(),
                                       adjoint ? inverses : nullptr, moved, elements<T>(y)});
    });
  }

  void eliminate(const Matrix& a) override {
    with_scalar(a.dtype, [&]<class T>(T) {
      lower_.levels.run(1, kernels::EliminateNodes<T>{.a = a.ref<T>(),
                                                      .beside = probe_.rows.beside.as<double>(),
                                                      .units = probe_.units.as<T>(),
                                                      .nodes = nodes_,
                                                      .old_nodes = layout_.old_rows.as<Index>(),
                                                      .places = layout_.places.as<int>(),
                                                      .lower = lower_.ref(),
                                                      .upper = upper_.ref(),
                                                      .shift = shift_,
                                                      .last_resort = made_dominant_,
                                                      .l = lower_.values.as<T>(),
                                                      .u = upper_.values.as<T>(),
                                                      .inverses = inverses_.as<T>(),
                                                      .failed = failed_.as<unsigned>()});
    });
  }

  kernels::NodeRuns nodes_;
  BlockTriangle lower_;
  BlockTriangle upper_;
  Block inverses_;
  /// The operand in the factors' order.
  Block moved_;
};

}  // namespace

std::unique_ptr<SingleLevel> factor_by_nodes(const Matrix& a, FactorLayout layout) {
  return std::make_unique<NodalFactors>(a, std::move(layout));
}

}  // namespace sparsa::detail
