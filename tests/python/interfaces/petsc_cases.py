"""The preconditioner for PETSc, on any number of ranks: `petsc_cases.py python|plugin DEVICE`.

test_petsc.py runs it. Answers are checked against the x from which b was made.
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from petsc4py import PETSc

import sparsa

KIND, DEVICE = sys.argv[1:3]
WORLD = PETSc.COMM_WORLD
FAILED = -11  # KSP_DIVERGED_PC_FAILED, whose name in petsc4py varies
PREFIXES = (f"case{number}_" for number in itertools.count())


def poisson(n=40):
    return sparsa.gallery.poisson((n, n)).to_scipy().tocsr()


def convection():
    return sparsa.gallery.convection((40, 40), 1.0).to_scipy().tocsr()


def stokes(n=24):
    step, eye = sp.eye(n) - sp.eye(n, k=1), sp.eye(n)
    B = sp.hstack([sp.kron(step, eye), sp.kron(eye, step)]).tocsr()
    return sp.block_diag([poisson(n)] * 2).tocsr(), B


def own_rows(rows, block=1, comm=WORLD):
    nodes = rows // block
    return slice(*(block * (nodes * rank // comm.size) for rank in (comm.rank, comm.rank + 1)))


def matrix(A, block=1, comm=WORLD, own=None):
    own = own or own_rows(A.shape[0], block, comm)
    part = sp.csr_matrix(A)[own].sorted_indices()
    columns = own if A.shape[0] == A.shape[1] else own_rows(A.shape[1])
    sizes = (part.shape[0], A.shape[0]), (columns.stop - columns.start, A.shape[1])
    csr = part.indptr.astype(PETSc.IntType), part.indices.astype(PETSc.IntType), part.data
    made = PETSc.Mat().createAIJ(sizes, csr=csr, comm=comm)
    made.setBlockSize(block)
    return made


def solver(A, ksp_type, P=None, **options):
    prefix = next(PREFIXES)
    chosen = {"pc_type": "sparsa"}
    if KIND == "python":
        chosen = {"pc_type": "python", "pc_python_type": "sparsa.petsc.PC"}
    stated = {"ksp_type": ksp_type, "sparsa_device": DEVICE, **chosen, **options}
    for name, value in stated.items():
        PETSc.Options(prefix)[name] = value
    ksp = PETSc.KSP().create(A.comm)
    ksp.setOptionsPrefix(prefix)
    ksp.setOperators(A, P)
    ksp.setTolerances(rtol=1e-11)
    ksp.setFromOptions()
    return ksp


def solves(ksp, transposed=False):
    """Checks a solve, and returns its iterations."""
    A = ksp.getOperators()[0]
    wanted, b = A.createVecs()
    x = wanted.duplicate()
    x.set(np.nan)
    rows = np.arange(*A.getOwnershipRange())
    wanted.array_w[:] = np.sin(rows) + (1j * np.cos(3 * rows) if np.iscomplexobj(b.array_r) else 1)
    if null := A.getNullSpace():
        null.remove(wanted)
    (A.multTranspose if transposed else A.mult)(wanted, b)
    (ksp.solveTranspose if transposed else ksp.solve)(b, x)
    assert ksp.getConvergedReason() > 0, (ksp.getConvergedReason(), shown(ksp))
    x.axpy(-1, wanted)
    assert x.norm() < 1e-5 * wanted.norm(), (x.norm() / wanted.norm(), shown(ksp))
    return ksp.getIterationNumber()


def shown(ksp):
    """What -ksp_view prints."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "view")
        viewer = PETSc.Viewer().createASCII(str(file), comm=ksp.comm)
        ksp.view(viewer)
        viewer.destroy()
        text = file.read_text() if ksp.comm.rank == 0 else None
    return text if ksp.comm.size == 1 else ksp.comm.tompi4py().bcast(text)


def shows(ksp, *parts):
    text = shown(ksp)
    assert all(part in text for part in parts), text


def raises(call, said):
    try:
        call()
    except Exception as error:
        # Only newer releases of petsc4py keep the message.
        text = f"{error} {error.__cause__}"
        assert said in text or PETSc.Sys.getVersion() < (3, 19), text
    else:
        raise AssertionError("nothing was raised")


def case_each_krylov_method_gets_a_cycle_that_suits_it():
    for name in ("cg", "minres", "gmres", "fgmres", "bcgs"):
        ksp = solver(matrix(poisson()), name, sparsa_preconditioner="amg")
        assert 3 < solves(ksp) < 25, name
        shows(ksp, "one application of amg")


def case_a_negative_matrix_and_one_that_is_not_symmetric():
    assert solves(solver(matrix(-poisson()), "cg", sparsa_preconditioner="amg")) < 25
    assert solves(solver(matrix(convection()), "gmres")) < 40


def case_dirichlet_rows_may_keep_their_columns():
    A = matrix(poisson())
    rows = np.arange(*A.getOwnershipRange(), dtype=PETSc.IntType)
    A.zeroRows(rows[(rows % 40 == 0) | (rows < 40)], diag=4)
    for name in ("cg", "minres"):
        ksp = solver(A, name, sparsa_preconditioner="amg")
        assert solves(ksp) < 25
        assert not ksp.getInitialGuessNonzero()


def case_preonly_is_the_whole_solve():
    for A in (poisson(), convection()):
        ksp = solver(matrix(A), "preonly")
        solves(ksp)
        shows(ksp, "the whole solve", "latest solve")


def case_preonly_solves_with_the_first_matrix():
    A = matrix(convection())
    ksp = solver(A, "preonly", P=matrix(poisson()))
    solves(ksp)
    A.shift(1)
    solves(ksp)


def case_a_choice_that_would_not_converge_is_replaced():
    waves = poisson() - 1.5 * sp.eye(1600) + sp.eye(1600, k=1) / 100
    assert solves(solver(matrix(waves), "gmres")) < 30


def case_the_mode_and_a_change_of_ksp():
    assert solves(solver(matrix(poisson()), "fgmres", sparsa_mode="solve")) <= 2
    ksp = solver(matrix(poisson()), "cg", sparsa_preconditioner="amg")
    assert solves(ksp) > 3
    ksp.setType("preonly")
    solves(ksp)


def case_options_reach_the_tree():
    counts = []
    for degree in (1, 6):
        tree = {"sparsa_preconditioner": "chebyshev", "sparsa_preconditioner.degree": degree}
        counts.append(solves(solver(matrix(poisson()), "cg", **tree)))
    assert counts[1] < 0.7 * counts[0]


def case_wrong_options_are_errors():
    raises(lambda: solver(matrix(poisson(4)), "cg", sparsa_rtoll=1), "rtol")
    raises(lambda: solver(matrix(poisson(4)), "cg", sparsa_mode="all"), "apply")


def case_unchanged_values_and_patterns_are_noticed():
    for name in ("cg", "preonly"):
        A = matrix(poisson())
        ksp = solver(A, name, sparsa_preconditioner="amg")
        first = solves(ksp)
        A.scale(2)
        A.scale(0.5)
        solves(ksp)
        shows(ksp, "1 new, 0 for new values, 1 skipped")
        A.scale(1e6)
        A.shift(1e5)
        assert solves(ksp) <= first + 3
        shows(ksp, "1 new, 1 for new values, 1 skipped")
        ksp.setOperators(matrix(poisson() + sp.eye(1600, k=7) / 1e4 + sp.eye(1600, k=-7) / 1e4))
        solves(ksp)
        shows(ksp, "2 new")
        ksp.reset()
        ksp.setOperators(matrix(poisson(9)))
        solves(ksp)


def case_a_change_on_one_rank_reaches_all():
    A = matrix(poisson())
    ksp = solver(A, "preonly")
    solves(ksp)
    if WORLD.rank == 0:
        A[0, 0] = 50
    A.assemble()
    solves(ksp)


def case_elasticity_gains_from_modes_or_coordinates():
    K, nodes = sparsa.gallery.elasticity((32, 4, 4))
    K, nodes = K.to_scipy(), np.asarray(nodes)[own_rows(K.shape[0] // 3)]
    counts = {}
    for hint in ("block size 3", "near-null space of 6", "coordinates"):
        A = matrix(K, 3)
        ksp = solver(A, "cg", sparsa_preconditioner="amg")
        if hint == "coordinates" and KIND == "python":
            ksp.pc.getPythonContext().set_coordinates(nodes)
        elif hint == "coordinates":
            ksp.pc.setCoordinates(nodes)
        elif hint.startswith("near"):
            points = PETSc.Vec().createWithArray(nodes.ravel().astype(PETSc.ScalarType), bsize=3)
            A.setNearNullSpace(PETSc.NullSpace().createRigidBody(points))
        counts[hint] = solves(ksp)
        shows(ksp, hint)
    plain = counts.pop("block size 3")
    assert max(counts.values()) < 0.7 * plain, (counts, plain)


def case_a_null_space():
    A = poisson()
    A = matrix(A - sp.diags(A @ np.ones(1600)))
    A.setNullSpace(PETSc.NullSpace().create(constant=True))
    for name in ("cg", "gmres", "preonly"):
        ksp = solver(A, name)
        assert solves(ksp) < 30
        shows(ksp, "null space of 1")


def case_a_hint_that_does_not_fit_is_left_out():
    A = poisson()
    singular = matrix(A - sp.diags(A @ np.ones(1600)))
    singular.setNullSpace(PETSc.NullSpace().create(constant=True))
    ksp = solver(singular, "cg", P=matrix(A))
    solves(ksp)
    shows(ksp, "the matrix alone", "set up with less, since")


def case_fields_from_index_sets():
    A = sp.kron(poisson(), [[1, 0.01], [0.01, 5]])
    ksp = solver(matrix(A), "gmres", sparsa_preconditioner="fields")
    rows = np.arange(3200, dtype=PETSc.IntType)[own_rows(3200)]
    odd = PETSc.IS().createGeneral(rows[rows % 2 == 1])
    if KIND == "python":
        ksp.pc.getPythonContext().set_fields(odd)
    else:
        ksp.pc.setFieldSplitIS(("odd", odd))
    assert solves(ksp) < 30


def case_fields_from_a_dm():
    grid = PETSc.DMDA().create([20, 20], dof=2, stencil_width=1)
    A = grid.createMat()
    A.assemble()
    A.shift(3)
    ksp = solver(A, "gmres", sparsa_preconditioner="fields")
    ksp.pc.setDM(grid)
    solves(ksp)
    shows(ksp, "block size 2, fields")


def case_a_nested_saddle_point():
    F, B = stokes()
    A = PETSc.Mat().createNest([[matrix(F), matrix(B.T)], [matrix(B), None]])
    A.assemble()
    for name in ("minres", "gmres", "preonly"):
        tree = {"sparsa_preconditioner.form": "diagonal"} if name == "minres" else {}
        ksp = solver(A, name, sparsa_preconditioner="schur", **tree)
        assert solves(ksp) < 150, name
        shows(ksp, "PETSc: fields")


def case_other_formats():
    for kind in ("baij", "sbaij", "dense"):
        A = matrix(poisson(12))
        A.setOption(PETSc.Mat.Option.SYMMETRIC, True)
        solves(solver(A.convert(kind), "preonly"))


def case_a_matrix_without_entries_is_refused():
    ksp = solver(PETSc.Mat().createNormal(matrix(poisson(4))), "cg")
    raises(ksp.setUp, "has no entries")


def case_a_block_of_right_hand_sides():
    if not hasattr(PETSc.KSP, "matSolve"):
        return PETSc.Sys.Print("skipped: this petsc4py has no matSolve")
    A = matrix(poisson(12))
    ksp, wanted = solver(A, "preonly"), A.convert("dense", PETSc.Mat())
    B, X = A.matMult(wanted), wanted.duplicate()
    ksp.matSolve(B, X)
    X.axpy(-1, wanted)
    assert X.norm() < 1e-6 * wanted.norm()


def case_a_rank_without_rows_and_ranks_on_their_own():
    own = slice(0, 1600) if WORLD.rank == 0 else slice(1600, 1600)
    for name in ("cg", "preonly"):
        solves(solver(matrix(poisson(), own=own), name))
        solves(solver(matrix(poisson(20 + WORLD.rank), comm=PETSc.COMM_SELF), name))


def case_the_transpose():
    solves(solver(matrix(poisson()), "preonly"), transposed=True)
    A = matrix(convection())
    if WORLD.size == 1:
        solves(solver(A, "preonly"), transposed=True)
        assert solves(solver(A, "gmres", sparsa_preconditioner="amg"), transposed=True) < 40
    else:
        assert solves(solver(A, "gmres", ksp_use_explicittranspose=True), transposed=True) < 40
        raises(lambda: solves(solver(A, "preonly"), transposed=True), "ExplicitTranspose")


def case_failures_are_reasons_and_pass():
    A = matrix(poisson())
    x, b = A.createVecs()
    b.set(1)
    ksp = solver(A, "preonly", sparsa_maxiter=2, sparsa_preconditioner="jacobi")
    ksp.solve(b, x)
    assert ksp.getConvergedReason() == FAILED
    shows(ksp, "failed: ")

    ksp = solver(A, "preonly")
    b.array_w[:1] = np.nan if WORLD.rank == 0 else 1
    ksp.solve(b, x)
    assert ksp.getConvergedReason() == FAILED
    solves(ksp)

    b.set(1)
    for name in ("preonly", "cg", "gmres"):
        ksp = solver(A, name)
        for value in (np.nan, 4):
            if WORLD.rank == 0:
                A[0, 0] = value
            A.assemble()
            ksp.solve(b, x)
            assert (ksp.getConvergedReason() == FAILED) == np.isnan(value), name
        solves(ksp)


if __name__ == "__main__":
    cases = [case for name, case in list(globals().items()) if name.startswith("case_")]
    for case in cases:
        case()
    # This one lives until the process ends.
    last = solver(matrix(poisson()), "cg")
    solves(last)
    PETSc.Sys.Print(f"{len(cases)} cases passed")
