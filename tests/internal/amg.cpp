// The algebra under multigrid's set-up, against Eigen.
#include "device/dispatch.hpp"
#include "precond/amg/coarsening/coarsening.hpp"
#include "precond/amg/coarsening/modes.hpp"
#include "precond/amg/coarsening/prolongator.hpp"
#include "precond/amg/coarsest.hpp"
#include "precond/amg/kernels/node_product.hpp"
#include "precond/amg/spectral_radius.hpp"
#include "sparse/sparse_data.hpp"
#include "support/reference.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

/// Row by row.
Values dense_of(const BlockMatrix& a) {
  const auto offsets = fetch(a.nodes->offsets.as<Index>(), a.device(), a.nodes->rows + 1);
  const auto nodes = fetch(a.nodes->columns.as<int>(), a.device(), a.nodes->nnz);
  const Values values = values_of({a.values.as(), a.dtype, a.device(), a.nnz()});
  Values dense(a.rows() * a.cols());
  auto value = values.begin();
  for (Index row = 0; row < a.rows(); ++row) {
    for (Index p = offsets[row / a.height]; p < offsets[row / a.height + 1]; ++p) {
      for (int c = 0; c < a.width; ++c) dense[row * a.cols() + nodes[p] * a.width + c] = *value++;
    }
  }
  return dense;
}

BlockMatrix blocks_of(const Csr& a, int size) {
  return Blocking(matrix_of(a).pattern, size)(matrix_of(a));
}

void in_double_precision(const std::function<void(Device, Dtype)>& body) {
  on_each_device([&](Device device) {
    for (const Dtype dtype : {Dtype::float64, Dtype::complex128}) body(device, dtype);
  });
}

}  // namespace

TEST_CASE("the Galerkin product of blocks is R A P") {
  in_double_precision([](Device device, Dtype dtype) {
    for (const auto& [size, modes] : {std::pair(1, 1), {1, 2}, {2, 3}, {3, 6}, {7, 8}}) {
      const Index n = Index{12} * size;
      const Model model = random_matrix(n, n, 3 * n, dtype, 1);
      const BlockMatrix a = blocks_of(model.csr(dtype, device), size);
      CHECK(dense_of(a) == Reference(model).dense());

      const Csr nodes = random_matrix(12, 5, 20, dtype, 2).csr(dtype, device);
      const BlockMatrix p = BlockMatrix::allocate(matrix_of(nodes).pattern, size, modes, dtype);
      copy(make_vector(random_values(p.nnz(), dtype, 3), dtype),
           {p.values.as(), dtype, device, p.nnz()});
      const Index m = p.cols();
      const Values r = reference::apply(Op::adjoint, n, m, dense_of(p));
      const Values ap = reference::product(n, n, m, dense_of(a), dense_of(p));
      CHECK_CLOSE(dense_of(Galerkin(a, p).coarse()), reference::product(m, n, m, r, ap), 1e-13);
    }
  });
}

TEST_CASE("a step by nodes is that of the dense matrix, with any number of lanes") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const auto length = [](Index i) { return i == 5 ? 40 : i % 7; };
    const Csr nodes = random_rows(19, 50, length, dtype, 2).csr(dtype, device);
    const kernels::CycleWeights weights{-0.5, 1, 2};
    const detail::Buffer table = detail::Buffer::of<kernels::CycleWeights>(device, 1);
    copy_bytes(table.as(), device, &weights, {}, sizeof(weights));
    for (const auto& [height, width] : {std::pair(3, 3), {2, 4}, {6, 6}, {9, 12}}) {
      const BlockMatrix a = BlockMatrix::allocate(matrix_of(nodes).pattern, height, width, dtype);
      copy(make_vector(random_values(a.nnz(), dtype, 3), dtype),
           {a.values.as(), dtype, device, a.nnz()});
      const Vector x = make_vector(random_values(a.cols(), dtype, 4), dtype, device);
      const Values start = random_values(a.rows(), dtype, 5);
      const Values product = reference::product(a.rows(), a.cols(), 1, dense_of(a), values_of(x));
      const auto check = [&]<int Size>(int lanes) {
        if (a.height % Size != 0 || a.width % Size != 0) return;
        Vector y = make_vector(start, dtype, device);
        with_scalar(dtype, [&]<class V>(V) {
          V* out = elements<V>(y.view());
          const kernels::CycleStep<V> step{table.as<kernels::CycleWeights>(), out, out, out};
          sweep(device, {a.rows() / Size, 1, lanes},
                kernels::NodeProduct<V, Size>{step, a.ref<const V>(), elements<V>(x.view())});
        });
        CHECK_CLOSE(y, reference::combine(-0.5, product, 3, start));
      };
      for (const int lanes : {4, 8, 16, 32}) {
        check.template operator()<2>(lanes);
        check.template operator()<3>(lanes);
      }
    }
  });
}

TEST_CASE("the block size is read off the pattern") {
  on_each_device([](Device device) {
    const auto size_of = [&](const Csr& a) {
      return detect_block_size(*matrix_of(a.to(device)).pattern);
    };
    CHECK(size_of(gallery::elasticity({6, 5, 5}).matrix) == 3);
    CHECK(size_of(gallery::poisson({12, 12, 12})) == 1);
    CHECK(size_of(Csr::from_dense(make_dense(84, 84, Values(7056, 1)))) == 1);
    CHECK(size_of(banded(600, 600, {-3, -2, -1, 0, 1, 2, 3}, Values(7, 1)).csr()) == 1);
    CHECK(size_of(banded(600, 600, {-2, -1, 0, 1, 2}, Values(5, 1)).csr()) == 1);
    CHECK(size_of(gallery::poisson({36, 36})) == 1);
  });
}

TEST_CASE("the tentative prolongator holds the modes, and smoothing follows its formula") {
  on_each_device([](Device device) {
    const auto beam = gallery::elasticity({8, 3, 3}, 1, 0.3, Dtype::float64, device);
    const BlockMatrix a = blocks_of(beam.matrix, 3);
    const Index n = a.rows();
    Scaling scaling;
    scaling.measure_finest(a);
    const Block modes =
        first_modes(a, {.near_nullspace = {}, .coordinates = packed_copy(beam.coordinates)});
    // Rigid motions strain nothing, away from the clamped face.
    const Values forces = reference::product(n, n, 6, dense_of(a), values_of(modes));
    CHECK(reference::norm({forces.begin() + Index{16} * 3 * 6, forces.end()}) < 1e-12);

    const Strength strength(a, scaling, true, modes, 0.1);
    const Aggregates aggregates = aggregate(strength);
    const Index m = 6 * aggregates.count;
    const Tentative tentative = factor_modes(a, scaling, aggregates, modes, 6);
    const auto smoothed = [&](double weight) {
      return dense_of(
          smooth_prolongator(a, scaling, strength, aggregates, tentative.values, weight));
    };
    const Values t = smoothed(0);
    CHECK_CLOSE(modes, reference::product(n, m, 6, t, values_of(tentative.coarse_modes)), 1e-13);

    Values expected = reference::product(n, n, m, dense_of(a), t);
    const auto scale = fetch(scaling.scale.as<double>(), device, n);
    for (Index k = 0; k < n * m; ++k)
      expected[k] = t[k] - 1.5 * scale[k / m] * scale[k / m] * expected[k];
    CHECK_CLOSE(smoothed(1.5), expected, 1e-13);
  });
}

TEST_CASE("each coarsening interpolates the null vector of a Laplacian exactly") {
  on_each_device([](Device device) {
    const Index n = 300;
    const Model links = random_rows(
        n, n, [](Index) { return 2; }, Dtype::float64, 4);
    Model laplacian = neumann(n);
    for (std::size_t k = 0; k < links.values.size(); ++k) {
      const Index i = links.row_indices[k];
      const Index j = (i + 2 + links.col_indices[k] % 5) % n;
      for (const auto& [from, to] : {std::pair(i, j), {j, i}}) {
        laplacian.add(from, to, -std::abs(links.values[k]));
        laplacian.add(from, from, std::abs(links.values[k]));
      }
    }
    const BlockMatrix a = blocks_of(laplacian.csr(Dtype::float64, device), 1);
    Scaling scaling;
    scaling.measure_finest(a);
    for (const auto method :
         {Coarsening::aggregation, Coarsening::unsmoothed, Coarsening::classical}) {
      AmgSettings settings;
      settings.coarsening = method;
      StageClock clock;
      const BlockMatrix p = Coarsener(settings, clock).next(a, scaling, 1).value().p;
      CHECK(2 * p.cols() < n);
      CHECK_CLOSE(reference::product(n, p.cols(), 1, dense_of(p), Values(p.cols(), 1)),
                  Values(n, 1), 1e-13);
    }
  });
}

TEST_CASE("rotated anisotropy gets a second smoothing step, which keeps the constants") {
  on_each_device([](Device device) {
    // Bilinear elements for 1/1000 of the diffusion across a direction at 30 degrees, on a torus.
    const Index edge = 36;
    const double xx = 0.75025, yy = 0.25075, xy = 0.43258;
    Model model{edge * edge, edge * edge};
    for (Index i = 0; i < model.rows; ++i) {
      for (const Index dx : {-1, 0, 1}) {
        for (const Index dy : {-1, 0, 1}) {
          const auto stiffness = [](Index d) { return d == 0 ? 2.0 : -1.0; };
          const auto mass = [](Index d) { return d == 0 ? 4.0 / 6 : 1.0 / 6; };
          model.add(i, (i / edge + dy + edge) % edge * edge + (i + dx + edge) % edge,
                    xx * stiffness(dx) * mass(dy) + yy * mass(dx) * stiffness(dy) -
                        xy * static_cast<double>(dx * dy) / 2);
        }
      }
    }
    const BlockMatrix a = blocks_of(model.csr(Dtype::float64, device), 1);
    Scaling scaling;
    scaling.measure_finest(a);
    const AmgSettings settings;
    StageClock clock;
    const Coarsened made = Coarsener(settings, clock).next(a, scaling, 1).value();
    CHECK(made.smoothing_steps == 2);
    const Index m = made.p.cols();
    CHECK_CLOSE(reference::product(model.rows, m, 1, dense_of(made.p), Values(m, 1)),
                Values(model.rows, 1), 1e-13);
  });
}

TEST_CASE("the radius is found where it belongs to one penalty row") {
  on_each_device([](Device device) {
    const Index n = 20000;
    // The row where Lanczos's first vector is smallest.
    Index unseen = 0;
    const auto start = [](Index i) { return std::abs(kernels::scramble(i) * 0x1p-30 - 1); };
    for (Index i = 0; i < n; ++i) unseen = start(i) < start(unseen) ? i : unseen;
    for (const bool pinned : {false, true}) {
      Model model = banded(n, n, {-2, -1, 0, 1, 2}, {-1, -1, 4, -1, -1});
      if (pinned) model.add(unseen, unseen, 1e12);
      const BlockMatrix a = blocks_of(model.csr(Dtype::float64, device), 1);
      Scaling scaling;
      scaling.measure_finest(a);
      CycleMatrix scaled;
      scaled.load(a, kernels::Role::matrix, scaling, scaling, Dtype::float32);
      const auto vector = [&] { return Block(device, Dtype::float32, n); };
      CHECK(SpectralRadius(device).estimate(scaled, vector(), vector(), vector()) ==
            doctest::Approx(pinned ? 1 : 6.25 / 8).epsilon(0.02));
    }
  });
}

TEST_CASE("the coarsest solve inverts a matrix, singular or not") {
  in_double_precision([](Device device, Dtype dtype) {
    for (const Model& model :
         {random_definite(1, dtype, 1), random_definite(77, dtype, 2), neumann(130)}) {
      const Index n = model.rows;
      const BlockMatrix a = blocks_of(model.csr(dtype, device), 1);
      Scaling scaling;
      scaling.measure_finest(a);
      Coarsest coarsest;
      const auto dropped = detail::Buffer::of<int>(device, 1).fill(0);
      coarsest.load(a, scaling, {0x1p-49, 1e-14, dropped.as<int>()}, true);
      CHECK(fetch(dropped.as<int>(), device) == (n == 130 ? 1 : 0));

      const auto scale = fetch(scaling.scale.as<double>(), device, n);
      const auto scaled = [&](Values values) {
        for (Index i = 0; i < n; ++i) values[i] *= scale[i];
        return values;
      };
      const Values b = Reference(model).times(random_values(n, dtype, 3));
      const Vector rhs = make_vector(scaled(b), dtype, device);
      Vector x(n, dtype, device);
      coarsest.apply(dtype, rhs.view().data, x.view().data, 1);
      CHECK(Reference(model).residual(b, scaled(values_of(x))) < 1e-12);
      CHECK(reference::norm(values_of(x)) < 1e3);
    }
  });
}
