"""Devices: names for users, indices for the binding."""

import os
import sys
import warnings
from typing import Any

from . import _core

CPU = -1

# NVIDIA's wheels need not lie beside this package: pip leaves them where PyTorch has put them,
# which may be the system's Python, under a user's folder or a virtual environment.
_core.set_package_folders(
    [
        os.fsencode(os.path.abspath(folder))
        for folder in sys.path
        if isinstance(folder, str) and os.path.isdir(os.path.join(folder, "nvidia"))
    ]
)


def devices() -> list[str]:
    """Return "cpu", then "cuda:N" for each usable GPU."""
    return _core.devices()


def why_no_gpu() -> str:
    """Return why `devices()` lists no GPU, or "" if it lists one."""
    return _core.why_no_gpu()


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
    present = ["cpu"] if name == "cpu" else devices()
    if name in present or (name == "cuda" and len(present) > 1):
        return name
    other = present[:2][-1]
    warnings.warn(f"this was pickled on {name}, which is not here; it is on {other}", stacklevel=3)
    return other


def device_name(index: int) -> str:
    return "cpu" if index == CPU else f"cuda:{index}"
