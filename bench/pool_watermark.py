"""The most GPU memory that sparsa has used, as CUDA's driver counts it for sparsa's pool.

Unlike the library's own count, this includes the scratch memory of CUB and cuSPARSE.
"""

import ctypes
from typing import Any

import sparsa

# From cuda.h.
CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE = 17
CU_MEMPOOL_ATTR_USED_MEM_CURRENT = 7
CU_MEMPOOL_ATTR_USED_MEM_HIGH = 8


class PoolWatermark:
    """Counts from its construction, which raises OSError if the driver cannot tell."""

    def __init__(self, device: str) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        self._pool = ctypes.c_void_p()
        self._sample = sparsa.Vector.zeros(1, device=device)
        address = ctypes.c_uint64(self._sample._array.address)
        attribute = CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE
        self._call("cuPointerGetAttribute", ctypes.byref(self._pool), attribute, address)
        if not self._pool:
            raise OSError("this GPU has no memory pools")
        self._call("cuCtxSynchronize")
        zero = ctypes.byref(ctypes.c_uint64(0))
        self._call("cuMemPoolSetAttribute", self._pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, zero)
        self._before = self._read(CU_MEMPOOL_ATTR_USED_MEM_CURRENT)

    def peak(self) -> int:
        return self._read(CU_MEMPOOL_ATTR_USED_MEM_HIGH) - self._before

    def _read(self, attribute: int) -> int:
        value = ctypes.c_uint64()
        self._call("cuCtxSynchronize")
        self._call("cuMemPoolGetAttribute", self._pool, attribute, ctypes.byref(value))
        return value.value

    def _call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self._driver, name)(*arguments):
            raise OSError(f"{name} returned {status}")
