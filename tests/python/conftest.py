import copy
import os
import pickle

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import sparsa
from support import require_sharing

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Each test names its device, or tests what "auto" does by default.
os.environ.pop("SPARSA_DEVICE", None)
os.environ.pop("SPARSA_PROGRESS", None)
# Otherwise JAX takes three quarters of the GPU's free memory in each process.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def pytest_addoption(parser):
    parser.addoption("--record-surface", action="store_true", help="see test_surface.py")


@pytest.fixture(scope="session")
def gpu():
    """The one that the variable SPARSA_TEST_GPU names, or else the first."""
    if named := os.environ.get("SPARSA_TEST_GPU"):
        return sparsa.Vector([], device=named).device
    if reason := sparsa.why_no_gpu():
        pytest.skip(f"no GPU: {reason}")
    return sparsa.devices()[1]


@pytest.fixture(scope="session")
def cuda(gpu):
    require_sharing(gpu)
    return gpu


@pytest.fixture(scope="session", params=["cpu", "gpu"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture(scope="session", params=["float32", "float64", "complex64", "complex128"])
def dtype(request):
    return np.dtype(request.param)


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=["copy", "deepcopy", "pickle"])
def clone(request):
    return getattr(copy, request.param, lambda each: pickle.loads(pickle.dumps(each)))
