#include "dense/host_product.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <Eigen/Core>
#include <atomic>
#include <complex>
#include <thread>

#include "dense/openblas.hpp"
#include "device/package_folders.hpp"
#include "support/support.hpp"

namespace {

[[maybe_unused]] const bool packages_named =
    (sparsa::detail::set_package_folders({SPARSA_PACKAGES}), true);

/// Operands within larger arrays, so that strides differ from sizes.
template <class T>
struct StridedProduct {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using W = std::conditional_t<std::is_same_v<T, double>, T, sparsa::kernels::Complex<double>>;
  int m, n, k;
  Matrix a = Matrix::Random(m + 3, k);
  Matrix b = Matrix::Random(n + 2, k);
  Matrix c = Matrix::Random(m + 1, n);

  Matrix computed() const {
    Matrix result = c;
    sparsa::detail::subtract_product(m, n, k, reinterpret_cast<const W*>(a.data()), m + 3,
                                     reinterpret_cast<const W*>(b.data()), n + 2,
                                     reinterpret_cast<W*>(result.data()), m + 1);
    return result;
  }
};

}  // namespace

TEST_CASE_TEMPLATE("the host's product equals Eigen's", T, double, std::complex<double>) {
  for (const auto [m, n, k] : {std::array{0, 3, 2},
                               {3, 2, 0},
                               {1, 1, 1},
                               {7, 5, 9},
                               {1, 40, 33},
                               {40, 1, 33},
                               {67, 41, 1},
                               {67, 41, 29}}) {
    const StridedProduct<T> product{m, n, k};
    auto expected = product.c;
    expected.topRows(m) -= product.a.topRows(m).lazyProduct(product.b.topRows(n).transpose());
    CHECK((product.computed() - expected).norm() <= 1e-14 * expected.norm());
  }
}

TEST_CASE("the host's product repeats beside other callers, and in a child forked among them") {
  const sparsa::detail::OpenBlas* library = sparsa::detail::openblas();
  if (library == nullptr) {
    MESSAGE("skipped: there is no OpenBLAS");
    return;
  }
  const StridedProduct<double> product{150, 130, 110};
  const auto alone = product.computed();
  const int threads_before = library->threads();
  for (const int programs_threads : {1, 3}) {
    library->set_threads(programs_threads);
    std::atomic<int> differing = 0;
    std::vector<std::jthread> callers;
    for (int i = 0; i < 3; ++i) {
      callers.emplace_back([&] {
        for (int turn = 0; turn < 20; ++turn) differing += product.computed() != alone ? 1 : 0;
      });
    }
    for (int turn = 0; turn < 3; ++turn) {
      const pid_t child = fork();
      if (child == 0) _exit(product.computed() == alone ? 0 : 1);
      int status = -1;
      waitpid(child, &status, 0);
      CHECK(status == 0);
    }
    callers.clear();
    CHECK(differing == 0);
    CHECK(library->threads() == programs_threads);
  }
  library->set_threads(threads_before);
}
