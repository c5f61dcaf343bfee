"""The tests that SciPy installs, run against sparsa.linalg.

To cover another function, add a Suite. Each expected failure is a difference that docs/scipy.md
states.
"""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import scipy.sparse.linalg

from support import run_python

# With another release, tests that we have not seen may fail, and listed ones may pass.
KNOWN_RELEASE = scipy.__version__.startswith("1.18.")


@dataclass
class Suite:
    # Under scipy/sparse/linalg.
    file: str
    # Of sparsa.linalg, to put in the place of SciPy's.
    names: list[str]
    # So many must pass, having called one of those.
    least: int
    # pytest's -k.
    select: str = ""
    # A regular expression that finds tests by their names, and why they fail.
    failures: dict[str, str] = field(default_factory=dict)
    # Further names of SciPy's, each with our "module:name".
    aliases: dict[str, str] = field(default_factory=dict)


SUITES = {
    "iterative": Suite(
        "_isolve/tests/test_iterative.py",
        ["cg", "bicgstab", "gmres", "minres"],
        least=280,
        select="not (bicg] or cgs] or gcrotmk or lgmres or qmr or bicg- or cgs-) or bicgstab",
        failures={
            r"test_maxiter\[rand-diag": "Dirichlet rows are solved before the first iteration",
            r"test_convergence\[sym-nonpd-bicgstab": "a restart cures this breakdown",
            r"TestGMRES::test_callback$": "M is applied on the right, so it scales no residual",
        },
    ),
    "stand-ins": Suite(
        "_isolve/tests/test_iterative.py",
        ["bicg", "cgs", "qmr", "tfqmr", "lgmres", "gcrotmk"],
        least=480,
        select="(bicg and not bicgstab) or cgs or qmr or lgmres or gcrotmk or show or _inverse",
        failures={
            r"test_maxiter\[rand-diag": "it wants a failure, but a diagonal needs no iteration",
            r"test_maxiter\[(rand|nonsym|sym).*(lgmres|gcrotmk)": (
                "it wants a failure, as SciPy's does not check the answer of its last cycle"
            ),
            r"test_convergence\[sym-nonpd|test_show\[case2[01]": (
                "it wants a failure, but only SciPy's method breaks down"
            ),
        },
    ),
    # These two compare a cycle with one of gmres.
    "lgmres": Suite(
        "_isolve/tests/test_lgmres.py",
        ["lgmres", "gmres"],
        least=6,
        failures={"test_preconditioner|test_outer_v": "it counts products, and ours are fewer"},
    ),
    "gcrotmk": Suite(
        "_isolve/tests/test_gcrotmk.py",
        ["gcrotmk", "gmres"],
        least=5,
        failures={"test_preconditioner|test_CU": "it counts products, and ours are fewer"},
    ),
    "inv": Suite("../tests/test_base.py", ["inv"], least=10, select="test_inv and not invalid"),
    # The others call only SciPy's private functions.
    "onenormest": Suite(
        "tests/test_onenormest.py", ["onenormest"], least=2, select="returns or table_5"
    ),
    "minres": Suite("_isolve/tests/test_minres.py", ["minres"], least=15),
    "direct": Suite(
        "_dsolve/tests/test_linsolve.py",
        ["spsolve", "splu", "spilu", "factorized", "spsolve_triangular"],
        least=78,
        select="not (sptriangular or spbandwidth or Gstrs or (test_random and (100 or csc)))",
        failures={
            "test_spilu_drop_rule": "the factors are not of SciPy's class",
            "test_lu_refcount": "perm_r and perm_c own their memory",
            "test_lu_attr": "pivots stay on the diagonal, so L U rounds more in single precision",
        },
    ),
    "lobpcg": Suite(
        "_eigen/lobpcg/tests/test_lobpcg.py",
        ["lobpcg"],
        least=60,
        select="not (b_orthonormalize or longdouble or coo_array or ulong or longlong)",
        failures={
            "nonhermitian|nonsymmetric": "a matrix that is not Hermitian is refused",
            "fiedler_small|inplace": "neither a small problem nor mixed types draw a warning",
        },
    ),
    "lsmr": Suite("_isolve/tests/test_lsmr.py", ["lsmr"], least=17),
    "lsqr": Suite("_isolve/tests/test_lsqr.py", ["lsqr"], least=6),
    "exponential": Suite(
        "tests/test_expm_multiply.py",
        ["expm_multiply"],
        least=54,
        # All but those of longdouble pass. The others left out are slow, in SciPy's references.
        select=(
            "(Simple and not (scaled or onenorm)) or interval_dtypes or status_0"
            " or (multiply_dtype and True and not longdouble)"
        ),
    ),
    "eigenvalues": Suite(
        "_eigen/arpack/tests/test_arpack.py",
        ["eigsh", "eigs", "ArpackNoConvergence"],
        least=670,
        failures={
            r"real_nonsymmetric_modes\[D0-.-LI-.*0.1j": "OPpart has no effect",
            "no_convergence": "a small problem is solved at once, whatever maxiter",
            "k_greater": "k pairs come, however near k is to the size",
            "test_reentering": "its function is not linear, so no pair passes the check",
        },
    ),
    "svds": Suite(
        "_eigen/tests/test_svds.py",
        ["svds", "ArpackNoConvergence"],
        least=143,
        select="Test_SVDS_ARPACK",
        failures={
            r"validation_(k_1\[3|v0_3\[v02|ncv_1\[[67])": "these arguments are accepted",
            r"validation_(A\[args1|v0_3\[hi|(k|maxiter|ncv)_(2|1\[(\d\.5|1|5_1)\]))": (
                "an argument of the wrong type is a TypeError"
            ),
            "test_svd_rng(_3)?$": "rng has no effect",
        },
    ),
    "norm": Suite("tests/test_norm.py", ["norm"], least=8),
    "operators": Suite(
        "tests/test_interface.py",
        ["LinearOperator", "aslinearoperator"],
        least=46,
        # The rest fail as the one below does, and slowly.
        select=(
            "not (TestDotTests or (test_batch and not (batch_x0 and batch_A0)))"
            " or test_aslinearop_sparse"
        ),
        failures={"test_aslinearop_sparse": "there are no batches of operators or of vectors"},
        aliases={
            f"_{kind}LinearOperator": f"sparsa.linalg._linear_operator:{kind}Operator"
            for kind in ("Scaled", "Sum", "Product", "Power")
        },
    ),
}


@pytest.mark.parametrize("name", SUITES)
def test_scipys_tests(name, tmp_path):
    suite = SUITES[name]
    path = Path(scipy.sparse.linalg.__file__).parent.joinpath(suite.file).resolve()
    if not path.exists():
        pytest.skip(f"this SciPy has no {suite.file}")
    names = {each: f"sparsa.linalg:{each}" for each in suite.names} | suite.aliases
    job = {"names": names, "outcomes": str(tmp_path / "outcomes.json")}
    result = run_python(
        *("-m", "pytest", path, "-q", "--tb=short", "-k", suite.select),
        *("-c", os.devnull, "--rootdir", path.parent, "--confcutdir", scipy.__path__[0]),
        *("-p", "scipy_swap", "-p", "no:cacheprovider"),
        SPARSA_SWAP=json.dumps(job),
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
    )
    if result.returncode not in (0, 1) and not KNOWN_RELEASE:
        pytest.skip(f"the tests of SciPy {scipy.__version__} cannot be loaded in this way")
    assert result.returncode in (0, 1), result.stdout + result.stderr

    outcomes = json.loads(Path(job["outcomes"]).read_text())
    failed = {test: trace for test, trace in outcomes.items() if trace is not None}
    unexpected = [x for x in failed if not any(re.search(each, x) for each in suite.failures)]
    traces = "\n\n".join(f"{test}\n{failed[test]}" for test in unexpected)
    passed = len(outcomes) - len(failed)
    print(f"{passed} passed, and {len(failed)} failed")
    if not KNOWN_RELEASE:
        assert len(unexpected) <= 2 + passed // 10, traces
        return
    assert not unexpected, traces
    assert passed >= suite.least
    cured = [each for each in suite.failures if not any(re.search(each, x) for x in failed)]
    assert not cured, "these no longer fail"
