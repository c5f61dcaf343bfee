#include "dense/portable_product.hpp"

#include <algorithm>

#include "dense/kernels/products.hpp"
#include "device/dispatch.hpp"
#include "device/launch.hpp"

namespace sparsa::detail {
namespace {

/// `outer_is_rows` says which dimension of op(operand) C shares.
template <class T>
kernels::DenseFactor<T> dense_factor(const sparsa_blas_operand& operand, bool outer_is_rows) {
  const auto op = static_cast<Op>(operand.op);
  const bool along_outer = (op == Op::none) == outer_is_rows;
  return {static_cast<const T*>(operand.data), along_outer ? 1 : operand.stride,
          along_outer ? operand.stride : 1, op == Op::adjoint};
}

template <class T>
void multiply_as(Device device, const sparsa_blas_call& call) {
  using Tiles = kernels::MultiplyDenseTiles<T>;
  const auto scalar = [](const double* pair) {
    return kernels::convert<T>(kernels::Complex<double>{pair[0], pair[1]});
  };
  const bool of_vector = call.routine == SPARSA_BLAS_GEMV;
  kernels::DenseProduct<T> p{};
  p.a = dense_factor<T>(call.a, true);
  p.b = of_vector
            ? kernels::DenseFactor<T>{static_cast<const T*>(call.b.data), 0, call.b.stride, false}
            : dense_factor<T>(call.b, false);
  p.rows = call.m;
  p.cols = of_vector ? 1 : call.n;
  p.depth = call.k;
  p.alpha = scalar(call.alpha);
  p.beta = scalar(call.beta);
  p.c = static_cast<T*>(call.c.data);
  p.row_step = of_vector ? call.c.stride : 1;
  p.col_step = call.c.stride;

  const int lanes =
      p.a.inner_step == 1 && p.depth >= kernels::subgroup_size ? kernels::subgroup_size : 1;
  const Index tiles_down = pieces_of(p.rows, Tiles::tile);
  const Index tiles = tiles_down * pieces_of(p.cols, Tiles::tile);
  constexpr Index wanted_threads = 1 << 18;
  constexpr Index least_depth = 256;
  const Index threads = p.cols == 1 ? p.rows * lanes : tiles * Tiles::lanes;
  p.part_depth = std::max(least_depth, pieces_of(p.depth, pieces_of(wanted_threads, threads)));
  p.parts = pieces_of(p.depth, p.part_depth);
  const Buffer partials = p.parts > 1 ? Buffer::of<T>(device, p.parts * p.rows * p.cols) : Buffer();
  p.partials = partials.as<T>();

  if (p.cols == 1) {
    sweep(device, {.rows = p.parts * p.rows, .lanes = lanes, .cost = p.part_depth},
          kernels::MultiplyDenseRows<T>{p});
  } else {
    // A desktop's watchdog allows a launch about two seconds, on a GPU that may be slow in doubles.
    constexpr Index most_products = Index{1} << 33;
    const Index cost = Tiles::tile * Tiles::tile * p.part_depth;
    const Index at_once = std::max<Index>(most_products / cost, 256);
    for (Index first = 0; first < p.parts * tiles; first += at_once) {
      if (first > 0) device.synchronize();
      teams(device, {.rows = std::min(at_once, p.parts * tiles - first), .cost = cost},
            Tiles{p, tiles_down, tiles, first});
    }
  }
  if (p.parts == 1) return;
  sweep(device,
        {.rows = p.rows * p.cols,
         .lanes = p.parts >= 64 ? kernels::subgroup_size : 1,
         .cost = p.parts},
        kernels::AddDenseParts<T>{p});
}

}  // namespace

void multiply_portably(Device device, const sparsa_blas_call& call) {
  with_scalar(static_cast<Dtype>(call.dtype), [&]<class T>(T) { multiply_as<T>(device, call); });
}

}  // namespace sparsa::detail
