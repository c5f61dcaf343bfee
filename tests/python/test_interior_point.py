"""The interior-point loop of examples/, at a small size."""

import importlib

import numpy as np
import pytest
import scipy.sparse as sp

from support import ROOT, run_python


@pytest.fixture
def chain(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return importlib.import_module("interior_point")


def test_the_kkt_matrix_is_the_derivative_of_the_conditions(chain, rng):
    joints, tension, step = rng.random((13, 2)), rng.standard_normal(12), rng.standard_normal(34)

    def conditions(length):
        moved = joints + length * np.pad(step[:22].reshape(-1, 2), ((1, 1), (0, 0)))
        force = chain.gradient(moved, tension + length * step[22:], 0)
        return np.concatenate([force, chain.stretch(moved)])

    matrix = sp.coo_array((chain.values(joints, tension, 0, 0), chain.pattern(12)))
    np.testing.assert_allclose(matrix @ step, (conditions(1) - conditions(-1)) / 2, atol=1e-10)


def test_shifts_take_the_arch_to_the_hanging_chain(chain, device):
    answer = chain.at_rest(40)
    steps = list(chain.minimise(chain.upside_down(answer), device))
    np.testing.assert_allclose(steps[-1].joints, answer, atol=1e-6)
    assert (answer[:, 1] == 0).sum() >= 10
    assert any(step.shift > 0 for step in steps)
    assert all(step.shift == 0 and step.length > 0.9 for step in steps[-3:])


def test_the_program(device):
    result = run_python(ROOT / "examples/interior_point.py", 20, "--device", device)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout.splitlines()[-1].split()[3]) < 1e-6
