"""Element types, and the checks of small arguments."""

from __future__ import annotations

import functools
import numbers
import operator
from typing import Any

import numpy as np

from .spelling import suggestion

Dtype = np.dtype[Any]

# Each is in the order of its C++ enumeration.
DTYPES: tuple[Dtype, ...] = tuple(
    np.dtype(name)
    for name in ("float32", "float64", "complex64", "complex128", "int32", "int64", "uint32")
)
OPS = ("none", "transpose", "adjoint")
ALGORITHMS = ("auto", "vendor")
NORMS = ("frobenius", "one", "infinity", "max")

CODES = {dtype: code for code, dtype in enumerate(DTYPES)}
SCALARS = DTYPES[:4]
FLOAT32, FLOAT64, COMPLEX64, _, INT32, INT64, UINT32 = DTYPES


@functools.cache
def promote(*dtypes: Dtype) -> Dtype:
    """NumPy's common type, widened to one of the four scalar types."""
    common = np.result_type(*dtypes)
    return FLOAT64 if common.kind in "biu" else np.promote_types(common, FLOAT32)


def promote_for(dtype: Dtype, *coefficients: complex) -> Dtype:
    """A coefficient with an imaginary part makes a type complex, and never more precise."""
    return promote(dtype, COMPLEX64) if any(each.imag for each in coefficients) else dtype


def storage_type(dtype: Dtype, name: str) -> Dtype:
    """The type of the binding's that holds the numbers of `dtype`."""
    if dtype.kind in "biu":
        # An integer past 2^63 can only be a value, and values are computed in floating point.
        return FLOAT64 if (dtype.kind, dtype.itemsize) == ("u", 8) else INT64
    if dtype.kind in "fc" and promote(dtype) in SCALARS:
        return promote(dtype)
    raise TypeError(f"{name} must hold numbers of at most double precision, not {dtype}")


def as_dtype(dtype: Any) -> Dtype:
    """From whatever NumPy takes, or from PyTorch's."""
    theirs = type(dtype).__module__ == "torch"
    return np.dtype(str(dtype).removeprefix("torch.") if theirs else dtype)


def scalar_type(dtype: Any) -> Dtype:
    """A `dtype` argument, checked."""
    checked = as_dtype(dtype)
    if checked not in SCALARS:
        raise TypeError(f"dtype must be float32, float64, complex64 or complex128, not {checked}")
    return checked


def element_type(dtype: Any) -> Dtype:
    """A `dtype` argument that may be an integer type too, checked."""
    checked = as_dtype(dtype)
    if checked not in CODES:
        raise TypeError(f"dtype must be one of {', '.join(map(str, DTYPES))}, not {checked}")
    return checked


def coefficient(value: Any, name: str) -> complex:
    if not isinstance(value, str | bytes):
        try:
            return complex(value)
        except TypeError:
            pass
    raise TypeError(f"{name} must be a number, not {type(value).__name__}")


def choice(value: str, choices: tuple[str, ...], name: str) -> int:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        advice = suggestion(value, choices) if isinstance(value, str) else ""
        raise ValueError(f"{name} must be one of {listed}, not {value!r}{advice}")
    return choices.index(value)


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def real_number(value: Any, name: str) -> float:
    if getattr(value, "shape", None) == ():  # what CuPy's, PyTorch's and JAX's norms give
        value = value.item()
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
    return float(value)


def integer(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None


def extent(value: Any, name: str) -> int:
    size = integer(value, name)
    if not 0 <= size < 2**63:
        raise ValueError(f"{name} must be at least 0 and under 2^63, not {size}")
    return size


def matrix_shape(shape: Any) -> tuple[int, int]:
    try:
        rows, cols = shape
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"shape must be a pair (rows, columns), not {shape!r}") from None
    return extent(rows, "the number of rows"), extent(cols, "the number of columns")


def refuse_comparison(ours: object, other: object, advice: str) -> bool:
    """For `==`, whose answer by identity would pass for one by value."""
    if other is ours:
        return True
    if isinstance(other, numbers.Number | list) or hasattr(other, "shape"):
        raise TypeError(f"== does not compare the elements of a {type(ours).__name__}; {advice}")
    return NotImplemented  # type: ignore[no-any-return]
