"""List the devices, and say why there is no GPU if there is none."""

from __future__ import annotations

import argparse

from .. import _core, devices, why_no_gpu
from .._runtime.device import device_index
from .._support.text import table
from .output import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has only the common ones."""


def run(arguments: argparse.Namespace) -> Result:
    return {
        "devices": [
            {"name": name, "description": _core.description(device_index(name))}
            for name in devices()
        ],
        "why_no_gpu": why_no_gpu() or None,
    }


def describe(result: Result) -> str:
    rows = [(device["name"], device["description"]) for device in result["devices"]]
    if result["why_no_gpu"]:
        rows.append(("no GPU", result["why_no_gpu"]))
    return table(rows)
