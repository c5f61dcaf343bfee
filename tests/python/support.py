"""Matrices, comparisons and child processes that the tests share."""

import contextlib
import csv
import io
import os
import resource
import subprocess
import sys
import tarfile
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("SPARSA_TEST_DATA", ROOT.parent / "shared"))
OPS = {"none": lambda a: a, "transpose": lambda a: a.T, "adjoint": lambda a: a.conj().T}


def require_sharing(device):
    """For tests of what only CUDA has, such as other libraries' arrays on the device."""
    if device.startswith("vulkan"):
        pytest.skip("this needs CUDA, and the GPU under test is Vulkan's")


def tridiagonal(n):
    return sp.csr_array(sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n)))


def neumann(n):
    matrix = tridiagonal(n)
    matrix[0, 0] = matrix[-1, -1] = 1
    return matrix


def rigid_body_modes(coordinates):
    shifts = [np.tile(axis, len(coordinates)) for axis in np.eye(3)]
    return np.column_stack(shifts + [np.cross(axis, coordinates).ravel() for axis in np.eye(3)])


def poisson(m):
    matrix = sp.csr_array(sp.kronsum(tridiagonal(m), tridiagonal(m)))
    matrix.eliminate_zeros()
    return matrix


def random_array(rng, shape, dtype=np.float64):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def random_sparse(rng, shape, dtype=np.float64):
    return sp.csr_array(random_array(rng, shape, dtype) * (rng.random(shape) < 0.3))


def random_definite(rng, n, dtype=np.float64):
    part = random_sparse(rng, (n, n), dtype)
    part = part + part.conj().T
    return sp.csr_array(part + sp.diags(1 + abs(part).sum(axis=1)), dtype=dtype)


def assert_close(actual, expected, epsilons=200):
    """Equal in shape, and in value to within rounding in the type of `actual`."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    bound = epsilons * np.finfo(actual.dtype).eps * np.abs(expected).max(initial=1)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=bound, equal_nan=False)


def assert_near(actual, expected, error):
    """Equal in shape, and in value to within this share of the largest expected element."""
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=error * np.abs(expected).max())


def assert_matrix(actual, expected, device):
    """A Csr on that device, of the type and close to the values of a SciPy or NumPy matrix."""
    assert (type(actual), actual.device, actual.dtype) == (sparsa.Csr, device, expected.dtype)
    assert_close(actual.to_dense(), expected.toarray() if sp.issparse(expected) else expected)


def residual(matrix, x, b):
    x = np.asarray(x).astype(np.complex128)
    return np.linalg.norm(b - matrix @ x, axis=0) / np.linalg.norm(b, axis=0)


def listed(folder, wanted=lambda row: True):
    """The rows of a data folder's index as test parameters, or one that is skipped."""
    index = DATA / folder / "INDEX.tsv"
    if not index.exists():
        reason = f"{index} is absent; SPARSA_TEST_DATA names the data folder"
        return [pytest.param(None, marks=pytest.mark.skip(reason=reason))]
    with index.open(newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    return [pytest.param(row, id=next(iter(row.values()))) for row in rows if wanted(row)]


def write_archive(path, members, mode="w:gz", **options):
    with tarfile.open(path, mode, **options) as archive:
        for name, content in members.items():
            data = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


@contextlib.contextmanager
def piped(content):
    """The path of a pipe that gives these bytes."""
    reading, writing = os.pipe()

    def feed():
        with contextlib.suppress(BrokenPipeError), open(writing, "wb") as pipe:
            pipe.write(content)

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        yield f"/dev/fd/{reading}"
    finally:
        os.close(reading)
        feeder.join()


def start_python(*arguments, streams=None, launcher=(), **variables):
    """A Python that imports the sparsa under test, and this module."""
    folders = [str(Path(sparsa.__file__).parents[1]), str(Path(__file__).parent)]
    folders += filter(None, [os.environ.get("PYTHONPATH")])
    return subprocess.Popen(
        [*map(str, launcher), sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(folders), **variables},
        text=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **(streams or {})},
    )


def finish(process):
    try:
        out, err = process.communicate(timeout=540)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run_python(*arguments, **variables):
    return finish(start_python(*arguments, **variables))


class Foreign:
    """An array of an unknown library, which offers DLPack and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@contextlib.contextmanager
def files_limited_to(size):
    """Writes fail past this many bytes, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
