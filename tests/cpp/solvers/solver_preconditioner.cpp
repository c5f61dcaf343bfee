// A preconditioner on its own.
#include "solver_models.hpp"

TEST_SUITE_BEGIN("preconditioner");

TEST_CASE("Jacobi divides by the diagonal, wherever its operands lie") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Csr a = from_rows(3, 3, {2, 1, 0, 5, -4, 1, 0, 1, 8}).csr(dtype);
    Preconditioner m = preconditioner(a, "jacobi", {.device = device.name()});
    CHECK(m.rows() == 3);
    CHECK(m.dtype() == dtype);
    CHECK(m.device() == device);
    CHECK(m.hierarchy().levels.empty());
    const Values expected = {1, 2, -1, -2, 3, 4};
    for (Device home : {Device(), device}) {
      for (Placement placement : all_placements) {
        Placed r(3, 2, {2, 4, 4, 8, 24, 32}, placement, dtype, home);
        Placed z(3, 2, Values(6, not_a_number), placement, dtype, device);
        m.apply_into(r, z);
        CHECK_CLOSE(z.values(), expected, rounding(dtype));
        m.apply_into(r, r);
        CHECK_CLOSE(r.values(), expected, rounding(dtype));
      }
      const Vector z = m.apply(make_vector({2, 4, 8}, Dtype::float32, home));
      CHECK(z.device() == home);
      CHECK_CLOSE(z, {1, -1, 1});
    }
    m.update(Reals{1, 1, 1, 2, 1, 1, 4});
    CHECK_ERROR(ValueError, m.update(Reals{1, 1, 1, 0, 1, 1, 4}), "row 1");
    CHECK_CLOSE(m.apply(Vector{2, 4, 8}), {2, 2, 2});
    m.update(a);
    CHECK_CLOSE(m.apply(Vector{2, 4, 8}), {1, -1, 1});
  });
}

TEST_CASE("a preconditioner refuses what it cannot take") {
  on_each_device([](Device device) {
    const SolverOptions options{.device = device.name()};
    const Csr a = tridiagonal(3).csr();
    CHECK_ERROR(ValueError, preconditioner(a, "auto", options), "auto", "amg, jacobi");
    CHECK_ERROR(ValueError, preconditioner(Model{2, 3}.csr(), "amg", options), "square");
    CHECK_ERROR(ValueError, preconditioner(from_rows(2, 2, {1, 1, 1, 0}).csr(), "amg", options),
                "row 1");
    Preconditioner m = preconditioner(a, "jacobi", options);
    Vector z(3);
    Vector single(3, Dtype::float32);
    CHECK_ERROR(ValueError, m.apply(Vector(4)), "4", "3");
    CHECK_ERROR(ValueError, m.apply_into(Dense(3, 2), z), "3 x 1", "3 x 2");
    CHECK_ERROR(TypeError, m.apply_into(z, single), "float32");
    CHECK_ERROR(TypeError, m.apply(Vector(3, Dtype::complex128)), "complex128");
    CHECK_ERROR(ValueError, m.update(tridiagonal(4).csr()), "pattern");
    CHECK(preconditioner(Model{}.csr(), "amg", options).apply(Vector()).size() == 0);
  });
}

TEST_CASE("multigrid as an operator contracts the error, in each column and at any magnitude") {
  const Model model = poisson(40);
  const Reference reference(model);
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    const Preconditioner m = preconditioner(model.csr(dtype), "amg", {.device = device.name()});
    CHECK(m.hierarchy().levels.size() > 1);
    const Values answer = random_values(1600, dtype, 1);
    const Values b = reference.times(answer);
    Values x(1600);
    for (int step = 0; step < 40; ++step) {
      const Values r = reference::combine(1, b, -1, reference.times(x));
      x = reference::combine(1, x, 1, values_of(m.apply(make_vector(r, dtype))));
    }
    CHECK_CLOSE(x, answer, 1e-5);

    const Values z = values_of(m.apply(make_vector(b, dtype)));
    const double far = is_single(dtype) ? 1e25 : 1e200;
    for (double scale : {far, 1 / far}) {
      const Vector scaled = m.apply(make_vector(reference::combine(scale, b, 0, b), dtype));
      CHECK_CLOSE(reference::combine(1 / scale, values_of(scaled), 0, z), z, 1e-4);
    }
    Dense block(1600, 35, dtype, device);
    for (Index col : {0, 31, 34}) copy(make_vector(b, dtype), block.view().columns(col));
    m.apply_into(block, block);
    for (Index col : {0, 31, 34}) CHECK_CLOSE(block.view().columns(col), z, 1e-4);
    CHECK(nrm2(block.view().columns(33)) == 0);
  });
}

TEST_CASE("multigrid as an operator follows new values, unless it is to be kept") {
  const Model model = poisson(40);
  const Vector r = make_vector(random_values(1600, Dtype::float64, 1));
  on_each_device([&](Device device) {
    for (const std::string reuse : {"auto", "keep", "refresh", "rebuild"}) {
      CAPTURE(reuse);
      Preconditioner m =
          preconditioner(model.csr(), "amg", {.device = device.name(), .reuse = reuse});
      const Values z = values_of(m.apply(r));
      for (double factor : {4.0, 0.5}) {
        m.update(make_vector(model.scaled(factor).values));
        CHECK_CLOSE(m.apply(r), reference::combine(reuse == "keep" ? 1 : 1 / factor, z, 0, z),
                    1e-3);
      }
    }
  });
}

TEST_SUITE_END();
