// Multigrid's hierarchy, judged by the answers and the iterations that it gives.
#include "cpp/algebra_support.hpp"
#include "solver_models.hpp"

TEST_SUITE_BEGIN("amg");

namespace {

/// Solves for a random b with multigrid, which must not be given up or promoted, and checks the
/// residual with Eigen.
Report solved_by_amg(const Model& model, Device device, SolverOptions options = {},
                     Dtype dtype = Dtype::float64, bool singular = false) {
  options.preconditioner = "amg";
  options.device = device.name();
  options.rtol = is_single(dtype) ? 1e-3 : 1e-8;
  options.verify = "residual";
  options.maxiter = 200;
  if (options.precision == "auto") options.precision = "single";
  Values b = random_values(model.rows, dtype, 1);
  if (singular) b = centred(b);
  Solver solver(model.csr(dtype), options);
  const Values x = values_of(solver.solve(make_vector(b, dtype)));
  CHECK(Reference(model).residual(b, x) <= 1.1 * *options.rtol);
  return solver.report();
}

void tie(Model& model, Index i, Index j, double weight) {
  for (const auto& [from, to] : {std::pair(i, j), {j, i}}) {
    model.add(from, to, -weight);
    model.add(from, from, weight);
  }
}

/// conj(D) A D
Model congruent(Model model, const Values& d) {
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    model.values[k] *= std::conj(d[model.row_indices[k]]) * d[model.col_indices[k]];
  }
  return model;
}

/// Diffusion whose coefficient jumps at random over six decades.
Model rough(Index m) {
  const Values exponents = random_values(m * m, Dtype::float64, 5);
  const auto resistance = [&](Index cell) { return std::pow(1e3, exponents[cell].real()); };
  Model model{m * m, m * m};
  for (Index cell = 0; cell < m * m; ++cell) {
    if (cell % m > 0) tie(model, cell, cell - 1, 1 / (resistance(cell) + resistance(cell - 1)));
    if (cell >= m) tie(model, cell, cell - m, 1 / (resistance(cell) + resistance(cell - m)));
    if (cell < m) model.add(cell, cell, 1 / resistance(cell));
  }
  return model;
}

/// Bilinear elements for diffusion that is 1,000 times stronger along one direction.
Model anisotropic(Index m, double angle) {
  const double c = std::cos(angle);
  const double s = std::sin(angle);
  const std::array stiffness{-1.0, 2.0, -1.0};
  const std::array mass{1 / 6.0, 4 / 6.0, 1 / 6.0};
  Model model{m * m, m * m};
  for (Index cell = 0; cell < m * m; ++cell) {
    for (int k = 0; k < 9; ++k) {
      const int i = k / 3;
      const int j = k % 3;
      const Index row = cell / m + i - 1;
      const Index col = cell % m + j - 1;
      if (row < 0 || row >= m || col < 0 || col >= m) continue;
      model.add(cell, row * m + col,
                (c * c + 1e-3 * s * s) * mass.at(i) * stiffness.at(j) +
                    (s * s + 1e-3 * c * c) * stiffness.at(i) * mass.at(j) -
                    0.4995 * c * s * (i - 1) * (j - 1));
    }
  }
  return model;
}

}  // namespace

TEST_CASE("each coarsening and smoother solves Poisson's equation in few iterations") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const char* coarsening : {"aggregation", "classical"}) {
      for (const char* smoother : {"chebyshev", "l1_jacobi"}) {
        CAPTURE(coarsening);
        CAPTURE(smoother);
        const SolverOptions options{.coarsening = coarsening, .smoother = smoother};
        CHECK(solved_by_amg(poisson(48), device, options, dtype).iterations <= 20);
      }
    }
  });
}

TEST_CASE("iterations hardly grow with the grid") {
  on_each_device([](Device device) {
    const Index small = solved_by_amg(model_of(gallery::poisson({20, 20, 20})), device).iterations;
    const Index large = solved_by_amg(model_of(gallery::poisson({40, 40, 40})), device).iterations;
    CHECK(large <= 16);
    CHECK(large <= small + 3);
  });
}

TEST_CASE("the hierarchy describes itself") {
  on_each_device([](Device device) {
    const Csr a = poisson(100).csr();
    const Hierarchy hierarchy = solved_by_amg(poisson(100), device).hierarchy;
    REQUIRE(hierarchy.levels.size() >= 3);
    CHECK(hierarchy.levels.front().nnz == a.nnz());
    CHECK(hierarchy.levels.back().method == "dense");
    double rows = 0;
    double entries = 0;
    for (const Hierarchy::Level& level : hierarchy.levels) {
      rows += static_cast<double>(level.rows);
      entries += static_cast<double>(level.nnz);
    }
    CHECK(hierarchy.grid_complexity == doctest::Approx(rows / 10000));
    CHECK(hierarchy.operator_complexity == doctest::Approx(entries / double(a.nnz())));
    CHECK(hierarchy.operator_complexity < 1.5);
    CHECK(hierarchy.bytes > 4 * a.nnz());
    CHECK(hierarchy.description().find("galerkin") != std::string::npos);
  });
}

TEST_CASE("the hierarchy's bytes are those that it holds") {
  on_each_device([](Device device) {
    for (const char* reuse : {"rebuild", "refresh"}) {
      const Csr a = rough(200).csr(Dtype::float64, device);
      const SolverOptions options{.device = device.name(), .reuse = reuse};
      const auto held_by = [&](const char* kind) {
        const Index before = device.memory_in_use();
        const Preconditioner m = preconditioner(a, kind, options);
        return std::pair(device.memory_in_use() - before, m.hierarchy().bytes);
      };
      // Jacobi holds next to nothing beside what every preconditioner does.
      const Index common = held_by("jacobi").first;
      const auto [held, stated] = held_by("amg");
      CHECK(double(stated) == doctest::Approx(double(held - common)).epsilon(0.1));
    }
  });
}

TEST_CASE("the default turns to classical coarsening where aggregation is weak") {
  on_each_device([](Device device) {
    CHECK(solved_by_amg(poisson(64), device).hierarchy.levels[0].method == "aggregation");
    for (const auto& [model, most] :
         {std::pair(rough(96), 16), {anisotropic(96, 0), 14}, {convection(96, 50), 10}}) {
      const Report report = solved_by_amg(model, device);
      CHECK(report.hierarchy.levels[0].method == "classical");
      CHECK(report.iterations <= most);
    }
    for (const auto& [model, first, most] :
         {std::tuple(convection(96, 0.2), 1, 12), {anisotropic(320, 0.4), 2, 32}}) {
      const Report report = solved_by_amg(model, device);
      CHECK(report.hierarchy.levels.at(first - 1).method == "aggregation");
      CHECK(report.hierarchy.levels.at(first).method == "classical");
      CHECK(report.iterations <= most);
    }
  });
}

TEST_CASE("a given mode undoes any scaling and phase of the unknowns") {
  on_each_device([](Device device) {
    const Model plain = poisson(64);
    Values d = random_values(plain.rows, Dtype::complex128, 2);
    Values mode(d.size());
    for (std::size_t i = 0; i < d.size(); ++i) {
      d[i] = std::polar(std::pow(10.0, d[i].real()), 3 * d[i].imag());
      mode[i] = 1.0 / d[i];
    }
    const SolverOptions options{.near_nullspace =
                                    make_dense(plain.rows, 1, mode, Dtype::complex128)};
    const Report report = solved_by_amg(congruent(plain, d), device, options, Dtype::complex128);
    CHECK(report.method == "cg");
    CHECK(report.iterations <= solved_by_amg(plain, device).iterations + 5);
  });
}

TEST_CASE("rigid-body modes make a slender beam easy") {
  on_each_device([](Device device) {
    const auto beam = gallery::elasticity({48, 4, 4}, 2e11);
    const Model model = model_of(beam.matrix);
    const Report detected = solved_by_amg(model, device);
    CHECK(detected.hierarchy.levels[0].block_size == 3);
    const Report rigid = solved_by_amg(model, device, {.coordinates = beam.coordinates});
    CHECK(rigid.iterations <= 28);
    CHECK(2 * rigid.iterations < detected.iterations);

    // Far from the origin, and with the zeros of its blocks left out.
    Values moved = values_of(beam.coordinates);
    for (Scalar& coordinate : moved) coordinate += 1e7;
    Model sparser{model.rows, model.cols};
    for (std::size_t k = 0; k < model.values.size(); ++k) {
      if (std::abs(model.values[k]) < 1) continue;
      sparser.add(model.row_indices[k], model.col_indices[k], model.values[k]);
    }
    REQUIRE(sparser.values.size() < model.values.size());
    const SolverOptions options{.coordinates = make_dense(model.rows / 3, 3, moved)};
    CHECK(solved_by_amg(sparser, device, options).iterations <= rigid.iterations + 2);
  });
}

TEST_CASE("modes may repeat, vanish, or outnumber an aggregate's unknowns") {
  on_each_device([](Device device) {
    const Model model = poisson(64);
    Values modes;
    for (Index i = 0; i < model.rows; ++i) {
      const Index row = i / 64;
      modes.insert(modes.end(), {1, 0, 2, static_cast<double>(row), static_cast<double>(i % 64)});
    }
    const SolverOptions options{.near_nullspace = make_dense(model.rows, 5, modes)};
    CHECK(solved_by_amg(model, device, options).iterations <= 16);
  });
}

TEST_CASE("more modes than an aggregate can hold still give a hierarchy") {
  on_each_device([](Device device) {
    const Model model = poisson(64);
    Values powers;
    for (Index i = 0; i < model.rows; ++i) {
      const Index row = i / 64;
      for (int degree = 0; degree < 5; ++degree) {
        for (int k = 0; k <= degree; ++k) {
          powers.emplace_back(std::pow(row, k) * std::pow(i % 64, degree - k));
        }
      }
    }
    CHECK(solved_by_amg(model, device, {.near_nullspace = make_dense(model.rows, 15, powers)})
              .iterations <= 14);

    // A mode for each part, of which every aggregate needs another.
    const Index parts = 12;
    Model all = poisson(32);
    for (Index part = 1; part < parts; ++part) all = joined(all, poisson(32));
    Values indicators(all.rows * parts);
    for (Index i = 0; i < all.rows; ++i) indicators[i * parts + i / 1024] = 1;
    CHECK(solved_by_amg(all, device, {.near_nullspace = make_dense(all.rows, parts, indicators)})
              .iterations <= 14);
  });
}

TEST_CASE("a penalty on one of a node's unknowns costs no more than fixing it") {
  on_each_device([](Device device) {
    const auto beam = gallery::elasticity({24, 7, 7});
    const Model free = model_of(beam.matrix);
    const auto on_rollers = [](Index row) { return row % 3 == 2 && row / 3 % 7 == 0; };
    Model fixed{free.rows, free.cols};
    for (std::size_t k = 0; k < free.values.size(); ++k) {
      const Index i = free.row_indices[k];
      const Index j = free.col_indices[k];
      if (i == j || !(on_rollers(i) || on_rollers(j))) fixed.add(i, j, free.values[k]);
    }
    Model penalised = free;
    for (Index row = 0; row < free.rows; ++row) {
      if (on_rollers(row)) penalised.add(row, row, 1e10);
    }
    const SolverOptions options{.coordinates = beam.coordinates};
    CHECK(solved_by_amg(penalised, device, options).iterations <=
          solved_by_amg(fixed, device, options).iterations + 2);
  });
}

TEST_CASE("an indefinite matrix gets a finite cycle") {
  on_each_device([](Device device) {
    Model helmholtz = poisson(64);
    for (Index row = 0; row < helmholtz.rows; ++row) helmholtz.add(row, row, -0.01);
    CHECK(solved_by_amg(helmholtz, device, {.method = "bicgstab"}).iterations <= 40);
  });
}

TEST_CASE("a matrix that will not coarsen is solved in memory of its own size") {
  on_each_device([](Device device) {
    const Model twice = banded(200000, 200000, {0}, {2});
    Model heavy = poisson(300);
    for (Index row = 0; row < heavy.rows; ++row) heavy.add(row, row, 1000);
    for (const Model& model : {twice, joined(twice, poisson(100)), heavy}) {
      const Report report = solved_by_amg(model, device);
      CHECK(report.iterations <= 20);
      CHECK(report.hierarchy.bytes <= 160 * model.rows);
    }
  });
}

TEST_CASE("hubs and random links do not fill the coarse levels") {
  on_each_device([](Device device) {
    Model hub = poisson(80);
    Model links = poisson(80);
    for (Index i = 1; i < hub.rows; ++i) {
      tie(hub, 0, i, 1);
      for (const Index factor : {1237, 4111, 2719}) tie(links, i, i * factor % hub.rows, 1);
    }
    for (const Model& model : {hub, links}) {
      const Report report = solved_by_amg(model, device);
      CHECK(report.iterations <= 30);
      CHECK(report.hierarchy.operator_complexity < 2);
    }
    CHECK(solved_by_amg(hub, device, {.coarsening = "classical"}).iterations <= 30);
  });
}

TEST_CASE("rough weights on a random graph do not fill the coarse levels") {
  on_each_device([](Device device) {
    const Index n = 30000;
    const Values draws = random_values(3 * n, Dtype::complex128, 8);
    Model graph = banded(n, n, {0}, {1e-4});
    for (Index k = 0; k < 3 * n; ++k) {
      const auto other = static_cast<Index>(std::abs(draws[k].real()) * n) % n;
      tie(graph, k / 3, other, std::pow(100.0, draws[k].imag()));
    }
    const Report report = solved_by_amg(graph, device);
    CHECK(report.hierarchy.operator_complexity < 6);
    CHECK(report.iterations <= 25);
  });
}

TEST_CASE("a cycle in single precision bears a null space under large jumps") {
  on_each_device([](Device device) {
    for (const char* coarsening : {"aggregation", "classical"}) {
      for (const double centre : {10, 21, 32, 43}) {
        const SolverOptions options{.nullspace = "constant", .coarsening = coarsening};
        CHECK(solved_by_amg(pressure(64, centre, 1e4), device, options, Dtype::float64, true)
                  .iterations <= 25);
      }
    }
  });
}

TEST_CASE("multigrid is a Hermitian operator, and repeats bit for bit") {
  on_each_device([](Device device) {
    const Dtype dtype = Dtype::complex128;
    Values phases = random_values(6400, Dtype::float64, 3);
    for (Scalar& phase : phases) phase = std::polar(1.0, 0.5 * phase.real());
    for (const Model& model : {congruent(poisson(80), phases), rough(80)}) {
      for (const char* coarsening : {"aggregation", "classical"}) {
        const SolverOptions options{
            .device = device.name(), .coarsening = coarsening, .precision = "double"};
        const Values u = random_values(model.rows, dtype, 6);
        const Values v = random_values(model.rows, dtype, 7);
        const Preconditioner m = preconditioner(model.csr(dtype), "amg", options);
        const Vector mu = m.apply(make_vector(u, dtype));
        const Scalar left = reference::dot(v, values_of(mu));
        const Scalar right = reference::dot(values_of(m.apply(make_vector(v, dtype))), u);
        CHECK(std::abs(left - right) <= 1e-8 * std::abs(left));
        CHECK(reference::dot(u, values_of(mu)).real() > 0);
        CHECK(same_bits(
            mu, preconditioner(model.csr(dtype), "amg", options).apply(make_vector(u, dtype))));
      }
    }
  });
}
