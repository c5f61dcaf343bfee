"""Devices: names for users, indices for the binding."""

import contextlib
import os
import sys
import warnings
from dataclasses import dataclass
from typing import Any

from .. import _core

CPU = -1
# CUDA's devices have their own numbers, and Vulkan's follow.
FIRST_VULKAN = _core.first_vulkan_device

# The libraries' wheels need not lie beside this package: pip leaves them where it finds them,
# which may be the system's Python, under a user's folder or a virtual environment.
_core.set_package_folders(
    [
        os.fsencode(os.path.abspath(folder))
        for folder in sys.path
        if isinstance(folder, str)
        and any(os.path.isdir(os.path.join(folder, p)) for p in ("nvidia", "scipy_openblas32"))
    ]
)


def devices() -> list[str]:
    """Return "cpu", then the GPUs that "auto" may choose: CUDA's, or failing those Vulkan's."""
    return _core.devices()


def why_no_gpu() -> str:
    """Return why `devices()` lists no GPU, or "" if it lists one."""
    return _core.why_no_gpu()


@dataclass(frozen=True, kw_only=True)
class DeviceProperties:
    """What a device is. `memory` is all its bytes.

    `processors` are a GPU's multiprocessors, or the threads that the library uses on the CPU.
    `compute_capability` is 90 for 9.0, and 0 without CUDA.
    """

    model: str
    memory: int
    processors: int
    compute_capability: int


def device_properties(device: str = "auto") -> DeviceProperties:
    """Return what `device` is."""
    model, memory, processors, capability = _core.device_properties(device_index(device))
    return DeviceProperties(
        model=model, memory=memory, processors=processors, compute_capability=capability
    )


def synchronize(device: str = "auto") -> None:
    """Wait for the work that the library and its streams have queued on `device`."""
    _core.synchronize(device_index(device))


def memory_in_use(device: str = "auto") -> int:
    """Return the bytes that the library's live objects hold on `device`."""
    return _core.memory_in_use(device_index(device))


def release_memory(device: str = "auto") -> None:
    """Return to the system the memory that the library keeps for reuse on `device`."""
    _core.release_memory(device_index(device))


def device_word(device: Any) -> str:
    """A device's name, from that or from an array's attribute `device`."""
    if isinstance(device, str):
        return device.encode(errors="backslashreplace").decode()
    package = type(device).__module__.partition(".")[0]
    if package == "torch" and hasattr(device, "index"):
        return "cpu" if device.type == "cpu" else str(device)
    if package == "cupy" and hasattr(device, "compute_capability"):
        return f"cuda:{device.id}"
    if package in ("jax", "jaxlib") and hasattr(device, "platform"):
        return f"cuda:{device.local_hardware_id}" if device.platform == "gpu" else device.platform
    raise TypeError(f'device must be a name such as "cpu" or "cuda:0", not {device!r}')


def device_index(device: Any) -> int:
    return _core.device_index(device_word(device))


def device_for_pickle(name: str) -> str:
    """What was pickled on a GPU still opens on a machine that lacks it."""
    with contextlib.suppress(_core.DeviceError, ValueError):
        index = device_index(name)
        # A software driver may have the name that a GPU had elsewhere.
        if not _core.is_software(index) or _core.memory_in_use(index) > 0:
            return name
    other = devices()[:2][-1]
    warnings.warn(f"this was pickled on {name}, which is not here; it is on {other}", stacklevel=3)
    return other


def device_name(index: int) -> str:
    if index >= FIRST_VULKAN:
        return f"vulkan:{index - FIRST_VULKAN}"
    return "cpu" if index == CPU else f"cuda:{index}"


def is_cuda(index: int) -> bool:
    """Other libraries share no other GPU's memory."""
    return CPU < index < FIRST_VULKAN
