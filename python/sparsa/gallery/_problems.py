"""The model problems."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import _core
from .._arrays.result import hand_over
from .._matrices.sparse import Csr
from .._runtime.device import device_index
from .._support.types import CODES, extent, real_number, scalar_type

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def _sizes(sizes: int | Iterable[int], name: str) -> list[int]:
    listed = sizes if isinstance(sizes, Iterable) else [sizes]
    return [extent(size, f"each size in {name}") for size in listed]


def _place(dtype: DTypeLike, device: str) -> tuple[int, int]:
    return CODES[scalar_type(dtype)], device_index(device)


def poisson(
    grid: int | Iterable[int], *, dtype: DTypeLike = np.float64, device: str = "cpu"
) -> Csr:
    """Return the negative Laplacian on a grid of 1, 2 or 3 sizes, with zero values outside it.

    >>> poisson((2, 2)) @ [1, 0, 0, 0]
    array([ 4., -1., -1.,  0.])
    """
    return Csr._adopt(_core.poisson(_sizes(grid, "grid"), *_place(dtype, device)))


def convection(
    grid: int | Iterable[int], peclet: float, *, dtype: DTypeLike = np.float64, device: str = "cpu"
) -> Csr:
    """Return `poisson` plus upwind differences for a flow along every axis.

    `peclet` is the cell Peclet number, v h / diffusivity. A negative one reverses the flow.

    >>> convection(3, 10) @ [0, 1, 0]
    array([ -1.,  12., -11.])
    """
    sizes, number = _sizes(grid, "grid"), real_number(peclet, "peclet")
    return Csr._adopt(_core.convection(sizes, number, *_place(dtype, device)))


class Elasticity(NamedTuple):
    """Unknown 3 i + c of `matrix` is node i's displacement along axis c.

    `coordinates` has a row (x, y, z) for each node: a NumPy array on the host, a Dense on a GPU.
    """

    matrix: Csr
    coordinates: Any


def elasticity(
    cells: Iterable[int],
    *,
    young_modulus: float = 1,
    poisson_ratio: float = 0.3,
    dtype: DTypeLike = np.float64,
    device: str = "cpu",
) -> Elasticity:
    """Return linear elasticity in a box of (nx, ny, nz) unit cubes, which are trilinear elements.

    The face x = 0 is clamped and its nodes left out, so the matrix is positive definite.

    >>> A, coordinates = elasticity((2, 1, 1))
    >>> A.shape, coordinates.shape
    ((24, 24), (8, 3))
    """
    matrix, coordinates = _core.elasticity(
        _sizes(cells, "cells"),
        real_number(young_modulus, "young_modulus"),
        real_number(poisson_ratio, "poisson_ratio"),
        *_place(dtype, device),
    )
    return Elasticity(Csr._adopt(matrix), hand_over(coordinates))
