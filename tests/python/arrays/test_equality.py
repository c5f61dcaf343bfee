"""`==` refuses, since its answer by identity would pass for one by value."""

import weakref

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa


@pytest.mark.parametrize("kind", [sparsa.Csr, sparsa.Coo, sparsa.Dense])
def test_elements_are_not_compared(kind):
    ours = kind(np.eye(2))
    for other in (kind(np.eye(2)), sp.eye_array(2), np.eye(2), [[1, 0], [0, 1]], 0):
        with pytest.raises(TypeError, match="== does not compare the elements"):
            assert ours == other
        with pytest.raises(TypeError, match="== does not compare the elements"):
            assert ours != other


@pytest.mark.parametrize("kind", [sparsa.Csr, sparsa.Dense])
def test_it_still_serves_as_a_key(kind):
    first, second = kind(np.eye(2)), kind(np.eye(2))
    assert weakref.WeakKeyDictionary({first: 1, second: 2})[second] == 2
    assert first not in (None, "auto")
