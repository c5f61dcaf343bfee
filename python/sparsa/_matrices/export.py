"""Copies of a sparse matrix for other libraries."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np

from .. import _core
from .._arrays.dense import adopt
from .._arrays.libraries import library_for
from .._arrays.memory import to_numpy, wait_for_stream
from .._runtime.device import CPU, device_index, is_cuda
from .._support.types import DTYPES, INT32, INT64, Dtype

Stored = _core.Csr | _core.Coo


def _library(module: str, method: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"{method} needs {module}: pip install {package}") from error


def arrays_of(stored: Stored) -> tuple[_core.Array, _core.Array, _core.Array]:
    """Values, columns and offsets; or values, rows and columns."""
    if isinstance(stored, _core.Csr):
        return stored.values(), stored.columns(), stored.offsets()
    return stored.values(), stored.row_indices(), stored.col_indices()


def _copies(stored: Stored, module: Any, index_type: Dtype) -> list[Any]:
    """Made by the other library, in its own memory: on the host, for a matrix on Vulkan."""
    if not is_cuda(stored.device):
        stored = stored.to(CPU)
    lent = [module.from_dlpack(adopt(array)) for array in arrays_of(stored)]
    library, types = library_for(type(lent[0])), (DTYPES[stored.dtype], index_type, index_type)
    copies = [library.converted(array, dtype) for array, dtype in zip(lent, types, strict=True)]
    if stored.device != CPU:  # so that the matrix may be freed at once
        wait_for_stream(stored.device, library.stream(stored.device))
    return copies


def _narrowest_index(stored: Stored) -> Dtype:
    return INT32 if stored.nnz < 2**31 else INT64


def to_scipy(stored: Stored) -> Any:
    sparse = _library("scipy.sparse", "to_scipy", "scipy")
    values, *indices = map(to_numpy, arrays_of(stored))
    first, second = (np.asarray(each, _narrowest_index(stored)) for each in indices)
    if isinstance(stored, _core.Csr):
        return sparse.csr_array((values, first, second), shape=stored.shape)
    return sparse.coo_array((values, (first, second)), shape=stored.shape)


def to_cupy(stored: Stored) -> Any:
    sparse = _library("cupyx.scipy.sparse", "to_cupy", "cupy-cuda13x")
    cupy = importlib.import_module("cupy")
    device = stored.device if is_cuda(stored.device) else device_index("cuda")
    with cupy.cuda.Device(device):
        values, first, second = _copies(stored.to(device), cupy, _narrowest_index(stored))
        if isinstance(stored, _core.Csr):
            return sparse.csr_matrix((values, first, second), shape=stored.shape)
        return sparse.coo_matrix((values, (first, second)), shape=stored.shape)


def to_torch(stored: Stored) -> Any:
    torch = _library("torch", "to_torch", "torch")
    values, first, second = _copies(stored, torch, INT64)
    if isinstance(stored, _core.Csr):
        return torch.sparse_csr_tensor(second, first, values, stored.shape, check_invariants=False)
    places = torch.stack([first, second])
    return torch.sparse_coo_tensor(places, values, stored.shape, check_invariants=False)
