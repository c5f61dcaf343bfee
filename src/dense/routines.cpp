#include "dense/routines.hpp"

// Work is shared out here, in pieces that do not depend on the number of threads.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "dense/kernels/vectors.hpp"
#include "dense/portable_product.hpp"
#include "device/backend.hpp"
#include "device/dispatch.hpp"
#include "device/launch.hpp"

namespace sparsa::detail {
namespace {

using kernels::Complex;

template <class T>
T coefficient(const double* pair) {
  return kernels::convert<T>(Complex<double>{pair[0], pair[1]});
}

template <class T>
void run_vector_routine(Device device, sparsa_blas_call& call) {
  const T alpha = coefficient<T>(call.alpha);
  const auto stepped = [](const sparsa_blas_operand& operand) {
    return kernels::Stepped<T>{static_cast<T*>(operand.data), operand.stride};
  };
  if (call.routine == SPARSA_BLAS_AXPY) {
    map(device, call.m, kernels::VectorAxpy<T>{alpha, stepped(call.a), stepped(call.c)});
  } else if (call.routine == SPARSA_BLAS_SCAL) {
    map(device, call.m, kernels::VectorScale<T>{alpha, stepped(call.c)});
  } else if (call.routine == SPARSA_BLAS_DOT) {
    const auto sums =
        reduce(device, {call.m}, kernels::VectorDot<T>{stepped(call.a), stepped(call.b)});
    std::ranges::copy(sums.value, call.result);
  } else {
    kernels::VectorSquares<T> squares{1, stepped(call.a)};
    auto totals = reduce(device, {call.m}, squares);
    const auto [sum, largest] = totals.value;
    if (largest > 0 && (sum < 1e-280 || sum > 1e280)) {
      squares.scale = kernels::unit_scale(largest);
      totals = reduce(device, {call.m}, squares);
    }
    call.result[0] = std::sqrt(totals.value[0]) / squares.scale;
  }
}

template <class T>
class MatrixRoutines {
 public:
  explicit MatrixRoutines(const sparsa_blas_call& call) : call_(call) {}

  void gemv() const {
    const Vector x = Strided(data(call_.b), call_.k, Eigen::InnerStride<>(call_.b.stride));
    const Index height = std::max<Index>(call_.a.op == 0 ? tile : 8, (1 << 16) / call_.k);
    parallel_for((call_.m + height - 1) / height, [&](Index part) {
      const Index row = part * height;
      const Index rows = std::min(height, call_.m - row);
      const Stored a = stored(call_.a, row, 0, rows, call_.k);
      Vector product(rows);
      if (call_.a.op == 0) {
        product.noalias() = a * x;
      } else if (static_cast<Op>(call_.a.op) == Op::transpose) {
        product.noalias() = a.transpose() * x;
      } else {
        product.noalias() = a.adjoint() * x;
      }
      store(product.data(), data(call_.c) + row * call_.c.stride, rows, call_.c.stride);
    });
  }

  void gemm() const {
    const Index down = (call_.m + tile - 1) / tile;
    parallel_for(down * ((call_.n + tile - 1) / tile), [&](Index part) {
      const Index row = part % down * tile;
      const Index col = part / down * tile;
      const Index rows = std::min(tile, call_.m - row);
      const Index cols = std::min(tile, call_.n - col);
      Matrix product = Matrix::Zero(rows, cols);
      for (Index inner = 0; inner < call_.k; inner += tile) {
        const Index depth = std::min(tile, call_.k - inner);
        product.noalias() +=
            piece(call_.a, row, inner, rows, depth) * piece(call_.b, inner, col, depth, cols);
      }
      for (Index j = 0; j < cols; ++j) {
        store(&product(0, j), data(call_.c) + row + (col + j) * call_.c.stride, rows, 1);
      }
    });
  }

 private:
  static constexpr Index tile = 256;
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  using Stored = Eigen::Map<const Matrix, Eigen::Unaligned, Eigen::OuterStride<>>;
  using Strided = Eigen::Map<const Vector, Eigen::Unaligned, Eigen::InnerStride<>>;

  static T* data(const sparsa_blas_operand& operand) { return static_cast<T*>(operand.data); }

  static T scalar(const double* pair) {
    if constexpr (Eigen::NumTraits<T>::IsComplex) {
      return T(std::complex<double>(pair[0], pair[1]));
    } else {
      return static_cast<T>(pair[0]);
    }
  }

  /// The memory behind a block of op(operand).
  static Stored stored(const sparsa_blas_operand& operand, Index row, Index col, Index rows,
                       Index cols) {
    if (operand.op != 0) {
      std::swap(row, col);
      std::swap(rows, cols);
    }
    return {data(operand) + row + col * operand.stride, rows, cols,
            Eigen::OuterStride<>(operand.stride)};
  }

  /// That block, copied, so that one compiled product serves all nine pairs of operations.
  static Matrix piece(const sparsa_blas_operand& operand, Index row, Index col, Index rows,
                      Index cols) {
    const Stored block = stored(operand, row, col, rows, cols);
    if (operand.op == 0) return block;
    if (static_cast<Op>(operand.op) == Op::transpose) return block.transpose();
    return block.adjoint();
  }

  void store(const T* product, T* out, Index count, Index step) const {
    const T alpha = scalar(call_.alpha);
    const T beta = scalar(call_.beta);
    for (Index i = 0; i < count; ++i) {
      out[i * step] = alpha * product[i] + (beta == T{} ? T{} : beta * out[i * step]);
    }
  }

  const sparsa_blas_call& call_;
};

}  // namespace

void run_blas(Device device, sparsa_blas_call& call) {
  const bool of_matrices = call.routine == SPARSA_BLAS_GEMV || call.routine == SPARSA_BLAS_GEMM;
  if (of_matrices && has_vendor(device)) {
    return check_backend(device, backend_vendor(device).blas(device.index(), &call));
  }
  if (of_matrices && !device.is_cpu()) return multiply_portably(device, call);
  with_scalar(static_cast<Dtype>(call.dtype), [&]<class T>(T) {
    using Standard =
        std::conditional_t<kernels::complex_type<T>, std::complex<kernels::Real<T>>, T>;
    if (call.routine == SPARSA_BLAS_GEMV) {
      MatrixRoutines<Standard>(call).gemv();
    } else if (call.routine == SPARSA_BLAS_GEMM) {
      MatrixRoutines<Standard>(call).gemm();
    } else {
      run_vector_routine<T>(device, call);
    }
  });
}

}  // namespace sparsa::detail
