// Jacobi-CG against the textbook loop on cuSPARSE and cuBLAS.
#include "gpu/vendor/elementwise.hpp"
#include "gpu/vendor/vendor.hpp"
#include "support/compare_cg.hpp"

namespace bench {
namespace {

using vendor::check;

// It has no stop test, which favours it: that would cost another reduction in each iteration.
class TextbookCg {
 public:
  explicit TextbookCg(const Problem& problem)
      : n_(static_cast<int>(problem.rows)),
        inverse_diagonal_(problem.inverse_diagonal()),
        b_(problem.rhs),
        x_(n_),
        r_(n_),
        z_(n_),
        p_(n_),
        q_(n_),
        multiply_p_into_q_(problem, p_, q_) {}

  void iterate(sparsa::Index count) {
    check(cudaMemsetAsync(x_.data(), 0, x_.bytes()));
    check(cudaMemcpyAsync(r_.data(), b_.data(), b_.bytes(), cudaMemcpyDeviceToDevice));
    vendor::multiply_elements(n_, inverse_diagonal_.data(), r_.data(), p_.data());
    double rho = dot(r_, p_);
    for (sparsa::Index i = 0; i < count; ++i) {
      multiply_p_into_q_();
      const double alpha = rho / dot(p_, q_);
      axpy(alpha, p_, x_);
      axpy(-alpha, q_, r_);
      vendor::multiply_elements(n_, inverse_diagonal_.data(), r_.data(), z_.data());
      const double next_rho = dot(r_, z_);
      const double beta = next_rho / rho;
      check(cublasDscal(blas_.get(), n_, &beta, p_.data(), 1));
      axpy(1, z_, p_);
      rho = next_rho;
    }
    check(cudaGetLastError());
  }

  std::vector<double> result() const { return x_.to_host(); }

 private:
  using Vector = vendor::Array<double>;

  double dot(const Vector& x, const Vector& y) const {
    double sum = 0;
    check(cublasDdot(blas_.get(), n_, x.data(), 1, y.data(), 1, &sum));
    return sum;
  }

  void axpy(double alpha, const Vector& x, Vector& y) const {
    check(cublasDaxpy(blas_.get(), n_, &alpha, x.data(), 1, y.data(), 1));
  }

  int n_;
  Vector inverse_diagonal_, b_, x_, r_, z_, p_, q_;
  vendor::Spmv multiply_p_into_q_;
  vendor::Owner<cublasHandle_t, &cublasDestroy> blas_ = vendor::make_blas_handle();
};

}  // namespace

void run(Context& context) {
  CgComparison comparison(context, sparsa::Device("cuda"), "cuSPARSE + cuBLAS", 200);
  context.for_each_problem([&](const Problem& problem) {
    TextbookCg textbook(problem);
    comparison.measure(
        problem, [&](sparsa::Index count) { textbook.iterate(count); },
        [&] { return textbook.result(); });
  });
  comparison.print_means();
}

}  // namespace bench
