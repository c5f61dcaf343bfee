"""Reading and writing, and the real matrices of the data folder."""

import os

import numpy as np
import pytest
import scipy.io

import sparsa
from support import DATA, listed, random_array, random_sparse, residual


@pytest.mark.parametrize("name", ["a.mtx", "a.mtx.gz"])
def test_scipy_reads_what_we_write(name, device, dtype, rng, tmp_path):
    path = tmp_path / name
    matrix = random_sparse(rng, (5, 7), dtype)
    for given in (matrix, sparsa.Csr(matrix).to(device), sparsa.Coo(matrix).to(device)):
        sparsa.write(path, given)
        np.testing.assert_array_equal(
            scipy.io.mmread(path).astype(dtype).toarray(), matrix.toarray()
        )
    dense = random_array(rng, (4, 3), dtype)
    for given in (dense, dense[::-1].T, dense[:, 1], sparsa.Dense(dense, device=device)):
        sparsa.write(path, given)
        expected = np.reshape(np.asarray(given), (len(given), -1))
        np.testing.assert_array_equal(scipy.io.mmread(path).astype(dtype), expected)


@pytest.mark.parametrize("kind", [float, complex])
def test_we_read_what_scipy_writes(kind, rng, tmp_path):
    path = tmp_path / "a.mtx"
    matrix = random_sparse(rng, (5, 7), kind)
    scipy.io.mmwrite(path, matrix, precision=17)
    np.testing.assert_array_equal(sparsa.read(str(path)).to_dense(), matrix.toarray())
    scipy.io.mmwrite(path, matrix.toarray(), precision=17)
    dense = sparsa.read(path)
    assert (type(dense), dense.dtype, dense.flags.writeable) == (np.ndarray, kind, True)
    np.testing.assert_array_equal(dense, matrix.toarray())


def test_a_name_may_be_any_bytes(tmp_path):
    path = os.fsencode(tmp_path) + b"/caf\xe9.mtx"
    with pytest.raises(FileNotFoundError, match="caf"):
        sparsa.read(path)
    sparsa.write(os.fsdecode(path), [1, 2])
    assert sparsa.read(path).tolist() == [[1], [2]]


@pytest.mark.parametrize("ending", [".npy.gz", ".RB", ".rua.gz", ".tar.gz", ".npz.gz", ".bz2"])
def test_a_name_that_promises_another_format_is_refused(ending, tmp_path):
    with pytest.raises(ValueError, match=f"writes no {ending} files"):
        sparsa.write(tmp_path / f"a{ending}", np.eye(2))
    assert os.listdir(tmp_path) == []
    sparsa.write(tmp_path / f"a{ending}.txt", np.eye(2))
    np.testing.assert_array_equal(sparsa.read(tmp_path / f"a{ending}.txt"), np.eye(2))


def test_errors_have_pythons_types(tmp_path):
    with pytest.raises(IsADirectoryError):
        sparsa.read(tmp_path)
    with pytest.raises(FileNotFoundError, match="absent"):
        sparsa.write(tmp_path / "absent" / "a.mtx", np.eye(2))
    with pytest.raises(ValueError, match="null byte"):
        sparsa.write(f"{tmp_path}/a\0b", np.eye(2))
    path = tmp_path / "a.mtx"
    path.write_bytes(b"%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 \xff\n")
    with pytest.raises(ValueError, match=r"(line |:)3\b") as caught:
        sparsa.read(path)
    assert type(caught.value) is ValueError


@pytest.mark.parametrize("row", listed("formats", lambda row: row["sum"] != "-"))
def test_format_samples(row):
    matrix = sparsa.Csr(sparsa.read(DATA / "formats" / row["file"]))
    assert "{}x{}".format(*matrix.shape) == row["shape"]
    assert matrix.to_scipy().sum() == pytest.approx(complex(row["sum"]))


@pytest.mark.parametrize("row", listed("formats", lambda row: row["sum"] == "-"))
def test_format_samples_without_a_sum(row):
    path = DATA / "formats" / row["file"]
    lines = [line.split() for line in path.read_text().splitlines() if not line.startswith("%")]
    values = sparsa.read(path).to_scipy().data
    assert sorted(values) == sorted(float(line[-1]) for line in lines[1:] if line)


@pytest.mark.parametrize("row", listed("matrices"))
def test_real_matrices_multiply(row, device):
    matrix = sparsa.read(DATA / "matrices" / f"{row['name']}.mtx.gz").to(device)
    assert matrix.shape == (int(row["rows"]), int(row["cols"]))
    y = matrix @ (1 + np.arange(matrix.shape[1]) % 7 / 7)
    np.testing.assert_allclose(np.linalg.norm(y), float(row["norm_Ax"]), rtol=1e-11)


@pytest.mark.parametrize("row", listed("matrices", lambda row: row["kind"] == "spd"))
def test_real_definite_matrices_solve(row, device):
    matrix = sparsa.read(DATA / "matrices" / f"{row['name']}.mtx.gz")
    reference = matrix.to_scipy()
    b = reference @ np.ones(matrix.shape[1])
    solver = sparsa.Solver(matrix, device=device)
    reached = residual(reference, solver.solve(b), b)
    if solver.report.reason == "precision_limit":
        assert reached < 1e-5
    else:
        # SciPy's own rounding adds to a residual that is near its floor.
        assert reached < 2e-8
