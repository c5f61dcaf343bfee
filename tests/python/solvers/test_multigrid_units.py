"""Multigrid's pace does not depend on units, on stored zeros, or on how fields are interleaved."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla

import sparsa
from support import DATA, poisson

M = 48


def scaled(matrix, rows, columns=None):
    """It keeps the stored zeros, which a product would drop."""
    result = sp.csr_matrix(matrix, copy=True)
    factors = np.repeat(rows, np.diff(result.indptr))
    if columns is not None:
        factors = factors * columns[result.indices]
    result.data = (result.data * factors).astype(matrix.dtype)
    return result


def transport(conductivity, velocity=(0.0, 0.0), wall=2.0):
    """Upwind finite volumes on a square, of which the first side is held at zero."""
    cells, k = np.arange(M * M).reshape(M, M), np.broadcast_to(conductivity, (M, M)).ravel()
    ties = sp.csr_matrix((M * M, M * M))
    for i, j, speed in zip(
        (cells[:-1].ravel(), cells[:, :-1].ravel()),
        (cells[1:].ravel(), cells[:, 1:].ravel()),
        velocity,
        strict=True,
    ):
        face, flow = 2 / (1 / k[i] + 1 / k[j]), np.broadcast_to(speed, (M, M)).ravel()[i]
        ties += sp.csr_matrix((face + np.maximum(flow, 0), (j, i)), ties.shape)
        ties += sp.csr_matrix((face + np.maximum(-flow, 0), (i, j)), ties.shape)
    held = wall * k * (cells.ravel() < M)
    return sp.csr_matrix(sp.diags(ties @ np.ones(M * M) + held) - ties)


def model(name):
    x, y = np.meshgrid(*[np.linspace(0, np.pi, M)] * 2, indexing="ij")
    rough = 10 ** np.random.default_rng(1).uniform(-1.5, 1.5, (M, M))
    return {
        "poisson": lambda: transport(1.0),
        "rough": lambda: transport(rough),
        "inclusions": lambda: transport(np.where(np.sin(4 * x) * np.sin(4 * y) > 0.4, 1e6, 1)),
        "convection": lambda: transport(1.0, (20.0, 5.0)),
        "vortex": lambda: transport(1.0, (9 * np.sin(x) * np.cos(y), -9 * np.cos(x) * np.sin(y))),
        "seepage": lambda: transport(rough, (1.0, 0.0)),
        "elasticity": lambda: sparsa.gallery.elasticity((8, 6, 6))[0].to_scipy(),
    }[name]()


def row_units(matrix):
    place = np.linspace(0, 1, matrix.shape[0])
    draw = np.random.default_rng(2).random(len(place))
    return {
        "three decades": 10 ** (3 * draw),
        "two hundred decades": 10 ** (200 * draw - 100),
        "two halves": np.where(place < 0.5, 1, 1e5),
        "a ramp": 1e4**place,
        "one row": np.where(np.arange(len(place)) == len(place) // 3, 1e9, 1),
        "signs": np.sign(draw - 0.5),
        "a unit diagonal": 1 / matrix.diagonal(),
    }


class Reached(Exception):
    pass


def steps(matrix, inverse, method=sla.bicgstab, within=1e-6):
    """SciPy's iterations until the error is small, which no scaling of a residual can flatter."""
    right, taken = np.random.default_rng(3).random(matrix.shape[0]), []

    def watch(x):
        taken.append(abs(x - right).max())
        if taken[-1] < within:
            raise Reached

    operator = sla.LinearOperator(matrix.shape, inverse, dtype=matrix.dtype)
    with pytest.raises(Reached):
        method(matrix, matrix @ right, M=operator, rtol=1e-300, maxiter=100, callback=watch)
    return len(taken)


def steps_in_units(matrix, device, rows=None, columns=None, method=sla.bicgstab, **options):
    rows, columns = (np.ones(matrix.shape[0]) if u is None else u for u in (rows, columns))
    cycle = sparsa.preconditioner(scaled(matrix, rows, columns), device=device, **options)
    return steps(matrix, lambda r: columns * (cycle @ (rows * r)), method)


@pytest.mark.parametrize(
    "name", ["poisson", "rough", "inclusions", "convection", "vortex", "seepage", "elasticity"]
)
def test_the_units_of_rows_do_not_matter(name, device):
    matrix = model(name)
    plain = steps_in_units(matrix, device, precision="double")
    for kind, rows in row_units(matrix).items():
        assert steps_in_units(matrix, device, rows, precision="double") <= 1.5 * plain + 2, kind


@pytest.mark.parametrize("name", ["poisson", "rough", "elasticity"])
def test_a_symmetric_matrix_in_any_units(name, device):
    matrix = model(name)
    plain = steps_in_units(matrix, device, method=sla.cg)
    for kind in ("three decades", "two halves"):
        units = row_units(matrix)[kind]
        assert steps_in_units(matrix, device, units, units, sla.cg) <= 1.5 * plain + 2, kind


@pytest.mark.parametrize("name", ["poisson", "convection", "vortex"])
def test_the_units_of_rows_and_unknowns_together(name, device):
    matrix = model(name)
    plain = steps_in_units(matrix, device)
    rows, columns = 10 ** np.random.default_rng(4).uniform(0, 4, (2, M * M))
    assert steps_in_units(matrix, device, None, columns) <= 1.5 * plain + 3
    assert steps_in_units(matrix, device, rows, columns) <= 1.5 * plain + 3
    given = steps_in_units(matrix, device, rows, columns, near_nullspace=1 / columns)
    assert given <= 2 * steps_in_units(matrix, device, near_nullspace=np.ones(M * M)) + 3


@pytest.mark.parametrize("name", ["poisson", "rough", "convection", "elasticity"])
def test_a_sound_matrix_is_not_balanced(name, device):
    matrix = model(name)
    if name == "convection":
        matrix = sparsa.gallery.convection((M, M), 5.0).to_scipy()
    assert "balancing" not in sparsa.preconditioner(matrix, device=device).hierarchy.stages
    other = scaled(matrix, row_units(matrix)["two halves"])
    assert "balancing" in sparsa.preconditioner(other, device=device).hierarchy.stages


def test_a_large_matrix_with_a_unit_diagonal_is_sampled(device):
    n = 270
    line = sp.diags([1.0, -1.0], [0, -1], shape=(n + 1, n))
    across = line.T @ sp.diags(np.where(np.arange(n + 1) % 90 < 45, 1e4, 1)) @ line
    matrix = sp.csr_matrix(
        sp.kron(across, sp.eye(n)) + sp.kron(sp.diags(across.diagonal() / 2), line.T @ line)
    )
    plain = steps_in_units(matrix, device)
    assert steps_in_units(matrix, device, 1 / matrix.diagonal()) <= plain + 3


@pytest.mark.parametrize("options", [{}, {"preconditioner": "amg"}])
def test_solves_with_scaled_rows_in_each_type(options, device, dtype):
    matrix = model("seepage").astype(dtype)
    right = np.random.default_rng(5).random(M * M).astype(dtype)
    matrix = scaled(matrix, row_units(matrix)["three decades"])
    single = np.finfo(dtype).bits == 32
    solver = sparsa.Solver(matrix, device=device, rtol=1e-6 if single else 1e-12, **options)
    assert abs(solver.solve(matrix @ right) - right).max() < (2e-2 if single else 1e-6)
    assert (solver.report.preconditioner, solver.report.iterations <= 25) == ("amg", True)


@pytest.mark.parametrize("name", ["rough", "vortex"])
def test_the_adjoint_with_scaled_rows(name, device):
    matrix = model(name)
    rows = row_units(matrix)["two hundred decades"] * row_units(matrix)["signs"]
    cycle = sparsa.preconditioner(scaled(matrix, rows), device=device)
    plain = steps(matrix.T, sparsa.preconditioner(matrix, device=device).rmatvec)
    assert steps(matrix.T, lambda r: rows * cycle.rmatvec(r)) <= 1.5 * plain + 2


@pytest.mark.parametrize("reuse", ["auto", "refresh"])
def test_updates_may_change_the_units(reuse, device):
    matrix, right = model("seepage"), np.random.default_rng(6).random(M * M)
    solver = sparsa.Solver(matrix, device=device, preconditioner="amg", reuse=reuse, rtol=1e-12)
    solver.solve(matrix @ right)
    plain, units = solver.report.iterations, row_units(matrix)
    for kind in ("three decades", "three decades", "two halves", "a unit diagonal", None):
        now = scaled(matrix, units.get(kind, np.ones(M * M)))
        solver.update(now.data)
        assert abs(solver.solve(now @ right) - right).max() < 1e-5, kind
        assert solver.report.iterations <= 1.5 * plain + 2, kind


def test_scaled_rows_beside_dirichlet_rows_and_a_null_space(device):
    free, rows = transport(1.0, wall=0), row_units(poisson(M))["three decades"]
    inner = 1.0 * (np.arange(M * M) >= M)
    held = sp.csr_matrix(sp.diags(inner) @ free + sp.diags(1 - inner))
    right = inner * np.random.default_rng(7).random(M * M)
    for matrix in (scaled(held, rows), scaled(free, rows)):
        solver = sparsa.Solver(matrix, device=device, preconditioner="amg", rtol=1e-11)
        assert np.ptp(solver.solve(matrix @ right) - right) < 1e-5
        assert solver.report.iterations <= 16


@pytest.mark.parametrize("name", ["wang4", "sherman5"])
def test_real_matrices_in_unlike_units(name, device):
    path = DATA / "matrices" / f"{name}.mtx.gz"
    if not path.exists():
        pytest.skip(f"{path} is absent; SPARSA_TEST_DATA names the data folder")
    matrix = sparsa.read(path).to_scipy()
    assert steps_in_units(matrix, device, precision="double") <= 15


@pytest.mark.parametrize("size", [1e170, 1e-170])
def test_modes_of_any_size(size, device):
    ones, slope = np.ones(M * M), np.arange(M * M) % M / M

    def count(matrix, **options):
        return steps_in_units(matrix, device, method=sla.cg, **options)

    one, two = (count(poisson(M), near_nullspace=v) for v in (ones, np.c_[ones, slope]))
    assert count(poisson(M), near_nullspace=size * ones) <= one + 1
    assert count(poisson(M), near_nullspace=0 * ones) <= one + 1
    assert count(poisson(M), near_nullspace=np.c_[size * ones, slope / size]) <= two + 1
    beam, nodes = sparsa.gallery.elasticity((24, 4, 4))
    beam = beam.to_scipy()
    assert count(beam, coordinates=size * nodes) <= count(beam, coordinates=nodes) + 1


@pytest.mark.parametrize(
    ("mesh", "element", "edge"),
    [("Tri", "TriP1", 32), ("Quad", "Quad1", 32), ("Tet", "TetP1", 9), ("Hex", "Hex1", 7)],
)
def test_blocks_whose_zeros_are_not_stored(mesh, element, edge, device):
    skfem = pytest.importorskip("skfem")
    from skfem.models.elasticity import linear_elasticity
    from skfem.models.poisson import laplace

    axes = 2 if edge > 10 else 3
    grid = getattr(skfem, "Mesh" + mesh).init_tensor(*[np.linspace(0, 1, edge)] * axes)
    shape = getattr(skfem, "Element" + element)()

    def assembled(form, unknowns):
        basis = skfem.Basis(grid, unknowns, intorder=2)
        held = basis.get_dofs(lambda x: x[0] == 0).all()
        matrix = sp.csr_matrix(skfem.condense(form.assemble(basis), D=held, expand=False))
        matrix.data[abs(matrix.data) < 1e-12] = 0
        matrix.eliminate_zeros()
        return matrix

    def block_size(matrix):
        return sparsa.preconditioner(matrix, device=device).hierarchy.levels[0].block_size

    solid = assembled(linear_elasticity(1.5, 1.0), skfem.ElementVector(shape))
    assert (block_size(solid), block_size(assembled(laplace, shape))) == (axes, 1)
    assert steps_in_units(solid, device, method=sla.cg) <= 30


@pytest.mark.parametrize("reaction", [0, 1e-3, 1, 100])
@pytest.mark.parametrize("alike", [True, False])
def test_a_block_size_costs_separate_fields_nothing(alike, reaction, device):
    line, eye = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (M, M)), sp.eye(M)
    stretched = sp.kron(line, eye) + 1e-3 * sp.kron(eye, line)
    fields = [poisson(M)] * 3 if alike else [poisson(M), stretched, model("rough")]
    matrix = reaction * sp.kron(sp.eye(M * M), 3 * np.eye(3) - 1)
    for field, place in zip(fields, np.eye(3), strict=True):
        matrix = matrix + sp.kron(field, sp.diags(place))
    plain = steps_in_units(sp.csr_matrix(matrix), device, method=sla.cg, block_size=1)
    assert plain <= 20
    assert steps_in_units(sp.csr_matrix(matrix), device, method=sla.cg, block_size=3) <= plain + 1
    whole = sp.bsr_matrix(sp.csr_matrix(matrix), blocksize=(3, 3)).tocsr()
    assert steps_in_units(whole, device, method=sla.cg) <= plain + 3


def test_fields_that_are_tied_stay_in_blocks(device):
    for tie in (0.3, -0.3):
        matrix = sp.kron(poisson(M), np.eye(3) + tie * (1 - np.eye(3)), format="csr")
        assert steps_in_units(matrix, device, method=sla.cg) <= 20
