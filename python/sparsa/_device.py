"""Devices: names for users, indices for the binding."""

import os
import sys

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


def device_index(name: object) -> int:
    if not isinstance(name, str):
        raise TypeError(f'device must be a name such as "cpu" or "cuda:0", not {name!r}')
    return _core.device_index(name.encode(errors="backslashreplace").decode())


def device_name(index: int) -> str:
    return "cpu" if index == CPU else f"cuda:{index}"
