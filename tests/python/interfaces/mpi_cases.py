"""What test_mpi.py runs on four ranks. Each case runs on communicators of 1, 2, 3 and 4 of them.

Every rank builds the whole system with SciPy, to check the answer, and gives sparsa only its rows.
"""

import itertools
import os
import pickle
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from mpi4py import MPI

import sparsa
import test_manual
import treacherous
from edge_elements import edge_elements
from support import ROOT, neumann, poisson, random_array, random_definite, residual

WORLD = MPI.COMM_WORLD
CASES = []
# Each rank's share of the rows, by the number of ranks.
DIVISIONS = {
    "even": {size: [1] * size for size in (1, 2, 3, 4)},
    "uneven": {1: [1], 2: [0, 1], 3: [5, 0, 1], 4: [1, 7, 2, 0]},
}


def case(function):
    CASES.append(function)
    return function


class Custom(Exception):
    pass


class Team:
    def __init__(self, comm, device):
        self.comm, self.device = comm, device
        self.last = comm.size - 1
        self.is_last = comm.rank == self.last

    def rows(self, count, division="even", block=1):
        shares = np.cumsum([0, *DIVISIONS[division][self.comm.size]])
        cuts = shares * (count // block) // shares[-1] * block
        return slice(*cuts[self.comm.rank : self.comm.rank + 2])

    def solver(self, local_rows, **options):
        return sparsa.mpi.Solver(local_rows, self.comm, **{"device": self.device} | options)

    def whole(self, part):
        return np.concatenate(self.comm.allgather(part))

    def same(self, value):
        assert all(each == value for each in self.comm.allgather(value))

    def solved(self, A, b, division="even", bound=1e-8, **options):
        rows = self.rows(A.shape[0], division)
        solver = self.solver(A[rows], **options)
        x = self.whole(solver.solve(b[rows]))
        report = solver.report
        assert (x.dtype, x.shape) == (A.dtype, b.shape)
        assert report.device.startswith(self.device[:3])
        assert residual(A, x, b).max() <= bound
        assert report.residual == pytest.approx(residual(A, x, b).max(), rel=1e-2, abs=1e-13)
        self.same((report.iterations, report.residual, report.method, report.history))
        return x, report

    def fails(self, kind, words, call):
        """Because of the last rank alone."""
        with pytest.raises(kind, match=words) as caught:
            call()
        self.same((caught.type, str(caught.value)))
        assert caught.value.args[0].startswith(f"rank {self.last}: ")


def system(m=12):
    return poisson(m), random_array(np.random.default_rng(0), m * m)


def plain_iterations(A, b, **options):
    solver = sparsa.Solver(A, device="cpu", **options)
    solver.solve(b)
    return solver.report.iterations


@case
def cg_takes_the_steps_that_it_takes_on_one_device(team):
    A, b = system()
    options = {"method": "cg", "preconditioner": "jacobi"}
    for division in DIVISIONS:
        _, report = team.solved(A, b, division, **options)
        assert abs(report.iterations - plain_iterations(A, b, **options)) <= 1


@case
def other_methods_and_preconditioners(team):
    A, b = system(8)
    flow = sparsa.gallery.convection((8, 8), 1).to_scipy()
    team.solved(flow, b, "uneven")
    team.solved(flow, b, method="bicgstab", preconditioner="ilu")
    team.solved(flow, b, "uneven", method="gmres", preconditioner="block_jacobi")
    team.solved(A, b, method="minres", preconditioner="none")


@case
def trees_of_preconditioners(team):
    A, b = system()
    steps = {"type": "solver", "method": "cg", "maxiter": 3, "preconditioner": "jacobi"}
    _, report = team.solved(A, b, "uneven", preconditioner=steps)
    assert abs(report.iterations - plain_iterations(A, b, preconditioner=steps)) <= 1
    tree = {"type": "product", "parts": ["amg", "direct", {"type": "solver", "maxiter": 2}]}
    rows = team.rows(len(b), "uneven")
    solver = team.solver(A[rows], preconditioner=tree)
    solver.update(2 * A[rows].data)
    assert residual(2 * A, team.whole(solver.solve(b[rows])), b) < 1e-8
    assert solver.report.iterations < 15
    if team.comm.size > 1:
        differing = {"type": "chebyshev", "degree": 2 + team.is_last}
        with pytest.raises(ValueError, match="degree=3"):
            team.solver(A[rows], preconditioner=differing)


@case
def small_systems_that_one_device_would_factor(team):
    rng = np.random.default_rng(3)
    shift = np.roll(np.eye(50), 1, axis=0)
    for A in (shift, shift + 1e-14 * np.eye(50), rng.standard_normal((50, 50))):
        team.solved(sp.csr_array(A), np.eye(50)[0], "uneven")


@case
def the_direct_solver_and_its_update(team):
    K, exact = poisson(8), np.linspace(1, 2, 80)
    E = sp.eye(16, 64) - sp.eye(16, 64, 30)
    A = sp.csr_array(sp.bmat([[K, E.T], [E, None]]))
    for division in DIVISIONS:
        rows = team.rows(80, division)
        solver = team.solver(A[rows], method="direct")
        assert np.allclose(team.whole(solver.solve((A @ exact)[rows])), exact, rtol=1e-12, atol=0)
        solver.update(2 * A[rows].data)
        x = team.whole(solver.solve((A @ exact)[rows]))
        assert np.allclose(x, exact / 2, rtol=1e-12, atol=0)
        assert solver.report.method == "direct"


@case
def each_scalar_type_and_several_columns(team):
    rng = np.random.default_rng(1)
    for dtype in ("float32", "float64", "complex64", "complex128"):
        A, b = random_definite(rng, 30, dtype), random_array(rng, (30, 3), dtype)
        team.solved(A, b, "uneven", bound=1e-5, rtol=1e-5)


@case
def multigrid_has_coarse_levels_and_needs_few_more_iterations(team):
    A, b = system(80)
    for division in DIVISIONS:
        _, report = team.solved(A, b, division, preconditioner="amg")
        levels = report.hierarchy.levels
        assert len(levels) > 1 and (levels[0].rows, levels[0].nnz) == (len(b), A.nnz)
        assert report.iterations <= 1.3 * plain_iterations(A, b, preconditioner="amg") + 2


@case
def elasticity_takes_coordinates(team):
    A, nodes = sparsa.gallery.elasticity((24, 5, 5))
    A, nodes = A.to_scipy(), np.asarray(nodes)
    b, rows = np.ones(A.shape[0]), team.rows(A.shape[0], "uneven", 3)
    mine = nodes[rows.start // 3 : rows.stop // 3]
    solver = team.solver(A[rows], preconditioner="amg", coordinates=mine)
    assert residual(A, team.whole(solver.solve(b[rows])), b) <= 1e-8
    alone = plain_iterations(A, b, preconditioner="amg", coordinates=nodes)
    assert solver.report.iterations <= 1.3 * alone + 2


@case
def nodes_that_lie_on_two_ranks_cost_no_iterations(team):
    A, nodes = sparsa.gallery.elasticity((24, 5, 5))
    A, nodes, b = A.to_scipy(), np.asarray(nodes), np.ones(A.shape[0])
    even = team.rows(len(b), block=3)
    rows = slice(even.start + (even.start > 0), even.stop + 1)
    shifts = np.tile(np.eye(3), (len(nodes), 1))
    for whole, mine in [
        ({}, {}),
        ({"block_size": 3}, {"block_size": 3}),
        ({"near_nullspace": shifts}, {"near_nullspace": shifts[rows]}),
        ({"coordinates": nodes}, {"coordinates": nodes[even.start // 3 : even.stop // 3]}),
    ]:
        solver = team.solver(A[rows], preconditioner="amg", **mine)
        solver.solve(b[rows])
        assert solver.report.hierarchy.levels[0].block_size == 3
        alone = plain_iterations(A, b, preconditioner="amg", **whole)
        assert solver.report.iterations <= 1.1 * alone + 1
    solver = team.solver(A[rows], preconditioner="amg", reuse="refresh", **mine)
    solver.update(2 * A[rows].data)
    assert residual(2 * A, team.whole(solver.solve(b[rows])), b) <= 1e-8
    too_few = mine["coordinates"][2 * team.is_last :]
    team.fails(ValueError, "coordinates is", lambda: team.solver(A[rows], coordinates=too_few))

    # Two divides the first rank's rows, and three does not.
    starts = [0, *[1400] * team.last, len(b)]
    solver = team.solver(A[slice(*starts[team.comm.rank :][:2])], preconditioner="amg")
    assert solver.report.hierarchy.levels[0].block_size == 3


@case
def each_of_many_singular_parts_gets_mean_zero(team):
    # Row i is in part i % 50, so every part lies on every rank that has rows.
    A = sp.csr_array(sp.kron(neumann(8), sp.eye(50)))
    b = A @ random_array(np.random.default_rng(2), (400, 2))
    x, _ = team.solved(A, b, "uneven")
    assert abs(x.reshape(8, -1).mean(axis=0)).max() <= 1e-10
    rows = team.rows(400, "uneven")
    solver = team.solver(A[rows])
    solver.update(2 * A[rows].data)
    with pytest.raises(sparsa.ConvergenceError) as caught:
        solver.solve(b[rows, 0] + 1)
    assert caught.value.report.reason == "inconsistent"
    least = 20 / np.linalg.norm(b[:, 0] + 1)
    assert caught.value.report.residual == pytest.approx(least)


@case
def a_singular_system_gets_the_answer_of_mean_zero(team):
    A, b = sp.csr_array(sp.kronsum(neumann(40), neumann(40))), system(40)[1]
    x, _ = team.solved(A, b - b.mean(), "uneven", preconditioner="amg", nullspace="constant")
    assert abs(x.mean()) <= 1e-10 * abs(x).max()


@case
def update_takes_values_in_the_order_of_each_format(team):
    A, b = system(40)
    rows, scales = team.rows(len(b)), sp.diags(np.linspace(1, 2, len(b)))
    changed = sp.csr_array(scales @ A @ scales)
    changed.sort_indices()
    for form in ("csr", "csc"):
        solver = team.solver(A[rows].asformat(form), preconditioner="amg")
        solver.update(changed[rows].asformat(form).data)
        x = solver.solve(b[rows])
        assert residual(changed, team.whole(x), b) <= 1e-8 and solver.report.reuse
    solver.solve(b[rows], x0=x)
    assert solver.report.history[0] <= solver.report.tolerance


@case
def a_sequence_starts_from_earlier_answers(team):
    A, phases = poisson(40), np.random.default_rng(0).random(1600)
    rows = team.rows(1600, "uneven")
    solver = team.solver(A[rows], preconditioner="amg")
    for step in range(10):
        right, now = np.sin(phases * (7 + step / 20)), sp.csr_array(A + step / 1e3 * sp.eye(1600))
        solver.update(now[rows].data)
        assert abs(team.whole(solver.solve((now @ right)[rows])) - right).max() < 1e-5
    assert solver.report.history[0] < 1e-5


@case
def scipys_arrays_may_have_spare_room(team):
    A = poisson(6)
    rows, right = team.rows(36), np.arange(1.0, 37)
    own = A[rows]
    own.data, own.indices = np.append(own.data, np.nan), np.append(own.indices, -1)
    solver = team.solver(own)
    solver.update(2 * own.data)
    assert np.allclose(solver.solve((A @ right)[rows]), right[rows] / 2)


@case
def the_answer_is_of_the_callers_kind(team):
    A, b = system()
    rows = team.rows(len(b), "uneven")
    solver = team.solver(sparsa.Csr(A[rows]).to(team.device))
    x = solver.solve(sparsa.Vector(b[rows]).to(team.device))
    assert (type(x), x.device[:3]) == (sparsa.Vector, team.device[:3])
    assert residual(A, team.whole(np.asarray(x.to("cpu"))), b) <= 1e-8
    assert f"{len(b[rows])} of 144 rows" in repr(solver)
    with pytest.raises(TypeError, match="belongs to its ranks"):
        pickle.dumps(solver)
    if team.device.startswith("cuda"):
        try:
            import cupy
            import cupyx.scipy.sparse
        except ImportError:
            return
        solver = team.solver(cupyx.scipy.sparse.csr_matrix(sp.csr_matrix(A[rows])), device="auto")
        x = solver.solve(cupy.asarray(b[rows]))
        assert type(x) is cupy.ndarray and solver.report.device.startswith("cuda")
        assert residual(A, team.whole(x.get()), b) <= 1e-8


@case
def a_product_sends_the_halo_and_no_more(team):
    A, b = system()
    rows = team.rows(len(b))
    solver = team.solver(A[rows], method="cg", preconditioner="none")
    before = solver.traffic
    solver.solve(b[rows])
    messages, sent = solver.traffic.messages - before.messages, solver.traffic.bytes - before.bytes
    neighbours = (team.comm.rank > 0) + (not team.is_last)
    assert messages >= neighbours * solver.report.iterations and sent <= 12 * 8 * messages


@case
def bad_input_on_one_rank_raises_on_all(team):
    A, b = system()
    rows = team.rows(len(b))
    mine, part = A[rows], b[rows]

    def last(bad, good):
        return bad if team.is_last else good

    outside, not_finite = mine.copy(), mine.copy()
    outside.indices[0], not_finite.data[0] = 144, np.nan
    team.fails(TypeError, "not str", lambda: team.solver(last("A", mine)))
    team.fails(TypeError, '"rtol"', lambda: team.solver(mine, **last({"tol": 1}, {})))
    team.fails(ValueError, "rtol", lambda: team.solver(mine, rtol=last(-1, 1e-8)))
    team.fails(ValueError, "144", lambda: team.solver(last(outside, mine)))
    team.fails(ValueError, "(?i)nan|finite", lambda: team.solver(last(not_finite, mine)))
    for value, words in ((0, "diagonal is zero"), (-4, "indefinite")):
        spoilt = mine.copy()
        spoilt.data[-1] = last(value, mine.data[-1])
        team.fails(ValueError, words, lambda spoilt=spoilt: team.solver(spoilt, method="cg"))
    if team.comm.size > 1:
        with pytest.raises(ValueError, match=rf"not symmetric: .*facing rank {team.last}\)"):
            team.solver(last(2 * mine, mine), method="cg")
    absent = last("cuda:99", team.device)
    team.fails(sparsa.DeviceError, "cuda", lambda: team.solver(mine, device=absent))

    solver = team.solver(mine)
    team.fails(ValueError, "b must have shape", lambda: solver.solve(last(part[1:], part)))
    team.fails(TypeError, "b is complex", lambda: solver.solve(last(1j * part, part)))
    team.fails(ValueError, "(?i)nan|finite", lambda: solver.solve(last(np.nan * part, part)))
    team.fails(TypeError, "A.data", lambda: solver.update(last(mine, 2 * mine.data)))
    team.fails(ValueError, "values", lambda: solver.update(last(mine.data[1:], 2 * mine.data)))
    team.fails(ValueError, "(?i)nan|finite", lambda: solver.update(2 * last(not_finite, mine).data))
    assert residual(A, team.whole(solver.solve(part)), b) <= 1e-8


@case
def ranks_that_disagree_are_refused(team):
    A, b = system()
    rows = team.rows(len(b))
    calls = [lambda: team.solver(A[rows][: -1 if team.is_last else None])]
    if team.comm.size > 1:
        calls += [
            lambda: team.solver(A[rows], method="gmres" if team.is_last else "cg"),
            lambda: team.solver(A[rows].astype("float32" if team.is_last else "float64")),
            lambda: team.solver(A[rows]).solve(np.tile(b[rows, None], 1 + team.is_last)),
        ]
    for call in calls:
        with pytest.raises((ValueError, TypeError)) as caught:
            call()
        team.same((caught.type, str(caught.value)))


@case
def a_solve_that_ends_early_ends_on_all(team):
    A, b = system()
    rows, options = team.rows(len(b)), {"method": "cg", "preconditioner": "none"}
    with pytest.raises(sparsa.ConvergenceError) as caught:
        team.solver(A[rows], maxiter=3, **options).solve(b[rows])
    report = caught.value.report
    assert (report.reason, report.iterations) == ("maxiter", 3)
    assert report.residual == pytest.approx(residual(A, team.whole(caught.value.x), b))

    with pytest.raises(sparsa.ConvergenceError) as caught:
        team.solver(A[rows], callback=lambda *_: not team.is_last, **options).solve(b[rows])
    assert caught.value.report.reason == "cancelled"

    class Local(Exception):
        pass

    kinds = {Local: RuntimeError} | {kind: kind for kind in (ValueError, KeyError, Custom)}
    errors = [kind("mine") for kind in kinds] * team.is_last

    def raise_next(iterations, residual):
        if errors:
            raise errors.pop(0)

    solver = team.solver(A[rows], callback=raise_next, **options)
    for kind in kinds.values():
        team.fails(kind, "mine", lambda: solver.solve(b[rows]))
    assert residual(A, team.whole(solver.solve(b[rows])), b) <= 1e-8


@case
def the_callers_messages_are_left_alone(team):
    pending = team.comm.irecv()
    team.solved(*system(6))
    assert not pending.test()[0]
    team.comm.Barrier()
    team.comm.send("mine", (team.comm.rank + 1) % team.comm.size)
    assert pending.wait() == "mine"


@case
def a_bad_communicator_or_variable_is_named(team):
    mine = poisson(4)[team.rows(16)]
    with pytest.raises(TypeError, match="comm must be a communicator of mpi4py, not int"):
        sparsa.mpi.Solver(mine, 0)
    with pytest.raises(ValueError, match="MPI_COMM_NULL"):
        sparsa.mpi.Solver(mine, MPI.COMM_NULL)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARSA_MPI_CUDA_AWARE", "maybe" if team.is_last else "0")
        team.fails(ValueError, "must be 0 or 1", lambda: team.solver(mine))


@case
def edge_elements_in_slabs(team):
    for core in (1, 100j):
        A, right, hints = edge_elements(6).system(core)
        gradient, points = hints["gradient"], hints["coordinates"]
        # In a random order, each rank would have all the others' vertices as ghosts.
        edges, vertices = np.argsort(abs(gradient) @ points[:, 0]), np.argsort(points[:, 0])
        A, right = A[edges][:, edges], right[edges]
        gradient, points = gradient[edges][:, vertices], points[vertices]
        alone = plain_iterations(
            A, A @ right, preconditioner="ams", gradient=gradient, coordinates=points
        )
        for division in DIVISIONS:
            x, report = team.solved(
                A,
                A @ right,
                division,
                preconditioner="ams",
                gradient=gradient[team.rows(len(edges), division)],
                coordinates=points[team.rows(len(points))],
            )
            assert abs(x - right).max() <= 1e-5 * abs(right).max()
            # The order of the sums alone moves COCG's count by up to two fifths.
            assert report.iterations <= (1.3 if core == 1 else 1.7) * alone


@case
def a_saddle_point(team):
    step, eye = sp.eye(20) - sp.eye(20, k=1), sp.eye(20)
    B = sp.hstack([sp.kron(step, eye), sp.kron(eye, step)])
    A = sp.bmat([[sp.block_diag([poisson(20)] * 2), B.T], [B, None]], format="csr")
    right = random_array(np.random.default_rng(0), 1200)
    alone = plain_iterations(A, A @ right, preconditioner="schur")
    for division in DIVISIONS:
        x, report = team.solved(A, A @ right, division, preconditioner="schur")
        assert abs(x - right).max() <= 1e-5 and report.iterations <= 1.3 * alone


@case
def answers_are_right_where_residuals_mislead(team):
    for kind in (treacherous.contrast, treacherous.leak, treacherous.penalty, treacherous.coupled):
        problems = (treacherous.problem(kind, seed) for seed in range(12))
        for each in itertools.islice((p for p in problems if (p.unit == 1).all()), 2):
            rows = team.rows(len(each.b), "uneven")
            solver = team.solver(each.A[rows])
            x = team.whole(solver.solve(each.b[rows]))
            assert each.error(x) <= each.allowed
            assert each.given_error(x) <= max(100 * solver.report.error, 1e-7)
            team.same(solver.report.error)


def main(device):
    # It has the ranks divide the cores, before they would crowd them.
    lasting = sparsa.mpi.Solver(poisson(4)[Team(WORLD, device).rows(16)], device=device)
    if "OMP_NUM_THREADS" not in os.environ:
        cores = len(os.sched_getaffinity(0))
        assert sparsa.device_properties("cpu").processors == max(1, cores // WORLD.size)
    for groups in ([0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 0]):
        team = Team(WORLD.Split(groups[WORLD.rank]), device)
        for each in CASES:
            each(team)
        team.comm.Free()
    page = ROOT / "docs/mpi.md"
    test_manual.run(page.read_text(), str(page))

    rank = WORLD.rank
    MPI.Finalize()
    with pytest.raises(ValueError, match="MPI_Finalize has been called"):
        lasting.solve(np.ones(4))
    del lasting
    if rank == 0:
        print(f"{len(CASES)} cases passed")


if __name__ == "__main__":
    main(sys.argv[1])
